//! Judges a host from outside: by what the model was told, what the user got, and what was left running.

mod answers;
mod crash;
mod habits;
mod printed;
mod turn;

use std::collections::{BTreeMap, BTreeSet};

use sessim_harness::extend::{HostRule as Rule, Judged, Verdict};
use sessim_wire::redact::Redactor;
use sessim_wire::text::{cut, shorten};

use super::check::{Check, Conduct, Leftovers};
use super::evidence::{DaemonTrouble, Evidence, Leftover};
use super::plan::Plan;
use super::protocol::Protocol;
use super::target::HostUnderTest;
pub(super) use habits::Habits;
use turn::Turn;

pub(super) struct Complaint {
    pub rule: Rule,
    /// The place of the prompt that it is about.
    pub ask: Option<usize>,
    pub text: String,
}

/// What the judge has found so far.
#[derive(Default)]
pub(super) struct Ruling {
    pub complaints: Vec<Complaint>,
    pub counts: BTreeMap<String, Judged>,
    /// Why the check says nothing about this host.
    excuse: Option<String>,
}

impl Ruling {
    fn judge(&mut self, rule: Rule, ask: Option<usize>, complaints: impl IntoIterator<Item = String>) {
        self.counts.entry(rule.to_string()).or_default().judged += 1;
        self.complaints.extend(complaints.into_iter().map(|text| Complaint { rule, ask, text }));
    }

    fn excuse(&mut self, rule: Rule) {
        self.counts.entry(rule.to_string()).or_default().excused += 1;
    }
}

/// All that the judge reads.
#[derive(Clone, Copy)]
pub(super) struct Observed<'a> {
    pub host: &'a HostUnderTest,
    pub protocol: &'a Protocol,
    pub check: &'a Check,
    pub plan: &'a Plan,
    pub evidence: &'a Evidence,
    pub habits: &'a Habits,
}

pub(super) fn judges_leftovers(check: &Check, habits: &Habits) -> bool {
    check.leftovers.map_or(!habits.leaves_processes, |rule| rule != Leftovers::Allowed)
}

/// A daemon may keep a provider for each session, and a pool of this many.
const SPARE_PROVIDERS_MAX: usize = 8;
/// Of a longer text, only the ends are searched for secrets, since only they are shown.
const REDACTED_SIZE_MAX: usize = 64 << 10;

/// Shortens a text for a message. Secrets are removed first, since half of one would not be recognised.
pub(super) fn excerpt(text: &str, room: usize) -> String {
    match text.len() <= REDACTED_SIZE_MAX {
        true => cut(&Redactor::shared().text(text), room),
        false => {
            shorten(&Redactor::shared().text(&shorten(text, 2 * room, 2 * room)), room / 2, room / 2).into()
        }
    }
}

pub(super) fn quote(text: &str) -> String {
    format!("{:?}", excerpt(text.trim(), 120))
}

impl Observed<'_> {
    pub fn rule(self) -> (Verdict, String, Ruling) {
        let mut ruling = Ruling::default();
        if let Some(flood) = &self.evidence.flood {
            ruling.judge(Rule::Live, None, [flood.clone()]);
            return (Verdict::Fail, flood.clone(), ruling);
        }
        self.judge_daemon(&mut ruling);
        (0..self.evidence.calls.len()).for_each(|at| Turn::new(self, at).judge(&mut ruling));
        answers::judge(self, &mut ruling);
        if ruling.complaints.is_empty() || self.check.leftovers == Some(Leftovers::AfterAKill) {
            self.judge_leftovers(&mut ruling);
        }
        let mut said = Vec::from_iter(ruling.complaints.iter().map(|complaint| self.word(complaint)));
        let has_ended = self.evidence.calls.iter().all(|call| call.run.status.is_some());
        let verdict = match (ruling.excuse.clone(), self.unfired()) {
            (Some(excuse), _) => return (Verdict::Skip, excuse, ruling),
            (_, Some(Some(excuse))) if has_ended => return (Verdict::Skip, excuse, ruling),
            (_, Some(_)) => {
                said.insert(0, "the fault never fired".into());
                Verdict::Inconclusive
            }
            _ if said.is_empty() => Verdict::Pass,
            _ => Verdict::Fail,
        };
        (verdict, said.join("; "), ruling)
    }

    fn word(self, Complaint { ask, text, .. }: &Complaint) -> String {
        let whose = match ask.map(|at| (at, &self.plan.asks[at])) {
            Some((_, ask)) if ask.is_follow_up => "for the next prompt, ".to_owned(),
            Some((at, _)) if self.plan.asks.iter().filter(|ask| !ask.is_follow_up).count() > 1 => {
                format!("for prompt {}, ", at + 1)
            }
            _ => String::new(),
        };
        format!("{whose}{text}")
    }

    /// If a fault that the check is about never fired: the reason why a sound host may have given it no chance, if
    /// there is one.
    fn unfired(self) -> Option<Option<String>> {
        let twists = self.plan.asks.iter().take(self.evidence.calls.len()).flat_map(|ask| &ask.twists);
        let mut faults = twists.filter(|twist| twist.is_own).flat_map(|twist| &twist.faults);
        let unfired = faults.find(|fault| !fault.optional && self.evidence.firing(&fault.name).is_none());
        unfired.map(|fault| fault.excuse.clone())
    }

    /// The signals of which the provider died.
    fn providers_signals(&self) -> Vec<&str> {
        let exits = self.evidence.journal.iter().filter(|entry| entry.is("exit"));
        exits.filter_map(|entry| entry.detail("signal").as_str()).collect()
    }

    fn judge_daemon(self, ruling: &mut Ruling) {
        let (Some(trouble), Some(daemon)) = (&self.evidence.daemon_trouble, &self.evidence.daemon) else {
            return;
        };
        let crash = crash::crash(daemon, &self.providers_signals());
        let mut twists = self.plan.asks[0].twists.iter();
        match (trouble, crash) {
            (_, Some(how)) => ruling.judge(Rule::Honest, None, [format!("the daemon crashed: {how}")]),
            (DaemonTrouble::DidNotStart(_), _) if twists.any(|twist| twist.conduct == Conduct::Broken) => {
                ruling.excuse = Some("the daemon does not start with a provider that is broken".into());
            }
            (DaemonTrouble::DidNotStart(why), _) => ruling.judge(Rule::Live, None, [why.clone()]),
            (DaemonTrouble::DidNotRestart(why), _) => {
                ruling.judge(Rule::Lasting, None, [format!("the host could not be started again: {why}")]);
            }
            (DaemonTrouble::Ended, _) => {
                let ending = daemon.status.map(|status| format!("the daemon ended with {status}"));
                ruling.judge(Rule::Live, None, ending);
            }
        }
    }

    fn judge_leftovers(self, ruling: &mut Ruling) {
        let Evidence { leftovers, calls, .. } = self.evidence;
        let (kept, sessions) = (
            self.evidence.providers_kept,
            BTreeSet::from_iter(self.plan.asks.iter().map(|ask| &ask.session)),
        );
        if kept > sessions.len() + SPARE_PROVIDERS_MAX {
            ruling.judge(
                Rule::Live,
                None,
                [format!("the daemon keeps {kept} providers after {} prompts", calls.len())],
            );
        }
        let has_provider = leftovers.iter().any(|leftover| matches!(leftover, Leftover::Provider));
        if self.check.leftovers == Some(Leftovers::AfterAKill)
            && (has_provider || calls.iter().any(|call| call.run.status.is_none()))
        {
            ruling.excuse = Some("the host never kills its provider".into());
        } else if !judges_leftovers(self.check, self.habits) {
            ruling.excuse(Rule::Live);
        } else {
            let names = BTreeSet::from_iter(leftovers.iter().map(|leftover| match leftover {
                Leftover::Provider => "the provider".into(),
                Leftover::ProvidersChild => "a child of the provider".into(),
                Leftover::Other(command) => quote(command),
            }));
            let names = Vec::from_iter(names.into_iter().take(3)).join(", ");
            ruling.judge(Rule::Live, None, (!names.is_empty()).then(|| format!("left running: {names}")));
        }
    }
}
