//! Reports as JUnit XML.

use super::{Report, terminal};
use crate::report::{Outcome, Verdict};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use std::time::Duration;

/// Writes out what XML cannot hold. The library would drop some of it and let the rest through.
fn text(text: &str) -> String {
    terminal::plain(text).replace('\u{fffe}', r"\u{fffe}").replace('\u{ffff}', r"\u{ffff}")
}

/// A case is a failure or an error exactly when it affects the exit status.
fn status(outcome: &Outcome, strict: bool) -> TestCaseStatus {
    let is_counted = outcome.counts(strict);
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

fn case(outcome: &Outcome, suite: &str, strict: bool) -> TestCase {
    let mut case = TestCase::new(text(&outcome.id), status(outcome, strict));
    case.set_classname(suite);
    case.set_time(Duration::try_from_secs_f64(outcome.wall_ms / 1000.0).unwrap_or_default());
    case.extra.extend(outcome.file.as_deref().map(|file| ("file".into(), text(file).into())));
    case
}

/// `title` is the command, such as `sessim check acp`.
pub fn render(report: &Report, title: &str, strict: bool) -> Result<String, String> {
    let (name, wall) = (text(title).replace(' ', "."), Duration::from_millis(report.wall_ms));
    let mut suite = TestSuite::new(&name);
    suite.set_time(wall);
    suite.add_test_cases(report.results.iter().map(|outcome| case(outcome, &name, strict)));
    // An exploration lists only its failures, and some readers refuse a file with no case.
    if report.exploration.is_some() && report.results.is_empty() {
        let status = if report.runs > 0 { TestCaseStatus::success() } else { TestCaseStatus::skipped() };
        let mut seeds = TestCase::new("exploration", status);
        seeds.set_classname(&name).set_time(wall).set_system_out(text(&terminal::summary(report, false)));
        suite.add_test_case(seeds);
    }
    let mut document = quick_junit::Report::new(text(title));
    document.set_time(wall).add_test_suite(suite);
    document.to_string().map_err(|error| error.to_string())
}
