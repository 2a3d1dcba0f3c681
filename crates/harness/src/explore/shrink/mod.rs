//! Makes a failing scenario as small and as independent of its seed as it can, keeping the same failure.
//!
//! The budget counts runs rather than time, so a seed always shrinks to the same file.

mod seed_to_hold;
mod shrinker;
mod strands;
mod values;
mod written;

pub(super) use shrinker::signatures;

use super::finding::Finding;
use super::starting_point::without_expectations;
use crate::scenario::run::Setup;
use crate::scenario::thread_pool::Heartbeat;
use serde_json::Value;
use sessim_world::sim::FIXED_SEED;
use shrinker::{Shrinker, passes_when_sound, steps, with};

pub(super) fn shrink(
    setup: &Setup,
    keep_traces: bool,
    seed: u64,
    original: Value,
    heartbeat: &Heartbeat,
) -> Option<Finding> {
    let steps_before = steps(&original).len();
    let mut shrinker = Shrinker::new(setup, original.clone(), heartbeat)?;
    reduce(&mut shrinker);
    // This is rare, so it is cheaper to start again than to run every candidate twice.
    if !setup.defects.is_empty()
        && !passes_when_sound(setup, &shrinker.best)
        && passes_when_sound(setup, &original)
    {
        shrinker = Shrinker::new(setup, original, heartbeat)?;
        shrinker.is_wary = true;
        reduce(&mut shrinker);
    }
    shrinker.conclude(seed, steps_before, keep_traces)
}

fn reduce(shrinker: &mut Shrinker<'_>) {
    if shrinker.best["best-effort"] != true && !leave_it_to_the_invariant(shrinker) {
        let requests = &shrinker.setup.subject.requests;
        let methods = || requests.iter().map(|request| request.id.as_str()).chain(["request"]);
        return written::minimise(shrinker, |step| methods().any(|method| step.get(method).is_some()));
    }
    minimise(shrinker);
    if shrinker.best["seed"] != FIXED_SEED && seed_to_hold::replace_seed(shrinker) {
        minimise(shrinker);
    }
}

fn minimise(shrinker: &mut Shrinker<'_>) {
    shrinker.drop_tail();
    shrinker.try_fixed_schedule();
    shrinker.drop_strands();
    shrinker.drop_steps();
    while values::simplify(shrinker) && shrinker.drop_steps() {}
}

/// Drops a written scenario's expectations, if an invariant is broken without them too.
fn leave_it_to_the_invariant(shrinker: &mut Shrinker<'_>) -> bool {
    let acting = with(&shrinker.best, "steps", without_expectations(steps(&shrinker.best)));
    shrinker.wording.is_none() && shrinker.accept_with_retries(with(&acting, "best-effort", true))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::run::Target;
    use crate::{Program, Subject};
    use serde_json::json;
    use sessim_world::World;
    use std::sync::Arc;
    use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

    /// Panics at a `use` that follows no `open`. With its defect, an `open` does not help.
    async fn fragile(world: World) -> i32 {
        let (mut lines, mut is_open) = (BufReader::new(world.stdin()).lines(), false);
        while let Ok(Some(line)) = lines.next_line().await {
            let request: Value = serde_json::from_str(&line).unwrap();
            is_open |= request["method"] == "open" && !world.planted("open-ignored");
            assert!(is_open || request["method"] != "use");
            let reply = format!("{}\n", json!({ "id": request["id"], "result": {} }));
            world.stdout().write_all(reply.as_bytes()).await.unwrap();
        }
        0
    }

    #[test]
    fn a_file_shrunk_under_a_defect_keeps_the_steps_by_which_it_passes_without() {
        let subject = Subject::new(Program::new("fragile", fragile)).defect("open-ignored", "", &[]);
        let subject = ["open", "look", "use"].iter().fold(subject, |it, method| it.request(method, ""));
        let setup = Setup::new(Arc::new(subject), Target::Sim, vec!["open-ignored".to_owned()]).unwrap();
        let steps = ["look", "open", "look", "use"].map(|method| json!({ method: {} }));
        let original = json!({ "format": 1, "id": "T", "seed": 0, "best-effort": true, "steps": steps });
        let shrunk = shrink(&setup, false, 1, original, &Heartbeat::default()).unwrap().scenario;
        assert!(shrunk.ends_with("steps:\n  - open: {}\n  - use: {}\n"), "{shrunk}");
    }
}
