//! The simulator as one process sees it.

use super::config::{EPOCH_MS, ROOT};
use super::descriptors::Descriptor;
use super::kernel::Tie;
use super::net;
use super::pipe::Null;
use super::process::{Handle, Proc, Resource};
use super::pty::{Attached, Keys};
use crate::backend::{
    Backend, Connection, Endpoint, RawListener, RawProcess, RawPty, RawReader, RawWriter, Spawned,
};
use crate::observe::{Decision, Point, Verdict};
use crate::process::{Command, ExitStatus, ProcessId, ProcessInfo, Signal};
use crate::pty::PtyInfo;
use crate::trace::{EventKind, Label, Stream};
use crate::{Cue, LocalFuture};
use rustix::io::Errno;
use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::mpsc;

pub(super) struct SimBackend(pub Rc<Proc>);

impl Backend for SimBackend {
    fn label(&self) -> &Arc<Label> {
        &self.0.label
    }

    fn args(&self) -> &[String] {
        &self.0.args
    }

    fn env(&self) -> &BTreeMap<String, String> {
        &self.0.env
    }

    fn current_dir(&self) -> &Path {
        &self.0.directory
    }

    fn hostname(&self) -> String {
        if self.0.remote { "remote".to_owned() } else { self.0.kernel.hostname.borrow().clone() }
    }

    fn boot(&self) -> Option<crate::Boot> {
        let (machine, count) =
            if self.0.remote { ("second", 0) } else { ("first", self.0.kernel.power_losses.get()) };
        let at = EPOCH_MS.saturating_add_signed(self.0.boot_shift_ms);
        Some(crate::Boot { id: format!("{machine}-{count}"), machine: Some(machine.to_owned()), at })
    }

    fn boot_shift_ms(&self) -> i64 {
        self.0.boot_shift_ms
    }

    fn unix_ms(&self) -> u64 {
        self.0.unix_ms()
    }

    fn random(&self) -> u64 {
        self.0.kernel.ids.borrow_mut().next_u64()
    }

    fn coin(&self) -> bool {
        self.0.kernel.scheduler.choose(2) == 0
    }

    fn planted(&self, defect: &str) -> bool {
        self.0.kernel.config.defects.iter().any(|planted| planted == defect)
    }

    fn spawn_task(&self, task: LocalFuture<()>) {
        if self.0.is_alive() {
            self.0.kernel.scheduler.add(&self.0, task);
        }
    }

    fn charge(&self, work: Duration) -> LocalFuture<()> {
        Box::pin(tokio::time::sleep(work))
    }

    fn count_timer(&self, change: isize) {
        self.0.timers.set(self.0.timers.get() + change);
    }

    fn watched_root(&self) -> Option<&Path> {
        Some(Path::new(ROOT))
    }

    fn preempt(&self) -> bool {
        // A process frozen in the middle of its own poll gets no further than this.
        !self.0.is_running() || (!self.0.is_driver() && self.0.kernel.scheduler.preempt())
    }

    fn decide(&self, point: &Point<'_>) -> Decision {
        if self.0.is_driver() {
            return Decision::Now(Verdict::Proceed);
        }
        let decision = self.0.is_alive().then(|| self.0.kernel.observer.decide(point));
        match decision.filter(|_| self.0.is_alive()) {
            None => Decision::Later(Box::pin(std::future::pending())),
            Some(Decision::Now(verdict)) if !self.0.is_running() => {
                let world = self.0.world();
                Decision::Later(Box::pin(async move {
                    world.yield_now().await;
                    verdict
                }))
            }
            Some(decision) => decision,
        }
    }

    fn emit(&self, kind: EventKind) {
        self.0.emit(kind);
    }

    fn next_cue(&self) -> LocalFuture<Cue> {
        let process = self.0.clone();
        Box::pin(async move {
            loop {
                if let Some(cue) = process.cues.borrow_mut().pop_front() {
                    return cue;
                }
                process.cued.notified().await;
            }
        })
    }

    fn spawn(&self, command: &Command) -> io::Result<Spawned> {
        self.0.spawn(command, None)
    }

    fn stdin(&self) -> (Box<dyn RawReader>, Endpoint) {
        match &self.0.stdio.borrow()[Stream::Stdin as usize] {
            Descriptor::Null => (Box::new(Null), Endpoint::Other),
            Descriptor::Pipe(pipe) => (Box::new(pipe.end.clone()), pipe.endpoint.clone()),
            Descriptor::File(file) => (Box::new(file.clone()), Endpoint::Other),
            Descriptor::Terminal(terminal) => {
                (Box::new(Keys::new(&self.0, terminal)), Endpoint::Terminal(terminal.id.clone()))
            }
        }
    }

    fn output(&self, stream: Stream) -> (Box<dyn RawWriter>, Endpoint) {
        match &self.0.stdio.borrow()[stream as usize] {
            Descriptor::Null => (Box::new(Null), Endpoint::Other),
            Descriptor::Pipe(pipe) => (Box::new(pipe.end.clone()), pipe.endpoint.clone()),
            Descriptor::File(file) => (Box::new(file.clone()), Endpoint::Other),
            Descriptor::Terminal(terminal) => {
                let screen = Attached { process: self.0.clone(), terminal: terminal.clone() };
                (Box::new(screen), Endpoint::Terminal(terminal.id.clone()))
            }
        }
    }

    fn close_stream(&self, stream: Stream) {
        let closed = std::mem::replace(&mut self.0.stdio.borrow_mut()[stream as usize], Descriptor::Null);
        if let Descriptor::Pipe(pipe) = closed {
            pipe.end.close();
        }
    }

    fn trap(&self, signal: Signal) -> io::Result<mpsc::UnboundedReceiver<()>> {
        if matches!(signal, Signal::Kill | Signal::Stop) {
            return Err(Errno::INVAL.into());
        }
        let (sender, receiver) = mpsc::unbounded_channel();
        self.0.traps.borrow_mut().entry(signal).or_default().push(sender);
        Ok(receiver)
    }

    fn die_by(&self, signal: &str) {
        self.0.end(ExitStatus { code: None, signal: Some(signal.to_owned()) });
    }

    fn driver(&self) -> Option<Rc<dyn Backend>> {
        let driver = self.0.kernel.processes.borrow().values().find(|process| process.is_driver())?.clone();
        Some(Rc::new(Self(driver)))
    }

    fn void_run(&self, cause: String) {
        self.0.kernel.observer.shortage(cause);
    }

    fn exit_of(&self, process: ProcessId) -> Option<LocalFuture<ExitStatus>> {
        Some(
            Handle { holder: self.0.clone(), target: self.0.kernel.find(process)?, is_parent: true }.exited(),
        )
    }

    fn process(&self, pid: u32) -> io::Result<Option<ProcessInfo>> {
        let stranger = || self.0.kernel.strangers.borrow().get(&pid).map(|row| row.info.clone());
        Ok(self.0.kernel.processes.borrow().get(&pid).map(|process| process.info()).or_else(stranger))
    }

    fn processes(&self) -> io::Result<Vec<ProcessInfo>> {
        let mut all: Vec<_> =
            self.0.kernel.processes.borrow().values().map(|process| process.info()).collect();
        all.extend(self.0.kernel.strangers.borrow().values().map(|row| row.info.clone()));
        all.sort_by_key(|info| info.id.pid);
        Ok(all)
    }

    fn process_env(&self, pid: u32, key: &str) -> io::Result<Option<String>> {
        if let Some(stranger) = self.0.kernel.strangers.borrow().get(&pid) {
            return Err(stranger.refusal().into());
        }
        Ok(self.0.kernel.processes.borrow().get(&pid).ok_or(Errno::SRCH)?.env.get(key).cloned())
    }

    fn open_process(&self, id: ProcessId) -> io::Result<Option<Rc<dyn RawProcess>>> {
        if let Some(stranger) = self.0.kernel.strangers.borrow().get(&id.pid).filter(|row| row.info.id == id)
        {
            return Ok(Some(Rc::new(stranger.clone())));
        }
        let handle = |target| {
            Rc::new(Handle { holder: self.0.clone(), target, is_parent: false }) as Rc<dyn RawProcess>
        };
        Ok(self.0.kernel.find(id).map(handle))
    }

    fn open_pty(&self, id: &str, command: &Command) -> io::Result<Rc<dyn RawPty>> {
        Ok(Rc::new(Attached::open(&self.0, id, command)?))
    }

    fn attach_pty(&self, id: &str) -> io::Result<Rc<dyn RawPty>> {
        Ok(Rc::new(Attached::to(&self.0, id)?))
    }

    fn ptys(&self) -> io::Result<Vec<PtyInfo>> {
        Ok(self.0.kernel.terminals.borrow().values().map(|terminal| terminal.info(&self.0.kernel)).collect())
    }

    fn set_foreground(&self, group: u32) -> io::Result<()> {
        let terminal = self.0.terminal.as_ref().filter(|_| self.0.is_alive()).ok_or(Errno::NOTTY)?;
        if !self.0.kernel.tied(Tie::Group, group).iter().any(|member| member.session == self.0.session) {
            return Err(Errno::PERM.into());
        }
        terminal.set_foreground(group);
        Ok(())
    }

    fn listen(&self, address: SocketAddr) -> LocalFuture<io::Result<Box<dyn RawListener>>> {
        if !self.0.is_alive() {
            return Box::pin(std::future::pending());
        }
        Box::pin(net::listen(self.0.clone(), address))
    }

    fn connect(&self, address: SocketAddr) -> LocalFuture<io::Result<Connection>> {
        Box::pin(net::connect(self.0.clone(), address))
    }
}
