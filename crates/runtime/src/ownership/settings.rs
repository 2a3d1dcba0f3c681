use std::time::Duration;

use crate::settings::section;
use sessim_world::units::duration;

section! {
    /// The `ownership` section of the settings.
    Settings {
        pub(super) lease: Duration as "duration" = Duration::from_secs(30),
        pub(super) renew_every: Duration as "duration" = Duration::from_secs(10),
        /// How far two readings of one process's start time may differ.
        pub(super) start_tolerance: Duration as "duration" = Duration::from_secs(2),
        pub(super) identity_timeout: Duration as "duration" = Duration::from_secs(5),
        pub(super) proof_timeout: Duration as "duration" = Duration::from_secs(15),
        pub(super) ready_timeout: Duration as "duration" = Duration::from_secs(30),
        /// From TERM to KILL.
        pub(super) kill_after: Duration as "duration" = Duration::from_secs(2),
        pub(super) stop_timeout: Duration as "duration" = Duration::from_secs(5),
        pub(super) idle_wait: Duration as "duration" = Duration::from_millis(250),
        pub(super) ui_timeout: Duration as "duration" = Duration::from_secs(10),
        /// How long a full pty may block a write.
        pub(super) input_timeout: Duration as "duration" = Duration::from_secs(30),
        pub(super) terminal_command: Vec<String> = vec!["codex".into()],
        /// Default arguments. A session's own model and effort replace any that they set.
        pub(super) terminal_args: Vec<String> = Vec::new(),
    }
}
