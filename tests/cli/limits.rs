//! Input past a limit of docs/limits.md is refused by name, in bounded memory and time.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use tempfile::tempdir;

/// Far less than any of these inputs would take without its limit.
const GIBIBYTES: u64 = 4;

/// Runs `sessim ARGS` under `ulimit -v` and `timeout`, and gives all that it printed.
#[track_caller]
fn assert_bounded(folder: &Path, args: &str, status: i32, message: &str) -> String {
    let output = Command::new("sh")
        .args(["-c", &format!("ulimit -v {}; exec timeout 600 \"$0\" {args}", GIBIBYTES << 20)])
        .arg(env!("CARGO_BIN_EXE_sessim"))
        .current_dir(folder)
        .output()
        .unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(printed.len() < 10_000, "{} bytes are no clear refusal", printed.len());
    assert!(
        output.status.code() == Some(status) && printed.contains(message),
        "{}\n{printed}",
        output.status
    );
    printed
}

/// `body` starts at line 3 of the file.
#[track_caller]
fn assert_scenario_refused(body: &str, status: i32, line: usize, message: &str) {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("big.yaml"), format!("format: 1\nid: BIG\n{body}\n")).unwrap();
    let printed = assert_bounded(folder.path(), "run big.yaml --watchdog 10m", status, message);
    assert!(printed.contains(&format!("big.yaml:{line}")), "{printed}");
}

fn list_of(item: &str, count: usize) -> String {
    format!("[{}]", vec![item; count].join(", "))
}

#[test]
fn file_size() {
    let folder = tempdir().unwrap();
    File::create(folder.path().join("huge")).unwrap().set_len(64 << 30).unwrap();
    assert_bounded(folder.path(), "run huge", 2, "huge: the file is over the limit of 4 MiB");
    assert_bounded(folder.path(), "run /dev/zero", 2, "over the limit of 4 MiB");
    assert_bounded(folder.path(), "merge huge", 2, "huge: the file is over the limit of 256 MiB");
}

#[test]
fn nesting() {
    let message = "deeper than the limit of 64 levels";
    assert_scenario_refused(&format!("steps:\n{}settle", "- ".repeat(1_000_000)), 2, 4, message);
    assert_scenario_refused(&format!("steps: {}", "[".repeat(1_000_000)), 2, 3, message);
}

#[test]
fn aliases_and_anchors() {
    let message = "copy more than the limit of 16 MiB";
    let levels = (1..10).map(|level| format!("&a{level} {}", list_of(&format!("*a{}", level - 1), 10)));
    let body = format!("steps: [&a0 settle, {}]", Vec::from_iter(levels).join(", "));
    assert_scenario_refused(&body, 2, 3, message);
    let nested = format!("steps: {}{}{}", "&a [".repeat(60), "x".repeat(1 << 20), "]".repeat(60));
    assert_scenario_refused(&nested, 2, 3, message);
}

#[test]
fn growth_as_a_file_is_read() {
    let (message, text) = ("grow past the limit of 256 MiB", "x".repeat(1 << 20));
    let levels = (1..10).map(|level| format!("v{level}: {}", list_of(&format!("$v{}", level - 1), 10)));
    let variables = format!("vars: {{ v0: {text}, {} }}", Vec::from_iter(levels).join(", "));
    // In one value, over many steps, and over the combinations of a sweep.
    for rest in [
        "steps: [write: { file: f, json: $v9 }]".to_owned(),
        format!("steps: {}", list_of("write: { file: f, json: $v2 }", 1000)),
        format!("steps: [write: {{ file: f, json: $v2 }}]\nsweep: {{ n: {} }}", list_of("1", 1000)),
    ] {
        assert_scenario_refused(&format!("{variables}\n{rest}"), 2, 4, message);
    }
}

#[test]
fn generated_values() {
    let write = |text: &str| format!("steps:\n  - write: {{ file: f, text: {text} }}");
    let message = "grow past the limit of 256 MiB";
    assert_scenario_refused(&write("{ $repeat: x, size: 100GiB }"), 2, 4, message);
    assert_scenario_refused(&write("{ $repeat: [x], times: 100000000000 }"), 1, 4, message);
    assert_scenario_refused(&write("{ $repeat: { $repeat: x, size: 1MiB }, times: 100000 }"), 1, 4, message);
    let send = |keys: &str| format!("steps:\n  - start: puppet\n  - send: {{ to: puppet, {keys} }}");
    assert_scenario_refused(&send("text: $pad, size: 100GiB"), 1, 5, "at most 256 MiB");
    assert_scenario_refused(&send("text: x, times: 100000000000"), 1, 5, "at most 256 MiB");
}

#[test]
fn scenarios_built_on_one_another() {
    let folder = tempdir().unwrap();
    for number in 0..=33 {
        let parent = if number > 0 { format!("like: S{}\n", number - 1) } else { String::new() };
        let text = format!("format: 1\nid: S{number}\n{parent}steps: [settle]\n");
        fs::write(folder.path().join(format!("{number}.yaml")), text).unwrap();
    }
    assert_bounded(folder.path(), "run 32.yaml", 0, "1 passed");
    assert_bounded(folder.path(), "run 33.yaml", 2, "builds on more than the limit of 32 scenarios");
}

#[test]
fn sweeps() {
    let values = list_of("1", 1000);
    let body = format!("sweep:\n  a: {values}\n  b: {values}\nsteps: [settle]");
    assert_scenario_refused(&body, 2, 5, "more than the limit of 10000 combinations");

    let folder = tempdir().unwrap();
    let steps = "start: puppet, fault: { by: puppet, before: pipe-read, do: { split: each } }, \
                 send: { to: puppet, text: $pad, size: 1MiB }";
    fs::write(folder.path().join("a.yaml"), format!("format: 1\nid: A\nsteps: [{steps}]")).unwrap();
    assert_bounded(folder.path(), "run a.yaml", 3, "more than the limit of 50000 runs");
}

#[test]
fn rounds() {
    let body = "steps:\n  - repeat: { times: 100001, steps: [settle] }";
    assert_scenario_refused(body, 2, 4, "limit of 100000");
}

#[test]
fn a_simulated_day() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("a.yaml"), "format: 1\nid: A\nsteps: [wait: 25h]").unwrap();
    assert_bounded(folder.path(), "run a.yaml", 3, "after a simulated day");
}

#[test]
fn lines_to_the_runtime_and_the_proxy() {
    let folder = tempdir().unwrap();
    let request = r#"{"id":7,"method":"initialize","params":{}}"#;
    for (program, limit, refusal) in [
        ("runtime", 64 << 20, "may be at most 67108864 bytes"),
        ("proxy", 8 << 20, "a line that is too long"),
    ] {
        for size in [limit, limit + 1] {
            fs::write(folder.path().join("lines"), format!("{}\n{request}\n", " ".repeat(size))).unwrap();
            let printed =
                assert_bounded(folder.path(), &format!("{program} --dir d < lines"), 0, r#""id":7"#);
            assert_eq!(printed.contains(refusal), size > limit, "{printed}");
        }
    }
}

#[test]
fn trace_and_unread_input() {
    let rounds = |step: &str| format!("  - repeat: {{ times: 1000, steps: [{step}] }}");
    let writes = rounds("write: { file: f, text: { $repeat: x, size: 32MiB } }");
    assert_scenario_refused(&format!("steps:\n{writes}"), 3, 4, "the trace grows past the limit of 1 GiB");
    let sends = rounds("send: { to: puppet, raw: { $repeat: x, size: 32MiB } }");
    let body = format!("steps:\n  - start: puppet\n  - freeze: puppet\n{sends}");
    assert_scenario_refused(&body, 3, 6, "sends more than the limit of 1 GiB");
}

#[test]
fn a_cell_that_allocates_or_recurses_without_end_fails_alone_in_both_worlds() {
    let folder = tempdir().unwrap();
    for world in ["sim", "os"] {
        assert_bounded(folder.path(), &format!("run --only CELL-28 --world {world}"), 0, "1 passed");
    }
}
