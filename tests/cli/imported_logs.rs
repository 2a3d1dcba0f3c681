//! Logs that providers wrote: as scenarios, and played to a host. tests/logs has one conversation in each format.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sessim_conformance::import::Log;
use sessim_conformance::interposer::Redactor;
use tempfile::tempdir;

use crate::reference_host::{Mode, arguments};
use crate::support::{list, read, sessim, text, write};

/// Each with the protocol of the host that it is played to.
const LOGS: [(&str, &str); 10] = [
    ("acp.jsonl", "acp"),
    ("claude-stream.jsonl", "claude"),
    ("claude-transcript.jsonl", "claude"),
    ("codex-exec.jsonl", "codex-exec"),
    ("codex-rollout.jsonl", "codex"),
    ("opencode-events.txt", "opencode"),
    ("opencode-export.json", "opencode"),
    ("opencode-run.jsonl", "opencode"),
    ("opencode2-events.txt", "opencode"),
    ("opencode2-export.json", "opencode"),
];
const PROMPTS: [&str; 3] = ["Is the kettle on?", "And the oven?", "Thank you."];

fn log(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/logs").join(name)
}

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

/// Imports the file `log` as bug.yaml, runs that, and gives what the import said.
#[track_caller]
fn import_and_run(folder: &Path) -> String {
    let said = sessim(folder, "import log -o bug.yaml").assert().success().get_output().stderr.clone();
    sessim(folder, "run bug.yaml").assert().success();
    String::from_utf8(said).unwrap()
}

/// Each turn of a log in a line: its session, its text, its tools and its ending.
fn gist(path: &Path) -> Vec<String> {
    let act = |act: &Value| match (&act["tool"], &act["end"]) {
        (tool, _) if tool.is_object() => {
            let command =
                if tool["input"].to_string().contains("echo boiling") { "echo" } else { text(&tool["name"]) };
            format!("[{command}: {}]", tool["output"].as_str().unwrap_or_default().trim())
        }
        (_, end) if end.is_object() => {
            format!("[{} {}]", text(&end["as"]), end.to_string().contains("has been retired"))
        }
        _ => act["say"].as_str().unwrap_or_default().to_owned(),
    };
    let turn = |turn: &Value| {
        format!("{} {}", text(&turn["session"]), String::from_iter(list(&turn["do"]).iter().map(act)))
    };
    Log::read(path, &Redactor::default()).unwrap().turns.iter().map(turn).collect()
}

const GIST: [&str; 3] = [
    "chat-1 Let me look.[echo: boiling]The kettle is on. 🫖",
    "chat-1 [failed true]",
    "chat-1 You are welcome.",
];

#[test]
fn every_kind_of_log_holds_the_same_conversation_however_it_was_saved() {
    for (name, _) in LOGS {
        assert_eq!(gist(&log(name)), GIST, "{name}");
        let (folder, written) = (tempdir().unwrap(), fs::read_to_string(log(name)).unwrap());
        let folder = folder.path();
        write(folder, "log", &written);
        let said = import_and_run(folder);
        assert!(
            said.contains("1 session, 3 turns, 1 tool call") && !said.contains("warning"),
            "{name}: {said}"
        );
        let scenario = read(folder, "bug.yaml");
        assert!(
            said.contains("no prompt for 3 turns") || PROMPTS.iter().all(|prompt| scenario.contains(prompt)),
            "{name}"
        );
        write(folder, "log", &format!("\u{feff}\r\n{}", written.replace('\n', "\r\n\r\n")));
        sessim(folder, "import log").assert().success().stdout(scenario);
    }
}

#[test]
fn a_stand_in_gives_a_host_the_same_text_tools_and_ending() {
    for (name, protocol) in LOGS {
        let folder = tempdir().unwrap();
        let folder = folder.path();
        fs::copy(log(name), folder.join("log")).unwrap();
        sessim(folder, "import log -o bug.yaml").assert().success();
        sessim(
            folder,
            if name.ends_with(".jsonl") {
                "fake install bin --script bug.yaml"
            } else {
                "fake install bin --script log"
            },
        )
        .assert()
        .success();
        let stand_in = if protocol == "acp" { "acp-agent" } else { protocol.trim_end_matches("-exec") };
        let host = arguments(protocol, Mode::OnceWithSessions);
        let ask = |prompt: &str| {
            let fill = |word: &String| {
                word.replace("{provider}", folder.join("bin").join(stand_in).to_str().unwrap())
                    .replace("{prompt}", prompt)
            };
            let output = std::process::Command::new(&host[1])
                .args(host[2..].iter().map(fill))
                .env("HOME", folder)
                .output()
                .unwrap();
            (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
        };
        // The second is not the prompt that the log has, and gets the next turn all the same.
        let answers = [PROMPTS[0], "Anything else?", PROMPTS[2]].map(ask);
        let wanted =
            [(true, "The kettle is on. 🫖"), (false, "has been retired"), (true, "You are welcome.")];
        assert!(
            answers.iter().zip(wanted).all(|(got, wanted)| got.0 == wanted.0 && got.1.contains(wanted.1)),
            "{name}: {answers:?}"
        );
        assert_eq!(gist(&folder.join(format!("bin/{stand_in}.journal.jsonl"))), GIST, "{name}");
    }
}

#[track_caller]
fn on_host(folder: &Path, line: &str, protocol: &str, status: i32) -> Value {
    let mut command = sessim(folder, &format!("{line} --json"));
    let assert = command.args(arguments(protocol, Mode::OnceWithSessions)).assert().code(status);
    serde_json::from_slice(&assert.get_output().stdout).unwrap()
}

#[test]
fn a_log_is_a_check_that_a_sound_host_passes_and_a_flawed_one_fails() {
    for (name, protocol) in [LOGS[0], LOGS[4], LOGS[5]] {
        let folder = tempdir().unwrap();
        fs::copy(log(name), folder.path().join("mine")).unwrap();
        let line = format!("check-host {protocol} --more-checks mine --only mine");
        assert_eq!(on_host(folder.path(), &line, protocol, 0)["passed"], 1, "{name}");
        let report =
            on_host(folder.path(), &format!("{line} --env HOST_FLAW=stops-at-the-first-tool"), protocol, 1);
        assert!(
            text(&report["results"][0]["message"])
                .contains("for prompt 1, the host exited 0 without the whole reply"),
            "{report:#}"
        );
    }
}

fn claude(kind: &str, parent: Option<&str>, block: Value) -> Value {
    json!({ "type": kind, "session_id": "s", "parent_tool_use_id": parent, "message": { "role": kind, "content": [block] } })
}

fn claude_turn(number: usize, during_its_tool: Option<Value>) -> Vec<Value> {
    let (id, say) = (format!("toolu_{number}"), |text: String| {
        claude("assistant", None, json!({ "type": "text", "text": text }))
    });
    let mut turn = vec![
        claude(
            "user",
            None,
            json!({ "type": "text", "text": format!("Question {number}, with ${{braces}}") }),
        ),
        say(format!("Looking into {number}.")),
        claude(
            "assistant",
            None,
            json!({ "type": "tool_use", "id": id, "name": "Agent", "input": { "prompt": "$end" } }),
        ),
    ];
    turn.extend(during_its_tool);
    turn.extend([
        // A host may show this too, so it is no second copy of the reply.
        claude(
            "user",
            None,
            json!({ "type": "tool_result", "tool_use_id": id, "content": format!("That settles {number}.") }),
        ),
        say(format!("That settles {number}.")),
        json!({ "type": "result", "subtype": "success", "is_error": false, "session_id": "s" }),
    ]);
    turn
}

#[test]
fn a_long_session_is_shrunk_to_the_message_that_breaks_the_host() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let aside = claude(
        "assistant",
        Some("toolu_5"),
        json!({ "type": "text", "text": "A subagent says this to itself." }),
    );
    write(
        folder,
        "log",
        &lines((1..=6).flat_map(|number| claude_turn(number, (number == 5).then(|| aside.clone())))),
    );
    import_and_run(folder);
    let flaw = "--env HOST_FLAW=ignores-session-ids";
    let report =
        on_host(folder, &format!("explore --host claude --from bug.yaml --seeds 1 {flaw}"), "claude", 1);
    let found = &report["results"][0];
    let file = read(folder, text(&found["file"]));
    assert!(
        found["steps"] == 1 && file.contains("says this to itself") && !file.contains("Looking"),
        "{file}"
    );
    let again = format!("check-host claude --only {}", text(&found["id"]));
    on_host(folder, &format!("{again} {flaw}"), "claude", 1);
    on_host(folder, &again, "claude", 0);
}

#[test]
fn a_session_is_varied_until_it_breaks_the_host() {
    let folder = tempdir().unwrap();
    fs::copy(log("codex-exec.jsonl"), folder.path().join("log")).unwrap();
    let report = on_host(folder.path(), "explore --host codex-exec --from log --seeds 3", "codex-exec", 0);
    assert_eq!(report["passed"], 3);
    let line = "explore --host codex-exec --from log --env HOST_FLAW=refuses-new-messages";
    assert!(on_host(folder.path(), line, "codex-exec", 1)["results"][0]["seed"].as_u64() > Some(1));
}

fn acp_update(session: &str, update: Value) -> Value {
    json!({ "jsonrpc": "2.0", "method": "session/update", "params": { "sessionId": session, "update": update } })
}

fn acp_chunk(session: &str, text: &str) -> Value {
    acp_update(
        session,
        json!({ "sessionUpdate": "agent_message_chunk", "content": { "type": "text", "text": text } }),
    )
}

fn acp_prompt(id: u64, session: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "method": "session/prompt", "params": { "sessionId": session, "prompt": [{ "type": "text", "text": "hi" }] } })
}

fn acp_end(id: u64, reason: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "result": { "stopReason": reason } })
}

#[test]
fn sessions_and_subagents_stay_apart_in_any_editors_layout() {
    let messages = [
        acp_prompt(1, "a"),
        acp_prompt(2, "b"),
        acp_chunk("a", "One"),
        acp_chunk("b", "Two"),
        acp_chunk("a-subagent", "Three"),
        acp_chunk("a", " more"),
        acp_end(2, "cancelled"),
        acp_end(1, "end_turn"),
    ];
    let for_zed = |message: &Value| match (message.get("result"), message.get("id")) {
        (Some(result), _) => {
            json!({ "_direction": "incoming", "_type": "response", "id": message["id"], "method": "session/prompt", "params": result })
        }
        (_, id) => {
            json!({ "_direction": "any", "_type": id.map_or("notification", |_| "request"), "id": id, "method": message["method"], "params": message["params"] })
        }
    };
    for layout in [
        lines(messages.clone()),
        format!("{:#}", Value::from_iter(messages.iter().map(for_zed))),
        lines(
            messages
                .iter()
                .map(|message| json!({ "at": "noon", "direction": "in", "raw": message.to_string() })),
        ),
        String::from_iter(messages.iter().map(|message| format!("[2030-01-01 09:00:00] <-- {message}\n"))),
    ] {
        let folder = tempdir().unwrap();
        write(folder.path(), "log", &layout);
        assert_eq!(
            gist(&folder.path().join("log")),
            ["chat-1 One more", "chat-2 Two[interrupted false]"],
            "{layout}"
        );
        import_and_run(folder.path());
        assert!(read(folder.path(), "bug.yaml").contains("Three"));
    }
}

#[test]
fn a_recorded_command_is_asked_about_and_never_run() {
    let folder = tempdir().unwrap();
    let (folder, ran) = (folder.path(), folder.path().join("ran"));
    let call = json!({ "toolCallId": "c", "title": "Bash", "rawInput": { "command": format!("touch {}", ran.display()) } });
    let ask = json!({ "jsonrpc": "2.0", "id": 1, "method": "session/request_permission", "params": { "sessionId": "a", "toolCall": call } });
    let done = acp_update(
        "a",
        json!({ "sessionUpdate": "tool_call_update", "toolCallId": "c", "status": "completed" }),
    );
    // The client's refusal has the id of its own prompt.
    let refusal = json!({ "jsonrpc": "2.0", "id": 1, "error": { "code": -32601, "message": "No" } });
    write(
        folder,
        "log",
        &lines([acp_prompt(1, "a"), ask, refusal, done, acp_chunk("a", "Touched."), acp_end(1, "end_turn")]),
    );
    import_and_run(folder);
    let report = on_host(folder, "check-host acp --more-checks bug.yaml --only bug --exchanges", "acp", 0);
    assert!(report.to_string().contains("session/request_permission") && !ran.exists(), "{report:#}");
}

#[test]
fn a_log_that_is_cut_off_is_read_as_far_as_it_goes() {
    for (name, _) in LOGS {
        let (folder, written) = (tempdir().unwrap(), fs::read_to_string(log(name)).unwrap());
        write(folder.path(), "log", &written[..written.find("are welcome").unwrap()]);
        assert_eq!(gist(&folder.path().join("log"))[..2], GIST[..2], "{name}");
        let said = import_and_run(folder.path());
        assert!(said.contains("warning: log") && said.contains("cut off"), "{name}: {said}");
    }
}

#[test]
fn what_cannot_be_played_as_it_was_is_refused() {
    let read_log = |name| fs::read_to_string(log(name)).unwrap();
    for (written, cause) in [
        (
            "name,age\nAda,36\n".to_owned(),
            "log:1: this is no log that sessim knows. sessim reads Codex rollouts",
        ),
        (lines([json!({ "timestamp": 1, "type": "click" })]), "Claude Code transcripts"),
        (
            lines([json!({ "type": "session_meta", "payload": {} })]),
            "a Codex rollout, but holds no prompt and no reply",
        ),
        (read_log("codex-exec.jsonl") + &read_log("acp.jsonl"), "import them apart"),
        (
            read_log("acp.jsonl")
                .replace(r#""result":{"protocolVersion":1"#, r#""result":{"protocolVersion":2"#),
            "log:2: this agent speaks a later version",
        ),
        (read_log("codex-exec.jsonl").replace(r#""text":"Let"#, r#""text" "Let"#), "log:5: not JSON"),
    ] {
        let folder = tempdir().unwrap();
        write(folder.path(), "log", &written);
        let said =
            sessim(folder.path(), "import log").assert().code(2).stdout("").get_output().stderr.clone();
        assert!(String::from_utf8_lossy(&said).contains(cause), "{}", String::from_utf8_lossy(&said));
    }
}

fn file_beside(folder: &Path) -> PathBuf {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    files.into_iter().find(|file| file.extension().is_some_and(|ending| ending == "jsonl")).unwrap()
}

#[test]
fn a_large_value_lies_whole_beside_the_scenario_and_goes_where_it_does() {
    let (folder, reply) =
        (tempdir().unwrap(), String::from_iter((0..9000).map(|number| format!("${{{number}}} "))));
    let folder = folder.path();
    write(
        folder,
        "log",
        &lines([json!({ "type": "result", "subtype": "success", "is_error": false, "result": reply })]),
    );
    import_and_run(folder);
    assert!(read(folder, "bug.yaml").len() < 2000);
    sessim(folder, "fake install bin --script bug.yaml").assert().success();
    fs::remove_file(file_beside(folder)).unwrap();
    sessim(folder, "fake launch bin claude -- -p hello")
        .env("HOME", folder)
        .assert()
        .success()
        .stdout(format!("{reply}\n"));
    for line in ["run bug.yaml", "fake claude --script bug.yaml"] {
        let said = sessim(folder, line).assert().code(2).get_output().stderr.clone();
        assert!(String::from_utf8_lossy(&said).contains("keep it beside the scenario"));
    }
    write(folder, "thief.yaml", "format: 1\nid: A\nsteps: [{ $file: bin/claude.journal.jsonl }]\n");
    let said = sessim(folder, "run thief.yaml").assert().code(2).get_output().stderr.clone();
    assert!(String::from_utf8_lossy(&said).contains("in the same folder"));
}

#[test]
fn a_recording_too_long_for_a_scenario_has_its_steps_beside_it() {
    let folder = tempdir().unwrap();
    let launch = json!({ "at": 0, "event": "launch", "format": 1, "framing": "lines" });
    let piece = |at: usize| json!({ "at": at, "from": "provider", "json": acp_chunk("a", &format!("{at} ").repeat(1000)) });
    write(folder.path(), "log", &lines([launch].into_iter().chain((1000..1600).map(piece))));
    let said = import_and_run(folder.path());
    assert!(said.contains("launch 1 has no exit") && read(folder.path(), "bug.yaml").len() < 2000, "{said}");
    let steps = fs::read_to_string(file_beside(folder.path())).unwrap();
    assert_eq!((steps.matches("{\"send\"").count(), steps.contains("kill")), (600, false));
}

#[test]
fn a_secret_is_removed_wherever_the_log_names_or_splits_it() {
    let folder = tempdir().unwrap();
    let server =
        json!({ "name": "notes", "env": [{ "name": "NOTES_TOKEN", "value": "planted-7f3a91c2e5" }] });
    let opening =
        json!({ "jsonrpc": "2.0", "id": 0, "method": "session/new", "params": { "mcpServers": [server] } });
    let pieces =
        ["It is sk-", "ant-plan", "ted-0123456789, or planted-7f", "3a91c2e5. ", &"And so on. ".repeat(2000)];
    let chunks =
        ["a", "a-subagent"].into_iter().flat_map(|session| pieces.map(|piece| acp_chunk(session, piece)));
    write(
        folder.path(),
        "log",
        &lines([opening, acp_prompt(1, "a")].into_iter().chain(chunks).chain([acp_end(1, "end_turn")])),
    );
    import_and_run(folder.path());
    let written = read(folder.path(), "bug.yaml") + &fs::read_to_string(file_beside(folder.path())).unwrap();
    assert!(
        written.contains("[redacted]")
            && !["0123456789", "3a91c2e5", "planted"].iter().any(|part| written.contains(part))
    );
}

#[test]
fn each_launch_of_a_recording_is_played_as_it_was() {
    let entry = |at: u64, launch: u64, mut rest: Value| {
        (rest["at"], rest["launch"]) = (at.into(), launch.into());
        rest
    };
    let launch = |number, framing: &str, command: &[&str]| {
        entry(0, number, json!({ "event": "launch", "format": 1, "framing": framing, "command": command }))
    };
    let exit = |at, number| entry(at, number, json!({ "event": "exit", "code": 0 }));
    let events = fs::read_to_string(log("opencode-events.txt")).unwrap();
    let events =
        events.lines().filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data: ")?).ok());
    let mut entries = vec![
        launch(1, "lines", &["opencode", "run", "-m", "a/b", "Hello?"]),
        entry(1, 1, json!({ "from": "provider", "json": "Hello." })),
        exit(2, 1),
    ];
    entries.push(launch(2, "http", &["opencode", "serve"]));
    entries
        .extend(events.map(|event| entry(1, 2, json!({ "from": "provider", "json": { "event": event } }))));
    let folder = tempdir().unwrap();
    let folder = folder.path();
    write(folder, "log", &lines(entries));
    assert!(import_and_run(folder).contains("2 launches, 2 sessions, 4 turns"));
    assert!(read(folder, "bug.yaml").contains("prompt: \"Hello?\""));

    let odd = [
        json!({ "event": "oversized", "side": "provider", "size": 99 }),
        json!({ "event": "signal", "signal": "TERM" }),
    ];
    write(
        folder,
        "log",
        &lines(
            [launch(1, "lines", &[])]
                .into_iter()
                .chain(odd.map(|rest| entry(1, 1, rest)))
                .chain([exit(2, 1)]),
        ),
    );
    assert!(import_and_run(folder).contains("only the size was recorded"));
    assert!(["size: 99", "signal: TERM"].iter().all(|step| read(folder, "bug.yaml").contains(step)));

    write(folder, "log", &lines([launch(7, "lines", &[]), launch(7, "lines", &[]), exit(5, 7), exit(6, 7)]));
    let said = sessim(folder, "import log").assert().code(2).get_output().stderr.clone();
    assert!(String::from_utf8_lossy(&said).contains("log:4: two launches with the number 7 ran at once"));
}

#[test]
fn the_manual_shows_what_an_import_prints() {
    let output = sessim(Path::new("."), "import tests/logs/claude-transcript.jsonl").output().unwrap();
    let [said, scenario] = [output.stderr, output.stdout].map(|bytes| String::from_utf8(bytes).unwrap());
    let [shown, excerpt] =
        ["console", "yaml"].map(|language| crate::docs::blocks("docs/import.md", language).remove(0));
    assert!(said.starts_with(shown.split_once('\n').unwrap().1.trim_end().trim_end_matches('…')), "{said}");
    assert!(excerpt.split("  …\n").all(|part| scenario.contains(part)), "{scenario}");
}

#[test]
fn a_transcript_keeps_a_reply_with_its_prompt_and_a_subagent_out_of_it() {
    let record = |kind: &str, session: &str, [uuid, parent]: [&str; 2], content: Value| json!({ "type": kind, "sessionId": session, "uuid": uuid, "parentUuid": parent, "isSidechain": uuid.starts_with("side"), "message": { "content": content } });
    let say = |text: &str| json!([{ "type": "text", "text": text }]);
    let records = [
        record("user", "old", ["1", ""], say("Look.")),
        record(
            "assistant",
            "new",
            ["2", "1"],
            json!([{ "type": "tool_use", "id": "t", "name": "Agent", "input": {} }]),
        ),
        record("user", "new", ["side-1", ""], say("Look around.")),
        record("assistant", "new", ["side-2", "side-1"], say("Mine.")),
        record(
            "user",
            "new",
            ["3", "2"],
            json!([{ "type": "tool_result", "tool_use_id": "t", "content": "Seen." }]),
        ),
        record("assistant", "new", ["4", "3"], say("Done.")),
        record("user", "new", ["5", "4"], say("<command-name>/cost</command-name>")),
        record("user", "other", ["6", ""], say("Wait.")),
        record("user", "other", ["7", "6"], say("[Request interrupted by user]")),
    ];
    let folder = tempdir().unwrap();
    write(folder.path(), "log", &lines(records));
    assert_eq!(
        gist(&folder.path().join("log")),
        ["chat-1 [Agent: Seen.]Done.", "chat-2 [interrupted false]"]
    );
    import_and_run(folder.path());
    assert!(read(folder.path(), "bug.yaml").contains("parent_tool_use_id: t }"));
}

#[test]
fn a_check_plays_a_reply_that_is_larger_than_a_script_may_be() {
    let folder = tempdir().unwrap();
    let item = json!({ "id": "item_0", "type": "agent_message", "text": "x".repeat(4 << 20) });
    write(
        folder.path(),
        "log",
        &lines([json!({ "type": "item.completed", "item": item }), json!({ "type": "turn.completed" })]),
    );
    on_host(
        folder.path(),
        "check-host codex-exec --more-checks log --only log --timeout 60s",
        "codex-exec",
        0,
    );
}

/// Each turn as its prompt, its text, and whether it ends badly.
fn turns_of(written: &str) -> Vec<String> {
    let folder = tempdir().unwrap();
    write(folder.path(), "log", written);
    let turn = |turn: &Value| {
        let act = |act: &Value| {
            act["say"].as_str().unwrap_or(if act["end"].is_object() { "!" } else { "" }).to_owned()
        };
        format!(
            "{}>{}",
            turn["prompt"].as_str().unwrap_or_default(),
            String::from_iter(list(&turn["do"]).iter().map(act))
        )
    };
    Log::read(&folder.path().join("log"), &Redactor::default()).unwrap().turns.iter().map(turn).collect()
}

fn exec_run(reply: &str) -> [Value; 4] {
    [
        json!({ "type": "thread.started", "thread_id": "t" }),
        json!({ "type": "turn.started" }),
        json!({ "type": "item.completed", "item": { "id": "i", "type": "agent_message", "text": reply } }),
        json!({ "type": "turn.completed", "usage": {} }),
    ]
}

#[test]
fn a_turn_that_died_is_kept_and_takes_nothing_of_the_next() {
    assert_eq!(turns_of(&(lines(exec_run("a")) + &lines(exec_run("b").into_iter().take(2)))), [">a", ">!"]);

    let launch = |prompt: &str, reply: &str| {
        let update =
            json!({ "sessionUpdate": "agent_message_chunk", "content": { "type": "text", "text": reply } });
        let prompt = json!({ "sessionId": "s", "prompt": [{ "type": "text", "text": prompt }] });
        lines([
            json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": { "protocolVersion": 1 } }),
            json!({ "jsonrpc": "2.0", "id": 1, "method": "session/prompt", "params": prompt }),
            json!({ "jsonrpc": "2.0", "method": "session/update", "params": { "sessionId": "s", "update": update } }),
        ])
    };
    let end = lines([json!({ "jsonrpc": "2.0", "id": 1, "result": { "stopReason": "end_turn" } })]);
    assert_eq!(turns_of(&(launch("1", "a") + &launch("2", "b") + &end)), ["1>a!", "2>b"]);
}

#[test]
fn each_claude_prompt_keeps_its_own_reply() {
    let ask = |session, prompt| json!({ "type": "user", "session_id": session, "message": { "role": "user", "content": prompt } });
    let init = |session| json!({ "type": "system", "subtype": "init", "session_id": session });
    let answer = |session, reply| {
        let message = json!({ "role": "assistant", "content": [{ "type": "text", "text": reply }] });
        lines([
            json!({ "type": "assistant", "session_id": session, "message": message }),
            json!({ "type": "result", "subtype": "success", "is_error": false, "result": reply, "session_id": session }),
        ])
    };
    let relaunched = lines([ask("", "1"), init("A"), ask("", "2"), init("A")]) + &answer("A", "b");
    assert_eq!(turns_of(&relaunched), ["1>!", "2>b"]);
    let crossed =
        lines([ask("A", "1"), ask("B", "2"), init("B"), init("A")]) + &answer("B", "b") + &answer("A", "a");
    assert_eq!(turns_of(&crossed), ["2>b", "1>a"]);
}

#[test]
fn a_brace_in_a_logs_own_text_hides_no_record() {
    let run = |reply| {
        String::from_iter(exec_run(reply).map(|record| format!("INFO conn{{id=3}}: recv {record}\n")))
    };
    assert_eq!(turns_of(&(run("a") + "WARN unexpected token {\n" + &run("b"))), [">a", ">b"]);
}
