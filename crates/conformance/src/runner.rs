//! Runs a suite: the plain exchange, then the other cases in batches, then the baseline.

use crate::suite::Findings;
use sessim_harness::extend::{Error, Line, Outcome, Report, Speaker, Verdict};
use std::collections::{BTreeMap, VecDeque};
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Instant;

use serde_json::Value;

use super::baseline::Baseline;
use super::launch::Isolation;
use super::options::Options;
use super::suite::{Case, Suite};
use super::workers::{self, pool::WorkerPool};
use sessim_wire::text::{nearest, shorten};

/// More would make slow starts look like hangs on a machine that others share.
const JOBS_MAX: usize = 8;

/// How much of an exchange a terminal gets. The JSON has all of it.
const LINES_SHOWN: usize = 14;
const STDERR_LINES_SHOWN: usize = 4;
const LINE_WIDTH: usize = 260;

/// Runs the cases that `options` select. `replay` gives the command that runs one again. In a worker,
/// it does not return.
pub fn run_suite(suite: &dyn Suite, options: &Options, replay: fn(&str) -> String) -> Result<Report, Error> {
    workers::serve_if_worker(suite);
    let began = Instant::now();
    let all = suite.cases();
    let ids: Vec<&str> = all.iter().map(|case| case.id.as_str()).collect();
    if let Some(unknown) = options.only.iter().find(|id| !ids.contains(&id.as_str())) {
        return Err(Error::BadInput(format!("no check has the id {unknown}{}", nearest(unknown, ids))));
    }
    let baseline = options
        .baseline
        .as_deref()
        .map(|path| Baseline::read(path, &ids))
        .transpose()
        .map_err(Error::BadInput)?;
    let folder = options.write_baseline.as_deref().and_then(Path::parent);
    if let Some(folder) = folder.filter(|folder| !Path::new(".").join(folder).is_dir()) {
        return Err(Error::BadInput(format!("--write-baseline: there is no folder {}", folder.display())));
    }
    let isolation = Isolation::arrange(options.require_isolation)?;
    let is_selected = |case: &&Case| options.only.is_empty() || options.only.contains(&case.id);
    let rest: Vec<&Case> = all[1..].iter().filter(is_selected).collect();
    let (mut outcomes, unreached) = run(suite, options, &isolation, &all[0], &rest)?;

    let first_passed = outcomes.get(&all[0].id).is_some_and(|outcome| outcome.verdict == Verdict::Pass);
    let shown = std::iter::once(&all[0]).filter(|first| is_selected(first) || !first_passed).chain(rest);
    let cases: Vec<&Case> = shown.collect();
    let result = |case: &&Case| {
        let own = outcomes.remove(&case.id).map(|outcome| Outcome { runs: 1, ..outcome });
        Outcome {
            summary: case.summary.clone(),
            level: Some(case.level),
            file: Some(case.file.clone()),
            ..own.unwrap_or_else(|| Outcome::not_run(&case.id, unreached.as_deref().unwrap_or_default()))
        }
    };
    let mut results: Vec<Outcome> = cases.iter().map(result).collect();
    let mut errors = Vec::new();
    match (&options.write_baseline, &unreached) {
        (Some(path), None) => errors.extend(Baseline::write(path, &results, baseline.as_ref()).err()),
        (Some(path), Some(reason)) => super::warn(&format!("{} was not written: {reason}", path.display())),
        (None, _) => {}
    }
    for (outcome, case) in results.iter_mut().zip(cases) {
        baseline.iter().for_each(|baseline| baseline.apply(outcome));
        if !matches!(outcome.verdict, Verdict::Pass | Verdict::Skip) && !outcome.not_run && !outcome.surprise
        {
            let harm = (outcome.verdict != Verdict::Inconclusive).then_some(("harm", &case.harm));
            let details = [("check", &case.summary), ("rests on", &case.rests_on)].into_iter().chain(harm);
            outcome.details = details.map(|(label, text)| (label.to_owned(), text.clone())).collect();
            (outcome.events, outcome.replay) = (excerpt(&outcome.exchange), Some(replay(&case.id)));
        } else if !options.exchanges {
            outcome.exchange.clear();
        }
    }
    let mut report =
        Report { incomplete: unreached.is_some(), errors, ..Report::new(results, began.elapsed()) };
    report.extra.insert("isolation".to_owned(), isolation.name().into());
    Ok(report)
}

/// The last lines, with too few of stderr for a stack trace to push the messages out.
fn excerpt(exchange: &[Line]) -> Vec<String> {
    let mut stderr_lines = 0;
    let latest = exchange.iter().rev().filter(|line| {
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

/// The outcomes by id, and why there are none for some cases.
fn run(
    suite: &dyn Suite,
    options: &Options,
    isolation: &Isolation,
    first: &Case,
    rest: &[&Case],
) -> Result<(BTreeMap<String, Outcome>, Option<String>), Error> {
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let jobs = match options.jobs {
        _ if suite.fixed_port() && *isolation != Isolation::Namespace => 1,
        Some(jobs) => jobs.get(),
        None => cores.min(JOBS_MAX),
    };
    let cannot_run = |error| Error::CannotRun(format!("cannot start a worker: {error}"));
    let mut pool = WorkerPool::new(jobs, isolation, suite.patience(options)).map_err(cannot_run)?;
    // It clears itself when it is dropped.
    let progress = indicatif::ProgressBar::new(1 + rest.len() as u64);
    let mut found = BTreeMap::<String, Findings>::new();
    let mut run = |batches, facts: &Value, found: &mut BTreeMap<String, Findings>| {
        let mut keep = |new: Findings| {
            if found.get(&new.outcome.id).is_none_or(|earlier| earlier.outcome.verdict != Verdict::Fail) {
                found.insert(new.outcome.id.clone(), new);
            }
            progress.set_position(found.len() as u64);
        };
        pool.run(batches, facts, &mut keep).map(|()| pool.interrupted).map_err(cannot_run)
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
