//! Finds the turn of a recorded session that a conversation has come to.
//!
//! It goes by the conversation, since a host may start its provider anew for each prompt.

use super::talk::Message;
use crate::turn::Turn;

/// A shorter prompt may be within any other by chance.
const DISTINCT_LENGTH: usize = 8;

/// `played` is how many turns have been played before this one, in any session. Gives `None` once the
/// session is over.
pub(super) fn next_turn<'a>(turns: &'a [Turn], messages: &[Message], played: usize) -> Option<&'a Turn> {
    let turns = Vec::from_iter(turns.iter().filter(|turn| turn.session.is_some()));
    let prompts = Vec::from_iter(messages.iter().filter_map(|message| match message {
        // Claude Code notes an interrupt in the user's name.
        Message::User(text) if !text.starts_with("[Request interrupted") => Some(text.trim()),
        _ => None,
    }));
    let first = played.saturating_sub(prompts.len().checked_sub(1)?).checked_rem(turns.len())?;
    let (mut next, mut found) = (Some(first), None);
    for prompt in prompts {
        let recorded = |at: usize| turns[at].prompt.as_deref().map(str::trim);
        let from_here = || (0..turns.len()).map(|step| (next.unwrap_or(0) + step) % turns.len());
        let is_within = |text: &str| text.len() >= DISTINCT_LENGTH && prompt.contains(text);
        found = (next.filter(|at| recorded(*at).is_none()))
            .or_else(|| from_here().find(|at| recorded(*at) == Some(prompt)))
            .or_else(|| from_here().find(|at| recorded(*at).is_some_and(is_within)))
            .or(next);
        next = found
            .and_then(|at| (at + 1..turns.len()).find(|later| turns[*later].session == turns[at].session));
    }
    found.map(|at| turns[at])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_prompt_takes_its_own_turn_or_else_the_next_of_its_session() {
        let written = [("a", "go on"), ("b", "Is it raining?"), ("a", "go on"), ("b", "ok"), ("a", "stop")];
        let turns = written.map(|(session, prompt)| {
            serde_json::from_value::<Turn>(json!({ "session": session, "prompt": prompt, "do": [] })).unwrap()
        });
        for (prompts, played, wanted) in [
            (&["go on"][..], 0, Some(0)),
            (&["go on", "go on"], 1, Some(2)),
            (&["go on", "[Request interrupted by user]", "other"], 1, Some(2)),
            (&["Be brief. Is it raining?", "other"], 0, Some(3)),
            (&["other"], 1, Some(1)),
            (&["look"], 5, Some(0)),
            (&["Is it raining?", "ok", "other"], 2, None),
        ] {
            let messages = Vec::from_iter(prompts.iter().map(|text| Message::User((*text).into())));
            let found = next_turn(&turns, &messages, played);
            assert_eq!(turns.iter().position(|turn| found.is_some_and(|it| std::ptr::eq(it, turn))), wanted);
        }
    }
}
