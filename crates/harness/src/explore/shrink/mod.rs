//! Makes a failing scenario as small and as independent of its seed as it can, keeping the same failure.
//!
//! The budget counts runs rather than time, so a seed always shrinks to the same file.

mod seed_to_hold;
mod shrinker;
mod values;

use super::finding::Finding;
use crate::scenario::run::Setup;
use crate::scenario::thread_pool::Heartbeat;
use serde_json::Value;
use sessim_world::sim::FIXED_SEED;
use shrinker::{Shrinker, steps};

pub(super) fn shrink(
    setup: &Setup,
    keep_traces: bool,
    seed: u64,
    original: Value,
    heartbeat: &Heartbeat,
) -> Option<Finding> {
    let steps_before = steps(&original).len();
    let mut shrinker = Shrinker::new(setup, original, heartbeat)?;
    minimise(&mut shrinker);
    if shrinker.best["seed"] != FIXED_SEED && seed_to_hold::replace_seed(&mut shrinker) {
        minimise(&mut shrinker);
    }
    shrinker.conclude(seed, steps_before, keep_traces)
}

fn minimise(shrinker: &mut Shrinker<'_>) {
    shrinker.accept_under(shrinker.best.clone(), [FIXED_SEED]);
    shrinker.drop_steps();
    while values::simplify(shrinker) && shrinker.drop_steps() {}
}
