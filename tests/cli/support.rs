use assert_cmd::Command;
use serde_json::Value;
use std::path::Path;

pub fn sessim(folder: &Path, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sessim"));
    command.current_dir(folder).args(args.split_whitespace());
    command
}

/// The document that `sessim ARGS --json` prints, given that it exits with `status`.
#[track_caller]
pub fn json(folder: &Path, args: &str, status: i32) -> Value {
    let assert = sessim(folder, args).arg("--json").assert().code(status);
    serde_json::from_slice(&assert.get_output().stdout).unwrap()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
