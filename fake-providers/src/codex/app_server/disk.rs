//! The app-server's files in the Codex home: rollouts, and a lock per thread that it writes.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use sessim_world::World;
use sessim_world::fs::{File, OpenOptions};

use super::rollout::is_real_rollout;

pub(crate) struct Disk {
    world: World,
    home: String,
    locks: BTreeMap<String, File>,
    rollouts: BTreeMap<String, File>,
    /// Rollouts that the real Codex wrote. Their threads go on, and the files stay as they are.
    read_only: BTreeSet<String>,
}

impl Disk {
    pub fn new(world: &World, home: String) -> Self {
        Self {
            world: world.clone(),
            home,
            locks: BTreeMap::new(),
            rollouts: BTreeMap::new(),
            read_only: BTreeSet::new(),
        }
    }

    pub async fn append(&mut self, path: &str, text: &str) -> io::Result<()> {
        if self.read_only.contains(path) {
            return Ok(());
        }
        if !self.rollouts.contains_key(path) {
            let file = self.open(path).await?;
            self.rollouts.insert(path.to_owned(), file);
        }
        self.rollouts[path].write_all(text.as_bytes()).await
    }

    /// Whether this process is now the thread's only writer.
    pub async fn claim(&mut self, thread: &str) -> io::Result<bool> {
        let lock = self.open(&format!("{}/thread-writer-locks/{thread}.lock", self.home)).await?;
        let free = lock.try_lock()?;
        if free {
            self.locks.insert(thread.to_owned(), lock);
        }
        Ok(free)
    }

    pub fn release(&mut self, thread: &str) {
        self.locks.remove(thread);
    }

    pub async fn find(&self, thread: &str) -> Option<String> {
        let ending = format!("-{thread}.jsonl");
        self.paths().await.into_iter().find(|path| path.ends_with(&ending))
    }

    pub(super) async fn load(&mut self, thread: &str, claim: bool) -> io::Result<Stored> {
        let Some(path) = self.find(thread).await else {
            return Ok(Stored::Missing);
        };
        if claim && !self.claim(thread).await? {
            return Ok(Stored::HasWriter);
        }
        Ok(Stored::Found { bytes: self.read(&path).await?, path })
    }

    /// Reads a rollout in order to go on with it.
    pub async fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        let bytes = self.world.fs().read(path).await?;
        self.read_only.extend(is_real_rollout(&bytes).then(|| path.to_owned()));
        Ok(bytes)
    }

    /// Each rollout's thread id, path and bytes, newest first.
    pub async fn load_all(&self) -> io::Result<Vec<(String, String, Vec<u8>)>> {
        const BEFORE_ID: usize = "YYYY-MM-DDTHH-MM-SS-".len();
        let mut all = Vec::new();
        for path in self.paths().await.into_iter().rev() {
            let name = path.rsplit_once("/rollout-").and_then(|(_, name)| name.strip_suffix(".jsonl"));
            if let Some(id) = name.and_then(|name| name.get(BEFORE_ID..)) {
                all.push((id.to_owned(), path.clone(), self.world.fs().read(&path).await?));
            }
        }
        Ok(all)
    }

    /// Everything at `sessions/YYYY/MM/DD/*`, oldest first.
    async fn paths(&self) -> Vec<String> {
        let mut paths = vec![format!("{}/sessions", self.home)];
        for _level in ["year", "month", "day", "file"] {
            for folder in std::mem::take(&mut paths) {
                let names = self.world.fs().list_dir(&folder).await.unwrap_or_default();
                paths.extend(names.iter().map(|name| format!("{folder}/{name}")));
            }
        }
        paths
    }

    async fn open(&self, path: &str) -> io::Result<File> {
        if let Some(folder) = Path::new(path).parent() {
            self.world.fs().make_dirs(folder).await?;
        }
        self.world.fs().open(path, OpenOptions::Append(0o600)).await
    }
}

/// What the driver found for an [`Effect::Load`](super::outbox::Effect::Load).
pub(super) enum Stored {
    Found { path: String, bytes: Vec<u8> },
    Missing,
    HasWriter,
}
