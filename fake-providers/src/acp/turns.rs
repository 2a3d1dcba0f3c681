//! A prompt turn: ask the model, stream what it says, run its tools, ask again.

use std::rc::Rc;

use serde_json::{Value, json};

use super::agent::{Agent, Effect, Work, text_block};
use super::error::{Answer, Error};
use super::sessions::message_id;
use super::tools::TOOLS;
use crate::json::part_texts;
use crate::model::{Ask, Message, Output, Recorded, Stop, ToolCall};
use crate::turn::{How, Native, overlaid, with_ids};

#[derive(Default)]
pub(super) struct Turn {
    /// The id of `session/prompt`; a child's turn has none.
    pub request: Option<Value>,
    pub waiting: Waiting,
    /// What the model has said in its current reply.
    said: String,
    pub call: Option<ToolCall>,
}

#[derive(Default, PartialEq)]
pub(super) enum Waiting {
    #[default]
    Nothing,
    Work(u64),
    Permission(u64),
    /// For the answer to `fs/write_text_file`.
    Client(u64),
    Child(String),
}

impl Agent {
    pub(super) fn prompt(&mut self, request: &Value, params: &Value) -> Result<(), Error> {
        let session = self.opened(params)?.id.clone();
        params["prompt"].as_array().ok_or(Error::params("prompt must be a list of content blocks"))?;
        if self.turns.contains_key(&session) {
            return Err(Error::new(-32600, "The session is in a turn"));
        }
        self.suggest(&session, &[]);
        self.begin(&session, Some(request.clone()), part_texts(&params["prompt"]).join("\n"));
        Ok(())
    }

    pub(super) fn begin(&mut self, session: &str, request: Option<Value>, prompt: String) {
        self.turns.insert(session.to_owned(), Turn { request, ..Turn::default() });
        self.remember(session, Message::User(prompt));
        self.ask_model(session);
    }

    pub(super) fn ask_model(&mut self, session: &str) {
        let messages = self.sessions[session].messages.clone();
        self.start(session, Work::Ask(Ask::new(messages, TOOLS.map(str::to_owned).to_vec())));
    }

    pub(super) fn start(&mut self, session: &str, work: Work) {
        let number = self.number();
        self.turn(session).waiting = Waiting::Work(number);
        self.effects.push(Effect::Start(number, work));
    }

    pub(super) fn hear_model(&mut self, work: u64, output: Output) {
        let Some(session) = self.waiting_for(&Waiting::Work(work)) else { return };
        let at = self.sessions[&session].messages.len();
        match output {
            Output::Text(text) => {
                self.turn(&session).said.push_str(&text);
                self.chunk(&session, "agent_message_chunk", at, &text);
            }
            Output::Thought(text) => self.chunk(&session, "agent_thought_chunk", at, &text),
            Output::Call(call) => self.turn(&session).call = Some(call),
            Output::Failed(failure) => self.end(&session, Err(Error::new(-32603, failure.message))),
            Output::ContextFull => {}
            Output::Recorded(Recorded::Emit(message)) => self.repeat(&session, &message),
            Output::Recorded(Recorded::Break) => self.finish_message(&session),
            Output::Recorded(Recorded::End(end)) => {
                let answer = match end.how {
                    How::Interrupted => stopped("cancelled").map(|ours| overlaid(ours, &end.shown.acp)),
                    _ => Err(Error(overlaid(Error::new(-32603, end.message.as_str()).0, &end.shown.acp))),
                };
                self.end(&session, answer);
            }
            Output::Done(stop) => match self.turn(&session).call.clone() {
                Some(call) => {
                    self.finish_message(&session);
                    self.call_tool(&session, call);
                }
                None if stop == Stop::ToolUse => self.end(&session, stopped(Stop::End.reason())),
                None => self.end(&session, stopped(stop.reason())),
            },
        }
    }

    pub(super) fn repeat(&mut self, session: &str, message: &Native) {
        self.effects.extend(with_ids(&message.acp, &[("{session}", session)]).map(Effect::Send));
    }

    pub(super) fn cancel(&mut self, session: &str) {
        let Some(turn) = self.turns.get_mut(session) else { return };
        match std::mem::take(&mut turn.waiting) {
            Waiting::Work(work) => self.effects.push(Effect::Abandon(work)),
            Waiting::Child(child) => self.cancel(&child),
            _ => {}
        }
        if let Some(call) = self.turn(session).call.take() {
            self.record_result(session, &call.id, Err("Cancelled".to_owned()));
        }
        self.end(session, stopped("cancelled"));
    }

    pub(super) fn cancel_request(&mut self, request: &Value) {
        let found = self.turns.iter().find(|(_, turn)| turn.request.as_ref() == Some(request));
        if let Some(session) = found.map(|(session, _)| session.clone()) {
            self.cancel(&session);
        }
    }

    fn end(&mut self, session: &str, answer: Answer) {
        self.finish_message(session);
        match self.turns.remove(session).and_then(|turn| turn.request) {
            Some(request) => {
                self.suggest(session, &["Go on"]);
                self.respond(&request, answer);
            }
            None => self.end_child(session, answer),
        }
    }

    fn finish_message(&mut self, session: &str) {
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

    pub(super) fn chunk(&mut self, session: &str, kind: &str, at: usize, text: &str) {
        if self.is_visible(session) {
            let mut update = json!({ "content": text_block(text) });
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

    pub(super) fn waiting_for(&self, waiting: &Waiting) -> Option<String> {
        self.turns.iter().find(|(_, turn)| turn.waiting == *waiting).map(|(session, _)| session.clone())
    }
}

fn stopped(reason: &str) -> Answer {
    Ok(json!({ "stopReason": reason }))
}
