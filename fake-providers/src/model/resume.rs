//! Finds how far into a script's plain turns a conversation has come in earlier launches.
//!
//! It goes by what the model said, since each launch may have a script of its own.

use super::providers::is_providers;
use super::talk::Message;
use crate::turn::{Act, Turn};

/// How many of the plain turns to pass over, given the messages before the latest prompt.
pub(super) fn plain_turns_played(turns: &[Turn], earlier: &[Message]) -> usize {
    let plain = Vec::from_iter(turns.iter().filter(|turn| turn.is_plain()));
    let mut played = 0;
    for (at, message) in earlier.iter().enumerate() {
        let is_plain = |text: &&str| !is_providers(text) && !turns.iter().any(|turn| turn.is_chosen_by(text));
        let Some(prompt) = message.users_text().filter(is_plain) else { continue };
        let rest = earlier[at + 1..].iter();
        let mut reply = rest.take_while(|message| message.users_text().is_none_or(is_providers));
        let said = reply.find_map(|message| match message {
            Message::Assistant(text) => Some(text.as_str()),
            _ => None,
        });
        let left = &plain[played..];
        let found = said.and_then(|said| left.iter().position(|turn| begins_like(turn, prompt, said)));
        played +=
            found.map_or(usize::from(left.first().is_some_and(|turn| may_leave_no_words(turn))), |at| at + 1);
    }
    played
}

/// Whether `said` may be the turn's first message, or as much of it as was stored.
fn begins_like(turn: &Turn, prompt: &str, said: &str) -> bool {
    let mut words = String::new();
    for act in &turn.acts {
        match act {
            Act::Say(text) | Act::Stream { text, .. } => words += text,
            Act::Echo => words += prompt,
            Act::EchoResult | Act::ListAttachments => {
                return words.trim().starts_with(said.trim()) || said.starts_with(&words);
            }
            _ => {}
        }
    }
    words.trim().starts_with(said.trim())
}

/// A provider may store nothing of such a turn, or an error of its own.
fn may_leave_no_words(turn: &Turn) -> bool {
    let speaks = |act: &Act| {
        matches!(act, Act::Say(_) | Act::Stream { .. } | Act::Echo | Act::EchoResult | Act::ListAttachments)
    };
    let ends_early = |act: &Act| match act {
        Act::Stall | Act::Fail(_) | Act::CutOff | Act::Overflow | Act::End(_) => true,
        Act::Stop(stop) => *stop != crate::turn::Stop::End,
        _ => false,
    };
    !turn.acts.iter().any(speaks) || turn.acts.iter().any(ends_early)
}
