//! Runs a suite: the plain exchange, then the other cases in batches, then the baseline.

use crate::suite::Findings;
use sessim_harness::extend::{Error, Line, Outcome, Report, Speaker, Verdict};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::num::NonZeroUsize;
use std::time::Instant;

use serde_json::Value;

use super::baseline::Baseline;
use super::launch::Isolation;
use super::options::{Conditions, Options};
use super::suite::{Case, Suite};
use super::workers::{self, pool::WorkerPool};
use sessim_wire::redact::Redactor;
use sessim_wire::text::shorten;

/// More would make slow starts look like hangs on a machine that others share.
const JOBS_MAX: usize = 8;

/// How much of an exchange a terminal gets. The JSON has all of it.
const LINES_SHOWN: usize = 14;
const STDERR_LINES_SHOWN: usize = 4;
const LINE_WIDTH: usize = 260;

/// Whether this process was started to run cases for another, which does the reporting.
pub fn is_worker() -> bool {
    workers::is_worker()
}

/// Runs the cases that `options` select. `replay` gives the command that runs some of them again under a seed, and
/// `force` lets a baseline replace any file. `progress` gets each verdict once it is final. In a worker, it
/// does not return.
pub fn run_suite(
    suite: &dyn Suite,
    options: &Options,
    force: bool,
    replay: &dyn Fn(&[String], Option<u64>) -> String,
    progress: &dyn Fn(&Outcome),
) -> Result<Report, Error> {
    workers::serve_if_worker(suite);
    let began = Instant::now();
    let all = suite.cases();
    let ids: Vec<&str> = all.iter().map(|case| case.id.as_str()).collect();
    options.check_ids(&ids).map_err(Error::BadInput)?;
    let baseline = (options.conditions.baseline)
        .as_deref()
        .map(|path| Baseline::read(path, &ids))
        .transpose()
        .map_err(Error::BadInput)?;
    let earlier = |path| Baseline::to_replace(path, &ids, baseline.as_ref(), force).map(|held| (path, held));
    let to_write = (options.write_baseline.as_deref().map(earlier).transpose())
        .map_err(|cause| Error::BadInput(format!("--write-baseline: {cause}")))?;
    let isolation = Isolation::arrange(options.conditions.require_isolation)?;
    let is_selected = |case: &&Case| options.selects(case);
    let rest: Vec<&Case> = all[1..].iter().filter(is_selected).collect();
    let shown_early = RefCell::new(BTreeSet::new());
    let show_early = |found: &Outcome| {
        let case = all.iter().find(|case| case.id == found.id).filter(|case| !suite.may_fail_later(&case.id));
        let Some(case) = case.filter(|case| is_selected(case) || found.verdict != Verdict::Pass) else {
            return;
        };
        if !shown_early.borrow_mut().insert(case.id.clone()) {
            return;
        }
        let mut outcome =
            Outcome { level: Some(case.level), ..Outcome::new(&found.id, found.verdict, &found.message) };
        baseline.iter().for_each(|baseline| baseline.apply(&mut outcome));
        outcome.redact(Redactor::shared());
        progress(&outcome);
    };
    let (mut outcomes, unreached) = match run(suite, options, &isolation, &all[0], &rest, &show_early) {
        Ok(found) => found,
        Err(error) => {
            return run_suite(&*suite.successor(&error).ok_or(error)??, options, force, replay, progress);
        }
    };

    let first_passed = outcomes.get(&all[0].id).is_some_and(|outcome| outcome.verdict == Verdict::Pass);
    let shown = std::iter::once(&all[0]).filter(|first| is_selected(first) || !first_passed).chain(rest);
    let cases: Vec<&Case> = shown.collect();
    let result = |case: &&Case| {
        let own = outcomes.remove(&case.id).map(|outcome| Outcome { runs: outcome.runs.max(1), ..outcome });
        Outcome {
            summary: case.summary.clone(),
            level: Some(case.level),
            file: Some(case.file.clone()),
            ..own.unwrap_or_else(|| Outcome::not_run(&case.id, unreached.as_deref().unwrap_or_default()))
        }
    };
    let mut results: Vec<Outcome> = cases.iter().map(result).collect();
    for outcome in &mut results {
        if outcome.verdict == Verdict::Pass && !options.exchanges {
            outcome.exchange.clear();
        }
        outcome.redact(Redactor::shared());
    }
    let mut errors = Vec::new();
    match (&to_write, &unreached) {
        (Some((path, earlier)), None) => errors.extend(earlier.write(path, &results).err()),
        (Some((path, _)), Some(reason)) => {
            super::warn(&format!("{} was not written: {reason}", path.display()))
        }
        (None, _) => {}
    }
    for (outcome, case) in results.iter_mut().zip(cases) {
        baseline.iter().for_each(|baseline| baseline.apply(outcome));
        let is_bad = !matches!(outcome.verdict, Verdict::Pass | Verdict::Skip) && !outcome.not_run;
        let again =
            || replay(&[&outcome.launched_with[..], std::slice::from_ref(&case.id)].concat(), outcome.seed);
        outcome.replay = (is_bad || !outcome.launched_with.is_empty()).then(again);
        if is_bad && !outcome.surprise {
            let harm = (outcome.verdict != Verdict::Inconclusive).then_some(("harm", &case.harm));
            let details = [("check", &case.summary), ("rests on", &case.rests_on)].into_iter().chain(harm);
            let details = details.filter(|(_, text)| !text.is_empty());
            outcome.details.splice(..0, details.map(|(label, text)| (label.to_owned(), text.clone())));
            outcome.events = excerpt(&outcome.exchange);
        }
        if !shown_early.borrow().contains(&case.id) && !outcome.not_run {
            progress(outcome);
        }
    }
    // A plain exchange that does not pass cuts nothing short if it is all that was asked for.
    let incomplete = unreached.is_some() && (first_passed || results.iter().any(|outcome| outcome.not_run));
    let mut report = Report { incomplete, errors, ..Report::new(results, began.elapsed()) };
    report.extra.insert("isolation".to_owned(), isolation.name().into());
    if options.conditions.strict {
        report.make_strict();
    }
    Ok(report)
}

/// The last lines, with too few of stderr for a stack trace to push the messages out.
pub(crate) fn excerpt(exchange: &[Line]) -> Vec<String> {
    let mut stderr_lines = 0;
    // A host's output is among the details.
    let messages =
        exchange.iter().filter(|line| !matches!(line.from, Speaker::HostStdout | Speaker::HostStderr));
    let latest = messages.rev().filter(|line| {
        stderr_lines += usize::from(line.from == Speaker::Stderr);
        line.from != Speaker::Stderr || stderr_lines <= STDERR_LINES_SHOWN
    });
    let mut lines: Vec<String> = latest.take(LINES_SHOWN).map(show).collect();
    lines.reverse();
    lines
}

fn show(Line { ms, from, text }: &Line) -> String {
    format!("{ms:>6}ms {from:<9} {}", shorten(text, LINE_WIDTH, 0))
}

pub(crate) fn pool_for(
    suite: &dyn Suite,
    conditions: &Conditions,
    jobs: Option<NonZeroUsize>,
    isolation: &Isolation,
) -> Result<WorkerPool, Error> {
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let jobs = match jobs {
        _ if suite.fixed_port() && *isolation != Isolation::Namespace => 1,
        Some(jobs) => jobs.get(),
        None if suite.is_of_hosts() => (2 * cores).min(JOBS_MAX),
        None => cores.min(JOBS_MAX),
    };
    let mut pool = WorkerPool::new(jobs, isolation, suite.patience(conditions))?;
    pool.variant = suite.variant();
    Ok(pool)
}

/// The outcomes by id, and why there are none for some cases.
fn run(
    suite: &dyn Suite,
    options: &Options,
    isolation: &Isolation,
    first: &Case,
    rest: &[&Case],
    show_early: &dyn Fn(&Outcome),
) -> Result<(BTreeMap<String, Outcome>, Option<String>), Error> {
    let mut pool = pool_for(suite, &options.conditions, options.jobs, isolation)?;
    // It clears itself when it is dropped.
    let progress = indicatif::ProgressBar::new(1 + rest.len() as u64);
    let mut found = BTreeMap::<String, Findings>::new();
    let mut on_shared_launches = BTreeMap::new();
    let mut run = |batches, facts: &Value, found: &mut BTreeMap<String, Findings>| {
        let mut keep = |mut new: Findings| {
            if new.is_provisional {
                return drop(on_shared_launches.insert(new.outcome.id.clone(), new.outcome));
            }
            if let Some(shared) = on_shared_launches.remove(&new.outcome.id) {
                note_shared_failure(&mut new.outcome, shared);
            }
            if !new.cannot_start {
                progress.suspend(|| show_early(&new.outcome));
            }
            if found.get(&new.outcome.id).is_none_or(|earlier| earlier.outcome.verdict != Verdict::Fail) {
                found.insert(new.outcome.id.clone(), new);
            }
            progress.set_position(found.len() as u64);
        };
        pool.run(batches, facts, &mut keep).map(|()| pool.interrupted)
    };

    let mut interrupted = run(VecDeque::from([vec![first.id.clone()]]), &Value::Null, &mut found)?;
    let mut unreached = None;
    match found.get(&first.id) {
        Some(plain) if plain.cannot_start => return Err(Error::CannotRun(plain.outcome.message.clone())),
        Some(plain) if plain.outcome.verdict == Verdict::Pass => {
            interrupted = run(batches(rest), &plain.facts.clone(), &mut found)?
        }
        _ => {
            found.retain(|id, _| *id == first.id);
            unreached = Some(format!("not run, since {}, the plain exchange, did not pass", first.id));
        }
    }
    let outcomes = found.into_iter().map(|(id, findings)| (id, findings.outcome)).collect();
    Ok((outcomes, interrupted.then(|| "not run, since a signal interrupted".to_owned()).or(unreached)))
}

/// A failure that only earlier checks bring about is no verdict on this one, but may well be a bug.
fn note_shared_failure(alone: &mut Outcome, shared: Outcome) {
    if shared.verdict == Verdict::Fail && alone.verdict != Verdict::Fail {
        let (earlier, cause) = (shared.launched_with.join(", "), &shared.message);
        alone
            .notes
            .push(format!("it failed after {earlier} on the same launch, but not on a fresh one: {cause}"));
        alone.launched_with = shared.launched_with;
    }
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
