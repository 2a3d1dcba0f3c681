//! A trace as the page draws it: a lane for each process and a row for each event.
//!
//! `page/types.d.ts` describes the same shapes to the script.

use super::row::{Row, Tone, mark_lead_up};
use crate::report::{PAYLOAD_ROOM, Trace};
use crate::scenario::event_pattern;
use crate::scenario::run::transcript;
use serde::Serialize;
use serde_json::Value;
use sessim_wire::text::{abridge, cut};
use sessim_world::process::ProcessId;
use sessim_world::trace::{DRIVER, Event, EventKind, Frame, Label, Level, Stream};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// A longer trace keeps this many events: those up to its failure, or else its first.
const ROWS_MAX: usize = 200_000;
const ROWS_AFTER_FAILURE: usize = 1000;
const TITLE_MAX: usize = 240;

/// JSON for a script element. With no `<` in it, nothing can end the element early.
pub(super) fn inert(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default().replace('<', r"\u003c")
}

#[derive(Serialize)]
pub(super) struct Timeline {
    pub lanes: Vec<Lane>,
    pub rows: Vec<Row>,
    /// How many events the trace had, saved or not.
    pub events: usize,
}

#[derive(Serialize)]
pub(super) struct Lane {
    name: String,
    pid: u32,
    /// The stand-in that runs under this name.
    #[serde(skip_serializing_if = "Option::is_none")]
    program: Option<String>,
    #[serde(skip)]
    parent: usize,
    #[serde(skip)]
    pty: Option<Arc<str>>,
    #[serde(skip)]
    ended: bool,
}

impl Timeline {
    /// Small operations are saved only `in_full`.
    pub fn of(trace: &Trace, in_full: bool) -> Self {
        let mut builder =
            Builder { trace, in_full, lanes: Vec::new(), rows: Vec::new(), links: Links::default() };
        trace.events.iter().for_each(|event| builder.add(event));
        let Builder { lanes, mut rows, .. } = builder;
        for (index, message) in &trace.failures {
            let Some(row) = rows.get_mut(*index) else { continue };
            let message = cut(message, 4 * TITLE_MAX);
            row.failure = Some(row.failure.take().map_or(message.clone(), |other| other + "\n" + &message));
            row.small = false;
        }
        mark_lead_up(&mut rows);
        rows.retain(|row| in_full || !row.small);
        let failed_at = rows.iter().position(|row| row.failure.is_some()).unwrap_or(0);
        rows.truncate((failed_at + ROWS_AFTER_FAILURE).max(ROWS_MAX));
        rows.drain(..rows.len().saturating_sub(ROWS_MAX));
        Self { lanes, rows, events: trace.events.len() }
    }
}

/// What ties an event to an earlier one.
#[derive(Default)]
struct Links {
    lanes: BTreeMap<ProcessId, usize>,
    /// The row of each callback that has no answer yet, by its id.
    callbacks: BTreeMap<String, usize>,
    tcp_clients: BTreeSet<(Arc<str>, usize)>,
    /// Rows of writes that nobody has read, by address and by whether a client wrote them.
    tcp_unread: BTreeMap<(Arc<str>, bool), Vec<usize>>,
}

struct Builder<'a> {
    trace: &'a Trace,
    in_full: bool,
    lanes: Vec<Lane>,
    rows: Vec<Row>,
    links: Links,
}

impl Builder<'_> {
    fn lane(&mut self, label: &Label) -> usize {
        *self.links.lanes.entry(label.id).or_insert_with(|| {
            let program = label.program.clone().filter(|program| *program != label.name);
            let (name, pid) = (label.name.clone(), label.id.pid);
            self.lanes.push(Lane { name, pid, program, parent: 0, pty: None, ended: false });
            self.lanes.len() - 1
        })
    }

    fn latest(&self, is_wanted: impl Fn(&Lane) -> bool) -> Option<usize> {
        let living = self.lanes.iter().rposition(|lane| !lane.ended && is_wanted(lane));
        living.or_else(|| self.lanes.iter().rposition(is_wanted))
    }

    fn named(&self, name: &str) -> Option<usize> {
        self.latest(|lane| lane.name == name)
    }

    fn add(&mut self, event: &Event) {
        let is_story = transcript::matters(event, &self.trace.main)
            || matches!(
                event.kind,
                EventKind::Request { .. }
                    | EventKind::Step { .. }
                    | EventKind::Phase { .. }
                    | EventKind::TcpWrite { .. }
            );
        let mut row = Row {
            ms: event.at.as_millis() as u64,
            lane: self.lane(&event.process),
            kind: event.kind.name(),
            actor: event.actor.as_deref().map(str::to_owned),
            small: !is_story,
            ..Row::default()
        };
        self.route(event, &mut row);
        if is_story || self.in_full {
            let (tone, title, payload) = describe(event, &self.trace.steps);
            (row.tone, row.title, row.payload) = (tone, cut(&title, TITLE_MAX), payload);
        }
        self.rows.push(row);
    }

    /// Works out the lanes at both ends of a row, and its actor where the event does not say.
    fn route(&mut self, event: &Event, row: &mut Row) {
        match &event.kind {
            EventKind::Spawn { child, pty, .. } => {
                let child = self.lane(child);
                (self.lanes[child].parent, self.lanes[child].pty) = (row.lane, pty.clone());
                row.to = Some(child);
            }
            EventKind::Exit { .. } => self.lanes[row.lane].ended = true,
            EventKind::Signal { to, .. } => row.to = Some(self.lane(to)),
            EventKind::Frame { frame } => {
                let owner = self.lane(&frame.pipe.owner);
                row.to =
                    Some(if frame.pipe.stream == Stream::Stdin { owner } else { self.lanes[owner].parent });
            }
            EventKind::PtyWrite { pty, .. } => row.to = self.latest(|lane| lane.pty.as_ref() == Some(pty)),
            EventKind::Request { id, .. } => {
                (row.to, row.actor) = (self.named(&self.trace.main), Some(id.to_string()));
            }
            EventKind::Reply { .. } | EventKind::Notice { .. } => row.to = self.named(DRIVER),
            EventKind::Callback { id, method, .. } => {
                let answerer = self.trace.answerers.iter().find(|(prefix, _)| method.starts_with(prefix));
                row.to = answerer.and_then(|(_, program)| self.named(program)).or(self.named(DRIVER));
                // The row before it is the frame that it was decoded from.
                row.actor = self.rows.last().and_then(|frame| frame.actor.clone());
                self.links.callbacks.insert(id.to_string(), self.rows.len());
            }
            EventKind::Answer { id, .. } => {
                if let Some(call) = self.links.callbacks.remove(&id.to_string()).map(|at| &self.rows[at]) {
                    (row.lane, row.to) = (call.to.unwrap_or(row.lane), Some(call.lane));
                    row.actor.clone_from(&call.actor);
                }
            }
            EventKind::Hold { site, .. } | EventKind::Fault { site, .. } => {
                row.lane = self.named(&site.process).unwrap_or(row.lane);
            }
            EventKind::TcpConnect { address, .. } => {
                self.links.tcp_clients.insert((address.clone(), row.lane));
            }
            EventKind::TcpWrite { address, .. } => {
                let is_client = self.links.tcp_clients.contains(&(address.clone(), row.lane));
                self.links.tcp_unread.entry((address.clone(), is_client)).or_default().push(self.rows.len());
            }
            EventKind::TcpRead { address, size: 1.., .. } => {
                let is_client = self.links.tcp_clients.contains(&(address.clone(), row.lane));
                let written = self.links.tcp_unread.remove(&(address.clone(), !is_client));
                written.into_iter().flatten().for_each(|at| self.rows[at].to = Some(row.lane));
            }
            _ => {}
        }
        if let EventKind::Hold { name, .. } | EventKind::Release { name } = &event.kind {
            row.actor = Some(name.clone());
        }
        row.to = row.to.filter(|to| *to != row.lane);
    }
}

/// An event's tone, title and payload.
fn describe(event: &Event, steps: &[String]) -> (Tone, String, Value) {
    let bare = |tone, title: String| (tone, title, Value::Null);
    let with = |tone, title: &str, value: &Value| (tone, title.to_owned(), abridge(value, PAYLOAD_ROOM));
    let fields = || event_pattern::fields(event);
    match &event.kind {
        EventKind::Step { number } => bare(Tone::Step, steps.get(*number).cloned().unwrap_or_default()),
        EventKind::Phase { .. } => bare(Tone::Phase, transcript::summary(event)),
        EventKind::Request { method, params, .. }
        | EventKind::Callback { method, params, .. }
        | EventKind::Notice { method, params } => with(Tone::Message, method, params),
        EventKind::Reply { method, result, error, .. } | EventKind::Answer { method, result, error, .. } => {
            match error {
                Some(error) => with(Tone::Error, &format!("{method} failed"), error),
                None => with(Tone::Reply, &format!("{method} ok"), result.as_deref().unwrap_or(&Value::Null)),
            }
        }
        EventKind::Frame { frame } => describe_frame(frame),
        EventKind::Spawn { child, .. } => with(Tone::Spawn, &format!("starts {}", child.name), &fields()),
        EventKind::Exit { status } => bare(Tone::Exit, format!("{} ends with {status}", event.process.name)),
        EventKind::Signal { to, signal, .. } => {
            bare(Tone::Signal, format!("{} to {}", signal.name(), to.name))
        }
        EventKind::Hold { point, .. } => bare(Tone::Hold, format!("held: {point}")),
        EventKind::Release { .. } => bare(Tone::Release, "released".to_owned()),
        EventKind::Fault { action, point, .. } => bare(Tone::Fault, format!("{action}: {point}")),
        EventKind::PowerLoss {} => bare(Tone::Fault, "power loss".to_owned()),
        EventKind::Note { name, data } => with(Tone::Plain, name, data),
        EventKind::Log { level, message, fields } => {
            with(if *level == Level::Warn { Tone::Error } else { Tone::Plain }, message, fields)
        }
        EventKind::PtyWrite { text, error: None, .. } => with(Tone::Message, "types", &text.text().into()),
        EventKind::TcpWrite { text, error: None, .. } => {
            let text = text.text();
            let start_line = text.lines().next().filter(|line| line.contains("HTTP/1."));
            with(Tone::Message, start_line.unwrap_or("sends"), &text.as_ref().into())
        }
        other => {
            let fields = fields();
            with(if fields.get("error").is_some() { Tone::Error } else { Tone::Plain }, other.name(), &fields)
        }
    }
}

fn describe_frame(frame: &Frame) -> (Tone, String, Value) {
    let Some(json) = &frame.json else {
        let text = abridge(&frame.text.clone().into(), PAYLOAD_ROOM);
        return match frame.flaw {
            Some(flaw) => {
                (Tone::Error, format!("{flaw:?} frame of {} bytes", frame.size).to_lowercase(), text)
            }
            None => (Tone::Message, frame.pipe.stream.name().to_owned(), text),
        };
    };
    let (tone, title) = match ["method", "type"].into_iter().find_map(|key| json.get(key)?.as_str()) {
        Some(name) => (Tone::Message, name),
        None if json.get("error").is_some() => (Tone::Error, "error"),
        None if json.get("result").is_some() => (Tone::Reply, "result"),
        None => (Tone::Message, "frame"),
    };
    (tone, title.to_owned(), abridge(json, PAYLOAD_ROOM))
}
