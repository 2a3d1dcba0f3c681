//! Nothing that is written is ignored, and nothing that is legal is refused.

use crate::support::sessim;
use sessim::world::World;
use sessim::world::trace::EventKind;
use sessim::{Program, Subject};
use sessim_harness::command::{
    Loader, Scenario, Setup, Target, catalogue, check_declarations, generate, run_variant,
};
use sessim_wire::text::Source;
use std::collections::BTreeSet;
use std::fs;
use std::sync::Arc;
use tempfile::tempdir;

/// The status and the output of a scenario whose steps are these lines. The first is line 4.
fn run(steps: &str) -> (i32, String) {
    let folder = tempdir().unwrap();
    let steps = String::from_iter(steps.lines().map(|step| format!("  - {}\n", step.trim())));
    fs::write(folder.path().join("s.yaml"), format!("format: 1\nid: s\nsteps:\n{steps}")).unwrap();
    let output = sessim(folder.path(), "run s.yaml").output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// Each step, taken alone, is refused at its line with these words.
fn assert_refused(cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|(step, words)| {
        let (status, output) = run(step);
        (status != 2 || !output.contains(words) || !output.contains("s.yaml:4:"))
            .then(|| format!("{step} gives {status}:\n{output}\n"))
    });
    let wrong = String::from_iter(wrong);
    assert!(wrong.is_empty(), "{wrong}");
}

#[track_caller]
fn assert_ends(steps: &str, status: i32, words: &str) {
    let (found, output) = run(steps);
    assert!(found == status && output.contains(words), "{steps}\ngives {found}:\n{output}");
}

#[test]
fn a_wrong_key_in_a_script_or_an_order_is_refused() {
    assert_refused(&[
        ("scripts: { codex: { otherwize: { fail: 500 } } }", "did you mean `otherwise`?"),
        ("scripts: { codex: { colour: red } }", "no key `colour`"),
        ("scripts: { codex: { tui: { loads-fro: 1s } } }", "did you mean `loads-for`?"),
        ("scripts: { codex: { launches: [{ ignore: [term] }] } }", "did you mean `ignores`?"),
        ("scripts: { opencode: { manuel: true } }", "did you mean `manual`?"),
        ("scripts: { claude: { turns: [{ stream: { text: a, evry: 1s } }] } }", "did you mean `every`?"),
        ("scripts: { puppet: { ignore-trem: true } }", "did you mean `ignore-term`?"),
        (
            "scripts: { codex: { faults: { on: { host: $any }, do: { answer: { $att: /id } } } } }",
            "mean `$at`?",
        ),
        (
            "scripts: { opencode: { faults: { on: { host: $any }, do: { answer: { statsu: 503 } } } } }",
            "`status`?",
        ),
        ("tell: { to: codex, stder: x }", "did you mean `stderr`?"),
        ("tell: { to: codex, go: true, turn: [echo] }", "did you mean `turns`?"),
        ("tell: { as: x, to: opencode, emit: [idel] }", "did you mean `idle`?"),
        ("panes: { p: { runs: codx } }", "did you mean `codex`?"),
    ]);
}

#[test]
fn the_faults_in_a_providers_script_fire() {
    for provider in ["codex", "opencode"] {
        let steps = format!(
            "scripts: {{ {provider}: {{ faults: [{{ on: start, do: {{ exit: 1 }} }}] }} }}
             open-session: {{ session: s, provider: {provider} }}"
        );
        assert_ends(&steps, 1, "s.yaml:5:");
    }
}

#[test]
fn a_denial_that_nothing_could_match_is_refused() {
    assert_refused(&[
        ("never: { exit: { signal: SIGKILL } }", "write \"KILL\""),
        ("never: { exit: { signal: 9 } }", "write \"KILL\""),
        ("never: { signal: { signal: TREM } }", "did you mean `TERM`?"),
        ("never: { signal: { to: codx } }", "did you mean `codex`?"),
        ("never: { notice: { method: turn/endd } }", "did you mean `turn/ended`?"),
        ("never: { notice: { method: { $starts: trun/ } } }", "does not fit"),
        ("never: { notice: { method: turn/ended }, by: codex }", "is by runtime"),
        ("never: { notice: { method: turn/ended, params: { staus: failed } } }", "did you mean `status`?"),
        ("never: { notice: { params: { status: complete } } }", "did you mean `completed`?"),
        ("never: { reply: { method: open-sesion } }", "did you mean `open-session`?"),
        ("never: { reply: { id: nobody } }", "`nobody` is not known"),
        ("never: { reply: { error: { code: timout } } }", "did you mean `timeout`?"),
        ("never: { callback: { method: tool/cal } }", "did you mean `tool/call`?"),
        ("never: { spawn: { name: codx } }", "did you mean `codex`?"),
        ("never: { frame: { pipe: codex.stdot } }", "did you mean `codex.stdout`?"),
        ("never: { frame: { pipe: codex } }", "is not known"),
        ("never: { file-write: { error: ENOSPACE } }", "did you mean `ENOSPC`?"),
        ("never: { mark: { name: nowhere } }", "is not known"),
        ("never: { frame: { json: { method: turn/strat } } }", "did you mean `turn/start`?"),
        ("never: { frame: { json: { params: { threadID: $any } } } }", "did you mean `threadId`?"),
        ("never: { exit: { code: \"1\" } }", "does not fit"),
        ("never: { exit: {}, by: \"codex#0\" }", "count from 1"),
        ("never: { file-write: { path: \"${root}/a\" } }", "write `a`"),
        ("never: { opencode.prompt: { sesion: s } }", "did you mean `session`?"),
        ("never: { event: exit, before: start }", "looks at no event"),
        ("expect: { events: { spawn: { name: codx } }, count: 0 }", "did you mean `codex`?"),
        ("expect: { events: { notice: { method: turn/text } }, joined: { /params/txet: \"\" } }", "`text`?"),
        ("{ open-session: { session: s }, ok: { thraed: $absent } }", "did you mean `thread`?"),
    ]);
}

#[test]
fn a_misspelt_pipe_is_refused_though_its_program_is_named() {
    let steps = "open-session: { session: s, provider: codex }\nnever: { frame: { pipe: codex.stdot } }";
    assert_ends(steps, 2, "did you mean `codex.stdout`?");
}

#[test]
fn a_star_in_a_path_matches_as_it_does_in_a_fault() {
    let opened = "open-session: { session: s }\n";
    assert_ends(
        &format!("{opened}never: {{ file-write: {{ path: \"*/sessions/*\" }} }}"),
        1,
        "should never happen",
    );
    assert_ends(&format!("{opened}never: {{ file-write: {{ path: \"*/nowhere/*\" }} }}"), 0, "1 passed");
}

#[test]
fn a_part_that_can_have_no_effect_is_refused() {
    assert_refused(&[
        ("programs: { codx: puppet }", "did you mean `codex`?"),
        ("expect: { file: a, exists: false, text: b }", "no effect"),
        ("write: { file: a, link: b, mode: 0600 }", "no effect"),
        ("files: { a: { text: b, json: c } }", "no effect"),
        ("{ never: exit, within: 1s }", "put `for` inside"),
        ("{ wait: 1s, ok: 2 }", "no effect"),
        ("{ restore: { session: s }, ok: {}, error: busy }", "not both"),
        ("answer: { callback: tool/cal, result: {} }", "did you mean `tool/call`?"),
        ("write: { file: a, text: { $repaet: x, size: 1KiB } }", "did you mean `$repeat`?"),
        ("env: { A: }", "has no value"),
    ]);
}

#[test]
fn a_misspelt_override_is_refused() {
    let folder = tempdir().unwrap();
    let base = "format: 1\nid: base\nvars: { name: a }\ngiven: { sandboxes: { box-a: {} } }\nsteps: [settle]";
    fs::write(folder.path().join("base.yaml"), base).unwrap();
    for (line, status) in [
        ("vars: { nmae: b }", 2),
        ("vars: { name: b, name2: c }", 0),
        ("given: { sandboxes: { bxo-a: {} } }", 2),
        ("given: { sandboxes: { box-b: {} } }", 0),
    ] {
        fs::write(
            folder.path().join("s.yaml"),
            format!("format: 1\nid: s\nlike: base\n{line}\nsteps: [settle]"),
        )
        .unwrap();
        sessim(folder.path(), "run s.yaml").assert().code(status);
    }
}

#[test]
fn a_malformed_request_never_passes_unless_that_is_expected() {
    assert_refused(&[
        ("open-session: { as: x, sesion: s }", "did you mean `session`?"),
        ("open-session: { as: x }", "`session`"),
        ("{ open-session: { session: s, provider: codx }, error: $any }", "did you mean `codex`?"),
    ]);
    // Only the runtime knows that this is wrong.
    let wrong = "open-session: { as: x, session: \"\" }";
    assert_ends(wrong, 1, "was not understood");
    assert_ends(&format!("{wrong}\nexpect: {{ result: x }}"), 1, "was not understood");
    assert_ends(
        &format!("{wrong}\nwait: 1s\nopen-session: {{ as: x, session: s }}"),
        1,
        "was not understood",
    );
    assert_ends(&format!("{wrong}\nexpect: {{ result: x, error: bad-request }}"), 0, "1 passed");
    assert_ends("{ open-session: { sesion: s }, error: bad-request }", 0, "1 passed");
}

#[test]
fn ok_beside_a_collected_result_never_matches_an_error() {
    let failing = "restore: { as: x, session: nobody }";
    assert_ends(&format!("{failing}\n{{ expect: {{ result: x }}, ok: $any }}"), 1, "should be a success");
    assert_ends(&format!("{failing}\n{{ expect: {{ result: x }}, error: no-session }}"), 0, "1 passed");
    assert_ends(&format!("{failing}\nexpect: {{ result: x, is: {{ code: no-session }} }}"), 0, "1 passed");
    assert_ends(&format!("{failing}\nexpect: {{ result: x, is: {{ code: busy }} }}"), 1, "the outcome of x");
}

#[test]
fn a_name_means_the_latest_process_in_every_step() {
    let two = "programs: { codex: puppet }
        open-session: { as: x, session: a, provider: codex }
        expect: { event: { frame: { process: \"codex#1\", json: { method: initialize } } } }
        open-session: { as: y, session: b, provider: codex }
        expect: { event: { frame: { process: \"codex#2\", json: { method: initialize } } } }";
    let reply = "reply: { from: codex, request: { method: initialize }, result: {} }
        expect: { event: { frame: { process: \"codex#2\", stream: stdout } } }
        never: { frame: { process: \"codex#1\", stream: stdout } }";
    assert_ends(&format!("{two}\n{reply}"), 0, "1 passed");
    // Once it has ended, the name does not pass to an older one.
    assert_ends(&format!("{two}\nkill: codex\nkill: codex"), 1, "no process called codex is running");
    let fault = "kill: codex
        fault: { by: runtime, before: file-write, do: { kill: codex } }
        open-session: { session: c }
        expect: { process: \"codex#1\", is: { alive: true } }";
    assert_ends(&format!("{two}\n{fault}"), 0, "1 passed");
}

#[test]
fn a_mistake_in_a_profile_is_named() {
    let folder = tempdir().unwrap();
    for (line, words) in [
        ("env: { X: }", "`X` has no value"),
        ("files: { a: }", "`a` has no value"),
        ("sign-in:", "`sign-in` has no value"),
        ("env: { X: \"${HOME} {model-url}/v1\" }", "did you mean `{model_url}`?"),
    ] {
        fs::write(folder.path().join("p.yaml"), format!("format: 1\n{line}\n")).unwrap();
        let output = sessim(folder.path(), "check acp --profile p.yaml -- false").output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(message.contains("p.yaml:2") && message.contains(words), "{line}: {message}");
        assert_eq!(output.status.code(), Some(2));
    }
}

#[test]
fn the_runtime_names_a_mistake_in_any_section_of_its_settings() {
    let folder = tempdir().unwrap();
    for (settings, words) in
        [(r#"{"sesions": {}}"#, "`sesions`"), (r#"{"proxy": {"comand": []}}"#, "`comand`")]
    {
        fs::write(folder.path().join("settings.json"), settings).unwrap();
        let output =
            sessim(folder.path(), "runtime").env("SESSIM_SETTINGS", "settings.json").output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(message.contains("settings.json") && message.contains(words), "{message}");
        assert_eq!(output.status.code(), Some(2));
    }
}

#[test]
fn a_subject_is_held_only_to_what_it_declares() {
    async fn idle(_: World) -> i32 {
        0
    }
    let problems = |subject: &Subject, step: &str| {
        let source = Source::new("s.yaml", &format!("format: 1\nid: s\nsteps: [{step}]"));
        Loader::new(subject).sources(vec![Ok(source)]).err().unwrap_or_default().len()
    };
    let plain = || {
        Subject::new(Program::new("main", idle))
            .program(Program::new("own", idle).scripted())
            .request("ask", "")
    };
    let declared = plain()
        .program(Program::new("own", idle).script("{ slow: flag }").orders("{ stop: number }"))
        .params("ask", "{ question: text }")
        .notice("asked", "{ count: number }")
        .runs_only_its_programs();
    for step in [
        "ask: { anything: 1 }",
        "never: { notice: { method: anything } }",
        "never: { notice: { params: { anything: 1 } } }",
        "never: { spawn: { name: anything } }",
        "programs: { anything: puppet }",
        "scripts: { own: { anything: 1 } }",
        "tell: { to: own, anything: 1 }",
    ] {
        assert_eq!((problems(&plain(), step), problems(&declared, step)), (0, 1), "{step}");
    }
}

/// A declaration that lacked something would have a sound scenario refused.
#[test]
#[ignore = "runs the scenarios once more; .ci/long runs it"]
fn long_the_runtime_sends_only_what_it_declares() {
    let subject = Arc::new(sessim::runtime_subject());
    let (loader, setup) =
        (Loader::new(&subject), Setup::new(subject.clone(), Target::Sim, Vec::new()).unwrap());
    let generated = (1..=20).map(|seed| loader.value("generated", generate(&subject, seed)).unwrap());
    // Those that move megabytes take most of the time, and send nothing new.
    let is_small = |scenario: &Scenario| !scenario.source.text.contains("MiB");
    let mut departures = BTreeSet::new();
    for scenario in Loader::new(&subject).paths(&[]).unwrap().into_iter().filter(is_small).chain(generated) {
        let mut events = run_variant(&setup, &scenario.variants[0], 0, &Default::default()).events;
        // Some requests are wrong on purpose.
        events.retain(|event| !matches!(event.kind, EventKind::Request { .. }));
        departures.extend(check_declarations(&subject, &events));
    }
    assert!(departures.is_empty(), "{departures:#?}");
}

#[test]
fn every_request_of_the_runtime_has_its_parameters_and_result_declared() {
    let steps = catalogue::steps(&sessim::runtime_subject());
    let requests =
        Vec::from_iter(steps.iter().filter(|step| step.more.starts_with("Sends one of the subject's")));
    assert!(requests.len() > 20);
    for request in requests {
        assert!(
            request.more.contains("Parameters: {") && request.more.contains("Result: {"),
            "{}",
            request.id
        );
    }
}
