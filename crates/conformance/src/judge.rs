//! Runs a suite: the plain exchange, then the other cases in batches, then the baseline.

use std::collections::{BTreeMap, VecDeque};
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::baseline::Baseline;
use super::launch::Isolation;
use super::options::Options;
use super::suite::{Case, Outcome, Refusal, Suite, Verdict};
use super::workers::{self, WorkerPool};
use sessim_wire::text::nearest;

/// More would make slow starts look like hangs on a machine that others share.
const JOBS_MAX: usize = 8;

pub struct Judged {
    pub case: Case,
    pub outcome: Outcome,
    /// It differs from the baseline, which fails the run whatever its level.
    pub surprised: bool,
}

pub struct Judgement {
    pub results: Vec<Judged>,
    pub isolation: Isolation,
    pub wall: Duration,
    /// Whether every selected case was run.
    pub is_complete: bool,
    /// Why the baseline could not be written. The results stand all the same.
    pub write_error: Option<String>,
}

/// Runs the cases that `options` select. In a worker, it does not return.
pub fn judge(suite: &dyn Suite, options: &Options) -> Result<Judgement, Refusal> {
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
    let mut write_error = None;
    match (&options.write_baseline, &unreached) {
        (Some(path), None) => write_error = Baseline::write(path, &results, baseline.as_ref()).err(),
        (Some(path), Some(reason)) => super::warn(&format!("{} was not written: {reason}", path.display())),
        (None, _) => {}
    }
    if let Some(baseline) = baseline {
        results.iter_mut().for_each(|judged| baseline.apply(judged));
    }
    Ok(Judgement { results, isolation, wall: began.elapsed(), is_complete: unreached.is_none(), write_error })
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
    let mut pool = WorkerPool::new(jobs, isolation, suite.patience(options)).map_err(cannot_run)?;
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
