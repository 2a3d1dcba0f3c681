//! A check's trace as a provider's author would quote it.

use serde_json::{Value, json};
use sessim_harness::extend::{Line, PAYLOAD_ROOM as ROOM, Speaker};
use sessim_wire::text::{self, cut};
use sessim_world::trace::{Event, EventKind, Stream};

use super::protocol::Protocol;

/// The latest lines are kept.
const LINES_MAX: usize = 300;
/// An abridged message is within this, so it stays JSON.
const LINE_MAX: usize = 4 * ROOM.total;

pub(super) fn quote(protocol: Protocol, events: &[Event]) -> Vec<Line> {
    let line = |event: &Event| {
        let (from, text) = describe(protocol, event)?;
        Some(Line { ms: event.at.as_millis() as u64, from, text: cut(&text, LINE_MAX) })
    };
    let mut lines: Vec<Line> = events.iter().rev().filter_map(line).take(LINES_MAX).collect();
    lines.reverse();
    lines
}

fn abridge(value: &Value) -> Value {
    text::abridge(value, ROOM)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The prompt, what is attached to it, and the results of the model's latest calls.
fn request(note: &Value) -> String {
    let mut line = format!("asked {}", abridge(&note["prompt"]));
    for attachment in items(&note["attachments"]) {
        line += &format!(", with {} attached", abridge(attachment.get("media_type").unwrap_or(attachment)));
    }
    let latest = items(&note["messages"]).rsplit(|message| message.get("call").is_some()).next();
    let results = latest.filter(|_| note["results"] != 0).unwrap_or_default();
    for result in results.iter().filter_map(|message| message.get("result")) {
        line += &format!(", given the result {}", abridge(&result["text"]));
    }
    line
}

fn reply(note: &Value) -> String {
    let text = note.get("text").filter(|text| text.as_str().is_some_and(|text| !text.is_empty()));
    let mut parts = Vec::from_iter(text.map(|text| format!("said {}", abridge(text))));
    for call in items(&note["calls"]) {
        parts.push(format!("called {} with {}", abridge(&call["name"]), abridge(&call["input"])));
    }
    parts.push(match note.get("error").filter(|error| !error.is_null()) {
        Some(error) => format!("failed with {}", abridge(error)),
        None => format!("stopped with {}", note["stop"]),
    });
    parts.join(", ")
}

pub(super) fn refusal(note: &Value) -> String {
    let [method, path, message] =
        ["method", "path", "message"].map(|key| cut(note[key].as_str().unwrap_or_default(), ROOM.text));
    format!("answered {} to {method} {path}: {message}", note["status"])
}

fn describe(protocol: Protocol, event: &Event) -> Option<(Speaker, String)> {
    let is_http = protocol.is_http();
    Some(match &event.kind {
        EventKind::Frame { frame } => {
            let text = frame.json.as_deref().map(abridge).map(|json| json.to_string());
            let from = match frame.pipe.stream {
                Stream::Stdin => Speaker::Host,
                Stream::Stdout if is_http => Speaker::Stdout,
                Stream::Stdout => Speaker::Provider,
                Stream::Stderr => Speaker::Stderr,
            };
            (from, text.unwrap_or_else(|| cut(frame.text.as_deref().unwrap_or_default(), ROOM.text)))
        }
        EventKind::Request { method, params, .. } if is_http => {
            (Speaker::Host, json!({ "request": method, "body": abridge(params) }).to_string())
        }
        EventKind::Reply { method, result: Some(result), .. } if is_http => (
            Speaker::Provider,
            json!({ "response": method, "status": result["status"], "body": abridge(&result["body"]) })
                .to_string(),
        ),
        EventKind::Reply { method, error: Some(error), .. } if is_http => {
            (Speaker::Process, format!("{method} failed: {}", error["message"]))
        }
        EventKind::Notice { params, .. } if is_http => (Speaker::Provider, abridge(params).to_string()),
        EventKind::Note { name, data } => match name.as_str() {
            "model.request" => (Speaker::Model, request(data)),
            "model.reply" => (Speaker::Model, reply(data)),
            "model.refused" => (Speaker::Model, refusal(data)),
            "model.summary" => (Speaker::Model, "asked for a summary of the conversation".to_owned()),
            "model.abandoned" => (Speaker::Model, "the provider hung up".to_owned()),
            // Over HTTP the message itself is quoted only after its violation, where a quote may end.
            "violation" if is_http => {
                (Speaker::Violation, format!("{}: {}", data["problem"].as_str()?, abridge(&data["message"])))
            }
            "violation" => (Speaker::Violation, data["problem"].as_str()?.to_owned()),
            "stream.ended" => (Speaker::Process, "the event stream ended".to_owned()),
            _ => return None,
        },
        EventKind::Spawn { .. } => (Speaker::Process, "started".to_owned()),
        EventKind::PipeClose { .. } => (Speaker::Process, "stdin closed".to_owned()),
        EventKind::Signal { signal, .. } => (Speaker::Process, format!("sent {}", signal.name())),
        EventKind::Exit { status } => (Speaker::Process, format!("ended with {status}")),
        _ => return None,
    })
}
