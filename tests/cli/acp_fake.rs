//! The fake ACP agent, before clients that offer it much and little.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{list, read, text, write};

struct Client {
    folder: TempDir,
    agent: Child,
    output: BufReader<ChildStdout>,
    session: Value,
    /// What the agent has sent since the latest call began.
    heard: Vec<Value>,
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.agent.stdin.take());
        self.agent.wait().unwrap();
    }
}

impl Client {
    fn new(script: &str, capabilities: Value) -> Self {
        let folder = TempDir::new().unwrap();
        write(folder.path(), "script.yaml", script);
        let mut command = Command::new(env!("CARGO_BIN_EXE_sessim"));
        command
            .args(["fake", "acp", "--script", "script.yaml"])
            .current_dir(&folder)
            .env("HOME", folder.path());
        let mut agent = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(agent.stdout.take().unwrap());
        let mut client = Self { folder, agent, output, session: Value::Null, heard: Vec::new() };
        client.call("initialize", json!({ "protocolVersion": 1, "clientCapabilities": capabilities }));
        client.session = client.call("session/new", client.setup())["result"]["sessionId"].take();
        client
    }

    fn setup(&self) -> Value {
        json!({ "sessionId": self.session, "cwd": self.folder.path(), "mcpServers": [] })
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        writeln!(self.agent.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    /// The next request or response.
    fn next(&mut self) -> Value {
        loop {
            let mut line = String::new();
            self.output.read_line(&mut line).unwrap();
            let message: Value = serde_json::from_str(&line).unwrap();
            self.heard.push(message.clone());
            if message.get("id").is_some() {
                return message;
            }
        }
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.heard.clear();
        self.send(json!({ "id": "ours", "method": method, "params": params }));
        self.next()
    }

    /// Gives the agent's first request, or the response.
    fn prompt(&mut self, words: &str) -> Value {
        self.call(
            "session/prompt",
            json!({ "sessionId": self.session, "prompt": [{ "type": "text", "text": words }] }),
        )
    }

    /// Answers a request, which must have this method, and gives the next.
    #[track_caller]
    fn answer(&mut self, request: &Value, method: &str, result: Value) -> Value {
        assert_eq!((text(&request["method"]), &request["params"]["sessionId"]), (method, &self.session));
        self.send(json!({ "id": request["id"], "result": result }));
        self.next()
    }

    #[track_caller]
    fn choose(&mut self, request: &Value, option: &str) -> Value {
        self.answer(request, "session/request_permission", chosen(option))
    }

    fn updates(&self, kind: &str) -> Vec<&Value> {
        let updates = self.heard.iter().map(|message| &message["params"]["update"]);
        updates.filter(|update| update["sessionUpdate"] == kind).collect()
    }

    /// The text of a turn that has ended well.
    #[track_caller]
    fn said(&self) -> String {
        assert_eq!(self.heard.last().unwrap()["result"]["stopReason"], "end_turn", "{:?}", self.heard);
        self.updates("agent_message_chunk").iter().map(|update| text(&update["content"]["text"])).collect()
    }
}

fn chosen(option: &str) -> Value {
    json!({ "outcome": { "outcome": "selected", "optionId": option } })
}

#[test]
fn files_and_commands_go_through_a_client_only_if_it_offers_that() {
    let script = "otherwise: [{ write: { path: a.txt, text: one } }, { read: a.txt }, echo-result, { shell: cat a.txt }, echo-result]";
    let mut client = Client::new(script, json!({}));
    let request = client.prompt("go");
    let request = client.choose(&request, "allow");
    client.choose(&request, "allow");
    assert_eq!((client.said(), read(client.folder.path(), "a.txt")), ("oneone".into(), "one".into()));

    let mut client = Client::new(
        script,
        json!({ "fs": { "readTextFile": true, "writeTextFile": true }, "terminal": true }),
    );
    let mut request = client.prompt("go");
    let path = client.folder.path().join("a.txt");
    for (method, key, value, result) in [
        ("session/request_permission", "/toolCall/kind", json!("edit"), chosen("allow")),
        ("fs/write_text_file", "/content", json!("one"), json!({})),
        ("fs/read_text_file", "/path", json!(path), json!({ "content": "read " })),
        ("session/request_permission", "/toolCall/kind", json!("execute"), chosen("allow")),
        ("terminal/create", "/args", json!(["-c", "cat a.txt"]), json!({ "terminalId": "t" })),
        ("terminal/wait_for_exit", "/terminalId", json!("t"), json!({ "exitCode": 0 })),
        ("terminal/output", "/terminalId", json!("t"), json!({ "output": "run", "truncated": false })),
        ("terminal/release", "/terminalId", json!("t"), json!({})),
    ] {
        assert_eq!(request["params"].pointer(key), Some(&value), "{request}");
        request = client.answer(&request, method, result);
    }
    assert_eq!((client.said(), path.exists()), ("read run".into(), false));
}

#[test]
fn a_cancel_ends_a_terminal_also_if_that_is_still_being_made() {
    let mut client = Client::new("otherwise: { shell: sleep 60 }", json!({ "terminal": true }));
    let request = client.prompt("go");
    let creation = client.choose(&request, "allow");
    client.send(json!({ "method": "session/cancel", "params": { "sessionId": client.session } }));
    assert_eq!(client.next()["result"]["stopReason"], "cancelled");
    let kill = client.answer(&creation, "terminal/create", json!({ "terminalId": "t" }));
    assert_eq!(client.answer(&kill, "terminal/kill", json!({}))["method"], "terminal/release");
}

#[test]
fn a_command_in_the_background_outlives_its_turn() {
    let mut client =
        Client::new("turns: [[{ background: make }, { say: Started }]]", json!({ "terminal": true }));
    let request = client.prompt("go");
    let creation = client.choose(&request, "allow");
    let wait = client.answer(&creation, "terminal/create", json!({ "terminalId": "t" }));
    client.next();
    assert_eq!(client.said(), "Started");
    assert_eq!(client.updates("tool_call_update").last().unwrap()["status"], "in_progress");
    let output = client.answer(&wait, "terminal/wait_for_exit", json!({ "exitCode": 2 }));
    let release = client.answer(&output, "terminal/output", json!({ "output": "", "truncated": false }));
    client.send(json!({ "id": release["id"], "result": {} }));
    client.prompt("and?");
    assert_eq!(client.updates("tool_call_update")[0]["status"], "failed");
}

#[test]
fn parallel_calls_ask_at_once_and_may_be_answered_in_any_order() {
    let script = "otherwise: [{ parallel: [{ shell: printf one }, { shell: printf two }] }, echo-result]";
    let mut client = Client::new(script, json!({}));
    let (first, second) = (client.prompt("go"), client.next());
    client.send(json!({ "id": second["id"], "result": chosen("reject") }));
    client.choose(&first, "allow");
    assert_eq!(client.said(), "one\nThe user refused");
}

#[test]
fn a_question_is_a_form_or_else_a_choice_of_permissions() {
    let script = "otherwise: [{ ask: { question: Which?, options: [Red, Blue] } }, echo-result]";
    let mut client = Client::new(script, json!({ "elicitation": { "form": {} } }));
    let form = client.prompt("go");
    assert_eq!(form["params"]["requestedSchema"]["properties"]["answer"]["enum"], json!(["Red", "Blue"]));
    client.answer(&form, "elicitation/create", json!({ "action": "accept", "content": { "answer": "Red" } }));
    assert_eq!(client.said(), "Red");

    let mut client = Client::new(script, json!({}));
    let choice = client.prompt("go");
    let blue = list(&choice["params"]["options"]).iter().find(|option| option["name"] == "Blue").unwrap();
    client.choose(&choice, text(&blue["optionId"]));
    assert_eq!(client.said(), "Blue");
}

#[test]
fn subagents_play_their_own_acts_and_use_up_no_turn() {
    let script = "turns:
      - - parallel: [{ subagent: { prompt: a, do: { say: One } } }, { subagent: { prompt: b, do: echo } }]
        - echo-result
      - { say: Next }";
    let mut client = Client::new(script, json!({}));
    client.prompt("go");
    assert_eq!(client.said(), "One\nb");
    client.prompt("go");
    assert_eq!(client.said(), "Next");
}

#[test]
fn a_full_context_is_compacted_and_the_turn_goes_on() {
    let script = "turns: [[compact, { read: script.yaml }, { say: One }], [overflow, { say: Two }], [compact, { say: Three }]]";
    let mut client = Client::new(script, json!({ "session": { "compaction": {} } }));
    for said in ["One", "Two", "Three"] {
        client.prompt("go");
        let states =
            Vec::from_iter(client.updates("compaction_update").iter().map(|update| text(&update["status"])));
        assert_eq!((client.said(), states), (said.into(), vec!["in_progress", "completed"]));
    }
    client.call("session/load", client.setup());
    assert_eq!(["user_message_chunk", "compaction_update"].map(|kind| client.updates(kind).len()), [3, 3]);
}

#[test]
fn a_passing_failure_is_retried_with_a_notice_and_a_stop_keeps_its_reason() {
    let script = "turns:
      - [{ fail: { status: 529, times: 2, retry-after: 1ms } }, { say: Late }]
      - { fail: 500 }
      - { fail: { status: 401, times: 1 } }
      - { stop: max-tokens }
      - { stop: refusal }";
    let mut client = Client::new(script, json!({ "session": { "notices": {} } }));
    for (pointer, ending, notices) in [
        ("/result/stopReason", json!("end_turn"), 2),
        ("/error/code", json!(-32603), 2),
        ("/error/code", json!(-32603), 0),
        ("/result/stopReason", json!("max_tokens"), 0),
        ("/result/stopReason", json!("refusal"), 0),
    ] {
        let response = client.prompt("go");
        assert_eq!((response.pointer(pointer), client.updates("notice").len()), (Some(&ending), notices));
    }
}

#[test]
fn attachments_reach_the_model_and_are_replayed() {
    let mut client = Client::new("otherwise: list-attachments", json!({}));
    let prompt = json!([
        { "type": "text", "text": "Look" },
        { "type": "image", "mimeType": "image/png", "data": "iVBORw0KGgo=" },
        { "type": "resource_link", "name": "a", "uri": "file:///a" },
        { "type": "resource", "resource": { "uri": "file:///b", "text": "Notes" } },
    ]);
    client.call("session/prompt", json!({ "sessionId": client.session, "prompt": prompt }));
    assert_eq!(client.said(), "image/png, 8 bytes\nfile:///a\nfile:///b");
    client.prompt("And now?");
    assert_eq!(client.said(), "No attachments");
    client.call("session/load", client.setup());
    let replayed =
        Vec::from_iter(client.updates("user_message_chunk").iter().map(|update| update["content"].clone()));
    assert_eq!((&replayed[..3], replayed.len()), (&list(&prompt)[..3], 5));
}

#[test]
fn parameters_that_the_schema_forbids_are_refused() {
    let mut client = Client::new("capabilities: { promptCapabilities: { image: true } }", json!({}));
    let session = client.session.clone();
    let prompt = |block: Value| ("session/prompt", json!({ "sessionId": session, "prompt": [block] }));
    let server = |server: Value| ("session/new", json!({ "cwd": "/", "mcpServers": [server] }));
    for ((method, params), words) in [
        (("session/new", json!({ "cwd": "/" })), "mcpServers must be a list"),
        (
            server(json!({ "name": "a", "command": "true", "args": [], "env": {} })),
            "mcpServers[0].env must be a list",
        ),
        (
            server(json!({ "type": "http", "name": "a", "url": "u", "headers": [{ "name": "x" }] })),
            "headers[0].value",
        ),
        (prompt(json!("Hello")), "prompt[0].type must be"),
        (prompt(json!({ "type": "image", "data": "" })), "prompt[0].mimeType must be a string"),
        (
            prompt(json!({ "type": "audio", "data": "", "mimeType": "audio/wav" })),
            "needs promptCapabilities.audio",
        ),
        (("initialize", json!({ "protocolVersion": 20250618 })), "protocolVersion"),
    ] {
        let error = client.call(method, params)["error"].take();
        assert!(error["code"] == -32602 && text(&error["message"]).contains(words), "{words}: {error}");
    }
}

#[test]
fn turns_go_on_in_a_session_that_a_new_process_loads() {
    let mut client = Client::new("turns: [{ say: One }, { say: Two }]", json!({}));
    client.prompt("a");
    assert_eq!(client.said(), "One");
    drop(client.agent.stdin.take());
    client.agent.wait().unwrap();

    let mut command = Command::new(env!("CARGO_BIN_EXE_sessim"));
    command.args(["fake", "acp", "--script", "script.yaml"]).current_dir(&client.folder);
    command.env("HOME", client.folder.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
    client.agent = command.spawn().unwrap();
    client.output = BufReader::new(client.agent.stdout.take().unwrap());
    client.call("initialize", json!({ "protocolVersion": 1 }));
    client.call("session/load", client.setup());
    client.prompt("b");
    assert_eq!(client.said(), "Two");
}
