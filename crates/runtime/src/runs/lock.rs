//! The lock on a shared Codex home.
//!
//! Codex takes the kernel's lock on `auth.lock` and then on `auth.json.lock`, and leaves both behind,
//! empty. We take the same two. If they are not there, we make them and remove them again, and
//! `auth.json.lock` names its holder, for any program to see. Runtimes also hold the kernel's lock on
//! the folder, or two of them could each break a stale file and take the other's.

use super::Settings;
use crate::files::{naming, unless_absent};
use crate::{Result, fail};
use serde::Deserialize;
use serde_json::{Value, json};
use sessim_world::fs::{File, OpenOptions};
use sessim_world::process::ProcessId;
use sessim_world::{Instant, World};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(super) const TIMEOUT: &str = "lock-timeout";
const OUTER: &str = "auth.lock";
const INNER: &str = "auth.json.lock";
const SIZE_MAX: usize = 4096;

/// If dropped unreleased, its files are left for the next taker to break.
pub(super) struct Lock {
    held: Held,
    _folder: File,
}

struct Held {
    files: Vec<File>,
    /// The files that we made, in the order of their removal.
    made: Vec<PathBuf>,
}

struct Contender<'a> {
    world: &'a World,
    settings: &'a Settings,
    outer: PathBuf,
    inner: PathBuf,
    /// The lock without a holder that we have been looking at, by its inode and time, and since when.
    nameless: Option<((u64, u64), Instant)>,
}

impl Lock {
    pub async fn take(world: &World, settings: &Settings, folder: &Path) -> Result<Self> {
        let mut taker = Contender {
            world,
            settings,
            outer: folder.join(OUTER),
            inner: folder.join(INNER),
            nameless: None,
        };
        let guard = world.fs().open(folder, OpenOptions::Read).await.map_err(naming(folder))?;
        let began = world.now();
        loop {
            let tried = world.now();
            let attempt = if guard.try_lock().map_err(naming(folder))? {
                taker.try_take(tried).await.map_err(naming(&taker.inner))?
            } else {
                Err("another run".to_owned())
            };
            let holder = match attempt {
                Ok(held) => return Ok(Self { held, _folder: guard }),
                Err(holder) => holder,
            };
            world.mark("home-lock-contended");
            let left = settings.lock_timeout.saturating_sub(tried - began);
            if left.is_zero() {
                let (path, waited) = (taker.inner.display(), settings.lock_timeout);
                return fail!(TIMEOUT, "{path} is still held by {holder} after {waited:?}");
            }
            world.sleep(settings.lock_retry.min(left).max(Duration::from_millis(1))).await;
        }
    }

    /// Lets Codex write the login. Other runs still wait.
    pub fn admit_codex(&mut self) {
        self.held.files.clear();
    }

    pub async fn release(self, world: &World) -> io::Result<()> {
        self.held.remove_made(world).await
    }
}

impl Held {
    async fn remove_made(&self, world: &World) -> io::Result<()> {
        for path in &self.made {
            unless_absent(world.fs().remove_file(path).await).map_err(naming(path))?;
        }
        Ok(())
    }
}

impl Contender<'_> {
    /// Takes the lock, or says who has it.
    async fn try_take(&mut self, now: Instant) -> io::Result<Result<Held, String>> {
        let fs = self.world.fs();
        let mut outer = unless_absent(fs.open(&self.outer, OpenOptions::Read).await)?;
        let inner = unless_absent(fs.open(&self.inner, OpenOptions::Read).await)?;
        for file in outer.iter().chain(&inner) {
            if !file.try_lock()? {
                return Ok(Err("Codex".to_owned()));
            }
        }
        if let Some(inner) = inner {
            let text = inner.read_at(0, SIZE_MAX).await?;
            if let Some(outer) = outer.take_if(|_| text.is_empty()) {
                return Ok(Ok(Held { files: vec![outer, inner], made: Vec::new() }));
            }
            let note: Value = serde_json::from_slice(&text).unwrap_or_default();
            if let Some(holder) = self.holder(&inner, &note, now).await? {
                return Ok(Err(holder));
            }
            self.world.mark("home-lock-broken");
            self.world.warn("breaking a stale lock", json!({ "path": self.inner }));
            if let Some(_outer) = outer.take_if(|_| note["made"] == OUTER) {
                unless_absent(fs.remove_file(&self.outer).await)?;
            }
            unless_absent(fs.remove_file(&self.inner).await)?;
        }
        let mut held = Held { files: Vec::from_iter(outer), made: Vec::new() };
        match self.make_files(&mut held).await {
            Ok(true) => Ok(Ok(held)),
            // Codex has come in between, and uses these files now.
            Ok(false) => Ok(Err("Codex".to_owned())),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                Ok(Err("another program".to_owned()))
            }
            Err(error) => {
                // The first error is the one to report.
                let _ = held.remove_made(self.world).await;
                Err(error)
            }
        }
    }

    /// Makes and locks the files that are missing. False if someone else has made or locked one first.
    async fn make_files(&self, held: &mut Held) -> io::Result<bool> {
        let (fs, lacks_outer) = (self.world.fs(), held.files.is_empty());
        let ProcessId { pid, started } = self.world.id();
        let note =
            json!({ "format": 1, "pid": pid, "started": started, "made": lacks_outer.then_some(OUTER) });
        held.made.push(self.inner.clone());
        let inner = fs.open(&self.inner, OpenOptions::CreateNew(0o600)).await?;
        inner.write_all(note.to_string().as_bytes()).await?;
        if lacks_outer {
            // Only the note tells our `auth.lock` from Codex's, so it must outlast a power loss.
            inner.sync().await?;
            let outer = fs.open(&self.outer, OpenOptions::CreateNew(0o600)).await;
            if outer.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists) {
                // Our note claims a file that is not ours.
                return held.remove_made(self.world).await.map(|()| false);
            }
            held.files.push(outer?);
            held.made.insert(0, self.outer.clone());
        }
        held.files.push(inner);
        held.files.iter().try_fold(true, |all, file| Ok(all && file.try_lock()?))
    }

    /// Who holds this lock file, unless it is stale.
    async fn holder(&mut self, file: &File, note: &Value, now: Instant) -> io::Result<Option<String>> {
        if let Ok(id) = ProcessId::deserialize(note) {
            // A runtime at work would hold the folder's lock, so its note is left from a release that failed.
            let is_runtimes = id == self.world.id() || note.get("made").is_some();
            let is_live = !is_runtimes && self.world.process(id.pid).await?.is_some_and(|it| it.id == id);
            return Ok(is_live.then(|| format!("process {}", id.pid)));
        }
        // A new file may get the old one's inode at once.
        let (inode, modified) = file.metadata().map(|found| (found.inode, found.modified))?;
        let watched = self.nameless.filter(|(seen, _)| *seen == (inode, modified));
        let (_, since) = *self.nameless.insert(watched.unwrap_or(((inode, modified), now)));
        // Our own wait counts too, in case the wall clock has been set back.
        let age = Duration::from_millis(self.world.unix_ms().saturating_sub(modified)).max(now - since);
        Ok((age < self.settings.lock_timeout).then(|| "an unnamed holder".to_owned()))
    }
}
