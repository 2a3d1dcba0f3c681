//! On real processes a scenario keeps to what is its own. Everything outside is a decoy made here.

use crate::support::{json, sessim, text};
use serde_json::Value;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use tempfile::TempDir;

struct Decoys(TempDir);

impl Decoys {
    /// `outside` holds a script for a puppet, and a program that leaves the file `ran`.
    fn new() -> Self {
        let decoys = Self(TempDir::new().unwrap());
        let outside = decoys.outside();
        fs::create_dir(&outside).unwrap();
        fs::write(outside.join("script.json"), r#"{ "exit": 42 }"#).unwrap();
        fs::write(outside.join("program"), format!("#!/bin/sh\n: > {}/ran\n", outside.display())).unwrap();
        fs::set_permissions(outside.join("program"), Permissions::from_mode(0o755)).unwrap();
        decoys
    }

    fn outside(&self) -> PathBuf {
        self.0.path().canonicalize().unwrap().join("outside")
    }

    fn is_untouched(&self) -> bool {
        fs::read_dir(self.outside()).unwrap().count() == 2
    }

    /// The steps start at line 5, and have `${outside}`.
    fn write(&self, steps: &[&str]) {
        let (outside, steps) = (self.outside(), steps.join("\n  - "));
        let file = format!("format: 1\nid: A\nvars: {{ outside: {outside:?} }}\nsteps:\n  - {steps}\n");
        fs::write(self.0.path().join("a.yaml"), file).unwrap();
    }

    #[track_caller]
    fn run(&self, steps: &[&str], flags: &str, status: i32) -> Value {
        self.write(steps);
        json(self.0.path(), &format!("run a.yaml --world os {flags}"), status)["results"][0].take()
    }

    #[track_caller]
    fn assert_refused(&self, steps: &[&str], cause: &str) {
        let result = self.run(steps, "", 1);
        let cause = cause.replace("OUTSIDE", self.outside().to_str().unwrap());
        assert!(text(&result["message"]).contains(&cause), "{result:#}");
        assert_eq!(result["at"], format!("a.yaml:{}", 4 + steps.len()));
        assert!(self.is_untouched());
    }
}

const EXIT: &str = "expect: { event: { exit: { code: 42 } } }";

#[test]
fn a_file_outside_is_read_only_if_it_is_allowed() {
    let decoys = Decoys::new();
    let start = r#"start: { program: puppet, args: [--script, "${outside}/script.json"] }"#;
    let steps = format!("repeat: {{ times: 1, steps: [{start}, {EXIT}] }}");
    decoys.assert_refused(&[&steps], "puppet may not read OUTSIDE/script.json, which is outside");
    decoys.assert_refused(
        &[&steps.replace("${outside}", "${root}/bin/../../../../../..${outside}")],
        "may not read",
    );
    decoys.run(&[&steps], "--allow outside/script.json", 0);
    decoys.run(&[&steps], "--allow outside/program", 1);
}

#[test]
fn a_folder_outside_is_written_only_if_it_is_allowed() {
    let decoys = Decoys::new();
    let start = r#"start: { program: runtime, args: [--dir, "${outside}/state"] }"#;
    let steps = format!("repeat: {{ times: 1, steps: [{start}, open-session: {{ session: s }}] }}");
    decoys.assert_refused(&[&steps], "OUTSIDE/state");
    decoys.run(&[&steps], "--allow outside", 0);
    assert!(!decoys.is_untouched());
}

#[test]
fn a_program_outside_runs_only_if_it_is_allowed() {
    let decoys = Decoys::new();
    let (start, tell) = ("start: puppet", r#"tell: { to: puppet, run: ["${outside}/program"] }"#);
    decoys.assert_refused(&[start, tell], "puppet may not run OUTSIDE/program");
    decoys.run(&[start, tell, "expect: { event: exit }"], "--allow outside/program", 0);
    assert!(decoys.outside().join("ran").exists());
}

#[test]
fn the_search_for_a_program_misses_those_that_are_not_allowed() {
    let decoys = Decoys::new();
    let start = r#"start: { program: puppet, env: { PATH: "${outside}" } }"#;
    let result = decoys.run(&[start, "tell: { to: puppet, run: [program] }"], "", 1);
    assert!(text(&result["message"]).contains("No such file") && decoys.is_untouched(), "{result:#}");
}

#[test]
fn a_scenario_cannot_bring_code_of_its_own() {
    let decoys = Decoys::new();
    for script in [r#"#!/bin/sh\n: > ${outside}/ran\n"#, r#"#!${outside}/program --launcher\n[\"puppet\"]\n"#]
    {
        let write = format!(r#"write: {{ file: bin/puppet, mode: "0755", text: "{script}" }}"#);
        decoys.assert_refused(
            &[&write, "start: puppet"],
            "may not run bin/puppet, which is none of the subject's",
        );
    }
    for variable in ["LD_PRELOAD", "DYLD_INSERT_LIBRARIES"] {
        let set = format!("env: {{ {variable}: ./mine.so }}");
        decoys.assert_refused(&[&set, "start: puppet"], &format!("may not set {variable}"));
    }
}

#[test]
fn allowing_needs_real_processes_and_a_path_that_exists() {
    let decoys = Decoys::new();
    decoys.write(&["settle"]);
    for flags in ["--allow outside", "--world os --allow missing"] {
        sessim(decoys.0.path(), &format!("run a.yaml {flags}")).assert().code(2);
    }
}
