//! Writes a file wholly or not at all, making its folder if need be.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use tempfile::NamedTempFile;

/// A hidden file beside `path` that holds all of `contents`. It is removed if it is dropped.
fn draft(path: &Path, contents: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let permissions = Permissions::from_mode(mode);
    let file = tempfile::Builder::new().prefix(".sessim-").permissions(permissions).tempfile_in(folder)?;
    file.as_file().write_all(contents).map(|()| file)
}

fn durable_draft(path: &Path, contents: &[u8]) -> io::Result<NamedTempFile> {
    let file = draft(path, contents, 0o666)?;
    file.as_file().sync_all().map(|()| file)
}

/// Replaces whatever has this name, so that no reader sees half of it, with exactly this mode.
/// It is not flushed to disk.
pub fn replace(path: &Path, contents: &[u8], mode: u32) -> io::Result<()> {
    let file = draft(path, contents, mode)?;
    file.as_file().set_permissions(Permissions::from_mode(mode))?;
    Ok(file.into_temp_path().persist(path)?)
}

/// Replaces the file if it is there.
pub fn write_atomically(path: &Path, contents: &[u8]) -> io::Result<()> {
    // A device or pipe, such as /dev/stdout, cannot be replaced.
    if path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        return fs::write(path, contents);
    }
    let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
    durable_draft(path, contents)?.persist(path).map(drop).map_err(|refused| refused.error)
}

/// Says whether it wrote the file. Whatever has its name, even a broken link, is left alone.
pub fn create_atomically(path: &Path, contents: &[u8]) -> io::Result<bool> {
    if path.symlink_metadata().is_ok() {
        return Ok(false);
    }
    durable_draft(path, contents)?.persist_noclobber(path).map(|_| true).map_err(|refused| refused.error)
}
