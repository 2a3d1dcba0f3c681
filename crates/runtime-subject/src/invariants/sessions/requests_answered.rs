//! INV-3: one request, one answer.

use super::{Follower, Judging};
use crate::invariants::view::{Areas, Harm};
use sessim_world::trace::{Event, EventKind, Frame, FrameFlaw, Phase, Stream};
use sessim_world::units::show_duration;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

rules! {
    Liveness "INV-3" "Unless the runtime crashes, it answers each request exactly once, by the time every timeout has passed.";
    ONCE "once" "No request is answered twice.",
    ANSWERED "answered" "Every request is answered, and each line that is no request is refused.",
}

#[derive(Default)]
pub(super) struct RequestsAnswered {
    /// Each open request's method, and the event that made it.
    open: BTreeMap<Arc<str>, (String, usize)>,
    answered: BTreeSet<Arc<str>>,
    /// How many lines that are no request have yet to be refused.
    unrefused: usize,
}

/// The trace has no message for a line with a byte order mark, which the runtime may well understand.
fn is_no_request(frame: &Frame) -> bool {
    match frame.json.as_deref() {
        Some(json) => json.get("id").is_none() || json.get("method").is_some_and(|it| !it.is_string()),
        None => {
            frame.flaw == Some(FrameFlaw::Malformed)
                && frame.text.as_ref().is_some_and(|it| !it.trim().is_empty() && !it.starts_with('\u{feff}'))
        }
    }
}

fn reads_requests(event: &Event) -> bool {
    matches!(&event.kind, EventKind::PipeRead { pipe, size: 1.., .. } if pipe.stream == Stream::Stdin && pipe.owner.runs("runtime"))
}

impl Follower<()> for RequestsAnswered {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        match &event.kind {
            EventKind::Request { id, method, .. } => {
                self.answered.remove(id);
                self.open.insert(id.clone(), (method.clone(), cx.at));
            }
            EventKind::Frame { frame }
                if frame.pipe.stream == Stream::Stdin && frame.pipe.owner.runs("runtime") =>
            {
                self.unrefused += usize::from(is_no_request(frame));
            }
            // Each line that is no request is refused with a null id.
            EventKind::Reply { id, error: Some(error), .. }
                if &**id == "null" && error["code"] == "bad-request" =>
            {
                self.unrefused = self.unrefused.saturating_sub(1);
            }
            EventKind::Reply { id, method, .. } if &**id != "null" => {
                self.open.remove(id);
                cx.case(ONCE);
                if !self.answered.insert(id.clone()) {
                    return Err(format!(
                        "{method} ({id}) was answered twice, so its caller cannot tell which outcome holds"
                    ));
                }
            }
            EventKind::Exit { status } if event.process.runs("runtime") => {
                self.unrefused = 0;
                let life = cx.view.life_of(event.process.id, cx.at);
                // One that cannot read its store at the start says so, and exits with 2.
                let began = life.map_or(cx.at, |life| life.began);
                let could_not_start =
                    status.code == Some(2) && cx.view.has_harm(&[Harm::Error], Areas::MAX, "", began, cx.at);
                // A signal may end it before it has read a request.
                let is_signalled = life.is_some_and(|life| !life.signals.is_empty());
                let is_owed =
                    |asked| !is_signalled || cx.view.between(asked, cx.at).iter().any(reads_requests);
                self.open
                    .retain(|_, (_, asked)| status.code.is_some() && !could_not_start && is_owed(*asked));
            }
            EventKind::Phase { phase: Phase::Shutdown } => {
                cx.case(ANSWERED);
                if self.unrefused > 0 {
                    return Err("a line that is no request was not refused with `bad-request`".to_owned());
                }
                if let Some((id, (method, since))) = self.open.first_key_value() {
                    let waited = show_duration(cx.view.elapsed(*since, cx.at));
                    return Err(format!(
                        "{method} ({id}) has no answer after {waited}, though faults have stopped and every timeout has passed"
                    ));
                }
            }
            _ => {}
        }
        Ok(())
    }
}
