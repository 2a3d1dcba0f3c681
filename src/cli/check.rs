//! `sessim check` and `sessim check-host`.

use super::output::Output;
use clap::builder::PossibleValuesParser;
use sessim_conformance::host::{Commands, HostSuite, PROTOCOL_NAMES};
use sessim_conformance::launch;
use sessim_conformance::options::Options;
use sessim_conformance::provider::{Protocol, ProviderSuite};
use sessim_conformance::runner::run_suite;
use sessim_conformance::suite::Suite;
use sessim_harness::command::{Error, Status};
use sessim_wire::text::shell_word;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sessim check acp -- my-agent --acp
  sessim check codex --write-baseline known.yaml -- codex app-server
  sessim check opencode --baseline known.yaml --junit results.xml -- opencode serve
  sessim check acp --only ACP-CANCEL-1 --env MODEL_URL={model_url} -- node agent.js")]
pub(super) struct Check {
    protocol: Protocol,
    #[command(flatten)]
    options: Options,
    /// Run the checks in this folder instead of the built-in ones
    #[arg(long, value_name = "DIR")]
    checks: Option<PathBuf>,
    /// Test the checks: run each under the fault that it names, and pass it only if it then fails
    #[arg(long)]
    with_faults: bool,
    #[command(flatten)]
    output: Output,
    /// The provider. {home}, {workspace} and {model_url} expand
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<String>,
}

impl Check {
    pub fn execute(self) -> Status {
        let mut suite =
            ProviderSuite::new(self.protocol, self.checks.as_deref(), &self.options, self.command)?;
        suite.with_faults = self.with_faults;
        run(&suite, self.options, &self.output)
    }
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sessim check-host claude -- node host.js {prompt} {provider}
  sessim check-host codex --only FIELD-6 -- python host.py {prompt}
  sessim check-host acp --serve 'my-daemon {provider}' --ready 'my-cli ping' -- my-cli ask {prompt}")]
pub(super) struct CheckHost {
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

impl CheckHost {
    pub fn execute(self) -> Status {
        let suite = HostSuite::new(&self.protocol, self.commands, &self.options).map_err(Error::BadInput)?;
        run(&suite, self.options, &self.output)
    }
}

pub(super) fn probe_isolation() -> Status {
    Ok(launch::isolate().map_err(|reason| eprintln!("{reason}")).map_or(1, |()| 0))
}

fn run(suite: &dyn Suite, mut options: Options, output: &Output) -> Status {
    options.exchanges |= output.wants_traces();
    let report = run_suite(suite, &options, replay)?;
    report.results.iter().filter(|outcome| !outcome.not_run).for_each(|outcome| output.progress(outcome));
    output.finish(report, options.strict)
}

/// This command line, for one check and with no output but the terminal's.
fn replay(id: &str) -> String {
    const DROPPED: [&str; 5] = ["--only", "--baseline", "--write-baseline", "--junit", "--report"];
    let mut given = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let mut words = vec!["sessim".to_owned()];
    while let Some(word) = given.next().filter(|word| word != "--") {
        match word.split_once('=') {
            None if DROPPED.contains(&word.as_str()) => drop(given.next()),
            Some((flag, _)) if DROPPED.contains(&flag) => {}
            _ if word == "--json" => {}
            _ => words.push(word),
        }
    }
    words.extend(["--only", id, "--"].map(str::to_owned).into_iter().chain(given));
    words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
}
