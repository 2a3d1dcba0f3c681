//! Access to the simulated machine that is not traced, and that no hold or fault can act on.
//!
//! It is for programs that stand for something else, such as a guest's real process or a stand-in.

use crate::backend::Backend;
use crate::fs::{Metadata, OpenOptions};
use crate::process::{ExitStatus, ProcessId};
use crate::{LocalFuture, World};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Paths are absolute, and what is written is durable at once.
#[derive(Clone)]
pub struct Backstage {
    pub(crate) own: Rc<dyn Backend>,
    driver: Rc<dyn Backend>,
}

impl World {
    /// `None` on the OS.
    #[doc(hidden)]
    pub fn backstage(&self) -> Option<Backstage> {
        Some(Backstage { own: self.backend.clone(), driver: self.backend.driver()? })
    }
}

impl Backstage {
    /// The folder that the run lives in.
    pub fn root(&self) -> &Path {
        self.driver.current_dir()
    }

    /// Ends the run, and voids whatever it has found.
    pub fn void_run(&self, cause: String) {
        self.own.void_run(cause);
    }

    /// Ends this process as if by the signal of that name.
    pub fn die_by(&self, signal: &str) {
        self.own.die_by(signal);
    }

    /// True once in `2^flips` draws from the schedule's stream, and never on the fixed schedule.
    pub fn rarely(&self, flips: u32) -> bool {
        (0..flips).all(|_| !self.own.coin())
    }

    /// Waits for a process that is alive now, and learns its status as its parent would.
    pub fn exit_of(&self, process: ProcessId) -> Option<LocalFuture<ExitStatus>> {
        self.own.exit_of(process)
    }

    pub fn metadata(&self, path: &Path, follow: bool) -> io::Result<Metadata> {
        self.driver.metadata(path, follow)
    }

    pub fn list_dir(&self, path: &Path) -> io::Result<Vec<String>> {
        self.driver.list_dir(path)
    }

    pub fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        self.driver.canonicalize(path)
    }

    pub fn read_from(&self, path: &Path, offset: u64) -> io::Result<Vec<u8>> {
        self.driver.open(path, OpenOptions::Read)?.read_at(offset, usize::MAX)
    }

    /// A file that is absent is made, with this mode.
    pub fn append(&self, path: &Path, mode: u32, bytes: &[u8]) -> io::Result<()> {
        self.driver.open(path, OpenOptions::Append(mode))?.write_all(bytes)
    }

    /// Makes a folder and any missing parents.
    pub fn make_dirs(&self, path: &Path) -> io::Result<()> {
        if self.metadata(path, true).is_ok() {
            return Ok(());
        }
        path.parent().map_or(Ok(()), |parent| self.make_dirs(parent))?;
        self.driver.make_dir(path)
    }

    pub fn symlink(&self, target: &Path, link: &Path) -> io::Result<()> {
        self.driver.symlink(target, link)
    }

    pub fn set_mode(&self, path: &Path, mode: u32) -> io::Result<()> {
        self.driver.set_mode(path, mode)
    }
}
