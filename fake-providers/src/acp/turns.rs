//! A prompt turn: ask the model, stream what it says, run its tools, ask again.

use std::rc::Rc;
use std::time::Duration;

use serde_json::{Value, json};

use super::agent::{Agent, Effect, Work};
use super::compaction::Compaction;
use super::content::{self, text_block};
use super::error::{Answer, Error};
use super::sessions::message_id;
use super::tools::{Awaited, Running, TOOLS};
use crate::model::{Ask, Failure, Message, Output, Recorded, Stop, ToolCall};
use crate::turn::{How, Native, overlaid, with_ids};

const RETRIES_MAX: u32 = 2;
/// Unless the model names a time.
const RETRY_DELAY: Duration = Duration::from_millis(10);

#[derive(Default)]
pub(super) struct Turn {
    /// The id of `session/prompt`; a child's turn has none.
    pub request: Option<Value>,
    /// The request to the model, or the wait before a retry.
    work: Option<u64>,
    /// What the model has said in its current reply, and the calls that it has made.
    said: String,
    calls: Vec<ToolCall>,
    pub running: Vec<Running>,
    retries: u32,
    /// Whether the model has reported a full context.
    pub is_full: bool,
    pub compaction: Option<Compaction>,
}

impl Agent {
    pub(super) fn prompt(&mut self, request: &Value, params: &Value) -> Result<(), Error> {
        let session = self.opened(params)?.id.clone();
        params["prompt"].as_array().ok_or(Error::params("prompt must be a list of content blocks"))?;
        if self.turns.contains_key(&session) {
            return Err(Error::new(-32600, "The session is in a turn"));
        }
        self.suggest(&session, &[]);
        self.begin(&session, Some(request.clone()), content::messages(&params["prompt"]));
        Ok(())
    }

    pub(super) fn begin(&mut self, session: &str, request: Option<Value>, prompt: Vec<Message>) {
        self.turns.insert(session.to_owned(), Turn { request, ..Turn::default() });
        prompt.into_iter().for_each(|message| self.remember(session, message));
        self.ask_model(session);
    }

    fn question(&self, session: &str) -> Ask {
        Ask::new(self.context(session), TOOLS.map(str::to_owned).to_vec())
    }

    pub(super) fn ask_model(&mut self, session: &str) {
        self.await_work(session, Work::Ask(self.question(session)));
    }

    pub(super) fn retry(&mut self, session: &str) {
        self.await_work(session, Work::Ask(self.question(session).again()));
    }

    pub(super) fn await_work(&mut self, session: &str, work: Work) {
        self.turn(session).work = Some(self.start(work));
    }

    pub(super) fn awaiting_work(&self, work: u64) -> Option<String> {
        self.turns.iter().find(|(_, turn)| turn.work == Some(work)).map(|(session, _)| session.clone())
    }

    /// Ends the turn with `answer`, or with none asks the model again. A full context is compacted first.
    pub(super) fn go_on(&mut self, session: &str, answer: Option<Answer>) {
        match answer {
            answer if self.turn(session).is_full => self.compact(session, answer),
            Some(answer) => self.end(session, answer),
            None => self.ask_model(session),
        }
    }

    pub(super) fn hear_model(&mut self, work: u64, output: Output) {
        let Some(session) = self.awaiting_work(work) else { return };
        if let Some(compaction) = self.turn(&session).compaction.take() {
            return self.hear_summary(&session, compaction, output);
        }
        let at = self.sessions[&session].messages.len();
        match output {
            Output::Text(text) => {
                self.turn(&session).said.push_str(&text);
                self.chunk(&session, "agent_message_chunk", at, text_block(&text));
            }
            Output::Thought(text) => self.chunk(&session, "agent_thought_chunk", at, text_block(&text)),
            Output::Call(call) => self.turn(&session).calls.push(call),
            Output::Failed(failure) => self.model_failed(&session, failure),
            Output::ContextFull => self.note_full_context(&session),
            Output::Recorded(Recorded::Emit(message)) => self.repeat(&session, &message),
            Output::Recorded(Recorded::Break) => self.finish_message(&session),
            Output::Recorded(Recorded::End(end)) => {
                let answer = match end.how {
                    How::Interrupted => stopped("cancelled").map(|ours| overlaid(ours, &end.shown.acp)),
                    _ => Err(Error(overlaid(Error::new(-32603, end.message.as_str()).0, &end.shown.acp))),
                };
                self.end(&session, answer);
            }
            Output::Done(stop) => {
                self.finish_message(&session);
                let turn = self.turn(&session);
                (turn.work, turn.retries) = (None, 0);
                match std::mem::take(&mut turn.calls) {
                    calls if !calls.is_empty() => self.call_tools(&session, calls),
                    _ if stop == Stop::ToolUse => self.go_on(&session, Some(stopped(Stop::End.reason()))),
                    _ => self.go_on(&session, Some(stopped(stop.reason()))),
                }
            }
        }
    }

    /// A reply that has begun is not tried again, since the protocol cannot take text back.
    fn model_failed(&mut self, session: &str, failure: Failure) {
        let is_passing = failure.is_overflow || matches!(failure.status, Some(408 | 429 | 500..));
        let turn = self.turn(session);
        if !is_passing || failure.is_mid_stream || turn.retries == RETRIES_MAX {
            return self.end(session, Err(Error::new(-32603, failure.message)));
        }
        turn.retries += 1;
        let title = format!("Retrying ({} of {RETRIES_MAX})", turn.retries);
        if failure.is_overflow {
            return self.compact(session, None);
        }
        if self.client_offers("/session/notices") {
            let notice = json!({ "severity": "warning", "title": title, "description": failure.message });
            self.update(&self.visible_ancestor(session), "notice", notice);
        }
        self.await_work(session, Work::Wait(failure.retry_after.unwrap_or(RETRY_DELAY)));
    }

    pub(super) fn repeat(&mut self, session: &str, message: &Native) {
        self.effects.extend(with_ids(&message.acp, &[("{session}", session)]).map(Effect::Send));
    }

    pub(super) fn cancel(&mut self, session: &str) {
        let Some(turn) = self.turns.get_mut(session) else { return };
        let (running, was_compacting) = (std::mem::take(&mut turn.running), turn.compaction.is_some());
        self.effects.extend(turn.work.map(Effect::Abandon));
        if was_compacting {
            self.show_compaction(session, json!({ "status": "cancelled" }));
        }
        self.stop_commands(session, false);
        for Running { call, awaits } in running {
            match awaits {
                Awaited::Outcome(work) => self.effects.push(Effect::Abandon(work)),
                Awaited::Child(child) => self.cancel(&child),
                Awaited::Other | Awaited::Permission(_) => {}
            }
            self.report_result(session, &call.id, &Err("Cancelled".to_owned()));
            self.remember(session, Message::Result { id: call.id, text: "Cancelled".to_owned() });
        }
        self.end(session, stopped("cancelled"));
    }

    pub(super) fn cancel_request(&mut self, request: &Value) {
        let found = self.turns.iter().find(|(_, turn)| turn.request.as_ref() == Some(request));
        if let Some(session) = found.map(|(session, _)| session.clone()) {
            self.cancel(&session);
        }
    }

    pub(super) fn end(&mut self, session: &str, answer: Answer) {
        self.finish_message(session);
        match self.turns.remove(session).and_then(|turn| turn.request) {
            Some(request) => {
                self.suggest(session, &["Go on"]);
                self.respond(&request, answer);
            }
            None => self.end_child(session, answer),
        }
    }

    pub(super) fn finish_message(&mut self, session: &str) {
        let said = std::mem::take(&mut self.turn(session).said);
        if !said.is_empty() {
            let at = self.sessions[session].messages.len();
            self.remember(session, Message::Assistant(said));
            self.announce_cursor(session, at);
        }
    }

    fn suggest(&mut self, session: &str, prompts: &[&str]) {
        if self.client_offers("/session/promptSuggestions") {
            let suggestions =
                Vec::from_iter(prompts.iter().map(|text| json!({ "prompt": [text_block(text)] })));
            self.update(session, "prompt_suggestions_update", json!({ "suggestions": suggestions }));
        }
    }

    pub(super) fn chunk(&mut self, session: &str, kind: &str, at: usize, content: Value) {
        if self.is_visible(session) {
            let mut update = json!({});
            update["content"] = content;
            if self.script.message_ids {
                update["messageId"] = json!(message_id(at));
            }
            self.update(session, kind, update);
        }
    }

    pub(super) fn remember(&mut self, session: &str, message: Message) {
        let Some(record) = self.sessions.get_mut(session) else { return };
        Rc::make_mut(&mut record.messages).push(message);
        if record.parent.is_none() {
            self.effects.push(Effect::SaveMessages(record.id.clone()));
        }
    }

    pub(super) fn turn(&mut self, session: &str) -> &mut Turn {
        self.turns.get_mut(session).expect("the session is in a turn")
    }
}

fn stopped(reason: &str) -> Answer {
    Ok(json!({ "stopReason": reason }))
}
