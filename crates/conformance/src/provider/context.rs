//! What the steps of a check act on, beyond the scenario's stage: the provider's command and
//! sandbox, the model server, and the monitor of its messages.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use serde_json::Value;
use sessim_fakes::model::Server;
use sessim_world::trace::{Event, EventKind, Frame};
use sessim_world::{Instant, Task};

use super::monitor::Monitor;
use super::protocol::Protocol;
use crate::sandbox::Sandbox;
use sessim_harness::extend::{Dialect, Stage};

/// The name of the process under test.
pub(super) const PROVIDER: &str = "provider";

pub(super) struct CheckContext {
    pub protocol: Protocol,
    pub command: Vec<String>,
    pub sandbox: Sandbox,
    pub model: Server,
    pub monitor: RefCell<Monitor>,
    /// When the check must be over. Each launch adds `start_timeout`.
    pub deadline: Cell<Instant>,
    pub start_timeout: Duration,
    /// Where an HTTP provider listens.
    pub url: RefCell<Option<String>>,
    /// Event streams, by their names.
    pub streams: RefCell<BTreeMap<String, Task<()>>>,
}

impl CheckContext {
    pub fn of(stage: &Stage) -> Rc<Self> {
        stage.dialect().expect("only checks have these steps")
    }

    /// Lets the next step wait until the check's deadline.
    pub fn set_patience(&self, stage: &Stage) {
        stage.patience.set(Some(self.deadline.get().saturating_duration_since(stage.world.now())));
    }
}

impl Dialect for CheckContext {
    fn admits(&self, event: &Event) -> bool {
        self.monitor.borrow_mut().admits(event)
    }

    fn read(&self, frame: &Frame) -> Vec<EventKind> {
        self.monitor.borrow_mut().read(frame)
    }

    fn answer(&self, id: &Value, key: &str, answer: Value) -> Value {
        self.protocol.response(id, key, answer)
    }

    /// The child of a wrapper may outlive it, and still close a connection to the model.
    fn has_ended(&self, stage: &Stage) -> bool {
        stage.find_process(PROVIDER, false).is_some_and(|provider| !stage.is_alive(provider))
            && (!self.monitor.borrow().has_spoken || crate::launch::descendants().is_empty())
    }
}
