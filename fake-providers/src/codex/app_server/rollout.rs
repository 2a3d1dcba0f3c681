//! The rollout, Codex's session file: one JSON record per line, only ever appended to.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::thread::{MODEL_PROVIDER, Status, Thread, Turn, agent_item, text_of, user_item};
use crate::codex::install::VERSION;
use crate::json::lines;
use crate::model::{Message, ToolCall};

fn instant(ms: i64) -> Timestamp {
    Timestamp::from_millisecond(ms).unwrap_or_default()
}

pub(crate) fn path(home: &str, thread: &str, created_ms: i64) -> String {
    let dated = instant(created_ms).strftime("%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S");
    format!("{home}/sessions/{dated}-{thread}.jsonl")
}

pub(crate) fn line(now_ms: i64, ordinal: u64, kind: &str, payload: Value) -> String {
    let timestamp = format!("{:.3}", instant(now_ms));
    let mut record = json!({ "timestamp": timestamp, "ordinal": ordinal, "type": kind });
    record["payload"] = payload;
    format!("{record}\n")
}

pub(super) fn header(thread: &Thread, originator: &str) -> Value {
    json!({
        "session_id": thread.id,
        "id": thread.id,
        "timestamp": format!("{:.3}", instant(thread.created_ms)),
        "cwd": thread.cwd,
        "originator": originator,
        "cli_version": VERSION,
        "source": "vscode",
        "model_provider": MODEL_PROVIDER,
    })
}

/// Whether the real Codex began this rollout or went on with it. Its header has other keys than `header` writes.
pub fn is_real_rollout(bytes: &[u8]) -> bool {
    const OURS: [&str; 8] =
        ["session_id", "id", "timestamp", "cwd", "originator", "cli_version", "source", "model_provider"];
    let is_real = |header: Value| {
        let mut keys = header["payload"].as_object().into_iter().flat_map(|payload| payload.keys());
        header["type"] == "session_meta"
            && (header["ordinal"].is_null() || keys.any(|key| !OURS.contains(&key.as_str())))
    };
    lines(bytes).next().and_then(|(_, header)| header).is_some_and(is_real)
        || memchr::memmem::find(bytes, br#""type":"turn_context","payload""#).is_some()
}

/// The payload of the `response_item` record that holds a message.
pub(crate) fn response_item(message: &Message) -> Value {
    let said = |role, kind, text| json!({ "type": "message", "role": role, "content": [{ "type": kind, "text": text }] });
    match message {
        Message::User(text) => said("user", "input_text", text),
        Message::Attachment(image) => json!({
            "type": "message", "role": "user", "content": [{ "type": "input_image", "image_url": image.to_url() }],
        }),
        Message::Assistant(text) => said("assistant", "output_text", text),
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

/// Rebuilds a thread, and lists the numbers of the damaged lines that it read past.
pub(super) fn read(id: &str, path: &str, bytes: &[u8]) -> (Thread, Vec<usize>) {
    let mut thread =
        Thread { id: id.to_owned(), path: Some(path.to_owned()), stored: true, ..Thread::default() };
    let mut damaged = Vec::new();
    for (number, record) in lines(bytes) {
        match record {
            Some(record) => replay(&mut thread, &record),
            None => damaged.push(number),
        }
    }
    // Whoever was running these turns is gone.
    for turn in &mut thread.turns {
        if turn.status == Status::InProgress {
            turn.status = Status::Interrupted;
        }
    }
    (thread, damaged)
}

fn replay(thread: &mut Thread, record: &Value) {
    thread.records += 1;
    let payload = &record["payload"];
    let field = |key| payload[key].as_str().unwrap_or_default().to_owned();
    let written = record["timestamp"].as_str().and_then(|at| at.parse().ok());
    let at_ms = written.map_or(0, Timestamp::as_millisecond);
    if record["type"] == "session_meta" {
        (thread.cwd, thread.created_ms) = (field("cwd"), at_ms);
    }
    let item_id = format!("item-{}", thread.records);
    match payload["type"].as_str().unwrap_or_default() {
        "task_started" => thread.turns.push(Turn::new(field("turn_id"), at_ms)),
        ending @ ("task_complete" | "turn_aborted") => {
            let Some(turn) = thread.turns.last_mut() else {
                return;
            };
            turn.completed_ms = Some(at_ms);
            turn.error = payload["error"].clone();
            turn.status = match ending {
                "turn_aborted" => Status::Interrupted,
                _ if turn.error.is_null() => Status::Completed,
                _ => Status::Failed,
            };
        }
        "message" => {
            let text = text_of(&payload["content"]);
            let (item, message) = match payload["role"].as_str() {
                Some("user") => {
                    let content = json!([{ "type": "text", "text": text, "text_elements": [] }]);
                    let item = user_item(&item_id, &Value::Null, content);
                    (item, Message::User(text))
                }
                Some("assistant") => (agent_item(&item_id, &text), Message::Assistant(text)),
                _ => return,
            };
            thread.remember(message);
            if let Some(turn) = thread.turns.last_mut() {
                turn.items.push(item);
            }
        }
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
}
