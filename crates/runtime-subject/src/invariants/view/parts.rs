//! What a view is made of. Every `usize` that says when is the index of an event, or [`NEVER`].

use serde_json::Value;
use sessim_wire::text::brief;
use sessim_world::process::{ExitStatus, Signal};
use sessim_world::trace::Label;
use sessim_world::units::{duration_of, size_of};
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

pub const NEVER: usize = usize::MAX;
pub static NULL: Value = Value::Null;

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn show(value: &Value) -> String {
    brief(value, 200)
}

pub fn quote(text: &str) -> String {
    format!("{:?}", sessim_wire::text::shorten(text, 60, 30))
}

/// A request to the runtime.
pub struct Call<'a> {
    pub id: &'a str,
    pub method: &'a str,
    pub params: &'a Value,
    pub session: &'a str,
    /// The life that served it.
    pub runtime: usize,
    pub asked: usize,
    /// Its reply, or the end of its runtime.
    pub ended: usize,
    /// Null unless it succeeded.
    pub result: &'a Value,
    /// Null unless it was answered with an error.
    pub error: &'a Value,
}

impl<'a> Call<'a> {
    pub fn is(&self, methods: &[&str]) -> bool {
        methods.contains(&self.method)
    }

    pub fn is_ok(&self) -> bool {
        !self.result.is_null()
    }

    pub fn is_answered(&self) -> bool {
        self.is_ok() || !self.error.is_null()
    }

    pub fn code(&self) -> &'a str {
        text(&self.error["code"])
    }

    pub fn overlaps(&self, from: usize, to: usize) -> bool {
        self.asked <= to && from <= self.ended
    }

    pub fn spans(&self, at: usize) -> bool {
        self.overlaps(at, at)
    }

    /// Whether this is another request that was open at the same time.
    pub fn races(&self, other: &Self) -> bool {
        self.asked != other.asked && self.overlaps(other.asked, other.ended)
    }
}

impl fmt::Display for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.method, self.id)
    }
}

/// A notice, a note, or a message on a pipe. `name` is its method, if it has one.
#[derive(Clone, Copy)]
pub struct Said<'a> {
    pub at: usize,
    pub name: &'a str,
    pub data: &'a Value,
}

pub struct Callback<'a> {
    pub at: usize,
    pub method: &'a str,
    pub params: &'a Value,
    pub answered: usize,
    pub result: &'a Value,
    pub error: &'a Value,
    pub cancelled: usize,
}

/// A JSON-RPC request to a process, and its reply.
pub struct Exchange<'a> {
    pub at: usize,
    pub method: &'a str,
    pub params: &'a Value,
    pub replied: usize,
    pub result: &'a Value,
    pub refusal: &'a Value,
}

impl<'a> Exchange<'a> {
    pub fn is_refused(&self) -> bool {
        !self.refusal.is_null()
    }

    pub fn is_accepted(&self) -> bool {
        self.replied != NEVER && !self.is_refused()
    }

    pub fn is_prompt(&self) -> bool {
        matches!(self.method, "turn/start" | "turn/steer")
    }

    pub fn message(&self) -> &'a str {
        text(&self.params["clientUserMessageId"])
    }

    /// The turn that the reply to a prompt names.
    pub fn turn(&self) -> &'a str {
        text(if self.method == "turn/steer" { &self.result["turnId"] } else { &self.result["turn"]["id"] })
    }
}

#[derive(Clone, Copy)]
pub struct Signalled<'a> {
    pub at: usize,
    pub by: &'a Label,
    pub signal: Signal,
}

/// One process.
pub struct Life<'a> {
    pub label: &'a Label,
    pub parent: Option<usize>,

    pub args: &'a [String],
    pub env: &'a BTreeMap<String, String>,
    pub pty: Option<&'a str>,
    /// The request that it was started for.
    pub actor: Option<&'a str>,
    /// The session that it or an ancestor was started for.
    pub session: &'a str,
    pub settings: &'a Value,
    pub began: usize,
    pub ended: usize,
    pub status: Option<&'a ExitStatus>,
    pub stdin_closed: usize,
    /// When its reader first saw the end of its stdout, or either side an error on its pipes.
    pub pipe_failed: usize,
    /// Whole messages, with `data` the message. The runtime's own are left out.
    pub input: Vec<Said<'a>>,
    pub output: Vec<Said<'a>>,
    pub exchanges: Vec<Exchange<'a>>,
    /// Lines of its stdout that are not JSON, with their start.
    pub junk: Vec<(usize, &'a str)>,
    /// Each time that a line of its stdout, whole or not, was the longest so far.
    pub longest_lines: Vec<(usize, usize)>,
    pub notes: Vec<Said<'a>>,
    /// What the scenario told it to do.
    pub orders: Vec<Said<'a>>,
    pub signals: Vec<Signalled<'a>>,
}

impl<'a> Life<'a> {
    pub fn is_alive_at(&self, at: usize) -> bool {
        self.began <= at && at < self.ended
    }

    pub fn overlaps(&self, from: usize, to: usize) -> bool {
        self.began <= to && from <= self.ended
    }

    /// Whether these words follow each other on its command line.
    pub fn has_args(&self, words: &[&str]) -> bool {
        self.args.windows(words.len()).any(|window| window == words)
    }

    pub fn notes(&self, name: &'static str) -> impl DoubleEndedIterator<Item = &Said<'a>> + Clone {
        self.notes.iter().filter(move |note| note.name == name)
    }

    pub fn sent(&self, method: &'static str) -> impl DoubleEndedIterator<Item = &Said<'a>> + Clone {
        self.output.iter().filter(move |message| message.name == method)
    }

    // The defaults that callers give are the documented ones, restated so that a wrong one in the runtime shows.

    pub fn duration(&self, section: &str, key: &str, default_ms: u64) -> Duration {
        let set = self.settings[section].get(key).and_then(|set| duration_of(set).ok());
        set.unwrap_or(Duration::from_millis(default_ms))
    }

    pub fn size(&self, section: &str, key: &str, default: usize) -> usize {
        self.settings[section].get(key).and_then(|set| size_of(set).ok()).unwrap_or(default)
    }
}

/// Those of `all`, which is in order, from `from` up to `to`.
pub fn within<'b, 'a>(all: &'b [Said<'a>], from: usize, to: usize) -> &'b [Said<'a>] {
    let start = all.partition_point(|said| said.at < from);
    &all[start..all.partition_point(|said| said.at <= to).max(start)]
}
