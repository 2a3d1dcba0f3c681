//! The command line: each command parses its arguments here, and the other crates do the work.

#[cfg(feature = "checks")]
mod check;
#[cfg(feature = "checks")]
mod check_catalogue;
#[cfg(feature = "completions")]
mod completions;
mod explore;
mod fake;
#[cfg(feature = "guests")]
mod guest_declarations;
#[cfg(feature = "guests")]
mod guests;
#[cfg(feature = "checks")]
mod import;
mod init;
mod invocation;
mod list;
mod manual;
mod merge;
mod output;
mod reference;
mod replay;
mod report_file;
mod run;
mod run_flags;
#[cfg(feature = "runtime")]
mod runtime;
mod watch;
#[cfg(feature = "checks")]
mod wrap;

pub(crate) use invocation::INVOCATION;
pub(crate) use replay::printable_word;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use invocation::{Invocation, is_embedded};
use sessim_conformance::own_command;
use sessim_harness::Subject;
use sessim_harness::command::{Error, entry_point};
use sessim_wire::redact::Redactor;
use sessim_world::os;
use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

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
  sessim check-host claude -- node host.js {prompt}   find the bugs in a host
  sessim check acp --report report.html -- my-agent   check a provider

Exit status: 0 nothing failed, 1 something failed, 2 bad input, 3 could not run or tell.";

#[derive(Subcommand)]
enum Command {
    /// Write a first test: of your Node project, of your Cargo package, or else a scenario
    Init(init::Init),
    /// Run scenario files, in the simulator or on real processes
    Run(run::Run),
    /// Generate scenarios, run them under faults, and shrink the first failure to a file
    Explore(explore::Explore),
    /// Join the JSON results of shards
    Merge(merge::Merge),
    /// Check a provider for what would break its hosts, with no key and no network
    #[cfg(feature = "checks")]
    Check(check::Check),
    /// Check a host, in any language, against providers that are awkward or dying
    #[cfg(feature = "checks")]
    CheckHost(check::CheckHost),
    #[command(name = sessim_conformance::launch::PROBE_COMMAND, hide = true)]
    #[cfg(feature = "checks")]
    ProbeIsolation,
    /// List scenarios, checks, or the words that a scenario can hold
    List(list::List),
    /// Say what a word means: a step, request, notice, fake, act, matcher, check, or a term of the manual
    Explain(list::Explain),
    /// Print the JSON Schema of scenarios, scripts or checks, for editors
    Schema(reference::Schema),
    /// Write the reference of steps, faults, invariants and checks as Markdown
    Reference(reference::Reference),
    /// Print the script that completes this command in a shell
    #[cfg(feature = "completions")]
    Completions(completions::Completions),

    /// Run a scripted stand-in for a provider or a model, or install stand-ins for PATH
    Fake(fake::Args),
    /// Sit between a host and a provider: record the session, and inject faults
    #[cfg(feature = "checks")]
    Wrap(wrap::Args),
    /// Turn a provider's log, or a recording, into a scenario that also plays to your host
    #[cfg(feature = "checks")]
    Import(import::Args),

    #[cfg(feature = "runtime")]
    #[command(flatten)]
    Runtime(runtime::Command),
}

/// If this process was started as one of the subject's programs on the OS world, becomes that program.
pub(crate) fn run_launched_program(subject: &Subject) {
    if let Some(code) = os::run_launcher(|name| entry_point(subject, name)) {
        std::process::exit(code);
    }
}

/// The subject that `sessim.yaml` names, or else this executable's own.
fn of_project(own: Arc<Subject>) -> Result<Arc<Subject>, Error> {
    #[cfg(feature = "guests")]
    if let Some(guest) = guests::described("".as_ref())? {
        return Ok(guest.into());
    }
    Ok(own)
}

/// The `sessim` command line, for any subject.
pub fn main(subject: Subject) -> ExitCode {
    run_launched_program(&subject);
    own_command::needs_no_flag();
    command(subject, std::env::args_os().skip(1))
}

/// One `sessim` command, such as `["explore", "--seeds", "100"]`, from within a program or a test.
///
/// `--world os` starts the present executable again, so it needs one that calls [`main`] or was
/// made by [`scenario_tests!`](crate::scenario_tests).
pub fn command(subject: Subject, args: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    let args = Vec::from_iter(args.into_iter().map(Into::into));
    if !(is_embedded(&args) && takes_over_its_process(&args)) {
        return ExitCode::from(status_of(subject, args));
    }
    match own_command::command().and_then(|mut command| command.args(args).status()) {
        Ok(status) => ExitCode::from(status.code().unwrap_or(3) as u8),
        Err(error) => ExitCode::from(Error::CannotRun(format!("cannot start a process: {error}")).complain()),
    }
}

/// Whether the command would disturb other tests in this process: it starts the executable again as a worker,
/// kills every child, or exits as its provider did.
fn takes_over_its_process(args: &[OsString]) -> bool {
    let is_host = |word: &OsString| word.to_string_lossy().split('=').next() == Some("--host");
    match args.first().and_then(|command| command.to_str()) {
        Some("check" | "check-host" | "fake" | "wrap") => true,
        Some("explore") => args.iter().any(is_host),
        _ => false,
    }
}

pub(crate) fn status_of(subject: Subject, args: Vec<OsString>) -> u8 {
    let words: Vec<OsString> = Vec::from_iter(std::iter::once("sessim".into()).chain(args));
    let mut grammar = Cli::command();
    let parsed = grammar.try_get_matches_from_mut(&words);
    let (cli, invocation) = match parsed.and_then(|matches| Ok((Cli::from_arg_matches(&matches)?, matches))) {
        Ok((cli, matches)) => (cli, Invocation::new(grammar, matches, &words[1..])),
        Err(usage) => {
            let text = usage.to_string();
            let _ = match Redactor::shared().text(&text) {
                clean if usage.use_stderr() && clean != text => std::io::stderr().write_all(clean.as_bytes()),
                _ => usage.print(),
            };
            if usage.use_stderr() {
                output::replace_stale_reports(&words, &text);
            }
            return usage.exit_code() as u8;
        }
    };
    let subject = Arc::new(subject);
    let status = match cli.command {
        Command::Run(run) => run.execute(subject, &invocation),
        Command::Explore(explore) => explore.execute(subject, &invocation),
        Command::Merge(merge) => merge.execute(&invocation),
        #[cfg(feature = "checks")]
        Command::Check(check) => check.execute(&invocation),
        #[cfg(feature = "checks")]
        Command::CheckHost(check) => check.execute(&invocation),
        #[cfg(feature = "checks")]
        Command::ProbeIsolation => check::probe_isolation(),
        Command::List(list) => of_project(subject).and_then(|subject| list.execute(&subject)),
        Command::Explain(explain) => of_project(subject).and_then(|subject| explain.execute(&subject)),
        Command::Init(init) => init.execute(&subject),
        Command::Schema(schema) => of_project(subject).and_then(|subject| schema.execute(&subject)),
        Command::Reference(reference) => reference.execute(&subject),
        #[cfg(feature = "completions")]
        Command::Completions(completions) => completions.execute(Cli::command()),
        Command::Fake(args) => fake::run(args),
        #[cfg(feature = "checks")]
        Command::Wrap(args) => wrap::run(args),
        #[cfg(feature = "checks")]
        Command::Import(args) => import::run(args),
        #[cfg(feature = "runtime")]
        Command::Runtime(command) => command.execute(&subject),
    };
    status.unwrap_or_else(Error::complain)
}
