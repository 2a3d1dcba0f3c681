//! A provider that is slow or not set up is told what to try, and is not accused.

use tempfile::TempDir;

use super::{Checked, FAKE, check};
use crate::support::write;

#[track_caller]
fn is_advised(checked: &Checked, id: &str, advice: &str) {
    checked.exits(3).has(id, "inconclusive", advice);
    assert!(checked.stderr.contains("--profile") && !checked.stderr.contains("harm"), "{}", checked.stderr);
}

#[test]
fn a_start_may_take_longer_than_a_check_but_not_for_ever() {
    let folder = TempDir::new().unwrap();
    // ACP-LOAD-3 starts the agent twice.
    check(folder.path(), "acp --only ACP-LOAD-3 --timeout 3s", &format!("sleep 3.1; {FAKE}")).all_pass();
    for (protocol, id) in [("acp", "ACP-TURN-1"), ("codex", "CODEX-TURN-1"), ("opencode", "OPENCODE-TURN-1")]
    {
        let checked = check(folder.path(), &format!("{protocol} --profile none --timeout 200ms"), "sleep 60");
        is_advised(&checked, id, "`start-timeout`");
    }
}

#[test]
fn an_error_before_the_model_is_asked_is_put_down_to_the_setup() {
    let folder = TempDir::new().unwrap();
    let run = |protocol: &str, faults: &str| {
        write(folder.path(), "faults.yaml", faults);
        let provider = format!("exec \"$0\" wrap --faults faults.yaml -- \"$0\" fake {protocol} \"$@\"");
        check(folder.path(), &format!("{protocol} --timeout 60s"), &provider)
    };
    let refuses = |method: &str, code: i32| {
        format!(
            "faults:
  - on: {{ host: {{ method: {method} }} }}
    do: {{ answer: {{ jsonrpc: '2.0', id: {{ $at: /id }}, error: {{ code: {code}, message: No key }} }} }}"
        )
    };
    is_advised(
        &run("acp", &refuses("session/new", -32000)),
        "ACP-TURN-1",
        "as `sign-in` in a profile; it offers [",
    );
    is_advised(&run("acp", &refuses("session/prompt", -32603)), "ACP-TURN-1", "No key");
    is_advised(&run("codex", &refuses("thread/start", -32603)), "CODEX-TURN-1", "No key");
    let signed_out = "faults: { on: { host: { type: user } }, do: { answer: { type: result, is_error: true, result: Please log in } } }";
    is_advised(&run("claude", signed_out), "CLAUDE-TURN-1", "Please log in");
    let locked = "framing: http\nfaults: { on: { host: { method: POST } }, do: { answer: { status: 401 } } }";
    is_advised(&run("opencode", locked), "OPENCODE-TURN-1", "401");
    let later = "
  - { on: { reply-to: { method: initialize } }, do: { patch: { result: { protocolVersion: 2 } } } }";
    is_advised(
        &run("acp", &(refuses("session/new", -32602) + later)),
        "ACP-TURN-1",
        "another version of ACP",
    );

    // Once it has asked the model, it was set up.
    let spoilt = "faults:
  on: { reply-to: { method: session/prompt } }
  do: { patch: { result: null, error: { code: -32603, message: Failed } } }";
    run("acp", spoilt).exits(1).has("ACP-TURN-1", "fail", "Failed");
}
