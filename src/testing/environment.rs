//! What stands in for flags in a test: its variables, and the `cargo test` command that runs it again.

use crate::Subject;
use crate::cli::printable_word;
use sessim_harness::command::{
    Outcome, ScenarioRunner, Setup, Snapshots, Target, ThreadPool, duration_flag, seed_range, terminal,
};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub(super) fn number(name: &str) -> Result<Option<u64>, String> {
    let parse = |text: String| text.parse().map_err(|_| format!("{name} is not a whole number: {text}"));
    variable(name).map(parse).transpose()
}

pub(super) fn runner(subject: Subject) -> Result<ScenarioRunner, String> {
    Ok(ScenarioRunner {
        setup: Setup::new(Arc::new(subject), Target::Sim, Vec::from_iter(variable("SESSIM_DEFECT")))
            .map_err(|cause| format!("SESSIM_DEFECT: {cause}"))?,
        seeds: seed_range(number("SESSIM_SEED")?, number("SESSIM_SEEDS")?)?,
        variant: variable("SESSIM_VARIANT"),
        snapshots: Snapshots::Ignore,
        keep_traces: false,
        keep_going: false,
        recheck: true,
        interrupted: Arc::default(),
    })
}

pub(super) fn pool(threads: usize) -> Result<ThreadPool, String> {
    let given = variable("SESSIM_WATCHDOG").map(|text| duration_flag(Duration::from_secs(24 * 3600))(&text));
    let watchdog = given.transpose().map_err(|cause| format!("SESSIM_WATCHDOG: {cause}"))?;
    Ok(ThreadPool { threads, watchdog: watchdog.unwrap_or(Duration::from_secs(60)) })
}

/// The command that runs a test target from anywhere in its workspace.
pub(super) fn cargo_test([package, krate, file]: [&str; 3]) -> String {
    // A crate's name has `_` where its target's has `-`, and the target is named after its file or folder.
    let mut names = Path::new(file).ancestors().filter_map(|path| path.file_stem()?.to_str());
    let target = names.find(|name| name.replace('-', "_") == krate);
    let target = target.map_or_else(|| printable_word(krate.replace('_', "?")), str::to_owned);
    format!("cargo test -p {package} --test {target}")
}

/// The command that runs the calling `#[test]` function, after which the harness names its thread.
pub(super) fn this_test() -> String {
    let package = variable("CARGO_PKG_NAME").map(|package| format!(" -p {package}")).unwrap_or_default();
    let name = std::thread::current().name().filter(|name| *name != "main").map(printable_word);
    format!("cargo test{package}{}", name.map(|name| format!(" -- --exact {name}")).unwrap_or_default())
}

/// `command`, after those of the variables that have a value.
pub(super) fn with_variables(variables: &[(&str, Option<String>)], command: &str) -> String {
    let defect = [("SESSIM_DEFECT", variable("SESSIM_DEFECT"))];
    let set =
        |(name, value): &(&str, Option<String>)| Some(format!("{name}={} ", printable_word(value.as_ref()?)));
    String::from_iter(variables.iter().chain(&defect).filter_map(set)) + command
}

/// Advice that names a flag, reworded for a test, which takes none.
pub(super) fn for_a_test(text: &str) -> String {
    text.replace("--watchdog gives", "SESSIM_WATCHDOG=10m gives")
        .replace("network: --require-isolation=false", "network: SESSIM_REQUIRE_ISOLATION=false")
}

pub(super) fn account_of(outcome: &Outcome) -> String {
    for_a_test(&terminal::failure(outcome, false))
}
