//! Judges a host from outside: by what it printed, what it sent and what it left running.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sessim_world::units::show_duration;

use super::catalog::{Check, Conduct, Ending, Kind, Protocol, Strictness};
use super::process::{Finished, OUTPUT_SIZE_MAX};
use super::trial::{Evidence, LATER_REPLY, PROMPT};
use crate::conformance::interposer::Side;
use crate::conformance::interposer::journal::Entry;
use crate::scenario::pattern::matches;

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
}

pub(super) struct Judge<'a> {
    pub protocol: &'a Protocol,
    pub check: &'a Check,
    pub evidence: &'a Evidence,
    pub habits: Habits,
    pub timeout: Duration,
}

impl Judge<'_> {
    /// Everything the host did wrong.
    pub fn complaints(&self) -> Vec<String> {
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
            _ if run.flooded => format!("the host printed more than {} MiB", OUTPUT_SIZE_MAX >> 20),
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
            .map(|(_, id)| format!("the host answered {id}, which nobody asked"));
        miscounted.chain(stray).collect()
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
        let is_judged =
            self.check.leftovers.map_or(!self.habits.leaves_processes, |rule| rule == Strictness::Judged);
        let commands: Vec<_> =
            self.evidence.leftovers.iter().take(3).map(|command| name_of(command)).collect();
        (is_judged && !commands.is_empty()).then(|| format!("left running: {}", commands.join(", ")))
    }
}

fn name_of(command: &str) -> String {
    match command {
        _ if command.contains(" fake launch ") => "the provider".into(),
        _ if command.contains(" --bare-launch ") || command.starts_with("sleep ") => {
            "a child of the provider".into()
        }
        _ => quote(command),
    }
}

fn prompts_in(value: &Value) -> BTreeSet<&str> {
    match value {
        Value::String(text) if text.contains(PROMPT) => [text.as_str()].into(),
        Value::Array(items) => items.iter().flat_map(prompts_in).collect(),
        Value::Object(members) => members.values().flat_map(prompts_in).collect(),
        _ => BTreeSet::new(),
    }
}

/// The start and end of a text that has more than `limit` characters.
pub(super) fn abridge(text: &str, limit: usize) -> String {
    let head = text.char_indices().nth(limit * 2 / 3).map_or(text.len(), |(at, _)| at);
    let tail = text.char_indices().rev().nth(limit / 3).map_or(0, |(at, _)| at);
    if tail <= head {
        text.to_owned()
    } else {
        format!("{} … {} ({} bytes)", &text[..head], &text[tail..], text.len())
    }
}

fn quote(text: &str) -> String {
    format!("{:?}", abridge(text.trim(), 120))
}

pub(super) fn quote_stderr(run: &Finished) -> String {
    match run.stderr.trim() {
        "" => String::new(),
        said => format!("; its stderr: {:?}", abridge(said, 450)),
    }
}
