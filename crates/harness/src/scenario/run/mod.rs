//! One run: one variant of a scenario, on one world, under one seed.

mod branch;
pub(crate) mod determinism;
mod dialect;
mod digest;
mod failure;
mod frames;
mod halt;
pub mod interleave;
mod ledger;
mod phases;
mod processes;
mod real;
mod recorder;
pub(crate) mod responder;
mod review;
pub mod rules;
mod stage;
mod story;
pub mod transcript;

pub use branch::{SWEEP_RUNS_MAX, SweepBranch};
pub use dialect::Dialect;
pub use failure::Failure;
pub use real::{INTERRUPTED, OsLimits};
pub use recorder::Recorder;
pub use review::Violation;
pub use stage::{Moment, Stage};
pub use story::story;

use super::Variant;
use crate::Subject;
use sessim_wire::text::nearest;
use sessim_world::observe::Machine;
use sessim_world::sim;
use sessim_world::trace::Event;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

/// Where a run happens.
#[derive(Clone, Debug)]
pub enum Target {
    Sim,
    /// Real processes, whose launchers are run by this binary.
    Os {
        interpreter: PathBuf,
        limits: OsLimits,
    },
}

/// What all runs of one command share.
#[derive(Clone)]
pub struct Setup {
    pub subject: Arc<Subject>,
    pub target: Target,
    pub defects: Vec<String>,
}

impl Setup {
    /// Refuses a defect that the subject does not have.
    pub fn new(subject: Arc<Subject>, target: Target, defects: Vec<String>) -> Result<Self, String> {
        let known = || subject.defects.iter().map(|defect| defect.entry.id.as_str());
        if let Some(id) = defects.iter().find(|id| !known().any(|known| known == *id)) {
            return Err(format!("there is no defect `{id}`{}", nearest(id, known())));
        }
        Ok(Self { subject, target, defects })
    }
}

/// What a run left.
pub struct Run {
    pub seed: u64,
    pub events: Vec<Event>,
    pub digest: u64,
    /// The step that failed, or whatever else cut the run short.
    pub failure: Option<Failure>,
    pub violations: Vec<Violation>,
    pub unchecked: Vec<String>,
    pub marks: BTreeSet<String>,
    /// For each `each` rule, how many points it passed.
    pub points: Vec<usize>,
    /// Each choice of `interleave`: the actor that went, then the others that could have.
    pub choices: Vec<Vec<String>>,
}

impl Run {
    pub fn passed(&self) -> bool {
        self.failure.is_none() && self.violations.is_empty()
    }

    pub fn elapsed(&self) -> Duration {
        self.events.last().map_or(Duration::ZERO, |event| event.at)
    }
}

pub fn run(setup: &Setup, variant: &Arc<Variant>, seed: u64, branch: &SweepBranch) -> Run {
    let recorder = Rc::new(Recorder::new(setup, branch.clone()));
    let drive = |machine: Rc<dyn Machine>| {
        let stage = Stage::new(setup.subject.clone(), machine, recorder.clone(), seed, variant.best_effort);
        phases::perform(stage, variant.clone())
    };
    let cut_short = match &setup.target {
        Target::Sim => {
            let mut config = sim::Config::new(seed, setup.subject.entry_points.clone());
            config.defects.clone_from(&setup.defects);
            config.pid_pool = variant.pid_pool.unwrap_or(config.pid_pool);
            sim::run(config, recorder.clone(), drive).err().map(|abort| Failure::aborted(&abort))
        }
        Target::Os { interpreter, limits } => real::run(interpreter, limits, &recorder, drive),
    };
    let mut run = recorder.finish(setup, seed, cut_short);
    recorder.halt.blame_step(&mut run, variant);
    run
}
