//! One event as the page draws it.

use serde::Serialize;
use serde_json::Value;
use std::collections::BTreeSet;
use std::ops::Not;

const LAST_EVENTS: usize = 5;

/// How a row is drawn.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Tone {
    #[default]
    Plain,
    Message,
    Reply,
    Error,
    Spawn,
    Signal,
    Exit,
    Fault,
    Hold,
    Release,
    Step,
    Phase,
}

#[derive(Default, Serialize)]
pub(super) struct Row {
    pub ms: u64,
    pub lane: usize,
    /// Where its arrow ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<usize>,
    pub kind: &'static str,
    pub tone: Tone,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actor: Option<String>,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub payload: Value,
    /// A read, a write or the like, which the story leaves out.
    #[serde(skip_serializing_if = "Not::not")]
    pub small: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub led: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

/// Marks the events that led to a failure.
///
/// Nearly every earlier event is a cause in some sense, so this keeps those that a reader asks about:
/// faults, holds, signals and exits, what the actors in the failure did, and the last few events.
pub(super) fn mark_lead_up(rows: &mut [Row]) {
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
