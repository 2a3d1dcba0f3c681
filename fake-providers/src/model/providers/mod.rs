//! What the model must know of each provider: its tools, and what it writes in the user's name.
//!
//! A request does not say who sent it, so all the tables apply to each.

mod claude;
mod codex;
mod gemini;
mod opencode;
mod opencode2;
mod others;

use serde_json::Value;

use crate::turn::Question;

/// What an act needs a tool for.
#[derive(Clone, Copy)]
pub(super) enum Need<'a> {
    Shell(&'a str),
    Background(&'a str),
    Read(&'a str),
    Write { path: &'a str, text: &'a str },
    Ask(&'a Question),
    Subagent(&'a str),
}

/// Makes a call's input from the result of an earlier call.
pub(super) type FromResult = fn(&str) -> Value;

/// One provider's way to meet a need.
pub(super) struct Way {
    pub tool: &'static str,
    pub input: Value,
    /// Another tool that must be on offer.
    beside: Option<&'static str>,
    /// A second call, in the next reply.
    pub then: Option<(&'static str, FromResult)>,
}

impl Way {
    fn new(tool: &'static str, input: Value) -> Self {
        Self { tool, input, beside: None, then: None }
    }
}

struct Provider {
    /// The best comes first.
    ways: fn(Need) -> Vec<Way>,
    /// How its notes to the model begin. They are no prompts.
    asides: &'static [&'static str],
    /// Words in its request to sum up a conversation, and an answer that it accepts.
    summary_requests: &'static [&'static str],
    summary: &'static str,
    /// How the message begins that follows a summary, or holds it.
    resumptions: &'static [&'static str],
    /// Words in a message with which it starts a turn by itself.
    wake_ups: &'static [&'static str],
    /// Words in its other requests that are no turns, such as for a title.
    chores: &'static [&'static str],
}

/// What the model answers when it is asked to sum up a conversation.
pub(crate) const SUMMARY: &str = "A summary of the conversation so far.";
/// How a fake asks for that.
pub(super) const SUMMARY_REQUEST: &str = "Sum up this conversation for sessim's fake.";

const PLAIN: Provider = Provider {
    ways: |_| Vec::new(),
    asides: &[],
    summary_requests: &[],
    summary: SUMMARY,
    resumptions: &[],
    wake_ups: &[],
    chores: &[],
};

static ALL: [Provider; 6] = [
    codex::PROVIDER,
    opencode2::PROVIDER,
    opencode::PROVIDER,
    claude::PROVIDER,
    gemini::PROVIDER,
    others::PROVIDER,
];

pub(super) fn ways(need: Need<'_>) -> impl Iterator<Item = Way> {
    ALL.iter().flat_map(move |provider| (provider.ways)(need))
}

/// The first way whose tool is on offer. With none it is a call that the provider will refuse.
pub(super) fn way(need: Need, offered: &[String]) -> Way {
    let is_offered = |name: &str| offered.iter().any(|tool| tool == name);
    ways(need)
        .find(|way| is_offered(way.tool) && way.beside.is_none_or(is_offered))
        .unwrap_or_else(|| others::by_act(need))
}

/// Whether a known provider writes this in the user's name.
pub(super) fn is_providers(text: &str) -> bool {
    let starts = ALL.iter().flat_map(|provider| [provider.asides, provider.resumptions, provider.wake_ups]);
    starts.flatten().any(|start| text.trim_start().starts_with(start))
}

pub(super) fn is_resumption(text: &str) -> bool {
    ALL.iter().flat_map(|provider| provider.resumptions).any(|start| text.trim_start().starts_with(start))
}

pub(super) fn is_wake_up(text: &str) -> bool {
    ALL.iter().flat_map(|provider| provider.wake_ups).any(|words| text.contains(words))
}

pub(super) fn is_chore(text: &str) -> bool {
    ALL.iter().flat_map(|provider| provider.chores).any(|words| text.contains(words))
}

/// The summary, if `text` asks for one.
pub(super) fn summary_for(text: &str) -> Option<&'static str> {
    let asker =
        ALL.iter().find(|provider| provider.summary_requests.iter().any(|words| text.contains(words)));
    asker.map(|provider| provider.summary)
}

/// A question's options, as most tools take them.
fn labelled(question: &Question) -> Value {
    question.options.iter().map(|label| serde_json::json!({ "label": label, "description": label })).collect()
}

/// For a shell tool that cannot leave a command running by itself.
fn detached(command: &str) -> String {
    format!("({command}) >/dev/null 2>&1 &")
}
