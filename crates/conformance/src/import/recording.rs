//! Reads a recording, a stand-in's journal, or an export of OpenCode's events.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use sessim_wire::text::{NOT_UTF_8, decode, flow};

use super::readers::Kind;
use super::records::{Record, Records, parse_file};
use crate::interposer::journal::Entry;
use crate::interposer::json_text::{VALUES_MAX, count_values, parse};
use crate::interposer::{Framing, Redactor, Side};

/// How every line of a recording starts.
const LINE_START: &[u8] = b"{\"at\":";
const TORN: &str = "skipped a line that was cut off";

#[derive(Default)]
pub struct Recording {
    /// The entries of each launch.
    launches: Vec<Vec<Entry>>,
    /// The place in `launches` of the latest launch that gave itself each number.
    places: BTreeMap<u64, usize>,
    /// The launch numbers that two launches may have had at the same time, so that their lines cannot be told apart.
    shared: BTreeSet<u64>,
    framings: Vec<Framing>,
    torn_lines: Vec<usize>,
    pub(super) has_exported_events: bool,
}

fn head(path: &Path) -> String {
    let mut head = Vec::new();
    let _ = std::fs::File::open(path).and_then(|file| file.take(1024).read_to_end(&mut head));
    decode(&head).0.trim_start().to_owned()
}

impl Recording {
    /// Whether a file starts as a recording does.
    pub(super) fn starts(path: &Path) -> bool {
        head(path).as_bytes().starts_with(LINE_START)
    }

    /// Whether a log is a recording, or has OpenCode's events with their times, a line for each.
    pub(super) fn is_in(bytes: &[u8]) -> bool {
        let text = decode(bytes).0;
        let first = Records::new(&text).find(|record| !matches!(record, Ok((_, Record::Torn))));
        let Some(Ok((_, Record::Json(first, json)))) = first else { return false };
        let is_ours = first.get("at").is_some()
            && (first["event"].is_string() || (first["from"].is_string() && first.get("json").is_some()));
        let is_export = first.get("timestamp").is_some()
            && first["event"]["properties"].is_object()
            && Kind::of(&first).is_none();
        (is_ours || is_export) && !json.contains('\n') && text.trim_start().starts_with('{')
    }

    /// Whether a session may be appended to this file: it is empty or a recording, even one that was cut off.
    pub fn may_go_on_at(path: &Path) -> bool {
        sessim_harness::files::is_stream(path) || head(path).bytes().zip(LINE_START).all(|(a, b)| a == *b)
    }

    /// Gives `None` for a log of another kind. An error names the file and the line.
    pub(crate) fn at(path: &Path) -> Result<Option<Self>, String> {
        let recording = parse_file(path, |bytes| Self::is_in(bytes).then(|| Self::parse(bytes)).transpose())?;
        for line in recording.iter().flat_map(|recording| &recording.torn_lines) {
            eprintln!("warning: {}:{line}: {TORN}", path.display());
        }
        Ok(recording)
    }

    /// An error has the number of the line.
    pub fn parse(bytes: &[u8]) -> Result<Self, (usize, String)> {
        let (text, is_garbled) = decode(bytes);
        let mut recording = Self::default();
        let mut values = 0;
        for ((number, line), raw) in (1..).zip(text.split('\n')).zip(bytes.split(|byte| *byte == b'\n')) {
            // Files that were joined with `cat` have a BOM on later lines too.
            match parse_line(line.trim_start_matches('\u{feff}').as_bytes(), &mut values) {
                Ok(Line::Blank) => {}
                // It may have been cut inside a character.
                Ok(Line::Torn) => recording.torn_lines.push(number),
                _ if is_garbled && line.contains('\u{fffd}') && str::from_utf8(raw).is_err() => {
                    return Err((number, NOT_UTF_8.into()));
                }
                Ok(Line::Json(value)) => recording.add(value).map_err(|cause| (number, cause))?,
                Err(cause) => return Err((number, cause)),
            }
        }
        if recording.launches.is_empty() {
            Err((1, "the file holds no events".into()))
        } else {
            Ok(recording)
        }
    }

    fn add(&mut self, value: Value) -> Result<(), String> {
        let is_export = value.get("timestamp").is_some();
        let entry = match value.get("at") {
            _ if is_export => exported(value)?,
            Some(at) if !at.is_u64() => return Err("`at` is a whole number of milliseconds".into()),
            Some(_) => Entry::deserialize(value).map_err(|error| error.to_string())?,
            None => {
                return Err(
                    "expected a line of a recording, with `at`, or an OpenCode event, with `timestamp`"
                        .into(),
                );
            }
        };
        if entry.is("launch") {
            if entry.detail("format") != 1 {
                return Err(format!("this sessim reads format 1, not {}", entry.detail("format")));
            }
            self.framings
                .push(Framing::deserialize(entry.detail("framing")).map_err(|error| error.to_string())?);
        } else if is_export && self.launches.is_empty() {
            self.framings.push(Framing::Http);
        }
        if entry.is("exit") && Option::<i32>::deserialize(entry.detail("code")).is_err() {
            return Err("an exit's `code` is a whole number".into());
        }
        self.has_exported_events |= is_export;
        if self.has_exported_events && self.framings.last() != Some(&Framing::Http) {
            return Err(
                "the file mixes OpenCode's events with a recording of stdio; import them apart".into()
            );
        }
        if entry.is("launch") || (is_export && self.launches.is_empty()) {
            let earlier = self.places.insert(entry.launch, self.launches.len());
            match earlier.is_some_and(|place| !self.launches[place].iter().any(|entry| entry.is("exit"))) {
                true => self.shared.insert(entry.launch),
                false => self.shared.remove(&entry.launch),
            };
            self.launches.push(Vec::new());
        }
        let place = self.places.get(&entry.launch).ok_or("no `launch` line comes before this one")?;
        let last = self.launches[*place].last().filter(|_| self.shared.contains(&entry.launch));
        if last.is_some_and(|last| last.is("exit") || entry.at < last.at) {
            return Err(format!(
                "two launches with the number {} ran at once, and their lines cannot be told apart",
                entry.launch
            ));
        }
        self.launches[*place].push(entry);
        Ok(())
    }

    pub(super) fn without_secrets(mut self, redactor: &Redactor) -> Self {
        let launches = &mut self.launches;
        let mut said = Vec::new();
        for entry in launches.iter().flatten() {
            redactor.learn("", &json!(entry.details));
            let text = match &entry.json {
                Value::String(line) => format!("{line}\n"),
                json @ (Value::Array(_) | Value::Object(_)) => json.to_string(),
                _ => String::new(),
            };
            said.push((format!("{} {:?}", entry.launch, entry.from), text));
        }
        redactor.session(&mut said);
        for (entry, (_, text)) in launches.iter_mut().flatten().zip(said) {
            match entry.json {
                Value::String(_) => entry.json = text.strip_suffix('\n').unwrap_or(&text).into(),
                Value::Array(_) | Value::Object(_) => {
                    entry.json = parse(text.as_bytes()).unwrap_or_else(|_| text.into());
                }
                _ => {}
            }
        }
        self
    }

    /// What a scenario cannot play as it was, each with its line if it has one.
    pub(super) fn warnings(&self) -> Vec<(Option<usize>, String)> {
        let mut warnings = Vec::from_iter(self.torn_lines.iter().map(|line| (Some(*line), TORN.to_owned())));
        for (number, entries) in (1..).zip(&self.launches).filter(|_| !self.has_exported_events) {
            let exit = entries.iter().find(|entry| entry.is("exit"));
            let is_played =
                |signal: &Value| signal == "TERM" || exit.is_some_and(|exit| exit.detail("signal") == signal);
            let lacks = entries.iter().filter_map(|entry| match entry.event.as_deref()? {
                "oversized" => Some(format!(
                    "had a message of {} bytes, of which only the size was recorded",
                    entry.detail("size").as_u64()?
                )),
                "signal" if !is_played(entry.detail("signal")) => Some(format!(
                    "got the signal {} and lived on, which is left out",
                    flow(entry.detail("signal"))
                )),
                _ => None,
            });
            let unended = exit
                .is_none()
                .then(|| "has no exit: the recording is cut off, or `wrap` was killed".to_owned());
            warnings.extend(
                BTreeSet::from_iter(lacks.chain(unended))
                    .iter()
                    .map(|what| (None, format!("launch {number} {what}"))),
            );
        }
        warnings
    }

    /// Whether no launch is a server's.
    pub(super) fn is_on_pipes(&self) -> bool {
        !self.framings.contains(&Framing::Http)
    }

    pub(crate) fn framing(&self, launch: u64) -> Framing {
        self.framings[(launch as usize).clamp(1, self.launches.len()) - 1]
    }

    pub(crate) fn launches(&self) -> usize {
        self.launches.len()
    }

    /// The entries of a launch, counted from 1. The last launch stands for all later ones.
    pub(super) fn entries(&self, launch: u64) -> &[Entry] {
        &self.launches[(launch as usize).clamp(1, self.launches.len()) - 1]
    }

    /// The script with which the fake OpenCode plays these events, from the first prompt on.
    pub fn as_opencode_script(&self, launch: u64) -> Map<String, Value> {
        if self.framing(launch) != Framing::Http {
            return Map::new();
        }
        let events = super::timed_events::timed_events(self.entries(launch));
        let events = events.map(|(gap, event)| json!({ "after": format!("{gap}ms"), "event": event }));
        let session = super::timed_events::session(self.entries(launch));
        Map::from_iter([
            ("manual".into(), true.into()),
            ("session".into(), session.into()),
            ("events".into(), events.collect()),
        ])
    }
}

enum Line {
    Blank,
    /// What a kill in the middle of a write leaves.
    Torn,
    Json(Value),
}

/// `values` counts the JSON values of the file so far.
fn parse_line(line: &[u8], values: &mut usize) -> Result<Line, String> {
    let line = line.trim_ascii_end();
    *values += count_values(line);
    if *values > VALUES_MAX {
        return Err(format!("the file passes the limit of {VALUES_MAX} JSON values here"));
    }
    match parse(line) {
        _ if line.starts_with(b"[") => {
            Err("this is a list; give one object on each line, as `jq -c '.[]'` does".into())
        }
        Ok(value) => Ok(Line::Json(value)),
        Err(_) if line.is_empty() => Ok(Line::Blank),
        Err(error) if error.is_eof() && line.starts_with(b"{") => Ok(Line::Torn),
        Err(error) => Err(format!(
            "not JSON at column {}: {}; the file should have one whole JSON object on each line",
            error.column(),
            error.to_string().split(" at line ").next().unwrap_or_default()
        )),
    }
}

/// For any date from 2001 to 2286, the size of a time since 1970 tells its unit.
fn in_milliseconds(time: f64) -> u64 {
    let milliseconds = match time {
        1e9..1e10 => time * 1e3,
        1e15..1e16 => time / 1e3,
        1e18..1e19 => time / 1e6,
        _ => time,
    };
    milliseconds.round() as u64
}

fn exported(mut line: Value) -> Result<Entry, String> {
    let at = match &line["timestamp"] {
        Value::Number(number) => number.as_f64().filter(|time| *time >= 0.0).map(in_milliseconds),
        Value::String(text) => {
            text.parse::<jiff::Timestamp>().ok().and_then(|time| time.as_millisecond().try_into().ok())
        }
        _ => None,
    };
    let at = at.ok_or(
        "`timestamp` is milliseconds since 1970, or a time with a zone such as 2030-01-31T09:00:00Z",
    )?;
    if !line["event"]["type"].is_string() {
        return Err("`event` needs a `type`".into());
    }
    let json = json!({ "event": line["event"].take() });
    Ok(Entry { at, launch: 1, from: Some(Side::Provider), json, event: None, details: Map::new() })
}
