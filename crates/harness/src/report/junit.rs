//! Reports as JUnit XML.

use super::{Report, terminal};
use crate::report::{Outcome, Verdict};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use std::collections::BTreeMap;
use std::time::Duration;

/// Writes out what XML cannot hold. The library would drop some of it and let the rest through.
fn text(text: &str) -> String {
    terminal::plain(text).replace('\u{fffe}', r"\u{fffe}").replace('\u{ffff}', r"\u{ffff}")
}

/// A case is a failure or an error exactly when it affects the exit status.
fn status(outcome: &Outcome) -> TestCaseStatus {
    let is_counted = outcome.counts();
    let (mut status, preface) = match outcome.verdict {
        Verdict::Pass => return TestCaseStatus::success(),
        Verdict::Skip => (TestCaseStatus::skipped(), ""),
        Verdict::ExpectedFail => (TestCaseStatus::skipped(), "failed as expected: "),
        Verdict::Fail if is_counted => (TestCaseStatus::non_success(NonSuccessKind::Failure), ""),
        Verdict::Inconclusive if is_counted => (TestCaseStatus::non_success(NonSuccessKind::Error), ""),
        Verdict::Fail => (TestCaseStatus::skipped(), "a should that failed: "),
        Verdict::Inconclusive => (TestCaseStatus::skipped(), "an inconclusive should: "),
    };
    status.set_message(text(&format!("{preface}{}", outcome.message.lines().next().unwrap_or_default())));
    if matches!(status, TestCaseStatus::NonSuccess { .. }) {
        let plain_type = if outcome.verdict == Verdict::Fail { "fail" } else { "inconclusive" };
        status.set_type(text(outcome.invariants.first().map_or(plain_type, String::as_str)));
    }
    if outcome.verdict != Verdict::Skip {
        status.set_description(text(&terminal::failure(outcome, false)));
    }
    status
}

fn case(outcome: &Outcome, name: &str, class: &str) -> TestCase {
    let mut case = TestCase::new(text(name), status(outcome));
    case.set_classname(class);
    case.set_time(Duration::try_from_secs_f64(outcome.wall_ms / 1000.0).unwrap_or_default());
    case.extra.extend(outcome.file.as_deref().map(|file| ("file".into(), text(file).into())));
    if !outcome.notes.is_empty() {
        case.set_system_out(text(&terminal::notes(outcome)));
    }
    case
}

/// Whether `text` is a JUnit report, by its root element.
pub fn is_ours(text: &str) -> bool {
    let text = text.trim_start_matches('\u{feff}');
    let declared = text.strip_prefix("<?xml").and_then(|rest| rest.split_once("?>"));
    declared.map_or(text, |(_, rest)| rest).trim_start().starts_with("<testsuite")
}

/// `title` is the command, such as `sessim check acp`.
pub fn render(report: &Report, title: &str) -> Result<String, String> {
    let dotted = |words: &str| text(words).replace(' ', ".");
    let (name, wall) = (dotted(title), Duration::from_millis(report.wall_ms));
    let mut suite = TestSuite::new(&name);
    suite.set_time(wall);
    // Readers keep only one of the cases that have a class and a name in common.
    let mut copies = BTreeMap::<(String, &str), usize>::new();
    for outcome in &report.results {
        let class = outcome.suite.as_ref().map_or(name.clone(), |suite| dotted(&format!("sessim {suite}")));
        let copy = copies.entry((class.clone(), &outcome.id)).and_modify(|copy| *copy += 1).or_insert(1);
        let name = if *copy > 1 { format!("{} ({copy})", outcome.id) } else { outcome.id.clone() };
        suite.add_test_case(case(outcome, &name, &class));
    }
    let mut add = |own_name: &str, status| {
        let mut case = TestCase::new(own_name, status);
        case.set_classname(&name).set_time(wall).set_system_out(text(&terminal::totals(report)));
        suite.add_test_case(case);
    };
    if let Some(first) = report.doubts.first() {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_type(if report.bad_input { "bad-input" } else { "inconclusive" });
        status.set_message(text(first.lines().next().unwrap_or_default()));
        status.set_description(text(&report.doubts.join("\n")));
        add("command", status);
    } else if report.exploration.is_some() && report.results.is_empty() {
        // An exploration lists only its failures, and some readers refuse a file with no case.
        add("exploration", TestCaseStatus::success());
    }
    let mut document = quick_junit::Report::new(text(title));
    document.set_time(wall).add_test_suite(suite);
    document.to_string().map_err(|error| error.to_string())
}
