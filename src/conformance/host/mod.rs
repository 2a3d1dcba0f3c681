//! `sessim check-host`: runs someone's host once for each fault, and judges it from outside.

mod catalog;
mod process;
mod trial;
mod verdict;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};
use sessim_world::units::show_duration;

use super::interposer::Side;
use super::options::Options;
use super::profile::Profile;
use super::suite::{Case, Line, Outcome, Suite, Verdict};
pub(crate) use catalog::PROTOCOL_NAMES;
use catalog::{Check, Conduct, Intervention, Protocol};
use trial::{Evidence, Trial};
use verdict::{Habits, Judge, abridge, quote_stderr};

/// An exchange is quoted from its end, up to this many lines.
const EXCHANGE_LINES_MAX: usize = 200;

const HOW_TO_POINT: &str = "Most SDKs prefer a binary that they bundle. Pass {provider} in the command, or read \
    SESSIM_PROVIDER, and give it as codexPathOverride (@openai/codex-sdk), pathToClaudeCodeExecutable \
    (@anthropic-ai/claude-agent-sdk) or cli_path (claude-agent-sdk). The host runs with a throwaway HOME and an \
    empty environment; --env adds to that.";

/// The user's commands.
#[derive(clap::Args)]
pub(crate) struct Commands {
    /// A shell command that runs the host as a daemon, in the foreground. COMMAND is then its client
    #[arg(long, value_name = "COMMAND", requires = "ready")]
    serve: Option<String>,
    /// A shell command that succeeds once the daemon is ready
    #[arg(long, value_name = "COMMAND", requires = "serve")]
    ready: Option<String>,
    /// A shell command that cancels the running turn. {pid} is the process of COMMAND
    #[arg(long, value_name = "COMMAND")]
    cancel: Option<String>,
    /// Runs one prompt, prints the reply and exits 0, or exits non-zero if the turn failed.
    /// {prompt} and {provider} are replaced in its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    client: Vec<String>,
}

pub(crate) struct HostSuite {
    protocol: Protocol,
    checks: Vec<Check>,
    commands: Commands,
    profile: Profile,
    options: Options,
}

/// Every check, with the protocols that it applies to.
pub(crate) fn cases() -> Vec<(Case, Vec<&'static str>)> {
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
    pub(crate) fn new(protocol: &str, commands: Commands, options: &Options) -> Result<Self, String> {
        if !commands.client.iter().any(|argument| argument.contains("{prompt}")) {
            return Err("the command needs {prompt} in an argument, as in: -- node host.js '{prompt}'".into());
        }
        let profile = options.profile.as_deref().map(Profile::load).transpose()?.unwrap_or_default();
        let (protocol, checks) = catalog::load(protocol);
        Ok(Self { protocol, checks, commands, profile, options: options.clone() })
    }

    /// What the command line lacks for this check.
    fn lack(&self, check: &Check) -> Option<String> {
        match check.then {
            Some(Intervention::Cancel) if self.commands.cancel.is_none() => Some("--cancel".into()),
            Some(Intervention::Restart | Intervention::Prompt) if self.commands.serve.is_none() => {
                Some("--serve".into())
            }
            _ => (self.options.timeout < check.takes)
                .then(|| format!("--timeout {}", show_duration(check.takes))),
        }
    }

    /// `habits` is `None` for the plain exchange, which finds them out.
    fn judge(&self, check: &Check, habits: Option<Habits>) -> Outcome {
        if let Some(lack) = self.lack(check) {
            return Outcome::new(&check.id, Verdict::Skip, format!("needs {lack}"));
        }
        let cannot_tell =
            |why| Outcome { cannot_start: habits.is_none(), ..Outcome::inconclusive(&check.id, why) };
        let evidence = match Trial::prepare(self, check).and_then(Trial::run) {
            Ok(evidence) => evidence,
            Err(error) => return cannot_tell(error.to_string()),
        };
        if evidence.journal.is_empty() {
            let ending =
                evidence.client.status.map_or("timed out".into(), |status| format!("ended with {status}"));
            let (name, said) = (&self.protocol.stand_in, quote_stderr(&evidence.client));
            return cannot_tell(format!(
                "the host never started the fake `{name}`. It {ending}{said}\n{HOW_TO_POINT}"
            ));
        }
        let habits = habits.unwrap_or_else(|| Habits::of(check, &evidence));
        let timeout = self.options.timeout;
        let complaints =
            Judge { protocol: &self.protocol, check, evidence: &evidence, habits, timeout }.complaints();
        let has_fired = |rule: usize| evidence.journal.iter().any(|entry| *entry.detail("rule") == rule);
        let unfired = check.faults.iter().zip(1..).find(|(fault, rule)| !fault.optional && !has_fired(*rule));
        let (verdict, message) = match unfired.map(|(fault, _)| &fault.excuse) {
            Some(Some(excuse)) if evidence.client.status.is_some() => (Verdict::Skip, excuse.clone()),
            Some(_) => {
                let said = std::iter::once("the fault never fired".into()).chain(complaints);
                (Verdict::Inconclusive, said.collect::<Vec<_>>().join("; "))
            }
            None if complaints.is_empty() => (Verdict::Pass, String::new()),
            None => (Verdict::Fail, complaints.join("; ")),
        };
        Outcome {
            exchange: exchange(&evidence),
            facts: json!(habits),
            ..Outcome::new(&check.id, verdict, message)
        }
    }
}

impl Suite for HostSuite {
    fn cases(&self) -> Vec<Case> {
        self.checks.iter().map(case).collect()
    }

    fn run(&self, batch: &[String], facts: &Value, report: &mut dyn FnMut(Outcome)) {
        for check in self.checks.iter().filter(|check| batch.contains(&check.id)) {
            let began = std::time::Instant::now();
            let outcome = self.judge(check, Habits::deserialize(facts).ok());
            report(Outcome { wall_ms: began.elapsed().as_secs_f64() * 1000.0, ..outcome });
        }
    }

    /// A daemon's address is the user's choice, and OpenCode has a default port.
    fn fixed_port(&self) -> bool {
        self.commands.serve.is_some() || self.protocol.stand_in == "opencode"
    }
}

fn exchange(evidence: &Evidence) -> Vec<Line> {
    let recent = &evidence.journal[evidence.journal.len().saturating_sub(EXCHANGE_LINES_MAX)..];
    let lines = recent.iter().map(|entry| {
        let (from, text) = match (entry.from, entry.event.as_deref().unwrap_or_default()) {
            (Some(Side::Host), _) => ("host", entry.json.to_string()),
            (Some(Side::Provider), _) => ("provider", entry.json.to_string()),
            (None, "launch") => ("sessim", format!("launch {}", entry.detail("command"))),
            (None, event) if entry.details.is_empty() => ("sessim", event.to_owned()),
            (None, event) => ("sessim", format!("{event} {}", json!(entry.details))),
        };
        Line { ms: entry.at, from: from.into(), text: abridge(&text, 600) }
    });
    let ms = recent.last().map_or(0, |entry| entry.at);
    let printed = [("host's stdout", &evidence.client.stdout), ("host's stderr", &evidence.client.stderr)];
    let printed = printed.into_iter().filter(|(_, text)| !text.trim().is_empty());
    lines
        .chain(printed.map(|(from, text)| Line {
            ms,
            from: from.into(),
            text: abridge(text.trim(), 1500).replace('\n', "\\n"),
        }))
        .collect()
}
