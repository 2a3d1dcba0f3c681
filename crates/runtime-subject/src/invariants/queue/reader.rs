//! Reads the trace as things that happen to threads and their messages.
//!
//! Messages go by OpenCode's ids. Calls and events come from the provider's notes, what the caller
//! asked and learnt from the proxy's frames, and the moments of the proxy's decisions from its log.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use crate::invariants::view::{PROXY, View, text};
use serde_json::Value;
use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind, Frame, Stream};
use sessim_world::units::duration_of;

#[derive(Clone)]
pub(super) enum QueueEvent<'a> {
    /// A proxy opened the thread, with these settings for its queue.
    Opened(Timeouts),
    /// That proxy ended.
    Closed,
    /// The caller wrote `turn/start` or `turn/steer`; these are its parameters.
    Sent {
        id: String,
        params: &'a Value,
    },
    /// The proxy replied that it has the message.
    Taken {
        id: String,
        request: Arc<Value>,
    },
    Refused(String),
    InterruptAsked,
    TurnEnded,
    ErrorTold,
    /// The proxy told its caller that the message has started.
    Heard(String),
    Undelivered(String),
    DecidedToAbort,
    DecidedToResend(&'a str),
    /// The proxy holds that a call failed. It may have reached the provider, or may yet.
    CallFailed {
        message: Option<&'a str>,
    },
    /// `took_effect` is the provider's view.
    Prompt {
        id: &'a str,
        body: &'a Value,
        took_effect: bool,
    },
    Abort {
        took_effect: bool,
    },
    Started(&'a str),
    Assistant {
        id: Option<&'a str>,
        aborted: bool,
        failed: bool,
        done: bool,
    },
    StepFinish(&'a str),
    Busy,
    Idle,
    Deleted,
}

/// The defaults are the documented ones, restated so that a wrong default in the proxy shows.
#[derive(Clone, Copy, Default)]
pub(super) struct Timeouts {
    pub interrupt: Duration,
    pub aborted_update: Duration,
    pub idle: Duration,
    pub next_recovery: Duration,
    pub call: Duration,
}

impl Timeouts {
    fn of(settings: &Value) -> Self {
        let read = |key, ms| duration_of(&settings["queue"][key]).unwrap_or(Duration::from_millis(ms));
        Self {
            interrupt: read("interrupt_timeout", 3000),
            aborted_update: read("aborted_update_timeout", 5000),
            idle: read("idle_timeout", 10_000),
            next_recovery: read("next_recovery_delay", 50),
            call: duration_of(&settings["proxy"]["call_timeout"]).unwrap_or(Duration::from_secs(10)),
        }
    }
}

#[derive(Default)]
struct Proxy {
    timeouts: Timeouts,
    thread: Option<String>,
    /// The requests that await a reply, by id.
    open: BTreeMap<String, Arc<Value>>,
}

#[derive(Default)]
pub(super) struct TraceReader {
    settings: Arc<Value>,
    proxies: BTreeMap<ProcessId, Proxy>,
}

/// OpenCode's id for the caller's message.
pub(super) fn message_id(client_id: &Value) -> Option<String> {
    let escape = |byte: u8| match byte {
        b'-' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).to_string(),
        _ => format!("~{byte:02x}"),
    };
    Some(format!("msg_{}", client_id.as_str()?.bytes().map(escape).collect::<String>()))
}

pub(super) fn is_empty(parts: &Value) -> bool {
    parts.as_array().is_none_or(Vec::is_empty)
}

impl TraceReader {
    /// The thread that an event concerns, and what it means there.
    pub fn read<'a>(&mut self, view: &View, at: usize, event: &'a Event) -> Option<(String, QueueEvent<'a>)> {
        match &event.kind {
            EventKind::Settings { settings } => self.settings = settings.clone(),
            EventKind::Spawn { child, .. } if child.runs("proxy") => {
                self.proxies
                    .insert(child.id, Proxy { timeouts: Timeouts::of(&self.settings), ..Proxy::default() });
            }
            EventKind::Exit { .. } => {
                return Some((self.proxies.remove(&event.process.id)?.thread?, QueueEvent::Closed));
            }
            EventKind::Frame { frame } => return self.proxies.get_mut(&frame.pipe.owner.id)?.frame(frame),
            EventKind::Log { message, fields, .. } => {
                let thread = self.proxies.get(&event.process.id)?.thread.clone()?;
                // A failure that the proxy logs lets it off only if the world bears it out.
                let is_borne_out = || {
                    view.life_of(event.process.id, at)
                        .is_some_and(|proxy| view.is_troubled(PROXY, proxy.session, proxy.began, at))
                };
                let is_excuse = |it: &QueueEvent| matches!(it, QueueEvent::CallFailed { .. });
                return Some((
                    thread,
                    logged(message, fields).filter(|it| !is_excuse(it) || is_borne_out())?,
                ));
            }
            EventKind::Note { name, data } => {
                let queue_event = noted(name.strip_prefix("opencode.")?, data)?;
                return Some((data["session"].as_str()?.to_owned(), queue_event));
            }
            _ => {}
        }
        None
    }
}

impl Proxy {
    fn frame<'a>(&mut self, frame: &'a Frame) -> Option<(String, QueueEvent<'a>)> {
        let json = frame.json.as_ref()?;
        let params = &json["params"];
        let queue_event = match (frame.pipe.stream, json["method"].as_str()) {
            (Stream::Stdin, Some(method)) => {
                self.open.insert(json["id"].to_string(), json.clone());
                let queue_event = match method {
                    "turn/start" | "turn/steer" => {
                        QueueEvent::Sent { id: message_id(&params["clientUserMessageId"])?, params }
                    }
                    "turn/interrupt" => QueueEvent::InterruptAsked,
                    _ => return None,
                };
                return Some((params["threadId"].as_str()?.to_owned(), queue_event));
            }
            (Stream::Stdout, None) => self.reply(json)?,
            (Stream::Stdout, Some("turn/completed")) => QueueEvent::TurnEnded,
            (Stream::Stdout, Some("error")) => QueueEvent::ErrorTold,
            (Stream::Stdout, Some("item/started")) => QueueEvent::Heard(
                params["item"].get("clientId").and(params["item"]["id"].as_str())?.to_owned(),
            ),
            (Stream::Stdout, Some("message/undelivered")) => {
                QueueEvent::Undelivered(message_id(&params["clientUserMessageId"])?)
            }
            _ => return None,
        };
        Some((self.thread.clone()?, queue_event))
    }

    fn reply(&mut self, reply: &Value) -> Option<QueueEvent<'static>> {
        let request = self.open.remove(&reply["id"].to_string())?;
        let Some(result) = reply.get("result") else {
            return message_id(&request["params"]["clientUserMessageId"]).map(QueueEvent::Refused);
        };
        match text(&request["method"]) {
            "thread/start" | "thread/resume" => {
                self.thread = result["thread"]["id"].as_str().map(str::to_owned);
                Some(QueueEvent::Opened(self.timeouts))
            }
            "turn/start" | "turn/steer" => Some(QueueEvent::Taken {
                id: message_id(&request["params"]["clientUserMessageId"])?,
                request,
            }),
            _ => None,
        }
    }
}

fn logged<'a>(message: &str, fields: &'a Value) -> Option<QueueEvent<'a>> {
    match message {
        "aborting the turn" => Some(QueueEvent::DecidedToAbort),
        "sending a message again" => Some(QueueEvent::DecidedToResend(text(&fields["message"]))),
        "a call to OpenCode failed" => Some(QueueEvent::CallFailed { message: fields["message"].as_str() }),
        _ => None,
    }
}

fn noted<'a>(name: &str, data: &'a Value) -> Option<QueueEvent<'a>> {
    let status = &data["status"];
    let took_effect = || status == "answer-lost" || status.as_u64().is_some_and(|status| status < 300);
    Some(match name {
        "prompt" => QueueEvent::Prompt {
            id: text(&data["body"]["messageID"]),
            body: &data["body"],
            took_effect: took_effect(),
        },
        "abort" => QueueEvent::Abort { took_effect: took_effect() },
        "started" => QueueEvent::Started(text(&data["message"])),
        "assistant" => QueueEvent::Assistant {
            id: data["id"].as_str(),
            aborted: data["error"] == "MessageAbortedError",
            failed: !data["error"].is_null(),
            done: data["done"] == true,
        },
        "step-finish" => QueueEvent::StepFinish(text(&data["id"])),
        "status" if status == "idle" => QueueEvent::Idle,
        "status" => QueueEvent::Busy,
        "deleted" => QueueEvent::Deleted,
        _ => return None,
    })
}

/// A session's latest error-free assistant message. Idle clears it.
#[derive(Default)]
pub(super) struct Blocker(Vec<String>);

impl Blocker {
    /// Follows the story. Returns whether the blocker has just finished a step.
    pub fn finished_step(&mut self, queue_event: &QueueEvent<'_>) -> bool {
        match queue_event {
            QueueEvent::Assistant { id: Some(id), failed: false, .. }
                if !self.0.iter().any(|known| known == id) =>
            {
                self.0.push((*id).to_owned());
            }
            QueueEvent::Idle | QueueEvent::Opened(_) => self.0.clear(),
            QueueEvent::StepFinish(id) => return self.0.last().is_some_and(|blocker| blocker == id),
            _ => {}
        }
        false
    }
}
