//! Tells the requests that a provider makes for itself from the turns of a conversation.

use super::api::ApiRequest;
use super::fit::sample;
use super::providers::{is_chore, summary_for};
use super::talk::{Message, prompt_at};

pub(crate) const TITLE: &str = "A session";

/// The answer to a request for a title or the like, if this is one.
pub(super) fn answer(asked: &ApiRequest) -> Option<String> {
    let schema = &asked.reply_schema;
    let wants_only_a_title = schema["properties"].as_object().is_some_and(|keys| keys.keys().eq(["title"]));
    let mut texts = std::iter::once(asked.instructions.as_str()).chain(latest_words(&asked.ask.messages));
    let is_one = (asked.ask.tools.is_empty() && (wants_only_a_title || asks_for_title(&asked.instructions)))
        || ((asked.ask.tools.is_empty() || schema.is_object()) && texts.any(is_chore));
    is_one.then(|| if schema.is_object() { sample(schema, TITLE).to_string() } else { TITLE.to_owned() })
}

/// The summary, if that is what is asked for.
pub(super) fn summary(asked: &ApiRequest) -> Option<&'static str> {
    latest_words(&asked.ask.messages).and_then(summary_for).or_else(|| summary_for(&asked.instructions))
}

fn latest_words(messages: &[Message]) -> Option<&str> {
    let mut latest = (0..messages.len()).rev().take_while(|at| messages[*at].is_from_user());
    latest.find_map(|at| prompt_at(messages, at))
}

/// Whether one of the first sentences tells the model to make a title for a conversation.
fn asks_for_title(instructions: &str) -> bool {
    const VERBS: &str = "generate create write produce suggest give make provide choose come";
    const TITLED: &str = "conversation session thread chat message prompt request";
    const SEQUELS: &str = "for of from to that which based in with describing summarizing";
    let is_among = |names: &str, word: &str| {
        names.split(' ').any(|name| name == word || Some(name) == word.strip_suffix('s'))
    };
    let sentences = instructions.split(['.', '\n', '!', '?']).filter(|sentence| !sentence.trim().is_empty());
    sentences.take(3).any(|sentence| {
        let words = sentence.to_lowercase();
        let words = Vec::from_iter(words.split(|letter: char| !letter.is_alphanumeric()));
        let Some(title) = words.iter().position(|word| is_among("title", word)) else { return false };
        let (before, after) = (&words[..title], &words[title + 1..]);
        // It is neither "a title slide", nor "a chat bot" that gives titles of songs.
        let is_whole = after.first().is_none_or(|next| next.is_empty() || is_among(SEQUELS, next));
        let names_it = |pair: &[&str]| is_among("this the following", pair[0]) && is_among(TITLED, pair[1]);
        let is_of_code = after.iter().any(|word| is_among("pull merge commit", word));
        let is_of_a_conversation = before.windows(2).any(names_it)
            || (!is_of_code && before.last().into_iter().chain(after).any(|word| is_among(TITLED, word)));
        let is_generator = after.first() == Some(&"generator")
            && before.last().is_none_or(|word| is_among("a the", word) || is_among(TITLED, word));
        is_generator || (before.iter().any(|word| is_among(VERBS, word)) && is_whole && is_of_a_conversation)
    })
}
