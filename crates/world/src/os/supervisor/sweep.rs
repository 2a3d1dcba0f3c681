//! Ends what a run started, and nothing else.

use crate::os::process::{pid, shortly};
use crate::os::watch::Run;
use crate::os::{pidfd, table};
use crate::process::ProcessId;
use rustix::process::{Signal, WaitOptions};
use std::collections::BTreeSet;

/// Kills the processes in `known`, those that wear the run's tag, and their descendants.
pub(super) fn end_run(run: &Run, known: Vec<ProcessId>) {
    let mut ours = BTreeSet::from_iter(known);
    // A process may fork between the listing and its death, so list again until none is left.
    shortly(|| {
        let rows = table::rows().unwrap_or_default();
        ours.extend(rows.iter().map(|row| row.id).filter(|id| run.started(*id)));
        let mut doomed: Vec<_> = rows.iter().map(|row| row.id).filter(|id| ours.contains(id)).collect();
        let mut next = 0;
        while let Some(parent) = doomed.get(next).copied() {
            let children = rows.iter().filter(|row| row.parent == parent.pid).map(|row| row.id);
            doomed.extend(children.filter(|child| ours.insert(*child)));
            next += 1;
        }
        doomed.iter().for_each(|id| kill(*id));
        doomed.is_empty()
    });
    ours.into_iter().for_each(reap);
}

fn kill(id: ProcessId) {
    let Ok(pid) = pid(id.pid) else { return };
    let handle = pidfd::open(pid);
    if table::is_alive(id) {
        // Failing means that it has just ended.
        let _ = match handle {
            Some(handle) => pidfd::signal(&handle, Signal::KILL),
            None => rustix::process::kill_process(pid, Signal::KILL).map_err(Into::into),
        };
    }
}

/// Collects a child of the driver's.
fn reap(id: ProcessId) {
    let Ok(pid) = pid(id.pid) else { return };
    if table::is_available() && table::find(id).is_none() {
        return;
    }
    // With no table to list from, our own children are the only processes we can be sure of.
    if let Ok(None) = rustix::process::waitpid(Some(pid), WaitOptions::NOHANG) {
        kill(id);
        let _ = rustix::process::waitpid(Some(pid), WaitOptions::empty());
    }
}
