//! The story of a run, a line for each event that matters.
//!
//! Reads, writes and other small operations are left out, and ids are numbered by first
//! appearance, so that a transcript changes only when behaviour does.

use crate::scenario::Variant;
use crate::scenario::event_pattern;
use crate::scenario::text::{brief, flow};
use serde_json::Value;
use sessim_world::trace::{DRIVER, Event, EventKind, Frame, Level, Stream};
use sessim_world::units::show_duration;
use std::fmt::Write;

const ROOM: usize = 130;
/// How many lines of one shape in a row are shown.
const RUN_SHOWN: usize = 4;

/// Whether an event belongs in a transcript. Frames of `main` are told as requests and replies.
pub(crate) fn matters(event: &Event, main: &str) -> bool {
    let by_driver = event.process.name == DRIVER;
    match &event.kind {
        EventKind::Frame { frame } => frame.pipe.owner.name != main || frame.json.is_none(),
        EventKind::Rename { .. } => !by_driver,
        EventKind::Log { .. }
        | EventKind::Note { .. }
        | EventKind::PtyWrite { .. }
        | EventKind::Disk { .. } => true,
        EventKind::Spawn { .. }
        | EventKind::SpawnFailed { .. }
        | EventKind::Exit { .. }
        | EventKind::Signal { .. } => true,
        EventKind::Reply { .. }
        | EventKind::Callback { .. }
        | EventKind::Answer { .. }
        | EventKind::Notice { .. } => true,
        EventKind::Hold { .. }
        | EventKind::Release { .. }
        | EventKind::Fault { .. }
        | EventKind::PowerLoss {} => true,
        _ => false,
    }
}

/// Says what happened, showing values through `show`.
fn tell(event: &Event, show: &mut dyn FnMut(&Value) -> String) -> String {
    let by = &event.process.name;
    let mut outcome = |result: &Option<_>, error: &Option<std::sync::Arc<Value>>| match (result, error) {
        (_, Some(error)) => format!("error {}", show(error)),
        (result, None) => format!("ok {}", show(result.as_deref().unwrap_or(&Value::Null))),
    };
    match &event.kind {
        EventKind::Reply { id, method, result, error } if id.starts_with('#') => {
            format!("{by} answers {method}: {}", outcome(result, error))
        }
        EventKind::Reply { id, method, result, error } => {
            format!("{by} answers {method} {id}: {}", outcome(result, error))
        }
        EventKind::Answer { method, result, error, .. } => {
            format!("{method} is answered: {}", outcome(result, error))
        }
        EventKind::Request { id, method, params } => format!("{id} asks {method} {}", show(params)),
        EventKind::Callback { method, params, .. } => format!("{by} calls {method} {}", show(params)),
        EventKind::Notice { method, params } => format!("{by} announces {method} {}", show(params)),
        EventKind::Spawn { child, args, .. } if args.is_empty() => format!("{by} starts {}", child.name),
        EventKind::Spawn { child, args, .. } => {
            format!("{by} starts {} {}", child.name, show(&args.clone().into()))
        }
        EventKind::Exit { status } => format!("{by} ends with {status}"),
        EventKind::Signal { to, signal, .. } => format!("{by} sends {} to {}", signal.name(), to.name),
        EventKind::Frame { frame } => tell_frame(by, frame, show),
        EventKind::PtyWrite { pty, text, error: None } => {
            format!("{by} types {} into {pty}", show(&text.text().into()))
        }
        EventKind::Rename { to, error: None, .. } => format!("{by} replaces {}", show(&to.as_str().into())),
        EventKind::Log { level, message, fields } => {
            let verb = if *level == Level::Warn { "warns" } else { "logs" };
            format!("{by} {verb} {} {}", show(&message.as_str().into()), show(fields))
        }
        EventKind::Note { name, data } => format!("{name} {}", show(data)),
        EventKind::Hold { name, point } => {
            format!("HOLD {name}: {}", show(&point.as_str().into()).trim_matches('"'))
        }
        EventKind::Release { name } => format!("RELEASE {name}"),
        EventKind::Fault { action, point } => {
            format!("FAULT {action}: {}", show(&point.as_str().into()).trim_matches('"'))
        }
        EventKind::PowerLoss {} => "FAULT power loss".to_owned(),
        EventKind::Phase { phase } => format!("the {} phase begins", format!("{phase:?}").to_lowercase()),
        other => format!("{by} {} {}", other.name(), show(&event_pattern::fields(event))),
    }
}

fn tell_frame(by: &str, frame: &Frame, show: &mut dyn FnMut(&Value) -> String) -> String {
    let route = match frame.pipe.stream {
        Stream::Stdin => format!("{by} > {}", frame.pipe.owner.name),
        stream => format!("{by} > {}", stream.name()),
    };
    match (&frame.json, frame.flaw) {
        (Some(json), _) => format!("{route}: {}", show(json)),
        (None, None) => format!("{route}: {}", show(&frame.text.clone().into())),
        (None, Some(flaw)) => {
            let flaw = format!("{flaw:?}").to_lowercase();
            format!("{route}: {flaw} frame of {} bytes {}", frame.size, brief(&frame.text.clone().into(), 60))
        }
    }
}

/// What happened, on one line without its time.
pub(crate) fn summary(event: &Event) -> String {
    let told = tell(event, &mut |value| brief(value, 2 * ROOM));
    match event
        .actor
        .as_deref()
        .filter(|actor| !actor.starts_with('#') && !matches!(event.kind, EventKind::Reply { .. }))
    {
        Some(actor) => format!("[{actor}] {told}"),
        None => told,
    }
}

/// One event with its time.
pub(crate) fn line(event: &Event) -> String {
    format!("{} {}", show_duration(event.at), summary(event))
}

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
pub(crate) fn transcript(variant: &Variant, events: &[Event], main: &str) -> String {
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
            let actor = event
                .actor
                .as_deref()
                .filter(|actor| !actor.starts_with('#') && !matches!(event.kind, EventKind::Reply { .. }));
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

/// Writes a step's lines, folding long runs of lines that differ only in their numbers.
fn flush(lines: &mut Vec<(String, String)>, out: &mut String) {
    let shape = |text: &str| text.chars().filter(|c| !c.is_ascii_digit()).take(70).collect::<String>();
    let shapes: Vec<String> = lines.iter().map(|(_, text)| shape(text)).collect();
    let mut seen = std::collections::BTreeMap::<&str, usize>::new();
    let mut folded = 0;
    for ((time, text), shape) in lines.iter().zip(&shapes) {
        let count = seen.entry(shape).or_default();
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
    lines.clear();
}
