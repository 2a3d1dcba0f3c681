//! `thread/start` and `thread/resume`.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};
use sessim_world::{Instant, World};
use tokio::sync::{Notify, mpsc};

use super::{Outline, Thread};
use crate::proxy::approvals::Approvals;
use crate::proxy::client::{Client, Events};
use crate::proxy::directory::{Directory, Entry, ThreadRecord};
use crate::proxy::frames::{Outbox, field};
use crate::proxy::input::Input;
use crate::proxy::message;
use crate::proxy::queue::Queue;
use crate::proxy::server::Server;
use crate::proxy::settings::{ProxySettings, QueueSettings};
use crate::proxy::watcher::Watcher;

/// The record loses a message as soon as it starts, so its answer is never far back.
const RESTORE_HISTORY_LIMIT: usize = 200;

pub(in super::super) struct Opener<'a> {
    pub world: &'a World,
    pub root: &'a Path,
    pub settings: &'a ProxySettings,
    pub queue: &'a QueueSettings,
    pub inbox: &'a mpsc::Sender<Input>,
}

/// A running server that holds the thread.
struct Opened {
    server: Server,
    events: Events,
    /// Accepted by an earlier proxy and never started.
    restored: Vec<Entry>,
}

impl Opener<'_> {
    pub async fn start(&self, params: &Value, outbox: &mut Outbox) -> Result<Thread, String> {
        let created = self.world.unix_ms() / 1000;
        let mut record = ThreadRecord { thread: String::new(), workspace: None, model: None, created };
        override_with(params, &mut record)?;
        let directory = Directory::create(self.world, self.root).await?;
        let create = async |client: &Client, record: &mut ThreadRecord| {
            // With no title, OpenCode would spend a model call on one.
            let session = client.post("/session", &json!({ "title": "sessim" })).await?;
            record.thread = field(&session["id"]).to_owned();
            if record.thread.is_empty() {
                return Err("OpenCode made a session with no id".to_owned());
            }
            directory.save_thread(record).await.map(|()| Vec::new())
        };
        match self.launch(&directory, &mut record, create).await {
            Ok(opened) => {
                let thread = self.assemble(directory, record, opened, Vec::new(), outbox);
                outbox.notify("thread/started", json!({ "thread": thread.describe() }));
                Ok(thread)
            }
            Err(error) => {
                directory.discard().await;
                Err(error)
            }
        }
    }

    pub async fn resume(&self, params: &Value, outbox: &mut Outbox) -> Result<Thread, String> {
        if self.world.planted("resume-starts-new-thread") {
            return self.start(params, outbox).await;
        }
        let thread = params["threadId"].as_str().ok_or("`threadId` is missing")?;
        let (directory, mut record) = Directory::find(self.world, self.root, thread).await?;
        override_with(params, &mut record)?;
        let mut pending = directory.load_queue(thread).await?;
        let recorded =
            pending.iter().map(|entry| (entry.message.id.clone(), entry.undelivered.is_some())).collect();
        let consult = async |client: &Client, _: &mut ThreadRecord| {
            client.get(&format!("/session/{thread}")).await?;
            if !pending.is_empty() {
                let answered = client.answered(thread, RESTORE_HISTORY_LIMIT).await?;
                pending.retain(|entry| !answered.contains(&entry.message.id));
            }
            Ok(pending)
        };
        let opened = self.launch(&directory, &mut record, consult).await?;
        Ok(self.assemble(directory, record, opened, recorded, outbox))
    }

    /// Starts the server and runs `prepare` on it. On failure the server is stopped again.
    async fn launch(
        &self,
        directory: &Directory,
        record: &mut ThreadRecord,
        prepare: impl AsyncFnOnce(&Client, &mut ThreadRecord) -> Result<Vec<Entry>, String>,
    ) -> Result<Opened, String> {
        let deadline = self.world.now() + self.settings.connect_timeout;
        let server = Server::start(self.world, self.settings, &directory.path, record).await?;
        let prepared = async {
            self.warm_up(&server.client, deadline).await?;
            let events = server.client.subscribe(self.settings.silence_timeout).await?;
            Ok((events, prepare(&server.client, record).await?))
        };
        match prepared.await {
            Ok((events, restored)) => Ok(Opened { server, events, restored }),
            Err(error) => {
                server.stop().await;
                Err(error)
            }
        }
    }

    /// The server loads its model providers on first use. That takes seconds, which would count against
    /// the first message's interrupt timeout. If the call is dropped they never load, so it has no
    /// time limit, and goes on in the background after `deadline`.
    async fn warm_up(&self, client: &Client, deadline: Instant) -> Result<(), String> {
        let patient = Client { timeout: Duration::MAX, ..client.clone() };
        let QueueSettings { call_tries, retry_delay, .. } = *self.queue;
        let loading = self.world.spawn(async move {
            let mut tries = 1;
            loop {
                match patient.get("/config/providers").await {
                    Err(error) if !error.not_found && tries >= call_tries => return Err(error.message),
                    Err(error) if !error.not_found => tries += 1,
                    _ => return Ok(()),
                }
                patient.world.sleep(retry_delay).await;
            }
        });
        self.world.timeout_at(deadline, loading).await.ok().flatten().unwrap_or(Ok(()))
    }

    fn assemble(
        &self,
        directory: Directory,
        record: ThreadRecord,
        Opened { server, events, restored }: Opened,
        recorded: Outline,
        outbox: &mut Outbox,
    ) -> Thread {
        let (world, resync) = (self.world, Rc::new(Notify::new()));
        let watcher = Watcher {
            client: server.client.clone(),
            session: record.thread.clone(),
            settings: self.settings.clone(),
            inbox: self.inbox.clone(),
            resync: resync.clone(),
        };
        world.spawn(watcher.run(events));
        let (process, inbox) = (server.process.clone(), self.inbox.clone());
        world.spawn(async move {
            let why = format!("the OpenCode server ended with {}", process.exited().await);
            let _ = inbox.send(Input::ServerLost(why)).await;
        });

        let (mut pending, mut given_up) = (Vec::new(), Vec::new());
        for Entry { message, undelivered } in restored {
            match undelivered {
                Some(why) => given_up.push((message, why)),
                None => pending.push(message),
            }
        }
        let restored_ids: Vec<_> = pending.iter().map(|message| message.id.clone()).collect();
        let mut thread = Thread {
            world: world.clone(),
            updated: record.created,
            record,
            directory,
            approvals: Approvals::new(server.client.clone(), self.queue.retry_delay),
            server,
            queue: Queue::new(world.clone(), self.queue.clone(), pending),
            given_up,
            recorded: Some(recorded),
            is_refusal_in_doubt: false,
            turn: None,
            completed: BTreeSet::new(),
            deleted: false,
            opened: world.now(),
            resync,
            inbox: self.inbox.clone(),
        };
        if !restored_ids.is_empty() {
            world.mark("queue-restored");
            thread.turn_or_new(outbox).prompts.extend(restored_ids);
        }
        thread
    }
}

fn override_with(params: &Value, record: &mut ThreadRecord) -> Result<(), String> {
    if let Some(model) = params["model"].as_str() {
        message::model(model)?;
        record.model = Some(model.to_owned());
    }
    // OpenCode runs a session where it began, and a server in another folder would show none of its events.
    record.workspace = record.workspace.take().or(params["cwd"].as_str().map(str::to_owned));
    Ok(())
}
