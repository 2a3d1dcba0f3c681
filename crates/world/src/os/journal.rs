//! The file to which every process of a run appends its events.
//!
//! Its lock is held around each act together with its event, so the file's order is one in which
//! no effect precedes its cause. Whoever stops or kills a process holds the lock, so the victim
//! never does.

use rustix::fs::FlockOperation;
use std::cell::Cell;
use std::fs::File;
use std::io;
use std::path::Path;

pub(super) struct Journal {
    pub file: File,
    depth: Cell<usize>,
}

impl Journal {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::options().read(true).append(true).create(true).open(path)?;
        Ok(Self { file, depth: Cell::new(0) })
    }

    /// Takes the lock. Calls nest.
    pub fn enter(&self) {
        if self.depth.replace(self.depth.get() + 1) == 0 {
            self.flock(FlockOperation::LockExclusive);
        }
    }

    /// Undoes one [`Journal::enter`], and says whether that freed the lock.
    pub fn leave(&self) -> bool {
        let outermost = self.depth.replace(self.depth.get() - 1) == 1;
        if outermost {
            self.flock(FlockOperation::Unlock);
        }
        outermost
    }

    fn flock(&self, operation: FlockOperation) {
        rustix::io::retry_on_intr(|| rustix::fs::flock(&self.file, operation))
            .expect("cannot lock the journal");
    }
}
