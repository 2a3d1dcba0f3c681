//! Scenario files as `cargo test` tests.

use super::environment::{self, account_of, cargo_test, with_variables};
use crate::Subject;
use crate::cli::{self, printable_word};
use libtest_mimic::{Arguments, Failed, Trial};
use sessim_harness::command::{
    Loader, Outcome, Scenario, ScenarioRunner, Snapshots, Update, Verdict, snapshot, terminal,
};
use sessim_harness::files::{read, yaml_under};
use sessim_wire::text::render_problems;
use std::path::Path;
use std::process::ExitCode;

/// Defines the `main` of a test target with `harness = false`, in which each scenario file is a test.
///
/// `scenario_tests!(subject)` reads the crate's `scenarios` folder, and has insta keep the transcripts in
/// `snapshots` beside it. A second argument names another folder, whose `snapshots` are inside it.
/// With the feature `proptest`, each file also has a test `NAME::any-schedule`.
/// `SESSIM_SEED`, `SESSIM_SEEDS`, `SESSIM_VARIANT`, `SESSIM_DEFECT` and `SESSIM_WATCHDOG` stand in for the
/// flags of `sessim run`.
///
/// The target is also the subject's command line: `cargo test --test NAME -- sessim explore --for 30s`.
#[macro_export]
macro_rules! scenario_tests {
    ($subject:expr) => {
        $crate::scenario_tests!($subject, "scenarios");
    };
    ($subject:expr, $folder:expr) => {
        $crate::__test_main!($crate::run_scenario_tests(
            $subject,
            env!("CARGO_MANIFEST_DIR"),
            $folder,
            [env!("CARGO_PKG_NAME"), env!("CARGO_CRATE_NAME"), file!()],
            // insta finds the workspace and its settings from where its macro expands.
            |name, transcript, expression| $crate::__insta::assert_snapshot!(name, transcript, expression),
        ));
    };
}

/// Takes a snapshot's name, its text, and its expression.
type AssertSnapshot = fn(&str, &str, &str);

#[doc(hidden)]
pub fn run_scenario_tests(
    subject: Subject,
    package: &str,
    folder: &str,
    target: [&str; 3],
    assert: AssertSnapshot,
) -> ExitCode {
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
    let runner = Update::from_environment().and_then(|update| {
        Ok(ScenarioRunner { snapshots: Snapshots::Require(update), ..environment::runner(subject)? })
    });
    let runner = match runner {
        Ok(runner) if !files.is_empty() => runner,
        other => {
            let cause = other.err().unwrap_or_else(|| format!("{} holds no scenario file", folder.display()));
            eprintln!("error: {cause}");
            return ExitCode::from(2);
        }
    };
    let loaded = Loader::new(&runner.setup.subject).each(files.iter().map(|file| read(file)).collect());
    let mut trials = Vec::new();
    for (file, scenario) in files.iter().zip(loaded) {
        let name = file.strip_prefix(&folder).unwrap_or(file);
        let name = if snapshot::has_twin(file) { name.to_owned() } else { name.with_extension("") };
        #[cfg(feature = "proptest")]
        trials.extend(
            scenario
                .iter()
                .map(|scenario| super::property::trial(&runner, scenario, &name, files.len(), &command)),
        );
        let replay = format!("{command} -- --exact {}", printable_word(&name));
        let (runner, file) = (runner.clone(), file.clone());
        trials.push(Trial::test(name.display().to_string(), move || {
            snapshot::mark_as_referenced(&file)?;
            let scenario = scenario.map_err(|problems| render_problems(&problems, false))?;
            test(runner, scenario, &file, &replay, assert)
        }));
    }
    // `cargo insta test` has its own flag for these.
    let is_left_to_insta = environment::variable("INSTA_SNAPSHOT_REFERENCES_FILE").is_some();
    let no_orphans = Trial::test("no-orphan-snapshots", move || match snapshot::orphans(&folder)[..] {
        [] => Ok(()),
        ref orphans => Err(format!("no scenario has these snapshots: {orphans:?}").into()),
    });
    trials.push(no_orphans.with_ignored_flag(is_left_to_insta));
    libtest_mimic::run(&arguments, trials).exit_code()
}

fn test(
    mut runner: ScenarioRunner,
    scenario: Scenario,
    file: &Path,
    replay: &str,
    assert: AssertSnapshot,
) -> Result<(), Failed> {
    if !runner.has_variant(&scenario) {
        return Err("it has no such variant as SESSIM_VARIANT names".into());
    }
    // What insta cannot read, such as a file with a BOM, is compared as `sessim run` would.
    let stored = snapshot::path_for_insta(file)
        .filter(|path| !path.exists() || insta::Snapshot::from_file(path).is_ok());
    if stored.is_some() {
        runner.snapshots = Snapshots::Keep;
    }
    let mut outcome = Outcome::default();
    runner.run_all(vec![scenario], &environment::pool(1)?, |result| outcome = result);
    if outcome.verdict != Verdict::Pass {
        let seed = outcome.seed.filter(|_| runner.seeds.is_some()).map(|seed| seed.to_string());
        let variables = [("SESSIM_SEED", seed), ("SESSIM_VARIANT", outcome.variant.clone())];
        outcome.replay = Some(with_variables(&variables, replay));
        return Err(account_of(&outcome).into());
    }
    eprint!("{}", terminal::notes(&outcome));
    let Some((stored, transcript)) = stored.zip(outcome.transcript) else { return Ok(()) };
    let (stored, mut settings) = (std::path::absolute(stored)?, insta::Settings::clone_current());
    settings.set_snapshot_path(stored.parent().unwrap_or(&stored));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_input_file(std::path::absolute(file)?);
    let name = stored.file_stem().unwrap_or_default().to_string_lossy();
    settings.bind(|| assert(&name, &transcript, snapshot::EXPRESSION));
    Ok(())
}
