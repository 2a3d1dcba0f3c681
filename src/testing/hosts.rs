//! `check-host` and `explore --host` as tests of the user's own binary or example.

use super::environment::{account_of, cargo_test, for_a_test, number, this_test, variable, with_variables};
use crate::Provider;
use crate::cli::printable_word;
use libtest_mimic::{Arguments, Completion, Trial};
use serde_json::Value;
use sessim_conformance::{host, own_command};
use sessim_harness::command::{Outcome, Report, Verdict};
use sessim_harness::extend::Level;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::{Arc, OnceLock};

/// Defines the `main` of a test target with `harness = false`, in which each check of a [`Host`] is a test.
///
/// `host_tests!(host, explore: 20)` adds the test `explore`, with that many seeds. A check that does not
/// apply, a `should` that fails, and a failure that a baseline lists are shown as ignored.
#[macro_export]
macro_rules! host_tests {
    ($host:expr $(,)?) => {
        $crate::host_tests!($host, explore: 0);
    };
    ($host:expr, explore: $seeds:expr $(,)?) => {
        $crate::__test_main!($crate::run_host_tests(
            $host,
            $seeds,
            [env!("CARGO_PKG_NAME"), env!("CARGO_CRATE_NAME"), file!()],
        ));
    };
}

/// A command that runs one prompt: it prints the reply and exits 0, or exits non-zero if the turn failed.
/// It finds its provider on `PATH`, or is given it as `{provider}`.
#[derive(Clone)]
#[must_use]
pub struct Host {
    provider: Provider,
    program: Program,
    args: Vec<String>,
    flags: Vec<String>,
}

#[derive(Clone)]
enum Program {
    At(PathBuf),
    Example(String),
}

impl Host {
    /// The executable at this path, such as `env!("CARGO_BIN_EXE_ask")`. Its one argument is the prompt.
    pub fn new(provider: Provider, executable: impl AsRef<Path>) -> Self {
        let program = Program::At(executable.as_ref().to_owned());
        Self { provider, program, args: vec!["{prompt}".to_owned()], flags: Vec::new() }
    }

    /// This package's example of that name, which Cargo builds first if it is out of date.
    pub fn example(provider: Provider, name: &str) -> Self {
        Self { program: Program::Example(name.to_owned()), ..Self::new(provider, "") }
    }

    /// Sets its arguments, in which `{prompt}`, `{provider}` and `{session}` are replaced.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.args = args.into_iter().map(Into::into).collect();
        self
    }

    /// Adds flags of `sessim check-host`, such as `["--timeout", "3s"]`.
    pub fn flags(mut self, flags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// Runs the checks as one ordinary test, and panics with each that fails.
    #[track_caller]
    pub fn check(&self) {
        if let Err(account) = self.checked(&[]).and_then(|report| verdict_of(report, |_| this_test())) {
            panic!("{account}");
        }
    }

    /// Runs this many generated checks as one ordinary test, and panics with the first that fails. That one
    /// is shrunk to a file in `sessim-found/`, and is a check from then on.
    #[track_caller]
    pub fn explore(&self, seeds: u64) {
        if let Err(account) = self.explored(seeds, &this_test()) {
            panic!("{account}");
        }
    }

    fn checked(&self, only: &[String]) -> Result<Report, String> {
        let only = only.iter().flat_map(|id| ["--only", id]);
        let words = ["check-host", self.provider.protocol()].into_iter().chain(only);
        self.report(words.chain(self.flags.iter().map(String::as_str)))
    }

    fn explored(&self, seeds: u64, command: &str) -> Result<(), String> {
        let first = number("SESSIM_SEED")?;
        let count = number("SESSIM_SEEDS")?.unwrap_or(if first.is_some() { 1 } else { seeds });
        let [first, count] = [first.unwrap_or(1), count].map(|number| number.to_string());
        let mut words =
            vec!["explore", "--host", self.provider.protocol(), "--seed", &first, "--seeds", &count];
        // These flags choose among the written checks, so `explore` does not take them.
        let mut flags = self.flags.iter().map(String::as_str);
        while let Some(flag) = flags.next() {
            match flag.split('=').next() {
                Some("--only" | "--skip" | "--level") if flag.contains('=') => {}
                Some("--only" | "--skip" | "--level") => _ = flags.next(),
                _ => words.push(flag),
            }
        }
        // A finding becomes a check, but its seed stays what it was.
        verdict_of(self.report(words)?, |outcome| {
            with_variables(&[("SESSIM_SEED", outcome.seed.map(|seed| seed.to_string()))], command)
        })
    }

    /// The command runs in a process of its own, since it ends every process that it finds below itself.
    fn report<'a>(&self, words: impl IntoIterator<Item = &'a str>) -> Result<Report, String> {
        let mut command = own_command::command().map_err(|error| error.to_string())?;
        command.args(words).args(["--json", "--"]).arg(self.executable()?).args(&self.args);
        let output = command.output().map_err(|error| format!("cannot start sessim: {error}"))?;
        let report = serde_json::from_slice::<Report>(&output.stdout)
            .ok()
            .filter(|it| !it.results.is_empty() || it.errors.is_empty());
        report.ok_or_else(|| for_a_test(&String::from_utf8_lossy(&output.stderr)))
    }

    fn executable(&self) -> Result<PathBuf, String> {
        let name = match &self.program {
            Program::At(path) => return Ok(path.clone()),
            Program::Example(name) => name,
        };
        if let Some(path) = example_if_up_to_date(name) {
            return Ok(path);
        }
        // `cargo test` builds the examples, but `cargo test --test NAME` does not.
        let mut cargo = Command::new(variable("CARGO").unwrap_or_else(|| "cargo".to_owned()));
        cargo.args(["build", "--quiet", "--message-format", "json-render-diagnostics", "--example", name]);
        let built = cargo.output().map_err(|error| format!("cannot start cargo: {error}"))?;
        let messages = built
            .stdout
            .split(|byte| *byte == b'\n')
            .filter_map(|line| serde_json::from_slice::<Value>(line).ok());
        let mut examples = messages.filter(|message| message["target"]["kind"][0] == "example");
        let path = examples.find_map(|message| message["executable"].as_str().map(PathBuf::from));
        path.ok_or_else(|| {
            format!("cannot build the example {name}:\n{}", String::from_utf8_lossy(&built.stderr))
        })
    }

    fn check_ids(&self) -> Result<Vec<String>, String> {
        let apart =
            self.flags.windows(2).filter(|pair| pair[0] == "--more-checks").map(|pair| pair[1].as_str());
        let joined = self.flags.iter().filter_map(|flag| flag.strip_prefix("--more-checks="));
        host::check_ids(self.provider.protocol(), &Vec::from_iter(apart.chain(joined).map(PathBuf::from)))
    }
}

/// The example beside this test binary, unless a source that Cargo lists for it has changed since.
fn example_if_up_to_date(name: &str) -> Option<PathBuf> {
    let path = std::env::current_exe().ok()?.parent()?.with_file_name("examples").join(name);
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    let (built, rule) = (modified(&path)?, std::fs::read_to_string(path.with_extension("d")).ok()?);
    let sources = rule.split_once(": ")?.1.replace("\\ ", "\0");
    let is_older = |source: &str| modified(source.replace('\0', " ").as_ref()).is_some_and(|at| at <= built);
    sources.split_whitespace().all(is_older).then_some(path)
}

fn is_fatal(outcome: &Outcome) -> bool {
    let counts =
        outcome.level != Some(Level::Should) || outcome.strict || outcome.surprise || outcome.not_run;
    counts && matches!(outcome.verdict, Verdict::Fail | Verdict::Inconclusive)
}

fn verdict_of(report: Report, replay: impl Fn(&Outcome) -> String) -> Result<(), String> {
    let failures = report.results.into_iter().filter(|outcome| is_fatal(outcome) && !outcome.not_run);
    let accounts = failures.map(|outcome| account_of(&Outcome { replay: Some(replay(&outcome)), ..outcome }));
    let said = Vec::from_iter(accounts.chain(report.doubts));
    if report.status == 0 { Ok(()) } else { Err(said.join("\n")) }
}

#[doc(hidden)]
pub fn run_host_tests(host: Host, seeds: u64, target: [&str; 3]) -> ExitCode {
    let (arguments, command) = (Arguments::from_args(), cargo_test(target));
    let ids = match host.check_ids() {
        Ok(ids) => ids,
        Err(cause) => return ExitCode::from(sessim_harness::command::Error::BadInput(cause).complain()),
    };
    // The checks mostly wait, so all that are chosen run together, when the first of them is asked for.
    let is_chosen = |id: &&String| !arguments.is_filtered_out(&Trial::test(*id, || Ok(())));
    let chosen = Vec::from_iter(ids.iter().filter(is_chosen).cloned());
    let only = if host.flags.iter().any(|flag| flag.starts_with("--only")) { Vec::new() } else { chosen };
    let suite = Arc::new((host.clone(), only, OnceLock::new()));
    let trial = |id: String| {
        let (suite, replay) = (suite.clone(), format!("{command} -- --exact {}", printable_word(&id)));
        Trial::ignorable_test(id.clone(), move || {
            let (host, only, report) = &*suite;
            let report: &Report = report.get_or_init(|| host.checked(only)).as_ref()?;
            Ok(match report.results.iter().find(|outcome| outcome.id == id) {
                None if report.incomplete || !report.errors.is_empty() => {
                    return Err(format!("it was not run: {}", report.doubts.join("\n")).into());
                }
                None => Completion::ignored_with("the flags leave it out"),
                Some(outcome) if outcome.verdict == Verdict::Pass => Completion::Completed,
                Some(outcome) if is_fatal(outcome) => {
                    // The cause of a check that was not run is the plain exchange, which comes first.
                    let is_alone = outcome.not_run && only.first().is_some_and(|first| *first == id);
                    let cause = if is_alone { &report.results[0] } else { outcome };
                    return Err(account_of(&Outcome { replay: Some(replay), ..cause.clone() }).into());
                }
                Some(outcome) => {
                    let kind = match outcome.verdict {
                        Verdict::Skip => "skipped",
                        Verdict::ExpectedFail => "fails as the baseline says",
                        _ => "a `should` that does not pass",
                    };
                    let cause = outcome.message.lines().next().unwrap_or_default();
                    Completion::ignored_with(sessim_wire::text::plain(&format!("{kind}: {cause}")))
                }
            })
        })
    };
    let mut trials = Vec::from_iter(ids.into_iter().map(trial));
    if seeds > 0 {
        let replay = format!("{command} -- --exact explore");
        trials.push(Trial::test("explore", move || Ok(host.explored(seeds, &replay)?)));
    }
    libtest_mimic::run(&arguments, trials).exit_code()
}
