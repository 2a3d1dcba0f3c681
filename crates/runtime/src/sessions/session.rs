//! One session: its record, its lock and its running provider.

use super::Gate;
use super::record::{Delivery, Provider, Record, TABLE};
use super::settings::Settings;
use super::turns::Turns;
use crate::waiting::Counter;
use crate::wire::Connection;
use crate::{Context, Error, Result};
use serde_json::{Value, json};
use sessim_world::process::Process;
use sessim_world::units::show_duration;
use sessim_world::{Task, World};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;
use tokio::sync::{Mutex, MutexGuard, Notify};

pub(super) struct Session {
    pub name: String,
    pub shared: Rc<Shared>,
    /// Changed only under the lock.
    pub record: RefCell<Record>,
    pub live: RefCell<Option<Rc<Live>>>,
    /// Prompts between their request and the provider's reply.
    pub prompts_under_way: Counter,
    /// Interrupts so far. A prompt that sees it change was overtaken by one.
    pub interrupts: Cell<u64>,
    /// Messages that wait in the queue of a proxy that has ended, until another is started.
    pub with_proxy: RefCell<Vec<String>>,
    /// Whether the caller has asked for a stop since the last launch or handoff.
    pub is_stopped: Cell<bool>,
    /// Whether the caller may have yet to hear of a prompt's fate.
    untold: Cell<bool>,
    stops_waiting: Counter,
    lock: Mutex<()>,
}

/// One provider process. Events and clean-up belong to this, not to the session, so a late one
/// can never touch the process that replaced it.
pub(super) struct Live {
    pub connection: Rc<Connection>,
    pub process: Process,
    pub token: String,
    /// The thread that it speaks of. A new one is known here before it is on record.
    pub thread: RefCell<Option<String>>,
    pub thread_open: Cell<bool>,
    pub turns: RefCell<Turns>,
    pub turns_changed: Notify,
    pub asked: RefCell<Vec<Asked>>,
    pub events: RefCell<Option<Task<()>>>,
}

/// A request of the provider's that the caller has been asked.
pub(super) struct Asked {
    pub id: Value,
    pub turn: Value,
    /// Dropping it cancels the callback.
    pub task: Task<()>,
}

/// A caller that does not read must not hold up the store.
const TELLING_TIMEOUT: Duration = Duration::from_secs(1);

/// Proof that the session's lock is held.
pub(super) type Locked<'a> = MutexGuard<'a, ()>;

pub(super) fn stopped() -> Error {
    Error::new("stopped", "the session's provider was stopped")
}

impl Session {
    pub fn new(shared: &Rc<Shared>, name: &str, record: Record) -> Rc<Self> {
        let session = Self {
            name: name.to_owned(),
            shared: shared.clone(),
            record: RefCell::new(record),
            live: RefCell::default(),
            prompts_under_way: Counter::default(),
            interrupts: Cell::new(0),
            with_proxy: RefCell::default(),
            is_stopped: Cell::new(false),
            untold: Cell::new(false),
            stops_waiting: Counter::default(),
            lock: Mutex::new(()),
        };
        session.record.borrow_mut().prompts.retain_mut(|prompt| {
            let reason = match &prompt.state {
                Delivery::Sending => "the runtime ended while sending it",
                Delivery::Steered { unheard: true, .. } => "the runtime ended before its turn took it up",
                Delivery::Dropped { reason } => {
                    session.report_undelivered(&prompt.message, reason, false);
                    return false;
                }
                _ => return true,
            };
            prompt.state = Delivery::Unknown;
            session.world().mark("prompt-in-doubt-after-crash");
            session.report_undelivered(&prompt.message, reason, true);
            true
        });
        Rc::new(session)
    }

    pub fn world(&self) -> &World {
        &self.shared.context.world
    }

    pub fn gate(&self) -> Option<Rc<dyn Gate>> {
        let gated = self.record.borrow().options.provider == Provider::Codex;
        self.shared.gate.borrow().clone().filter(|_| gated)
    }

    /// The lock, for a request that may start a provider.
    pub async fn lock_past_gate(&self) -> Result<Locked<'_>> {
        if let Some(gate) = self.gate() {
            gate.before_request(&self.name).await?;
        }
        self.lock().await
    }

    pub fn thread(&self) -> Option<String> {
        self.record.borrow().thread.clone()
    }

    pub fn live(&self) -> Option<Rc<Live>> {
        self.live.borrow().clone()
    }

    /// The provider, if it has the thread open and can still be spoken to.
    pub fn usable(&self) -> Option<Rc<Live>> {
        self.live().filter(|live| live.thread_open.get() && live.connection.failure().is_none())
    }

    /// Waits for earlier requests, but not without end, and gives way to a stop.
    pub async fn lock(&self) -> Result<Locked<'_>> {
        // Enough for one whole launch and a prompt.
        let limit = self.shared.settings.reply_timeout * 4;
        let locked = self.world().timeout(limit, self.lock.lock()).await.map_err(|_| {
            Error::new(
                "busy",
                format!("earlier requests kept {} busy for {}", self.name, show_duration(limit)),
            )
        })?;
        self.check_not_stopping()?;
        Ok(locked)
    }

    pub async fn lock_in_background(&self) -> Locked<'_> {
        self.lock.lock().await
    }

    /// Takes the lock without waiting on the provider: whatever holds it or waits for it fails.
    pub async fn lock_to_stop(&self) -> Locked<'_> {
        let _waiting = self.stops_waiting.enter();
        if let Some(live) = self.live() {
            live.connection.fail(stopped());
        }
        self.lock.lock().await
    }

    pub fn check_not_stopping(&self) -> Result<()> {
        if self.stops_waiting.count() > 0 || self.shared.closing.get() { Err(stopped()) } else { Ok(()) }
    }

    /// Makes a change that must be durable before anything acts on it.
    pub async fn commit(&self, _: &Locked<'_>, change: impl FnOnce(&mut Record)) -> Result<()> {
        // Once the record has moved on, no later runtime would tell it.
        if self.untold.take() {
            let _ = self.world().timeout(TELLING_TIMEOUT, self.shared.context.caller.flush()).await;
        }
        let mut record = self.record.borrow().clone();
        change(&mut record);
        self.shared.context.store.put(TABLE, &self.name, &record).await?;
        self.record.replace(record);
        Ok(())
    }

    /// Records what has happened already, and stays true if the store fails. Returns whether the store has it.
    pub async fn remember(&self, locked: &Locked<'_>, change: impl FnOnce(&mut Record)) -> bool {
        change(&mut self.record.borrow_mut());
        let stored = self.commit(locked, |_| {}).await;
        stored.inspect_err(|error| self.warn("a session's record is out of date", error)).is_ok()
    }

    /// Runs `work` apart from the request that led to it.
    pub fn in_background(&self, work: impl Future<Output = ()> + 'static) -> Task<()> {
        self.world().spawn(self.world().on_behalf_of(None, work))
    }

    pub fn notice(&self, method: &str, fields: Value) {
        self.shared.context.caller.notice(method, self.named(fields));
    }

    /// `fields`, after the session's name.
    pub fn named(&self, mut fields: Value) -> Value {
        if let Value::Object(fields) = &mut fields {
            fields.shift_insert(0, "session".to_owned(), self.name.as_str().into());
        }
        fields
    }

    pub fn report_undelivered(&self, message: &str, reason: &str, maybe_delivered: bool) {
        let fields = json!({ "message": message, "reason": reason, "maybe_delivered": maybe_delivered });
        self.notice("prompt/undelivered", fields);
        self.untold.set(true);
    }

    pub fn report_sent(&self, message: &str, turn: &str) {
        self.notice("prompt/sent", json!({ "message": message, "turn": turn }));
        self.untold.set(true);
    }

    pub fn warn(&self, message: &str, error: &Error) {
        self.world().warn(message, json!({ "session": self.name, "error": error }));
    }
}

pub(super) struct Shared {
    pub context: Context,
    pub settings: Settings,
    pub gate: RefCell<Option<Rc<dyn Gate>>>,
    pub closing: Cell<bool>,
}
