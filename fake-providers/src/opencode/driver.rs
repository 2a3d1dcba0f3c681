//! Connects the server's state to the model, the clock and the journal, for `serve` and `run` alike.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;
use sessim_world::{Cue, Task, World};
use tokio::sync::{mpsc, oneshot};

use super::journal::Journal;
use super::script::Script;
use super::server::{Effect, Server};
use crate::http::{Request, Response};
use crate::model::{Api, Model, Output};

pub(super) enum Input {
    Request(Request, oneshot::Sender<Response>),
    /// One whose delay is over.
    LateRequest(Request, oneshot::Sender<Response>),
    Cue(Cue),
    Scripted(Value),
    Heartbeat,
    Unwound,
    /// For the run of this session, if it still holds this ticket.
    Model(String, u64, Output),
    Wake(String, u64),
}

/// What the clients are to learn.
pub(super) enum Broadcast {
    Event(Value),
    RunEnded(String),
}

pub(super) struct Driver {
    pub world: World,
    pub server: Server,
    pub model: Model,
    journal: Journal,
    /// Each run's request to the model, or its wait.
    work: BTreeMap<String, Task<()>>,
    pub sender: mpsc::UnboundedSender<Input>,
    inbox: mpsc::UnboundedReceiver<Input>,
}

impl Driver {
    pub async fn open(world: &World, mut script: Script) -> Result<Self, String> {
        let opened = Journal::open(world).await;
        let (journal, store) = opened.map_err(|error| format!("cannot open the history: {error}"))?;
        let (sender, inbox) = mpsc::unbounded_channel();
        let model = Model::new(world, Api::Chat, std::mem::take(&mut script.model));
        if script.manual {
            world.note(crate::model::testimony::MANUAL, serde_json::json!({}));
        }
        let server = Server::new(world, script, store);
        let (cued, cues) = (world.clone(), sender.clone());
        world.spawn(async move {
            loop {
                cues.send(Input::Cue(cued.next_cue().await)).ok();
            }
        });
        Ok(Self { world: world.clone(), server, model, journal, work: BTreeMap::new(), sender, inbox })
    }

    pub fn send_after(&self, delay: Duration, input: Input) -> Task<()> {
        let (world, sender) = (self.world.clone(), self.sender.clone());
        self.world.spawn(async move {
            world.sleep(delay).await;
            sender.send(input).ok();
        })
    }

    pub async fn next(&mut self) -> Input {
        let input = self.inbox.recv().await.expect("the driver holds a sender");
        self.server.now = self.world.unix_ms();
        input
    }

    /// Saves the changes, then carries out the effects.
    pub async fn flush(&mut self) -> Result<Vec<Broadcast>, String> {
        // Noted first, or a kill could leave something in the history that the trace never showed.
        for (name, data) in self.server.notes.drain(..) {
            self.world.note(name, data);
        }
        let unsaved = std::mem::take(&mut self.server.unsaved);
        if !unsaved.is_empty() {
            let saved = self.journal.append(&unsaved).await;
            saved.map_err(|error| format!("cannot write the history: {error}"))?;
        }
        let mut news = Vec::new();
        for effect in std::mem::take(&mut self.server.effects) {
            match effect {
                Effect::Publish(event) => news.push(Broadcast::Event(event)),
                Effect::Ask { session, ticket, ask } => {
                    let (sender, asker) = (self.sender.clone(), session.clone());
                    let pass_on = move |output| _ = sender.send(Input::Model(asker.clone(), ticket, output));
                    let request = self.world.spawn(self.model.ask(ask).for_each(pass_on));
                    self.work.insert(session, request.abort_on_drop());
                }
                Effect::Wait { session, ticket, delay } => {
                    let wait = self.send_after(delay, Input::Wake(session.clone(), ticket));
                    self.work.insert(session, wait.abort_on_drop());
                }
                Effect::Ended { session } => {
                    self.work.remove(&session);
                    news.push(Broadcast::RunEnded(session));
                }
            }
        }
        Ok(news)
    }
}
