use serde_json::json;

use super::*;

const NOW_MS: u64 = 1_700_000_000_000;

fn script(source: &str) -> Script {
    let tools = vec![Tool { name: "my-tool".into(), description: String::new() }];
    Script::new(Program { source: source.into(), tools, values: Values::default(), seed: 1 }).unwrap()
}

/// The texts and error of a script that never waits.
fn finish(source: &str) -> (Vec<String>, Option<String>) {
    let (mut script, mut texts) = (script(source), Vec::new());
    for _ in 0..10_000 {
        let slice = script.run(NOW_MS, None);
        texts.extend(slice.effects.into_iter().filter_map(|effect| match effect {
            Effect::Text(text) => Some(text),
            _ => None,
        }));
        match slice.status {
            Status::Busy => {}
            Status::Idle => panic!("`{source}` waits"),
            Status::Finished { error, .. } => return (texts, error),
        }
    }
    panic!("`{source}` does not end");
}

/// The expected texts are what codex-code-mode-host 0.160.1 gives.
#[test]
fn values_are_shown_as_codex_shows_them() {
    let (texts, error) = finish(
        r"text(load('k')); text(null); text({a:[1]}); text(); text(1n); text(() => 1); text('\ud800')",
    );
    assert_eq!(texts, ["undefined", "null", r#"{"a":[1]}"#, "undefined", "1", "undefined", "\u{fffd}"]);
    assert_eq!(error, None);
}

#[test]
fn errors_end_only_the_script() {
    for (source, expected) in [
        ("throw new Error('boom')", "Error: boom\n    at "),
        ("throw {a: 1}", "[object Object]"),
        ("throw Object.create(null)", "cannot be shown"),
        ("syntax error(", "SyntaxError"),
        ("import 'fs'", "fs"),
        ("undeclared = 1", "ReferenceError"),
        ("notify(' ')", "notify expects non-empty text"),
        ("store('a', undefined)", "Unable to store \"a\""),
        ("function f() { f() } f()", "stack size"),
        ("const o = { toJSON() { text(o) } }; text(o)", "stack size"),
        ("JSON.parse('['.repeat(1e6))", "stack size"),
        ("const all = []; for (;;) all.push(new Uint8Array(1 << 20))", "out of memory"),
        ("for (;;) setTimeout(text, 1)", "at most 10000 timers"),
        ("for (let i = 0;; i++) store(i, 'x'.repeat(1 << 22))", "holds at most"),
        ("let a = []; for (let i = 0; i < 100; i++) a = [a]; tools.my_tool(a)", "nested"),
    ] {
        let error = finish(source).1.unwrap_or_default();
        assert!(error.contains(expected), "`{source}` gave {error:?}");
    }
}

#[test]
fn exit_cannot_be_caught() {
    assert_eq!(finish("text('a'); try { exit() } catch {} text('b')"), (vec!["a".into()], None));
}

#[test]
fn time_and_randomness_come_from_outside() {
    let source =
        "text(Date.now()); text(+new Date()); text(new Date(5) instanceof Date); text(Math.random())";
    let (texts, _) = finish(source);
    assert_eq!(texts[..3], [NOW_MS.to_string(), NOW_MS.to_string(), "true".into()]);
    assert_eq!(texts, finish(source).0);
}

#[test]
fn an_answer_resumes_the_script() {
    let mut script = script("store('k', await tools.my_tool({n: 1}))");
    let call = Effect::Call { id: 1, tool: 0, input: Some(json!({"n": 1})) };
    assert_eq!(script.run(0, None), Slice { effects: vec![call], status: Status::Idle });
    let slice = script.run(0, Some(Event::Answer { id: 1, result: Ok(json!([2])) }));
    let Status::Finished { error: None, writes } = slice.status else { panic!("{slice:?}") };
    assert_eq!(writes.get("k").as_deref(), Some("[2]"));
}

/// QuickJS aborts if an object outlives its engine, and `Slices::scope` asserts that the engine is gone.
#[test]
fn a_paused_script_can_be_dropped_anywhere() {
    for source in [
        "for (;;) {}",
        "for (;;) { try { text('lots') } catch {} }",
        "for (;;) { try { for (;;) {} } finally { continue } }",
        "for (;;) new Promise(() => { for (;;) {} })",
        "for (;;) (async () => { for (;;) {} })().catch(() => {})",
        "for (;;) await null",
        "const again = () => Promise.resolve().then(again, again); await again()",
        "for (;;) { try { 'x'.repeat(1 << 22) } catch {} }",
        "for (;;) { try { /(a+)+$/.test('a'.repeat(60) + 'b') } catch {} }",
        "[2, 1].sort(() => { for (;;) {} })",
        "throw { toString() { for (;;) {} } }",
        "const cycle = () => [cycle, Date]; cycle(); setTimeout(cycle, 5); await tools.my_tool()",
    ] {
        for slices in 0..4 {
            let mut script = script(source);
            for _ in 0..slices {
                let status = script.run(0, None).status;
                assert!(matches!(status, Status::Busy | Status::Idle), "`{source}`: {status:?}");
            }
        }
    }
}
