//! Checking a lease against the world after a restart, and finding its terminal again.

use std::rc::Rc;

use serde_json::{Value, json};

use super::adopt::refuse_other_thread;
use super::lease::{Kind, Lease, Place, Stage, Status};
use super::leases::Slot;
use super::mark::Mark;
use super::panes::{Pane, SavedPane, Terminal};
use super::probe::Probe;
use super::{Ownership, rollout};
use crate::{Error, Result};

/// How far one step of a check got.
enum Progress {
    Done,
    /// The lease changed and needs another look.
    Again,
    Stuck(Stage, String),
}

impl Ownership {
    /// Brings an unchecked lease into line with the world, or logs why it cannot be. Hold `working`.
    pub(super) async fn reconcile(&self, slot: &Rc<Slot>) {
        while slot.unchecked.get() {
            match self.reconcile_step(slot).await {
                Ok(Progress::Again) => {}
                Ok(Progress::Done) => {
                    slot.unchecked.set(false);
                    slot.complaint.take();
                }
                Ok(Progress::Stuck(stage, reason)) => return self.get_stuck(slot, stage, &reason).await,
                Err(error) => return self.complain(slot, &error.message),
            }
        }
    }

    async fn reconcile_step(&self, slot: &Rc<Slot>) -> Result<Progress> {
        drop(self.edit(slot).await?);
        let Some(lease) = slot.lease().filter(|lease| !lease.is_free()) else { return Ok(Progress::Done) };
        if lease.status == Status::Released {
            return self.resume_handoff(slot, lease).await;
        }
        let launched = !lease.is_adopted();
        if lease.identity().is_none() && launched {
            // A launch that is still on its way must arrive before the scan can show anything.
            match lease.kind() {
                // A session that never had a thread may have been opened with another provider since.
                Some(Kind::Native) => {
                    let is_launching = slot.launching.borrow().is_some();
                    if is_launching || self.sessions.has_spawn(&lease.session, &lease.token).await {
                        let _ = self.sessions.stop(&lease.session).await;
                    }
                }
                _ => self.hear_from_ui().await?,
            }
        }
        let probe = self.probe(&lease).await;
        let lease = if probe == Probe::Alive { self.pin_down(lease).await? } else { lease };
        match probe {
            Probe::Dead => self.remove_owner(&lease).await.map(|_| Progress::Again),
            Probe::Unknown(why) if lease.identity().is_none() => {
                Ok(Progress::Stuck(Stage::ManualRecovery, why))
            }
            Probe::Alive if lease.stage == Some(Stage::ManualRecovery) => {
                Ok(Progress::Stuck(Stage::ManualRecovery, "the process of a failed launch still runs".into()))
            }
            Probe::Unknown(why) => Ok(Progress::Stuck(
                lease.stage.filter(|stage| *stage == Stage::ManualRecovery).unwrap_or(Stage::Recovering),
                why,
            )),
            Probe::Alive if lease.status == Status::Live && lease.handoff.is_some() => {
                self.resume_handoff(slot, lease).await
            }
            Probe::Alive if lease.kind() == Some(Kind::Native) => self.replace_native(slot, &lease).await,
            Probe::Alive if lease.status == Status::Reserved => {
                self.prove_again(slot, &lease, launched).await
            }
            Probe::Alive => Ok(match self.recover_terminal(&lease).await {
                Ok(()) => Progress::Done,
                Err(_) if self.probe(&lease).await == Probe::Dead => Progress::Again,
                Err(error) => Progress::Stuck(Stage::Recovering, error.message),
            }),
        }
    }

    /// Releases the lease of a process that is gone.
    pub(super) async fn remove_owner(&self, lease: &Lease) -> Result<Lease> {
        let mut turn_lost = false;
        if let Some(terminal) = lease.place().and_then(|place| self.attached(place)) {
            // If the pty has gone, the last look must do.
            let _ = terminal.look().await;
            // A shell may have wiped a full-screen Codex's screen by now.
            turn_lost = terminal.working()
                || super::rollout::shows_open_turn(&self.world, lease).await.unwrap_or(false);
        }
        if lease.status == Status::Live && lease.kind() == Some(Kind::Terminal) {
            let notice = json!({ "session": lease.session, "turn_lost": turn_lost });
            self.slot_now(&lease.session).untold_exit.replace(Some((lease.grant(), notice)));
        }
        let released = self.update(&lease.grant(), Lease::release).await?;
        self.drop_claims(&lease.grant());
        Ok(released)
    }

    async fn resume_handoff(&self, slot: &Rc<Slot>, lease: Lease) -> Result<Progress> {
        self.world.mark("handoff-resumed");
        let old = lease.grant();
        let result = self.carry_out(slot, lease).await;
        match result {
            Err(error) if slot.possibly(|lease| lease.handoff.is_some()) => Err(error),
            // The old owner would not stop, so it stays, and has yet to be recovered.
            Err(_) if slot.surely(|lease| lease.held_by(&old)) => Ok(Progress::Again),
            _ => Ok(Progress::Done),
        }
    }

    /// A native owner's pipes ended with the runtime that held them, so it is of no further use.
    async fn replace_native(&self, slot: &Rc<Slot>, lease: &Lease) -> Result<Progress> {
        if let Err(error) = self.stop_owner(lease).await {
            return Ok(Progress::Stuck(Stage::Recovering, error.message));
        }
        let released = self.remove_owner(lease).await?;
        if released.handoff.is_some() || lease.status != Status::Live {
            return Ok(Progress::Again);
        }
        self.world.mark("native-owner-replaced");
        match self.launch(slot, &released, Kind::Native).await {
            Err(error) if !slot.surely(Lease::is_free) => return Err(error),
            Err(error) if error.code == "stopped" => {}
            Err(error) => {
                self.warn(slot, "no owner could be started", &error);
                self.sessions
                    .give_up_stranded(&slot.session, "no provider could be started after a restart")
                    .await;
            }
            Ok(_) => {}
        }
        Ok(Progress::Done)
    }

    async fn prove_again(&self, slot: &Rc<Slot>, lease: &Lease, launched: bool) -> Result<Progress> {
        self.world.mark("reservation-proved-again");
        let panes = self.listing().await?.panes;
        let prove = async {
            let pane =
                panes.iter().find(|pane| lease.place().is_some_and(|place| place.same_pty(&pane.place)));
            let pane = pane.ok_or_else(|| mismatch("the reservation's pane is gone"))?;
            let terminal = self.attach(pane)?;
            self.claim(&terminal, &lease.grant())?;
            self.confirm_holds(&terminal, lease).await?;
            // The stored handle ended with the runtime that it was given to.
            let lease = self.update(&lease.grant(), |lease| lease.move_to(pane.place.clone())).await?;
            self.prove_recorded(&terminal, &lease).await
        };
        match prove.await {
            Ok(_) => return Ok(Progress::Done),
            Err(error) => self.world.info(
                "a reservation was not proved again",
                json!({ "session": slot.session, "reason": error.message }),
            ),
        }
        if launched {
            self.undo_launch(slot).await;
            if !slot.surely(|lease| lease.status == Status::Released) {
                return Err(mismatch("the process of a failed launch may still run"));
            }
        } else {
            // It is the user's own process, and never was this session's unless the write that failed has landed.
            let give_back = |lease: &mut Lease| {
                if lease.status == Status::Reserved {
                    lease.release();
                }
            };
            self.update(&lease.grant(), give_back).await?;
            self.drop_claims(&lease.grant());
        }
        Ok(Progress::Again)
    }

    /// Finds a live terminal owner's pane again and settles it, at the same fence.
    async fn recover_terminal(&self, lease: &Lease) -> Result<()> {
        let (Some(stored), Some(link)) = (lease.place(), &lease.link) else {
            return Err(mismatch("the lease names no pane"));
        };
        let mark = Mark {
            session: lease.session.clone(),
            thread: link.thread.clone(),
            home: lease.home.clone(),
            pane: stored.pane.clone(),
        };
        let (pane, terminal) = self.marked_pane(&mark).await?;
        self.refuse_foreign(&terminal, &lease.session)?;
        self.confirm_holds(&terminal, lease).await?;
        let grant = lease.grant();
        let mut rollout = rollout::find(&self.world, &lease.home.account, &link.thread).await?;
        if rollout.is_none() {
            if link.rollout.is_some() {
                return Err(mismatch(&format!("the rollout of thread {} is gone", link.thread)));
            }
            // A conversation with no turn has nothing on disk to stand in for `/status`.
            self.drop_claims(&grant);
            self.claim(&terminal, &grant)?;
            let proven = self.prove(&terminal, &grant, &lease.home.account, None).await?;
            refuse_other_thread(&lease.session, Some(&link.thread), &proven.thread)?;
            self.confirm_holds(&terminal, lease).await?;
            rollout = proven.rollout;
        }
        let mut place = Place { pane: mark.pane, ..pane.place };
        if self.world.planted("recover-stored-handle") {
            place.handle.clone_from(&stored.handle);
        }
        let recover = |lease: &mut Lease| {
            (lease.stage, lease.expires_at) = (None, self.expiry());
            lease.move_to(place.clone());
            lease.link.iter_mut().for_each(|link| link.rollout.clone_from(&rollout));
        };
        self.update(&grant, recover).await?;
        terminal.settle(&grant);
        self.world.mark("terminal-recovered");
        self.sessions.give_up_stranded(&lease.session, super::launch::IN_TERMINAL).await;
        // The runtime may have ended between the proof and the reveal.
        if !pane.revealed {
            self.reveal(&place).await;
        }
        Ok(())
    }

    /// The one pty that carries `mark` and is where the saved layout has the marked pane.
    async fn marked_pane(&self, mark: &Mark) -> Result<(Pane, Rc<Terminal>)> {
        let listing = self.listing().await?;
        let mut found = Vec::new();
        for pane in listing.panes {
            let matches = |saved: &SavedPane| {
                let same_incarnation = match &saved.incarnation {
                    Some(incarnation) => *incarnation == pane.place.incarnation,
                    None => !self.world.planted("recover-needs-incarnation"),
                };
                saved.pane == mark.pane
                    && saved.tab == pane.place.tab
                    && saved.pty == pane.place.pty
                    && same_incarnation
            };
            if listing.layout.iter().any(matches)
                && let Ok(terminal) = self.attach(&pane)
                && self.mark_on(&terminal).await?.as_ref() == Some(mark)
            {
                found.push((pane, terminal));
            }
        }
        let count = found.len();
        let only = found.pop().filter(|_| count == 1);
        only.ok_or_else(|| {
            mismatch(&format!(
                "{count} ptys have the owner mark and match the saved layout of pane {}",
                mark.pane
            ))
        })
    }

    async fn confirm_holds(&self, terminal: &Terminal, lease: &Lease) -> Result<()> {
        let found = self.agent_in(terminal).await.map_err(|error| terminal.failed(&error))?;
        if found != lease.identity().map(|identity| identity.process()) {
            return Err(mismatch(&format!("the Codex process on pty {} is not the lease's", terminal.id)));
        }
        Ok(())
    }

    /// The `recover-owner` request: checks the lease now, and a terminal owner's pane with it.
    pub(super) async fn recover_owner(&self, session: &str) -> Result<Value> {
        let slot = self.slot(session).await?;
        let _working = slot.working.lock().await;
        if slot.surely(|lease| lease.serves(Kind::Terminal)) {
            slot.unchecked.set(true);
        }
        self.reconcile(&slot).await;
        self.supervise(&slot);
        slot.checked()?;
        Ok(slot.record()?.view())
    }

    /// The `reload-panes` request: forgets what a restart would about ptys that have an owner.
    /// Their sessions admit no input until `recover-owner`, or the next periodic check.
    pub(super) async fn reload_panes(&self) -> Result<Value> {
        self.load().await?;
        for slot in self.all_slots() {
            let _working = slot.working.lock().await;
            if let Some(lease) = slot.lease().filter(|lease| lease.serves(Kind::Terminal)) {
                slot.unchecked.set(true);
                self.drop_claims(&lease.grant());
                lease
                    .place()
                    .and_then(|place| self.attached(place))
                    .inspect(|terminal| drop(terminal.launch_token.take()));
            }
        }
        self.panes.take();
        Ok(json!({}))
    }
}

fn mismatch(why: &str) -> Error {
    Error::new("ownership-unknown", why.to_owned())
}
