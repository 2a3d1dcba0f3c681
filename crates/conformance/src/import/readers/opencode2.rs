//! OpenCode 2: its event stream and its session exports. No event is kept as it is, since `emit` takes those of version 1.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde_json::{Value, json};

use super::Kind;
use super::fields::{first, items, joined, name_of, picked, text};
use super::opencode::finished_for;
use crate::import::conversation::{Conversation, Ending, Tool, Voice};

pub(super) fn kind(record: &Value) -> Option<Kind> {
    let is_event = ["session.", "server."].iter().any(|start| text(&record["type"]).starts_with(start))
        && (record["data"]["sessionID"].is_string() || record["type"] == "server.connected");
    let is_export =
        text(&record["info"]["id"]).starts_with("ses") && record["messages"][0]["type"].is_string();
    is_event.then_some(Kind::Opencode2Events).or(is_export.then_some(Kind::Opencode2Export))
}

#[derive(Default)]
pub(super) struct Reader {
    /// Each session's prompts that have not reached the model, with their ids.
    inbox: BTreeMap<String, VecDeque<(String, String)>>,
    children: BTreeSet<String>,
}

/// In the words of version 1.
fn failure(error: &Value) -> Ending {
    let message = first(&[&error["message"], &error["type"]]);
    let data = json!({ "message": message, "statusCode": error["status"], "isRetryable": false });
    match text(&error["type"]) {
        "aborted" => Ending::Interrupted(Value::Null),
        _ if error["status"].is_number() => {
            Ending::Failed(message.into(), json!({ "name": "APIError", "data": data }))
        }
        _ => Ending::Failed(message.into(), Value::Null),
    }
}

fn returned(tool: &mut Tool, state: &Value) {
    tool.failed = state["error"].is_object();
    tool.output = Some(if tool.failed {
        text(&state["error"]["message"]).to_owned()
    } else {
        joined(&state["content"])
    });
    tool.shown = picked(state, &["metadata"]);
}

impl Reader {
    pub fn read_event(&mut self, talk: &mut Conversation, record: &Value) {
        let (kind, data) = (text(&record["type"]), &record["data"]);
        let session = text(&data["sessionID"]);
        if kind == "session.created"
            && data["parentID"]
                .as_str()
                .is_some_and(|parent| talk.open(parent).is_some() || self.children.contains(parent))
        {
            self.children.insert(session.to_owned());
        }
        let voice = if kind.starts_with("session.text.") { Voice::Reply } else { Voice::Thought };
        let part = format!("{} {} {}", data["assistantMessageID"], data["ordinal"], voice == Voice::Reply);
        let (call, input) =
            (first(&[&data["callID"], &data["id"]]), first(&[&data["inboxID"], &data["inputID"]]));
        match kind.strip_prefix("session.").unwrap_or(kind) {
            _ if session.is_empty() => talk.leave_out(name_of(record)),
            _ if self.children.contains(session) => talk.leave_out("subagents' events"),
            "inbox.enqueued" | "input.admitted" => {
                let item = data.get("item").unwrap_or(&data["input"]);
                let prompt = first(&[&item["payload"]["text"], &item["data"]["text"], &item["text"]]);
                match item["type"] == "user" {
                    true => {
                        self.inbox.entry(session.into()).or_default().push_back((input.into(), prompt.into()))
                    }
                    false => talk.leave_out("context in the user's name"),
                }
            }
            "inbox.cancelled" => _ = self.take(session, input),
            "execution.started" => _ = talk.begin(session, None),
            "inbox.delivered" | "input.promoted" => {
                let Some(prompt) = self.take(session, input) else { return };
                match talk
                    .open(session)
                    .filter(|at| talk.turns[*at].prompt.is_none() && !talk.turns[*at].is_answered())
                {
                    Some(at) => talk.turns[at].prompt = Some(prompt),
                    None => _ = talk.steer(session, prompt),
                }
            }
            "text.delta" | "reasoning.delta" => talk.turn(session).piece(&part, voice, text(&data["delta"])),
            "text.ended" | "reasoning.ended" => talk.turn(session).whole(&part, voice, text(&data["text"])),
            "tool.input.started" | "tool.called" => {
                let tool = talk.turn(session).tool(call);
                tool.name = data["name"].as_str().unwrap_or(&tool.name).to_owned();
                tool.input = data["input"].clone();
            }
            "tool.success" | "tool.failed" => returned(talk.turn(session).tool(call), data),
            "permission.asked" => match talk.open(session).and_then(|at| talk.turns[at].running_tool()) {
                Some(tool) => tool.asks = true,
                None => talk.leave_out(kind),
            },
            "step.ended" => finished_for(&data["finish"])
                .into_iter()
                .for_each(|ending| talk.turn(session).may_end(ending)),
            "step.failed" => talk.turn(session).may_end(failure(&data["error"])),
            "execution.succeeded" => talk.turn(session).close(),
            "execution.failed" => talk.turn(session).end(failure(&data["error"])),
            "execution.interrupted" => talk.turn(session).end(Ending::Interrupted(Value::Null)),
            // These mark the starts and ends of what the others hold.
            "created" | "step.started" | "step.streamed" | "text.started" | "reasoning.started"
            | "tool.input.delta" | "tool.input.ended" | "permission.replied" => {}
            _ => talk.leave_out(kind),
        }
        // A log may lack the event that delivers a prompt.
        let is_unprompted = |at: &usize| talk.turns[*at].prompt.is_none() && talk.turns[*at].is_answered();
        if let Some(at) = talk
            .open(session)
            .filter(|_| {
                self.inbox.get(session).is_some_and(|inbox| !inbox.is_empty()) && !kind.contains(".in")
            })
            .filter(is_unprompted)
        {
            talk.turns[at].prompt =
                self.inbox.get_mut(session).and_then(VecDeque::pop_front).map(|(_, prompt)| prompt);
        }
    }

    fn take(&mut self, session: &str, id: &str) -> Option<String> {
        let inbox = self.inbox.get_mut(session)?;
        inbox.remove(inbox.iter().position(|(known, _)| known == id)?).map(|(_, prompt)| prompt)
    }

    /// How many prompts never reached the model.
    pub fn undelivered(&self) -> usize {
        self.inbox.values().map(VecDeque::len).sum()
    }

    pub fn read_export(&mut self, talk: &mut Conversation, record: &Value) {
        let session = text(&record["info"]["id"]);
        for message in items(&record["messages"]) {
            match (text(&message["type"]), text(&message["outcome"])) {
                ("user", _) => _ = talk.steer(session, text(&message["text"]).to_owned()),
                ("assistant", _) => assistant(talk, session, message),
                ("idle", "succeeded") => talk.turn(session).close(),
                ("idle", "failed") => talk.turn(session).end(failure(&message["error"])),
                ("idle", _) => talk.turn(session).end(Ending::Interrupted(Value::Null)),
                _ => talk.leave_out(name_of(message)),
            }
        }
    }
}

fn assistant(talk: &mut Conversation, session: &str, message: &Value) {
    for part in items(&message["content"]) {
        let (turn, state) = (talk.turn(session), &part["state"]);
        match text(&part["type"]) {
            "text" => _ = turn.say(Voice::Reply, text(&part["text"])),
            "reasoning" => _ = turn.say(Voice::Thought, text(&part["text"])),
            "tool" => {
                let tool = turn.call(text(&part["id"]), text(&part["name"]), state["input"].clone());
                ["completed", "error"].contains(&text(&state["status"])).then(|| returned(tool, state));
            }
            _ => talk.leave_out(name_of(part)),
        }
    }
    let ending = if message["error"].is_object() {
        Some(failure(&message["error"]))
    } else {
        finished_for(&message["finish"])
    };
    ending.into_iter().for_each(|ending| talk.turn(session).may_end(ending));
}
