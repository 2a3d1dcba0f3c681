//! The conversation with one cell server: requests out, replies and closed notices in.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use serde_json::json;
use sessim_world::{Either, World};
use tokio::sync::{oneshot, watch};

use super::callbacks::Callbacks;
use super::numbering::Offset;
use crate::cells::Settings;
use crate::cells::framing::Outbox;
use crate::cells::wire::{self, FromServer, Reply, Request, Response, ToServer, Waited};
use crate::{Caller, Error, Result};

#[derive(Clone, PartialEq)]
enum Phase {
    Greeting,
    Ready,
    /// Its input is closed, and it should exit.
    Stopping,
    /// It is to be killed, for this reason.
    Condemned(String),
    /// Nothing more is read from it.
    Ending,
    Gone(String),
}

/// What a request's last reply held.
pub(super) enum Settled {
    Done,
    First(Response),
    Waited(Waited),
}

enum Expecting {
    Opened,
    Started { call_id: String },
    FirstResponse,
    Waited,
    ShutDown,
}

struct OpenRequest {
    session_id: String,
    expecting: Expecting,
    /// The second sender is dropped once the outcome has been taken.
    outcome: oneshot::Sender<(Result<Settled>, oneshot::Sender<()>)>,
}

struct Session {
    /// What our caller calls it.
    name: String,
    offset: Offset,
    live_cells: BTreeSet<(usize, String)>,
}

#[derive(Default)]
struct State {
    last_request: i64,
    last_session: u64,
    requests: BTreeMap<i64, OpenRequest>,
    sessions: BTreeMap<String, Session>,
}

pub(super) struct Connection {
    pub world: World,
    pub outbox: Rc<Outbox>,
    caller: Caller,
    settings: Rc<Settings>,
    phase: watch::Sender<Phase>,
    state: RefCell<State>,
    callbacks: Callbacks,
}

impl Connection {
    pub fn new(world: &World, caller: &Caller, settings: &Rc<Settings>) -> Self {
        let outbox = Rc::new(Outbox::new(settings.frame_limit));
        let hello = ToServer::Hello {
            supported_versions: vec![wire::VERSION],
            required_capabilities: Vec::new(),
            optional_capabilities: Vec::new(),
        };
        let phase = match outbox.send(&hello) {
            Ok(()) => Phase::Greeting,
            Err(error) => Phase::Condemned(format!("cannot be greeted: the hello {error}")),
        };
        Self {
            callbacks: Callbacks::new(world, caller, &outbox),
            world: world.clone(),
            outbox,
            caller: caller.clone(),
            settings: settings.clone(),
            phase: watch::Sender::new(phase),
            state: RefCell::default(),
        }
    }

    /// Whether it can take requests, now or after its hello.
    pub fn is_usable(&self) -> bool {
        matches!(*self.phase.borrow(), Phase::Greeting | Phase::Ready)
    }

    /// Waits for the server's hello.
    pub async fn ready(&self) -> Result<()> {
        let limit = self.settings.hello_timeout;
        if self.world.timeout(limit, self.phase_where(|phase| *phase != Phase::Greeting)).await.is_err() {
            self.condemn(format!("sent no hello within {limit:?}"));
        }
        if self.is_usable() { Ok(()) } else { Err(self.gone().await) }
    }

    /// Opens a session and returns its id on the wire. A server refuses an id that it has seen before.
    pub async fn open(&self, name: &str, offset: Offset) -> Result<String> {
        let session_id = {
            let mut state = self.state.borrow_mut();
            state.last_session += 1;
            let session_id = format!("session-{}", state.last_session);
            state.sessions.insert(
                session_id.clone(),
                Session { name: name.into(), offset, live_cells: BTreeSet::new() },
            );
            session_id
        };
        let opened = self.request(Request::Open { session_id: session_id.clone() }).await;
        if opened.is_err() {
            self.state.borrow_mut().sessions.remove(&session_id);
        }
        opened.map(|_| session_id)
    }

    /// Queues `request` at once, and returns the wait for its outcome.
    pub fn request(&self, request: Request) -> impl Future<Output = Result<Settled>> {
        let (session_id, expecting, yield_time_ms) = match &request {
            Request::Open { session_id } => (session_id, Expecting::Opened, 0),
            Request::Execute { session_id, request } => {
                let expecting = Expecting::Started { call_id: request.tool_call_id.clone() };
                (session_id, expecting, request.yield_time_ms.unwrap_or(wire::YIELD_TIME_MS_DEFAULT))
            }
            Request::Wait { session_id, request } => (session_id, Expecting::Waited, request.yield_time_ms),
            Request::Terminate { session_id, .. } => (session_id, Expecting::Waited, 0),
            Request::Shutdown { session_id } => (session_id, Expecting::ShutDown, 0),
        };
        let limit = Duration::from_millis(yield_time_ms).saturating_add(self.settings.reply_timeout);
        let (outcome, taken) = oneshot::channel();
        let open = OpenRequest { session_id: session_id.clone(), expecting, outcome };
        let mut state = self.state.borrow_mut();
        state.last_request += 1;
        let id = state.last_request;
        let sent = self.outbox.send(&ToServer::Request { id, request });
        if sent.is_ok() {
            state.requests.insert(id, open);
        }
        async move {
            sent.map_err(|error| Error::new("too-large", format!("the request {error}")))?;
            let gone = async {
                let error = self.gone().await;
                if self.world.planted("host-death-leaves-waiters") {
                    std::future::pending::<()>().await;
                }
                error
            };
            match self.world.timeout(limit, self.world.select(taken, gone)).await {
                Ok(Either::Left(Ok((outcome, _taken)))) => outcome,
                Ok(Either::Right(error)) => Err(error),
                Ok(Either::Left(Err(_))) => Err(self.gone().await),
                Err(_) => {
                    self.world.mark("cell-reply-overdue");
                    self.condemn(format!("did not answer within {limit:?}"));
                    Err(self.gone().await)
                }
            }
        }
    }

    /// Closes the server's input and waits for it to exit.
    pub async fn stop(&self) {
        if self.is_usable() {
            self.phase.send_replace(Phase::Stopping);
            self.outbox.close();
        }
        let limit = self.settings.exit_timeout;
        if self.world.timeout(limit, self.gone()).await.is_err() {
            self.condemn(format!("did not exit within {limit:?} of the end of its input"));
            self.gone().await;
        }
    }

    /// Waits until the process is gone, and says why it is.
    pub async fn gone(&self) -> Error {
        match self.phase_where(|phase| matches!(phase, Phase::Gone(_))).await {
            Phase::Gone(message) => Error::new("cell-host-failed", message),
            _ => unreachable!("that is the phase we waited for"),
        }
    }

    /// Waits until the server should be killed, and says what it did.
    pub async fn condemned(&self) -> String {
        match self.phase_where(|phase| matches!(phase, Phase::Condemned(_))).await {
            Phase::Condemned(why) => why,
            _ => unreachable!("that is the phase we waited for"),
        }
    }

    /// Takes no more requests. Returns whether we had asked the server to exit.
    pub fn begin_ending(&self) -> bool {
        self.outbox.close();
        self.phase.send_replace(Phase::Ending) == Phase::Stopping
    }

    /// Tells the caller what died with the server, and fails the open requests.
    pub fn end(&self, message: String) {
        let sessions: Vec<String> = self.state.borrow().sessions.keys().cloned().collect();
        for session_id in sessions {
            if self.close_session(&session_id) > 0 {
                self.world.mark("cell-host-died-with-live-cell");
            }
        }
        self.phase.send_replace(Phase::Gone(message));
    }

    /// Acts on one message. An error says how the server broke the protocol.
    pub async fn receive(&self, message: FromServer) -> Result<(), String> {
        let greeting = *self.phase.borrow() == Phase::Greeting;
        match message {
            FromServer::Ready { selected_version: wire::VERSION, .. } if greeting => {
                self.phase.send_replace(Phase::Ready);
            }
            FromServer::Ready { selected_version, .. } if greeting => {
                return Err(format!("selected version {selected_version}, which we did not offer"));
            }
            FromServer::Ready { .. } => return Err("sent a second hello".into()),
            FromServer::Rejected { reason } => return Err(format!("rejected our hello: {}", json!(reason))),
            _ if greeting => return Err("did not open with its hello".into()),
            FromServer::Reply { id, result } => self.on_reply(id, result.into_result()).await?,
            FromServer::FirstResponse { id, result } => match self.take_request(id)? {
                open @ OpenRequest { expecting: Expecting::FirstResponse, .. } => {
                    settle(open, result.into_result().map(Settled::First)).await;
                }
                _ => {
                    return Err(format!("sent a first response for request {id}, which has started no cell"));
                }
            },
            FromServer::Callback { id, session_id, request } => {
                let state = self.state.borrow();
                let cell = cell_key(request.cell_id());
                match state.sessions.get(&session_id).filter(|session| session.live_cells.contains(&cell)) {
                    Some(session) => self.callbacks.forward(
                        id,
                        &session.name,
                        session.offset.for_caller(&cell.1),
                        request,
                    )?,
                    None => self.callbacks.refuse(id, "that cell is not live"),
                }
            }
            FromServer::CancelCallback { id } => self.callbacks.cancel(id),
            FromServer::Closed { session_id, cell_id } => {
                if let Some(session) = self.state.borrow_mut().sessions.get_mut(&session_id)
                    && session.live_cells.remove(&cell_key(&cell_id))
                {
                    self.announce_closed(session, &cell_id);
                }
            }
        }
        Ok(())
    }

    async fn on_reply(&self, id: i64, result: Result<Reply, String>) -> Result<(), String> {
        let mut open = self.take_request(id)?;
        let settled = match (&open.expecting, result) {
            (Expecting::Started { call_id }, Ok(Reply::Started { cell_id })) => {
                let mut state = self.state.borrow_mut();
                // Codex's server handles requests side by side, so a shutdown can overtake this reply.
                if let Some(session) = state.sessions.get_mut(&open.session_id) {
                    if !session.live_cells.insert(cell_key(&cell_id)) {
                        return Err(format!("started cell {cell_id} twice"));
                    }
                    let cell = session.offset.for_caller(&cell_id);
                    let started = json!({ "session": session.name, "cell": cell, "call_id": call_id });
                    self.caller.notice("cell/started", started);
                }
                open.expecting = Expecting::FirstResponse;
                state.requests.insert(id, open);
                return Ok(());
            }
            (Expecting::Opened, Ok(Reply::Opened { .. })) => Ok(Settled::Done),
            (Expecting::Waited, Ok(Reply::Waited { outcome })) => Ok(Settled::Waited(outcome)),
            (Expecting::ShutDown, result @ (Ok(Reply::ShutDown { .. }) | Err(_))) => {
                if self.close_session(&open.session_id) > 0 {
                    self.world.warn(
                        "the cell host left cells unclosed at shutdown",
                        json!({ "session": open.session_id }),
                    );
                }
                result.map(|_| Settled::Done)
            }
            (_, Err(message)) => Err(message),
            (_, Ok(_)) => return Err(format!("answered request {id} with the wrong kind of reply")),
        };
        settle(open, settled).await;
        Ok(())
    }

    fn take_request(&self, id: i64) -> Result<OpenRequest, String> {
        self.state
            .borrow_mut()
            .requests
            .remove(&id)
            .ok_or_else(|| format!("answered request {id}, which is not open"))
    }

    /// Forgets a session, closing the cells that the server has not. Returns how many those were.
    fn close_session(&self, session_id: &str) -> usize {
        let Some(session) = self.state.borrow_mut().sessions.remove(session_id) else { return 0 };
        for (_, cell) in &session.live_cells {
            self.announce_closed(&session, cell);
        }
        session.live_cells.len()
    }

    fn announce_closed(&self, session: &Session, cell: &str) {
        let (cell, session) = (&session.offset.for_caller(cell), &session.name);
        self.callbacks.cancel_all(session, cell);
        self.caller.notice("cell/closed", json!({ "session": session, "cell": cell }));
    }

    fn condemn(&self, why: String) {
        if self.is_usable() || *self.phase.borrow() == Phase::Stopping {
            self.phase.send_replace(Phase::Condemned(why));
        }
    }

    async fn phase_where(&self, wanted: impl Fn(&Phase) -> bool) -> Phase {
        self.phase.subscribe().wait_for(wanted).await.expect("we hold the sender").clone()
    }
}

/// Hands over an outcome and waits until it is taken, so that our caller hears of things in the
/// order that the server said them.
async fn settle(open: OpenRequest, outcome: Result<Settled, String>) {
    let (taken, dropped) = oneshot::channel();
    let outcome = outcome.map_err(|message| Error::new("cell-refused", message));
    drop(open.outcome.send((outcome, taken)));
    let _ = dropped.await;
}

/// Sorts "9" before "10".
fn cell_key(cell_id: &str) -> (usize, String) {
    (cell_id.len(), cell_id.into())
}
