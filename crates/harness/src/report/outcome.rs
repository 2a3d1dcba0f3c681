//! The verdict on one scenario or check, with all that explains it.

use serde::{Deserialize, Serialize};
use sessim_wire::text::{Problem, Room};
use sessim_world::trace::Event;
use std::fmt;
use std::ops::Not;

/// How much of one message or payload a report keeps.
pub const PAYLOAD_ROOM: Room = Room { text: 2 << 10, items: usize::MAX, total: 8 << 10 };

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    #[default]
    Pass,
    Fail,
    Skip,
    Inconclusive,
    ExpectedFail,
}

/// How much a check matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Must,
    /// A failure affects the exit status only with `--strict`.
    Should,
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// One entry of a report's `results`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub id: String,
    pub verdict: Verdict,
    /// What the scenario or check is about.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub summary: String,
    /// The command and what it judged, such as `check acp my-agent`. It tells apart results with one id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suite: Option<String>,
    /// The seed that failed, or else the first.
    pub seed: Option<u64>,
    /// Of the run that failed, or else of all runs together.
    pub digest: Option<String>,
    pub wall_ms: f64,
    pub message: String,
    /// What a reader should know, whatever the verdict.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The ids of all the invariants that fired.
    pub invariants: Vec<String>,
    pub file: Option<String>,
    pub runs: u64,
    pub simulated_ms: u64,
    /// How many variants its sweeps covered under the first seed, but for clean runs, which only count points.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub points: Option<usize>,
    /// The variant that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// With `--keep-going`, every run that did not pass.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failed_runs: Vec<RunSummary>,
    /// Invariants that this target cannot give the events for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<String>,
    /// Only a check has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<Level>,
    /// It is a `should` that counts: under `--strict`, or as a failure that the baseline does not list.
    #[serde(skip_serializing_if = "Not::not")]
    pub strict: bool,
    /// The other checks that had used the launch on which this one failed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub launched_with: Vec<String>,
    /// It differs from the baseline, which is a failure whatever its level.
    #[serde(skip_serializing_if = "Not::not")]
    pub surprise: bool,
    /// The command stopped before it came to this one, and the message says why.
    #[serde(skip_serializing_if = "Not::not")]
    pub not_run: bool,
    /// The length of a shrunk scenario.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<usize>,
    /// `path:line` of the step that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    /// Labelled lines, such as what was expected and what was found.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<(String, String)>,
    /// The last events that matter before the failure, or a check's exchange.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<String>,
    /// All that passed between a check and the program that it judged.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exchange: Vec<Line>,
    /// The command that runs the failure again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay: Option<String>,
    /// The story of a run that passed, if its snapshot is for the caller to compare.
    #[serde(skip)]
    pub transcript: Option<String>,
    /// The step that failed, for quoting.
    #[serde(skip)]
    pub problem: Option<Problem>,
    /// The run that failed, or else the first, if a report wants it.
    #[serde(skip)]
    pub trace: Option<Trace>,
    /// The trace as the HTML report holds it, which takes far less room.
    #[serde(skip)]
    pub timeline: Option<SavedTimeline>,
    /// More runs as the HTML report holds them, each with the name that the page finds it by.
    #[serde(skip)]
    pub other_runs: Vec<(&'static str, String)>,
}

/// One run of a sweep, or of several seeds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunSummary {
    pub verdict: Verdict,
    pub seed: u64,
    /// What `--variant` takes.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub variant: String,
    /// The operation at which the swept fault or hold acted.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub point: String,
    /// The first line of its failure.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
}

#[derive(Clone, Debug)]
pub enum SavedTimeline {
    Json(String),
    /// The report has no room for it.
    LeftOut,
}

/// One line of a quoted exchange.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    pub ms: u64,
    pub from: Speaker,
    pub text: String,
}

/// Where a line of an exchange comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Speaker {
    Host,
    Provider,
    Model,
    /// What a provider that is a server printed.
    Stdout,
    Stderr,
    #[serde(rename = "host's stdout")]
    HostStdout,
    #[serde(rename = "host's stderr")]
    HostStderr,
    /// A note that a message broke the protocol.
    Violation,
    /// A note on the provider's process, such as its exit.
    Process,
    /// A note on what a stand-in did, such as a fault.
    Sessim,
}

impl fmt::Display for Speaker {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Debug)]
pub struct Trace {
    pub events: Vec<Event>,
    /// What each `Step` event's number stands for.
    pub steps: Vec<String>,
    /// What went wrong, each with the index of the event at which it did.
    pub failures: Vec<(usize, String)>,
    /// The program that takes the requests.
    pub main: String,
    /// For each program that answers callbacks: the prefix of the methods that it answers, and its name.
    pub answerers: Vec<(String, String)>,
}

impl Outcome {
    pub fn new(id: &str, verdict: Verdict, message: impl Into<String>) -> Self {
        Self { id: id.to_owned(), verdict, message: message.into(), ..Self::default() }
    }

    pub fn not_run(id: &str, reason: &str) -> Self {
        Self { not_run: true, ..Self::new(id, Verdict::Inconclusive, reason) }
    }

    /// Whether its verdict affects the exit status.
    pub(super) fn counts(&self) -> bool {
        self.strict || self.level != Some(Level::Should) || self.surprise || self.not_run
    }
}
