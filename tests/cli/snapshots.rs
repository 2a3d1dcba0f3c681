//! Transcripts on disk, which `sessim run` shares with insta.

use crate::support::json;
use std::fs;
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
    crate::support::sessim(folder, "run scenarios").env_remove("CI").assert().code(1);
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
