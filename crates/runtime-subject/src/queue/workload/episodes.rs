//! Runs of steps that reach what single steps seldom do.

use super::{order, send};
use crate::steps::crash_at_a_write;
use serde_json::{Value, json};
use sessim_harness::Plan;

/// The run goes on, and may end, between two of the calls by which the proxy catches up after a break.
pub(super) fn slow_catch_up(plan: &mut Plan, session: &str, span: &str) {
    let call = *plan.rng().pick(&["history", "history", "status", "permissions"]);
    let task = *plan.rng().pick(&["task-streamed", "task-streamed", "task-parts", "task-overflowing"]);
    plan.steps([
        json!({ "interrupt": { "session": session } }),
        json!({ "wait": "2s" }),
        send(session, task),
        order(json!({ "call": call, "do": "hold-answer" })),
        order(json!({ "stream": "cut" })),
        json!({ "wait": span }),
        json!({ "wait": "400ms" }),
        order(json!({ "release": true })),
    ]);
}

/// A message starts by itself while the abort for its recovery is on its way, or fails.
pub(super) fn overtake(plan: &mut Plan, session: &str, span: &str) {
    let fault = plan
        .rng()
        .pick(&[json!({ "delay": span }), json!({ "delay": "70ms" }), json!("lose-answer")])
        .clone();
    let first = *plan.rng().pick(&["task-steps", "task-parts", "task-slow"]);
    plan.steps([
        json!({ "interrupt": { "session": session } }),
        json!({ "wait": "2s" }),
        order(json!({ "call": "abort", "do": fault })),
        send(session, first),
        send(session, "task-streamed"),
        json!({ "wait": "4s" }),
    ]);
}

/// The proxy dies at a write of its record, as messages are taken, started or given up.
pub(super) fn crash(plan: &mut Plan, session: &str, task: &str) {
    let mut steps = vec![
        send(session, "task-endless"),
        send(session, task),
        json!({ "interrupt": { "session": session } }),
        json!({ "wait": "1s" }),
        json!({ "restore": { "session": session } }),
        json!({ "wait": "1s" }),
    ];
    steps.insert(*plan.rng().pick(&[0, 2, 2]), crash_at_a_write(plan, "proxy", "queue", 3));
    plan.steps(steps);
}

/// A session of its own, on the newest server, in a turn that does not end by itself.
fn busy_session(plan: &mut Plan, orders: impl IntoIterator<Item = Value>) {
    let session = plan.name();
    let prompt = json!({ "session": session, "text": "task-endless", "message": "own" });
    let start = [
        json!({ "open-session": { "session": session } }),
        json!({ "prompt": prompt }),
        json!({ "wait": "50ms" }),
    ];
    let ask = |method: &str| json!({ method: { "session": session } });
    let end = [json!({ "wait": "50ms" }), ask("interrupt"), json!({ "wait": "2s" }), ask("stop-session")];
    plan.steps(start.into_iter().chain(orders).chain(end));
}

fn permission_id(plan: &mut Plan) -> String {
    format!("per_{}", plan.name())
}

fn emit(events: Value) -> Value {
    order(json!({ "emit": events }))
}

/// A permission is asked for: in an unusual form, while the event stream is down, or beside one that OpenCode
/// settles by itself.
pub(super) fn permissions(plan: &mut Plan) {
    if plan.rng().one_in(2) {
        return odd_permission(plan);
    }
    let (first, second) = (permission_id(plan), permission_id(plan));
    if plan.rng().one_in(2) {
        let mut asked = json!({ "permission": first });
        if plan.rng().one_in(2) {
            // As a subagent would.
            asked["session"] = "ses_other".into();
        }
        let unseen = [
            order(json!({ "stream": "cut" })),
            emit(json!([asked])),
            json!({ "wait": "1s" }),
            json!("settle"),
        ];
        return busy_session(plan, unseen);
    }
    let settled =
        json!({ "type": "permission.replied", "properties": { "requestID": second, "reply": "always" } });
    busy_session(plan, [emit(json!([{ "permission": first }, { "permission": second }, settled]))]);
}

/// OpenCode sums the history up in the middle of a turn.
pub(super) fn compaction(plan: &mut Plan) {
    let info = json!({ "id": "msg_sum", "role": "assistant", "parentID": "msg_own", "summary": true, "time": { "created": 1 } });
    let summary = json!({ "text": { "message": "msg_sum", "text": "The story so far." } });
    busy_session(
        plan,
        [emit(json!([{ "type": "message.updated", "properties": { "info": info } }, summary]))],
    );
}

/// Its command is at the limit of a small frame or is missing, it is announced twice, its answer fails, or its turn is over.
fn odd_permission(plan: &mut Plan) {
    let mut request = json!({ "id": permission_id(plan), "permission": "edit", "patterns": ["a.rs", "b.rs"], "always": [] });
    if plan.rng().one_in(2) {
        request["metadata"] = json!({ "command": "x".repeat(plan.rng().between(2048, 2049)) });
    }
    let asked = emit(json!([{ "type": "permission.asked", "properties": request }]));
    let orders = match plan.rng().below(4) {
        0 => vec![asked, order(json!({ "stream": "cut" })), json!({ "wait": "1s" })],
        1 => {
            let fault =
                json!({ "call": "permit", "do": { "status": 500 }, "times": plan.rng().between(1, 3) });
            vec![order(fault), asked, json!({ "wait": "2s" })]
        }
        2 => {
            let session = plan.name();
            let ask = |method: &str| json!({ method: { "session": session } });
            return plan.steps([ask("open-session"), asked, json!({ "wait": "50ms" }), ask("stop-session")]);
        }
        _ => vec![asked],
    };
    busy_session(plan, orders);
}

/// A call fails about as often as it is tried, in a session of its own.
pub(super) fn run_out_of_tries(plan: &mut Plan) {
    let (session, call) = (plan.name(), *plan.rng().pick(&["prompt", "abort"]));
    let ask = |method: &str| json!({ method: { "session": session } });
    let fault = json!({ "call": call, "do": { "status": 500 }, "times": plan.rng().between(1, 3) });
    let (task, pause) = *plan.rng().pick(&[("task-endless", "1s"), ("task-long", "1ms")]);
    let mut steps = vec![ask("open-session"), order(fault), send(&session, task)];
    steps.extend([json!({ "wait": pause }), ask("interrupt"), json!({ "wait": "2s" }), ask("stop-session")]);
    plan.steps(steps);
}

/// The user interrupts with messages pending, perhaps in a recovery, and types on at once.
pub(super) fn change_mind(plan: &mut Plan, session: &str, task: &str, span: &str) {
    plan.steps([
        send(session, "task-endless"),
        send(session, task),
        json!({ "wait": span }),
        send(session, task),
        json!({ "interrupt": { "session": session } }),
        send(session, task),
    ]);
}

/// The record cannot be written as a message is taken or given up.
pub(super) fn fail_record(plan: &mut Plan, session: &str, task: &str) {
    let (side, times) = (*plan.rng().pick(&["before", "after"]), plan.rng().between(1, 3));
    let fault =
        json!({ "by": "proxy", side: { "rename": "*/queue/*" }, "times": times, "do": { "error": "EIO" } });
    let mut steps = vec![
        send(session, "task-endless"),
        send(session, task),
        json!({ "interrupt": { "session": session } }),
        json!({ "wait": "4s" }),
    ];
    steps.insert(plan.rng().between(1, 2), json!({ "fault": fault }));
    plan.steps(steps);
}

/// In the middle of a turn the server dies, stays out of reach, holds an answer back for good, or deletes the session.
pub(super) fn lose_server(plan: &mut Plan) {
    let orders = match plan.rng().below(5) {
        0 => vec![json!({ "kill": "opencode" })],
        1 => vec![
            order(json!({ "call": "events", "do": { "status": 500 }, "times": "always" })),
            order(json!({ "stream": "cut" })),
            json!({ "wait": plan.rng().pick(&["1s", "27s"]) }),
            order(json!({ "heal": true })),
        ],
        2 => vec![order(json!({ "stream": "silence" })), json!({ "wait": "46s" })],
        3 => return hold_abort(plan),
        _ => vec![emit(json!(["deleted"]))],
    };
    busy_session(plan, orders);
}

fn hold_abort(plan: &mut Plan) {
    let session = plan.name();
    let ask = |method: &str| json!({ method: { "session": session } });
    plan.steps([
        ask("open-session"),
        send(&session, "task-endless"),
        order(json!({ "call": "abort", "do": "hold-answer" })),
        ask("interrupt"),
        json!({ "wait": "12s" }),
        ask("stop-session"),
    ]);
}
