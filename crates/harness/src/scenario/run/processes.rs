//! The processes of a run, and the names that a scenario has for them.

use sessim_world::process::{ExitStatus, ProcessId, Signal};
use sessim_world::trace::{Event, EventKind, Label};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub struct KnownProcess {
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
pub struct KnownProcesses {
    /// In the order they started.
    pub started: Vec<KnownProcess>,
    pub aliases: BTreeMap<String, ProcessId>,
    places: BTreeMap<ProcessId, usize>,
    /// The places of those started from each executable.
    by_name: BTreeMap<String, Vec<usize>>,
    ptys: BTreeSet<Arc<str>>,
}

impl KnownProcesses {
    pub fn record(&mut self, event: &Event) {
        match &event.kind {
            EventKind::Spawn { child, args, pty, .. } => {
                let namesakes = self.by_name.entry(child.name.clone()).or_default();
                namesakes.push(self.started.len());
                let ordinal = namesakes.len();
                self.places.insert(child.id, self.started.len());
                self.ptys.extend(pty.clone());
                let (label, args, pty) = (child.clone(), args.clone(), pty.clone());
                self.started.push(KnownProcess {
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
                self.update(event.process.id, |known| known.status = Some(status.clone()))
            }
            EventKind::Signal { to, signal: signal @ (Signal::Stop | Signal::Cont), .. } => {
                self.update(to.id, |known| known.frozen = *signal == Signal::Stop);
            }
            _ => {}
        }
    }

    fn update(&mut self, id: ProcessId, change: impl FnOnce(&mut KnownProcess)) {
        if let Some(place) = self.places.get(&id) {
            change(&mut self.started[*place]);
        }
    }

    pub fn known(&self, id: ProcessId) -> Option<&KnownProcess> {
        self.places.get(&id).map(|place| &self.started[*place])
    }

    pub fn living(&self) -> impl Iterator<Item = &KnownProcess> {
        self.started.iter().filter(|known| known.status.is_none())
    }

    pub fn is_alive(&self, id: ProcessId) -> bool {
        self.known(id).is_some_and(|known| known.status.is_none())
    }

    /// Whether `name` covers this process. An executable's name or a pty's covers several.
    pub fn answers_to(&self, name: &str, label: &Label) -> bool {
        match (self.aliases.get(name), split_ordinal(name)) {
            (Some(id), _) => *id == label.id,
            (None, (name, Some(ordinal))) => {
                label.name == name && self.known(label.id).is_some_and(|known| known.ordinal == ordinal)
            }
            (None, _) => {
                label.name == name
                    || self.ptys.contains(name)
                        && self.known(label.id).is_some_and(|known| known.pty.as_deref() == Some(name))
            }
        }
    }

    pub fn latest(&self, name: &str, living: bool) -> Option<ProcessId> {
        let counts = |known: &&KnownProcess| !living || known.status.is_none();
        let (executable, ordinal) = split_ordinal(name);
        let places = self.by_name.get(executable).map_or(&[][..], Vec::as_slice);
        let found = match (self.aliases.get(name), ordinal) {
            (Some(id), _) => self.known(*id).filter(counts),
            (None, Some(ordinal)) => {
                places.get(ordinal.checked_sub(1)?).map(|place| &self.started[*place]).filter(counts)
            }
            _ if self.ptys.contains(name) => {
                self.started.iter().filter(counts).rfind(|known| self.answers_to(name, &known.label))
            }
            _ => places.iter().map(|place| &self.started[*place]).rfind(counts),
        };
        found.map(|known| known.label.id)
    }

    pub fn is_pty(&self, name: &str) -> bool {
        !self.aliases.contains_key(name) && self.ptys.contains(name)
    }
}

/// Splits `proxy#2` into the name and the position from 1.
pub(crate) fn split_ordinal(reference: &str) -> (&str, Option<usize>) {
    let split = reference.split_once('#').and_then(|(name, position)| Some((name, position.parse().ok()?)));
    split.map_or((reference, None), |(name, position)| (name, Some(position)))
}
