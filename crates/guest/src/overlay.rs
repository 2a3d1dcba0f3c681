//! The real disk as guests see it: they read it, and what they change is simulated from then on.
//!
//! Before its first change a real path is copied to the simulated disk, and *shadowed*: for every guest of the
//! run, it and all under it are then on the simulated disk alone.

use crate::call::{Outcome, Refusal};
use rustix::fs::FileType;
use rustix::io::Errno;
use sessim_world::backstage::Backstage;
use sessim_world::fs::{FileKind, Metadata};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// The shadowed paths, each ending in a zero byte. It is on the simulated disk, outside the run's folder.
const SHADOWED: &str = "/.shadowed";
const COPIED_ENTRIES_MAX: usize = 5000;
const COPIED_SIZE_MAX: u64 = 64 << 20;

/// The sticky bit, which means nothing on a file, makes it a Unix socket.
pub(crate) const SOCKET_MARK: u32 = 0o1000;

pub(crate) fn is_socket(file: &Metadata) -> bool {
    file.kind == FileKind::File && file.mode & SOCKET_MARK != 0
}

pub(crate) fn type_of(found: &Metadata) -> FileType {
    match found.kind {
        _ if is_socket(found) => FileType::Socket,
        FileKind::Dir => FileType::Directory,
        FileKind::Symlink => FileType::Symlink,
        _ => FileType::RegularFile,
    }
}

/// What a path leads to, on either disk.
pub(crate) struct Found {
    pub kind: FileType,
    pub mode: u32,
    pub size: u64,
}

pub(crate) struct Overlay {
    pub disk: Backstage,
}

#[derive(Default)]
struct Copied {
    entries: usize,
    size: u64,
}

impl Overlay {
    pub fn shadowed(&self) -> Vec<PathBuf> {
        let list = self.disk.read_from(SHADOWED.as_ref(), 0).unwrap_or_default();
        String::from_utf8_lossy(&list).split_terminator('\0').map(PathBuf::from).collect()
    }

    /// It grows whenever a path is shadowed.
    pub fn version(&self) -> u64 {
        self.disk.metadata(SHADOWED.as_ref(), false).map_or(0, |list| list.size)
    }

    pub fn is_simulated(&self, path: &Path) -> bool {
        path.starts_with(self.disk.root()) || self.shadowed().iter().any(|top| path.starts_with(top))
    }

    pub fn look(&self, path: &Path) -> Option<Found> {
        if self.is_simulated(path) {
            let found = self.disk.metadata(path, true).ok()?;
            return Some(Found { kind: type_of(&found), mode: found.mode, size: found.size });
        }
        let found = path.metadata().ok()?;
        let mode = found.permissions().mode();
        Some(Found { kind: FileType::from_raw_mode(mode as _), mode, size: found.len() })
    }

    /// Gives the simulated disk an empty folder in the place of a real one, so that things can be put in it.
    pub fn mirror(&self, folder: &Path) -> Outcome<()> {
        match self.is_simulated(folder) {
            true => Ok(()),
            false if folder.metadata()?.is_dir() => Ok(self.disk.make_dirs(folder)?),
            false => Err(Errno::NOTDIR.into()),
        }
    }

    /// Makes `path` ready to be changed.
    pub fn claim(&self, path: &Path) -> Outcome<()> {
        self.shadow(path, &mut Copied::default())
    }

    fn shadow(&self, path: &Path, copied: &mut Copied) -> Outcome<()> {
        if self.is_simulated(path) {
            return Ok(());
        }
        let has_parent = |path: &&Path| path.parent().is_none_or(Path::exists);
        let top = path.ancestors().find(has_parent).unwrap_or(path);
        top.parent().map_or(Ok(()), |parent| self.mirror(parent))?;
        let earlier = self.shadowed();
        self.disk.append(SHADOWED.as_ref(), 0o600, format!("{}\0", top.display()).as_bytes())?;
        self.copy(top, &earlier, copied)
    }

    fn copy(&self, path: &Path, earlier: &[PathBuf], copied: &mut Copied) -> Outcome<()> {
        let found = path.symlink_metadata().ok().filter(|_| !earlier.iter().any(|top| top == path));
        let Some(found) = found else { return Ok(()) };
        (copied.entries, copied.size) = (copied.entries + 1, copied.size + found.len());
        if copied.entries > COPIED_ENTRIES_MAX || copied.size > COPIED_SIZE_MAX {
            let limit = format!("{COPIED_ENTRIES_MAX} files or {} MiB", COPIED_SIZE_MAX >> 20);
            return Err(Refusal::Escape(format!("changes or links to a real folder of more than {limit}")));
        }
        if found.is_symlink() {
            self.disk.symlink(&path.read_link()?, path)?;
            return path.canonicalize().map_or(Ok(()), |target| self.shadow(&target, copied));
        } else if found.is_dir() {
            self.disk.make_dirs(path)?;
            for name in real_names(path)? {
                self.copy(&path.join(name), earlier, copied)?;
            }
        } else if found.is_file() {
            self.disk.append(path, 0o600, &std::fs::read(path)?)?;
        } else {
            return Err(Refusal::Escape(format!("uses {}, a real device, pipe or socket", path.display())));
        }
        Ok(self.disk.set_mode(path, found.permissions().mode() & 0o777)?)
    }

    /// The names in a real folder, with the changes that guests have made there.
    pub fn names_in_real(&self, folder: &Path) -> Outcome<Vec<String>> {
        let is_shadowed = |name: &String| self.is_simulated(&folder.join(name));
        let mut names = real_names(folder)?;
        names.retain(|name| !is_shadowed(name));
        names.extend(self.disk.list_dir(folder).into_iter().flatten().filter(is_shadowed));
        names.sort();
        Ok(names)
    }
}

fn real_names(folder: &Path) -> std::io::Result<Vec<String>> {
    let names = folder.read_dir()?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<std::io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}
