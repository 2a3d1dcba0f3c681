use assert_cmd::Command;
use serde_json::Value;
use std::path::Path;

pub fn sessim(folder: &Path, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sessim"));
    command.current_dir(folder).env("PATH", path_with_sessim()).args(args.split_whitespace());
    command
}

/// As after an install, so that the commands in reports start with `sessim`.
pub fn path_with_sessim() -> String {
    let folder = Path::new(env!("CARGO_BIN_EXE_sessim")).parent().unwrap();
    format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())
}

/// A shell that runs `script` in `folder`, with `sessim` on its PATH.
pub fn shell(folder: &Path, script: &str) -> Command {
    let mut command = Command::new("sh");
    command.current_dir(folder).env("PATH", path_with_sessim()).args(["-c", script]);
    command
}

/// Writes a file, and the folders that it is in.
pub fn write(folder: &Path, name: &str, text: &str) {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

#[track_caller]
pub fn read(folder: &Path, name: &str) -> String {
    std::fs::read_to_string(folder.join(name)).unwrap()
}

/// A scenario that passes or fails at once.
pub fn scenario(id: &str, passes: bool) -> String {
    format!(
        "format: 1\nid: {id}\nsteps: [start: puppet, expect: {{ process: puppet, is: {{ alive: {passes} }} }}]\n"
    )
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

/// Tests each case in a thread of its own. It is for cases that spend their time waiting.
pub fn side_by_side<Case: Send>(cases: impl IntoIterator<Item = Case>, test: impl Fn(Case) + Sync) {
    let test = &test;
    std::thread::scope(|scope| {
        for case in cases {
            scope.spawn(move || test(case));
        }
    });
}
