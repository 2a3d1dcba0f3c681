use super::confine::Link::{Followed, Itself};
use super::state::Os;
use crate::backend::Files;
use crate::file::RawFile;
use crate::fs::{FileKind, Metadata, OpenOptions};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::rc::Rc;

fn describe(found: fs::Metadata) -> Metadata {
    let kind = match found.file_type() {
        kind if kind.is_file() => FileKind::File,
        kind if kind.is_dir() => FileKind::Dir,
        kind if kind.is_symlink() => FileKind::Symlink,
        _ => FileKind::Other,
    };
    let in_ms = |seconds: i64, nanos: i64| seconds.max(0) as u64 * 1000 + nanos as u64 / 1_000_000;
    let changed = in_ms(found.ctime(), found.ctime_nsec());
    let age = found.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    Metadata {
        kind,
        size: found.len(),
        mode: found.mode() & 0o7777,
        inode: found.ino(),
        modified: in_ms(found.mtime(), found.mtime_nsec()),
        changed,
        created: age.map_or(changed, |age| age.as_millis() as u64),
        links: found.nlink(),
    }
}

impl Os {
    /// Creates `path` with the run's umask. A driver shares its process, so it cannot just set that.
    fn create<T>(&self, path: &Path, mode: u32, create: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        let needs_mode = !self.owns_streams && !path.exists();
        let created = create()?;
        if needs_mode {
            fs::set_permissions(path, fs::Permissions::from_mode(mode & !super::sys::UMASK))?;
        }
        Ok(created)
    }
}

impl Files for Os {
    fn open(&self, path: &Path, options: OpenOptions) -> io::Result<Rc<dyn RawFile>> {
        self.reach(if options == OpenOptions::Read { "read" } else { "write" }, path, Followed)?;
        let mut open = File::options();
        // A FIFO in a file's place must not hang the process.
        open.custom_flags(libc::O_NONBLOCK);
        let (open, mode) = match options {
            OpenOptions::Read => return Ok(Rc::new(open.read(true).open(path)?)),
            OpenOptions::Replace(mode) => (open.write(true).create(true).truncate(true), mode),
            OpenOptions::CreateNew(mode) => (open.write(true).create_new(true), mode),
            OpenOptions::Append(mode) => (open.append(true).create(true), mode),
            OpenOptions::Edit(edit) => {
                let flag = |is_set: bool, flag| if is_set { flag } else { 0 };
                let creation =
                    flag(edit.create.is_some(), libc::O_CREAT | flag(edit.exclusive, libc::O_EXCL));
                let flags = creation | flag(edit.empty, libc::O_TRUNC) | flag(edit.append, libc::O_APPEND);
                (open.read(true).write(true).custom_flags(libc::O_NONBLOCK | flags), edit.create.unwrap_or(0))
            }
        };
        Ok(Rc::new(self.create(path, mode, || open.mode(mode).open(path))?))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(self.reach("move", from, Itself)?, self.reach("write", to, Itself)?)
    }

    fn rename_new(&self, from: &Path, to: &Path) -> io::Result<()> {
        let (from, to) = (self.reach("move", from, Itself)?, self.reach("write", to, Itself)?);
        Ok(renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE)?)
    }

    fn exchange(&self, from: &Path, to: &Path) -> io::Result<()> {
        let (from, to) = (self.reach("move", from, Itself)?, self.reach("move", to, Itself)?);
        Ok(renameat_with(CWD, from, CWD, to, RenameFlags::EXCHANGE)?)
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(self.reach("remove", path, Itself)?)
    }

    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        fs::remove_dir(self.reach("remove", path, Itself)?)
    }

    fn make_dir(&self, path: &Path) -> io::Result<()> {
        self.create(self.reach("make", path, Itself)?, 0o755, || {
            fs::DirBuilder::new().mode(0o755).create(path)
        })
    }

    fn list_dir(&self, path: &Path) -> io::Result<Vec<String>> {
        self.reach("list", path, Followed)?;
        let names = fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        let mut names = names.collect::<io::Result<Vec<_>>>()?;
        names.sort();
        Ok(names)
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        self.reach("sync", path, Followed)?;
        File::options().read(true).custom_flags(libc::O_DIRECTORY).open(path)?.sync_all()
    }

    fn metadata(&self, path: &Path, follow: bool) -> io::Result<Metadata> {
        self.hide_folders_above(path)?;
        self.reach("look at", path, if follow { Followed } else { Itself })?;
        if follow { fs::metadata(path) } else { fs::symlink_metadata(path) }.map(describe)
    }

    fn symlink(&self, target: &Path, link: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, self.reach("make", link, Itself)?)
    }

    fn hard_link(&self, existing: &Path, link: &Path) -> io::Result<()> {
        // Systems differ on whether this follows a link.
        self.reach("link to", existing, Followed)?;
        fs::hard_link(self.reach("link to", existing, Itself)?, self.reach("make", link, Itself)?)
    }

    fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        fs::read_link(self.reach("look at", path, Itself)?)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(self.reach("look at", path, Followed)?)
    }

    fn set_mode(&self, path: &Path, mode: u32) -> io::Result<()> {
        fs::set_permissions(self.reach("change", path, Followed)?, fs::Permissions::from_mode(mode))
    }

    fn set_modified(&self, path: &Path, unix_ms: u64) -> io::Result<()> {
        let file = File::options()
            .read(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(self.reach("change", path, Followed)?)?;
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_millis(unix_ms))
    }
}

impl RawFile for File {
    fn read_at(&self, offset: u64, limit: usize) -> io::Result<Vec<u8>> {
        let (mut bytes, mut chunk) = (Vec::new(), [0; 32 * 1024]);
        loop {
            let room = chunk.len().min(limit - bytes.len());
            match FileExt::read_at(self, &mut chunk[..room], offset + bytes.len() as u64)? {
                0 => return Ok(bytes),
                size => bytes.extend_from_slice(&chunk[..size]),
            }
        }
    }

    fn write_all(&self, bytes: &[u8]) -> io::Result<()> {
        Write::write_all(&mut &*self, bytes)
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.write_all_at(bytes, offset)
    }

    fn set_len(&self, size: u64) -> io::Result<()> {
        File::set_len(self, size)
    }

    fn sync(&self) -> io::Result<()> {
        self.sync_all()
    }

    fn metadata(&self) -> io::Result<Metadata> {
        File::metadata(self).map(describe)
    }

    fn try_lock(&self) -> io::Result<bool> {
        match File::try_lock(self) {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}
