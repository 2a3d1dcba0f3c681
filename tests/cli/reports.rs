//! `--junit` and `--report` as files. tests/report has the page in a browser.

use crate::support::sessim;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use tempfile::tempdir;

const ACTIVE_TEXT: &str =
    "</script> ]]> <b>&amp; \u{1b}[31m \u{1b}]0;title\u{7} \u{0} \u{9b} \u{202e} \u{ffff} end";

/// A file for `merge`, which can give a report any results.
fn save_results(folder: &Path, results: Value) {
    let report = json!({ "format": 1, "passed": 0, "failed": 0, "skipped": 0, "inconclusive": 0,
        "runs": 0, "simulated_ms": 0, "wall_ms": 1500, "results": results });
    fs::write(folder.join("result.json"), report.to_string()).unwrap();
}

#[track_caller]
fn assert_inert(text: &str) {
    let active = text.chars().find(|c| (c.is_control() && *c != '\n') || *c == '\u{202e}');
    assert_eq!(active, None, "{text}");
}

#[test]
fn junit_fails_the_cases_that_fail_the_command() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    save_results(
        folder,
        json!([
            { "id": "A-1", "verdict": "pass", "file": "a.yaml", "wall_ms": 12.0 },
            { "id": "A-2", "verdict": "fail", "message": "one\ntwo", "invariants": ["INV-1"], "replay": "again" },
            { "id": "A-3", "verdict": "inconclusive", "message": "no answer" },
            { "id": "A-4", "verdict": "skip", "message": "not offered" },
            { "id": "A-5", "verdict": "expected-fail", "message": "known" },
            { "id": "A-6", "verdict": "fail", "level": "should", "message": "slow" },
        ]),
    );
    sessim(folder, "merge result.json --junit out/lax.xml").assert().code(1);
    insta::assert_snapshot!("junit", fs::read_to_string(folder.join("out/lax.xml")).unwrap());
    sessim(folder, "merge result.json --junit strict.xml --strict").assert().code(1);
    assert_eq!(fs::read_to_string(folder.join("strict.xml")).unwrap().matches("<failure").count(), 2);
}

#[test]
fn an_exploration_without_failures_is_one_passing_case() {
    let folder = tempdir().unwrap();
    sessim(folder.path(), "explore --seeds 1 --workload own --junit j.xml").assert().success();
    assert!(
        fs::read_to_string(folder.path().join("j.xml")).unwrap().contains(r#"<testcase name="exploration""#)
    );
}

#[test]
fn a_providers_text_stays_text_in_every_output() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let text = ACTIVE_TEXT;
    save_results(
        folder,
        json!([{ "id": text, "verdict": "fail", "message": text, "file": text, "level": "must", "variant": text,
            "invariants": [text], "details": [[text, text]], "events": [text], "replay": text },
            { "id": text, "verdict": "skip", "message": text, "level": "must", "unchecked": [text] }]),
    );
    // The same text from a process, in a step's failure and in the line that it quotes.
    let quoted = json!(text).to_string().replace('\u{9b}', r"\x9b").replace('\u{ffff}', r"\uffff");
    let steps = format!(
        "  - start: puppet\n  - send: {{ from: puppet, stream: stderr, text: {quoted} }}\n  \
         - expect: {{ process: puppet, is: {{ {quoted}: 1 }} }} # \u{85}\u{202e}\n"
    );
    fs::write(folder.join("\u{1b}[1m.yaml"), format!("format: 1\nid: X\nsteps:\n{steps}")).unwrap();
    for command in ["merge result.json", "run ."] {
        let run = sessim(folder, command).args(["--junit", "j.xml", "--report", "r.html"]).assert().code(1);
        let terminal = String::from_utf8(run.get_output().stdout.clone()).unwrap();
        let [junit, html] = ["j.xml", "r.html"].map(|name| fs::read_to_string(folder.join(name)).unwrap());
        assert_inert(&terminal);
        assert_inert(&junit);
        assert!(terminal.contains("</script> ]]> <b>&amp; \\"), "{terminal}");
        assert!(junit.contains("&lt;/script&gt; ]]&gt; &lt;b&gt;&amp;amp; \\"), "{junit}");
        assert!(!junit.contains("]]>") && !junit.contains('\u{ffff}'));
        assert!(html.contains(r"\u003c/script> ]]> \u003cb>"));
        assert_eq!(html.matches("</script").count(), html.matches("<script").count());
    }
}

#[test]
fn a_result_with_an_unknown_level_is_refused() {
    let folder = tempdir().unwrap();
    save_results(folder.path(), json!([{ "id": "A-1", "verdict": "fail", "level": ACTIVE_TEXT }]));
    let run = sessim(folder.path(), "merge result.json").assert().code(2);
    let said = String::from_utf8_lossy(&run.get_output().stderr);
    assert_inert(&said);
    assert!(said.contains("result.json:1:") && said.contains("expected `must` or `should`"), "{said}");
}

#[test]
fn an_output_that_cannot_be_written_loses_no_other() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    for (verdict, status) in [("pass", 3), ("fail", 1)] {
        save_results(folder, json!([{ "id": "A-1", "verdict": verdict }]));
        let args = format!("merge result.json --json --junit result.json/j.xml --report {verdict}.html");
        let output = sessim(folder, &args).assert().code(status).get_output().clone();
        assert!(String::from_utf8_lossy(&output.stderr).contains("error: cannot write result.json/j.xml"));
        assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["results"][0]["id"], "A-1");
        assert!(folder.join(format!("{verdict}.html")).is_file());
    }
}

#[test]
fn a_report_does_not_take_the_place_of_an_input() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("bug.yaml"), "mine").unwrap();
    sessim(folder.path(), "run --report bug.yaml").assert().code(2);
    assert_eq!(fs::read_to_string(folder.path().join("bug.yaml")).unwrap(), "mine");
}

#[cfg(target_os = "linux")]
#[test]
fn a_report_does_not_keep_every_trace_in_memory() {
    use crate::support::{scenario, write};
    use std::io::Read;
    use std::process::{Command, Stdio};
    const FAILURES: usize = 400;
    /// A trace of these takes about 200, and its timeline 3.
    const KIB_FOR_EACH_MAX: usize = 60;
    let folder = tempdir().unwrap();
    (0..FAILURES)
        .for_each(|id| write(folder.path(), &format!("{id}.yaml"), &scenario(&format!("A-{id}"), false)));
    let peak_kib = |flags: &[&str]| -> usize {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sessim"));
        command.current_dir(&folder).args(["run", ".", "--json", "--jobs", "1"]).args(flags);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        // The JSON comes last, and is more than a pipe holds, so the process waits with its work done.
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        child.wait_with_output().unwrap();
        status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    };
    let (without, with) = (peak_kib(&[]), peak_kib(&["--report", "r.html"]));
    assert!(with < without + FAILURES * KIB_FOR_EACH_MAX, "{with} KiB with a report, {without} without");
}
