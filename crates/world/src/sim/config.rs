//! What a simulated run starts from.

use super::pulse::Pulse;
use crate::Main;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The folder that a simulated run lives in.
pub(super) const ROOT: &str = "/sim";

/// The wall clock when a run begins: 2026-01-01T00:00:00Z.
pub(super) const EPOCH_MS: u64 = 1_767_225_600_000;

/// The seed of the one schedule with no choices in it: tasks run until they block, oldest first,
/// reads are never cut short, and a power loss drops all that it may.
#[doc(hidden)]
pub const FIXED_SEED: u64 = 0;

/// What a run depends on. The same configuration and driver give the same trace.
#[doc(hidden)]
#[derive(Clone)]
#[non_exhaustive]
pub struct Config {
    /// The source of every choice.
    pub seed: u64,
    /// What [launchers](crate::launcher) can name.
    pub programs: Arc<BTreeMap<String, Main>>,
    /// The defects for which [`World::planted`](crate::World::planted) is true.
    pub defects: Vec<String>,
    /// How many pids are cycled through. A small pool makes reuse common.
    pub pid_pool: u32,
    /// Where another thread can watch the run.
    pub pulse: Arc<Pulse>,
    /// The most that each of the run's first reads gets.
    pub read_size: Option<usize>,
    /// Whether a panic ends only its process, as on the OS, and not the run.
    pub allows_panics: bool,
}

impl Config {
    /// A run with no defects and a large pool of pids.
    pub fn new(seed: u64, programs: Arc<BTreeMap<String, Main>>) -> Self {
        Self {
            seed,
            programs,
            defects: Vec::new(),
            pid_pool: 32_000,
            pulse: Arc::default(),
            read_size: None,
            allows_panics: false,
        }
    }
}
