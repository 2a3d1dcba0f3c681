//! Receives the trace: keeps it, hashes it and derives messages from its bytes.

use super::digest::Digest;
use super::frames::Decoder;
use super::halt::Halt;
use super::ledger::Ledger;
use super::processes::KnownProcesses;
use super::review::{Review, review};
use super::rules::Rules;
use super::{Dialect, Failure, Run, Setup, SweepBranch};
use crate::report::Verdict;
use crate::{Framing, Subject};
use serde_json::Value;
use sessim_world::observe::{Decision, Machine, Observer, Point};
use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind, Frame, Label, Pipe, Stream};
use sessim_world::units;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::oneshot;

const TEXT_LINE_MAX: usize = 64 * 1024;

pub struct Recorder {
    subject: Arc<Subject>,
    machine: RefCell<Option<Rc<dyn Machine>>>,
    pub events: RefCell<Vec<Event>>,
    pub processes: RefCell<KnownProcesses>,
    pub ledger: RefCell<Ledger>,
    pub rules: Rules,
    pub halt: Halt,
    pub failure: RefCell<Option<Failure>>,
    pub dialect: RefCell<Option<Rc<dyn Dialect>>>,
    hasher: RefCell<Digest>,
    decoders: RefCell<BTreeMap<(ProcessId, Stream), Decoder>>,
    settings: RefCell<Arc<Value>>,
    /// How many frames each process's latest write completed.
    frames_written: RefCell<BTreeMap<ProcessId, usize>>,
    waiters: RefCell<Vec<(Vec<&'static str>, oneshot::Sender<()>)>>,
    latest: Cell<Duration>,
}

impl Recorder {
    pub fn new(setup: &Setup, branch: SweepBranch) -> Self {
        Self {
            subject: setup.subject.clone(),
            machine: RefCell::default(),
            events: RefCell::new(Vec::with_capacity(4096)),
            processes: RefCell::default(),
            ledger: RefCell::default(),
            rules: Rules::new(branch),
            halt: Halt::default(),
            failure: RefCell::default(),
            dialect: RefCell::default(),
            hasher: RefCell::default(),
            decoders: RefCell::default(),
            settings: RefCell::default(),
            frames_written: RefCell::default(),
            waiters: RefCell::default(),
            latest: Cell::default(),
        }
    }

    pub fn attach(&self, machine: Rc<dyn Machine>) {
        self.machine.replace(Some(machine));
    }

    /// Drops the references that lead back to the recorder, so that it can be freed.
    pub fn detach(&self) {
        self.machine.take();
        self.dialect.take();
    }

    pub fn finish(&self, setup: &Setup, seed: u64, cut_short: Option<Failure>) -> Run {
        self.detach();
        let coverage = self.rules.coverage(self.events.borrow().len());
        let (points, choices) = self.rules.sweep_results();
        let (events, digest) = (self.events.take(), self.hasher.borrow().finish());
        let Review { mut violations, mut unchecked, marks, judged } = review(setup, &events);
        let mut failed_step = self.failure.take();
        if self.halt.is_machines_fault() {
            unchecked.extend(violations.drain(..).map(|violation| violation.id));
            failed_step = None;
        }
        let failure = match self.halt.cause().cloned().or(cut_short) {
            // Reaching one of sessim's limits must not hide a failure that came before it.
            Some(end) if end.verdict == Verdict::Inconclusive => failed_step.or(Some(end)),
            // A panic explains a step that failed after it better than the step does.
            end => end.or(failed_step),
        };
        Run { seed, events, digest, failure, coverage, violations, unchecked, judged, marks, points, choices }
    }

    /// Resolves at the next event of one of these kinds.
    pub fn changed(&self, kinds: &[&'static str]) -> oneshot::Receiver<()> {
        let (sender, receiver) = oneshot::channel();
        let mut waiters = self.waiters.borrow_mut();
        waiters.retain(|(_, sender)| !sender.is_closed());
        waiters.push((kinds.to_vec(), sender));
        receiver
    }

    pub fn wake(&self, kind: &str) {
        self.waiters.borrow_mut().retain(|(kinds, _)| !kinds.contains(&kind));
    }

    /// Records the outcome of something that is no request, and so has no reply in the trace.
    pub fn conclude(&self, actor: &str, outcome: Result<Value, Value>) {
        self.ledger.borrow_mut().conclude(actor, (outcome, self.latest.get()));
        self.wake("reply");
    }

    pub fn answers_to(&self, name: &str, label: &Label) -> bool {
        self.processes.borrow().answers_to(name, label)
    }

    /// The one process that `name` means now: a pty's foreground, or else the latest.
    pub fn resolve(&self, name: &str, living: bool) -> Option<ProcessId> {
        let machine = self.machine.borrow().clone().filter(|_| self.processes.borrow().is_pty(name));
        machine
            .and_then(|machine| machine.foreground(name))
            .or_else(|| self.processes.borrow().latest(name, living))
    }

    pub fn framing_of(&self, process: ProcessId) -> Framing {
        self.processes.borrow().known(process).map_or(Framing::Lines, |known| self.channel(&known.label).0)
    }

    /// A stand-in keeps to the framing of the executable that it stands in for.
    fn channel(&self, owner: &Label) -> (Framing, usize) {
        let program = self
            .subject
            .find_program(&owner.name)
            .or_else(|| self.subject.find_program(owner.program.as_ref()?));
        let Some(program) = program else { return (Framing::Text, TEXT_LINE_MAX) };
        let setting = program
            .frame_limit_setting
            .as_ref()
            .and_then(|pointer| units::size_of(self.settings.borrow().pointer(pointer)?).ok());
        (program.framing, setting.unwrap_or(program.frame_limit))
    }

    fn decode(&self, pipe: &Arc<Pipe>, bytes: &[u8], writer: &Arc<Label>) -> Vec<Frame> {
        let mut decoders = self.decoders.borrow_mut();
        let decoder = decoders.entry((pipe.owner.id, pipe.stream)).or_insert_with(|| {
            let (framing, limit) = if pipe.stream == Stream::Stderr {
                (Framing::Text, TEXT_LINE_MAX)
            } else {
                self.channel(&pipe.owner)
            };
            Decoder::new(pipe, framing, limit)
        });
        decoder.last_writer = writer.clone();
        decoder.push(bytes, |json| self.halt.has_room_for(super::weight::of_parsing(json)))
    }

    fn end_of_pipe(&self, owner: ProcessId, stream: Stream) -> Option<(Arc<Label>, Frame)> {
        let decoder = self.decoders.borrow_mut().remove(&(owner, stream))?;
        Some((decoder.last_writer.clone(), decoder.finish()?))
    }

    /// The frames that an event completes or cuts off, each with its writer.
    fn frames_in(&self, event: &Event) -> Vec<(Arc<Label>, Frame)> {
        let decoded = |pipe, bytes: &[u8], writer: &Arc<Label>| -> Vec<_> {
            self.decode(pipe, bytes, writer).into_iter().map(|frame| (writer.clone(), frame)).collect()
        };
        match &event.kind {
            EventKind::PipeWrite { pipe, text, .. } => {
                let frames = decoded(pipe, text, &event.process);
                self.frames_written.borrow_mut().insert(event.process.id, frames.len());
                frames
            }
            EventKind::PipeRead { pipe, size: 0, text: Some(_), .. } => {
                Vec::from_iter(self.end_of_pipe(pipe.owner.id, pipe.stream))
            }
            EventKind::PipeRead { pipe, text: Some(text), .. } if pipe.stream != Stream::Stdin => {
                decoded(pipe, text, &pipe.owner)
            }
            // A third party's output may still be unread when it exits, so its pipes are not finished here.
            EventKind::Exit { .. } if event.process.program.is_some() => {
                let streams = [Stream::Stdin, Stream::Stdout, Stream::Stderr];
                streams.into_iter().filter_map(|stream| self.end_of_pipe(event.process.id, stream)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn keep(&self, event: Event) {
        if !self.halt.admits(&event) {
            return;
        }
        if let EventKind::Reply { id, result, error, .. } = &event.kind
            && self.ledger.borrow().is_pending(id)
        {
            let outcome = error
                .as_deref()
                .cloned()
                .map_or_else(|| Ok(result.as_deref().cloned().unwrap_or_default()), Err);
            self.ledger.borrow_mut().conclude(id, (outcome, event.at));
        }
        self.wake(event.kind.name());
        self.events.borrow_mut().push(event);
    }
}

impl Observer for Recorder {
    fn event(&self, event: Event) {
        let dialect = self.dialect.borrow().clone();
        if dialect.as_ref().is_some_and(|dialect| !dialect.admits(&event)) {
            return;
        }
        event.hash(&mut *self.hasher.borrow_mut());
        self.latest.set(event.at);
        self.processes.borrow_mut().record(&event);
        match &event.kind {
            EventKind::Exit { status } => {
                self.ledger.borrow_mut().process_ended(&event.process, status, event.at)
            }
            EventKind::Note { name, data } if name == sessim_fakes::unimplemented::NOTE => {
                self.halt.blame_machine(data["message"].as_str().unwrap_or_default().to_owned())
            }
            EventKind::Settings { settings } => drop(self.settings.replace(settings.clone())),
            _ => {}
        }
        let frames = self.frames_in(&event);
        if frames.is_empty() {
            return self.keep(event);
        }
        let (at, actor) = (event.at, event.actor.clone());
        self.keep(event);
        for (writer, frame) in frames {
            let from_subject =
                frame.pipe.stream == Stream::Stdout && frame.pipe.owner.name == self.subject.main;
            let meanings = match (&dialect, frame.json.as_ref().filter(|_| from_subject)) {
                (Some(dialect), _) => dialect.read(&frame),
                (None, Some(message)) => vec![self.ledger.borrow().interpret(message)],
                (None, None) => Vec::new(),
            };
            self.keep(Event::new(at, writer.clone(), actor.clone(), EventKind::Frame { frame }));
            for kind in meanings {
                let actor = if let EventKind::Reply { id, .. } = &kind { Some(id.clone()) } else { None };
                self.keep(Event::new(at, writer.clone(), actor, kind));
            }
        }
    }

    fn shortage(&self, cause: String) {
        self.halt.blame_machine(cause);
    }

    fn decide(&self, point: &Point<'_>) -> Decision {
        let machine = self.machine.borrow().clone().filter(|_| self.rules.any_armed());
        let Some(machine) = machine else { return Decision::Now(sessim_world::observe::Verdict::Proceed) };
        let frames = self.frames_written.borrow().get(&point.process.id).copied().unwrap_or(0);
        self.rules.decide(point, frames, self, &*machine)
    }
}
