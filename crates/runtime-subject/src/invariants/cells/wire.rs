//! Reads the code-mode protocol out of the trace, for the checkers beside it.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;
use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind, Label, Stream};

const HOST: &str = "cell-host";

/// Whether this is the process in the cell host's place, whatever runs there.
pub(super) fn is_host(process: &Label) -> bool {
    process.name == HOST
}

/// Whether it is our host, which traces what scripts emit.
pub(super) fn is_our_host(process: &Label) -> bool {
    process.runs(HOST)
}

/// A puppet in the host's place breaks the protocol on purpose.
pub(super) fn is_stand_in(process: &Label) -> bool {
    process.program.is_some() && !is_our_host(process)
}

/// A session as one host knows it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SessionKey {
    pub host: ProcessId,
    pub id: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CellKey {
    pub session: SessionKey,
    pub id: String,
}

impl CellKey {
    pub fn new(host: ProcessId, session: &Value, cell: &Value) -> Self {
        Self { session: SessionKey { host, id: text(session).into() }, id: text(cell).into() }
    }
}

impl fmt::Display for CellKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cell {} of {} (host pid {})", self.id, self.session.id, self.session.host.pid)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending<'a> {
    Yielded,
    Terminated,
    Result { error: Option<&'a str> },
}

pub(super) enum Message<'a> {
    /// To the host. `request` holds `method` and the rest.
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
    /// The host whose pipe `event` is a frame of, and what the frame says.
    pub fn read<'a>(&mut self, event: &'a Event) -> Option<(&'a Label, Message<'a>)> {
        let EventKind::Frame { frame } = &event.kind else { return None };
        let (owner, json) = (&*frame.pipe.owner, frame.json.as_deref()?);
        if !is_host(owner) {
            return None;
        }
        let (host, request) = (owner.id, &json["request"]);
        let message = match (frame.pipe.stream, text(&json["type"])) {
            (Stream::Stdin, "operation/request") => {
                let cell = request.get("cellId").unwrap_or(&request["request"]["cell_id"]).clone();
                let source = text(&request["request"]["source"]).into();
                let id = json["id"].as_i64()?;
                self.open.insert((host, id), Open { session: request["sessionId"].clone(), cell, source });
                Message::Request { id, request }
            }
            (Stream::Stdout, "operation/response" | "execute/initialResponse") => {
                self.answer((host, json["id"].as_i64()?), &json["result"])?
            }
            (Stream::Stdout, "delegate/request") => match request.get("invocation") {
                Some(call) => Message::ToolCall {
                    cell: CellKey::new(host, &json["sessionId"], &call["cell_id"]),
                    id: text(&call["runtime_tool_call_id"]),
                },
                None => Message::Notification {
                    cell: CellKey::new(host, &json["sessionId"], &request["cellId"]),
                    text: text(&request["text"]),
                },
            },
            (Stream::Stdout, "cell/closed") => {
                Message::Closed { cell: CellKey::new(host, &json["sessionId"], &json["cellId"]) }
            }
            _ => return None,
        };
        Some((owner, message))
    }

    /// The ids of the requests that `host` has been sent and has not fully answered.
    pub fn unanswered(&self, host: ProcessId) -> impl Iterator<Item = i64> {
        self.open.range((host, i64::MIN)..=(host, i64::MAX)).map(|((_, id), _)| *id)
    }

    fn answer<'a>(&mut self, key: (ProcessId, i64), result: &'a Value) -> Option<Message<'a>> {
        let (host, value) = (key.0, &result["value"]);
        let mut open = self.open.remove(&key)?;
        if let Some(error) = result["message"].as_str() {
            let cell = CellKey::new(host, &open.session, &open.cell);
            return error.contains("frame").then_some(Message::TooLarge { cell });
        }
        let response = match text(&value["type"]) {
            "execution/started" => {
                open.cell = value["cellId"].clone();
                let (cell, source) =
                    (CellKey::new(host, &open.session, &open.cell), std::mem::take(&mut open.source));
                self.open.insert(key, open);
                return Some(Message::Started { cell, source });
            }
            "session/closed" => {
                return Some(Message::ShutDown {
                    session: SessionKey { host, id: text(&open.session).into() },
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
        let cell = CellKey::new(host, &open.session, &report["cell_id"]);
        Some(Message::Response { cell, ending, items: report["content_items"].as_array()? })
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The start of `text`, quoted.
pub(super) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
