//! What the steps of a check act on, beyond the scenario's stage: the provider's command and
//! sandbox, the model server, and the monitor of its messages.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use serde_json::Value;
use sessim_fakes::model::Server;
use sessim_world::process::{Command, ProcessId};
use sessim_world::trace::{Event, EventKind, Frame};
use sessim_world::{Instant, Task};

use super::monitor::Monitor;
use super::pace::Allowance;
use super::protocol::Protocol;
use super::schema::Schemas;
use crate::launch::{kill_descendants, locate};
use crate::sandbox::Sandbox;
use sessim_harness::extend::{Dialect, Failure, Stage};

/// The name of the process under test.
pub(super) const PROVIDER: &str = "provider";
/// How long a provider gets for each way of being asked to end, and its children after it.
pub(super) const GRACE: Duration = Duration::from_secs(3);

pub(super) struct CheckContext {
    pub protocol: Protocol,
    pub command: Vec<String>,
    pub sandbox: Sandbox,
    pub model: Server,
    pub monitor: RefCell<Monitor>,
    pub schemas: Rc<RefCell<Schemas>>,
    /// The profile's call of the provider's shell tool, with `{command}` in it.
    pub shell: Option<Value>,
    /// When the check must be over.
    pub deadline: Cell<Instant>,
    pub allowance: Allowance,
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

    pub fn add_time(&self, stage: &Stage, more: Duration) {
        self.deadline.set(self.deadline.get() + more);
        self.set_patience(stage);
    }

    /// Starts the provider's command with more arguments, after killing any earlier one and all that it started.
    pub async fn start(&self, stage: &Stage, arguments: Vec<String>) -> Result<ProcessId, Failure> {
        self.streams.take();
        if let Some(earlier) = stage.find_process(PROVIDER, false) {
            kill_descendants();
            stage.ended(earlier, GRACE).await;
        }
        let mut words = self.command.iter().map(|word| self.sandbox.expand(word));
        let program = words.next().unwrap_or_default();
        let command = Command::new(locate(&program, &self.sandbox.env["PATH"])).named(PROVIDER);
        let command = command.args(words).args(arguments).env_clear().envs(&self.sandbox.env);
        stage.start(&program, command.current_dir(std::env::current_dir()?).new_group().piped()).await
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
