//! Native owners: the providers that `sessions` runs, held to the same lease as terminals.

use std::rc::{Rc, Weak};

use futures_util::future::LocalBoxFuture;
use sessim_world::process::ProcessId;

use super::Ownership;
use super::adopt::refuse_other_thread;
use super::lease::{Grant, Home, Kind, Lease, Link, Origin, Owner, Status};
use super::leases::Slot;
use super::reserve::refuse_during_handoff;
use crate::sessions::{Gate, Opened, Options, Permit, Provider};
use crate::{Error, Result, fail};

pub(super) const CODEX_HOME: &str = "CODEX_HOME";

impl Ownership {
    /// Where the session's Codex runs, and its thread if it has one. What is on record wins over defaults.
    pub(super) async fn home_of(
        &self,
        slot: &Slot,
        account: Option<&str>,
        workspace: Option<&str>,
    ) -> Result<(Home, Option<String>)> {
        let (options, thread) = self.sessions.describe(&slot.session).await?.unwrap_or_default();
        if options.provider != Provider::Codex && thread.is_some() {
            return fail!("not-codex", "session {} belongs to another provider than Codex", slot.session);
        }
        let lease = slot.lease();
        let linked = lease.as_ref().filter(|lease| lease.link.is_some());
        let default = format!("{}/.codex", self.world.var("HOME").unwrap_or("."));
        let account = account
            .or(options.env.get(CODEX_HOME).map(String::as_str))
            .or(linked.map(|lease| lease.home.account.as_str()))
            .or(self.world.var(CODEX_HOME))
            .unwrap_or(&default);
        let absolute = |path: &str| {
            self.world.current_dir().join(path).to_string_lossy().trim_end_matches('/').to_owned()
        };
        let workspace = workspace
            .or(linked.filter(|_| options.workspace.is_empty()).map(|lease| lease.home.workspace.as_str()))
            .unwrap_or(&options.workspace);
        let home = Home { account: absolute(account), workspace: absolute(workspace) };
        Ok((home, thread.or(linked.and_then(Lease::thread).map(Into::into))))
    }

    pub(super) fn options_for(&self, home: &Home) -> Options {
        let env = [(CODEX_HOME.to_owned(), home.account.clone())].into();
        Options { provider: Provider::Codex, workspace: home.workspace.clone(), env, ..Options::default() }
    }

    /// Gives a thread that was first seen in a terminal its session record, so that it can go native.
    pub(super) async fn register_session(&self, lease: &Lease) -> Result<()> {
        let Some(thread) = lease.thread() else { return Ok(()) };
        match self.sessions.describe(&lease.session).await? {
            Some((_, Some(recorded))) => refuse_other_thread(&lease.session, Some(&recorded), thread),
            _ => self.sessions.register(&lease.session, self.options_for(&lease.home), thread).await,
        }
    }

    pub(super) async fn launch_native(&self, lease: &Lease) -> Result<Lease> {
        let grant = lease.grant();
        self.register_session(lease).await?;
        let process = self.sessions.launch(&grant.session, &grant.token).await?;
        self.identify_native(&grant, process).await?;
        self.native_opened(&grant, self.sessions.prove(&grant.session).await?).await
    }

    async fn identify_native(&self, grant: &Grant, process: ProcessId) -> Result<()> {
        self.update(grant, |lease| lease.identify(self.identity(process, &grant.token), None)).await.map(drop)
    }

    async fn native_opened(&self, grant: &Grant, opened: Opened) -> Result<Lease> {
        let lease = self.slot(&grant.session).await?.record()?;
        refuse_other_thread(&grant.session, lease.thread(), &opened.thread)?;
        let origin = if lease.link.is_some() { Origin::Resumed } else { Origin::Created };
        self.go_live(grant, Some(Link::codex(opened, origin))).await
    }
}

/// The lease's say over the providers that `open-session`, `restore` and `prompt` start.
pub(super) struct NativeGate(pub Weak<Ownership>);

impl NativeGate {
    async fn slot(&self, session: &str) -> Result<(Rc<Ownership>, Rc<Slot>)> {
        let ownership =
            self.0.upgrade().ok_or_else(|| Error::new("shutting-down", "the runtime is exiting"))?;
        let slot = ownership.slot(session).await?;
        Ok((ownership, slot))
    }
}

fn launching(slot: &Slot, token: &str) -> Result<Grant> {
    let grant = slot.launching.borrow().clone().filter(|grant| grant.token == token);
    grant.ok_or_else(|| {
        Error::new("stale-fence", format!("session {} has no reservation for this launch", slot.session))
    })
}

impl Gate for NativeGate {
    fn before_request<'a>(&'a self, session: &'a str) -> LocalBoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let (ownership, slot) = self.slot(session).await?;
            refuse_during_handoff(&slot)?;
            if slot.unchecked.get() {
                let _working = slot.working.lock().await;
                ownership.reconcile(&slot).await;
            }
            slot.checked()
        })
    }

    fn before_spawn<'a>(&'a self, session: &'a str) -> LocalBoxFuture<'a, Result<Permit>> {
        Box::pin(async move {
            let (ownership, slot) = self.slot(session).await?;
            let (home, thread) = ownership.home_of(&slot, None, None).await?;
            let env = ownership.options_for(&home).env;
            let grant = ownership.reserve(&slot, Owner::launched(Kind::Native), home, None).await?;
            slot.launching.replace(Some(grant.clone()));
            Ok(Permit { token: grant.token, thread, env })
        })
    }

    fn spawned<'a>(
        &'a self,
        session: &'a str,
        token: &'a str,
        process: ProcessId,
    ) -> LocalBoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let (ownership, slot) = self.slot(session).await?;
            ownership.identify_native(&launching(&slot, token)?, process).await
        })
    }

    fn opened<'a>(
        &'a self,
        session: &'a str,
        token: &'a str,
        opened: Opened,
    ) -> LocalBoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let (ownership, slot) = self.slot(session).await?;
            ownership.native_opened(&launching(&slot, token)?, opened).await?;
            slot.launching.take();
            Ok(())
        })
    }

    fn gone<'a>(&'a self, session: &'a str, token: &'a str) -> LocalBoxFuture<'a, ()> {
        Box::pin(async move {
            let Ok((ownership, slot)) = self.slot(session).await else { return };
            // A release that fails is logged, or tried again by the lease's watcher.
            if let Ok(grant) = launching(&slot, token) {
                let _ = ownership.release_reservation(&grant).await;
                slot.launching.take();
            } else if let Ok(_working) = slot.working.try_lock()
                && let Some(lease) =
                    slot.lease().filter(|lease| lease.token == token && lease.status == Status::Live)
            {
                let _ = ownership.remove_owner(&lease).await;
            }
        })
    }
}
