//! Taking a lease, and giving a reservation back.

use std::rc::Rc;

use serde_json::json;

use super::Ownership;
use super::lease::{Grant, Home, Lease, Operation, Owner, Status};
use super::leases::Slot;
use super::probe::Probe;
use crate::{Error, Result, fail};

impl Ownership {
    /// Reserves a session for a newcomer, if it can be shown to have no owner.
    pub(super) async fn reserve(
        &self,
        slot: &Rc<Slot>,
        owner: Owner,
        home: Home,
        operation: Option<Operation>,
    ) -> Result<Grant> {
        let edit = self.edit(slot).await?;
        refuse_during_handoff(slot)?;
        slot.checked()?;
        let mut lease = slot.lease().unwrap_or_else(|| Lease::vacant(&slot.session, home.clone()));
        if slot.launching.borrow().is_some() {
            return fail!("conflict", "session {} is starting its native owner", slot.session);
        }
        let forfeit = self.world.planted("expiry-frees-lease") && lease.expires_at < self.world.unix_ms();
        if lease.status != Status::Released && !forfeit {
            match self.probe(&lease).await {
                Probe::Dead if lease.identity().is_none() => self.world.mark("reservation-superseded"),
                Probe::Dead => {}
                Probe::Alive => {
                    return fail!("conflict", "session {} has an owner, which is alive", slot.session);
                }
                Probe::Unknown(why) => {
                    return fail!("ownership-unknown", "session {} may have an owner: {why}", slot.session);
                }
            }
        }
        self.renew_for(&mut lease, owner);
        lease.move_home(home);
        lease.pending = operation;
        self.refuse_second_writer(&slot.session, lease.thread())?;
        let grant = lease.grant();
        let saved = edit.save(lease).await;
        drop(edit);
        if saved.is_err() {
            // The write may have landed all the same. A release that fails too is logged.
            let _ = self.release_reservation(&grant).await;
        }
        saved.map(|_| grant)
    }

    /// Reserves a session whose last owner this runtime has just seen off.
    pub(super) async fn reserve_successor(&self, released: &Lease, owner: Owner) -> Result<Lease> {
        let reserve = |lease: &mut Lease| {
            self.renew_for(lease, owner);
            self.refuse_second_writer(&lease.session, lease.thread())
        };
        self.change(&released.grant(), reserve).await
    }

    fn renew_for(&self, lease: &mut Lease, owner: Owner) {
        lease.reserve(owner, self.world.uuid(), self.world.unix_ms());
        lease.expires_at = self.expiry();
    }

    /// Two sessions on one thread would both append to its rollout, and one's turns would be lost.
    pub(super) fn refuse_second_writer(&self, session: &str, thread: Option<&str>) -> Result<()> {
        let Some(thread) = thread else { return Ok(()) };
        self.refuse_known_writer(session, thread)?;
        let is_unknown = |slot: &&Rc<Slot>| {
            slot.session != session
                && slot.unreadable.borrow().is_some()
                && self.sessions.is_unreadable(&slot.session)
        };
        match self.all_slots().iter().find(is_unknown) {
            Some(other) => fail!(
                "reconciling",
                "thread {thread} may be held by session {}, whose lease and record cannot be read",
                other.session
            ),
            None => Ok(()),
        }
    }

    pub(super) fn refuse_known_writer(&self, session: &str, thread: &str) -> Result<()> {
        // An adoption that has proved nothing yet does not count, or two could refuse each other.
        let unproven = |lease: &Lease| lease.is_adopted() && lease.identity().is_none();
        let writes = |lease: &Lease| {
            lease.session != session && lease.thread() == Some(thread) && !lease.is_free() && !unproven(lease)
        };
        // Of a lease that cannot be read, the session's record still has the thread.
        let may_write = |slot: &Slot| {
            slot.session != session
                && slot.unreadable.borrow().is_some()
                && self.sessions.has_thread(&slot.session, thread)
        };
        match self.all_slots().iter().find(|slot| slot.possibly(writes) || may_write(slot)) {
            Some(other) => {
                fail!("conflict", "thread {thread} is held by session {}", other.session)
            }
            None => Ok(()),
        }
    }

    /// Releases a failed attempt's reservation, unless another attempt has taken over.
    pub(super) async fn release_reservation(&self, grant: &Grant) -> Result<()> {
        let slot = self.slot(&grant.session).await?;
        let release = async {
            let edit = self.edit(&slot).await?;
            let own = |lease: &Lease| lease.held_by(grant) || self.world.planted("release-ignores-fence");
            if let Some(mut lease) = slot.lease().filter(own) {
                lease.release();
                edit.save(lease).await?;
            }
            Ok(())
        };
        release.await.inspect_err(|error: &Error| {
            if !self.world.planted("release-failure-silent") {
                let fields = json!({ "session": grant.session, "fence": grant.fence, "token": grant.token, "reason": error.message });
                self.world.warn("an unused reservation may remain in the store", fields);
            }
            // No newcomer can replace a lease that names a living process, so it must be checked.
            if slot.possibly(|lease| lease.held_by(grant) && lease.identity().is_some()) {
                slot.unchecked.set(true);
                self.supervise(&slot);
            }
        })
    }
}

pub(super) fn refuse_during_handoff(slot: &Slot) -> Result<()> {
    if slot.handing_off.get() {
        return fail!("operation-conflict", "session {} is being handed off", slot.session);
    }
    Ok(())
}
