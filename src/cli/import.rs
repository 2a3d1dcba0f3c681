//! `sessim import`.

use super::output::print;
use sessim_harness::command::{Error, Status};
use std::path::PathBuf;

use sessim_conformance::import::Recording;
use sessim_conformance::interposer::Redactor;
use sessim_harness::files::write_atomically;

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
}

pub(super) fn run(args: Args) -> Status {
    let recording = Recording::read(&args.file).map_err(Error::BadInput)?;
    let scenario = recording.to_scenario(&args.id, &Redactor::for_this_process());
    let scenario = scenario.map_err(|cause| Error::BadInput(format!("{}: {cause}", args.file.display())))?;
    let Some(output) = args.output else { return print(&scenario).map(|()| 0) };
    if output.canonicalize().is_ok_and(|output| args.file.canonicalize().is_ok_and(|input| input == output)) {
        return Err(Error::BadInput("--output names the input; give the scenario a name of its own".into()));
    }
    write_atomically(&output, scenario.as_bytes())
        .map_err(|error| Error::CannotRun(format!("cannot write {}: {error}", output.display())))?;
    Ok(0)
}
