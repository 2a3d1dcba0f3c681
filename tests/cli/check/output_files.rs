//! Whatever stops `check`, a baseline or a report is whole or as it was.

use std::path::Path;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::{Checked, FAKE, after, command, pid_in};

const ARGS: &str =
    "acp --only ACP-TURN-1 --baseline known.yaml --write-baseline known.yaml --report page.html";

/// The baseline has a blank line, which writing it again would drop, and a note of 64 KiB, which it would keep.
fn earlier_files() -> (TempDir, [String; 2]) {
    let folder = TempDir::new().unwrap();
    let baseline = format!("\nformat: 1\nfail:\n  ACP-EXIT-1: {}\n", "x".repeat(64 << 10));
    std::fs::write(folder.path().join("known.yaml"), &baseline).unwrap();
    let page = "<!doctype html>\n<title>sessim report</title>\nearlier";
    std::fs::write(folder.path().join("page.html"), page).unwrap();
    (folder, [baseline, page.to_owned()])
}

fn files(folder: &Path) -> [String; 2] {
    ["known.yaml", "page.html"].map(|name| std::fs::read_to_string(folder.join(name)).unwrap())
}

#[test]
fn a_write_that_runs_out_of_room_leaves_the_earlier_files_and_still_gives_the_results() {
    let (folder, earlier) = earlier_files();
    // Like a full disk, a limit on the size of files fails a write part of the way.
    let checked = after("trap '' XFSZ; ulimit -f 16", &command(folder.path(), ARGS, FAKE)).output().unwrap();
    let checked = Checked::of(checked);
    checked.exits(3).has("ACP-TURN-1", "pass", "");
    for name in ["known.yaml", "page.html"] {
        assert!(checked.stderr.contains(&format!("error: cannot write {name}")), "{}", checked.stderr);
    }
    assert!(files(folder.path()) == earlier);
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn a_closed_stdout_and_stderr_lose_no_file() {
    let (folder, _) = earlier_files();
    let (_, closed) = std::io::pipe().unwrap();
    let mut command = command(folder.path(), ARGS, FAKE);
    let status = command.stdout(closed.try_clone().unwrap()).stderr(closed).status().unwrap();
    assert_eq!(status.code(), Some(0));
    let [baseline, page] = files(folder.path());
    assert!(baseline.starts_with("format: 1\n") && baseline.len() > 64 << 10);
    assert!(page.trim_end().ends_with("</html>"));
}

#[test]
fn an_interrupt_or_a_kill_leaves_the_earlier_baseline() {
    for signal in [Signal::INT, Signal::KILL] {
        let (folder, earlier) = earlier_files();
        let mut command =
            command(folder.path(), &format!("{ARGS} --timeout 10m"), "echo $$ > pid; exec sleep 600");
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        pid_in(&folder.path().join("pid"));
        kill_process(Pid::from_child(&child), signal).unwrap();
        child.wait_with_output().unwrap();
        let [baseline, page] = files(folder.path());
        assert!(baseline == earlier[0]);
        // An interrupted run still reports what it has.
        assert!(if signal == Signal::INT {
            page.trim_end().ends_with("</html>")
        } else {
            page == earlier[1]
        });
    }
}
