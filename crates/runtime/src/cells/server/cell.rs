//! One cell: its script, its output, and the request that waits for it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use serde_json::json;
use sessim_world::Instant;
use tokio::sync::watch;

use super::output::Output;
use super::peer::Peer;
use crate::cells::script::{Effect, Event, Script, Status, Values};
use crate::cells::wire::{
    Answer, Callback, Execute, FromServer, Invocation, Reply, Report, Response, Tool, Waited,
};

/// A busy script is paused while nobody waits for this much output, or this many callbacks are open.
const UNREAD_OUTPUT_MAX: usize = 1 << 20;
const OPEN_CALLBACKS_MAX: usize = 1024;
/// Larger deadlines would overflow the clock.
const YIELD_TIME_MAX: Duration = Duration::from_secs(365 * 24 * 3600);

/// A request that is waiting for a cell's next response.
#[derive(Clone, Copy)]
pub(super) struct Waiter {
    pub id: i64,
    /// Whether it is the execute that started the cell.
    pub first: bool,
    since: Instant,
    deadline: Instant,
}

impl Waiter {
    pub fn new(id: i64, first: bool, now: Instant, yield_time_ms: u64) -> Self {
        Self {
            id,
            first,
            since: now,
            deadline: now + Duration::from_millis(yield_time_ms).min(YIELD_TIME_MAX),
        }
    }
}

enum State {
    /// `busy` if the script can go on without an event.
    Running {
        script: Script,
        busy: bool,
    },
    /// The script has ended, and some of its notifications are not yet delivered.
    Delivering {
        error: Option<String>,
        writes: Values,
    },
    /// The result is held until it is collected.
    Finished {
        error: Option<String>,
    },
    Closed,
}

/// What a cell needs from its driver.
#[derive(Clone, Copy)]
pub(super) enum Step {
    /// It ran a slice and may have more to do.
    Ran { busy: bool },
    /// It can do nothing until it changes, or until this time.
    Blocked(Option<Instant>),
}

pub(super) struct Cell {
    session: String,
    id: String,
    call_id: String,
    tools: Vec<Tool>,
    state: State,
    output: Output,
    pub waiter: Option<Waiter>,
    timers: BTreeSet<(Instant, u32)>,
    timer_deadlines: BTreeMap<u32, Instant>,
    /// Answers that the script has yet to see.
    answers: VecDeque<Event>,
    /// Open callbacks: the script's id for a tool call, `None` for a notification.
    callbacks: BTreeMap<i64, Option<u32>>,
    changed: watch::Sender<()>,
}

impl Cell {
    pub fn new(session: String, id: String, request: Execute, script: Script, waiter: Waiter) -> Self {
        Self {
            session,
            id,
            call_id: request.tool_call_id,
            tools: request.enabled_tools,
            state: State::Running { script, busy: true },
            output: Output::default(),
            waiter: Some(waiter),
            timers: BTreeSet::new(),
            timer_deadlines: BTreeMap::new(),
            answers: VecDeque::new(),
            callbacks: BTreeMap::new(),
            changed: watch::Sender::new(()),
        }
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.state, State::Closed)
    }

    pub fn awaits(&self, callback: i64) -> bool {
        self.callbacks.contains_key(&callback)
    }

    /// Signals whenever a message has changed the cell, and ends with it.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Runs the script's next slice, if it has one. `values` are the session's.
    pub fn step(&mut self, peer: &mut Peer, values: &mut Values) -> Step {
        let now = peer.world.now();
        let State::Running { script, busy } = &mut self.state else {
            self.timers.retain(|(deadline, _)| *deadline > now);
            self.finish_if_delivered(peer, values);
            return Step::Blocked(self.timers.first().map(|(deadline, _)| *deadline));
        };
        let event = if *busy {
            let unread = self.waiter.is_none() && self.output.size() > UNREAD_OUTPUT_MAX;
            if unread || self.callbacks.len() >= OPEN_CALLBACKS_MAX {
                return Step::Blocked(None);
            }
            None
        } else if let Some(answer) = self.answers.pop_front() {
            Some(answer)
        } else {
            match self.timers.first().copied() {
                Some((deadline, id)) if deadline <= now => {
                    self.timers.pop_first();
                    self.timer_deadlines.remove(&id);
                    Some(Event::Timer { id })
                }
                next => return Step::Blocked(next.map(|(deadline, _)| deadline)),
            }
        };
        let mut slice = script.run(peer.world.unix_ms(), event);
        *busy = slice.status == Status::Busy;
        let step = Step::Ran { busy: *busy };
        if peer.world.planted("notify-overtakes-yield") {
            slice.effects.sort_by_key(|effect| !matches!(effect, Effect::Notify(_)));
        }
        self.trace_emitted(peer, &slice.effects);
        for effect in slice.effects {
            self.apply(peer, effect);
        }
        if let Status::Finished { error, writes } = slice.status {
            self.state = State::Delivering { error, writes };
            self.cancel_callbacks(peer, |call| call.is_some());
            if !peer.world.planted("timers-keep-cell-alive") {
                self.timers.clear();
            }
            self.finish_if_delivered(peer, values);
        }
        step
    }

    /// Answers the waiter if its yield time has passed. Otherwise returns when it will.
    pub fn check_deadline(&mut self, peer: &Peer) -> Option<Instant> {
        let deadline = self.waiter?.deadline;
        if deadline > peer.world.now() {
            return Some(deadline);
        }
        if matches!(self.state, State::Running { busy: true, .. }) {
            peer.world.mark("cell-yielded-while-busy");
            if self.output.size() > 0 && peer.world.planted("output-starves-control") {
                return None;
            }
        }
        self.respond(peer, None, Response::Yielded);
        None
    }

    pub fn wait(&mut self, peer: &Peer, waiter: Waiter) {
        if self.waiter.is_some() {
            peer.world.mark("cell-second-wait");
            return peer
                .reply(waiter.id, Err(format!("exec cell {} already has an active observer", self.id)));
        }
        self.waiter = Some(waiter);
        self.changed.send_replace(());
        self.hand_over_result(peer);
    }

    /// Drops a wait. The output stays for the next one.
    pub fn cancel_wait(&mut self, peer: &Peer) {
        if let Some(waiter) = self.waiter.take_if(|waiter| !waiter.first) {
            peer.reply(waiter.id, Err("code-mode request cancelled".into()));
        }
    }

    /// Closes the cell, for the terminate request `by` or for a shutdown.
    pub fn terminate(&mut self, peer: &Peer, by: Option<Waiter>) {
        if matches!(self.state, State::Finished { .. }) {
            peer.world.mark("cell-terminated-after-finishing");
            self.waiter = by;
            return self.close_with_result(peer);
        }
        self.cancel_callbacks(peer, |_| true);
        self.respond(peer, by, Response::Terminated);
        if peer.world.planted("closed-notice-skipped") {
            self.state = State::Closed;
            return;
        }
        self.close(peer);
    }

    /// Takes the client's answer to an open callback.
    pub fn answer(
        &mut self,
        peer: &Peer,
        values: &mut Values,
        callback: i64,
        result: Result<Answer, String>,
    ) {
        match (self.callbacks.remove(&callback).flatten(), result) {
            (Some(id), result) => {
                let result = result.and_then(|answer| match answer {
                    Answer::Tool { result } => Ok(result),
                    Answer::Delivered => Err("the client answered a tool call as a notification".into()),
                });
                self.answers.push_back(Event::Answer { id, result });
            }
            (None, Err(reason)) => self.warn_undelivered(peer, &reason),
            (None, Ok(_)) => {}
        }
        self.changed.send_replace(());
        self.finish_if_delivered(peer, values);
    }

    fn apply(&mut self, peer: &mut Peer, effect: Effect) {
        match effect {
            Effect::Text(text) => self.output.push(text, peer.frame_limit()),
            Effect::Yield => self.respond(peer, None, Response::Yielded),
            Effect::Notify(text) => {
                let request =
                    Callback::Notify { call_id: self.call_id.clone(), cell_id: self.id.clone(), text };
                match peer.call(&self.session, request) {
                    Ok(callback) => drop(self.callbacks.insert(callback, None)),
                    Err(error) => self.warn_undelivered(peer, &format!("it {error}")),
                }
            }
            Effect::Call { id, tool, input } => {
                let invocation = Invocation {
                    cell_id: self.id.clone(),
                    runtime_tool_call_id: format!("tool-{id}"),
                    tool_name: self.tools[tool].tool_name.clone(),
                    tool_kind: self.tools[tool].kind,
                    input,
                };
                match peer.call(&self.session, Callback::Tool { invocation }) {
                    Ok(callback) => drop(self.callbacks.insert(callback, Some(id))),
                    Err(error) => {
                        self.answers
                            .push_back(Event::Answer { id, result: Err(format!("the tool call {error}")) });
                    }
                }
            }
            Effect::SetTimer { id, delay } => {
                let deadline = peer.world.now() + delay;
                self.timers.insert((deadline, id));
                self.timer_deadlines.insert(id, deadline);
            }
            Effect::ClearTimer { id } => {
                if let Some(deadline) = self.timer_deadlines.remove(&id) {
                    self.timers.remove(&(deadline, id));
                }
            }
        }
    }

    fn finish_if_delivered(&mut self, peer: &Peer, values: &mut Values) {
        let State::Delivering { error, writes } = &mut self.state else { return };
        if !self.callbacks.is_empty() || !self.timers.is_empty() {
            return;
        }
        if !peer.world.planted("store-per-cell") {
            values.merge(writes);
        }
        self.state = State::Finished { error: error.take() };
        self.hand_over_result(peer);
    }

    fn hand_over_result(&mut self, peer: &Peer) {
        if self.waiter.is_some() {
            self.close_with_result(peer);
        }
    }

    fn close_with_result(&mut self, peer: &Peer) {
        let State::Finished { error } = &mut self.state else { return };
        let error_text = error.take();
        self.respond(peer, None, |report| Response::Result { report, error_text: error_text.clone() });
        self.close(peer);
    }

    /// Answers the waiter and `also`. The output goes to the first of them, so that none is repeated.
    fn respond(&mut self, peer: &Peer, also: Option<Waiter>, response: impl Fn(Report) -> Response) {
        for waiter in [self.waiter.take(), also].into_iter().flatten() {
            let output = if peer.world.planted("yield-keeps-output") {
                self.output.clone()
            } else {
                std::mem::take(&mut self.output)
            };
            let result = output.into_items().ok_or_else(|| peer.too_large()).map(|content_items| {
                let held = peer.world.now() - waiter.since;
                let code_mode_host_duration_ns = held.as_nanos().try_into().unwrap_or(u64::MAX);
                response(Report { cell_id: self.id.clone(), content_items, code_mode_host_duration_ns })
            });
            if waiter.first {
                peer.first_response(waiter.id, result);
            } else {
                peer.reply(
                    waiter.id,
                    result.map(|response| Reply::Waited { outcome: Waited::LiveCell(response) }),
                );
            }
        }
    }

    fn cancel_callbacks(&mut self, peer: &Peer, doomed: impl Fn(Option<u32>) -> bool) {
        for (id, _) in self.callbacks.extract_if(.., |_, call| doomed(*call)) {
            peer.tell(&FromServer::CancelCallback { id });
        }
    }

    fn close(&mut self, peer: &Peer) {
        assert!(!self.is_closed(), "a cell closes once");
        assert!(self.waiter.is_none(), "a cell answers its waiter before it closes");
        assert!(self.callbacks.is_empty(), "a cell cancels its callbacks before it closes");
        self.state = State::Closed;
        peer.tell(&FromServer::Closed { session_id: self.session.clone(), cell_id: self.id.clone() });
    }

    fn warn_undelivered(&self, peer: &Peer, reason: &str) {
        let fields = json!({ "session": self.session, "cell": self.id, "reason": reason });
        peer.world.warn("a notification was not delivered", fields);
    }

    /// A script's `text` is to its server what a write is to a kernel, so it belongs in the trace.
    fn trace_emitted(&self, peer: &Peer, effects: &[Effect]) {
        let texts = effects.iter().filter_map(|effect| match effect {
            Effect::Text(text) => Some(text),
            _ => None,
        });
        if texts.clone().next().is_some() {
            let data =
                json!({ "session": self.session, "cell": self.id, "texts": texts.collect::<Vec<_>>() });
            peer.world.note("cell.emitted", data);
        }
    }
}
