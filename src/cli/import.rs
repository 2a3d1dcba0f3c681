//! `sessim import`.

use std::path::PathBuf;

use super::{Error, Status, print};
use crate::conformance::import::Recording;
use crate::conformance::interposer::Redactor;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  sessim import session.jsonl > bug.yaml && sessim run bug.yaml")]
pub(super) struct Args {
    /// From `sessim wrap --record`, or JSON lines of {"timestamp", "event": {"type", "properties"}}
    file: PathBuf,
    /// The scenario's id
    #[arg(long, default_value = "IMPORTED-1")]
    id: String,
}

pub(super) fn run(args: Args) -> Status {
    let recording = Recording::read(&args.file).map_err(Error::BadInput)?;
    let scenario = recording.into_scenario(&args.id, &Redactor::for_this_process());
    let scenario = scenario.map_err(|cause| Error::BadInput(format!("{}: {cause}", args.file.display())))?;
    print(&scenario).map(|()| 0)
}
