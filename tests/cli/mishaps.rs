//! A full disk, a closed stdout, a kill or Ctrl-C leaves no half of a file, and no process.

use crate::support::{json, list};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;
use tempfile::{TempDir, tempdir};

const SESSIM: &str = env!("CARGO_BIN_EXE_sessim");

fn with_scenario(steps: &str) -> TempDir {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("scenarios")).unwrap();
    fs::write(folder.path().join("scenarios/a.yaml"), format!("format: 1\nid: A\nsteps: [{steps}]")).unwrap();
    folder
}

/// Runs `sessim ARGS` where no file can pass 100 bytes. The write then fails, or else kills it.
fn with_little_room(folder: &Path, args: &str, is_killed: bool) -> Output {
    let script = format!(
        "trap '{}' XFSZ; exec prlimit --core=0 --fsize=100 \"$0\" {args}",
        if is_killed { "-" } else { "" }
    );
    Command::new("sh").args(["-c", &script, SESSIM]).current_dir(folder).output().unwrap()
}

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_write_that_is_cut_short_keeps_the_old_file_and_makes_no_new_one() {
    for (args, path, is_there) in [
        ("run scenarios --update-snapshots", "snapshots/a.snap", true),
        ("run scenarios --force --junit out/junit.xml", "out/junit.xml", true),
        ("run scenarios --force --report out/report.html", "out/report.html", true),
        ("explore --defect copyback-default-mode --workload runs --out out", "out/", false),
        ("init out", "out/scenarios/", false),
    ] {
        for is_killed in [false, true] {
            let folder = with_scenario("start: puppet, wait: 1s, kill: puppet, start: puppet, wait: 1s");
            let path = folder.path().join(path);
            let parent = if is_there { path.parent().unwrap() } else { &path };
            fs::create_dir_all(parent).unwrap();
            if is_there {
                fs::write(&path, "old").unwrap();
            }
            let output = with_little_room(folder.path(), args, is_killed);
            let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            let mut left = names(parent);
            if is_killed {
                assert_eq!(output.status.signal(), Some(libc::SIGXFSZ), "{args}: {printed}");
                left.retain(|name| !name.starts_with(".sessim-"));
            } else {
                assert!(!output.status.success() && printed.contains("cannot write"), "{args}: {printed}");
            }
            assert_eq!(left.len(), usize::from(is_there), "{args}: {left:?}");
            assert!(!is_there || fs::read(&path).unwrap() == b"old", "{args}");
        }
    }
}

#[test]
fn a_run_on_real_processes_that_has_no_room_is_inconclusive() {
    let output = with_little_room(with_scenario("start: puppet").path(), "run scenarios --world os", false);
    assert!(String::from_utf8_lossy(&output.stdout).contains("ran out of room in a file"), "{output:?}");
    assert_eq!(output.status.code(), Some(3));
}

#[test]
fn a_stdout_that_is_closed_or_full_loses_no_file() {
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    let full = || Stdio::from(fs::File::options().write(true).open("/dev/full").unwrap());
    for (stdout, status) in [(closed(), 0), (full(), 3)] {
        let folder = with_scenario("settle");
        let args = "run scenarios --json --update-snapshots --junit junit.xml".split(' ');
        let output = Command::new(SESSIM).args(args).current_dir(&folder).stdout(stdout).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{output:?}");
        assert!(
            fs::read_to_string(folder.path().join("junit.xml")).unwrap().trim().ends_with("</testsuites>")
        );
        assert!(folder.path().join("snapshots/a.snap").exists());
        json(folder.path(), "run scenarios", 0);
    }
}

/// How many processes have `folder` in their command line.
fn processes_naming(folder: &Path) -> usize {
    let lines =
        names(Path::new("/proc")).into_iter().filter_map(|pid| fs::read(format!("/proc/{pid}/cmdline")).ok());
    lines.filter(|line| String::from_utf8_lossy(line).contains(folder.to_str().unwrap())).count()
}

/// Takes `steps` on real processes and signals sessim, which has one more scenario to go.
/// Gives its output, and the folder that it had for temporary files.
fn signalled_after(steps: &str, signal: Signal) -> (Output, TempDir) {
    let folder = with_scenario(&format!("{steps}, write: {{ file: ready, text: \"\" }}, wait: 1m"));
    fs::write(folder.path().join("scenarios/b.yaml"), "format: 1\nid: B\nsteps: [wait: 1m]").unwrap();
    let (mut command, temporary) = (Command::new(SESSIM), tempdir().unwrap());
    command.args("run scenarios --world os --jobs 1 --json".split(' ')).current_dir(&folder);
    let mut child =
        command.env("TMPDIR", temporary.path()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    while !names(temporary.path()).iter().any(|run| temporary.path().join(run).join("ready").exists()) {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(10));
    }
    assert_eq!(processes_naming(temporary.path()), 2);
    kill_process(Pid::from_child(&child), signal).unwrap();
    (child.wait_with_output().unwrap(), temporary)
}

const DAEMON: &str =
    "scripts: { puppet: { ignore-eof: true } }, start: puppet, tell: { to: puppet, detach: [puppet] }";

#[test]
fn ctrl_c_or_term_on_real_processes_ends_them_all_and_keeps_the_results() {
    for signal in [Signal::INT, Signal::TERM] {
        // A stopped daemon notices nothing by itself.
        let (output, temporary) = signalled_after(&format!("{DAEMON}, freeze: puppet#2"), signal);
        assert_eq!((processes_naming(temporary.path()), names(temporary.path())), (0, Vec::new()));
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        let verdicts = Vec::from_iter(list(&report["results"]).iter().map(|result| &result["verdict"]));
        assert_eq!((output.status.code(), verdicts), (Some(3), vec![&"inconclusive".into(); 2]));
    }
}

#[test]
fn real_processes_exit_by_themselves_when_sessim_is_killed() {
    let (_, temporary) = signalled_after(DAEMON, Signal::KILL);
    let are_gone = |_| {
        std::thread::sleep(Duration::from_millis(10));
        processes_naming(temporary.path()) == 0
    };
    assert!((0..6000).any(are_gone));
}
