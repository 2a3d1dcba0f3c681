use crate::LocalFuture;
use crate::backend::{Backend, Inside};
use crate::cue::Cue;
use crate::process::ProcessId;
use crate::trace::{EventKind, Level};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

/// One process's handle on everything outside it. Cloning is cheap.
#[derive(Clone)]
pub struct World {
    pub(crate) backend: Rc<dyn Backend>,
    pub(crate) inside: Option<Rc<dyn Inside>>,
}

impl World {
    pub(crate) fn new(backend: Rc<dyn Backend>) -> Self {
        Self { backend, inside: None }
    }

    /// This process.
    pub fn id(&self) -> ProcessId {
        self.as_seen(self.backend.label().id)
    }

    /// The arguments, without the program's name.
    pub fn args(&self) -> &[String] {
        self.inside.as_ref().map_or_else(|| self.backend.args(), |inside| inside.args())
    }

    /// One environment variable.
    pub fn var(&self, key: &str) -> Option<&str> {
        self.vars().get(key).map(String::as_str)
    }

    /// The whole environment.
    pub fn vars(&self) -> &BTreeMap<String, String> {
        self.inside.as_ref().and_then(|inside| inside.env()).unwrap_or_else(|| self.backend.env())
    }

    /// The working directory, which never changes.
    pub fn current_dir(&self) -> &Path {
        self.backend.current_dir()
    }

    /// The machine's name.
    pub fn host_name(&self) -> String {
        self.backend.hostname()
    }

    /// A random number: from the seed in the simulator, from the kernel on the OS.
    pub fn random(&self) -> u64 {
        self.backend.random()
    }

    /// A random version 4 UUID.
    pub fn uuid(&self) -> String {
        let (high, low) = (self.random(), self.random());
        format!(
            "{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}",
            high >> 32,
            (high >> 16) & 0xffff,
            high & 0xfff,
            0x8000 | (low >> 50),
            low & 0xffff_ffff_ffff
        )
    }

    /// Whether a planted defect is switched on. Always false on the OS.
    pub fn planted(&self, defect: &str) -> bool {
        self.backend.planted(defect)
    }

    /// Logs something that happened: to the trace, or else to stderr as a JSON line.
    pub fn info(&self, message: impl Into<String>, fields: Value) {
        self.log(Level::Info, message.into(), fields);
    }

    /// Logs something that went wrong.
    pub fn warn(&self, message: impl Into<String>, fields: Value) {
        self.log(Level::Warn, message.into(), fields);
    }

    fn log(&self, level: Level, message: String, fields: Value) {
        self.backend.emit(EventKind::Log { level, message, fields });
    }

    /// Puts a fake's own observation, such as a call it received, in the trace.
    pub fn note(&self, name: &str, data: Value) {
        self.trace(|| Some(EventKind::Note { name: name.to_owned(), data }));
    }

    /// Records that a rare situation was reached. Exploration reports marks that never were.
    pub fn mark(&self, name: &str) {
        self.trace(|| Some(EventKind::Mark { name: name.to_owned() }));
    }

    /// For fakes: the next order that a scenario's `tell` gives. With no scenario it never comes.
    /// Cancelling this future loses no cue.
    pub async fn next_cue(&self) -> Cue {
        self.inside.as_ref().map_or_else(|| self.backend.next_cue(), |inside| inside.next_cue()).await
    }
}

/// A program's entry point. It returns the exit code.
#[doc(hidden)]
pub type Main = std::sync::Arc<dyn Fn(World) -> LocalFuture<i32> + Send + Sync>;
