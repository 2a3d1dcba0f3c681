//! What a script means for every fake: turns across launches, and what a fake lacks.

use std::path::Path;

use tempfile::tempdir;

use crate::docs::blocks;
use crate::reference_host::{Mode, arguments};
use crate::support::{json, read, sessim, shell, text, write};

/// How each provider begins a conversation, and goes on with the latest.
const ONE_SHOTS: [(&str, &str); 3] = [
    ("claude -p", "claude --continue -p"),
    ("codex exec --skip-git-repo-check", "codex exec --skip-git-repo-check resume --last"),
    ("opencode run", "opencode run --continue"),
];

/// Installs stand-ins, and gives what each of these command lines prints.
fn replies(folder: &Path, script: &str, lines: &[&str]) -> Vec<String> {
    write(folder, "script.yaml", script);
    sessim(folder, "fake install bin --script script.yaml").assert().success();
    let run = |line: &&str| {
        let output = shell(folder, &format!("bin/{line}")).env("HOME", folder).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    lines.iter().map(run).collect()
}

#[test]
fn plain_turns_go_on_in_a_resumed_conversation_and_start_again_in_a_new_one() {
    let script = "turns: [{ say: One }, { when: aside, do: { say: Keyed } }, echo, { say: Three }]";
    for (new, resumed) in ONE_SHOTS {
        let lines =
            [(new, "a"), (resumed, "aside"), (resumed, "b"), (resumed, "c"), (resumed, "d"), (new, "e")];
        let lines = lines.map(|(command, prompt)| format!("{command} {prompt}"));
        let said = replies(tempdir().unwrap().path(), script, &lines.each_ref().map(String::as_str));
        assert_eq!(said, ["One", "Keyed", "b", "Three", "OK", "One"], "{new}");
    }
}

#[test]
fn a_prompt_in_a_tag_is_a_prompt_like_any_other() {
    for (new, resumed) in ONE_SHOTS {
        let lines = [format!("{new} a"), format!("{resumed} '<task>b</task>'"), format!("{resumed} c")];
        let script = "turns: [{ say: One }, echo, { say: Three }]";
        let said = replies(tempdir().unwrap().path(), script, &lines.each_ref().map(String::as_str));
        assert_eq!(said, ["One", "<task>b</task>", "Three"], "{new}");
    }
}

#[test]
fn a_launch_with_turns_of_its_own_plays_them_from_the_first() {
    let script = "launches: [{ turns: [{ say: One }] }, { turns: [{ say: Two }] }]";
    assert_eq!(
        replies(tempdir().unwrap().path(), script, &["claude -p a", "claude -c -p b"]),
        ["One", "Two"]
    );
}

#[test]
fn the_manuals_script_plays_as_shown_on_every_fake() {
    let [script, session] = ["yaml", "console"].map(|language| blocks("docs/scripts.md", language).remove(0));
    let exchanges = session.split("$ bin/").skip(1).map(|exchange| exchange.trim().split_once('\n').unwrap());
    let (lines, shown): (Vec<_>, Vec<_>) = exchanges.unzip();
    assert_eq!(replies(tempdir().unwrap().path(), &script, &lines), shown);
    for (new, resumed) in &ONE_SHOTS[1..] {
        let lines = [format!("{new} Go"), format!("{resumed} Thanks")];
        let said = replies(tempdir().unwrap().path(), &script, &lines.each_ref().map(String::as_str));
        assert!(said[0].ends_with(shown[0]) && said[1] == shown[2], "{new}: {said:?}");
    }
}

const LACK: &str = "sessim's fake does not implement ACP's `providers/list`";
const INITIALIZE: &str = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":1}}"#;
const LIST: &str = r#"{"jsonrpc":"2.0","id":2,"method":"providers/list","params":{}}"#;

#[test]
fn a_scenario_is_inconclusive_once_a_fake_lacks_what_its_provider_has() {
    let folder = tempdir().unwrap();
    let scenario = |capabilities: &str| {
        format!(
            "format: 1
id: lack
given: {{ scripts: {{ acp: {{ capabilities: {capabilities} }} }} }}
steps:
  - start: acp
  - send: {{ to: acp, json: {INITIALIZE} }}
  - send: {{ to: acp, json: {LIST} }}
  - expect: {{ event: {{ frame: {{ json: {{ id: 2, error: {{ message: Method not found }} }} }} }} }}"
        )
    };
    write(folder.path(), "offered.yaml", &scenario("{ providers: {} }"));
    write(folder.path(), "not-offered.yaml", &scenario("{}"));
    for world in ["sim", "os"] {
        let report = json(folder.path(), &format!("run offered.yaml --world {world}"), 3);
        assert!(text(&report["results"][0]["message"]).contains(LACK), "{report}");
    }
    json(folder.path(), "run not-offered.yaml", 0);
}

#[test]
fn so_is_a_check_of_a_host_and_a_stand_in_tells_its_user() {
    let folder = tempdir().unwrap();
    let requests = format!("printf '%s\\n' '{INITIALIZE}' '{LIST}'");
    write(folder.path(), "script.yaml", "capabilities: { providers: {} }");
    sessim(folder.path(), "fake install bin --script script.yaml").assert().success();
    let output = shell(folder.path(), &format!("{requests} | HOME=. bin/acp-agent")).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    for told in [stdout, stderr, read(folder.path(), "bin/unimplemented.txt")] {
        assert!(told.contains(LACK), "{told}");
    }

    let check = "format: 1
summary: The host asks for the agent's providers.
script: { capabilities: { providers: {} } }
faults: { on: '${open-session}', do: { set: { /method: providers/list } } }";
    write(folder.path(), "lack.yaml", check);
    let mut command = sessim(folder.path(), "check-host acp --more-checks lack.yaml --only lack");
    let output = command.args(arguments("acp", Mode::Once)).assert().code(3).get_output().stdout.clone();
    assert!(String::from_utf8(output).unwrap().contains(LACK));
}
