//! `sessim wrap`, around small shell programs.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Output, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::sessim;

struct Wrap {
    folder: TempDir,
    command: Command,
}

impl Wrap {
    /// Records, so that the interposer stays in the middle even with no faults.
    fn new(faults: Value, provider: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let file = if faults.get("faults").is_some() { faults } else { json!({ "faults": faults }) };
        std::fs::write(folder.path().join("faults.json"), file.to_string()).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_sessim"));
        command.current_dir(&folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.args([
            "wrap",
            "--record",
            "session.jsonl",
            "--faults",
            "faults.json",
            "--",
            "sh",
            "-c",
            provider,
        ]);
        heed_ctrl_c(&mut command);
        Self { folder, command }
    }

    fn run(&mut self, input: impl Into<Vec<u8>>) -> Output {
        let mut child = self.command.spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.into());
        std::thread::spawn(move || stdin.write_all(&input));
        child.wait_with_output().unwrap()
    }

    /// Starts it and reads the first line.
    fn start(&mut self) -> (Child, String) {
        let mut child = self.command.spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        (child, line)
    }

    fn recording(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("session.jsonl")).unwrap()
    }
}

/// A shell starts background jobs with INT ignored, and `wrap` passes that on to its provider.
#[allow(unsafe_code)]
fn heed_ctrl_c(command: &mut Command) {
    // SAFETY: `signal` is async-signal-safe, and the default action is always valid.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        })
    };
}

/// What comes back from `cat` under these faults.
fn echoed(faults: Value, input: &str) -> String {
    String::from_utf8(Wrap::new(faults, "exec cat").run(input).stdout).unwrap()
}

#[test]
fn no_byte_changes_unless_a_fault_fires() {
    let mut input = b"{ \"a\" : 1.0 }\r\n\n\xff\x00 not JSON\n".to_vec();
    input.extend(std::iter::repeat_n(b'x', 1 << 20));
    for faults in [json!([]), json!({ "on": { "host": { "never": 1 } }, "do": "drop" })] {
        assert!(Wrap::new(faults, "exec cat").run(input.clone()).stdout == input);
    }
}

#[test]
fn the_exit_status_the_signal_and_stderr_are_the_providers() {
    let output = Wrap::new(json!([]), "echo oops >&2; exit 42").run("");
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(42), &b"oops\n"[..]));
    assert_eq!(Wrap::new(json!([]), "kill -USR1 $$").run("").status.signal(), Some(Signal::USR1.as_raw()));
}

#[test]
fn a_signal_reaches_the_provider() {
    let mut wrap = Wrap::new(json!([]), "trap 'exit 7' TERM; echo ready; while :; do sleep 0.05; done");
    let (mut child, _) = wrap.start();
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(7));
}

#[test]
#[cfg(target_os = "linux")]
fn a_kill_reaches_the_provider() {
    let mut wrap = Wrap::new(json!([]), "echo ready; exec sleep 600");
    let (mut child, _) = wrap.start();
    child.kill().unwrap();
    // The provider shares stderr, so this returns only once it is gone too.
    child.wait_with_output().unwrap();
}

#[test]
fn a_child_that_keeps_stdout_open_does_not_keep_wrap_alive() {
    let mut wrap = Wrap::new(json!([]), "sleep 600 & echo $!");
    let (mut child, sleeper) = wrap.start();
    assert!(child.wait().unwrap().success());
    kill_process(Pid::from_raw(sleeper.trim().parse().unwrap()).unwrap(), Signal::KILL).unwrap();
}

#[test]
fn each_action_does_what_it_says() {
    let input = "{\"n\":1,\"é\":0}\n{\"n\":2}\n";
    for (action, expected) in [
        (json!("drop"), "{\"n\":2}\n"),
        (json!("duplicate"), "{\"n\":1,\"é\":0}\n{\"n\":1,\"é\":0}\n{\"n\":2}\n"),
        (json!({ "hold": { "until": { "provider": { "n": 2 } } } }), "{\"n\":2}\n{\"n\":1,\"é\":0}\n"),
        (
            json!({ "hold": { "until": { "provider": { "n": 2 } }, "for": "1h" } }),
            "{\"n\":2}\n{\"n\":1,\"é\":0}\n",
        ),
        (json!({ "patch": { "é": null, "m": { "$at": "/n" } } }), "{\"n\":1,\"m\":1}\n{\"n\":2}\n"),
        (
            json!([{ "set": { "/a/b": null } }, { "remove": "/é" }]),
            "{\"n\":1,\"a\":{\"b\":null}}\n{\"n\":2}\n",
        ),
        (
            json!([{ "raw": "noise" }, { "replace": [] }, "forward", { "to-host": 3 }]),
            "noise[]\n3\n{\"n\":2}\n",
        ),
        (
            json!(["escape-unicode", { "pad": 20 }, { "ending": "\r\n" }]),
            "{\"n\":1,\"\\u00e9\":0  }\r\n{\"n\":2}\n",
        ),
        (json!([{ "split": 1 }, { "delay": "1ms" }]), input),
        (json!([{ "truncate": 3 }, "forward", { "exit": 0 }]), "{\"n"),
    ] {
        assert_eq!(
            echoed(json!({ "on": { "provider": { "n": 1 } }, "do": action }), input),
            expected,
            "{action}"
        );
    }
}

#[test]
fn a_rule_sees_through_escapes_and_keeps_the_order_of_its_neighbours() {
    let fault = json!({ "on": { "provider": { "a/b": "c" } }, "do": { "replace": 0 } });
    let input = "1\n{\"a\\/b\":\"c\"}\n2\n{\"\\u0061/b\":\"\\u0063\"}\n3\n";
    assert_eq!(echoed(fault, input), "1\n0\n2\n0\n3\n");
}

#[test]
fn a_request_can_be_answered_in_the_providers_place() {
    let fault =
        json!({ "on": { "host": { "method": "m" } }, "do": { "answer": { "id": { "$at": "/id" } } } });
    assert_eq!(echoed(fault, "{\"id\":\"7\",\"method\":\"m\"}\n"), "{\"id\":\"7\"}\n");
}

#[test]
fn a_length_prefix_follows_an_edit() {
    let fault = json!({ "on": { "provider": { "n": 1 } }, "do": { "patch": { "n": 100 } } });
    let file = json!({ "framing": "length-prefixed", "faults": fault });
    assert_eq!(echoed(file, "\x07\0\0\0{\"n\":1}"), "\x09\0\0\0{\"n\":100}");
}

#[test]
fn a_bad_faults_file_is_quoted_and_nothing_runs() {
    let output = Wrap::new(json!({ "on": "start", "do": "dorp" }), "echo ran").run("");
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b""[..]));
    assert!(complaint.contains("faults.json:1") && complaint.contains("`dorp`"), "{complaint}");
}

#[test]
fn padding_past_the_limit_is_refused() {
    let output =
        Wrap::new(json!({ "on": { "provider": {} }, "do": { "pad": "256MiB+1" } }), "echo ran").run("");
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b""[..]));
    assert!(String::from_utf8_lossy(&output.stderr).contains("over the limit of 256 MiB"), "{output:?}");
}

#[test]
fn a_recording_loses_secrets_and_the_session_does_not() {
    let input = "{\"text\":\"planted-0123456789 and sk-ant-planted-0123456789 in /opt/planted/notes\"}\n";
    let mut wrap = Wrap::new(json!([]), "exec cat # planted-0123456789");
    wrap.command.env("ACME_API_KEY", "planted-0123456789").env("HOME", "/opt/planted");
    assert_eq!(wrap.run(input).stdout, input.as_bytes());
    let recording = wrap.recording();
    assert!(!recording.contains("planted"), "{recording}");
    assert_eq!(recording.matches("[redacted] and [redacted] in ~/notes").count(), 2);

    let mut wrap = Wrap::new(json!([]), "printf '{\"delta\":\"%s\"}\\n' sk-0123 456789ab cdef");
    assert!(String::from_utf8(wrap.run("").stdout).unwrap().contains("456789ab"));
    assert!(wrap.recording().contains(r#"{"delta":"[redacted]"}"#), "{}", wrap.recording());
}

#[test]
fn a_full_disk_ends_the_recording_at_a_whole_line_and_the_session_goes_on() {
    let input = "{\"text\":\"a line that is long enough not to end where the disk does\"}\n".repeat(1000);
    let mut wrap = Wrap::new(json!([]), "exec cat");
    let mut limited = Command::new("sh");
    limited.args(["-c", "ulimit -f 8; exec \"$@\"", "sh"]).arg(wrap.command.get_program());
    limited.args(wrap.command.get_args()).current_dir(&wrap.folder);
    limited.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    wrap.command = limited;
    let output = wrap.run(input.clone());
    assert!(output.status.success() && output.stdout == input.as_bytes());
    assert!(String::from_utf8_lossy(&output.stderr).contains("recording stopped"));
    assert!(wrap.recording().ends_with("does\"}}\n"), "{}", wrap.recording());
}

#[test]
fn a_recording_is_whole_after_ctrl_c_and_after_stdout_closes() {
    for (signal, ending) in [(Some(Signal::INT), "INT"), (None, "PIPE")] {
        let mut wrap = Wrap::new(json!([]), "exec yes 1");
        let (mut child, _) = wrap.start();
        match signal {
            Some(signal) => kill_process(Pid::from_child(&child), signal).unwrap(),
            None => drop(child.stdout.take()),
        }
        child.wait().unwrap();
        let recording = wrap.recording();
        assert!(
            recording.ends_with("}\n") && recording.contains(&format!("\"exit\",\"signal\":\"{ending}\""))
        );
    }
}

#[test]
fn a_line_that_a_kill_cut_off_spoils_neither_the_next_launch_nor_the_import() {
    let mut wrap = Wrap::new(json!([]), "exec cat");
    wrap.run("\"first\"\n");
    let whole = wrap.recording();
    std::fs::write(wrap.folder.path().join("session.jsonl"), &whole[..whole.len() - 5]).unwrap();
    wrap.run("\"second\"\n");
    let output = sessim(wrap.folder.path(), "import session.jsonl").assert().success().get_output().clone();
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("session.jsonl:5: skipped a line that was cut off")
    );
    assert!(String::from_utf8_lossy(&output.stdout).contains("second"));
}

#[test]
fn what_a_child_says_after_the_provider_has_exited_arrives() {
    let mut wrap = Wrap::new(json!([]), "exec 3<&0; (sleep 0.5; echo late; cat <&3) & echo early; exit 3");
    let (mut child, first) = wrap.start();
    let mut stdin = child.stdin.take().unwrap();
    assert_eq!((first.as_str(), child.wait().unwrap().code()), ("early\n", Some(3)));
    stdin.write_all(b"answer\n").unwrap();
    drop(stdin);
    assert_eq!(child.wait_with_output().unwrap().stdout, b"late\nanswer\n");
}

#[test]
#[cfg(target_os = "linux")]
fn each_signal_reaches_the_provider_once_whether_it_is_sent_to_the_group_or_to_wrap() {
    // A shell merges signals that come close together. This byte is written for each delivery.
    let provider = "import os, signal as s\n\
        r, w = os.pipe(); os.set_blocking(w, False); s.set_wakeup_fd(w)\n\
        for it in (s.SIGINT, s.SIGALRM, s.SIGWINCH): s.signal(it, lambda *_: None)\n\
        print('ready', flush=True)\n\
        while (it := os.read(r, 1)[0]) != s.SIGALRM: print(it, flush=True)\n\
        exit(7)";
    let mut wrap = Wrap::new(json!([]), "exec python3 -c \"$0\"");
    wrap.command.arg(provider).process_group(0);
    let (mut child, _) = wrap.start();
    let pid = Pid::from_child(&child);
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    for _ in 0..20 {
        kill_process_group(pid, Signal::INT).unwrap();
        assert_eq!(lines.next().unwrap(), Signal::INT.as_raw().to_string());
        kill_process(pid, Signal::WINCH).unwrap();
        assert_eq!(lines.next().unwrap(), Signal::WINCH.as_raw().to_string());
    }
    kill_process_group(pid, Signal::ALARM).unwrap();
    assert_eq!((lines.next(), child.wait().unwrap().code()), (None, Some(7)));
    assert!(rustix::process::test_kill_process_group(pid).is_err(), "a process is left in the group");
}

#[test]
fn server_sent_events_are_recorded_whatever_their_lines_are_like_and_pass_unchanged() {
    const EVENTS: &str =
        ": hi\r\rdata: {\"n\":\rdata: 1}\r\rdata:{\"n\":\r\ndata: 2}\r\n\r\ndata: {\"n\":3}\n\n";
    let server = "import socket, sys\n\
        listener = socket.create_server(('127.0.0.1', int(sys.argv[-1])))\n\
        print('listening on http://127.0.0.1:' + sys.argv[-1], flush=True)\n\
        peer = listener.accept()[0]; peer.recv(9999)\n\
        peer.sendall(b'HTTP/1.1 200 OK\\r\\ncontent-type: text/event-stream\\r\\nconnection: close\\r\\n\\r\\n')\n\
        peer.sendall(sys.argv[1].encode()); peer.close(); sys.stdin.read()";
    let mut wrap = Wrap::new(json!({ "framing": "http", "faults": [] }), "exec python3 -c \"$0\" \"$@\"");
    wrap.command.args([server, EVENTS]);
    let (child, banner) = wrap.start();
    let mut stream = std::net::TcpStream::connect(banner.trim().rsplit('/').next().unwrap()).unwrap();
    stream.write_all(b"GET /event HTTP/1.0\r\nhost: localhost\r\n\r\n").unwrap();
    let response = std::io::read_to_string(stream).unwrap();
    child.wait_with_output().unwrap();
    assert!(response.ends_with(EVENTS), "{response:?}");
    let recording = wrap.recording();
    assert!((1..=3).all(|n| recording.contains(&format!(r#""event":{{"n":{n}}}"#))), "{recording}");
}
