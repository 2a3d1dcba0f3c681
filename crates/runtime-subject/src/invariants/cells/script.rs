//! The small part of JavaScript that the reference model understands: one simple statement a line.

use serde_json::Value;

#[derive(Debug, PartialEq)]
pub(super) enum Statement {
    /// `text("a")` or `text(["a"])`, with what that shows
    Text(String),
    /// `text(load("k"))`
    TextOfKey(String),
    /// `text(await tools.name())`, perhaps with JSON as input, which throws if the tool fails.
    TextOfTool,
    /// `tools.name()`, which the script does not wait for
    Call,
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
    /// `throw "a"` or `throw new Error("a")`, with what that shows above the stack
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
    ("text((function down(n) { return n ? 1 + down(n - 1) : 0 })(50))", "50"),
    (r#"try { tools.good(JSON.parse("[".repeat(65) + "]".repeat(65))); text("sent") } catch { text("too nested") }"#, "too nested"),
    (r#"text(ALL_TOOLS.map(it => it.name + it.description).join() + " " + Object.keys(tools))"#, "goodWorks.,bad,slow,__go2$ good,bad,slow,__go2$"),
    (r#"store("own", { a: [1] }); load("own").a.push(2); text([load("own"), typeof load("none")])"#, r#"[{"a":[1]},"undefined"]"#),
    ("text([setTimeout(() => {}, 1), setTimeout(() => {}, 1)].reduce((a, b) => a != b))", "true"),
    ("text(Array.from({ length: 40 }, Math.random).reduce((a, b) => Math.max(a, b)) > 0.5)", "true"),
    ("text([typeof performance, typeof WeakRef, typeof Proxy, typeof Map, /a/.test(`a`)].join())", "undefined,undefined,function,function,true"),
    ("text([new Date(2020, 1, 3, 16, 5, 6)].map(it => [it, it.toLocaleString(), it.getDay(), it.getYear(), it.getHours(), it.getTimezoneOffset()]).join())", "Mon Feb 03 2020 16:05:06 GMT+0000,02/03/2020, 04:05:06 PM,1,120,16,0"),
    (r#"text([Date.parse("1970-01-01T00:00:01"), +new Date("Jan 1 1970 00:00:02"), +new Date(new Date(3)), new Date(NaN), new Date(0).toLocaleTimeString()].join())"#, "1000,2000,3,Invalid Date,12:00:00 AM"),
];

/// Lines that try timers, each with the milliseconds that it takes and what it emits.
#[rustfmt::skip]
pub(crate) const TIMED_EXERCISES: &[(&str, u32, &str)] = &[
    ("text(await new Promise(done => { const seen = []; [3, 1, 2, 1].forEach((ms, i) => setTimeout(() => seen.push(i) == 4 && done(seen.join()), ms * 20)) }))", 60, "1,3,2,0"),
    (r#"text(await new Promise(done => { const first = setTimeout(() => done("cleared"), 1); setTimeout(() => done("kept"), 2); clearTimeout(first) }))"#, 2, "kept"),
    ("{ const before = Date.now(); await new Promise(wake => setTimeout(wake, 7)); text(Date.now() != before) }", 7, "true"),
];

/// Lines that end a script without an error, each with the milliseconds that it takes.
pub(crate) const EXITS: &[(&str, u32)] = &[
    ("exit()", 0),
    (r#"try { exit() } catch { store("k", "too late") }"#, 0),
    ("await new Promise(() => setTimeout(exit, 2))", 2),
];

/// It asks for more than a cell's heap holds.
pub(crate) const GLUTTON: &str = "new ArrayBuffer(65 << 20)";

/// It emits a quarter of a MiB in each slice.
pub(crate) const TORRENT: &str = r#"for (;;) text("x".repeat(8192))"#;

/// The statements that can be reached, or `None` if any is beyond the model.
pub(super) fn parse(source: &str) -> Option<Vec<Statement>> {
    let mut statements = Vec::new();
    for line in source.lines().map(|line| line.trim().trim_end_matches(';')).filter(|line| !line.is_empty()) {
        if let Some((_, ms)) = EXITS.iter().find(|(it, _)| *it == line) {
            statements.extend((*ms > 0).then_some(Statement::Sleep(*ms)));
            break;
        }
        match TIMED_EXERCISES.iter().find(|(it, ..)| *it == line) {
            Some((_, ms, shown)) => {
                statements.extend([Statement::Sleep(*ms), Statement::Text((*shown).into())])
            }
            None => statements.push(statement(line)?),
        }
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
        GLUTTON => Some(Statement::Throw("InternalError: out of memory".into())),
        TORRENT => Some(Statement::TextForEver("x".repeat(8192))),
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
    .or_else(|| string("throw new Error(", ")").map(|message| Statement::Throw(format!("Error: {message}"))))
    .or_else(|| {
        tool_call(line)
            .map(|_| if line.starts_with("text(") { Statement::TextOfTool } else { Statement::Call })
    })
    .or_else(|| {
        let (key, value) = serde_json::from_str(&format!("[{}]", between("store(", ")")?)).ok()?;
        Some(Statement::Store(key, shown(value)?))
    })
}

/// The tool that a line calls, and its input.
pub(super) fn tool_call(line: &str) -> Option<(&str, Value)> {
    let line = line.trim().trim_end_matches(';');
    let call = line.strip_prefix("text(await ").map_or(Some(line), |rest| rest.strip_suffix(')'))?;
    let (name, input) = call.strip_prefix("tools.")?.strip_suffix(')')?.split_once('(')?;
    let input = if input.is_empty() { Value::Null } else { serde_json::from_str(input).ok()? };
    name.chars().all(char::is_alphabetic).then_some((name, input))
}
