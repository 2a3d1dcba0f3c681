//! Replaces a conversation by its summary.

use serde_json::{Value, json};

use super::messages::{self, aside, system};
use super::turn::Agent;
use crate::model::{Ask, Message, Output};
use crate::turn::overlaid;

const RESUMPTION: &str =
    "This session is being continued from a previous conversation that ran out of context.";

impl Agent {
    /// A first prompt with no reply cannot be made shorter.
    pub fn can_compact(&self) -> bool {
        let has_reply = |message: &Message| matches!(message, Message::Assistant(_) | Message::Call(_));
        self.subagent.is_none() && self.history.borrow().iter().any(has_reply)
    }

    pub async fn compact_by_itself(&self) {
        let history = self.history.borrow().clone();
        let is_users = |message: &&Message| matches!(message, Message::User(_) | Message::Attachment(_));
        let unanswered = &history[history.len() - history.iter().rev().take_while(is_users).count()..];
        let Some((boundary, summary)) = self.compact("auto", "").await else { return };
        self.emit(boundary);
        self.keep(aside(&summary));
        for message in unanswered {
            match message {
                Message::User(words) => {
                    let mut prompt = messages::user(words.as_str().into());
                    self.session.identify(&mut prompt);
                    self.remember(prompt);
                }
                other => std::rc::Rc::make_mut(&mut self.history.borrow_mut()).push(other.clone()),
            }
        }
    }

    pub async fn compact_on_request(&self, instructions: &str) {
        let compacted = self.compact("manual", instructions).await;
        self.emit(self.session.init());
        let Some((boundary, summary)) = compacted else { return };
        self.emit(boundary);
        self.keep(overlaid(
            messages::user(summary.into()),
            &json!({ "isSynthetic": true, "isReplay": false }),
        ));
        let done = messages::user("<local-command-stdout>Compacted </local-command-stdout>".into());
        self.emit(overlaid(done, &json!({ "isReplay": true })));
    }

    /// Empties the conversation. Gives the message that marks that, and the words that stand for it.
    async fn compact(&self, trigger: &str, instructions: &str) -> Option<(Value, String)> {
        let session = &self.session;
        self.emit(system("status", json!({ "status": "compacting" })));
        let instructions = Some(instructions).filter(|text| !text.is_empty());
        self.hook("PreCompact", trigger, json!({ "trigger": trigger, "custom_instructions": instructions }))
            .await;
        let (reply, mut summary) = (session.model.ask(Ask::summary(&self.history.borrow())), String::new());
        let hear = |output| {
            if let Output::Text(text) = output {
                summary += &text;
            }
        };
        if self.unless_interrupted(reply.for_each(hear)).await.is_none() || summary.is_empty() {
            self.emit(system("status", json!({ "status": null, "compact_result": "failed" })));
            return None;
        }
        let metadata = json!({
            "trigger": trigger, "pre_tokens": session.context_tokens.get(), "post_tokens": 15, "duration_ms": 0,
        });
        self.begin_anew();
        self.hook("SessionStart", "compact", json!({ "source": "compact", "model": self.model_id() })).await;
        self.hook("PostCompact", trigger, json!({ "trigger": trigger, "compact_summary": summary })).await;
        self.emit(system("status", json!({ "status": null, "compact_result": "success" })));
        Some((
            system("compact_boundary", json!({ "compact_metadata": metadata })),
            format!("{RESUMPTION}\n\n{summary}"),
        ))
    }
}
