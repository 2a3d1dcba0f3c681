//! The exit status, the text, the JSON, the JUnit file, the page and `merge` say the same.

use crate::support::{json, list, read, scenario, sessim, shell, text, write};
use serde_json::Value;
use std::fs;
use std::path::Path;
use tempfile::tempdir;

const OUTPUTS: &str = "--json --junit j.xml --report r.html";

/// Runs `script` with `OUTPUTS` in place of `@`, over earlier reports of a pass. Gives the JSON.
#[track_caller]
fn in_every_form(folder: &Path, script: &str, status: i32, cause: &str) -> Value {
    write(folder, "green.yaml", &scenario("GREEN", true));
    sessim(folder, &format!("run green.yaml {OUTPUTS}")).assert().success();
    let output = shell(folder, &script.replace('@', OUTPUTS)).assert().code(status).get_output().clone();
    let (said, junit, page) =
        (String::from_utf8(output.stderr).unwrap(), read(folder, "j.xml"), read(folder, "r.html"));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["status"], status, "{script}");
    assert!(page.contains(&format!(r#""status":{status}"#)), "{script}");
    assert_eq!(junit.contains("<failure"), status == 1, "{junit}");
    assert_eq!(junit.contains("<error"), status > 1, "{junit}");
    for form in [&said, &junit, &page, &report.to_string()] {
        assert!(form.contains(cause) && !form.contains("GREEN"), "{script}: {form:.2000}");
    }
    fs::write(folder.join("result.json"), output.stdout).unwrap();
    assert_eq!(json(folder, "merge result.json", status)["status"], status);
    report
}

#[test]
fn a_command_that_judged_nothing_is_no_pass() {
    let folder = tempdir().unwrap();
    write(folder.path(), "plain.yaml", "capabilities: {}");
    for script in [
        "sessim run --world os --only OWN-20 @",
        "sessim check acp --only ACP-LIST-1 @ -- sessim fake acp --script plain.yaml",
    ] {
        assert_eq!(in_every_form(folder.path(), script, 3, "nothing was judged")["skipped"], 1);
    }
}

#[test]
fn a_command_that_ends_before_it_has_results_leaves_no_earlier_report() {
    let folder = tempdir().unwrap();
    write(folder.path(), "bad.yaml", "format: 1\nid: X\nsteps: [wiat: 1s]\n");
    for (script, status, cause) in [
        ("sessim check acp @ -- ./nothing-here", 3, "cannot start ./nothing-here"),
        ("sessim check acp --only ACP-NONE-1 @ -- sessim fake acp", 2, "ACP-NONE-1"),
        ("sessim check-host codex --only HOST-9999 @ -- echo {prompt}", 2, "HOST-9999"),
        ("sessim run bad.yaml @", 2, "wiat"),
        ("sessim explore --workload nonesuch @", 2, "nonesuch"),
        ("sessim merge absent.json @", 2, "absent.json"),
    ] {
        assert_eq!(in_every_form(folder.path(), script, status, cause)["incomplete"], true);
    }
}

#[test]
fn a_misspelt_flag_leaves_no_earlier_report() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    write(folder, "a.yaml", &scenario("GREEN", true));
    sessim(folder, "run a.yaml --junit j.xml --report r.html").assert().success();
    sessim(folder, "run a.yaml --sedes 2 --junit j.xml --report=r.html").assert().code(2);
    assert!(read(folder, "j.xml").contains("<error") && read(folder, "r.html").contains(r#""status":2"#));
}

#[test]
fn a_should_counts_in_a_merge_as_it_did_in_its_command() {
    let folder = tempdir().unwrap();
    let faults = "faults: { on: { reply-to: { method: initialize } }, do: { remove: /result/agentInfo } }";
    write(folder.path(), "faults.yaml", faults);
    write(folder.path(), "known.yaml", "format: 1\nfail: [ACP-INIT-3]");
    let flawed = "sessim wrap --faults faults.yaml -- sessim fake acp";
    for (flags, agent, status) in
        [("", flawed, 0), ("--strict", flawed, 1), ("--baseline known.yaml", "sessim fake acp", 1)]
    {
        let script = format!("sessim check acp --only ACP-INIT-3 {flags} @ -- {agent}");
        in_every_form(folder.path(), &script, status, "ACP-INIT-3");
    }
}

#[test]
fn an_output_that_cannot_be_written_shows_in_the_others() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    write(folder, "a.yaml", &scenario("A", true));
    let report = json(folder, "run a.yaml --junit j.xml --report a.yaml/r.html", 3);
    assert!(text(&report["errors"][0]).contains("a.yaml/r.html") && read(folder, "j.xml").contains("<error"));
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_in_the_simulator_keeps_the_results_so_far() {
    use rustix::process::{Pid, Signal, kill_process};
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};
    let folder = tempdir().unwrap();
    let folder = folder.path();
    // The first fails under its first seed, and the second would pass for hours.
    write(folder, "a.yaml", &scenario("A", false));
    write(folder, "b.yaml", &scenario("B", true));
    let mut command = Command::new(env!("CARGO_BIN_EXE_sessim"));
    command.current_dir(folder).args(format!("run . --seeds 100000000 --jobs 1 {OUTPUTS}").split(' '));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines();
    assert_eq!(said.next().unwrap().unwrap(), "FAIL A");
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let report: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    let verdicts = Vec::from_iter(list(&report["results"]).iter().map(|result| text(&result["verdict"])));
    assert_eq!(verdicts, ["fail", "inconclusive"]);
    assert!(read(folder, "j.xml").contains(r#"failures="1" errors="1""#));
}

#[test]
fn junit_tells_apart_the_programs_that_were_checked() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    for name in ["one", "two"] {
        write(folder, &format!("{name}.sh"), "exec sessim fake acp");
        let check = format!("sessim check acp --only ACP-TURN-1 --junit {name}.xml --json -- sh {name}.sh");
        shell(folder, &format!("{check} > {name}.json")).assert().success();
    }
    sessim(folder, "merge one.json two.json --junit both.xml").assert().success();
    for name in ["one", "two"] {
        let case = format!(r#"name="ACP-TURN-1" classname="sessim.check.acp.sh.{name}.sh""#);
        assert!(read(folder, &format!("{name}.xml")).contains(&case));
        assert!(read(folder, "both.xml").contains(&case));
    }
}

#[test]
fn a_plain_exchange_that_fails_alone_leaves_nothing_in_doubt() {
    let folder = tempdir().unwrap();
    let script = "sessim check-host claude --only HOST-1 @ -- sh -c 'claude -p \"$0\" > /dev/null' {prompt}";
    assert!(in_every_form(folder.path(), script, 1, "HOST-1")["doubts"].is_null());
}
