//! How a host behaves when nothing goes wrong. A habit is reported once, and not by every check.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::printed::Printed;
use crate::host::check::Habit;
use crate::host::envelope::Events;
use crate::host::evidence::Evidence;
use crate::host::plan::Plan;
use crate::host::protocol::Protocol;

/// How much of each end of a reply is enough to know it by.
const END_LENGTH: usize = 12;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::host) struct Habits {
    pub(super) bad: Vec<Habit>,
    /// How often it prints the reply, or a part of it.
    pub(super) copies: usize,
    /// What it prints in front of the reply.
    pub(super) label: String,
    /// All that it printed, in lower case.
    pub(super) usual_output: String,
    pub leaves_processes: bool,
    /// The words for messages that never came, since the host does not use that feature.
    pub unused: Vec<String>,
    pub events: Events,
    pub takes: Duration,
}

/// The start and the end of a reply that is long enough.
pub(super) fn ends(reply: &str) -> impl Iterator<Item = &str> {
    let reply = reply.trim();
    let tail = reply.floor_char_boundary(reply.len().saturating_sub(END_LENGTH));
    let ends = [&reply[..reply.floor_char_boundary(END_LENGTH)], &reply[tail..]];
    ends.into_iter().map(str::trim).filter(|end| reply.len() >= 2 * END_LENGTH && end.len() > END_LENGTH / 2)
}

impl Habits {
    /// From the plain exchange.
    pub fn of(protocol: &Protocol, plan: &Plan, evidence: &Evidence) -> Self {
        let (ask, Some(call)) = (&plan.asks[0], evidence.calls.first().filter(|_| evidence.flood.is_none()))
        else {
            return Self::default();
        };
        let printed = Printed::new(&call.run.stdout);
        let label = printed.label_of(&ask.reply, &[&ask.question]);
        let repeats =
            |messages: &Vec<String>| messages.iter().any(|text| text.matches(&ask.question).count() > 1);
        let bad = [
            (Habit::RepeatsTheReply, printed.copies(&ask.reply) > 1),
            (Habit::RepeatsThePrompt, evidence.conversations.iter().any(repeats)),
            (Habit::EchoesThePrompt, !printed.passed_off(&[&ask.reply], &[&ask.question], &label).is_empty()),
        ];
        Self {
            bad: bad.into_iter().filter_map(|(habit, has_it)| has_it.then_some(habit)).collect(),
            copies: ends(&ask.reply).map(|end| printed.copies(end)).max().unwrap_or(1).max(1),
            label,
            usual_output: sessim_wire::text::cut(&format!("{} {}", call.run.stdout, call.run.stderr), 4000)
                .to_lowercase(),
            leaves_processes: !evidence.leftovers.is_empty(),
            unused: protocol.unused.keys().filter(|word| evidence.firing(word).is_none()).cloned().collect(),
            events: Events::in_journal(&evidence.journal),
            takes: call.took,
        }
    }
}
