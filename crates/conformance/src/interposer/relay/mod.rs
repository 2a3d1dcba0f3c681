//! Takes each message through the rules and delivers it, on the thread that brought it.

mod act;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Condvar, Mutex};
use std::thread;

use serde_json::{Value, json};

use super::action::Action;
use super::engine::{self, Engine, Firing};
use super::framing::Carrier;
use super::message::{self, Message, Outlet, Side};
use super::selector::{Moment, Occurrence, Selector};
use super::stdio::{Pipe, Tap};
use super::supervise::Life;
use super::{Journal, lock};

/// The standing way to one side, for messages that faults make up.
pub(super) struct Route {
    pub outlet: Arc<dyn Outlet>,
    pub carrier: Carrier,
}

pub(super) struct Relay {
    pub engine: Mutex<Engine>,
    pub journal: Journal,
    pub to_host: Route,
    pub to_provider: Route,
    /// What the host writes to us.
    pub input: Tap,
    pub stdout: Arc<Pipe>,
    life: Sender<Life>,
    held: Mutex<Vec<Arc<Held>>>,
    /// Frames that wait to be written in one piece with the next, by sender.
    joined: Mutex<[Vec<u8>; 2]>,
    released: Mutex<BTreeSet<String>>,
    release: Condvar,
    /// Set once nothing more may pass.
    stopped: AtomicBool,
}

/// A message that later ones may overtake.
struct Held {
    message: Message,
    until: Option<Selector>,
}

/// What the rules make of one occurrence.
pub(super) struct Decision {
    firings: Vec<Firing>,
    /// The held messages that were waiting for it.
    overtaken: Vec<Arc<Held>>,
}

impl Decision {
    /// Whether the occurrence just takes its course.
    pub fn is_empty(&self) -> bool {
        self.firings.is_empty() && self.overtaken.is_empty()
    }
}

/// One occurrence on its way through the rules that it fired.
struct Passage {
    message: Option<Message>,
    /// An action sent, kept or dropped it, so it does not go on by default.
    settled: bool,
    draw: u64,
}

impl Relay {
    pub fn new(
        engine: Engine,
        journal: Journal,
        [to_host, to_provider]: [Route; 2],
        input: Tap,
        stdout: Arc<Pipe>,
        life: Sender<Life>,
    ) -> Arc<Self> {
        Arc::new(Self {
            engine: Mutex::new(engine),
            journal,
            to_host,
            to_provider,
            input,
            stdout,
            life,
            held: Mutex::default(),
            joined: Mutex::default(),
            released: Mutex::default(),
            release: Condvar::new(),
            stopped: AtomicBool::new(false),
        })
    }

    pub fn pass(self: &Arc<Self>, mut message: Message) {
        let decision = self.decide_on(&mut message);
        self.carry_out(decision, message);
    }

    /// Whether a frame can go on unread.
    pub fn ignores(&self, from: Side, frame: &[u8]) -> bool {
        !lock(&self.engine).must_read(from, frame) && lock(&self.held).is_empty()
    }

    /// Whether no earlier fault stands in the way of this side's next message.
    pub fn is_clear(&self, from: Side) -> bool {
        !self.is_stopped() && lock(&self.joined)[from as usize].is_empty()
    }

    pub fn decide_on(&self, message: &mut Message) -> Decision {
        if matches!(message.carrier, Carrier::Line | Carrier::LengthPrefixed) {
            message.request = lock(&self.engine).pair(message.from, &message.value);
        }
        self.decide(Occurrence::Message(message))
    }

    pub fn carry_out(self: &Arc<Self>, decision: Decision, message: Message) {
        if message.from == Side::Host {
            self.journal.message(Side::Host, &message.value);
        }
        self.park_if_stopped();
        let passage = self.perform(decision.firings, Some(message));
        if let (false, Some(message)) = (passage.settled, &passage.message) {
            self.deliver(message);
        }
        decision.overtaken.iter().for_each(|held| self.deliver(&held.message));
    }

    /// Applies the rules for a moment, and says whether it should take its course.
    pub fn reach(self: &Arc<Self>, moment: Moment) -> bool {
        let Decision { firings, overtaken } = self.decide(Occurrence::Moment(moment));
        overtaken.iter().for_each(|held| self.deliver(&held.message));
        !self.perform(firings, None).settled
    }

    /// Carries out actions that no message prompted.
    pub fn order(self: &Arc<Self>, actions: &[Action]) -> Result<(), String> {
        let mut passage = Passage { message: None, settled: false, draw: 0 };
        actions.iter().try_for_each(|action| self.act(action, &mut passage))
    }

    /// Writes what `join` kept back, when no next message will come.
    pub fn flush(&self, from: Side) {
        self.park_if_stopped();
        let frames = std::mem::take(&mut lock(&self.joined)[from as usize]);
        self.route_to(from.other()).outlet.send(&Value::Null, &message::pieces(&frames, None));
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::SeqCst)
    }

    pub fn park_if_stopped(&self) {
        while self.is_stopped() {
            thread::park();
        }
    }

    fn route_to(&self, side: Side) -> &Route {
        match side {
            Side::Host => &self.to_host,
            Side::Provider => &self.to_provider,
        }
    }

    fn decide(&self, occurrence: Occurrence) -> Decision {
        let mut engine = lock(&self.engine);
        let firings = engine.fire(occurrence);
        let is_due = |held: &mut Arc<Held>| {
            held.until.as_ref().is_some_and(|until| until.selects(occurrence, &mut engine.saved))
        };
        Decision { firings, overtaken: lock(&self.held).extract_if(.., is_due).collect() }
    }

    fn perform(self: &Arc<Self>, firings: Vec<Firing>, message: Option<Message>) -> Passage {
        let mut passage = Passage { message, settled: false, draw: 0 };
        for firing in firings {
            self.journal.event("fault", json!({ "rule": firing.rule }));
            passage.draw = firing.draw;
            for action in &firing.actions {
                if let Err(error) = self.act(action, &mut passage) {
                    eprintln!("sessim: fault {}: {error}", firing.rule);
                }
            }
        }
        passage
    }

    fn deliver(&self, message: &Message) {
        self.park_if_stopped();
        if message.from == Side::Provider && message.shape.truncate.is_none() {
            self.journal.message(Side::Provider, &message.value);
        }
        if message.original.is_none() && engine::is_request(&message.value) {
            // Its answer will carry the id that it has now.
            lock(&self.engine).pair(message.from, &message.value);
        }
        let mut frame = message.encode();
        if message.carrier != Carrier::Body {
            let joined = &mut lock(&self.joined)[message.from as usize];
            joined.append(&mut frame);
            if message.shape.join {
                return;
            }
            frame = std::mem::take(joined);
        }
        message.onward.send(&message.value, &message::pieces(&frame, message.shape.split));
    }
}
