//! The provider's side of one run of a host: the stand-in's rules, its journal and its model's log.

use serde::Deserialize;
use serde_json::{Value, json};

use super::check::StopSignal;
use super::ground::Ground;
use crate::interposer::journal::Entry;

/// Steers the launches of the stand-in, and remembers what they have been told.
#[derive(Default)]
pub(super) struct Steering {
    /// The first instruction that each launch gets.
    greeting: Value,
    /// How often rules have been given. Each launch notes that number in the journal once it has them.
    armings: u64,
}

impl Steering {
    /// Replaces the rules of every launch, also of those to come.
    pub fn arm(&mut self, ground: &mut dyn Ground, rules: Vec<Value>) {
        self.armings += 1;
        self.greeting =
            json!({ "heal": true, "faults": rules, "do": [], "note": self.armings, "start": true });
        ground.instruct(&self.greeting, &self.greeting);
    }

    pub fn is_armed(&self, ground: &dyn Ground) -> bool {
        let is_noted = |entry: &&Entry| entry.is("note") && *entry.detail("note") == self.armings;
        ground.journal().iter().filter(is_noted).count() >= ground.steered_launches()
    }

    /// Ends a pause, for launches to come as well.
    pub fn release(&mut self, ground: &mut dyn Ground, pause: String) {
        let action = json!({ "release": pause });
        self.greeting["do"].as_array_mut().into_iter().for_each(|actions| actions.push(action.clone()));
        ground.instruct(&json!({ "do": action }), &self.greeting);
    }
}

impl dyn Ground + '_ {
    /// Whether the host has closed the input of a launch, or signalled one, that is still there.
    pub fn is_being_stopped(&self) -> bool {
        self.journal().iter().any(|entry| entry.is("end-of-input") || entry.is("signal"))
            && self.steered_launches() > 0
    }

    /// How many launches are running that the host has not begun to stop.
    pub fn launches_in_use(&self) -> usize {
        let entries = self.journal();
        let is_stopping =
            |entry: &Entry| ["end-of-input", "signal", "exit"].iter().any(|event| entry.is(event));
        let is_in_use = |launch: &&Entry| {
            !entries.iter().any(|entry| entry.launch == launch.launch && is_stopping(entry))
        };
        let launches = entries.iter().filter(|entry| entry.is("launch")).filter(is_in_use);
        launches.filter_map(Entry::pid).filter(|pid| self.is_alive(*pid)).count()
    }

    /// Says whether any was running.
    pub fn kill_launches(&self) -> bool {
        let pids = self.journal().iter().filter(|entry| entry.is("launch")).filter_map(Entry::pid);
        pids.filter(|pid| self.is_alive(*pid) && self.signal_pid(*pid, StopSignal::Kill)).count() > 0
    }

    /// The first thing that a fake was asked for and lacks, in its own words.
    pub fn unimplemented(&self) -> Option<String> {
        let entry = self.model_log().iter().find(|entry| entry.is(sessim_fakes::unimplemented::EVENT))?;
        entry.detail("message").as_str().map(str::to_owned)
    }

    pub fn has_stalled(&self, question: &str) -> bool {
        self.about(question).any(|entry| entry.is("stalled"))
    }

    /// Whether the model's reply to this question was dropped, or went with its process.
    pub fn has_given_up(&self, question: &str) -> bool {
        let mut working = self.about(question).filter(|entry| entry.is("asked")).filter_map(Entry::pid);
        self.about(question).any(|entry| entry.is("dropped")) || working.all(|pid| !self.is_alive(pid))
    }

    fn about(&self, question: &str) -> impl Iterator<Item = &Entry> {
        let is_about =
            move |entry: &&Entry| entry.detail("prompt").as_str().is_some_and(|it| it.contains(question));
        self.model_log().iter().filter(is_about)
    }

    pub fn conversations(&self) -> Vec<Vec<String>> {
        let asked = self.model_log().iter().filter(|entry| entry.is("asked"));
        asked.filter_map(|entry| Vec::deserialize(entry.detail("conversation")).ok()).collect()
    }
}
