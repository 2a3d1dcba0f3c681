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
