//! `sessim explore --host`: runs generated checks until one fails, and shrinks that one to a file.

mod cuts;
mod generate;
mod shrink;
mod story;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sessim_harness::extend::{Error, Finding, Level, Outcome, Totals, Verdict, files};
use sessim_wire::redact::Redactor;
use sessim_wire::text::{Origin, Source, document, plain};

use super::check::Check;
use super::imported::{self, Recorded};
use super::judge::Habits;
use super::suite::HostSuite;
use super::target::Commands;
use crate::baseline::Baseline;
use crate::launch::Isolation;
use crate::options::Conditions;
use crate::runner::{excerpt, pool_for};
use crate::suite::{Case, Findings, Suite};
use crate::workers::{self, pool::WorkerPool};
use generate::Pantry;
use story::Story;

/// No new round of shrinking starts after this long.
const SHRINKING_TIME: Duration = Duration::from_secs(30);
/// The same for a session from a log, which may be long.
const SESSION_SHRINKING_TIME: Duration = Duration::from_secs(120);
/// How many cuts of such a session are made at once.
const CUTS_MAX: usize = 8;
/// While shrinking, a host that takes this much longer than over a plain turn is taken to hang. The last
/// run has the whole timeout.
const HASTY_TIMEOUT: Duration = Duration::from_millis(1500);
/// How often a failure that does not come again is tried.
const CONFIRMATIONS_MAX: usize = 4;

pub struct HostExplorer {
    suite: HostSuite,
    /// The sessions to start from. With none, each seed makes some up.
    sessions: Vec<Vec<Recorded>>,
}

/// What came of an exploration.
pub struct Explored {
    pub totals: Totals,
    pub finding: Option<Finding>,
    pub interrupted: bool,
    pub isolation: &'static str,
}

/// What the worker processes need to know. Each id that they are given is a seed, or the name of one of `files`.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Brief {
    habits: Habits,
    pantry: Pantry,
    files: BTreeMap<String, String>,
    /// With this, a file has failed only if it fails twice, each time within the hasty timeout.
    is_shrinking: bool,
}

impl HostExplorer {
    /// `out` is the folder of earlier findings, which a baseline may list. In a worker, it does not return.
    pub fn new(
        protocol: &str,
        commands: Commands,
        conditions: &Conditions,
        os_command: String,
        out: &Path,
        from: &[PathBuf],
    ) -> Result<Self, Error> {
        let suite = HostSuite::with_findings(protocol, commands, conditions, os_command, out)
            .map_err(Error::BadInput)?;
        let mut sessions = Vec::new();
        for path in files::yaml_in(from).map_err(|problem| Error::BadInput(problem.to_string()))? {
            let found = imported::read(&path, protocol, &suite.host).map_err(Error::BadInput)?;
            let cause = if path.exists() {
                "with --host, --from takes a log or an imported scenario"
            } else {
                "there is no such file"
            };
            sessions.extend(found.ok_or_else(|| Error::BadInput(format!("{}: {cause}", path.display())))?);
        }
        let explorer = Self { suite, sessions };
        workers::serve_if_worker(&explorer);
        Ok(explorer)
    }

    /// The check of one seed, for a host that uses every feature of its protocol.
    pub fn show(&self, seed: u64) -> Result<String, Error> {
        let pantry = self.pantry(&Habits::default(), &self.known_failures()?);
        Ok(self.file(&self.story(seed, &pantry), seed))
    }

    fn story(&self, seed: u64, pantry: &Pantry) -> Story {
        match self.sessions.is_empty() {
            true => generate::story(seed, &self.suite.catalog, pantry),
            false => generate::story_from(&self.sessions, seed, &self.suite.catalog, pantry),
        }
    }

    /// `progress` hears of each run, and says whether to start more.
    pub fn explore(
        &self,
        mut seeds: impl Iterator<Item = u64>,
        jobs: Option<NonZeroUsize>,
        mut progress: impl FnMut(&Totals) -> ControlFlow<()>,
    ) -> Result<Explored, Error> {
        let (catalog, conditions) = (&self.suite.catalog, &self.suite.host.conditions);
        let known = self.known_failures()?;
        let isolation = Isolation::arrange(conditions.require_isolation)?;
        let mut pool = pool_for(self, conditions, jobs, &isolation)?;
        let mut plain = None;
        pool.run([vec![catalog.checks[0].id.clone()]].into(), &Value::Null, &mut |findings| {
            plain = Some(findings)
        })?;

        let (mut totals, mut finding) = (Totals::default(), None);
        match plain {
            Some(plain) if plain.cannot_start => return Err(Error::CannotRun(plain.outcome.message)),
            Some(plain) if plain.outcome.verdict != Verdict::Pass => {
                totals = Totals::of_one_run(1);
                finding = seeds.next().map(|seed| self.finding(&generate::plain(), seed, plain.outcome));
            }
            Some(plain) => {
                let habits = Habits::deserialize(plain.facts).unwrap_or_default();
                let brief = Brief { pantry: self.pantry(&habits, &known), habits, ..Brief::default() };
                finding = self.search(&mut pool, &brief, &mut seeds, &mut totals, &mut progress)?;
            }
            None => {}
        }
        Ok(Explored { totals, finding, interrupted: pool.interrupted, isolation: isolation.name() })
    }

    fn search(
        &self,
        pool: &mut WorkerPool,
        brief: &Brief,
        seeds: &mut dyn Iterator<Item = u64>,
        totals: &mut Totals,
        progress: &mut dyn FnMut(&Totals) -> ControlFlow<()>,
    ) -> Result<Option<Finding>, Error> {
        let (troubles, is_over) = (RefCell::new(BTreeMap::new()), Cell::new(false));
        loop {
            let goes_on = || !is_over.get() && troubles.borrow().is_empty();
            let mut next = || goes_on().then(|| seeds.next()).flatten().map(|seed| vec![seed.to_string()]);
            pool.run_from(&mut next, &json!(brief), &mut |Findings { outcome, facts, .. }| {
                totals.merge(&Totals::deserialize(facts).unwrap_or_else(|_| Totals::of_one_run(0)));
                if matches!(outcome.verdict, Verdict::Fail | Verdict::Inconclusive) {
                    let seed: u64 = outcome.id.parse().unwrap_or_default();
                    troubles.borrow_mut().insert((outcome.verdict != Verdict::Fail, seed), outcome);
                }
                is_over.set(progress(totals).is_break());
            })?;
            let Some(((_, seed), outcome)) = troubles.borrow_mut().pop_first() else { return Ok(None) };
            if let Some(finding) = self.shrink(pool, brief.clone(), seed, &outcome)? {
                // Other seeds that failed at the same time are not reported, so they must not count as passes either.
                totals.runs -= troubles.borrow().len() as u64;
                return Ok(Some(finding));
            }
            let message = Redactor::shared().text(&outcome.message);
            crate::warn(&plain(&format!(
                "seed {seed} failed once and never again, so it is passed over: {message}"
            )));
        }
    }

    /// For each failure that the baseline lists, the checks that bring it about.
    fn known_failures(&self) -> Result<Vec<Vec<String>>, Error> {
        let (catalog, Some(path)) = (&self.suite.catalog, &self.suite.host.conditions.baseline) else {
            return Ok(Vec::new());
        };
        let ids = Vec::from_iter(catalog.checks.iter().map(|check| check.id.as_str()));
        let baseline = Baseline::read(path, &ids).map_err(Error::BadInput)?;
        let causes = |check: &Check| {
            if check.mixed_from.is_empty() { vec![check.id.clone()] } else { check.mixed_from.clone() }
        };
        Ok(catalog.checks.iter().filter(|check| baseline.excuses(&check.id)).map(causes).collect())
    }

    fn pantry(&self, habits: &Habits, known: &[Vec<String>]) -> Pantry {
        let suite = &self.suite;
        let is_usable = |check: &&Check| {
            (check.level == Level::Must || suite.host.conditions.strict)
                && suite.plan(check).is_ok_and(|plan| suite.reason_to_skip(check, &plan, habits).is_none())
        };
        let usable = suite.catalog.checks.iter().filter(is_usable).map(|check| check.id.clone()).collect();
        Pantry {
            usable,
            known: known.to_vec(),
            sees_the_end: !habits.unused.iter().any(|word| word == "end"),
        }
    }

    /// Gives `None` if the failure does not come again.
    fn shrink(
        &self,
        pool: &mut WorkerPool,
        mut brief: Brief,
        seed: u64,
        first: &Outcome,
    ) -> Result<Option<Finding>, Error> {
        let original = self.story(seed, &brief.pantry);
        if first.verdict != Verdict::Fail {
            return Ok(Some(self.finding(&original, seed, first.clone())));
        }
        let (began, mut best, rule) = (Instant::now(), original.clone(), first.invariants.first());
        let time = if original.is_imported() { SESSION_SHRINKING_TIME } else { SHRINKING_TIME };
        let mut first_to_fail = |stories: &[Story], is_shrinking: bool| -> Result<_, Error> {
            brief.files = stories
                .iter()
                .enumerate()
                .map(|(at, story)| (format!("#{at}"), self.file(story, seed)))
                .collect();
            brief.is_shrinking = is_shrinking;
            let (mut failed, is_over) = (BTreeMap::new(), Cell::new(false));
            let is_late = || is_shrinking && began.elapsed() > time;
            let mut ids = (0..stories.len())
                .take_while(|_| !is_over.get() && !is_late())
                .map(|at| vec![format!("#{at}")]);
            pool.run_from(&mut || ids.next(), &json!(brief), &mut |Findings { outcome, .. }| {
                if outcome.verdict == Verdict::Fail && outcome.invariants.first() == rule {
                    is_over.set(true);
                    failed.insert(outcome.id[1..].parse::<usize>().unwrap_or_default(), outcome);
                }
            })?;
            Ok(failed.pop_first().map(|(at, outcome)| (stories[at].clone(), outcome)))
        };
        let mut message = first.message.clone();
        'cutting: while best.is_imported() && began.elapsed() < time {
            for cuts in cuts::of(&best, &message).chunks(CUTS_MAX) {
                let stories = Vec::from_iter(cuts.iter().map(|cut| shrink::changed(&best, cut)));
                if let Some((smaller, outcome)) = first_to_fail(&stories, true)? {
                    (best, message) = (smaller, outcome.message);
                    continue 'cutting;
                }
            }
            break;
        }
        while !best.is_imported()
            && let Some((smaller, _)) = first_to_fail(&shrink::smaller(&best), true)?
        {
            best = smaller;
        }
        for story in [best, original.clone()] {
            if let Some((story, outcome)) = first_to_fail(&vec![story; CONFIRMATIONS_MAX], false)? {
                return Ok(Some(self.finding(&story, seed, outcome)));
            }
        }
        Ok(pool.interrupted.then(|| self.finding(&original, seed, first.clone())))
    }

    fn finding(&self, story: &Story, seed: u64, mut outcome: Outcome) -> Finding {
        outcome.redact(Redactor::shared());
        let steps = story.written()["steps"].as_array().map(Vec::len);
        let id = format!("{}-seed-{seed}", self.suite.catalog.protocol.name);
        let events = excerpt(&outcome.exchange);
        Finding {
            outcome: Outcome { id, seed: Some(seed), runs: 1, steps, events, ..outcome },
            scenario: self.file(story, seed),
        }
    }

    fn file(&self, story: &Story, seed: u64) -> String {
        let catalog = &self.suite.catalog;
        let source = if story.is_imported() { "a log and " } else { "" };
        let summary = format!("Generated from {source}the seed {seed}.");
        let mut file = json!({ "format": 1, "protocol": catalog.protocol.name, "summary": summary });
        if story.likes().iter().filter_map(|id| catalog.find(id)).any(|check| check.level == Level::Should) {
            file["level"] = json!(Level::Should);
        }
        if self.suite.host.commands.is_simulated() {
            file["seed"] = story.seed.into();
        }
        story.written().as_object().into_iter().flatten().for_each(|(key, value)| file[key] = value.clone());
        document(&file)
    }

    /// Runs a file, so that what is found is what will be replayed.
    fn run_file(&self, id: &str, text: &str, brief: &Brief) -> Findings {
        let source = Source::new(id, text);
        let read = source.parse().and_then(|mut written| {
            written["id"] = id.into();
            written
                .as_object_mut()
                .into_iter()
                .for_each(|keys| keys.retain(|key, _| key != "format" && key != "protocol"));
            self.suite.catalog.read_check(written, Origin::root(&source))
        });
        let check = match read {
            Ok(check) => check,
            Err(problem) => return Findings::new(id, Verdict::Inconclusive, problem.to_string()),
        };
        let timeout = self.suite.host.conditions.timeout;
        // The simulator waits for nothing, and does the same each time.
        let is_hasty = brief.is_shrinking && !self.suite.host.commands.is_simulated();
        let timeout = if is_hasty { timeout.min(HASTY_TIMEOUT + 2 * brief.habits.takes) } else { timeout };
        let run = || self.suite.judge(&check, Some(&brief.habits), timeout);
        let mut findings = run();
        if is_hasty && findings.outcome.verdict == Verdict::Fail {
            findings = run();
        }
        let marks = check.mixed_from.iter().map(|id| (id.clone(), 1)).collect();
        let mut totals = Totals { marks, ..Totals::of_one_run(check.steps.len()) };
        totals.merge(&Totals::deserialize(&findings.facts).unwrap_or_default());
        Findings { facts: json!(totals), ..findings }
    }
}

impl Suite for HostExplorer {
    fn cases(&self) -> Vec<Case> {
        self.suite.cases()
    }

    fn run(&self, batch: &[String], facts: &Value, report: &mut dyn FnMut(Findings)) {
        let Ok(brief) = Brief::deserialize(facts) else { return self.suite.run(batch, facts, report) };
        for id in batch {
            let seed = id.parse().unwrap_or_default();
            let generated = || self.file(&self.story(seed, &brief.pantry), seed);
            report(self.run_file(id, &brief.files.get(id).cloned().unwrap_or_else(generated), &brief));
        }
    }

    fn fixed_port(&self) -> bool {
        self.suite.fixed_port()
    }

    fn is_of_hosts(&self) -> bool {
        true
    }

    fn patience(&self, conditions: &Conditions) -> Duration {
        self.suite.patience(conditions)
    }
}
