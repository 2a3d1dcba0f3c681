//! A provider cannot hang `check`, exhaust its memory or outlive it.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use tempfile::TempDir;

use super::{Checked, FAKE, after, check, command, pid_in};

/// Where it works, an allocation past 2 GB aborts.
const MEMORY_LIMIT: &str = "ulimit -v 2000000 2>/dev/null";

/// The plain exchange must fail with `message`, and nothing more be run.
#[track_caller]
fn is_stopped(args: &str, provider: &str, message: &str) {
    let folder = TempDir::new().unwrap();
    let checked = Checked::of(after(MEMORY_LIMIT, &command(folder.path(), args, provider)).output().unwrap());
    let id = |at: usize| checked.exits(1).report["results"][at]["id"].as_str().unwrap();
    checked.has(id(0), "fail", message).has(id(1), "inconclusive", "not run");
    assert_eq!(checked.stderr.matches("not run").count(), 1, "{}", checked.stderr);
}

#[test]
fn a_flood_on_stdout_fails_at_a_stated_limit() {
    let one_long_list = "printf '['; yes 0, | tr -d '\\n' | head -c 30000000; echo '0]'; sleep 60";
    let tiny_frames = "yes aZZZx | tr -d '\\n' | tr aZ '\\001\\000'";
    is_stopped("acp --timeout 60s", "exec yes", "over 50000 lines");
    is_stopped("acp --timeout 60s", "exec cat /dev/zero", "over 96 MiB");
    is_stopped("acp --timeout 60s", one_long_list, "over 500000 JSON values");
    is_stopped("code-mode --timeout 60s", tiny_frames, "over 50000 lines or messages");
}

#[test]
fn a_flood_of_requests_to_the_model_fails_at_a_stated_limit() {
    let posting = |body: &str| {
        format!(
            r#"exec python3 -c '
import http.client, os
while True:
    model = http.client.HTTPConnection(os.environ["ANTHROPIC_BASE_URL"].removeprefix("http://"))
    model.request("POST", "/v1/messages", {body})
    model.getresponse().read()'"#
        )
    };
    let message = |content: &str| {
        format!(r#""{{\"messages\":[{{\"role\":\"user\",\"content\":\"" + {content} + "\"}}]}}""#)
    };
    is_stopped("acp --timeout 60s", &posting(&message(r#""x" * 20_000_000"#)), "over 96 MiB");
    is_stopped("acp --timeout 60s", &posting(&message(r#""," * 400_000"#)), "over 500000 JSON values");
    is_stopped("acp --timeout 60s", &posting(r#""[" + "0," * 30_000_000 + "0]""#), "over 96 MiB");
}

#[test]
fn noise_on_stderr_binary_output_and_silence_end_at_the_timeout() {
    let binary = "trap '' TERM; printf '\\377\\000\\001\\n'; while :; do sleep 1; done";
    is_stopped("acp --timeout 500ms", binary, "no answer");
    let noisy = "head -c 9000000 /dev/zero >&2; sleep 60";
    let checked = check(TempDir::new().unwrap().path(), "acp --timeout 200ms", noisy);
    checked.exits(3).has("ACP-TURN-1", "inconclusive", "the time ran out");
}

#[test]
fn a_provider_that_stops_reading_or_never_exits_fails_that_check() {
    let folder = TempDir::new().unwrap();
    // The plain exchange gets the first launch, which behaves. The profile gives launches 30 s more.
    let later = |provider: &str| format!("[ -e seen ] || {{ touch seen; {FAKE}; }}; rm seen; {provider}");
    let deaf = later("(head -n 1; sleep 600) | \"$0\" fake acp");
    check(folder.path(), "acp --only ACP-WIRE-14 --timeout 1s --profile claude", &deaf).has(
        "ACP-WIRE-14",
        "fail",
        "no answer",
    );
    let immortal = later("trap '' TERM; \"$0\" fake acp; sleep 600");
    check(folder.path(), "acp --only ACP-EXIT-1 --timeout 1s --profile claude", &immortal).has(
        "ACP-EXIT-1",
        "fail",
        "",
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_daemon_outlives_neither_the_run_nor_an_interrupt_nor_a_kill() {
    let daemon =
        "(setsid sh -c 'trap \"\" TERM; echo $$ > daemon; exec sleep 600' &) </dev/null >/dev/null 2>&1";
    for signal in [None, Some(Signal::INT), Some(Signal::KILL)] {
        let folder = TempDir::new().unwrap();
        let then = if signal.is_some() {
            "exec sleep 600"
        } else {
            "until [ -s daemon ]; do sleep 0.01; done; exec \"$0\" fake acp"
        };
        let mut command =
            command(folder.path(), "acp --only ACP-TURN-1 --timeout 10m", &format!("{daemon}; {then}"));
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let pid = pid_in(&folder.path().join("daemon"));
        signal.into_iter().for_each(|signal| kill_process(Pid::from_child(&child), signal).unwrap());
        // This also waits for the workers, which hold its stderr.
        let output = child.wait_with_output().unwrap();
        assert!(test_kill_process(pid).is_err(), "the daemon survived {signal:?}");
        if signal == Some(Signal::INT) {
            Checked::of(output).exits(3).has("ACP-TURN-1", "inconclusive", "interrupted");
        }
    }
}
