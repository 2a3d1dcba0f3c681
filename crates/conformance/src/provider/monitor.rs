//! Reads everything on a provider's pipes: says what each message means, and notes each one that
//! breaks the protocol's rules as a `violation`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use serde_json::{Value, json};
use sessim_world::trace::{Event, EventKind, Frame, FrameFlaw, Stream};

use super::envelope::Message;
use super::intake::Intake;
use super::protocol::Protocol;
use super::schema::Schemas;
use sessim_harness::Framing;
use sessim_wire::template::as_text;
use sessim_wire::text::brief;

pub(super) struct Monitor {
    protocol: Protocol,
    schemas: Rc<RefCell<Schemas>>,
    /// The host's requests that have no response yet, by their id as JSON, each with its method.
    open: BTreeMap<String, String>,
    /// The scenario's names for its requests, likewise.
    actors: BTreeMap<String, String>,
    requests: u64,
    pub intake: Intake,
    /// Where the model listens.
    model_address: String,
    /// The start of a character that a read ended in.
    unfinished: Vec<u8>,
    bad_bytes: Option<String>,
    /// The provider has chosen a version of the protocol that our schemas do not describe.
    pub is_other_version: bool,
    /// Whether the provider has sent one message of its protocol.
    pub has_spoken: bool,
}

impl Monitor {
    pub fn new(protocol: Protocol, schemas: Rc<RefCell<Schemas>>, model_address: String) -> Self {
        let (open, actors, intake, unfinished) = Default::default();
        Monitor {
            protocol,
            schemas,
            open,
            actors,
            requests: 0,
            intake,
            model_address,
            unfinished,
            bad_bytes: None,
            is_other_version: false,
            has_spoken: false,
        }
    }

    /// A new id for the request that the scenario calls `actor`.
    pub fn request_id(&mut self, actor: &str) -> Value {
        self.requests += 1;
        let id = self.protocol.request_id(self.requests);
        self.actors.insert(id.to_string(), actor.to_owned());
        id
    }

    /// The next check has its own limits, and its names do not cover earlier requests.
    pub fn begin_check(&mut self) {
        self.actors.clear();
        self.intake = Intake::default();
    }

    /// Whether an event belongs in the trace.
    pub fn admits(&mut self, event: &Event) -> bool {
        match &event.kind {
            EventKind::PipeRead { pipe, text: Some(text), .. } if pipe.stream == Stream::Stderr => {
                self.intake.take_stderr(text.len())
            }
            EventKind::PipeRead { text: Some(text), .. } => {
                self.check_encoding(text);
                self.intake.take_output(self.protocol.framing(), text)
            }
            EventKind::TcpRead { address, size, .. } if **address == self.model_address => {
                self.intake.take_upload(*size);
                false
            }
            EventKind::Note { name, data } if name == "model.request" || name == "model.refused" => {
                self.intake.take_model_request(data)
            }
            // The model's notes and the HTTP steps' own events say all that these would.
            EventKind::TcpRead { .. } | EventKind::TcpWrite { .. } => false,
            EventKind::Spawn { .. } => {
                self.unfinished.clear();
                self.is_other_version = false;
                true
            }
            _ => true,
        }
    }

    fn check_encoding(&mut self, bytes: &[u8]) {
        if self.protocol.framing() != Framing::Lines {
            return;
        }
        self.unfinished.extend(bytes);
        let checked = match std::str::from_utf8(&self.unfinished) {
            Err(error) if error.error_len().is_none() => error.valid_up_to(),
            Err(error) => {
                let rest = &self.unfinished[error.valid_up_to()..];
                self.bad_bytes =
                    Some(format!("stdout is not UTF-8 at the bytes {:02x?}", &rest[..rest.len().min(4)]));
                self.unfinished.len()
            }
            Ok(_) => self.unfinished.len(),
        };
        self.unfinished.drain(..checked);
    }

    /// The events that follow from a frame.
    pub fn read(&mut self, frame: &Frame) -> Vec<EventKind> {
        let message = frame.json.as_deref();
        if frame.pipe.stream == Stream::Stdin {
            if let Some(Message::Request { id, method, .. }) =
                message.and_then(|message| self.protocol.unwrap(message))
            {
                self.open.insert(id.to_string(), method.to_owned());
            }
            return Vec::new();
        }
        let quoted = || json!(frame.text);
        let problem = match (message, frame.flaw) {
            _ if frame.pipe.stream == Stream::Stderr => return Vec::new(),
            (Some(message), _) => return self.interpret(message),
            (_, Some(FrameFlaw::Malformed)) => "stdout holds something that is not JSON",
            (_, Some(FrameFlaw::Oversized)) => "stdout holds a frame of over 32 MiB",
            // Text, or a frame that a kill cut short.
            _ => return Vec::new(),
        };
        let encoding = self.bad_bytes.take().map(|problem| violation("utf-8", "stdout", &quoted(), problem));
        encoding.into_iter().chain([violation("json", "stdout", &quoted(), problem)]).collect()
    }

    fn interpret(&mut self, whole: &Value) -> Vec<EventKind> {
        if self.protocol == Protocol::CodeMode {
            self.has_spoken = true;
            return Vec::new();
        }
        let breach = |rule, problem: &str| violation(rule, "stdout", whole, problem);
        let Some(message) = self.protocol.unwrap(whole) else {
            return vec![breach("envelope", "this is no request, response or notification")];
        };
        self.has_spoken = true;
        let mut events = Vec::new();
        if self.protocol == Protocol::Acp && whole["jsonrpc"] != "2.0" {
            events.push(breach("envelope", "it lacks `\"jsonrpc\": \"2.0\"`"));
        }
        let shared = |value: &Value| Arc::new(value.clone());
        let meaning = match message {
            Message::Request { id, method, params } => {
                events.extend(self.validate(&format!("{method} params"), params));
                EventKind::Callback { id: id.clone(), method: method.to_owned(), params: shared(params) }
            }
            Message::Notification { method, params } => {
                events.extend(self.validate(&format!("{method} params"), params));
                EventKind::Notice { method: method.to_owned(), params: shared(params) }
            }
            Message::Response { id, result, error } => {
                let method = self.open.remove(&id.to_string());
                // An error about a request that could not be read has no id to give.
                if method.is_none() && !(id.is_null() && error.is_some()) {
                    events.push(breach("response", &format!("no open request has the id {}", brief(id, 80))));
                }
                let method = method.unwrap_or_default();
                let version = result.and_then(|result| result["protocolVersion"].as_u64());
                self.is_other_version |=
                    self.protocol == Protocol::Acp && version.is_some_and(|version| version != 1);
                events.extend(match (result, error) {
                    // Hosts take null for an empty result, so it is judged as one.
                    (Some(Value::Null), None) => self.validate(&format!("{method} result"), &json!({})),
                    (Some(result), None) => self.validate(&format!("{method} result"), result),
                    (None, Some(error)) => self.validate("error", error),
                    _ => Some(breach("response", "it must have one of `result` and `error`")),
                });
                let actor = self.actors.get(&id.to_string()).cloned().unwrap_or_else(|| as_text(id));
                EventKind::Reply {
                    id: actor.into(),
                    method,
                    result: result.map(shared),
                    error: error.filter(|error| !error.is_null()).map(shared),
                }
            }
        };
        // A step that waits for the message then finds its violations already there.
        events.push(meaning);
        events
    }

    pub fn validate(&self, name: &str, message: &Value) -> Option<EventKind> {
        let problem = self.schemas.borrow_mut().problem(name, message).filter(|_| !self.is_other_version)?;
        let source = &self.schemas.borrow().source;
        Some(violation(
            "schema",
            name,
            message,
            format!("`{name}` breaks the schema: {problem} (by {source})"),
        ))
    }
}

pub(super) fn violation(rule: &str, name: &str, message: &Value, problem: impl AsRef<str>) -> EventKind {
    EventKind::Note {
        name: "violation".to_owned(),
        data: json!({ "problem": problem.as_ref(), "rule": rule, "name": name, "message": message }),
    }
}
