//! `explain` and the editor schemas know all that a user can write.

use crate::support::{json, list, sessim, text, write};
use serde_json::{Value, json};
use sessim_wire::text::Source;
use std::collections::BTreeSet;
use std::path::Path;
use tempfile::tempdir;

const PROJECT: &str = "
subject: node subject.ts
requests:
  threads: Gives the thread of every chat.
  remember:
    summary: Stores a thread.
    params: { chat: string, mode: replace|keep, tags: [text] }
    result: { stored: boolean }
    errors: [disk-full]
notices:
  chat/renamed: { summary: A chat has a new name., params: { name: text } }
";

fn printed(folder: &Path, args: &str) -> String {
    String::from_utf8(sessim(folder, args).assert().success().get_output().stdout.clone()).unwrap()
}

/// Each case is a word, and parts of what is said of it.
fn assert_explained(folder: &Path, cases: &[(&str, &[&str])]) {
    for (word, parts) in cases {
        let page = printed(folder, &format!("explain {word}"));
        parts.iter().for_each(|part| assert!(page.contains(part), "no `{part}` in\n{page}"));
    }
}

fn yaml(text: &str) -> Value {
    Source::new("", text).parse().unwrap()
}

fn validator(folder: &Path, args: &str) -> jsonschema::Validator {
    jsonschema::validator_for(&serde_json::from_str(&printed(folder, args)).unwrap()).unwrap()
}

fn with_step(step: &str) -> Value {
    json!({ "format": 1, "id": "X", "steps": [yaml(step)] })
}

#[test]
fn every_kind_of_word_is_explained() {
    assert_explained(
        Path::new("docs"),
        &[
            (
                "adopt panes",
                &[
                    "operation: text",
                    "fence: number",
                    "  process-changed ",
                    "  - adopt: { ",
                    "runs: codex|shell",
                ],
            ),
            ("turn/ended", &["A turn is over", "status: completed|interrupted|failed, error: text"]),
            ("session/closed", &["reason: {", "provider-exited"]),
            ("tool/call", &["reply: { callback: tool/call", "tool: text"]),
            ("rename", &["An operation", "A kind of event", "from: text,"]),
            ("kill", &["A step.", "What a `fault` does", "An action of a message rule"]),
            ("contains", &["$contains: Text that holds"]),
            ("$saved", &["caught in an earlier selector"]),
            ("puppet", &["ignore-term: flag", "Starts a child that inherits"]),
            ("codex", &["otherwise: TURN", "Orders: {"]),
            ("stream", &["`chunk` characters at a time", "otherwise: [{ stream: { text: text"]),
            ("turn_silence", &["a key of the settings of `sessions`"]),
            ("nth", &["a key of `hold` (number or `each`)", "A key of a message rule"]),
            ("launch", &["only the checks of providers"]),
            ("reply-or-failure", &["a value of `outcome` in a `host-check`", "Outcome: `reply-or-failure`"]),
            ("new-session", &["the checks of acp", "session/new"]),
            (
                "baseline",
                &["From docs/glossary.md, under \"Tests\":\n  Word: Baseline\n  Meaning: A list of"],
            ),
            (
                "Faithful sign-in broken-by ${end}",
                &["each once and whole", "`authenticate`", "`--with-faults`", "last message"],
            ),
            ("start-timeout", &["Meaning: The time that each launch adds"]),
            ("process-changed deaf", &["Codex was replaced during the proof", "From `explain puppet`"]),
        ],
    );
}

#[test]
fn whatever_is_listed_has_a_summary_and_a_page() {
    let (folder, help) = (Path::new("docs"), printed(Path::new("docs"), "list --help"));
    let kinds =
        Vec::from_iter(help.lines().filter_map(|line| line.trim().strip_prefix("- ")?.split(':').next()));
    assert!(kinds.len() > 15, "{help}");
    let pages = printed(folder, "explain *");
    let headings = BTreeSet::from_iter(pages.lines());
    // An act's summary is its comment in the source, and this is what stands in for a missing one.
    assert!(!pages.contains(": An act: something"), "an act has no comment");
    for kind in kinds {
        let listing = json(folder, &format!("list {kind}"), 0);
        assert!(!list(&listing["items"]).is_empty(), "{kind}");
        for item in list(&listing["items"]) {
            let (id, summary) = (text(&item["id"]), text(&item["summary"]));
            assert!(!summary.is_empty() && headings.contains(&*format!("{id}: {summary}")), "{kind}: {item}");
        }
    }
}

#[test]
fn a_node_subject_declares_its_requests_once_for_explain_the_schema_and_the_loader() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    write(folder, "sessim.yaml", PROJECT);
    write(folder, "subject.ts", "");
    assert_explained(
        folder,
        &[
            (
                "remember",
                &["{ chat: text, mode: replace|keep, tags: [text] }", "{ stored: flag }", "disk-full"],
            ),
            ("threads", &["Gives the thread"]),
            ("chat/renamed", &["A chat has a new name.", "{ name: text }"]),
        ],
    );
    // The reference runtime's pages are not about this subject.
    sessim(folder, "explain frame_limit").assert().code(2);
    let schema = validator(folder, "schema");
    assert!(schema.is_valid(&with_step("remember: { chat: a, mode: keep }")));
    for (step, hint, is_refused_by_the_schema) in [
        ("forget: {}", "the subject's requests are remember, threads", true),
        ("remember: { chta: a }", "did you mean `chat`", true),
        ("remember: { mode: kep }", "did you mean `keep`", true),
        ("never: { notice: { method: chat/renamd } }", "did you mean `chat/renamed`", true),
        ("{ remember: {}, error: disk-ful }", "did you mean `disk-full`", false),
        ("{ remember: {}, ok: { stord: true } }", "did you mean `stored`", false),
    ] {
        assert_eq!(!schema.is_valid(&with_step(step)), is_refused_by_the_schema, "{step}");
        write(folder, "s.yaml", &with_step(step).to_string());
        let report = json(folder, "run s.yaml --world os", 2);
        assert!(text(&report["errors"][0]).contains(hint), "{step}: {report}");
    }
    for (mistake, cause) in [
        ("{ parms: {} }", "parms"),
        ("{ params: [a, b] }", "is not a form"),
        ("{ result: a b }", "cannot be read"),
    ] {
        write(folder, "sessim.yaml", &format!("subject: node subject.ts\nrequests:\n  go: {mistake}\n"));
        let said =
            String::from_utf8(sessim(folder, "explain go").assert().code(2).get_output().stderr.clone())
                .unwrap();
        assert!(said.contains(cause) && said.contains("sessim.yaml:3:"), "{said}");
    }
}

#[test]
fn the_schema_knows_parameters_scripts_rules_and_fixtures() {
    let schema = validator(Path::new("docs"), "schema");
    for (step, right, wrong) in [
        ("open-session: { %: s }", "session", "sesion"),
        ("open-session: { session: s, provider: % }", "codex", "kodex"),
        ("scripts: { codex: { turns: [[{ say: Hi }, %]] } }", "stall", "stal"),
        ("scripts: { codex: { otherwise: { do: { stream: { %: Hi } } } } }", "text", "txt"),
        ("scripts: { puppet: { launches: [{ %: true }] } }", "deaf", "def"),
        ("scripts: { proxy: { faults: [{ on: start, do: [{ %: 1 }] }] } }", "exit", "exti"),
        ("panes: { p: { runs: % } }", "shell", "bash"),
        ("settings: { sessions: { %: 1KiB } }", "frame_limit", "limit"),
        ("never: { notice: { method: % } }", "turn/ended", "turn/over"),
    ] {
        let accepted = [right, wrong].map(|word| schema.is_valid(&with_step(&step.replace('%', word))));
        assert_eq!(accepted, [true, false], "{step}");
    }
    assert!(schema.is_valid(&with_step("{ open-session: { sesion: s }, error: bad-request }")));
}

#[test]
fn scripts_and_checks_have_schemas_that_accept_the_projects_own() {
    let folder = Path::new("docs");
    let files = |folder: &str| sessim_harness::files::ending_in(&["yaml"], Path::new(folder), 1);
    let read = |file: &Path| yaml(&std::fs::read_to_string(file).unwrap());
    let scripts = validator(folder, "schema script");
    assert!(files("examples/scripts").iter().all(|file| scripts.is_valid(&read(file))));
    assert!(
        !scripts.is_valid(&yaml("turns: [{ sya: Hi }]"))
            && !scripts.is_valid(&yaml("launches: [{ trns: [] }]"))
    );
    let checks = validator(folder, "schema check");
    for file in
        files("crates/conformance/checks/codex").iter().filter(|file| !file.ends_with("protocol.yaml"))
    {
        assert!(checks.is_valid(&read(file)), "{}", file.display());
    }
    assert!(!checks.is_valid(&with_step("launch: { arguments: [] }")));
    let of_hosts: Value = serde_json::from_str(&printed(folder, "schema host-check")).unwrap();
    assert!(list(&of_hosts["properties"]["outcome"]["examples"]).contains(&"cut-short".into()));
    assert!(
        of_hosts["definitions"]["TURN"]["properties"]["say"]["description"]
            .to_string()
            .contains("Says the text")
    );
}
