//! The `runs` section of the settings.

use serde::Deserialize;
use sessim_world::units;
use std::time::Duration;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The sandbox service: `ADDRESS:PORT`, or a file that holds that.
    pub(super) service: String,
    /// The provider's command line, to which the prompt is added.
    pub(super) command: Vec<String>,
    #[serde(deserialize_with = "units::duration")]
    pub(super) timeout: Duration,
    /// A connection on which nothing moves for this long is given up.
    #[serde(deserialize_with = "units::duration")]
    pub(super) link_silence: Duration,
    /// How long a call is tried again before the sandbox counts as unreachable.
    #[serde(deserialize_with = "units::duration")]
    pub(super) link_timeout: Duration,
    #[serde(deserialize_with = "units::duration")]
    pub(super) lock_retry: Duration,
    /// Also the age at which a lock that names no holder is broken.
    #[serde(deserialize_with = "units::duration")]
    pub(super) lock_timeout: Duration,
    /// For the files of one folder, each way.
    #[serde(deserialize_with = "units::size")]
    pub(super) folder_limit: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            service: "sandboxes/address".to_owned(),
            command: ["codex", "exec", "--skip-git-repo-check", "--"].map(str::to_owned).into(),
            timeout: Duration::from_secs(3600),
            link_silence: Duration::from_secs(10),
            link_timeout: Duration::from_secs(30),
            lock_retry: Duration::from_millis(50),
            lock_timeout: Duration::from_secs(30),
            folder_limit: 64 << 20,
        }
    }
}
