//! Events in words.

use crate::scenario::event_pattern;
use serde_json::Value;
use sessim_wire::text::brief;
use sessim_world::trace::{DRIVER, Event, EventKind, FaultKind, Frame, Level, Stream};
use sessim_world::units::show_duration;

pub(super) const ROOM: usize = 130;

/// Whether an event belongs in a transcript. Frames of `main` are told as requests and replies.
pub(crate) fn matters(event: &Event, main: &str) -> bool {
    use EventKind::*;
    match &event.kind {
        Frame { frame } => frame.pipe.owner.name != main || frame.json.is_none(),
        Rename { .. } | Exchange { .. } => event.process.name != DRIVER,
        // These are for the stock invariants.
        Note { name, .. } => !name.starts_with("sessim."),
        Log { .. } | PtyWrite { .. } | Disk { .. } => true,
        Spawn { .. } | SpawnFailed { .. } | Exit { .. } | Signal { .. } => true,
        Reply { .. } | Callback { .. } | Answer { .. } | Notice { .. } => true,
        Hold { .. } | Release { .. } | Fault { .. } | PowerLoss {} => true,
        _ => false,
    }
}

/// Says what happened, showing values through `show`.
pub(super) fn tell(event: &Event, show: &mut dyn FnMut(&Value) -> String) -> String {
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
        EventKind::Rename { to, error: None, .. } | EventKind::Exchange { to, error: None, .. } => {
            format!("{by} replaces {}", show(&to.as_str().into()))
        }
        EventKind::Log { level, message, fields } => {
            let verb = if *level == Level::Warn { "warns" } else { "logs" };
            format!("{by} {verb} {} {}", show(&message.as_str().into()), show(fields))
        }
        EventKind::Note { name, data } => format!("{name} {}", show(data)),
        EventKind::Hold { name, point, .. } => {
            format!("HOLD {name}: {}", show(&point.as_str().into()).trim_matches('"'))
        }
        EventKind::Release { name } => format!("RELEASE {name}").trim_end().to_owned(),
        EventKind::Fault { kind: FaultKind::Message, action, point, .. } => {
            // A message rule's point quotes a message, whose own quotes need no second escape.
            let shown = show(&point.as_str().into());
            let point = serde_json::from_str(&shown).unwrap_or_else(|_| shown.trim_matches('"').to_owned());
            format!("FAULT {action}: {}", sessim_wire::text::plain(&point).replace('\n', "\\n"))
        }
        EventKind::Fault { action, point, .. } => {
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

/// The actor, unless it has only a number or the line names it anyway.
pub(super) fn named_actor(event: &Event) -> Option<&str> {
    event
        .actor
        .as_deref()
        .filter(|actor| !actor.starts_with('#') && !matches!(event.kind, EventKind::Reply { .. }))
}

/// What happened, on one line without its time.
pub fn summary(event: &Event) -> String {
    let told = tell(event, &mut |value| brief(value, 2 * ROOM));
    match named_actor(event) {
        Some(actor) => format!("[{actor}] {told}"),
        None => told,
    }
}

/// One event with its time.
pub fn line(event: &Event) -> String {
    format!("{} {}", show_duration(event.at), summary(event))
}
