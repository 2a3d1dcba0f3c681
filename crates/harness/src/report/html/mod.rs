//! Reports as one HTML file that needs nothing else.
//!
//! The file is a fixed page plus JSON. Nothing from a run is ever written as markup.

mod row;
mod runs;
mod timeline;

pub(crate) use runs::{SavedRuns, passing_run};

use super::Report;
use crate::report::{Outcome, SavedTimeline, Verdict};
use serde_json::{Value, json};
use timeline::{Timeline, inert};

const STYLE: &str = include_str!("page/style.css");
/// Each comes after those that it imports.
const MODULES: &[&str] = &[
    include_str!("page/dom.js"),
    include_str!("page/format.js"),
    include_str!("page/keyboard.js"),
    include_str!("page/exchange.js"),
    include_str!("page/layout.js"),
    include_str!("page/diagram.js"),
    include_str!("page/inspector.js"),
    include_str!("page/search.js"),
    include_str!("page/timeline.js"),
    include_str!("page/runs.js"),
    include_str!("page/difference.js"),
    include_str!("page/comparison.js"),
    include_str!("page/overview.js"),
    include_str!("page/result.js"),
    include_str!("page/sidebar.js"),
    include_str!("page/main.js"),
];
/// With more results than this, runs that passed leave out their small operations.
const RESULTS_IN_FULL: usize = 10;
/// Once the timelines take this many bytes, the rest are left out. Failures go first.
const TIMELINES_SIZE_MAX: usize = 64 << 20;

fn data(id: &str, json: &str) -> String {
    format!("<script type=\"application/json\" id=\"{id}\">{json}</script>\n")
}

/// Turns traces into timelines as results come in, so that memory follows the page's limit and not
/// the number of results.
pub struct Timelines {
    has_few_results: bool,
    size: usize,
    size_of_failures: usize,
}

impl Timelines {
    pub fn for_results(count: usize) -> Self {
        Self { has_few_results: count <= RESULTS_IN_FULL, size: 0, size_of_failures: 0 }
    }

    pub fn draw(&mut self, outcome: &mut Outcome) {
        let Some(trace) = outcome.trace.take() else { return };
        let has_failed = outcome.verdict != Verdict::Pass;
        if (if has_failed { self.size_of_failures } else { self.size }) > TIMELINES_SIZE_MAX {
            (outcome.timeline, outcome.other_runs) = (Some(SavedTimeline::LeftOut), Vec::new());
            return;
        }
        let mut json = inert(&Timeline::of(&trace, has_failed || self.has_few_results));
        json.shrink_to_fit();
        let size = json.len() + outcome.other_runs.iter().map(|(_, json)| json.len()).sum::<usize>();
        self.size += size;
        self.size_of_failures += if has_failed { size } else { 0 };
        outcome.timeline = Some(SavedTimeline::Json(json));
    }
}

/// Whether `text` is such a page.
pub fn is_ours(text: &str) -> bool {
    text.starts_with("<!doctype html>")
        && text.lines().take(10).any(|line| line == "<title>sessim report</title>")
}

/// Joins the page's modules into one script, without their `import` lines.
fn script() -> String {
    let lines = MODULES.iter().flat_map(|module| module.lines());
    lines.filter(|line| !line.starts_with("import ")).flat_map(|line| [line, "\n"]).collect()
}

/// One element for each, so that the page parses a timeline only when it is opened.
fn timelines(results: &[Outcome], document: &mut Value) -> String {
    let mut results = Vec::from_iter(results.iter().enumerate());
    results.sort_by_key(|(_, outcome)| outcome.verdict == Verdict::Pass);
    let mut elements = String::new();
    for (index, outcome) in &results {
        match &outcome.timeline {
            None => {}
            Some(SavedTimeline::Json(json)) if elements.len() <= TIMELINES_SIZE_MAX => {
                elements += &data(&format!("timeline-{index}"), json);
                elements.extend(
                    outcome.other_runs.iter().map(|(name, json)| data(&format!("{name}-{index}"), json)),
                );
            }
            Some(_) => document["results"][index]["timeline_left_out"] = true.into(),
        }
    }
    elements
}

/// `title` is the command, such as `sessim check acp`.
pub fn render(report: &Report, title: &str) -> String {
    let mut document = json!(report);
    document["title"] = title.into();
    for (index, outcome) in report.results.iter().enumerate() {
        document["results"][index]["quote"] = json!(outcome.problem.as_ref().and_then(|at| at.line()));
    }
    let timelines = timelines(&report.results, &mut document);
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>sessim report</title>
<style>
{STYLE}</style>
</head>
<body>
<noscript>This report needs JavaScript. It loads nothing from the network.</noscript>
{}{timelines}<script type="module">
{}</script>
</body>
</html>
"#,
        data("report", &inert(&document)),
        script(),
    )
}

#[cfg(test)]
mod tests;
