//! The built-in checks: our fakes pass them, each can fail, and they cover what they should.

use std::path::Path;

use tempfile::TempDir;

use super::{Checked, check};
use crate::support::{json, list, text};

const PROTOCOLS: [&str; 6] = ["acp", "claude", "code-mode", "codex", "opencode", "opencode2"];

fn check_fake(protocol: &str, args: &str) -> Checked {
    let fake = if protocol == "code-mode" { "cell-host".to_owned() } else { format!("fake {protocol}") };
    check(
        TempDir::new().unwrap().path(),
        &format!("{protocol} {args}"),
        &format!("exec \"$0\" {fake} \"$@\""),
    )
}

/// All at once, since checks spend most of their time waiting.
fn for_each_protocol(test: fn(&str)) {
    std::thread::scope(|scope| {
        for protocol in PROTOCOLS {
            scope.spawn(move || test(protocol));
        }
    });
}

#[test]
fn every_fake_passes_every_check() {
    for_each_protocol(|protocol| check_fake(protocol, "--strict --timeout 60s --jobs 2").all_pass());
}

#[test]
fn every_check_fails_under_its_fault() {
    for_each_protocol(|protocol| {
        // One of Codex's faults stalls the launch, for which its profile would wait 30 s more.
        let profile = if protocol == "codex" { "--profile none" } else { "" };
        let run = |more: &str| check_fake(protocol, &format!("--strict --with-faults {profile} {more}"));
        let checked = run("--timeout 3s --jobs 6");
        // On a busy machine a check may run out of time before its fault. That is no verdict on it.
        let unsure =
            list(&checked.report["results"]).iter().filter(|result| result["verdict"] == "inconclusive");
        match unsure.map(|result| format!(" --only {}", text(&result["id"]))).collect::<String>() {
            again if again.is_empty() || checked.report["failed"] != 0 => checked.all_pass(),
            again => run(&format!("--timeout 20s --jobs 4{again}")).all_pass(),
        }
    });
}

#[test]
fn the_checks_cover_the_acp_kit_and_every_protocol() {
    // The mandatory and capability requirements of acp-tck for version 1, by area.
    const KIT: &str = "ADDDIRS 1, ARCHIVE 1 2 3 4 5 6, AUTH 2 3 4 6 7, CANCEL 1 2, CLIENTCAP 1 2 3 4 5 6 7 8 9, \
        CLOSE 1 2, CONFIG 1 2 3, CURSOR 1 2 3, DELETE 1 3, EXT 1, INIT 1 2 3, JSONRPC 1 2 3 6 7, LIST 1 2 4, \
        LOAD 1 2, MODES 1 2, OPTIONS 1 2 3 4 5 6 11, PLAN 3 4, PROMPT 1 2 3 4, PROMPTCAP 1 2 3, RESUME 1 2, \
        SCHEMA 1, SESSION 1 2 3, SUBAGENT 1 2 3 4 5 6 7 8 9 15 16 17 19, SUGGEST 1 2 3, SYSPROMPT 1 2 3, TRANSPORT 1 2";
    let listed = json(Path::new("."), "list checks", 0);
    let checks = list(&listed["items"]);
    let covered: Vec<&str> =
        checks.iter().filter_map(|check| check["covers"].as_array()).flatten().map(text).collect();
    for (area, numbers) in KIT.split(", ").filter_map(|area| area.split_once(' ')) {
        for id in numbers.split(' ').map(|number| format!("ACP-{area}-{number:0>3}")) {
            assert!(covered.contains(&id.as_str()), "{id}");
        }
    }
    for protocol in PROTOCOLS {
        let own =
            checks.iter().filter(|check| text(&check["file"]).starts_with(&format!("checks/{protocol}/")));
        assert!(own.count() >= if protocol == "acp" { 50 } else { 15 }, "{protocol}");
    }
}

#[test]
fn every_must_rests_on_a_specification_or_on_the_providers_own_documents() {
    let listed = json(Path::new("."), "list checks", 0);
    let is_unfounded = |check: &&serde_json::Value| {
        let reason = text(&check["rests_on"]).to_lowercase();
        !check["source"].is_string()
            || ["draft", "unstable", "hosts", "clients that"].iter().any(|word| reason.contains(word))
    };
    let musts = list(&listed["items"])
        .iter()
        .filter(|check| check["protocol"].is_string() && check["level"] == "must");
    assert!(musts.clone().count() > 100);
    let unfounded = Vec::from_iter(musts.filter(is_unfounded).map(|check| text(&check["id"])));
    assert!(
        unfounded.is_empty(),
        "`rests-on` must start with one of the `sources` in protocol.yaml: {unfounded:?}"
    );
}
