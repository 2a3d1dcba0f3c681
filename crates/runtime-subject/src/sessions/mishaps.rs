//! Moves in which the caller or the runtime is the one that fails.

use super::workload::Limits;
use crate::steps::crash_at_a_write;
use serde_json::{Value, json};
use sessim_harness::Plan;

/// A prompt waits for a turn, or is steered into it. As that ends, the runtime dies or cannot write its record.
pub(super) fn midway(plan: &mut Plan, session: &str, prompt: Value) {
    let ask = |method: &str| json!({ method: { "session": session } });
    let full = json!({ "fault": { "by": "runtime", "before": { "rename": "*/sessions/*" }, "do": { "error": "ENOSPC" } } });
    let trouble = if plan.rng().one_in(4) { full } else { crash_at_a_write(plan, "runtime", "sessions", 4) };
    let turn = *plan.rng().pick(&["say-endless", "say-slow"]);
    let end = plan
        .rng()
        .pick(&[ask("interrupt"), ask("stop-session"), ask("restore"), json!({ "wait": "3s" })])
        .clone();
    plan.steps([
        json!({ "prompt": { "session": session, "text": turn } }),
        json!({ "prompt": prompt }),
        trouble,
        end,
        json!({ "wait": "1500ms" }),
        ask("open-session"),
    ]);
}

/// A request that is wrong, is for no session or is no request at all.
pub(super) fn malformed(plan: &mut Plan, session: &str, mut prompt: Value) {
    let name = "é".repeat(40) + *plan.rng().pick(&["", "x"]);
    let method = *plan.rng().pick(&["restore", "interrupt", "stop-session", "session-status"]);
    let line = *plan.rng().pick(&["", "hello", "[1]", r#"{"method":"prompt"}"#, r#"{"id":"x","method":7}"#]);
    prompt["input"] = json!([{ "type": "text", "text": "say-quick" }]);
    prompt["text"] = "say-quick".into();
    let steps = [
        json!({ "open-session": { "session": name, "provider": "codex" } }),
        json!({ "prompt": prompt }),
        json!({ "prompt": { "session": session } }),
        json!({ method: { "session": "chat-unknown" } }),
        json!({ "prompt": { "session": "chat-unknown", "text": "say-quick" } }),
        json!({ "send": { "to": "runtime", "text": line } }),
    ];
    let (first, second) = (plan.rng().pick(&steps).clone(), plan.rng().pick(&steps).clone());
    plan.steps([first, second]);
}

/// The runtime is told to exit during a turn, with a prompt on its way.
pub(super) fn shut_down(plan: &mut Plan, session: &str, mut prompt: Value) {
    prompt["as"] = plan.name().into();
    let ends = [json!({ "close": "runtime" }), json!({ "signal": { "to": "runtime", "signal": "TERM" } })];
    let end = plan.rng().pick(&ends).clone();
    plan.steps([
        json!({ "prompt": { "session": session, "text": "say-endless" } }),
        json!({ "prompt": prompt }),
        json!("settle"),
        end,
        json!({ "wait": "16s" }),
        json!({ "restart": "runtime" }),
    ]);
}

/// The runtime crashes, and its provider does not notice.
pub(super) fn leave_survivor(plan: &mut Plan, session: &str, provider: &str) {
    plan.steps([
        json!({ "open-session": { "session": session } }),
        json!({ "freeze": if provider == "codex" { provider } else { "proxy" } }),
        json!({ "restart": "runtime" }),
        json!({ "wait": "3s" }),
        json!({ "open-session": { "session": session } }),
        json!("heal"),
    ]);
}

/// A write of the record hangs, and keeps the session's next request waiting.
pub(super) fn get_stuck(plan: &mut Plan, mut prompt: Value, limits: Limits) {
    prompt["as"] = plan.name().into();
    let hold = plan.name();
    let next = json!({ "session": prompt["session"], "as": plan.name() });
    plan.steps([
        json!({ "hold": { "by": "runtime", "before": { "rename": "*/sessions/*" }, "as": hold } }),
        json!({ "prompt": prompt }),
        json!("settle"),
        json!({ "open-session": next }),
        json!({ "wait": format!("{}s", limits.reply_timeout * 4 + 1) }),
        json!({ "release": hold }),
    ]);
}
