//! INV-18: a bound pty gets only the keys that its lease allows.

use super::observed::{Change, Lease, Status, is_store_error};
use super::{Follower, Judging, Observed};
use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

rules! {
    Safety "INV-18" "A claimed or settled pty gets user input only under one live, checked terminal lease, and proof keys only from \
         the holder of the current token, once it has seen Codex there.";
    USER "user" "A bound pty gets the user's keys only under one live, checked terminal lease.",
    PROOF "proof" "It gets proof keys only from the holder of the token, once that has seen Codex there.",
}

/// The gate is checked before each piece of this many bytes.
const PIECE_MAX: usize = 1024;

/// The attempt that a token was made for.
struct Holder {
    runtime: ProcessId,
    actor: Option<Arc<str>>,
    /// A claim leaves no trace, but the search for Codex that follows it does.
    claimed: bool,
}

#[derive(Default)]
pub(super) struct GatedKeys {
    holders: BTreeMap<String, Holder>,
    /// Who has seen Codex on which pty, in the present runtime.
    seen: BTreeSet<(Option<Arc<str>>, Arc<str>)>,
    /// The pids that the present runtime has probed.
    probed: BTreeSet<u32>,
    /// The owners that a reload found, and that have not been probed since. It is over once its id is none.
    reloaded: Vec<(Option<Arc<str>>, ProcessId)>,
    /// The fence that each open piece of user input began under; none on an unbound pty.
    began_under: BTreeMap<Option<Arc<str>>, Option<u64>>,
}

impl Follower<Observed> for GatedKeys {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        if let Some(Change::Stored { after, .. }) = cx.seen.change.clone() {
            let holder = Holder { runtime: event.process.id, actor: event.actor.clone(), claimed: false };
            self.holders.entry(after.token).or_insert(holder);
        }
        match &event.kind {
            EventKind::Spawn { child, .. } if child.runs("runtime") => {
                (self.seen, self.probed, self.reloaded) = Default::default()
            }
            EventKind::Request { id, method, .. }
                if method == "reload-panes" && cx.seen.requests.len() == 1 =>
            {
                let owners = cx.seen.leases().filter(|it| it.takes_keys()).filter_map(Lease::process);
                self.reloaded.extend(owners.map(|owner| (Some(id.clone()), owner)));
            }
            EventKind::Reply { id, result, .. } => {
                let reloads =
                    self.reloaded.iter_mut().filter(|(by, _)| result.is_some() && by.as_ref() == Some(id));
                reloads.for_each(|(by, _)| *by = None);
                self.began_under.remove(&Some(id.clone()));
                self.give_up(&Some(id.clone()));
            }
            // An attempt whose release fails drops its claim all the same.
            _ if is_store_error(event) => self.holders.values_mut().for_each(|holder| holder.claimed = false),
            _ if !cx.seen.by_runtime(event) => {}
            EventKind::ProcessRead { pid, .. } => {
                self.probed.insert(*pid);
                self.reloaded.retain(|(_, owner)| owner.pid != *pid);
            }
            EventKind::ProcessList { found, .. } => self.listed(cx, event, found),
            EventKind::PtyWrite { pty, text, error: None } if cx.seen.is_user_input(event) => {
                return self
                    .user_input(cx, event, pty, text.len())
                    .map_err(|why| format!("{} bytes of user input reached pty {pty} {why}", text.len()));
            }
            EventKind::PtyWrite { pty, text, error: None } => {
                return self
                    .proof_key(cx, event, pty)
                    .map_err(|why| format!("the proof key {:?} reached pty {pty} {why}", text.text()));
            }

            _ => {}
        }
        Ok(())
    }
}

impl GatedKeys {
    fn give_up(&mut self, actor: &Option<Arc<str>>) {
        self.holders
            .values_mut()
            .filter(|holder| holder.actor == *actor)
            .for_each(|holder| holder.claimed = false);
    }

    fn listed(&mut self, cx: &Judging, event: &Event, found: &[ProcessId]) {
        let agents = found
            .iter()
            .filter_map(|process| cx.seen.alive.get(process))
            .filter(|process| process.name == "codex" || !process.traced);
        self.seen.extend(agents.filter_map(|agent| Some((event.actor.clone(), agent.pty.clone()?))));
        for lease in cx.seen.leases() {
            if let Some(holder) = self.holders.get_mut(&lease.token) {
                holder.claimed |= holder.runtime == event.process.id
                    && holder.actor == event.actor
                    && event.actor.is_some();
            }
        }
    }

    fn binds(&self, lease: &Lease) -> bool {
        lease.status == Status::Live || self.holders.get(&lease.token).is_some_and(|holder| holder.claimed)
    }

    fn user_input(&mut self, cx: &Judging, event: &Event, pty: &str, size: usize) -> Result<(), String> {
        cx.case(USER);
        if size > PIECE_MAX {
            return Err("with one check of the gate".to_owned());
        }
        let mut fence = None;
        for lease in cx.seen.leases_on(pty).filter(|lease| self.binds(lease)) {
            if !lease.takes_keys() {
                return Err(format!("under {lease}"));
            }
            let inherited =
                self.holders.get(&lease.token).is_none_or(|holder| holder.runtime != event.process.id);
            if inherited && lease.process().is_some_and(|owner| !self.probed.contains(&owner.pid)) {
                return Err(format!("under {lease}, whose owner has not been probed since the restart"));
            }
            if lease.process().is_some_and(|owner| self.reloaded.contains(&(None, owner))) {
                return Err(format!("under {lease}, whose owner has not been probed since the reload"));
            }
            fence = Some(lease.fence);
        }
        let show = |fence: Option<u64>| {
            fence.map_or_else(|| "no lease".to_owned(), |fence| format!("fence {fence}"))
        };
        match *self.began_under.entry(event.actor.clone()).or_insert(fence) {
            first if first != fence => {
                Err(format!("under {}, but their write began under {}", show(fence), show(first)))
            }
            _ => Ok(()),
        }
    }

    fn proof_key(&self, cx: &Judging, event: &Event, pty: &Arc<str>) -> Result<(), String> {
        // After a restart the token passes to whoever checks the lease, which is no adoption.
        cx.case(PROOF);
        let checking = !cx.seen.is_adoption(event);
        let holds = |lease: &Lease| {
            let holder = self.holders.get(&lease.token);
            (checking && lease.process().is_some())
                || holder
                    .is_some_and(|holder| holder.runtime == event.process.id && holder.actor == event.actor)
        };
        if !cx.seen.leases_on(pty).any(holds) {
            let current =
                cx.seen.leases_on(pty).next().map_or_else(|| "any lease on it".to_owned(), Lease::to_string);
            return Err(format!(
                "from {}, which does not hold the token of {current}",
                event.actor.as_deref().unwrap_or("the runtime")
            ));
        }
        if !self.seen.contains(&(event.actor.clone(), pty.clone())) {
            return Err("before its sender had seen Codex there".to_owned());
        }
        Ok(())
    }
}
