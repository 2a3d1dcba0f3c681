//! Requests to one child process, and what it sends of its own accord.

use super::message::Message;
use super::reading;
use crate::waiting::until_some;
use crate::{Error, Result, fail};
use serde::Deserialize;
use serde_json::{Value, json};
use sessim_world::process::Child;
use sessim_world::units::show_duration;
use sessim_world::{Either, Instant, World, Writer};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::time::Duration;
use tokio::io::AsyncWriteExt;
use tokio::sync::{Mutex, Notify, oneshot};

/// What becomes of a stdout line that is no message.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Junk {
    /// A line that begins as a frame and is no JSON fails the connection. Any other is skipped.
    SkipText,
    Fail,
    Skip,
}

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub frame_size: usize,
    pub reply_timeout: Duration,
    pub held_frames: usize,
    pub held_size: usize,
    /// How long the last output may take once the child has exited, or its exit once the output has ended.
    pub exit_drain: Duration,
    pub junk: Junk,
}

/// A frame that could not be written in full.
pub(crate) struct Unsent {
    pub error: Error,
    /// The peer may have the whole message all the same.
    pub maybe_delivered: bool,
}

/// How many notifications have come, and their bytes.
#[derive(Clone, Copy, Default)]
struct Tally {
    frames: usize,
    size: usize,
}

struct Open {
    reply: oneshot::Sender<Result<Value, String>>,
    /// For a request that holds notifications back: the tally when it was sent.
    holding_since: Option<Tally>,
}

#[derive(Default)]
struct State {
    last_id: u64,
    open: BTreeMap<u64, Open>,
    holders: usize,
    received: Tally,
    /// Notifications and requests, in the order they came.
    incoming: VecDeque<Message>,
    failure: Option<Error>,
    last_junk: Option<String>,
}

/// The first failure is final: every open and later request gets it.
pub(crate) struct Connection {
    pub(super) world: World,
    pub(super) peer: String,
    pub(super) limits: Limits,
    /// The keys that the peer was given.
    pub(super) secrets: Vec<String>,
    /// The peer has exited or closed its stdout, so the connection fails within `exit_drain`.
    pub(super) is_ending: Cell<bool>,
    stdin: Mutex<Option<Writer>>,
    state: RefCell<State>,
    arrived: Notify,
    failed: Notify,
}

/// A request that has been sent. If it holds notifications back, it does so until it is dropped.
pub(crate) struct Ticket<'a> {
    connection: &'a Connection,
    id: u64,
    method: &'static str,
    holds: bool,
    deadline: Instant,
    reply: oneshot::Receiver<Result<Value, String>>,
}

impl Connection {
    /// Takes the pipes of `child`, which errors call `peer`.
    pub fn start(
        world: &World,
        peer: &str,
        child: &mut Child,
        limits: Limits,
        secrets: Vec<String>,
    ) -> Rc<Self> {
        let connection = Rc::new(Self {
            world: world.clone(),
            peer: peer.to_owned(),
            limits,
            secrets,
            is_ending: Cell::new(false),
            stdin: Mutex::new(child.stdin.take()),
            state: RefCell::default(),
            arrived: Notify::new(),
            failed: Notify::new(),
        });
        reading::start(&connection, child);
        connection
    }

    /// A request for which a refusal is a failure.
    pub async fn call(&self, method: &'static str, params: Value) -> Result<Value> {
        let reply = self.request(method, params, true).await?.reply().await?;
        reply.map_err(|refusal| self.refused(method, &refusal))
    }

    pub fn refused(&self, method: &str, reason: &str) -> Error {
        Error::new("provider-refused", format!("{} refused {method}: {reason}", self.peer))
    }

    /// Refuses params that might not fit a frame once escaped and put in a request.
    pub fn check_fits(&self, params: &Value) -> Result<()> {
        const ENVELOPE: usize = 256;
        self.check_frame_size(params.to_string().len() + ENVELOPE)
    }

    fn check_frame_size(&self, size: usize) -> Result<()> {
        let limit = self.limits.frame_size;
        if size > limit {
            return fail!("too-large", "this needs a frame of {size} bytes, and the limit is {limit}");
        }
        Ok(())
    }

    pub async fn notify(&self, method: &str) -> Result<()> {
        Ok(self.write(&json!({ "method": method }), self.deadline()).await?)
    }

    /// Answers a request of the peer's, with an error if the result cannot be sent.
    pub async fn answer(&self, id: Value, outcome: Result<Value>) {
        let error = match outcome {
            Ok(result) => {
                let message = Value::from_iter([("id", id.clone()), ("result", result)]);
                let Err(unsent) = self.write(&message, self.deadline()).await else { return };
                unsent.error
            }
            Err(error) => error,
        };
        let message = json!({ "id": id, "error": { "code": -32603, "message": error.message } });
        if let Err(unsent) = self.write(&message, self.deadline()).await {
            self.fail(unsent.error);
        }
    }

    /// Requests are never held back, since the peer may need their answers before it can reply.
    /// An error is the connection's failure or close, once all that came before has been handed over.
    pub async fn next(&self) -> Result<Message> {
        until_some(&self.arrived, || self.state.borrow_mut().next()).await
    }

    /// Whether notifications wait for the reply to a request.
    pub fn is_holding(&self) -> bool {
        self.state.borrow().holders > 0
    }

    pub fn failure(&self) -> Option<Error> {
        self.state.borrow().failure.clone()
    }

    pub async fn closed(&self) -> Error {
        until_some(&self.failed, || self.failure()).await
    }

    /// Fails the connection, unless it has failed already. Returns the first failure.
    pub fn fail(&self, error: Error) -> Error {
        let mut state = self.state.borrow_mut();
        state.open.clear();
        state.incoming.retain(|message| !message.is_request());
        self.arrived.notify_waiters();
        self.failed.notify_waiters();
        state.failure.get_or_insert(error).clone()
    }

    /// Fails the connection and closes the peer's stdin.
    pub async fn close(&self, reason: Error) {
        self.fail(reason);
        self.stdin.lock().await.take();
    }

    /// Fails the connection because of what the peer did: `what` follows its name.
    pub fn blame(&self, code: &str, what: &str) -> Error {
        let junk = self.state.borrow().last_junk.clone();
        let junk = junk.map(|line| format!("; the last stdout line that was skipped: {line}"));
        self.fail(Error::new(code, format!("{} {what}{}", self.peer, junk.unwrap_or_default())))
    }

    pub(super) fn skipped(&self, line: String) {
        self.world.mark("junk-skipped");
        self.world.warn("skipped stdout noise", json!({ "provider": self.peer, "line": line }));
        self.state.borrow_mut().last_junk = Some(line);
    }

    pub(super) fn receive(&self, mut message: Message, size: usize) -> Result<()> {
        message.redact_errors(&self.secrets);
        let mut state = self.state.borrow_mut();
        match message {
            _ if state.failure.is_some() => {}
            Message::Reply { id, outcome } => {
                // A reply that nobody waits for is a late one, or a second one.
                if let Some(open) = id.as_u64().and_then(|id| state.open.remove(&id)) {
                    let _ = open.reply.send(outcome);
                }
            }
            Message::Request { .. } => state.incoming.push_back(message),
            Message::Notification { .. } => {
                state.received.frames += 1;
                state.received.size += size;
                if let Some(limit) = self.passed_holding_limit(&state) {
                    drop(state);
                    let what = format!("sent more than {limit} of notifications ahead of a reply");
                    return Err(self.blame("backlog", &what));
                }
                state.incoming.push_back(message);
            }
        }
        self.arrived.notify_waiters();
        Ok(())
    }

    fn passed_holding_limit(&self, state: &State) -> Option<String> {
        let since = state.open.values().find_map(|open| open.holding_since)?;
        let Limits { held_frames, held_size, .. } = self.limits;
        self.world.mark("notification-held-back");
        if state.received.frames - since.frames > held_frames {
            return Some(format!("{held_frames} frames"));
        }
        (state.received.size - since.size > held_size).then(|| format!("{held_size} bytes"))
    }

    /// Sends a request. If it `holds`, notifications are held back from now until its reply has been
    /// taken, so that they are always handled after it, in whichever order the two came.
    pub async fn request(
        &self,
        method: &'static str,
        params: Value,
        holds: bool,
    ) -> Result<Ticket<'_>, Unsent> {
        let (sender, reply) = oneshot::channel();
        let id = {
            let mut state = self.state.borrow_mut();
            state.last_id += 1;
            state.holders += usize::from(holds);
            let (id, holding_since) = (state.last_id, holds.then_some(state.received));
            state.open.insert(id, Open { reply: sender, holding_since });
            id
        };
        let ticket = Ticket { connection: self, id, method, holds, deadline: self.deadline(), reply };
        let message = Value::from_iter([("id", id.into()), ("method", method.into()), ("params", params)]);
        self.write(&message, ticket.deadline).await?;
        Ok(ticket)
    }

    /// A write that is given up fails the connection, so no frame ever follows half of another.
    async fn write(&self, message: &Value, deadline: Instant) -> Result<(), Unsent> {
        let mut frame = serde_json::to_vec(&message).unwrap_or_default();
        self.check_frame_size(frame.len()).map_err(|error| Unsent { error, maybe_delivered: false })?;
        frame.push(b'\n');
        let mut rest = frame.as_slice();
        let writing = async {
            let mut stdin = self.stdin.lock().await;
            let Some(pipe) = stdin.as_mut().filter(|_| self.failure().is_none()) else {
                return std::future::pending().await;
            };
            let written = pipe.write_all_buf(&mut rest).await;
            if written.is_err() {
                *stdin = None;
            }
            written
        };
        let error = match self.world.timeout_at(deadline, self.world.select(writing, self.closed())).await {
            Ok(Either::Left(Ok(()))) => return Ok(()),
            Ok(Either::Right(failure)) => failure,
            Ok(Either::Left(Err(error))) => {
                // If it is exiting, its status and last words say more than the broken pipe does.
                let _ = self.world.timeout(self.limits.exit_drain, self.closed()).await;
                if self.is_ending.get() {
                    self.closed().await;
                }
                self.blame("provider-exited", &format!("stopped reading its stdin: {error}"))
            }
            Err(_) => self.timed_out("did not read its stdin"),
        };
        // A peer may act on a last line that lacks only its newline.
        Err(Unsent { error, maybe_delivered: rest.len() <= 1 })
    }

    fn deadline(&self) -> Instant {
        self.world.now() + self.limits.reply_timeout
    }

    fn timed_out(&self, what: &str) -> Error {
        self.blame("timeout", &format!("{what} within {}", show_duration(self.limits.reply_timeout)))
    }
}

impl State {
    fn next(&mut self) -> Option<Result<Message>> {
        if self.holders > 0 {
            return self.incoming.remove(self.incoming.iter().position(Message::is_request)?).map(Ok);
        }
        self.incoming.pop_front().map(Ok).or_else(|| self.failure.clone().map(Err))
    }
}

impl Ticket<'_> {
    /// The peer's result or refusal. An error means that neither came.
    pub async fn reply(mut self) -> Result<Result<Value, String>> {
        let connection = self.connection;
        match connection.world.timeout_at(self.deadline, &mut self.reply).await {
            Ok(Ok(outcome)) => Ok(outcome),
            Ok(Err(_)) => Err(connection.closed().await),
            Err(_) => Err(connection.timed_out(&format!("did not answer {}", self.method))),
        }
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        let mut state = self.connection.state.borrow_mut();
        state.open.remove(&self.id);
        assert!(state.holders > 0 || !self.holds, "a ticket that holds was counted");
        state.holders -= usize::from(self.holds);
        self.connection.arrived.notify_waiters();
    }
}

impl From<Unsent> for Error {
    fn from(unsent: Unsent) -> Self {
        unsent.error
    }
}
