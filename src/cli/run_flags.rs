//! The flags that `run` and `explore` share.

use sessim_harness::Subject;
use sessim_harness::command::{Error, Setup, Target, ThreadPool, duration_flag};
use std::sync::Arc;
use std::time::Duration;

#[derive(clap::Args)]
pub(super) struct RunFlags {
    /// Switch on a planted defect (see `sessim list defects`)
    #[arg(long, value_name = "ID")]
    pub defect: Vec<String>,
    /// How many runs at once [default: the number of cores, or twice that for a host]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Give up on a simulated run that takes this much real time
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = duration_flag(Duration::MAX))]
    watchdog: Duration,
}

impl RunFlags {
    pub fn setup(&self, subject: Arc<Subject>, target: Target) -> Result<Setup, Error> {
        Setup::new(subject, target, self.defect.clone())
            .map_err(|cause| Error::BadInput(format!("{cause} (see `sessim list defects`)")))
    }

    #[cfg(feature = "checks")]
    pub fn jobs(&self) -> Option<std::num::NonZeroUsize> {
        std::num::NonZeroUsize::new(self.jobs?.into())
    }

    pub fn pool(&self) -> ThreadPool {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        ThreadPool { threads: self.jobs.map_or_else(cores, usize::from), watchdog: self.watchdog }
    }
}
