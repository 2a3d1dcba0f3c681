//! A reference model of the lease: which change may follow which, and what callers must be told.

pub(super) mod records;

use super::observed::{Change, Lease, Status};
use super::{Follower, Judging, Observed};
use serde_json::Value;
use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind, Phase};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Within this, a reused pid passes for its earlier process by the probe's own rule.
const START_TOLERANCE_MS: u64 = 2000;

rules! {
    Model "MODEL-lease" "Fences count reservations and removed owners. Only its holder gives up a reservation, and a failed one does. \
         An owner is removed when it is dead, and only then. Its thread never changes.";
    FENCE "fence" "A fence counts reservations and removed owners.",
    THREAD "thread" "A lease keeps its thread, and goes live on none that another holds.",
    ENDED "ended" "An owner is removed when it is dead and only then, and a reservation only by its holder.",
    GIVEN_BACK "given-back" "An adoption that fails gives its reservation back, and reports its own error.",
    RECORD "record" "Each stored lease follows from the one before, the request that wrote it, the UI's panes and the settings.",
}

#[derive(Default)]
pub(super) struct LeaseModel {
    /// The open request that each token was made for.
    holders: BTreeMap<String, Arc<str>>,
    /// Requests that met a store error, and so may leave a reservation behind.
    excused: BTreeSet<Arc<str>>,
    /// Requests that have begun to give their reservation back, because they had already failed.
    failed_first: BTreeSet<Arc<str>>,
    /// Owners that the present runtime has seen to be dead, by a lookup that found another process or none.
    found_dead: BTreeSet<ProcessId>,
}

impl Follower<Observed> for LeaseModel {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        if let Some(Change::Stored { before, after }) = cx.seen.change.clone() {
            if before.as_ref().is_none_or(|before| before.token != after.token) {
                self.holders.extend(event.actor.clone().map(|actor| (after.token.clone(), actor)));
            }
            return self.step(cx, event, before.as_ref(), &after);
        }
        match (&event.kind, &event.actor) {
            (EventKind::Reply { id, method, error, .. }, _) => {
                return self.replied(cx, id, method, error.as_deref());
            }
            (EventKind::FileWrite { path, text, .. }, Some(actor))
                if path.contains("store/leases")
                    && text.text().contains(r#""status":"released""#)
                    && !self.excused.contains(actor) =>
            {
                self.failed_first.insert(actor.clone());
            }
            (EventKind::Spawn { child, .. }, _) if child.runs("runtime") => self.found_dead.clear(),
            (EventKind::ProcessRead { pid, found, error: None }, _) => {
                let stranger = |owner: &ProcessId| {
                    found.is_none_or(|found| found.started.abs_diff(owner.started) > START_TOLERANCE_MS)
                };
                self.found_dead.extend(
                    cx.seen
                        .leases()
                        .filter_map(Lease::process)
                        .filter(|owner| owner.pid == *pid)
                        .filter(stranger),
                );
            }
            (EventKind::Phase { phase: Phase::Shutdown }, _) if cx.seen.runtime.is_some() => {
                cx.case(ENDED);
                let lingers = |lease: &&Lease| {
                    lease.status == Status::Live
                        && lease.process().is_some_and(|owner| self.found_dead.contains(&owner))
                };
                if let Some(lease) = cx.seen.leases().find(lingers) {
                    return Err(format!(
                        "{lease} was never released, although a probe showed that its owner is dead"
                    ));
                }
            }
            _ => {}
        }
        if super::observed::is_store_error(event) {
            self.excused.extend(cx.seen.requests.keys().cloned());
        }
        Ok(())
    }
}

impl LeaseModel {
    fn step(&self, cx: &Judging, event: &Event, before: Option<&Lease>, after: &Lease) -> Result<(), String> {
        let held = before.filter(|before| before.status != Status::Released);
        let reserved = before.is_none_or(|before| before.token != after.token);
        let ended = held.filter(|_| reserved || after.status == Status::Released);
        let removed = ended.and_then(Lease::process);
        let fence =
            before.map_or(0, |before| before.fence) + u64::from(removed.is_some()) + u64::from(reserved);
        cx.case(FENCE);
        if after.fence != fence {
            return Err(format!(
                "{after} should be at fence {fence}, which counts each reservation and each removed owner"
            ));
        }
        cx.case(THREAD);
        if let Some(old) = before.and_then(Lease::thread).filter(|old| Some(*old) != after.thread()) {
            return Err(format!("{after} is no longer linked to its thread {old}"));
        }
        if let Some(other) = cx.seen.leases().take_while(|_| after.status == Status::Live).find(|other| {
            // An adoption that has proved nothing yet writes nothing.
            !(other.is_free() || other.is_adopted() && other.process().is_none())
                && other.thread() == after.thread()
                && other.session != after.session
        }) {
            return Err(format!("{after} and {other} are on one thread"));
        }
        let Some(ended) = ended else { return Ok(()) };
        cx.case(ENDED);
        let holder = self.holders.get(&ended.token).filter(|holder| cx.seen.requests.contains_key(*holder));
        let by_holder = holder.is_some() && holder == event.actor.as_ref();
        if ended.status == Status::Reserved && ended.is_adopted() {
            return match holder {
                Some(holder) if !by_holder && !reserved && cx.seen.method_of(event) == Some("adopt") => {
                    Err(format!("{ended} was released by another attempt while {holder} still held it"))
                }
                _ => Ok(()),
            };
        }
        // An adoption whose last write reported an error takes back what may have landed.
        match removed.filter(|owner| cx.seen.alive.contains_key(owner) && !(by_holder && ended.is_adopted()))
        {
            Some(owner) => Err(format!("{ended} was ended while its owner, pid {}, was alive", owner.pid)),
            None => Ok(()),
        }
    }

    fn replied(
        &mut self,
        cx: &Judging,
        actor: &Arc<str>,
        method: &str,
        error: Option<&Value>,
    ) -> Result<(), String> {
        let (excused, failed_first) = (self.excused.remove(actor), self.failed_first.remove(actor));
        let own = |lease: &&Lease| {
            lease.status == Status::Reserved && self.holders.get(&lease.token) == Some(actor)
        };
        let kept = cx.seen.leases().find(own).map(Lease::to_string);
        self.holders.retain(|_, holder| holder != actor);
        let Some(code) = error.filter(|_| method == "adopt").and_then(|error| error["code"].as_str()) else {
            return Ok(());
        };
        cx.case(GIVEN_BACK);
        match kept {
            Some(lease) if !excused && code != "lost" && code != "shutting-down" => {
                Err(format!("the adoption {actor} failed with {code} and kept {lease}"))
            }
            _ if failed_first && code == "store" => {
                Err(format!("the adoption {actor} reported its clean-up's error in place of its own"))
            }
            _ => Ok(()),
        }
    }
}
