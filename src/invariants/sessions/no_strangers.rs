//! INV-8: signals go only to processes that are the runtime's to end.

use crate::invariants::{Checker, Invariant};
use serde_json::Value;
use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind, Label, Payload};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

const OURS: [&str; 3] = ["runtime", "proxy", "cell-host"];

pub(crate) fn invariant() -> Invariant {
    Invariant::safety::<NoStrangers>(
        "INV-8",
        "The runtime signals only a process that it started or that a lease names, or a descendant of one; never another that got the same pid.",
    )
}

#[derive(Default)]
struct NoStrangers {
    parents: BTreeMap<ProcessId, Arc<Label>>,
    leases: Vec<Payload>,
    /// Pids found to carry a spawn token. A third party's children show in the trace in no other way.
    carriers: BTreeSet<u32>,
}

impl Checker for NoStrangers {
    fn check(&mut self, event: &Event) -> Result<(), String> {
        match &event.kind {
            EventKind::Spawn { child, .. } => _ = self.parents.insert(child.id, event.process.clone()),
            EventKind::FileWrite { path, text, .. } if path.contains("/leases/") => {
                self.leases.push(text.clone())
            }
            EventKind::ProcessEnv { pid, value: Some(_), .. } => _ = self.carriers.insert(*pid),
            EventKind::Signal { to, signal, group } if is_ours(&event.process) => {
                let untraced = !self.parents.contains_key(&to.id);
                if self.may_signal(to.id) || (untraced && (*group || self.carriers.contains(&to.id.pid))) {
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
        self.is_leased(target) || ancestors.any(|parent| is_ours(parent) || self.is_leased(parent.id))
    }

    fn is_leased(&self, process: ProcessId) -> bool {
        self.leases
            .iter()
            .any(|lease| serde_json::from_slice(lease).is_ok_and(|lease| names(&lease, process)))
    }
}

fn is_ours(process: &Label) -> bool {
    OURS.iter().any(|program| process.runs(program))
}

fn names(record: &Value, process: ProcessId) -> bool {
    let here = record["pid"] == process.pid && record["started"] == process.started;
    here || record.as_object().is_some_and(|fields| fields.values().any(|field| names(field, process)))
}
