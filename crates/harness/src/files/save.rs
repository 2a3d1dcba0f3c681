//! Writes a file wholly or not at all, making its folder if need be.

use super::destination::Destination;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;
use tempfile::NamedTempFile;

/// Who may read a file that is new. One that is replaced keeps its mode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Readers {
    /// Whoever the umask allows.
    Anyone,
    /// For what may hold a conversation.
    Owner,
}

impl Readers {
    /// The readers of an existing file, for a new file that will repeat its contents.
    pub fn of(path: &Path) -> Self {
        if path.metadata().is_ok_and(|found| found.mode() & 0o077 == 0) { Self::Owner } else { Self::Anyone }
    }
}

/// A hidden file beside `path` that holds all of `contents`. It is removed if it is dropped.
fn draft(path: &Path, contents: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let permissions = Permissions::from_mode(mode);
    let file = tempfile::Builder::new().prefix(".sessim-").permissions(permissions).tempfile_in(folder)?;
    file.as_file().write_all(contents).map(|()| file)
}

/// Replaces whatever has this name, so that no reader sees half of it, with exactly this mode.
/// It is not flushed to disk.
pub fn replace(path: &Path, contents: &[u8], mode: u32) -> io::Result<()> {
    let file = draft(path, contents, mode)?;
    file.as_file().set_permissions(Permissions::from_mode(mode))?;
    Ok(file.into_temp_path().persist(path)?)
}

/// Writes one of the user's files. A link stays a link, and a descriptor or a device is appended to.
pub fn save(path: &Path, contents: impl AsRef<[u8]>, readers: Readers) -> Result<(), String> {
    let contents = contents.as_ref();
    let write = |stream: &mut dyn Write| stream.write_all(contents).and_then(|()| stream.flush());
    let written = Destination::of(path).and_then(|destination| match destination {
        // Reopening stdout would give it a second file position, and later output would overwrite this text.
        Destination::Descriptor(1) => write(&mut io::stdout()),
        Destination::Descriptor(2) => write(&mut io::stderr()),
        Destination::Descriptor(_) | Destination::Device => {
            write(&mut File::options().append(true).open(path)?)
        }
        Destination::File(path) => save_file(&path, contents, readers),
    });
    written.map_err(|error| format!("cannot write {}: {error}", path.display()))
}

fn save_file(path: &Path, contents: &[u8], readers: Readers) -> io::Result<()> {
    let earlier = path.metadata().ok();
    let file =
        draft(path, contents, if earlier.is_some() || readers == Readers::Owner { 0o600 } else { 0o666 })?;
    if let Some(earlier) = earlier {
        // Only root can keep another user as the owner, and for anyone else the owner stays the same anyway.
        let _ = fchown(file.as_file(), Some(earlier.uid()), Some(earlier.gid()));
        file.as_file().set_permissions(earlier.permissions())?;
    }
    file.as_file().sync_all()?;
    Ok(file.into_temp_path().persist(path)?)
}

/// Says whether it wrote the file. Whatever has its name, even a broken link, is left alone.
pub fn create_atomically(path: &Path, contents: &[u8]) -> io::Result<bool> {
    if path.symlink_metadata().is_ok() {
        return Ok(false);
    }
    let file = draft(path, contents, 0o666)?;
    file.as_file().sync_all()?;
    file.persist_noclobber(path).map(|_| true).map_err(|refused| refused.error)
}
