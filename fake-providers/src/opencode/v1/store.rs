//! Sessions and their histories, built from events alone. Replaying the journal gives them back.

use std::collections::BTreeMap;

use serde_json::Value;

use super::session::Session;
use crate::json::{items, text};
use crate::opencode::machine::add_tokens;

#[derive(Default)]
pub(super) struct Store {
    /// Oldest first.
    pub sessions: Vec<Session>,
    /// The sessions that are not idle.
    pub statuses: BTreeMap<String, Value>,
    /// The open requests to the user. An abort leaves them open, as in the real server.
    pub permissions: BTreeMap<String, Value>,
    pub questions: BTreeMap<String, Value>,
}

/// The session that an event's properties are about.
pub(super) fn session_of(properties: &Value) -> &str {
    let places = [properties, &properties["info"], &properties["part"]];
    let named = places.into_iter().find_map(|place| place["sessionID"].as_str());
    named.unwrap_or_else(|| text(&properties["info"]["id"]))
}

impl Store {
    pub fn session(&self, id: &str) -> Option<&Session> {
        self.sessions.iter().find(|session| session.info["id"] == id)
    }

    pub fn session_mut(&mut self, id: &str) -> Option<&mut Session> {
        self.sessions.iter_mut().find(|session| session.info["id"] == id)
    }

    /// Applies an event. Returns whether it changed what a restart keeps.
    pub fn apply(&mut self, kind: &str, properties: &Value) -> bool {
        let id = session_of(properties);
        match kind {
            "session.status" if properties["status"]["type"] != "idle" => {
                self.statuses.insert(id.to_owned(), properties["status"].clone());
            }
            "session.status" | "session.idle" => drop(self.statuses.remove(id)),
            "permission.asked" => {
                self.permissions.insert(text(&properties["id"]).to_owned(), properties.clone());
            }
            "permission.replied" => drop(self.permissions.remove(text(&properties["requestID"]))),
            "question.asked" => {
                drop(self.questions.insert(text(&properties["id"]).to_owned(), properties.clone()))
            }
            "question.replied" | "question.rejected" => {
                drop(self.questions.remove(text(&properties["requestID"])))
            }
            "session.created" => {
                self.sessions.push(Session::new(properties["info"].clone()));
                return true;
            }
            "session.deleted" => {
                self.sessions.retain(|session| session.info["id"] != id);
                self.statuses.remove(id);
                return true;
            }
            _ => return self.apply_to_history(id, kind, properties).is_some(),
        }
        false
    }

    fn apply_to_history(&mut self, id: &str, kind: &str, properties: &Value) -> Option<()> {
        let session = self.session_mut(id)?;
        match kind {
            "session.updated" if session.info == properties["info"] => return None,
            "message.updated"
                if session
                    .latest(text(&properties["info"]["role"]))
                    .is_some_and(|it| it.info == properties["info"]) =>
            {
                return None;
            }
            "todo.updated" => session.todos = items(&properties["todos"]).to_vec(),
            "session.updated" => session.info = properties["info"].clone(),
            "message.updated" => session.put_message(&properties["info"]),
            "message.removed" => session.remove_message(&properties["messageID"]),
            "message.part.removed" => {
                drop(session.remove_part(&properties["messageID"], text(&properties["partID"])))
            }
            "message.part.updated" => {
                let part = &properties["part"];
                session.put_part(part)?;
                if part["type"] == "step-finish" && session.info["tokens"].is_object() {
                    add_tokens(&mut session.info["tokens"], &part["tokens"], 1);
                }
            }
            _ => return None,
        }
        Some(())
    }
}
