//! Stand-ins and checks of hosts, started from this very test binary.

use serde_json::{Value, json};
use sessim::{Host, On, Provider, Script, StandIns, Turn};
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

struct Agent(Child, Lines<BufReader<ChildStdout>>);

impl Agent {
    fn start(fakes: &StandIns) -> Self {
        let mut command = Command::new(fakes.path(Provider::Acp));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut agent = Self(child, lines);
        let hello =
            json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": { "protocolVersion": 1 } });
        writeln!(agent.0.stdin.as_mut().unwrap(), "{hello}").unwrap();
        agent
    }

    fn next(&mut self) -> Option<Value> {
        serde_json::from_str(&self.1.next()?.unwrap()).ok()
    }
}

fn output(fakes: &StandIns, args: &[&str]) -> String {
    let output = Command::new("claude").envs(fakes.env()).args(args).output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_stand_in_follows_its_script_and_runs_no_test() {
    let fakes = StandIns::install();
    assert!(output(&fakes, &["--version"]).contains("Claude Code"));
    fakes
        .script(Script::new().when("tea", Turn::new().say("Brewing.")).otherwise(Turn::new().say("Pardon?")));
    assert_eq!(output(&fakes, &["-p", "some tea"]), "Brewing.\n");
    assert_eq!(output(&fakes, &["-p", "coffee"]), "Pardon?\n");
}

#[test]
fn the_command_line_installs_stand_ins_from_a_test() {
    let folder = tempfile::tempdir().unwrap();
    sessim::command(sessim::runtime_subject(), ["fake", "install", folder.path().to_str().unwrap()]);
    let version = Command::new(folder.path().join("codex")).arg("--version").output().unwrap();
    assert!(version.stdout.starts_with(b"codex-cli "), "{version:?}");
}

#[test]
fn a_held_message_is_overtaken_and_then_released() {
    let fakes = StandIns::install();
    let hold = fakes.hold(On::reply_to("method: initialize"));
    let mut agent = Agent::start(&fakes);
    assert_eq!(hold.reached().wait()["id"], 1);
    assert_eq!(fakes.received("method: initialize").wait(), fakes.sent(Provider::Acp)[0]);
    fakes.emit("method: early");
    hold.release();
    assert_eq!(agent.next().unwrap()["method"], "early");
    assert_eq!(agent.next().unwrap()["id"], 1);
    fakes.crash();
    assert!(agent.next().is_none() && agent.0.wait().unwrap().code().is_none());
}

#[test]
fn a_crash_takes_one_launch_and_dropping_ends_the_rest() {
    let fakes = StandIns::install();
    fakes.crash_at(On::reply_to("method: initialize"));
    assert!(Agent::start(&fakes).next().is_none());
    let (mut second, folder) = (Agent::start(&fakes), fakes.path(Provider::Acp));
    assert!(second.next().is_some());
    drop(fakes);
    assert!(second.next().is_none() && !folder.exists());
}

#[test]
#[should_panic(expected = "hold-1 never fired: nothing matched { host: { method: initialise } }")]
fn a_hold_that_was_never_reached_fails_the_test() {
    let fakes = StandIns::install();
    let _hold = fakes.hold(On::host("method: initialise"));
    Agent::start(&fakes).next();
}

#[test]
#[should_panic(expected = "the host hangs: it is still waiting after 50ms")]
fn a_hang_is_a_panic() {
    let fakes = StandIns::install().patience(Duration::from_millis(50));
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(fakes.in_time(std::future::pending::<()>()));
}

#[test]
#[should_panic(expected = "there is no key `turn` in this script; did you mean `turns`?")]
fn a_mistake_in_a_script_is_refused_at_once() {
    StandIns::install().script(Script::of("turn: [stall]"));
}

fn shell_host(line: &str) -> Host {
    Host::new(Provider::Claude, "sh").args(["-c", line, "sh", "{prompt}"]).flags(["--only", "HOST-1"])
}

#[test]
fn a_host_is_checked_beside_other_tests_processes() {
    let mut bystander = Command::new("sleep").arg("60").spawn().unwrap();
    shell_host(r#"exec claude -p "$1""#).check();
    assert!(bystander.try_wait().unwrap().is_none());
    bystander.kill().and_then(|()| bystander.wait()).unwrap();
}

#[test]
#[should_panic(expected = "the host exited 0 without the whole reply")]
fn exploring_a_host_panics_with_what_it_found() {
    let folder = tempfile::tempdir().unwrap();
    shell_host(r#"claude -p "$1" > /dev/null"#).flags(["--out", folder.path().to_str().unwrap()]).explore(1);
}
