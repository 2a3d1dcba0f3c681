//! The stand-in for Claude Code. What is expected here is what the real one does: `tools/scripts/compare_fakes.py`
//! shows that on many more cases, but needs the real program.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use sessim_wire::pattern::matches;
use tempfile::TempDir;

use crate::support::{read, sessim, text, write};

const SDK: &str =
    "--input-format stream-json --output-format stream-json --verbose --permission-prompt-tool stdio";

struct Claude(TempDir);

impl Claude {
    fn new(script: &str) -> Self {
        let folder = TempDir::new().unwrap();
        write(folder.path(), "script.yaml", script);
        sessim(folder.path(), "fake install bin --script script.yaml").assert().success();
        Self(folder)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(self.0.path().join("bin/claude"));
        command.args(line.split_whitespace()).env_clear().env("HOME", self.0.path().join("home"));
        command.current_dir(&self.0);
        command
    }

    /// The exit status, and stdout and then stderr.
    fn run(&self, line: &str) -> (i32, String) {
        let output = self.command(line).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    fn start(&self, flags: &str) -> Launch {
        let mut command = self.command(&format!("{SDK} {flags}"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Launch { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child, heard: Vec::new() }
    }
}

struct Launch {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    /// Since the latest prompt.
    heard: Vec<Value>,
}

impl Launch {
    fn send(&mut self, message: Value) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn say(&mut self, content: impl Into<Value>) -> &mut Self {
        self.heard.clear();
        self.send(json!({ "type": "user", "message": { "role": "user", "content": content.into() } }));
        self
    }

    /// Only a result or a request can end the wait in vain, so that a wrong message does not hang the test.
    #[track_caller]
    fn until(&mut self, pattern: Value) -> Value {
        loop {
            let message: Value = serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap();
            self.heard.push(message.clone());
            if matches(&pattern, &message) {
                return message;
            }
            assert!(
                !matches!(text(&message["type"]), "result" | "control_request"),
                "{message} is not {pattern}"
            );
        }
    }

    #[track_caller]
    fn ends(&mut self, result: Value) -> Value {
        self.until(json!({ "$and": [{ "type": "result" }, result] }))
    }

    #[track_caller]
    fn is_asked(&mut self, request: Value) -> Value {
        self.until(json!({ "type": "control_request", "request": request }))
    }

    fn answer(&mut self, request: &Value, response: Value) {
        let response =
            json!({ "subtype": "success", "request_id": request["request_id"], "response": response });
        self.send(json!({ "type": "control_response", "response": response }));
    }

    #[track_caller]
    fn grants(&mut self, request: Value, response: Value) -> &mut Self {
        let request = self.is_asked(request);
        self.answer(&request, response);
        self
    }

    fn control(&mut self, request: Value) -> Value {
        self.send(json!({ "type": "control_request", "request_id": "r", "request": request }));
        self.until(json!({ "type": "control_response" }))["response"].take()
    }

    fn count(&self, pattern: Value) -> usize {
        self.heard.iter().filter(|message| matches(&pattern, message)).count()
    }
}

impl Drop for Launch {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

#[test]
fn command_lines_are_read_and_refused_as_the_real_one_does() {
    let claude = Claude::new("");
    for (line, status, words) in [
        ("--help", 0, "--effort <level>"),
        ("-p hi --nope", 1, "error: unknown option '--nope'"),
        ("-p hi --permission-mode yolo", 1, "argument 'yolo' is invalid. Allowed choices are acceptEdits"),
        ("-p hi --max-turns many", 1, "must be a number"),
        ("-p hi --include-partial-messages", 1, "requires --print and --output-format=stream-json"),
        ("-p hi --settings none.json", 1, "Error: Settings file not found"),
        ("-p hi --resume unnamed", 1, "is not a UUID and does not match any session title"),
        ("-p --allowedTools Bash hi", 1, "Input must be provided"),
        ("auth nope", 1, "error: unknown command 'nope'"),
        ("mcp add --transport http a b", 1, "sessim's fake does not implement `claude mcp`"),
        ("-p hi --worktree", 1, "sessim's fake does not implement `claude --worktree`"),
    ] {
        let (code, said) = claude.run(line);
        assert!(code == status && said.contains(words), "{line}: {code}: {said}");
    }
}

#[test]
fn the_login_is_read_and_a_script_can_demand_one() {
    let claude = Claude::new("strict: true");
    let (status, said) = claude.run("auth status");
    assert!(status == 1 && said.contains(r#""loggedIn": false"#), "{said}");
    assert_eq!(claude.run("-p hi"), (1, "Not logged in · Please run /login\n".into()));
    assert!(
        claude.command("auth status").env("ANTHROPIC_API_KEY", "made-up").output().unwrap().status.success()
    );

    let login = r#"{ "claudeAiOauth": { "accessToken": "made-up", "subscriptionType": "max" } }"#;
    write(claude.0.path(), "home/.claude/.credentials.json", login);
    assert_eq!(claude.run("auth status --text"), (0, "Login method: Claude Max account\n".into()));
    assert_eq!(claude.run("-p hi"), (0, "OK\n".into()));
    assert_eq!([claude.run("auth logout").0, claude.run("auth status").0], [0, 1]);
}

#[test]
fn a_models_failure_is_retried_and_classed_as_the_real_one_does() {
    let cases = [
        ("[{ fail: { status: 500, times: 1 } }, { say: Late }]", 1, None),
        ("[{ fail: 400 }]", 0, Some("unknown")),
        ("[{ fail: 401 }]", 10, Some("authentication_failed")),
        ("[{ fail: 404 }]", 0, Some("model_not_found")),
        ("[{ fail: 500 }]", 10, Some("server_error")),
        ("[{ fail: 529 }]", 10, Some("server_error")),
        ("[{ fail: { status: 429, retry-after: 5m } }]", 0, Some("rate_limit")),
        ("[{ say: Half }, cut-off]", 10, Some("server_error")),
        ("[{ say: Half }, { stop: max-tokens }]", 0, Some("max_output_tokens")),
        ("[{ say: Half }, { stop: refusal }]", 0, Some("invalid_request")),
    ];
    let claude = Claude::new(&format!("turns: [{}]", cases.map(|case| case.0).join(", ")));
    let mut launch = claude.start("");
    for (place, (turn, retries, class)) in cases.into_iter().enumerate() {
        launch
            .say(format!("Prompt {place}"))
            .ends(json!({ "subtype": "success", "is_error": class.is_some() }));
        assert_eq!(launch.count(json!({ "subtype": "api_retry" })), retries, "{turn}");
        assert_eq!(launch.heard[launch.heard.len() - 2]["error"].as_str(), class, "{turn}");
    }
}

#[test]
fn modes_rules_and_limits_decide_which_calls_run() {
    let calls = "{ shell: ls }, { shell: touch a }, { shell: make all }, { write: { path: b, text: b } }";
    let claude = Claude::new(&format!("otherwise: [{calls}, {{ say: Done }}]"));
    for (flags, denied) in [
        ("", &["touch a", "make all", "Write"][..]),
        ("--permission-mode acceptEdits", &["make all"]),
        ("--permission-mode bypassPermissions", &[]),
        ("--permission-mode dontAsk --allowedTools Bash(make:*),Write", &["touch a"]),
        ("--dangerously-skip-permissions --disallowedTools Bash(ls)", &["ls"]),
    ] {
        let result: Value =
            serde_json::from_str(&claude.run(&format!("-p go --output-format json {flags}")).1).unwrap();
        let denials = result["permission_denials"].as_array().unwrap().iter();
        let named = denials.map(|it| it["tool_input"]["command"].as_str().unwrap_or(text(&it["tool_name"])));
        assert_eq!(Vec::from_iter(named), denied, "{flags}");
        assert_eq!(
            std::fs::remove_file(claude.0.path().join("b")).is_ok(),
            !denied.contains(&"Write"),
            "{flags}"
        );
    }
    assert_eq!(claude.run("-p go --max-turns 2"), (1, "Error: Reached max turns (2)".into()));
}

#[test]
fn a_file_is_replaced_only_after_it_has_been_read() {
    let change = "{ write: { path: kept, text: new } }";
    let claude = Claude::new(&format!(
        "turns: [[{change}, echo-result], [{{ read: kept }}, {change}, {{ say: Done }}]]"
    ));
    write(claude.0.path(), "kept", "old");
    let mut launch = claude.start("--dangerously-skip-permissions");
    launch.say("one").ends(json!({ "result": { "$contains": "has not been read" } }));
    assert_eq!(read(claude.0.path(), "kept"), "old");
    launch.say("two").ends(json!({ "result": "Done" }));
    assert_eq!(read(claude.0.path(), "kept"), "new");
}

#[test]
fn structured_output_is_judged_by_its_schema() {
    let give = |value| format!("{{ call: {{ name: StructuredOutput, input: {{ n: {value} }} }} }}");
    let claude = Claude::new(&format!("otherwise: [{}, {}]", give("one"), give("1")));
    let mut launch = claude.start(r#"--json-schema {"properties":{"n":{"type":"number"}}}"#);
    launch.say("go").ends(json!({ "structured_output": { "n": 1 }, "num_turns": 3 }));
}

#[test]
fn the_hosts_hooks_and_mcp_servers_are_called() {
    let claude = Claude::new("otherwise: [{ shell: ls }, { call: { name: mcp__notes__find } }, echo-result]");
    let mut launch = claude.start("--allowedTools mcp__notes");
    let hooks = json!({ "PreToolUse": [{ "matcher": "Bash", "hookCallbackIds": ["guard"] }] });
    launch.control(json!({ "subtype": "initialize", "hooks": hooks, "sdkMcpServers": ["notes"] }));
    let serve = |launch: &mut Launch, method: &str, result: Value| {
        launch.grants(
            json!({ "message": { "method": method } }),
            json!({ "mcp_response": { "result": result } }),
        );
    };
    serve(launch.say("go"), "initialize", json!({ "capabilities": { "tools": {} } }));
    serve(&mut launch, "notifications/initialized", json!({}));
    serve(&mut launch, "tools/list", json!({ "tools": [{ "name": "find" }] }));
    launch.grants(
        json!({ "callback_id": "guard" }),
        json!({ "hookSpecificOutput": { "permissionDecision": "deny" } }),
    );
    serve(&mut launch, "tools/call", json!({ "content": [{ "type": "text", "text": "A note" }] }));
    launch.ends(json!({ "result": "A note", "permission_denials": [{ "tool_name": "Bash" }] }));
}

#[test]
fn a_control_request_is_served_or_said_to_be_missing_from_the_fake() {
    let claude = Claude::new("");
    let mut launch = claude.start("");
    for subtype in
        "get_context_usage get_usage get_settings mcp_set_servers stop_task reload_plugins set_model"
            .split(' ')
    {
        assert_eq!(launch.control(json!({ "subtype": subtype }))["subtype"], "success", "{subtype}");
    }
    for (request, error) in [
        (json!({ "subtype": "set_permission_mode", "mode": "yolo" }), "Cannot set permission mode"),
        (json!({ "subtype": "nope" }), "Unsupported control request subtype: nope"),
        (json!({ "subtype": "mcp_call" }), "sessim's fake does not implement Claude Code's `mcp_call`"),
    ] {
        assert!(text(&launch.control(request)["error"]).starts_with(error), "{error}");
    }
}

#[test]
fn every_request_of_the_agent_sdks_is_served() {
    const CALLED: &str = "apply_flag_settings ask_remote_control background_tasks cancel_async_message channel_enable \
        claim_session claude_authenticate claude_oauth_callback claude_oauth_wait_for_completion \
        decide_held_peer_message export_conversation generate_session_title get_chrome_browsers get_chrome_dialog \
        get_context_usage get_hooks_listing get_memory_dialog get_plan get_sandbox_dialog get_settings \
        get_skills_dialog get_spend_tags get_status get_task_output get_usage initialize interrupt \
        list_permission_rules mcp_authenticate mcp_clear_auth mcp_message mcp_oauth_callback_url mcp_read_resource \
        mcp_reconnect mcp_set_servers mcp_status mcp_toggle message_rated prompt_draft_activity read_file \
        reload_output_styles reload_plugins reload_skills remote_control rename_session report_under_notice \
        rewind_files seed_read_state select_chrome_browser set_chrome_browser_hints set_cwd set_max_thinking_tokens \
        set_mcp_permission_mode_override set_model set_peer_delivery set_permission_mode \
        set_prompt_suggestions_paused set_spend_tags side_question stop_task submit_feedback submit_survey_feedback \
        ultrareview_launch update_settings end_session";
    let claude = Claude::new("");
    let mut launch = claude.start("");
    for subtype in CALLED.split(' ') {
        let response = launch.control(json!({ "subtype": subtype })).to_string();
        assert!(!response.contains("does not implement") && !response.contains("Unsupported"), "{response}");
    }
}

#[test]
fn a_session_moves_to_a_folder_that_the_host_trusts_and_takes_its_transcript_along() {
    let claude = Claude::new("turns: [{ say: One }, [{ read: notes }, echo-result], { say: Three }]");
    write(claude.0.path(), "other/notes", "Buy tea");
    let mut launch = claude.start("");
    launch.say("one").ends(json!({}));
    let mut request = json!({ "subtype": "set_cwd", "path": "other" });
    let doubt = launch.control(request.clone())["response"].take();
    assert_eq!(doubt["status"], "needs_trust");
    (request["trust_accepted"], request["trusted_directory"]) = (json!(true), doubt["directory"].clone());
    launch.send(json!({ "type": "control_request", "request_id": "r", "request": request }));
    launch.ends(json!({ "num_turns": 0 }));
    launch.until(json!({ "response": { "response": { "status": "ok", "cwd": doubt["directory"] } } }));
    launch.say("two").ends(json!({ "result": "1\tBuy tea" }));
    let later =
        claude.command("-p three --continue").current_dir(text(&doubt["directory"])).output().unwrap();
    assert_eq!(later.stdout, b"Three\n");
}

#[test]
fn each_act_of_a_real_session_has_its_messages() {
    let claude = Claude::new(
        "turns:
        - [{ ask: Go on? }, echo-result]
        - [{ subagent: { prompt: Look, do: [{ shell: make }, { say: Found }] } }, echo-result]
        - [{ parallel: [{ read: /one }, { read: /two }] }, { say: Both }]
        - [list-attachments]
        - [compact, { shell: ls }, { say: Shorter }]
        - [{ background: sleep 0.01 }, { say: Started }]",
    );
    let (mut launch, allow) = (claude.start(""), json!({ "behavior": "allow" }));
    let answers =
        json!({ "behavior": "allow", "updatedInput": { "questions": [], "answers": { "Go on?": "Yes" } } });
    launch.say("ask").grants(json!({ "tool_name": "AskUserQuestion" }), answers);
    launch.ends(json!({ "result": { "$contains": r#""Go on?"="Yes""# } }));

    launch.say("delegate").grants(json!({ "tool_name": "Bash", "agent_id": "$any" }), allow.clone());
    launch.ends(json!({ "result": { "$contains": "Found" } }));
    assert_eq!(launch.count(json!({ "parent_tool_use_id": { "$type": "string" } })), 3);

    let both = [launch.say("read").is_asked(json!({})), launch.is_asked(json!({}))];
    both.iter().rev().for_each(|request| launch.answer(request, allow.clone()));
    launch.ends(json!({ "result": "Both" }));

    let image =
        json!({ "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": "AAAA" } });
    launch
        .say(json!([image, { "type": "text", "text": "see" }]))
        .ends(json!({ "result": "image/png, 3 bytes" }));

    launch
        .say("fill")
        .until(json!({ "subtype": "compact_boundary", "compact_metadata": { "trigger": "auto" } }));
    launch.ends(json!({ "result": "Shorter" }));

    launch.say("start").until(json!({ "subtype": "task_started", "is_backgrounded": true }));
    launch.ends(json!({ "result": "Started" }));
    launch.ends(json!({ "origin": { "kind": "task-notification" } }));
}

#[test]
fn prompts_that_wait_share_one_turn() {
    let claude = Claude::new("turns: [[{ say: So far }, stall], echo]");
    let mut launch = claude.start("--include-partial-messages");
    launch.say("one").until(json!({ "event": { "type": "content_block_delta" } }));
    launch.say("two").say("three").control(json!({ "subtype": "interrupt" }));
    launch.ends(json!({ "terminal_reason": "aborted_streaming" }));
    launch.ends(json!({ "result": "two\nthree" }));
}

#[test]
fn two_launches_that_resume_a_session_at_once_fork_it() {
    let claude = Claude::new("otherwise: echo");
    let session = claude.start("").say("first").ends(json!({}))["session_id"].take();
    let resume = || {
        let mut launch = claude.start(&format!("--resume {}", text(&session)));
        launch.control(json!({ "subtype": "initialize" }));
        launch
    };
    let (mut left, mut right) = (resume(), resume());
    left.say("left").ends(json!({}));
    right.say("right").ends(json!({}));
    let history = resume().control(json!({ "subtype": "export_conversation" }));
    assert_eq!(history["response"]["text"], "❯ first\n● first\n❯ right\n● right\n");
}

#[test]
fn a_scripts_turns_go_on_across_a_resume() {
    let claude = Claude::new("turns: [{ say: One }, { say: Two }, { say: Three }]");
    let said = ["-p a --name Mine", "-p b --continue", "-p c --resume Mine --fork-session"]
        .map(|line| claude.run(line).1);
    assert_eq!(said, ["One\n", "Two\n", "Three\n"]);
}

#[test]
fn the_text_of_a_turn_is_printed_also_if_a_background_command_brings_another() {
    let claude = Claude::new("turns: [[{ background: sleep 0.1 }, { say: Started }]]");
    assert_eq!(claude.run("-p go --allowedTools Bash"), (0, "Started\n\nOK\n".into()));
}
