//! Reports as text for people.

use super::{Exploration, Report};
use crate::report::{Outcome, RunSummary, Verdict};
use sessim_wire::text::shorten;
use std::fmt::Write;
use std::io::IsTerminal;

pub use super::trace_text::trace;
pub use sessim_wire::text::plain;

/// How many failed runs or results a list names. The JSON has them all.
const LISTED_MAX: usize = 40;
/// This many failures in full no longer fit a screen, so a list of them follows.
const RECAP_MIN: usize = 3;

/// Colour is for terminals only, and `NO_COLOR` turns it off there.
pub fn wants_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

fn badge(verdict: Verdict, colour: bool) -> String {
    let (word, code) = match verdict {
        Verdict::Pass => ("pass", 32),
        Verdict::Fail => ("FAIL", 31),
        Verdict::Skip => ("skip", 33),
        Verdict::Inconclusive => ("INCONCLUSIVE", 35),
        Verdict::ExpectedFail => ("expected-fail", 33),
    };
    if colour { format!("\x1b[1;{code}m{word}\x1b[0m") } else { word.to_owned() }
}

fn is_bad(outcome: &Outcome) -> bool {
    matches!(outcome.verdict, Verdict::Fail | Verdict::Inconclusive)
}

/// One line for one result.
pub fn line(outcome: &Outcome, colour: bool) -> String {
    let mut line = format!("{} {}", badge(outcome.verdict, colour), plain(&outcome.id));
    let points = outcome.points.map(|points| format!("{points} point{}", if points == 1 { "" } else { "s" }));
    let failed = (!outcome.failed_runs.is_empty() && outcome.runs > 1)
        .then(|| format!("{} of {} runs failed", outcome.failed_runs.len(), outcome.runs));
    let message = outcome.message.lines().next().filter(|_| !is_bad(outcome)).map(plain);
    for remark in [
        outcome.level.map(|level| level.to_string()).filter(|_| outcome.verdict != Verdict::Pass),
        points,
        failed,
        message,
    ]
    .into_iter()
    .flatten()
    {
        let _ = write!(line, "  ({remark})");
    }
    line
}

/// A line for each note.
pub fn notes(outcome: &Outcome) -> String {
    outcome.notes.iter().map(|note| format!("  note: {}\n", plain(note))).collect()
}

/// All that is known of a failure: the step, how it differed, the last events and how to see it again.
pub fn failure(outcome: &Outcome, colour: bool) -> String {
    let mut out = format!("{} {}", badge(outcome.verdict, colour), plain(&outcome.id));
    let remarks = [
        outcome.level.map(|level| level.to_string()),
        outcome.variant.clone(),
        outcome.seed.map(|seed| format!("seed {seed}")),
        outcome.file.clone(),
    ];
    remarks.into_iter().flatten().for_each(|remark| out.push_str(&format!("  {}", plain(&remark))));
    out.push('\n');
    let mut message = outcome.message.as_str();
    if let Some(problem) = &outcome.problem {
        let _ = writeln!(out, "{}", problem.render(colour));
        message = message.strip_prefix(&problem.cause).unwrap_or(message);
    }
    for text in message.lines().filter(|text| !text.is_empty()) {
        let _ = writeln!(out, "  {}", plain(text));
    }
    for (label, text) in &outcome.details {
        let _ = writeln!(
            out,
            "  {:>9} {}",
            format!("{}:", plain(label)),
            plain(text).replace('\n', "\n            ")
        );
    }
    out += &notes(outcome);
    if !outcome.events.is_empty() {
        out.push('\n');
        outcome.events.iter().for_each(|event| out.push_str(&format!("    {}\n", plain(event))));
    }
    out += &failed_runs(outcome);
    if let Some(replay) = &outcome.replay {
        let _ = writeln!(out, "\n  replay: {}", plain(replay));
    }
    out
}

/// The runs that `--keep-going` found, under the message that they share.
fn failed_runs(Outcome { failed_runs, runs, .. }: &Outcome) -> String {
    if failed_runs.is_empty() || *runs < 2 {
        return String::new();
    }
    let name = |run: &RunSummary| match (run.variant.as_str(), run.seed) {
        (variant, 0) if !variant.is_empty() => variant.to_owned(),
        (variant, seed) => format!("seed {seed} {variant}"),
    };
    let mut shown = Vec::from_iter(failed_runs.iter().take(LISTED_MAX));
    shown.sort_by_key(|run| failed_runs.iter().position(|first| first.message == run.message));
    let width = shown.iter().map(|run| name(run).len()).max().unwrap_or_default();
    let mut out = format!("\n  failed in {} of {runs} runs:\n", failed_runs.len());
    for alike in shown.chunk_by(|a, b| a.message == b.message) {
        let _ = writeln!(out, "    {}", alike[0].message);
        for run in alike {
            let _ = writeln!(out, "      {}", format!("{:width$}  {}", name(run), run.point).trim_end());
        }
    }
    if failed_runs.len() > shown.len() {
        let _ =
            writeln!(out, "    and {} more, which --json and --report list", failed_runs.len() - shown.len());
    }
    plain(&out)
}

fn exploration(exploration: &Exploration, wall_ms: u64) -> String {
    let (totals, mut out) = (&exploration.totals, String::new());
    let unreached = totals.unreached();
    let rate = totals.runs as f64 * 1000.0 / wall_ms.max(1) as f64;
    let decimals = if rate < 10.0 { 1 } else { 0 };
    let _ = write!(
        out,
        "\n{rate:.decimals$} runs a second; {} steps in the median run; faults took effect in {}%",
        totals.median_steps(),
        totals.runs_with_faults.saturating_mul(100) / totals.runs.max(1),
    );
    if totals.rechecked > 0 {
        let _ = write!(
            out,
            "\n{} seeds run twice, {} with different traces",
            totals.rechecked, totals.mismatches
        );
    }
    // More than this many would bury the rest.
    const RULES_SHOWN_MAX: usize = 12;
    if totals.judged.len() > RULES_SHOWN_MAX {
        let sum =
            |count: fn(&super::Judged) -> u64| totals.judged.values().map(count).fold(0, u64::saturating_add);
        let used = totals.judged.values().filter(|counts| counts.judged > 0).count();
        let (rules, judged, excused) = (totals.judged.len(), sum(|it| it.judged), sum(|it| it.excused));
        let _ = write!(out, "\n{used} of {rules} rules judged {judged} cases, and excused {excused}");
    } else if !totals.judged.is_empty() {
        let counts =
            totals.judged.iter().map(|(rule, it)| format!("{} {} ({})", plain(rule), it.judged, it.excused));
        let _ = write!(out, "\njudged (and excused): {}", Vec::from_iter(counts).join(", "));
    }
    if !totals.marks.is_empty() {
        let _ =
            write!(out, "\n{} of {} marks reached", totals.marks.len() - unreached.len(), totals.marks.len());
    }
    if !unreached.is_empty() {
        let _ = write!(out, "; never reached: {}", plain(&unreached.join(", ")));
    }
    if (exploration.shards.len() as u64) < exploration.shard_count {
        let _ = write!(
            out,
            "\nthis covers only the shards {:?} of {}",
            exploration.shards, exploration.shard_count
        );
    }
    out
}

/// A line for each result that did not pass. Those that affect the exit status come first.
fn recap(mut bad: Vec<&Outcome>) -> String {
    if bad.len() < RECAP_MIN {
        return String::new();
    }
    bad.sort_by_key(|outcome| (!outcome.counts(), outcome.verdict != Verdict::Fail));
    let unlisted = bad.split_off(bad.len().min(LISTED_MAX)).len();
    let width = bad.iter().map(|outcome| outcome.id.len()).max().unwrap_or_default();
    let mut out = "\nThese did not pass:\n".to_owned();
    for Outcome { id, level, summary, message, .. } in bad {
        let level = level.map(|level| format!("{:6}  ", level.to_string())).unwrap_or_default();
        let about = if summary.is_empty() { message } else { summary };
        let _ = writeln!(
            out,
            "  {id:width$}  {level}{}",
            shorten(about.lines().next().unwrap_or_default(), 120, 0)
        );
    }
    if unlisted > 0 {
        let _ = writeln!(out, "  and {unlisted} more");
    }
    plain(&out)
}

/// Every failure in full, then the totals.
pub fn summary(report: &Report, colour: bool) -> String {
    // Many results can go unrun for one reason, which is then given once.
    let (not_run, bad): (Vec<_>, Vec<_>) =
        report.results.iter().filter(|outcome| is_bad(outcome)).partition(|outcome| outcome.not_run);
    let mut out: String = bad.iter().map(|outcome| format!("\n{}", failure(outcome, colour))).collect();
    for same in not_run.chunk_by(|a, b| a.message == b.message) {
        let more = if same.len() > 1 { format!(" and {} more", same.len() - 1) } else { String::new() };
        let _ = writeln!(
            out,
            "\n{} {}{more}: {}",
            badge(Verdict::Inconclusive, colour),
            plain(&same[0].id),
            plain(&same[0].message)
        );
    }
    for outcome in report.results.iter().filter(|outcome| !is_bad(outcome) && !outcome.notes.is_empty()) {
        let _ = write!(out, "\n{}\n{}", line(outcome, colour), notes(outcome));
    }
    out += &recap(bad);
    let unchecked: std::collections::BTreeSet<&str> =
        report.results.iter().flat_map(|outcome| &outcome.unchecked).map(String::as_str).collect();
    if !unchecked.is_empty() {
        let mut unchecked = Vec::from_iter(unchecked);
        unchecked.sort_by_cached_key(|id| crate::files::natural_order(id));
        let _ = write!(out, "\nunchecked on this target: {}", plain(&unchecked.join(", ")));
    }
    out + &totals(report)
}

/// The counts, and whatever else the exit status follows from.
pub fn totals(report: &Report) -> String {
    let mut out =
        String::from_iter(report.exploration.as_ref().map(|explored| exploration(explored, report.wall_ms)));
    let uncounted = report.results.iter().filter(|outcome| is_bad(outcome) && !outcome.counts()).count();
    if uncounted > 0 {
        let _ = write!(out, "\nshoulds that did not pass, which count only with --strict: {uncounted}");
    }
    if report.extra.get("isolation").is_some_and(|isolation| isolation == "none") {
        out += "\nthe program ran without network isolation";
    }
    for doubt in &report.doubts {
        let _ = write!(out, "\n{} {}", badge(Verdict::Inconclusive, false), plain(doubt));
    }
    let _ = write!(out, "\n{} passed, {} failed", report.passed, report.failed);
    for (count, word) in [
        (report.skipped, "skipped"),
        (report.inconclusive, "inconclusive"),
        (report.expected_failures, "failed as expected"),
    ] {
        if count > 0 {
            let _ = write!(out, ", {count} {word}");
        }
    }
    let simulated = if report.simulated_ms > 0 {
        format!(", covering {:.0}s of simulated time,", report.simulated_ms as f64 / 1000.0)
    } else {
        String::new()
    };
    let runs = if report.runs == 1 { "1 run".to_owned() } else { format!("{} runs", report.runs) };
    let _ = writeln!(out, " ({runs}{simulated} in {:.2}s)", report.wall_ms as f64 / 1000.0);
    out
}
