//! Reading a file within a limit, and errors of file operations.

use sessim_world::World;
use sessim_world::fs::OpenOptions;
use std::io;
use std::path::Path;

const FILE_SIZE_MAX: usize = 16 << 20;

/// Reads a file of the user's, which may have no end.
pub(super) async fn read_whole(world: &World, path: &Path) -> io::Result<Vec<u8>> {
    let bytes = world.fs().open(path, OpenOptions::Read).await?.read_at(0, FILE_SIZE_MAX + 1).await?;
    if bytes.len() > FILE_SIZE_MAX {
        return Err(io::Error::other(format!("the file is over the limit of {} MiB", FILE_SIZE_MAX >> 20)));
    }
    Ok(bytes)
}

pub(super) fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Names the file in an error, which the operating system does not.
pub(super) fn naming(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// Whether the filesystem lacks the kinds of rename that exchange two names or refuse a taken one.
pub(super) fn is_unsupported(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported)
}
