//! A socket's path may have only about 100 bytes, and a folder of stand-ins can be anywhere.

use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

const SIZE_MAX: usize = 100;

/// Calls `open` with a path to the socket at `path` that is short enough, if Linux's /proc can give one.
pub(crate) fn shortened<T>(path: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) if cfg!(target_os = "linux") && path.as_os_str().len() > SIZE_MAX => {
            let folder = std::fs::File::open(folder)?;
            open(&Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string()).join(name))
        }
        _ => open(path),
    }
}
