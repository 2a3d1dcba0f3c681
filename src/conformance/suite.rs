//! Running a list of checks on a third-party program, and what came of each.

use std::collections::{BTreeMap, VecDeque};
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::baseline::Baseline;
use super::launch::Isolation;
use super::options::Options;
use super::workers::{self, Pool};
pub(crate) use crate::scenario::outcome::Line;
pub(crate) use crate::scenario::run::Verdict;
use crate::scenario::text::nearest;

/// More would make slow starts look like hangs on a machine that others share.
const JOBS_MAX: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    Must,
    /// A failure affects the exit status only with `--strict`.
    Should,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Level::Must => "must",
            Level::Should => "should",
        }
    }
}

/// A check, as reports describe it.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub id: String,
    pub summary: String,
    pub level: Level,
    /// The section of a specification, the schema or the kind of host that asks for it.
    pub rests_on: String,
    /// What a user suffers when it is broken.
    pub harm: String,
    pub file: String,
    /// Cases with the same name here go to a worker together.
    pub batch: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub id: String,
    pub verdict: Verdict,
    pub message: String,
    pub exchange: Vec<Line>,
    pub wall_ms: f64,
    /// What the first case learnt, for the others.
    pub facts: Value,
    /// The program cannot be judged at all, and the message is the run's one error.
    pub cannot_start: bool,
}

impl Outcome {
    pub fn new(id: &str, verdict: Verdict, message: impl Into<String>) -> Self {
        let (id, message) = (id.to_owned(), message.into());
        Outcome {
            id,
            verdict,
            message,
            exchange: Vec::new(),
            wall_ms: 0.0,
            facts: Value::Null,
            cannot_start: false,
        }
    }

    pub fn inconclusive(id: &str, message: impl Into<String>) -> Self {
        Self::new(id, Verdict::Inconclusive, message)
    }
}

pub(crate) trait Suite {
    /// The first is the plain exchange. It always runs, and the others only if it passes.
    fn cases(&self) -> Vec<Case>;

    /// Runs in a worker. It may also report the failure of a case outside `batch`; one in `batch`
    /// that it does not report is given to a worker again.
    fn run(&self, batch: &[String], facts: &Value, report: &mut dyn FnMut(Outcome));

    /// Whether two copies of the program would want the same port.
    fn fixed_port(&self) -> bool {
        false
    }

    /// The longest that `run` may take between two reports.
    fn patience(&self, options: &Options) -> Duration {
        10 * options.timeout + Duration::from_secs(120)
    }
}

/// Why there are no results.
pub(crate) enum Refusal {
    BadInput(String),
    CannotRun(String),
}

pub(crate) struct Judged {
    pub case: Case,
    pub outcome: Outcome,
    /// It differs from the baseline, which fails the run whatever its level.
    pub surprised: bool,
}

pub(crate) struct Judgement {
    pub results: Vec<Judged>,
    pub isolation: Isolation,
    pub wall: Duration,
    /// Whether every selected case was run.
    pub is_complete: bool,
}

/// Runs the cases that `options` select. In a worker, it does not return.
pub(crate) fn judge(suite: &dyn Suite, options: &Options) -> Result<Judgement, Refusal> {
    workers::serve_if_worker(suite);
    let began = Instant::now();
    let all = suite.cases();
    let ids: Vec<&str> = all.iter().map(|case| case.id.as_str()).collect();
    if let Some(unknown) = options.only.iter().find(|id| !ids.contains(&id.as_str())) {
        return Err(Refusal::BadInput(format!("no check has the id {unknown}{}", nearest(unknown, ids))));
    }
    let baseline = options
        .baseline
        .as_deref()
        .map(|path| Baseline::read(path, &ids))
        .transpose()
        .map_err(Refusal::BadInput)?;
    let folder = options.write_baseline.as_deref().and_then(Path::parent);
    if let Some(folder) = folder.filter(|folder| !Path::new(".").join(folder).is_dir()) {
        return Err(Refusal::BadInput(format!("--write-baseline: there is no folder {}", folder.display())));
    }
    let isolation = Isolation::arrange(options.require_isolation).map_err(Refusal::CannotRun)?;
    let is_selected = |case: &&Case| options.only.is_empty() || options.only.contains(&case.id);
    let rest: Vec<&Case> = all[1..].iter().filter(is_selected).collect();
    let (mut outcomes, unreached) = run(suite, options, &isolation, &all[0], &rest)?;

    let first_passed = outcomes.get(&all[0].id).is_some_and(|outcome| outcome.verdict == Verdict::Pass);
    let shown = std::iter::once(&all[0]).filter(|first| is_selected(first) || !first_passed).chain(rest);
    let judged = |case: &Case| Judged {
        outcome: outcomes
            .remove(&case.id)
            .unwrap_or_else(|| Outcome::inconclusive(&case.id, unreached.as_deref().unwrap_or_default())),
        surprised: false,
        case: case.clone(),
    };
    let mut results: Vec<Judged> = shown.map(judged).collect();
    match (&options.write_baseline, &unreached) {
        (Some(path), None) => {
            Baseline::write(path, &results, baseline.as_ref()).map_err(Refusal::CannotRun)?
        }
        (Some(path), Some(reason)) => eprintln!("warning: {} was not written: {reason}", path.display()),
        (None, _) => {}
    }
    if let Some(baseline) = baseline {
        results.iter_mut().for_each(|judged| baseline.apply(judged));
    }
    Ok(Judgement { results, isolation, wall: began.elapsed(), is_complete: unreached.is_none() })
}

/// The outcomes by id, and why there are none for some cases.
fn run(
    suite: &dyn Suite,
    options: &Options,
    isolation: &Isolation,
    first: &Case,
    rest: &[&Case],
) -> Result<(BTreeMap<String, Outcome>, Option<String>), Refusal> {
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let jobs = match options.jobs {
        _ if suite.fixed_port() && *isolation != Isolation::Namespace => 1,
        Some(jobs) => jobs.get(),
        None => cores.min(JOBS_MAX),
    };
    let cannot_run = |error| Refusal::CannotRun(format!("cannot start a worker: {error}"));
    let mut pool = Pool::new(jobs, isolation, suite.patience(options)).map_err(cannot_run)?;
    let progress = indicatif::ProgressBar::new(1 + rest.len() as u64);
    let mut outcomes = BTreeMap::<String, Outcome>::new();
    let mut run = |batches, facts: &Value, outcomes: &mut BTreeMap<String, Outcome>| {
        let mut keep = |outcome: Outcome| {
            if outcomes.get(&outcome.id).is_none_or(|earlier| earlier.verdict != Verdict::Fail) {
                outcomes.insert(outcome.id.clone(), outcome);
            }
            progress.set_position(outcomes.len() as u64);
        };
        pool.run(batches, facts, &mut keep).map(|()| pool.interrupted).map_err(cannot_run)
    };

    let mut interrupted = run(VecDeque::from([vec![first.id.clone()]]), &Value::Null, &mut outcomes)?;
    let mut unreached = None;
    match outcomes.get(&first.id).cloned() {
        Some(outcome) if outcome.cannot_start => {
            progress.finish_and_clear();
            return Err(Refusal::CannotRun(outcome.message));
        }
        Some(outcome) if outcome.verdict == Verdict::Pass => {
            interrupted = run(batches(rest), &outcome.facts, &mut outcomes)?
        }
        _ => {
            outcomes.retain(|id, _| *id == first.id);
            unreached = Some(format!("not run, since {}, the plain exchange, did not pass", first.id));
        }
    }
    progress.finish_and_clear();
    Ok((outcomes, interrupted.then(|| "not run, since a signal interrupted".to_owned()).or(unreached)))
}

/// The largest come first, so that workers finish together.
fn batches(cases: &[&Case]) -> VecDeque<Vec<String>> {
    let mut named = BTreeMap::<&str, Vec<String>>::new();
    let mut batches = Vec::new();
    for case in cases {
        match &case.batch {
            Some(name) => named.entry(name).or_default().push(case.id.clone()),
            None => batches.push(vec![case.id.clone()]),
        }
    }
    batches.extend(named.into_values());
    batches.sort_by_key(|batch| std::cmp::Reverse(batch.len()));
    batches.into()
}
