//! INV-13: every cell is closed, once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use sessim_world::trace::{Event, EventKind, Phase};

use super::wire::{CellKey, Message, is_server, is_stand_in, text};
use super::{Follower, Judging, Seen};

rules! {
    Liveness "INV-13" "Every cell that started gets exactly one closed notice, at the latest when its session is shut down or its \
         server dies, unless the runtime crashes first.";
    BY_SERVER "by-server" "The server closes each cell once, at the latest when its session is shut down.",
    FOR_CALLER "for-caller" "The caller hears so once and at that time, also if the server dies.",
}

struct Live {
    server_died: bool,
    /// The shutdown requests made for its session since it started.
    shutdowns: Vec<Arc<str>>,
}

#[derive(Default)]
pub(super) struct CellsClosed {
    live_in_server: BTreeSet<CellKey>,
    /// By the caller's session name and cell id.
    live_for_caller: BTreeMap<(String, String), Live>,
    servers_alive: usize,
    runtime_alive: bool,
}

impl Follower<Seen<'_>> for CellsClosed {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        self.check_server(cx)?;
        self.check_runtime(cx, event)
    }
}

impl CellsClosed {
    fn check_server(&mut self, cx: &Judging) -> Result<(), String> {
        let Some((_, message)) = cx.seen.clone().filter(|(server, _)| !is_stand_in(server)) else {
            return Ok(());
        };
        if matches!(message, Message::Closed { .. } | Message::ShutDown { .. }) {
            cx.case(BY_SERVER);
        }
        match message {
            Message::Started { cell, .. } => drop(self.live_in_server.insert(cell)),
            Message::Closed { cell } if !self.live_in_server.remove(&cell) => {
                return Err(format!("the server sent a second closed notice for {cell}"));
            }
            Message::ShutDown { session } => {
                if let Some(cell) = self.live_in_server.iter().find(|cell| cell.session == session) {
                    return Err(format!(
                        "the server shut {} down and never sent a closed notice for {cell}",
                        session.id
                    ));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn check_runtime(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        match &event.kind {
            EventKind::Spawn { child, .. } if child.runs("runtime") => {
                self.runtime_alive = true;
                self.live_for_caller.clear();
            }
            EventKind::Exit { .. } if event.process.runs("runtime") => self.runtime_alive = false,
            EventKind::Spawn { child, .. } if is_server(child) => self.servers_alive += 1,
            EventKind::Exit { .. } if is_server(&event.process) => {
                self.servers_alive = self.servers_alive.saturating_sub(1);
                // With another alive, this may have been an earlier runtime's.
                if self.servers_alive == 0 {
                    self.live_for_caller.values_mut().for_each(|cell| cell.server_died = true);
                }
            }
            EventKind::Notice { method, params } if method == "cell/started" || method == "cell/closed" => {
                let (session, cell) = (text(&params["session"]), text(&params["cell"]));
                cx.case(FOR_CALLER);
                let was_live = self.live_for_caller.remove(&(session.into(), cell.into())).is_some();
                match (method == "cell/started", was_live) {
                    (true, true) => {
                        return Err(format!(
                            "cell {cell} of session {session} started again with no closed notice between"
                        ));
                    }
                    (false, false) => {
                        return Err(format!(
                            "cell {cell} of session {session} got a closed notice while it was not live"
                        ));
                    }
                    (true, false) => {
                        let live = Live { server_died: self.servers_alive == 0, shutdowns: Vec::new() };
                        self.live_for_caller.insert((session.into(), cell.into()), live);
                    }
                    (false, true) => {}
                }
            }
            EventKind::Request { id, method, params } if method == "cell-shutdown" => {
                let of_session = self
                    .live_for_caller
                    .iter_mut()
                    .filter(|((session, _), _)| params["session"] == **session);
                of_session.for_each(|(_, cell)| cell.shutdowns.push(id.clone()));
            }
            EventKind::Reply { id, method, result: Some(_), .. } if method == "cell-shutdown" => {
                return self.none_live(cx, |cell| cell.shutdowns.contains(id), "its session was shut down");
            }
            EventKind::Phase { phase: Phase::Shutdown } if self.runtime_alive => {
                return self.none_live(cx, |cell| cell.server_died, "its server died");
            }
            _ => {}
        }
        Ok(())
    }

    fn none_live(&self, cx: &Judging, overdue: impl Fn(&Live) -> bool, although: &str) -> Result<(), String> {
        cx.case(FOR_CALLER);
        match self.live_for_caller.iter().find(|(_, cell)| overdue(cell)) {
            Some(((session, cell), _)) => {
                Err(format!("cell {cell} of session {session} has no closed notice, although {although}"))
            }
            None => Ok(()),
        }
    }
}
