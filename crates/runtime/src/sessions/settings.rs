//! The `sessions` section of the settings.

use super::Provider;
use crate::settings::section;
use crate::wire::{Junk, Limits};
use serde::{Deserialize, Deserializer};
use sessim_world::units::{duration, size};
use std::collections::BTreeMap;
use std::time::Duration;

const HARMLESS_ENV: [&str; 9] =
    ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR"];

section! {
    Settings {
        frame_limit: Option<usize> as "some_size" = None,
        pub(super) reply_timeout: Duration as "duration" = Duration::from_secs(30),
        held_frames: usize = 1024,
        held_size: Option<usize> as "some_size" = None,
        exit_drain: Duration as "duration" = Duration::from_millis(500),
        junk: Junk = Junk::SkipText,
        /// How long a turn may be silent before its provider is asked about it.
        pub(super) turn_check: Duration as "duration" = Duration::from_secs(300),
        /// How long it may be silent before it is interrupted.
        pub(super) turn_silence: Duration as "duration" = Duration::from_secs(3600),
        /// For a prompt, and for the answer to a provider's request.
        pub(super) prompt_limit: usize as "size" = 1 << 20,
        pub(super) queued_prompts: usize = 32,
        /// How many prompts a session's own record holds. Older ones get a record each.
        pub(super) kept_prompts: usize = 256,
        /// From TERM to KILL.
        pub(super) stop_grace: Duration as "duration" = Duration::from_secs(2),
        /// From the end of that grace to giving up.
        pub(super) kill_timeout: Duration as "duration" = Duration::from_secs(3),
        /// The only variables of the runtime's own that a provider sees.
        pub(super) pass_env: Vec<String> = HARMLESS_ENV.map(str::to_owned).into(),
        providers: Providers = Providers::default(),
    }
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

fn some_size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
    size(deserializer).map(Some)
}

/// The proxy cuts its texts to fit a frame. Codex never does: it sends a whole answer, diff or image in one line.
fn usual_frame_limit(provider: Provider) -> usize {
    match provider {
        Provider::Opencode => 4 << 20,
        Provider::Codex => 64 << 20,
    }
}

impl Settings {
    pub(crate) fn frame_limit(&self, provider: Provider) -> usize {
        self.frame_limit.unwrap_or(usual_frame_limit(provider))
    }

    pub(super) fn limits(&self, provider: Provider) -> Limits {
        Limits {
            frame_size: self.frame_limit(provider),
            reply_timeout: self.reply_timeout,
            held_frames: self.held_frames,
            held_size: self.held_size.unwrap_or(4 * usual_frame_limit(provider)),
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
