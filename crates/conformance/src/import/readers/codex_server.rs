//! The JSON-RPC of `codex app-server`, from the server's side or both.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::Kind;
use super::fields::{attachments, first, items, joined, name_of, picked, text, with_placeholders};
use crate::import::conversation::{Conversation, Ending, Tool, Turn, Voice};

pub(super) fn kind(record: &Value) -> Option<Kind> {
    let method = text(&record["method"]);
    let is_server = (["thread/", "turn/", "item/"].iter().any(|start| method.starts_with(start))
        && record["params"].is_object())
        || (!record["id"].is_null() && record["result"]["thread"]["id"].is_string());
    is_server.then_some(Kind::CodexServer)
}

#[derive(Default)]
pub(super) struct Reader {
    /// The threads that the host has opened. Any other that runs during one of their turns is a subagent's.
    own: BTreeSet<String>,
    children: BTreeSet<String>,
    latest: String,
    /// The turn of each `turn/start` that has no reply yet, by its id.
    starts: BTreeMap<String, usize>,
    /// The threads whose open turn has announced its prompt.
    announced: BTreeSet<String>,
}

impl Reader {
    pub fn read(&mut self, talk: &mut Conversation, record: &Value) {
        let (method, params, item) = (text(&record["method"]), &record["params"], &record["params"]["item"]);
        if method.is_empty() {
            self.own.extend(record["result"]["thread"]["id"].as_str().map(str::to_owned));
            let refused =
                self.starts.remove(&record["id"].to_string()).zip(record["error"]["message"].as_str());
            return refused
                .into_iter()
                .for_each(|(at, message)| talk.turns[at].end(Ending::Failed(message.into(), Value::Null)));
        }
        let named = first(&[&params["threadId"], &params["thread"]["id"]]);
        if method == "turn/start"
            || (!named.is_empty() && talk.open(&self.latest).is_none() && !self.children.contains(named))
        {
            self.own.insert(named.to_owned());
        }
        if self.own.contains(named) {
            self.latest = named.to_owned();
        } else if !named.is_empty() {
            self.children.insert(named.to_owned());
        }
        let (thread, is_request) = (&self.latest.clone(), !record["id"].is_null());
        let emit = |talk: &mut Conversation| {
            let turn = if named == thread { first(&[&params["turnId"], &params["turn"]["id"]]) } else { "" };
            let message = with_placeholders(record, &[("{session}", thread), ("{turn}", turn)]);
            talk.emit(thread, "codex", message, name_of(record));
        };
        let id = first(&[&params["itemId"], &item["id"]]);
        match method {
            _ if named != thread && is_request => talk.leave_out(method),
            _ if named != thread && !method.starts_with("codex/event/") => emit(talk),
            "turn/start" if talk.open(thread).is_none() => {
                let at = talk.begin(thread, Some(joined(&params["input"])));
                self.starts.insert(record["id"].to_string(), at);
            }
            "turn/started" => _ = talk.turn(thread),
            "turn/completed" => {
                self.announced.remove(thread);
                end(talk.turn(thread), &params["turn"]);
            }
            "item/agentMessage/delta" => talk.turn(thread).piece(id, Voice::Reply, text(&params["delta"])),
            "item/reasoning/summaryTextDelta" => {
                talk.turn(thread).piece(id, Voice::Thought, text(&params["delta"]))
            }
            "item/started" | "item/completed" => match (text(&item["type"]), method == "item/completed") {
                ("userMessage", true) => self.hear(talk, thread, &item["content"]),
                ("agentMessage", true) => talk.turn(thread).whole(id, Voice::Reply, text(&item["text"])),
                ("reasoning", true) => {
                    talk.turn(thread).whole(
                        id,
                        Voice::Thought,
                        &String::from_iter(items(&item["summary"]).iter().map(text)),
                    );
                }
                ("userMessage" | "agentMessage" | "reasoning", false) => {}
                (
                    "commandExecution" | "fileChange" | "mcpToolCall" | "dynamicToolCall" | "webSearch",
                    is_over,
                ) => {
                    describe(talk.turn(thread).tool(id), item, is_over);
                }
                _ => emit(talk),
            },
            "item/commandExecution/requestApproval" | "item/fileChange/requestApproval" => {
                talk.turn(thread).tool(id).asks = true
            }
            // The fake says these itself, or the turn's items repeat them.
            "error" if params["willRetry"] != true => {}
            "turn/start"
            | "turn/steer"
            | "turn/interrupt"
            | "thread/resume"
            | "thread/started"
            | "thread/status/changed"
            | "thread/tokenUsage/updated"
            | "serverRequest/resolved" => {}
            _ if is_request || method.starts_with("codex/event/") => talk.leave_out(method),
            _ => emit(talk),
        }
    }

    fn hear(&mut self, talk: &mut Conversation, thread: &str, content: &Value) {
        (0..attachments(content)).for_each(|_| talk.leave_out("attachments of prompts"));
        match self.announced.insert(thread.to_owned()) {
            true => talk.turn(thread).prompt = Some(joined(content)),
            false => _ = talk.steer(thread, joined(content)),
        }
    }
}

fn end(turn: &mut Turn, ended: &Value) {
    let error = &ended["error"];
    turn.end(match text(&ended["status"]) {
        "interrupted" => Ending::Interrupted(Value::Null),
        "failed" => Ending::Failed(
            text(&error["message"]).into(),
            picked(error, &["codexErrorInfo", "additionalDetails"]).into(),
        ),
        _ => Ending::Completed,
    });
}

fn describe(tool: &mut Tool, item: &Value, is_over: bool) {
    let (name, input, output) = match text(&item["type"]) {
        "commandExecution" => {
            ("exec_command".into(), json!({ "cmd": item["command"] }), text(&item["aggregatedOutput"]).into())
        }
        "fileChange" => ("apply_patch".into(), json!({ "changes": item["changes"] }), String::new()),
        "webSearch" => ("web_search".into(), json!({ "query": item["query"] }), String::new()),
        "dynamicToolCall" => {
            (text(&item["tool"]).into(), item["arguments"].clone(), joined(&item["contentItems"]))
        }
        _ => {
            let output = item["error"]["message"]
                .as_str()
                .map_or_else(|| joined(&item["result"]["content"]), str::to_owned);
            (
                format!("mcp__{}__{}", text(&item["server"]), text(&item["tool"])),
                item["arguments"].clone(),
                output,
            )
        }
    };
    (tool.name, tool.input, tool.output) = (name, input, is_over.then_some(output));
    tool.failed = ["failed", "declined"].contains(&text(&item["status"]));
    tool.shown = item.as_object().cloned().unwrap_or_default();
    tool.shown.retain(|key, _| {
        !["id", "aggregatedOutput"].contains(&key.as_str())
            && (key != "status" || item["status"] == "declined")
    });
}
