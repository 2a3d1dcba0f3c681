//! What helps someone write a scenario: `init`, the schema, the reference, help and completions.

use crate::support::{json, sessim};
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::tempdir;

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn stdout(folder: &Path, args: &str) -> String {
    String::from_utf8(sessim(folder, args).assert().success().get_output().stdout.clone()).unwrap()
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
fn init_gives_a_scenario_and_commands_that_work() {
    let folder = tempdir().unwrap();
    let printed = stdout(folder.path(), "init sim");
    let commands = Vec::from_iter(printed.lines().filter_map(|line| line.strip_prefix("  sessim ")));
    assert_eq!(commands.len(), 4, "{printed}");
    for command in commands {
        let command = command.split('#').next().unwrap().replace("100", "3");
        assert_eq!(json(folder.path(), &command, 0)["passed"], 1);
    }
    // This repository's own test target, so it is known to compile and run.
    assert_eq!(
        fs::read_to_string(folder.path().join("sim/tests/scenarios.rs")).unwrap(),
        include_str!("../scenarios.rs")
    );
    // The edit that its comment suggests.
    let story = folder.path().join("sim/scenarios/first.yaml");
    fs::write(&story, fs::read_to_string(&story).unwrap().replace("status: failed", "status: completed"))
        .unwrap();
    assert_eq!(json(folder.path(), "run sim/scenarios", 1)["failed"], 1);
    assert!(stdout(&folder.path().join("sim"), "run --only OWN-1").contains("`sessim run scenarios`"));
}

#[test]
fn init_never_overwrites() {
    let folder = tempdir().unwrap();
    stdout(folder.path(), "init");
    let files = files_under(folder.path());
    files.iter().for_each(|file| fs::write(file, "mine").unwrap());
    assert_eq!(stdout(folder.path(), "init").matches(" kept ").count(), 4);
    assert!(files.iter().all(|file| fs::read_to_string(file).unwrap() == "mine"));
}

#[test]
fn the_schema_accepts_every_scenario_and_refuses_mistakes() {
    let schema: Value = serde_json::from_str(&stdout(repository(), "schema")).unwrap();
    let validator = jsonschema::validator_for(&schema).unwrap();
    let files = files_under(&repository().join("scenarios"));
    assert!(files.len() > 100);
    for file in files.iter().chain([&repository().join("src/cli/init/starter/first.yaml")]) {
        // As editors read it: YAML 1.2, in which only `true` and `false` are flags.
        let options = serde_saphyr::options! { strict_booleans: true };
        let text = fs::read_to_string(file).unwrap();
        let scenario: Value = serde_saphyr::from_str_with_options(&text, options).unwrap();
        let wrong =
            Vec::from_iter(validator.iter_errors(&scenario).map(|error| error.instance_path().to_string()));
        assert!(wrong.is_empty(), "{}: {wrong:?}", file.display());
    }
    let with_step = |step| json!({ "format": 1, "id": "X", "steps": [step] });
    assert!(validator.is_valid(&with_step(json!({ "wait": "1s" }))));
    for bad in [
        json!({ "format": 2, "id": "X", "steps": ["settle"] }),
        json!({ "format": 1, "steps": ["settle"] }),
        json!({ "format": 1, "id": "X", "steps": [] }),
        json!({ "format": 1, "id": "X", "steps": ["settle"], "given": { "file": {} } }),
        with_step(json!({ "wiat": "1s" })),
        with_step(json!("wait")),
        with_step(json!({ "wait": 5 })),
        with_step(json!({ "signal": { "to": "runtime", "signal": "TREM" } })),
        with_step(json!({ "hold": { "actor": "x", "before": "renam" } })),
        with_step(json!({ "fault": { "before": "rename", "do": { "error": "ENOPE" } } })),
        with_step(json!({ "never": { "spawn": { "nmae": "proxy" } } })),
        with_step(json!({ "prompt": {}, "ok": { "text": { "$contians": "x" } } })),
    ] {
        assert!(!validator.is_valid(&bad), "{bad}");
    }
}

#[test]
fn the_reference_is_current() {
    let folder = tempdir().unwrap();
    stdout(folder.path(), "reference .");
    let pages = files_under(folder.path());
    assert_eq!(pages.len(), 4);
    for page in pages {
        let stored = repository().join("docs/reference").join(page.file_name().unwrap());
        let is_current = fs::read(&stored).ok() == fs::read(&page).ok();
        assert!(is_current, "{} is stale: run `cargo run -- reference docs/reference`", stored.display());
    }
}

#[test]
fn every_command_has_examples_and_completes() {
    let help = stdout(repository(), "--help");
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    let commands = Vec::from_iter(listed.filter(|command| *command != "help"));
    assert!(commands.len() > 10, "{help}");
    let scripts = ["bash", "zsh", "fish"].map(|shell| stdout(repository(), &format!("completions {shell}")));
    for command in commands {
        assert!(stdout(repository(), &format!("{command} --help")).contains("\nExample"), "{command}");
        assert!(scripts.iter().all(|script| script.contains(command)), "{command}");
    }
}
