//! The command line: argument parsing and nothing clever.

mod catalogue;
mod check;
mod check_host;
mod completions;
mod engine;
mod explore;
mod fake;
mod import;
mod init;
mod interrupt;
mod list;
mod merge;
mod output;
mod reference;
mod run;
mod schema;
mod wrap;

pub(crate) use output::{Output, print};

use clap::{Parser, Subcommand};
use sessim_harness::Subject;
use sessim_harness::report::terminal;
use sessim_wire::text::{Problem, render_problems};
use sessim_world::os;
use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

pub(crate) static INVOCATION: OnceLock<String> = OnceLock::new();

/// Deterministic simulation and conformance tests for programs that host coding agents.
#[derive(Parser)]
#[command(name = "sessim", version, after_help = EXAMPLES, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  sessim init && sessim run scenarios                 start a scenario of your own
  sessim run                                          run the built-in scenarios
  sessim run --only OWN-6 --defect unbind-by-pty-id   see a planted bug caught
  sessim check acp --report report.html -- my-agent   check a provider

Exit status: 0 nothing failed, 1 something failed, 2 bad input, 3 could not run or tell.";

#[derive(Subcommand)]
enum Command {
    /// Write a first scenario, a test file and editor settings
    Init(init::Init),
    /// Run scenario files, in the simulator or on real processes
    Run(run::Run),
    /// Generate scenarios, run them under faults, and shrink the first failure to a file
    Explore(explore::Explore),
    /// Join the JSON results of shards
    Merge(merge::Merge),
    /// Check a provider for what would break its hosts, with no key and no network
    Check(check::Check),
    /// Check a host, in any language, against providers that are awkward or dying
    CheckHost(check_host::Args),
    #[command(name = sessim_conformance::launch::PROBE_COMMAND, hide = true)]
    ProbeIsolation,
    /// List scenarios, defects, invariants or checks
    List(list::List),
    /// Say what an invariant, defect, scenario or step means
    Explain(list::Explain),
    /// Print the JSON Schema of scenario files, for editors
    Schema(schema::Schema),
    /// Write the reference of steps, faults, invariants and checks as Markdown
    Reference(reference::Reference),
    /// Print the script that completes this command in a shell
    Completions(completions::Completions),

    /// Run a scripted stand-in for a provider or a model, or install stand-ins for PATH
    Fake(fake::Args),
    /// Sit between a host and a provider: record the session, and inject faults
    Wrap(wrap::Args),
    /// Print a scenario that replays a recording, or an export of OpenCode's events
    Import(import::Args),

    /// Serve the session runtime as JSON lines on stdio
    #[command(after_help = r#"Example:
  echo '{"id":1,"method":"session-status","params":{"session":"s"}}' | sessim runtime --dir state"#)]
    Runtime(Program),
    /// Serve the Codex app-server protocol in front of OpenCode
    #[command(after_help = "Example:\n  sessim proxy --dir threads")]
    Proxy(Program),
    /// Run JavaScript cells for a runtime
    #[command(after_help = "Example:\n  sessim check code-mode -- sessim cell-host")]
    CellHost(Program),
}

#[derive(clap::Args)]
struct Program {
    /// The program's own arguments, such as `--dir DIR`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<String>,
}

/// Why a command could not do its work.
#[derive(Debug)]
pub(crate) enum Error {
    /// Exit status 2.
    BadInput(String),
    /// The same, at places in files.
    Problems(Vec<Problem>),
    /// Exit status 3.
    CannotRun(String),
}

impl From<Vec<Problem>> for Error {
    fn from(problems: Vec<Problem>) -> Self {
        Self::Problems(problems)
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Problems(vec![problem])
    }
}

/// A command's exit status.
pub(crate) type Status = Result<u8, Error>;

/// If this process was started as one of the subject's programs on the OS world, becomes that program.
pub(crate) fn run_launched_program(subject: &Subject) {
    if let Some(code) = os::run_launcher(|name| subject.entry_points.get(name).cloned()) {
        std::process::exit(code);
    }
}

/// The `sessim` command line, for any subject.
pub fn main(subject: Subject) -> ExitCode {
    run_launched_program(&subject);
    command(subject, std::env::args_os().skip(1))
}

/// One `sessim` command, such as `["explore", "--seeds", "100"]`, from within a program or a test.
///
/// `--world os` starts the present executable again, so it needs one that calls [`main`] or was
/// made by [`scenario_tests!`](crate::scenario_tests).
pub fn command(subject: Subject, args: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    let cli =
        match Cli::try_parse_from(std::iter::once("sessim".into()).chain(args.into_iter().map(Into::into))) {
            Ok(cli) => cli,
            Err(usage) => {
                let _ = usage.print();
                return ExitCode::from(usage.exit_code() as u8);
            }
        };
    let subject = Arc::new(subject);
    let status = match cli.command {
        Command::Run(run) => run.execute(subject),
        Command::Explore(explore) => explore.execute(subject),
        Command::Merge(merge) => merge.execute(),
        Command::Check(check) => check.execute(),
        Command::CheckHost(args) => check_host::run(args),
        Command::ProbeIsolation => check::probe_isolation(),
        Command::List(list) => list.execute(&subject),
        Command::Explain(explain) => explain.execute(&subject),
        Command::Init(init) => init.execute(&subject),
        Command::Schema(schema) => schema.execute(&subject),
        Command::Reference(reference) => reference.execute(&subject),
        Command::Completions(completions) => completions.execute(),

        Command::Fake(args) => fake::run(args),
        Command::Wrap(args) => wrap::run(args),
        Command::Import(args) => import::run(args),

        Command::Runtime(program) => program.execute_runtime(&subject),
        Command::Proxy(program) => program.execute(&subject, "proxy"),
        Command::CellHost(program) => program.execute(&subject, "cell-host"),
    };
    ExitCode::from(status.unwrap_or_else(complain))
}

/// How to start this command line, for the commands that reports suggest.
fn own_name() -> &'static str {
    INVOCATION.get_or_init(|| {
        let path = std::env::args_os().next().map(std::path::PathBuf::from).unwrap_or_default();
        sessim_wire::text::shell_word(&path.file_name().unwrap_or("sessim".as_ref()).to_string_lossy())
    })
}

fn complain(error: Error) -> u8 {
    let (text, status) = match error {
        Error::BadInput(message) => (format!("error: {}", terminal::plain(&message)), 2),
        Error::Problems(problems) => {
            (render_problems(&problems, terminal::wants_colour(&std::io::stderr())), 2)
        }
        Error::CannotRun(message) => (format!("error: {}", terminal::plain(&message)), 3),
    };
    let _ = writeln!(std::io::stderr(), "{text}");
    status
}

impl Program {
    /// Tells our runtime where its proxy and cell host are, since this binary may not be on `PATH`.
    fn execute_runtime(mut self, subject: &Subject) -> Status {
        if subject.main == "runtime" && subject.find_program("cell-host").is_some() {
            let binary = std::env::current_exe().map_err(|error| Error::CannotRun(error.to_string()))?;
            self.args
                .splice(..0, [sessim_runtime::BINARY_FLAG.to_owned(), binary.to_string_lossy().into_owned()]);
        }
        self.execute(subject, &subject.main)
    }

    fn execute(self, subject: &Subject, name: &str) -> Status {
        let main = subject
            .entry_points
            .get(name)
            .ok_or_else(|| Error::BadInput(format!("this subject has no program `{name}`")))?;
        Ok(os::run(name, self.args, |world| main(world)) as u8)
    }
}
