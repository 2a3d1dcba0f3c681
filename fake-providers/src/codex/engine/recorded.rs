//! How Codex shows a tool call from a recorded session.

use serde_json::{Value, json};

use crate::model::ToolCall;
use crate::turn::{Tool, overlaid};

/// The notification that hands `codex exec` one of its own events.
pub(in crate::codex) const EXEC_EVENT: &str = "exec/event";

/// A tool that Codex has no item for is shown as an MCP tool, which has room for any name, input and output.
pub(super) fn item(call: &ToolCall, tool: &Tool, cwd: &str, status: &str) -> Value {
    let shown = &tool.shown.codex;
    let has_run = matches!(status, "completed" | "failed");
    let command = shown["command"].as_str().or(call.command());
    let kind =
        shown["type"].as_str().unwrap_or(if command.is_some() { "commandExecution" } else { "mcpToolCall" });
    let own = match kind {
        "commandExecution" => json!({
            "command": command, "cwd": cwd, "source": "agent",
            "commandActions": [{ "type": "unknown", "command": command }],
            "aggregatedOutput": tool.output, "exitCode": i32::from(tool.failed),
        }),
        "mcpToolCall" => {
            let parts = call.name.strip_prefix("mcp__").and_then(|name| name.split_once("__"));
            let (server, name) = parts.unwrap_or(("codex", &call.name));
            let result =
                json!({ "content": [{ "type": "text", "text": tool.output }], "structuredContent": null });
            json!({
                "server": server, "tool": name, "arguments": call.input,
                "result": (!tool.failed).then_some(result),
                "error": tool.failed.then(|| json!({ "message": tool.output })),
            })
        }
        _ => Value::Null,
    };
    let mut item = overlaid(overlaid(json!({ "type": kind, "id": call.id, "status": status }), &own), shown);
    if !has_run {
        item["status"] = status.into();
        for key in ["aggregatedOutput", "exitCode", "result", "error"] {
            if let Some(value) = item.get_mut(key) {
                *value = Value::Null;
            }
        }
    }
    item
}

/// The request with which Codex asks whether this item may run, if it has one.
pub(super) fn approval(item: &Value, now_ms: i64) -> Option<(&'static str, Value)> {
    let params = json!({ "itemId": item["id"], "startedAtMs": now_ms });
    match item["type"].as_str()? {
        "fileChange" => Some(("item/fileChange/requestApproval", params)),
        "commandExecution" => {
            let own = json!({
                "command": item["command"], "cwd": item["cwd"], "availableDecisions": ["accept", "decline", "cancel"],
            });
            Some(("item/commandExecution/requestApproval", overlaid(params, &own)))
        }
        _ => None,
    }
}
