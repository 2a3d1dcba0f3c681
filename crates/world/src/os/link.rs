//! A watched process's side of the [protocol](super::watch).

use super::journal::Journal;
use super::shortage;
use super::watch::{Directive, Hello, Question, Record, Run, Watch, line};
use crate::observe::{Decision, Point, Verdict};
use crate::process::ExitStatus;
use crate::trace::{EventKind, Label};
use crate::{Cue, LocalFuture};
use serde_json::Value;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Poll;
use tokio::io::AsyncBufReadExt;
use tokio::sync::{Mutex, mpsc, oneshot};

pub(super) struct Link {
    run: Run,
    label: Arc<Label>,
    journal: Journal,
    /// Whether the journal has grown since the supervisor was last told.
    has_news: Cell<bool>,
    exited: Cell<bool>,
    asking: RefCell<BufReader<UnixStream>>,
    tickets: Cell<u64>,
    parked: RefCell<BTreeMap<u64, oneshot::Sender<Verdict>>>,
    cues: Rc<Mutex<mpsc::UnboundedReceiver<Cue>>>,
    unanswered: RefCell<BTreeMap<u64, oneshot::Receiver<Result<Value, String>>>>,
}

/// Ends this process, since its supervisor has gone and nothing of a run may outlive that.
fn abandoned() -> ! {
    std::process::exit(super::sys::CANNOT_RUN)
}

impl Link {
    pub fn connect(run: Run, label: Arc<Label>) -> io::Result<Rc<Self>> {
        let greet = |hello: Hello| {
            let mut socket = UnixStream::connect(run.socket())?;
            socket.write_all(&line(&hello)).map(|()| socket)
        };
        let asking = greet(Hello::Asking(label.clone()))?;
        let listening = greet(Hello::Listening(label.id))?;
        listening.set_nonblocking(true)?;
        let (deliver, cues) = mpsc::unbounded_channel();
        let link = Rc::new(Self {
            journal: Journal::open(&run.journal())?,
            run,
            label,
            has_news: Cell::default(),
            exited: Cell::default(),
            asking: RefCell::new(BufReader::new(asking)),
            tickets: Cell::default(),
            parked: RefCell::default(),
            cues: Rc::new(Mutex::new(cues)),
            unanswered: RefCell::default(),
        });
        tokio::task::spawn_local(link.clone().obey(tokio::net::UnixStream::from_std(listening)?, deliver));
        Ok(link)
    }

    async fn obey(self: Rc<Self>, socket: tokio::net::UnixStream, cues: mpsc::UnboundedSender<Cue>) {
        let mut lines = tokio::io::BufReader::new(socket).lines();
        while let Ok(Some(text)) = lines.next_line().await {
            match serde_json::from_str(&text) {
                Ok(Directive::Cue { number, data }) => {
                    let (cue, answer) = Cue::new(data);
                    self.unanswered.borrow_mut().insert(number, answer);
                    tokio::task::spawn_local(self.clone().await_answer(number));
                    let _ = cues.send(cue);
                }
                Ok(Directive::Release { ticket, verdict }) => {
                    // The task may have been dropped while it was held.
                    let _ = self.parked.borrow_mut().remove(&ticket).map(|task| task.send(verdict));
                }
                Err(_) => break,
            }
        }
        abandoned()
    }

    async fn await_answer(self: Rc<Self>, cue: u64) {
        let answer = poll_fn(|cx| match self.unanswered.borrow_mut().get_mut(&cue) {
            Some(answer) => Pin::new(answer).poll(cx).map(Result::ok),
            None => Poll::Ready(None),
        });
        if let Some(answer) = answer.await {
            self.unanswered.borrow_mut().remove(&cue);
            self.append(|| Record::Answer { cue, answer });
        }
    }

    /// Sends the answers given so far, in case this process is about to end.
    fn flush_answers(&self) {
        self.unanswered.borrow_mut().retain(|&cue, answer| {
            answer.try_recv().map(|answer| self.append(|| Record::Answer { cue, answer })).is_err()
        });
    }

    fn append(&self, record: impl FnOnce() -> Record) {
        if self.exited.get() {
            return;
        }
        self.set_acting(true);
        let mut records = shortage::take().map(Record::Shortage).into_iter().chain([record()]);
        if let Err(error) = records.try_for_each(|record| (&self.journal.file).write_all(&line(&record))) {
            let cause =
                shortage::describe(&error).unwrap_or_else(|| format!("cannot add to the trace: {error}"));
            let _ = self.asking.borrow_mut().get_mut().write_all(&line(&cause));
            abandoned();
        }
        self.has_news.set(true);
        self.set_acting(false);
    }

    fn nudge(&self) {
        // If the socket is full, the supervisor has unread wake-ups already, so this one can be dropped.
        let _ = rustix::net::send(self.asking.borrow().get_ref(), b"\n", rustix::net::SendFlags::DONTWAIT);
    }

    fn ask(&self, question: &Question) -> io::Result<Option<Verdict>> {
        let (mut socket, mut reply) = (self.asking.borrow_mut(), String::new());
        socket.get_mut().write_all(&line(question))?;
        socket.read_line(&mut reply)?;
        Ok(serde_json::from_str(&reply)?)
    }

    pub fn decide(&self, point: &Point<'_>) -> Decision {
        self.flush_answers();
        let ticket = self.tickets.replace(self.tickets.get() + 1);
        let Point { side, op, size, .. } = *point;
        let (target, actor) = (point.target.to_owned(), point.actor.map(str::to_owned));
        match self.ask(&Question { ticket, side, op, target, size, actor }) {
            Ok(Some(verdict)) => Decision::Now(verdict),
            Ok(None) => {
                let (release, released) = oneshot::channel();
                self.parked.borrow_mut().insert(ticket, release);
                Decision::Later(Box::pin(async { released.await.unwrap_or(Verdict::Proceed) }))
            }
            Err(_) => abandoned(),
        }
    }

    pub fn next_cue(&self) -> LocalFuture<Cue> {
        let cues = self.cues.clone();
        Box::pin(async move { cues.lock().await.recv().await.unwrap_or_else(|| abandoned()) })
    }

    /// Reports the exit, and keeps the journal's lock until the kernel takes it away.
    pub fn exit(self: Rc<Self>, code: i32) {
        self.flush_answers();
        self.journal.enter();
        self.record(
            &self.label,
            EventKind::Exit { status: ExitStatus { code: Some(code & 0xff), signal: None } },
        );
        self.exited.set(true);
        self.nudge();
        std::mem::forget(self);
    }
}

impl Watch for Link {
    fn run(&self) -> &Run {
        &self.run
    }

    fn set_acting(&self, acting: bool) {
        if acting {
            self.journal.enter();
        } else if self.journal.leave() && self.has_news.take() {
            self.nudge();
        }
    }

    fn record(&self, process: &Arc<Label>, kind: EventKind) {
        self.append(|| Record::Event(self.run.event(process, kind)));
    }

    fn refuse(&self, cause: String) {
        self.append(|| Record::Refusal(cause));
    }
}
