//! `sessim check-host`: runs someone's host once for each fault, and judges it from outside.

mod catalog;
mod clock;
mod evidence;
mod host_run;
mod process;
mod quoting;
mod retry;
mod stand_in;
mod target;
mod verdict;

use crate::suite::Findings;
use sessim_harness::extend::{Outcome, Verdict};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use sessim_world::units::show_duration;

use super::launch::end_descendants;
use super::options::Options;
use super::profile::Profile;
use super::suite::{Case, Suite};
pub use catalog::PROTOCOL_NAMES;
use catalog::{Check, Conduct, Intervention};
use host_run::HostRun;
use quoting::{exchange, quote_stderr};
use retry::Attempt;
pub use target::Commands;
use target::HostUnderTest;
use verdict::{Assessment, Habits};

const HOW_TO_POINT: &str = "Most SDKs prefer a binary that they bundle. Pass {provider} in the command, or read \
    SESSIM_PROVIDER, and give it as codexPathOverride (@openai/codex-sdk), pathToClaudeCodeExecutable \
    (@anthropic-ai/claude-agent-sdk) or cli_path (claude-agent-sdk). The host runs with a throwaway HOME and an \
    empty environment; --env adds to that.";

pub struct HostSuite {
    host: HostUnderTest,
    checks: Vec<Check>,
}

/// Every check, with the protocols that it applies to.
pub fn cases() -> Vec<(Case, Vec<&'static str>)> {
    let mut cases = BTreeMap::new();
    for protocol in PROTOCOL_NAMES {
        for check in catalog::load(protocol).1 {
            cases.entry(check.id.clone()).or_insert_with(|| (case(&check), Vec::new())).1.push(protocol);
        }
    }
    cases.into_values().collect()
}

fn case(check: &Check) -> Case {
    let conduct = match check.provider {
        Conduct::WithinItsRights => "The provider is within its rights",
        Conduct::Broken => "The provider broke, and the host should fail cleanly",
    };
    Case {
        id: check.id.clone(),
        summary: check.summary.clone(),
        level: check.level,
        rests_on: check.rests_on.as_ref().map_or(conduct.into(), |source| format!("{conduct} ({source})")),
        harm: check.harm.clone(),
        file: check.file.into(),
        batch: None,
    }
}

impl HostSuite {
    pub fn new(protocol: &str, commands: Commands, options: &Options) -> Result<Self, String> {
        if !commands.client.iter().any(|argument| argument.contains("{prompt}")) {
            return Err("the command needs {prompt} in an argument, as in: -- node host.js '{prompt}'".into());
        }
        let profile = options.profile.as_deref().map(Profile::load).transpose()?.unwrap_or_default();
        let (protocol, checks) = catalog::load(protocol);
        Ok(Self { host: HostUnderTest { protocol, commands, profile, options: options.clone() }, checks })
    }

    /// What the command line lacks for this check.
    fn lack(&self, check: &Check) -> Option<String> {
        match check.then {
            Some(Intervention::Cancel) if self.host.commands.cancel.is_none() => Some("--cancel".into()),
            Some(Intervention::Restart | Intervention::Prompt) if self.host.commands.serve.is_none() => {
                Some("--serve".into())
            }
            _ => (self.host.options.timeout < check.takes)
                .then(|| format!("--timeout {}", show_duration(check.takes))),
        }
    }

    /// `habits` is `None` for the plain exchange, which finds them out.
    fn judge(&self, check: &Check, habits: Option<Habits>) -> Findings {
        if let Some(lack) = self.lack(check) {
            return Findings::new(&check.id, Verdict::Skip, format!("needs {lack}"));
        }
        let plain_turn_fails = || {
            habits.is_some()
                && self.attempt(&self.checks[0], habits).findings.outcome.verdict != Verdict::Pass
        };
        retry::settle(|| self.attempt(check, habits), plain_turn_fails)
    }

    fn attempt(&self, check: &Check, habits: Option<Habits>) -> Attempt {
        let cannot_tell = |why| Findings {
            cannot_start: habits.is_none(),
            ..Findings::new(&check.id, Verdict::Inconclusive, why)
        };
        let evidence =
            HostRun::run(&self.host, check, habits.is_none_or(|habits| habits.judges_leftovers(check)));
        end_descendants();
        let evidence = match evidence {
            Ok(evidence) => evidence,
            Err(why) => return Attempt { findings: cannot_tell(why), lost: Duration::ZERO },
        };
        let findings = if evidence.journal.is_empty() && evidence.flood.is_none() {
            let ending =
                evidence.client.status.map_or("timed out".into(), |status| format!("ended with {status}"));
            let (name, said) = (&self.host.protocol.stand_in, quote_stderr(&evidence.client));
            cannot_tell(format!(
                "the host never started the fake `{name}`. It {ending}{said}\n{HOW_TO_POINT}"
            ))
        } else {
            let (protocol, timeout) = (&self.host.protocol, self.host.options.timeout);
            let habits = habits.unwrap_or_else(|| Habits::of(check, &evidence));
            let (verdict, message) =
                Assessment { protocol, check, evidence: &evidence, habits, timeout }.verdict();
            let outcome =
                Outcome { exchange: exchange(&evidence), ..Outcome::new(&check.id, verdict, message) };
            Findings { outcome, facts: json!(habits), cannot_start: false, is_provisional: false }
        };
        Attempt { findings, lost: evidence.lost }
    }
}

impl Suite for HostSuite {
    fn cases(&self) -> Vec<Case> {
        self.checks.iter().map(case).collect()
    }

    fn run(&self, batch: &[String], facts: &Value, report: &mut dyn FnMut(Findings)) {
        for check in self.checks.iter().filter(|check| batch.contains(&check.id)) {
            let began = Instant::now();
            let mut findings = self.judge(check, Habits::deserialize(facts).ok());
            findings.outcome.wall_ms = began.elapsed().as_secs_f64() * 1000.0;
            report(findings);
        }
    }

    /// A daemon's address is the user's choice, and OpenCode has a default port.
    fn fixed_port(&self) -> bool {
        self.host.commands.serve.is_some() || self.host.protocol.stand_in == "opencode"
    }
}
