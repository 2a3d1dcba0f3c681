//! Judges a host from outside: by what it printed, what it sent and what it left running.

use sessim_harness::extend::Verdict;
use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sessim_world::units::show_duration;

use super::catalog::{Check, Conduct, Ending, Kind, LATER_REPLY, PROMPT, Protocol, Strictness};
use super::evidence::{Evidence, Leftover};
use super::process::Finished;
use super::quoting::{quote, quote_stderr};
use crate::interposer::Side;
use crate::interposer::journal::Entry;
use sessim_wire::pattern::matches;
use sessim_wire::template::parts;
use sessim_wire::text::brief;

const COMPLAINTS_ABOUT_ANSWERS_MAX: usize = 5;

/// How the host behaves when nothing goes wrong. A habit is reported once, not by every check.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Habits {
    /// How often it prints the reply: some print it as it streams, and again at the end.
    copies: usize,
    leaves_processes: bool,
}

impl Habits {
    pub fn of(check: &Check, evidence: &Evidence) -> Self {
        let copies = evidence.client.stdout.matches(&check.reply).count();
        Self { copies, leaves_processes: !evidence.leftovers.is_empty() }
    }

    pub fn judges_leftovers(self, check: &Check) -> bool {
        check.leftovers.map_or(!self.leaves_processes, |rule| rule == Strictness::Judged)
    }
}

pub(super) struct Assessment<'a> {
    pub protocol: &'a Protocol,
    pub check: &'a Check,
    pub evidence: &'a Evidence,
    pub habits: Habits,
    pub timeout: Duration,
}

impl Assessment<'_> {
    pub fn verdict(&self) -> (Verdict, String) {
        if let Some(flood) = &self.evidence.flood {
            return (Verdict::Fail, flood.clone());
        }
        let complaints = self.complaints();
        let has_fired = |rule: usize| self.evidence.journal.iter().any(|entry| *entry.detail("rule") == rule);
        let mut faults = self.check.faults.iter().zip(1..);
        let unfired = faults.find(|(fault, rule)| !fault.optional && !has_fired(*rule));
        match unfired.map(|(fault, _)| &fault.excuse) {
            Some(Some(excuse)) if self.evidence.client.status.is_some() => (Verdict::Skip, excuse.clone()),
            Some(_) => {
                let said = std::iter::once("the fault never fired".into()).chain(complaints);
                (Verdict::Inconclusive, said.collect::<Vec<_>>().join("; "))
            }
            None if complaints.is_empty() => (Verdict::Pass, String::new()),
            None => (Verdict::Fail, complaints.join("; ")),
        }
    }

    /// Everything the host did wrong.
    fn complaints(&self) -> Vec<String> {
        let Evidence { client, queued, later, .. } = self.evidence;
        let about = |whose: &'static str| move |complaint| format!("{whose}, {complaint}");
        let mut complaints = Vec::from_iter(self.ending(client, self.check.outcome, &self.check.reply));
        let queued =
            queued.iter().filter_map(|queued| self.ending(queued, Ending::ReplyOrFailure, LATER_REPLY));
        complaints.extend(queued.map(about("for the prompt that was waiting")));
        let later = later.iter().filter_map(|later| self.ending(later, Ending::Reply, LATER_REPLY));
        complaints.extend(later.map(about("for the next prompt")));
        complaints.extend(self.output());
        complaints.extend(self.answers());
        complaints.extend(self.resending());
        if complaints.is_empty() {
            complaints.extend(self.leftovers());
        }
        complaints
    }

    fn ending(&self, run: &Finished, wanted: Ending, reply: &str) -> Option<String> {
        let copies = run.stdout.matches(reply).count();
        Some(match (run.status, wanted) {
            (None, _) => format!("the host was still running after {}", show_duration(self.timeout)),
            (_, Ending::Stopped) if !self.evidence.stopped => "the provider was never told to stop".into(),
            (_, Ending::Any | Ending::Stopped) => return None,
            (Some(status), Ending::Reply) if !status.success() => {
                format!("the turn succeeded, but the host ended with {status}{}", quote_stderr(run))
            }
            (Some(status), _) if !status.success() => return None,
            (_, Ending::Failure) => "the turn failed, but the host exited 0".into(),
            _ if copies == 0 => {
                format!(
                    "the host exited 0 without the whole reply: expected {}, got {}",
                    quote(reply),
                    quote(&run.stdout)
                )
            }
            _ if copies > self.habits.copies => format!("the host printed the reply {copies} times"),
            _ => return None,
        })
    }

    fn output(&self) -> Option<String> {
        let Evidence { client, daemon, .. } = self.evidence;
        let mut printed = daemon.iter().chain([client]).flat_map(|run| [&run.stdout, &run.stderr]);
        if let Some(text) = self.check.hides.as_ref().filter(|text| client.stdout.contains(*text)) {
            return Some(format!("the reply holds {}", quote(text)));
        }
        let missing =
            self.check.shows.as_ref().filter(|text| !printed.any(|output| output.contains(*text)))?;
        Some(format!("the host never showed {}", quote(missing)))
    }

    /// The launch and id of each message of this kind.
    fn ids(&self, from: Side, kind: &Option<Kind>) -> Vec<(u64, &Value)> {
        let Some(kind) = kind else { return Vec::new() };
        let entries = self.evidence.journal.iter().filter(|entry| entry.from == Some(from));
        let of_kind = entries.filter(|entry| matches(&kind.is, &entry.json));
        of_kind.filter_map(|entry| Some((entry.launch, entry.json.pointer(&kind.id)?))).collect()
    }

    fn answers(&self) -> Vec<String> {
        let requests = self.ids(Side::Provider, &self.protocol.requests);
        let answers = self.ids(Side::Host, &self.protocol.answers);
        let pairs =
            |request: &(u64, &Value), answer: &(u64, &Value)| match (request.1.as_str(), answer.1.as_str()) {
                (Some(id), Some(path)) if path.starts_with('/') => {
                    path.split('/').any(|segment| segment == id)
                }
                _ => request == answer,
            };
        let is_owed = self.check.provider == Conduct::WithinItsRights && self.check.then.is_none();
        let miscounted = requests.iter().filter_map(|request| {
            match answers.iter().filter(|answer| pairs(request, answer)).count() {
                0 if is_owed => Some(format!("request {} was never answered", request.1)),
                // An id may be used again once it has been answered.
                times if times <= requests.iter().filter(|other| *other == request).count() => None,
                times => Some(format!("request {} was answered {times} times", request.1)),
            }
        });
        // JSON-RPC answers a line that it cannot read under the id null.
        let is_stray = |answer: &&(u64, &Value)| {
            !answer.1.is_null() && !requests.iter().any(|request| pairs(request, answer))
        };
        let stray = answers
            .iter()
            .filter(is_stray)
            .map(|(_, id)| format!("the host answered {}, which nobody asked", brief(id, 120)));
        miscounted.chain(stray).take(COMPLAINTS_ABOUT_ANSWERS_MAX).collect()
    }

    /// A host may quote the prompt, say to get a title, so only the very same text counts.
    fn resending(&self) -> Option<String> {
        let carriers = self.evidence.journal.iter().filter_map(|entry: &Entry| match entry.from {
            Some(Side::Host) if matches(&self.protocol.prompt, &entry.json) => Some(&entry.json),
            None if entry.is("launch") => Some(entry.detail("command")),
            _ => None,
        });
        let mut sent = BTreeSet::new();
        let is_resent = carriers.flat_map(prompts_in).any(|text| !sent.insert(text));
        (is_resent && self.check.resending != Some(Strictness::Allowed))
            .then(|| "the prompt was sent twice".into())
    }

    fn leftovers(&self) -> Option<String> {
        let is_judged = self.habits.judges_leftovers(self.check);
        let names: BTreeSet<_> = self.evidence.leftovers.iter().map(name_of).collect();
        let names: Vec<_> = names.into_iter().take(3).collect();
        (is_judged && !names.is_empty()).then(|| format!("left running: {}", names.join(", ")))
    }
}

fn name_of(leftover: &Leftover) -> String {
    match leftover {
        Leftover::Provider => "the provider".into(),
        Leftover::ProvidersChild => "a child of the provider".into(),
        Leftover::Other(command) => quote(command),
    }
}

/// The distinct texts within a message that hold the prompt.
fn prompts_in(value: &Value) -> BTreeSet<&str> {
    parts(value).filter_map(Value::as_str).filter(|text| text.contains(PROMPT)).collect()
}
