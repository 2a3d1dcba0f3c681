//! What a stand-in's model was asked, for whoever judges the host from outside.
//!
//! It is written at once, and outside any trace, so that a kill cannot overtake it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use sessim_world::World;

use super::attachment::Attachment;
use super::talk::{Ask, Message};

/// Names the log.
pub const VARIABLE: &str = "SESSIM_MODEL_LOG";

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// While this file exists, no reply stalls.
pub fn go_file(log: &Path) -> PathBuf {
    log.with_extension("go")
}

/// Adds a line to the log, if one is kept.
pub(crate) fn write(world: &World, event: &str, mut line: Value) {
    let Some(log) = world.var(VARIABLE) else { return };
    (line["at"], line["event"]) = (0.into(), event.into());
    // In the simulator, the log is on its disk.
    if let Some(disk) = world.backstage() {
        return drop(disk.append(log.as_ref(), 0o600, format!("{line}\n").as_bytes()));
    }
    // The folder goes when the check is over.
    let file = std::fs::File::options().append(true).open(log);
    drop(file.and_then(|mut file| file.write_all(format!("{line}\n").as_bytes())));
}

/// The log's view of one reply.
pub(super) struct Logged {
    world: World,
    go: PathBuf,
    prompt: String,
    is_stalled: bool,
    pub is_over: bool,
}

impl Logged {
    /// `is_new` is false unless the user has just given this prompt.
    pub fn begin(world: &World, ask: &Ask, prompt: &str, is_new: bool) -> Option<Self> {
        let go = go_file(world.var(VARIABLE)?.as_ref());
        let logged =
            Self { world: world.clone(), go, prompt: prompt.to_owned(), is_stalled: false, is_over: false };
        if is_new {
            let texts = Vec::from_iter(ask.messages.iter().filter_map(Message::users_text));
            let attachments = Vec::from_iter(ask.attachments().map(Attachment::to_string));
            let asked = json!({ "pid": world.id().pid, "conversation": texts, "attachments": attachments });
            logged.write("asked", asked);
        }
        Some(logged)
    }

    /// Cancelling this loses nothing.
    pub async fn stall(&mut self) {
        if !std::mem::replace(&mut self.is_stalled, true) {
            self.write("stalled", json!({}));
        }
        let (go, simulated) = (&self.go, self.world.backstage());
        while !simulated.as_ref().map_or_else(|| go.exists(), |disk| disk.metadata(go, true).is_ok()) {
            self.world.sleep(POLL_INTERVAL).await;
        }
    }

    fn write(&self, event: &str, mut line: Value) {
        line["prompt"] = self.prompt.as_str().into();
        write(&self.world, event, line);
    }
}

impl Drop for Logged {
    fn drop(&mut self) {
        if !self.is_over {
            self.write("dropped", json!({}));
        }
    }
}
