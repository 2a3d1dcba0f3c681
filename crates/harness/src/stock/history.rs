//! A trace as the stock invariants need it: requests, processes, the model's turns, and what disturbed them.

use crate::{Program, Prompt, Subject};
use serde::Deserialize;
use serde_json::Value;
use sessim_fakes::model::testimony::{ASKED, Ending, MANUAL, SAID};
use sessim_world::process::{ExitStatus, ProcessId};
use sessim_world::trace::{DRIVER, Event, EventKind, FaultKind, Label, Phase, Stream};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// Says that the wall clock has jumped, which may end a timeout.
pub(crate) const CLOCK_NOTE: &str = "sessim.clock";

/// Every number here is the index of an event.
pub(super) struct History<'a> {
    pub subject: &'a Subject,
    pub events: &'a [Event],
    pub requests: Vec<Request<'a>>,
    pub lives: BTreeMap<ProcessId, Life<'a>>,
    pub turns: Vec<Turn<'a>>,
    /// The faults, holds and signals from outside that a subject may rightly notice.
    pub disturbances: Vec<usize>,
    pub power_losses: Vec<usize>,
    pub shutdown: Option<usize>,
    pub end: Option<usize>,
}

pub(super) struct Request<'a> {
    pub id: &'a str,
    pub method: &'a str,
    pub params: &'a Value,
    pub prompt: Option<&'a Prompt>,
    pub served_by: ProcessId,
    pub asked: usize,
    pub replies: Vec<usize>,
}

/// One process.
pub(super) struct Life<'a> {
    pub label: &'a Label,
    /// The process of the subject that it is, or descends from.
    pub root: Option<ProcessId>,
    pub is_on_a_pty: bool,
    pub began: usize,
    pub ended: Option<(usize, &'a ExitStatus)>,
    /// When a fault first lost, changed or forged one of its messages.
    pub tampered: Option<usize>,
    pub has_had_input: bool,
    /// The ids of its callbacks that have no answer.
    pub callbacks: Vec<&'a Value>,
}

/// One request to a fake's model.
pub(super) struct Turn<'a> {
    pub process: ProcessId,
    pub began: usize,
    pub prompt: &'a str,
    /// The user's other messages in that conversation, and whether these are all of them.
    pub earlier: Vec<&'a str>,
    pub is_whole: bool,
    pub ended: Option<(usize, Ending)>,
    pub said: &'a str,
}

/// What the actions of a message rule do to the receiver.
#[derive(PartialEq)]
enum Harm {
    /// Only the pace or the spelling changes.
    None,
    /// The stream ends, in a way that the receiver can see.
    Break,
    /// The receiver cannot know what was really said.
    Tampering,
}

fn harm_of(actions: &str) -> Harm {
    const TAMPERING: [&str; 16] = [
        "answer",
        "drop",
        "duplicate",
        "ending",
        "hang",
        "hold",
        "join",
        "patch",
        "pause",
        "raw",
        "remove",
        "replace",
        "set",
        "to-host",
        "to-provider",
        "write",
    ];
    let has = |names: &[&str]| {
        actions.split(", ").filter_map(|action| action.split(' ').next()).any(|name| names.contains(&name))
    };
    let is_fatal = has(&["kill", "exit"]);
    match () {
        () if has(&TAMPERING) || actions.contains("close stdin") || (has(&["truncate"]) && !is_fatal) => {
            Harm::Tampering
        }
        () if is_fatal || has(&["close", "pad", "leave-child"]) => Harm::Break,
        () => Harm::None,
    }
}

impl Life<'_> {
    pub fn is_alive_at(&self, event: usize) -> bool {
        self.began <= event && self.ended.is_none_or(|(ended, _)| ended > event)
    }
}

impl Request<'_> {
    /// Such as `ask (first)`, or `ask` if the scenario gave it no name.
    pub fn name(&self) -> String {
        if self.id.starts_with('#') {
            self.method.to_owned()
        } else {
            format!("{} ({})", self.method, self.id)
        }
    }
}

impl<'a> History<'a> {
    pub fn read(subject: &'a Subject, events: &'a [Event]) -> Self {
        let mut history = Self {
            subject,
            events,
            requests: Vec::new(),
            lives: BTreeMap::new(),
            turns: Vec::new(),
            disturbances: Vec::new(),
            power_losses: Vec::new(),
            shutdown: None,
            end: None,
        };
        let (mut serving, mut by_id) = (Vec::new(), BTreeMap::new());
        for (at, event) in events.iter().enumerate() {
            match &event.kind {
                EventKind::Spawn { child, pty, .. } => {
                    let is_subject = event.process.runs(DRIVER) && child.runs(&subject.main);
                    serving.extend(is_subject.then_some(child.id));
                    history.begin_life(at, child, is_subject, pty.is_some());
                }
                EventKind::Exit { status } => {
                    serving.retain(|process| *process != event.process.id);
                    history.update(event.process.id, |life| life.ended = Some((at, status)));
                }
                EventKind::Request { id, method, params } => {
                    let Some(&served_by) = serving.last() else { continue };
                    let (prompt, replies) = (subject.stock.prompt(method), Vec::new());
                    by_id.insert(&**id, history.requests.len());
                    history.requests.push(Request {
                        id,
                        method,
                        params,
                        prompt,
                        served_by,
                        asked: at,
                        replies,
                    });
                }
                EventKind::Reply { id, .. } => {
                    by_id.get(&**id).into_iter().for_each(|place| history.requests[*place].replies.push(at));
                }
                EventKind::Callback { id, .. } => {
                    history.update(event.process.id, |life| life.callbacks.push(id))
                }
                EventKind::Answer { id, .. } => {
                    for process in &serving {
                        history.update(*process, |life| life.callbacks.retain(|open| *open != id));
                    }
                }
                EventKind::PipeWrite { pipe, .. } if pipe.stream == Stream::Stdin => {
                    history.update(pipe.owner.id, |life| life.has_had_input = true);
                }
                EventKind::Note { name, data } if name == ASKED => history.begin_turn(at, data),
                EventKind::Note { name, data } if name == SAID => history.end_turn(at, data),
                EventKind::Note { name, .. } if name == MANUAL => {
                    history.update(event.process.id, |life| life.tampered = Some(at));
                }
                EventKind::Phase { phase: Phase::Shutdown } => history.shutdown = Some(at),
                EventKind::Phase { phase: Phase::End } => history.end = Some(at),
                _ => history.note_any_disturbance(at),
            }
        }
        history
    }

    fn update(&mut self, process: ProcessId, change: impl FnOnce(&mut Life<'a>)) {
        self.lives.entry(process).and_modify(change);
    }

    fn begin_life(&mut self, at: usize, label: &'a Label, is_subject: bool, is_on_a_pty: bool) {
        let inherited = self.lives.get(&self.events[at].process.id).and_then(|parent| parent.root);
        let life = Life {
            label,
            root: is_subject.then_some(label.id).or(inherited),
            is_on_a_pty,
            began: at,
            ended: None,
            tampered: None,
            has_had_input: false,
            callbacks: Vec::new(),
        };
        self.lives.insert(label.id, life);
    }

    fn begin_turn(&mut self, at: usize, note: &'a Value) {
        self.turns.push(Turn {
            process: self.events[at].process.id,
            began: at,
            prompt: note["prompt"].as_str().unwrap_or_default(),
            earlier: note["earlier"].as_array().into_iter().flatten().filter_map(Value::as_str).collect(),
            is_whole: note["whole"] == true,
            ended: None,
            said: "",
        });
    }

    fn end_turn(&mut self, at: usize, note: &'a Value) {
        let process = self.events[at].process.id;
        let is_it = |turn: &&mut Turn| {
            turn.ended.is_none() && turn.process == process && note["prompt"] == turn.prompt
        };
        if let Some(turn) = self.turns.iter_mut().rfind(is_it) {
            turn.ended = Ending::deserialize(&note["ending"]).ok().map(|ending| (at, ending));
            turn.said = note["text"].as_str().unwrap_or_default();
        }
    }

    fn note_any_disturbance(&mut self, at: usize) {
        let (event, main) = (&self.events[at], &self.subject.main);
        let mut tampered = Vec::new();
        match &event.kind {
            EventKind::Fault { kind: FaultKind::Fragment, .. } => return,
            EventKind::Fault { kind: FaultKind::Message, action, .. } => match harm_of(action) {
                Harm::None => return,
                Harm::Break if event.process.name != *main => {}
                _ => tampered.push(event.process.id),
            },
            // The subject answers for its own failed operations, unless they keep it from answering.
            EventKind::Fault { kind: FaultKind::Error, site, .. }
                if site.process != *main || site.target.starts_with(&format!("{main}.std")) =>
            {
                let is_hit = |life: &&Life| life.label.name == site.process && life.ended.is_none();
                tampered.extend(self.lives.values().filter(is_hit).map(|life| life.label.id));
            }
            EventKind::Fault { .. } | EventKind::Hold { .. } | EventKind::Release { .. } => {}
            EventKind::Note { name, .. } if name == CLOCK_NOTE => {}
            EventKind::PowerLoss {} => self.power_losses.push(at),
            EventKind::Signal { .. } if event.process.runs(DRIVER) => {}
            EventKind::PipeClose { pipe } if event.process.runs(DRIVER) && self.shutdown.is_none() => {
                tampered.push(pipe.owner.id);
            }
            _ => return,
        }
        self.disturbances.push(at);
        tampered
            .into_iter()
            .for_each(|process| self.update(process, |life| _ = life.tampered.get_or_insert(at)));
    }

    pub fn is_disturbed(&self, during: RangeInclusive<usize>) -> bool {
        self.disturbances.iter().any(|at| during.contains(at))
    }

    pub fn program_of(&self, life: &Life) -> Option<&'a Program> {
        self.subject.find_program(life.label.program.as_ref()?)
    }

    /// Whether it is a puppet, or a fake of the user's, which does only what the scenario says.
    pub fn is_played_by_the_scenario(&self, life: &Life) -> bool {
        let is_played =
            |program: &Program| !program.has_model && (program.scripted || program.orders.is_some());
        life.root != Some(life.label.id) && self.program_of(life).is_none_or(is_played)
    }
}
