//! The leases as stored, and what this runtime knows about each session besides.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use serde_json::{Value, json};
use tokio::sync::{Mutex, MutexGuard, Notify};

use super::Ownership;
use super::lease::{Grant, Lease, Link, Origin, Status};
use super::operations::Running;
use crate::{Error, Result, fail};

const TABLE: &str = "leases";

/// One session.
#[derive(Default)]
pub(super) struct Slot {
    pub session: String,
    stored: RefCell<Option<Lease>>,
    /// What a write in progress, or one that reported an error, may have put on disk.
    unconfirmed: RefCell<Option<Lease>>,
    /// Why the record cannot be read. It is never overwritten while it cannot.
    pub unreadable: RefCell<Option<String>>,
    /// Held from reading the record to storing its next version.
    editing: Mutex<()>,
    /// Held for work of many steps that must not overlap: a handoff, a check, a close.
    pub working: Mutex<()>,
    /// The lease has not been shown true since the runtime started, or since work on it broke off.
    pub unchecked: Cell<bool>,
    pub handing_off: Cell<bool>,
    /// The reservation of a provider that a session request is starting. A scan cannot see it yet.
    pub launching: RefCell<Option<Grant>>,
    /// The `owner/exited` that is due once this grant has ended. The write that ends it may land and report an error.
    pub untold_exit: RefCell<Option<(Grant, Value)>>,
    pub supervised: Cell<bool>,
    /// The last reason that was logged for being stuck, so that each is logged once.
    pub complaint: RefCell<Option<String>>,
    pub operations: RefCell<VecDeque<Rc<Running>>>,
    pub changed: Notify,
}

impl Slot {
    pub(super) fn lease(&self) -> Option<Lease> {
        self.stored.borrow().clone()
    }

    pub(super) fn record(&self) -> Result<Lease> {
        self.readable()?;
        self.lease().ok_or_else(|| Error::new("no-record", format!("session {} has no lease", self.session)))
    }

    /// Whether `test` holds for the stored lease, and for the one that may be replacing it.
    pub(super) fn surely(&self, test: impl Fn(&Lease) -> bool) -> bool {
        self.stored.borrow().as_ref().is_some_and(&test)
            && self.unconfirmed.borrow().as_ref().is_none_or(&test)
    }

    /// Whether `test` holds for either.
    pub(super) fn possibly(&self, test: impl Fn(&Lease) -> bool) -> bool {
        self.stored.borrow().as_ref().is_some_and(&test)
            || self.unconfirmed.borrow().as_ref().is_some_and(&test)
    }

    pub(super) fn checked(&self) -> Result<()> {
        self.readable()?;
        if self.unchecked.get() {
            let reason = self
                .complaint
                .borrow()
                .clone()
                .unwrap_or_else(|| "its owner has not been checked yet".into());
            return fail!(
                "reconciling",
                "session {} takes no input and no new owner: {reason}",
                self.session
            );
        }
        Ok(())
    }

    fn readable(&self) -> Result<()> {
        let Some(why) = &*self.unreadable.borrow() else { return Ok(()) };
        fail!("reconciling", "the lease of session {} cannot be read: {why}", self.session)
    }
}

/// The right to store a session's next lease.
pub(super) struct Edit<'a> {
    ownership: &'a Ownership,
    slot: &'a Rc<Slot>,
    _exclusive: MutexGuard<'a, ()>,
}

impl Edit<'_> {
    /// Returns once `lease` is durable.
    pub(super) async fn save(&self, lease: Lease) -> Result<Lease> {
        self.slot.unconfirmed.replace(Some(lease.clone()));
        if let Some(old) = self.slot.lease() {
            assert!(old.fence <= lease.fence, "a fence never falls");
            assert!(old.token == lease.token || old.fence < lease.fence, "a new token has a new fence");
            self.ownership.archive_outcomes(&old, &lease).await?;
        }
        self.ownership.store.put(TABLE, &lease.session, &lease).await?;
        self.slot.stored.replace(self.slot.unconfirmed.take());
        self.ownership.see_off_former_owners(self.slot, &lease);
        self.ownership.supervise(self.slot);
        Ok(lease)
    }
}

impl Ownership {
    /// A session's slot, once the stored leases have been read.
    pub(super) async fn slot(&self, session: &str) -> Result<Rc<Slot>> {
        self.load().await?;
        Ok(self.slot_now(session))
    }

    pub(super) fn slot_now(&self, session: &str) -> Rc<Slot> {
        let new = || Rc::new(Slot { session: session.to_owned(), ..Slot::default() });
        self.slots.borrow_mut().entry(session.to_owned()).or_insert_with(new).clone()
    }

    pub(super) fn all_slots(&self) -> Vec<Rc<Slot>> {
        self.slots.borrow().values().cloned().collect()
    }

    /// Reads every lease, once, and starts checking those that name an owner.
    pub(super) async fn load(&self) -> Result<()> {
        let read_all = || async {
            let slots: Vec<_> =
                self.store.keys(TABLE).await?.iter().map(|session| self.slot_now(session)).collect();
            for slot in &slots {
                if let Err(error) = self.read(slot).await {
                    slot.unreadable.replace(Some(error.message));
                }
                slot.unchecked.set(!slot.surely(Lease::is_free));
            }
            slots.iter().for_each(|slot| self.supervise(slot));
            Ok(())
        };
        let loaded = self.loaded.get_or_try_init(read_all).await.copied();
        loaded.map_err(|error: Error| {
            Error::new("reconciling", format!("the leases cannot be listed: {}", error.message))
        })
    }

    async fn read(&self, slot: &Slot) -> Result<()> {
        let mut lease: Option<Lease> = self.store.get(TABLE, &slot.session).await?;
        if let Some(identity) = lease.as_mut().and_then(Lease::identity_mut)
            && let Some(started) =
                identity.birth.as_ref().zip(self.boot.as_ref()).and_then(|(birth, now)| birth.started(now))
        {
            identity.started = started;
        }
        slot.stored.replace(lease);
        slot.unconfirmed.take();
        slot.unreadable.take();
        Ok(())
    }

    pub(super) async fn edit<'a>(&'a self, slot: &'a Rc<Slot>) -> Result<Edit<'a>> {
        let exclusive = slot.editing.lock().await;
        // A write that failed may have landed all the same, and its fence must not be issued twice.
        if slot.unconfirmed.borrow().is_some() || slot.unreadable.borrow().is_some() {
            let read = self.read(slot).await;
            slot.readable().and(read)?;
            slot.lease().inspect(|lease| self.see_off_former_owners(slot, lease));
        }
        Ok(Edit { ownership: self, slot, _exclusive: exclusive })
    }

    fn see_off_former_owners(&self, slot: &Slot, stored: &Lease) {
        self.unbind_former_owners(stored);
        if let Some((_, notice)) = slot.untold_exit.borrow_mut().take_if(|(grant, _)| !stored.held_by(grant))
        {
            self.caller.notice("owner/exited", notice);
        }
    }

    /// Changes a lease, provided that it is still the one that `grant` was given for.
    pub(super) async fn change(
        &self,
        grant: &Grant,
        change: impl FnOnce(&mut Lease) -> Result<()>,
    ) -> Result<Lease> {
        let slot = self.slot(&grant.session).await?;
        let edit = self.edit(&slot).await?;
        let mut lease = slot.record()?;
        if lease.grant() != *grant {
            return Err(stale_fence(grant, lease.fence));
        }
        change(&mut lease)?;
        edit.save(lease).await
    }

    /// [`Self::change`] for a change that cannot fail.
    pub(super) async fn update(&self, grant: &Grant, update: impl FnOnce(&mut Lease)) -> Result<Lease> {
        let change = |lease: &mut Lease| {
            update(lease);
            Ok(())
        };
        self.change(grant, change).await
    }

    /// Makes the reservation's process the owner, on the thread of `link` if that is new.
    pub(super) async fn go_live(&self, grant: &Grant, link: Option<Link>) -> Result<Lease> {
        let change = |lease: &mut Lease| {
            if lease.status != Status::Reserved {
                return Err(stale_fence(grant, lease.fence));
            }
            if let Some(link) = link {
                lease.set_link(link);
            }
            match lease.link.as_ref().filter(|link| link.origin == Origin::Created) {
                // A thread that has just begun is in no record from before.
                Some(new) => self.refuse_known_writer(&grant.session, &new.thread)?,
                None => self.refuse_second_writer(&grant.session, lease.thread())?,
            }
            lease.expires_at = self.expiry();
            lease.go_live();
            Ok(())
        };
        self.change(grant, change).await
    }

    pub(super) fn expiry(&self) -> u64 {
        self.world.unix_ms().saturating_add(self.settings.lease.as_millis() as u64)
    }

    pub(super) fn warn(&self, slot: &Slot, what: &str, error: &Error) {
        self.world.warn(what, json!({ "session": slot.session, "reason": error.message }));
    }

    /// Logs why a session is stuck, unless that was the last thing logged about it.
    pub(super) fn complain(&self, slot: &Slot, reason: &str) {
        if slot.complaint.replace(Some(reason.to_owned())).as_deref() != Some(reason) {
            let fence = slot.lease().map(|lease| lease.fence);
            self.world.warn(
                "the session's lease is stuck",
                json!({ "session": slot.session, "fence": fence, "reason": reason }),
            );
        }
    }
}

pub(super) fn stale_fence(grant: &Grant, current: u64) -> Error {
    let Grant { session, fence, .. } = grant;
    let now = if *fence == current { String::new() } else { format!("; the fence is now {current}") };
    Error::new("stale-fence", format!("the reservation of session {session} at fence {fence} is over{now}"))
}
