//! The small part of JavaScript that the reference model understands: one simple statement a line.

use serde_json::Value;

#[derive(Debug, PartialEq)]
pub(super) enum Statement {
    /// `text("a")` or `text(["a"])`, with what that shows
    Text(String),
    /// `text(load("k"))`
    TextOfKey(String),
    /// `text(await tools.name())`, perhaps with a text as input, which throws if the tool fails.
    TextOfTool,
    /// `store("k", "a")`
    Store(String, String),
    /// `notify("a")`
    Notify(String),
    /// `yield_control()`
    Yield,
    /// `await new Promise(wake => setTimeout(wake, 5))`
    Sleep(u32),
    /// `setTimeout(() => {}, 5)`, or a timer that is cleared at once
    IdleTimer,
    /// `throw "a"`
    Throw(String),
    /// `await new Promise(() => {})` or `for (;;) {}`
    Hang,
    /// `for (;;) text("a")`
    TextForEver(String),
}

/// Lines that try the engine's own functions, each with what it emits.
#[rustfmt::skip]
pub(crate) const EXERCISES: &[(&str, &str)] = &[
    ("text(Math.abs(Date.now() - Date.UTC(2026, 0)) < 1e9 && +new Date() > 0)", "true"),
    ("text([Math.random(), Math.random()].every((x, i, all) => x > 0 && x < 1 && x != all[1 - i]))", "true"),
    (r#"text("cut \ud83d")"#, "cut \u{fffd}"),
    ("text(() => {})", "undefined"),
    ("text({ a: [1, null] })", r#"{"a":[1,null]}"#),
    (r#"try { notify(" ") } catch { text("blank") }"#, "blank"),
    (r#"try { store("k", () => {}) } catch { text("no value") }"#, "no value"),
    (r#"try { setTimeout("code") } catch { text("no function") }"#, "no function"),
    (r#"try { (function deep() { deep() })() } catch { text("too deep") }"#, "too deep"),
];

/// The statements that can be reached, or `None` if any is beyond the model.
pub(super) fn parse(source: &str) -> Option<Vec<Statement>> {
    let mut statements = Vec::new();
    for line in source.lines().map(|line| line.trim().trim_end_matches(';')).filter(|line| !line.is_empty()) {
        if line == "exit()" {
            break;
        }
        statements.push(statement(line)?);
    }
    let last = |statement: &Statement| {
        matches!(statement, Statement::Throw(_) | Statement::Hang | Statement::TextForEver(_))
    };
    statements.truncate(statements.iter().position(last).map_or(usize::MAX, |index| index + 1));
    Some(statements)
}

/// What `text` shows for a text or a list of texts.
fn shown(value: Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text),
        Value::Array(ref items) if items.iter().all(Value::is_string) => Some(value.to_string()),
        _ => None,
    }
}

fn statement(line: &str) -> Option<Statement> {
    let between = |start: &str, end: &str| line.strip_prefix(start)?.strip_suffix(end);
    let string = |start: &str, end: &str| serde_json::from_str::<String>(between(start, end)?).ok();
    let number = |start: &str, end: &str| between(start, end)?.parse::<u32>().ok();
    match line {
        "yield_control()" => Some(Statement::Yield),
        r#"clearTimeout(setTimeout(() => text("never"), 1))"# => Some(Statement::IdleTimer),
        "await new Promise(() => {})" | "for (;;) {}" => Some(Statement::Hang),
        _ => EXERCISES
            .iter()
            .find(|(it, _)| *it == line)
            .map(|(_, shown)| Statement::Text((*shown).to_owned())),
    }
    .or_else(|| serde_json::from_str(between("text(", ")")?).ok().and_then(shown).map(Statement::Text))
    .or_else(|| string("text(load(", "))").map(Statement::TextOfKey))
    .or_else(|| string("notify(", ")").filter(|text| !text.trim().is_empty()).map(Statement::Notify))
    .or_else(|| string("throw ", "").map(Statement::Throw))
    .or_else(|| string("for (;;) text(", ")").map(Statement::TextForEver))
    .or_else(|| number("await new Promise(wake => setTimeout(wake, ", "))").map(Statement::Sleep))
    .or_else(|| number("setTimeout(() => {}, ", ")").map(|_| Statement::IdleTimer))
    .or_else(|| {
        let (name, input) = between("text(await tools.", "))")?.split_once('(')?;
        (name.chars().all(char::is_alphabetic)
            && (input.is_empty() || serde_json::from_str::<String>(input).is_ok()))
        .then_some(Statement::TextOfTool)
    })
    .or_else(|| {
        let (key, value) = serde_json::from_str(&format!("[{}]", between("store(", ")")?)).ok()?;
        Some(Statement::Store(key, shown(value)?))
    })
}
