//! What passed between a proxy and its server, as far as each message went out in one write.

use crate::invariants::view::{Life, View};
use serde_json::Value;
use sessim_world::trace::EventKind;

/// The starts of the event types that some rule reads. Parsing all would slow each run.
const READ_EVENTS: [&str; 5] =
    ["session.error", "session.created", "permission.", "question.asked", "message.part.delta"];

#[derive(Default)]
pub(super) struct Wire<'a> {
    /// The proxy's calls, each as its method and path.
    calls: Vec<(usize, &'a str)>,
    events: Vec<(usize, Value)>,
}

impl<'a> Wire<'a> {
    pub fn read(view: &View<'a>, proxy: &Life, server: &Life) -> Self {
        let mut wire = Self::default();
        for (at, event) in
            [proxy, server].into_iter().flat_map(|life| view.writes(life, server.began, proxy.ended))
        {
            let EventKind::TcpWrite { text, error: None, .. } = &event.kind else { continue };
            if event.process.id == proxy.label.id {
                let line = memchr::memmem::find(text, b" HTTP/1.1\r\n").map(|end| &text[..end]);
                wire.calls.extend(line.and_then(|line| Some((at, str::from_utf8(line).ok()?))));
            } else if event.process.id == server.label.id && at < server.ended {
                let lines = str::from_utf8(text).unwrap_or_default().lines();
                let read = lines.filter_map(|line| line.strip_prefix("data: ")).filter(|data| is_read(data));
                wire.events.extend(read.filter_map(|data| Some((at, data.parse().ok()?))));
            }
        }
        wire
    }

    /// The calls from `from` up to `to`.
    pub fn calls(&self, from: usize, to: usize) -> impl DoubleEndedIterator<Item = &'a str> {
        self.calls.iter().filter(move |(at, _)| (from..=to).contains(at)).map(|(_, call)| *call)
    }

    pub fn has_call(&self, from: usize, to: usize, start: &str) -> bool {
        self.calls(from, to).any(|call| call.starts_with(start))
    }

    /// The properties of each event of this type.
    pub fn events(&self, kind: &'static str) -> impl Iterator<Item = (usize, &Value)> {
        self.events.iter().filter(move |(_, it)| it["type"] == kind).map(|(at, it)| (*at, &it["properties"]))
    }
}

fn is_read(data: &str) -> bool {
    let Some((_, kind)) = data.split_once(r#""type":""#) else { return false };
    let is_ended_text = || kind.contains(r#""type":"text""#) && kind.contains(r#""end":"#);
    READ_EVENTS.iter().any(|it| kind.starts_with(it))
        || kind.starts_with("message.part.updated") && is_ended_text()
}
