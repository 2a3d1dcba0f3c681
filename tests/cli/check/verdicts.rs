//! What a verdict says, and how levels and baselines turn verdicts into an exit status.

use std::process::Command;

use tempfile::TempDir;

use super::{Checked, FAKE, SESSIM, check};
use crate::support::{list, text};

#[test]
fn a_failure_quotes_the_exchange_and_says_what_it_costs() {
    let folder = TempDir::new().unwrap();
    let checked =
        check(folder.path(), "acp --only ACP-WIRE-1", &format!("printf 'hello \\033[2J\\n'; {FAKE}"));
    checked.exits(1).has("ACP-WIRE-1", "fail", "not JSON");
    assert!(
        list(&checked.result("ACP-WIRE-1")["exchange"]).iter().any(|line| line["text"] == "hello \u{1b}[2J")
    );
    for part in
        ["harm: A host drops the line", "rests on: ACP v1", "hello \\u{1b}[2J", "--only ACP-WIRE-1 -- sh"]
    {
        assert!(checked.stderr.contains(part), "{part}\n{}", checked.stderr);
    }
}

#[test]
fn a_command_that_cannot_start_gets_one_error() {
    let folder = TempDir::new().unwrap();
    let checked = check(folder.path(), "acp", "echo 'no settings in' $HOME >&2; exit 7");
    assert!(list(&checked.exits(3).report["results"]).is_empty());
    assert_eq!(checked.stderr.matches("error:").count(), 1, "{}", checked.stderr);
    for part in ["exit code 7", "stderr: no settings in /", "throwaway HOME"] {
        assert!(checked.stderr.contains(part), "{}", checked.stderr);
    }
    let missing = Command::new(SESSIM).args(["check", "codex", "--", "./nothing-here"]).output().unwrap();
    assert!(Checked::of(missing).exits(3).stderr.contains("cannot start ./nothing-here"));
}

#[test]
fn what_cannot_be_told_is_no_pass() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("plain.yaml"), "capabilities: {}").unwrap();
    let agent = "unset ANTHROPIC_BASE_URL; exec \"$0\" fake acp --script plain.yaml";
    check(folder.path(), "acp --only ACP-LIST-1 --only ACP-CANCEL-1 --only ACP-INIT-1", agent)
        .exits(3)
        .has("ACP-INIT-1", "pass", "")
        .has("ACP-LIST-1", "skip", "sessionCapabilities.list")
        .has("ACP-CANCEL-1", "inconclusive", "never asked");
}

#[test]
fn a_should_counts_only_when_strict_and_a_baseline_allows_no_surprise() {
    let folder = TempDir::new().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write(
        "faults.yaml",
        "faults: { on: { reply-to: { method: initialize } }, do: { remove: /result/agentInfo } }",
    );
    write("plain.yaml", "capabilities: {}");
    let flawed = "exec \"$0\" wrap --faults faults.yaml -- \"$0\" fake acp --script plain.yaml";
    let run = |args: &str, agent| {
        check(folder.path(), &format!("acp --only ACP-INIT-3 --only ACP-CLOSE-1 {args}"), agent)
    };

    run("--write-baseline known.yaml", flawed).exits(0).has("ACP-INIT-3", "fail", "agentInfo");
    run("--strict", flawed).exits(1);
    let known = std::fs::read_to_string(folder.path().join("known.yaml")).unwrap();
    write("known.yaml", &format!("\u{feff}\r\n{}", known.replace('\n', "\r\n\r\n")));
    run("--strict --baseline known.yaml", flawed).exits(0).has("ACP-INIT-3", "expected-fail", "agentInfo");
    run("--baseline known.yaml", FAKE).exits(1).has("ACP-INIT-3", "fail", "it passes").has(
        "ACP-CLOSE-1",
        "fail",
        "it passes",
    );
    write("known.yaml", "format: 1\nfail: [ACP-INIT-3]");
    run("--baseline known.yaml", flawed).exits(1).has("ACP-CLOSE-1", "fail", "it is skipped");
    write("known.yaml", "format: 1\nskip: [ACP-CLOSE-1]");
    run("--baseline known.yaml", flawed).exits(1).has("ACP-INIT-3", "fail", "agentInfo");
    write("known.yaml", "format: 1\nflaky: [ACP-INIT-3]\nskip: [ACP-CLOSE-1]");
    run("--strict --baseline known.yaml --write-baseline known.yaml", flawed).exits(0);
    run("--baseline known.yaml", FAKE).has("ACP-INIT-3", "pass", "");
    write("known.yaml", "format: 1\nfail:\n  ACP-INIT-33: x");
    assert!(
        run("--baseline known.yaml", flawed)
            .exits(2)
            .stderr
            .contains("known.yaml:3: no check has the id ACP-INIT-33")
    );
}

#[test]
fn a_should_that_differs_from_its_baseline_fails_in_every_form_of_the_report() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("known.yaml"), "format: 1\nfail: [ACP-INIT-3]").unwrap();
    let checked = check(folder.path(), "acp --only ACP-INIT-3 --baseline known.yaml --junit out.xml", FAKE);
    assert_eq!(checked.exits(1).result("ACP-INIT-3")["level"], "should");
    assert!(std::fs::read_to_string(folder.path().join("out.xml")).unwrap().contains("<failure"));
    let saved = folder.path().join("result.json");
    std::fs::write(&saved, checked.report.to_string()).unwrap();
    Checked::of(std::process::Command::new(super::SESSIM).arg("merge").arg(saved).output().unwrap()).exits(1);
}

#[test]
fn a_rule_about_tools_is_not_passed_without_a_tool_call() {
    let ids = ["TOOL-1", "TOOL-2", "TOOL-3", "CLIENT-1", "CLIENT-2", "CLIENT-6", "CLIENT-7", "CLIENT-10"];
    let only = String::from_iter(ids.map(|id| format!(" --only ACP-{id}")));
    // With no model to ask, the fake only says OK.
    let agent = format!("unset ANTHROPIC_BASE_URL; {FAKE}");
    let checked = check(TempDir::new().unwrap().path(), &format!("acp{only}"), &agent);
    for id in ids {
        checked.exits(3).has(&format!("ACP-{id}"), "skip", "no tool call");
    }
}

#[test]
fn a_failure_that_a_fresh_launch_does_not_repeat_leaves_a_note() {
    let folder = TempDir::new().unwrap();
    // Each of the two checks lists the sessions once, and the second list of a launch is spoilt.
    let faults =
        "faults: { on: { reply-to: { method: session/list } }, nth: 2, do: { remove: /result/sessions } }";
    std::fs::write(folder.path().join("faults.yaml"), faults).unwrap();
    let agent = "exec \"$0\" wrap --faults faults.yaml -- \"$0\" fake acp";
    let checked = check(folder.path(), "acp --only ACP-LIST-1 --only ACP-LIST-2 --junit out.xml", agent);
    checked.exits(0).has("ACP-LIST-2", "pass", "");
    let (result, note) = (checked.result("ACP-LIST-2"), "it failed after ACP-LIST-1 on the same launch");
    let junit = std::fs::read_to_string(folder.path().join("out.xml")).unwrap();
    for form in [&result["notes"].to_string(), &checked.stderr, &junit] {
        assert!(form.contains(note), "{form}");
    }
    assert!(result["replay"].to_string().contains("--only ACP-LIST-1 --only ACP-LIST-2"));
}

#[test]
fn a_skip_has_its_exchange() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("plain.yaml"), "capabilities: {}").unwrap();
    let agent = format!("{FAKE} --script plain.yaml");
    let checked = check(folder.path(), "acp --only ACP-LIST-1 --only ACP-INIT-1", &agent);
    assert!(
        checked.has("ACP-LIST-1", "skip", "").result("ACP-LIST-1")["exchange"]
            .to_string()
            .contains("agentCapabilities")
    );
    assert!(checked.result("ACP-INIT-1")["exchange"].is_null());
}

#[test]
fn a_report_shows_the_models_side() {
    let folder = TempDir::new().unwrap();
    let checked = check(folder.path(), "acp --only ACP-SESSION-7 --exchanges", FAKE);
    let lines =
        list(&checked.result("ACP-SESSION-7")["exchange"]).iter().filter(|line| line["from"] == "model");
    let said = String::from_iter(lines.map(|line| text(&line["text"])));
    for part in ["called \"", "ls . /", "given the result", "only-here", "said \"Done\""] {
        assert!(said.contains(part), "{part}\n{said}");
    }

    let lost = "python3 -c 'import os, urllib.request as r; r.urlopen(os.environ[\"OPENAI_BASE_URL\"] + \"/guess\", b\"{}\")' 2>&-";
    let checked =
        check(folder.path(), "acp --only ACP-TURN-1", &format!("{lost}; unset ANTHROPIC_BASE_URL; {FAKE}"));
    assert!(checked.stderr.contains("the fake model answered 404 to POST /v1/guess"), "{}", checked.stderr);
}
