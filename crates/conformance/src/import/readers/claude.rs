//! Claude Code: its stream-json, from either side, and the transcripts under `~/.claude/projects`.
//!
//! Both hold the same messages. A stream ends each turn with a `result`; a transcript just goes on.

use std::collections::{BTreeMap, VecDeque};

use serde_json::{Value, json};

use super::Kind;
use super::fields::{attachments, first, is_tagged, items, joined, name_of, picked, text, with_placeholders};
use crate::import::conversation::{Conversation, Ending, Turn, Voice};

const INTERRUPTED: &str = "[Request interrupted by user";

pub(super) fn kind(record: &Value) -> Option<Kind> {
    let has = |key: &str| record.get(key).is_some();
    let is_stored = has("sessionId") || has("parentUuid");
    match text(&record["type"]) {
        "user" | "assistant" if record["message"]["content"].is_null() => None,
        "user" | "assistant" if is_stored || (has("timestamp") && !has("session_id")) => {
            Some(Kind::ClaudeTranscript)
        }
        "user" | "assistant" => Some(Kind::ClaudeStream),
        "progress" | "attachment" if has("parentUuid") => Some(Kind::ClaudeTranscript),
        "control_request" if has("request") => Some(Kind::ClaudeStream),
        "" => None,
        _ if is_stored => None,
        "system" | "result" if has("subtype") && (has("session_id") || has("is_error")) => {
            Some(Kind::ClaudeStream)
        }
        _ => (has("session_id") && has("uuid")).then_some(Kind::ClaudeStream),
    }
}

#[derive(Default)]
pub(super) struct Reader {
    /// The stream's latest session. What the host sends names none.
    session: String,
    /// The host's prompts whose turns have not begun.
    queued: VecDeque<Queued>,
    /// The id that we gave each block that is being streamed, by its index.
    blocks: BTreeMap<u64, (String, Voice)>,
    /// The streamed blocks that no whole message has repeated yet.
    unconfirmed: VecDeque<(String, Voice)>,
    serial: usize,
    /// The session of each record, by its id. A resumed transcript may repeat earlier ones.
    seen: BTreeMap<String, String>,
    /// Some versions give a session a new id between a prompt and its reply.
    renamed: BTreeMap<String, String>,
}

struct Queued {
    prompt: String,
    /// The session that it named, if any.
    session: String,
}

fn said(block: &Value) -> Option<(Voice, &str)> {
    let thought = || Some((Voice::Thought, block["thinking"].as_str()?));
    block["text"].as_str().map(|text| (Voice::Reply, text)).or_else(thought)
}

fn stopped_for(reason: &Value) -> Ending {
    match text(reason) {
        "max_tokens" => Ending::MaxTokens,
        "refusal" => Ending::Refusal,
        _ => Ending::Completed,
    }
}

impl Reader {
    pub fn read_stream(&mut self, talk: &mut Conversation, record: &Value) {
        let is_prompt = record["type"] == "user" && !is_aside(record);
        if !is_prompt && !text(&record["session_id"]).is_empty() {
            self.session = text(&record["session_id"]).to_owned();
        }
        let session = &self.session.clone();
        match text(&record["type"]) {
            _ if record["parent_tool_use_id"].is_string() => emit(talk, session, record),
            "user" if is_prompt => self.queue(talk, record),
            "user" if results(talk, session, record) => {}
            "system" if record["subtype"] == "init" => {
                // A launch that died leaves its turn without an end.
                let is_left =
                    |turn: &Turn| turn.is_answered() || (turn.prompt.is_some() && !self.queued.is_empty());
                if talk.open(session).is_none_or(|at| is_left(&talk.turns[at])) {
                    talk.begin(session, self.next_prompt());
                }
            }
            "assistant" => {
                self.turn(talk);
                self.assistant(talk, session, record);
            }
            "stream_event" => self.stream_event(talk, &record["event"]),
            "result" if record["num_turns"] == 0 && record["origin"].is_object() => {
                emit(talk, session, record)
            }
            "result" => {
                self.unconfirmed.clear();
                end(self.turn(talk), record);
            }
            "control_request" if record["request"]["subtype"] == "can_use_tool" => {
                let turn = talk.open(session).map(|at| &mut talk.turns[at]);
                let tool = turn.and_then(|turn| match record["request"]["tool_use_id"].as_str() {
                    Some(id) => turn.known_tool(id),
                    None => turn.running_tool(),
                });
                match tool {
                    Some(tool) => tool.asks = true,
                    None => talk.leave_out("subagents' requests for permission"),
                }
            }
            "control_response" => {}
            kind if kind.starts_with("control_") || record["session_id"].is_null() => {
                talk.leave_out(name_of(record))
            }
            _ => emit(talk, session, record),
        }
    }

    /// How many prompts never began a turn.
    pub fn undelivered(&self) -> usize {
        self.queued.len()
    }

    /// The oldest that names this session, or else the oldest.
    fn next_prompt(&mut self) -> Option<String> {
        let at = self.queued.iter().take(64).position(|queued| queued.session == self.session);
        self.queued.remove(at.unwrap_or(0)).map(|queued| queued.prompt)
    }

    fn turn<'a>(&mut self, talk: &'a mut Conversation) -> &'a mut Turn {
        let at = talk.open(&self.session).unwrap_or_else(|| {
            let prompt = self.next_prompt();
            talk.begin(&self.session, prompt)
        });
        &mut talk.turns[at]
    }

    fn queue(&mut self, talk: &mut Conversation, record: &Value) {
        let prompt = prompt_of(talk, &record["message"]["content"]);
        let open = talk.open(&self.session).map(|at| &mut talk.turns[at]);
        let is_replay = record["isReplay"] == true;
        match open {
            Some(turn) if turn.prompt.is_none() && !turn.is_answered() => turn.prompt = Some(prompt),
            Some(turn) if is_replay && turn.prompt.as_ref() == Some(&prompt) => {}
            // The provider has taken a queued prompt into the turn.
            Some(turn) if is_replay && turn.is_answered() => {
                self.queued.retain(|queued| queued.prompt != prompt);
                talk.steer(&self.session, prompt);
            }
            _ => {
                let session = text(&record["session_id"]).to_owned();
                match is_replay
                    .then(|| self.queued.iter().position(|queued| queued.prompt == prompt))
                    .flatten()
                {
                    Some(echoed) => self.queued[echoed].session = session,
                    None => self.queued.push_back(Queued { prompt, session }),
                }
            }
        }
    }

    fn stream_event(&mut self, talk: &mut Conversation, event: &Value) {
        let index = event["index"].as_u64().unwrap_or_default();
        if event["type"] == "message_start" {
            (self.blocks, self.unconfirmed) = Default::default();
        }
        let Some((voice, piece)) = said(&event["content_block"]).or(said(&event["delta"])) else { return };
        if event["type"] == "content_block_start" || !self.blocks.contains_key(&index) {
            self.serial += 1;
            self.blocks.insert(index, (self.serial.to_string(), voice));
            self.unconfirmed.push_back((self.serial.to_string(), voice));
        }
        let id = self.blocks[&index].0.clone();
        self.turn(talk).piece(&id, voice, piece);
    }

    fn assistant(&mut self, talk: &mut Conversation, session: &str, record: &Value) {
        let content = &record["message"]["content"];
        let is_synthetic = record["message"]["model"] == "<synthetic>";
        if record["isApiErrorMessage"] == true || (is_synthetic && !record["error"].is_null()) {
            let shown = json!({ "result": joined(content), "api_error_status": record["apiErrorStatus"] });
            return talk.turn(session).may_end(Ending::Failed(joined(content), shown));
        }
        if is_synthetic && record["parentUuid"].is_string() {
            return talk.leave_out("replies that no model wrote");
        }
        if let Some(reply) = content.as_str() {
            talk.turn(session).say(Voice::Reply, reply);
        }
        for block in items(content) {
            let turn = talk.turn(session);
            match said(block) {
                _ if block["type"] == "tool_use" => {
                    _ = turn.call(text(&block["id"]), text(&block["name"]), block["input"].clone())
                }
                Some((voice, whole)) => {
                    let streamed = self.unconfirmed.iter().position(|(_, its)| *its == voice);
                    match streamed.and_then(|at| self.unconfirmed.remove(at)) {
                        Some((id, _)) => turn.whole(&id, voice, whole),
                        None => _ = turn.say(voice, whole),
                    }
                }
                None => {
                    let mut message = picked(&record["message"], &["id", "type", "role", "model", "usage"]);
                    message.insert("content".into(), json!([block]));
                    emit(
                        talk,
                        session,
                        &json!({ "type": "assistant", "message": message, "parent_tool_use_id": null }),
                    );
                }
            }
        }
    }

    pub fn read_transcript(&mut self, talk: &mut Conversation, record: &Value) {
        let (kind, content) = (text(&record["type"]), &record["message"]["content"]);
        let queued = &record["attachment"];
        let is_queued = queued["type"] == "queued_command" && !is_tagged(&joined(&queued["prompt"]));
        if !(is_queued || (["user", "assistant"].contains(&kind) && !content.is_null())) {
            return talk.leave_out(name_of(record));
        }
        let (named, uuid) = (text(&record["sessionId"]), text(&record["uuid"]));
        if self.seen.contains_key(uuid) {
            return talk.leave_out("records that came twice");
        }
        let asked_in =
            self.seen.get(text(&record["parentUuid"])).filter(|its| kind == "assistant" && *its != named);
        self.renamed.extend(asked_in.map(|its| (named.to_owned(), its.clone())));
        let mut session = self.renamed.get(named).map_or(named, String::as_str).to_owned();
        self.seen.extend((!uuid.is_empty()).then(|| (uuid.to_owned(), session.clone())));
        if record["isSidechain"] == true {
            let running = talk.open(&session).and_then(|at| talk.turns[at].running_tool());
            if let Some(tool) = running.filter(|_| !is_queued) {
                let message =
                    json!({ "type": kind, "message": record["message"], "parent_tool_use_id": tool.id });
                return emit(talk, &session, &message);
            }
            session = format!("{session} subagent {}", text(&record["agentId"]));
        }
        let session = &session;
        if kind == "assistant" {
            self.assistant(talk, session, record);
            let (reason, ends_in_text) = (
                &record["message"]["stop_reason"],
                items(content).last().is_none_or(|block| block["type"] == "text"),
            );
            if let Some(at) =
                talk.open(session).filter(|_| *reason != "tool_use" && (ends_in_text || reason.is_string()))
            {
                talk.turns[at].may_end(stopped_for(reason));
            }
        } else if is_queued || !results(talk, session, record) {
            let prompt = prompt_of(talk, if is_queued { &queued["prompt"] } else { content });
            let is_injected =
                record["isMeta"] == true || record["isCompactSummary"] == true || is_tagged(&prompt);
            let is_busy = |at: &usize| talk.turns[*at].ending.is_none() && !talk.turns[*at].is_optional;
            if is_injected && talk.open(session).as_ref().is_some_and(is_busy) {
                return talk.leave_out("context in the user's name");
            }
            // A live process gives each call a result before it takes a prompt.
            if let Some(turn) = talk.open(session).filter(|_| !is_queued).map(|at| &mut talk.turns[at])
                && turn.ending.is_none()
                && turn.running_tool().is_some()
            {
                turn.end(Ending::Died);
            }
            let at = talk.steer(session, prompt);
            talk.turns[at].is_optional = is_injected;
        }
    }
}

/// Whether a message in the user's name is the provider's own.
fn is_aside(record: &Value) -> bool {
    let content = &record["message"]["content"];
    items(content).iter().any(|block| block["type"] == "tool_result")
        || record["isSynthetic"] == true
        || record["parent_tool_use_id"].is_string()
        || joined(content).starts_with(INTERRUPTED)
}

fn prompt_of(talk: &mut Conversation, content: &Value) -> String {
    (0..attachments(content)).for_each(|_| talk.leave_out("attachments of prompts"));
    joined(content)
}

fn emit(talk: &mut Conversation, session: &str, record: &Value) {
    talk.emit(session, "claude", with_placeholders(record, &[("{session}", session)]), name_of(record));
}

/// Takes tools' results and the note of an interrupt. Says whether the message had any.
fn results(talk: &mut Conversation, session: &str, record: &Value) -> bool {
    let content = &record["message"]["content"];
    let mut found = false;
    for block in items(content).iter().filter(|block| block["type"] == "tool_result") {
        found = true;
        let turn = talk.open(session).map(|at| &mut talk.turns[at]);
        let Some(tool) = turn.and_then(|turn| turn.known_tool(text(&block["tool_use_id"]))) else {
            talk.leave_out("results of calls that are not in the log");
            continue;
        };
        (tool.output, tool.failed) = (Some(joined(&block["content"])), block["is_error"] == true);
        if block["content"].is_array() {
            tool.shown = picked(block, &["content"]);
        }
    }
    let is_interrupted = joined(content).starts_with(INTERRUPTED);
    if let Some(at) = talk.open(session).filter(|_| is_interrupted) {
        talk.turns[at].may_end(Ending::Interrupted(Value::Null));
    }
    found || is_interrupted
}

fn end(turn: &mut Turn, result: &Value) {
    let is_interrupted = text(&result["terminal_reason"]).starts_with("aborted")
        || matches!(turn.ending, Some(Ending::Interrupted(_)));
    if result["is_error"] != true && ["success", ""].contains(&text(&result["subtype"])) {
        if !turn.has_replied() {
            turn.say(Voice::Reply, text(&result["result"]));
        }
        turn.end(stopped_for(&result["stop_reason"]));
    } else if is_interrupted {
        turn.end(Ending::Interrupted(Value::Null));
    } else {
        let message = first(&[&result["result"], &result["errors"][0], &result["error"], &result["subtype"]]);
        let keys = ["subtype", "is_error", "result", "errors", "terminal_reason", "api_error_status"];
        turn.end(Ending::Failed(message.to_owned(), picked(result, &keys).into()));
    }
}
