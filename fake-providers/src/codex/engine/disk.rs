//! The threads' files in the Codex home: rollouts, and a lock for each thread that this process writes.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use sessim_world::World;
use sessim_world::fs::{File, OpenOptions};

use super::rollout::{is_real_rollout, thread_of};

/// Where rollouts are kept.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::codex) enum Shelf {
    Current,
    Archive,
}

pub(in crate::codex) struct Disk {
    world: World,
    pub home: String,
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
        if self.locks.contains_key(thread) {
            return Ok(true);
        }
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

    /// The thread's rollouts, oldest first. It goes on in the last.
    pub async fn find(&self, thread: &str, shelf: Shelf) -> Vec<String> {
        self.paths(shelf).await.into_iter().filter(|path| thread_of(path) == Some(thread)).collect()
    }

    pub async fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        let bytes = self.world.fs().read(path).await?;
        self.read_only.extend(is_real_rollout(&bytes).then(|| path.to_owned()));
        Ok(bytes)
    }

    /// Moves a rollout to a shelf, or with none removes it.
    pub async fn shelve(&mut self, path: &str, shelf: Option<Shelf>) -> io::Result<()> {
        self.read(path).await?;
        if self.read_only.contains(path) {
            return Ok(());
        }
        self.rollouts.remove(path);
        let name = path.rsplit('/').next().unwrap_or_default();
        let day = name.trim_start_matches("rollout-").split('T').next().unwrap_or_default().replace('-', "/");
        let folder = match shelf {
            Some(Shelf::Current) => format!("{}/sessions/{day}", self.home),
            Some(Shelf::Archive) => format!("{}/archived_sessions", self.home),
            None => return self.world.fs().remove_file(path).await,
        };
        self.world.fs().make_dirs(&folder).await?;
        self.world.fs().rename(path, format!("{folder}/{name}")).await
    }

    /// Everything at `sessions/YYYY/MM/DD/*` or `archived_sessions/*`, oldest first.
    pub async fn paths(&self, shelf: Shelf) -> Vec<String> {
        let (top, depth) = if shelf == Shelf::Current { ("sessions", 4) } else { ("archived_sessions", 1) };
        let mut paths = vec![format!("{}/{top}", self.home)];
        for _ in 0..depth {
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
