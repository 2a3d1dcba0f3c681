//! The options that `check` and `check-host` share.

use sessim_harness::extend::duration_flag;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

const TIMEOUT_MAX: Duration = Duration::from_secs(24 * 3600);

#[derive(clap::Args, Clone, Debug)]
pub struct Options {
    /// Run only the check with this id. Repeat it for several
    #[arg(long, value_name = "ID")]
    pub only: Vec<String>,
    /// How long one check may take
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = duration_flag(TIMEOUT_MAX))]
    pub timeout: Duration,
    /// Settings that let the program run offline: a built-in profile's name, or a file
    #[arg(long, value_name = "NAME|FILE")]
    pub profile: Option<String>,
    /// Set a variable for the program. {home}, {workspace} and {model_url} expand
    #[arg(long, value_name = "K=V", value_parser = variable)]
    pub env: Vec<(String, String)>,
    /// Excuse the failures and skips that this file lists. A surprise pass or a new skip fails
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Write this run's failures and skips as a baseline. Entries of checks that did not run are kept
    #[arg(long, value_name = "FILE")]
    pub write_baseline: Option<PathBuf>,
    /// Let a broken "should" affect the exit status
    #[arg(long)]
    pub strict: bool,
    /// Stop if the program cannot be kept off the network. With =false, go on
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, action = clap::ArgAction::Set)]
    #[arg(default_value_t = crate::launch::is_required_by_default(), default_missing_value = "true")]
    pub require_isolation: bool,
    /// Put the exchange of every check in the JSON, not only those of failures
    #[arg(long)]
    pub exchanges: bool,
    /// How many checks run at once [default: the number of cores, up to 8]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

fn variable(text: &str) -> Result<(String, String), String> {
    let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
    pair.map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or_else(|| "expected NAME=VALUE".to_owned())
}
