//! The steps that several workloads take.

use serde_json::{Value, json};
use sessim_harness::Plan;

pub(crate) fn tell(plan: &mut Plan, to: &str, mut cue: Value) {
    cue["to"] = to.into();
    plan.step(json!({ "tell": cue }));
}
