//! Applies one edit of the agent's to the user's folder, and loses nothing of the user's.
//!
//! Where both have changed a file, the agent's version is put beside the user's. The user may also
//! save just as we act. So their file is moved to the draft's name, looked at once more, and only then
//! removed or moved back.

use super::link::{Entry, File};
use crate::files::{is_unsupported, unless_absent};
use serde_json::json;
use sessim_world::World;
use sessim_world::fs::{FileKind, Metadata, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// The bits of a mode that a sandbox keeps, and that the agent may take away.
const TRAVELLING_BITS: u32 = 0o155;

/// Ends the name of the agent's version while it is being written.
const DRAFT: &str = ".sessim-draft";
/// Ends the name under which the two versions change places.
const ASIDE: &str = ".sessim-aside";

/// Covers the contents and the right to execute.
pub(super) fn fingerprint(file: &File) -> u64 {
    xxh3_64_with_seed(file.bytes(), u64::from(file.mode & 0o100))
}

pub(super) async fn read(world: &World, path: &Path) -> io::Result<File> {
    let file = world.fs().open(path, OpenOptions::Read).await?;
    Ok(File::new(file.read_all().await?, file.metadata()?.mode))
}

/// The name itself, if it exists.
pub(super) async fn look(world: &World, path: &Path) -> io::Result<Option<Metadata>> {
    match world.fs().link_metadata(path).await {
        Err(error) if error.kind() == io::ErrorKind::NotADirectory => Ok(None),
        found => unless_absent(found),
    }
}

/// A file as it went to the sandbox.
#[derive(Clone, Copy)]
pub(super) struct Sent {
    pub print: u64,
    pub mode: Option<u32>,
}

impl Sent {
    pub fn is_unchanged(self, entry: &Entry) -> bool {
        matches!(entry, Entry::File(file) if fingerprint(file) == self.print && self.bits_lost(file) == 0)
    }

    fn bits_lost(self, edited: &File) -> u32 {
        self.mode.unwrap_or(0) & !edited.mode & TRAVELLING_BITS
    }
}

pub(super) struct Edit<'a> {
    pub world: &'a World,
    pub path: &'a Path,
    pub sent: Option<Sent>,
    /// `None` if the agent removed the file.
    pub entry: Option<&'a Entry>,
}

impl Edit<'_> {
    /// Doing so twice changes nothing more. `is_taken` says whether the agent has the name with a suffix.
    pub async fn apply(&self, is_taken: impl Fn(&str) -> bool) -> io::Result<()> {
        self.settle_draft().await?;
        let current = self.examine(self.path).await?;
        let mode = self.mode_over(current.as_ref());
        if self.is_edit(current.as_ref()) {
            if current.is_some() {
                self.remove_draft().await?;
            }
            return match current {
                Some(Entry::File(file)) if file.mode != mode => {
                    self.world.fs().set_mode(self.path, mode).await
                }
                _ => Ok(()),
            };
        }
        let is_applied = match &current {
            None => self.create(self.path, mode).await?,
            Some(current) if self.is_as_sent(current) => self.replace(mode).await?,
            // The file is gone already, and a folder has its name.
            Some(Entry::Other { link: None }) if self.entry.is_none() => true,
            // A folder that the agent's removals have emptied makes way.
            Some(_) if self.entry.is_some() && self.world.fs().remove_dir(self.path).await.is_ok() => {
                self.create(self.path, mode).await?
            }
            Some(_) => false,
        };
        if is_applied {
            return Ok(());
        }
        self.world.mark("file-changed-on-both-sides");
        self.world.warn("a file changed on the host and in the sandbox", json!({ "path": self.path }));
        for suffix in suffixes().filter(|suffix| !is_taken(suffix)).take_while(|_| self.entry.is_some()) {
            let beside = with_suffix(self.path, &suffix);
            match self.examine(&beside).await? {
                None if self.create(&beside, mode).await? => break,
                Some(found) if self.is_edit(Some(&found)) => return self.remove_draft().await,
                _ => {}
            }
        }
        Ok(())
    }

    async fn examine(&self, path: &Path) -> io::Result<Option<Entry>> {
        Ok(match look(self.world, path).await?.map(|found| found.kind) {
            None => None,
            Some(FileKind::File) => unless_absent(read(self.world, path).await)?.map(Entry::File),
            Some(FileKind::Symlink) => Some(Entry::Other {
                link: self.world.fs().read_link(path).await?.to_str().map(str::to_owned),
            }),
            Some(_) => Some(Entry::Other { link: None }),
        })
    }

    fn is_as_sent(&self, found: &Entry) -> bool {
        matches!((found, self.sent), (Entry::File(file), Some(sent)) if fingerprint(file) == sent.print)
    }

    fn is_edit(&self, found: Option<&Entry>) -> bool {
        match (found, self.entry) {
            (None, None) => true,
            (Some(Entry::File(found)), Some(Entry::File(edited))) => {
                fingerprint(found) == fingerprint(edited)
            }
            (Some(Entry::Other { link: found }), Some(Entry::Other { link })) => found == link,
            _ => false,
        }
    }

    /// The user's mode, less what the agent took away, and with the right to execute if it gave that.
    fn mode_over(&self, current: Option<&Entry>) -> u32 {
        let Some(Entry::File(edited)) = self.entry else { return 0 };
        let Some(Entry::File(current)) = current else { return edited.mode & 0o755 };
        let kept = current.mode & !self.sent.map_or(0, |sent| sent.bits_lost(edited));
        match (kept & 0o100, edited.mode & 0o100) {
            (0, 0o100) => kept | (kept & 0o444) >> 2,
            (0o100, 0) => kept & !0o111,
            _ => kept,
        }
    }

    /// Its name is short, since the file's own may be as long as a name can be.
    fn draft(&self, suffix: &str) -> PathBuf {
        let name = self.path.file_name().unwrap_or_default().as_encoded_bytes();
        self.path.with_file_name(format!(".{:016x}{suffix}", xxh3_64(name)))
    }

    /// A crash may have left one.
    async fn remove_draft(&self) -> io::Result<()> {
        unless_absent(self.world.fs().remove_file(self.draft(DRAFT)).await).map(drop)
    }

    /// Writes the agent's version, whole and flushed, under a name that holds nothing of the user's.
    async fn write_draft(&self, mode: u32) -> io::Result<PathBuf> {
        let (fs, draft) = (self.world.fs(), self.draft(DRAFT));
        fs.make_dirs(self.path.parent().unwrap_or(self.path)).await?;
        self.remove_draft().await?;
        match self.entry {
            Some(Entry::File(edited)) => {
                let file = fs.open(&draft, OpenOptions::CreateNew(0o600)).await?;
                file.write_all(edited.bytes()).await?;
                fs.set_mode(&draft, mode).await?;
                file.sync().await?;
            }
            Some(Entry::Other { link: Some(target) }) => fs.symlink(target, &draft).await?,
            _ => return Err(io::ErrorKind::InvalidData.into()),
        }
        Ok(draft)
    }

    /// False if the name has been taken meanwhile.
    async fn create(&self, path: &Path, mode: u32) -> io::Result<bool> {
        let draft = self.write_draft(mode).await?;
        let is_moved = self.move_unless_taken(&draft, path).await?;
        if !is_moved {
            self.world.fs().remove_file(&draft).await?;
        }
        Ok(is_moved)
    }

    async fn move_unless_taken(&self, from: &Path, to: &Path) -> io::Result<bool> {
        match self.world.fs().rename_new(from, to).await {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            Err(error) if is_unsupported(&error) => self.move_by_link(from, to).await,
            moved => moved.map(|()| true),
        }
    }

    /// On NFS no rename refuses a taken name, but a link does.
    async fn move_by_link(&self, from: &Path, to: &Path) -> io::Result<bool> {
        let fs = self.world.fs();
        match fs.hard_link(from, to).await {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            // EPERM is how a filesystem says that it has no hard links.
            Err(error) if is_unsupported(&error) || error.kind() == io::ErrorKind::PermissionDenied => {
                match look(self.world, to).await? {
                    Some(_) => Ok(false),
                    None => fs.rename(from, to).await.map(|()| true),
                }
            }
            Err(error) => Err(error),
            Ok(()) => fs.remove_file(from).await.map(|()| true),
        }
    }

    /// Replaces or removes the file that was sent. False if the user has changed it meanwhile.
    async fn replace(&self, mode: u32) -> io::Result<bool> {
        let (fs, aside) = (self.world.fs(), self.draft(ASIDE));
        if self.entry.is_none() {
            unless_absent(fs.rename(self.path, &aside).await)?;
        } else {
            fs.rename(self.write_draft(mode).await?, &aside).await?;
            match fs.exchange(&aside, self.path).await {
                Err(error) if is_unsupported(&error) || error.kind() == io::ErrorKind::NotFound => {
                    return self.replace_without_exchange().await;
                }
                exchanged => exchanged?,
            }
        }
        self.settle_draft().await
    }

    /// The name is vacant for a moment, since a rename over it could destroy what the user has just saved.
    async fn replace_without_exchange(&self) -> io::Result<bool> {
        let (fs, draft, aside) = (self.world.fs(), self.draft(DRAFT), self.draft(ASIDE));
        fs.rename(&aside, &draft).await?;
        unless_absent(fs.rename(self.path, &aside).await)?;
        let is_placed = self.examine(&aside).await?.is_none_or(|found| self.is_as_sent(&found))
            && self.move_unless_taken(&draft, self.path).await?;
        self.remove_draft().await?;
        Ok(self.settle_draft().await? && is_placed)
    }

    /// Removes what has been put aside, now or before a crash, unless it is the user's work. That is moved
    /// back, and the answer is false.
    async fn settle_draft(&self) -> io::Result<bool> {
        let (fs, aside) = (self.world.fs(), self.draft(ASIDE));
        let mut is_undisturbed = true;
        while let Some(found) = self.examine(&aside).await? {
            if self.is_as_sent(&found) || self.is_edit(Some(&found)) {
                fs.remove_file(&aside).await?;
                break;
            }
            is_undisturbed = false;
            if self.entry.is_some() && self.is_edit(self.examine(self.path).await?.as_ref()) {
                match fs.exchange(&aside, self.path).await {
                    Ok(()) => continue,
                    Err(error) if is_unsupported(&error) => {}
                    Err(error) => return Err(error),
                }
            }
            // If the user has saved yet again, both of their versions stay.
            for place in
                [self.path.to_owned()].into_iter().chain(suffixes().map(|it| with_suffix(self.path, &it)))
            {
                if self.move_unless_taken(&aside, &place).await? {
                    break;
                }
            }
        }
        Ok(is_undisturbed)
    }
}

/// A crash may leave a draft behind, half written.
pub(super) fn is_draft(name: &str) -> bool {
    name.ends_with(DRAFT)
}

/// A name that would grow too long loses its end.
pub(super) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    const NAME_SIZE_MAX: usize = 255;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let kept = &name[..name.floor_char_boundary(NAME_SIZE_MAX - 1 - suffix.len())];
    path.with_file_name(format!("{kept}.{suffix}"))
}

/// `sandbox`, `sandbox-2` and so on.
pub(super) fn suffixes() -> impl Iterator<Item = String> {
    ["sandbox".to_owned()].into_iter().chain((2..).map(|number| format!("sandbox-{number}")))
}
