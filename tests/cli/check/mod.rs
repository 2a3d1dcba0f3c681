//! `sessim check`, on our fakes and on small shell programs that misbehave.

mod catalog;
mod launching;
mod output_files;
mod selection;
mod sound;
mod starting;
mod substitutes;
mod unruly;
mod verdicts;

use std::path::Path;
use std::process::{Command, Output};
use std::time::Duration;

use rustix::process::Pid;
use serde_json::Value;

use crate::support::{list, text};

const SESSIM: &str = env!("CARGO_BIN_EXE_sessim");

struct Checked {
    status: i32,
    report: Value,
    stderr: String,
}

impl Checked {
    fn of(output: Output) -> Self {
        let report = serde_json::from_slice(&output.stdout).unwrap_or_default();
        Self {
            status: output.status.code().unwrap(),
            report,
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    fn result(&self, id: &str) -> &Value {
        list(&self.report["results"])
            .iter()
            .find(|result| result["id"] == id)
            .unwrap_or_else(|| panic!("{}", self.stderr))
    }

    #[track_caller]
    fn has(&self, id: &str, verdict: &str, message: &str) -> &Self {
        let result = self.result(id);
        assert!(
            result["verdict"] == verdict && text(&result["message"]).contains(message),
            "{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, status, "{}", self.stderr);
        self
    }

    #[track_caller]
    fn all_pass(&self) {
        assert_eq!(self.exits(0).report["passed"], list(&self.report["results"]).len(), "{}", self.stderr);
    }
}

/// `provider` is a shell command, in which `$0` is sessim.
fn command(folder: &Path, args: &str, provider: &str) -> Command {
    let mut command = Command::new(SESSIM);
    command.current_dir(folder).arg("check").args(args.split_whitespace());
    command.args(["--json", "--", "sh", "-c", provider, SESSIM]);
    command
}

fn check(folder: &Path, args: &str, provider: &str) -> Checked {
    Checked::of(command(folder, args, provider).output().unwrap())
}

const FAKE: &str = "exec \"$0\" fake acp";

/// Runs `command` from a shell that has first run `setup`.
fn after(setup: &str, command: &Command) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{setup}; exec \"$0\" \"$@\"")]).arg(command.get_program());
    shell.args(command.get_args()).current_dir(command.get_current_dir().unwrap());
    shell
}

/// Waits for a provider to write its pid to `file`.
fn pid_in(file: &Path) -> Pid {
    let read = || Pid::from_raw(std::fs::read_to_string(file).ok()?.trim().parse().ok()?);
    (0..3000).find_map(|_| read().or_else(|| pause(None))).unwrap()
}

fn pause<T>(value: T) -> T {
    std::thread::sleep(Duration::from_millis(10));
    value
}
