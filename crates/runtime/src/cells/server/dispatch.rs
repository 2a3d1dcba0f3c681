//! The server's sessions, and which cell each message is for.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use sessim_world::World;

use super::cell::{Cell, Waiter};
use super::peer::Peer;
use crate::cells::framing::Outbox;
use crate::cells::script::{self, Program, Script, Values};
use crate::cells::wire::{self, Execute, Reply, Request, ToServer, Waited};

/// It is repeated in every callback and closed notice.
const SESSION_ID_BYTES_MAX: usize = 1024;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CellKey {
    session: String,
    number: u64,
}

#[derive(Default)]
struct Session {
    values: Values,
    last_cell: u64,
}

pub(super) struct Server {
    peer: Peer,
    sessions: BTreeMap<String, Session>,
    /// An id is never opened twice, so a late message cannot be taken for the new session's.
    shut_down: BTreeSet<String>,
    cells: BTreeMap<CellKey, Cell>,
    live_cells_max: usize,
}

impl Server {
    pub fn new(world: &World, outbox: &Rc<Outbox>, live_cells_max: usize) -> Self {
        Self {
            peer: Peer::new(world, outbox),
            sessions: BTreeMap::new(),
            shut_down: BTreeSet::new(),
            cells: BTreeMap::new(),
            live_cells_max,
        }
    }

    /// Returns the cell that `message` started, if any. An error ends the connection.
    pub fn handle(&mut self, message: ToServer) -> Result<Option<CellKey>, String> {
        match message {
            ToServer::Hello { .. } => return Err("the client sent a second hello".into()),
            ToServer::Request { id, .. } if self.waiting(id).is_some() => {
                return Err(format!("the client reused the id of open request {id}"));
            }
            ToServer::Request { id, request } => {
                return Ok(self.serve(id, request).unwrap_or_else(|why| {
                    self.peer.reply(id, Err(why));
                    None
                }));
            }
            ToServer::Cancel { id } => {
                if let Some(key) = self.waiting(id) {
                    self.with_cell(&key, |cell, peer, _| cell.cancel_wait(peer));
                }
            }
            ToServer::Answer { id, result } => match self.find(|cell| cell.awaits(id)) {
                Some(key) => {
                    self.with_cell(&key, |cell, peer, values| {
                        cell.answer(peer, values, id, result.into_result())
                    });
                }
                None => self.peer.world.mark("cell-answer-crossed-cancel"),
            },
        }
        Ok(None)
    }

    /// Acts on a live cell, given its session's values, and forgets it if that closed it.
    pub fn with_cell<T>(
        &mut self,
        key: &CellKey,
        act: impl FnOnce(&mut Cell, &mut Peer, &mut Values) -> T,
    ) -> Option<T> {
        let cell = self.cells.get_mut(key)?;
        let outcome = act(cell, &mut self.peer, &mut self.sessions.get_mut(&key.session)?.values);
        if cell.is_closed() {
            self.cells.remove(key);
        }
        Some(outcome)
    }

    /// Ends every script without a word, since the client is gone.
    pub fn abandon(&mut self) {
        self.cells.clear();
    }

    fn serve(&mut self, id: i64, request: Request) -> Result<Option<CellKey>, String> {
        let now = self.peer.world.now();
        match request {
            Request::Open { session_id } => self.open(id, session_id)?,
            Request::Execute { session_id, request } => {
                return self.execute(id, session_id, request).map(Some);
            }
            Request::Wait { session_id, request } => {
                let waiter = Waiter::new(id, false, now, request.yield_time_ms);
                self.observe(id, session_id, request.cell_id, |cell, peer| cell.wait(peer, waiter))?;
            }
            Request::Terminate { session_id, cell_id } => {
                let waiter = Waiter::new(id, false, now, 0);
                self.observe(id, session_id, cell_id, |cell, peer| cell.terminate(peer, Some(waiter)))?;
            }
            Request::Shutdown { session_id } => self.shut_down(id, session_id)?,
        }
        Ok(None)
    }

    fn open(&mut self, id: i64, session_id: String) -> Result<(), String> {
        if session_id.len() > SESSION_ID_BYTES_MAX {
            return Err(format!("a session ID has at most {SESSION_ID_BYTES_MAX} bytes"));
        }
        if self.sessions.contains_key(&session_id) {
            return Err(format!("code-mode session ID `{session_id}` is already open"));
        }
        if self.shut_down.contains(&session_id) {
            return Err(format!("code-mode session ID `{session_id}` was reused"));
        }
        self.sessions.insert(session_id.clone(), Session::default());
        self.peer.reply(id, Ok(Reply::Opened { session_id }));
        Ok(())
    }

    fn execute(&mut self, id: i64, session_id: String, mut request: Execute) -> Result<CellKey, String> {
        let session = self.sessions.get_mut(&session_id).ok_or_else(|| unknown(&session_id))?;
        let world = &self.peer.world;
        if self.cells.len() >= self.live_cells_max {
            world.mark("cell-too-many-cells");
            return Err("code-mode host has too many active cells".into());
        }
        let tool = |tool: &wire::Tool| script::Tool {
            name: tool.name.clone(),
            description: tool.description.clone(),
        };
        let program = Program {
            source: std::mem::take(&mut request.source),
            tools: request.enabled_tools.iter().map(tool).collect(),
            values: session.values.clone(),
            seed: world.random(),
        };
        let script = Script::new(program).map_err(|error| format!("no stack for the script: {error}"))?;
        session.last_cell += 1;
        let cell_id = session.last_cell.to_string();
        self.peer.reply(id, Ok(Reply::Started { cell_id: cell_id.clone() }));
        let waiter =
            Waiter::new(id, true, world.now(), request.yield_time_ms.unwrap_or(wire::YIELD_TIME_MS_DEFAULT));
        let key = CellKey { session: session_id.clone(), number: session.last_cell };
        self.cells.insert(key.clone(), Cell::new(session_id, cell_id, request, script, waiter));
        Ok(key)
    }

    /// Passes a wait or a terminate to its cell, or answers that there is none.
    fn observe(
        &mut self,
        id: i64,
        session: String,
        cell_id: String,
        act: impl FnOnce(&mut Cell, &Peer),
    ) -> Result<(), String> {
        if !self.sessions.contains_key(&session) {
            return Err(unknown(&session));
        }
        // Ids are text, so "01" is not cell 1.
        let number = cell_id.parse::<u64>().ok().filter(|number| number.to_string() == cell_id);
        let found = number
            .and_then(|number| self.with_cell(&CellKey { session, number }, |cell, peer, _| act(cell, peer)));
        if found.is_none() {
            self.peer.reply(id, Ok(Reply::Waited { outcome: Waited::missing(cell_id) }));
        }
        Ok(())
    }

    fn shut_down(&mut self, id: i64, session_id: String) -> Result<(), String> {
        self.sessions.remove(&session_id).ok_or_else(|| unknown(&session_id))?;
        for (_, mut cell) in self.cells.extract_if(.., |key, _| key.session == session_id) {
            self.peer.world.mark("cell-shutdown-with-live-cell");
            cell.terminate(&self.peer, None);
        }
        self.shut_down.insert(session_id.clone());
        self.peer.reply(id, Ok(Reply::ShutDown { session_id }));
        Ok(())
    }

    fn waiting(&self, request: i64) -> Option<CellKey> {
        self.find(|cell| cell.waiter.is_some_and(|waiter| waiter.id == request))
    }

    fn find(&self, wanted: impl Fn(&Cell) -> bool) -> Option<CellKey> {
        self.cells.iter().find(|(_, cell)| wanted(cell)).map(|(key, _)| key.clone())
    }
}

fn unknown(session: &str) -> String {
    format!("unknown code-mode session {session}")
}
