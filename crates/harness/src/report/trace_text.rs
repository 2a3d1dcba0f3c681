//! What `--trace` prints: a whole run, or a whole exchange, as text.

use super::outcome::{Line, Outcome, Trace};
use crate::scenario::run::transcript;
use sessim_wire::text::plain;
use sessim_world::trace::EventKind;
use sessim_world::units::show_duration;

/// Empty if the result has neither.
pub fn trace(outcome: &Outcome) -> String {
    let spoken = |Line { ms, from, text }: &Line| format!("{ms:>7}ms  {:<9} {text}", from.to_string());
    let lines = outcome.trace.as_ref().map_or_else(|| outcome.exchange.iter().map(spoken).collect(), events);
    if lines.is_empty() {
        return String::new();
    }
    let which = match &outcome.trace {
        Some(trace) if outcome.runs > 1 && trace.failures.is_empty() => {
            format!(", the first of {} runs; --variant or --seed picks another", outcome.runs)
        }
        _ => outcome.variant.as_ref().map(|variant| format!(", {variant}")).unwrap_or_default(),
    };
    plain(&format!("\nThe trace of {}{which}:\n  {}\n\n", outcome.id, lines.join("\n  ")))
}

/// Each step, with the events that matter under it, and each failure where it came.
fn events(Trace { events, steps, failures, main, .. }: &Trace) -> Vec<String> {
    // Each has a time if it is an event.
    let mut lines = Vec::new();
    for (index, event) in events.iter().enumerate() {
        let mut failed = failures.iter().filter(|(at, _)| *at == index).peekable();
        match &event.kind {
            EventKind::Step { number } => {
                lines.extend(steps.get(*number).map(|step| (None, format!("- {step}"))))
            }
            EventKind::Phase { .. } => lines.push((None, format!("({})", transcript::summary(event)))),
            _ if transcript::matters(event, main) || failed.peek().is_some() => {
                lines.push((Some(show_duration(event.at)), transcript::summary(event)));
            }
            _ => {}
        }
        lines.extend(failed.map(|(_, message)| (None, format!("{:>9}  {message}", "FAILED"))));
    }
    // An event that comes again and again, such as a heartbeat, takes one line.
    let repeats =
        lines.chunk_by(|(at, text), (next_at, next)| at.is_some() && next_at.is_some() && text == next);
    let folded = repeats.map(|alike| match alike {
        [(Some(first), text), .., (Some(last), _)] => {
            format!("{first:>9}  {text}  ({} times, the last at {last})", alike.len())
        }
        [(Some(at), text)] => format!("{at:>9}  {text}"),
        _ => alike[0].1.clone(),
    });
    folded.collect()
}
