//! Writes a conversation as the turns of a fake's script, without its secrets.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use sessim_wire::json_text::decode;
use sessim_wire::redact::Redactor;

use super::conversation::{Ending, Item, Tool, Turn, Voice};

/// Whether it is a turn at all, and not the mere start of one, or a provider's note to itself.
pub(super) fn counts(turn: &Turn) -> bool {
    turn.is_answered()
        || turn.has_started
        || turn.ending.as_ref().is_some_and(|ending| *ending != Ending::Completed)
        || (!turn.is_optional && (turn.prompt.is_some() || turn.is_over))
}

/// `fake` names the protocol whose words the turns have.
pub(super) fn write(mut turns: Vec<Turn>, fake: &str, redactor: &Redactor) -> Vec<Value> {
    // A secret that only a message's pieces together show may be echoed in an earlier turn.
    turns
        .iter()
        .flat_map(messages)
        .filter(|(places, _)| places.len() > 1)
        .for_each(|(_, whole)| drop(redactor.text(&whole)));
    let mut names = BTreeMap::new();
    let write = |turn: &mut Turn| {
        remove_secrets(turn, redactor);
        let Turn { session, prompt, items, ending, .. } = std::mem::take(turn);
        let count = names.len();
        let mut written = json!({ "session": names.entry(session).or_insert(format!("chat-{}", count + 1)) });
        if let Some(prompt) = prompt.filter(|prompt| !prompt.trim().is_empty()) {
            written["prompt"] = redactor.text(&prompt).into();
        }
        let mut acts = acts(items, fake);
        acts.extend(last_act(ending, fake));
        let is_clean = |act: &Value| act.get("say").or(act.get("think")).or(act.get("emit")).is_some();
        acts.iter_mut().filter(|act| !is_clean(act)).for_each(|act| _ = redactor.value(act));
        written["do"] = acts.into();
        written
    };
    turns.iter_mut().map(write).collect()
}

/// Each message's places, and its whole text.
fn messages(turn: &Turn) -> Vec<(Vec<usize>, String)> {
    let mut messages = BTreeMap::<usize, (Vec<usize>, String)>::new();
    for (place, item) in turn.items.iter().enumerate() {
        if let Item::Text { message, text, .. } = item {
            let (places, whole) = messages.entry(*message).or_default();
            places.push(place);
            whole.push_str(text);
        }
    }
    messages.into_values().collect()
}

/// Removes secrets from streamed text. A message that had one is joined into a single piece.
fn remove_secrets(turn: &mut Turn, redactor: &Redactor) {
    for (places, whole) in messages(turn) {
        let mut clean = redactor.text(&whole).into_owned();
        for place in if clean == whole { Vec::new() } else { places } {
            if let Item::Text { text, .. } = &mut turn.items[place] {
                *text = std::mem::take(&mut clean);
            }
        }
    }
    let kept = Vec::from_iter(turn.items.iter_mut().flat_map(|item| match item {
        Item::Emit(message) => std::slice::from_mut(message),
        Item::Tool(tool) => &mut tool.during[..],
        Item::Text { .. } => &mut [][..],
    }));
    let mut said = Vec::from_iter(kept.iter().map(|message| (String::new(), message.to_string())));
    redactor.session(&mut said);
    kept.into_iter().zip(said).for_each(|(message, (_, clean))| *message = decode(clean.as_bytes()));
}

fn acts(items: Vec<Item>, fake: &str) -> Vec<Value> {
    // The message of each voice that the fake has not ended.
    let (mut acts, mut open) = (Vec::<Value>::new(), [None; 2]);
    for item in items {
        match item {
            Item::Text { text, .. } if text.is_empty() => {}
            Item::Text { voice, message, text } => {
                if open[voice as usize].is_some_and(|other| other != message) {
                    acts.push("break".into());
                    open = [None; 2];
                }
                open[voice as usize] = Some(message);
                match acts.last_mut().and_then(|act| act.get_mut("think")) {
                    Some(Value::String(thought)) if voice == Voice::Thought => thought.push_str(&text),
                    _ => acts.push(Value::from_iter([(
                        if voice == Voice::Reply { "say" } else { "think" },
                        text,
                    )])),
                }
            }
            Item::Tool(tool) => {
                acts.push(Value::from_iter([("tool", written(*tool, fake))]));
                open = [None; 2];
            }
            Item::Emit(message) => acts.push(Value::from_iter([("emit", message)])),
        }
    }
    acts
}

/// A map without the entries that say nothing.
fn sparse<const N: usize>(entries: [(&str, Value); N]) -> Value {
    let says_something = |(_, value): &(&str, Value)| match value {
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        other => !other.is_null() && *other != false,
    };
    Value::Object(
        entries.into_iter().filter(says_something).map(|(key, value)| (key.to_owned(), value)).collect(),
    )
}

fn shown(fields: Map<String, Value>, fake: &str) -> Value {
    if fields.is_empty() { Value::Null } else { Value::from_iter([(fake, fields)]) }
}

fn written(tool: Tool, fake: &str) -> Value {
    sparse([
        ("name", if tool.name.is_empty() { "tool".into() } else { tool.name.into() }),
        ("id", tool.id.into()),
        ("input", tool.input),
        ("output", tool.output.into()),
        ("failed", tool.failed.into()),
        ("asks", tool.asks.into()),
        ("shown", shown(tool.shown, fake)),
        ("during", tool.during.into()),
    ])
}

fn last_act(ending: Option<Ending>, fake: &str) -> Option<Value> {
    let (how, message, fields) = match ending {
        Some(Ending::Completed) => return None,
        Some(Ending::MaxTokens) => return Some(json!({ "stop": "max-tokens" })),
        Some(Ending::Refusal) => return Some(json!({ "stop": "refusal" })),
        Some(Ending::Interrupted(fields)) => ("interrupted", String::new(), fields),
        Some(Ending::Failed(message, fields)) => ("failed", message, fields),
        Some(Ending::Died) => ("died", "the provider ended during this turn".into(), Value::Null),
        None => ("failed", "the log does not hold the end of this turn".into(), Value::Null),
    };
    let fields = shown(fields.as_object().cloned().unwrap_or_default(), fake);
    Some(json!({ "end": sparse([("as", how.into()), ("message", message.into()), ("shown", fields)]) }))
}
