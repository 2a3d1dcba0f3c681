//! Every replay command, run by a shell as it was printed, fails as its result did.

use crate::support::{list, read, scenario, shell, text, write};
use serde_json::Value;
use std::path::Path;
use tempfile::tempdir;

fn failures(folder: &Path, command: &str) -> Vec<Value> {
    let command = match command.split_once(" -- ") {
        Some((ours, theirs)) => format!("{ours} --json -- {theirs}"),
        None => format!("{command} --json"),
    };
    let report: Value =
        serde_json::from_slice(&shell(folder, &command).assert().code(1).get_output().stdout).unwrap();
    list(&report["results"]).iter().filter(|result| result["verdict"] == "fail").cloned().collect()
}

/// Gives the replay command of the first failure.
#[track_caller]
fn replays(folder: &Path, command: &str) -> String {
    let failed = failures(folder, command);
    for failure in &failed {
        let again = failures(folder, text(&failure["replay"]));
        let same = again.iter().find(|result| result["id"] == failure["id"]).unwrap();
        for key in ["digest", "variant", "invariants", "surprise"] {
            assert_eq!(same[key], failure[key], "{key} of {}", failure["replay"]);
        }
    }
    text(&failed[0]["replay"]).to_owned()
}

#[test]
fn a_scenario_finds_its_base_again() {
    let folder = tempdir().unwrap();
    write(folder.path(), "bases/base.yaml", &scenario("BASE", true));
    for key in ["like", "after"] {
        write(folder.path(), "mine/child.yaml", &format!("{}{key}: BASE\n", scenario("CHILD", false)));
        replays(folder.path(), "sessim run bases mine");
    }
}

#[test]
fn a_run_keeps_its_flags_and_drops_its_outputs() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    write(folder, "a.yaml", &scenario("A", false));
    let replay =
        replays(folder, "sessim run . --seeds 3 --watchdog 7m --recheck --junit j.xml --report r.html");
    assert_eq!(replay, "sessim run ./a.yaml --recheck --watchdog 7m --seed 1");
    assert!(read(folder, "j.xml").contains(&replay));
}

#[test]
fn a_real_provider_keeps_its_profile() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    write(folder, "profile.yaml", "format: 1\nlike: codex\nenv: { BROKEN: \"1\" }\n");
    write(folder, "codex.sh", "[ -z \"$BROKEN\" ] && exec sessim fake codex \"$@\"\n");
    let provider = format!("--provider 'codex=sh {}/codex.sh'", folder.display());
    let command = format!(
        "sessim run --only SESSION-1 --world os {provider} --profile profile.yaml --require-isolation"
    );
    let replay = text(&failures(folder, &command)[0]["replay"]).to_owned();
    assert!(replay.contains("--require-isolation"), "{replay}");
    assert_eq!(failures(folder, &replay)[0]["id"], "SESSION-1");
}

#[test]
fn any_file_name_survives_the_shell_and_the_report() {
    let folder = tempdir().unwrap();
    for (number, name) in ["it's $HOME", "-dash", "tab\there", "\u{1b}[1m", "é 𝄞"].iter().enumerate() {
        write(folder.path(), &format!("{name}.yaml"), &scenario(&format!("A-{number}"), false));
    }
    replays(folder.path(), "sessim run .");
    let said = shell(folder.path(), "sessim run .").output().unwrap().stdout;
    let said = String::from_utf8(said).unwrap();
    let printed = Vec::from_iter(said.lines().filter_map(|line| line.strip_prefix("  replay: ")));
    assert_eq!(printed.iter().map(|replay| failures(folder.path(), replay).len()).sum::<usize>(), 5);
}

#[test]
fn an_executable_that_is_not_on_path_is_named_by_its_own() {
    let folder = tempdir().unwrap();
    write(folder.path(), "a.yaml", &scenario("A", false));
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_sessim"), folder.path().join("my sessim")).unwrap();
    assert_eq!(replays(folder.path(), "'./my sessim' run a.yaml"), "'./my sessim' run a.yaml");
}

#[test]
fn an_exploration_replays_from_its_file() {
    let folder = tempdir().unwrap();
    let command = "sessim explore --defect dead-host-reused --workload cells --out 'found it' --watchdog 7m";
    assert!(replays(folder.path(), command).ends_with("--watchdog 7m"));
}

#[test]
fn a_surprise_keeps_its_baseline() {
    let folder = tempdir().unwrap();
    write(folder.path(), "known.yaml", "format: 1\nfail: [ACP-INIT-1]");
    replays(folder.path(), "sessim check acp --only ACP-INIT-1 --baseline known.yaml -- sessim fake acp");
}

#[test]
fn a_flaw_that_only_another_check_brings_out_keeps_that_check() {
    let folder = tempdir().unwrap();
    let faults = "faults: { on: { reply-to: { method: session/list } }, do: { patch: { result: { nextCursor: 7 } } } }";
    write(folder.path(), "faults.yaml", faults);
    let agent = "sessim wrap --faults faults.yaml -- sessim fake acp";
    let command = format!("sessim check acp --only ACP-LIST-1 --only ACP-WIRE-3 -- {agent}");
    assert!(replays(folder.path(), &command).contains("--only ACP-LIST-1 --only ACP-WIRE-3"));
}

#[test]
fn a_command_given_by_a_test_replays_as_that_test() {
    const NAME: &str = "replays::a_command_given_by_a_test_replays_as_that_test";
    if std::env::var_os("INNER_TEST").is_some() {
        sessim::command(sessim::runtime_subject(), ["run", "a.yaml"]);
        return;
    }
    let folder = tempdir().unwrap();
    write(folder.path(), "a.yaml", &scenario("A", false));
    let replay_printed_by = |command: &str| {
        let said = shell(folder.path(), command).env("INNER_TEST", "1").output().unwrap().stdout;
        let said = String::from_utf8(said).unwrap();
        said.lines().find_map(|line| line.strip_prefix("  replay: ")).expect(&said).to_owned()
    };
    let replay =
        replay_printed_by(&format!("'{}' --exact {NAME}", std::env::current_exe().unwrap().display()));
    assert_eq!(replay_printed_by(&replay), replay);
}

#[test]
fn a_scenario_that_the_result_cannot_name_gets_no_false_command() {
    let folder = tempdir().unwrap();
    write(folder.path(), "a.txt", &scenario("A", false));
    assert!(failures(folder.path(), "cat a.txt | sessim run /dev/stdin")[0]["replay"].is_null());
    shell(folder.path(), r#"cp a.txt "$(printf 'caf\351').yaml""#).assert().success();
    replays(folder.path(), "sessim run .");
    replays(folder.path(), "sessim run caf*");
}

#[test]
fn a_host_check_keeps_its_host_and_its_variables() {
    let folder = tempdir().unwrap();
    // It talks to the provider, and shows the reply unless it is told not to.
    write(folder.path(), "host.sh", r#"reply=$(claude -p "$1"); [ "$MODE" = "be quiet" ] || echo "$reply""#);
    replays(
        folder.path(),
        "sessim check-host claude --only HOST-1 --env 'MODE=be quiet' -- sh host.sh {prompt}",
    );
}
