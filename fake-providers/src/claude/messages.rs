//! The shapes of stream-json messages.

use serde_json::{Value, json};

use crate::model::ToolCall;

pub(super) fn usage() -> Value {
    json!({
        "input_tokens": 1,
        "cache_creation_input_tokens": 0,
        "cache_read_input_tokens": 0,
        "output_tokens": 1,
        "server_tool_use": { "web_search_requests": 0, "web_fetch_requests": 0 },
        "service_tier": "standard",
    })
}

pub(super) fn user(content: Value) -> Value {
    json!({ "type": "user", "message": { "role": "user", "content": content }, "parent_tool_use_id": null })
}

/// A message of the Messages API, as `assistant` and `message_start` carry it.
pub(super) fn api_message(id: &str, model: &str, content: Value) -> Value {
    json!({
        "id": id, "type": "message", "role": "assistant", "model": model, "content": content,
        "stop_reason": null, "stop_sequence": null, "usage": usage(),
    })
}

pub(super) fn assistant(id: &str, model: &str, block: Value) -> Value {
    json!({ "type": "assistant", "message": api_message(id, model, json!([block])), "parent_tool_use_id": null })
}

pub(super) fn init(cwd: &str, model: &str, permission_mode: &str, version: &str) -> Value {
    json!({
        "type": "system", "subtype": "init", "cwd": cwd, "tools": ["Bash"], "mcp_servers": [], "model": model,
        "permissionMode": permission_mode, "slash_commands": [], "apiKeySource": "ANTHROPIC_API_KEY",
        "claude_code_version": version, "output_style": "default", "agents": [], "skills": [], "plugins": [],
    })
}

pub(super) fn initialized(model: &str, permission_mode: &str, version: &str) -> Value {
    json!({
        "commands": [], "agents": [], "output_style": "default", "available_output_styles": ["default"],
        "models": [{ "value": "default", "resolvedModel": model, "displayName": "Default", "description": model }],
        "account": { "tokenSource": "none", "apiKeySource": "ANTHROPIC_API_KEY", "apiProvider": "firstParty" },
        "claude_code_version": version, "current_permission_mode": permission_mode,
    })
}

pub(super) fn control_response(id: &Value, outcome: Result<Value, String>) -> Value {
    let response = match outcome {
        Ok(response) => json!({ "subtype": "success", "request_id": id, "response": response }),
        Err(error) => json!({ "subtype": "error", "request_id": id, "error": error }),
    };
    json!({ "type": "control_response", "response": response })
}

pub(super) fn can_use_tool(id: &str, call: &ToolCall) -> Value {
    json!({
        "type": "control_request",
        "request_id": id,
        "request": {
            "subtype": "can_use_tool", "tool_name": call.name, "display_name": call.name, "input": call.input,
            "permission_suggestions": [], "tool_use_id": call.id,
        },
    })
}

/// What every result holds. `outcome` adds how the turn ended.
pub(super) fn result(steps: u32, denials: &[Value], outcome: Value) -> Value {
    let mut result = json!({
        "type": "result", "subtype": "success", "is_error": false, "duration_ms": 0, "duration_api_ms": 0,
        "num_turns": steps, "stop_reason": null, "total_cost_usd": 0, "usage": usage(), "modelUsage": {},
        "permission_denials": denials,
    });
    for (key, value) in outcome.as_object().into_iter().flatten() {
        result[key] = value.clone();
    }
    result
}

pub(super) fn not_resumed(session_id: &str, complaint: &str) -> Value {
    let outcome = json!({
        "subtype": "error_during_execution", "is_error": true, "session_id": session_id, "errors": [complaint],
        "startup_failure_reason": "resume_target_not_found",
    });
    result(0, &[], outcome)
}
