//! INV-17: the lease store survives crashes, fences only rise, and nothing runs ahead of its reservation.

use super::observed::{Change, Lease, SPAWN_TOKEN, Status};
use super::{Follower, Judging, Observed};
use sessim_world::trace::{Event, EventKind};
use std::collections::BTreeSet;

rules! {
    Safety "INV-17" "Stored leases always parse and their fences never fall. A lease goes live only from a reservation with its fence \
         and token, which was on disk before any launch or proof key.";
    FENCE "fence" "A stored lease parses and replaces none that did not, its fence never falls, and it goes live only from its reservation.",
    FIRST "first" "The reservation is on disk before any launch or proof key.",
}

#[derive(Default)]
pub(super) struct FencedLeases {
    /// The spawn tokens that processes have been given.
    spent: BTreeSet<String>,
}

impl Follower<Observed> for FencedLeases {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        if cx.seen.change.is_some() {
            cx.case(FENCE);
        }
        match cx.seen.change.clone() {
            Some(Change::Unparsable(why)) => return Err(why),
            Some(Change::Stored { before, after }) => return self.stored(before.as_ref(), &after),
            Some(Change::Reverted { durable: Some(durable), after }) => {
                let left = after.map_or(0, |after| after.fence);
                if left < durable.fence {
                    return Err(format!(
                        "a power loss took {durable} back to fence {left}, although it had been flushed"
                    ));
                }
            }
            _ => {}
        }
        match &event.kind {
            EventKind::Spawn { env, child, .. } => {
                let Some(token) = env.get(SPAWN_TOKEN) else { return Ok(()) };
                self.spent.insert(token.clone());
                cx.case(FIRST);
                match cx.seen.leases().find(|lease| lease.token == *token && !cx.seen.is_durable(lease)) {
                    Some(lease) => {
                        Err(format!("{} was launched before {lease} was flushed to disk", child.name))
                    }
                    None => Ok(()),
                }
            }
            EventKind::PtyWrite { pty, text, error: None }
                if cx.seen.by_runtime(event)
                    && !cx.seen.is_user_input(event)
                    && !cx.seen.leases_on(pty).any(|lease| cx.seen.is_durable(lease)) =>
            {
                cx.case(FIRST);
                Err(format!(
                    "the proof key {:?} was typed into pty {pty} with no reservation for it on disk",
                    text.text()
                ))
            }
            _ => Ok(()),
        }
    }
}

impl FencedLeases {
    fn stored(&self, before: Option<&Lease>, after: &Lease) -> Result<(), String> {
        if let Some(before) = before.filter(|before| before.fence > after.fence) {
            return Err(format!("the fence fell: {before} was replaced by {after}"));
        }
        let same = before.filter(|before| before.token == after.token);
        if same.is_none() && self.spent.contains(&after.token) {
            return Err(format!("a process was launched with the token of {after} before that was stored"));
        }
        let reserved =
            same.is_some_and(|before| before.fence == after.fence && before.status != Status::Released);
        if after.status == Status::Live && !reserved {
            let before = before
                .map_or_else(|| "there was no record".to_owned(), |before| format!("it replaced {before}"));
            return Err(format!(
                "{after} did not come from a reservation with its fence and token: {before}"
            ));
        }
        Ok(())
    }
}
