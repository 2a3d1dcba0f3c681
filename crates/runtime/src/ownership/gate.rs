//! The write gate: which session a pty is bound to, and so who may type into it.

use std::io;

use serde_json::{Value, json};

use super::Ownership;
use super::lease::{Grant, Kind, Lease, Status};
use super::leases::stale_fence;
use super::panes::Terminal;
use crate::{Error, Result, fail};

/// The gate is checked before each piece of this many bytes.
const CHUNK: usize = 1024;

#[derive(Clone)]
pub(super) struct Binding {
    pub grant: Grant,
    /// Its holder is the proven owner. Until then it is an attempt's claim.
    pub settled: bool,
}

impl Binding {
    pub(super) fn view(&self) -> Value {
        let state = if self.settled { "settled" } else { "claimed" };
        json!({ "session": self.grant.session, "fence": self.grant.fence, "state": state })
    }
}

/// Admits the rest of one piece of user input, for as long as the pty's binding stays as it was.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Ticket(u64);

impl Terminal {
    fn bind(&self, binding: Option<Binding>) {
        self.binding.replace(binding);
        self.rebindings.set(self.rebindings.get() + 1);
    }

    pub(super) fn settle(&self, grant: &Grant) {
        self.bind(Some(Binding { grant: grant.clone(), settled: true }));
        self.report.borrow_mut().agent = Some("codex");
    }

    pub(super) fn unbind(&self) {
        self.bind(None);
        self.report.take();
    }

    pub(super) fn bound_to(&self, test: impl Fn(&Binding) -> bool) -> bool {
        self.binding.borrow().as_ref().is_some_and(test)
    }

    fn conflict(&self, session: &str, why: &str) -> Error {
        Error::new("conflict", format!("pty {} is bound to session {session}{why}", self.id))
    }
}

impl Ownership {
    /// Fails if the pty belongs to another session, or may turn out to.
    pub(super) fn refuse_foreign(&self, terminal: &Terminal, session: &str) -> Result<()> {
        self.refuse_unchecked(terminal, Some(session))?;
        match &*terminal.binding.borrow() {
            Some(binding) if binding.grant.session != session => {
                Err(terminal.conflict(&binding.grant.session, ""))
            }
            _ => Ok(()),
        }
    }

    /// A restart forgets bindings, so a pty stays shut while an unchecked lease names it.
    fn refuse_unchecked(&self, terminal: &Terminal, except: Option<&str>) -> Result<()> {
        let names_it = |lease: &Lease| lease.place().is_some_and(|place| terminal.is_at(place));
        let slots = self.all_slots();
        let others = slots.iter().filter(|slot| Some(slot.session.as_str()) != except);
        others
            .filter(|slot| slot.unchecked.get() && slot.possibly(names_it))
            .try_for_each(|slot| slot.checked())
    }

    /// A lease that cannot be read names no pty, so the pty's own mark must tell.
    pub(super) async fn refuse_unreadable(&self, terminal: &Terminal) -> Result<()> {
        self.load().await?;
        let unreadable: Vec<_> =
            self.all_slots().into_iter().filter(|slot| slot.unreadable.borrow().is_some()).collect();
        if unreadable.is_empty() {
            return Ok(());
        }
        let session = self.mark_on(terminal).await?.map(|mark| mark.session);
        unreadable
            .iter()
            .filter(|slot| Some(&slot.session) == session.as_ref())
            .try_for_each(|slot| slot.checked())
    }

    pub(super) fn claim(&self, terminal: &Terminal, grant: &Grant) -> Result<()> {
        self.refuse_foreign(terminal, &grant.session)?;
        let held = terminal.binding.borrow().clone();
        match held {
            Some(held) if held.settled && self.world.planted("claim-steals-settled") => {}
            Some(held) if held.settled => {
                return Err(terminal.conflict(&held.grant.session, ", whose owner runs there"));
            }
            Some(held) if held.grant.fence > grant.fence => return Err(stale_fence(grant, held.grant.fence)),
            Some(held) if held.grant != *grant => self.world.mark("claims-overlapped"),
            _ => {}
        }
        terminal.bind(Some(Binding { grant: grant.clone(), settled: false }));
        Ok(())
    }

    /// Clears the caller's own claim, and nobody else's.
    pub(super) fn release_claim(&self, terminal: &Terminal, grant: &Grant) {
        if terminal.bound_to(|held| !held.settled && held.grant == *grant)
            || self.world.planted("unbind-by-pty-id")
        {
            terminal.bind(None);
        }
    }

    /// Frees the ptys that owners before `lease` ran on. A handoff keeps them shut until it closes them.
    pub(super) fn unbind_former_owners(&self, lease: &Lease) {
        if !self.slot_now(&lease.session).handing_off.get() {
            // A claim too is left behind if the write that ended its grant landed and reported an error.
            let was_owner = |held: &Binding| {
                held.settled || (lease.status != Status::Reserved && held.grant.fence < lease.fence)
            };
            self.unbind_where(|held| {
                was_owner(held) && held.grant.session == lease.session && !lease.held_by(&held.grant)
            });
        }
    }

    pub(super) fn unbind_where(&self, test: impl Fn(&Binding) -> bool) {
        self.terminals
            .borrow()
            .iter()
            .filter(|terminal| terminal.bound_to(&test))
            .for_each(|terminal| terminal.unbind());
    }

    /// Whether the user may type into the pty now.
    pub(super) fn admit_user(&self, terminal: &Terminal) -> Result<Ticket> {
        self.refuse_unchecked(terminal, None)?;
        if let Some(Binding { grant, settled }) = &*terminal.binding.borrow() {
            let slot = self.slot_now(&grant.session);
            if !(*settled && slot.surely(|lease| lease.held_by(grant) && lease.serves(Kind::Terminal))) {
                return Err(
                    terminal.conflict(&grant.session, ", which has no live terminal owner there at present")
                );
            }
        }
        Ok(Ticket(terminal.rebindings.get()))
    }

    /// Whether the holder of `grant` may type a proof key now.
    pub(super) fn admit_proof(&self, terminal: &Terminal, grant: &Grant) -> Result<()> {
        let slot = self.slot_now(&grant.session);
        if !slot.surely(|lease| lease.held_by(grant)) {
            return Err(stale_fence(grant, slot.lease().map_or(0, |lease| lease.fence).max(grant.fence + 1)));
        }
        if !terminal.bound_to(|held| held.grant == *grant) {
            return fail!("conflict", "pty {} is no longer claimed at fence {}", terminal.id, grant.fence);
        }
        Ok(())
    }

    pub(super) async fn type_as_user(&self, terminal: &Terminal, ticket: Ticket, keys: &[u8]) -> Result<()> {
        let admit = |written| {
            if written > 0 && self.world.planted("gate-checks-first-chunk") {
                return Ok(());
            }
            if self.admit_user(terminal)? != ticket {
                return fail!("stale-fence", "pty {} changed hands", terminal.id);
            }
            // The user may have erased it. From here on only the screen tells.
            terminal.status_unsent.set(false);
            Ok(())
        };
        self.type_keys(terminal, keys, admit).await
    }

    /// Types `keys` in chunks. `admit` gets the count written so far, and nothing can happen between it and the write.
    pub(super) async fn type_keys(
        &self,
        terminal: &Terminal,
        keys: &[u8],
        admit: impl Fn(usize) -> Result<()>,
    ) -> Result<()> {
        let mut written = 0;
        while written < keys.len() {
            let chunk = &keys[written..keys.len().min(written + CHUNK)];
            let write = async {
                let room = self.world.timeout(self.settings.input_timeout, terminal.pty.writable()).await;
                room.unwrap_or_else(|late| Err(late.into())).map_err(|error| terminal.failed(&error))?;
                admit(written)?;
                terminal.last_key.set(self.world.now());
                match terminal.pty.try_write(chunk) {
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(0),
                    result => result.map_err(|error| terminal.failed(&error)),
                }
            };
            written += write.await.map_err(|error| match written {
                0 => error,
                _ => {
                    self.world.mark("input-cut-short");
                    Error::new(
                        &error.code,
                        format!("{}; only {written} of {} bytes were typed", error.message, keys.len()),
                    )
                }
            })?;
        }
        Ok(())
    }
}
