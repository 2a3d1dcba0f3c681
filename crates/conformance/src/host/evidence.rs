//! What one run of a host left to judge it by.

use super::process::Finished;
use crate::interposer::journal::Entry;
use std::ops::Range;
use std::time::Duration;

#[derive(Default)]
pub(super) struct Evidence {
    /// One for each prompt that was sent, in the plan's order.
    pub calls: Vec<Call>,
    /// The daemon's latest run.
    pub daemon: Option<Finished>,
    pub daemon_trouble: Option<DaemonTrouble>,
    pub journal: Vec<Entry>,
    /// Each conversation that the model was asked to go on with: the user's messages, oldest first.
    pub conversations: Vec<Vec<String>>,
    /// The processes that outlived the host.
    pub leftovers: Vec<Leftover>,
    /// How many providers a daemon was still keeping after the last prompt.
    pub providers_kept: usize,
    /// Which limit the host passed. The run ended there.
    pub flood: Option<String>,
    /// How long the machine kept the host waiting.
    pub lost: Duration,
    pub simulation: Option<Simulation>,
}

/// What only a simulated run has.
pub(super) struct Simulation {
    pub seed: u64,
    pub digest: u64,
    pub elapsed: Duration,
    /// Where the seed had the host killed, or the power fail.
    pub early_crash: Option<String>,
}

/// One run of the user's command.
#[derive(Default)]
pub(super) struct Call {
    pub run: Finished,
    /// Its part of the journal.
    pub entries: Range<usize>,
    /// How long it was given, and how much of that it took.
    pub allowed: Duration,
    pub took: Duration,
    pub disturbance: Option<Disturbance>,
    /// Whether the model stopped work on it when it was cancelled.
    pub stopped: bool,
}

/// What the check did to a command while it ran.
#[derive(Clone, Copy)]
pub(super) enum Disturbance {
    Cancelled,
    HostStopped,
}

pub(super) enum DaemonTrouble {
    /// With the reason.
    DidNotStart(String),
    DidNotRestart(String),
    /// It ended although nobody had stopped it.
    Ended,
}

#[derive(Clone)]
pub(super) enum Leftover {
    /// Either process of a stand-in: the interposer or the bare fake.
    Provider,
    /// What the fault `leave-child` started.
    ProvidersChild,
    /// Something of the host's own, by its command line.
    Other(String),
}

impl Evidence {
    /// The first time that the rule with this name fired, as a place in the journal.
    pub fn firing(&self, name: &str) -> Option<usize> {
        self.journal.iter().position(|entry| entry.is("fault") && *entry.detail("name") == name)
    }

    /// The conversations in which the model got this question.
    pub fn conversations_with(&self, question: &str) -> impl Iterator<Item = &Vec<String>> {
        self.conversations.iter().filter(move |messages| messages.iter().any(|text| text.contains(question)))
    }

    pub fn was_heard(&self, question: &str) -> bool {
        self.conversations_with(question).next().is_some()
    }
}

/// Whether a journal entry is the firing of a rule that has an action. Rules without one only watch for a message.
pub(super) fn is_an_action(entry: &Entry) -> bool {
    entry.is("fault") && *entry.detail("does") != ""
}
