//! Scenario files as `cargo test` tests.

use crate::{Subject, cli};
use libtest_mimic::{Arguments, Failed, Trial};
use sessim_harness::command::{
    Loader, Outcome, Scenario, ScenarioRunner, Setup, Snapshots, Target, ThreadPool, Verdict, seed_range,
    snapshot, terminal,
};
use sessim_harness::files::{read, yaml_under};
use sessim_wire::text::{render_problems, shell_word};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

/// Defines the `main` of a test target with `harness = false`, in which each scenario file is a test.
///
/// `scenario_tests!(subject)` reads the crate's `scenarios` folder, and keeps transcripts in
/// `snapshots` beside it. A second argument names another folder. These variables stand in for the
/// flags of `sessim run`: `SESSIM_SEED`, `SESSIM_SEEDS`, `SESSIM_VARIANT` and `SESSIM_DEFECT`.
/// `INSTA_UPDATE=always` rewrites the snapshots.
///
/// The target is also the subject's command line: `cargo test --test NAME -- sessim explore --for 30s`.
#[macro_export]
macro_rules! scenario_tests {
    ($subject:expr) => {
        $crate::scenario_tests!($subject, "scenarios");
    };
    ($subject:expr, $folder:expr) => {
        fn main() -> ::std::process::ExitCode {
            $crate::run_scenario_tests(
                $subject,
                env!("CARGO_MANIFEST_DIR"),
                $folder,
                env!("CARGO_CRATE_NAME"),
            )
        }
    };
}

#[doc(hidden)]
pub fn run_scenario_tests(subject: Subject, package: &str, folder: &str, target: &'static str) -> ExitCode {
    cli::run_launched_program(&subject);
    if std::env::args_os().nth(1).is_some_and(|first| first == "sessim") {
        cli::INVOCATION.get_or_init(|| format!("cargo test --test {target} -- sessim"));
        return cli::command(subject, std::env::args_os().skip(2));
    }
    let arguments = Arguments::from_args();
    // Cargo runs tests from the package's folder, where the short path makes for short messages.
    let is_there = std::env::current_dir().is_ok_and(|current| current == Path::new(package));
    let folder = if is_there { folder.into() } else { Path::new(package).join(folder) };
    let files = yaml_under(&folder);
    let runner = match runner_from_environment(Arc::new(subject)) {
        Ok(runner) if !files.is_empty() => Arc::new(runner),
        other => {
            eprintln!(
                "error: {}",
                other.err().unwrap_or_else(|| format!("{} holds no scenario file", folder.display()))
            );
            return ExitCode::from(2);
        }
    };
    let loaded = Loader::new(&runner.setup.subject).each(files.iter().map(|file| read(file)).collect());
    let mut trials = Vec::new();
    for (file, scenario) in files.iter().zip(loaded) {
        let name = file.strip_prefix(&folder).unwrap_or(file).with_extension("").display().to_string();
        let (runner, own_name) = (runner.clone(), name.clone());
        trials.push(Trial::test(name, move || {
            let scenario = scenario.map_err(|problems| render_problems(&problems, false))?;
            test(runner, scenario, target, &own_name)
        }));
    }
    trials.push(Trial::test("no-orphan-snapshots", move || match snapshot::orphans(&folder)[..] {
        [] => Ok(()),
        ref orphans => Err(format!("no scenario has these snapshots: {orphans:?}").into()),
    }));
    libtest_mimic::run(&arguments, trials).exit_code()
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn runner_from_environment(subject: Arc<Subject>) -> Result<ScenarioRunner, String> {
    let number = |name| {
        variable(name)
            .map(|text| text.parse::<u64>().map_err(|_| format!("{name} is not a whole number: {text}")))
            .transpose()
    };
    let updates =
        variable("INSTA_UPDATE").is_some_and(|mode| ["always", "force", "1"].contains(&mode.as_str()));
    Ok(ScenarioRunner {
        setup: Setup::new(subject, Target::Sim, Vec::from_iter(variable("SESSIM_DEFECT")))
            .map_err(|cause| format!("SESSIM_DEFECT: {cause}"))?,
        seeds: seed_range(number("SESSIM_SEED")?, number("SESSIM_SEEDS")?)?,
        variant: variable("SESSIM_VARIANT"),
        snapshots: if updates { Snapshots::Update } else { Snapshots::Require },
        keep_traces: false,
        recheck: true,
    })
}

fn test(runner: Arc<ScenarioRunner>, scenario: Scenario, target: &str, name: &str) -> Result<(), Failed> {
    if !runner.has_variant(&scenario) {
        return Err("it has no such variant as SESSIM_VARIANT names".into());
    }
    let (pool, mut outcome) =
        (ThreadPool { threads: 1, watchdog: Duration::from_secs(60) }, Outcome::default());
    runner.run_all(vec![scenario], &pool, |result| outcome = result);
    if outcome.verdict == Verdict::Pass {
        return Ok(());
    }
    let settings = [
        ("SESSIM_SEED", outcome.seed.filter(|_| runner.seeds.is_some()).map(|seed| seed.to_string())),
        ("SESSIM_VARIANT", outcome.variant.clone()),
        ("SESSIM_DEFECT", runner.setup.defects.first().cloned()),
    ];
    let settings: String = settings
        .into_iter()
        .filter_map(|(name, value)| Some(format!("{name}={} ", shell_word(&value?))))
        .collect();
    outcome.replay = Some(format!("{settings}cargo test --test {target} -- --exact {}", shell_word(name)));
    Err(terminal::failure(&outcome, false).into())
}
