//! The story of a run, a line for each event that matters.
//!
//! Reads, writes and other small operations are left out, and ids are numbered by first
//! appearance, so that a transcript changes only when behaviour does.

use super::transcript::{ROOM, matters, named_actor, tell};
use crate::scenario::Variant;
use serde_json::Value;
use sessim_wire::text::{brief, flow};
use sessim_world::trace::{Event, EventKind};
use sessim_world::units::show_duration;
use std::fmt::Write;

/// How many lines of one shape are shown under one step.
const RUN_SHOWN: usize = 4;

/// Replaces random-looking words with `<id1>`, `<id2>` and so on.
#[derive(Default)]
struct Numbering(Vec<String>);

impl Numbering {
    fn is_random(word: &str) -> bool {
        let mixed = |part: &str| {
            part.bytes().any(|c| c.is_ascii_digit()) && part.bytes().any(|c| c.is_ascii_alphabetic())
        };
        let is_uuid = word.len() == 36 && word.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
        is_uuid || (word.len() >= 12 && word.len() <= 128 && !word.contains('-') && mixed(word))
    }

    fn text(&mut self, text: &str) -> String {
        let mut out = String::new();
        let mut rest = text;
        while let Some(start) = rest.find(|c: char| c.is_ascii_alphanumeric()) {
            out.push_str(&rest[..start]);
            rest = &rest[start..];
            let word = &rest[..rest.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(rest.len())];
            let uuid = rest.get(..36).filter(|uuid| uuid.bytes().all(|c| c.is_ascii_hexdigit() || c == b'-'));
            let random = uuid.into_iter().chain([word]).find(|word| Self::is_random(word));
            match random {
                Some(random) => {
                    let known = self.0.iter().position(|known| known == random);
                    let _ = write!(out, "<id{}>", known.unwrap_or(self.0.len()) + 1);
                    self.0.extend(known.is_none().then(|| random.to_owned()));
                }
                // An ephemeral port shifts with every connection made before it.
                None if word.parse::<u16>().is_ok_and(|port| port >= 49152) && out.ends_with(':') => {
                    out.push_str("<port>")
                }
                None => out.push_str(word),
            }
            rest = &rest[random.unwrap_or(word).len()..];
        }
        out + rest
    }

    fn value(&mut self, value: &Value) -> Value {
        match value {
            Value::String(text) if text.len() < 1024 => self.text(text).into(),
            Value::Array(items) => items.iter().take(ROOM).map(|item| self.value(item)).collect(),
            Value::Object(map) => map.iter().map(|(key, value)| (key.clone(), self.value(value))).collect(),
            other => other.clone(),
        }
    }
}

/// The steps that are not muted, each followed by what it caused.
pub fn story(variant: &Variant, events: &[Event], main: &str) -> String {
    let (mut out, mut numbering) = (String::new(), Numbering::default());
    let (mut muted, mut shown_at) = (true, None);
    let mut lines: Vec<(String, String)> = Vec::new();
    for event in events.iter().take_while(|event| !matches!(event.kind, EventKind::Phase { .. })) {
        if let EventKind::Step { number } = event.kind {
            flush(&mut lines, &mut out);
            let step = &variant.steps[number];
            muted = step.muted;
            if !muted {
                let args =
                    step.args.iter().map(|(key, value)| (key.clone(), numbering.value(value))).collect();
                let _ = writeln!(out, "- {}", step.brief_with(args, ROOM));
            }
        } else if !muted && matters(event, main) {
            let told = tell(event, &mut |value| brief(&numbering.value(value), ROOM));
            let actor = named_actor(event);
            let time = if shown_at.replace(event.at) == Some(event.at) {
                String::new()
            } else {
                show_duration(event.at)
            };
            lines.push((
                time,
                actor.map_or_else(String::new, |actor| format!("[{}] ", flow(&actor.into()))) + &told,
            ));
        }
    }
    flush(&mut lines, &mut out);
    out
}

/// Writes a step's lines, folding those that repeat an earlier one but for its numbers.
fn flush(lines: &mut Vec<(String, String)>, out: &mut String) {
    let shape = |text: &str| text.chars().filter(|c| !c.is_ascii_digit()).collect::<String>();
    let mut seen = std::collections::BTreeMap::<String, usize>::new();
    let mut folded = 0;
    for (time, text) in lines.drain(..) {
        let count = seen.entry(shape(&text)).or_default();
        *count += 1;
        if *count > RUN_SHOWN {
            folded += 1;
            continue;
        }
        if folded > 0 {
            let _ = writeln!(out, "{:>9}  … {} more like those above", "", std::mem::take(&mut folded));
        }
        let _ = writeln!(out, "{time:>9}  {text}");
    }
    if folded > 0 {
        let _ = writeln!(out, "{:>9}  … {folded} more like those above", "");
    }
}
