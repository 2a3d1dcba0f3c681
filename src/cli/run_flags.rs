//! The flags that `run` and `explore` share.

use super::invocation::Invocation;
use sessim_harness::Subject;
use sessim_harness::command::{Error, Setup, Target, ThreadPool, duration_flag};
use std::path::PathBuf;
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
    #[cfg(feature = "guests")]
    #[command(flatten)]
    guests: super::guests::GuestFlags,
}

impl RunFlags {
    /// The subject of the scenarios at `paths`: a guest, or else this executable's own.
    #[cfg_attr(not(feature = "guests"), expect(unused_variables))]
    pub fn subject(
        &self,
        own: Arc<Subject>,
        paths: &[PathBuf],
        is_simulated: bool,
        invocation: &Invocation,
    ) -> Result<Arc<Subject>, Error> {
        #[cfg(feature = "guests")]
        if !paths.is_empty() {
            let os_command = is_simulated.then(|| super::guests::os_command(invocation, paths));
            return Ok(self.guests.subject(os_command)?.map_or(own, Arc::new));
        } else if self.guests.is_given() {
            let cause =
                "--subject needs scenarios of its own, as in `run scenarios` or `explore --from scenarios`";
            return Err(Error::BadInput(cause.to_owned()));
        }
        Ok(own)
    }

    /// Whether the flags or the current folder name a Node program as the subject.
    pub fn has_guest(&self) -> bool {
        #[cfg(feature = "guests")]
        if self.guests.is_given() || std::path::Path::new(super::guests::PROJECT_FILE).exists() {
            return true;
        }
        false
    }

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
