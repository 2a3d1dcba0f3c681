//! Scenario files as `cargo test` tests.

use crate::Subject;
use crate::cli::{self, printable_word};
use libtest_mimic::{Arguments, Failed, Trial};
use sessim_harness::command::{
    Loader, Outcome, Scenario, ScenarioRunner, Setup, Snapshots, Target, ThreadPool, Update, Verdict,
    seed_range, snapshot, terminal,
};
use sessim_harness::files::{read, yaml_under};
use sessim_wire::text::render_problems;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

/// Defines the `main` of a test target with `harness = false`, in which each scenario file is a test.
///
/// `scenario_tests!(subject)` reads the crate's `scenarios` folder, and keeps transcripts in
/// `snapshots` beside it. A second argument names another folder, whose `snapshots` are inside it.
/// `SESSIM_SEED`, `SESSIM_SEEDS`, `SESSIM_VARIANT` and `SESSIM_DEFECT` stand in for the flags of `sessim run`.
/// `INSTA_UPDATE` means what it does to insta, so `always` rewrites the snapshots.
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
                [env!("CARGO_PKG_NAME"), env!("CARGO_CRATE_NAME"), file!()],
            )
        }
    };
}

/// The command that runs this test target from anywhere in its workspace.
fn cargo_test([package, krate, file]: [&str; 3]) -> String {
    // A crate's name has `_` where its target's has `-`, and the target is named after its file or folder.
    let mut names = Path::new(file).ancestors().filter_map(|path| path.file_stem()?.to_str());
    let target = names.find(|name| name.replace('-', "_") == krate);
    let target = target.map_or_else(|| printable_word(krate.replace('_', "?")), str::to_owned);
    format!("cargo test -p {package} --test {target}")
}

#[doc(hidden)]
pub fn run_scenario_tests(subject: Subject, package: &str, folder: &str, target: [&str; 3]) -> ExitCode {
    cli::run_launched_program(&subject);
    let command = cargo_test(target);
    if std::env::args_os().nth(1).is_some_and(|first| first == "sessim") {
        cli::INVOCATION.get_or_init(|| format!("{command} -- sessim"));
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
        let name = file.strip_prefix(&folder).unwrap_or(file);
        let name = if snapshot::has_twin(file) { name.to_owned() } else { name.with_extension("") };
        let replay = format!("{command} -- --exact {}", printable_word(&name));
        let (runner, file) = (runner.clone(), file.clone());
        trials.push(Trial::test(name.display().to_string(), move || {
            snapshot::mark_as_referenced(&file)?;
            let scenario = scenario.map_err(|problems| render_problems(&problems, false))?;
            test(runner, scenario, &replay)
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
    Ok(ScenarioRunner {
        setup: Setup::new(subject, Target::Sim, Vec::from_iter(variable("SESSIM_DEFECT")))
            .map_err(|cause| format!("SESSIM_DEFECT: {cause}"))?,
        seeds: seed_range(number("SESSIM_SEED")?, number("SESSIM_SEEDS")?)?,
        variant: variable("SESSIM_VARIANT"),
        snapshots: Snapshots::Require(Update::from_environment()?),
        keep_traces: false,
        recheck: true,
        interrupted: Arc::default(),
    })
}

fn test(runner: Arc<ScenarioRunner>, scenario: Scenario, replay: &str) -> Result<(), Failed> {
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
        .filter_map(|(name, value)| Some(format!("{name}={} ", printable_word(value?))))
        .collect();
    outcome.replay = Some(settings + replay);
    Err(terminal::failure(&outcome, false).into())
}
