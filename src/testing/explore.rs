//! Exploring a subject, and running one scenario, from an ordinary `#[test]`.

use super::environment::{self, account_of, number, this_test, with_variables};
use crate::Subject;
use sessim_harness::command::{Explorer, Loader, Outcome, Seeds, Verdict, keep_workloads, why_unjudged};
use sessim_wire::text::{Source, render_problems};
use std::collections::BTreeMap;
use std::fmt;
use std::ops::ControlFlow;

/// One seed in this many is run twice, and the two traces compared.
const RECHECK: u64 = 10;

/// Runs in which nothing failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Passed {
    /// How many there were.
    pub runs: u64,
    /// A hash of all their events. The same build and seeds give the same one.
    pub digest: String,
    /// For an exploration, how many cases each stock invariant judged.
    pub judged: BTreeMap<String, u64>,
}

/// A run that failed, or the reason that there is no verdict. `unwrap` prints the whole report.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Failed {
    /// The invariants that were broken.
    pub invariants: Vec<String>,
    /// The text of the scenario that fails, shrunk if exploration found it.
    pub scenario: String,
    report: String,
}

impl Failed {
    fn of(outcome: Outcome, scenario: String) -> Self {
        Self { report: account_of(&outcome), invariants: outcome.invariants, scenario }
    }
}

impl From<String> for Failed {
    fn from(report: String) -> Self {
        Self { report, ..Self::default() }
    }
}

impl fmt::Display for Failed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.report)
    }
}

impl fmt::Debug for Failed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "\n{self}")
    }
}

impl std::error::Error for Failed {}

/// Generates a scenario from each of the seeds 1 to `seeds`, runs it in the simulator under faults, and
/// shrinks the first that fails. It writes no file.
///
/// `SESSIM_SEEDS` overrides the count. `SESSIM_SEED` names the first seed, and alone the only one.
pub fn explore(mut subject: Subject, seeds: u64) -> Result<Passed, Failed> {
    keep_workloads(&mut subject, &[]).map_err(|error| error.cause())?;
    let (setup, first) = (environment::runner(subject)?.setup, number("SESSIM_SEED")?);
    let count = number("SESSIM_SEEDS")?.unwrap_or(if first.is_some() { 1 } else { seeds });
    let seeds = Seeds { first: first.unwrap_or(1), stride: 1, count };
    let explorer = Explorer {
        setup,
        seeds,
        recheck: if count == 1 { 1 } else { RECHECK },
        keep_traces: false,
        from: [].into(),
    };
    let pool = environment::pool(std::thread::available_parallelism().map_or(1, usize::from))?;
    let (totals, finding) = explorer.explore(&pool, |_| ControlFlow::Continue(()));
    if let Some(finding) = finding {
        let (mut outcome, scenario) = (finding.outcome, finding.scenario);
        let steps = Vec::from_iter(scenario.lines().filter(|line| !line.starts_with('#'))).join("\n");
        let keep = "save it under scenarios/ for scenario_tests!, or give its text to sessim::run";
        outcome.details.extend([("scenario".to_owned(), steps), ("keep".to_owned(), keep.to_owned())]);
        let seed = outcome.seed.map(|seed| seed.to_string());
        outcome.replay = Some(with_variables(&[("SESSIM_SEED", seed)], &this_test()));
        return Err(Failed::of(outcome, scenario));
    }
    let no_seed = (totals.runs == 0).then_some("nothing was judged: no seed ran");
    if let Some(why) = no_seed.or_else(|| why_unjudged(&explorer.setup.subject, &totals)) {
        return Err(why.to_owned().into());
    }
    let judged = totals.judged.into_iter().map(|(rule, counts)| (rule, counts.judged)).collect();
    Ok(Passed { runs: totals.runs, digest: totals.digest, judged })
}

/// Runs one scenario in the simulator, given as the text of its file. It has no snapshot.
pub fn run(subject: Subject, scenario: &str) -> Result<Passed, Failed> {
    let (runner, mut outcome) = (environment::runner(subject)?, Outcome::default());
    let loaded = Loader::new(&runner.setup.subject).sources(vec![Ok(Source::new("scenario", scenario))]);
    let loaded = loaded.map_err(|problems| render_problems(&problems, false))?;
    runner.run_all(loaded, &environment::pool(1)?, |result| outcome = result);
    if outcome.verdict != Verdict::Pass || outcome.runs == 0 {
        let seed = outcome.seed.filter(|_| runner.seeds.is_some()).map(|seed| seed.to_string());
        outcome.replay = Some(with_variables(&[("SESSIM_SEED", seed)], &this_test()));
        return Err(Failed::of(outcome, scenario.to_owned()));
    }
    eprint!("{}", sessim_harness::command::terminal::notes(&outcome));
    Ok(Passed { runs: outcome.runs, digest: outcome.digest.unwrap_or_default(), judged: BTreeMap::new() })
}
