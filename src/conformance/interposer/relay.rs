//! Carries out what the rules decide, on the thread that brought the message.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Condvar, Mutex};
use std::thread;

use serde_json::{Value, json};

use super::engine::{self, Engine, Firing, Occurrence};
use super::faults::{Action, Close, Hold, Moment, Selector};
use super::framing::Carrier;
use super::message::{self, Message, Outlet, Side};
use super::stdio::{Pipe, Tap};
use super::supervise::{self, Ending, Life};
use super::values::{self, Scope};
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
    held: Mutex<Vec<(Selector, Message)>>,
    /// Frames that wait to be written in one piece with the next, by sender.
    joined: Mutex<[Vec<u8>; 2]>,
    released: Mutex<BTreeSet<String>>,
    release: Condvar,
    /// Set once nothing more may pass.
    stopped: AtomicBool,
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
        if message.from == Side::Host {
            self.journal.message(Side::Host, &message.value);
        }
        self.park_if_stopped();
        if matches!(message.carrier, Carrier::Line | Carrier::LengthPrefixed) {
            message.request = lock(&self.engine).pair(message.from, &message.value);
        }
        let (firings, overtaken) = self.decide(Occurrence::Message(&message));
        let passage = self.perform(firings, Some(message));
        if let (false, Some(message)) = (passage.settled, &passage.message) {
            self.deliver(message);
        }
        overtaken.iter().for_each(|message| self.deliver(message));
    }

    /// Applies the rules for a moment, and says whether it should take its course.
    pub fn reach(self: &Arc<Self>, moment: Moment) -> bool {
        let (firings, overtaken) = self.decide(Occurrence::Moment(moment));
        overtaken.iter().for_each(|message| self.deliver(message));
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

    /// The rules that fire, and the held messages that were waiting for this.
    fn decide(&self, occurrence: Occurrence) -> (Vec<Firing>, Vec<Message>) {
        let mut engine = lock(&self.engine);
        let firings = engine.fire(occurrence);
        let overtaken = lock(&self.held)
            .extract_if(.., |(until, _)| engine::selects(until, occurrence, &mut engine.saved))
            .map(|(_, message)| message)
            .collect();
        (firings, overtaken)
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

    fn inject(&self, to: Side, value: Value) {
        let (route, back) = (self.route_to(to), self.route_to(to.other()));
        let mut message =
            Message::new(to.other(), route.carrier, value, route.outlet.clone(), back.outlet.clone());
        if route.carrier == Carrier::Event && message.value.get("event").is_none() {
            message.value = json!({ "event": message.value });
        }
        self.deliver(&message);
    }

    fn act(self: &Arc<Self>, action: &Action, passage: &mut Passage) -> Result<(), String> {
        let saved = lock(&self.engine).saved.clone();
        let scope = Scope::new(passage.message.as_ref(), &saved);
        match action {
            Action::Drop => passage.settled = true,
            Action::Delay(time) => thread::sleep(*time),
            Action::Pause(name) => self.pause(name, passage.message.as_ref()),
            Action::Release(name) => {
                lock(&self.released).insert(name.clone());
                self.release.notify_all();
            }
            Action::ToHost(value) => self.inject(Side::Host, scope.fill(value)?),
            Action::ToProvider(value) => self.inject(Side::Provider, scope.fill(value)?),
            Action::Raw(text) => self.to_host.outlet.send(&Value::Null, &[&scope.bytes(text)?]),
            // A host that closed stderr is no reason to stop.
            Action::Stderr(text) => drop(std::io::stderr().write_all(&scope.bytes(text)?)),
            Action::Write(write) => {
                crate::conformance::install::write_whole(&write.file, &scope.bytes(&write.text)?)
                    .map_err(|error| format!("cannot write {}: {error}", write.file.display()))?
            }
            Action::Kill(signal) => self.stop(Some(Ending::Signal(*signal))),
            Action::Exit(code) => self.stop(Some(Ending::Code((*code).into()))),
            Action::Hang => self.stop(None),
            Action::Close(Close::Stdin) => self.input.close(),
            Action::Close(what) => match (what, &passage.message) {
                (Close::Connection, Some(message)) => {
                    let host = if message.from == Side::Host { &message.back } else { &message.onward };
                    host.close();
                }
                _ => self.to_host.outlet.close(),
            },
            Action::LeaveChild(place) => {
                let pid = supervise::leave_child(*place, &self.stdout).map_err(|error| error.to_string())?;
                self.journal.event("child", json!({ "pid": pid }));
            }
            _ => return self.act_on_message(action, passage, &saved),
        }
        Ok(())
    }

    fn act_on_message(
        self: &Arc<Self>,
        action: &Action,
        passage: &mut Passage,
        saved: &values::Saved,
    ) -> Result<(), String> {
        let Some(message) = &mut passage.message else {
            return Err("this action needs a message, and there is none here".into());
        };
        let fill = |value, message: &Message| Scope::new(Some(message), saved).fill(value);
        match action {
            Action::Forward => {
                self.deliver(message);
                message.shape.join = false;
            }
            Action::Duplicate => (0..2).for_each(|_| self.deliver(message)),
            Action::Hold(Hold::Until(until)) => lock(&self.held).push((*until.clone(), message.clone())),
            Action::Hold(Hold::For(time)) => {
                let (relay, message, time) = (self.clone(), message.clone(), *time);
                thread::spawn(move || {
                    thread::sleep(time);
                    relay.deliver(&message);
                });
            }
            Action::Answer(value) => {
                let (value, back, onward) =
                    (fill(value, message)?, message.back.clone(), message.onward.clone());
                self.deliver(&Message::new(message.from.other(), message.carrier, value, back, onward));
            }
            Action::Patch(patch) => {
                let patch = fill(patch, message)?;
                values::merge_patch(message.edit(), patch);
            }
            Action::Set(places) => {
                for (pointer, value) in places {
                    let value = fill(value, message)?;
                    values::set(message.edit(), pointer, value);
                }
            }
            Action::Remove(pointer) => values::remove(message.edit(), pointer),
            Action::Replace(value) => *message.edit() = fill(value, message)?,
            Action::Split(split) => message.shape.split = Some((*split, passage.draw)),
            Action::Join => message.shape.join = true,
            Action::Pad(size) => message.shape.pad = Some(*size),
            Action::Truncate(size) => message.shape.truncate = Some(*size),
            Action::Ending(ending) => message.shape.ending = Some(ending.clone()),
            Action::EscapeUnicode => message.shape.escape_unicode = true,
            _ => unreachable!("`act` handles the rest"),
        }
        passage.settled |=
            matches!(action, Action::Forward | Action::Duplicate | Action::Hold(_) | Action::Answer(_));
        Ok(())
    }

    fn pause(&self, name: &str, message: Option<&Message>) {
        self.journal.event("paused", json!({ "name": name, "json": message.map(|message| &message.value) }));
        drop(self.release.wait_while(lock(&self.released), |released| !released.contains(name)));
    }

    /// Lets nothing more pass, and ends the process if told how.
    fn stop(&self, ending: Option<Ending>) {
        self.stopped.store(true, Ordering::SeqCst);
        if let Some(ending) = ending {
            let _ = self.life.send(Life::Die(ending));
        }
    }
}
