//! Reads a recording, a stand-in's journal, or an export of OpenCode's events.

use std::io::{BufRead, Read};
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::conformance::interposer::journal::Entry;
use crate::conformance::interposer::{Framing, Side};

const FILE_SIZE_MAX: u64 = 256 << 20;

pub(crate) struct Recording {
    pub(crate) framing: Framing,
    /// The entries of each launch.
    launches: Vec<Vec<Entry>>,
}

impl Recording {
    /// Whether a script file is a recording: by its name, or else by how it starts.
    pub(crate) fn is_at(path: &Path) -> bool {
        let mut head = Vec::new();
        let _ = std::fs::File::open(path).and_then(|file| file.take(16).read_to_end(&mut head));
        path.extension().is_some_and(|ending| ending == "jsonl") || head.starts_with(b"{\"at\":")
    }

    /// An error names the file and the line.
    pub(crate) fn read(path: &Path) -> Result<Self, String> {
        let wrong = |cause: String| format!("{}: {cause}", path.display());
        let file = std::fs::File::open(path).map_err(|error| wrong(error.to_string()))?;
        let mut bytes = Vec::new();
        if !file.metadata().is_ok_and(|file| file.len() > FILE_SIZE_MAX) {
            file.take(FILE_SIZE_MAX + 1).read_to_end(&mut bytes).map_err(|error| wrong(error.to_string()))?;
            if bytes.len() as u64 <= FILE_SIZE_MAX {
                return Self::parse(&bytes)
                    .map_err(|(line, cause)| format!("{}:{line}: {cause}", path.display()));
            }
        }
        Err(wrong(format!("the file is over the limit of {} MiB", FILE_SIZE_MAX >> 20)))
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, (usize, String)> {
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            return Err((1, "this is UTF-16; save the file as UTF-8".into()));
        }
        let mut recording = Self { framing: Framing::Http, launches: Vec::new() };
        let mut numbers = Vec::new();
        for (line, number) in bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).lines().zip(1..) {
            let line = line.map_err(|_| (number, "this is not UTF-8; save the file as UTF-8".to_owned()))?;
            if !line.trim().is_empty() {
                recording.add(&line, &mut numbers).map_err(|cause| (number, cause))?;
            }
        }
        if recording.launches.is_empty() {
            Err((1, "the file holds no events".into()))
        } else {
            Ok(recording)
        }
    }

    /// `numbers` holds the number that each launch so far gave itself.
    fn add(&mut self, line: &str, numbers: &mut Vec<u64>) -> Result<(), String> {
        let value: Value = serde_json::from_str(line).map_err(|error| {
            let cause = error.to_string();
            format!(
                "not JSON at column {}: {}; the file should have one whole JSON object on each line",
                error.column(),
                cause.split(" at line ").next().unwrap_or_default()
            )
        })?;
        let is_export = value.get("timestamp").is_some();
        let entry = match value.get("at") {
            _ if is_export => exported(value)?,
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
            self.framing =
                Framing::deserialize(entry.detail("framing")).map_err(|error| error.to_string())?;
        }
        if entry.is("launch") || (is_export && numbers.is_empty()) {
            numbers.push(entry.launch);
            self.launches.push(Vec::new());
        }
        let launch = numbers.iter().rposition(|number| *number == entry.launch);
        self.launches[launch.ok_or("no `launch` line comes before this one")?].push(entry);
        Ok(())
    }

    pub(crate) fn launches(&self) -> usize {
        self.launches.len()
    }

    pub(super) fn messages_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.launches.iter_mut().flatten().map(|entry| &mut entry.json)
    }

    /// The entries of a launch, counted from 1. The last launch stands for all later ones.
    pub(super) fn entries(&self, launch: u64) -> &[Entry] {
        &self.launches[(launch as usize).clamp(1, self.launches.len()) - 1]
    }

    /// The script with which the fake OpenCode plays these events, from the first prompt on.
    pub(crate) fn as_opencode_script(&self, launch: u64) -> Map<String, Value> {
        if self.framing != Framing::Http {
            return Map::new();
        }
        let events = super::opencode::timed_events(self.entries(launch));
        let events = events.map(|(gap, event)| json!({ "after": format!("{gap}ms"), "event": event }));
        let session = super::opencode::session(self.entries(launch));
        Map::from_iter([
            ("manual".into(), true.into()),
            ("session".into(), session.into()),
            ("events".into(), events.collect()),
        ])
    }
}

fn exported(mut line: Value) -> Result<Entry, String> {
    let at = match &line["timestamp"] {
        Value::Number(number) => number.as_f64().filter(|ms| *ms >= 0.0).map(|ms| ms as u64),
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
