//! Starts a run on its world, and gathers what it left.

use super::{Failure, Recorder, Run, Setup, Stage, SweepBranch, Target, phases, real};
use crate::pauses::Stopwatch;
use crate::scenario::{Variant, thread_pool};
use sessim_world::observe::Machine;
use sessim_world::sim;
use sessim_world::trace::EventKind;
use std::rc::Rc;
use std::sync::Arc;

pub fn run(setup: &Setup, variant: &Arc<Variant>, seed: u64, branch: &SweepBranch) -> Run {
    let pulse = thread_pool::pulse();
    let attempt = || attempt(setup, variant, seed, branch, &pulse);
    // A guest's shim seeds its randomness.
    if matches!(setup.target, Target::Sim) && !setup.subject.stock.is_declined && !setup.subject.has_guests()
    {
        return super::entropy::seeded(seed, attempt).0;
    }
    // Deadlines on the OS go by real time, so what failed across a suspension gets another try.
    match attempt() {
        (_, true) => attempt().0,
        (run, false) => run,
    }
}

/// Also says whether a suspension spoilt the run.
fn attempt(
    setup: &Setup,
    variant: &Arc<Variant>,
    seed: u64,
    branch: &SweepBranch,
    pulse: &Arc<sim::Pulse>,
) -> (Run, bool) {
    let recorder = Rc::new(Recorder::new(setup, branch.clone()));
    let drive = |machine: Rc<dyn Machine>| {
        let stage = Stage::new(setup.subject.clone(), machine, recorder.clone(), seed, variant.best_effort);
        phases::perform(stage, variant.clone())
    };
    let stopwatch = Stopwatch::start();
    let cut_short = match &setup.target {
        Target::Sim => {
            let mut config = sim::Config::new(seed, setup.subject.entry_points.clone());
            config.defects.clone_from(&setup.defects);
            config.pid_pool = variant.pid_pool.unwrap_or(config.pid_pool);
            (config.pulse, config.read_size) = (pulse.clone(), variant.read_size);
            config.allows_panics = setup.subject.stock.turned_off.contains(crate::subject::stock::NO_PANIC);
            sim::run(config, recorder.clone(), drive).err().map(|abort| Failure::aborted(&abort))
        }
        Target::Os { interpreter, limits } => real::run(interpreter, limits, &recorder, drive),
    };
    let mut run = recorder.finish(setup, seed, cut_short);
    blame_step(&recorder, &mut run, variant);
    let is_spoilt = matches!(setup.target, Target::Os { .. }) && real::excuse(&mut run, stopwatch);
    (run, is_spoilt)
}

/// Points the run's failure at the step that was under way when it was halted.
fn blame_step(recorder: &Recorder, run: &mut Run, variant: &Variant) {
    let Some(events) = recorder.halt.cause().and_then(|cause| cause.events_before) else { return };
    let step = run.events[..events].iter().rev().find_map(|event| match event.kind {
        EventKind::Step { number } => variant.steps.get(number),
        _ => None,
    });
    if let Some(step) = step {
        run.failure = run.failure.take().map(|failure| failure.at(&step.origin, events));
    }
}
