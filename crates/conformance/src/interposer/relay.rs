//! Applies message rules to real processes. Each effect is performed by the thread that read the message
//! or met the moment.

use std::io::Write;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Condvar, Mutex};
use std::thread;

use serde_json::json;
use sessim_harness::extend::files;
use sessim_harness::extend::gateway::Link;
use sessim_wire::rules::{Delivery, Effect, Ending, Engine, Message, Moment, Passage, Side};

use super::lock::lock;
use super::stdio::{Pipe, PipeSource};
use super::{Journal, http, signals};

/// What the other threads tell the main one.
pub(super) enum ProcessEvent {
    /// The provider has exited and waits to be reaped.
    Exited,
    /// Its output has been passed on, and no rule keeps us alive.
    Drained,
    /// It was sent to us alone, or to our process group.
    Signal {
        signal: i32,
        to_group: bool,
    },
    Die(Ending),
}

pub(super) struct Relay {
    pub engine: Mutex<Engine<Link>>,
    pub wake: Condvar,
    pub journal: Journal,
    /// What the host writes to us.
    pub input: PipeSource,
    pub stdout: Pipe,
    pub provider_stdin: Pipe,
    /// If the provider is a server, messages go here and not to the pipes.
    pub server: Option<http::Server>,
    pub life: Sender<ProcessEvent>,
}

impl Relay {
    pub fn pass(self: &Arc<Self>, message: Message<Link>) {
        let passage = lock(&self.engine).meet(message);
        self.carry_out(passage);
    }

    /// Applies the rules for a moment, such as the end of input. Returns whether it should then go on as usual.
    pub fn reach(self: &Arc<Self>, moment: Moment) -> bool {
        let passage = lock(&self.engine).reach(moment);
        self.carry_out(passage)
    }

    /// Performs a passage's effects. Returns whether the message or moment should then go on as usual.
    pub fn carry_out(self: &Arc<Self>, mut passage: Passage<Link>) -> bool {
        if let Some(Message { from: Side::Host, value, .. }) = &passage.message {
            self.journal.message(Side::Host, value);
        }
        while let Err(error) = self.advance(&mut passage) {
            eprintln!("sessim: fault {}: {error}", passage.rule);
        }
        !passage.is_settled
    }

    /// Goes on to the end, or until an action fails.
    pub fn advance(self: &Arc<Self>, passage: &mut Passage<Link>) -> Result<(), String> {
        loop {
            let mut effect = None;
            drop(self.wake.wait_while(lock(&self.engine), |engine| {
                effect = engine.next(passage);
                matches!(effect, Some(Effect::Wait))
            }));
            let Some(effect) = effect else { return Ok(()) };
            self.perform(effect, passage)?;
        }
    }

    fn perform(self: &Arc<Self>, effect: Effect<Link>, passage: &Passage<Link>) -> Result<(), String> {
        match effect {
            Effect::Due { .. } | Effect::Wait => {}
            Effect::Fired { rule, name, actions } => {
                let mut details = json!({ "rule": rule, "does": actions });
                name.into_iter().for_each(|name| details["name"] = name.into());
                self.journal.event("fault", details);
            }
            Effect::SplitStdout(size) => {
                self.server.as_ref().ok_or("`split-stdout` is for a server; use `split`")?.split_stdout(size);
            }
            Effect::Failed { cause } => return Err(cause),
            Effect::Send(delivery) => self.send(delivery),
            Effect::Sleep(time) => thread::sleep(time),
            Effect::Timer(hold, time) => {
                let relay = self.clone();
                thread::spawn(move || {
                    thread::sleep(time);
                    let passage = lock(&relay.engine).expire(hold);
                    relay.carry_out(passage);
                });
            }
            Effect::Paused(name) => {
                let message = passage.message.as_ref().map(|message| &message.value);
                self.journal.event("paused", json!({ "name": name, "json": message }));
            }
            Effect::Wake => self.wake.notify_all(),
            // A host that closed stderr is no reason to stop.
            Effect::Stderr(text) => drop(std::io::stderr().write_all(&text)),
            Effect::Write(file, text) => files::replace(&file, &text, 0o600)
                .map_err(|error| format!("cannot write {}: {error}", file.display()))?,
            Effect::CloseInput => self.input.close(),
            Effect::CloseOutput(link) => match &self.server {
                Some(server) => server.close(link),
                None => self.stdout.close(),
            },
            Effect::LeaveChild(place) => {
                let pid = signals::leave_child(place, self.stdout.duplicate())
                    .map_err(|error| error.to_string())?;
                self.journal.event("child", json!({ "pid": pid }));
            }
            Effect::End(ending) => drop(self.life.send(ProcessEvent::Die(ending))),
        }
        Ok(())
    }

    fn send(&self, delivery: Delivery<Link>) {
        if delivery.to == Side::Host && delivery.is_whole {
            self.journal.message(Side::Provider, &delivery.value);
        }
        match &self.server {
            Some(server) => server.send(delivery),
            None => self.pipe_to(delivery.to).send(&delivery.pieces()),
        }
    }

    pub fn pipe_to(&self, side: Side) -> &Pipe {
        match side {
            Side::Host => &self.stdout,
            Side::Provider => &self.provider_stdin,
        }
    }

    pub fn is_stopped(&self) -> bool {
        lock(&self.engine).is_stopped()
    }

    pub fn park_if_stopped(&self) {
        while self.is_stopped() {
            thread::park();
        }
    }
}
