//! Starting, finding and signalling processes.

mod command;
mod info;

pub(crate) use command::Grouping;
pub use command::{Command, Stdio};
pub use info::{ExitStatus, ProcessId, ProcessInfo, Signal};

use crate::backend::{Backend, Endpoint, RawProcess};
use crate::fs::File;
use crate::observe::Op;
use crate::trace::{EventKind, Pipe, Stream};
use crate::{Reader, World, Writer};
use std::io;
use std::rc::Rc;
use tokio::sync::mpsc;

/// A handle on one process, like a pidfd: it never comes to mean another that reuses the pid.
#[derive(Clone)]
pub struct Process {
    world: World,
    id: ProcessId,
    raw: Rc<dyn RawProcess>,
    _killer: Option<Rc<KillOnDrop>>,
}

struct KillOnDrop(World, Rc<dyn RawProcess>);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        let _acting = self.0.acting();
        // It may have ended already.
        let _ = self.1.signal(Signal::Kill, false);
    }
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

impl Command {
    /// Runs this open file, whatever its path holds by now.
    pub fn executable(mut self, file: &File) -> Self {
        self.executable = Some(file.raw.clone());
        self
    }

    /// Starts it.
    pub async fn spawn(&self, world: &World) -> io::Result<Child> {
        let spawned = self.start(world, |backend| backend.spawn(self)).await?;
        let end = |stream| Endpoint::Pipe(Pipe::of(&spawned.label, stream));
        let _killer = self.kills_on_drop.then(|| Rc::new(KillOnDrop(world.clone(), spawned.process.clone())));
        Ok(Child {
            stdin: spawned.stdin.map(|raw| Writer::new(world, raw, end(Stream::Stdin))),
            stdout: spawned.stdout.map(|raw| Reader::new(world, raw, end(Stream::Stdout))),
            stderr: spawned.stderr.map(|raw| Reader::new(world, raw, end(Stream::Stderr))),
            process: Process {
                world: world.clone(),
                id: world.as_seen(spawned.label.id),
                raw: spawned.process,
                _killer,
            },
        })
    }

    pub(crate) async fn start<T>(
        &self,
        world: &World,
        act: impl FnOnce(&dyn Backend) -> io::Result<T>,
    ) -> io::Result<T> {
        let failure = |_: Option<&T>, error: Option<String>| {
            Some(EventKind::SpawnFailed { name: self.name().to_owned(), error: error? })
        };
        world.operate(Op::Spawn, self.name(), act, failure).await
    }
}

/// A started process and our ends of its pipes. Dropping it leaves the process running, unless it was
/// started with [`Command::kill_on_drop`].
#[non_exhaustive]
pub struct Child {
    /// The process.
    pub process: Process,
    /// Its input, if piped.
    pub stdin: Option<Writer>,
    /// Its output, if piped.
    pub stdout: Option<Reader>,
    /// Its error output, if piped.
    pub stderr: Option<Reader>,
}

impl World {
    /// This process's standard input.
    pub fn stdin(&self) -> Reader {
        let (raw, endpoint) = match self.inside.as_ref().and_then(|inside| inside.stdin()) {
            Some(raw) => (raw, Endpoint::Other),
            None => self.backend.stdin(),
        };
        Reader::new(self, raw, endpoint)
    }

    /// This process's standard output. Dropping it does not close the stream.
    pub fn stdout(&self) -> Writer {
        let (raw, endpoint) = match self.inside.as_ref().and_then(|inside| inside.stdout()) {
            Some(raw) => (raw, Endpoint::Other),
            None => self.backend.output(Stream::Stdout),
        };
        Writer::new(self, raw, endpoint)
    }

    /// This process's standard error.
    pub fn stderr(&self) -> Writer {
        let (raw, endpoint) = self.backend.output(Stream::Stderr);
        Writer::new(self, raw, endpoint)
    }

    /// Closes one of this process's standard streams. Drop its readers or writers first.
    pub fn close_stream(&self, stream: Stream) {
        if self.inside.as_ref().and_then(|inside| inside.close_stream(stream)).is_none() {
            self.backend.close_stream(stream);
        }
    }

    /// From now on `signal` no longer ends this process, even once the trap is dropped.
    pub fn trap(&self, signal: Signal) -> io::Result<Trap> {
        match &self.inside {
            Some(inside) if signal == Signal::Term => Ok(Trap(inside.trap_term())),
            _ => self.backend.trap(signal).map(Trap),
        }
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
        .map(|found| found.map(|info| ProcessInfo { id: self.as_seen(info.id), ..info }))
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
        .map(|all| all.into_iter().map(|info| ProcessInfo { id: self.as_seen(info.id), ..info }).collect())
    }

    /// A variable that another process was started with. Fails with `ESRCH` if there is no such process or
    /// it is a kernel thread, and with `EACCES` if it is another user's.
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

    /// A handle on exactly this process, if it is still alive.
    pub fn open_process(&self, id: ProcessId) -> io::Result<Option<Process>> {
        Ok(self.backend.open_process(self.as_traced(id))?.map(|raw| Process {
            world: self.clone(),
            id,
            raw,
            _killer: None,
        }))
    }
}
