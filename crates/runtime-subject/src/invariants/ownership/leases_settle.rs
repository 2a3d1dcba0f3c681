//! INV-20: no lease is left stuck in silence.

use super::observed::{Change, Observed, Status};
use sessim_harness::{Checker, Invariant};
use sessim_world::trace::{Event, EventKind, Level, Phase};
use std::collections::BTreeSet;

pub(crate) fn invariant() -> Invariant {
    Invariant::liveness::<LeasesSettle>(
        "INV-20",
        "Every lease ends live with a living owner, or released, or else a warning names its session and why it is stuck.",
    )
}

#[derive(Default)]
struct LeasesSettle {
    observed: Observed,
    /// Sessions with a warning since their lease was last reserved or made live.
    explained: BTreeSet<String>,
}

impl Checker for LeasesSettle {
    fn check(&mut self, event: &Event) -> Result<(), String> {
        if let Some(Change::Stored { before, after }) = self.observed.follow(event)
            && after.status != Status::Released
            && before.is_none_or(|before| before.token != after.token || before.status != after.status)
        {
            self.explained.remove(&after.session);
        }
        match &event.kind {
            EventKind::Log { level: Level::Warn, fields, .. } => {
                self.explained.extend(fields["session"].as_str().map(Into::into));
            }
            // With no runtime there is nobody to put a lease right.
            EventKind::Phase { phase: Phase::Shutdown } if self.observed.runtime.is_some() => {
                for lease in self
                    .observed
                    .leases()
                    .filter(|lease| !lease.is_free() && !self.explained.contains(&lease.session))
                {
                    let alive = lease.process().is_some_and(|owner| self.observed.alive.contains_key(&owner));
                    if !(lease.status == Status::Live && lease.stage.is_none() && alive) {
                        let owner = if alive { "" } else { " with no living owner" };
                        return Err(format!(
                            "{lease} is stuck{owner}, and no warning names the session and the reason"
                        ));
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}
