//! `merge` adds up only what belongs together, and each result once.

use crate::support::{json, list, read, scenario, sessim, text, write};
use serde_json::json;
use std::path::Path;
use tempfile::tempdir;

fn save(folder: &Path, name: &str, args: &str) {
    write(folder, name, &json(folder, args, 0).to_string());
}

#[track_caller]
fn refuses(folder: &Path, files: &str, cause: &str) {
    let report = json(folder, &format!("merge {files}"), 2);
    assert!(text(&report["errors"][0]).contains(cause), "{report}");
}

#[test]
fn shards_of_different_explorations_are_refused() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    save(folder, "1.json", "explore --shard 1/2 --seeds 2 --workload cells");
    for (flags, cause) in [
        ("--shard 2/2 --seeds 3 --workload cells", "--seeds differs"),
        ("--shard 2/2 --seeds 2 --workload runs", "--workload differs"),
        ("--shard 2/2 --seeds 2 --workload cells --seed 9", "--seed differs"),
        ("--shard 2/3 --seeds 2 --workload cells", "the number of shards differs"),
    ] {
        save(folder, "2.json", &format!("explore {flags}"));
        refuses(folder, "1.json 2.json", cause);
    }
}

#[test]
fn a_missing_shard_is_no_pass_until_it_is_added() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    for shard in 1..=3 {
        save(
            folder,
            &format!("{shard}.json"),
            &format!("explore --shard {shard}/3 --seeds 3 --workload cells"),
        );
    }
    let partial = json(folder, "merge 1.json 3.json --junit j.xml", 3);
    assert_eq!(partial["doubts"], json!(["shards are missing: 2/3"]));
    assert!(read(folder, "j.xml").contains(r#"<error message="shards are missing: 2/3""#));
    write(folder, "partial.json", &partial.to_string());
    assert_eq!(json(folder, "merge partial.json 2.json", 0)["runs"], 3);
}

#[test]
fn nothing_is_counted_twice() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    write(folder, "a.yaml", &scenario("A", true));
    write(folder, "b.yaml", &scenario("B", true));
    save(folder, "a.json", "run a.yaml");
    save(folder, "b.json", "run b.yaml");
    save(folder, "seeded.json", "run a.yaml --seed 5");
    save(folder, "both.json", "merge a.json b.json");
    write(folder, "copy.json", &read(folder, "a.json"));
    for files in ["a.json a.json", "a.json copy.json", "both.json a.json"] {
        refuses(folder, files, "is given twice");
    }
    assert_eq!(json(folder, "merge a.json b.json seeded.json", 0)["passed"], 3);

    for first in 1..=3 {
        save(folder, &format!("{first}.json"), &format!("explore --seed {first} --seeds 2 --workload cells"));
    }
    refuses(folder, "1.json 2.json", "seed 2 is given twice");
    assert_eq!(json(folder, "merge 1.json 3.json", 0)["runs"], 4);
}

#[test]
fn the_whole_was_isolated_only_if_every_part_was() {
    let folder = tempdir().unwrap();
    for isolation in ["namespace", "none"] {
        let report = json!({ "format": 1, "passed": 1, "failed": 0, "skipped": 0, "inconclusive": 0, "runs": 1,
            "simulated_ms": 0, "wall_ms": 1, "isolation": isolation,
            "results": [{ "id": isolation, "verdict": "pass" }] });
        write(folder.path(), &format!("{isolation}.json"), &report.to_string());
    }
    for files in ["namespace.json none.json", "none.json namespace.json"] {
        let merged = json(folder.path(), &format!("merge {files}"), 0);
        assert_eq!((text(&merged["isolation"]), list(&merged["results"]).len()), ("none", 2));
        let said = sessim(folder.path(), &format!("merge {files}")).output().unwrap().stdout;
        assert!(String::from_utf8(said).unwrap().contains("without network isolation"));
    }
}
