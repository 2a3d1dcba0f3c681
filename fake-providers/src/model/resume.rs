//! Finds how far into a script's plain turns a conversation has come in earlier launches.
//!
//! It goes by what the model said, since each launch may have a script of its own.

use super::providers::is_resumption;
use super::talk::{Message, prompt_at};
use crate::turn::{Act, Stop, Turn};

/// How many of the plain turns to pass over, given the messages before the latest prompt.
pub(super) fn plain_turns_played(turns: &[Turn], earlier: &[Message]) -> usize {
    let plain = Vec::from_iter(turns.iter().filter(|turn| turn.is_plain()));
    let mut played = 0;
    for (at, message) in earlier.iter().enumerate() {
        let Some(prompt) = message.users_text() else { continue };
        let mut reply = (at + 1..earlier.len()).take_while(|at| prompt_at(earlier, *at).is_none());
        let said = reply.find_map(|at| match &earlier[at] {
            Message::Assistant(text) => Some(text.trim()),
            _ => None,
        });
        let left = &plain[played..];
        let place = if is_resumption(prompt) {
            // It stands for the turns up to one that filled the context, whose last words may follow it.
            let goes_on = |turn: &&Turn| said.is_some_and(|said| words(turn, prompt).0.contains(said));
            let is_only_cause = !turns.iter().any(|turn| !turn.is_plain() && fills_the_context(turn));
            (left.iter().position(|turn| fills_the_context(turn) && goes_on(turn)))
                .or_else(|| left.iter().position(|turn| is_only_cause && fills_the_context(turn)))
        } else if prompt_at(earlier, at).is_none() || turns.iter().any(|turn| turn.is_chosen_by(prompt)) {
            None
        } else {
            let found = said.and_then(|said| left.iter().position(|turn| begins_like(turn, prompt, said)));
            found.or_else(|| left.first().filter(|turn| may_leave_no_words(turn)).map(|_| 0))
        };
        played += place.map_or(0, |place| place + 1);
    }
    played
}

/// What the turn says as far as the script tells, and whether more follows.
fn words(turn: &Turn, prompt: &str) -> (String, bool) {
    let mut words = String::new();
    for act in &turn.acts {
        match act {
            Act::Say(text) | Act::Stream { text, .. } => words += text,
            Act::Echo => words += prompt,
            Act::EchoResult | Act::ListAttachments => return (words, true),
            _ => {}
        }
    }
    (words, false)
}

/// Whether `said` may be the turn's first message, or as much of it as was stored.
fn begins_like(turn: &Turn, prompt: &str, said: &str) -> bool {
    let (words, has_more) = words(turn, prompt);
    words.trim().starts_with(said) || (has_more && said.starts_with(words.trim()))
}

fn fills_the_context(turn: &Turn) -> bool {
    turn.acts.iter().any(|act| matches!(act, Act::Compact | Act::Overflow))
}

/// A provider may store nothing of such a turn, or an error of its own.
fn may_leave_no_words(turn: &Turn) -> bool {
    let ends_early = |act: &Act| match act {
        Act::Stall | Act::Fail(_) | Act::CutOff | Act::Overflow | Act::End(_) => true,
        Act::Stop(stop) => *stop != Stop::End,
        _ => false,
    };
    turn.acts.iter().any(ends_early) || words(turn, "a prompt") == (String::new(), false)
}
