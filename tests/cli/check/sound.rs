//! Providers that are unlike ours and break no rule are not accused.

use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Checked, check};
use crate::support::{list, sessim, write};

const UNUSUAL: &str =
    concat!("exec python3 -S ", env!("CARGO_MANIFEST_DIR"), "/tests/providers/unusual_agent.py");

#[test]
fn an_unusual_agent_fails_no_must_and_a_profile_names_its_tools() {
    let folder = TempDir::new().unwrap();
    let profile = "format: 1
shell: { call: { name: run_line, input: { line: '{command}' } } }
plan: { call: { name: run_line, input: { line: 'echo planning in {workspace}' } } }";
    write(folder.path(), "profile.yaml", profile);
    let run = |args: &str| check(folder.path(), &format!("acp --timeout 60s {args}"), UNUSUAL);
    let checked = run("--level must --profile profile.yaml --exchanges");
    for id in ["CANCEL-4", "CANCEL-5", "CANCEL-10", "ERROR-3", "LOAD-1", "LOAD-6", "RESUME-1", "SESSION-7"] {
        checked.exits(0).has(&format!("ACP-{id}"), "pass", "");
    }
    checked.has("ACP-MODE-2", "skip", "refused the other mode");
    assert!(checked.result("ACP-TOOL-1")["exchange"].to_string().contains("planning in /"));

    run("--strict --profile profile.yaml --only ACP-PERMISSION-* --only ACP-CURSOR-3")
        .exits(0)
        .has("ACP-PERMISSION-1", "pass", "")
        .has("ACP-CURSOR-3", "skip", "no such update");
    run("--only ACP-PERMISSION-1 --only ACP-SESSION-7 --only ACP-INIT-1")
        .exits(0)
        .has("ACP-PERMISSION-1", "skip", "profile")
        .has("ACP-SESSION-7", "skip", "`shell` in a profile");

    write(folder.path(), "profile.yaml", "format: 1\nshell: { call: { name: run_line } }");
    let refused = run("--profile profile.yaml");
    assert!(
        refused.exits(2).stderr.contains("profile.yaml:2: `shell` needs `{command}`"),
        "{}",
        refused.stderr
    );
}

/// Checks our fake OpenCode behind these rules.
fn check_fork(folder: &Path, only: &str, faults: Value) -> Checked {
    write(folder, "faults.json", &json!({ "format": 1, "framing": "http", "faults": faults }).to_string());
    let fork = "exec \"$0\" wrap --faults faults.json -- \"$0\" fake opencode";
    check(folder, &format!("opencode --timeout 60s --only {only}"), fork)
}

#[test]
fn a_fork_of_opencode_is_held_to_its_own_document() {
    let folder = TempDir::new().unwrap();
    let serves = |required: &str| {
        let stream = json!({ "text/event-stream": { "schema": { "$ref": "#/components/schemas/Event" } } });
        let updated =
            json!({ "properties": { "type": { "const": "message.updated" } }, "required": [required] });
        let document = json!({
            "paths": { "/event": { "get": { "responses": { "200": { "content": stream } } } } },
            "components": { "schemas": { "Event": { "anyOf": [updated] } } },
        });
        json!({ "on": { "host": { "path": "/doc" } }, "do": { "answer": { "status": 200, "body": document } } })
    };
    let has_none = json!({ "on": { "host": { "path": "/doc" } }, "do": { "answer": { "status": 404 } } });
    let differs = json!({
        "on": { "provider": { "event": { "type": "message.updated" } } },
        "do": { "remove": "/event/properties/info/time" },
    });
    let id = "OPENCODE-WIRE-1";
    check_fork(folder.path(), id, json!([serves("properties"), differs])).all_pass();
    let adds = json!({ "on": differs["on"], "do": { "set": { "/event/properties/info/cheer": 1 } } });
    check_fork(folder.path(), id, json!([has_none, adds])).all_pass();
    check_fork(folder.path(), id, json!([has_none, differs])).has(id, "fail", "by opencode-ai");
    check_fork(folder.path(), id, json!([serves("serial")])).has(id, "fail", "by its own OpenAPI document");
}

#[test]
fn another_version_of_opencode_2_is_held_to_its_own_document() {
    let (folder, id) = (TempDir::new().unwrap(), "OPENCODE2-WIRE-1");
    let body = json!({ "content": { "application/json": { "schema": { "required": ["serial"] } } } });
    let document = json!({ "paths": { "/api/session": { "post": { "responses": { "200": body } } } } });
    let serves = json!({ "on": { "host": { "path": "/openapi.json" } }, "do": { "answer": { "status": 200, "body": document } } });
    write(folder.path(), "faults.json", &json!({ "framing": "http", "faults": serves }).to_string());
    let server = "exec \"$0\" wrap --faults faults.json -- \"$0\" fake opencode2";
    let checked = check(folder.path(), &format!("opencode2 --timeout 60s --only {id}"), server);
    checked.has(id, "fail", "by its own OpenAPI document");
}

#[test]
fn a_fork_of_opencode_is_told_the_folder_and_gets_each_permission() {
    let first = json!({ "id": "per_first", "sessionID": { "$at": "/event/properties/sessionID" } });
    let faults = json!([
        // A fork reads another header than OpenCode's.
        {
            "on": { "host": { "method": "POST", "query": { "$not": { "$contains": "workspace" } } } },
            "do": { "answer": { "status": 500 } },
        },
        {
            "on": { "provider": { "event": { "type": "permission.asked" } } },
            "do": [{ "to-host": { "type": "permission.asked", "properties": first } }, "forward"],
        },
        {
            "on": { "host": { "path": "/permission/per_first/reply" } },
            "do": { "answer": { "status": 200, "body": true } },
        },
    ]);
    let checked = check_fork(TempDir::new().unwrap().path(), "OPENCODE-PERMISSION-2 --exchanges", faults);
    checked.all_pass();
    // A fork asks once more about a file outside the session's folder.
    assert!(checked.result("OPENCODE-PERMISSION-2")["exchange"].to_string().contains("/workspace/touched"));
    assert_eq!(list(&checked.report["results"]).len(), 1);
}

#[test]
fn another_version_of_codex_is_held_to_the_schema_that_it_generates() {
    let folder = TempDir::new().unwrap();
    write(
        folder.path(),
        "faults.yaml",
        "faults: { on: { provider: { method: turn/started } }, do: { remove: /params/threadId } }",
    );
    let provider =
        "[ \"$1\" = generate-json-schema ] || exec \"$0\" wrap --faults faults.yaml -- \"$0\" fake codex
        mkdir \"$3\" && cp schema.json \"$3\"/codex_app_server_protocol.schemas.json";
    let run = || check(folder.path(), "codex --timeout 60s --only CODEX-WIRE-2", provider);
    let generates = |required: &str| {
        let params = json!({ "$ref": "#/definitions/v2/Started" });
        let started = json!({ "properties": { "method": { "enum": ["turn/started"] }, "params": params } });
        let definitions = json!({
            "ClientRequest": {}, "ServerRequest": {}, "ServerNotification": { "oneOf": [started] },
            "v2": { "Started": { "required": [required] } },
        });
        write(folder.path(), "schema.json", &json!({ "definitions": definitions }).to_string());
    };
    run().has("CODEX-WIRE-2", "fail", "by @openai/codex");
    generates("turn");
    run().all_pass();
    generates("threadId");
    run().has("CODEX-WIRE-2", "fail", "by the schema that it generates");
}

#[test]
fn a_host_of_acp_is_held_to_no_more_than_acp_requires() {
    let host = "python3 tests/hosts/strict_acp.py {provider} {prompt}";
    let args = format!("check-host acp --json --only FIELD-28 --only HOST-13 --timeout 60s -- {host}");
    let checked = Checked::of(sessim(Path::new("."), &args).output().unwrap());
    checked.exits(0).has("HOST-13", "pass", "").has("FIELD-28", "fail", "");
    assert_eq!(checked.result("FIELD-28")["level"], "should");
}

#[test]
fn an_agent_that_leaves_its_history_with_the_model_remembers() {
    let folder = TempDir::new().unwrap();
    let agent = r#"import json, os, sys, urllib.request
latest = {}
for line in sys.stdin:
    request = json.loads(line)
    params, result = request["params"], {"protocolVersion": 1, "sessionId": str(request["id"])}
    if request["method"] == "session/prompt":
        session = params["sessionId"]
        body = {"model": "any", "input": params["prompt"][0]["text"], "previous_response_id": latest.get(session)}
        address = os.environ["OPENAI_BASE_URL"] + "/responses"
        latest[session] = json.load(urllib.request.urlopen(address, json.dumps(body).encode()))["id"]
        result = {"stopReason": "end_turn"}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"#;
    write(folder.path(), "agent.py", agent);
    check(folder.path(), "acp --only ACP-TURN-9 --timeout 60s", "exec python3 -S agent.py").all_pass();
}

#[test]
fn a_profile_names_the_calls_that_write_and_delegate() {
    let folder = TempDir::new().unwrap();
    let profile = "format: 1
write: { call: { name: run_line, input: { line: 'echo writing in {workspace}' } } }
delegate: { call: { name: run_line, input: { line: 'echo delegating in {workspace}' } } }";
    write(folder.path(), "profile.yaml", profile);
    let args = "acp --only ACP-TOOL-1 --profile profile.yaml --exchanges --timeout 60s";
    let checked = check(folder.path(), args, UNUSUAL);
    let exchange = checked.has("ACP-TOOL-1", "pass", "").result("ACP-TOOL-1")["exchange"].to_string();
    assert!(exchange.contains("writing in /") && exchange.contains("delegating in /"), "{exchange}");
}
