//! Compaction: the model sums a conversation up, and from then on hears only the summary and what follows.

use std::rc::Rc;

use serde_json::{Value, json};

use super::agent::{Agent, Work};
use super::content::text_block;
use super::error::Answer;
use crate::model::{Ask, FULL_CONTEXT_TOKENS, Message, Output};

/// How the message begins that holds a summary. They are Claude Code's words, which the model knows.
const RESUMPTION: &str = "This session is being continued from a previous conversation.\n\n";
const CONTEXT_TOKENS: u64 = 1_000_000;

pub(super) struct Compaction {
    summary: String,
    /// What ends the turn afterwards. With none the turn goes on.
    answer: Option<Answer>,
}

/// The summary, if this message of the user's holds one.
pub(super) fn summary_in(text: &str) -> Option<&str> {
    text.strip_prefix(RESUMPTION)
}

impl Agent {
    /// The part of the conversation that the model hears.
    pub(super) fn context(&self, session: &str) -> Rc<Vec<Message>> {
        let messages = &self.sessions[session].messages;
        let is_summary =
            |message: &Message| matches!(message, Message::User(text) if summary_in(text).is_some());
        messages
            .iter()
            .rposition(is_summary)
            .map_or_else(|| messages.clone(), |at| messages[at..].to_vec().into())
    }

    pub(super) fn note_full_context(&mut self, session: &str) {
        self.turn(session).is_full = true;
        if self.is_visible(session) {
            self.update(
                session,
                "usage_update",
                json!({ "used": FULL_CONTEXT_TOKENS, "size": CONTEXT_TOKENS }),
            );
        }
    }

    pub(super) fn compact(&mut self, session: &str, answer: Option<Answer>) {
        self.finish_message(session);
        let turn = self.turn(session);
        (turn.is_full, turn.compaction) = (false, Some(Compaction { summary: String::new(), answer }));
        self.show_compaction(session, json!({ "status": "in_progress" }));
        self.await_work(session, Work::Ask(Ask::summary(&self.context(session))));
    }

    pub(super) fn hear_summary(&mut self, session: &str, mut compaction: Compaction, output: Output) {
        match output {
            Output::Done(_) => {
                self.show_summary(session, self.sessions[session].messages.len(), &compaction.summary);
                self.remember(session, Message::User(format!("{RESUMPTION}{}", compaction.summary)));
            }
            Output::Failed(failure) => {
                self.show_compaction(session, json!({ "status": "failed", "error": failure.message }))
            }
            piece => {
                if let Output::Text(text) = piece {
                    compaction.summary += &text;
                }
                self.turn(session).compaction = Some(compaction);
                return;
            }
        }
        match compaction.answer {
            Some(answer) => self.end(session, answer),
            None => self.ask_model(session),
        }
    }

    /// `at` is the place of the summary among the messages.
    pub(super) fn show_summary(&mut self, session: &str, at: usize, summary: &str) {
        self.send_compaction(session, at, json!({ "status": "completed", "summary": [text_block(summary)] }));
    }

    pub(super) fn show_compaction(&mut self, session: &str, update: Value) {
        self.send_compaction(session, self.sessions[session].messages.len(), update);
    }

    fn send_compaction(&mut self, session: &str, at: usize, mut update: Value) {
        if self.client_offers("/session/compaction") && self.is_visible(session) {
            update["compactionId"] = json!(format!("compaction_{at}"));
            self.update(session, "compaction_update", update);
        }
    }
}
