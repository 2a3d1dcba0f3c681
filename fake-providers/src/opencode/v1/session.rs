//! One session's history, as it is stored and as the model gets it.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use serde_json::{Value, json};

use crate::json::text;
use crate::model::{self, Attachment, ToolCall};
use crate::opencode::machine::add_tokens;

#[derive(Default)]
pub(super) struct Session {
    pub info: Value,
    /// The folder that it belongs to. A recorded event may put another in `info`.
    pub directory: String,
    pub todos: Vec<Value>,
    /// Orders the sessions that were last used in one millisecond.
    pub touched: u64,
    messages: Vec<Message>,
    /// The id of the prompt that came last. One that is sent again keeps its place in `messages`.
    newest_prompt: Value,
    /// The ids in `messages`, so that a new message needs no search.
    ids: HashSet<Value>,
    /// The model's view of the first `ends.len()` messages. It is kept, or each turn would cost more.
    conversation: Rc<Vec<model::Message>>,
    /// Where each of those messages ends in `conversation`.
    ends: Vec<usize>,
    /// Whether it has ever held a summary.
    compacted: bool,
}

/// What the model is told of a request for a summary.
pub(super) const SUMMARY_QUESTION: &str = "What did we do so far?";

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

    pub fn parts_of(&self, kind: &str) -> impl DoubleEndedIterator<Item = &Value> {
        self.parts.values().filter(move |part| part["type"] == kind)
    }

    fn is_summary(&self) -> bool {
        self.info["summary"] == true && self.info["finish"].is_string() && self.info["error"].is_null()
    }

    fn add_to(&self, conversation: &mut Vec<model::Message>) {
        let texts =
            self.parts_of("text").filter(|part| part["ignored"] != true).map(|part| text(&part["text"]));
        let mut texts = Vec::from_iter(texts.filter(|said| !said.is_empty()));
        let error = &self.info["error"];
        if self.is_from("user") {
            texts.extend(self.parts_of("compaction").map(|_| SUMMARY_QUESTION));
            texts.extend(self.parts_of("subtask").map(|_| "The following tool was executed by the user"));
            conversation.push(model::Message::User(texts.join("\n")));
            // The text of a plain file is in the parts before it.
            for file in self.parts_of("file").filter(|file| file["mime"] != "text/plain") {
                let attachment = Attachment::at(text(&file["url"])).named(text(&file["filename"]));
                conversation.push(model::Message::Attachment(attachment));
            }
        } else if !error.is_null() && error["name"] != "MessageAbortedError" {
            return;
        } else if !texts.is_empty() {
            conversation.push(model::Message::Assistant(texts.concat()));
        }
        for tool in self.parts_of("tool") {
            let (id, name) = (text(&tool["callID"]).to_owned(), text(&tool["tool"]).to_owned());
            let input = tool["state"]["input"].clone();
            conversation.push(model::Message::Call(ToolCall { id, name, input, recorded: None }));
        }
        for tool in self.parts_of("tool") {
            let (id, state) = (text(&tool["callID"]).to_owned(), &tool["state"]);
            let result = state["output"].as_str().or(state["error"].as_str());
            let text = result.unwrap_or("[Tool execution was interrupted]").to_owned();
            conversation.push(model::Message::Result { id, text });
        }
    }
}

impl Session {
    pub fn new(info: Value) -> Self {
        Self { directory: text(&info["directory"]).to_owned(), info, ..Self::default() }
    }

    /// Oldest first.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    pub fn message(&self, id: &str) -> Option<&Message> {
        self.messages.iter().rfind(|message| message.info["id"] == id)
    }

    pub fn latest(&self, role: &str) -> Option<&Message> {
        let newest = self.newest_prompt.as_str().filter(|_| role == "user").and_then(|id| self.message(id));
        newest.or_else(|| self.messages.iter().rfind(|message| message.is_from(role)))
    }

    /// The messages from the request for the latest summary on, or else all.
    pub fn since_compaction(&self) -> &[Message] {
        let summary =
            self.messages.iter().rfind(|message| message.is_summary()).map(|it| &it.info["parentID"]);
        let request =
            summary.and_then(|id| self.messages.iter().rposition(|message| message.info["id"] == *id));
        &self.messages[request.unwrap_or(0)..]
    }

    /// The history, as the model gets it.
    pub fn conversation(&mut self) -> Rc<Vec<model::Message>> {
        let conversation = Rc::make_mut(&mut self.conversation);
        conversation.truncate(self.ends.last().copied().unwrap_or(0));
        for message in &self.messages[self.ends.len()..] {
            message.add_to(conversation);
            self.ends.push(conversation.len());
        }
        let Some(last) = self.compacted.then(|| self.messages.len() - self.since_compaction().len()) else {
            return self.conversation.clone();
        };
        let start = last.checked_sub(1).map_or(0, |last| self.ends[last]);
        Rc::new(self.conversation[start..].to_vec())
    }

    pub fn put_message(&mut self, info: &Value) {
        self.compacted |= info["summary"] == true;
        // With a `summary` it is no prompt, but the server's later word on one.
        if info["role"] == "user" && info["summary"].is_null() {
            self.newest_prompt = info["id"].clone();
        }
        if let Some(index) = self.begin_change(&info["id"]) {
            self.messages[index].info = info.clone();
        } else if !info["id"].is_null() {
            self.ids.insert(info["id"].clone());
            self.messages.push(Message { info: info.clone(), parts: BTreeMap::new() });
        }
    }

    pub fn remove_message(&mut self, id: &Value) {
        if let Some(index) = self.begin_change(id) {
            self.ids.remove(id);
            let removed = self.messages.remove(index);
            for step in removed.parts_of("step-finish").filter(|step| step["tokens"].is_object()) {
                add_tokens(&mut self.info["tokens"], &step["tokens"], -1);
            }
        }
    }

    pub fn remove_part(&mut self, message: &Value, part: &str) -> Option<Value> {
        let index = self.begin_change(message)?;
        self.messages[index].parts.remove(part)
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
