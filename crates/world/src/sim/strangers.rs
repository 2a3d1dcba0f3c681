//! Rows of the process table that no program of the run started.

use crate::LocalFuture;
use crate::backend::RawProcess;
use crate::observe::Stranger;
use crate::process::{ExitStatus, ProcessId, ProcessInfo, Signal};
use rustix::io::Errno;
use std::io;

#[derive(Clone)]
pub(super) struct StrangerRow {
    pub info: ProcessInfo,
    kind: Stranger,
}

impl StrangerRow {
    pub fn new(id: ProcessId, name: &str, kind: Stranger) -> Self {
        let (parent, group) = if kind == Stranger::KernelThread { (0, 0) } else { (1, id.pid) };
        let name = name[..name.floor_char_boundary(15)].to_owned();
        Self { info: ProcessInfo { id, parent, group, session: group, name, args: Vec::new() }, kind }
    }

    /// What reading its environment gives.
    pub fn refusal(&self) -> Errno {
        if self.kind == Stranger::KernelThread { Errno::SRCH } else { Errno::ACCESS }
    }
}

impl RawProcess for StrangerRow {
    fn signal(&self, _: Signal, _: bool) -> io::Result<()> {
        if self.kind == Stranger::KernelThread { Ok(()) } else { Err(Errno::PERM.into()) }
    }

    fn exited(&self) -> LocalFuture<ExitStatus> {
        Box::pin(std::future::pending())
    }

    fn status(&self) -> Option<ExitStatus> {
        None
    }
}
