//! The processes of a run, and the names that a scenario has for them.

use crate::scenario::steps::split_ordinal;
use sessim_world::process::{ExitStatus, ProcessId, Signal};
use sessim_world::trace::{Event, EventKind, Label};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub struct Member {
    pub label: Arc<Label>,
    pub parent: ProcessId,
    pub args: Vec<String>,
    pub status: Option<ExitStatus>,
    pub frozen: bool,
    pty: Option<Arc<str>>,
    /// Its place, from 1, among those started from the same executable.
    ordinal: usize,
}

#[derive(Default)]
pub struct Cast {
    /// In the order they started.
    pub members: Vec<Member>,
    pub aliases: BTreeMap<String, ProcessId>,
    places: BTreeMap<ProcessId, usize>,
    ptys: BTreeSet<Arc<str>>,
}

impl Cast {
    pub fn record(&mut self, event: &Event) {
        match &event.kind {
            EventKind::Spawn { child, args, pty, .. } => {
                let ordinal = self
                    .members
                    .iter()
                    .rfind(|member| member.label.name == child.name)
                    .map_or(0, |last| last.ordinal)
                    + 1;
                self.places.insert(child.id, self.members.len());
                self.ptys.extend(pty.clone());
                let (label, args, pty) = (child.clone(), args.clone(), pty.clone());
                self.members.push(Member {
                    label,
                    parent: event.process.id,
                    args,
                    status: None,
                    frozen: false,
                    pty,
                    ordinal,
                });
            }
            EventKind::Exit { status } => {
                self.update(event.process.id, |member| member.status = Some(status.clone()))
            }
            EventKind::Signal { to, signal: signal @ (Signal::Stop | Signal::Cont), .. } => {
                self.update(to.id, |member| member.frozen = *signal == Signal::Stop);
            }
            _ => {}
        }
    }

    fn update(&mut self, id: ProcessId, change: impl FnOnce(&mut Member)) {
        if let Some(place) = self.places.get(&id) {
            change(&mut self.members[*place]);
        }
    }

    pub fn member(&self, id: ProcessId) -> Option<&Member> {
        self.places.get(&id).map(|place| &self.members[*place])
    }

    pub fn living(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.status.is_none())
    }

    pub fn is_alive(&self, id: ProcessId) -> bool {
        self.member(id).is_some_and(|member| member.status.is_none())
    }

    /// Whether `name` covers this process. An executable's name or a pty's covers several.
    pub fn answers_to(&self, name: &str, label: &Label) -> bool {
        match (self.aliases.get(name), split_ordinal(name)) {
            (Some(id), _) => *id == label.id,
            (None, (name, Some(ordinal))) => {
                label.name == name && self.member(label.id).is_some_and(|member| member.ordinal == ordinal)
            }
            (None, _) => {
                label.name == name
                    || self.ptys.contains(name)
                        && self.member(label.id).is_some_and(|member| member.pty.as_deref() == Some(name))
            }
        }
    }

    pub fn latest(&self, name: &str, living: bool) -> Option<ProcessId> {
        let mut candidates = self.members.iter().filter(|member| !living || member.status.is_none());
        candidates.rfind(|member| self.answers_to(name, &member.label)).map(|member| member.label.id)
    }

    pub fn is_pty(&self, name: &str) -> bool {
        !self.aliases.contains_key(name) && self.ptys.contains(name)
    }
}
