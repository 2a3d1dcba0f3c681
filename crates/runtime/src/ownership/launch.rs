//! Starting a new owner for a session that has none, and undoing a start that failed.

use std::rc::Rc;

use serde_json::{Value, json};

use super::Ownership;
use super::lease::{Grant, Kind, Lease, Link, Origin, Owner, Place, Stage, Status};
use super::leases::Slot;
use super::native::CODEX_HOME;
use super::panes::{Pane, Terminal};
use super::probe::{PROCESS_POLL, Probe};
use super::proof::BEAT;
use crate::sessions::SPAWN_TOKEN;
use crate::{Error, Result, fail};

/// Why a prompt that waited for the chat view is given up.
pub(super) const IN_TERMINAL: &str = "the session has moved to a terminal";

impl Ownership {
    /// On failure the lease is released again, or in manual recovery if the process may be left.
    pub(super) async fn launch(&self, slot: &Rc<Slot>, released: &Lease, kind: Kind) -> Result<Lease> {
        let reserved = self.reserve_successor(released, Owner::launched(kind)).await?;
        let result = match kind {
            Kind::Native => self.launch_native(&reserved).await,
            Kind::Terminal => self.launch_terminal(&reserved).await,
        };
        if result.is_err() {
            self.undo_launch(slot).await;
        }
        result
    }

    async fn launch_terminal(&self, lease: &Lease) -> Result<Lease> {
        let grant = lease.grant();
        // A session whose first record could not be written has no options yet.
        let described = self.sessions.describe(&lease.session).await?.filter(|(_, thread)| thread.is_some());
        let options = described.map_or_else(|| self.options_for(&lease.home), |(options, _)| options);
        let mut request = self.terminal_request(&options, lease.thread());
        request["env"][SPAWN_TOKEN] = grant.token.clone().into();
        request["env"][CODEX_HOME] = lease.home.account.clone().into();
        let pane: Pane = self.ui("ui/open-terminal", request).await?;
        let terminal = self.attach(&pane)?;
        terminal.launch_token.replace(Some(grant.token.clone()));
        if self.world.planted("reveal-before-proof") {
            self.reveal(&pane.place).await;
        }
        self.claim(&terminal, &grant)?;
        let record = |process| {
            let (identity, place) = (self.identity(process, &grant.token), pane.place.clone());
            self.update(&grant, |lease| lease.identify(identity, Some(place)))
        };
        let first = self.read_identity(&terminal).await?;
        let mut identified = record(first).await?;
        self.await_ready(&terminal).await?;
        // A launcher script goes by the name `codex` too, until it has started the real one.
        let agent = self.read_identity(&terminal).await?;
        if agent != first {
            identified = record(agent).await?;
        }
        self.prove_recorded(&terminal, &identified).await
    }

    /// Takes a reservation whose process and pane are on record to a live, visible owner.
    pub(super) async fn prove_recorded(&self, terminal: &Terminal, lease: &Lease) -> Result<Lease> {
        let grant = lease.grant();
        let (Some(identity), Some(place), Some(link)) = (lease.identity(), lease.place(), &lease.link) else {
            return fail!("no-record", "the lease of session {} names no process to prove", lease.session);
        };
        let adopted = lease.is_adopted();
        if !adopted {
            self.await_ready(terminal).await?;
        }
        // An adopted conversation may have had no turn yet, and so have no rollout to wait for.
        let thread = (!adopted || link.rollout.is_some()).then_some(link.thread.as_str());
        let proven = self.prove(terminal, &grant, &lease.home.account, thread).await?;
        super::adopt::refuse_other_thread(&lease.session, Some(&link.thread), &proven.thread)?;
        self.leave_mark(terminal, &grant, &lease.home, place, &proven.thread).await?;
        self.confirm_identity(terminal, identity.process()).await?;
        self.register_session(lease).await?;
        let origin = if adopted { Origin::Adopted } else { Origin::Resumed };
        let live = self.go_live(&grant, Some(Link::codex(proven, origin))).await?;
        terminal.settle(&grant);
        self.sessions.give_up_stranded(&lease.session, IN_TERMINAL).await;
        if !adopted {
            self.reveal(place).await;
        }
        Ok(live)
    }

    pub(super) async fn await_ready(&self, terminal: &Terminal) -> Result<()> {
        let not_ready = |why: String| Error::new("not-ready", format!("Codex on pty {} {why}", terminal.id));
        let ready = async {
            loop {
                terminal.look().await?;
                if !terminal.connected() {
                    return Err(not_ready("exited before it was ready".into()));
                }
                // A proof that a crash broke off may have left the tabs open, and the next one closes them.
                if terminal.screen.borrow().ready() || terminal.screen.borrow().status_tabs_open() {
                    return Ok(());
                }
                self.world.sleep(BEAT).await;
            }
        };
        let limit = self.settings.ready_timeout;
        self.world
            .timeout(limit, ready)
            .await
            .unwrap_or_else(|_| Err(not_ready(format!("was not ready after {limit:?}"))))
    }

    pub(super) async fn reveal(&self, place: &Place) {
        self.tell_ui("ui/reveal", json!({ "tab": place.tab })).await;
    }

    /// Closes a pane by the handle it has now. One that is already gone counts as closed.
    pub(super) async fn close_pane(&self, place: &Place) -> Result<()> {
        let Some(pane) = self.listed_at(place).await? else { return Ok(()) };
        self.close_listed(&pane).await
    }

    /// Closes the pane in which an owner of `session` ran, unless another session has it by now.
    pub(super) async fn close_former_pane(&self, session: &str, place: &Place) -> Result<()> {
        let Some(pane) = self.listed_at(place).await? else { return Ok(()) };
        if let Ok(terminal) = self.attach(&pane)
            && self
                .refuse_unreadable(&terminal)
                .await
                .and_then(|()| self.refuse_foreign(&terminal, session))
                .is_err()
        {
            return Ok(());
        }
        self.close_listed(&pane).await
    }

    async fn listed_at(&self, place: &Place) -> Result<Option<Pane>> {
        Ok(self.listing().await?.panes.into_iter().find(|pane| pane.place.same_pty(place)))
    }

    async fn close_listed(&self, pane: &Pane) -> Result<()> {
        self.ui::<Value>("ui/close-terminal", json!({ "handle": pane.place.handle })).await.map(drop)
    }

    /// Stops whatever was started for the current reservation, and releases it once that is shown.
    pub(super) async fn undo_launch(&self, slot: &Rc<Slot>) {
        let undo = async {
            // Reads the store again, if the launch failed at a write.
            drop(self.edit(slot).await?);
            let lease = slot.record()?;
            if let Err(error) = self.stop_launched(&lease).await {
                // If this is not stored, the handoff is only tried once more.
                let _ = self.update(&lease.grant(), Lease::turn_handoff_back).await;
                self.get_stuck(slot, Stage::ManualRecovery, &error.message).await;
                return Ok(());
            }
            self.update(&lease.grant(), Lease::release).await?;
            self.drop_claims(&lease.grant());
            Ok::<(), Error>(())
        };
        if let Err(error) = undo.await {
            slot.unchecked.set(true);
            self.complain(slot, &format!("a failed launch could not be undone: {}", error.message));
        }
    }

    pub(super) fn drop_claims(&self, grant: &Grant) {
        self.unbind_where(|held| held.grant == *grant);
    }

    pub(super) async fn stop_launched(&self, lease: &Lease) -> Result<()> {
        let stopped = self.stop_owner(lease).await;
        if lease.kind() == Some(Kind::Terminal) {
            let closed = self.close_launched(lease).await;
            // A tab may still be on its way, until the UI has answered something.
            if closed.is_err() && lease.identity().is_none() {
                self.hear_from_ui().await?;
            }
        }
        if let Some(identity) = lease.identity() {
            return if self.has_exited(identity) { Ok(()) } else { stopped };
        }
        let deadline = self.world.now() + self.settings.stop_timeout;
        while let Probe::Unknown(why) = self.probe(lease).await {
            if self.world.now() >= deadline {
                return Err(Error::new("stop-failed", why));
            }
            self.world.sleep(PROCESS_POLL).await;
        }
        Ok(())
    }

    async fn close_launched(&self, lease: &Lease) -> Result<()> {
        if let Some(place) = lease.place() {
            return self.close_pane(place).await;
        }
        // The UI answers in order, so this listing has the tab even if its opening was never answered.
        for pane in self.listing().await?.panes {
            let Ok(terminal) = self.attach(&pane) else { continue };
            let Ok(info) = terminal.pty.info() else { continue };
            let remembered = terminal.launch_token.borrow().clone();
            let token = match remembered {
                None if info.connected => {
                    self.world.process_env(info.root.pid, SPAWN_TOKEN).await.ok().flatten()
                }
                remembered => remembered,
            };
            if token.as_ref() == Some(&lease.token) {
                self.close_pane(&pane.place).await?;
            }
        }
        Ok(())
    }

    /// Marks the lease as one that admits nothing until a later check clears it, and logs why.
    pub(super) async fn get_stuck(&self, slot: &Rc<Slot>, stage: Stage, reason: &str) {
        slot.unchecked.set(true);
        self.world.mark(if stage == Stage::ManualRecovery { "manual-recovery" } else { "owner-unknown" });
        if let Some(lease) =
            slot.lease().filter(|lease| lease.status != Status::Released && lease.stage != Some(stage))
        {
            // The stage only informs: it is `unchecked` that keeps the session shut.
            let _ = self.update(&lease.grant(), |lease| lease.stage = Some(stage)).await;
        }
        self.complain(slot, reason);
        self.supervise(slot);
    }
}
