use crate::support::{json, list, sessim, text};
use std::fs;
use tempfile::tempdir;

const ONE_OF_EACH_AREA: &str = "--only FRAME-2 --only CRED-5 --only CELL-2 --only QUEUE-4 --only OWN-6";

#[test]
fn a_seed_fixes_the_digests_whatever_the_number_of_jobs() {
    let folder = tempdir().unwrap();
    let digests = |flags: &str| -> Vec<String> {
        let report = json(folder.path(), &format!("run {ONE_OF_EACH_AREA} {flags}"), 0);
        list(&report["results"]).iter().map(|result| text(&result["digest"]).to_owned()).collect()
    };
    let first = digests("--seed 5 --jobs 1");
    assert_eq!(first.len(), 5);
    assert_eq!(first, digests("--seed 5 --jobs 2"));
    assert!(first.iter().zip(digests("--seed 6")).all(|(a, b)| *a != b));
}

#[test]
fn a_failure_gives_the_command_that_replays_it() {
    let folder = tempdir().unwrap();
    let report = json(folder.path(), "run --only OWN-6 --defect unbind-by-pty-id --seed 3 --seeds 2", 1);
    let failure = &report["results"][0];
    assert!(text(&failure["at"]).starts_with("scenarios/ownership/OWN-6"), "{failure}");
    assert!(!list(&failure["events"]).is_empty());
    let again = json(folder.path(), text(&failure["replay"]).strip_prefix("sessim ").unwrap(), 1);
    assert_eq!(again["results"][0]["digest"], failure["digest"]);
}

#[test]
fn holds_and_kills_reach_real_processes() {
    let folder = tempdir().unwrap();
    let report = json(folder.path(), "run --world os --only OWN-6 --only CELL-10 --only OWN-20", 0);
    let verdicts: Vec<&str> =
        list(&report["results"]).iter().map(|result| text(&result["verdict"])).collect();
    assert_eq!(verdicts, ["pass", "pass", "skip"]);
    assert!(text(&report["results"][2]["message"]).contains("chooses a pid"));
    assert!(list(&report["results"][0]["unchecked"]).contains(&"INV-3".into()));
}

#[test]
fn bad_input_exits_with_2_and_names_the_cause() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("bad.yaml"), "format: 1\nid: X\nsteps:\n  - wiat: 1s\n").unwrap();
    for (args, cause) in [
        ("run bad.yaml", "bad.yaml:4:5"),
        ("run missing.yaml", "missing.yaml: cannot read it"),
        ("run --only OWN-600", "did you mean `OWN-"),
        ("run --defect identity-read-onse", "did you mean `identity-read-once`"),
        ("run --defect identity-read-once --world os", "only in the simulator"),
        ("run --only OWN-6 --variant how=kill", "no scenario has the variant"),
        ("explore --shard 5/4", "I from 1 to N"),
        ("explain INV-500", "has no word or id"),
        ("explain APPROVAL", "\n  provider/request: The provider asks"),
        ("merge bad.yaml", "bad.yaml:1: this is not a result"),
    ] {
        let output = sessim(folder.path(), args).assert().code(2).get_output().clone();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(stderr.contains(cause) && output.stdout.is_empty(), "{args}: {stderr}");
    }
}
