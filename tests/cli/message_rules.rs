//! Message rules in scenarios, and beside the same rules under `wrap`.

use crate::support::{json, sessim, text};
use serde_json::{Value, json};
use sessim::world::World;
use sessim::world::trace::{Event, EventKind, Stream};
use sessim::{Checker, Framing, Invariant, Program, Subject};
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitCode;
use std::sync::Mutex;
use tempfile::tempdir;

async fn cat(world: World) -> i32 {
    tokio::io::copy(&mut world.stdin(), &mut world.stdout()).await.map_or(1, |_| 0)
}

/// What the host got from `cat`, and how that ended.
static DELIVERED: Mutex<(Vec<u8>, String)> = Mutex::new((Vec::new(), String::new()));

#[derive(Default)]
struct Witness;

impl Checker for Witness {
    fn check(&mut self, event: &Event) -> Result<(), String> {
        let (bytes, ending) = &mut *DELIVERED.lock().unwrap();
        match &event.kind {
            EventKind::Spawn { child, .. } if child.name == "cat" => bytes.clear(),
            _ if event.process.name != "cat" => {}
            EventKind::PipeWrite { pipe, text, .. } if pipe.stream == Stream::Stdout => {
                bytes.write_all(text).unwrap()
            }
            EventKind::Exit { status } => *ending = status.to_string(),
            _ => {}
        }
        Ok(())
    }
}

#[test]
fn the_same_rules_deliver_the_same_bytes_under_both_drivers() {
    let second = |actions: Value| json!({ "on": { "provider": { "n": 2 } }, "do": actions });
    let table = [
        second(json!("drop")),
        second(json!("duplicate")),
        second(json!([{ "delay": "5ms" }, { "split": "random" }, "duplicate"])),
        second(json!(["join", "forward", "forward"])),
        second(json!({ "hold": { "until": { "provider": { "n": 3 } } } })),
        second(json!([{ "patch": { "n": null, "z": 1 } }, { "set": { "/a/b": { "$at": "/text" } } }])),
        second(json!([{ "remove": "/n" }, "escape-unicode", { "pad": 40 }])),
        second(json!({ "replace": { "$json": { "$join": ["<", { "$at": "/n" }, ">"] } } })),
        second(json!([{ "raw": { "$hex": "ff00" } }, { "to-host": { "$repeat": "ab", "size": 5 } }])),
        second(json!([{ "truncate": 9 }, "forward", { "kill": "SEGV" }])),
        second(json!([{ "ending": "\r\n" }, "forward", { "exit": 7 }])),
        second(json!({ "close": "stdout" })),
        json!({ "on": { "provider": "$any" }, "chance": 0.5, "do": "drop" }),
        json!({ "on": { "provider": "$any" }, "nth": 2, "times": 2, "do": "duplicate" }),
        json!({ "on": { "host": { "n": 1 } }, "do": { "answer": { "mine": { "$at": "/n" } } } }),
        json!({ "on": { "host": "$any" }, "after": { "host": { "n": { "$save": "n" } } }, "do": { "patch": { "first": { "$saved": "n" } } } }),
        json!([{ "on": "start", "do": { "to-host": "hello" } }, { "on": "exit", "do": { "exit": 3 } }]),
        json!({ "on": "end-of-input", "do": { "to-provider": { "n": 5 } } }),
        json!([second(json!({ "pause": "p" })), { "on": "end-of-input", "do": { "release": "p" } }, second(json!("drop"))]),
    ];
    let folder = tempdir().unwrap();
    let messages = [1, 2, 3, 4].map(|n| json!({ "n": n, "text": "é", "last": true }));
    for framing in [Framing::Lines, Framing::LengthPrefixed] {
        let frame = |message: String| match framing {
            Framing::Lines => format!("{message}\n").into_bytes(),
            _ => [&(message.len() as u32).to_le_bytes(), message.as_bytes()].concat(),
        };
        let input = messages.iter().flat_map(|message| frame(message.to_string())).collect::<Vec<u8>>();
        for faults in &table {
            let file = json!({ "framing": framing, "faults": faults });
            std::fs::write(folder.path().join("faults.json"), file.to_string()).unwrap();
            let mut wrap = sessim(folder.path(), "wrap --faults faults.json --seed 5 -- cat");
            let output = wrap.write_stdin(input.clone()).output().unwrap();
            let signal = output.status.signal().map(sessim::world::os::signal_name);
            let ending = signal.map_or_else(
                || format!("exit code {}", output.status.code().unwrap()),
                |name| format!("signal {name}"),
            );
            assert!(output.stdout != input, "{file} changed nothing");

            let scenario = json!({
                "format": 1, "id": "t", "best-effort": true, "given": { "scripts": { "cat": { "seed": 5, "faults": faults } } },
                "steps": [
                    { "start": { "program": "cat", "as": "c" } },
                    { "send": { "to": "c", "raw": String::from_utf8(input.clone()).unwrap() } },
                    { "close": "c" },
                    { "expect": { "event": { "exit": {}, "by": "cat" } } },
                ],
            });
            let path = folder.path().join("t.yaml");
            std::fs::write(&path, scenario.to_string()).unwrap();
            let subject = Subject::new(Program::new("main", cat))
                .program(Program::new("cat", cat).frames(framing, 1 << 20))
                .invariant(Invariant::safety::<Witness>("WITNESS", ""));
            assert_eq!(
                sessim::command(subject, ["run", path.to_str().unwrap()]),
                ExitCode::SUCCESS,
                "{file}"
            );
            assert_eq!(*DELIVERED.lock().unwrap(), (output.stdout, ending), "{file}");
        }
    }
}

/// A scenario that opens a session on Codex, whose script starts on line 6.
fn with_script(script: &str, steps: &str) -> tempfile::TempDir {
    let folder = tempdir().unwrap();
    let script = script.replace('\n', "\n      ");
    let open = "  - open-session: { session: s, provider: codex }";
    let scenario =
        format!("format: 1\nid: t\ngiven:\n  scripts:\n    codex:\n      {script}\nsteps:\n{steps}{open}\n");
    std::fs::write(folder.path().join("t.yaml"), scenario).unwrap();
    folder
}

fn complaint(script: &str, steps: &str, status: i32) -> String {
    let assert = sessim(with_script(script, steps).path(), "run t.yaml").assert().code(status);
    String::from_utf8([&assert.get_output().stdout[..], &assert.get_output().stderr].concat()).unwrap()
}

#[test]
fn a_rule_that_does_nothing_fails_the_run_at_its_line() {
    let fine = "faults:\n- { on: { provider: $any }, do: join, chance: 0 }\n";
    for (more, steps, cause, line) in [
        ("- { on: { host: { method: nope } }, do: drop }", "", "never fired", 8),
        ("- { on: { host: { method: nope } }, chance: 0.5, do: drop }", "", "never fired", 8),
        ("- { on: start, launch: 2, do: hang }", "", "never fired", 8),
        ("- { on: start, do: { raw: { $saved: x } } }", "", "could not act", 8),
        ("launches: [{}, { faults: { on: start, do: hang } }]", "", "never fired", 8),
        ("", "  - scripts: { codex: {} }\n", "never fired", 7),
        ("", "  - heal\n", "never fired", 7),
    ] {
        let said = complaint(&format!("{fine}{more}"), steps, 1);
        assert!(said.contains(cause) && said.contains(&format!("t.yaml:{line}")), "{said}");
    }
    complaint(fine, "", 0);
}

#[test]
fn a_bad_script_is_refused_at_load() {
    for (script, cause) in [
        ("faults: [{ on: start, do: explode }]", "explode"),
        ("faults: [{ on: start, do: { split: 1 } }]", "acts on a message"),
        ("launches: [{ faults: [{ on: { provider: $any }, chance: 2, do: drop }] }]", "between 0 and 1"),
        ("fault: []", "did you mean `faults`"),
        ("turns: [{ sya: hi }]", "sya"),
    ] {
        let said = complaint(script, "", 2);
        assert!(said.contains(cause) && said.contains("t.yaml:6"), "{said}");
    }
}

#[test]
fn chance_follows_the_seed_of_the_run() {
    let folder = tempdir().unwrap();
    let scenario = "format: 1\nid: t\ngiven: { scripts: { puppet: { faults: { on: { host: $any }, chance: 0.5, do: drop } } } }
steps:\n- start: { program: puppet, as: p }\n- send: { to: p, json: 1 }\n- expect: { event: { fault: { action: drop } }, within: 1s }";
    std::fs::write(folder.path().join("t.yaml"), scenario).unwrap();
    let passes = |seed| sessim(folder.path(), &format!("run t.yaml --seed {seed}")).ok().is_ok();
    let verdicts = Vec::from_iter((1..9).map(passes));
    assert!(verdicts.contains(&true) && verdicts.contains(&false));
    assert_eq!(verdicts, Vec::from_iter((1..9).map(passes)));
}

#[test]
fn no_invariant_blames_a_program_for_what_a_rule_did() {
    let folder = tempdir().unwrap();
    let session = |provider| json!({ "open-session": { "session": "s", "provider": provider } });
    let cell = json!({ "cell-execute": { "session": "s", "call_id": "c", "source": "text(1)" } });
    let programs = [
        ("codex", session("codex")),
        ("runtime", session("codex")),
        ("proxy", session("opencode")),
        ("cell-host", cell),
    ];
    for (program, step) in programs {
        let actions = [json!("duplicate"), json!({ "raw": "junk\n" }), json!({ "leave-child": "session" })];
        for (number, action) in actions.iter().enumerate() {
            let (id, faults) =
                (format!("{program}-{number}"), json!({ "on": { "provider": "$any" }, "do": action }));
            let scenario = json!({
                "format": 1, "id": id, "best-effort": true, "given": { "scripts": { program: { "faults": faults } } },
                "steps": [step, { "expect": { "event": { "fault": {}, "by": program } } }],
            });
            std::fs::write(folder.path().join(format!("{id}.yaml")), scenario.to_string()).unwrap();
        }
    }
    sessim(folder.path(), "run .").assert().success();
}

#[test]
fn the_scenarios_pass_on_real_processes() {
    json(std::path::Path::new("."), "run scenarios/messages --world os", 0);
}

#[test]
fn faults_for_a_substituted_provider_skip_the_scenario() {
    let folder = with_script("faults: { on: start, do: { exit: 1 } }", "");
    let output =
        sessim(folder.path(), "run t.yaml --world os --provider codex=true --json").output().unwrap();
    let result = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["results"][0];
    assert!(result["verdict"] == "skip" && text(&result["message"]).contains("`faults`"), "{result}");
}

#[test]
fn an_id_that_a_rule_gave_back_is_free_for_the_next_request() {
    let folder = tempdir().unwrap();
    let faults = "faults:
- { on: { provider: { method: a } }, do: { set: { /id: 7 } } }
- { on: { answer-to: { method: a } }, do: { set: { /id: 0 } } }
- { on: { provider: { method: b } }, do: { set: { /id: 0 } } }
- { on: { answer-to: { method: b } }, do: { set: { /id: 1 } } }";
    std::fs::write(folder.path().join("faults.yaml"), faults).unwrap();
    let provider =
        r#"echo '{"id":0,"method":"a"}'; read a; echo '{"id":1,"method":"b"}'; read b; echo "$a $b" > got"#;
    std::fs::write(folder.path().join("provider.sh"), provider).unwrap();
    let host = r#"mkfifo back; "$0" wrap --faults faults.yaml -- sh provider.sh < back |
        { read a; echo '{"id":7}'; read b; echo '{"id":0}'; cat > /dev/null; } > back"#;
    let mut shell = assert_cmd::Command::new("sh");
    shell.args(["-c", host, env!("CARGO_BIN_EXE_sessim")]).current_dir(&folder).assert().success();
    assert_eq!(std::fs::read_to_string(folder.path().join("got")).unwrap(), "{\"id\":0} {\"id\":1}\n");
}
