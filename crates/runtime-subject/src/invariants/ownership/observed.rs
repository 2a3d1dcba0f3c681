//! What the ownership checkers share: leases, processes and requests, as the trace shows them.
//!
//! It reads the stored format with types of its own, so that it cannot share a mistake with the runtime.

use serde::Deserialize;
use serde_json::Value;
use sessim_world::process::ProcessId;
use sessim_world::trace::{DRIVER, Event, EventKind};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

pub(super) const SPAWN_TOKEN: &str = "SESSIM_SPAWN_TOKEN";
const TABLE: &str = "store/leases";

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Lease {
    pub session: String,
    pub fence: u64,
    pub status: Status,
    pub stage: Option<String>,
    pub token: String,
    pub owner: Option<Owner>,
    pub link: Option<Link>,
    pub home: Home,
    pub handoff: Option<String>,
    /// All of it, as it was written.
    #[serde(skip)]
    pub record: Arc<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Status {
    Reserved,
    Live,
    Released,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Owner {
    pub kind: String,
    pub adopted: bool,
    pub place: Option<Place>,
    identity: Option<Identity>,
}

#[derive(Clone, Debug, Deserialize)]
struct Identity {
    #[serde(flatten)]
    process: ProcessId,
    birth: Option<Birth>,
}

#[derive(Clone, Debug, Deserialize)]
struct Birth {
    after_ms: u64,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Place {
    pub pane: String,
    pub tab: String,
    pub pty: String,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Link {
    pub thread: String,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Home {
    pub account: String,
}

impl Lease {
    pub fn process(&self) -> Option<ProcessId> {
        Some(self.owner.as_ref()?.identity.as_ref()?.process)
    }

    pub fn thread(&self) -> Option<&str> {
        Some(&self.link.as_ref()?.thread)
    }

    pub fn place(&self) -> Option<&Place> {
        self.owner.as_ref()?.place.as_ref()
    }

    pub fn kind(&self) -> Option<&str> {
        Some(&self.owner.as_ref()?.kind)
    }

    pub fn is_on(&self, pty: &str) -> bool {
        self.place().is_some_and(|place| place.pty == pty)
    }

    pub fn is_adopted(&self) -> bool {
        self.owner.as_ref().is_some_and(|owner| owner.adopted)
    }

    pub fn is_free(&self) -> bool {
        self.status == Status::Released && self.handoff.is_none()
    }

    /// Whether its owner, or else its last one, is a terminal.
    pub fn has_had_terminal(&self) -> bool {
        match self.status {
            Status::Live => self.place().is_some(),
            Status::Released => !self.record["last_pane"].is_null(),
            Status::Reserved => false,
        }
    }

    /// Whether the user may type to its owner.
    pub fn takes_keys(&self) -> bool {
        self.status == Status::Live && self.stage.is_none() && self.place().is_some()
    }
}

impl fmt::Display for Lease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = format!("{:?}", self.status).to_lowercase();
        write!(f, "the lease of session {} ({status} at fence {}", self.session, self.fence)?;
        self.stage.iter().try_for_each(|stage| write!(f, ", {stage}"))?;
        f.write_str(")")
    }
}

/// What an event did to a lease file.
#[derive(Clone)]
pub(super) enum Change {
    /// The runtime replaced it.
    Stored { before: Option<Lease>, after: Lease },
    /// A power loss took it back to an earlier version, or to none.
    Reverted { durable: Option<Lease>, after: Option<Lease> },
    /// Which file does not parse or did not, and what is wrong.
    Unparsable(String),
}

pub(super) struct Process {
    pub name: String,
    pub pty: Option<Arc<str>>,
    /// Whether it reports what it does. A real provider does not.
    pub traced: bool,
}

#[derive(Default)]
pub(super) struct Observed {
    /// What the latest event did to a lease file.
    pub change: Option<Change>,
    /// The parameters of the request that was answered last.
    pub answered: Option<Arc<Value>>,
    /// By path.
    leases: BTreeMap<String, Lease>,
    durable: BTreeMap<String, Lease>,
    /// The temporary files being written, and whether each has been flushed.
    drafts: BTreeMap<String, (Vec<u8>, bool)>,
    /// Lease files whose contents were flushed before the rename, until their folder is too.
    flushed: BTreeSet<String>,
    /// Lease files that the scenario has written over, each with the runtime that ran then and may not know.
    tampered: BTreeMap<String, Option<ProcessId>>,
    /// Tokens of leases whose pty has ended, and whose id a new pty may have.
    unplaced: BTreeSet<String>,
    pub alive: BTreeMap<ProcessId, Process>,
    /// Every process so far.
    spawned: BTreeSet<ProcessId>,
    /// When the first process started. In the simulator that is the boot.
    began: Option<u64>,
    /// The root process of each pty.
    roots: BTreeMap<Arc<str>, ProcessId>,
    /// The runtime, while it runs.
    pub runtime: Option<ProcessId>,
    /// The open requests, by actor: method and parameters.
    pub requests: BTreeMap<Arc<str>, (String, Arc<Value>)>,
}

fn is_lease_file(path: &str, extension: &str) -> bool {
    path.ends_with(extension) && path.rsplit_once('/').is_some_and(|(folder, _)| folder.ends_with(TABLE))
}

/// Whether an operation on the store failed, other than by finding no record.
pub(super) fn is_store_error(event: &Event) -> bool {
    match &event.kind {
        EventKind::FileOpen { error: Some(error), path, .. }
        | EventKind::FileWrite { error: Some(error), path, .. }
        | EventKind::FileRead { error: Some(error), path, .. }
        | EventKind::FileSync { error: Some(error), path }
        | EventKind::MakeDir { error: Some(error), path }
        | EventKind::Rename { error: Some(error), to: path, .. } => {
            path.contains("store") && error != "ENOENT"
        }
        // An error that is injected after an operation shows only as the fault.
        EventKind::Fault { site, .. } => site.target.contains("store"),
        _ => false,
    }
}

impl Observed {
    fn parse(&self, path: &str, bytes: &[u8]) -> Result<Lease, String> {
        let parsed = serde_json::from_slice::<Value>(bytes).and_then(|mut envelope| {
            let record = envelope.get_mut("record").map(Value::take).unwrap_or_default();
            Lease::deserialize(&record).map(|lease| Lease { record: record.into(), ..lease })
        });
        let mut lease = parsed.map_err(|error| format!("{path} no longer parses: {error}"))?;
        // A runtime that started after the clock was set reads other start times than the trace has.
        if let Some(Identity { process, birth: Some(birth) }) =
            lease.owner.as_mut().and_then(|it| it.identity.as_mut())
        {
            let traced = ProcessId { started: self.began.unwrap_or(0) + birth.after_ms, ..*process };
            if self.spawned.contains(&traced) {
                *process = traced;
            }
        }
        Ok(lease)
    }

    pub fn leases(&self) -> impl Iterator<Item = &Lease> {
        self.leases.iter().filter(|(path, _)| !self.is_unreadable(path)).map(|(_, lease)| lease)
    }

    fn is_unreadable(&self, path: &str) -> bool {
        self.tampered.get(path).is_some_and(|unaware| *unaware != self.runtime)
    }

    pub fn lease(&self, session: &str) -> Option<&Lease> {
        self.leases().find(|lease| lease.session == session)
    }

    /// The leases that name the pty that has this id now.
    pub fn leases_on<'a>(&'a self, pty: &'a str) -> impl Iterator<Item = &'a Lease> {
        // An owner's pty has a mark, which speaks for a lease that cannot be read.
        let known =
            self.leases.iter().filter(|(path, it)| it.status == Status::Live || !self.is_unreadable(path));
        known
            .map(|(_, lease)| lease)
            .filter(move |lease| lease.is_on(pty) && !self.unplaced.contains(&lease.token))
    }

    /// Whether a power loss now would leave this reservation, or a later state of it.
    pub fn is_durable(&self, lease: &Lease) -> bool {
        self.durable.values().any(|durable| durable.token == lease.token)
    }

    pub fn method_of(&self, event: &Event) -> Option<&str> {
        Some(&self.requests.get(event.actor.as_ref()?)?.0)
    }

    /// Whether the runtime did this to pass on the user's input.
    pub fn is_user_input(&self, event: &Event) -> bool {
        matches!(self.method_of(event), Some("type" | "terminal-prompt"))
    }

    pub fn is_adoption(&self, event: &Event) -> bool {
        matches!(self.method_of(event), Some("adopt" | "toggle-view" | "launch-tab"))
    }

    pub fn by_runtime(&self, event: &Event) -> bool {
        self.runtime == Some(event.process.id)
    }

    pub fn pty_of(&self, process: ProcessId) -> Option<&Arc<str>> {
        self.alive.get(&process)?.pty.as_ref()
    }

    pub fn follow(&mut self, event: &Event) -> Option<Change> {
        match &event.kind {
            EventKind::Spawn { child, pty, .. } => {
                self.began.get_or_insert(event.process.id.started);
                self.spawned.insert(child.id);
                if child.runs("runtime") {
                    self.runtime = Some(child.id);
                }
                if let Some(pty) = pty.as_ref().filter(|pty| self.pty_of(event.process.id) != Some(pty))
                    && self.roots.insert(pty.clone(), child.id).is_some()
                {
                    self.unplaced
                        .extend(self.leases_on(pty).map(|lease| lease.token.clone()).collect::<Vec<_>>());
                }
                self.alive.insert(
                    child.id,
                    Process { name: child.name.clone(), pty: pty.clone(), traced: child.program.is_some() },
                );
            }
            EventKind::Exit { .. } => {
                self.alive.remove(&event.process.id);
                self.runtime.take_if(|runtime| *runtime == event.process.id);
            }
            EventKind::Request { id, method, params } => {
                drop(self.requests.insert(id.clone(), (method.clone(), params.clone())))
            }
            EventKind::Reply { id, .. } => self.answered = self.requests.remove(id).map(|(_, params)| params),
            _ => return self.follow_files(event),
        }
        None
    }

    fn follow_files(&mut self, event: &Event) -> Option<Change> {
        match &event.kind {
            EventKind::FileOpen { path, emptied: true, error: None, .. } if is_lease_file(path, ".tmp") => {
                self.drafts.insert(path.clone(), (Vec::new(), false));
            }
            EventKind::FileWrite { path, text, error: None } if is_lease_file(path, ".tmp") => {
                self.drafts.entry(path.clone()).or_default().0.extend_from_slice(text);
            }
            EventKind::FileSync { path, error: None } if path.ends_with(TABLE) => {
                for path in std::mem::take(&mut self.flushed) {
                    self.durable.extend(self.leases.get(&path).map(|lease| (path, lease.clone())));
                }
            }
            EventKind::FileSync { path, error: None } => self.drafts.get_mut(path)?.1 = true,
            EventKind::FileWrite { path, text, error: None }
                if is_lease_file(path, ".json") && event.process.name == DRIVER =>
            {
                // The scenario's writes are durable at once, and nobody's fault.
                match self.parse(path, text) {
                    Ok(lease) => {
                        self.tampered.remove(path);
                        self.durable.insert(path.clone(), lease.clone());
                        self.leases.insert(path.clone(), lease);
                    }
                    Err(_) => drop(self.tampered.insert(path.clone(), self.runtime)),
                }
            }
            EventKind::Rename { from, to, error: None } if is_lease_file(to, ".json") => {
                if self.is_unreadable(to) {
                    return Some(Change::Unparsable(format!("{to} could not be read, and was overwritten")));
                }
                self.tampered.remove(to);
                let (bytes, flushed) = self.drafts.remove(from).unwrap_or_default();
                let _ = if flushed { self.flushed.insert(to.clone()) } else { self.flushed.remove(to) };
                return Some(match self.parse(to, &bytes) {
                    Ok(after) => {
                        Change::Stored { before: self.leases.insert(to.clone(), after.clone()), after }
                    }
                    Err(why) => Change::Unparsable(why),
                });
            }
            EventKind::Disk { path, text, .. } if is_lease_file(path, ".json") => {
                let after = match text.as_ref().map(|text| self.parse(path, text)).transpose() {
                    Ok(after) => after,
                    Err(_) if self.tampered.contains_key(path) => return None,
                    Err(why) => return Some(Change::Unparsable(why)),
                };
                self.tampered.remove(path);
                self.leases.remove(path);
                let durable = self.durable.remove(path);
                if let Some(lease) = &after {
                    self.leases.insert(path.clone(), lease.clone());
                    self.durable.insert(path.clone(), lease.clone());
                }
                return Some(Change::Reverted { durable, after });
            }
            _ => {}
        }
        None
    }
}
