//! A folder that goes to the sandbox and comes back with the agent's edits.
//!
//! Only regular files travel. What the agent did not touch is left as the user has it by then, and
//! where both have changed a file, the agent's version is put beside the user's.

use super::link::{File, Link};
use crate::files::{naming, unless_absent};
use crate::{Error, Result, fail};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sessim_world::World;
use sessim_world::fs::{FileKind, OpenOptions};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Component, Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64_with_seed;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Folder {
    #[serde(rename = "on_host")]
    local: PathBuf,
    in_sandbox: String,
    /// A fingerprint of each file as it was sent.
    sent: BTreeMap<String, u64>,
}

/// Of the mode, only the right to execute travels back.
fn fingerprint(file: &File) -> u64 {
    xxh3_64_with_seed(file.bytes(), u64::from(file.mode & 0o100))
}

async fn read(world: &World, path: &Path) -> io::Result<File> {
    let file = world.fs().open(path, OpenOptions::Read).await?;
    Ok(File::new(file.read_all().await?, file.metadata()?.mode))
}

impl Folder {
    pub fn new(local: PathBuf, in_sandbox: &str) -> Self {
        Self { local, in_sandbox: in_sandbox.to_owned(), sent: BTreeMap::new() }
    }

    fn check_size(&self, size: usize, link: &Link) -> Result<()> {
        let (limit, name) = (link.settings.folder_limit, &self.in_sandbox);
        if size > limit { fail!("too-large", "the {name} folder holds over {limit} bytes") } else { Ok(()) }
    }

    pub async fn send(&mut self, link: &Link) -> Result<()> {
        let (fs, mut files, mut size) = (link.world.fs(), BTreeMap::new(), 0);
        let mut pending =
            unless_absent(fs.list_dir(&self.local).await).map_err(naming(&self.local))?.unwrap_or_default();
        while let Some(name) = pending.pop() {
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
        link.call("upload", json!({ "path": self.in_sandbox, "files": files })).await
    }

    /// Applies the agent's edits to the user's folder. Doing so twice changes nothing more.
    pub async fn bring_back(&self, link: &Link) -> Result<()> {
        let files: Option<BTreeMap<String, File>> =
            link.call("download", json!({ "path": self.in_sandbox })).await?;
        let Some(files) = files else {
            // More likely a sandbox that was reset than a wish to delete everything.
            link.world.warn(
                "a folder is missing from the sandbox",
                json!({ "run": link.run, "folder": self.in_sandbox }),
            );
            return Ok(());
        };
        self.check_size(files.values().map(|file| file.bytes().len()).sum(), link)?;
        // Removals go first, since a file may have made way for a folder.
        let removed = self.sent.keys().filter(|name| !files.contains_key(*name)).map(|name| (name, None));
        let (mut changed_folders, mut outcome) = (BTreeSet::new(), Ok(()));
        for (name, file) in removed.chain(files.iter().map(|(name, file)| (name, Some(file)))) {
            if file.map(fingerprint) != self.sent.get(name).copied() {
                let applied = self.apply(&link.world, name, file).await;
                if applied.is_ok() {
                    let levels = Path::new(name).components().count() + 1;
                    changed_folders
                        .extend(self.local.join(name).ancestors().skip(1).take(levels).map(Path::to_owned));
                }
                // One file that cannot be written must not cost the others.
                outcome = outcome.and(applied.map_err(|error| {
                    Error::new("io", format!("{name:?} in {}: {error}", self.local.display()))
                }));
            }
        }
        for folder in changed_folders {
            unless_absent(link.world.fs().sync_dir(&folder).await).map_err(naming(&folder))?;
        }
        outcome
    }

    async fn apply(&self, world: &World, name: &str, edited: Option<&File>) -> io::Result<()> {
        let (fs, mut path) = (world.fs(), self.destination(world, name).await?);
        let present = unless_absent(fs.link_metadata(&path).await)?;
        let current = match present {
            Some(found) if found.kind == FileKind::File => Some(read(world, &path).await?),
            _ => None,
        };
        let current_print = current.as_ref().map(fingerprint);
        if current_print == edited.map(fingerprint) {
            return Ok(());
        }
        let is_contested =
            present.is_some() && (current.is_none() || current_print != self.sent.get(name).copied());
        if is_contested {
            world.mark("file-changed-on-both-sides");
            world.warn("a file changed on the host and in the sandbox", json!({ "path": path }));
            path.add_extension("sandbox");
        }
        let Some(edited) = edited else {
            return if is_contested { Ok(()) } else { fs.remove_file(path).await };
        };
        let draft = path.with_added_extension("sessim-draft");
        fs.make_dirs(path.parent().unwrap_or(&self.local)).await?;
        unless_absent(fs.remove_file(&draft).await)?;
        let file = fs.open(&draft, OpenOptions::CreateNew(0o600)).await?;
        file.write_all(edited.bytes()).await?;
        let readable = current.map_or(edited.mode & 0o644, |current| current.mode & 0o666);
        fs.set_mode(
            &draft,
            if edited.mode & 0o100 == 0 { readable } else { readable | (readable & 0o444) >> 2 },
        )
        .await?;
        file.sync().await?;
        fs.rename(draft, path).await
    }

    /// The sandbox chooses the name, so it may neither climb out nor pass through a link.
    async fn destination(&self, world: &World, name: &str) -> io::Result<PathBuf> {
        let refusal = || io::Error::other("the name leads out of the folder");
        if name.is_empty() || !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(refusal());
        }
        for parent in Path::new(name).ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty()) {
            let found = unless_absent(world.fs().link_metadata(self.local.join(parent)).await)?;
            if found.is_some_and(|found| found.kind == FileKind::Symlink) {
                return Err(refusal());
            }
        }
        Ok(self.local.join(name))
    }
}
