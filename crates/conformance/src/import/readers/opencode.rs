//! OpenCode 1: its event stream, its session exports, and what `opencode run --format json` prints.
//!
//! All three are made of the same messages and parts. An event gives one of them again whenever it changes.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::Kind;
use super::fields::{first, items, name_of, picked, text, with_placeholders};
use crate::import::conversation::{Conversation, Ending, Voice};

pub(super) fn kind(record: &Value) -> Option<Kind> {
    let is_message = |message: &Value| message["info"]["role"].is_string() && message["parts"].is_array();
    match text(&record["type"]) {
        kind if kind.contains('.') && record["properties"].is_object() => Some(Kind::OpencodeEvents),
        "error" if record["sessionID"].is_string() && record["error"].is_object() => Some(Kind::OpencodeRun),
        "step_start" | "step_finish" | "text" | "reasoning" | "tool_use"
            if record["sessionID"].is_string() && record["part"].is_object() =>
        {
            Some(Kind::OpencodeRun)
        }
        _ => (is_message(record) || is_message(&record["messages"][0])).then_some(Kind::OpencodeExport),
    }
}

#[derive(Clone, Copy)]
enum Message {
    /// With its turn, once it has a text that the user wrote.
    User(Option<usize>),
    Assistant(usize),
    /// What a compaction wrote.
    Summary,
}

#[derive(Default)]
pub(super) struct Reader {
    messages: BTreeMap<String, Message>,
    /// The texts of each prompt, by its turn, with their ids.
    prompts: BTreeMap<usize, Vec<(String, String)>>,
    /// For each subagent's session, the top-level session that it belongs to.
    roots: BTreeMap<String, String>,
    /// The turn that each session is answering, or was last.
    answering: BTreeMap<String, usize>,
    /// The parts that have been passed on as they are.
    foreign_parts: BTreeSet<String>,
}

pub(super) fn finished_for(reason: &Value) -> Option<Ending> {
    match text(reason) {
        "" | "tool-calls" | "error" => None,
        "length" => Some(Ending::MaxTokens),
        "content-filter" => Some(Ending::Refusal),
        _ => Some(Ending::Completed),
    }
}

fn failure(error: &Value) -> Ending {
    match text(&error["name"]) {
        "MessageAbortedError" => Ending::Interrupted(Value::Null),
        _ => {
            let message = first(&[&error["data"]["message"], &error["message"], &error["name"]]);
            Ending::Failed(message.to_owned(), picked(error, &["name", "data"]).into())
        }
    }
}

impl Reader {
    pub fn read_event(&mut self, talk: &mut Conversation, record: &Value) {
        let (kind, about) = (text(&record["type"]), &record["properties"]);
        let (info, part) = (&about["info"], &about["part"]);
        let is_about_a_session = ["session.created", "session.updated"].contains(&kind);
        let session = first(&[
            &about["sessionID"],
            &info["sessionID"],
            &part["sessionID"],
            if is_about_a_session { &info["id"] } else { &Value::Null },
        ]);
        if let Some(parent) = info["parentID"].as_str().filter(|_| is_about_a_session) {
            self.adopt(talk, parent, session);
        }
        let is_request = kind.starts_with("permission.") || kind.starts_with("question.");
        let message = first(&[&about["messageID"], &part["messageID"], &info["id"]]);
        let is_summary = matches!(self.messages.get(message), Some(Message::Summary))
            || (info["summary"] == true && info["role"] == "assistant");
        if let Some(root) = self.roots.get(session).cloned() {
            return if is_request {
                talk.leave_out("subagents' requests")
            } else {
                self.emit(talk, &root, record, "")
            };
        }
        match kind {
            _ if session.is_empty() => talk.leave_out(name_of(record)),
            _ if is_summary => {
                self.messages.insert(message.to_owned(), Message::Summary);
                self.emit(talk, session, record, "");
            }
            "message.updated" => self.message(talk, session, info),
            "message.part.updated" => self.part(talk, session, part),
            "message.part.delta" if self.foreign_parts.contains(text(&about["partID"])) => {
                self.emit(talk, session, record, message)
            }
            "message.part.delta" => {
                let at = self.turn_of(talk, session, message);
                talk.turns[at].piece(text(&about["partID"]), Voice::Reply, text(&about["delta"]));
            }
            "session.error" => {
                let at = self
                    .running(talk, session)
                    .or(talk.open(session))
                    .unwrap_or_else(|| talk.begin(session, None));
                self.answering.insert(session.to_owned(), at);
                talk.turns[at].may_end(failure(&about["error"]));
            }
            "session.idle" | "session.status"
                if kind == "session.idle" || about["status"]["type"] == "idle" =>
            {
                self.running(talk, session).into_iter().for_each(|at| talk.turns[at].close());
            }
            "permission.asked" | "permission.updated" => {
                let call = first(&[&about["tool"]["callID"], &about["callID"]]);
                match self.running(talk, session).and_then(|at| talk.turns[at].known_tool(call)) {
                    Some(tool) => tool.asks = true,
                    None => talk.leave_out(kind),
                }
            }
            // The fake says these itself.
            "session.status" if about["status"]["type"] == "busy" => {}
            "session.created" | "permission.replied" => {}
            _ if is_request
                || is_about_a_session
                || (kind == "session.diff" && items(&about["diff"]).is_empty()) =>
            {
                talk.leave_out(kind)
            }
            _ => self.emit(talk, session, record, ""),
        }
    }

    pub fn read_export(&mut self, talk: &mut Conversation, record: &Value) {
        let messages = record["messages"].as_array().map_or(std::slice::from_ref(record), Vec::as_slice);
        for message in messages {
            let info = &message["info"];
            let session = first(&[&info["sessionID"], &record["info"]["id"]]);
            if !info["role"].is_string() || info["summary"] == true {
                talk.leave_out(if info["summary"] == true { "summaries" } else { name_of(message) });
                continue;
            }
            self.message(talk, session, info);
            for part in items(&message["parts"]).iter().filter(|part| part.is_object()) {
                let mut part = part.clone();
                part["messageID"] = info["id"].clone();
                self.part(talk, session, &part);
            }
            self.message(talk, session, info);
            // Early versions have no `finish`.
            let ends_in_text = items(&message["parts"]).iter().all(|part| part["type"] != "tool");
            if let Some(Message::Assistant(at)) = self.messages.get(text(&info["id"]))
                && ends_in_text
                && info["finish"].is_null()
                && !info["time"]["completed"].is_null()
            {
                talk.turns[*at].may_end(Ending::Completed);
            }
        }
    }

    pub fn read_run(&mut self, talk: &mut Conversation, record: &Value) {
        let (session, part) = (text(&record["sessionID"]), &record["part"]);
        if session.is_empty() {
            return talk.leave_out(name_of(record));
        }
        // An error that follows a finished step belongs to the next run.
        if let Some(at) = self
            .running(talk, session)
            .filter(|at| talk.turns[*at].ending.is_some() && record["type"] != "step_finish")
        {
            talk.turns[at].close();
        }
        let at = self.running(talk, session).unwrap_or_else(|| talk.begin(session, None));
        self.answering.insert(session.to_owned(), at);
        self.messages.insert(text(&part["messageID"]).to_owned(), Message::Assistant(at));
        match text(&record["type"]) {
            "error" => talk.turns[at].end(failure(&record["error"])),
            "step_finish" if part["reason"].is_null() => talk.turns[at].may_end(Ending::Completed),
            _ => self.part(talk, session, part),
        }
    }

    fn running(&self, talk: &Conversation, session: &str) -> Option<usize> {
        self.answering.get(session).copied().filter(|at| !talk.turns[*at].is_over)
    }

    /// A child whose parent is not in the log is a session like any other.
    fn adopt(&mut self, talk: &Conversation, parent: &str, child: &str) {
        let root = self.roots.get(parent).map_or(parent, String::as_str);
        if root != child && self.running(talk, root).is_some() {
            self.roots.insert(child.to_owned(), root.to_owned());
        }
    }

    fn emit(&self, talk: &mut Conversation, session: &str, event: &Value, message: &str) {
        let event = json!({ "type": event["type"], "properties": event["properties"] });
        let kept = json!({ "opencode": with_placeholders(&event, &[("{session}", session), ("{message}", message)]) });
        match self.running(talk, session).or(talk.open(session)) {
            Some(at) => talk.turns[at].emit(kept),
            None => talk.leave_out(&format!("{} outside a turn", name_of(&event))),
        }
    }

    /// The turn of an assistant message, which may not have been announced.
    fn turn_of(&mut self, talk: &mut Conversation, session: &str, message: &str) -> usize {
        if let Some(Message::Assistant(at)) = self.messages.get(message) {
            return *at;
        }
        let at =
            self.running(talk, session).or(talk.open(session)).unwrap_or_else(|| talk.begin(session, None));
        self.messages.insert(message.to_owned(), Message::Assistant(at));
        self.answering.insert(session.to_owned(), at);
        at
    }

    fn message(&mut self, talk: &mut Conversation, session: &str, info: &Value) {
        let id = text(&info["id"]);
        if info["role"] == "user" {
            self.messages.entry(id.to_owned()).or_insert(Message::User(None));
            return;
        }
        let asked = match self.messages.get(text(&info["parentID"])) {
            Some(Message::User(at)) => *at,
            _ => talk.open(session).filter(|_| info["parentID"].is_null()),
        };
        if let Some(at) = asked.filter(|_| !self.messages.contains_key(id)) {
            // One reply answers all the prompts that came before it.
            let earlier = self
                .prompts
                .range(..at)
                .rev()
                .map(|(earlier, _)| *earlier)
                .filter(|earlier| talk.turns[*earlier].session == session);
            let earlier = Vec::from_iter(earlier.take_while(|earlier| !talk.turns[*earlier].is_over));
            earlier.into_iter().for_each(|earlier| talk.hand_over(earlier));
            // After an abort or an error, the same prompt may be taken up again.
            talk.turns[at].is_over = false;
            self.answering.insert(session.to_owned(), at);
        }
        let at = self.turn_of(talk, session, id);
        let ending = if info["error"].is_object() {
            Some(failure(&info["error"]))
        } else {
            finished_for(&info["finish"])
        };
        ending.into_iter().for_each(|ending| talk.turns[at].may_end(ending));
    }

    fn part(&mut self, talk: &mut Conversation, session: &str, part: &Value) {
        let (id, message, kind) = (text(&part["id"]), text(&part["messageID"]), text(&part["type"]));
        match self.messages.get(message).copied() {
            Some(Message::User(at)) => return self.prompt(talk, session, at, part),
            // Some versions give a prompt's parts ahead of their message. Only the model's have a time.
            None if kind == "text" && part["time"].is_null() && self.running(talk, session).is_none() => {
                return self.prompt(talk, session, None, part);
            }
            _ => {}
        }
        let at = self.turn_of(talk, session, message);
        let (turn, state) = (&mut talk.turns[at], &part["state"]);
        match kind {
            "text" | "reasoning" if part["synthetic"] != true => {
                let voice = if kind == "text" { Voice::Reply } else { Voice::Thought };
                if id.is_empty() {
                    _ = turn.say(voice, text(&part["text"]))
                } else {
                    turn.whole(id, voice, text(&part["text"]))
                }
            }
            "tool" => {
                let tool = turn.tool(first(&[&part["callID"], &part["id"]]));
                (tool.name, tool.input, tool.failed) =
                    (text(&part["tool"]).into(), state["input"].clone(), state["status"] == "error");
                tool.output = (tool.failed || state["status"] == "completed")
                    .then(|| first(&[&state["output"], &state["error"]]).to_owned());
                tool.shown = picked(state, &["title", "metadata", "attachments"]);
                if let Some(child) = state["metadata"]["sessionId"].as_str() {
                    self.adopt(talk, session, child);
                }
            }
            "step-start" => {}
            "step-finish" => {
                finished_for(&part["reason"]).into_iter().for_each(|ending| turn.may_end(ending))
            }
            _ => {
                self.foreign_parts.insert(id.to_owned());
                let event = json!({ "type": "message.part.updated", "properties": { "sessionID": session, "part": part } });
                turn.emit(json!({ "opencode": with_placeholders(&event, &[("{session}", session), ("{message}", message)]) }));
            }
        }
    }

    fn prompt(&mut self, talk: &mut Conversation, session: &str, at: Option<usize>, part: &Value) {
        if part["type"] != "text" || part["synthetic"] == true {
            return talk.leave_out(if part["type"] == "text" {
                "context in the user's name"
            } else {
                "attachments of prompts"
            });
        }
        let at = at.unwrap_or_else(|| talk.begin(session, None));
        self.messages.insert(text(&part["messageID"]).to_owned(), Message::User(Some(at)));
        let (texts, id) = (self.prompts.entry(at).or_default(), text(&part["id"]));
        match texts.iter_mut().find(|(known, _)| known == id && !id.is_empty()) {
            Some((_, known)) => *known = text(&part["text"]).to_owned(),
            None => texts.push((id.to_owned(), text(&part["text"]).to_owned())),
        }
        talk.turns[at].prompt = Some(Vec::from_iter(texts.iter().map(|(_, text)| text.as_str())).join("\n"));
    }
}
