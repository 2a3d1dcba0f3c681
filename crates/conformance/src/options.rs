//! The options of the commands that run someone's provider or host.

use sessim_harness::extend::{Level, duration_flag};
use sessim_wire::pattern::glob;
use sessim_wire::text::nearest;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use crate::suite::Case;

const TIMEOUT_MAX: Duration = Duration::from_secs(24 * 3600);

/// What `check` and `check-host` share.
#[derive(clap::Args, Clone, Debug)]
pub struct Options {
    /// Run only the check with this id, in which * stands for anything. Repeat it for several
    #[arg(long, value_name = "ID")]
    pub only: Vec<String>,
    /// Leave out the check with this id, in which * stands for anything. Repeat it for several
    #[arg(long, value_name = "ID")]
    pub skip: Vec<String>,
    /// With `must`, leave out the shoulds
    #[arg(long, value_name = "LEVEL", default_value = "should", value_parser = ["must", "should"])]
    level: String,
    #[command(flatten)]
    pub conditions: Conditions,
    /// Write this run's failures and skips as a baseline. Entries of checks that did not run are kept
    #[arg(long, value_name = "FILE")]
    pub write_baseline: Option<PathBuf>,
    /// Put the exchange of every check in the JSON, also of those that pass
    #[arg(long)]
    pub exchanges: bool,
    /// How many checks run at once [default: the number of cores, or twice that for hosts, up to 8]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

/// How the program is run and judged, also by `explore --host`.
#[derive(clap::Args, Clone, Debug)]
pub struct Conditions {
    /// How long one check may take. A provider that was slow in the plain exchange gets more
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = duration_flag(TIMEOUT_MAX))]
    pub timeout: Duration,
    /// Settings that let the program run offline: a built-in profile's name, or a file
    #[arg(long, value_name = "NAME|FILE")]
    pub profile: Option<String>,
    /// Set a variable for the program. {home}, {workspace} and {model_url} expand
    #[arg(long, value_name = "K=V", value_parser = variable)]
    pub env: Vec<(String, String)>,
    /// Add the checks in this folder or file to the built-in ones. For a host, a log is a check too
    #[arg(long, value_name = "DIR")]
    pub more_checks: Vec<PathBuf>,
    /// Excuse the failures and skips that this file lists. Any other change fails, also of a should
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Let a broken "should" affect the exit status
    #[arg(long)]
    pub strict: bool,
    /// Stop if the program cannot be kept off the network. With =false, go on
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, action = clap::ArgAction::Set)]
    #[arg(default_value_t = crate::launch::is_required_by_default(), default_missing_value = "true")]
    pub require_isolation: bool,
}

impl Options {
    /// Refuses an id that selects no check.
    pub(crate) fn check_ids(&self, ids: &[&str]) -> Result<(), String> {
        match self.only.iter().chain(&self.skip).find(|wanted| !ids.iter().any(|id| glob(wanted, id))) {
            Some(unknown) => {
                Err(format!("no check has the id {unknown}{}", nearest(unknown, ids.iter().copied())))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn selects(&self, case: &Case) -> bool {
        let is_among = |ids: &[String]| ids.iter().any(|wanted| glob(wanted, &case.id));
        (self.only.is_empty() || is_among(&self.only))
            && !is_among(&self.skip)
            && (self.level != "must" || case.level == Level::Must)
    }
}

fn variable(text: &str) -> Result<(String, String), String> {
    let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
    pair.map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or_else(|| "expected NAME=VALUE".to_owned())
}
