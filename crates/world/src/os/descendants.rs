//! Finds and ends what this process or a run has started, and nothing else.

pub use super::table::Thread;

use super::process::shortly;
use super::{pidfd, table};
use crate::process::ProcessId;
use rustix::process::{Signal, WaitOptions};
use std::collections::BTreeSet;

/// A living process that this one started, or that one of those did.
#[derive(Clone, Debug)]
pub struct Descendant {
    pub pid: u32,
    /// Its command line, with spaces between the arguments.
    pub command: String,
}

/// Keeps a process whose parent has ended among our descendants, whatever group or session it has
/// moved to. Only Linux can.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid())).ok();
}

/// Parents come before their children.
pub fn descendants() -> Vec<Descendant> {
    let found = families(|_, parent| parent == std::process::id()).into_iter();
    found.map(|id| Descendant { pid: id.pid, command: table::command_line(id.pid) }).collect()
}

/// Those to signal in the place of `shell`, which runs a command line and would not pass a signal on:
/// the commands that it or its subshells have started. It is the shell itself if that traps the
/// signal, waits for nothing, or no longer has `command_line` because of an `exec`.
pub fn behind_shell(shell: u32, command_line: &str, signal: Signal) -> Vec<u32> {
    let traps = table::row(shell).ok().flatten().is_some_and(|row| row.handles(signal.as_raw()));
    if traps || table::command_line(shell) != command_line.trim_end() {
        return vec![shell];
    }
    let children = table::parents().into_iter().filter(|(_, parent)| *parent == shell);
    let commands = Vec::from_iter(children.flat_map(|(id, _)| behind_shell(id.pid, command_line, signal)));
    if commands.is_empty() { vec![shell] } else { commands }
}

/// The threads of all descendants, found quickly enough to sample. None without Linux's `/proc`.
pub fn threads_below() -> Vec<Thread> {
    let (mut pending, mut threads) = (table::children(std::process::id()), Vec::new());
    while let Some(pid) = pending.pop() {
        pending.extend(table::children(pid));
        threads.extend(table::threads(pid));
    }
    threads
}

/// Kills them all, and returns when they have ended.
pub fn kill_descendants() {
    kill_families(|_, parent| parent == std::process::id());
}

/// Also reaps them, so nothing else in this process may be waiting for a child.
pub fn end_descendants() {
    // With no child there is no descendant, which saves reading the process table.
    if reap_children() {
        kill_descendants();
        reap_children();
    }
}

/// Reaps the children that have ended, and says whether any is left.
fn reap_children() -> bool {
    loop {
        match rustix::process::wait(WaitOptions::NOHANG) {
            Ok(Some(_)) => {}
            Ok(None) => return true,
            Err(_) => return false,
        }
    }
}

/// Kills the processes in `known`, those that wear the run's tag, and their descendants. Of our
/// children it reaps only those, since other runs may share this process.
#[cfg(feature = "supervisor")]
pub(super) fn end_run(run: &super::watch::Run, known: Vec<ProcessId>) {
    let mut ours = BTreeSet::from_iter(known);
    if table::is_available() {
        ours.extend(kill_families(|id, _| ours.contains(&id) || run.started(id)));
        ours.retain(|id| table::find(*id).is_some());
    }
    // With no start times, our own children are the only processes we can be sure of.
    for pid in ours.into_iter().filter_map(|id| table::pid(id.pid).ok()) {
        if let Ok(None) = rustix::process::waitpid(Some(pid), WaitOptions::NOHANG) {
            // Until it is reaped its pid is not reused, and this needs no descriptor.
            let _ = rustix::process::kill_process(pid, Signal::KILL);
            let _ = rustix::process::waitpid(Some(pid), WaitOptions::empty());
        }
    }
}

/// The living processes that `is_root` picks, given each with its parent's pid, then their descendants.
fn families(is_root: impl Fn(ProcessId, u32) -> bool) -> Vec<ProcessId> {
    let (mut found, mut others): (Vec<_>, Vec<_>) =
        table::parents().into_iter().partition(|(id, parent)| is_root(*id, *parent));
    let mut searched = 0;
    while let Some(&(id, _)) = found.get(searched) {
        found.extend(others.extract_if(.., |(_, parent)| *parent == id.pid));
        searched += 1;
    }
    found.into_iter().map(|(id, _)| id).collect()
}

/// Kills those [`families`], and returns all that it found.
fn kill_families(is_root: impl Fn(ProcessId, u32) -> bool) -> BTreeSet<ProcessId> {
    let mut killed = BTreeSet::new();
    // A process may fork between the listing and its death, so list again until none is left.
    shortly(|| {
        let living = families(|id, parent| killed.contains(&id) || is_root(id, parent));
        living.iter().for_each(|id| kill(*id));
        killed.extend(&living);
        living.is_empty()
    });
    killed
}

/// The handle is opened before the start time is checked, so a reused pid is never signalled.
fn kill(id: ProcessId) {
    let Ok(pid) = table::pid(id.pid) else { return };
    let handle = pidfd::open(pid);
    if table::is_alive(id) {
        // Failing means that it has just ended.
        let _ = match handle {
            Some(handle) => pidfd::signal(&handle, Signal::KILL),
            None => rustix::process::kill_process(pid, Signal::KILL).map_err(Into::into),
        };
    }
}
