//! Transcripts on disk, which `sessim run` shares with insta.

use crate::support::{json, list, read, scenario, sessim, write};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use tempfile::{TempDir, tempdir};

const SNAPSHOT: &str = "snapshots/a.snap";

fn write_story(folder: &Path, wait: &str, alive: bool) {
    let steps = format!(
        "[start: puppet, wait: {wait}, kill: puppet, expect: {{ process: puppet, is: {{ alive: {alive} }} }}]"
    );
    fs::write(folder.join("scenarios/a.yaml"), format!("format: 1\nid: A\nsteps: {steps}\n")).unwrap();
}

fn with_snapshot() -> TempDir {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("scenarios")).unwrap();
    write_story(folder.path(), "1s", false);
    json(folder.path(), "run scenarios --update-snapshots", 0);
    folder
}

#[test]
fn insta_reads_the_pending_snapshot_and_accepting_it_passes() {
    let folder = with_snapshot();
    let folder = folder.path();
    write_story(folder, "2s", false);
    sessim(folder, "run scenarios").env_remove("CI").assert().code(1);
    let pending = folder.join("snapshots/a.snap.new");
    let text = |path: &Path| insta::Snapshot::from_file(path).unwrap().as_text().unwrap().to_string();
    assert!(text(&folder.join(SNAPSHOT)).contains("- wait: 1s"));
    assert!(text(&pending).contains("- wait: 2s"));
    fs::rename(pending, folder.join(SNAPSHOT)).unwrap();
    json(folder, "run scenarios", 0);
}

#[test]
fn an_update_does_not_make_a_failed_expectation_pass() {
    let folder = with_snapshot();
    let before = fs::read(folder.path().join(SNAPSHOT)).unwrap();
    write_story(folder.path(), "2s", true);
    json(folder.path(), "run scenarios --update-snapshots", 1);
    assert_eq!(fs::read(folder.path().join(SNAPSHOT)).unwrap(), before);
}

#[test]
fn an_orphan_is_reported_and_kept() {
    let folder = with_snapshot();
    fs::rename(folder.path().join("scenarios/a.yaml"), folder.path().join("scenarios/b.yaml")).unwrap();
    assert_eq!(json(folder.path(), "run scenarios --update-snapshots", 0)["orphans"][0], SNAPSHOT);
    assert!(folder.path().join(SNAPSHOT).is_file());
}

fn spoil(folder: &Path, snapshot: &str) {
    write(folder, snapshot, &(read(folder, snapshot) + "one more event\n"));
}

#[test]
fn outside_a_scenarios_folder_the_snapshot_is_beside_its_scenario() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    write(folder, "stories/a.yaml", &scenario("A", true));
    json(folder, "run stories --update-snapshots", 0);
    spoil(folder, "stories/snapshots/a.snap");
    json(folder, "run stories/a.yaml", 1);
    let piped = sessim(folder, "run /dev/stdin --update-snapshots").write_stdin(scenario("A", true)).assert();
    assert!(String::from_utf8_lossy(&piped.code(2).get_output().stderr).contains("can have no snapshot"));
}

#[test]
fn a_snapshot_is_compared_through_a_link() {
    let folder = with_snapshot();
    let folder = folder.path();
    spoil(folder, SNAPSHOT);
    symlink("scenarios", folder.join("link")).unwrap();
    symlink("scenarios/a.yaml", folder.join("b.yaml")).unwrap();
    for path in ["link", "link/a.yaml", "b.yaml"] {
        json(folder, &format!("run {path}"), 1);
    }
}

#[test]
fn a_linked_folder_is_run_once_and_a_loop_does_no_harm() {
    let folder = with_snapshot();
    let folder = folder.path();
    write(folder, "shared/b.yaml", &scenario("B", false));
    for (target, link) in
        [("../shared", "scenarios/one"), ("../shared", "scenarios/two"), ("..", "scenarios/up")]
    {
        symlink(target, folder.join(link)).unwrap();
    }
    assert_eq!(list(&json(folder, "run scenarios", 1)["results"]).len(), 2);
}

#[test]
fn files_that_differ_only_in_their_ending_have_a_snapshot_each() {
    let folder = with_snapshot();
    let (folder, before) = (folder.path(), read(folder.path(), SNAPSHOT));
    write(folder, "scenarios/a.yml", &scenario("B", true));
    json(folder, "run scenarios --update-snapshots", 0);
    assert_eq!(read(folder, SNAPSHOT), before);
    assert!(json(folder, "run scenarios", 0)["orphans"].is_null());
    spoil(folder, "snapshots/a.yml.snap");
    assert_eq!(json(folder, "run scenarios", 1)["failed"], 1);
}

#[test]
fn the_environment_means_what_it_does_to_insta() {
    for (ci, update, status, is_pending) in [
        ("", "no", 1, false),
        ("false", "", 1, true),
        ("true", "", 1, false),
        ("true", "new", 1, true),
        ("", "unseen", 1, true),
        ("", "always", 0, false),
        ("", "alwyas", 2, false),
    ] {
        let folder = with_snapshot();
        spoil(folder.path(), SNAPSHOT);
        sessim(folder.path(), "run scenarios")
            .envs([("CI", ci), ("INSTA_UPDATE", update)])
            .assert()
            .code(status);
        assert_eq!(folder.path().join("snapshots/a.snap.new").exists(), is_pending, "{ci} {update}");
    }
}

#[test]
fn cargo_insta_is_told_that_a_snapshot_is_in_use_even_if_its_scenario_fails() {
    let folder = with_snapshot();
    let folder = &folder.path().canonicalize().unwrap();
    write_story(folder, "1s", true);
    sessim(folder, "run scenarios").env("INSTA_SNAPSHOT_REFERENCES_FILE", "references").assert().code(1);
    assert_eq!(Path::new(read(folder, "references").trim_end()), folder.join(SNAPSHOT));
}
