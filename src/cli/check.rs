//! `sessim check` and `sessim check-host`.

use super::invocation::{Invocation, program_name};
use super::output::Output;
use sessim_conformance::host::{Commands, HostSuite, PROTOCOL_NAMES};
use sessim_conformance::launch;
use sessim_conformance::options::Options;
use sessim_conformance::provider::{Protocol, ProviderSuite};
use sessim_conformance::runner::{is_worker, run_suite};
use sessim_conformance::suite::Suite;
use sessim_harness::command::{Error, Status, seed_range};
use sessim_harness::files::Readers;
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
    pub fn execute(self, invocation: &Invocation) -> Status {
        let program = program_name(&self.command);
        run(invocation, &program, self.options.clone(), &self.output, || {
            let mut suite =
                ProviderSuite::new(self.protocol, self.checks.as_deref(), &self.options, self.command)?;
            suite.with_faults = self.with_faults;
            Ok(suite)
        })
    }
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sessim check-host claude -- node host.js {prompt} {provider}
  sessim check-host claude --world sim --seeds 10 -- node host.js {prompt} {provider}
  sessim check-host codex --only FIELD-6 -- python host.py {prompt}
  sessim check-host acp --serve 'my-daemon {provider}' --ready 'my-cli ping' -- my-cli ask {session} {prompt}")]
#[command(mut_arg("client", |command| command.required(true)))]
pub(super) struct CheckHost {
    /// What the host speaks
    #[arg(value_parser = PROTOCOL_NAMES)]
    protocol: String,
    /// With --world sim: the seed, or the first of several [default: the check's own, or 0, the fixed schedule; with --seeds, 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// With --world sim: run each check under this many seeds
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u64).range(1..))]
    seeds: Option<u64>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    commands: Commands,
}

impl CheckHost {
    pub fn execute(self, invocation: &Invocation) -> Status {
        let program = program_name(&invocation.trailing_command());
        let status = run(invocation, &program, self.options.clone(), &self.output, || {
            let seeds = seed_range(self.seed, self.seeds).map_err(Error::BadInput)?;
            if seeds.is_some() && !self.commands.is_simulated() {
                return Err(Error::BadInput("--seed and --seeds need --world sim".to_owned()));
            }
            let on_os =
                invocation.replay(|given| given.without(&["world", "seed", "seeds"]).flag("world", "os"));
            let suite =
                HostSuite::new(&self.protocol, self.commands.clone(), &self.options.conditions, on_os);
            let mut suite = suite.map_err(Error::BadInput)?;
            suite.quotes_every_exchange = self.options.exchanges || self.output.wants_traces();
            suite.seeds = seeds;
            Ok(suite)
        })?;
        suggest_simulator(&self.commands, &self.output);
        Ok(status)
    }
}

pub(super) fn suggest_simulator(commands: &Commands, output: &Output) {
    if commands.could_be_simulated() {
        output.say(
            "note: a host on Node can also run with --world sim, which skips waits and replays exactly\n",
        );
    }
}

pub(super) fn probe_isolation() -> Status {
    Ok(launch::isolate().map_err(|reason| eprintln!("{reason}")).map_or(1, |()| 0))
}

fn run<S: Suite>(
    invocation: &Invocation,
    program: &str,
    mut options: Options,
    output: &Output,
    suite: impl FnOnce() -> Result<S, Error>,
) -> Status {
    options.exchanges |= output.wants_traces();
    let replay = |ids: &[String], seed: Option<u64>| {
        invocation.replay(|given| {
            let given = match seed {
                Some(seed) => given.without(&["seed", "seeds"]).flag("seed", &seed.to_string()),
                None => given,
            };
            ids.iter().fold(given.without(&["only", "skip", "write_baseline"]), |replay, id| {
                replay.flag("only", id)
            })
        })
    };
    let work = || {
        let mut report =
            run_suite(&suite()?, &options, output.force, &replay, &|outcome| output.progress(outcome))?;
        for outcome in &mut report.results {
            outcome.suite = Some(format!("{} {program}", invocation.subcommand()));
        }
        Ok(report)
    };
    if is_worker() {
        return work().map(|_| 0);
    }
    output.report_on(invocation, Readers::Owner, options.write_baseline.as_deref(), work)
}
