//! Requests that make, find, configure and end sessions.

use std::rc::Rc;

use serde_json::{Value, json};

use super::agent::{Agent, Effect, required};
use super::compaction::summary_in;
use super::content::{self, text_block};
use super::error::{Answer, Error};
use super::record::Record;
use crate::model::Message;

impl Agent {
    pub(super) fn create(&mut self, params: &Value) -> Answer {
        let record = Record::new(self.session_id(), working_directory(params)?);
        self.open_new(record, params)
    }

    pub(super) fn fork(&mut self, params: &Value) -> Answer {
        let mut record = self.stored(params)?.clone();
        if let Some(cursor) = params["cursorId"].as_str() {
            let is_cursor = |at: &usize| {
                matches!(record.messages[*at], Message::Assistant(_)) && cursor_id(*at) == cursor
            };
            let at = (0..record.messages.len()).find(is_cursor).ok_or(Error::params("Unknown cursor"))?;
            Rc::make_mut(&mut record.messages).truncate(at + 1);
        }
        record.id = self.session_id();
        record.cwd = working_directory(params)?.to_owned();
        self.open_new(record, params)
    }

    fn open_new(&mut self, record: Record, params: &Value) -> Answer {
        let id = record.id.clone();
        let mut settings = self.open(record, params)?;
        settings["sessionId"] = json!(id);
        Ok(settings)
    }

    pub(super) fn reopen(&mut self, params: &Value, replay: bool) -> Answer {
        working_directory(params)?;
        let record = self.stored(params)?.clone();
        let settings = self.open(record.clone(), params)?;
        if replay {
            self.replay(&record);
        }
        Ok(settings)
    }

    fn open(&mut self, mut record: Record, params: &Value) -> Answer {
        if let Some(prompt) = params.get("systemPrompt").filter(|prompt| !prompt.is_null()) {
            let blocks = prompt["content"].as_array();
            if prompt["mode"] != "append"
                || !blocks.is_some_and(|blocks| blocks.iter().all(|block| block["type"] == "text"))
            {
                return Err(Error::params("A system prompt can only append text"));
            }
        }
        record.set_initial(&params["configOptions"])?;
        record.open = true;
        let servers = params["mcpServers"].as_array().into_iter().flatten();
        self.effects
            .extend(servers.filter(|server| server["command"].is_string()).cloned().map(Effect::Connect));
        let settings = record.settings(self.shows_booleans());
        self.effects.push(Effect::Save(record.clone()));
        self.sessions.insert(record.id.clone(), record);
        Ok(settings)
    }

    fn replay(&mut self, record: &Record) {
        let mut prompt = 0;
        for (at, message) in record.messages.iter().enumerate() {
            let follows_attachment = matches!(record.messages[..at].last(), Some(Message::Attachment(_)));
            match message {
                Message::User(text) if follows_attachment && content::is_context(text) => {}
                Message::User(text) => match summary_in(text) {
                    Some(summary) => self.show_summary(&record.id, at, summary),
                    None => {
                        prompt = at;
                        self.chunk(&record.id, "user_message_chunk", at, text_block(text));
                    }
                },
                Message::Assistant(text) => {
                    self.chunk(&record.id, "agent_message_chunk", at, text_block(text));
                    self.announce_cursor(&record.id, at);
                }
                Message::Attachment(attached) => {
                    self.chunk(&record.id, "user_message_chunk", prompt, content::block(attached))
                }
                Message::Call(call) => self.announce_call(&record.id, call),
                Message::Result { id, text } => self.report_result(&record.id, id, &Ok(text.clone())),
            }
        }
    }

    /// Marks the place after the agent's message number `at` as one to fork from.
    pub(super) fn announce_cursor(&mut self, session: &str, at: usize) {
        if self.client_offers("/session/cursors") && self.script.message_ids {
            let anchor = json!({ "type": "agent_message", "messageId": message_id(at), "position": "after" });
            let update =
                json!({ "cursorId": cursor_id(at), "anchor": anchor, "capabilities": { "fork": {} } });
            self.update(session, "cursor_update", update);
        }
    }

    pub(super) fn list(&self, params: &Value) -> Answer {
        if !params["cursor"].is_null() {
            return Err(Error::params("Unknown cursor"));
        }
        let archived: &[bool] = match params["archived"].as_str() {
            None | Some("exclude") => &[false],
            Some("only") => &[true],
            Some("include") => &[false, true],
            Some(_) => return Err(Error::params("Unknown archive filter")),
        };
        let listed = self.sessions.values().filter(|record| {
            record.parent.is_none()
                && archived.contains(&record.archived)
                && params["cwd"].as_str().is_none_or(|cwd| cwd == record.cwd)
        });
        let sessions = listed
            .map(|record| json!({ "sessionId": record.id, "cwd": record.cwd, "archived": record.archived }));
        Ok(json!({ "sessions": Vec::from_iter(sessions) }))
    }

    /// Closing or deleting a session that is not there succeeds.
    pub(super) fn close(&mut self, params: &Value, delete: bool) -> Answer {
        let id = required(params, "sessionId")?;
        if self.sessions.contains_key(id) {
            self.stored(params)?.open = false;
            self.cancel(id);
            self.stop_commands(id, true);
            if delete {
                self.sessions.remove(id);
                self.effects.push(Effect::Delete(id.to_owned()));
            }
        }
        Ok(json!({}))
    }

    pub(super) fn archive(&mut self, params: &Value, archived: bool) -> Answer {
        let record = self.stored(params)?;
        record.archived = archived;
        let save = Effect::Save(record.clone());
        self.effects.push(save);
        Ok(json!({}))
    }

    pub(super) fn preview_options(&mut self, params: &Value) -> Answer {
        let booleans = self.shows_booleans();
        let cwd = working_directory(params)?;
        match params["sessionId"] {
            Value::Null => Ok(Record::new(String::new(), cwd).settings(booleans)),
            _ => Ok(self.stored(params)?.settings(booleans)),
        }
    }

    pub(super) fn configure(&mut self, params: &Value, option: &str, value: &Value) -> Answer {
        let booleans = self.shows_booleans();
        let record = self.opened(params)?;
        record.set(option, value)?;
        let (options, save) = (record.options(booleans), Effect::Save(record.clone()));
        self.effects.push(save);
        Ok(json!({ "configOptions": options }))
    }

    fn shows_booleans(&self) -> bool {
        self.client_offers("/session/configOptions/boolean")
    }

    fn stored(&mut self, params: &Value) -> Result<&mut Record, Error> {
        let id = required(params, "sessionId")?;
        match self.sessions.get_mut(id) {
            None => Err(Error::no_session(id)),
            Some(record) if record.parent.is_some() => {
                Err(Error::params("A child session can only be cancelled"))
            }
            Some(record) => Ok(record),
        }
    }

    pub(super) fn opened(&mut self, params: &Value) -> Result<&mut Record, Error> {
        let record = self.stored(params)?;
        if record.open { Ok(record) } else { Err(Error::no_session(&record.id)) }
    }
}

fn working_directory(params: &Value) -> Result<&str, Error> {
    Some(required(params, "cwd")?)
        .filter(|cwd| cwd.starts_with('/'))
        .ok_or(Error::params("cwd must be an absolute path"))
}

pub(super) fn message_id(at: usize) -> String {
    format!("msg_{at}")
}

fn cursor_id(at: usize) -> String {
    format!("cursor_{at}")
}
