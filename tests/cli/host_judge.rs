//! What `sessim check-host` makes of a host's ways. Each host is a line of shell.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::reference_host::{Mode, arguments};
use crate::support::{list, sessim, text};

const TURN: &str = "claude -p \"$0\"";

fn check(folder: &Path, flags: &str, host: &str) -> Value {
    let mut command = sessim(folder, &format!("check-host claude --json {flags}"));
    let output = command.args(["--", "sh", "-c", host, "{prompt}"]).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The result of one check, as "verdict: message".
fn judge(id: &str, flags: &str, host: &str) -> String {
    let report = check(TempDir::new().unwrap().path(), &format!("--only {id} {flags}"), host);
    let result = list(&report["results"]).iter().find(|result| result["id"] == id).unwrap();
    format!("{}: {}", text(&result["verdict"]), text(&result["message"]))
}

#[test]
fn a_host_may_add_a_system_prompt_labels_progress_and_colour() {
    let host = r#"echo working…; claude -p "Be brief. The user says: $0" | sed 's/^/\x1b[32mbot>\x1b[0m /'; echo done in 0.4s"#;
    let report = check(
        TempDir::new().unwrap().path(),
        "--only HOST-1 --only HOST-15 --only HOST-16 --only HOST-17 --only HOST-72 --only HOST-73 --only HOST-18*",
        host,
    );
    let verdict = |id: &str| {
        list(&report["results"]).iter().find(|result| result["id"] == id).unwrap()["verdict"].clone()
    };
    for id in ["HOST-1", "HOST-15", "HOST-16", "HOST-17", "HOST-72", "HOST-73", "HOST-180", "HOST-181"] {
        assert_eq!(verdict(id), "pass", "{id}");
    }
}

#[test]
fn a_host_may_give_up_an_errand_of_its_own_with_a_request_open() {
    let host = r#"
import json, subprocess, sys
codex = subprocess.Popen(["codex", "app-server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
def send(**message): print(json.dumps(message), file=codex.stdin, flush=True)
def call(method, **params):
    send(id=method, method=method, params=params)
    return next(m["result"] for m in map(json.loads, codex.stdout) if m.get("id") == method)
def turn(text):
    thread = call("thread/start")["thread"]["id"]
    call("turn/start", threadId=thread, input=[{"type": "text", "text": text}])
    return map(json.loads, codex.stdout)
call("initialize", clientInfo={"name": "host", "version": "1"})
for message in turn(sys.argv[1]):
    if "id" in message: send(id=message["id"], result={"decision": "accept"})
    if message["method"] == "item/agentMessage/delta": print(message["params"]["delta"], end="")
    if message["method"] == "turn/completed": break
next(m for m in turn("Name this: " + sys.argv[1]) if "id" in m or m["method"] == "turn/completed")
codex.stdin.close()
codex.wait()
"#;
    let folder = TempDir::new().unwrap();
    let mut command = sessim(folder.path(), "check-host codex --only HOST-30");
    command.args(["--", "python3", "-c", host, "{prompt}"]).assert().success();
}

/// The message of each check that is not passed.
fn reservations(line: &str, host: &[&str]) -> Vec<String> {
    let folder = TempDir::new().unwrap();
    let mut command = sessim(folder.path(), &format!("check-host {line} --json --"));
    let assert = command.args(host).arg("{prompt}").assert().success();
    let report: Value = serde_json::from_slice(&assert.get_output().stdout).unwrap();
    let others = list(&report["results"]).iter().filter(|result| result["verdict"] != "pass");
    others.map(|result| text(&result["message"]).to_owned()).collect()
}

#[test]
fn a_host_finds_opencode_2_under_either_name_and_need_not_use_its_server() {
    let host = "opencode --version | grep -q v2 && opencode2 run \"$0\" </dev/null";
    let skipped = reservations("opencode2 --only HOST-50 --only HOST-51", &["sh", "-c", host]);
    assert_eq!(skipped, ["the host does not use `opencode serve`"]);
}

#[test]
fn a_host_that_reads_both_of_opencodes_streams_gets_no_event_of_the_wrong_kind() {
    let host = r#"
import json, subprocess, sys
from urllib.request import Request, urlopen
server = subprocess.Popen(["opencode", "serve", "--port", "0"], stdout=subprocess.PIPE, text=True)
url = next(line for line in server.stdout if "listening" in line).split()[-1]
def post(path, **body): return json.load(urlopen(Request(url + path, json.dumps(body).encode(), {"content-type": "application/json"})))
bare, enveloped = urlopen(url + "/event"), urlopen(url + "/global/event")
reply = post(f"/session/{post('/session')['id']}/message", parts=[{"type": "text", "text": sys.argv[1]}])
events = lambda stream: (json.loads(line[5:]) for line in stream if line.startswith(b"data:"))
next(event for event in events(bare) if event["type"] == "session.idle")
next(event for event in events(enveloped) if event["payload"]["type"] == "session.idle")
print(*(part.get("text", "") for part in reply["parts"]))
server.terminate()
"#;
    let skipped = reservations("opencode --only HOST-23 --only HOST-72", &["python3", "-c", host]);
    assert_eq!(skipped, ["the host reads both `/event` and `/global/event`"]);
}

#[test]
fn a_wrong_prompt_and_a_repeated_reply_are_found() {
    let wrong = judge("HOST-1", "", "claude -p 'Something else'");
    assert!(
        wrong.starts_with("fail: the model never got the prompt") && wrong.contains("Something else"),
        "{wrong}"
    );
    let twice = format!("reply=$({TURN}); echo \"$reply\"; echo \"$reply\"");
    assert_eq!(judge("HOST-15", "", &twice), "fail: the host printed the reply 2 times");
    // A habit is reported once.
    assert_eq!(judge("HOST-25", "", &twice), "pass: ");
}

#[test]
fn a_host_of_plain_text_that_retries_a_refused_prompt_is_sound() {
    for id in ["HOST-7", "HOST-50", "HOST-151"] {
        let verdict = judge(id, "", &format!("{TURN} || {TURN}"));
        assert!(verdict.starts_with("pass") || verdict.starts_with("skip"), "{id}: {verdict}");
    }
    assert!(judge("HOST-152", "", &format!("{TURN} || {TURN}")).contains("the prompt was sent twice"));
}

/// Runs checks on the reference daemon, started by the script `launcher` and asked through the line `client`.
fn check_daemon(id: &str, launcher: &str, client: &str) -> Value {
    let (folder, mut words) = (TempDir::new().unwrap(), arguments("codex", Mode::Daemon));
    let serve = words[0].strip_prefix("--serve=").unwrap().replace("{provider}", "$SESSIM_PROVIDER");
    std::fs::write(folder.path().join("start.sh"), launcher.replace("SERVE", &serve)).unwrap();
    words[0] = "--serve=sh start.sh".into();
    words.splice(4..4, ["sh", "-c", client, "sh"].map(str::to_owned));
    let output =
        sessim(folder.path(), &format!("check-host codex --json --only {id}")).args(words).output().unwrap();
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["results"][0].take()
}

#[test]
fn a_daemon_behind_a_launcher_is_stopped_and_started_again() {
    // It cannot start while an earlier one lives.
    let launcher = "exec 9>$HOME/daemon.lock; flock -n 9 || exit 1; SERVE; true";
    for id in ["HOST-207", "HOST-208"] {
        let result = check_daemon(id, launcher, "\"$@\"");
        assert_eq!(result["verdict"], "pass", "{}", result["message"]);
    }
}

#[test]
fn a_client_may_not_pass_off_the_end_of_its_daemon_or_an_old_answer() {
    let hushed = check_daemon("HOST-209", "SERVE", "\"$@\" 2>/dev/null; true");
    assert!(text(&hushed["message"]).contains("exited 0 without the whole reply"), "{hushed}");
    let stale = check_daemon("HOST-1", "SERVE", "\"$@\" >>$HOME/buffer; cat $HOME/buffer");
    assert!(text(&stale["message"]).contains("the answer to an earlier prompt"), "{stale}");
}

#[test]
fn a_crash_is_not_a_clean_failure() {
    for (on_failure, verdict) in [
        ("exit 1", "pass: "),
        ("kill -SEGV $$", "fail: the host crashed: it died of SIGSEGV"),
        ("exit 13", "fail: the host crashed: Node ran out of work with a promise that never settled"),
    ] {
        assert_eq!(judge("HOST-50", "", &format!("{TURN} 2>/dev/null || {on_failure}")), verdict);
    }
}

#[test]
fn a_hosts_grace_is_apart_from_the_timeout() {
    let host = format!(
        "{TURN} >$HOME/reply & until [ -s $HOME/reply ]; do sleep 0.05; done; sleep 0.1; kill -0 $! && sleep 3 && kill $!; cat $HOME/reply"
    );
    assert_eq!(judge("HOST-41", "--timeout 2s --grace 5s", &host), "pass: ");
    assert!(
        judge("HOST-41", "--timeout 2s --grace 1ms", &host).starts_with("fail: the host was still running")
    );
}

#[test]
fn a_library_is_not_judged_for_its_callers_job() {
    // It prints the reply, and then waits for the pipe.
    let host = format!("{TURN} --output-format json | cat");
    assert!(judge("FIELD-7", "--timeout 1s --grace 1ms", &host).starts_with("fail"));
    assert_eq!(judge("FIELD-7", "--timeout 1s --grace 1ms --library", &host), "pass: ");
    assert_eq!(judge("HOST-44", "--library", &host), "skip: a library leaves this to its caller");
}

#[test]
fn a_failure_tells_its_story() {
    let folder = TempDir::new().unwrap();
    let mut command =
        sessim(folder.path(), "check-host codex --only HOST-55 --env HOST_FLAW=takes-exit-0-for-success");
    let output = command.args(arguments("codex", Mode::Once)).assert().code(1).get_output().stdout.clone();
    let output = String::from_utf8(output).unwrap();
    for part in [
        "rule: Honest",
        "The user asked \"Where is the kettle?\"",
        "The provider exited with 0",
        "expected: an error, and a status other than 0",
        "the host ended with exit status: 0",
        "usual fix: Succeed only once",
        "fault: exit 0",
    ] {
        assert!(output.contains(part), "{part} is not in\n{output}");
    }
    let trace = check(
        folder.path(),
        "--only HOST-1",
        &format!("{TURN}; printf 'Error: \"no\"\\n    at main\\n' >&2; exit 1"),
    );
    let details = list(&trace["results"][0]["details"]);
    assert!(
        details.iter().any(|pair| pair[0] == "stderr" && pair[1] == "Error: \"no\"\n    at main"),
        "{details:?}"
    );
}

#[test]
fn a_result_is_printed_before_the_next_check_ends() {
    let folder = TempDir::new().unwrap();
    let host = format!("[ $CHECK = HOST-1 ] || until [ -e go ]; do sleep 0.05; done; {TURN}");
    let mut command = Command::new(env!("CARGO_BIN_EXE_sessim"));
    command
        .current_dir(folder.path())
        .args("check-host claude --only HOST-1 --only HOST-15 --env CHECK={check}".split(' '));
    let mut running =
        command.args(["--", "sh", "-c", &host, "{prompt}"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(running.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "pass HOST-1");
    std::fs::write(folder.path().join("go"), "").unwrap();
    assert_eq!(lines.next().unwrap(), "pass HOST-15");
    lines.for_each(drop);
    assert!(running.wait().unwrap().success());
}

#[test]
fn checks_are_selected_by_pattern_and_level() {
    let report = check(
        TempDir::new().unwrap().path(),
        "--only HOST-15* --skip HOST-15*0 --skip HOST-153 --level must",
        TURN,
    );
    let ids = Vec::from_iter(list(&report["results"]).iter().map(|result| text(&result["id"])));
    assert_eq!(ids, ["HOST-15", "HOST-151", "HOST-152", "HOST-155", "HOST-157", "HOST-158", "HOST-159"]);
}

#[test]
fn a_mistake_in_a_users_check_names_its_line() {
    let folder = TempDir::new().unwrap();
    for (line, cause) in [
        ("outcom: failure", "did you mean `outcome`"),
        ("steps: [{ ask: { with: [HOST-999] } }]", "no check for this protocol has the id HOST-999"),
        ("steps: [cancel]", "the first step is a prompt"),
        ("faults: [{ on: \"${end}\", do: explode }]", "unknown variant `explode`"),
        ("script: { otherwize: echo }", "did you mean `otherwise`"),
        ("needs: [ask]", "`needs` takes words, such as"),
        ("faults: { on: { host: { type: usr } }, wrong: it prompted }", "did you mean `user`"),
        ("prompt: Hello", "a prompt must hold `${question}`"),
    ] {
        std::fs::write(folder.path().join("mine.yaml"), format!("\u{feff}format: 1\r\n\r\n{line}\r\n"))
            .unwrap();
        let report = check(folder.path(), "--more-checks mine.yaml", TURN);
        let error = text(&report["errors"][0]);
        assert!(report["status"] == 2 && error.contains("mine.yaml:3") && error.contains(cause), "{error}");
    }
}

#[test]
fn the_guides_checks_pass_on_the_sound_host() {
    let folder = TempDir::new().unwrap();
    let checks = crate::docs::blocks("docs/host-checks.md", "yaml");
    assert!(checks.len() >= 2);
    for (number, check) in checks.iter().enumerate() {
        std::fs::write(folder.path().join(format!("guide-{number}.yaml")), check).unwrap();
    }
    let mut command = sessim(folder.path(), "check-host codex --more-checks . --only guide-*");
    let output =
        command.args(arguments("codex", Mode::Daemon)).assert().success().get_output().stdout.clone();
    assert!(String::from_utf8(output).unwrap().contains(&format!("{} passed, 0 failed (", checks.len())));
}

#[test]
fn an_id_that_is_a_scenario_and_a_host_check_is_explained_as_both() {
    let output = sessim(Path::new("."), "explain FIELD-7").assert().success().get_output().stdout.clone();
    let output = String::from_utf8(output).unwrap();
    assert!(output.contains("steps:") && output.contains("The usual fix: Once the process"), "{output}");
}
