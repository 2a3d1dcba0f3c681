//! Sessions and their histories, built from events alone. Replaying the journal gives them back.

use std::collections::BTreeMap;

use serde_json::{Value, json};

#[derive(Default)]
pub(super) struct Store {
    /// Oldest first.
    pub sessions: Vec<Session>,
    /// The sessions that are not idle.
    pub statuses: BTreeMap<String, Value>,
    pub permissions: BTreeMap<String, Value>,
}

pub(super) struct Session {
    pub info: Value,
    /// Oldest first. A user message that is sent again moves to the end.
    pub messages: Vec<Message>,
}

pub(super) struct Message {
    pub info: Value,
    /// By id, which is the order that the real server keeps.
    pub parts: BTreeMap<String, Value>,
}

impl Message {
    pub fn is_from(&self, role: &str) -> bool {
        self.info["role"] == role
    }

    pub fn to_json(&self) -> Value {
        json!({ "info": self.info, "parts": self.parts.values().collect::<Vec<_>>() })
    }
}

impl Session {
    pub fn message(&self, id: &str) -> Option<&Message> {
        self.messages.iter().rfind(|message| message.info["id"] == id)
    }

    pub fn latest(&self, role: &str) -> Option<&Message> {
        self.messages.iter().rfind(|message| message.is_from(role))
    }

    fn put_message(&mut self, info: &Value) {
        if info["id"].is_null() {
            return;
        }
        match self.messages.iter().rposition(|message| message.info["id"] == info["id"]) {
            Some(index) => {
                self.messages[index].info = info.clone();
                if info["role"] == "user" {
                    self.messages[index..].rotate_left(1);
                }
            }
            None => self.messages.push(Message { info: info.clone(), parts: BTreeMap::new() }),
        }
    }
}

/// A text field, or nothing.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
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

    /// Applies an event. Returns whether it changed what a restart keeps.
    pub fn apply(&mut self, kind: &str, properties: &Value) -> bool {
        let id = session_of(properties);
        match kind {
            "session.status" if properties["status"]["type"] != "idle" => {
                self.statuses.insert(id.to_owned(), properties["status"].clone());
            }
            "session.status" | "session.idle" | "session.error" => drop(self.statuses.remove(id)),
            "permission.asked" => {
                self.permissions.insert(text(&properties["id"]).to_owned(), properties.clone());
            }
            "permission.replied" => drop(self.permissions.remove(text(&properties["requestID"]))),
            "session.created" => {
                self.sessions.push(Session { info: properties["info"].clone(), messages: Vec::new() });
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
        let session = self.sessions.iter_mut().find(|session| session.info["id"] == id)?;
        match kind {
            "session.updated" => session.info = properties["info"].clone(),
            "message.updated" => session.put_message(&properties["info"]),
            "message.removed" => {
                session.messages.retain(|message| message.info["id"] != properties["messageID"]);
            }
            "message.part.updated" => {
                let part = &properties["part"];
                let mut messages = session.messages.iter_mut();
                let message = messages.rfind(|message| message.info["id"] == part["messageID"])?;
                message.parts.insert(text(&part["id"]).to_owned(), part.clone());
            }
            _ => return None,
        }
        Some(())
    }
}
