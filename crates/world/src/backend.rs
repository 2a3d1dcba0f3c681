//! What the OS and the simulator each supply.
//!
//! Methods here act at once and never block. Holding, failing and tracing an operation happen
//! above, in one place for both worlds.

use crate::file::RawFile;
use crate::fs::{Metadata, OpenOptions};
use crate::observe::{Decision, Point};
use crate::process::{Command, ExitStatus, ProcessId, ProcessInfo, Signal};
use crate::trace::{EventKind, Label, Pipe, Stream};
use crate::{Cue, LocalFuture};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;
use tokio::sync::mpsc;

/// One process's view of its world.
pub(crate) trait Backend: Files + std::any::Any {
    fn label(&self) -> &Arc<Label>;
    fn args(&self) -> &[String];
    fn env(&self) -> &BTreeMap<String, String>;
    fn current_dir(&self) -> &Path;
    fn hostname(&self) -> String;
    fn boot(&self) -> Option<crate::Boot>;
    /// How far start times, as this process reads them, lie from those in the trace.
    fn boot_shift_ms(&self) -> i64 {
        0
    }
    fn unix_ms(&self) -> u64;
    fn random(&self) -> u64;
    /// Which side of a `select` is polled first.
    fn coin(&self) -> bool;
    fn planted(&self, defect: &str) -> bool;
    fn spawn_task(&self, task: LocalFuture<()>);
    fn charge(&self, work: Duration) -> LocalFuture<()>;
    fn count_timer(&self, _change: isize) {}

    /// The run's root folder, if anything is watching. Traced paths are relative to it.
    fn watched_root(&self) -> Option<&Path>;
    /// Whether to let other tasks run before this operation.
    fn preempt(&self) -> bool;
    fn decide(&self, point: &Point<'_>) -> Decision;
    /// Brackets an act and its event, so that the trace orders causes before effects. Calls nest.
    fn set_acting(&self, _acting: bool) {}
    /// Adds this process's event to the trace. Logs also arrive here when nothing is watching.
    fn emit(&self, kind: EventKind);
    fn next_cue(&self) -> LocalFuture<Cue>;

    /// Emits `Spawn` itself on success, before the child can emit anything; `Exit` likewise.
    fn spawn(&self, command: &Command) -> io::Result<Spawned>;
    fn stdin(&self) -> (Box<dyn RawReader>, Endpoint);
    fn output(&self, stream: Stream) -> (Box<dyn RawWriter>, Endpoint);
    /// Closes this process's own end of a standard stream.
    fn close_stream(&self, stream: Stream);
    fn trap(&self, signal: Signal) -> io::Result<mpsc::UnboundedReceiver<()>>;
    /// Ends this process as if by the signal of that name.
    fn die_by(&self, signal: &str);
    /// The simulator's controls. Only the simulator has this method and the next two, which serve `Backstage`.
    fn driver(&self) -> Option<Rc<dyn Backend>> {
        None
    }
    fn void_run(&self, _cause: String) {}
    fn exit_of(&self, _process: ProcessId) -> Option<LocalFuture<ExitStatus>> {
        None
    }
    /// Hears of an operation's own error, as opposed to one that a fault injected.
    fn failed(&self, _error: &io::Error) {}

    fn process(&self, pid: u32) -> io::Result<Option<ProcessInfo>>;
    fn processes(&self) -> io::Result<Vec<ProcessInfo>>;
    fn process_env(&self, pid: u32, key: &str) -> io::Result<Option<String>>;
    fn open_process(&self, id: ProcessId) -> io::Result<Option<Rc<dyn RawProcess>>>;

    fn open_pty(&self, id: &str, command: &Command) -> io::Result<Rc<dyn RawPty>>;
    fn attach_pty(&self, id: &str) -> io::Result<Rc<dyn RawPty>>;
    fn ptys(&self) -> io::Result<Vec<PtyInfo>>;
    fn set_foreground(&self, group: u32) -> io::Result<()>;

    fn listen(&self, address: SocketAddr) -> LocalFuture<io::Result<Box<dyn RawListener>>>;
    fn connect(&self, address: SocketAddr) -> LocalFuture<io::Result<Connection>>;
}

/// The streams and listener that a `Front` gives a program in place of its process's own. `None` keeps the process's
/// own.
pub(crate) trait Inside {
    fn args(&self) -> &[String];
    fn env(&self) -> Option<&BTreeMap<String, String>>;
    fn stdin(&self) -> Option<Box<dyn RawReader>>;
    fn stdout(&self) -> Option<Box<dyn RawWriter>>;
    fn close_stream(&self, stream: Stream) -> Option<()>;
    fn trap_term(&self) -> mpsc::UnboundedReceiver<()>;
    fn next_cue(&self) -> LocalFuture<Cue>;
    /// Gives the listener that the program gets for this one.
    fn listen(self: Rc<Self>, real: Box<dyn RawListener>) -> Box<dyn RawListener>;
    fn has_ended(&self) -> bool;
}

/// Paths are absolute.
pub(crate) trait Files {
    fn open(&self, path: &Path, options: OpenOptions) -> io::Result<Rc<dyn RawFile>>;
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    fn rename_new(&self, from: &Path, to: &Path) -> io::Result<()>;
    fn exchange(&self, from: &Path, to: &Path) -> io::Result<()>;
    fn remove_file(&self, path: &Path) -> io::Result<()>;
    fn remove_dir(&self, path: &Path) -> io::Result<()>;
    fn make_dir(&self, path: &Path) -> io::Result<()>;
    fn list_dir(&self, path: &Path) -> io::Result<Vec<String>>;
    fn sync_dir(&self, path: &Path) -> io::Result<()>;
    fn metadata(&self, path: &Path, follow: bool) -> io::Result<Metadata>;
    fn symlink(&self, target: &Path, link: &Path) -> io::Result<()>;
    fn hard_link(&self, existing: &Path, link: &Path) -> io::Result<()>;
    fn read_link(&self, path: &Path) -> io::Result<PathBuf>;
    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf>;
    fn set_mode(&self, path: &Path, mode: u32) -> io::Result<()>;
    fn set_modified(&self, path: &Path, unix_ms: u64) -> io::Result<()>;
}

/// Ready means data, end of stream or an error; `try_read` may still say `WouldBlock`.
pub(crate) trait RawReader {
    fn poll_readable(&mut self, cx: &mut Context<'_>) -> Poll<()>;
    fn try_read(&mut self, buffer: &mut [u8]) -> io::Result<usize>;
    /// The most that a read could give now, if that is known.
    fn waiting(&self) -> Option<usize> {
        None
    }
}

/// Dropping the writer of a child's stdin or of a connection ends that direction.
pub(crate) trait RawWriter {
    fn poll_writable(&mut self, cx: &mut Context<'_>) -> Poll<()>;
    fn try_write(&mut self, bytes: &[u8]) -> io::Result<usize>;
}

/// What a stream is joined to.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Endpoint {
    Pipe(Arc<Pipe>),
    /// The program's side of a pty.
    Terminal(Arc<str>),
    /// Named by the server's address on both sides.
    Tcp(Arc<str>),
    /// Not traced, such as the null device.
    Other,
}

pub(crate) struct Spawned {
    pub label: Arc<Label>,
    pub process: Rc<dyn RawProcess>,
    pub stdin: Option<Box<dyn RawWriter>>,
    pub stdout: Option<Box<dyn RawReader>>,
    pub stderr: Option<Box<dyn RawReader>>,
}

pub(crate) trait RawProcess {
    /// Never reaches a process or group that merely reuses the number. Emits one `Signal` for
    /// each receiver, ahead of its effect, and fails with `ESRCH` if there is none.
    fn signal(&self, signal: Signal, whole_group: bool) -> io::Result<()>;
    /// Only the parent learns the status; anyone else gets one with neither code nor signal.
    fn exited(&self) -> LocalFuture<ExitStatus>;
    fn status(&self) -> Option<ExitStatus>;
}

pub(crate) trait RawPty {
    /// Fails with `ENOENT` once the pty is closed, even if another has taken its id.
    fn info(&self) -> io::Result<PtyInfo>;
    fn poll_writable(&self, cx: &mut Context<'_>) -> Poll<()>;
    fn try_write(&self, bytes: &[u8]) -> io::Result<usize>;
    fn output_from(&self, offset: u64) -> io::Result<Vec<u8>>;
    fn set_mark(&self, mark: &str) -> io::Result<()>;
    fn close(&self) -> io::Result<()>;
}

pub(crate) type Connection = (Box<dyn RawReader>, Box<dyn RawWriter>);

pub(crate) trait RawListener {
    fn address(&self) -> SocketAddr;
    fn endpoint(&self) -> Endpoint {
        Endpoint::Tcp(self.address().to_string().into())
    }
    fn poll_accept(&self, cx: &mut Context<'_>) -> Poll<io::Result<Connection>>;
}

/// What can be seen of a pty.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PtyInfo {
    /// The name its opener gave it.
    pub id: String,
    /// Tells apart ptys that had the same id.
    pub incarnation: String,
    /// The process it was opened for, which leads its session.
    pub root: ProcessId,
    /// The foreground process group.
    pub foreground: Option<u32>,
    /// False once the root process has ended.
    pub connected: bool,
    /// The last text given to [`Pty::set_mark`](crate::pty::Pty::set_mark).
    pub mark: Option<String>,
    /// How many bytes its programs have written.
    pub output_size: u64,
}
