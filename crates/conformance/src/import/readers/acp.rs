//! The Agent Client Protocol, from either side or both. A message's method says who sent it, so it does not
//! matter what a log calls the directions.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use sessim_wire::template::as_text;

use super::Kind;
use super::fields::{attachments, first, items, joined, name_of, picked, text, with_placeholders};
use crate::import::conversation::{Conversation, Ending, Tool, Voice};

pub(super) fn kind(record: &Value) -> Option<Kind> {
    let result = &record["result"];
    let is_acp = (text(&record["method"]).starts_with("session/") && record["params"].is_object())
        || (record["_direction"].is_string() && record["_type"].is_string())
        || (!record["id"].is_null() && result["stopReason"].is_string())
        || (!record["id"].is_null() && result["protocolVersion"].is_number());
    is_acp.then_some(Kind::Acp)
}

#[derive(Default)]
pub(super) struct Reader {
    /// The turn of each prompt that has no response yet, by its id.
    prompts: BTreeMap<String, usize>,
    /// The ids of the agent's own open requests, which may be the same.
    asked: BTreeSet<String>,
    /// Whether the log has the client's side. If not, a turn is known only by its updates.
    has_client: bool,
    /// The sessions that the client has used, and those that the agent began for subagents.
    own: BTreeSet<String>,
    children: BTreeSet<String>,
    latest: String,
}

/// Zed puts a response's result, or its error, under `params`.
fn as_json_rpc(record: &Value) -> Cow<'_, Value> {
    let (id, params) = (&record["id"], &record["params"]);
    Cow::Owned(match text(&record["_type"]) {
        "" => return Cow::Borrowed(record),
        "response" if params["code"].is_number() => json!({ "id": id, "error": params }),
        "response" => json!({ "id": id, "result": params }),
        "request" => json!({ "id": id, "method": record["method"], "params": params }),
        _ => json!({ "jsonrpc": "2.0", "method": record["method"], "params": params }),
    })
}

impl Reader {
    pub fn read(&mut self, talk: &mut Conversation, record: &Value) -> Result<(), String> {
        let record = &*as_json_rpc(record);
        let (id, params) = (&record["id"], &record["params"]);
        let session = text(&params["sessionId"]);
        match text(&record["method"]) {
            "" if record["result"]["protocolVersion"].as_u64() > Some(1) => {
                return Err("this agent speaks a later version of ACP, and sessim plays version 1".into());
            }
            "" => self.response(talk, record),
            "session/prompt" => {
                (0..attachments(&params["prompt"])).for_each(|_| talk.leave_out("attachments of prompts"));
                let at = talk.begin(session, Some(joined(&params["prompt"])));
                self.prompts.insert(id.to_string(), at);
                self.own.insert(session.to_owned());
                (self.has_client, self.latest) = (true, session.to_owned());
            }
            "session/load" | "session/resume" => {
                self.own.insert(session.to_owned());
                self.has_client = true;
            }
            // A new launch will not answer the prompts of the last.
            "initialize" => (self.asked, self.prompts) = Default::default(),
            "session/new" | "session/cancel" => {}
            "session/update" => self.update(talk, session, record),
            "session/request_permission" => {
                self.asked.insert(id.to_string());
                match self.place(talk, session) {
                    Some(at) => {
                        let tool = talk.turns[at].tool(text(&params["toolCall"]["toolCallId"]));
                        describe(tool, &params["toolCall"]);
                        tool.asks = true;
                    }
                    None => talk.leave_out(name_of(record)),
                }
            }
            method if method.starts_with('_') && id.is_null() => self.emit(talk, session, record),
            method => {
                if method.starts_with("fs/") || method.starts_with("terminal/") {
                    self.asked.insert(id.to_string());
                }
                talk.leave_out(method);
            }
        }
        Ok(())
    }

    /// The turn that the agent is working on: that of the session's oldest open prompt.
    fn place(&mut self, talk: &mut Conversation, session: &str) -> Option<usize> {
        if self.has_client || self.children.contains(session) {
            return self.prompts.values().copied().filter(|at| talk.turns[*at].session == session).min();
        }
        self.latest = session.to_owned();
        Some(talk.open(session).unwrap_or_else(|| talk.begin(session, None)))
    }

    fn response(&mut self, talk: &mut Conversation, record: &Value) {
        let (id, error) = (record["id"].to_string(), &record["error"]);
        let ending = match text(&record["result"]["stopReason"]) {
            "" if self.asked.remove(&id) || !error.is_object() => return,
            "" => Ending::Failed(text(&error["message"]).into(), picked(error, &["code", "data"]).into()),
            "end_turn" => Ending::Completed,
            "max_tokens" => Ending::MaxTokens,
            "refusal" => Ending::Refusal,
            reason => Ending::Interrupted(json!({ "stopReason": reason })),
        };
        match self.prompts.remove(&id).or_else(|| talk.open(&self.latest).filter(|_| !self.has_client)) {
            Some(at) => talk.turns[at].end(ending),
            None => talk.leave_out("replies to requests that are no prompts"),
        }
    }

    /// A message for a session that the client never opened comes in the latest turn.
    fn emit(&mut self, talk: &mut Conversation, session: &str, record: &Value) {
        let session = if self.own.contains(session) { session } else { &self.latest };
        talk.emit(session, "acp", with_placeholders(record, &[("{session}", session)]), name_of(record));
    }

    fn update(&mut self, talk: &mut Conversation, session: &str, record: &Value) {
        let update = &record["params"]["update"];
        let (kind, said) = (text(&update["sessionUpdate"]), update["content"]["text"].as_str());
        if kind == "subagent_update" {
            self.children.insert(text(&update["sessionId"]).to_owned());
        }
        if let Some(said) = said
            .filter(|_| kind == "user_message_chunk" && !self.has_client && !self.children.contains(session))
        {
            let unanswered = talk.open(session).filter(|at| !talk.turns[*at].is_answered());
            let at = unanswered.unwrap_or_else(|| {
                talk.open(session).into_iter().for_each(|at| talk.turns[at].close());
                talk.begin(session, None)
            });
            return talk.turns[at].prompt.get_or_insert_default().push_str(said);
        }
        let voice = match kind {
            "agent_message_chunk" if said.is_some() => Some(Voice::Reply),
            "agent_thought_chunk" if said.is_some() => Some(Voice::Thought),
            "tool_call" | "tool_call_update" => None,
            _ => return self.emit(talk, session, record),
        };
        let Some(at) = self.place(talk, session) else { return self.emit(talk, session, record) };
        match voice {
            Some(voice) => talk.turns[at].chunk(text(&update["messageId"]), voice, said.unwrap_or_default()),
            None => describe(talk.turns[at].tool(text(&update["toolCallId"])), update),
        }
    }
}

/// Each update of a call replaces the fields that it has.
fn describe(tool: &mut Tool, update: &Value) {
    if tool.name.is_empty() {
        tool.name = first(&[&update["title"], &update["kind"]]).into();
    }
    if !update["rawInput"].is_null() {
        tool.input = update["rawInput"].clone();
    }
    tool.shown.extend(picked(update, &["title", "kind", "locations", "content", "rawOutput", "_meta"]));
    if !["completed", "failed"].contains(&text(&update["status"])) {
        return;
    }
    tool.failed = update["status"] == "failed";
    let content = tool.shown.entry("content").or_insert(json!([]));
    let texts = Vec::from_iter(items(content).iter().filter_map(|part| part["content"]["text"].as_str()));
    let (is_one_text, output) = (texts.len() == 1 && items(content).len() == 1, texts.join("\n"));
    if is_one_text {
        tool.shown.shift_remove("content");
    }
    let raw = || tool.shown.get("rawOutput").map(as_text);
    tool.output = Some(output)
        .filter(|text| !text.is_empty())
        .or(tool.output.take())
        .or_else(raw)
        .or(Some(String::new()));
}
