//! Reads the code-mode protocol out of the trace, for the checkers beside it.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;
use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind, Label, Stream};

const SERVER: &str = "cell-host";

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

pub(super) enum Message<'a> {
    /// To the server. `request` holds `method` and the rest.
    Request {
        id: i64,
        request: &'a Value,
    },
    Started {
        cell: CellKey,
        source: String,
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

struct Open {
    session: Value,
    cell: Value,
    source: String,
}

/// Pairs replies with requests, since a reply does not name its session.
#[derive(Default)]
pub(super) struct Wire {
    open: BTreeMap<(ProcessId, i64), Open>,
}

impl Wire {
    /// The server whose pipe `event` is a frame of, and what the frame says.
    pub fn read<'a>(&mut self, event: &'a Event) -> Option<(&'a Label, Message<'a>)> {
        let EventKind::Frame { frame } = &event.kind else { return None };
        let (owner, json) = (&*frame.pipe.owner, frame.json.as_deref()?);
        if !is_server(owner) {
            return None;
        }
        let (server, request) = (owner.id, &json["request"]);
        let message = match (frame.pipe.stream, text(&json["type"])) {
            (Stream::Stdin, "operation/request") => {
                let cell = request.get("cellId").unwrap_or(&request["request"]["cell_id"]).clone();
                let source = text(&request["request"]["source"]).into();
                let id = json["id"].as_i64()?;
                self.open.insert((server, id), Open { session: request["sessionId"].clone(), cell, source });
                Message::Request { id, request }
            }
            (Stream::Stdout, "operation/response" | "execute/initialResponse") => {
                self.answer((server, json["id"].as_i64()?), &json["result"])?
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

    /// The ids of the requests that `server` has been sent and has not fully answered.
    pub fn unanswered(&self, server: ProcessId) -> impl Iterator<Item = i64> {
        self.open.range((server, i64::MIN)..=(server, i64::MAX)).map(|((_, id), _)| *id)
    }

    fn answer<'a>(&mut self, key: (ProcessId, i64), result: &'a Value) -> Option<Message<'a>> {
        let (server, value) = (key.0, &result["value"]);
        let mut open = self.open.remove(&key)?;
        if let Some(error) = result["message"].as_str() {
            let cell = CellKey::new(server, &open.session, &open.cell);
            return error.contains("frame").then_some(Message::TooLarge { cell });
        }
        let response = match text(&value["type"]) {
            "execution/started" => {
                open.cell = value["cellId"].clone();
                let (cell, source) =
                    (CellKey::new(server, &open.session, &open.cell), std::mem::take(&mut open.source));
                self.open.insert(key, open);
                return Some(Message::Started { cell, source });
            }
            "session/closed" => {
                return Some(Message::ShutDown {
                    session: SessionKey { server, id: text(&open.session).into() },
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
        let cell = CellKey::new(server, &open.session, &report["cell_id"]);
        Some(Message::Response { cell, ending, items: report["content_items"].as_array()? })
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The start of `text`, quoted.
pub(super) fn excerpt(text: &str) -> String {
    format!("{:?}", sessim_wire::text::shorten(text, 60, 0))
}
