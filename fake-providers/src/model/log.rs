//! What a stand-in's model was asked, for whoever judges the host from outside.
//!
//! It is written at once, and outside any trace, so that a kill cannot overtake it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use sessim_world::World;
use sessim_world::backstage::Backstage;

use super::talk::{Ask, Message};

/// Names the log.
pub const VARIABLE: &str = "SESSIM_MODEL_LOG";

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// While this file exists, no reply stalls.
pub fn go_file(log: &Path) -> PathBuf {
    log.with_extension("go")
}

/// The log's view of one reply.
pub(super) struct Logged {
    log: PathBuf,
    /// In the simulator, the log is on its disk.
    simulated: Option<Backstage>,
    prompt: String,
    is_stalled: bool,
    pub is_over: bool,
}

impl Logged {
    /// `is_new` is false for a tool's result or a retry.
    pub fn begin(world: &World, ask: &Ask, is_new: bool) -> Option<Self> {
        let log = world.var(VARIABLE)?.into();
        let logged = Self {
            log,
            simulated: world.backstage(),
            prompt: ask.prompt().0.to_owned(),
            is_stalled: false,
            is_over: false,
        };
        if is_new {
            let texts = ask.messages.iter().filter_map(|message| match message {
                Message::User(text) => Some(text),
                _ => None,
            });
            logged.write("asked", json!({ "pid": world.id().pid, "conversation": Vec::from_iter(texts) }));
        }
        Some(logged)
    }

    /// Cancelling this loses nothing.
    pub async fn stall(&mut self, world: &World) {
        if !std::mem::replace(&mut self.is_stalled, true) {
            self.write("stalled", json!({}));
        }
        let go = go_file(&self.log);
        while !self.simulated.as_ref().map_or_else(|| go.exists(), |disk| disk.metadata(&go, true).is_ok()) {
            world.sleep(POLL_INTERVAL).await;
        }
    }

    fn write(&self, event: &str, mut line: Value) {
        (line["at"], line["event"], line["prompt"]) = (0.into(), event.into(), self.prompt.as_str().into());
        if let Some(disk) = &self.simulated {
            return drop(disk.append(&self.log, 0o600, format!("{line}\n").as_bytes()));
        }
        // The folder goes when the check is over.
        let file = std::fs::File::options().append(true).open(&self.log);
        drop(file.and_then(|mut file| file.write_all(format!("{line}\n").as_bytes())));
    }
}

impl Drop for Logged {
    fn drop(&mut self) {
        if !self.is_over {
            self.write("dropped", json!({}));
        }
    }
}
