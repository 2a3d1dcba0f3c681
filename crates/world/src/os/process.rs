//! Handles on processes: signalling them and waiting for them.

use super::fd::is_ready;
use super::table::{self, Row, pid};
use super::watch::Watch;
use super::{pidfd, sys};
use crate::LocalFuture;
use crate::backend::RawProcess;
use crate::process::{ExitStatus, ProcessId, Signal};
use crate::trace::{EventKind, Label};
use rustix::event::PollFlags;
use rustix::io::Errno;
use rustix::process::Signal as OsSignal;
use std::cell::RefCell;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// How often to look for an exit where there are no pidfds.
const EXIT_POLL: Duration = Duration::from_millis(10);

pub(super) fn os_signal(signal: Signal) -> OsSignal {
    match signal {
        Signal::Hup => OsSignal::HUP,
        Signal::Int => OsSignal::INT,
        Signal::Kill => OsSignal::KILL,
        Signal::Term => OsSignal::TERM,
        Signal::Stop => OsSignal::STOP,
        Signal::Cont => OsSignal::CONT,
        Signal::Quit => OsSignal::QUIT,
        Signal::Abrt => OsSignal::ABORT,
        Signal::Usr1 => OsSignal::USR1,
        Signal::Usr2 => OsSignal::USR2,
        Signal::Winch => OsSignal::WINCH,
    }
}

fn describe(status: std::process::ExitStatus) -> ExitStatus {
    ExitStatus { code: status.code(), signal: status.signal().map(sys::signal_name) }
}

/// Blocks for something that the kernel is already doing, and says whether it happened.
pub(super) fn shortly(mut happened: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(5);
    while !happened() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_micros(200));
    }
    true
}

/// The process that owns a handle, and the trace that it reports to.
#[derive(Clone)]
pub(super) struct Holder {
    pub label: Arc<Label>,
    pub watch: Option<Rc<dyn Watch>>,
}

#[derive(Clone)]
pub(super) struct Handle(Rc<Held>);

struct Held {
    id: ProcessId,
    pidfd: Option<AsyncFd<OwnedFd>>,
    holder: Holder,
    child: RefCell<Option<(std::process::Child, Arc<Label>)>>,
    status: RefCell<Option<ExitStatus>>,
}

impl Handle {
    fn new(holder: Holder, id: ProcessId, child: Option<(std::process::Child, Arc<Label>)>) -> Self {
        let pidfd = pid(id.pid).ok().and_then(pidfd::open);
        let pidfd = pidfd.and_then(|fd| sys::register(fd, Interest::READABLE).ok());
        Self(Rc::new(Held { id, pidfd, holder, child: RefCell::new(child), status: RefCell::default() }))
    }

    pub fn of_child(holder: Holder, child: std::process::Child, label: Arc<Label>) -> Self {
        let handle = Self::new(holder, label.id, Some((child, label)));
        // Reaps it, whether or not anyone waits.
        tokio::task::spawn_local(handle.exited());
        handle
    }

    pub fn open(holder: Holder, id: ProcessId) -> Option<Self> {
        // In this order: if the pid is still that process's now, it was when the pidfd was opened.
        let handle = Self::new(holder, id, None);
        table::is_alive(id).then_some(handle)
    }

    /// How it ended, which the kernel may tell even those who are not its parent.
    #[cfg(feature = "supervisor")]
    pub fn fate(&self) -> Option<ExitStatus> {
        let reaped =
            || pidfd::wait_status(self.0.pidfd.as_ref()?.get_ref()).map(std::process::ExitStatus::from_raw);
        zombie_status(self.0.id).or_else(|| reaped().map(describe))
    }

    fn has_ended(&self) -> bool {
        match (&self.0.pidfd, &mut *self.0.child.borrow_mut()) {
            (Some(pidfd), _) => is_ready(pidfd, PollFlags::IN, Duration::ZERO),
            (None, Some((child, _))) => !matches!(child.try_wait(), Ok(None)),
            (None, None) => !table::is_alive(self.0.id),
        }
    }

    /// The living processes that a signal would reach.
    fn receivers(&self, whole_group: bool) -> io::Result<Vec<Row>> {
        let id = self.0.id;
        if !whole_group {
            return Ok(table::find(id).into_iter().filter(Row::is_alive).collect());
        }
        let members = table::rows()?.into_iter().filter(|row| row.group == id.pid).collect();
        let is_ours = match self.0.pidfd.as_ref().and_then(|fd| pidfd::signal_group(fd.get_ref(), 0)) {
            Some(answer) => answer.is_ok(),
            // The kernel reuses a pid only after the group of that number has gone.
            None => table::row(id.pid)?.is_none_or(|row| row.id == id),
        };
        Ok(if is_ours { members } else { Vec::new() })
    }

    fn send(&self, signal: OsSignal, whole_group: bool) -> io::Result<()> {
        let (pidfd, pid) = (self.0.pidfd.as_ref().map(AsyncFd::get_ref), pid(self.0.id.pid)?);
        match pidfd {
            _ if whole_group => pidfd
                .and_then(|fd| pidfd::signal_group(fd, signal.as_raw()))
                .unwrap_or_else(|| Ok(rustix::process::kill_process_group(pid, signal)?)),
            _ if self.has_ended() => Err(Errno::SRCH.into()),
            Some(pidfd) => pidfd::signal(pidfd, signal),
            None => Ok(rustix::process::kill_process(pid, signal)?),
        }
    }

    /// Sends a signal with the journal locked, and lets it take effect before anyone else acts.
    fn send_watched(&self, watch: &dyn Watch, signal: Signal, group: bool, to: Vec<Row>) -> io::Result<()> {
        let (me, number) = (&self.0.holder.label, os_signal(signal));
        let ends = |row: &Row| match signal {
            Signal::Kill => true,
            Signal::Stop | Signal::Cont | Signal::Winch => false,
            _ => !row.handles(number.as_raw()) && !row.is_stopped(),
        };
        // The supervisor puts the full label in, for a process that it knows.
        let to: Vec<_> = to.into_iter().map(|row| (ends(&row), row.info())).collect();
        let to: Vec<_> =
            to.iter().map(|(ends, info)| (*ends, Label::new(info.id, &info.name, None))).collect();
        for (_, label) in &to {
            watch.record(me, EventKind::Signal { to: label.clone(), signal, group });
        }
        if signal == Signal::Stop && to.iter().any(|(_, label)| label.id == me.id) {
            // Stopping with the lock would stop the whole run.
            watch.set_acting(false);
            let result = self.send(number, group);
            watch.set_acting(true);
            return result;
        }
        self.send(number, group)?;
        for (ends, label) in to {
            if signal == Signal::Stop {
                shortly(|| table::find(label.id).is_none_or(|row| row.is_stopped() || !row.is_alive()));
            }
            // A process that is just starting may have trapped the signal since we looked.
            let is_decided =
                || table::find(label.id).is_none_or(|row| !row.is_alive() || row.handles(number.as_raw()));
            if ends && shortly(is_decided) && !table::is_alive(label.id) {
                let killed = ExitStatus { code: None, signal: Some(signal.name().to_owned()) };
                watch.record(&label, EventKind::Exit { status: zombie_status(label.id).unwrap_or(killed) });
            }
        }
        Ok(())
    }
}

/// How a process ended, if its parent has not yet asked.
pub(super) fn zombie_status(id: ProcessId) -> Option<ExitStatus> {
    table::find(id).map(|row| describe(std::process::ExitStatus::from_raw(row.wait_status)))
}

impl RawProcess for Handle {
    fn signal(&self, signal: Signal, whole_group: bool) -> io::Result<()> {
        if !table::is_available() {
            return self.send(os_signal(signal), whole_group);
        }
        let receivers = self.receivers(whole_group)?;
        match &self.0.holder.watch {
            _ if receivers.is_empty() => Err(Errno::SRCH.into()),
            Some(watch) => self.send_watched(&**watch, signal, whole_group, receivers),
            None => self.send(os_signal(signal), whole_group),
        }
    }

    fn exited(&self) -> LocalFuture<ExitStatus> {
        let handle = self.clone();
        Box::pin(async move {
            if let Some(pidfd) = &handle.0.pidfd {
                let _ = pidfd.readable().await;
            }
            loop {
                match handle.status() {
                    Some(status) => return status,
                    None => tokio::time::sleep(EXIT_POLL).await,
                }
            }
        })
    }

    fn status(&self) -> Option<ExitStatus> {
        if self.0.status.borrow().is_some() || !self.has_ended() {
            return self.0.status.borrow().clone();
        }
        let watch = self.0.holder.watch.as_ref();
        watch.inspect(|watch| watch.set_acting(true));
        let reaped = self.0.child.take().map(|(mut child, label)| (child.wait().map(describe), label));
        let (status, child) = reaped.map(|(status, label)| (status.unwrap_or_default(), label)).unzip();
        let status = status.unwrap_or_default();
        self.0.status.replace(Some(status.clone()));
        if let (Some(watch), Some(child)) = (watch, child) {
            watch.record(&child, EventKind::Exit { status: status.clone() });
        }
        watch.inspect(|watch| watch.set_acting(false));
        Some(status)
    }
}
