//! Child sessions, which only a client with the `subagents` capability sees.

use serde_json::json;

use super::agent::Agent;
use super::content::text_block;
use super::error::Answer;
use super::tools::Awaited;
use crate::model::Message;

impl Agent {
    pub(super) fn delegate(&mut self, parent: &str, call: &str, task: String) {
        let child = self.session_id();
        let mut record = self.sessions[parent].clone();
        (record.id, record.parent, record.messages) =
            (child.clone(), Some(parent.to_owned()), Default::default());
        let cwd = record.cwd.clone();
        self.sessions.insert(child.clone(), record);
        self.make_wait(parent, call, Awaited::Child(child.clone()));
        if self.is_visible(&child) {
            let announcement = json!({ "sessionId": child, "cwd": cwd, "capabilities": { "cancel": {} }, "state": { "state": "running" } });
            self.update(parent, "subagent_update", announcement);
            let content = json!([{ "type": "session", "sessionId": child }]);
            self.update(
                parent,
                "tool_call_update",
                json!({ "toolCallId": call, "status": "in_progress", "content": content }),
            );
            let (sent, received) = (format!("sent_{call}"), format!("received_{call}"));
            let view = json!({ "senderSessionId": parent, "recipientSessionId": child, "content": [text_block(&task)] });
            for (session, id, key, other) in [
                (parent, &sent, "recipientMessageId", &received),
                (&child, &received, "senderMessageId", &sent),
            ] {
                let mut view = view.clone();
                (view["messageId"], view[key]) = (json!(id), json!(other));
                self.update(session, "session_message", view);
            }
        }
        self.begin(&child, None, vec![Message::User(task)]);
    }

    /// Hands a child's last words to its parent, unless the parent has stopped waiting.
    pub(super) fn end_child(&mut self, child: &str, answer: Answer) {
        let record = &self.sessions[child];
        let parent = record.parent.clone().unwrap_or_default();
        let reason = answer.map_or(json!("error"), |answer| answer["stopReason"].clone());
        let result = match record.messages.iter().rfind(|message| !matches!(message, Message::User(_))) {
            Some(Message::Assistant(text)) if reason == "end_turn" => Ok(text.clone()),
            _ => Err(format!("The subagent stopped: {reason}")),
        };
        if self.is_visible(child) {
            self.update(
                &parent,
                "subagent_update",
                json!({ "sessionId": child, "state": { "state": "idle", "stopReason": reason } }),
            );
        }
        if let Some((_, call)) = self.take_waiter(&Awaited::Child(child.to_owned())) {
            self.finish_call(&parent, &call.id, result);
        }
    }

    pub(super) fn is_visible(&self, session: &str) -> bool {
        self.sessions[session].parent.is_none() || self.client_offers("/subagents")
    }

    /// The session in whose name the client hears of this one's tool calls.
    pub(super) fn visible_ancestor(&self, session: &str) -> String {
        match self.sessions.get(session).and_then(|record| record.parent.as_ref()) {
            Some(parent) if !self.is_visible(session) => self.visible_ancestor(parent),
            _ => session.to_owned(),
        }
    }
}
