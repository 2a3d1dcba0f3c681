//! Replaces a lucky seed with a hold.
//!
//! A seed's meaning shifts with every await added to the code, while "park this operation until
//! that step" keeps its meaning. So each operation of a run on the fixed schedule is tried as the
//! one that came too late.

use super::shrinker::{HOLD_NAME, Shrinker, steps, with};
use serde_json::{Value, json};
use sessim_world::observe::Op;
use sessim_world::sim::FIXED_SEED;
use sessim_world::trace::{DRIVER, Event, EventKind};
use std::collections::BTreeMap;

const POINTS_MAX: usize = 300;
/// The repeats of one operation within one step that are tried; polling loops make thousands.
const NTH_MAX: usize = 8;

/// Returns whether the failure now shows on the fixed schedule.
pub(super) fn replace_seed(shrinker: &mut Shrinker<'_>) -> bool {
    // The search gets a budget of its own, however much shrinking has taken.
    shrinker.runs_left += shrinker.budget.runs_for_a_hold;
    let base = with(&shrinker.best, "seed", FIXED_SEED);
    let Some(run) = shrinker.run(&base) else { return false };
    let (written, given) = (steps(&base), base["given"].as_object().map_or(0, |given| given.len()));
    // Races are mostly between the last few steps. If runs are slow, steps that overlap later ones are tried first.
    let mut points = Vec::from_iter(points(&run.events).into_iter().rev());
    if shrinker.setup.subject.has_guests() {
        let overlaps =
            |step: &Value| step.as_object().into_iter().flatten().any(|(_, args)| args["as"].is_string());
        let starts_a_race = |at: usize| written.get(at.saturating_sub(given)).is_some_and(overlaps);
        points.sort_by_key(|(step, _)| if starts_a_race(*step) { *step } else { usize::MAX });
    }
    for (step, selector) in points.into_iter().take(POINTS_MAX) {
        let place = step.saturating_sub(given).min(written.len());
        let around = |first: Value, until: usize, last: Option<Value>| {
            let until = until.min(written.len());
            with(
                &base,
                "steps",
                [&written[..place], &[first], &written[place..until], last.as_slice(), &written[until..]]
                    .concat(),
            )
        };
        let hold = json!({ "hold": with(&selector, "as", HOLD_NAME) });
        let held = (1..=3).filter(|more| place + more <= written.len());
        let held = held.map(|more| around(hold.clone(), place + more, Some(json!({ "release": HOLD_NAME }))));
        let delayed =
            around(json!({ "fault": with(&selector, "do", json!({ "delay": "1ms" })) }), place, None);
        if held.chain([delayed]).any(|candidate| shrinker.accept_under(candidate, [FIXED_SEED])) {
            return true;
        }
    }
    false
}

/// Each operation of the run as a selector, with the number of the step that it happened in.
fn points(events: &[Event]) -> Vec<(usize, Value)> {
    let (mut points, mut step, mut seen) = (Vec::new(), 0, BTreeMap::new());
    for event in events
        .iter()
        .filter(|event| event.process.name != DRIVER || matches!(event.kind, EventKind::Step { .. }))
    {
        let operation = match &event.kind {
            EventKind::Step { number } => {
                step = *number;
                seen.clear();
                continue;
            }
            EventKind::PipeRead { pipe, .. } | EventKind::PipeWrite { pipe, .. } => {
                json!({ event.kind.name(): pipe.name })
            }
            EventKind::PtyWrite { pty, .. } => json!({ "pty-write": pty }),
            other if Op::ALL.iter().any(|op| op.name() == other.name()) => other.name().into(),
            _ => continue,
        };
        let selector = json!({ "by": event.process.name, "before": operation });
        let nth = seen.entry(selector.to_string()).and_modify(|nth| *nth += 1).or_insert(1);
        match *nth {
            1 => points.push((step, selector)),
            2..=NTH_MAX => points.push((step, with(&selector, "nth", *nth))),
            _ => {}
        }
    }
    points
}
