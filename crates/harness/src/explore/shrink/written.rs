//! Shrinks a scenario whose own expectation fails.
//!
//! Nearly any cut would make that expectation fail for good, with or without the bug. So the failure must keep
//! its words, only requests are dropped, and what is left must pass when nothing races.

use super::seed_to_hold;
use super::shrinker::{Shrinker, before_failure, steps, with};
use serde_json::Value;
use sessim_world::sim::FIXED_SEED;
use sessim_world::trace::EventKind;

pub(super) fn minimise(shrinker: &mut Shrinker<'_>, is_request: impl Fn(&Value) -> bool) {
    let original = shrinker.best.clone();
    drop_tail(shrinker);
    if shrinker.accept_under(shrinker.best.clone(), [FIXED_SEED]) {
        // It fails as it was written, so there is nothing to compare a smaller one with.
        return;
    }
    seed_to_hold::replace_seed(shrinker);
    for at in (0..steps(&shrinker.best).len().saturating_sub(1)).rev() {
        if !steps(&shrinker.best).get(at).is_some_and(&is_request) {
            continue;
        }
        let (best, candidate) = (shrinker.best.clone(), shrinker.without(|index| index == at));
        let own =
            Vec::from_iter(steps(&candidate).iter().filter(|step| steps(&original).contains(step)).cloned());
        let unraced = with(&with(&candidate, "steps", own), "seed", FIXED_SEED);
        if shrinker.accept_with_retries(candidate) && !shrinker.run(&unraced).is_some_and(|run| run.passed())
        {
            shrinker.best = best;
        }
    }
}

/// Drops the steps after the one that fails.
fn drop_tail(shrinker: &mut Shrinker<'_>) {
    let best = shrinker.best.clone();
    let Some(run) = shrinker.run(&best) else { return };
    let last = before_failure(&run).iter().rev().find_map(|event| match event.kind {
        EventKind::Step { number } => Some(number),
        _ => None,
    });
    if let Some(taken) =
        last.and_then(|last| steps(&best).get(..=last)).filter(|it| it.len() < steps(&best).len())
    {
        shrinker.accept_under(with(&best, "steps", taken), best["seed"].as_u64());
    }
}
