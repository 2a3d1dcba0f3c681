//! `sessim check`, and how the verdicts of `check` and `check-host` are given.

use std::path::PathBuf;

use super::{Error, Output, Status};
use sessim_conformance::judge::{self, Judged};
use sessim_conformance::launch;
use sessim_conformance::options::Options;
use sessim_conformance::provider::{Checks, Protocol};
use sessim_conformance::suite::{Line, Refusal, Suite};
use sessim_harness::report::Report;
use sessim_harness::report::terminal::is_unreached;
use sessim_harness::scenario::outcome::Outcome;
use sessim_harness::scenario::run::Verdict;
use sessim_wire::text::shell_word;

/// How much of an exchange a terminal gets. The JSON has all of it.
const LINES_SHOWN: usize = 14;
const STDERR_LINES_SHOWN: usize = 4;
const LINE_WIDTH: usize = 260;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sessim check acp -- my-agent --acp
  sessim check codex --write-baseline known.yaml -- codex app-server
  sessim check opencode --baseline known.yaml --junit results.xml -- opencode serve
  sessim check acp --only ACP-CANCEL-1 --env MODEL_URL={model_url} -- node agent.js")]
pub(super) struct Check {
    protocol: Protocol,
    #[command(flatten)]
    options: Options,
    /// Run the checks in this folder instead of the built-in ones
    #[arg(long, value_name = "DIR")]
    checks: Option<PathBuf>,
    /// Test the checks: run each under the fault that it names, and pass it only if it then fails
    #[arg(long)]
    with_faults: bool,
    #[command(flatten)]
    output: Output,
    /// The provider. {home}, {workspace} and {model_url} expand
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<String>,
}

impl Check {
    pub fn execute(self) -> Status {
        let mut checks = Checks::new(self.protocol, self.checks.as_deref(), &self.options, self.command)?;
        checks.with_faults = self.with_faults;
        judge(&checks, &self.options, &self.output)
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::BadInput(message) => Self::BadInput(message),
            Refusal::CannotRun(message) => Self::CannotRun(message),
        }
    }
}

pub(super) fn probe_isolation() -> Status {
    Ok(launch::isolate().map_err(|reason| eprintln!("{reason}")).map_or(1, |()| 0))
}

pub(super) fn judge(suite: &dyn Suite, options: &Options, output: &Output) -> Status {
    let judgement = judge::judge(suite, options)?;
    let surprised = judgement.results.iter().any(|judged| judged.surprised);
    let all_exchanges = options.exchanges || output.wants_traces();
    let results: Vec<Outcome> =
        judgement.results.into_iter().map(|judged| outcome(judged, all_exchanges)).collect();
    results.iter().filter(|outcome| !is_unreached(outcome)).for_each(|outcome| output.progress(outcome));
    let mut report = Report::new(results, judgement.wall);
    report.extra.insert("isolation".to_owned(), judgement.isolation.name().into());
    let status = output.finish(&report, options.strict)?;
    let trouble = judgement.write_error.map_or(0, |error| super::complain(Error::CannotRun(error)));
    Ok(match status {
        _ if surprised => 1,
        0 if !judgement.is_complete => 3,
        0 => trouble,
        status => status,
    })
}

fn outcome(Judged { case, outcome: own, surprised }: Judged, all_exchanges: bool) -> Outcome {
    let mut outcome = Outcome::new(&case.id, own.verdict, own.message);
    (outcome.wall_ms, outcome.runs) = (own.wall_ms, u64::from(own.wall_ms > 0.0 || !own.exchange.is_empty()));
    (outcome.file, outcome.level) = (Some(case.file), Some(case.level.name().to_owned()));
    outcome.summary.clone_from(&case.summary);
    let is_bad = !matches!(own.verdict, Verdict::Pass | Verdict::Skip) && outcome.runs > 0 && !surprised;
    if is_bad {
        let harm = (own.verdict != Verdict::Inconclusive).then_some(("harm", case.harm));
        let details = [("check", case.summary), ("rests on", case.rests_on)].into_iter().chain(harm);
        outcome.details = details.map(|(label, text)| (label.to_owned(), text)).collect();
        outcome.events = excerpt(&own.exchange);
        outcome.replay = Some(replay(&case.id));
    }
    if is_bad || all_exchanges {
        outcome.exchange = own.exchange;
    }
    outcome
}

/// The last lines, with too few of stderr for a stack trace to push the messages out.
fn excerpt(exchange: &[Line]) -> Vec<String> {
    let mut stderr_lines = 0;
    let latest = exchange.iter().rev().filter(|line| {
        stderr_lines += usize::from(line.from == "stderr");
        line.from != "stderr" || stderr_lines <= STDERR_LINES_SHOWN
    });
    let mut lines: Vec<String> = latest.take(LINES_SHOWN).map(show).collect();
    lines.reverse();
    lines
}

fn show(Line { ms, from, text }: &Line) -> String {
    let shown = &text[..text.floor_char_boundary(LINE_WIDTH)];
    format!("{ms:>6}ms {from:<9} {shown}{}", if shown.len() < text.len() { "…" } else { "" })
}

/// This command line, for one check and with no output but the terminal's.
fn replay(id: &str) -> String {
    const DROPPED: [&str; 5] = ["--only", "--baseline", "--write-baseline", "--junit", "--report"];
    let mut given = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let mut words = vec!["sessim".to_owned()];
    while let Some(word) = given.next().filter(|word| word != "--") {
        match word.split_once('=') {
            None if DROPPED.contains(&word.as_str()) => drop(given.next()),
            Some((flag, _)) if DROPPED.contains(&flag) => {}
            _ if word == "--json" => {}
            _ => words.push(word),
        }
    }
    words.extend(["--only", id, "--"].map(str::to_owned).into_iter().chain(given));
    words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
}
