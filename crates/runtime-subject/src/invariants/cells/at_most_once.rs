//! INV-14: nothing with side effects runs twice.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind};

use super::wire::{CellKey, Message, excerpt, is_server, is_stand_in, text};
use super::{Follower, Judging, Seen};

rules! {
    Safety "INV-14" "A script is sent to a server at most once, each of its tool calls reaches the caller at most once, a \
         runtime ends one cell server before it starts another, and an id that was in a response names no other cell of its session.";
    SCRIPT "script" "A script is sent to a server at most once.",
    TOOL_CALL "tool-call" "A tool call reaches the caller at most once.",
    SERVER "server" "A runtime never has two living cell servers, unless it could not signal the first.",
    ID "id" "Ids count from 1, and are reserved in the store before use. One that was in a response names no other cell of its session.",
}

#[derive(Default)]
pub(super) struct AtMostOnce {
    /// For each source text, how many times it was requested and not yet sent.
    unsent: BTreeMap<String, usize>,
    tool_calls: BTreeSet<(CellKey, String)>,
    /// For each tool call id, how many times servers made it and the caller has not seen it.
    unrelayed: BTreeMap<String, usize>,
    /// The session, cell and id of each tool call that the caller has seen.
    relayed: BTreeSet<[String; 3]>,
    /// The method and session of each open request.
    requests: BTreeMap<Arc<str>, (String, String)>,
    /// The cell ids that responses have given, with their sessions.
    given: BTreeSet<(String, String)>,
    /// Each runtime's living server.
    servers: BTreeMap<ProcessId, ProcessId>,
}

/// Uses up one of a count, if any is left.
fn spend(count: Option<&mut usize>) -> bool {
    count.filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}

impl AtMostOnce {
    fn check_ids(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        match &event.kind {
            EventKind::Request { id, method, params } if method.starts_with("cell-") => {
                self.requests.insert(id.clone(), (method.clone(), text(&params["session"]).into()));
            }
            EventKind::Reply { id, result, .. } => match (self.requests.remove(id), result) {
                (Some((method, session)), _) if method == "cell-shutdown" => {
                    self.given.retain(|(of, _)| *of != session)
                }
                (Some((_, session)), Some(result)) if result["live"] != false => {
                    self.given.insert((session, text(&result["cell"]).into()));
                }
                _ => {}
            },
            EventKind::Notice { method, params } if method == "cell/started" => {
                let (session, cell) = (text(&params["session"]), text(&params["cell"]));
                self.relayed.retain(|[of, id, _]| of != session || id != cell);
                let is_ending =
                    self.requests.values().any(|(method, of)| method == "cell-shutdown" && of == session);
                cx.case(ID);
                if !is_ending && self.given.contains(&(session.into(), cell.into())) {
                    return Err(format!(
                        "a new cell of session {session} got the id {cell}, which the caller holds for another"
                    ));
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Follower<Seen<'_>> for AtMostOnce {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        self.check_ids(cx, event)?;
        match &event.kind {
            EventKind::Request { method, params, .. } if method == "cell-execute" => {
                *self.unsent.entry(text(&params["source"]).into()).or_default() += 1;
            }
            EventKind::Callback { method, params, .. } if method == "tool/call" => {
                let (cell, call) = (text(&params["cell"]), text(&params["tool_call"]));
                cx.case(TOOL_CALL);
                let is_new = self.relayed.insert([text(&params["session"]), cell, call].map(Into::into));
                if !is_new || !spend(self.unrelayed.get_mut(call)) {
                    return Err(format!(
                        "{call} of cell {cell} reached the caller more often than the script made it"
                    ));
                }
            }
            EventKind::Spawn { child, .. } if is_server(child) && event.process.runs("runtime") => {
                cx.case(SERVER);
                let was_spared = |first: &ProcessId| {
                    cx.view
                        .life_of(*first, cx.at)
                        .is_some_and(|it| super::lifetime::was_spared(cx.view, it, cx.at))
                };
                if let Some(first) =
                    self.servers.insert(event.process.id, child.id).filter(|it| !was_spared(it))
                {
                    return Err(format!(
                        "the runtime started a second cell server (pid {}) while pid {} was alive, so sessions are split between them",
                        child.id.pid, first.pid
                    ));
                }
            }
            EventKind::Exit { .. } if is_server(&event.process) => {
                self.servers.retain(|_, server| *server != event.process.id)
            }
            _ => {}
        }
        match cx.seen.clone() {
            Some((server, Message::Request { request, .. }))
                if request["method"] == "session/execute" && event.process.runs("runtime") =>
            {
                let source = text(&request["request"]["source"]);
                cx.case(SCRIPT);
                if !spend(self.unsent.get_mut(source)) {
                    return Err(format!(
                        "the script {} was sent again, to the server with pid {}, so its side effects may happen twice",
                        excerpt(source),
                        server.id.pid
                    ));
                }
            }
            Some((server, Message::ToolCall { cell, id })) => {
                *self.unrelayed.entry(id.into()).or_default() += 1;
                cx.case(TOOL_CALL);
                if !self.tool_calls.insert((cell.clone(), id.into())) && !is_stand_in(server) {
                    return Err(format!("the server sent {id} of {cell} twice"));
                }
            }
            _ => {}
        }
        Ok(())
    }
}
