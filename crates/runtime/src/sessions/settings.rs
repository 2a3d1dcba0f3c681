//! The `sessions` section of the settings.

use super::Provider;
use crate::wire::{Junk, Limits};
use serde::Deserialize;
use sessim_world::units;
use std::collections::BTreeMap;
use std::time::Duration;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(deserialize_with = "units::size")]
    pub(crate) frame_limit: usize,
    #[serde(deserialize_with = "units::duration")]
    pub(super) reply_timeout: Duration,
    held_frames: usize,
    #[serde(deserialize_with = "units::size")]
    held_size: usize,
    #[serde(deserialize_with = "units::duration")]
    exit_drain: Duration,
    junk: Junk,
    /// For a prompt, and for the answer to a provider's request.
    #[serde(deserialize_with = "units::size")]
    pub(super) prompt_limit: usize,
    pub(super) queued_prompts: usize,
    /// From TERM to KILL.
    #[serde(deserialize_with = "units::duration")]
    pub(super) stop_grace: Duration,
    /// From the end of that grace to giving up.
    #[serde(deserialize_with = "units::duration")]
    pub(super) kill_timeout: Duration,
    /// The only variables of the runtime's own that a provider sees.
    pub(super) pass_env: Vec<String>,
    providers: Providers,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Providers {
    opencode: Executable,
    codex: Executable,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Executable {
    /// The program and its leading arguments. Empty for the default.
    pub command: Vec<String>,
    pub sha256: Option<String>,
    pub env: BTreeMap<String, String>,
}

impl Default for Settings {
    fn default() -> Self {
        let harmless = ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR"];
        Self {
            frame_limit: 4 << 20,
            reply_timeout: Duration::from_secs(30),
            held_frames: 1024,
            held_size: 16 << 20,
            exit_drain: Duration::from_millis(500),
            junk: Junk::Fail,
            prompt_limit: 1 << 20,
            queued_prompts: 32,
            stop_grace: Duration::from_secs(2),
            kill_timeout: Duration::from_secs(3),
            pass_env: harmless.map(str::to_owned).into(),
            providers: Providers::default(),
        }
    }
}

impl Settings {
    pub(super) fn limits(&self) -> Limits {
        Limits {
            frame_size: self.frame_limit,
            reply_timeout: self.reply_timeout,
            held_frames: self.held_frames,
            held_size: self.held_size,
            exit_drain: self.exit_drain,
            junk: self.junk,
        }
    }

    pub(super) fn executable(&self, provider: Provider) -> &Executable {
        match provider {
            Provider::Opencode => &self.providers.opencode,
            Provider::Codex => &self.providers.codex,
        }
    }
}
