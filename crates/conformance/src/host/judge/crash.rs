//! Tells a crash from a failure that the host reported.
//!
//! A driver of a few lines may report a failure by throwing it, so a stack trace alone is no crash.

use std::os::unix::process::ExitStatusExt;

use sessim_world::os::signal_name;

use crate::host::process::Finished;

const FAULT_SIGNALS: [i32; 5] = [libc::SIGILL, libc::SIGABRT, libc::SIGBUS, libc::SIGFPE, libc::SIGSEGV];
/// Node's status when its work has run out with a top-level `await` still waiting.
const NODE_UNSETTLED: i32 = 13;

const NODE_MISTAKES: [&str; 8] = [
    "TypeError: Cannot ",
    "ReferenceError",
    "RangeError",
    "SyntaxError",
    "Error [ERR_STREAM_",
    "Error [ERR_UNHANDLED_",
    "TypeError [ERR_INVALID_ARG_",
    "FATAL ERROR",
];
/// These errors are a crash only if no code awaited them. A host may also throw one to report a failure.
const NODE_MISHAPS: [&str; 2] = ["Error: write EPIPE", "Error: spawn E"];
const PYTHON_MISTAKES: [&str; 15] = [
    "AttributeError",
    "BrokenPipeError",
    "IndexError",
    "KeyError",
    "NameError",
    "RecursionError",
    "StopIteration",
    "TypeError",
    "UnboundLocalError",
    "UnicodeDecodeError",
    "UnicodeEncodeError",
    "ZeroDivisionError",
    "asyncio.exceptions.InvalidStateError",
    "asyncio.exceptions.LimitOverrunError",
    "json.decoder.JSONDecodeError",
];

/// How it crashed, if it did. `providers_signals` ended the provider, and a host may pass such a status on.
pub(super) fn crash(run: &Finished, providers_signals: &[&str]) -> Option<String> {
    let status = run.status.filter(|status| !status.success())?;
    // A shell adds 128 to the signal that ended its command.
    let behind_a_shell = status.code().map(|code| code - 128).filter(|signal| {
        FAULT_SIGNALS.contains(signal) && !providers_signals.contains(&signal_name(*signal).as_str())
    });
    if let Some(signal) = status.signal().or(behind_a_shell) {
        return Some(format!("it died of SIG{}", signal_name(signal)));
    }
    let said = run.stderr.trim();
    if status.code() == Some(NODE_UNSETTLED) && (said.is_empty() || said.contains("nsettled top-level await"))
    {
        return Some("Node ran out of work with a promise that never settled".to_owned());
    }
    let last = said.lines().next_back().unwrap_or_default();
    let line = |is_sign: &dyn Fn(&str) -> bool| said.lines().find(|line| is_sign(line)).map(str::to_owned);
    if last.starts_with("Node.js v") {
        return node_crash(said);
    }
    if said.contains("Traceback (most recent call last):") {
        return PYTHON_MISTAKES.contains(&last.split(':').next()?).then(|| last.to_owned());
    }
    match status.code()? {
        2 if said.contains("\ngoroutine ") => {
            line(&|line| line.starts_with("panic: ") || line.starts_with("fatal error: "))
        }
        101 => line(&|line| line.starts_with("thread '") && line.contains(" panicked at ")),
        _ => None,
    }
}

/// Node points with carets at the place of the error that ends it. What comes before that was only logged.
fn node_crash(said: &str) -> Option<String> {
    let lines = Vec::from_iter(said.lines());
    let is_pointer = |line: &&str| !line.trim().is_empty() && line.trim().bytes().all(|byte| byte == b'^');
    let report = &lines[lines.iter().rposition(is_pointer).unwrap_or(0).saturating_sub(2)..];
    if report.iter().any(|line| line.contains("// Unhandled 'error' event")) {
        return Some("an `error` event had no listener".into());
    }
    let was_awaited = report[0].contains("node:internal/modules/run_main");
    let is_mistake = |line: &&&str| {
        let mishaps = NODE_MISHAPS.iter().filter(|_| !was_awaited);
        NODE_MISTAKES.iter().chain(mishaps).any(|start| line.starts_with(start))
            || (line.starts_with("TypeError")
                && (line.ends_with("a function") || line.contains("not iterable")))
    };
    report.iter().find(is_mistake).map(|line| (*line).to_owned())
}

#[cfg(test)]
mod tests {
    use std::process::ExitStatus;

    use super::*;

    #[test]
    fn only_a_mistake_that_nobody_caught_is_a_crash() {
        let python = "Traceback (most recent call last):\n  File \"h.py\", line 1\n";
        let broken_pipe = "\n  triggerUncaughtException(\n  ^\n\nError: write EPIPE\n\nNode.js v22.1.0";
        for (raw_status, stderr, is_crash) in [
            (libc::SIGSEGV, "", true),
            (139 << 8, "", true),
            (134 << 8, "", false),
            (13 << 8, "", true),
            (13 << 8, "the provider failed", false),
            (1 << 8, "      throw er; // Unhandled 'error' event\n\nNode.js v22.1.0", true),
            (1 << 8, "TypeError: Cannot read properties of null\n    at x\n\nNode.js v22.1.0", true),
            (1 << 8, "SyntaxError: logged\nh.js:1\nthrow e\n^\n\nError: failed\n\nNode.js v22.1.0", false),
            (1 << 8, &format!("node:internal/modules/run_main:1{broken_pipe}"), false),
            (1 << 8, &format!("node:internal/process/promises:1{broken_pipe}"), true),
            (1 << 8, "TypeError: fetch failed\n\nNode.js v22.1.0", false),
            (1 << 8, "Error: the turn failed\n    at x\n\nNode.js v22.1.0", false),
            (1 << 8, "TypeError: Cannot read properties of null", false),
            (1 << 8, &format!("{python}KeyError: 'id'"), true),
            (1 << 8, &format!("{python}RuntimeError: the turn failed"), false),
            (2 << 8, "panic: send on closed channel\n\ngoroutine 1 [running]:", true),
            (101 << 8, "thread 'main' panicked at src/main.rs:2:5:\nno reply", true),
        ] {
            let run = Finished {
                status: Some(ExitStatus::from_raw(raw_status)),
                stdout: String::new(),
                stderr: stderr.into(),
            };
            assert_eq!(crash(&run, &["ABRT"]).is_some(), is_crash, "{raw_status} {stderr:?}");
        }
    }
}
