// This test runs on the OS, outside any world.
#![allow(clippy::disallowed_methods)]

mod subject;

use std::fs;
use std::process::ExitCode;

fn sessim(args: &[&str]) -> ExitCode {
    sessim::command(subject::subject(), args)
}

#[test]
fn exploration_finds_the_race_and_shrinks_it() {
    let out = tempfile::tempdir().unwrap();
    assert_eq!(
        sessim(&["explore", "--seeds", "200", "--out", out.path().to_str().unwrap()]),
        ExitCode::from(1)
    );

    let file = fs::read_dir(&out).unwrap().next().unwrap().unwrap().path();
    let scenario = fs::read_to_string(&file).unwrap();
    assert!(scenario.starts_with("# ONE-WORKER: "), "{scenario}");
    assert!(scenario.matches("\n  - ").count() <= 4, "{scenario}");
    assert!(scenario.contains("\nseed: 0\n"), "the race should be pinned without a seed: {scenario}");
    assert_eq!(sessim(&["run", file.to_str().unwrap()]), ExitCode::from(1));

    fs::write(&file, scenario + "given: { env: { SUPERVISOR_LOCK: 1 } }\n").unwrap();
    assert_eq!(sessim(&["run", file.to_str().unwrap(), "--seeds", "50"]), ExitCode::SUCCESS);
}
