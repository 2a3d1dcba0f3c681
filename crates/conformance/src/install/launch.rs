//! Runs one fake as a real process: bare, or as a child of the interposer.

use std::ffi::OsString;
use std::io::{IsTerminal, stdin};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use sessim_fakes as fakes;
use sessim_fakes::declared::Declared;
use sessim_wire::form::Form;
use sessim_world::os;

use super::script::{MADE_SIZE_MAX, WRITTEN_SIZE_MAX};
use super::writable::{private_folder, writable};
use super::{Folder, Script, count_launch, home};
use crate::interposer::{Framing, Interposer, Journal};

/// The flags with which the Agent SDKs start Claude Code.
pub const STREAM_JSON: [&str; 7] = [
    "--input-format",
    "stream-json",
    "--output-format",
    "stream-json",
    "--verbose",
    "--permission-prompt-tool",
    "stdio",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fake {
    Acp,
    Claude,
    Codex,
    CodexExec,
    Opencode,
    Opencode2,
    Model,
}

impl Fake {
    pub(super) const ALL: [Self; 4] = [Self::Acp, Self::Claude, Self::Codex, Self::Opencode];

    pub(crate) fn script_keys(self) -> Form {
        let declared = match self {
            Self::Acp => Declared::of(fakes::acp::main),
            Self::Claude => Declared::of(fakes::claude::main),
            Self::Codex | Self::CodexExec => Declared::of(fakes::codex::main),
            Self::Opencode | Self::Opencode2 => Declared::of(fakes::opencode::main),
            Self::Model => Declared::of(fakes::model::main),
        };
        declared.script.unwrap_or_default()
    }

    /// A host gets all that the real Codex says. Only a scenario's transcript gains from less.
    pub(crate) fn add_defaults(self, keys: &mut serde_json::Map<String, Value>) {
        if matches!(self, Self::Codex | Self::CodexExec) {
            keys.entry("verbose").or_insert(true.into());
        }
    }

    /// Whether these arguments ask for its terminal interface, and there is a terminal. No interposer may then stand between the two.
    fn takes_the_terminal(self, args: &[String]) -> bool {
        let has = |words: &[&str]| args.iter().any(|arg| words.contains(&arg.as_str()));
        stdin().is_terminal()
            && match self {
                Self::Codex => !has(&["app-server", "exec", "e"]),
                Self::Claude => {
                    std::io::stdout().is_terminal() && !has(&["-p", "--print", "--output-format"])
                }
                _ => false,
            }
    }

    /// `opencode acp` is served by the ACP agent.
    pub(crate) fn serving(self, args: &[String]) -> Self {
        if self.is_opencode() && args.first().is_some_and(|mode| mode == "acp") { Self::Acp } else { self }
    }

    fn is_opencode(self) -> bool {
        matches!(self, Self::Opencode | Self::Opencode2)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Acp => "acp",
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::CodexExec => "codex-exec",
            Self::Opencode => "opencode",
            Self::Opencode2 => "opencode2",
            Self::Model => "model",
        }
    }

    /// Puts the mode that speaks the protocol before arguments that name none.
    pub fn in_protocol_mode(self, args: Vec<String>) -> Vec<String> {
        let has = |words: &[&str]| args.iter().any(|arg| words.contains(&arg.as_str()));
        let mode: &[&str] = match self {
            _ if asks_version(&args) => &[],
            Self::Codex if !has(&["app-server", "exec", "resume", "fork", "login", "logout"]) => {
                &["app-server"]
            }
            Self::CodexExec if !has(&["exec"]) => &["exec", "--json"],
            Self::Opencode | Self::Opencode2 if args.first().is_none_or(|it| it.starts_with("--")) => {
                if has(&["serve", "run", "--help"]) { &[] } else { &["serve"] }
            }
            Self::Claude if !has(&["-p", "--print", "--output-format"]) => &STREAM_JSON,
            _ => &[],
        };
        mode.iter().map(|word| (*word).to_owned()).chain(args).collect()
    }

    /// Runs it with a script file. Gives the exit status.
    pub fn run(self, file: Option<&Path>, args: Vec<String>) -> Result<i32, String> {
        let script = Script::read_for(&[self.serving(&args)], file, WRITTEN_SIZE_MAX)?;
        script.warn();
        let launch = match file {
            Some(file) if script.differs_by_launch() && !asks_version(&args) => count_launch(file)?,
            _ => 1,
        };
        let (faults, seed) = script.faults(launch, self.framing(&args));
        let spare = || {
            private_folder("fakes", "home").map_err(|error| format!("cannot make a home in TMPDIR: {error}"))
        };
        let variables = self.keep_out_of_home(&args, spare)?;
        if (faults.is_empty() && variables.is_empty()) || asks_version(&args) {
            return self.run_bare(&script, launch, args);
        }
        let mut child = self.command(file, launch, &args)?;
        child.envs(variables);
        Err(Interposer { faults, seed, launch, ..Interposer::default() }.run(child).to_string())
    }

    /// Runs it in this process, whatever faults the script has.
    pub fn run_bare(self, script: &Script, launch: u64, args: Vec<String>) -> Result<i32, String> {
        if let Script::Recorded(recording) = script
            && recording.framing(launch) != Framing::Http
            && !asks_version(&args)
        {
            return recording.replay(launch).map_err(|error| format!("cannot replay: {error}"));
        }
        let (fake, mut keys) = (self.serving(&args), script.launch(launch).keys);
        if !matches!(script, Script::Recorded(_)) && !keys.is_empty() {
            // A folder's shared script may have keys for the other stand-ins.
            let own = fake.script_keys();
            keys.retain(|key, _| own.keys().any(|(own, _)| own == key));
        }
        fake.add_defaults(&mut keys);
        let args =
            ["--script-json".to_owned(), Value::Object(keys).to_string()].into_iter().chain(args).collect();
        Ok(match fake {
            Self::Acp => os::run("acp", args, fakes::acp::main),
            Self::Claude => os::run("claude", args, fakes::claude::main),
            Self::Opencode => os::run("opencode", args, fakes::opencode::main),
            Self::Opencode2 => os::run("opencode", args, fakes::opencode::main2),
            Self::Model => os::run("model", args, fakes::model::main),
            _ => os::run("codex", args, fakes::codex::main),
        })
    }

    fn keep_out_of_home(
        self,
        args: &[String],
        spare: impl Fn() -> Result<PathBuf, String>,
    ) -> Result<Vec<(&'static str, OsString)>, String> {
        let place = match self {
            _ if asks_version(args) => return Ok(Vec::new()),
            Self::Model => return Ok(Vec::new()),
            Self::Claude => home::CLAUDE,
            Self::Codex | Self::CodexExec => home::CODEX,
            Self::Opencode | Self::Opencode2 if args.first().is_none_or(|mode| mode != "acp") => {
                return Ok(
                    [home::OPENCODE.redirect(&spare)?, home::OPENCODE_SETTINGS.redirect(&spare)?].concat()
                );
            }
            Self::Opencode | Self::Opencode2 | Self::Acp => home::ACP,
        };
        place.redirect(spare)
    }

    pub(crate) fn framing(self, args: &[String]) -> Framing {
        if self.is_opencode() && fakes::opencode::is_server(args) { Framing::Http } else { Framing::Lines }
    }

    /// The command that runs it bare.
    fn command(self, script: Option<&Path>, launch: u64, args: &[String]) -> Result<Command, String> {
        let mut command = crate::own_command::command().map_err(|error| error.to_string())?;
        command.args(["fake", self.name(), "--bare-launch", &launch.to_string()]);
        if let Some(script) = script {
            command.arg("--script").arg(script);
        }
        command.arg("--").args(args);
        command.envs(stdin().is_terminal().then_some((fakes::terminal::ON_TERMINAL, "1")));
        Ok(command)
    }
}

/// A version query is answered plainly, and does not count as a launch.
pub(crate) fn asks_version(args: &[String]) -> bool {
    matches!(args, [only] if ["--version", "-v", "-V"].contains(&only.as_str()))
}

impl Folder {
    /// Runs the stand-in called `name`. Gives the exit status.
    pub fn launch(&self, name: &str, args: Vec<String>) -> Result<i32, String> {
        let fake = match name {
            "codex" => Fake::Codex,
            "claude" => Fake::Claude,
            "opencode" => Fake::Opencode,
            "opencode2" => Fake::Opencode2,
            _ => Fake::Acp,
        };
        let file = self.script(name);
        let readers: &[Fake] = match fake {
            _ if file.as_deref().and_then(Path::file_stem).is_none_or(|stem| stem != name) => &Fake::ALL,
            Fake::Opencode | Fake::Opencode2 => &[Fake::Opencode, Fake::Acp],
            _ => &[fake],
        };
        // Only a host check keeps such a log.
        let log = Some(self.model_log()).filter(|log| log.exists());
        let size_max = if log.is_some() { MADE_SIZE_MAX } else { WRITTEN_SIZE_MAX };
        let script = Script::read_for(readers, file.as_deref(), size_max)?;
        if asks_version(&args) {
            return fake.run_bare(&script, 1, args);
        }
        let launch = count_launch(&self.0.join(name))?;
        let mut child = fake.command(file.as_deref(), launch, &args)?;
        // A stand-in never asks a model server, whatever the host's environment names.
        child.env_remove("OPENAI_BASE_URL").env_remove("ANTHROPIC_BASE_URL");
        child.envs(fake.keep_out_of_home(&args, || writable(&self.0.join("home")))?);
        child.envs(log.map(|log| (fakes::model::log::VARIABLE, log)));
        let lacks =
            std::path::absolute(writable(&self.unimplemented())?).map_err(|error| error.to_string())?;
        child.env(fakes::unimplemented::VARIABLE, lacks);
        if fake.takes_the_terminal(&args) {
            return Err(child.exec().to_string());
        }
        let (faults, seed) = script.faults(launch, fake.framing(&args));
        let command = std::iter::once(name.to_owned()).chain(args).collect();
        let journal =
            Journal::of_stand_in(&writable(&self.journal(name))?, launch, command, self.keeps_secrets())
                .map_err(|error| format!("{}: {error}", self.journal(name).display()))?;
        let steering = Some(self.steering_socket());
        Err(Interposer { faults, seed, launch, journal: Some(journal), steering }.run(child).to_string())
    }
}
