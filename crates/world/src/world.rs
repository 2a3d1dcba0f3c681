use crate::backend::Backend;
use crate::process::ProcessId;
use crate::trace::{EventKind, Level};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use tokio::sync::oneshot;

/// One process's handle on everything outside it. Cloning is cheap.
#[derive(Clone)]
pub struct World {
    pub(crate) backend: Rc<dyn Backend>,
}

impl World {
    /// This process.
    pub fn id(&self) -> ProcessId {
        self.backend.label().id
    }

    /// The arguments, without the program's name.
    pub fn args(&self) -> &[String] {
        self.backend.args()
    }

    /// One environment variable.
    pub fn var(&self, key: &str) -> Option<&str> {
        self.vars().get(key).map(String::as_str)
    }

    /// The whole environment.
    pub fn vars(&self) -> &BTreeMap<String, String> {
        self.backend.env()
    }

    /// The working directory, which never changes.
    pub fn current_dir(&self) -> &Path {
        self.backend.current_dir()
    }

    /// The machine's name.
    pub fn host_name(&self) -> String {
        self.backend.host_name()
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

    /// The next order from the test's driver, for fakes. With no driver it never comes.
    /// Cancelling this future loses no cue.
    pub async fn next_cue(&self) -> Cue {
        self.backend.next_cue().await
    }
}

/// An order to a fake. Dropping it answers `null`.
#[non_exhaustive]
pub struct Cue {
    /// What to do, in the fake's own words.
    pub data: Value,
    reply: Option<oneshot::Sender<Result<Value, String>>>,
}

impl Cue {
    /// A cue and the place its answer arrives, for fakes that also take orders from elsewhere.
    #[doc(hidden)]
    pub fn new(data: Value) -> (Self, oneshot::Receiver<Result<Value, String>>) {
        let (reply, answer) = oneshot::channel();
        (Self { data, reply: Some(reply) }, answer)
    }

    /// Answers. An error fails the step that gave the order.
    pub fn answer(mut self, answer: Result<Value, String>) {
        self.send(answer);
    }

    fn send(&mut self, answer: Result<Value, String>) {
        if let Some(reply) = self.reply.take() {
            // The driver may have stopped waiting.
            let _ = reply.send(answer);
        }
    }
}

impl Drop for Cue {
    fn drop(&mut self) {
        self.send(Ok(Value::Null));
    }
}
