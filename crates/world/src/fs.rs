//! Files. A kill keeps what was written; only what was synced is sure to survive a power loss.

use crate::World;
use crate::backend::Files;
use crate::file::RawFile;
pub use crate::file::{Edit, FileKind, Metadata, OpenOptions};
use crate::observe::Op;
use crate::trace::{EventKind, Payload};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// An open file. It stays the same file whatever happens to its name.
pub struct File {
    world: World,
    shown: String,
    pub(crate) raw: Rc<dyn RawFile>,
}

impl File {
    /// Up to `limit` bytes from `offset`; fewer only at the end of the file.
    pub async fn read_at(&self, offset: u64, limit: usize) -> io::Result<Vec<u8>> {
        let describe = |bytes: Option<&Vec<u8>>, error| {
            let text = Payload::copy(bytes.map_or(&[], Vec::as_slice));
            Some(EventKind::FileRead { path: self.shown.clone(), text, error })
        };
        self.world.operate(Op::FileRead, &self.shown, |_| self.raw.read_at(offset, limit), describe).await
    }

    /// The whole file.
    pub async fn read_all(&self) -> io::Result<Vec<u8>> {
        self.read_at(0, usize::MAX).await
    }

    /// Writes after what this handle wrote before.
    pub async fn write_all(&self, bytes: &[u8]) -> io::Result<()> {
        let describe = |_: Option<&()>, error| {
            Some(EventKind::FileWrite { path: self.shown.clone(), text: Payload::copy(bytes), error })
        };
        self.world.operate(Op::FileWrite, &self.shown, |_| self.raw.write_all(bytes), describe).await
    }

    /// Writes at `offset`, after zeros if that is past the end. A file that is open to append ignores the offset.
    pub async fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let describe = |_: Option<&()>, error| {
            Some(EventKind::FileWrite { path: self.shown.clone(), text: Payload::copy(bytes), error })
        };
        self.world.operate(Op::FileWrite, &self.shown, |_| self.raw.write_at(offset, bytes), describe).await
    }

    /// Cuts it short, or fills it up with zeros. To a test this is a write of no bytes.
    pub async fn set_len(&self, size: u64) -> io::Result<()> {
        let describe = |_: Option<&()>, error| {
            Some(EventKind::FileWrite { path: self.shown.clone(), text: Payload::default(), error })
        };
        self.world.operate(Op::FileWrite, &self.shown, |_| self.raw.set_len(size), describe).await
    }

    /// Makes the contents durable. The name needs [`Fs::sync_dir`].
    pub async fn sync(&self) -> io::Result<()> {
        let describe = |_: Option<&()>, error| Some(EventKind::FileSync { path: self.shown.clone(), error });
        self.world.operate(Op::FileSync, &self.shown, |_| self.raw.sync(), describe).await
    }

    /// Its metadata.
    pub fn metadata(&self) -> io::Result<Metadata> {
        self.raw.metadata()
    }

    /// Takes the kernel's exclusive lock (`flock`) if it is free. It lasts until this handle is
    /// dropped or the process ends.
    pub fn try_lock(&self) -> io::Result<bool> {
        self.raw.try_lock()
    }
}

/// The filesystem, from [`World::fs`]. Relative paths start at the working directory.
#[derive(Clone, Copy)]
pub struct Fs<'a>(&'a World);

impl World {
    /// The filesystem.
    pub fn fs(&self) -> Fs<'_> {
        Fs(self)
    }
}

impl Fs<'_> {
    /// The absolute path, and the path as traces show it.
    fn locate(self, path: &Path) -> (PathBuf, String) {
        let path = if path.is_absolute() { path.to_owned() } else { self.0.current_dir().join(path) };
        let bytes = path.as_os_str().as_bytes();
        let root = self.0.backend.watched_root().map(|root| root.as_os_str().as_bytes());
        let shown = root.and_then(|root| bytes.strip_prefix(root)?.strip_prefix(b"/")).unwrap_or(bytes);
        let shown =
            str::from_utf8(shown).map_or_else(|_| String::from_utf8_lossy(shown).into(), str::to_owned);
        (path, shown)
    }

    async fn at<T>(
        self,
        op: Op,
        path: &Path,
        act: impl FnOnce(&dyn Files, &Path) -> io::Result<T>,
        describe: impl FnOnce(String, Option<String>) -> EventKind,
    ) -> io::Result<T> {
        let (path, shown) = self.locate(path);
        let describe = |_: Option<&T>, error| Some(describe(shown.clone(), error));
        self.0.operate(op, &shown, |backend| act(backend, &path), describe).await
    }

    async fn stat<T>(
        self,
        path: &Path,
        act: impl FnOnce(&dyn Files, &Path) -> io::Result<T>,
    ) -> io::Result<T> {
        self.at(Op::Stat, path, act, |path, error| EventKind::Stat { path, error }).await
    }

    /// Opens a file.
    pub async fn open(self, path: impl AsRef<Path>, options: OpenOptions) -> io::Result<File> {
        let (mode, emptied) = match options {
            OpenOptions::Read => (None, false),
            OpenOptions::Replace(mode) | OpenOptions::CreateNew(mode) => (Some(mode), true),
            OpenOptions::Append(mode) => (Some(mode), false),
            OpenOptions::Edit(edit) => (Some(edit.create.unwrap_or_default()), edit.empty || edit.exclusive),
        };
        let (path, shown) = self.locate(path.as_ref());
        let describe =
            |_: Option<&_>, error| Some(EventKind::FileOpen { path: shown.clone(), mode, emptied, error });
        let raw =
            self.0.operate(Op::FileOpen, &shown, |backend| backend.open(&path, options), describe).await?;
        Ok(File { world: self.0.clone(), shown, raw })
    }

    /// A whole file.
    pub async fn read(self, path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
        self.open(path, OpenOptions::Read).await?.read_all().await
    }

    /// Replaces a file's contents in place, without syncing. A new file gets mode 0644.
    pub async fn write(self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        self.open(path, OpenOptions::Replace(0o644)).await?.write_all(bytes.as_ref()).await
    }

    /// Renames atomically, replacing what `to` named.
    pub async fn rename(self, from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
        let (from, shown) = self.locate(from.as_ref());
        let describe = |to, error| EventKind::Rename { from: shown, to, error };
        self.at(Op::Rename, to.as_ref(), |files, to| files.rename(&from, to), describe).await
    }

    /// Renames atomically, and fails with `EEXIST` if `to` is taken. Fails with `EINVAL` on a filesystem
    /// that cannot promise this, such as NFS.
    pub async fn rename_new(self, from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
        let (from, shown) = self.locate(from.as_ref());
        let describe = |to, error| EventKind::Rename { from: shown, to, error };
        self.at(Op::Rename, to.as_ref(), |files, to| files.rename_new(&from, to), describe).await
    }

    /// Swaps two existing names atomically, so that what `to` named can still be examined. Fails with
    /// `EINVAL` where [`Fs::rename_new`] does.
    pub async fn exchange(self, from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
        let (from, shown) = self.locate(from.as_ref());
        let describe = |to, error| EventKind::Exchange { from: shown, to, error };
        self.at(Op::Rename, to.as_ref(), |files, to| files.exchange(&from, to), describe).await
    }

    /// Removes a file or link.
    pub async fn remove_file(self, path: impl AsRef<Path>) -> io::Result<()> {
        let describe = |path, error| EventKind::Remove { path, error };
        self.at(Op::Remove, path.as_ref(), |files, path| files.remove_file(path), describe).await
    }

    /// Removes an empty folder.
    pub async fn remove_dir(self, path: impl AsRef<Path>) -> io::Result<()> {
        let describe = |path, error| EventKind::Remove { path, error };
        self.at(Op::Remove, path.as_ref(), |files, path| files.remove_dir(path), describe).await
    }

    /// Removes a file, or a folder with all in it, one entry at a time. Links are not followed.
    pub async fn remove_all(self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = path.as_ref();
        if self.link_metadata(path).await?.kind != FileKind::Dir {
            return self.remove_file(path).await;
        }
        for name in self.list_dir(path).await? {
            Box::pin(self.remove_all(path.join(name))).await?;
        }
        self.remove_dir(path).await
    }

    /// Makes one folder; fails if the name is taken.
    pub async fn make_dir(self, path: impl AsRef<Path>) -> io::Result<()> {
        let describe = |path, error| EventKind::MakeDir { path, error };
        self.at(Op::MakeDir, path.as_ref(), |files, path| files.make_dir(path), describe).await
    }

    /// Makes a folder and any missing parents.
    pub async fn make_dirs(self, path: impl AsRef<Path>) -> io::Result<()> {
        fn make(files: &dyn Files, path: &Path) -> io::Result<()> {
            let made = match (files.make_dir(path), path.parent()) {
                (Err(error), Some(parent)) if error.kind() == io::ErrorKind::NotFound => {
                    make(files, parent).and_then(|()| files.make_dir(path))
                }
                (made, _) => made,
            };
            made.or_else(|error| match files.metadata(path, true) {
                Ok(found) if found.kind == FileKind::Dir => Ok(()),
                _ => Err(error),
            })
        }
        self.at(Op::MakeDir, path.as_ref(), make, |path, error| EventKind::MakeDir { path, error }).await
    }

    /// The names in a folder, sorted.
    pub async fn list_dir(self, path: impl AsRef<Path>) -> io::Result<Vec<String>> {
        let describe = |path, error| EventKind::ListDir { path, error };
        self.at(Op::ListDir, path.as_ref(), |files, path| files.list_dir(path), describe).await
    }

    /// Makes a folder's names durable.
    pub async fn sync_dir(self, path: impl AsRef<Path>) -> io::Result<()> {
        let describe = |path, error| EventKind::FileSync { path, error };
        self.at(Op::FileSync, path.as_ref(), |files, path| files.sync_dir(path), describe).await
    }

    /// Metadata, following links.
    pub async fn metadata(self, path: impl AsRef<Path>) -> io::Result<Metadata> {
        self.stat(path.as_ref(), |files, path| files.metadata(path, true)).await
    }

    /// Metadata of the last name itself.
    pub async fn link_metadata(self, path: impl AsRef<Path>) -> io::Result<Metadata> {
        self.stat(path.as_ref(), |files, path| files.metadata(path, false)).await
    }

    /// What a symbolic link says.
    pub async fn read_link(self, path: impl AsRef<Path>) -> io::Result<PathBuf> {
        self.stat(path.as_ref(), |files, path| files.read_link(path)).await
    }

    /// The absolute path with no links in it.
    pub async fn canonicalize(self, path: impl AsRef<Path>) -> io::Result<PathBuf> {
        self.stat(path.as_ref(), |files, path| files.canonicalize(path)).await
    }

    /// Makes `link` a symbolic link that says `target`.
    pub async fn symlink(self, target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
        let target = target.as_ref();
        let to = if target.is_absolute() { self.locate(target).1 } else { target.to_string_lossy().into() };
        let describe = |path, error| EventKind::Link { path, to, symbolic: true, error };
        self.at(Op::Link, link.as_ref(), |files, link| files.symlink(target, link), describe).await
    }

    /// Gives a file a second name; fails if that is taken.
    pub async fn hard_link(self, existing: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
        let (existing, to) = self.locate(existing.as_ref());
        let describe = |path, error| EventKind::Link { path, to, symbolic: false, error };
        self.at(Op::Link, link.as_ref(), |files, link| files.hard_link(&existing, link), describe).await
    }

    /// Sets when it last changed, in milliseconds since 1970.
    pub async fn set_modified(self, path: impl AsRef<Path>, unix_ms: u64) -> io::Result<()> {
        let describe = |path, error| EventKind::SetTime { path, error };
        self.at(Op::SetTime, path.as_ref(), |files, path| files.set_modified(path, unix_ms), describe).await
    }

    /// Sets the permission bits.
    pub async fn set_mode(self, path: impl AsRef<Path>, mode: u32) -> io::Result<()> {
        let describe = |path, error| EventKind::SetMode { path, mode, error };
        self.at(Op::SetMode, path.as_ref(), |files, path| files.set_mode(path, mode), describe).await
    }
}
