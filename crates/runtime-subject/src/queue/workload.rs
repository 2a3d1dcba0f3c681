//! Users who keep typing while OpenCode works, on a server that has its bad moments.

use crate::steps::{answer_questions, crash_at_a_write, tell};
use serde_json::{Value, json};

use sessim_harness::Plan;

/// Timeouts, waits and the model's delays share these, so that things fall on the same instant.
const SPANS: &[&str] = &["1ms", "20ms", "20ms", "50ms", "70ms", "200ms", "1s"];

#[derive(Clone, Copy)]
enum Move {
    Prompt,
    RichPrompt,
    Wait,
    SeeThrough,
    Interrupt,
    Restore,
    FailCall,
    SlowCalls,
    HoldAnswer,
    BreakStream,
    SlowCatchUp,
    Overtake,
    Crash,
    Noise,
    Permissions,
    Compaction,
}

pub(super) fn generate(plan: &mut Plan) {
    use Move::*;
    let tasks = set_scene(plan);
    let mut moves = plan.swarm(&[RichPrompt, Wait, Wait, SeeThrough, Interrupt, Restore, Noise]);
    // Times are judged only on a server that has no bad moments, so half have none.
    if plan.rng().one_in(2) {
        moves.extend(plan.swarm(&[
            FailCall,
            SlowCalls,
            HoldAnswer,
            BreakStream,
            BreakStream,
            SlowCatchUp,
            Overtake,
            Crash,
        ]));
    }
    moves.extend([Permissions, Compaction].into_iter().filter(|_| plan.rng().one_in(3)));
    moves.extend(vec![Prompt; 1 + moves.len() / 2]);
    let sessions = &["queue-a", "queue-b"][..*plan.rng().pick(&[1, 1, 1, 2])];
    for session in sessions {
        plan.step(json!({ "open-session": { "session": session } }));
    }
    for _ in 0..plan.rng().between(3, 20) {
        let (session, task) = (*plan.rng().pick(sessions), *plan.rng().pick(&tasks));
        let span = *plan.rng().pick(SPANS);
        match *plan.rng().pick(&moves) {
            Prompt => plan.step(send(session, task)),
            RichPrompt => rich_prompt(plan, session, task),
            Wait => plan.step(json!({ "wait": span })),
            // A turn that hangs shows only if nothing comes to its rescue.
            SeeThrough => plan.steps([send(session, task), json!({ "wait": "36s" })]),
            Interrupt => plan.step(json!({ "interrupt": { "session": session } })),
            Restore => plan.step(json!({ "restore": { "session": session } })),
            FailCall => fail_call(plan),
            SlowCalls => {
                let call = *plan.rng().pick(&["abort", "abort", "prompt", "history"]);
                tell(plan, "opencode", json!({ "call": call, "do": { "delay": span }, "times": 3 }));
            }
            HoldAnswer => {
                let call = *plan.rng().pick(&["abort", "abort", "prompt", "history"]);
                tell(plan, "opencode", json!({ "call": call, "do": "hold-answer" }));
                plan.step(json!({ "wait": span }));
                tell(plan, "opencode", json!({ "release": true }));
            }
            BreakStream => {
                let (how, plan_span) =
                    (*plan.rng().pick(&["close", "close", "cut", "cut", "silence"]), *plan.rng().pick(SPANS));
                if plan.rng().one_in(2) {
                    plan.steps([
                        json!({ "prompt": { "session": session, "text": "task-streamed" } }),
                        json!({ "wait": span }),
                    ]);
                }
                tell(plan, "opencode", json!({ "stream": how }));
                plan.step(json!({ "wait": plan_span }));
            }
            SlowCatchUp => slow_catch_up(plan, session, span),
            Overtake => overtake(plan, session, span),
            Crash => crash(plan, session, task),
            Noise => noise(plan),
            Permissions => permissions(plan),
            Compaction => compaction(plan),
        }
    }
    // A silent stream, then a line of recoveries, can take longer than the calm phase.
    plan.step(json!({ "wait": "1m" }));
    for session in sessions {
        let ask = |method: &str| json!({ method: { "session": session } });
        let prompt = json!({ "prompt": { "session": session, "text": "task-quick" } });
        plan.probe([
            json!({ "tell": { "to": "opencode", "heal": true } }),
            ask("open-session"),
            prompt,
            json!({ "wait": "5s" }),
            ask("session-status"),
        ]);
    }
    // Each but the first has to be recovered, on a server that has no more bad moments.
    plan.probe([send(sessions[0], "task-endless"), json!({ "wait": "50ms" })]);
    plan.probe(
        ["task-endless", "task-endless", "task-endless", "task-quick"].map(|task| send(sessions[0], task)),
    );
    plan.probe([json!({ "wait": "12s" })]);
    name_fault_sites(plan);
}

fn send(session: &str, text: &str) -> Value {
    json!({ "prompt": { "session": session, "text": text } })
}

fn order(mut order: Value) -> Value {
    order["to"] = "opencode".into();
    json!({ "tell": order })
}

/// The run goes on, and may end, between two of the calls by which the proxy catches up after a break.
fn slow_catch_up(plan: &mut Plan, session: &str, span: &str) {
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
fn overtake(plan: &mut Plan, session: &str, span: &str) {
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
fn crash(plan: &mut Plan, session: &str, task: &str) {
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

fn emit(events: Value) -> Value {
    order(json!({ "emit": events }))
}

/// A permission is asked for while the event stream is down. Or two are, and OpenCode settles the second by itself.
fn permissions(plan: &mut Plan) {
    if plan.rng().one_in(2) {
        let mut asked = json!({ "permission": "per_a" });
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
        json!({ "type": "permission.replied", "properties": { "requestID": "per_b", "reply": "always" } });
    busy_session(plan, [emit(json!([{ "permission": "per_a" }, { "permission": "per_b" }, settled]))]);
}

/// OpenCode sums the history up in the middle of a turn.
fn compaction(plan: &mut Plan) {
    let info = json!({ "id": "msg_sum", "role": "assistant", "parentID": "msg_own", "summary": true, "time": { "created": 1 } });
    let summary = json!({ "text": { "message": "msg_sum", "text": "The story so far." } });
    busy_session(
        plan,
        [emit(json!([{ "type": "message.updated", "properties": { "info": info } }, summary]))],
    );
}

/// Chooses the timeouts and the provider's habits. Returns the prompts that its model knows.
fn set_scene(plan: &mut Plan) -> Vec<&'static str> {
    let mut span = || *plan.rng().pick(SPANS);
    let mut queue = json!({
        "interrupt_timeout": span(), "aborted_update_timeout": span(), "idle_timeout": span(),
        "start_timeout": "2s",
    });
    let turns = [
        ("task-quick", json!([{ "say": "done" }])),
        ("task-verbose", json!([{ "say": { "$repeat": "é\n", "size": 9000 } }])),
        ("task-slow", json!([{ "wait": span() }, { "say": "done" }])),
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
        ("task-failing", json!([{ "wait": span() }, { "fail": 400 }])),
    ];
    for (key, value) in
        [("next_recovery_delay", json!("20ms")), ("call_tries", json!(2)), ("retry_delay", json!("50ms"))]
    {
        if plan.rng().one_in(4) {
            queue[key] = value;
        }
    }
    if plan.rng().one_in(5) {
        queue["pending_limit"] = plan.rng().between(1, 3).into();
    }
    let endings = [
        json!(["error", "idle", "update", "idle"]),
        json!(["error", "idle", "update"]),
        json!(["update", "idle"]),
        json!(["error", "update"]),
        json!(["idle"]),
    ];
    let script = json!({
        "turns": turns.iter().map(|(when, acts)| json!({ "when": when, "do": acts })).collect::<Vec<_>>(),
        "pause": *plan.rng().pick(&["0ms", "0ms", "1ms", "20ms"]),
        "lag": *plan.rng().pick(&["0ms", "0ms", "0ms", "1ms", "20ms"]),
        "unwind": *plan.rng().pick(&["0ms", "0ms", "1ms", "20ms"]),
        "ending": plan.rng().pick(&endings), "ask": plan.rng().one_in(4),
    });
    plan.given(json!({ "settings": { "queue": queue }, "scripts": { "opencode": script } }));
    answer_questions(plan);
    // Two verbose answers outgrow this, and megabytes would only be slower.
    if plan.rng().one_in(3) {
        plan.given(json!({ "settings": { "sessions": { "frame_limit": "16KiB" } } }));
    }
    plan.swarm(&turns.map(|(when, _)| when))
}

fn rich_prompt(plan: &mut Plan, session: &str, task: &str) {
    let parts = [
        json!({ "type": "text", "text": task }),
        json!({ "type": "file", "mime": "text/plain", "url": "data:text/plain,notes" }),
        json!({ "type": "agent", "name": "general" }),
        json!({ "type": "subtask", "prompt": "look", "description": "a look", "agent": "explore" }),
    ];
    let mut prompt = json!({ "session": session, "input": parts[..plan.rng().below(parts.len() + 1)] });
    for (key, value) in [("agent", "plan"), ("model", "fake/large")] {
        if plan.rng().one_in(2) {
            prompt[key] = json!(value);
        }
    }
    match plan.rng().below(12) {
        0 => prompt["input"] = json!([parts[0], { "type": plan.rng().pick(&["image", "text"]) }]),
        1 => prompt["message"] = format!("{:x<1$}", plan.name(), plan.rng().between(128, 129)).into(),
        _ => {}
    }
    plan.step(json!({ "prompt": prompt }));
}

fn fail_call(plan: &mut Plan) {
    let call =
        *plan.rng().pick(&["prompt", "prompt", "abort", "abort", "history", "status", "events", "permit"]);
    let fault = plan.rng().pick(&[json!({ "status": 500 }), json!("hang-up"), json!("lose-answer")]).clone();
    let times = plan.rng().between(1, 4);
    tell(plan, "opencode", json!({ "call": call, "do": fault, "times": times }));
}

/// Events that should change nothing, and now and then the session's end.
fn noise(plan: &mut Plan) {
    let events = [
        json!({ "step-finish": "msg_old" }),
        json!({ "type": "session.idle", "session": "ses_other" }),
        json!({ "assistant": { "id": "msg_far", "parent": "msg_m2" }, "session": "ses_other" }),
        json!({ "type": "something.new" }),
        json!("deleted"),
    ];
    let event = plan.rng().pick(&events).clone();
    tell(plan, "opencode", json!({ "emit": [event] }));
}

fn name_fault_sites(plan: &mut Plan) {
    let error = |name: &str| [json!({ "error": name })];
    plan.fault_site(json!({ "by": "proxy", "before": "tcp-connect" }), error("ECONNREFUSED"));
    plan.fault_site(json!({ "by": "proxy", "before": "tcp-read" }), error("ECONNRESET"));
    plan.fault_site(json!({ "by": "proxy", "after": "tcp-write" }), []);
    plan.fault_site(
        json!({ "by": "proxy", "before": ["file-write", "file-sync", "rename"] }),
        error("ENOSPC"),
    );
    plan.fault_site(json!({ "by": "proxy", "after": "rename" }), error("EIO"));
    plan.fault_site(
        json!({ "by": "proxy", "before": ["spawn", "set-mode", "list-dir", "file-read"] }),
        error("EIO"),
    );
    plan.fault_site(json!({ "by": "opencode", "after": "file-sync" }), []);
    plan.victim("proxy");
    plan.victim("opencode");
}
