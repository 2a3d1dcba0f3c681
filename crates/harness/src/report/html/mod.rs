//! Reports as one HTML file that needs nothing else.
//!
//! The file is a fixed page plus JSON. Nothing from a run is ever written as markup.

mod row;
mod timeline;

use super::Report;
use crate::report::{Outcome, Verdict};
use serde::Serialize;
use serde_json::{Value, json};
use timeline::Timeline;

const STYLE: &str = include_str!("page/style.css");
/// Each comes after those that it imports.
const MODULES: &[&str] = &[
    include_str!("page/dom.js"),
    include_str!("page/format.js"),
    include_str!("page/exchange.js"),
    include_str!("page/layout.js"),
    include_str!("page/diagram.js"),
    include_str!("page/inspector.js"),
    include_str!("page/timeline.js"),
    include_str!("page/overview.js"),
    include_str!("page/result.js"),
    include_str!("page/main.js"),
];
/// With more results than this, runs that passed leave out their small operations.
const RESULTS_IN_FULL: usize = 10;
/// Once the timelines take this many bytes, the rest are left out. Failures go first.
const TIMELINES_SIZE_MAX: usize = 64 << 20;

/// JSON in a script element. With no `<` in it, nothing can end the element early.
fn data(id: &str, value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).unwrap_or_default().replace('<', r"\u003c");
    format!("<script type=\"application/json\" id=\"{id}\">{json}</script>\n")
}

/// The modules as one, which has no use for their imports.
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
        let Some(trace) = &outcome.trace else { continue };
        if elements.len() > TIMELINES_SIZE_MAX {
            document["results"][index]["timeline_left_out"] = true.into();
            continue;
        }
        let in_full = outcome.verdict != Verdict::Pass || results.len() <= RESULTS_IN_FULL;
        elements += &data(&format!("timeline-{index}"), &Timeline::of(trace, in_full));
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
        data("report", &document),
        script(),
    )
}

#[cfg(test)]
mod tests;
