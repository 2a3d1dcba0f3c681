//! Where a fake keeps what it would write beside its script, when that folder is read-only.

use rustix::fs::{Access, access};
use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

/// `path` if it can be written, and otherwise the same name in a private folder under `TMPDIR`.
pub(super) fn writable(path: &Path) -> Result<PathBuf, String> {
    let folder = Path::new(".").join(path.parent().unwrap_or(path));
    if access(if path.exists() { path } else { &folder }, Access::WRITE_OK).is_ok() {
        return Ok(path.to_owned());
    }
    let substitute = substitute_for(&folder).map_err(|error| {
        format!("{} is read-only, and TMPDIR cannot take its place: {error}", folder.display())
    })?;
    Ok(substitute.join(path.file_name().unwrap_or_default()))
}

/// Its name holds the time of the folder's last change, so a new install starts afresh.
fn substitute_for(folder: &Path) -> io::Result<PathBuf> {
    let found = folder.metadata()?;
    private_folder("stand-ins", &format!("{}-{}.{}", found.ino(), found.ctime(), found.ctime_nsec()))
}

/// A folder in TMPDIR that only this user can enter.
pub(super) fn private_folder(kind: &str, name: &str) -> io::Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let path = std::env::temp_dir().join(format!("sessim-{kind}-{user}-{name}"));
    DirBuilder::new().recursive(true).mode(0o700).create(&path)?;
    // Anyone could have made it first.
    let made = path.symlink_metadata()?;
    if !made.is_dir() || made.uid() != user || made.mode() & 0o077 != 0 {
        return Err(io::Error::other(format!("{} is not this user's alone", path.display())));
    }
    Ok(path)
}
