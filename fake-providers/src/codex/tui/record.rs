//! The TUI's side of a rollout, in the format that the app-server reads back.

use std::io;

use serde_json::{Value, json};
use sessim_world::World;

use crate::codex::app_server::disk::Disk;
use crate::codex::app_server::rollout;
use crate::model::Message;

pub(crate) struct Rollout {
    world: World,
    disk: Disk,
    pub thread: String,
    pub path: String,
    /// How many records the file holds.
    written: u64,
    turn: Option<String>,
}

impl Rollout {
    /// A thread that has no file yet.
    pub(crate) fn new(world: &World, home: &str, thread: &str) -> Self {
        Self {
            world: world.clone(),
            disk: Disk::new(world, home.to_owned()),
            thread: thread.to_owned(),
            path: rollout::path(home, thread, world.unix_ms() as i64),
            written: 0,
            turn: None,
        }
    }

    pub(super) async fn existing(world: &World, thread: &str) -> io::Result<Self> {
        let mut new = Self::new(world, &crate::codex::install::home(world), thread);
        let path = new.find().await;
        let path =
            path.ok_or_else(|| io::Error::other(format!("No saved session found with ID {thread}")))?;
        let written = memchr::memchr_iter(b'\n', &new.disk.read(&path).await?).count() as u64;
        Ok(Self { path, written, ..new })
    }

    pub(super) fn backtrack(&mut self) {
        let name = format!("{}_{}", self.thread, self.world.uuid());
        self.path =
            rollout::path(&crate::codex::install::home(&self.world), &name, self.world.unix_ms() as i64);
        (self.written, self.turn) = (0, None);
    }

    pub(crate) async fn find(&self) -> Option<String> {
        self.disk.find(&self.thread).await
    }

    pub(crate) async fn message(&mut self, message: &Message) -> io::Result<()> {
        if self.written == 0 {
            let (thread, cwd) = (&self.thread, self.world.current_dir());
            let header = json!({ "session_id": thread, "id": thread, "cwd": cwd, "originator": "codex-tui", "source": "cli" });
            self.append("session_meta", header).await?;
        }
        if self.turn.is_none() {
            self.turn = Some(self.world.uuid());
            self.append("event_msg", json!({ "type": "task_started", "turn_id": self.turn })).await?;
        }
        self.append("response_item", rollout::response_item(message)).await
    }

    pub(crate) async fn end_turn(&mut self, ending: &str) -> io::Result<()> {
        match self.turn.take() {
            Some(turn) => self.append("event_msg", json!({ "type": ending, "turn_id": turn })).await,
            None => Ok(()),
        }
    }

    async fn append(&mut self, kind: &str, payload: Value) -> io::Result<()> {
        self.written += 1;
        self.disk
            .append(&self.path, &rollout::line(self.world.unix_ms() as i64, self.written - 1, kind, payload))
            .await
    }
}
