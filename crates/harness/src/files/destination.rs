//! Where a path that is to be written leads, and whether what is there may be replaced.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

/// As on Linux.
const LINKS_MAX: usize = 40;
/// How much of a file is read to recognise it. Any of ours that is longer is recognised by its start.
const READ_MAX: u64 = 8 << 20;

pub(super) enum Destination {
    /// One of this process's descriptors, such as `/dev/stdout`, whatever it is open on.
    Descriptor(u32),
    /// A device or a pipe.
    Device,
    /// A file at the end of any links. It need not exist.
    File(PathBuf),
}

impl Destination {
    pub fn of(path: &Path) -> io::Result<Self> {
        let mut path = std::path::absolute(path)?;
        let descriptors = Path::new("/dev/fd").canonicalize().ok();
        for _ in 0..LINKS_MAX {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
                return Err(io::ErrorKind::IsADirectory.into());
            };
            let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
            let number = name.to_str().and_then(|name| name.parse().ok());
            if let Some(number) = number.filter(|_| Some(&folder) == descriptors.as_ref()) {
                return Ok(Self::Descriptor(number));
            }
            path = match path.read_link() {
                Ok(target) => folder.join(target),
                Err(_) if path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) => {
                    return Ok(Self::Device);
                }
                Err(_) => return Ok(Self::File(folder.join(name))),
            };
        }
        Err(io::Error::other("its links form a loop"))
    }
}

/// Whether what is written there is added to what went before, and cannot be taken back.
pub fn is_stream(path: &Path) -> bool {
    matches!(Destination::of(path), Ok(Destination::Descriptor(_) | Destination::Device))
}

/// Whether two outputs would spoil each other. A terminal or `/dev/null` takes any number.
pub fn is_same_destination(one: &Path, other: &Path) -> bool {
    if let (Ok(one), Ok(other)) = (one.metadata(), other.metadata()) {
        return (one.dev(), one.ino()) == (other.dev(), other.ino()) && !one.file_type().is_char_device();
    }
    matches!(
        (Destination::of(one), Destination::of(other)),
        (Ok(Destination::File(one)), Ok(Destination::File(other))) if one == other
    )
}

/// Refuses to replace a file unless it is empty or `is_ours` accepts its text. `what` names our kind of file.
pub fn check_replaceable(path: &Path, what: &str, is_ours: impl Fn(&str) -> bool) -> Result<(), String> {
    if is_stream(path) || !path.exists() {
        return Ok(());
    }
    let mut held = Vec::new();
    let cause = match File::open(path).and_then(|file| file.take(READ_MAX).read_to_end(&mut held)) {
        Ok(size) if size == 0 || is_ours(&String::from_utf8_lossy(&held)) => return Ok(()),
        Ok(_) => format!("is not {what}"),
        Err(error) => format!("cannot be read ({error})"),
    };
    Err(format!("{} {cause}, so it is kept; --force replaces it", path.display()))
}

/// Tells later whether a file that we wrote has been edited.
pub fn checksum(contents: impl AsRef<[u8]>) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(contents.as_ref()))
}
