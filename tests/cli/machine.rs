//! The machine's limits, folders and pauses either do no harm, or make a result inconclusive with their cause.

use rustix::process::{Pid, Signal, kill_process};
use sessim::world::World;
use sessim::world::trace::Event;
use sessim::{Checker, Invariant, Program, Subject};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitCode, Output, Stdio};
use std::time::Duration;
use tempfile::{TempDir, tempdir};

const ON_OS: &str = "$SESSIM run a.yaml --world os";
const CHECK: &str = "$SESSIM check acp --only ACP-TURN-1 -- $SESSIM fake acp";
/// Its daemon starts only if `{provider}` comes through the shell whole, in each kind of quotes.
const CHECK_HOST: &str = r#"$SESSIM check-host claude --only HOST-1 --ready 'test -x {provider}' \
    --serve "test -x '{provider}' && test -x \"{provider}\" && exec sleep 600" -- claude -p {prompt}"#;
const SESSIONS: &str = "repeat: { times: 12, var: i, steps: [open-session: { session: 's${i}' }] }";

pub fn with_scenario(steps: &str) -> TempDir {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("a.yaml"), format!("format: 1\nid: A\nsteps: [{steps}]")).unwrap();
    folder
}

pub fn shell(folder: &TempDir, script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]).env("SESSIM", env!("CARGO_BIN_EXE_sessim")).current_dir(folder);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[track_caller]
pub fn assert_ends(output: std::io::Result<Output>, status: i32, message: &str) {
    let output = output.unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let is_right = output.status.code() == Some(status) && printed.contains(message);
    assert!(is_right && !printed.contains("panicked"), "{}\n{printed}", output.status);
}

/// Runs `script` with mounts of its own. Gives `None` where namespaces are not allowed.
fn with_mounts(folder: &TempDir, script: &str) -> Option<std::io::Result<Output>> {
    shell(folder, "unshare -rm true").output().unwrap().status.success().then(|| {
        let script = format!("set -e; {script}");
        shell(folder, "exec unshare -rm sh -c \"$SCRIPT\"").env("SCRIPT", script).output()
    })
}

#[test]
fn a_low_soft_limit_on_open_files_is_raised() {
    let script = format!("ulimit -Sn 40; exec timeout -s KILL 120 {ON_OS}");
    assert_ends(shell(&with_scenario(SESSIONS), &script).output(), 0, "1 passed");
}

#[test]
fn a_low_hard_limit_on_open_files_is_named() {
    let folder = with_scenario(SESSIONS);
    for (limit, command) in [(12, ON_OS), (20, ON_OS), (41, ON_OS), (16, CHECK), (14, CHECK_HOST)] {
        let script = format!("ulimit -n {limit}; exec timeout -s KILL 120 {command}");
        assert_ends(shell(&folder, &script).output(), 3, "open files (ulimit -n)");
    }
}

#[test]
fn too_little_address_space_is_named() {
    let folder = with_scenario("write: { file: f, text: { $repeat: x, size: 200MiB } }");
    assert_ends(shell(&folder, "ulimit -v 400000; exec $SESSIM run a.yaml").output(), 3, "ulimit -v");
}

#[test]
fn a_limit_on_the_size_of_files_is_named() {
    let folder = with_scenario("open-session: { session: s }");
    for command in [ON_OS, CHECK, CHECK_HOST] {
        assert_ends(shell(&folder, &format!("ulimit -f 0; exec {command}")).output(), 3, "ulimit -");
    }
}

#[test]
fn a_parent_that_ignores_its_children_does_no_harm() {
    let folder = tempdir().unwrap();
    let mut command = shell(&folder, "exec bash -c \"$SCRIPT\"");
    let output = command.env("SCRIPT", format!("trap '' CHLD; exec {CHECK}")).output().unwrap();
    assert!(!String::from_utf8_lossy(&output.stderr).contains("No child processes"));
    assert_ends(Ok(output), 0, "1 passed");
}

#[test]
fn a_current_folder_that_is_gone_is_named() {
    for command in [CHECK, CHECK_HOST] {
        let script = format!("mkdir gone; cd gone; rmdir ../gone; {command}");
        assert_ends(shell(&tempdir().unwrap(), &script).output(), 3, "the current folder");
    }
}

#[test]
fn an_odd_temporary_folder_does_no_harm() {
    let folder = with_scenario("open-session: { session: s }");
    let long = "x".repeat(200);
    for name in [&b"a:b"[..], b"a b", b"\xff", long.as_bytes(), b"missing"] {
        let path = folder.path().join(OsStr::from_bytes(name));
        if name != b"missing" {
            fs::create_dir(&path).unwrap();
        }
        let script = format!("{ON_OS} && {CHECK} && {CHECK_HOST}");
        assert_ends(shell(&folder, &script).env("TMPDIR", path).output(), 0, "passed");
    }
}

#[test]
fn a_temporary_folder_that_is_noexec_read_only_or_full_does_no_harm() {
    let folder = with_scenario("open-session: { session: s }");
    for options in ["noexec", "ro", "size=4k"] {
        let script =
            format!("mkdir -p t; mount -t tmpfs -o {options} t t; export TMPDIR=$PWD/t; {ON_OS}; {CHECK}");
        with_mounts(&folder, &script).into_iter().for_each(|output| assert_ends(output, 0, "passed"));
    }
}

#[test]
fn with_no_other_folder_a_long_one_with_quotes_works_and_a_full_one_is_named() {
    let folder = with_scenario("open-session: { session: s }");
    let only = |name: &str, size: &str| {
        format!(
            "export TMPDIR=\"$PWD/{name}\"; mkdir -p \"$TMPDIR\"; mount -t tmpfs -o size={size} t \"$TMPDIR\"; \
             for d in /tmp /var/tmp; do mount --rbind $d $d; mount -o remount,bind,ro $d; done"
        )
    };
    let odd = only(&format!("it's {}", "x".repeat(100)), "64m");
    with_mounts(&folder, &format!("{odd}; {CHECK_HOST}"))
        .into_iter()
        .for_each(|output| assert_ends(output, 0, "passed"));

    let filler = "$SESSIM check acp --only ACP-TURN-1 -- sh -c 'cat /dev/zero > $HOME/f; echo {}'";
    for (size, command) in [("4k", CHECK), ("64k", ON_OS), ("1m", filler)] {
        let output = with_mounts(&folder, &format!("{}; {command}", only("t", size)));
        output.into_iter().for_each(|output| assert_ends(output, 3, "ran out of disk space"));
    }
}

#[test]
fn stand_ins_work_from_a_read_only_folder() {
    let folder = tempdir().unwrap();
    let script = "launches: [{ otherwise: { say: first } }, { otherwise: { say: second } }]";
    fs::write(folder.path().join("s.yaml"), format!("format: 1\n{script}")).unwrap();
    let script = "$SESSIM fake install bin --script s.yaml; mount --bind bin bin; mount -o remount,bind,ro bin; \
                  export HOME=$PWD TMPDIR=$PWD; bin/claude -p a; bin/claude -p b";
    with_mounts(&folder, script).into_iter().for_each(|output| assert_ends(output, 0, "first\nsecond"));
}

#[test]
fn the_users_umask_does_not_reach_a_run_on_the_os() {
    let folder = with_scenario("write: { file: d/f, text: x }, expect: { file: d/f, mode: '0644' }");
    assert_ends(shell(&folder, &format!("umask 077; {ON_OS}")).output(), 0, "1 passed");
}

fn wait_until(child: &mut Child, is_there: impl Fn() -> bool) {
    while !is_there() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn suspend(processes: &[Pid], time: Duration) {
    processes.iter().for_each(|pid| kill_process(*pid, Signal::STOP).unwrap());
    std::thread::sleep(time);
    processes.iter().rev().for_each(|pid| kill_process(*pid, Signal::CONT).unwrap());
}

#[test]
fn a_suspension_does_not_count_against_the_watchdog() {
    let folder = with_scenario("open-session: { session: s }");
    let mut child = shell(&folder, "exec $SESSIM run a.yaml --seeds 100 --watchdog 2s").spawn().unwrap();
    let (pid, threads) = (Pid::from_child(&child), format!("/proc/{}/task", child.id()));
    wait_until(&mut child, || fs::read_dir(&threads).unwrap().count() > 1);
    std::thread::sleep(Duration::from_millis(20));
    suspend(&[pid], Duration::from_millis(2500));
    assert_ends(child.wait_with_output(), 0, "1 passed");
}

#[test]
fn a_run_that_is_slow_but_not_stuck_is_inconclusive() {
    let folder =
        with_scenario("repeat: { times: 100000, steps: [cell-execute: { session: s, source: '1' }] }");
    assert_ends(shell(&folder, "$SESSIM run a.yaml --watchdog 50ms").output(), 3, "is not stuck");
}

#[test]
fn the_watchdog_blames_a_program_that_blocks_and_not_a_checker_that_does() {
    #[derive(Default)]
    struct Blocking;
    impl Checker for Blocking {
        fn check(&mut self, _: &Event) -> Result<(), String> {
            loop {
                std::thread::park();
            }
        }
    }
    async fn blocks(_: World) -> i32 {
        loop {
            std::thread::park();
        }
    }
    async fn ends(_: World) -> i32 {
        0
    }
    let folder = with_scenario("start: main");
    let path = folder.path().join("a.yaml");
    let run = |subject| sessim::command(subject, ["run", path.to_str().unwrap(), "--watchdog", "2s"]);
    assert_eq!(run(Subject::new(Program::new("main", blocks))), ExitCode::from(1));
    let checker = Invariant::safety::<Blocking>("BLOCKING", "");
    assert_eq!(run(Subject::new(Program::new("main", ends)).invariant(checker)), ExitCode::from(3));
}

#[test]
fn a_run_on_the_os_that_a_suspension_spoilt_is_made_again() {
    let folder = with_scenario(
        "settings: { sessions: { reply_timeout: 2s } }, hold: { as: h, by: codex, before: pipe-write }, \
         open-session: { as: o, session: s, provider: codex }, reached: h, write: { file: ready, text: '' }, \
         wait: 500ms, release: h, expect: { result: o, ok: $any }",
    );
    let mut child = shell(&folder, &format!("TMPDIR=$PWD exec {ON_OS}")).spawn().unwrap();
    let is_ready = |run: fs::DirEntry| run.path().join("ready").exists();
    wait_until(&mut child, || fs::read_dir(&folder).unwrap().flatten().any(is_ready));
    suspend(&[Pid::from_child(&child)], Duration::from_millis(2500));
    assert_ends(child.wait_with_output(), 0, "1 passed");
}

fn pids_in(file: &Path) -> Vec<Pid> {
    let text = fs::read_to_string(file).unwrap_or_default();
    text.split_whitespace().filter_map(|pid| Pid::from_raw(pid.parse().ok()?)).collect()
}

#[test]
fn a_check_that_a_suspension_spoilt_is_made_again() {
    let folder = tempdir().unwrap();
    let provider = "test -e pids || { echo $PPID $$ > pids; sleep 600; }; exec $0 fake acp";
    let script =
        format!("exec $SESSIM check acp --only ACP-TURN-1 --timeout 3s -- sh -c '{provider}' $SESSIM");
    let (mut child, pids) = (shell(&folder, &script).spawn().unwrap(), folder.path().join("pids"));
    wait_until(&mut child, || pids_in(&pids).len() == 2);
    suspend(&[pids_in(&pids), vec![Pid::from_child(&child)]].concat(), Duration::from_secs(3));
    assert_ends(child.wait_with_output(), 0, "1 passed");
}

#[test]
#[ignore = "waits out the grace period; .ci/long runs it"]
fn long_term_ends_a_command_that_is_stuck() {
    let folder = tempdir().unwrap();
    // It traps TERM before it reads its scenarios, and this one never comes.
    let mut child = shell(&folder, &format!("mkfifo a.yaml; exec {ON_OS}")).spawn().unwrap();
    wait_until(&mut child, || folder.path().join("a.yaml").exists());
    let _writer = fs::File::options().write(true).open(folder.path().join("a.yaml")).unwrap();
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    let status = (0..600).find_map(|_| {
        std::thread::sleep(Duration::from_millis(100));
        child.try_wait().unwrap()
    });
    assert_eq!(status.and_then(|status| status.signal()), Some(libc::SIGTERM));
}

#[test]
fn nothing_of_the_machine_reaches_a_simulated_run() {
    let dates = r#"
        const day = new Date(2020, 6, 1, 15, 4, 5), set = new Date(0);
        set.setHours(30); set.setYear(99);
        const texts = ["2020-07-01T15:04:05", "Jul 1 2020 15:04:05", "2020-07-01 15:04:05", "2020-07-01T17:04:05+02:00",
            "Wed, 01 Jul 2020 10:04:05 EST", "7/1/2020 17:04:05 GMT+0200", String(day), day.toLocaleString()];
        text(texts.every((it) => Date.parse(it) === +day && +new Date(it) === +day && +new Date([it]) === +day));
        for (const it of [day.toISOString(), day, day.toLocaleString(), day.getHours(), day.getDay(), day.getYear(),
            day.getTimezoneOffset(), set.toISOString(), new Date("2020-07"), new Date(NaN), Date()]) text(String(it));"#;
    let output = "['true', '2020-07-01T15:04:05.000Z', 'Wed Jul 01 2020 15:04:05 GMT+0000', '07/01/2020, 03:04:05 PM', \
                  '15', '3', '120', '0', '1999-01-02T06:00:00.000Z', 'Wed Jul 01 2020 00:00:00 GMT+0000', 'Invalid Date', \
                  'Thu Jan 01 2026 00:00:00 GMT+0000']";
    let folder = with_scenario(&format!(
        "{{ cell-execute: {{ session: s, source: {dates:?} }}, ok: {{ output: {output} }} }}"
    ));
    let digests = |setup: &str, file: &str| {
        let script = format!("{setup}; $SESSIM run {file} --json; $SESSIM explore --seeds 6 --json");
        let printed = String::from_utf8(shell(&folder, &script).output().unwrap().stdout).unwrap();
        let reports = serde_json::Deserializer::from_str(&printed).into_iter::<serde_json::Value>();
        let [run, explored] = &Vec::from_iter(reports.map(Result::unwrap))[..] else { panic!("{printed}") };
        assert_eq!([&run["passed"], &explored["passed"]], [1, 6], "{printed}");
        [run["results"][0]["digest"].clone(), explored["exploration"]["digest"].clone()]
    };
    let hostile = "mkdir 'a b'; cd 'a b'; umask 777; export TZ=XYZ-9:30 LC_ALL=tr_TR.UTF-8 LANG=de_DE HOME=/none TMPDIR=/none \
                   PATH= HOSTNAME=other CODEX_HOME=/none SESSIM_SETTINGS=/none OPENAI_BASE_URL=none SESSIM_PTYS=/none";
    assert_eq!(digests("export TZ=UTC", "a.yaml"), digests(hostile, "../a.yaml"));
}
