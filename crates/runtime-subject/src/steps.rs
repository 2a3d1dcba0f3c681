//! The steps that several workloads take.

use serde_json::{Value, json};
use sessim_harness::Plan;

/// Chooses how the caller answers what providers ask, if it does.
pub(crate) fn answer_questions(plan: &mut Plan) {
    let mut answer =
        match *plan.rng().pick(&["accept", "accept", "acceptForSession", "decline", "error", "silence"]) {
            "silence" => return,
            "error" => json!({ "error": { "message": "no" } }),
            decision => json!({ "result": { "decision": decision } }),
        };
    answer["callback"] = "provider/request".into();
    plan.step(json!({ "answer": answer }));
}

pub(crate) fn tell(plan: &mut Plan, to: &str, mut cue: Value) {
    cue["to"] = to.into();
    plan.step(json!({ "tell": cue }));
}

/// Arms the death of `process` just before or after one of its next few writes to `folder`. A request's writes
/// are its stages, and blind faults seldom fall between two of them.
pub(crate) fn crash_at_a_write(plan: &mut Plan, process: &str, folder: &str, writes: usize) -> Value {
    let (side, nth) = (*plan.rng().pick(&["before", "after"]), plan.rng().between(1, writes));
    json!({ "fault": { "by": process, side: { "rename": format!("*/{folder}/*") }, "nth": nth, "do": "kill" } })
}
