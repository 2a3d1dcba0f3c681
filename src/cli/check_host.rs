//! `sessim check-host`.

use clap::builder::PossibleValuesParser;

use super::{Error, Output, Status, check};
use sessim_conformance::host::{Commands, HostSuite, PROTOCOL_NAMES};
use sessim_conformance::options::Options;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sessim check-host claude -- node host.js {prompt} {provider}
  sessim check-host codex --only FIELD-6 -- python host.py {prompt}
  sessim check-host acp --serve 'my-daemon {provider}' --ready 'my-cli ping' -- my-cli ask {prompt}")]
pub(super) struct Args {
    /// What the host speaks
    #[arg(value_parser = PossibleValuesParser::new(PROTOCOL_NAMES))]
    protocol: String,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    commands: Commands,
}

pub(super) fn run(args: Args) -> Status {
    let suite = HostSuite::new(&args.protocol, args.commands, &args.options).map_err(Error::BadInput)?;
    check::judge(&suite, &args.options, &args.output)
}
