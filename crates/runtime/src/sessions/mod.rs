//! Sessions: each is one thread of a provider that speaks the Codex app-server protocol.
//!
//! A session's requests take its lock in turn. Only an interrupt and a stop go ahead of them.

mod command;
mod events;
mod gate;
mod interrupts;
mod lifecycle;
mod prompts;
mod record;
mod requests;
mod session;
mod settings;
mod stopping;
mod turns;
mod watchdog;

pub(crate) use gate::{Gate, Opened, Permit};
pub(crate) use record::{Options, Provider, SPAWN_TOKEN};
pub(crate) use requests::{install, parameters};
pub use settings::Settings;
pub(crate) use stopping::has_no_environment;

use self::record::{Record, TABLE};
use self::session::{Session, Shared};
use super::{Error, Result, fail};
use sessim_world::process::ProcessId;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// Escaped, the longest name still fits in a file name.
const NAME_SIZE_MAX: usize = 80;

pub(crate) struct Sessions {
    shared: Rc<Shared>,
    loaded: RefCell<BTreeMap<String, Rc<Session>>>,
    /// Those whose record could not be read at the last try.
    unreadable: RefCell<BTreeSet<String>>,
}

impl Sessions {
    pub fn set_gate(&self, gate: Rc<dyn Gate>) {
        self.shared.gate.replace(Some(gate));
    }

    /// A session's options and thread.
    pub async fn describe(&self, name: &str) -> Result<Option<(Options, Option<String>)>> {
        Ok(self.find(name).await?.map(|session| (session.record.borrow().options.clone(), session.thread())))
    }

    pub fn has_thread(&self, name: &str, thread: &str) -> bool {
        self.loaded.borrow().get(name).is_some_and(|session| session.thread().as_deref() == Some(thread))
    }

    pub fn is_unreadable(&self, name: &str) -> bool {
        self.unreadable.borrow().contains(name) && !self.loaded.borrow().contains_key(name)
    }

    /// Records a session whose thread was started elsewhere.
    pub async fn register(&self, name: &str, options: Options, thread: &str) -> Result<()> {
        let session = self.find_or_create(name).await?;
        let locked = session.lock().await?;
        if let Some(recorded) = session.thread().filter(|recorded| recorded != thread) {
            return fail!("wrong-thread", "{name} has the thread {recorded}, not {thread}");
        }
        session
            .commit(&locked, |record| (record.options, record.thread) = (options, Some(thread.to_owned())))
            .await
    }

    /// Only starts the provider, under a lease's token. Of the gate, only `gone` is called.
    /// It must not undo a `stop-session`, since nobody has asked for this launch since.
    pub async fn launch(&self, name: &str, token: &str) -> Result<ProcessId> {
        let session = self.existing(name).await?;
        let locked = session.lock().await?;
        if session.is_stopped.get() {
            return Err(session::stopped());
        }
        session.retire(&locked).await?;
        Ok(session.launch(&locked, Some(token.to_owned())).await?.process.id())
    }

    /// The caller wants an owner again, so an earlier `stop-session` no longer bars a `launch`.
    pub fn lift_stop(&self, name: &str) {
        self.loaded.borrow().get(name).inspect(|session| session.is_stopped.set(false));
    }

    /// Has the provider from `launch` open the thread. If it cannot, it is stopped.
    pub async fn prove(&self, name: &str) -> Result<Opened> {
        let session = self.existing(name).await?;
        let locked = session.lock().await?;
        let live = session.live().ok_or_else(|| Error::new("provider-exited", "the provider is gone"))?;
        session.prove(&locked, &live).await
    }

    /// Stops the provider or a crash's survivors, and succeeds only once they are seen gone.
    /// Queued prompts wait for the next provider.
    pub async fn stop(&self, name: &str) -> Result<()> {
        let Some(session) = self.find(name).await? else { return Ok(()) };
        session.retire(&session.lock_to_stop().await).await
    }

    /// Whether the provider that may be running was started with this token.
    pub async fn has_spawn(&self, name: &str, token: &str) -> bool {
        let Ok(Some(session)) = self.find(name).await else { return false };
        session.record.borrow().spawn.as_ref().is_some_and(|spawn| spawn.token == token)
    }

    /// Reports the queued prompts as undelivered, unless a provider runs that will take them.
    pub async fn give_up_stranded(&self, name: &str, reason: &'static str) {
        let Ok(Some(session)) = self.find(name).await else { return };
        if session.record.borrow().queue().next().is_some() {
            session.clone().in_background(async move {
                let locked = session.lock_in_background().await;
                if session.usable().is_none() && !session.shared.closing.get() {
                    session.give_up_queued(&locked, reason).await;
                }
            });
        }
    }

    async fn find(&self, name: &str) -> Result<Option<Rc<Session>>> {
        if !(1..=NAME_SIZE_MAX).contains(&name.len()) {
            return fail!("bad-request", "a session's name has 1 to {NAME_SIZE_MAX} bytes");
        }
        if let Some(session) = self.loaded.borrow().get(name) {
            return Ok(Some(session.clone()));
        }
        let record = self.shared.context.store.get(TABLE, name).await;
        let record = record.inspect_err(|_| _ = self.unreadable.borrow_mut().insert(name.to_owned()))?;
        self.unreadable.borrow_mut().remove(name);
        Ok(record.map(|record| self.keep(name, record)).or_else(|| self.loaded.borrow().get(name).cloned()))
    }

    async fn find_or_create(&self, name: &str) -> Result<Rc<Session>> {
        Ok(self.find(name).await?.unwrap_or_else(|| self.keep(name, Record::default())))
    }

    async fn existing(&self, name: &str) -> Result<Rc<Session>> {
        self.find(name).await?.ok_or_else(|| Error::new("no-session", format!("no session is called {name}")))
    }

    async fn with_thread(&self, name: &str) -> Result<Rc<Session>> {
        let session = self.existing(name).await?;
        let no_thread = || Error::new("no-session", format!("{name} has never had a thread"));
        session.thread().map(|_| session).ok_or_else(no_thread)
    }

    /// Another request may have loaded the session while this one read the store.
    fn keep(&self, name: &str, record: Record) -> Rc<Session> {
        let mut loaded = self.loaded.borrow_mut();
        loaded.entry(name.to_owned()).or_insert_with(|| Session::new(&self.shared, name, record)).clone()
    }

    async fn shut_down(self: Rc<Self>) {
        self.shared.closing.set(true);
        let sessions: Vec<_> = self.loaded.borrow().values().cloned().collect();
        let stop = |session: Rc<Session>| {
            self.shared
                .context
                .world
                .spawn(async move { session.retire_or_warn(&session.lock_to_stop().await).await })
        };
        for stopping in sessions.into_iter().map(stop).collect::<Vec<_>>() {
            stopping.await;
        }
    }
}
