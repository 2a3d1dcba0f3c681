//! The runtime's side: one server for all sessions, started on demand and replaced when it dies.

mod callbacks;
mod connection;
mod numbering;
mod process;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use sessim_world::World;
use tokio::sync::Mutex;

use super::Settings;
use super::wire::{Execute, Request, Response, Wait, Waited};
use crate::waiting::Counter;
use crate::{Caller, Result, Store, fail};
use connection::{Connection, Settled};
use numbering::{Numbering, Offset};

/// A session's id on the wire, once it is open. Locked while it opens or shuts down.
type Session = Rc<Mutex<Option<(String, Offset)>>>;

/// A server process and the sessions that use it, by our caller's names.
struct Server {
    connection: Rc<Connection>,
    sessions: RefCell<BTreeMap<String, Session>>,
}

pub(super) struct Client {
    world: World,
    caller: Caller,
    settings: Rc<Settings>,
    /// The latest server, which may have died.
    server: RefCell<Option<Rc<Server>>>,
    replacing: Mutex<()>,
    open_requests: Counter,
    numbering: Numbering,
}

impl Client {
    pub fn new(world: &World, caller: &Caller, store: &Rc<Store>, settings: Settings) -> Self {
        Self {
            world: world.clone(),
            caller: caller.clone(),
            settings: Rc::new(settings),
            server: RefCell::default(),
            replacing: Mutex::new(()),
            open_requests: Counter::default(),
            numbering: Numbering::new(store),
        }
    }

    pub async fn execute(&self, session: &str, request: Execute) -> Result<Response> {
        let _admission = self.admit()?;
        if self.world.planted("execute-retried-after-crash") {
            match self.execute_once(session, request.clone()).await {
                Err(error) if error.code == "cell-host-failed" => {}
                outcome => return outcome,
            }
        }
        self.execute_once(session, request).await
    }

    pub async fn wait(&self, session: &str, request: Wait) -> Result<Waited> {
        let Wait { cell_id, yield_time_ms } = request;
        let wait =
            |session_id, cell_id| Request::Wait { session_id, request: Wait { cell_id, yield_time_ms } };
        self.observe(session, cell_id, wait).await
    }

    pub async fn terminate(&self, session: &str, cell_id: String) -> Result<Waited> {
        self.observe(session, cell_id, |session_id, cell_id| Request::Terminate { session_id, cell_id }).await
    }

    /// Closes the session's cells and forgets its values. The last session takes the server with it.
    pub async fn shut_down(&self, name: &str) -> Result<()> {
        let _admission = self.admit()?;
        let Some((server, session)) = self.find(name).await else { return Ok(()) };
        let mut session_id = session.lock().await;
        let outcome = match session_id.take() {
            Some((session_id, _)) => {
                let closed = server.connection.request(Request::Shutdown { session_id }).await;
                closed.map(|_| self.numbering.forget(name))
            }
            None => Ok(()),
        };
        drop(session_id);
        drop(session);
        server.release(name).await;
        outcome
    }

    /// Stops the server, if one runs.
    pub async fn stop(&self) {
        let _replacing = self.replacing.lock().await;
        let server = self.server.borrow().clone();
        if let Some(server) = server {
            server.connection.stop().await;
        }
    }

    async fn execute_once(&self, name: &str, request: Execute) -> Result<Response> {
        let server = self.usable_server().await?;
        let session = server.sessions.borrow_mut().entry(name.into()).or_default().clone();
        server.connection.ready().await?;
        let mut opened = session.lock().await;
        let (session_id, offset) = match opened.clone() {
            Some(open) => open,
            None => {
                let offset = self.numbering.open(name).await?;
                opened.insert((server.connection.open(name, offset).await?, offset)).clone()
            }
        };
        self.numbering.reserve(name).await?;
        let outcome = server.connection.request(Request::Execute { session_id, request });
        drop(opened);
        drop(session);
        match outcome.await? {
            Settled::First(response) => Ok(self.give(name, offset, response)),
            _ => unreachable!("the connection checks the kind of each reply"),
        }
    }

    fn give(&self, name: &str, offset: Offset, mut response: Response) -> Response {
        let id = response.cell_id_mut();
        *id = offset.for_caller(id);
        self.numbering.gave(name, id);
        response
    }

    async fn observe(
        &self,
        name: &str,
        cell_id: String,
        request: impl FnOnce(String, String) -> Request,
    ) -> Result<Waited> {
        let _admission = self.admit()?;
        let Some((server, session)) = self.find(name).await else { return Ok(Waited::missing(cell_id)) };
        let opened = session.lock().await;
        let outcome = opened.clone().and_then(|(session_id, offset)| {
            Some((server.connection.request(request(session_id, offset.for_server(&cell_id)?)), offset))
        });
        drop(opened);
        drop(session);
        let Some((outcome, offset)) = outcome else {
            server.release(name).await;
            return Ok(Waited::missing(cell_id));
        };
        match outcome.await? {
            Settled::Waited(Waited::LiveCell(response)) => {
                Ok(Waited::LiveCell(self.give(name, offset, response)))
            }
            Settled::Waited(Waited::MissingCell(_)) => Ok(Waited::missing(cell_id)),
            _ => unreachable!("the connection checks the kind of each reply"),
        }
    }

    /// The session on a living server. A dying server is waited out, so that its closed notices come first.
    async fn find(&self, name: &str) -> Option<(Rc<Server>, Session)> {
        let server = self.server.borrow().clone()?;
        if !server.connection.is_usable() {
            server.connection.gone().await;
            return None;
        }
        let session = server.sessions.borrow().get(name)?.clone();
        Some((server, session))
    }

    /// The living server, or a new one once the last is gone.
    async fn usable_server(&self) -> Result<Rc<Server>> {
        let mut replacing = Some(self.replacing.lock().await);
        let latest = self.server.borrow().clone();
        if let Some(server) = latest {
            if server.connection.is_usable() || self.world.planted("dead-host-reused") {
                return Ok(server);
            }
            server.connection.gone().await;
            self.world.mark("cell-host-replaced");
            if self.world.planted("respawn-not-serialised") {
                replacing.take();
                self.world.yield_now().await;
            }
        }
        let connection = process::spawn(&self.world, &self.caller, &self.settings).await?;
        let server = Rc::new(Server { connection, sessions: RefCell::default() });
        self.server.replace(Some(server.clone()));
        Ok(server)
    }

    /// A place among the open requests, until it is dropped.
    fn admit(&self) -> Result<Rc<()>> {
        let most = self.settings.open_requests;
        if self.open_requests.count() >= most {
            self.world.mark("cell-too-many-requests");
            return fail!("too-many-requests", "{most} requests to the cell host are already open");
        }
        Ok(self.open_requests.enter())
    }
}

impl Server {
    /// Forgets a session that is closed and that no request is about to open, and stops an unused server.
    async fn release(&self, name: &str) {
        let unused = |session: &Session| {
            Rc::strong_count(session) == 1 && session.try_lock().is_ok_and(|id| id.is_none())
        };
        self.sessions.borrow_mut().retain(|key, session| key != name || !unused(session));
        if self.sessions.borrow().is_empty() {
            self.connection.stop().await;
        }
    }
}
