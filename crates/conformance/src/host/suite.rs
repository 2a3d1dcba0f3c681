//! Runs one check on a host, and gives the verdict.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use sessim_harness::extend::{Outcome, Totals, Verdict};
use sessim_wire::text::Problem;

use super::account;
use super::catalog::{Catalog, FIXES, FOUND_FOLDER};
use super::check::{Check, Conduct, StopSignal};
use super::evidence::{DaemonTrouble, Evidence, is_a_deed};
use super::host_run::{HostRun, Patience};
use super::judge::{Habits, Hearing, excerpt, judges_leftovers};
use super::plan::{Plan, Step};
use super::protocol::PROTOCOL_NAMES;
use super::retry::{self, Attempt};
use super::target::{Commands, HostUnderTest};
use crate::launch::end_descendants;
use crate::options::Conditions;
use crate::suite::{Case, Findings, Suite};

const HOW_TO_POINT: &str = "Most SDKs prefer a binary that they bundle. Pass {provider} in the command, or read \
    SESSIM_PROVIDER, and give it as codexPathOverride (@openai/codex-sdk), pathToClaudeCodeExecutable \
    (@anthropic-ai/claude-agent-sdk) or cli_path (claude-agent-sdk). The host runs with a throwaway HOME and an \
    empty environment; --env adds to that.";

pub struct HostSuite {
    pub(super) host: HostUnderTest,
    pub(super) catalog: Catalog,
    /// Whether a check that passes has its exchange quoted too.
    pub quotes_every_exchange: bool,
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
    pub fn new(protocol: &str, commands: Commands, conditions: &Conditions) -> Result<Self, String> {
        Self::with_findings(protocol, commands, conditions, Path::new(FOUND_FOLDER))
    }

    pub(super) fn with_findings(
        protocol: &str,
        commands: Commands,
        conditions: &Conditions,
        findings: &Path,
    ) -> Result<Self, String> {
        let mut suite = Self {
            host: HostUnderTest::new(commands, conditions)?,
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
        self.host.lack(check, plan).or_else(|| self.catalog.protocol.unused.get(unused?).cloned())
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
            Some(None) => {}
            None => plan.probe(&self.catalog.protocol),
        }
        let plain = &self.catalog.checks[0];
        let fails = |plan: Plan| {
            self.attempt(plain, &plan, habits, timeout).findings.outcome.verdict != Verdict::Pass
        };
        let plain_turn_fails = || habits.is_some() && self.plan(plain).is_ok_and(fails);
        let mut findings = retry::settle(|| self.attempt(check, &plan, habits, timeout), plain_turn_fails);
        findings.outcome.wall_ms = began.elapsed().as_secs_f64() * 1000.0;
        findings
    }

    fn patience_for(&self, check: &Check, habits: Option<&Habits>, timeout: Duration) -> Patience {
        let Commands { grace, .. } = self.host.commands;
        // A search for a smaller case is in a hurry.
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

    fn attempt(&self, check: &Check, plan: &Plan, habits: Option<&Habits>, timeout: Duration) -> Attempt {
        let cannot_tell = |why| Findings {
            cannot_start: habits.is_none(),
            ..Findings::new(&check.id, Verdict::Inconclusive, why)
        };
        let (host, protocol) = (&self.host, &self.catalog.protocol);
        let evidence =
            HostRun::run(host, protocol, &check.id, plan, self.patience_for(check, habits, timeout));
        end_descendants();
        let evidence = &match evidence {
            Ok(evidence) => evidence,
            Err(why) => return Attempt { findings: cannot_tell(why), lost: Duration::ZERO },
        };
        if let Some(why) = self.why_nothing_ran(plan, evidence, habits.is_none()) {
            return Attempt { findings: cannot_tell(why), lost: evidence.lost };
        }
        let learnt = habits.cloned().unwrap_or_else(|| Habits::of(protocol, plan, evidence));
        let hearing = Hearing { host, protocol, check, plan, evidence, habits: &learnt };
        let (verdict, message, ruling) = hearing.rule();
        let mut outcome = Outcome::new(&check.id, verdict, message);
        if verdict != Verdict::Pass || self.quotes_every_exchange {
            outcome.exchange = account::exchange(evidence);
        }
        if matches!(verdict, Verdict::Fail | Verdict::Inconclusive) {
            outcome.details = account::details(hearing, &ruling, &self.catalog);
            outcome.invariants =
                ruling.complaints.iter().map(|complaint| complaint.rule.to_string()).collect();
            outcome.invariants.dedup();
        }
        let has_faults = evidence.journal.iter().any(is_a_deed);
        let totals =
            Totals { judged: ruling.counts, runs_with_faults: has_faults.into(), ..Totals::default() };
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
        self.host.is_daemon() || self.catalog.protocol.stand_in == "opencode"
    }

    fn is_of_hosts(&self) -> bool {
        true
    }

    fn patience(&self, conditions: &Conditions) -> Duration {
        60 * (conditions.timeout + self.host.commands.grace) + Duration::from_secs(120)
    }
}
