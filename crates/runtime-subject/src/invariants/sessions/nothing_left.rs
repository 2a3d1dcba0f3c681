//! INV-7: what the runtime starts, it ends.

use super::{Follower, Judging};
use crate::invariants::view::{Harm, SESSIONS};
use sessim_world::process::{ProcessId, Signal};
use sessim_world::trace::{Event, EventKind, FaultKind, Label, Phase};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

rules! {
    Liveness "INV-7" "A stop, a shutdown or a failed launch leaves none of the processes that the runtime started, or that they did, unless a signal or a look at the processes failed.";
    STOPPED "stopped" "Once a stop has succeeded, none of the session's processes is left.",
    ENDED "ended" "Nothing is left of a child that ended, was told to stop or failed to launch.",
    EXITED "exited" "Nothing is left once the runtime has shut down.",
}

#[derive(Default)]
pub(super) struct NothingLeft {
    trees: Vec<Tree>,
    /// The living members of all trees.
    members: BTreeMap<ProcessId, (Arc<Label>, usize)>,
    /// The processes in which a message rule has fired.
    faulted: BTreeSet<ProcessId>,
    /// Each open `stop-session`: its session, and how many trees there were when it was asked.
    stops: BTreeMap<Arc<str>, (String, usize)>,
    /// The runtime that runs now, and whether the latest one to end did so in good order.
    runtime: Option<ProcessId>,
    shut_down: bool,
}

/// A child of the runtime, with its descendants.
struct Tree {
    root: Arc<Label>,
    runtime: ProcessId,
    actor: Option<Arc<str>>,
    session: Option<String>,
    /// Why it should be gone.
    ended: Option<&'static str>,
    orphaned: bool,
    excused: bool,
}

impl Follower<()> for NothingLeft {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        let by_runtime = event.process.runs("runtime");
        match &event.kind {
            EventKind::Spawn { child, .. } if child.runs("runtime") => {
                (self.runtime, self.shut_down) = (Some(child.id), false)
            }
            EventKind::Spawn { child, env, .. } if by_runtime => {
                self.members.insert(child.id, (child.clone(), self.trees.len()));
                self.trees.push(Tree {
                    root: child.clone(),
                    runtime: event.process.id,
                    actor: event.actor.clone(),
                    session: env.get("SESSIM_SESSION").cloned(),
                    ended: None,
                    orphaned: false,
                    excused: false,
                });
            }
            EventKind::Fault { kind: FaultKind::Message, .. } => _ = self.faulted.insert(event.process.id),
            // What `leave-child: session` starts has neither the group nor a variable of its parent's, so
            // the runtime cannot tell it from a stranger.
            EventKind::Spawn { child, env, group, .. }
                if self.faulted.contains(&event.process.id) && env.is_empty() && *group == child.id.pid => {}
            EventKind::Spawn { child, .. } => {
                if let Some(&(_, tree)) = self.members.get(&event.process.id) {
                    self.members.insert(child.id, (child.clone(), tree));
                }
            }
            EventKind::Exit { status } if by_runtime => {
                (self.runtime, self.shut_down) = (None, status.success());
                for tree in self.trees.iter_mut().filter(|tree| tree.runtime == event.process.id) {
                    tree.orphaned = status.code.is_none();
                }
            }
            EventKind::Exit { .. } => {
                self.end(|tree| tree.root.id == event.process.id, "ended");
                self.members.remove(&event.process.id);
            }
            EventKind::Signal { to, signal: Signal::Term | Signal::Kill, .. } if by_runtime => {
                self.end(|tree| tree.root.id == to.id, "was told to stop");
            }
            EventKind::Fault { .. } | EventKind::Hold { .. } if hinders_stop(cx) => {
                self.trees.iter_mut().for_each(|tree| tree.excused = true)
            }
            EventKind::Request { id, method, params } if method == "stop-session" => {
                let session = params["session"].as_str().unwrap_or_default().to_owned();
                self.stops.insert(id.clone(), (session, self.trees.len()));
            }
            EventKind::Reply { id, method, error: Some(error), .. } => {
                self.stops.remove(id);
                // A request may have had a lease recovered, with a provider of its own, before it was refused.
                let is_refused = error["code"] == "conflict" || error["code"] == "busy";
                if ["open-session", "restore"].contains(&method.as_str()) && !is_refused {
                    self.end(|tree| tree.actor.as_ref() == Some(id), "failed to launch");
                }
            }
            EventKind::Reply { id, .. } => {
                if let Some((session, before)) = self.stops.remove(id) {
                    let when = format!("stop-session for {session} has succeeded");
                    cx.case(STOPPED);
                    self.demand_gone(|index, tree| {
                        (index < before && tree.session.as_ref() == Some(&session)).then(|| when.clone())
                    })?;
                }
            }
            EventKind::Phase { phase: Phase::Shutdown } => {
                cx.case(ENDED);
                self.demand_gone(|_, tree| {
                    let ended = tree.ended.filter(|_| Some(tree.runtime) == self.runtime && !tree.excused)?;
                    Some(format!("that {} {ended} and every timeout has passed", tree.root.name))
                })?
            }
            EventKind::Phase { phase: Phase::End } if self.shut_down => {
                cx.case(EXITED);
                self.demand_gone(|_, tree| {
                    // Of what a crashed runtime started, its successor knows only the providers of sessions.
                    let answerable = !tree.excused && (!tree.orphaned || tree.session.is_some());
                    answerable.then(|| "the runtime has shut down".to_owned())
                })?
            }
            _ => {}
        }
        Ok(())
    }
}

/// Whether this fault or hold is at an operation that a stop needs.
pub(super) fn hinders_stop(cx: &Judging) -> bool {
    let is_needed = |operation: &str| operation == "signal" || operation.starts_with("process-");
    cx.view
        .troubles(SESSIONS, "", cx.at, cx.at)
        .any(|it| it.from == cx.at && matches!(it.harm, Harm::Error | Harm::Wait) && is_needed(it.operation))
}

impl NothingLeft {
    fn end(&mut self, chosen: impl Fn(&Tree) -> bool, why: &'static str) {
        for tree in self.trees.iter_mut().filter(|tree| chosen(tree)) {
            tree.ended.get_or_insert(why);
        }
    }

    /// `reason` says, for a tree that should be gone, why.
    fn demand_gone(&self, reason: impl Fn(usize, &Tree) -> Option<String>) -> Result<(), String> {
        for (process, index) in self.members.values() {
            let tree = &self.trees[*index];
            let Some(reason) = reason(*index, tree) else { continue };
            let parent = if tree.root == *process {
                "by the runtime".to_owned()
            } else {
                format!("under the runtime's {}", tree.root.name)
            };
            return Err(format!(
                "{} (pid {}), started {parent}, is still running, though {reason}",
                process.name, process.id.pid
            ));
        }
        Ok(())
    }
}
