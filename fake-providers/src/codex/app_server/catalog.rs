//! Answers that do not depend on any thread. Hosts ask for these before their first turn.

use serde_json::{Value, json};

use super::thread::{DEFAULT_MODEL, MODEL_PROVIDER};

pub(super) fn answer(method: &str, cwd: &str) -> Option<Value> {
    let page = |data: Value| json!({ "data": data, "nextCursor": null });
    Some(match method {
        "account/read" => json!({ "account": null, "requiresOpenaiAuth": false }),
        "config/read" => json!({
            "config": { "model": DEFAULT_MODEL, "model_provider": MODEL_PROVIDER, "mcp_servers": {} },
            "origins": {},
            "layers": [],
        }),
        "model/list" => page(json!([model()])),
        "permissionProfile/list" => page(
            [":read-only", ":workspace", ":danger-full-access"]
                .map(|id| json!({ "id": id, "description": null, "allowed": true }))
                .into_iter()
                .collect(),
        ),
        "skills/list" => json!({ "data": [{ "cwd": cwd, "skills": [], "errors": [] }] }),
        "skills/extraRoots/set" => json!({}),
        "thread/goal/get" => json!({ "goal": null }),
        "experimentalFeature/list" | "mcpServerStatus/list" => page(json!([])),
        _ => return None,
    })
}

fn model() -> Value {
    let efforts =
        ["low", "medium", "high"].map(|effort| json!({ "reasoningEffort": effort, "description": effort }));
    json!({
        "id": DEFAULT_MODEL,
        "model": DEFAULT_MODEL,
        "displayName": DEFAULT_MODEL,
        "description": "A scripted model.",
        "hidden": false,
        "supportedReasoningEfforts": efforts,
        "defaultReasoningEffort": "medium",
        "inputModalities": ["text", "image"],
        "additionalSpeedTiers": [],
        "serviceTiers": [],
        "isDefault": true,
    })
}
