//! Users who keep typing while OpenCode works, on a server that has its bad moments.

mod direct;
mod episodes;
mod scene;

use crate::steps::tell;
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
    ChangeMind,
    FailRecord,
    RunOutOfTries,
    LoseServer,
    Direct,
}

pub(super) fn generate(plan: &mut Plan) {
    use Move::*;
    let tasks = scene::set(plan);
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
            FailRecord,
            ChangeMind,
        ]));
    }
    moves.extend(
        [Permissions, Permissions, Compaction, RunOutOfTries, LoseServer, Direct]
            .into_iter()
            .filter(|_| plan.rng().one_in(3)),
    );
    moves.extend(vec![Prompt; 1 + moves.len() / 2]);
    let sessions = &["queue-a", "queue-b"][..*plan.rng().pick(&[1, 1, 1, 2])];
    for session in sessions {
        let mut open = json!({ "session": session });
        for (key, value) in [("model", "fake/tiny"), ("workspace", "home")] {
            if plan.rng().one_in(3) {
                open[key] = json!(value);
            }
        }
        plan.step(json!({ "open-session": open }));
    }
    for _ in 0..plan.rng().between(3, 17) {
        let (session, task) = (*plan.rng().pick(sessions), plan.rng().pick(&tasks).as_str());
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
            SlowCatchUp => episodes::slow_catch_up(plan, session, span),
            Overtake => episodes::overtake(plan, session, span),
            Crash => episodes::crash(plan, session, task),
            Noise => noise(plan),
            Permissions => episodes::permissions(plan),
            Compaction => episodes::compaction(plan),
            ChangeMind => episodes::change_mind(plan, session, task, span),
            FailRecord => episodes::fail_record(plan, session, task),
            RunOutOfTries => episodes::run_out_of_tries(plan),
            LoseServer => episodes::lose_server(plan),
            Direct => direct::converse(plan),
        }
    }
    // A silent stream, then a line of recoveries, can take longer than the calm phase.
    plan.step(json!({ "wait": "1m" }));
    probe(plan, sessions);
    name_fault_sites(plan);
}

fn probe(plan: &mut Plan, sessions: &[&str]) {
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
        ["task-endless", "task-endless", "task-endless", "task-endless", "task-quick"]
            .map(|task| send(sessions[0], task)),
    );
    plan.probe([json!({ "wait": "12s" })]);
}

fn send(session: &str, text: &str) -> Value {
    json!({ "prompt": { "session": session, "text": text } })
}

fn order(mut order: Value) -> Value {
    order["to"] = "opencode".into();
    json!({ "tell": order })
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
    match plan.rng().below(16) {
        0 => prompt["input"] = json!([parts[0], { "type": plan.rng().pick(&["image", "text"]) }]),
        1 => prompt["message"] = format!("{:x<1$}", plan.name(), plan.rng().between(128, 129)).into(),
        2 | 3 => prompt["message"] = format!("{}_é/~ \t", plan.name()).into(),
        4 => prompt["model"] = (*plan.rng().pick(&["bare", "/large", "fake/"])).into(),
        5 => {
            let mut part = plan.rng().pick(&parts).clone();
            let fields = Vec::from_iter(part.as_object().into_iter().flatten().map(|(key, _)| key.clone()));
            part[plan.rng().pick(&fields)] = 1.into();
            prompt["input"] = json!([parts[0], part]);
        }
        // The server accepts it, and never starts it.
        6 => prompt["agent"] = "nobody".into(),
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
