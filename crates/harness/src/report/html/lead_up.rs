//! Which events led to a failure.
//!
//! Nearly every earlier event is a cause in the strict sense, so this picks what a reader would:
//! what was done to the run, what the actors in the failure did, and the last few events.

use super::timeline::{Row, Tone};
use std::collections::BTreeSet;

const LAST_EVENTS: usize = 5;

pub(super) fn mark(rows: &mut [Row]) {
    let Some(first) = rows.iter().position(|row| row.failure.is_some()) else { return };
    let words = |text: &str| -> Vec<String> {
        text.split(|c: char| !c.is_alphanumeric() && !"#-_".contains(c)).map(str::to_owned).collect()
    };
    let named = rows.iter().filter_map(|row| row.failure.as_deref()).flat_map(words);
    let struck = rows[..=first].iter().filter(|row| row.failure.is_some() || row.tone == Tone::Hold);
    let actors: BTreeSet<String> = named.chain(struck.filter_map(|row| row.actor.clone())).collect();
    let story = rows[..=first].iter_mut().rev().filter(|row| !row.small && row.tone != Tone::Step);
    for (age, row) in story.enumerate() {
        row.led = age <= LAST_EVENTS
            || matches!(row.tone, Tone::Fault | Tone::Hold | Tone::Release | Tone::Signal | Tone::Exit)
            || row.actor.as_ref().is_some_and(|actor| actors.contains(actor));
    }
}
