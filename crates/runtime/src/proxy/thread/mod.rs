//! An open thread: its server, its queue and its active turn.

mod events;
mod open;

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};
use sessim_world::{Instant, World};
use tokio::sync::{Notify, mpsc};

use super::approvals::Approvals;
use super::client::Client;
use super::directory::{Directory, Entry, ThreadRecord};
use super::frames::{Outbox, clip, field};
use super::input::Input;
use super::message::{Message, Undelivered};
use super::queue::{Action, Answer, Call, Observation, Queue};
use super::server::Server;
use super::turn::{Outcome, Turn};

pub(super) use open::Opener;

/// A message that has just started is answered among the newest few.
const CONSULT_LIMIT: usize = 8;
const RECORD_RETRY: Duration = Duration::from_secs(1);

/// Each recorded message's id, and whether it is given up.
type Outline = Vec<(String, bool)>;

pub(super) struct Thread {
    world: World,
    record: ThreadRecord,
    directory: Directory,
    pub server: Server,
    queue: Queue,
    /// Messages that were given up, of which the caller has yet to hear.
    given_up: Vec<(Message, Undelivered)>,
    /// The outline of the queue's record; `None` if a write failed and it may hold either version.
    recorded: Option<Outline>,
    /// A message could be neither recorded nor taken out of the record, so the next proxy may send it.
    pub is_refusal_in_doubt: bool,
    approvals: Approvals,
    turn: Option<Turn>,
    /// The assistant messages that a snapshot has shown complete. The stream may still hold their earlier events.
    completed: BTreeSet<String>,
    deleted: bool,
    opened: Instant,
    /// When the server last reported on a session, in seconds since 1970.
    updated: u64,
    resync: Rc<Notify>,
    inbox: mpsc::Sender<Input>,
}

impl Thread {
    fn id(&self) -> &str {
        &self.record.thread
    }

    fn now(&self) -> Duration {
        self.world.now() - self.opened
    }

    pub fn wake_at(&self) -> Option<Instant> {
        let retry = (!self.given_up.is_empty()).then(|| self.now() + RECORD_RETRY);
        self.opened.checked_add(self.queue.wake_at().into_iter().chain(retry).min()?)
    }

    /// The thread as replies show it: with its active turn, and never its history.
    pub fn describe(&self) -> Value {
        let status = match self.turn {
            Some(_) => json!({ "type": "active", "activeFlags": [] }),
            None => json!({ "type": "idle" }),
        };
        json!({
            "id": self.id(), "sessionId": self.id(), "preview": "", "ephemeral": false,
            "modelProvider": "opencode", "createdAt": self.record.created, "updatedAt": self.updated,
            "status": status, "path": null, "cwd": self.record.workspace.as_deref().map(clip),
            "cliVersion": env!("CARGO_PKG_VERSION"), "source": "appServer",
            "turns": self.turn.iter().map(Turn::describe).collect::<Vec<_>>(),
        })
    }

    pub fn opening_reply(&self) -> Value {
        let thread = self.describe();
        let model = self.record.model.as_deref().map(clip);
        json!({ "thread": thread, "model": model, "modelProvider": "opencode", "cwd": thread["cwd"] })
    }

    pub async fn request(
        &mut self,
        method: &str,
        params: &Value,
        outbox: &mut Outbox,
    ) -> Result<Value, String> {
        if params["threadId"] != self.id() {
            return Err(format!("thread not found: {}", field(&params["threadId"])));
        }
        if self.deleted {
            return Err(format!("thread {} was deleted", self.id()));
        }
        match method {
            "turn/start" => Ok(json!({ "turn": self.submit(params, outbox).await?.describe() })),
            "turn/steer" => {
                self.active_turn(&params["expectedTurnId"], "steer")?;
                Ok(json!({ "turnId": self.submit(params, outbox).await?.id }))
            }
            "turn/interrupt" => {
                self.active_turn(&params["turnId"], "interrupt")?.interrupt_asked = true;
                self.queue.interrupt();
                Ok(json!({}))
            }
            _ => {
                if params["refresh"] == true {
                    // As after an error, the idle that ends the run may never come.
                    self.queue.observe(self.now(), Observation::Error);
                }
                let mut thread = self.describe();
                if self.world.planted("read-embeds-history") {
                    thread["history"] = json!(self.server.client.history(self.id(), 0).await?);
                }
                Ok(json!({ "thread": thread }))
            }
        }
    }

    fn active_turn(&mut self, expected: &Value, purpose: &str) -> Result<&mut Turn, String> {
        let turn = self.turn.as_mut().ok_or_else(|| format!("no active turn to {purpose}"))?;
        if *expected != turn.id {
            return Err(format!("expected active turn id `{}` but found `{}`", field(expected), turn.id));
        }
        Ok(turn)
    }

    /// Takes a message. It is on disk before the caller hears that it was taken.
    async fn submit(&mut self, params: &Value, outbox: &mut Outbox) -> Result<&Turn, String> {
        let client_id = params["clientUserMessageId"].as_str().map_or_else(|| self.world.uuid(), Into::into);
        let message = Message::from_request(&client_id, params)?;
        if self.turn.as_ref().is_some_and(|turn| turn.prompts.contains(&message.id)) {
            return Err(format!("this turn already has message {client_id}"));
        }
        if let Some(refusal) = self.queue.refusal() {
            return Err(refusal);
        }
        // A message that is sent again before its loss was reported is not lost after all.
        let superseded: Vec<_> = self.given_up.extract_if(.., |(lost, _)| lost.id == message.id).collect();
        if let Err(error) = self.save_queue(Some(&message).filter(|message| !message.parts.is_empty())).await
        {
            self.given_up.extend(superseded);
            // The write may have landed, and a restore must not send what the caller heard refused.
            if self.may_be_recorded(&message).await
                && let Err(error) = self.save_queue(None).await
            {
                self.world.warn("cannot take a message out of the queue's record", json!({ "error": error }));
                self.is_refusal_in_doubt = true;
            }
            return Err(error);
        }
        let id = message.id.clone();
        self.queue.submit(self.now(), message);
        let turn = self.turn_or_new(outbox);
        turn.prompts.insert(id);
        Ok(turn)
    }

    async fn may_be_recorded(&self, message: &Message) -> bool {
        let is_it = |entry: &Entry| entry.message.id == message.id && entry.undelivered.is_none();
        self.directory.load_queue(self.id()).await.map_or(true, |entries| entries.iter().any(is_it))
    }

    fn turn_or_new(&mut self, outbox: &mut Outbox) -> &mut Turn {
        self.turn.get_or_insert_with(|| Turn::begin(self.world.uuid(), &self.record.thread, outbox))
    }

    pub fn decided(&mut self, frame: &Value, outbox: &mut Outbox) {
        self.approvals.decided(frame, &self.record.thread, outbox);
    }

    pub fn answered(&mut self, answer: Answer) {
        self.queue.answered(self.now(), answer);
    }

    /// Does all that the queue wants done by now, up to a call, which it returns.
    pub fn advance(&mut self, outbox: &mut Outbox) -> Option<Call> {
        let mut call = None;
        while let Some(action) = self.queue.poll(self.now()) {
            match action {
                Action::Call(wanted) => {
                    // The queue makes messages of its own, and a snapshot must know their answers for the turn's.
                    if let (Call::Prompt { message, .. }, Some(turn)) = (&wanted, &mut self.turn) {
                        turn.prompts.insert(message.id.clone());
                    }
                    call = Some(wanted);
                }
                Action::Resync => self.resync.notify_one(),
                Action::Started { id, client_id } => {
                    let item =
                        json!({ "type": "userMessage", "id": id, "clientId": client_id, "content": [] });
                    let turn = self.turn_or_new(outbox);
                    turn.notify(outbox, "item/started", json!({ "item": item }));
                    turn.notify(outbox, "item/completed", json!({ "item": item }));
                }
                Action::GaveUp(message, why) => {
                    let (client_id, reason) = (&message.client_id, &why.reason);
                    let outcome = &mut self.turn_or_new(outbox).outcome;
                    if !matches!(outcome, Outcome::Failed(_)) {
                        *outcome = Outcome::Failed(format!("message {client_id} is undelivered: {reason}"));
                    }
                    self.given_up.push((message, why));
                }
                Action::InterruptFailed(message) => {
                    let turn = self.turn_or_new(outbox);
                    turn.interrupt_asked = false;
                    turn.tell_error(outbox, &message, true);
                }
            }
        }
        call
    }

    /// Whether [`Self::conclude`] will write the record.
    pub fn has_given_up(&self) -> bool {
        !self.given_up.is_empty()
    }

    /// Reports the messages that were given up, and ends the turn if the queue is done.
    pub async fn conclude(&mut self, outbox: &mut Outbox) {
        self.report_given_up(outbox).await;
        if self.queue.is_active() {
            self.turn_or_new(outbox);
        } else {
            self.end_turn(outbox);
        }
    }

    /// The record learns first, or a restore would send what the caller has heard is undelivered.
    async fn report_given_up(&mut self, outbox: &mut Outbox) {
        if !self.has_given_up() || !self.tidy_queue().await {
            return;
        }
        for (message, why) in std::mem::take(&mut self.given_up) {
            let params = json!({
                "threadId": self.id(), "clientUserMessageId": message.client_id, "reason": why.reason,
                "maybeDelivered": why.maybe_delivered,
            });
            outbox.notify("message/undelivered", params);
        }
    }

    fn end_turn(&mut self, outbox: &mut Outbox) {
        if let Some(turn) = self.turn.take() {
            self.approvals.refuse_all(&self.record.thread, outbox);
            turn.end(outbox);
        }
    }

    /// Fails the turn. Pending messages stay on disk, for the next proxy.
    pub fn server_lost(&mut self, why: &str, outbox: &mut Outbox) {
        if let Some(mut turn) = self.turn.take() {
            turn.outcome = Outcome::Failed(why.to_owned());
            turn.end(outbox);
        }
    }

    /// Brings the queue's record up to date. Returns false if it may still list too much.
    pub async fn tidy_queue(&mut self) -> bool {
        let warned = self.recorded.is_none();
        let saved = self.save_queue(None).await;
        if let (Err(error), false) = (&saved, warned) {
            self.world.warn("the queue's record is out of date", json!({ "error": error }));
        }
        saved.is_ok()
    }

    async fn save_queue(&mut self, extra: Option<&Message>) -> Result<(), String> {
        let given_up =
            self.given_up.iter().map(|(message, why)| Entry { message, undelivered: Some(why.clone()) });
        let pending = self.queue.pending().chain(extra).map(|message| Entry { message, undelivered: None });
        let entries: Vec<_> = given_up.chain(pending).collect();
        let outline =
            entries.iter().map(|entry| (entry.message.id.clone(), entry.undelivered.is_some())).collect();
        if self.recorded.take().as_ref() != Some(&outline) {
            self.directory.save_queue(&self.record.thread, &entries).await?;
        }
        self.recorded = Some(outline);
        Ok(())
    }

    pub fn make(&self, call: Call) {
        let about = match &call {
            Call::Prompt { message, .. } => json!({ "thread": self.id(), "message": message.id }),
            Call::Consult | Call::Abort => json!({ "thread": self.id() }),
        };
        match call {
            Call::Abort => self.world.info("aborting the turn", about.clone()),
            Call::Prompt { again: true, .. } => self.world.info("sending a message again", about.clone()),
            Call::Prompt { .. } | Call::Consult => {}
        }
        let (client, session, inbox) = (self.server.client.clone(), self.id().to_owned(), self.inbox.clone());
        self.world.spawn(async move {
            let answer = perform(&client, &session, call).await;
            if let Err(error) = &answer {
                let mut fields = about;
                fields["error"] = json!(error);
                client.world.warn("a call to OpenCode failed", fields);
            }
            let _ = inbox.send(Input::Answered(answer)).await;
        });
    }
}

async fn perform(client: &Client, session: &str, call: Call) -> Answer {
    match call {
        Call::Consult => return Ok(client.answered(session, CONSULT_LIMIT).await?),
        Call::Abort => client.post(&format!("/session/{session}/abort"), &json!({})).await?,
        Call::Prompt { message, again } => {
            let stored = format!("/session/{session}/message/{}", message.id);
            // Otherwise it keeps its old place, and the model answers what follows it. A busy server refuses.
            let stays = again && client.delete(&stored).await.is_err_and(|error| !error.not_found);
            let added = if stays { added_parts(client, &stored, &message).await } else { Vec::new() };
            client.post(&format!("/session/{session}/prompt_async"), &message.body()).await?;
            for part in added {
                client.delete(&format!("{stored}/part/{part}")).await.ok();
            }
            Value::Null
        }
    };
    Ok(Vec::new())
}

/// The ids of the texts that OpenCode added for a message's files and agents. It adds them again at each sending.
async fn added_parts(client: &Client, stored: &str, message: &Message) -> Vec<String> {
    if !message.parts.iter().any(|part| part["type"] == "file" || part["type"] == "agent") {
        return Vec::new();
    }
    let stored = client.get(stored).await.unwrap_or_default();
    let is_added = |part: &&Value| message.parts.iter().all(|own| own["id"] != part["id"]);
    let added = stored["parts"].as_array().into_iter().flatten().filter(is_added);
    added.map(|part| field(&part["id"]).to_owned()).collect()
}
