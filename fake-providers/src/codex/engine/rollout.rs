//! The rollout, Codex's session file: one JSON record per line, only ever appended to.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::detail::Detail;
use super::thread::{Origin, Status, Thread, Turn, Usage, agent_item, text_of, user_item};
use crate::codex::install::VERSION;
use crate::json::{items, lines, string};
use crate::model::{Attachment, Message, ToolCall};

pub(in crate::codex) fn instant(ms: i64) -> Timestamp {
    Timestamp::from_millisecond(ms).unwrap_or_default()
}

/// `name` is the thread's id, with `_` and another id after it once the thread has gone back to an earlier turn.
pub(in crate::codex) fn path(home: &str, name: &str, created_ms: i64) -> String {
    let dated = instant(created_ms).strftime("%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S");
    format!("{home}/sessions/{dated}-{name}.jsonl")
}

/// The thread that a file of this name belongs to.
pub(in crate::codex) fn thread_of(path: &str) -> Option<&str> {
    let name = path.rsplit_once("/rollout-")?.1.strip_suffix(".jsonl")?;
    name.get("YYYY-MM-DDTHH-MM-SS-".len()..)?.split('_').next()
}

pub(super) fn line(now_ms: i64, ordinal: u64, kind: &str, payload: Value) -> String {
    let timestamp = format!("{:.3}", instant(now_ms));
    let mut record = json!({ "timestamp": timestamp, "ordinal": ordinal, "type": kind });
    record["payload"] = payload;
    format!("{record}\n")
}

pub(super) fn header(thread: &Thread) -> Value {
    let origin = &thread.origin;
    let mut header = json!({
        "session_id": thread.id,
        "id": thread.id,
        "timestamp": format!("{:.3}", instant(thread.created_ms)),
        "cwd": thread.cwd,
        "originator": origin.client,
        "cli_version": VERSION,
        "source": origin.source,
        "model_provider": origin.provider,
    });
    for (key, value) in [("forked_from_id", &origin.forked_from), ("thread_source", &origin.purpose)] {
        if !value.is_null() {
            header[key] = value.clone();
        }
    }
    header
}

/// Whether the real Codex began this rollout or went on with it. Its header has other keys than `header` writes.
pub fn is_real_rollout(bytes: &[u8]) -> bool {
    const OURS: &str = "session_id id timestamp cwd originator cli_version source model_provider forked_from_id thread_source";
    let is_real = |header: Value| {
        let mut keys = header["payload"].as_object().into_iter().flat_map(|payload| payload.keys());
        header["type"] == "session_meta"
            && (header["ordinal"].is_null() || keys.any(|key| !OURS.split(' ').any(|ours| ours == key)))
    };
    lines(bytes).next().and_then(|(_, header)| header).is_some_and(is_real)
        || memchr::memmem::find(bytes, br#""type":"turn_context","payload""#).is_some()
}

/// The payload of the `response_item` record that holds a message.
pub(super) fn response_item(message: &Message) -> Value {
    let said = |role: &str, part: Value| json!({ "type": "message", "role": role, "content": [part] });
    match message {
        Message::User(text) => said("user", json!({ "type": "input_text", "text": text })),
        Message::Attachment(it) => said("user", json!({ "type": "input_image", "image_url": it.to_url() })),
        Message::Assistant(text) => said("assistant", json!({ "type": "output_text", "text": text })),
        Message::Call(call) => json!({
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": call.input.to_string(),
        }),
        Message::Result { id, text } => {
            json!({ "type": "function_call_output", "call_id": id, "output": text })
        }
    }
}

/// A new rollout for `thread`, with what `bytes` holds before the turn `end`.
pub(super) fn copy(thread: &Thread, bytes: &[u8], end: Option<&str>) -> String {
    let mut text = line(thread.created_ms, 0, "session_meta", header(thread));
    let mut is_past_the_end = false;
    let kept = lines::<Value>(bytes).filter_map(|(_, record)| record).filter(|record| {
        let payload = &record["payload"];
        is_past_the_end |=
            payload["type"] == "task_started" && end.is_some_and(|end| payload["turn_id"] == end);
        ["response_item", "event_msg", "compacted"].iter().any(|kind| record["type"] == *kind)
            && !is_past_the_end
    });
    for (ordinal, mut record) in (1..).zip(kept) {
        record["ordinal"] = json!(ordinal);
        text += &format!("{record}\n");
    }
    text
}

/// Rebuilds a thread, and lists the numbers of the damaged lines that it read past.
pub(super) fn read(id: &str, path: &str, bytes: &[u8], detail: Detail) -> (Thread, Vec<usize>) {
    let mut thread =
        Thread { id: id.to_owned(), path: Some(path.to_owned()), stored: true, ..Thread::default() };
    (thread.origin.source, thread.origin.provider) = (json!("vscode"), "openai".to_owned());
    let mut damaged = Vec::new();
    for (number, record) in lines(bytes) {
        match record {
            Some(record) => replay(&mut thread, record, detail),
            None => damaged.push(number),
        }
    }
    // Whoever was running these turns is gone.
    for turn in thread.turns.iter_mut().filter(|turn| turn.status == Status::InProgress) {
        turn.status = Status::Interrupted;
    }
    (thread, damaged)
}

fn replay(thread: &mut Thread, record: Value, detail: Detail) {
    thread.records += 1;
    let payload = &record["payload"];
    let field = |key| string(&payload[key]);
    let written = record["timestamp"].as_str().and_then(|at| at.parse().ok());
    let at_ms = written.map_or(0, Timestamp::as_millisecond);
    let mut item = None;
    if payload["settings"].is_object() {
        thread.settings.chosen = payload["settings"].clone();
    }
    match payload["type"].as_str().or(record["type"].as_str()).unwrap_or_default() {
        "session_meta" => {
            (thread.cwd, thread.created_ms) = (field("cwd"), at_ms);
            thread.origin = Origin {
                source: payload.get("source").unwrap_or(&thread.origin.source).clone(),
                client: field("originator"),
                provider: payload["model_provider"].as_str().unwrap_or("openai").to_owned(),
                purpose: payload["thread_source"].clone(),
                forked_from: payload["forked_from_id"].clone(),
            };
        }
        "user_message" if thread.preview.is_empty() => thread.preview = field("message"),
        "thread_goal_updated" => thread.goal = payload["goal"].clone(),
        "compacted" => thread.compact(&field("message")),
        "task_started" => thread.turns.push(Turn::new(field("turn_id"), at_ms)),
        ending @ ("task_complete" | "turn_aborted") => {
            thread.usage = Usage::deserialize(&payload["usage"]).unwrap_or(thread.usage);
            let Some(turn) = thread.turns.last_mut() else { return };
            turn.completed_ms = Some(at_ms);
            turn.error = payload["error"].clone();
            turn.status = match ending {
                "turn_aborted" => Status::Interrupted,
                _ if turn.error.is_null() => Status::Completed,
                _ => Status::Failed,
            };
        }
        // The real Codex stores items in a form of its own, which has no `threadId`.
        "item_completed" if payload["threadId"].is_string() => item = Some(payload["item"].clone()),
        "message" => item = replay_message(thread, payload, detail),
        "function_call" => thread.remember(Message::Call(ToolCall {
            id: field("call_id"),
            name: field("name"),
            input: serde_json::from_str(&field("arguments")).unwrap_or_default(),
            recorded: None,
        })),
        "function_call_output" => {
            thread.remember(Message::Result { id: field("call_id"), text: field("output") })
        }
        _ => {}
    }
    if let Some((turn, item)) = thread.turns.last_mut().zip(item) {
        turn.items.push(detail.with(item, || json!({ "startedAtMs": at_ms, "completedAtMs": at_ms })));
    }
}

/// Gives the item that showed it. A message with the `id` null had none.
fn replay_message(thread: &mut Thread, payload: &Value, detail: Detail) -> Option<Value> {
    let (parts, text) = (items(&payload["content"]), text_of(&payload["content"]));
    for url in parts.iter().filter_map(|part| part["image_url"].as_str()) {
        thread.remember(Message::Attachment(Attachment::at(url)));
    }
    parts.iter().find(|part| part["text"].is_string())?;
    let id = payload.get("id").map_or_else(|| format!("item-{}", thread.records), string);
    let (item, message) = match payload["role"].as_str()? {
        "user" => {
            let plain = || json!([{ "type": "text", "text": text, "text_elements": [] }]);
            let content = payload.get("input").cloned().unwrap_or_else(plain);
            thread.offer_preview_of(&content);
            (user_item(&id, &payload["client_id"], content), Message::User(text))
        }
        "assistant" => (agent_item(&id, &text, detail), Message::Assistant(text)),
        _ => return None,
    };
    thread.remember(message);
    (!id.is_empty()).then_some(item)
}
