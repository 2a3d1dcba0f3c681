//! A folder that goes to the sandbox and comes back with the agent's edits.
//!
//! Only regular files go there. Those come back, and so do links that stay inside the folder. What
//! the agent did not touch is left as the user has it by then.

use super::link::{Entry, Link};
use super::merge::{Edit, Sent, fingerprint, is_draft, look, read, suffixes, with_suffix};
use crate::files::{naming, unless_absent};
use crate::{Error, Result, fail};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sessim_world::World;
use sessim_world::fs::FileKind;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Component, Path, PathBuf};
use tokio::sync::Mutex;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Folder {
    #[serde(rename = "on_host")]
    local: PathBuf,
    in_sandbox: String,
    /// A fingerprint of each file as it was sent.
    sent: BTreeMap<String, u64>,
    /// And its mode.
    #[serde(default)]
    modes: BTreeMap<String, u32>,
    /// How many folders were missing then, from this one upwards. An earlier try may have made them, and not flushed them.
    #[serde(default)]
    missing: usize,
}

/// Whether a link at `name` leads somewhere in the folder. It may climb only at its start, since
/// `..` after another link could lead anywhere.
fn stays_inside(name: &str, target: &str) -> bool {
    let parts = || Path::new(target).components().filter(|part| *part != Component::CurDir);
    let climbs = parts().take_while(|part| *part == Component::ParentDir).count();
    climbs < Path::new(name).components().count()
        && parts().skip(climbs).all(|part| matches!(part, Component::Normal(_)))
}

impl Folder {
    pub fn new(local: PathBuf, in_sandbox: &str) -> Self {
        Self {
            local,
            in_sandbox: in_sandbox.to_owned(),
            sent: BTreeMap::new(),
            modes: BTreeMap::new(),
            missing: 0,
        }
    }

    fn check_size(&self, size: usize, link: &Link) -> Result<()> {
        let (limit, name) = (link.settings.folder_limit, &self.in_sandbox);
        if size > limit { fail!("too-large", "the {name} folder holds over {limit} bytes") } else { Ok(()) }
    }

    async fn count_missing(&self, world: &World) -> io::Result<usize> {
        let mut count = 0;
        for folder in self.local.ancestors() {
            if look(world, folder).await.map_err(naming(folder))?.is_some() {
                break;
            }
            count += 1;
        }
        Ok(count)
    }

    pub async fn send(&mut self, link: &Link) -> Result<()> {
        let (fs, mut files, mut size) = (link.world.fs(), BTreeMap::new(), 0);
        let mut pending =
            unless_absent(fs.list_dir(&self.local).await).map_err(naming(&self.local))?.unwrap_or_default();
        while let Some(name) = pending.pop() {
            if is_draft(&name) {
                continue;
            }
            let path = self.local.join(&name);
            let found = fs.link_metadata(&path).await.map_err(naming(&path))?;
            if found.kind == FileKind::Dir {
                pending.extend(
                    fs.list_dir(&path)
                        .await
                        .map_err(naming(&path))?
                        .iter()
                        .map(|entry| format!("{name}/{entry}")),
                );
            } else if found.kind == FileKind::File {
                size += found.size as usize;
                self.check_size(size, link)?;
                files.insert(name, read(&link.world, &path).await.map_err(naming(&path))?);
            }
        }
        self.sent = files.iter().map(|(name, file)| (name.clone(), fingerprint(file))).collect();
        self.missing = if files.is_empty() { self.count_missing(&link.world).await? } else { 0 };
        self.modes = files.iter().map(|(name, file)| (name.clone(), file.mode)).collect();
        link.call("upload", json!({ "path": self.in_sandbox, "files": files })).await
    }

    /// Applies the agent's edits to the user's folder. Doing so twice changes nothing more.
    pub async fn bring_back(&self, link: &Link, merging: &Mutex<()>) -> Result<()> {
        let files: Option<BTreeMap<String, Entry>> =
            link.call("download", json!({ "path": self.in_sandbox })).await?;
        let Some(files) = files else {
            // More likely a sandbox that was reset than a wish to delete everything.
            link.world.warn(
                "a folder is missing from the sandbox",
                json!({ "run": link.run, "folder": self.in_sandbox }),
            );
            return Ok(());
        };
        let size = |entry: &Entry| if let Entry::File(file) = entry { file.bytes().len() } else { 0 };
        self.check_size(files.values().map(size).sum(), link)?;
        let _turn = merging.lock().await;
        let (mut changed_folders, mut outcome) = (BTreeSet::new(), Ok(()));
        // The user may have removed the folder since.
        let missing = self.missing.max(self.count_missing(&link.world).await?);
        for (name, entry) in self.changes(&link.world, &files) {
            let sent =
                self.sent.get(name).map(|print| Sent { print: *print, mode: self.modes.get(name).copied() });
            if sent.zip(entry).is_some_and(|(sent, entry)| sent.is_unchanged(entry)) {
                continue;
            }
            let is_taken = |suffix: &str| files.contains_key(&format!("{name}.{suffix}"));
            let applied = async {
                let path = match self.destination(&link.world, name, entry.is_some()).await {
                    // Behind a link, the file that we sent is not there any more.
                    Err(error) if error.kind() == io::ErrorKind::InvalidFilename && entry.is_none() => {
                        return Ok(self.local.join(name));
                    }
                    path => path?,
                };
                Edit { world: &link.world, path: &path, sent, entry }.apply(is_taken).await.map(|()| path)
            };
            let applied = applied.await;
            if let Ok(path) = &applied {
                let levels = Path::new(name).components().count() + missing;
                changed_folders.extend(path.ancestors().skip(1).take(levels).map(Path::to_owned));
            }
            // One file that cannot be written must not cost the others.
            outcome =
                outcome.and(applied.map(drop).map_err(|error| {
                    Error::new("io", format!("{name:?} in {}: {error}", self.local.display()))
                }));
        }
        for folder in changed_folders {
            match link.world.fs().sync_dir(&folder).await {
                // The agent may have put a file or a link in the folder's place.
                Err(error)
                    if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {}
                synced => synced.map_err(naming(&folder))?,
            }
        }
        outcome
    }

    /// Each name with what the sandbox has there. Removals go first, since a file may have made way for a folder.
    fn changes<'a>(
        &'a self,
        world: &World,
        files: &'a BTreeMap<String, Entry>,
    ) -> Vec<(&'a String, Option<&'a Entry>)> {
        let (travelling, staying): (Vec<_>, Vec<_>) = files.iter().partition(|(name, entry)| match entry {
            Entry::File(_) => true,
            Entry::Other { link } => link.as_ref().is_some_and(|target| stays_inside(name, target)),
        });
        for (name, _) in &staying {
            let fields = json!({ "path": self.local.join(name) });
            world.warn("neither a file nor a link within the folder, so it is not brought back", fields);
        }
        // The user keeps whatever such a thing took the place of.
        let is_removed = |name: &&String| {
            !files.contains_key(*name) && !staying.iter().any(|(other, _)| Path::new(name).starts_with(other))
        };
        let removed = self.sent.keys().filter(is_removed).map(|name| (name, None));
        removed.chain(travelling.into_iter().map(|(name, entry)| (name, Some(entry)))).collect()
    }

    /// The sandbox chooses the name, so it may neither climb out nor pass through a link. If the user has
    /// a file where something that `is_written` needs a folder, that folder goes beside the file.
    async fn destination(&self, world: &World, name: &str, is_written: bool) -> io::Result<PathBuf> {
        let refusal = || io::Error::new(io::ErrorKind::InvalidFilename, "the name leads out of the folder");
        if name.is_empty() || !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(refusal());
        }
        for parent in Path::new(name).ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty()) {
            let found = look(world, &self.local.join(parent)).await?;
            if found.is_some_and(|found| found.kind == FileKind::Symlink) {
                return Err(refusal());
            }
            if is_written && found.is_some_and(|found| found.kind != FileKind::Dir) {
                let rest = Path::new(name).strip_prefix(parent).map_err(|_| refusal())?;
                for beside in suffixes().map(|suffix| with_suffix(parent, &suffix)) {
                    let found = look(world, &self.local.join(&beside)).await?;
                    if found.is_none_or(|found| found.kind == FileKind::Dir) {
                        return Box::pin(self.destination(world, &beside.join(rest).to_string_lossy(), true))
                            .await;
                    }
                }
            }
        }
        Ok(self.local.join(name))
    }
}
