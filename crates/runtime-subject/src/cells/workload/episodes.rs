//! Runs of steps that chance seldom lines up. They have a session of their own, whose cells they can count.

use super::{nested, tools};
use crate::invariants::cells::{TORRENT, execute_frame};
use serde_json::{Value, json};
use sessim_harness::Plan;
use std::time::Duration;

const SESSION: &str = "cells-episode";

pub(super) fn any(plan: &mut Plan, small_frames: usize) {
    let mut steps = match plan.rng().below(15) {
        0..3 => interleave(plan),
        3..6 => answer_waiter(plan, small_frames),
        6 | 7 | 13 | 14 => outlive_server(plan),
        8 => vec![execute(plan, &format!("yield_control()\n{TORRENT}")), json!({ "wait": "20ms" })],
        9 => crowd(plan),
        _ => stall(plan),
    };
    steps.push(json!({ "cell-shutdown": { "session": SESSION } }));
    plan.steps(steps);
}

/// The first request, whose frame is as large as can be, or a byte larger.
pub(super) fn fill_frame(plan: &mut Plan, limit: usize) {
    let (mut step, extra) = (execute(plan, r#"text("full")"#), usize::from(plan.rng().one_in(3)));
    let params = &mut step["cell-execute"];
    let [call, source] = ["call_id", "source"].map(|key| params[key].as_str().unwrap_or_default().to_owned());
    let room = limit + extra - execute_frame(1, &call, &source, Duration::from_millis(1)).len();
    params["source"] = (source + &" ".repeat(room)).into();
    plan.steps([step, json!({ "cell-shutdown": { "session": SESSION } })]);
}

/// One answer to the tool `slow`, which may be too large. A scenario file cannot hold one that is too deep.
pub(super) fn late_answer(plan: &mut Plan, small_frames: usize) -> Value {
    let result = match plan.rng().below(6) {
        0 | 1 => json!(plan.name() + &"x".repeat(small_frames)),
        2 | 3 => nested(*plan.rng().pick(&[2, 20, 40])),
        _ => json!(plan.name()),
    };
    let request = json!({ "params": { "tool": "slow" } });
    json!({ "answer": { "callback": "tool/call", "request": request, "result": result, "times": 1 } })
}

fn execute(plan: &mut Plan, source: &str) -> Value {
    let mut params =
        json!({ "session": SESSION, "source": source, "yield_time": "1ms", "call_id": plan.name() });
    if source.contains("tools") {
        params["tools"] = tools();
    }
    json!({ "cell-execute": params })
}

fn wait(cell: usize) -> Value {
    json!({ "cell-wait": { "session": SESSION, "cell": cell, "yield_time": "50ms" } })
}

fn terminate(cell: usize) -> Value {
    json!({ "cell-terminate": { "session": SESSION, "cell": cell } })
}

/// More than ten sessions have a live cell, so that one's id begins with another's, and the first shuts down.
fn crowd(plan: &mut Plan) -> Vec<Value> {
    let sessions = Vec::from_iter((0..11).map(|number| format!("{SESSION}-{number}")));
    let mut steps = Vec::from_iter(sessions.iter().map(|session| {
        let mut step = execute(plan, "await new Promise(() => {})");
        step["cell-execute"]["session"] = session.as_str().into();
        step
    }));
    let shutdown = |session: &String| json!({ "cell-shutdown": { "session": session } });
    steps.push(shutdown(&sessions[0]));
    steps.extend(
        sessions[8..]
            .iter()
            .map(|session| json!({ "cell-wait": { "session": session, "cell": 1, "yield_time": "1ms" } })),
    );
    steps.extend(sessions[1..].iter().map(shutdown));
    steps
}

/// The server stops for a while at its next message, which may be its hello or its last.
fn stall(plan: &mut Plan) -> Vec<Value> {
    let (mut steps, execute) = (Vec::new(), execute(plan, r#"text("stalled")"#));
    let (side, method, mut request) = if plan.rng().one_in(2) {
        ("before", "cell-execute", execute)
    } else {
        steps.push(execute);
        ("after", "cell-shutdown", json!({ "cell-shutdown": { "session": SESSION } }))
    };
    request[method]["as"] = plan.name().into();
    steps.extend([
        json!({ "fault": { "by": "cell-host", side: { "pipe-write": "cell-host.stdout" }, "do": "freeze" } }),
        request,
        json!({ "wait": plan.rng().pick(&["30ms", "100ms", "1500ms", "6s"]) }),
        json!({ "thaw": "cell-host" }),
    ]);
    steps
}

/// One cell stores and loads while another sleeps, which is then collected or cut short.
fn interleave(plan: &mut Plan) -> Vec<Value> {
    let (name, load) = (plan.name(), "text(load(\"k\"))\ntext(load(\"l\"))");
    let sleeper =
        format!("store(\"k\", \"{name} slow\")\nawait new Promise(wake => setTimeout(wake, 20))\n{load}");
    let mut steps = vec![
        execute(plan, &format!("store(\"k\", \"{name}\")\nstore(\"l\", \"{name}\")")),
        execute(plan, &sleeper),
        execute(plan, &format!("store(\"l\", \"{name} quick\")")),
    ];
    steps.extend(plan.rng().one_in(3).then(|| json!({ "wait": "40ms" })));
    steps.extend([if plan.rng().one_in(2) { wait(2) } else { terminate(2) }, execute(plan, load)]);
    steps
}

/// A cell has output, an open tool call and a waiter when the answer, a terminate or the shutdown comes.
fn answer_waiter(plan: &mut Plan, small_frames: usize) -> Vec<Value> {
    let source =
        "yield_control()\ntext(\"asking\")\ntext(await tools.slow())\nyield_control()\ntext(\"done\")";
    let mut waiter = wait(1);
    waiter["cell-wait"]["as"] = plan.name().into();
    let mut steps = vec![execute(plan, source), waiter, json!({ "wait": "1ms" })];
    match plan.rng().below(5) {
        0 => {}
        1 => steps.extend([wait(1), terminate(1)]),
        _ => {
            let mut answer = late_answer(plan, small_frames)["answer"].take();
            answer.as_object_mut().map(|answer| answer.shift_remove("times"));
            steps.extend([json!({ "reply": answer }), json!({ "wait": "20ms" }), wait(1)]);
        }
    }
    steps
}

/// The ids of a dead server's cells are asked for beside those of the next one's.
fn outlive_server(plan: &mut Plan) -> Vec<Value> {
    let source = "text(await tools.slow())";
    let victim = *plan.rng().pick(&["cell-host", "cell-host", "runtime"]);
    let mut first = execute(plan, source);
    if plan.rng().one_in(2) {
        // The request is still open when the server dies.
        (first["cell-execute"]["yield_time"], first["cell-execute"]["as"]) =
            ("1s".into(), plan.name().into());
    }
    let mut steps = vec![first, json!("settle"), json!({ "kill": victim }), json!({ "wait": "1ms" })];
    steps.extend([execute(plan, source), wait(1), terminate(if victim == "runtime" { 1001 } else { 2 })]);
    steps
}
