//! The events that an order or a script has the server emit.

use serde_json::{Value, json};

use super::server::{Server, named_error, step_finish};
use crate::json::text;
use crate::opencode::machine::{Machine, no_tokens};

impl Server {
    /// Emits one event of an `emit` order or of the script.
    pub fn emit_event(&mut self, event: &Value) -> Result<(), String> {
        let mut roots = self.store.sessions.iter().filter(|session| session.info["parentID"].is_null());
        let newest = roots.next_back().map(|session| &session.info["id"]);
        let session = event.get("session").or(newest).map(text).ok_or("there is no session yet")?.to_owned();
        self.enter(&session);
        if let Some(kind) = event["type"].as_str() {
            let mut properties = event["properties"].as_object().cloned().unwrap_or_default();
            properties.entry("sessionID").or_insert_with(|| json!(session));
            self.emit(kind, Value::Object(properties));
            if kind == "session.error" {
                self.store.statuses.remove(&session);
            }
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
                    json!({ "type": "retry", "attempt": 1, "message": value, "next": self.core.now + 2000 });
                self.emit_status(session, status);
            }
            "error" => {
                let error = named_error(value.as_str()?, value.as_str()?);
                self.emit_error(session, &error);
                self.store.statuses.remove(session);
            }
            "assistant" => self.emit_assistant(session, value)?,
            "user" => {
                let info = self.store.session(session)?.message(value.as_str()?)?.info.clone();
                self.emit_message(&info);
            }
            "step-finish" => {
                self.emit_part(session, value.as_str()?, step_finish("tool-calls", no_tokens()));
            }
            "text" => {
                let (message, said) = (value["message"].as_str()?, value["text"].as_str()?);
                let mut part = self.emit_part(session, message, json!({ "type": "text", "text": "" }));
                self.emit_delta(&part, said);
                (part["text"], part["time"]) =
                    (json!(said), json!({ "start": self.core.now, "end": self.core.now }));
                self.emit_part(session, message, part);
            }
            "tool" => {
                let state = json!({ "status": "running", "input": {}, "time": { "start": self.core.now } });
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
            (info["error"], info["time"]["completed"]) = (named_error(error, error), json!(self.core.now));
        }
        if let Some(finish) = wanted["finish"].as_str() {
            (info["finish"], info["time"]["completed"]) = (json!(finish), json!(self.core.now));
        }
        self.emit_message(&info);
        Some(())
    }
}
