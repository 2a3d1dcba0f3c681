//! Connects a server's state to the model, the clock and the disk, for `serve` and `run` alike.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use serde_json::Value;
use sessim_world::fs::OpenOptions;
use sessim_world::{Cue, Task, World};
use tokio::sync::{mpsc, oneshot};

use super::journal::Journal;
use super::machine::{Core, Effect, Machine, News, Ticket};
use super::script::Script;
use super::settings::{Instance, Settings, Unreadable};
use super::tools::path_in;
use crate::http::{Request, Response};
use crate::json::items;
use crate::model::{Api, Model, Output};

/// How much of a file a tool or an attachment gets.
const FILE_SIZE_MAX: u64 = 32 << 20;

pub(super) enum Input {
    Request(Box<Request>, oneshot::Sender<Response>),
    /// One whose delay is over.
    LateRequest(Box<Request>, oneshot::Sender<Response>),
    Cue(Cue),
    Scripted(Value),
    Heartbeat,
    Unwound,
    Run(Ticket, News),
}

/// What the clients are to learn.
pub(super) enum Broadcast {
    Event(Value, Rc<Instance>),
    RunEnded { session: String, is_broken: bool },
    Disposed(String),
}

pub(super) struct Driver<M> {
    pub world: World,
    pub server: M,
    pub model: Model,
    journal: Journal,
    /// Each run's request to the model, or its wait.
    work: BTreeMap<String, Task<()>>,
    pub sender: mpsc::UnboundedSender<Input>,
    inbox: mpsc::UnboundedReceiver<Input>,
}

/// The state that a command starts with, in this folder.
pub(super) async fn core_in(world: &World, script: Script, directory: &Path) -> Result<Core, String> {
    let mut settings = Settings::read(world).await;
    let here = settings.instance(world, &directory.display().to_string()).await;
    let here = here.map_err(|it| format!("Config file at {} is not valid JSON(C): {}", it.path, it.cause))?;
    Ok(Core::new(world, script, settings, here))
}

impl<M: Machine> Driver<M> {
    pub async fn open(world: &World, mut script: Script, directory: &Path) -> Result<Self, String> {
        let model = Model::new(world, Api::Chat, std::mem::take(&mut script.model));
        if script.manual {
            world.note(crate::model::testimony::MANUAL, serde_json::json!({}));
        }
        let mut server = M::new(core_in(world, script, directory).await?);
        let journal =
            Journal::open(world, M::JOURNAL, |kind, properties| server.restore(kind, properties)).await;
        let journal = journal.map_err(|error| format!("cannot open the history: {error}"))?;
        let (sender, inbox) = mpsc::unbounded_channel();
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
        self.server.core().now = self.world.unix_ms();
        input
    }

    /// Makes a folder the current one, by default the process's own.
    pub async fn enter(&mut self, directory: Option<String>) -> Result<(), Unreadable> {
        let directory = directory.unwrap_or_else(|| self.world.current_dir().display().to_string());
        let core = self.server.core();
        core.here = core.settings.instance(&self.world, &directory).await?;
        Ok(())
    }

    /// Reads the files that a prompt attaches.
    pub async fn read_attachments(&mut self, prompt: &Value) {
        let urls = [("parts", "url"), ("files", "uri")]
            .into_iter()
            .flat_map(|(list, key)| items(&prompt[list]).iter().filter_map(move |item| item[key].as_str()));
        for path in urls.filter_map(path_in) {
            self.read_file(path.into()).await;
        }
    }

    async fn read_file(&mut self, path: PathBuf) {
        let fs = self.world.fs();
        let read = async {
            // Opening a pipe would block.
            let size = fs.metadata(&path).await?.size.min(FILE_SIZE_MAX) as usize;
            if size == 0 {
                Ok(Vec::new())
            } else {
                fs.open(&path, OpenOptions::Read).await?.read_at(0, size).await
            }
        };
        let (read, files): (io::Result<_>, _) = (read.await, &mut self.server.core().files);
        match read {
            Ok(bytes) => files.insert(path, bytes),
            Err(_) => files.remove(&path),
        };
    }

    pub async fn tell(&mut self, run: &Ticket, news: News) {
        self.server.enter(&run.session);
        if let News::Model(Output::Call(call)) = &news
            && call.recorded.is_none()
            && ["read", "write"].contains(&call.name.as_str())
            && let Some(path) = call.input["filePath"].as_str().or(call.input["path"].as_str())
        {
            let path = self.server.core().here.resolve(path);
            self.read_file(path).await;
        }
        self.server.hear(run, news);
    }

    /// For `run`, which has no clients: goes on until there is something to show.
    pub async fn next_broadcasts(&mut self) -> Result<Vec<Broadcast>, String> {
        loop {
            let broadcasts = self.flush().await?;
            if !broadcasts.is_empty() {
                return Ok(broadcasts);
            }
            match self.next().await {
                Input::Cue(cue) => self.model.obey(cue, "`opencode run` takes only the model's cues"),
                Input::Run(run, news) => self.tell(&run, news).await,
                _ => {}
            }
        }
    }

    /// Saves the changes, then carries out the effects.
    pub async fn flush(&mut self) -> Result<Vec<Broadcast>, String> {
        let core = self.server.core();
        // Noted first, or a kill could leave something in the history that the trace never showed.
        for (name, data) in core.notes.drain(..) {
            self.world.note(name, data);
        }
        let (unsaved, effects) = (std::mem::take(&mut core.unsaved), std::mem::take(&mut core.effects));
        if !unsaved.is_empty() {
            let saved = self.journal.append(&unsaved).await;
            saved.map_err(|error| format!("cannot write the history: {error}"))?;
        }
        let mut broadcasts = Vec::new();
        for effect in effects {
            broadcasts.extend(self.carry_out(effect).await?);
        }
        Ok(broadcasts)
    }

    async fn carry_out(&mut self, effect: Effect) -> Result<Option<Broadcast>, String> {
        match effect {
            Effect::Publish(event, instance) => return Ok(Some(Broadcast::Event(event, instance))),
            Effect::Ask(run, ask) => {
                let (sender, session) = (self.sender.clone(), run.session.clone());
                let pass_on = move |output| _ = sender.send(Input::Run(run.clone(), News::Model(output)));
                let request = self.world.spawn(self.model.ask(ask).for_each(pass_on));
                self.work.insert(session, request.abort_on_drop());
            }
            Effect::Wait(run, delay) => {
                let wait = self.send_after(delay, Input::Run(run.clone(), News::Wake));
                self.work.insert(run.session, wait.abort_on_drop());
            }
            Effect::Sleep { run, call, delay } => {
                self.send_after(delay, Input::Run(run, News::Finished(call, Ok(()))));
            }
            Effect::Write { run, call, path, text } => {
                let fs = self.world.fs();
                let write = async {
                    fs.make_dirs(path.parent().unwrap_or(&path)).await?;
                    fs.write(&path, text).await
                };
                let outcome = write.await.map_err(|error: io::Error| error.to_string());
                self.sender.send(Input::Run(run, News::Finished(call, outcome))).ok();
            }
            Effect::SaveLogin => {
                let saved = self.server.core().settings.save_login(&self.world).await;
                saved.map_err(|error| format!("cannot write the login: {error}"))?;
            }
            Effect::Ended { session, is_broken } => {
                self.work.remove(&session);
                return Ok(Some(Broadcast::RunEnded { session, is_broken }));
            }
            Effect::Dispose(directory) => {
                self.server.core().settings.instances.retain(|_, instance| instance.directory != directory);
                return Ok(Some(Broadcast::Disposed(directory)));
            }
        }
        Ok(None)
    }
}
