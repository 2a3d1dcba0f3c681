//! The task that watches each held lease: renews it, notices its owner's exit, retries a stuck check.

use std::rc::Rc;

use sessim_world::Either;
use sessim_world::process::ProcessId;

use super::Ownership;
use super::lease::{Lease, Status};
use super::leases::Slot;
use super::probe::Probe;

impl Ownership {
    /// Tells the session's watcher that something changed, starting it if there is none.
    pub(super) fn supervise(&self, slot: &Rc<Slot>) {
        slot.changed.notify_waiters();
        if let Some(this) =
            self.this.upgrade().filter(|_| needs_watching(slot) && !slot.supervised.replace(true))
        {
            let slot = slot.clone();
            self.world.spawn(self.world.on_behalf_of(None, async move { this.watch(&slot).await }));
        }
    }

    async fn watch(&self, slot: &Rc<Slot>) {
        let period = self.settings.renew_every;
        let mut due = if slot.unchecked.get() { self.world.now() } else { self.world.now() + period };
        // Each exit wakes this task once. If the release then fails, the next period tries again.
        let mut mourned: Option<ProcessId> = None;
        while needs_watching(slot) {
            let changed = slot.changed.notified();
            let owner = slot
                .lease()
                .filter(|lease| lease.status == Status::Live)
                .and_then(|lease| Some(lease.identity()?.process()));
            let owner = owner.filter(|owner| mourned != Some(*owner));
            let exit = async {
                match owner.map(|owner| self.world.open_process(owner)) {
                    Some(Ok(Some(process))) => drop(process.exited().await),
                    // After a restart it is for the probe to say what a missing process means.
                    Some(Ok(None)) if !slot.unchecked.get() => {}
                    _ => std::future::pending().await,
                }
            };
            match self.world.timeout_at(due, self.world.select(changed, exit)).await {
                Ok(Either::Left(())) if self.world.now() < due => continue,
                Ok(Either::Right(())) => mourned = owner,
                _ => {}
            }
            let _working = slot.working.lock().await;
            self.check(slot, mourned).await;
            due = self.world.now() + period;
        }
        slot.supervised.set(false);
    }

    async fn check(&self, slot: &Rc<Slot>, exited: Option<ProcessId>) {
        let live = slot.lease().filter(|lease| lease.status == Status::Live);
        let gone = live
            .as_ref()
            .and_then(Lease::identity)
            .is_some_and(|identity| Some(identity.process()) == exited);
        if let Some(lease) = live.filter(|_| gone || !slot.unchecked.get()) {
            let result = match if gone { Probe::Dead } else { self.probe(&lease).await } {
                Probe::Alive => self.update(&lease.grant(), |lease| lease.expires_at = self.expiry()).await,
                Probe::Dead => self.remove_owner(&lease).await,
                Probe::Unknown(why) => return self.complain(slot, &why),
            };
            match result {
                Err(error) if error.code != "stale-fence" => {
                    self.warn(slot, "a lease was not updated", &error);
                }
                _ => drop(slot.complaint.take()),
            }
        }
        self.reconcile(slot).await;
    }
}

/// A reservation needs no watcher: the attempt that holds it has deadlines of its own.
fn needs_watching(slot: &Slot) -> bool {
    slot.unchecked.get() || slot.possibly(|lease| lease.status == Status::Live)
}
