use crate::support::{json, read, sessim, text};
use serde_json::Value;
use sessim::world::World;
use sessim::{Program, Subject};
use std::fs;
use std::process::{Command, ExitCode, Stdio};
use tempfile::tempdir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

#[test]
fn a_shrunk_file_fails_with_the_defect_and_passes_without() {
    let folder = tempdir().unwrap();
    let report = json(folder.path(), "explore --defect dead-host-reused --workload cells --out found", 1);
    let (failure, file) = (&report["results"][0], text(&report["results"][0]["file"]));
    let written = fs::read_to_string(folder.path().join(file)).unwrap();
    assert!(written.starts_with("# "), "{written}");
    assert_eq!(failure["steps"], written.matches("\n  - ").count());
    assert!(failure["steps"].as_u64() <= Some(8), "{written}");
    let again = json(folder.path(), &format!("run {file} --defect dead-host-reused"), 1);
    assert_eq!(again["results"][0]["digest"], failure["digest"]);
    json(folder.path(), &format!("run {file}"), 0);
}

/// Panics at a `use` that follows no `open`. With its defect, an `open` does not help.
async fn fragile(world: World) -> i32 {
    let (mut lines, mut is_open) = (BufReader::new(world.stdin()).lines(), false);
    while let Ok(Some(line)) = lines.next_line().await {
        let request: Value = serde_json::from_str(&line).unwrap();
        is_open |= request["method"] == "open" && !world.planted("open-ignored");
        assert!(is_open || request["method"] != "use");
        let reply = format!("{}\n", serde_json::json!({ "id": request["id"], "result": {} }));
        world.stdout().write_all(reply.as_bytes()).await.unwrap();
    }
    0
}

#[test]
fn a_shrunk_file_keeps_the_steps_by_which_it_passes_without_the_defect() {
    let subject = ["open", "look", "use"]
        .iter()
        .fold(Subject::new(Program::new("fragile", fragile)), |it, method| it.request(method, ""))
        .defect("open-ignored", "", &[])
        .workload("uses", |plan| plan.steps(["open", "look", "use"].map(|it| serde_json::json!({ it: {} }))));
    let out = tempdir().unwrap();
    let args = ["explore", "--defect", "open-ignored", "--seeds", "1", "--out", out.path().to_str().unwrap()];
    assert_eq!(sessim::command(subject, args), ExitCode::from(1));
    let shrunk = fs::read_to_string(fs::read_dir(&out).unwrap().next().unwrap().unwrap().path()).unwrap();
    assert!(shrunk.ends_with("steps:\n  - open: {}\n  - use: {}\n"), "{shrunk}");
}

#[test]
fn a_shrunk_file_has_no_setting_that_its_seed_did_not_have() {
    let folder = tempdir().unwrap();
    let report =
        json(folder.path(), "explore --defect frame-limit-counts-chars --workload sessions --out found", 1);
    let failure = &report["results"][0];
    let shown =
        sessim(folder.path(), &format!("explore --workload sessions --show --seed {}", failure["seed"]))
            .output()
            .unwrap();
    let limit = |file: &str| {
        let (_, rest) = file.split_once("frame_limit: ").unwrap();
        rest.split([',', ' ']).next().unwrap().to_owned()
    };
    let shrunk = read(folder.path(), text(&failure["file"]));
    assert_eq!(limit(&shrunk), limit(&String::from_utf8_lossy(&shown.stdout)));
}

#[test]
fn a_written_scenario_is_varied_until_a_bug_shows_that_it_does_not_describe() {
    let folder = tempdir().unwrap();
    let scenario = "
format: 1
id: two-cells
steps:
  - request: { method: cell-execute, params: { session: s, source: '' }, as: first }
  - expect: { result: first, ok: $any }
  - cell-execute: { session: s, source: '' }
";
    fs::write(folder.path().join("s.yaml"), scenario).unwrap();
    json(folder.path(), "run s.yaml", 0);
    let sound = json(folder.path(), "explore --from s.yaml --seeds 40", 0);
    assert!(sound["exploration"]["runs_with_faults"].as_u64() > Some(0), "{sound}");

    json(folder.path(), "run s.yaml --defect dead-host-reused", 0);
    let found = json(folder.path(), "explore --from s.yaml --defect dead-host-reused", 1);
    let file = text(&found["results"][0]["file"]);
    json(folder.path(), &format!("run {file} --defect dead-host-reused"), 1);
    json(folder.path(), &format!("run {file}"), 0);
}

#[test]
fn a_corpus_holds_scenarios_that_pass_and_can_be_varied() {
    let folder = tempdir().unwrap();
    let report = json(folder.path(), "explore --workload cells --seeds 4 --corpus corpus", 0);
    assert!(
        report["exploration"]["judged"]["MODEL-cell-caller/cause"]["judged"].as_u64() > Some(0),
        "{report}"
    );
    json(folder.path(), "run corpus", 0);
    json(folder.path(), "explore --from corpus --seeds 4", 0);
}

#[test]
fn keep_going_runs_every_seed() {
    let folder = tempdir().unwrap();
    let report =
        json(folder.path(), "explore --defect credential-logged --workload runs --seeds 6 --keep-going", 1);
    assert_eq!(report["runs"], 6);
    assert!(report["failed"].as_u64() > Some(1), "{report}");
}

#[test]
fn four_shards_merged_give_the_totals_of_one_run() {
    let folder = tempdir().unwrap();
    let whole = json(folder.path(), "explore --seed 40 --seeds 22", 0);
    for shard in 1..=4 {
        let part = json(folder.path(), &format!("explore --seed 40 --seeds 22 --shard {shard}/4"), 0);
        fs::write(
            folder.path().join(format!("{shard}.json")),
            format!("\u{feff}{part:#}").replace('\n', "\r\n"),
        )
        .unwrap();
    }
    let merged = json(folder.path(), "merge 3.json 1.json 2.json 4.json", 0);
    assert_eq!(merged["runs"], 22);
    for key in ["passed", "failed", "runs", "simulated_ms"] {
        assert_eq!(merged[key], whole[key], "{key}");
    }
    for key in ["digest", "marks", "rechecked", "runs_by_steps", "runs_with_faults"] {
        assert_eq!(merged["exploration"][key], whole["exploration"][key], "{key}");
    }
    let twice = sessim(folder.path(), "merge 1.json 1.json").assert().code(2).get_output().clone();
    assert!(String::from_utf8(twice.stderr).unwrap().contains("shard 1/4 is given twice"));
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupt_keeps_the_results() {
    let folder = tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_sessim"));
    command.current_dir(&folder).args(["explore", "--for", "5m", "--jobs", "1", "--json"]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    // The third thread is the worker, which starts once the signal is trapped.
    while fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().count() < 3 {
        std::thread::yield_now();
    }
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::INT)
        .unwrap();
    let output = child.wait_with_output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["exploration"]["interrupted"], true);
    assert!(report["runs"].as_u64() > Some(0));
    assert_eq!(output.status.code(), Some(3));
}
