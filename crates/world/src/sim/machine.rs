//! The simulator as the driver sees it.

use super::backend::SimBackend;
use super::config::ROOT;
use super::kernel::Kernel;
use super::process::{Proc, Resource};
use super::strangers::StrangerRow;
use crate::backend::Files;
use crate::fs::OpenOptions;
use crate::observe::{Machine, Stranger};
use crate::process::{ProcessId, Signal};
use crate::trace::EventKind;
use crate::{Cue, LocalFuture, World, launcher};
use rustix::io::Errno;
use serde_json::Value;
use std::cell::RefCell;
use std::future::poll_fn;
use std::io;
use std::path::Path;
use std::pin::Pin;
use std::rc::Rc;
use tokio::sync::oneshot;

/// A cue's answer. A process that dies drops its cue, which answers `null`, and that must count as a failure.
struct Awaited(RefCell<oneshot::Receiver<Result<Value, String>>>);

impl Resource for Awaited {
    fn close(&self) {
        self.0.borrow_mut().close();
    }
}

pub(super) struct SimMachine {
    kernel: Rc<Kernel>,
    driver: Rc<Proc>,
}

impl SimMachine {
    pub fn new(kernel: &Rc<Kernel>) -> Self {
        let driver = Proc::driver(kernel);
        SimBackend(driver.clone()).make_dir(Path::new(ROOT)).expect("the disk is empty");
        Self { kernel: kernel.clone(), driver }
    }
}

impl Machine for SimMachine {
    fn world(&self) -> World {
        self.driver.world()
    }

    fn root(&self) -> &Path {
        Path::new(ROOT)
    }

    fn is_simulated(&self) -> bool {
        true
    }

    fn launcher(&self, argv: &[String]) -> String {
        launcher::write("/sessim", argv)
    }

    fn install(&self, path: &Path, text: &str) -> io::Result<()> {
        let files = SimBackend(self.driver.clone());
        // A new file, so that a descriptor open on the old one keeps the old program.
        let _ = files.remove_file(path);
        files.open(path, OpenOptions::CreateNew(0o755))?.write_all(text.as_bytes())
    }

    fn emit(&self, kind: EventKind) {
        self.driver.emit(kind);
    }

    fn cue(&self, to: ProcessId, data: Value) -> LocalFuture<Result<Value, String>> {
        let (cue, answer) = Cue::new(data);
        let answer = Rc::new(Awaited(RefCell::new(answer)));
        let process = self.kernel.find(to);
        if let Some(process) = &process {
            process.own(answer.clone());
            process.cues.borrow_mut().push_back(cue);
            process.cued.notify_waiters();
        }
        Box::pin(async move {
            let ended = || "the process ended".to_owned();
            let process = process.ok_or_else(ended)?;
            let answer = poll_fn(|cx| Pin::new(&mut *answer.0.borrow_mut()).poll(cx));
            match crate::task::first_of(answer, process.ended(), || true).await {
                crate::Either::Left(Ok(answer)) => answer,
                _ => Err(ended()),
            }
        })
    }

    fn settle(&self) -> LocalFuture<()> {
        let settled = self.kernel.scheduler.settled();
        Box::pin(async move { settled.await.unwrap_or_default() })
    }

    fn signal(&self, to: ProcessId, signal: Signal) -> io::Result<()> {
        self.driver.send_signal(self.kernel.find(to).as_slice(), signal, false)
    }

    fn foreground(&self, pty: &str) -> Option<ProcessId> {
        let group = self.kernel.terminals.borrow().get(pty)?.info(&self.kernel).foreground?;
        self.kernel.processes.borrow().get(&group).map(|leader| leader.label.id)
    }

    fn power_loss(&self) -> io::Result<()> {
        self.emit(EventKind::PowerLoss {});
        let local = self.kernel.matching(|process| !process.remote);
        self.kernel.is_losing_power.set(true);
        local.iter().rev().for_each(|process| process.receive(Signal::Kill));
        self.kernel.is_losing_power.set(false);
        self.kernel.power_losses.set(self.kernel.power_losses.get() + 1);
        self.kernel.disk.lose_power(&self.kernel.scheduler).into_iter().for_each(|change| self.emit(change));
        Ok(())
    }

    fn step_clock(&self, by_ms: i64) -> io::Result<()> {
        self.kernel.clock.step(by_ms)
    }

    fn suspend(&self, time: std::time::Duration) -> io::Result<()> {
        self.kernel.clock.suspend(time)
    }

    fn set_hostname(&self, name: &str) -> io::Result<()> {
        name.clone_into(&mut self.kernel.hostname.borrow_mut());
        Ok(())
    }

    fn add_stranger(&self, name: &str, kind: Stranger) -> io::Result<ProcessId> {
        let id = self.kernel.new_process_id();
        self.kernel.strangers.borrow_mut().insert(id.pid, StrangerRow::new(id, name, kind));
        Ok(id)
    }

    fn set_next_pid(&self, pid: u32) -> io::Result<()> {
        if self.kernel.pid_is_taken(pid) {
            return Err(Errno::EXIST.into());
        }
        self.kernel.chosen_pid.set(Some(pid));
        Ok(())
    }

    fn actors_of_tasks(&self, of: ProcessId) -> Vec<String> {
        self.kernel.find(of).map(|process| self.kernel.scheduler.actors_in(&process)).unwrap_or_default()
    }

    fn timers(&self, of: ProcessId) -> Option<usize> {
        Some(self.kernel.find(of).map_or(0, |process| process.timers.get().unsigned_abs()))
    }
}
