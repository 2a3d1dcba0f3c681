//! The shapes of stream-json messages.

use serde_json::{Value, json};

use crate::json::{items, string, text, texts};
use crate::model::{Attachment, Message, ToolCall};
use crate::turn::overlaid;

/// The model of a message that the program wrote itself.
pub(super) const SYNTHETIC: &str = "<synthetic>";

pub(super) fn usage(input_tokens: u64, output_tokens: u64) -> Value {
    json!({
        "input_tokens": input_tokens,
        "cache_creation_input_tokens": 0,
        "cache_read_input_tokens": 0,
        "output_tokens": output_tokens,
        "server_tool_use": { "web_search_requests": 0, "web_fetch_requests": 0 },
        "service_tier": "standard",
        "cache_creation": { "ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": 0 },
    })
}

pub(super) fn text_block(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

pub(super) fn user(content: Value) -> Value {
    let mut message = json!({ "type": "user", "message": { "role": "user" }, "parent_tool_use_id": null });
    message["message"]["content"] = content;
    message
}

/// What the program says to the model in the user's name.
pub(super) fn aside(text: &str) -> Value {
    overlaid(user(json!([text_block(text)])), &json!({ "isSynthetic": true }))
}

/// A message of the Messages API, as `assistant` and `message_start` carry it.
pub(super) fn api_message(id: &str, model: &str) -> Value {
    json!({
        "id": id, "type": "message", "role": "assistant", "model": model, "content": [],
        "stop_reason": null, "stop_sequence": null, "usage": { "input_tokens": 10, "output_tokens": 5 },
    })
}

pub(super) fn assistant(id: &str, model: &str, block: Value) -> Value {
    let mut message =
        json!({ "type": "assistant", "message": api_message(id, model), "parent_tool_use_id": null });
    message["message"]["content"] = Value::Array(vec![block]);
    message
}

/// A reply that the program makes up, such as for an error.
pub(super) fn synthetic(id: &str, text: &str, stop_reason: &str) -> Value {
    let mut message = assistant(id, SYNTHETIC, text_block(text));
    message["message"]["stop_reason"] = stop_reason.into();
    message["message"]["stop_sequence"] = if stop_reason == "end_turn" { Value::Null } else { "".into() };
    message["message"]["usage"] = overlaid(usage(0, 0), &json!({ "service_tier": null }));
    message
}

pub(super) fn system(subtype: &str, fields: Value) -> Value {
    overlaid(json!({ "type": "system", "subtype": subtype }), &fields)
}

pub(super) fn informational(level: &str, content: &str) -> Value {
    system("informational", json!({ "content": content, "level": level }))
}

/// What every result holds. `outcome` adds how the turn ended.
pub(super) fn result(outcome: &Value) -> Value {
    let result = json!({
        "type": "result", "subtype": "success", "is_error": false, "duration_ms": 0, "duration_api_ms": 0,
        "num_turns": 0, "stop_reason": null, "total_cost_usd": 0, "usage": usage(0, 0), "modelUsage": {},
        "permission_denials": [], "result_index": 0,
    });
    overlaid(result, outcome)
}

/// The outcome of a turn that has no answer.
pub(super) fn unfinished(subtype: &str, terminal_reason: &str, error: &str) -> Value {
    json!({ "subtype": subtype, "is_error": true, "terminal_reason": terminal_reason, "errors": [error] })
}

/// What the model is told of a `user` or `assistant` message.
pub(super) fn for_model(message: &Value) -> Vec<Message> {
    let content = &message["message"]["content"];
    let said = match message["type"].as_str() {
        Some("user") => Message::User,
        Some("assistant") if message["message"]["model"] != SYNTHETIC => Message::Assistant,
        _ => return Vec::new(),
    };
    let others = items(content).iter().filter_map(|block| {
        let source = &block["source"];
        Some(match text(&block["type"]) {
            "tool_use" => Message::Call(ToolCall {
                id: string(&block["id"]),
                name: string(&block["name"]),
                input: block["input"].clone(),
                recorded: None,
            }),
            "tool_result" => {
                Message::Result { id: string(&block["tool_use_id"]), text: texts(&block["content"]).concat() }
            }
            "image" | "document" => Message::Attachment(match source["url"].as_str() {
                Some(url) => Attachment::at(url),
                None => Attachment::inline(text(&source["media_type"]), text(&source["data"])),
            }),
            _ => return None,
        })
    });
    let words = texts(content);
    (!words.is_empty()).then(|| said(words.concat())).into_iter().chain(others).collect()
}
