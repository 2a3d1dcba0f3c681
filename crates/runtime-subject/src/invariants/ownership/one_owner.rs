//! INV-5: a session has at most one owner, and it is the process that was proved.

use super::observed::{Change, Lease, SPAWN_TOKEN, Status};
use super::{Follower, Judging, Observed};
use sessim_world::process::ProcessId;
use sessim_world::trace::{Event, EventKind};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

rules! {
    Safety "INV-5" "A session's owner is the one process that gave the proof. No successor is reserved or launched while it is alive.";
    ALONE "alone" "No successor is reserved, launched or made the owner while an owner is alive.",
    PROVED "proved" "The owner is the process that gave the proof, on the thread that it showed.",
}

#[derive(Default)]
pub(super) struct OneOwner {
    /// Each process that has owned a session or was launched to, with its session and token.
    owners: BTreeMap<ProcessId, (String, String)>,
    /// The process that last answered `/status` on each pty, and each thread that this answer showed.
    /// Open tabs are redrawn if the thread changes, which can be just after the proof's last look.
    answered: BTreeMap<Arc<str>, (ProcessId, Vec<String>)>,
    /// Ptys that have had an Enter since their last answer, so that the next is a new one.
    asked_again: BTreeSet<Arc<str>>,
    /// Ptys that have run a real provider, which does not report what it answered.
    opaque: Vec<Arc<str>>,
    /// The shells that have started a program.
    shells: BTreeSet<ProcessId>,
}

impl Follower<Observed> for OneOwner {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        if let Some(Change::Stored { before, after }) = cx.seen.change.clone() {
            // An adoption whose last write reported an error takes it back, and so never had an owner.
            let undone =
                before.as_ref().filter(|before| before.is_adopted() && after.status == Status::Released);
            if cx.seen.is_adoption(event)
                && let Some(process) = undone.and_then(Lease::process)
            {
                self.owners.remove(&process);
            }
            return self.stored(cx, before.as_ref(), &after);
        }
        match &event.kind {
            EventKind::Note { name, data } if name == "tui.status" => {
                let Some(pty) = cx.seen.pty_of(event.process.id) else { return Ok(()) };
                let answer = self.answered.entry(pty.clone()).or_insert((event.process.id, Vec::new()));
                if self.asked_again.remove(pty) || answer.0 != event.process.id {
                    *answer = (event.process.id, Vec::new());
                }
                answer.1.push(data["thread"].as_str().unwrap_or_default().to_owned());
            }
            EventKind::PtyWrite { pty, text, .. } if text.contains(&b'\r') => {
                _ = self.asked_again.insert(pty.clone())
            }
            EventKind::Spawn { child, env, pty, .. } => {
                // A shell that goes on to a second program is no longer the launcher of the first.
                if event.process.runs("sh") && !self.shells.insert(event.process.id) {
                    self.owners.remove(&event.process.id);
                }
                self.opaque.extend(pty.clone().filter(|_| !cx.seen.alive[&child.id].traced));
                let launched = event.process.runs("runtime") || event.process.runs("ui");
                if let Some(lease) =
                    cx.seen.leases().find(|lease| launched && env.get(SPAWN_TOKEN) == Some(&lease.token))
                {
                    self.alone(cx, lease, "an owner was launched")?;
                    self.owners.insert(child.id, (lease.session.clone(), lease.token.clone()));
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl OneOwner {
    fn stored(&mut self, cx: &Judging, before: Option<&Lease>, after: &Lease) -> Result<(), String> {
        let new = before.is_none_or(|before| before.token != after.token || before.status != after.status);
        match after.status {
            Status::Reserved if new => self.alone(cx, after, "a successor was reserved"),
            Status::Live if new => {
                let owner = after.process().ok_or_else(|| format!("{after} names no process"))?;
                self.alone(cx, after, "a second owner went live")?;
                self.proved(cx, after, owner)?;
                self.owners.insert(owner, (after.session.clone(), after.token.clone()));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn alone(&self, cx: &Judging, lease: &Lease, what: &str) -> Result<(), String> {
        cx.case(ALONE);
        let mut earlier = self
            .owners
            .iter()
            .filter(|(_, (session, token))| *session == lease.session && *token != lease.token);
        match earlier.find(|(process, _)| cx.seen.alive.contains_key(process)) {
            Some((process, _)) => Err(format!(
                "{what} under {lease} while the previous owner, pid {}, was still alive",
                process.pid
            )),
            None => Ok(()),
        }
    }

    fn proved(&self, cx: &Judging, lease: &Lease, owner: ProcessId) -> Result<(), String> {
        cx.case(PROVED);
        let Some(place) = lease.place() else {
            return match self.owners.get(&owner) {
                Some((_, token)) if *token == lease.token => Ok(()),
                _ => Err(format!("{lease} names pid {}, which was not launched with its token", owner.pid)),
            };
        };
        let linked = lease.thread().unwrap_or("none");
        match self.answered.get(place.pty.as_str()) {
            _ if self.opaque.iter().any(|pty| **pty == place.pty) => Ok(()),
            None => Err(format!(
                "{lease} names pid {}, but nothing on pty {} ever answered `/status`",
                owner.pid, place.pty
            )),
            Some((prover, _)) if *prover != owner => Err(format!(
                "{lease} names pid {}, but the proof on pty {} came from another process: pid {}, started {} ms later",
                owner.pid,
                place.pty,
                prover.pid,
                prover.started as i64 - owner.started as i64,
            )),
            Some((_, shown)) if !shown.iter().any(|thread| thread == linked) => Err(format!(
                "{lease} is linked to thread {linked}, but its owner showed {}",
                shown.join(" and ")
            )),
            Some(_) => Ok(()),
        }
    }
}
