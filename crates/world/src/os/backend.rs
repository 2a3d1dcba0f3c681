use super::fd::Descriptor;
use super::process::{self, Handle};
use super::state::Os;
use super::sys::random;
use super::{net, pty, shortage, spawn, sys, table};
use crate::backend::{
    Backend, Connection, Endpoint, RawListener, RawProcess, RawPty, RawReader, RawWriter, Spawned,
};
use crate::observe::{Decision, Point, Verdict};
use crate::process::{Command, ProcessId, ProcessInfo, Signal};
use crate::pty::PtyInfo;
use crate::trace::{EventKind, Label, Stream};
use crate::{Cue, LocalFuture};
use rustix::stdio;
use serde_json::json;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::os::fd::AsFd;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use tokio::signal::unix::SignalKind;
use tokio::sync::mpsc;

impl Backend for Os {
    fn label(&self) -> &Arc<Label> {
        &self.label
    }

    fn args(&self) -> &[String] {
        &self.args
    }

    fn env(&self) -> &BTreeMap<String, String> {
        &self.env
    }

    fn current_dir(&self) -> &Path {
        &self.directory
    }

    fn hostname(&self) -> String {
        sys::hostname()
    }

    fn boot(&self) -> Option<crate::Boot> {
        table::boot()
    }

    fn unix_ms(&self) -> u64 {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
    }

    fn random(&self) -> u64 {
        random()
    }

    fn coin(&self) -> bool {
        self.coin.replace(!self.coin.get())
    }

    fn planted(&self, _defect: &str) -> bool {
        false
    }

    fn spawn_task(&self, task: LocalFuture<()>) {
        let (task, report) = (tokio::task::spawn_local(task), self.report_panic.clone());
        tokio::task::spawn_local(async move {
            if let Err(Ok(panic)) = task.await.map_err(|failure| failure.try_into_panic()) {
                let _ = report.send(panic);
            }
        });
    }

    fn charge(&self, _work: Duration) -> LocalFuture<()> {
        Box::pin(tokio::task::yield_now())
    }

    fn watched_root(&self) -> Option<&Path> {
        self.watch.as_ref().map(|watch| watch.run().root.as_path())
    }

    fn preempt(&self) -> bool {
        false
    }

    fn decide(&self, point: &Point<'_>) -> Decision {
        self.link.as_ref().map_or(Decision::Now(Verdict::Proceed), |link| link.decide(point))
    }

    fn set_acting(&self, acting: bool) {
        if let Some(watch) = &self.watch {
            watch.set_acting(acting);
        }
    }

    fn emit(&self, kind: EventKind) {
        match (&self.watch, kind) {
            (Some(watch), kind) => watch.record(&self.label, kind),
            (None, EventKind::Log { level, message, fields }) => {
                let entry = json!({ "level": level, "message": message, "fields": fields });
                // With stderr gone there is nowhere to complain.
                let _ = io::stderr().write_all(&super::watch::line(&entry));
            }
            (None, _) => {}
        }
    }

    fn next_cue(&self) -> LocalFuture<Cue> {
        self.link.as_ref().map_or_else(|| Box::pin(std::future::pending()) as _, |link| link.next_cue())
    }

    fn spawn(&self, command: &Command) -> io::Result<Spawned> {
        spawn::spawn(self, command, None)
    }

    fn stdin(&self) -> (Box<dyn RawReader>, Endpoint) {
        (Box::new(Descriptor::shared_input(stdio::stdin())), self.streams[0].clone())
    }

    fn output(&self, stream: Stream) -> (Box<dyn RawWriter>, Endpoint) {
        let fd = if stream == Stream::Stderr { stdio::stderr() } else { stdio::stdout() };
        (Box::new(Descriptor::shared_output(fd)), self.streams[stream as usize].clone())
    }

    fn close_stream(&self, stream: Stream) {
        // Left free, the number would go to the next file opened.
        let null = File::options().read(true).write(true).open("/dev/null");
        let _ = null.ok().filter(|_| self.owns_streams).map(|null| match stream {
            Stream::Stdin => stdio::dup2_stdin(null),
            Stream::Stdout => stdio::dup2_stdout(null),
            Stream::Stderr => stdio::dup2_stderr(null),
        });
    }

    fn trap(&self, signal: Signal) -> io::Result<mpsc::UnboundedReceiver<()>> {
        if matches!(signal, Signal::Kill | Signal::Stop) {
            return Err(rustix::io::Errno::INVAL.into());
        }
        let mut deliveries =
            tokio::signal::unix::signal(SignalKind::from_raw(process::os_signal(signal).as_raw()))
                .inspect_err(shortage::note)?;
        let (deliver, trap) = mpsc::unbounded_channel();
        tokio::task::spawn_local(async move {
            while deliveries.recv().await.is_some() && deliver.send(()).is_ok() {}
        });
        Ok(trap)
    }

    fn die_by(&self, signal: &str) {
        sys::die_by(signal)
    }

    fn failed(&self, error: &io::Error) {
        shortage::note(error);
    }

    fn process(&self, pid: u32) -> io::Result<Option<ProcessInfo>> {
        Ok(table::row(pid)?.filter(|row| row.is_alive() && !self.is_stranger(row.id)).map(table::Row::info))
    }

    fn processes(&self) -> io::Result<Vec<ProcessInfo>> {
        // Runs that share the machine must not see each other.
        let run = self.watch.as_ref().map(|watch| watch.run());
        let is_visible = |row: &table::Row| run.is_none_or(|run| row.id == run.driver || run.started(row.id));
        Ok(table::rows()?.into_iter().filter(is_visible).map(table::Row::info).collect())
    }

    fn process_env(&self, pid: u32, key: &str) -> io::Result<Option<String>> {
        if self.is_stranger(table::identify(pid)) {
            return Err(rustix::io::Errno::SRCH.into());
        }
        table::variable(pid, key)
    }

    fn open_process(&self, id: ProcessId) -> io::Result<Option<Rc<dyn RawProcess>>> {
        // Without the table, nothing could tell this process from another with its pid.
        table::row(id.pid)?;
        Ok(Handle::open(self.holder(), id)
            .filter(|_| !self.is_stranger(id))
            .map(|handle| Rc::new(handle) as _))
    }

    fn open_pty(&self, id: &str, command: &Command) -> io::Result<Rc<dyn RawPty>> {
        let pty = pty::open(self, id, command)?;
        self.own_ptys.borrow_mut().push(pty.clone());
        Ok(pty)
    }

    fn attach_pty(&self, id: &str) -> io::Result<Rc<dyn RawPty>> {
        let mut own_ptys = self.own_ptys.borrow_mut();
        own_ptys.retain(|pty| pty.info().is_ok());
        match own_ptys.iter().find(|pty| pty.info().is_ok_and(|info| info.id == id)) {
            Some(own) => Ok(own.clone()),
            None => Ok(Rc::new(pty::attach(&self.pty_folder()?, id).inspect_err(shortage::note)?)),
        }
    }

    fn ptys(&self) -> io::Result<Vec<PtyInfo>> {
        pty::list(&self.pty_folder()?).inspect_err(shortage::note)
    }

    fn set_foreground(&self, group: u32) -> io::Result<()> {
        let terminal = File::open("/dev/tty").ok().filter(|_| self.may_use_terminal());
        sys::set_foreground(terminal.ok_or(rustix::io::Errno::NOTTY)?.as_fd(), table::pid(group)?)
    }

    fn listen(&self, address: SocketAddr) -> LocalFuture<io::Result<Box<dyn RawListener>>> {
        let permit = self.may_listen(address);
        Box::pin(async move {
            let (announce, listener) = (permit?, net::listen(address).await.inspect_err(shortage::note)?);
            announce(listener.address()).map(|()| listener)
        })
    }

    fn connect(&self, address: SocketAddr) -> LocalFuture<io::Result<Connection>> {
        let permit = self.may_connect(address);
        Box::pin(async move { net::connect(permit.map(|()| address)?).await.inspect_err(shortage::note) })
    }
}
