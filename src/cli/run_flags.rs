//! The flags that `run` and `explore` share.

use super::Error;
use sessim_harness::Subject;
use sessim_harness::scenario::run::{Setup, Target};
use sessim_harness::scenario::thread_pool::ThreadPool;
use sessim_wire::text::nearest;
use std::sync::Arc;
use std::time::Duration;

#[derive(clap::Args)]
pub(super) struct RunFlags {
    /// Switch on a planted defect (see `sessim list defects`)
    #[arg(long, value_name = "ID")]
    pub defect: Vec<String>,
    /// How many runs at once [default: the number of cores]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Give up on a simulated run that takes this much real time
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = duration)]
    watchdog: Duration,
}

pub(super) fn duration(text: &str) -> Result<Duration, String> {
    let duration = sessim_world::units::duration_of(&text.into())?;
    if duration.is_zero() { Err("it must be more than 0".to_owned()) } else { Ok(duration) }
}

impl RunFlags {
    pub fn setup(&self, subject: Arc<Subject>, target: Target) -> Result<Setup, Error> {
        let known = || subject.defects.iter().map(|defect| defect.entry.id.as_str());
        match self.defect.iter().find(|id| !known().any(|known| known == *id)) {
            Some(id) => Err(Error::BadInput(format!(
                "there is no defect `{id}`{} (see `sessim list defects`)",
                nearest(id, known())
            ))),
            None => Ok(Setup::new(subject.clone(), target, self.defect.clone())),
        }
    }

    pub fn pool(&self) -> ThreadPool {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        ThreadPool { threads: self.jobs.map_or_else(cores, usize::from), watchdog: self.watchdog }
    }
}
