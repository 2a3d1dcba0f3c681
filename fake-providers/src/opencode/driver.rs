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
    /// The state has changed by itself; there may be something to flush.
    Progress,
}

enum Internal {
    Model { session: String, ticket: u64, output: Output },
    Wake { session: String, ticket: u64 },
    Outside(Input),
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
    sender: Sender,
    inbox: mpsc::UnboundedReceiver<Internal>,
}

#[derive(Clone)]
pub(super) struct Sender(mpsc::UnboundedSender<Internal>);

impl Sender {
    pub fn send(&self, input: Input) {
        let _ = self.0.send(Internal::Outside(input));
    }
}

impl Driver {
    pub async fn open(world: &World, script: Script) -> Result<Self, String> {
        let opened = Journal::open(world).await;
        let (journal, store) = opened.map_err(|error| format!("cannot open the history: {error}"))?;
        let (sender, inbox) = mpsc::unbounded_channel();
        let driver = Self {
            world: world.clone(),
            server: Server::new(world, &script, store),
            model: Model::new(world, Api::Chat, script.model),
            journal,
            work: BTreeMap::new(),
            sender: Sender(sender),
            inbox,
        };
        let (world, sender) = (world.clone(), driver.sender());
        driver.world.spawn(async move {
            loop {
                sender.send(Input::Cue(world.next_cue().await));
            }
        });
        Ok(driver)
    }

    pub fn sender(&self) -> Sender {
        self.sender.clone()
    }

    pub fn send_after(&self, delay: Duration, input: Input) {
        let (world, sender) = (self.world.clone(), self.sender());
        self.world.spawn(async move {
            world.sleep(delay).await;
            sender.send(input);
        });
    }

    pub async fn next(&mut self) -> Input {
        let next = self.inbox.recv().await.expect("the driver holds a sender");
        self.server.now = self.world.unix_ms();
        match next {
            Internal::Model { session, ticket, output } => self.server.model_said(&session, ticket, output),
            Internal::Wake { session, ticket } => self.server.wake(&session, ticket),
            Internal::Outside(input) => return input,
        }
        Input::Progress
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
            let (world, sender) = (self.world.clone(), self.sender.0.clone());
            match effect {
                Effect::Publish(event) => news.push(Broadcast::Event(event)),
                Effect::Ask { session, ticket, ask } => {
                    let reply = self.model.ask(ask);
                    self.begin(
                        session.clone(),
                        reply.for_each(move |output| {
                            _ = sender.send(Internal::Model { session: session.clone(), ticket, output })
                        }),
                    );
                }
                Effect::Wait { session, ticket, delay } => self.begin(session.clone(), async move {
                    world.sleep(delay).await;
                    let _ = sender.send(Internal::Wake { session, ticket });
                }),
                Effect::Ended { session } => {
                    self.work.remove(&session);
                    news.push(Broadcast::RunEnded(session));
                }
            }
        }
        Ok(news)
    }

    fn begin(&mut self, session: String, work: impl Future<Output = ()> + 'static) {
        self.work.insert(session, self.world.spawn(work).abort_on_drop());
    }
}
