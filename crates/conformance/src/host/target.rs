//! The host that is being checked, and how to run it.

use std::io;
use std::path::Path;
use std::time::Duration;

use sessim_harness::extend::duration_flag;

use super::check::{Check, HostKind};
use super::plan::{Plan, Step};
use crate::options::Conditions;
use crate::profile::Profile;
use crate::sandbox::Sandbox;

const GRACE_MAX: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum World {
    /// Real processes, for a host in any language
    Os,
    /// The simulator, for a host on Node: time is skipped, and a seed gives the same run each time
    Sim,
}

/// The user's commands.
#[derive(clap::Args, Clone)]
pub struct Commands {
    /// Where the host runs
    #[arg(long, value_enum, default_value = "os")]
    world: World,
    /// A shell command that runs the host as a daemon, in the foreground. COMMAND is then its client
    #[arg(long, value_name = "COMMAND", requires = "ready")]
    pub(super) serve: Option<String>,
    /// A shell command that succeeds once the daemon is ready
    #[arg(long, value_name = "COMMAND", requires = "serve")]
    pub(super) ready: Option<String>,
    /// A shell command that cancels the running turn. {pid} is the process of COMMAND, and {session} its session
    #[arg(long, value_name = "COMMAND")]
    pub(super) cancel: Option<String>,
    /// How long the host may wait for a provider that lingers, on top of --timeout
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = duration_flag(GRACE_MAX))]
    pub(super) grace: Duration,
    /// COMMAND only drives a library, which leaves signals and the process's exit to its caller
    #[arg(long, conflicts_with = "serve")]
    pub(super) library: bool,
    /// Runs one prompt, prints the reply and exits 0, or exits non-zero if the turn failed.
    /// {prompt}, {provider} and {check}, the check's id, are replaced in its arguments.
    /// If it holds {session}, calls with one value are one conversation
    #[arg(last = true, value_name = "COMMAND")]
    pub(super) client: Vec<String>,
}

impl Commands {
    pub fn is_simulated(&self) -> bool {
        self.world == World::Sim
    }

    /// Whether it runs on the OS, and looks as if it could run in the simulator.
    pub fn could_be_simulated(&self) -> bool {
        !self.is_simulated()
            && self.client.first().is_some_and(|program| Path::new(program).ends_with("node"))
    }
}

#[derive(Clone)]
pub(super) struct HostUnderTest {
    pub commands: Commands,
    pub profile: Profile,
    pub conditions: Conditions,
}

impl HostUnderTest {
    pub fn new(commands: Commands, conditions: &Conditions) -> Result<Self, String> {
        if !commands.client.iter().any(|argument| argument.contains("{prompt}")) {
            return Err("the command needs {prompt} in an argument, as in: -- node host.js '{prompt}'".into());
        }
        let profile = conditions.profile.as_deref().map(Profile::load).transpose()?.unwrap_or_default();
        Ok(Self { commands, profile, conditions: conditions.clone() })
    }

    /// Makes the stand-in called `name` in `folder` the one that the host finds. `id` is the check's.
    pub fn point_at_stand_in(
        &self,
        sandbox: &mut Sandbox,
        folder: &Path,
        name: &str,
        id: &str,
    ) -> io::Result<()> {
        let provider = folder.join(name).display().to_string();
        sandbox.placeholders.extend([("check", id.to_owned()), ("provider", provider.clone())]);
        sandbox.set_variables(&self.profile, &self.conditions.env)?;
        let env = &mut sandbox.env;
        env.entry("CODEX_PATH".into()).or_insert(folder.join("codex").display().to_string());
        env.insert("SESSIM_PROVIDER".into(), provider);
        env.entry("PATH".into()).or_default().insert_str(0, &format!("{}:", folder.display()));
        Ok(())
    }

    pub fn is_daemon(&self) -> bool {
        self.commands.serve.is_some()
    }

    pub fn has_sessions(&self) -> bool {
        self.commands.client.iter().any(|argument| argument.contains("{session}"))
    }

    /// Within a longer argument, a prompt may be in a line of shell, which would read its quotes.
    pub fn takes_any_prompt(&self) -> bool {
        let is_bare = |argument: &&String| {
            let flag = argument.strip_suffix("{prompt}");
            flag.is_some_and(|flag| flag.is_empty() || (flag.ends_with('=') && !flag.contains(' ')))
        };
        self.commands.client.iter().filter(|argument| argument.contains("{prompt}")).all(|it| is_bare(&it))
    }

    /// Whether `--cancel` can pick one of two sessions.
    pub fn cancels_one_session(&self) -> bool {
        self.commands.cancel.as_ref().is_some_and(|line| line.contains("{session}") || line.contains("{pid}"))
    }

    /// What the command line lacks for this check.
    pub fn lack(&self, check: &Check, plan: &Plan) -> Option<String> {
        let cancels = plan.steps.contains(&Step::Cancel);
        let overlaps =
            plan.asks.windows(2).any(|two| two[0].group == two[1].group && two[0].session != two[1].session);
        let lack = match check.host {
            _ if plan.names_sessions() && !self.has_sessions() => "needs {session} in the command",
            Some(HostKind::Daemon) if !self.is_daemon() => "needs --serve",
            _ if cancels && self.commands.cancel.is_none() => "needs --cancel",
            _ if cancels && overlaps && !self.cancels_one_session() => "needs {session} or {pid} in --cancel",
            Some(HostKind::Application) if self.commands.library => "a library leaves this to its caller",
            _ if plan.asks.iter().any(|ask| ask.prompt != ask.question) && !self.takes_any_prompt() => {
                "needs {prompt} as an argument of its own"
            }
            _ if self.conditions.timeout < check.takes => {
                return Some(format!("needs --timeout {}", sessim_world::units::show_duration(check.takes)));
            }
            _ => return None,
        };
        Some(lack.into())
    }
}
