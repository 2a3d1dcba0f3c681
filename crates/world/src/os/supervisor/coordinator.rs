//! Merges the journal with the driver's own events, and keeps track of the run's processes.

use crate::backend::RawProcess;
use crate::observe::{Decision, Observer, Point, Verdict};
use crate::os::journal::Journal;
use crate::os::process::{Handle, Holder, shortly, zombie_status};
use crate::os::watch::{Directive, Record, Run, Watch};
use crate::os::{shortage, table};
use crate::process::{ExitStatus, ProcessId, Signal};
use crate::trace::{Event, EventKind, Label};
use serde_json::Value;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::io::{self, BufRead, BufReader};
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{mpsc, oneshot};

type Answer = Result<Value, String>;
pub(super) type OnRefusal = Box<dyn Fn(String)>;

/// A process of the run that has not ended.
struct Member {
    directives: mpsc::UnboundedSender<Directive>,
    /// Until the process connects.
    undelivered: Option<mpsc::UnboundedReceiver<Directive>>,
    unanswered: BTreeMap<u64, oneshot::Sender<Answer>>,
    /// The best guess at how it ended, if nobody is left who knows.
    last_signal: Option<Signal>,
}

pub(super) struct Coordinator {
    this: Weak<Self>,
    run: Run,
    /// `None` once the run is over.
    observer: RefCell<Option<Rc<dyn Observer>>>,
    on_refusal: Option<OnRefusal>,
    journal: Journal,
    /// The journal from where we are, and the part of a line that is there so far.
    reader: RefCell<(BufReader<std::fs::File>, Vec<u8>)>,
    queue: RefCell<VecDeque<Record>>,
    /// The time of the event that the observer is looking at.
    delivering: Cell<Option<Duration>>,
    labels: RefCell<BTreeMap<ProcessId, Arc<Label>>>,
    members: RefCell<BTreeMap<ProcessId, Member>>,
    activity: Cell<u64>,
}

impl Coordinator {
    pub fn new(run: Run, observer: Rc<dyn Observer>, on_refusal: Option<OnRefusal>) -> io::Result<Rc<Self>> {
        let journal = Journal::open(&run.journal())?;
        let reader = BufReader::with_capacity(64 * 1024, journal.file.try_clone()?);
        Ok(Rc::new_cyclic(|this| Self {
            this: this.clone(),
            run,
            observer: RefCell::new(Some(observer)),
            on_refusal,
            journal,
            reader: RefCell::new((reader, Vec::new())),
            queue: RefCell::default(),
            delivering: Cell::default(),
            labels: RefCell::default(),
            members: RefCell::default(),
            activity: Cell::default(),
        }))
    }

    /// A number that grows whenever anything happens.
    pub fn activity(&self) -> u64 {
        self.activity.get()
    }

    fn stir(&self) -> u64 {
        self.activity.replace(self.activity.get() + 1)
    }

    pub fn living(&self) -> Vec<ProcessId> {
        self.members.borrow().keys().copied().collect()
    }

    /// Stops observing, and returns every process that the trace has seen start.
    pub fn close(&self) -> Vec<ProcessId> {
        self.observer.take();
        self.catch_up();
        self.labels.borrow().keys().copied().collect()
    }

    /// Shows the observer everything that is in the journal.
    pub fn catch_up(&self) {
        self.read_journal();
        self.deliver();
    }

    pub fn report_shortage(&self, cause: String) {
        let observer = self.observer.borrow().clone();
        observer.into_iter().for_each(|observer| observer.shortage(cause.clone()));
    }

    fn read_journal(&self) {
        let (reader, line) = &mut *self.reader.borrow_mut();
        while reader.read_until(b'\n', line).is_ok() && line.ends_with(b"\n") {
            // A line is torn only if something outside the run killed its writer.
            self.queue.borrow_mut().extend(serde_json::from_slice::<Record>(line));
            line.clear();
        }
    }

    /// The observer may act on the machine. What that adds waits here for its turn.
    fn deliver(&self) {
        if self.delivering.get().is_some() {
            return;
        }
        let next = || self.queue.borrow_mut().pop_front();
        while let Some(record) = next() {
            self.stir();
            match record {
                Record::Event(event) => {
                    let observer = self.observer.borrow().clone();
                    if let (Some(event), Some(observer)) = (self.admit(event), observer) {
                        self.delivering.set(Some(event.at));
                        observer.event(event);
                        self.delivering.set(None);
                    }
                }
                Record::Refusal(cause) => self.refuse(cause),
                Record::Shortage(cause) => shortage::note_cause(cause),
                Record::Answer { cue, answer } => {
                    let mut members = self.members.borrow_mut();
                    let asker = members.values_mut().find_map(|member| member.unanswered.remove(&cue));
                    let _ = asker.map(|asker| asker.send(answer));
                }
            }
        }
        shortage::take().into_iter().for_each(|cause| self.report_shortage(cause));
    }

    /// Adds an event of the driver's. One derived from the event being observed follows that at once.
    pub fn emit(&self, driver: &Arc<Label>, kind: EventKind) {
        let observer = self.observer.borrow().clone();
        match (self.delivering.get(), observer) {
            (Some(at), Some(observer)) => observer.event(Event::new(at, driver.clone(), None, kind)),
            _ => self.record(driver, kind),
        }
    }

    /// Learns from an event, and completes the labels that its reporter could not know.
    fn admit(&self, mut event: Event) -> Option<Event> {
        let known = |label: &Arc<Label>| self.labels.borrow().get(&label.id).unwrap_or(label).clone();
        event.process = known(&event.process);
        match &mut event.kind {
            EventKind::Spawn { child, .. } => self.enrol(child),
            EventKind::Signal { to, signal, .. } => {
                *to = known(to);
                if let Some(member) = self.members.borrow_mut().get_mut(&to.id)
                    && !matches!(signal, Signal::Stop | Signal::Cont | Signal::Winch)
                {
                    member.last_signal = Some(*signal);
                }
            }
            EventKind::Exit { status } => {
                if let Some(signal @ ("XCPU" | "XFSZ")) = status.signal.as_deref() {
                    let name = &event.process.name;
                    shortage::note_cause(format!(
                        "the machine ended {name} with {signal}, at a limit (ulimit -t or -f)"
                    ));
                }
                self.members.borrow_mut().remove(&event.process.id)?;
                // A process reports its own exit just ahead of time.
                shortly(|| table::find(event.process.id).is_none_or(|row| !row.is_alive()));
            }
            _ => {}
        }
        Some(event)
    }

    fn enrol(&self, label: &Arc<Label>) {
        self.labels.borrow_mut().insert(label.id, label.clone());
        let (directives, undelivered) = mpsc::unbounded_channel();
        let member = Member {
            directives,
            undelivered: Some(undelivered),
            unanswered: BTreeMap::new(),
            last_signal: None,
        };
        self.members.borrow_mut().insert(label.id, member);
        if let Some(coordinator) = self.this.upgrade().filter(|_| self.observer.borrow().is_some()) {
            tokio::task::spawn_local(coordinator.await_exit(label.clone()));
        }
    }

    /// Reports an exit that the process cannot, and that its parent may be too dead or stopped to.
    async fn await_exit(self: Rc<Self>, label: Arc<Label>) {
        let process = Handle::open(Holder { label: label.clone(), watch: None }, label.id);
        if let Some(process) = &process {
            process.exited().await;
        }
        let fate = process.map_or_else(|| zombie_status(label.id), |process| process.fate());
        // A parent that is reaping it holds the lock until its own report is in.
        self.set_acting(true);
        self.set_acting(false);
        let Some(signal) = self.members.borrow().get(&label.id).map(|member| member.last_signal) else {
            return;
        };
        let guess = ExitStatus { code: None, signal: signal.map(|signal| signal.name().to_owned()) };
        self.record(&label, EventKind::Exit { status: fate.unwrap_or(guess) });
    }

    pub fn cue(&self, to: ProcessId, data: Value) -> oneshot::Receiver<Answer> {
        let (reply, answer) = oneshot::channel();
        let takes_cues = self.labels.borrow().get(&to).is_some_and(|label| label.program.is_some());
        match self.members.borrow_mut().get_mut(&to) {
            Some(member) if takes_cues => {
                let number = self.stir();
                member.unanswered.insert(number, reply);
                let _ = member.directives.send(Directive::Cue { number, data });
            }
            Some(_) => drop(reply.send(Err("a third party's program takes no cues".into()))),
            None => {}
        }
        answer
    }

    /// The way to give a process directives. It closes when the process ends.
    pub fn orders_to(&self, id: ProcessId) -> Option<mpsc::UnboundedSender<Directive>> {
        self.members.borrow().get(&id).map(|member| member.directives.clone())
    }

    /// A child may get here first, but its parent holds the lock until the spawn is in the journal.
    fn await_spawn(&self, id: ProcessId) {
        if !self.labels.borrow().contains_key(&id) {
            self.set_acting(true);
            self.set_acting(false);
        }
    }

    pub fn take_orders(&self, id: ProcessId) -> Option<mpsc::UnboundedReceiver<Directive>> {
        self.await_spawn(id);
        self.members.borrow_mut().get_mut(&id)?.undelivered.take()
    }

    /// Puts another process's point to the observer.
    pub fn consult(&self, point: &Point<'_>) -> Decision {
        self.stir();
        self.await_spawn(point.process.id);
        self.catch_up();
        let observer =
            self.observer.borrow().clone().filter(|_| self.members.borrow().contains_key(&point.process.id));
        observer.map_or(Decision::Now(Verdict::Proceed), |observer| observer.decide(point))
    }
}

impl Watch for Coordinator {
    fn run(&self) -> &Run {
        &self.run
    }

    fn set_acting(&self, acting: bool) {
        if acting {
            self.journal.enter();
            self.read_journal();
        } else if self.journal.leave() {
            self.deliver();
        }
    }

    fn record(&self, process: &Arc<Label>, kind: EventKind) {
        self.set_acting(true);
        self.queue.borrow_mut().push_back(Record::Event(self.run.event(process, kind)));
        self.set_acting(false);
    }

    fn refuse(&self, cause: String) {
        if let Some(tell) = &self.on_refusal {
            tell(cause);
        }
    }
}
