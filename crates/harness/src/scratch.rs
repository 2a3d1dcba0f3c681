//! A temporary folder that real programs can live in.

use sessim_world::os::shortage;
use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// Leaves room for our folders and a socket's name within the 104 bytes that its path may have.
const PLAIN_PATH_MAX: usize = 58;

/// Makes one in `TMPDIR`, or else in `/tmp` or `/var/tmp`. Programs and their scripts trip over long
/// paths and over spaces, so a `TMPDIR` with those is tried last.
pub fn folder() -> io::Result<TempDir> {
    let mut places = [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into()];
    places.sort_by_key(|place| !place.canonicalize().is_ok_and(|place| is_plain(&place)));
    let mut causes = Vec::new();
    for place in places {
        match place.canonicalize().and_then(folder_in) {
            Ok(folder) => return Ok(folder),
            Err(error) => {
                let cause = shortage::describe(&error).unwrap_or_else(|| error.to_string());
                causes.push(format!("cannot write in {}: {cause}", place.display()));
            }
        }
    }
    causes.dedup();
    Err(io::Error::other(format!("{}; TMPDIR can name another folder", causes.join("; "))))
}

fn is_plain(path: &Path) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    bytes.len() <= PLAIN_PATH_MAX
        && bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(byte))
}

fn folder_in(place: PathBuf) -> io::Result<TempDir> {
    if place.to_str().is_none_or(|path| path.contains(':')) {
        return Err(io::Error::other("a folder on PATH must be UTF-8 and have no colon"));
    }
    let probe = tempfile::Builder::new().prefix(".sessim-").tempfile_in(&place)?;
    shortage::try_writing(probe.as_file())?;
    probe.as_file().set_permissions(Permissions::from_mode(0o700))?;
    rustix::fs::access(probe.path(), rustix::fs::Access::EXEC_OK)
        .map_err(|_| io::Error::other("programs may not run from there (noexec)"))?;
    tempfile::Builder::new().prefix("sessim-").permissions(Permissions::from_mode(0o700)).tempdir_in(place)
}
