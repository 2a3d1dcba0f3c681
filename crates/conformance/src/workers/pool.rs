//! The parent's side: starts workers, gives them batches, and replaces those that are lost.

use crate::suite::Findings;
use sessim_harness::extend::{Error, Stopwatch, Verdict, scratch_folder};
use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::Value;
use sessim_world::os::shortage;
use tempfile::TempDir;

use super::{Assignment, FOLDER, ROLE, VARIANT};
use crate::launch::{self, Isolation};

enum News {
    /// Findings from the worker with this pid, or the end of its batch.
    Reported(u32, Option<Box<Findings>>),
    Gone(u32),
    Interrupted,
}

struct Worker {
    child: Child,
    /// The cases of its batch that it has not reported, while it has a batch.
    pending: Option<Vec<String>>,
    heard: Stopwatch,
    _folder: TempDir,
}

impl Drop for Worker {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        // The program under test could have stopped it.
        rustix::process::kill_process(
            rustix::process::Pid::from_child(&self.child),
            rustix::process::Signal::CONT,
        )
        .ok();
        self.child.wait().ok();
    }
}

fn cannot_run(error: io::Error) -> Error {
    Error::CannotRun(format!("cannot start a worker: {error}"))
}

/// Workers, started as they are needed.
pub struct WorkerPool {
    workers: Vec<Worker>,
    jobs: usize,
    isolation: &'static str,
    /// A worker that is silent for longer is given up.
    patience: Duration,
    sender: mpsc::Sender<News>,
    news: mpsc::Receiver<News>,
    pub interrupted: bool,
    pub variant: &'static str,
}

impl WorkerPool {
    pub fn new(jobs: usize, isolation: &Isolation, patience: Duration) -> Result<Self, Error> {
        // The tested program starts there.
        std::env::current_dir().map_err(|error| {
            cannot_run(io::Error::other(format!("cannot read the current folder: {error}")))
        })?;
        launch::adopt_orphans();
        let (sender, news) = mpsc::channel();
        let interrupter = sender.clone();
        sessim_harness::extend::on_interrupt(move || drop(interrupter.send(News::Interrupted)))
            .map_err(cannot_run)?;
        Ok(WorkerPool {
            workers: Vec::new(),
            jobs,
            isolation: isolation.name(),
            patience,
            sender,
            news,
            interrupted: false,
            variant: "",
        })
    }

    /// Reports each case once, unless a signal interrupts.
    pub fn run(
        &mut self,
        mut batches: VecDeque<Vec<String>>,
        facts: &Value,
        report: &mut dyn FnMut(Findings),
    ) -> Result<(), Error> {
        self.run_from(&mut || batches.pop_front(), facts, report)
    }

    /// The same, asking `next` for a batch only when a worker is free.
    pub fn run_from(
        &mut self,
        next: &mut dyn FnMut() -> Option<Vec<String>>,
        facts: &Value,
        report: &mut dyn FnMut(Findings),
    ) -> Result<(), Error> {
        // Those that a worker did not get through.
        let mut batches = VecDeque::new();
        while !self.interrupted {
            let busy = self.workers.iter().filter(|worker| worker.pending.is_some()).count();
            if busy < self.jobs
                && let Some(batch) = next().or_else(|| batches.pop_front())
            {
                self.assign(Assignment { batch, facts: facts.clone() }).map_err(cannot_run)?;
                continue;
            }
            let waiting = self.workers.iter().filter(|worker| worker.pending.is_some());
            let Some(quietest) = waiting.max_by_key(|worker| worker.heard.awake()) else { break };
            let (pid, heard) = (quietest.child.id(), quietest.heard);
            let wait = self.patience.saturating_sub(heard.awake());
            let (pid, fate) = match self.news.recv_timeout(wait) {
                Ok(News::Reported(pid, findings)) => {
                    self.hear(pid, findings, &mut batches, report);
                    continue;
                }
                Ok(News::Interrupted) => {
                    self.interrupted = true;
                    continue;
                }
                Ok(News::Gone(pid)) => (pid, "the process that ran this check ended"),
                Err(_) if heard.awake() < self.patience => continue,
                Err(_) => (pid, "the process that ran this check stopped answering"),
            };
            let lost = self.workers.extract_if(.., |worker| worker.child.id() == pid).next();
            let mut pending =
                lost.and_then(|mut worker| worker.pending.take()).unwrap_or_default().into_iter();
            if let Some(id) = pending.next() {
                report(Findings::new(&id, Verdict::Inconclusive, fate));
            }
            batches.extend(pending.map(|id| vec![id]));
        }
        Ok(())
    }

    fn hear(
        &mut self,
        pid: u32,
        findings: Option<Box<Findings>>,
        batches: &mut VecDeque<Vec<String>>,
        report: &mut dyn FnMut(Findings),
    ) {
        let Some(worker) = self.workers.iter_mut().find(|worker| worker.child.id() == pid) else { return };
        worker.heard = Stopwatch::start();
        match findings {
            Some(findings) => {
                if let Some(pending) = worker.pending.as_mut().filter(|_| !findings.is_provisional) {
                    pending.retain(|id| *id != findings.outcome.id);
                }
                report(*findings);
            }
            None => batches.extend(worker.pending.take().into_iter().flatten().map(|id| vec![id])),
        }
    }

    fn assign(&mut self, assignment: Assignment) -> io::Result<()> {
        let at =
            self.workers.iter().position(|worker| worker.pending.is_none()).unwrap_or(self.workers.len());
        if at == self.workers.len() {
            self.workers.push(
                self.start().map_err(|error| shortage::describe(&error).map_or(error, io::Error::other))?,
            );
        }
        let worker = &mut self.workers[at];
        if let Some(stdin) = &mut worker.child.stdin {
            // If it has gone, that news is on its way.
            stdin.write_all(format!("{}\n", serde_json::json!(assignment)).as_bytes()).ok();
        }
        (worker.pending, worker.heard) = (Some(assignment.batch), Stopwatch::start());
        Ok(())
    }

    fn start(&self) -> io::Result<Worker> {
        let folder = scratch_folder()?;
        let mut child = Command::new(std::env::current_exe()?)
            .args(std::env::args_os().skip(1))
            .envs([(ROLE, self.isolation), (VARIANT, self.variant)])
            .envs([("TMPDIR", folder.path()), (FOLDER, folder.path())])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (pid, stdout, sender) =
            (child.id(), child.stdout.take().expect("it was piped"), self.sender.clone());
        let worker = Worker { child, pending: None, heard: Stopwatch::start(), _folder: folder };
        std::thread::Builder::new().spawn(move || {
            for line in BufReader::new(stdout).lines().map_while(Result::ok) {
                if let Ok(findings) = serde_json::from_str(&line) {
                    sender.send(News::Reported(pid, findings)).ok();
                }
            }
            sender.send(News::Gone(pid)).ok();
        })?;
        Ok(worker)
    }
}

impl Drop for WorkerPool {
    fn drop(&mut self) {
        self.workers.iter_mut().for_each(|worker| drop(worker.child.stdin.take()));
        self.workers.clear();
        // What a worker that crashed left behind has become ours.
        launch::end_descendants();
    }
}
