//! The `runs` section of the settings.

use crate::settings::section;
use sessim_world::units::{duration, size};
use std::time::Duration;

section! {
    Settings {
        /// The sandbox service: `ADDRESS:PORT`, or a file that holds that.
        pub(super) service: String = "sandboxes/address".to_owned(),
        /// The provider's command line, to which the prompt is added.
        pub(super) command: Vec<String> =
            ["codex", "exec", "--skip-git-repo-check", "--"].map(str::to_owned).into(),
        pub(super) timeout: Duration as "duration" = Duration::from_secs(3600),
        /// A connection on which nothing moves for this long is given up.
        pub(super) link_silence: Duration as "duration" = Duration::from_secs(10),
        /// How long a call is tried again before the sandbox counts as unreachable.
        pub(super) link_timeout: Duration as "duration" = Duration::from_secs(30),
        pub(super) lock_retry: Duration as "duration" = Duration::from_millis(50),
        /// Also the age at which a lock that names no holder is broken.
        pub(super) lock_timeout: Duration as "duration" = Duration::from_secs(30),
        /// How often runs that overlap look for a login that another has refreshed.
        pub(super) login_sync: Duration as "duration" = Duration::from_millis(500),
        /// For the files of one folder, each way.
        pub(super) folder_limit: usize as "size" = 64 << 20,
    }
}
