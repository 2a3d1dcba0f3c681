//! INV-1: what our own programs write is within its channel's limit, and parses.

use super::{Follower, Judging, frame_limit};
use serde_json::Value;
use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind, FaultKind, Frame, FrameFlaw, Stream};
use std::collections::{BTreeMap, BTreeSet};

const OURS: [&str; 3] = ["runtime", "proxy", "cell-host"];

rules! {
    Safety "INV-1" "Each frame that the runtime, the proxy or the cell server writes parses and fits its channel, unless its writer was cut off.";
    FITS "fits" "Each frame that our own programs write parses and fits its channel.",
}

#[derive(Default)]
pub(super) struct FramesFit {
    /// The section `sessions`.
    settings: Value,
    /// Processes that were signalled, or whose reader went away.
    cut_off: BTreeSet<ProcessId>,
    /// Processes whose stdin was closed. They wait only so long for their stdout to take the rest.
    dismissed: BTreeSet<ProcessId>,
    /// The names of the pipes that a fault or a hold has kept waiting.
    stalled: BTreeSet<String>,
    /// Processes whose stdout a message rule may have changed.
    faulted: BTreeSet<ProcessId>,
    /// The children of each process, whose output it reads.
    children: BTreeMap<ProcessId, Vec<ProcessId>>,
}

impl Follower<()> for FramesFit {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        match &event.kind {
            EventKind::Settings { settings } => self.settings = settings["sessions"].clone(),
            EventKind::Signal { to, .. } => _ = self.cut_off.insert(to.id),
            EventKind::PipeWrite { error: Some(_), .. } => _ = self.cut_off.insert(event.process.id),
            EventKind::PipeClose { pipe } => _ = self.dismissed.insert(pipe.owner.id),
            EventKind::Hold { site, .. } | EventKind::Fault { kind: FaultKind::Wait, site, .. } => {
                _ = self.stalled.insert(site.target.clone())
            }
            EventKind::Spawn { child, .. } => {
                self.children.entry(event.process.id).or_default().push(child.id)
            }
            EventKind::Exit { status } => {
                self.cut_off.extend(self.children.remove(&event.process.id).into_iter().flatten());
                self.cut_off.extend(status.code.is_none().then_some(event.process.id));
            }
            EventKind::Fault { kind: FaultKind::Message, .. } => _ = self.faulted.insert(event.process.id),
            EventKind::Frame { frame }
                if frame.pipe.stream == Stream::Stdout && self.faulted.contains(&frame.pipe.owner.id) => {}
            EventKind::Frame { frame } if OURS.iter().any(|program| event.process.runs(program)) => {
                cx.case(FITS);
                if let Some(problem) = self.problem(event, frame) {
                    return Err(format!("{} wrote to {} {problem}", event.process.name, frame.pipe.name));
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl FramesFit {
    fn problem(&self, event: &Event, frame: &Frame) -> Option<String> {
        let (size, start, stream) =
            (frame.size, frame.text.as_deref().unwrap_or_default(), frame.pipe.stream);
        let limit = frame_limit(&self.settings, &frame.pipe.owner.name);
        let to_provider =
            stream == Stream::Stdin && ["proxy", "codex"].contains(&frame.pipe.owner.name.as_str());
        // The runtime may fill a frame; the proxy promises to stay below that.
        let too_big = (to_provider && size > limit) || (event.process.runs("proxy") && size >= limit);
        let is_cut_off = || {
            self.cut_off.contains(&event.process.id)
                || self.dismissed.contains(&event.process.id) && self.stalled.contains(&frame.pipe.name)
        };
        match frame.flaw {
            _ if stream == Stream::Stderr => None,
            Some(FrameFlaw::Oversized) => Some(format!(
                "a frame of {size} bytes or more, which is past the limit, so its reader must drop the connection: {start}"
            )),
            Some(FrameFlaw::Malformed) => Some(format!("a frame that is not JSON: {start}")),
            // On stdin it is the reader that ended.
            Some(_) if stream == Stream::Stdout && !is_cut_off() => {
                Some(format!("the start of a frame, and exited without finishing it: {start}"))
            }
            None if too_big => Some(format!("a frame of {size} bytes, with the limit at {limit}")),
            _ => None,
        }
    }
}
