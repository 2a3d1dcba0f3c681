//! Handoff: stopping a session's owner and starting one of the other kind.
//!
//! Every step is stored before the next begins, so a restart can carry on from any of them.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::lease::{Kind, Lease, Operation, Stage, Status};
use super::leases::Slot;
use super::reserve::refuse_during_handoff;
use super::{Ownership, rollout};
use crate::{Error, Result, fail};

/// The `handoff` request.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Handoff {
    session: String,
    to: Kind,
    operation: Option<String>,
}

impl Ownership {
    pub(super) async fn handoff(&self, request: Handoff) -> Result<Value> {
        let slot = self.slot(&request.session).await?;
        let operation = Operation::named(request.operation.as_deref(), &request);
        let work = async {
            refuse_during_handoff(&slot)?;
            slot.checked()?;
            slot.handing_off.set(true);
            self.sessions.lift_stop(&slot.session);
            let _working = slot.working.lock().await;
            let result = match self.prepare(&slot, request.to, operation.clone()).await {
                Ok(lease) if lease.handoff.is_some() => self.carry_out(&slot, lease).await,
                unchanged => unchanged,
            };
            slot.handing_off.set(false);
            if slot.possibly(|lease| lease.handoff.is_some()) {
                // The store failed part of the way, or the outcome cannot be shown.
                slot.unchecked.set(true);
                self.supervise(&slot);
            }
            slot.lease().inspect(|lease| self.unbind_former_owners(lease));
            Ok(result?.view())
        };
        self.once(&slot, operation.clone(), work).await
    }

    /// Stores the intent. Leaves a session alone that already has an owner of that kind.
    async fn prepare(&self, slot: &Rc<Slot>, to: Kind, operation: Option<Operation>) -> Result<Lease> {
        let edit = self.edit(slot).await?;
        slot.checked()?;
        let mut lease = slot.record()?;
        if lease.serves(to) && lease.identity().is_some_and(|identity| !self.has_exited(identity)) {
            return Ok(lease);
        }
        if lease.status == Status::Reserved {
            return fail!(
                "conflict",
                "session {} is reserved for an owner that is being proved",
                slot.session
            );
        }
        // Codex cannot resume a thread that has no rollout, so the old owner is all there is of it.
        if rollout::of(&self.world, &lease).await?.is_none() {
            return fail!(
                "no-rollout",
                "session {} has no rollout to resume from; it needs a turn first",
                slot.session
            );
        }
        self.refuse_second_writer(&slot.session, lease.thread())?;
        lease.stage =
            Some(if lease.status == Status::Live { Stage::Preparing } else { Stage::OldOwnerStopped });
        (lease.handoff, lease.pending) = (Some(to), operation);
        edit.save(lease).await
    }

    /// Takes a stored handoff to its end: the new owner, or else one of the old kind.
    pub(super) async fn carry_out(&self, slot: &Rc<Slot>, lease: Lease) -> Result<Lease> {
        let result = self.change_owner(slot, lease).await;
        if result.is_err() {
            self.sessions
                .give_up_stranded(&slot.session, "a handoff failed, and left no chat provider")
                .await;
        }
        result
    }

    async fn change_owner(&self, slot: &Rc<Slot>, mut lease: Lease) -> Result<Lease> {
        let Some(to) = lease.handoff else { return Ok(lease) };
        if lease.status == Status::Live {
            if let Err(error) = self.stop_owner(&lease).await
                && !self.world.planted("handoff-assumes-exit")
            {
                self.update(&lease.grant(), Lease::abandon_handoff).await?;
                return Err(error);
            }
            lease = self.update(&lease.grant(), Lease::release).await?;
        }
        let result = self.launch(slot, &lease, to).await;
        if let Err(error) = &result {
            self.roll_back(slot, to, error).await;
        }
        if let Some(place) = &lease.last_pane
            && let Err(error) = self.close_former_pane(&slot.session, place).await
        {
            self.world.warn(
                "the old owner's tab stays open",
                json!({ "pane": place.pane, "reason": error.message }),
            );
        }
        if slot.surely(|lease| lease.serves(Kind::Native)) {
            self.tell_ui(
                "ui/focus-chat",
                json!({ "session": lease.session, "workspace": lease.home.workspace }),
            )
            .await;
        }
        result
    }

    async fn roll_back(&self, slot: &Rc<Slot>, to: Kind, error: &Error) {
        let released = || slot.lease().filter(|_| slot.surely(|lease| lease.status == Status::Released));
        let Some(lease) = released() else { return };
        self.world.mark("handoff-rolled-back");
        self.world
            .info("rolling a handoff back", json!({ "session": slot.session, "reason": error.message }));
        if let Err(error) = self.launch(slot, &lease, to.other()).await
            && let Some(lease) = released()
        {
            self.warn(slot, "no owner could be started", &error);
            // If this fails too, the stored handoff is tried again later.
            let _ = self.update(&lease.grant(), Lease::abandon_handoff).await;
        }
    }

    /// Returns only once the owner is seen to be gone.
    pub(super) async fn stop_owner(&self, lease: &Lease) -> Result<()> {
        if lease.kind() == Some(Kind::Native) {
            self.sessions.stop(&lease.session).await?;
        }
        match lease.identity() {
            Some(identity) => self.stop_process(identity).await,
            None => Ok(()),
        }
    }
}
