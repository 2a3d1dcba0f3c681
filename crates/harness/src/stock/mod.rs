//! The stock invariants. Each judges a case only if the subject could have got it right, and otherwise
//! counts it as excused.

mod answers;
mod history;
mod leftovers;
mod prompts;
mod reply;
mod ruling;

pub(crate) use history::CLOCK_NOTE;
pub(crate) use leftovers::TASKS_NOTE;

use crate::Subject;
use crate::host_rule::HostRule;
use crate::report::Totals;
use crate::subject::stock::NO_PANIC;
use history::History;
use ruling::Ruling;
use sessim_world::trace::Event;

/// Fewer runs may all lose their provider before it gets a prompt.
const RUNS_TO_REACH_A_MODEL: u64 = 20;

/// Judges a simulated run.
pub(crate) fn judge(subject: &Subject, events: &[Event]) -> Ruling {
    let mut ruling = Ruling::new(subject.stock.in_force().map(|(name, ..)| name));
    if !subject.stock.is_declined {
        let history = History::read(subject, events);
        // A panic ends the run, and is reported as its failure.
        ruling.judge(NO_PANIC, 0, None);
        answers::judge(&history, &mut ruling);
        prompts::judge(&history, &mut ruling);
        leftovers::judge(&history, &mut ruling);
    }
    ruling
}

/// Why an exploration that found nothing says nothing about the subject, if that is so.
pub fn why_unjudged(subject: &Subject, totals: &Totals) -> Option<&'static str> {
    let count = |rule: HostRule| totals.judged.get(&rule.to_string()).map(|counts| counts.judged);
    if count(HostRule::Faithful).or(count(HostRule::Honest)) == Some(0)
        && totals.runs >= RUNS_TO_REACH_A_MODEL
    {
        return Some(
            "nothing was judged of the prompts: none reached a fake's model and came back. \
             Give the subject its provider, and see that it starts that by its name on PATH",
        );
    }
    let has_judged = totals.judged.iter().any(|(rule, counts)| rule != NO_PANIC && counts.judged > 0);
    (totals.runs > 0 && subject.invariants.is_empty() && !has_judged)
        .then_some("nothing was judged: the subject has no invariant, and no stock invariant had a case")
}
