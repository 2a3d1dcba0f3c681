//! INV-8: signals go only to processes that are the runtime's to end.

use super::{Follower, Judging};
use serde::Deserialize;
use serde_json::Value;
use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind, Label, Payload};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

const OURS: [&str; 3] = ["runtime", "proxy", "cell-host"];

rules! {
    Safety "INV-8" "The runtime signals only a process that it started or that a lease names, or a descendant of one; never another that got the same pid.";
    OWN "own" "A signal goes only to a process that is the runtime's to end.",
}

#[derive(Default)]
pub(super) struct NoStrangers {
    parents: BTreeMap<ProcessId, Arc<Label>>,
    /// The lease files written so far, which are read only when a signal needs them.
    unread: Vec<Payload>,
    leased: BTreeSet<ProcessId>,
    /// When the first process started. In the simulator that is the boot.
    began: Option<u64>,
    /// Pids found to carry a spawn token. A third party's children show in the trace in no other way.
    carriers: BTreeSet<u32>,
}

impl Follower<()> for NoStrangers {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        match &event.kind {
            EventKind::Spawn { child, .. } => {
                self.began.get_or_insert(event.process.id.started);
                self.parents.insert(child.id, event.process.clone());
            }
            EventKind::FileWrite { path, text, .. } if path.contains("/leases/") => {
                self.unread.push(text.clone())
            }
            EventKind::ProcessEnv { pid, value: Some(_), .. } => _ = self.carriers.insert(*pid),
            EventKind::Signal { to, signal, group } if is_ours(&event.process) => {
                cx.case(OWN);
                let untraced = !self.parents.contains_key(&to.id);
                if self.may_signal(to.id) || (untraced && (*group || self.carriers.contains(&to.id.pid))) {
                    return Ok(());
                }
                self.read_leases();
                if self.may_signal(to.id) {
                    return Ok(());
                }
                let reused = self.parents.keys().any(|other| other.pid == to.id.pid && *other != to.id);
                return Err(format!(
                    "{} sent {} to {} (pid {}), which it neither started nor owns{}",
                    event.process.name,
                    signal.name(),
                    to.name,
                    to.id.pid,
                    if reused { ": that pid was another process's before" } else { "" },
                ));
            }
            _ => {}
        }
        Ok(())
    }
}

impl NoStrangers {
    fn may_signal(&self, target: ProcessId) -> bool {
        let ancestors =
            std::iter::successors(self.parents.get(&target), |parent| self.parents.get(&parent.id));
        // Bounded, since a pid reused within a millisecond can make a process its own ancestor.
        let mut ancestors = ancestors.take(self.parents.len());
        self.leased.contains(&target)
            || ancestors.any(|parent| is_ours(parent) || self.leased.contains(&parent.id))
    }

    fn read_leases(&mut self) {
        for lease in self.unread.drain(..) {
            collect_processes(
                &serde_json::from_slice(&lease).unwrap_or_default(),
                self.began.unwrap_or(0),
                &mut self.leased,
            );
        }
    }
}

fn is_ours(process: &Label) -> bool {
    OURS.iter().any(|program| process.runs(program))
}

fn collect_processes(record: &Value, began: u64, found: &mut BTreeSet<ProcessId>) {
    let Some(fields) = record.as_object() else { return };
    if let Ok(id) = ProcessId::deserialize(record) {
        // A runtime that started after the clock was set reads other start times than the trace has.
        let traced =
            record["birth"]["after_ms"].as_u64().map(|after| ProcessId { started: began + after, ..id });
        found.extend([id].into_iter().chain(traced));
    }
    fields.values().for_each(|field| collect_processes(field, began, found));
}
