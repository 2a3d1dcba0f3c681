//! The model behind the fakes: a scripted server, and the way a fake asks for a reply.
//!
//! Fault contract: a reply may come late, stall, be refused with an HTTP status, or stop short of its
//! final event, as its script says. What it does send is always well formed.

mod answer;
mod api;
mod attachment;
mod chores;
mod client;
mod fit;
#[doc(hidden)]
pub mod log;
mod plan;
mod player;
mod providers;
mod resume;
mod server;
mod session;
mod stored;
mod talk;
#[doc(hidden)]
pub mod testimony;

pub use server::main;
#[doc(hidden)]
pub use server::{Server, json_values_in};

pub(crate) use crate::turn::Stop;
pub(crate) use api::Api;
pub(crate) use attachment::Attachment;
pub(crate) use chores::TITLE;
pub(crate) use providers::SUMMARY;
pub(crate) use talk::{Ask, FULL_CONTEXT_TOKENS, Failure, Message, Output, Recorded, ToolCall};

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use serde_json::Value;
use sessim_world::{Cue, Instant, Task, World};
use tokio::sync::{mpsc, watch};

use crate::turn::{Script, Turn};
use log::Logged;
use plan::Beat;
use player::{Played, Player};
use testimony::Testimony;

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelOrder {
    go: Option<bool>,
    turns: Option<Vec<Turn>>,
    otherwise: Option<Turn>,
}

/// A fake's model: the server at the API's base URL variable if that is set, as for a real provider,
/// and otherwise its own script.
#[derive(Clone)]
pub(crate) struct Model {
    world: World,
    server: Option<(Api, String)>,
    player: Rc<RefCell<Player>>,
    go: watch::Sender<()>,
}

impl Model {
    pub fn new(world: &World, api: Api, script: Script) -> Self {
        // A script wins, so that a base URL left in the user's shell does not silence it.
        let scripted = !script.turns.is_empty() || script.otherwise.is_some();
        let url = world.var(api.base_url_variable()).filter(|url| !url.is_empty() && !scripted);
        let server = url.map(|url| (api, url.trim_end_matches('/').to_owned()));
        Model { server, ..Model::playing(world, Player::new(script, false)) }
    }

    fn playing(world: &World, player: Player) -> Self {
        Model {
            world: world.clone(),
            server: None,
            player: Rc::new(RefCell::new(player)),
            go: watch::Sender::new(()),
        }
    }

    /// Starts a reply. Dropping it cancels the request.
    pub fn ask(&self, ask: Ask) -> Reply {
        let world = &self.world;
        if let Some((api, url)) = self.server.clone() {
            let testimony = (!ask.is_for_summary()).then(|| Testimony::begin(world, &ask, ask.prompt().text));
            let (sender, outputs) = mpsc::unbounded_channel();
            let request = world.spawn(client::stream(world.clone(), api, url, ask, sender));
            return Reply::new(Source::Http { outputs, _request: request.abort_on_drop() }, testimony);
        }
        let Played { beats, prompt, is_new, is_for_user } = self.player.borrow_mut().play(&ask);
        let testimony = is_for_user.then(|| Testimony::begin(world, &ask, &prompt));
        let logged = Logged::begin(world, &ask, &prompt, is_new && is_for_user);
        let source =
            Source::Script { world: world.clone(), beats, due: None, go: self.go.subscribe(), logged };
        Reply::new(source, testimony)
    }

    /// Obeys an order if it is for the model. `{ go: true }` ends the stall of each reply under way;
    /// `turns` and `otherwise` replace the script.
    pub fn cue(&self, cue: &Value) -> Option<Result<Value, String>> {
        cue.get("go").or(cue.get("turns")).or(cue.get("otherwise"))?;
        let obey = |ModelOrder { go, turns, otherwise }| {
            if turns.is_some() || cue.get("otherwise").is_some() {
                self.player.borrow_mut().replace(Script {
                    turns: turns.unwrap_or_default(),
                    otherwise,
                    played: 0,
                });
            }
            if cue.get("go").is_some() && go != Some(false) {
                self.go.send_replace(());
            }
            Value::Null
        };
        Some(serde::Deserialize::deserialize(cue).map(obey).map_err(|error| error.to_string()))
    }

    /// Answers a cue for a fake that has no orders of its own.
    pub fn obey(&self, cue: Cue, refusal: &str) {
        let answer = self.cue(&cue.data);
        cue.answer(answer.unwrap_or_else(|| Err(refusal.to_owned())));
    }
}

/// A reply under way.
pub(crate) struct Reply {
    source: Source,
    /// Only of what is said to the user.
    testimony: Option<Testimony>,
    has_begun: bool,
}

enum Source {
    Script {
        world: World,
        beats: VecDeque<Beat>,
        due: Option<Instant>,
        go: watch::Receiver<()>,
        logged: Option<Logged>,
    },
    Http {
        outputs: mpsc::UnboundedReceiver<Output>,
        _request: Task<()>,
    },
}

impl Reply {
    fn new(source: Source, testimony: Option<Testimony>) -> Self {
        Self { source, testimony, has_begun: false }
    }

    /// One that is no part of the script.
    fn saying(model: &Model, text: String) -> Self {
        let beats = [Output::Text(text), Output::Done(Stop::End)].map(Beat::Emit).into();
        let (world, go) = (model.world.clone(), model.go.subscribe());
        Self::new(Source::Script { world, beats, due: None, go, logged: None }, None)
    }

    /// Gives `take` each piece, up to and with the last.
    pub async fn for_each(mut self, mut take: impl FnMut(Output)) {
        let mut is_last = false;
        while !is_last {
            let output = self.next().await;
            is_last = matches!(output, Output::Done(_) | Output::Failed(_));
            take(output);
        }
    }

    /// The next piece. Cancelling this loses nothing. After `Done` or `Failed` it gives `Failed`.
    pub async fn next(&mut self) -> Output {
        let next = match &mut self.source {
            Source::Http { outputs, .. } => outputs.recv().await,
            Source::Script { world, beats, due, go, logged } => loop {
                match (beats.front(), logged.as_mut()) {
                    (Some(Beat::Wait(duration)), _) => {
                        world.sleep_until(*due.get_or_insert(world.now() + *duration)).await
                    }
                    (Some(Beat::Stall), Some(logged)) => logged.stall().await,
                    (Some(Beat::Emit(Output::Done(_) | Output::Failed(_))), Some(logged)) => {
                        logged.is_over = true
                    }
                    (Some(Beat::Stall), None) if go.changed().await.is_err() => std::future::pending().await,
                    _ => {}
                }
                *due = None;
                match beats.pop_front() {
                    Some(Beat::Emit(output)) => break Some(output),
                    Some(_) => {}
                    None => break None,
                }
            },
        };
        let mut output = next.unwrap_or_else(|| Output::Failed(Failure::cut_off()));
        match &mut output {
            Output::Failed(failure) => failure.is_mid_stream |= self.has_begun,
            _ => self.has_begun = true,
        }
        if let Some(testimony) = &mut self.testimony {
            testimony.hear(&output);
        }
        output
    }
}
