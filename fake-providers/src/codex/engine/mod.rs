//! The threads that one process has open, whoever drives them: the app-server or the terminal interface.
//!
//! A thread is a state machine without I/O. The engine performs its effects, and feeds it what comes of them.

mod commands;
pub(super) mod detail;
pub(super) mod disk;
mod edits;
pub(super) mod outbox;
pub(super) mod recorded;
pub(super) mod reply;
mod retry;
pub(super) mod rollout;
pub(super) mod settings;
mod subagents;
pub(super) mod thread;
mod tools;
pub(super) mod turn;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde_json::{Value, json};
use sessim_world::{Task, World};
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;

use self::detail::Detail;
use self::disk::{Disk, Shelf};
use self::outbox::{Effect, Job, Outbox};
use self::retry::Trouble;
use self::settings::Settings;
use self::thread::{Origin, Thread, Turn};
use self::turn::{Live, MODEL, Prompt};
use super::config::Config;
use super::install::home;
use super::login::Login;
use super::script::Script;
use crate::json::{is_torn, lines, string};
use crate::model::{Api, Failure, Model, Output};
use crate::unimplemented;

/// What the engine's driver waits for. One queue holds all of it, so that it comes in the order in which it happened.
pub(super) enum Input {
    /// From the host.
    Line(Vec<u8>),
    End,
    News(News),
}

/// From a job that runs in a task.
pub(super) struct News {
    /// The thread, and the job's name.
    key: (String, String),
    /// Tells late news of an earlier job of that name apart.
    serial: u64,
    /// `None` when a sleep is over.
    output: Option<Output>,
}

pub(super) struct Engine {
    world: World,
    pub out: Outbox,
    pub threads: BTreeMap<String, Live>,
    pub disk: Disk,
    pub model: Model,
    pub sender: mpsc::UnboundedSender<Input>,
    pub inputs: mpsc::UnboundedReceiver<Input>,
    jobs: BTreeMap<(String, String), (u64, Task<()>)>,
    job_count: u64,
}

impl Engine {
    /// Takes the model's part out of the script.
    pub fn new(world: &World, script: &mut Script) -> Self {
        let (sender, inputs) = mpsc::unbounded_channel();
        let mut out = Outbox::new(world.random());
        out.detail = if script.verbose { Detail::Verbose } else { Detail::Brief };
        out.names = format!("{}/session_index.jsonl", home(world));
        (out.always_asks, out.now_ms) = (script.ask, world.unix_ms() as i64);
        Self {
            world: world.clone(),
            out,
            threads: BTreeMap::new(),
            disk: Disk::new(world, home(world)),
            model: Model::new(world, Api::Responses, std::mem::take(&mut script.model)),
            sender,
            inputs,
            jobs: BTreeMap::new(),
            job_count: 0,
        }
    }

    /// A thread with no turn and no file yet.
    pub fn new_thread(&self, id: &str, cwd: &str, origin: Origin, config: Config) -> Thread {
        let created_ms = self.out.now_ms;
        Thread {
            id: id.to_owned(),
            cwd: cwd.to_owned(),
            path: Some(rollout::path(&self.disk.home, id, created_ms)),
            origin: Origin { provider: config.provider_id().to_owned(), ..origin },
            created_ms,
            settings: Settings { config, chosen: Value::Null },
            ..Thread::default()
        }
    }

    /// A thread as its latest rollout has it. `is_to_write` mends a last line that was cut short.
    pub async fn read(&mut self, id: &str, shelf: Shelf, is_to_write: bool) -> io::Result<Option<Thread>> {
        let Some(path) = self.disk.find(id, shelf).await.pop() else { return Ok(None) };
        let bytes = self.disk.read(&path).await?;
        let (mut thread, damaged) = rollout::read(id, &path, &bytes, self.out.detail);
        thread.name = self.names().await.remove(id);
        for line in damaged {
            self.out.push(Effect::Stderr(format!("WARN {path}:{line}: skipped a damaged record\n")));
        }
        if is_to_write && is_torn(&bytes) {
            self.out.push(Effect::Append { path, text: "\n".to_owned() });
        }
        Ok(Some(thread))
    }

    /// By the threads' ids.
    async fn names(&self) -> BTreeMap<String, String> {
        let bytes = self.world.fs().read(&self.out.names).await.unwrap_or_default();
        let entries = lines::<Value>(&bytes).filter_map(|(_, entry)| entry);
        entries.map(|entry| (string(&entry["id"]), string(&entry["thread_name"]))).collect()
    }

    /// Every stored thread.
    pub async fn read_all(&mut self, shelf: Shelf) -> io::Result<Vec<Thread>> {
        let paths = self.disk.paths(shelf).await;
        let latest =
            BTreeMap::from_iter(paths.iter().filter_map(|path| Some((rollout::thread_of(path)?, path))));
        let (mut threads, mut names) = (Vec::new(), self.names().await);
        for (id, path) in latest {
            let thread = rollout::read(id, path, &self.disk.read(path).await?, self.out.detail).0;
            threads.push(Thread { name: names.remove(id), ..thread });
        }
        Ok(threads)
    }

    /// Fills a new thread with what the rollout at `source` holds before the turn `end`.
    pub async fn copy(&mut self, new: Thread, source: &str, end: Option<&str>) -> io::Result<Thread> {
        self.write_records().await?;
        let text = rollout::copy(&new, &self.disk.read(source).await?, end);
        let mut thread = rollout::read(&new.id, "", text.as_bytes(), self.out.detail).0;
        if let Some(path) = &new.path {
            self.disk.append(path, &text).await?;
        }
        if !new.preview.is_empty() {
            (thread.preview, thread.name) = (new.preview, new.name);
        }
        (thread.stored, thread.path, thread.settings) = (new.path.is_some(), new.path, new.settings);
        Ok(thread)
    }

    /// Has an idle, stored thread go on in a new rollout, without the turn `end` and those after it.
    pub async fn revert(&mut self, id: &str, end: &str) -> io::Result<()> {
        let name = format!("{id}_{}", self.out.new_id());
        let Some(Live { thread: old, .. }) = self.threads.remove(id) else { return Ok(()) };
        let path = Some(rollout::path(&self.disk.home, &name, self.out.now_ms));
        let source = old.path.clone().unwrap_or_default();
        let thread = self.copy(Thread { path, ..old }, &source, Some(end)).await?;
        self.threads.insert(id.to_owned(), Live::new(thread));
        Ok(())
    }

    /// Writes the records that are due, ahead of the other effects, so that rollouts can be read or moved.
    pub async fn write_records(&mut self) -> io::Result<()> {
        for effect in std::mem::take(&mut self.out.effects) {
            match effect {
                Effect::Append { path, text } => self.disk.append(&path, &text).await?,
                other => self.out.push(other),
            }
        }
        Ok(())
    }

    /// Call this before each input is handled.
    pub fn look_at_clock(&mut self) {
        self.out.now_ms = self.world.unix_ms() as i64;
    }

    pub fn hear(&mut self, News { key, serial, output }: News) {
        let is_current = self.jobs.get(&key).is_some_and(|(current, _)| *current == serial);
        let Some(live) = self.threads.get_mut(&key.0).filter(|_| is_current) else { return };
        match output {
            Some(output) => live.model_output(&mut self.out, output),
            None if key.1 == MODEL => live.ask_model(&mut self.out, true),
            None => live.job_done(&mut self.out, &key.1, Ok(String::new())),
        }
    }

    /// Performs effects up to the next message for the host, and gives that.
    pub async fn next_message(&mut self) -> io::Result<Option<Value>> {
        while let Some(effect) = self.out.effects.pop_front() {
            match effect {
                Effect::Send(message) => return Ok(Some(message)),
                Effect::Stderr(text) => _ = self.world.stderr().write_all(text.as_bytes()).await,
                Effect::Lack(what) => _ = unimplemented::report(&self.world, &what),
                Effect::Append { path, text } => self.disk.append(&path, &text).await?,
                Effect::Start { thread, name, job } => self.start((thread, name), job).await,
                Effect::Cancel { thread, name } => _ = self.jobs.remove(&(thread, name)),
                Effect::Spawn { parent, child, prompt } => self.spawn(&parent, child, &prompt),
                Effect::Report { parent, child, state } => {
                    if let Some(live) = self.threads.get_mut(&parent) {
                        live.child_ended(&mut self.out, child, state);
                    }
                }
            }
        }
        Ok(None)
    }

    async fn start(&mut self, key: (String, String), job: Job) {
        let Some(live) = self.threads.get_mut(&key.0) else { return };
        self.job_count += 1;
        let (world, sender, serial, its_key) =
            (self.world.clone(), self.sender.clone(), self.job_count, key.clone());
        let tell = move |output| _ = sender.send(Input::News(News { key: its_key.clone(), serial, output }));
        let task = match job {
            Job::Ask(ask) => {
                match missing_key(&world, &live.thread.settings.config, self.out.serves_exec).await {
                    Some(trouble) => return live.suffer(&mut self.out, trouble),
                    None => world.spawn(self.model.ask(ask).for_each(move |output| tell(Some(output)))),
                }
            }
            Job::Sleep(duration) => self.world.spawn(async move {
                world.sleep(duration).await;
                tell(None);
            }),
            Job::Read { path } => {
                let read =
                    world.fs().read(path).await.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
                return live.job_done(&mut self.out, &key.1, read.map_err(cause));
            }
            Job::Write { path, text } => {
                let written = async {
                    world.fs().make_dirs(Path::new(&path).parent().unwrap_or(Path::new("/"))).await?;
                    world.fs().write(&path, text).await.map(|()| String::new())
                };
                return live.job_done(&mut self.out, &key.1, written.await.map_err(cause));
            }
        };
        self.jobs.insert(key, (serial, task.abort_on_drop()));
    }

    fn spawn(&mut self, parent: &str, child: String, prompt: &str) {
        let Some(Live { thread: parent, .. }) = self.threads.get(parent) else { return };
        let depth = parent.origin.source["subAgent"]["thread_spawn"]["depth"].as_u64().unwrap_or(0) + 1;
        let spawn = json!({
            "parent_thread_id": parent.id, "depth": depth, "agent_path": null, "agent_nickname": subagents::NICKNAME,
            "agent_role": null,
        });
        let (source, client) =
            (json!({ "subAgent": { "thread_spawn": spawn } }), parent.origin.client.clone());
        let origin = Origin { source, client, purpose: json!("subagent"), ..Origin::default() };
        let mut thread = self.new_thread(&child, &parent.cwd, origin, parent.settings.config.clone());
        thread.settings.chosen = parent.settings.chosen.clone();
        thread.path.take_if(|_| parent.path.is_none());
        let root = parent.turns.last().map(|turn| turn.root.as_ref().unwrap_or(&turn.id).clone());
        let (turn, mut live) =
            (Turn { root, ..Turn::new(self.out.new_id(), self.out.now_ms) }, Live::new(thread));
        live.set_status(&mut self.out, json!({ "type": "idle" }));
        live.start(&mut self.out, turn, Prompt::text(prompt));
        self.threads.insert(child, live);
    }
}

/// As a shell's tools put it.
fn cause(error: io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().to_owned()
}

/// Why the model provider would turn the request away. Only `codex exec` takes a key from the environment.
async fn missing_key(world: &World, config: &Config, is_exec: bool) -> Option<Trouble> {
    let is_unset = |variable: &&str| world.var(variable).is_none_or(|key| key.trim().is_empty());
    if let Some(variable) = config.provider()["env_key"].as_str().filter(is_unset) {
        return Some(Trouble::fatal(format!("Missing environment variable: `{variable}`.")));
    }
    let needs_login =
        config.is_strict() && config.provider_id() == "openai" && (!is_exec || is_unset(&"CODEX_API_KEY"));
    (needs_login && Login::find(world).await.is_none()).then(|| {
        let message = "Missing bearer or basic authentication in header".to_owned();
        Trouble::of(&Failure { status: Some(401), message, ..Failure::default() }, config)
    })
}

/// Gives a thread that the terminal interface began a rollout with one turn, unless it has one.
pub(crate) async fn store_earlier_thread(world: &World, home: &str, id: &str) -> io::Result<()> {
    let mut disk = Disk::new(world, home.to_owned());
    if !disk.find(id, Shelf::Current).await.is_empty() {
        return Ok(());
    }
    let (path, turn) =
        (format!("{home}/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{id}.jsonl"), world.uuid());
    let header = json!({ "session_id": id, "id": id, "cwd": world.current_dir(), "originator": "codex-tui", "source": "cli" });
    let records = [
        ("session_meta", header),
        ("event_msg", json!({ "type": "task_started", "turn_id": turn })),
        // The model is not shown this, so it stands for no turn of the script.
        ("event_msg", json!({ "type": "user_message", "message": "An earlier prompt" })),
        ("event_msg", json!({ "type": "task_complete", "turn_id": turn })),
    ];
    for (ordinal, (kind, payload)) in (0..).zip(records) {
        disk.append(&path, &rollout::line(world.unix_ms() as i64, ordinal, kind, payload)).await?;
    }
    Ok(())
}
