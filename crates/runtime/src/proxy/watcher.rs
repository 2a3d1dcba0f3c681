//! Follows OpenCode's events, and catches up after each gap in them.
//!
//! One task both reads the stream and fetches the state, and fetches only while it is subscribed.
//! So no event falls between the two, and a slow fetch cannot overwrite anything newer.

use std::rc::Rc;

use serde_json::{Value, json};
use sessim_world::Either;
use tokio::sync::{Notify, mpsc};

use super::client::{CallError, Client, Events};
use super::input::{Input, Report, Snapshot};
use super::settings::ProxySettings;

const HISTORY_PAGE: usize = 100;

pub(super) struct Watcher {
    pub client: Client,
    pub session: String,
    pub settings: ProxySettings,
    pub inbox: mpsc::Sender<Input>,
    /// Asks for a snapshot.
    pub resync: Rc<Notify>,
}

impl Watcher {
    pub async fn run(self, mut events: Events) {
        let (world, mut last_seen) = (&self.client.world, Value::Null);
        loop {
            let sound = match world.select(events.next(), self.resync.notified()).await {
                Either::Left(Ok(event)) => {
                    let info = &event["properties"]["info"];
                    if info["role"] == "assistant" && info["sessionID"] == *self.session {
                        last_seen = info["id"].clone();
                    }
                    self.report(Report::Event(event)).await;
                    continue;
                }
                Either::Left(Err(why)) => {
                    world.warn("lost OpenCode's event stream", json!({ "why": why }));
                    None
                }
                Either::Right(()) => Some(events),
            };
            self.report(Report::Gap).await;
            match self.catch_up(sound, &last_seen).await {
                Ok(caught_up) => events = caught_up,
                Err(why) => return drop(self.inbox.send(Input::ServerLost(why)).await),
            }
        }
    }

    async fn report(&self, report: Report) {
        let _ = self.inbox.send(Input::Report(report)).await;
    }

    async fn catch_up(&self, mut sound: Option<Events>, last_seen: &Value) -> Result<Events, String> {
        let world = &self.client.world;
        let began = world.now();
        loop {
            let attempt = async {
                let events = match sound.take() {
                    Some(events) => events,
                    None => {
                        world.sleep(self.settings.reconnect_delay).await;
                        self.client.subscribe(self.settings.silence_timeout).await?
                    }
                };
                self.report(Report::Snapshot(self.snapshot(last_seen).await?)).await;
                Ok(events)
            };
            match attempt.await {
                Err(error) if world.now() - began < self.settings.connect_timeout => {
                    world
                        .warn("a call to OpenCode failed", json!({ "thread": self.session, "error": error }));
                }
                outcome => return outcome,
            }
        }
    }

    /// The history back to the last assistant message that the events showed, or else to a user's message.
    async fn missed_history(&self, last_seen: &Value) -> Result<Vec<Value>, CallError> {
        let is_far_enough = |message: &Value| match last_seen {
            Value::Null => message["info"]["role"] == "user",
            id => message["info"]["id"] == *id,
        };
        let mut limit = HISTORY_PAGE;
        loop {
            let history = self.client.history(&self.session, limit).await?;
            if history.len() < limit || history.iter().any(is_far_enough) {
                return Ok(history);
            }
            limit *= 4;
        }
    }

    async fn snapshot(&self, last_seen: &Value) -> Result<Snapshot, String> {
        // The history is final only if the session was idle on both sides of reading it.
        let was_busy = self.is_busy().await?;
        let history = match self.missed_history(last_seen).await {
            Err(error) if error.not_found => None,
            read => Some(read?),
        };
        let busy = was_busy || self.is_busy().await?;
        let mut open_requests = Vec::new();
        for (path, kind) in [("/permission", "permission.asked"), ("/question", "question.asked")] {
            let listed = self.client.get(path).await?;
            let listed = listed.as_array().into_iter().flatten();
            open_requests.extend(listed.map(|request| json!({ "type": kind, "properties": request })));
        }
        Ok(Snapshot { history, busy, open_requests })
    }

    async fn is_busy(&self) -> Result<bool, String> {
        let statuses = self.client.get("/session/status").await?;
        Ok(statuses[&self.session]["type"].as_str().is_some_and(|status| status != "idle"))
    }
}
