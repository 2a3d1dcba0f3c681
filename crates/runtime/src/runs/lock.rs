//! The lock on a shared Codex home.
//!
//! The file `auth.json.lock` names its holder, for any program to see. Runtimes also hold the
//! kernel's lock on the folder, or two of them could each break a stale file and take the other's.

use super::Settings;
use crate::files::{naming, unless_absent};
use crate::{Result, fail};
use serde::Deserialize;
use serde_json::json;
use sessim_world::fs::{File, OpenOptions};
use sessim_world::process::ProcessId;
use sessim_world::{Instant, World};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(super) const TIMEOUT: &str = "lock-timeout";
const NAME: &str = "auth.json.lock";
const SIZE_MAX: usize = 4096;

/// If dropped unreleased, its file is left for the next taker to break.
pub(super) struct Lock {
    path: PathBuf,
    _folder: File,
}

struct Contender<'a> {
    world: &'a World,
    settings: &'a Settings,
    path: PathBuf,
    /// The lock without a holder that we have been looking at, by its inode, and since when.
    nameless: Option<(u64, Instant)>,
}

impl Lock {
    pub async fn take(world: &World, settings: &Settings, folder: &Path) -> Result<Self> {
        let mut taker = Contender { world, settings, path: folder.join(NAME), nameless: None };
        let guard = world.fs().open(folder, OpenOptions::Read).await.map_err(naming(folder))?;
        let began = world.now();
        loop {
            let tried = world.now();
            let obstacle = if guard.try_lock().map_err(naming(folder))? {
                taker.try_take(tried).await.map_err(naming(&taker.path))?
            } else {
                Some("another run".to_owned())
            };
            let Some(holder) = obstacle else { return Ok(Self { path: taker.path, _folder: guard }) };
            world.mark("home-lock-contended");
            let left = settings.lock_timeout.saturating_sub(tried - began);
            if left.is_zero() {
                let (path, waited) = (taker.path.display(), settings.lock_timeout);
                return fail!(TIMEOUT, "{path} is still held by {holder} after {waited:?}");
            }
            world.sleep(settings.lock_retry.min(left).max(Duration::from_millis(1))).await;
        }
    }

    pub async fn release(self, world: &World) -> io::Result<()> {
        unless_absent(world.fs().remove_file(&self.path).await).map(drop).map_err(naming(&self.path))
    }
}

impl Contender<'_> {
    /// Takes the lock, or says who has it.
    async fn try_take(&mut self, now: Instant) -> io::Result<Option<String>> {
        let fs = self.world.fs();
        if let Some(file) = unless_absent(fs.open(&self.path, OpenOptions::Read).await)? {
            if let Some(holder) = self.holder(&file, now).await? {
                return Ok(Some(holder));
            }
            self.world.mark("home-lock-broken");
            self.world.warn("breaking a stale lock", json!({ "path": self.path }));
            unless_absent(fs.remove_file(&self.path).await)?;
        }
        let ProcessId { pid, started } = self.world.id();
        let text = json!({ "format": 1, "pid": pid, "started": started }).to_string();
        let taken = async {
            fs.open(&self.path, OpenOptions::CreateNew(0o600)).await?.write_all(text.as_bytes()).await
        };
        match taken.await {
            Ok(()) => Ok(None),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                Ok(Some("another program".to_owned()))
            }
            Err(error) => {
                // The first error is the one to report.
                let _ = fs.remove_file(&self.path).await;
                Err(error)
            }
        }
    }

    /// Who holds this lock file, unless it is stale.
    async fn holder(&mut self, file: &File, now: Instant) -> io::Result<Option<String>> {
        let named = serde_json::from_slice(&file.read_at(0, SIZE_MAX).await?).ok();
        if let Some(id) = named.and_then(|json: serde_json::Value| ProcessId::deserialize(json).ok()) {
            // We have the kernel's lock, so one in our own name is left from a release that failed.
            let is_live =
                id != self.world.id() && self.world.process(id.pid).await?.is_some_and(|it| it.id == id);
            return Ok(is_live.then(|| format!("process {}", id.pid)));
        }
        let found = file.metadata()?;
        let (_, since) = *self
            .nameless
            .insert(self.nameless.filter(|(inode, _)| *inode == found.inode).unwrap_or((found.inode, now)));
        // Our own wait counts too, in case the wall clock has been set back.
        let age = Duration::from_millis(self.world.unix_ms().saturating_sub(found.modified)).max(now - since);
        Ok((age < self.settings.lock_timeout).then(|| "an unnamed holder".to_owned()))
    }
}
