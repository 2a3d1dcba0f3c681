//! The tester's side of a world: watching operations, deciding their fate, controlling the machine.

pub use crate::point::{Decision, Op, Point, Side, Verdict};
use crate::process::{ProcessId, Signal};
use crate::trace::{Event, EventKind};
use crate::{LocalFuture, World};
use serde_json::Value;
use std::io;
use std::path::Path;

/// Watches every process of a [`Machine`].
pub trait Observer {
    /// Receives the trace in an order that respects cause and effect.
    fn event(&self, event: Event);

    /// Called once all earlier events are in. It may call back into the machine. The driver's own
    /// operations are traced but never come here.
    fn decide(&self, point: &Point<'_>) -> Decision;

    /// Hears that the real machine ran out of something, so that what follows proves nothing.
    fn shortage(&self, _cause: String) {}
}

/// What a process is that a program can see but did not start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stranger {
    /// It has no environment, and ignores signals.
    KernelThread,
    /// Its environment may not be read, and it may not be signalled.
    OtherUser,
}

/// What a test's driver can do beyond what a program can.
pub trait Machine {
    /// The driver's own world. Its working directory is the root, and its writes are durable at once.
    fn world(&self) -> World;

    /// The folder that the run lives in.
    fn root(&self) -> &Path;

    /// Whether this is the simulator.
    fn is_simulated(&self) -> bool;

    /// The text of an executable that runs the program `argv[0]` with leading arguments.
    fn launcher(&self, argv: &[String]) -> String;

    /// Writes an executable file into an existing folder, outside the trace.
    fn install(&self, path: &Path, text: &str) -> io::Result<()>;

    /// Adds an event of the driver's to the trace.
    fn emit(&self, kind: EventKind);

    /// Gives a process a [`Cue`](crate::Cue) and waits for the answer. Fails if the process ends first.
    fn cue(&self, to: ProcessId, cue: Value) -> LocalFuture<Result<Value, String>>;

    /// Waits until nothing can run without time passing. On the OS, until the trace goes quiet.
    fn settle(&self) -> LocalFuture<()>;

    /// Signals a process as the driver. A kill has taken effect on return.
    fn signal(&self, to: ProcessId, signal: Signal) -> io::Result<()>;

    /// The leader of a pty's foreground group.
    fn foreground(&self, pty: &str) -> Option<ProcessId>;

    /// Ends every local process, and drops or tears what was not synced. Simulator only.
    fn power_loss(&self) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Sets the local wall clock forward or back. Timers do not notice. Simulator only.
    fn step_clock(&self, _by_ms: i64) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Lets wall time pass while nothing runs and timers stand still. Simulator only.
    fn suspend(&self, _time: std::time::Duration) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Renames the local machine. Simulator only.
    fn set_hostname(&self, _name: &str) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Adds a process that is not the run's own to the table, for good. Simulator only.
    fn add_stranger(&self, _name: &str, _kind: Stranger) -> io::Result<ProcessId> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Chooses the pid of the next process. Simulator only.
    fn set_next_pid(&self, _pid: u32) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// On whose behalf each of a process's tasks was started, if on anyone's. Simulator only.
    fn actors_of_tasks(&self, _of: ProcessId) -> Vec<String> {
        Vec::new()
    }

    /// How many of the world's timers a process has running. Simulator only.
    fn timers(&self, _of: ProcessId) -> Option<usize> {
        None
    }
}
