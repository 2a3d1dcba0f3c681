//! Reads the code-mode protocol out of the trace, for the checkers beside it.

use std::collections::BTreeMap;
use std::fmt;

use crate::invariants::view::NEVER;
pub(super) use crate::invariants::view::text;
use serde_json::Value;
use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind, Label, Stream};

const SERVER: &str = "cell-host";
/// What a frame may take beside the texts that it carries.
pub(super) const ENVELOPE_SIZE_MAX: usize = 400;

/// Whether this is the process in the cell server's place, whatever runs there.
pub(super) fn is_server(process: &Label) -> bool {
    process.name == SERVER
}

/// Whether it is our server, which traces what scripts emit.
pub(super) fn is_our_server(process: &Label) -> bool {
    process.runs(SERVER)
}

/// A puppet in the server's place breaks the protocol on purpose.
pub(super) fn is_stand_in(process: &Label) -> bool {
    process.program.is_some() && !is_our_server(process)
}

/// A session as one server knows it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SessionKey {
    pub server: ProcessId,
    pub id: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CellKey {
    pub session: SessionKey,
    pub id: String,
}

impl CellKey {
    pub fn new(server: ProcessId, session: &Value, cell: &Value) -> Self {
        Self { session: SessionKey { server, id: text(session).into() }, id: text(cell).into() }
    }
}

impl fmt::Display for CellKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cell {} of {} (server pid {})", self.id, self.session.id, self.session.server.pid)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending<'a> {
    Yielded,
    Terminated,
    Result { error: Option<&'a str> },
}

#[derive(Clone)]
pub(super) enum Message<'a> {
    /// To the server. `request` holds `method` and the rest.
    Request {
        request: &'a Value,
    },
    Started {
        cell: CellKey,
        source: &'a str,
    },
    Response {
        cell: CellKey,
        ending: Ending<'a>,
        items: &'a [Value],
    },
    /// An error in place of a response that did not fit in a frame.
    TooLarge {
        cell: CellKey,
    },
    ToolCall {
        cell: CellKey,
        id: &'a str,
    },
    Notification {
        cell: CellKey,
        text: &'a str,
    },
    Closed {
        cell: CellKey,
    },
    ShutDown {
        session: SessionKey,
    },
}

/// A request to a server, and what came of it.
pub(super) struct Operation<'a> {
    pub server: ProcessId,
    pub at: usize,
    pub method: &'a str,
    pub request: &'a Value,
    pub session: &'a Value,
    /// The cell that it named, or started.
    pub cell: &'a Value,
    pub started: usize,
    pub answered: usize,
    pub refusal: Option<&'a str>,
    /// A live cell's response.
    pub response: Option<(Ending<'a>, &'a [Value])>,
}

impl Operation<'_> {
    pub fn is_about(&self, session: &Value, cell: &Value) -> bool {
        self.session == session && self.cell == cell && !cell.is_null()
    }
}

/// Pairs replies with requests, since a reply does not name its session.
#[derive(Default)]
pub(super) struct Wire<'a> {
    pub operations: Vec<Operation<'a>>,
    open: BTreeMap<(ProcessId, i64), usize>,
}

impl<'a> Wire<'a> {
    /// The server whose pipe `event` is a frame of, and what the frame says.
    pub fn read(&mut self, at: usize, event: &'a Event) -> Option<(&'a Label, Message<'a>)> {
        let EventKind::Frame { frame } = &event.kind else { return None };
        let (owner, json) = (&*frame.pipe.owner, frame.json.as_deref()?);
        if !is_server(owner) {
            return None;
        }
        let (server, request) = (owner.id, &json["request"]);
        let message = match (frame.pipe.stream, text(&json["type"])) {
            (Stream::Stdin, "operation/request") => {
                self.open.insert((server, json["id"].as_i64()?), self.operations.len());
                self.operations.push(Operation {
                    server,
                    at,
                    method: text(&request["method"]),
                    request,
                    session: &request["sessionId"],
                    cell: request.get("cellId").unwrap_or(&request["request"]["cell_id"]),
                    started: NEVER,
                    answered: NEVER,
                    refusal: None,
                    response: None,
                });
                Message::Request { request }
            }
            (Stream::Stdout, "operation/response" | "execute/initialResponse") => {
                self.answer(at, (server, json["id"].as_i64()?), &json["result"])?
            }
            (Stream::Stdout, "delegate/request") => match request.get("invocation") {
                Some(call) => Message::ToolCall {
                    cell: CellKey::new(server, &json["sessionId"], &call["cell_id"]),
                    id: text(&call["runtime_tool_call_id"]),
                },
                None => Message::Notification {
                    cell: CellKey::new(server, &json["sessionId"], &request["cellId"]),
                    text: text(&request["text"]),
                },
            },
            (Stream::Stdout, "cell/closed") => {
                Message::Closed { cell: CellKey::new(server, &json["sessionId"], &json["cellId"]) }
            }
            _ => return None,
        };
        Some((owner, message))
    }

    fn answer(&mut self, at: usize, key: (ProcessId, i64), result: &'a Value) -> Option<Message<'a>> {
        let (server, value) = (key.0, &result["value"]);
        let open = &mut self.operations[*self.open.get(&key)?];
        if value["type"] == "execution/started" {
            (open.cell, open.started) = (&value["cellId"], at);
            let source = text(&open.request["request"]["source"]);
            return Some(Message::Started { cell: CellKey::new(server, open.session, open.cell), source });
        }
        self.open.remove(&key);
        (open.answered, open.refusal) = (at, result["message"].as_str());
        if let Some(error) = open.refusal {
            let cell = CellKey::new(server, open.session, open.cell);
            return error.contains("frame").then_some(Message::TooLarge { cell });
        }
        let response = match text(&value["type"]) {
            "session/closed" => {
                return Some(Message::ShutDown {
                    session: SessionKey { server, id: text(open.session).into() },
                });
            }
            "wait/completed" => value["outcome"].get("LiveCell")?,
            _ => value,
        };
        let (kind, report) = response.as_object()?.iter().next()?;
        let ending = match kind.as_str() {
            "Yielded" => Ending::Yielded,
            "Terminated" => Ending::Terminated,
            "Result" => Ending::Result { error: report["error_text"].as_str() },
            _ => return None,
        };
        let (cell, items) =
            (CellKey::new(server, open.session, &report["cell_id"]), report["content_items"].as_array()?);
        open.response = Some((ending, items));
        Some(Message::Response { cell, ending, items })
    }
}

/// The start of `text`, quoted.
pub(super) fn excerpt(text: &str) -> String {
    format!("{:?}", sessim_wire::text::shorten(text, 60, 0))
}
