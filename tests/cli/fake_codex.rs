//! The fake Codex, as a host meets it. What is expected here is what Codex 0.177.3 does, which
//! tools/scripts/differential/codex.py compares at length.

use std::fs;
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Output, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{list, text};

const PROVIDER: &str =
    "model_provider = 'own'\n[model_providers.own]\nrequest_max_retries = 1\nstream_max_retries = 1";

/// A HOME with a script. It is also the working folder.
struct Home(TempDir);

impl Home {
    fn new(script: &str) -> Self {
        let home = Self(TempDir::new().unwrap());
        fs::create_dir(home.0.path().join(".codex")).unwrap();
        home.with("script.yaml", script)
    }

    fn with(self, file: &str, content: &str) -> Self {
        fs::write(self.0.path().join(file), content).unwrap();
        self
    }

    fn start(&self, line: &str) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sessim"));
        command.args("fake codex --script script.yaml --bare-launch 1 --".split(' ')).args(line.split(' '));
        command.env_clear().env("HOME", self.0.path()).current_dir(&self.0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// The exit status, and stdout followed by stderr.
    fn run(&self, line: &str, input: &str) -> (i32, String) {
        let mut codex = self.start(line);
        let _ = codex.stdin.take().unwrap().write_all(input.as_bytes());
        let Output { status, stdout, stderr } = codex.wait_with_output().unwrap();
        (status.code().unwrap(), String::from_utf8([stdout, stderr].concat()).unwrap())
    }

    fn host(&self, is_experimental: bool) -> Host {
        let mut codex = self.start("app-server");
        let lines = BufReader::new(codex.stdout.take().unwrap()).lines();
        let mut host = Host { codex, lines, heard: Vec::new(), thread: Value::Null };
        assert_eq!(host.call("thread/list", json!({}))["error"]["message"], "Not initialized");
        let capabilities = json!({ "experimentalApi": is_experimental });
        host.ok(
            "initialize",
            json!({ "clientInfo": { "name": "host", "version": "1" }, "capabilities": capabilities }),
        );
        host
    }
}

struct Host {
    codex: Child,
    lines: Lines<BufReader<ChildStdout>>,
    /// Since the latest turn began.
    heard: Vec<Value>,
    thread: Value,
}

impl Drop for Host {
    fn drop(&mut self) {
        drop(self.codex.stdin.take());
        self.codex.wait().unwrap();
    }
}

impl Host {
    fn send(&mut self, message: Value) {
        writeln!(self.codex.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn until(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message: Value = serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap();
            self.heard.push(message.clone());
            if is_wanted(&message) {
                return message;
            }
        }
    }

    /// The request is about the thread in hand, unless it says otherwise.
    fn call(&mut self, method: &str, mut params: Value) -> Value {
        if params.is_object() && params.get("threadId").is_none() {
            params["threadId"] = self.thread.clone();
        }
        self.send(json!({ "id": "it", "method": method, "params": params }));
        self.until(|message| message["id"] == "it")
    }

    fn ok(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.call(method, params);
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    fn open(&mut self, params: Value) -> Value {
        self.thread = self.ok("thread/start", params)["thread"]["id"].take();
        self.thread.clone()
    }

    fn begin(&mut self, prompt: &str) -> Value {
        self.heard.clear();
        self.ok("turn/start", json!({ "input": [{ "type": "text", "text": prompt }] }))["turn"]["id"].take()
    }

    /// Gives every request the `answer`, and returns the turn as it ends.
    fn finish(&mut self, answer: &Value) -> Value {
        let thread = self.thread.clone();
        let is_the_end = |it: &Value| it["method"] == "turn/completed" && it["params"]["threadId"] == thread;
        loop {
            let mut message = self.until(|it| it["id"].is_u64() || is_the_end(it));
            match message["id"].take() {
                Value::Null => return message["params"]["turn"].take(),
                id => self.send(json!({ "id": id, "result": answer })),
            }
        }
    }

    fn turn(&mut self, prompt: &str) -> Value {
        self.begin(prompt);
        self.finish(&json!({ "decision": "accept" }))
    }

    fn params_of(&self, method: &str) -> Vec<&Value> {
        self.heard.iter().filter(|it| it["method"] == method).map(|it| &it["params"]).collect()
    }

    fn completed(&self) -> Vec<&str> {
        self.params_of("item/completed").iter().map(|it| text(&it["item"]["type"])).collect()
    }
}

fn answer(turn: &Value) -> &str {
    text(&turn["items"][0]["text"])
}

#[test]
fn a_turn_is_retried_and_fails_as_on_codex() {
    // Two silent attempts make one announced one.
    let cases = [
        ("{ fail: { status: 500, times: 1 } }", 0, Value::Null),
        ("{ fail: { status: 500, times: 2 } }", 1, Value::Null),
        ("{ fail: { status: 429, times: 1, retry-after: 1ms } }", 1, Value::Null),
        ("{ fail: 500 }", 1, json!("internalServerError")),
        ("{ fail: 400 }", 0, json!("other")),
        ("{ fail: 401 }", 1, json!({ "httpConnectionFailed": { "httpStatusCode": 401 } })),
        (
            "{ fail: { status: 429, times: 1 } }",
            0,
            json!({ "responseTooManyFailedAttempts": { "httpStatusCode": 429 } }),
        ),
        ("{ stop: max-tokens }", 0, json!("other")),
        ("{ stop: refusal }", 1, json!("other")),
        ("cut-off", 1, json!("other")),
        ("overflow", 0, json!("contextWindowExceeded")),
    ];
    let turns =
        Vec::from_iter(cases.iter().map(|(act, ..)| format!("{{ when: '{act}', do: [{act}, echo] }}")));
    let home = Home::new(&format!("turns: [{}]", turns.join(", "))).with(".codex/config.toml", PROVIDER);
    let mut host = home.host(false);
    for (act, announced, class) in cases {
        host.open(json!({}));
        let turn = host.turn(act);
        assert_eq!(turn["status"], if class.is_null() { "completed" } else { "failed" }, "{act}");
        assert_eq!(turn["error"]["codexErrorInfo"], class, "{act}");
        assert_eq!(
            host.params_of("error").iter().filter(|it| it["willRetry"] == true).count(),
            announced,
            "{act}"
        );
    }
}

#[test]
fn bad_parameters_are_refused_in_the_words_of_codex() {
    let home = Home::new("");
    let mut host = home.host(false);
    host.open(json!({}));
    host.turn("Hello");
    for (method, params, words) in [
        (
            "thread/start",
            json!({ "sandbox": "loose" }),
            "unknown variant `loose`, expected one of `read-only`,",
        ),
        ("thread/start", json!({ "approvalPolicy": "on-failure" }), "unknown variant `on-failure`"),
        ("thread/start", json!({ "cwd": 1 }), "invalid type: integer `1`, expected a string"),
        ("thread/start", json!({ "dynamicTools": [] }), "thread/start.dynamicTools requires experimentalApi"),
        ("thread/start", json!({ "modelProvider": "other" }), "Model provider `other` not found"),
        ("thread/start", Value::Null, "missing field `params`"),
        ("thread/settings/update", json!({}), "thread/settings/update requires experimentalApi"),
        ("turn/start", json!({ "input": [{ "type": "picture" }] }), "unknown variant `picture`"),
        ("turn/start", json!({ "input": [{ "type": "text" }] }), "missing field `text`"),
        ("turn/start", json!({ "input": [], "threadId": "x" }), "invalid thread id"),
        ("thread/list", json!({ "limit": -1 }), "invalid value: integer `-1`, expected u32"),
        ("thread/list", json!({ "cursor": "1" }), "invalid cursor: 1"),
        ("thread/turns/list", json!({ "cursor": "1" }), "invalid cursor: 1"),
        ("thread/rollback", json!({}), "unknown variant `thread/rollback`, expected one of `initialize`"),
        ("plugin/list", json!({}), "sessim's fake does not implement Codex's `plugin/list`"),
    ] {
        let reply = host.call(method, params);
        assert!(reply["error"]["message"].as_str().is_some_and(|it| it.contains(words)), "{words}: {reply}");
    }
}

#[test]
fn command_lines_are_read_as_codex_reads_them() {
    let home = Home::new("otherwise: echo");
    for (line, input, status, words) in [
        ("-s read-only -a on-request app-server --listen stdio://", "", 0, ""),
        ("--help", "", 0, "Usage: codex"),
        ("help exec", "", 0, "--skip-git-repo-check"),
        ("exec --full-auto hi", "", 2, "unexpected argument '--full-auto'"),
        ("-a untrusted app-server", "", 2, "[possible values: on-request, never]"),
        ("exec resume -s read-only x", "", 2, "unexpected argument '-s'"),
        ("app-server --listen tcp://x", "", 2, "unsupported --listen URL"),
        ("app-server --listen off", "", 1, "no transport configured"),
        ("-c sandbox_mode=loose app-server", "", 1, "unknown variant `loose`"),
        ("--enable nonsense exec hi", "", 1, "Unknown feature flag"),
        (
            "app-server --listen ws://127.0.0.1:0",
            "",
            1,
            "sessim's fake does not implement `codex app-server --listen ws",
        ),
        (
            "app-server --listen unix://",
            "",
            1,
            "sessim's fake does not implement `codex app-server --listen unix",
        ),
        ("cloud", "", 2, "unrecognized subcommand 'cloud'"),
        ("mcp list --json", "", 1, "does not implement `codex mcp`"),
        ("hello", "", 1, "stdin is not a terminal"),
        ("exec hi", "more\n", 0, "hi\n\n<stdin>\nmore\n</stdin>\n"),
        ("login status", "", 1, "Not logged in"),
        ("login --with-api-key", "made-up-key-0123456789\n", 0, "API key saved"),
        ("login status", "", 0, "made-up-***56789"),
        ("logout", "", 0, "Successfully logged out"),
    ] {
        let (ended, said) = home.run(line, input);
        assert!(ended == status && said.contains(words), "{line}: {ended} {said}");
    }
}

#[test]
fn a_strict_fake_needs_a_repository_and_a_login() {
    let home = Home::new("strict: true");
    assert!(home.run("exec hi", "").1.contains("Not inside a trusted directory"));
    let mut host = home.host(false);
    host.open(json!({}));
    let account = host.ok("account/read", json!({}));
    assert_eq!((&account["account"], &account["requiresOpenaiAuth"]), (&Value::Null, &json!(true)));
    assert!(text(&host.turn("Hello")["error"]["message"]).contains("401 Unauthorized"));

    let home = home.with(".codex/auth.json", r#"{"OPENAI_API_KEY":"made-up"}"#);
    assert_eq!(host.ok("account/read", json!({}))["account"], json!({ "type": "apiKey" }));
    assert_eq!(answer(&host.turn("Hello")), "OK");
    host.ok("account/logout", Value::Null);
    assert!(!home.0.path().join(".codex/auth.json").exists());
}

#[test]
fn exec_waits_for_the_end_of_its_stdin() {
    let home = Home::new("otherwise: echo");
    let mut codex = home.start("exec hi");
    let mut stderr = BufReader::new(codex.stderr.take().unwrap()).lines();
    assert_eq!(stderr.next().unwrap().unwrap(), "Reading additional input from stdin...");
    std::thread::sleep(std::time::Duration::from_millis(100));
    codex.stdin.take().unwrap().write_all(b"late").unwrap();
    assert_eq!(codex.wait_with_output().unwrap().stdout, b"hi\n\n<stdin>\nlate\n</stdin>\n");
}

#[test]
fn a_question_reaches_the_host_only_where_codex_allows_it() {
    let plan = json!({ "mode": "plan", "settings": { "model": "gpt-fake" } });
    for (keys, mode, is_asked) in
        [("", &Value::Null, false), ("", &plan, true), ("ask: true", &Value::Null, true)]
    {
        let home = Home::new(&format!("otherwise: {{ ask: Go on? }}\n{keys}"));
        let mut host = home.host(true);
        host.open(json!({}));
        host.ok("thread/settings/update", json!({ "collaborationMode": mode }));
        host.turn("Hello");
        assert_eq!(!host.params_of("item/tool/requestUserInput").is_empty(), is_asked, "{keys} {mode}");
    }
}

#[test]
fn a_review_against_a_branch_outside_a_repository_gives_an_error_and_no_turn() {
    let home = Home::new("");
    let mut host = home.host(false);
    host.open(json!({ "cwd": "/" }));
    host.ok("review/start", json!({ "target": { "type": "baseBranch", "branch": "main" } }));
    host.ok("thread/read", json!({}));
    assert_eq!(host.params_of("error")[0]["error"]["message"], r#""/" is not a git repository"#);
    assert!(host.params_of("turn/started").is_empty());
}

#[test]
fn the_policy_and_the_sandbox_decide_what_is_asked_and_done() {
    let home = Home::new(
        "turns: [{ when: run, do: { shell: make } }, { when: edit, do: { write: { path: a, text: b } } }]",
    );
    let mut host = home.host(false);
    for (prompt, sandbox, policy, asks, item) in [
        ("run", None, "on-request", true, Some("commandExecution")),
        ("run", Some("read-only"), "on-request", false, Some("commandExecution")),
        ("run", Some("workspace-write"), "untrusted", true, Some("commandExecution")),
        ("edit", Some("read-only"), "never", false, None),
        ("edit", Some("read-only"), "on-request", true, Some("fileChange")),
        ("edit", Some("workspace-write"), "on-request", false, Some("fileChange")),
    ] {
        host.open(json!({ "sandbox": sandbox, "approvalPolicy": policy }));
        host.turn(prompt);
        let seen = (host.heard.iter().any(|it| it["id"].is_u64()), host.completed().get(1).copied());
        assert_eq!(seen, (asks, item), "{prompt} {sandbox:?} {policy}");
        assert_eq!(fs::remove_file(home.0.path().join("a")).is_ok(), item == Some("fileChange"));
    }
}

#[test]
fn threads_are_listed_forked_reverted_and_put_away() {
    let home = Home::new("");
    let mut host = home.host(false);
    let first = host.open(json!({ "cwd": "/one" }));
    host.turn("Tea");
    let second = host.open(json!({ "cwd": "/two" }));
    host.turn("Coffee");
    let milk = host.turn("Milk")["id"].take();
    let listed = |host: &mut Host, filter: Value| {
        let page = host.ok("thread/list", filter);
        (Vec::from_iter(list(&page["data"]).iter().map(|it| it["id"].clone())), page["nextCursor"].clone())
    };
    assert_eq!(listed(&mut host, json!({ "cwd": "/one" })).0, std::slice::from_ref(&first));
    assert_eq!(listed(&mut host, json!({ "searchTerm": "Coff" })).0, std::slice::from_ref(&second));
    assert!(listed(&mut host, json!({ "sourceKinds": ["exec"] })).0.is_empty());
    let (newest, cursor) = listed(&mut host, json!({ "limit": 1 }));
    assert_eq!(
        (newest, listed(&mut host, json!({ "cursor": cursor }))),
        (vec![second.clone()], (vec![first], Value::Null))
    );

    assert_eq!(list(&host.ok("thread/fork", json!({}))["thread"]["turns"]).len(), 2);
    host.ok("thread/revert", json!({ "beforeTurnId": milk }));
    host.ok("thread/archive", json!({}));
    assert_eq!(listed(&mut host, json!({ "archived": true })).0, [second]);
    assert!(text(&host.call("thread/resume", json!({}))["error"]["message"]).contains("is archived"));
    host.ok("thread/unarchive", json!({}));
    assert_eq!(list(&host.ok("thread/resume", json!({}))["thread"]["turns"]).len(), 1);
    host.ok("thread/delete", json!({}));
    assert!(text(&host.call("thread/resume", json!({}))["error"]["message"]).starts_with("no rollout found"));
}

#[test]
fn each_act_has_the_messages_of_codex() {
    let home = Home::new(
        "turns:
          - [{ ask: Go on? }, echo-result]
          - [compact, { shell: 'true' }, { say: Compacted }]
          - [{ subagent: { prompt: Look around, do: { say: Found it } } }, echo-result]
          - [{ parallel: [{ shell: echo one }, { read: notes }] }, echo-result]
          - [{ background: make }, { say: Started }]
          - [{ say: So far }, stall]
          - echo
          - list-attachments",
    );
    let home = home
        .with("notes", "Buy tea")
        .with(".codex/config.toml", "features.default_mode_request_user_input = true");
    let mut host = home.host(true);
    host.open(json!({}));
    host.begin("Ask");
    assert!(
        answer(&host.finish(&json!({ "answers": { "question": { "answers": ["Yes"] } } }))).contains("Yes")
    );
    assert_eq!(host.params_of("item/tool/requestUserInput")[0]["questions"][0]["question"], "Go on?");

    assert_eq!(answer(&host.turn("Compact")), "Compacted");
    assert_eq!(host.completed(), ["userMessage", "commandExecution", "contextCompaction", "agentMessage"]);

    assert!(answer(&host.turn("Delegate")).contains("Found it"));
    assert_ne!(host.params_of("turn/completed")[0]["threadId"], host.thread);

    let turn = host.turn("Both");
    assert!(answer(&turn).contains("one\n") && answer(&turn).contains("Buy tea"), "{turn}");
    let mut exchanges =
        host.heard.iter().filter(|it| it["id"].is_u64() || it["method"] == "serverRequest/resolved");
    assert!(
        exchanges.nth(1).unwrap()["id"].is_u64(),
        "the second request does not wait for the first answer"
    );

    host.turn("Start it");
    let process = host.ok("thread/backgroundTerminals/list", json!({}))["data"][0]["processId"].take();
    host.ok("thread/backgroundTerminals/terminate", json!({ "processId": process }));
    assert_eq!(host.until(|it| it["method"] == "item/completed")["params"]["item"]["exitCode"], 137);

    let turn = host.begin("Take your time");
    host.until(|it| it["method"] == "item/agentMessage/delta");
    host.ok("turn/steer", json!({ "expectedTurnId": turn, "input": [{ "type": "text", "text": "Now" }] }));
    assert_eq!(answer(&host.finish(&Value::Null)), "Now");

    let image = json!({ "type": "image", "url": "data:image/png;base64,AAAA" });
    host.ok("turn/start", json!({ "input": [{ "type": "text", "text": "See" }, image] }));
    assert_eq!(answer(&host.finish(&Value::Null)), "image/png, 3 bytes");
}

#[test]
fn every_request_of_the_published_hosts_is_served() {
    const CALLED: &str = "thread/sample thread/goal/set thread/goal/get thread/goal/clear thread/settings/update \
        thread/loaded/list thread/items/list skills/list skills/extraRoots/set hooks/list model/list \
        experimentalFeature/list permissionProfile/list mcpServer/oauth/login mcpServerStatus/list \
        account/login/start account/login/cancel account/rateLimits/read config/read config/batchWrite \
        thread/name/set thread/compact/start review/start thread/unsubscribe";
    let home = Home::new("");
    let mut host = home.host(true);
    host.open(json!({}));
    let params = json!({
        "expectedTurnId": host.turn("Hello")["id"], "prompt": "Next?", "objective": "Win", "status": "paused",
        "extraRoots": [], "name": "notes", "type": "chatgpt", "loginId": "00000000-0000-7000-8000-00000000dead",
        "edits": [{ "keyPath": "model", "value": "other", "mergeStrategy": "replace" }],
        "target": { "type": "uncommittedChanges" },
    });
    let refused = CALLED.split(' ').filter_map(|method| {
        host.call(method, params.clone())["error"]["message"].as_str().map(str::to_owned)
    });
    let reasons =
        ["No MCP server named 'notes' found.", "codex account authentication required to read rate limits"];
    assert_eq!(Vec::from_iter(refused), reasons);
    assert_eq!(host.ok("thread/start", json!({}))["model"], "other");
}

#[test]
fn turns_go_on_across_a_resume() {
    let home = Home::new("{ verbose: false, turns: [{ say: First }, { say: Second }] }");
    assert_eq!(["exec a", "exec resume --last b"].map(|line| home.run(line, "").1), ["First\n", "Second\n"]);
}
