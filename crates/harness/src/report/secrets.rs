//! Takes the secrets out of a result, before any form of it is written.

use super::{Outcome, RunSummary, Trace};
use serde_json::{Value, json};
use sessim_wire::redact::Redactor;
use sessim_world::trace::{Event, EventKind};

impl Outcome {
    /// The exchange is redacted first, so that secrets in it are known when the message quotes only a part of them.
    /// A run's events must have been through `redact_events` before they were quoted.
    pub fn redact(&mut self, redactor: &Redactor) {
        self.trace.iter_mut().for_each(|trace| trace.redact(redactor));
        let lines = self.exchange.iter().map(|line| (line.from.to_string(), format!("{}\n", line.text)));
        let mut said = Vec::from_iter(lines);
        redactor.session(&mut said);
        for (line, (_, text)) in self.exchange.iter_mut().zip(said) {
            line.text = text.strip_suffix('\n').unwrap_or(&text).to_owned();
        }
        let texts =
            [&mut self.message, &mut self.summary].into_iter().chain(&mut self.notes).chain(&mut self.replay);
        let texts = texts.chain(&mut self.variant);
        let texts = texts.chain(self.details.iter_mut().map(|(_, text)| text)).chain(&mut self.events);
        texts.for_each(|text| *text = redactor.text(text).into_owned());
        self.failed_runs.iter_mut().for_each(|run| run.redact(redactor));
        self.problem = self.problem.as_ref().map(|problem| problem.redacted(redactor));
    }
}

impl RunSummary {
    pub(crate) fn redact(&mut self, redactor: &Redactor) {
        for text in [&mut self.variant, &mut self.point, &mut self.message] {
            *text = redactor.text(text).into_owned();
        }
    }
}

impl Trace {
    pub(crate) fn redact(&mut self, redactor: &Redactor) {
        let texts = self.steps.iter_mut().chain(self.failures.iter_mut().map(|(_, text)| text));
        texts.for_each(|text| *text = redactor.text(text).into_owned());
    }
}

/// The bytes or the line that an event carries, in its JSON form.
fn text_of(kind: &mut Value) -> Option<&mut Value> {
    let fields = kind.as_object_mut()?.values_mut().next()?;
    let fields = if fields.get("frame").is_some() { &mut fields["frame"] } else { fields };
    fields.get_mut("text").filter(|text| !text.is_null())
}

/// A secret may be split across events, so each pipe, and each kind of event of a process, is redacted as one stream.
pub(crate) fn redact_events(events: &mut [Event], redactor: &Redactor) {
    let mut said = Vec::new();
    for event in events.iter() {
        let place = match &event.kind {
            EventKind::Frame { frame } => frame.pipe.name.as_str(),
            EventKind::PipeWrite { pipe, .. } | EventKind::PipeRead { pipe, .. } => &pipe.name,
            EventKind::TcpWrite { address, .. } => address,
            EventKind::FileWrite { path, .. } | EventKind::FileRead { path, .. } => path,
            _ => "",
        };
        let sender = format!("{} {} {place}", event.process.id.pid, event.kind.name());
        let mut kind = json!(event.kind);
        let text = match text_of(&mut kind).map(Value::take) {
            Some(Value::String(line)) if matches!(event.kind, EventKind::Frame { .. }) => line + "\n",
            Some(Value::String(text)) => text,
            Some(bytes) => {
                String::from_utf8_lossy(&serde_json::from_value::<Vec<u8>>(bytes).unwrap_or_default()).into()
            }
            None => String::new(),
        };
        said.extend([(sender.clone(), kind.to_string()), (sender, text)]);
    }
    let before = said.clone();
    redactor.session(&mut said);
    for (event, (before, after)) in events.iter_mut().zip(before.chunks(2).zip(said.chunks(2))) {
        if before != after {
            event.kind = rebuilt(&event.kind, &after[0].1, &after[1].1).unwrap_or_else(|| EventKind::Note {
                name: event.kind.name().to_owned(),
                data: sessim_wire::redact::REMOVED.into(),
            });
        }
    }
}

fn rebuilt(old: &EventKind, json: &str, text: &str) -> Option<EventKind> {
    let mut kind: Value = serde_json::from_str(json).ok()?;
    if text_of(&mut json!(old)).is_some() {
        match (old, kind.as_object_mut()?.values_mut().next()?) {
            (EventKind::Frame { .. }, fields) => fields["frame"]["text"] = text.trim_end_matches('\n').into(),
            (_, fields) => fields["text"] = text.into(),
        }
    }
    serde_json::from_value(kind).ok()
}
