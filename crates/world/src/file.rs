//! What a file is, to a program and to a backend.

use std::any::Any;
use std::io;

/// What a path names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum FileKind {
    File,
    Dir,
    Symlink,
    Other,
}

/// What `stat` tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metadata {
    /// File, folder or link.
    pub kind: FileKind,
    /// A file's length in bytes.
    pub size: u64,
    /// The permission bits.
    pub mode: u32,
    /// The same for two names of one file.
    pub inode: u64,
    /// When it last changed, in milliseconds since 1970.
    pub modified: u64,
    /// When its contents, names, mode or times last changed, by the same clock.
    pub changed: u64,
    /// When it was made, or `changed` on a filesystem that does not say.
    pub created: u64,
    /// How many names a file has.
    pub links: u64,
}

/// How to open a file. A mode applies only to a file that is created, less the usual umask of 022.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OpenOptions {
    /// An existing file, for reading.
    Read,
    /// Created with this mode if absent, emptied if present.
    Replace(u32),
    /// Created with this mode; fails if the name is taken.
    CreateNew(u32),
    /// Created with this mode if absent; writes go to the end.
    Append(u32),
    /// For reading and writing, at any offset.
    Edit(Edit),
}

/// The details of [`OpenOptions::Edit`]. By default the file must exist, and stays as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Edit {
    /// The mode to create it with if it is absent.
    pub create: Option<u32>,
    /// With `create`, fails if the name is taken.
    pub exclusive: bool,
    /// Empties it.
    pub empty: bool,
    /// Sends every write to the end.
    pub append: bool,
}

pub(crate) trait RawFile: Any {
    fn read_at(&self, offset: u64, limit: usize) -> io::Result<Vec<u8>>;
    fn write_all(&self, bytes: &[u8]) -> io::Result<()>;
    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()>;
    fn set_len(&self, size: u64) -> io::Result<()>;
    fn sync(&self) -> io::Result<()>;
    fn metadata(&self) -> io::Result<Metadata>;
    fn try_lock(&self) -> io::Result<bool>;
}
