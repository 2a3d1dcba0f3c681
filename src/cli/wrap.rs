//! `sessim wrap`.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use sessim_conformance::import::Recording;
use sessim_conformance::install::count_launch;
use sessim_conformance::interposer::{Faults, Framing, Interposer, Journal};
use sessim_harness::command::{Error, Status};
use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  sessim wrap --record session.jsonl -- codex app-server
  sessim wrap --faults faults.yaml --seed 7 -- gemini --acp")]
pub(super) struct Args {
    /// Append the session to this file, with keys, tokens and home paths removed
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Inject the faults in this YAML or JSON file
    #[arg(long, value_name = "FILE")]
    faults: Option<PathBuf>,
    /// The seed for `chance` and `split: random`
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How the provider's messages are delimited [default: what the faults file says, or lines]
    #[arg(long, value_parser = framing())]
    framing: Option<Framing>,
    /// The provider
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

fn framing() -> impl TypedValueParser<Value = Framing> {
    let choices = [
        ("lines", "JSON lines on stdin and stdout"),
        ("length-prefixed", "JSON after a four-byte little-endian length, on stdin and stdout"),
        ("http", "A server: JSON bodies and server-sent events"),
    ];
    PossibleValuesParser::new(choices.map(|(name, help)| PossibleValue::new(name).help(help)))
        .try_map(|name| serde_json::from_value(name.into()))
}

pub(super) fn run(args: Args) -> Status {
    let mut faults = match &args.faults {
        Some(file) => Faults::parse(&sessim_harness::files::read(file)?)?,
        None => Faults::default(),
    };
    faults.framing = args.framing.unwrap_or(faults.framing);
    let launch = match &args.faults {
        Some(file) if faults.count_launches() => count_launch(file).map_err(Error::CannotRun)?,
        _ => 1,
    };
    let journal = args.record.as_deref().map(|file| open_recording(file, &args.command)).transpose()?;
    let mut provider = Command::new(&args.command[0]);
    provider.args(&args.command[1..]);
    let error = Interposer { faults, seed: args.seed, launch, journal, steering: None }.run(provider);
    Err(Error::CannotRun(format!("cannot start `{}`: {error}", args.command[0].display())))
}

fn open_recording(file: &Path, command: &[OsString]) -> Result<Journal, Error> {
    if !Recording::may_go_on_at(file) {
        return Err(Error::BadInput(format!(
            "{} is not a recording, so it is kept as it is",
            file.display()
        )));
    }
    let command = command.iter().map(|arg| arg.to_string_lossy().into_owned()).collect();
    // Several launches may share the file at once, and in two containers they may have one pid.
    let launch = RandomState::new().hash_one(std::process::id()) >> 32;
    Journal::recording(file, launch, command)
        .map_err(|error| Error::BadInput(format!("cannot record to {}: {error}", file.display())))
}
