//! `sessim import`.

use super::output::print;
use sessim_harness::command::{Error, Status};
use std::path::PathBuf;

use sessim_conformance::import::Recording;
use sessim_conformance::interposer::Redactor;
use sessim_harness::files::{self, Readers};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  sessim import session.jsonl -o bug.yaml && sessim run bug.yaml")]
pub(super) struct Args {
    /// From `sessim wrap --record`, or JSON lines of {"timestamp", "event": {"type", "properties"}}
    file: PathBuf,
    /// The scenario's id
    #[arg(long, default_value = "IMPORTED-1")]
    id: String,
    /// Write the scenario to this file, whole or not at all, and not to stdout
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace that file even if it is not an imported scenario, or has been edited
    #[arg(long, requires = "output")]
    force: bool,
}

/// Starts a comment with the checksum of all the other lines.
const STAMP: &str = "# `import -o` replaces this file only while it is unedited. Checksum: ";

fn stamped(scenario: &str) -> String {
    let (first, rest) = scenario.split_once('\n').unwrap_or((scenario, ""));
    format!("{first}\n{STAMP}{}\n{rest}", files::checksum(scenario))
}

fn is_unedited(text: &str) -> bool {
    let unstamped: String = text.split_inclusive('\n').filter(|line| !line.starts_with(STAMP)).collect();
    stamped(&unstamped) == text
}

pub(super) fn run(args: Args) -> Status {
    let recording = Recording::read(&args.file).map_err(Error::BadInput)?;
    let scenario = recording.to_scenario(&args.id, &Redactor::for_this_process());
    let scenario = scenario.map_err(|cause| Error::BadInput(format!("{}: {cause}", args.file.display())))?;
    let Some(output) = args.output else { return print(&stamped(&scenario)).map(|()| 0) };
    if files::is_same_destination(&output, &args.file) {
        return Err(Error::BadInput("--output names the input; give the scenario a name of its own".into()));
    }
    if !args.force {
        let is_ours = |text: &str| text == scenario || is_unedited(text);
        files::check_replaceable(&output, "an unedited import", is_ours).map_err(Error::BadInput)?;
    }
    files::save(&output, stamped(&scenario), Readers::Owner).map(|()| 0).map_err(Error::CannotRun)
}
