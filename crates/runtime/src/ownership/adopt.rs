//! Adoption: making the Codex that already runs in a pane the owner of a session.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sessim_world::process::ProcessId;

use super::lease::{Grant, Home, Kind, Lease, Link, Operation, Origin, Owner, Place, Status};
use super::leases::{Slot, stale_fence};
use super::mark::Mark;
use super::panes::Terminal;
use crate::sessions::Opened;

use super::screen::is_thread_id;
use super::{Ownership, rollout};
use crate::{Result, fail};

/// The `adopt` request.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Adoption {
    pub session: String,
    pub pane: String,
    pub thread: Option<String>,
    pub account: Option<String>,
    pub workspace: Option<String>,
    pub operation: Option<String>,
}

/// The `commit-owner` request: the last step of an adoption, for a caller that did the proof itself.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Commit {
    session: String,
    pane: String,
    thread: String,
    fence: u64,
    token: String,
}

impl Ownership {
    pub(super) async fn adopt(&self, request: &Adoption) -> Result<Value> {
        if let Some(thread) = request.thread.as_ref().filter(|thread| !is_thread_id(thread)) {
            return fail!("bad-request", "{thread:?} is not a Codex thread id, which is a UUID");
        }
        let slot = self.slot(&request.session).await?;
        let operation = Operation::named(request.operation.as_deref(), request);
        self.once(&slot, operation.clone(), self.attempt(&slot, request, operation)).await
    }

    async fn attempt(
        &self,
        slot: &Rc<Slot>,
        request: &Adoption,
        operation: Option<Operation>,
    ) -> Result<Value> {
        let (home, recorded) =
            self.home_of(slot, request.account.as_deref(), request.workspace.as_deref()).await?;
        let pane = self.pane(&request.pane).await?;
        let terminal = self.attach(&pane)?;
        self.refuse_unreadable(&terminal).await?;
        self.refuse_foreign(&terminal, &slot.session)?;
        let thread = request.thread.clone().or_else(|| terminal.report.borrow().thread.clone());
        self.refuse_second_writer(&slot.session, thread.as_deref())?;
        if let Some(thread) = &thread {
            refuse_other_thread(&slot.session, recorded.as_deref(), thread)?;
        }
        let owner =
            Owner { kind: Kind::Terminal, adopted: true, place: Some(pane.place.clone()), identity: None };
        let grant = self.reserve(slot, owner, home.clone(), operation).await?;
        let take_over = async {
            self.confirm_open(&terminal).await?;
            self.claim(&terminal, &grant)?;
            let process = self.read_identity(&terminal).await?;
            let proven = self.prove(&terminal, &grant, &home.account, thread.as_deref()).await?;
            refuse_other_thread(&slot.session, recorded.as_deref(), &proven.thread)?;
            self.leave_mark(&terminal, &grant, &home, &pane.place, &proven.thread).await?;
            self.confirm_identity(&terminal, process).await?;
            self.commit(&terminal, &grant, &pane.place, process, proven).await
        };
        let error = match take_over.await {
            Ok(lease) => return Ok(lease.view()),
            Err(error) => error,
        };
        if terminal.bound_to(|held| held.settled && held.grant == grant) {
            // A `commit-owner` has made the reservation an owner, which is not this attempt's to undo.
            return Err(error);
        }
        let released = if self.world.planted("reservation-leaked") {
            Ok(())
        } else {
            self.release_reservation(&grant).await
        };
        self.release_claim(&terminal, &grant);
        match released {
            Err(store_error) if self.world.planted("release-error-masks-proof") => Err(store_error),
            _ => Err(error),
        }
    }

    /// Reserving waited for the disk, and the pane may have been closed meanwhile.
    async fn confirm_open(&self, terminal: &Terminal) -> Result<()> {
        let root = terminal.pty.info().map_err(|error| terminal.failed(&error))?.root;
        match self.world.process(root.pid).await {
            Ok(None) => fail!("no-pane", "pty {} has hung up", terminal.id),
            _ => Ok(()),
        }
    }

    pub(super) async fn leave_mark(
        &self,
        terminal: &Terminal,
        grant: &Grant,
        home: &Home,
        place: &Place,
        thread: &str,
    ) -> Result<()> {
        let mark = Mark {
            session: grant.session.clone(),
            thread: thread.to_owned(),
            home: home.clone(),
            pane: place.pane.clone(),
        };
        let signed = self.sign(mark).await?;
        self.admit_proof(terminal, grant)?;
        terminal.pty.set_mark(&signed).map_err(|error| terminal.failed(&error))
    }

    /// Writes the identity, then goes live, then settles the binding.
    async fn commit(
        &self,
        terminal: &Terminal,
        grant: &Grant,
        place: &Place,
        process: ProcessId,
        proven: Opened,
    ) -> Result<Lease> {
        let identify = |lease: &mut Lease| {
            if lease.status != Status::Reserved
                || lease.place().is_none_or(|reserved| !terminal.is_at(reserved))
            {
                return Err(stale_fence(grant, lease.fence));
            }
            refuse_other_thread(&grant.session, lease.thread(), &proven.thread)?;
            self.refuse_second_writer(&grant.session, Some(&proven.thread))?;
            lease.identify(self.identity(process, &grant.token), Some(place.clone()));
            lease.link = Some(Link::codex(proven, Origin::Adopted));
            Ok(())
        };
        let identified = self.change(grant, identify).await?;
        self.register_session(&identified).await?;
        let live = self.go_live(grant, None).await?;
        terminal.settle(grant);
        self.sessions.give_up_stranded(&grant.session, super::launch::IN_TERMINAL).await;
        Ok(live)
    }

    pub(super) async fn commit_owner(&self, request: Commit) -> Result<Value> {
        let slot = self.slot(&request.session).await?;
        let grant = Grant { session: request.session, fence: request.fence, token: request.token };
        let pane = self.pane(&request.pane).await?;
        let terminal = self.attach(&pane)?;
        let process = self.read_identity(&terminal).await?;
        let (home, _) = self.home_of(&slot, None, None).await?;
        let rollout = rollout::find(&self.world, &home.account, &request.thread).await?;
        if self.world.planted("adopt-without-record") && slot.lease().is_none() {
            let (identity, place) = (Some(self.identity(process, &grant.token)), Some(pane.place));
            let owner = Some(Owner { kind: Kind::Terminal, adopted: true, place, identity });
            let lease = Lease {
                fence: 1,
                status: Status::Live,
                token: grant.token,
                owner,
                ..Lease::vacant(&slot.session, home)
            };
            return Ok(self.edit(&slot).await?.save(lease).await?.view());
        }
        slot.record()?;
        self.leave_mark(&terminal, &grant, &home, &pane.place, &request.thread).await?;
        let proven = Opened { thread: request.thread, rollout };
        Ok(self.commit(&terminal, &grant, &pane.place, process, proven).await?.view())
    }
}

/// A session is one thread for good.
pub(super) fn refuse_other_thread(session: &str, recorded: Option<&str>, thread: &str) -> Result<()> {
    match recorded {
        Some(recorded) if recorded != thread => {
            fail!("wrong-thread", "session {session} is thread {recorded}, not {thread}")
        }
        _ => Ok(()),
    }
}
