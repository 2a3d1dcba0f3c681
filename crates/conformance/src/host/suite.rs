//! Runs one check on a host, and gives the verdict.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use sessim_guest::Installation;
use sessim_harness::extend::{Outcome, Totals, Verdict};
use sessim_wire::text::Problem;

use super::account;
use super::catalog::{Catalog, FIXES, FOUND_FOLDER};
use super::check::{Check, Conduct, StopSignal};
use super::envelope::Events;
use super::evidence::{DaemonTrouble, Evidence, Simulation, is_an_action};
use super::ground::Ground;
use super::host_run::{HostRun, Patience};
use super::judge::{Habits, Observed, excerpt, judges_leftovers};
use super::os_ground::OsGround;
use super::plan::{Plan, Step};
use super::protocol::PROTOCOL_NAMES;
use super::retry::{self, Attempt};
use super::simulated::SimGround;
use super::target::{Commands, HostUnderTest};
use crate::launch::end_descendants;
use crate::options::Conditions;
use crate::suite::{Case, Findings, Suite};

const HOW_TO_POINT: &str = "Most SDKs prefer a binary that they bundle. Pass {provider} in the command, or read \
    SESSIM_PROVIDER, and give it as codexPathOverride (@openai/codex-sdk), pathToClaudeCodeExecutable \
    (@anthropic-ai/claude-agent-sdk) or cli_path (claude-agent-sdk). The host runs with a throwaway HOME and an \
    empty environment; --env adds to that.";

const RACE: &str = "This passes under seed 0, so it depends on timing, and the check's own subject may not matter. \
    Look for a message cut between reads, an exit seen before the last read, or file operations that overtake each other.";

pub struct HostSuite {
    pub(super) host: HostUnderTest,
    pub(super) catalog: Catalog,
    /// Whether a check that passes has its exchange quoted too.
    pub quotes_every_exchange: bool,
    /// If the host runs in the simulator.
    guests: Option<Arc<Installation>>,
    /// The schedules to try there. `None` is each check's own seed.
    pub seeds: Option<RangeInclusive<u64>>,
}

/// Every built-in check, with the protocols that it applies to and the usual fix.
pub fn cases() -> Vec<(Case, Vec<&'static str>, &'static str)> {
    let mut cases = BTreeMap::new();
    for protocol in PROTOCOL_NAMES {
        for check in Catalog::built_in(protocol).checks {
            let fix = check.exposes.as_ref().and_then(|bug| FIXES.get(bug)).map_or("", String::as_str);
            cases.entry(check.id.clone()).or_insert_with(|| (case(&check), Vec::new(), fix)).1.push(protocol);
        }
    }
    cases.into_values().collect()
}

fn case(check: &Check) -> Case {
    let conduct = match check.provider {
        _ if !check.mixed_from.is_empty() => format!("A mix of {}", check.mixed_from.join(", ")),
        _ if check.imported => "A provider's log has these turns".into(),
        Conduct::WithinItsRights => "The provider is within its rights".into(),
        Conduct::Broken => "The provider broke, and the host should fail cleanly".into(),
    };
    Case {
        id: check.id.clone(),
        summary: check.summary.clone(),
        level: check.level,
        rests_on: check.rests_on.as_ref().map_or(conduct.clone(), |source| format!("{conduct} ({source})")),
        harm: check.harm.clone(),
        file: check.file.clone(),
        batch: None,
    }
}

impl HostSuite {
    /// `os_command` is this command with `--world os`.
    pub fn new(
        protocol: &str,
        commands: Commands,
        conditions: &Conditions,
        os_command: String,
    ) -> Result<Self, String> {
        Self::with_findings(protocol, commands, conditions, os_command, Path::new(FOUND_FOLDER))
    }

    pub(super) fn with_findings(
        protocol: &str,
        commands: Commands,
        conditions: &Conditions,
        os_command: String,
        findings: &Path,
    ) -> Result<Self, String> {
        let host = HostUnderTest::new(commands, conditions)?;
        let guests = host
            .commands
            .is_simulated()
            .then(|| Installation::for_program(&host.commands.client[0], os_command));
        let mut suite = Self {
            host,
            guests: guests.transpose()?.map(Arc::new),
            seeds: None,
            catalog: Catalog::built_in(protocol),
            quotes_every_exchange: false,
        };
        let built_in = suite.catalog.checks.len();
        let checks = super::imported::add_sessions(&mut suite.catalog, &suite.host, &conditions.more_checks)?;
        suite.catalog.add_files(&checks, findings).map_err(|problem| problem.to_string())?;
        let mut added = suite.catalog.checks[built_in..].iter();
        added.try_for_each(|check| suite.plan(check).map(drop)).map_err(|problem| problem.to_string())?;
        Ok(suite)
    }

    pub(super) fn plan(&self, check: &Check) -> Result<Plan, Problem> {
        let mut plan = Plan::of(check, &self.catalog.protocol, &|id| self.catalog.find(id))?;
        let is_left_running = !plan.steps.contains(&Step::StopHost(StopSignal::Term));
        let may_have_stored_harm = self.host.has_sessions() && check.provider == Conduct::Broken;
        if !plan.names_sessions() && is_left_running && (self.host.is_daemon() || may_have_stored_harm) {
            for _ in 0..if self.host.has_sessions() { 2 } else { 1 } {
                plan.follow_up(check, &self.catalog.protocol);
            }
        }
        Ok(plan)
    }

    /// Why this check says nothing about this host, if that is known without running it.
    pub(super) fn reason_to_skip(&self, check: &Check, plan: &Plan, habits: &Habits) -> Option<String> {
        let mut needs = plan.asks.iter().flat_map(|ask| &ask.twists).flat_map(|twist| &twist.needs);
        let unused = needs.find(|word| habits.unused.contains(word));
        let is_ambiguous = habits.events == Events::Both && plan.touches_events();
        let lack = self.host.lack(check, plan).or_else(|| self.catalog.protocol.unused.get(unused?).cloned());
        lack.or(is_ambiguous.then(|| "the host reads both `/event` and `/global/event`".to_owned()))
    }

    /// `habits` is `None` for the plain exchange, which finds them out.
    pub(super) fn judge(&self, check: &Check, habits: Option<&Habits>, timeout: Duration) -> Findings {
        let began = Instant::now();
        let mut plan = match self.plan(check) {
            Ok(plan) => plan,
            Err(problem) => return Findings::new(&check.id, Verdict::Inconclusive, problem.to_string()),
        };
        match habits.map(|habits| self.reason_to_skip(check, &plan, habits)) {
            Some(Some(reason)) => return Findings::new(&check.id, Verdict::Skip, reason),
            Some(None) if habits.is_some_and(|habits| habits.events == Events::Enveloped) => {
                plan.envelop_events()
            }
            Some(None) => {}
            None => plan.probe(&self.catalog.protocol),
        }
        let plain = &self.catalog.checks[0];
        let fails = |plan: Plan| {
            self.attempt(plain, &plan, habits, timeout, 0).findings.outcome.verdict != Verdict::Pass
        };
        let plain_turn_fails = || habits.is_some() && self.plan(plain).is_ok_and(fails);
        let mut findings = match self.guests {
            Some(_) => {
                self.under_each_seed(check, |seed| self.attempt(check, &plan, habits, timeout, seed).findings)
            }
            None => retry::settle(|| self.attempt(check, &plan, habits, timeout, 0), plain_turn_fails),
        };
        findings.outcome.wall_ms = began.elapsed().as_secs_f64() * 1000.0;
        findings
    }

    /// Tries each seed. Returns the findings of the first that goes wrong, or else of the first that is no skip.
    fn under_each_seed(&self, check: &Check, attempt: impl Fn(u64) -> Findings) -> Findings {
        let mut seeds = self.seeds.clone().unwrap_or(check.seed..=check.seed);
        let mut findings = attempt(seeds.next().unwrap_or_default());
        let is_bad =
            |findings: &Findings| matches!(findings.outcome.verdict, Verdict::Fail | Verdict::Inconclusive);
        let (mut runs, mut simulated_ms) = (1, findings.outcome.simulated_ms);
        while let Some(seed) = seeds.next().filter(|_| !is_bad(&findings)) {
            let next = attempt(seed);
            (runs, simulated_ms) = (runs + 1, simulated_ms + next.outcome.simulated_ms);
            if is_bad(&next) || findings.outcome.verdict == Verdict::Skip {
                findings = next;
            }
        }
        let is_seeded = findings.outcome.verdict == Verdict::Fail && findings.outcome.seed != Some(0);
        let has_crashed = findings.outcome.details.iter().any(|(label, _)| label == "crash");
        if is_seeded && !has_crashed && attempt(0).outcome.verdict == Verdict::Pass {
            findings.outcome.details.retain(|(label, _)| label != account::USUAL_FIX);
            findings.outcome.details.push(("race".to_owned(), RACE.to_owned()));
        }
        (findings.outcome.runs, findings.outcome.simulated_ms) = (runs, simulated_ms);
        findings
    }

    fn ground(&self, check: &Check, plan: &Plan, seed: u64) -> std::io::Result<Box<dyn Ground>> {
        let (host, protocol, script) = (&self.host, &self.catalog.protocol, plan.script());
        Ok(match &self.guests {
            Some(guests) => Box::new(SimGround::new(host, protocol, &check.id, script, guests, seed)?),
            None => Box::new(OsGround::new(host, protocol, check, &script)?),
        })
    }

    fn patience_for(&self, check: &Check, habits: Option<&Habits>, timeout: Duration) -> Patience {
        let Commands { grace, .. } = self.host.commands;
        // A timeout below the user's means that a failure is being shrunk, so the grace period is shortened too.
        let grace = if timeout < self.host.conditions.timeout { grace.min(timeout) } else { grace };
        // What the host takes over a plain turn, such as a pause before it stops the provider, is not a hang.
        let usual = Duration::from_secs(habits.map_or(0, |habits| habits.takes.as_secs()));
        Patience {
            timeout: timeout + if check.graced { grace.max(usual) } else { usual },
            grace,
            is_plain: habits.is_none(),
            leftovers: habits.is_none_or(|habits| judges_leftovers(check, habits)).then_some(timeout),
        }
    }

    fn attempt(
        &self,
        check: &Check,
        plan: &Plan,
        habits: Option<&Habits>,
        timeout: Duration,
        seed: u64,
    ) -> Attempt {
        let cannot_tell = |why| Findings {
            cannot_start: habits.is_none(),
            ..Findings::new(&check.id, Verdict::Inconclusive, why)
        };
        let (host, protocol) = (&self.host, &self.catalog.protocol);
        let ground = self.ground(check, plan, seed).map_err(|error| error.to_string());
        let patience = self.patience_for(check, habits, timeout);
        let evidence = ground.and_then(|ground| HostRun::run(ground, host, protocol, plan, patience));
        end_descendants();
        let evidence = &match evidence {
            Ok(evidence) => evidence,
            Err(why) => return Attempt { findings: cannot_tell(why), lost: Duration::ZERO },
        };
        if let Some(why) = self.why_nothing_ran(plan, evidence, habits.is_none()) {
            return Attempt { findings: cannot_tell(why), lost: evidence.lost };
        }
        let learnt = habits.cloned().unwrap_or_else(|| Habits::of(protocol, plan, evidence));
        let observed = Observed { host, protocol, check, plan, evidence, habits: &learnt };
        let (verdict, message, ruling) = observed.rule();
        let mut outcome = Outcome::new(&check.id, verdict, message);
        if verdict != Verdict::Pass || self.quotes_every_exchange {
            outcome.exchange = account::exchange(evidence);
        }
        if matches!(verdict, Verdict::Fail | Verdict::Inconclusive) {
            outcome.details = account::details(observed, &ruling, &self.catalog);
            outcome.invariants =
                ruling.complaints.iter().map(|complaint| complaint.rule.to_string()).collect();
            outcome.invariants.dedup();
        }
        let has_faults = evidence.journal.iter().any(is_an_action);
        let mut totals =
            Totals { judged: ruling.counts, runs_with_faults: has_faults.into(), ..Totals::default() };
        if let Some(Simulation { seed, digest, elapsed, early_crash }) = &evidence.simulation {
            (totals.digest, totals.simulated_ms) = (format!("{digest:016x}"), elapsed.as_millis() as u64);
            (outcome.seed, outcome.digest) = (Some(*seed), Some(totals.digest.clone()));
            outcome.simulated_ms = totals.simulated_ms;
            let early_crash = early_crash.clone().filter(|_| verdict == Verdict::Fail);
            outcome.details.extend(early_crash.map(|early_crash| ("crash".to_owned(), early_crash)));
        }
        let facts = if habits.is_none() { json!(learnt) } else { json!(totals) };
        Attempt {
            findings: Findings { outcome, facts, ..Findings::new(&check.id, verdict, "") },
            lost: evidence.lost,
        }
    }

    /// The host did not get as far as the provider, for a reason that is no doing of the check's.
    fn why_nothing_ran(&self, plan: &Plan, evidence: &Evidence, is_plain: bool) -> Option<String> {
        let said = |stderr: &str| match stderr.trim() {
            "" => String::new(),
            said => format!("; its stderr: {:?}", excerpt(said, 450)),
        };
        if let (Some(DaemonTrouble::DidNotStart(why)), Some(daemon)) =
            (&evidence.daemon_trouble, &evidence.daemon)
        {
            return (is_plain || evidence.journal.is_empty())
                .then(|| format!("{why}{}", said(&daemon.stderr)));
        }
        let (ask, run) = (&plan.asks[0], &evidence.calls.first()?.run);
        (evidence.journal.is_empty() && evidence.flood.is_none() && ask.prompt == ask.question).then(|| {
            let (name, ending) = (&self.catalog.protocol.stand_in, account::ending(run));
            format!(
                "the host never started the fake `{name}`. It {ending}{}\n{HOW_TO_POINT}",
                said(&run.stderr)
            )
        })
    }
}

impl Suite for HostSuite {
    fn cases(&self) -> Vec<Case> {
        self.catalog.checks.iter().map(case).collect()
    }

    fn run(&self, batch: &[String], facts: &Value, report: &mut dyn FnMut(Findings)) {
        let habits = Habits::deserialize(facts).ok();
        for check in batch.iter().filter_map(|id| self.catalog.find(id)) {
            report(self.judge(check, habits.as_ref(), self.host.conditions.timeout));
        }
    }

    /// A daemon's address is the user's choice, and OpenCode has a default port.
    fn fixed_port(&self) -> bool {
        self.guests.is_none() && (self.host.is_daemon() || self.catalog.protocol.stand_in == "opencode")
    }

    fn is_of_hosts(&self) -> bool {
        true
    }

    fn patience(&self, conditions: &Conditions) -> Duration {
        let seeds =
            self.seeds.as_ref().map_or(1, |seeds| (seeds.end() - seeds.start()).min(1 << 20) as u32 + 1);
        (60 * (conditions.timeout + self.host.commands.grace) + Duration::from_secs(120)) * seeds
    }
}
