//! What the host and the provider said, cut to fit a report.

use serde_json::json;
use sessim_harness::extend::{Line, Speaker};
use sessim_wire::text::cut;

use super::evidence::Evidence;
use super::process::Finished;
use crate::interposer::Side;

/// An exchange is quoted from its end, up to this many lines.
const EXCHANGE_LINES_MAX: usize = 200;

pub(super) fn exchange(evidence: &Evidence) -> Vec<Line> {
    let recent = &evidence.journal[evidence.journal.len().saturating_sub(EXCHANGE_LINES_MAX)..];
    let lines = recent.iter().map(|entry| {
        let (from, text) = match (entry.from, entry.event.as_deref().unwrap_or_default()) {
            (Some(Side::Host), _) => (Speaker::Host, entry.json.to_string()),
            (Some(Side::Provider), _) => (Speaker::Provider, entry.json.to_string()),
            (None, "launch") => (Speaker::Sessim, format!("launch {}", entry.detail("command"))),
            (None, event) if entry.details.is_empty() => (Speaker::Sessim, event.to_owned()),
            (None, event) => (Speaker::Sessim, format!("{event} {}", json!(entry.details))),
        };
        Line { ms: entry.at, from, text: cut(&text, 600) }
    });
    let ms = recent.last().map_or(0, |entry| entry.at);
    let printed =
        [(Speaker::HostStdout, &evidence.client.stdout), (Speaker::HostStderr, &evidence.client.stderr)];
    let printed = printed.into_iter().filter(|(_, text)| !text.trim().is_empty());
    lines
        .chain(printed.map(|(from, text)| Line {
            ms,
            from,
            text: cut(text.trim(), 1500).replace('\n', "\\n"),
        }))
        .collect()
}

pub(super) fn quote(text: &str) -> String {
    format!("{:?}", cut(text.trim(), 120))
}

pub(super) fn quote_stderr(run: &Finished) -> String {
    match run.stderr.trim() {
        "" => String::new(),
        said => format!("; its stderr: {:?}", cut(said, 450)),
    }
}
