//! What a test can order: exact events, and faults on calls and streams.

use serde::Deserialize;
use serde_json::{Value, json};

use super::routes::CALL_NAMES;
use super::server::{Server, named_error, step_finish};
use crate::json::text;
use crate::turn::Span;

/// The form of what [`Server::emit_ordered`] takes.
pub(super) const EVENT: &str = "busy|idle|deleted|{
    session: text, type, properties, id, busy, idle, deleted, retry, error: text, user: text,
    assistant: { id, parent: text, error: text, finish: text }, step-finish: text,
    text: { message: text, text: text }, tool: text, permission: text, child: text
}";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct OpenCodeOrder {
    pub stream: Option<StreamFault>,
    pub emit: Vec<Value>,
    call: Option<String>,
    #[serde(rename = "do")]
    fault: Option<CallFault>,
    times: Value,
    pub release: bool,
    pub heal: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum StreamFault {
    Close,
    Cut,
    Silence,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum CallFault {
    /// The call has no effect, and gets this status.
    Status(u16),
    /// The call has no effect, and no answer.
    HangUp,
    /// The call has its effect, but no answer.
    LoseAnswer,
    /// The call has its effect, and its answer when released.
    HoldAnswer,
    /// The call is slow to arrive.
    Delay(Span),
}

pub(super) struct ArmedFault {
    pub call: String,
    pub fault: CallFault,
    pub left: u64,
}

impl OpenCodeOrder {
    pub fn armed_fault(&self) -> Result<Option<ArmedFault>, String> {
        let (call, fault) = match (&self.call, self.fault) {
            (None, None) => return Ok(None),
            (Some(call), Some(fault)) if CALL_NAMES.contains(&call.as_str()) => (call.clone(), fault),
            _ => return Err(format!("a fault needs `do`, and a `call` out of {}", CALL_NAMES.join(", "))),
        };
        let left = match &self.times {
            Value::Null => 1,
            times if times == "always" => u64::MAX,
            times => times.as_u64().ok_or("`times` is a number or `always`")?,
        };
        Ok(Some(ArmedFault { call, fault, left }))
    }
}

impl Server {
    /// Emits one event of an `emit` order or of the script.
    pub fn emit_ordered(&mut self, event: &Value) -> Result<(), String> {
        let mut roots = self.store.sessions.iter().filter(|session| session.info["parentID"].is_null());
        let newest = roots.next_back().map(|session| &session.info["id"]);
        let session = event.get("session").or(newest).map(text).ok_or("there is no session yet")?.to_owned();
        if let Some(kind) = event["type"].as_str() {
            let mut properties = event["properties"].as_object().cloned().unwrap_or_default();
            properties.entry("sessionID").or_insert_with(|| json!(session));
            self.emit(kind, Value::Object(properties));
            return Ok(());
        }
        let mut keys = event.as_object().into_iter().flatten();
        let named = keys.find(|(key, _)| *key != "session");
        let (name, value) = named.map_or((text(event), &Value::Null), |(key, value)| (key.as_str(), value));
        self.emit_shorthand(&session, name, value).ok_or_else(|| format!("cannot emit {event}"))
    }

    fn emit_shorthand(&mut self, session: &str, name: &str, value: &Value) -> Option<()> {
        match name {
            "busy" => self.emit_status(session, json!({ "type": "busy" })),
            "idle" => self.emit_idle(session),
            "deleted" => self.delete_session(session),
            "retry" => {
                let status =
                    json!({ "type": "retry", "attempt": 1, "message": value, "next": self.now + 2000 });
                self.emit_status(session, status);
            }
            "error" => {
                let error = named_error(value.as_str()?, value.as_str()?);
                self.emit("session.error", json!({ "sessionID": session, "error": error }));
            }
            "assistant" => self.emit_assistant(session, value)?,
            "user" => {
                let info = self.store.session(session)?.message(value.as_str()?)?.info.clone();
                self.emit_message(&info);
            }
            "step-finish" => drop(self.emit_part(session, value.as_str()?, step_finish("tool-calls"))),
            "text" => {
                let (message, said) = (value["message"].as_str()?, value["text"].as_str()?);
                let mut part = self.emit_part(session, message, json!({ "type": "text", "text": "" }));
                self.emit_delta(&part, said);
                (part["text"], part["time"]) = (json!(said), json!({ "start": self.now, "end": self.now }));
                self.emit_part(session, message, part);
            }
            "tool" => {
                let state = json!({ "status": "running", "input": {}, "time": { "start": self.now } });
                let part = json!({ "type": "tool", "tool": "bash", "callID": "call_1", "state": state });
                self.emit_part(session, value.as_str()?, part);
            }
            "permission" => {
                let request = json!({
                    "id": value.as_str()?, "sessionID": session, "permission": "bash",
                    "patterns": ["make"], "metadata": { "command": "make" }, "always": ["make *"],
                });
                self.emit("permission.asked", request);
            }
            "child" => drop(self.create_session(Some(value.as_str()?), &json!({ "parentID": session }))),
            _ => return None,
        }
        Some(())
    }

    fn emit_assistant(&mut self, session: &str, wanted: &Value) -> Option<()> {
        let mut info = self.assistant_info(session, &wanted["id"], wanted["parent"].as_str()?);
        if wanted["id"].is_null() {
            info.as_object_mut()?.shift_remove("id");
        }
        if let Some(error) = wanted["error"].as_str() {
            (info["error"], info["time"]["completed"]) = (named_error(error, error), json!(self.now));
        }
        if let Some(finish) = wanted["finish"].as_str() {
            (info["finish"], info["time"]["completed"]) = (json!(finish), json!(self.now));
        }
        self.emit_message(&info);
        Some(())
    }
}
