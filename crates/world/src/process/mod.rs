//! Starting, finding and signalling processes.

mod command;

pub(crate) use command::Grouping;
pub use command::{Child, Command, Stdio};

use crate::backend::RawProcess;
use crate::observe::Op;
use crate::trace::{EventKind, Stream};
use crate::{Reader, World, Writer};
use serde::{Deserialize, Serialize};
use std::rc::Rc;
use std::{fmt, io};
use tokio::sync::mpsc;

/// One process for all time: pids are reused, but not with the same start time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ProcessId {
    /// Its number.
    pub pid: u32,
    /// When it started, in milliseconds since 1970.
    pub started: u64,
}

/// A row of the process table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProcessInfo {
    /// Which process.
    pub id: ProcessId,
    /// Its parent's pid; another's once the parent has ended.
    pub parent: u32,
    /// Its process group.
    pub group: u32,
    /// Its session.
    pub session: u32,
    /// The name of its executable, up to 15 bytes.
    pub name: String,
    /// Its arguments, without the program's name.
    pub args: Vec<String>,
}

/// The signals a program can send. `Kill` and `Stop` cannot be trapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Signal {
    Hup,
    Int,
    Kill,
    Term,
    Stop,
    Cont,
}

impl Signal {
    /// Its name without `SIG`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hup => "HUP",
            Self::Int => "INT",
            Self::Kill => "KILL",
            Self::Term => "TERM",
            Self::Stop => "STOP",
            Self::Cont => "CONT",
        }
    }
}

/// How a process ended. Both fields are empty for a process that was not our child.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ExitStatus {
    /// The code it exited with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<i32>,
    /// The name of the signal that ended it, without `SIG`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signal: Option<String>,
}

impl ExitStatus {
    /// Whether it exited with 0.
    pub fn success(&self) -> bool {
        self.code == Some(0)
    }
}

impl fmt::Display for ExitStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.code, &self.signal) {
            (Some(code), _) => write!(f, "exit code {code}"),
            (None, Some(signal)) => write!(f, "signal {signal}"),
            (None, None) => f.write_str("an unknown status"),
        }
    }
}

/// A hold on one process, like a pidfd: it never comes to mean another that reuses the pid.
#[derive(Clone)]
pub struct Process {
    world: World,
    id: ProcessId,
    raw: Rc<dyn RawProcess>,
}

impl Process {
    /// Which process.
    pub fn id(&self) -> ProcessId {
        self.id
    }

    /// Signals it. Fails with `ESRCH` if it has ended.
    pub async fn signal(&self, signal: Signal) -> io::Result<()> {
        self.send(signal, false).await
    }

    /// Signals what is left of the group that it leads or led. Fails with `ESRCH` if nothing is.
    pub async fn signal_group(&self, signal: Signal) -> io::Result<()> {
        self.send(signal, true).await
    }

    async fn send(&self, signal: Signal, whole_group: bool) -> io::Result<()> {
        self.world
            .operate(Op::Signal, signal.name(), |_| self.raw.signal(signal, whole_group), |_, _| None)
            .await
    }

    /// Waits for it to end, whatever has become of its pipes.
    pub async fn exited(&self) -> ExitStatus {
        self.raw.exited().await
    }

    /// How it ended, if it has.
    pub fn status(&self) -> Option<ExitStatus> {
        self.raw.status()
    }
}

/// Deliveries of one trapped signal.
pub struct Trap(mpsc::UnboundedReceiver<()>);

impl Trap {
    /// Waits for the next delivery.
    pub async fn next(&mut self) {
        if self.0.recv().await.is_none() {
            std::future::pending::<()>().await;
        }
    }
}

impl World {
    /// This process's standard input.
    pub fn stdin(&self) -> Reader {
        let (raw, endpoint) = self.backend.stdin();
        Reader::new(self, raw, endpoint)
    }

    /// This process's standard output. Dropping it does not close the stream.
    pub fn stdout(&self) -> Writer {
        let (raw, endpoint) = self.backend.output(Stream::Stdout);
        Writer::new(self, raw, endpoint)
    }

    /// This process's standard error.
    pub fn stderr(&self) -> Writer {
        let (raw, endpoint) = self.backend.output(Stream::Stderr);
        Writer::new(self, raw, endpoint)
    }

    /// Closes one of this process's standard streams. Drop its readers or writers first.
    pub fn close_stream(&self, stream: Stream) {
        self.backend.close_stream(stream);
    }

    /// From now on `signal` no longer ends this process, even once the trap is dropped.
    pub fn trap(&self, signal: Signal) -> io::Result<Trap> {
        self.backend.trap(signal).map(Trap)
    }

    /// The living process with this pid.
    pub async fn process(&self, pid: u32) -> io::Result<Option<ProcessInfo>> {
        self.operate(
            Op::ProcessRead,
            &pid.to_string(),
            |backend| backend.process(pid),
            |info, error| {
                let found = info.and_then(Option::as_ref).map(|info| info.id);
                Some(EventKind::ProcessRead { pid, found, error })
            },
        )
        .await
    }

    /// All living processes, in order of pid.
    pub async fn processes(&self) -> io::Result<Vec<ProcessInfo>> {
        self.operate(
            Op::ProcessList,
            "",
            |backend| backend.processes(),
            |list, error| {
                let found = list.into_iter().flatten().map(|info| info.id).collect();
                Some(EventKind::ProcessList { found, error })
            },
        )
        .await
    }

    /// A variable that another process was started with. Fails if there is no such process.
    pub async fn process_env(&self, pid: u32, key: &str) -> io::Result<Option<String>> {
        self.operate(
            Op::ProcessEnv,
            key,
            |backend| backend.process_env(pid, key),
            |value, error| {
                let value = value.cloned().flatten();
                Some(EventKind::ProcessEnv { pid, key: key.to_owned(), value, error })
            },
        )
        .await
    }

    /// A hold on exactly this process, if it is still alive.
    pub fn open_process(&self, id: ProcessId) -> io::Result<Option<Process>> {
        Ok(self.backend.open_process(id)?.map(|raw| Process { world: self.clone(), id, raw }))
    }
}
