//! The settings, and the habits of the server and its model.

use super::SPANS;
use crate::steps::answer_questions;
use serde_json::{Value, json};
use sessim_harness::Plan;

/// Chooses the timeouts and the provider's habits. Returns the prompts that its model knows.
pub(super) fn set(plan: &mut Plan) -> Vec<String> {
    let mut span = || *plan.rng().pick(SPANS);
    let queue = json!({
        "interrupt_timeout": span(), "aborted_update_timeout": span(), "idle_timeout": span(),
        "start_timeout": "2s",
    });
    let mut settings = json!({ "queue": queue, "proxy": {} });
    for (section, key, value) in [
        ("queue", "next_recovery_delay", json!("20ms")),
        ("queue", "call_tries", json!(2)),
        ("queue", "retry_delay", json!("50ms")),
        ("queue", "error_grace", json!("300ms")),
        ("proxy", "reconnect_delay", json!("70ms")),
        ("proxy", "silence_timeout", json!("15s")),
        ("proxy", "connect_timeout", json!("12s")),
        ("proxy", "call_timeout", json!("4s")),
    ] {
        if plan.rng().one_in(4) {
            settings[section][key] = value;
        }
    }
    if plan.rng().one_in(5) {
        settings["queue"]["pending_limit"] = plan.rng().between(1, 3).into();
    }
    let script = script(plan);
    plan.given(json!({ "settings": settings, "scripts": { "opencode": script } }));
    answer_questions(plan);
    // Two verbose answers outgrow this, and megabytes would only be slower.
    if plan.rng().one_in(3) {
        plan.given(json!({ "settings": { "sessions": { "frame_limit": "16KiB" } } }));
    }
    let turns = script["turns"].as_array().into_iter().flatten();
    plan.swarm(&Vec::from_iter(turns.filter_map(|turn| turn["when"].as_str().map(str::to_owned))))
}

pub(super) fn script(plan: &mut Plan) -> Value {
    let mut span = || *plan.rng().pick(SPANS);
    let turns = [
        ("task-quick", json!([{ "say": "done" }])),
        ("task-verbose", json!([{ "say": { "$repeat": "é\n", "size": 9000 } }])),
        ("task-slow", json!([{ "wait": span() }, { "say": "done" }])),
        ("task-long", json!([{ "wait": "1s" }, { "say": "done" }])),
        ("task-endless", json!([{ "say": "working" }, "stall"])),
        (
            "task-steps",
            json!([{ "wait": span() }, { "shell": "make" }, { "wait": span() }, { "shell": "make" }, "stall"]),
        ),
        (
            "task-streamed",
            json!([{ "stream": { "text": "abcdéfghijklmnopqrst", "chunk": 2, "every": "50ms" } }]),
        ),
        (
            "task-parts",
            json!([{ "say": "first" }, { "think": "hm" }, { "wait": span() }, { "shell": "make" }, { "say": "second" }]),
        ),
        ("task-cut", json!([{ "say": "The ans" }, { "stop": "max-tokens" }])),
        (
            "task-limited",
            json!([{ "fail": { "status": 429, "times": 1, "retry-after": "2s" } }, { "say": "done" }]),
        ),
        ("task-refused", json!([{ "say": "No" }, { "stop": "refusal" }])),
        ("task-overflowing", json!([{ "wait": span() }, "overflow", { "say": "done" }])),
        (
            "task-curious",
            json!([{ "say": "hm" }, { "ask": { "question": "Which?", "options": ["a", "b"] } }, { "say": "done" }]),
        ),
        (
            "task-delegating",
            json!([{ "subagent": { "prompt": "look", "do": [{ "shell": "make" }, { "say": "aside" }] } }, { "say": "done" }]),
        ),
        (
            "task-ranting",
            json!([{ "fail": { "status": 400, "message": { "$repeat": "é!", "size": 6000 } } }]),
        ),
        ("task-failing", json!([{ "wait": span() }, { "fail": 400 }])),
    ];
    let endings = [
        json!(["error", "idle", "update", "idle"]),
        json!(["error", "idle", "update"]),
        json!(["update", "idle"]),
        json!(["error", "update"]),
        json!(["idle"]),
    ];
    json!({
        "turns": turns.iter().map(|(when, acts)| json!({ "when": when, "do": acts })).collect::<Vec<_>>(),
        "pause": *plan.rng().pick(&["0ms", "0ms", "1ms", "20ms"]),
        "lag": *plan.rng().pick(&["0ms", "0ms", "0ms", "1ms", "20ms"]),
        "unwind": *plan.rng().pick(&["0ms", "0ms", "1ms", "20ms"]),
        "ending": plan.rng().pick(&endings), "ask": plan.rng().one_in(4),
    })
}
