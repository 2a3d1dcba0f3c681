//! One session's history, as it is stored and as the model gets it.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use serde_json::{Value, json};

use crate::json::text;
use crate::model::{self, ToolCall};

#[derive(Default)]
pub(super) struct Session {
    pub info: Value,
    messages: Vec<Message>,
    /// The ids in `messages`, so that a new message needs no search.
    ids: HashSet<Value>,
    /// The model's view of the first `ends.len()` messages. It is kept, or each turn would cost more.
    conversation: Rc<Vec<model::Message>>,
    /// Where each of those messages ends in `conversation`.
    ends: Vec<usize>,
}

pub(super) struct Message {
    pub info: Value,
    /// By id, which is the order that the real server keeps.
    pub parts: BTreeMap<String, Value>,
}

impl Message {
    fn is_from(&self, role: &str) -> bool {
        self.info["role"] == role
    }

    pub fn to_json(&self) -> Value {
        json!({ "info": self.info, "parts": self.parts.values().collect::<Vec<_>>() })
    }

    fn add_to(&self, conversation: &mut Vec<model::Message>) {
        let parts = |kind| self.parts.values().filter(move |part| part["type"] == kind);
        let texts: Vec<_> = parts("text").map(|part| text(&part["text"])).collect();
        if self.is_from("user") {
            conversation.push(model::Message::User(texts.join("\n")));
        } else if !texts.is_empty() {
            conversation.push(model::Message::Assistant(texts.concat()));
        }
        for tool in parts("tool") {
            let (id, state) = (text(&tool["callID"]).to_owned(), &tool["state"]);
            let (name, input) = (text(&tool["tool"]).to_owned(), state["input"].clone());
            conversation.push(model::Message::Call(ToolCall { id: id.clone(), name, input, recorded: None }));
            let result = state["output"].as_str().unwrap_or_else(|| text(&state["error"]));
            conversation.push(model::Message::Result { id, text: result.to_owned() });
        }
    }
}

impl Session {
    pub fn new(info: Value) -> Self {
        Self { info, ..Self::default() }
    }

    /// Oldest first. A user message that is sent again moves to the end.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    pub fn message(&self, id: &str) -> Option<&Message> {
        self.messages.iter().rfind(|message| message.info["id"] == id)
    }

    pub fn latest(&self, role: &str) -> Option<&Message> {
        self.messages.iter().rfind(|message| message.is_from(role))
    }

    /// The history, as the model gets it.
    pub fn conversation(&mut self) -> Rc<Vec<model::Message>> {
        let conversation = Rc::make_mut(&mut self.conversation);
        conversation.truncate(self.ends.last().copied().unwrap_or(0));
        for message in &self.messages[self.ends.len()..] {
            message.add_to(conversation);
            self.ends.push(conversation.len());
        }
        self.conversation.clone()
    }

    pub fn put_message(&mut self, info: &Value) {
        if let Some(index) = self.begin_change(&info["id"]) {
            self.messages[index].info = info.clone();
            if info["role"] == "user" {
                self.messages[index..].rotate_left(1);
            }
        } else if !info["id"].is_null() {
            self.ids.insert(info["id"].clone());
            self.messages.push(Message { info: info.clone(), parts: BTreeMap::new() });
        }
    }

    pub fn remove_message(&mut self, id: &Value) {
        if let Some(index) = self.begin_change(id) {
            self.ids.remove(id);
            self.messages.remove(index);
        }
    }

    /// Gives `None` if the part's message is not here.
    pub fn put_part(&mut self, part: &Value) -> Option<()> {
        let index = self.begin_change(&part["messageID"])?;
        self.messages[index].parts.insert(text(&part["id"]).to_owned(), part.clone());
        Some(())
    }

    /// Finds a message, and forgets what the model got of it and of those after it.
    fn begin_change(&mut self, id: &Value) -> Option<usize> {
        self.ids.get(id)?;
        let index = self.messages.iter().rposition(|message| message.info["id"] == *id)?;
        self.ends.truncate(index);
        Some(index)
    }
}

#[cfg(test)]
mod tests {
    use sessim_world::Rng;

    use super::*;

    #[test]
    fn the_model_gets_the_history_as_it_stands_after_any_changes() {
        let mut random = Rng::new(1, "changes");
        let mut session = Session::default();
        for change in 0..2000 {
            let id = json!(format!("msg_{}", random.below(6)));
            match random.below(6) {
                0 => session.put_message(&json!({ "id": id, "role": "user" })),
                1 => session.put_message(&json!({ "id": id, "role": "assistant" })),
                2 => session.remove_message(&id),
                3 | 4 => {
                    let kind = ["text", "tool"][change % 2];
                    let text = change.to_string();
                    session.put_part(&json!({ "id": kind, "messageID": id, "type": kind, "text": text }));
                }
                _ => {
                    let mut whole = Vec::new();
                    session.messages().iter().for_each(|message| message.add_to(&mut whole));
                    assert_eq!(*session.conversation(), whole, "at change {change}");
                }
            }
            let ids = session.messages().iter().map(|message| message.info["id"].clone());
            assert_eq!(
                (session.messages().len(), &HashSet::from_iter(ids)),
                (session.ids.len(), &session.ids)
            );
        }
    }
}
