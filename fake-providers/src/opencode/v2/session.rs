//! One session, built from its durable events alone. Replaying the journal gives it back.

use serde_json::{Value, json};

use crate::json::{items, string, text};
use crate::model::{Attachment, Message, ToolCall};
use crate::opencode::machine::{add_tokens, copy, no_tokens};
use crate::opencode::tools::data_in;
use crate::turn::overlaid;

pub(super) struct Session {
    pub info: Value,
    /// Oldest first, here and in the inbox.
    pub messages: Vec<Value>,
    pub inbox: Vec<Value>,
    /// How many durable events it has had.
    pub event_count: u64,
}

impl Session {
    /// From the event `session.created`.
    pub fn new(event: &Value) -> Self {
        let (data, now) = (&event["data"], &event["created"]);
        let time = json!({ "created": now, "updated": now });
        let mut info = json!({ "id": data["sessionID"], "cost": 0, "tokens": no_tokens(), "time": time });
        let keys = ["parentID", "projectID", "title", "agent", "metadata", "permissions", "location"];
        copy(&keys, data, &mut info);
        if data["model"].is_object() {
            info["model"] = with_variant(&data["model"]);
        }
        Self { info, messages: Vec::new(), inbox: Vec::new(), event_count: 1 }
    }

    pub fn directory(&self) -> &str {
        text(&self.info["location"]["directory"])
    }

    /// `kind` is the event's type after `session.`.
    pub fn apply(&mut self, kind: &str, event: &Value) -> Option<()> {
        let (data, now) = (&event["data"], &event["created"]);
        let waiting = self.inbox.iter().position(|item| item["id"] == data["inboxID"]);
        self.event_count += 1;
        match kind {
            "renamed" | "metadata.updated" | "permissions" => {
                copy(&["title", "metadata", "permissions"], data, &mut self.info);
            }
            "archived" => self.info["time"]["archived"] = now.clone(),
            "unarchived" => drop(self.info["time"].as_object_mut()?.shift_remove("archived")),
            "agent.selected" => {
                self.info["agent"] = data["agent"].clone();
                self.add("agent-switched", event, &["agent"]);
            }
            "model.selected" => {
                self.info["model"] = with_variant(&data["model"]);
                self.add("model-switched", event, &["model"]);
            }
            "inbox.enqueued" => {
                let item = json!({ "id": data["inboxID"], "sessionID": data["sessionID"], "time": { "created": now } });
                self.inbox.push(overlaid(item, &data["item"]));
                self.info["time"]["updated"] = now.clone();
            }
            "inbox.delivery.changed" => self.inbox[waiting?]["delivery"] = data["delivery"].clone(),
            "inbox.cancelled" => drop(self.inbox.remove(waiting?)),
            "inbox.delivered" => {
                let item = self.inbox.remove(waiting?);
                let message = json!({ "id": item["id"], "time": { "created": now }, "type": item["type"] });
                self.messages
                    .extend((item["type"] != "compaction").then(|| overlaid(message, &item["payload"])));
            }
            "synthetic" => drop(self.add("synthetic", event, &["text"])),
            "execution.started" => self.info["time"]["busy"] = now.clone(),
            // The real server takes a declined call for a shutdown, and then marks no end.
            "execution.interrupted" if data["reason"] == "shutdown" => {}
            "execution.succeeded" | "execution.failed" | "execution.interrupted" => {
                let outcome = json!(kind.strip_prefix("execution."));
                (self.info["outcome"], self.info["time"]["idle"]) = (outcome.clone(), now.clone());
                self.add("idle", event, &["error"])["outcome"] = outcome;
            }
            "compaction.started" => {
                let message = self.add("compaction", event, &["reason"]);
                (message["status"], message["summary"]) = (json!("running"), json!(""));
                data.get("inputID").into_iter().for_each(|id| message["id"] = id.clone());
            }
            "compaction.ended" | "compaction.failed" => {
                let message = self.messages.iter_mut().rfind(|message| message["type"] == "compaction")?;
                copy(&["model", "cost", "tokens", "error"], data, message);
                if kind == "compaction.ended" {
                    (message["status"], message["summary"]) = (json!("completed"), data["text"].clone());
                } else {
                    message["status"] = json!("failed");
                    message.as_object_mut()?.shift_remove("summary");
                }
            }
            _ => return self.apply_to_step(kind, data, now),
        }
        Some(())
    }

    /// Adds a message that is named after its event.
    fn add(&mut self, kind: &str, event: &Value, keys: &[&str]) -> &mut Value {
        let id = text(&event["id"]).replacen("evt", "msg", 1);
        let mut message = json!({ "id": id, "time": { "created": event["created"] }, "type": kind });
        copy(keys, &event["data"], &mut message);
        self.messages.push(message);
        self.messages.last_mut().expect("one was just added")
    }

    fn apply_to_step(&mut self, kind: &str, data: &Value, now: &Value) -> Option<()> {
        let id = data.get("assistantMessageID")?;
        if kind == "step.started" && !self.messages.iter().rev().any(|message| message["id"] == *id) {
            let mut message =
                json!({ "id": id, "time": { "created": now }, "type": "assistant", "content": [] });
            copy(&["agent", "model"], data, &mut message);
            self.messages.push(message);
        }
        let message = self.messages.iter_mut().rfind(|message| message["id"] == *id)?;
        match kind {
            "step.started" => drop(message.as_object_mut()?.shift_remove("retry")),
            "step.streamed" => message["time"]["streamed"] = now.clone(),
            "step.ended" | "step.failed" => {
                (message["finish"], message["time"]["completed"]) = (json!("error"), now.clone());
                copy(&["finish", "rawFinish", "cost", "tokens", "error"], data, message);
                add_tokens(&mut self.info["tokens"], &data["tokens"], 1);
            }
            "retry.scheduled" => copy(&["attempt", "at", "error"], data, &mut message["retry"]),
            _ => apply_to_content(message["content"].as_array_mut()?, kind, data, now)?,
        }
        Some(())
    }

    /// The messages from the latest summary on, or else all.
    pub fn context(&self) -> &[Value] {
        let summary =
            self.messages.iter().rposition(|it| it["type"] == "compaction" && it["status"] == "completed");
        &self.messages[summary.unwrap_or(0)..]
    }

    /// The history, as the model gets it.
    pub fn conversation(&self) -> Vec<Message> {
        let mut conversation = Vec::new();
        for message in self.context() {
            match text(&message["type"]) {
                "user" | "synthetic" => {
                    let mut said = string(&message["text"]);
                    for file in items(&message["files"]) {
                        let file = Attachment::inline(text(&file["mime"]), text(&file["data"]))
                            .named(text(&file["name"]));
                        match data_in(&file.to_url()) {
                            Some(("text/plain", content)) => {
                                said += &format!("\n{}", String::from_utf8_lossy(&content))
                            }
                            _ => conversation.push(Message::Attachment(file)),
                        }
                    }
                    conversation.push(Message::User(said));
                }
                "compaction" if message["status"] == "completed" => {
                    let summary = text(&message["summary"]);
                    let held = format!(
                        "<conversation-checkpoint>\n<summary>\n{summary}\n</summary>\n</conversation-checkpoint>"
                    );
                    conversation.push(Message::User(held));
                }
                "assistant" => add_reply(items(&message["content"]), &mut conversation),
                _ => {}
            }
        }
        conversation
    }
}

fn with_variant(model: &Value) -> Value {
    overlaid(json!({ "variant": "default" }), model)
}

fn apply_to_content(content: &mut Vec<Value>, kind: &str, data: &Value, now: &Value) -> Option<()> {
    let (subject, change) = kind.split_once('.')?;
    match change {
        "started" => content.push(json!({ "type": subject, "text": "" })),
        "input.started" => content.push(json!({
            "type": "tool", "id": data["id"], "name": data["name"], "executed": false,
            "state": { "status": "streaming", "input": "" }, "time": { "created": now },
        })),
        _ => {}
    }
    let part = content.iter_mut().rfind(|part| part["type"] == subject && part["id"] == data["id"])?;
    match change {
        "ended" => part["text"] = data["text"].clone(),
        "called" => {
            part["state"] = json!({ "status": "running", "input": data["input"], "metadata": {} });
            part["time"]["ran"] = now.clone();
        }
        "success" | "failed" => {
            let status = if change == "success" { "completed" } else { "error" };
            part["state"] = json!({ "status": status, "input": part["state"]["input"] });
            copy(&["content", "metadata", "error"], data, &mut part["state"]);
            part["time"]["completed"] = now.clone();
        }
        _ => {}
    }
    Some(())
}

/// The texts among the parts of a reply or of a tool's result.
pub(super) fn texts(parts: &[Value]) -> Vec<&str> {
    parts.iter().filter(|part| part["type"] == "text").map(|part| text(&part["text"])).collect()
}

fn add_reply(content: &[Value], conversation: &mut Vec<Message>) {
    let (said, tools) = (texts(content).concat(), content.iter().filter(|part| part["type"] == "tool"));
    conversation.extend((!said.is_empty()).then_some(Message::Assistant(said)));
    conversation.extend(tools.clone().map(|tool| {
        let (id, name, input) = (string(&tool["id"]), string(&tool["name"]), tool["state"]["input"].clone());
        Message::Call(ToolCall { id, name, input, recorded: None })
    }));
    conversation.extend(tools.map(|tool| {
        let (state, id) = (&tool["state"], string(&tool["id"]));
        let error = state["error"]["message"].as_str().map(str::to_owned);
        Message::Result { id, text: error.unwrap_or_else(|| texts(items(&state["content"])).join("\n")) }
    }));
}
