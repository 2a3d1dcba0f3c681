//! Writes a log as a scenario, with what is too large for one in a file beside it.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::{Value, json};
use sessim_harness::extend::files::{self, BESIDE};
use sessim_wire::template::parts;
use sessim_wire::text::{Source, flow};

use super::readers::fields::{items, text};
use super::{Log, literal, steps, verbatim};

/// A longer text goes beside the scenario, so that the scenario stays readable.
const TEXT_SIZE_MAX: usize = 16 << 10;
/// The most that a scenario file may hold, less room for its heading.
const FILE_SIZE_MAX: usize = (4 << 20) - (32 << 10);
/// YAML is read to 64 levels.
const DEPTH_MAX: usize = 60;

const NO_FILE: &str =
    "the scenario would be over the limit of 4 MiB. Give `-o FILE`, and the bulk goes in a file beside it";

pub struct Imported {
    pub scenario: String,
    /// The name and the contents of the file that goes beside it. The name has their checksum, so no
    /// import changes a file that an earlier scenario needs.
    pub beside: Option<(String, Vec<u8>)>,
}

impl Log {
    /// `stem` is the start of the name of a file beside the scenario, if there can be one.
    pub fn to_scenario(&self, id: &str, stem: Option<&str>) -> Result<Imported, String> {
        let (comment, steps) = self.steps()?;
        if steps.iter().any(|step| is_deeper(step, DEPTH_MAX)) {
            return Err(format!("a message nests deeper than a scenario's limit of {DEPTH_MAX} levels"));
        }
        let mut head = String::from_iter(
            [comment.to_owned()].iter().chain(&self.account()).map(|line| format!("# {line}\n")),
        );
        let summary = format!("Replays {}.", self.kind);
        let _ =
            write!(head, "format: 1\nid: {}\nsummary: {}\nsteps:\n", flow(&id.into()), flow(&summary.into()));

        let is_large = |part: &&str| stem.is_some() && part.len() > TEXT_SIZE_MAX;
        let small_size =
            |part: &Value| 2 + Some(text(part)).filter(|text| !is_large(text)).map_or(64, str::len);
        if steps.iter().flat_map(parts).map(small_size).sum::<usize>() <= FILE_SIZE_MAX {
            let (mut lines, mut large) = (BTreeMap::new(), Vec::new());
            for part in steps.iter().flat_map(parts).filter(|part| is_large(&text(part))) {
                lines.entry(text(part)).or_insert_with(|| {
                    large.push(part);
                    large.len()
                });
            }
            let beside = stem.filter(|_| !large.is_empty()).map(|stem| file_of(stem, large));
            let name = beside.as_ref().map_or("", |(name, _)| name);
            let scenario = steps
                .iter()
                .fold(head.clone(), |scenario, step| scenario + &printed(&thinned(step, name, &lines)));
            if scenario.len() <= FILE_SIZE_MAX {
                Source::new("", &scenario).parse().map_err(|problem| problem.cause)?;
                return Ok(Imported { scenario, beside });
            }
        }
        let beside = file_of(stem.ok_or(NO_FILE)?, &steps);
        Ok(Imported { scenario: head + &printed(&json!({ BESIDE: beside.0 })), beside: Some(beside) })
    }

    /// Also gives a line that says what they do.
    fn steps(&self) -> Result<(&'static str, Vec<Value>), String> {
        let is_one_session = self.turns.iter().all(|turn| turn["session"] == self.turns[0]["session"]);
        let verbatim = match &self.recording {
            Some(recording) if recording.is_on_pipes() => Some((
                "A recorded session. The scenario plays the host, and a puppet the provider.",
                verbatim::on_pipes(recording)?,
            )),
            Some(recording) if recording.launches() == 1 && is_one_session => {
                let steps = verbatim::through_the_runtime(recording).ok().flatten();
                steps.map(|steps| {
                    ("OpenCode's recorded events, played to the runtime by the fake server.", steps)
                })
            }
            _ => None,
        };
        let Some((comment, mut steps)) = verbatim else {
            return Ok((
                "An imported session. A fake plays its turns, and each must come out as it did.",
                steps::of(self.fake, &self.turns)?,
            ));
        };
        // These are for playing the session to a host.
        if !self.turns.is_empty() {
            steps[0]["scripts"][self.fake]["turns"] =
                self.turns.iter().map(literal).collect::<Result<_, _>>()?;
        }
        Ok((comment, steps))
    }
}

fn is_deeper(value: &Value, levels: usize) -> bool {
    let members = value.as_object().into_iter().flat_map(|map| map.values());
    items(value).iter().chain(members).any(|inner| levels == 0 || is_deeper(inner, levels - 1))
}

/// A line of JSON for each value.
fn file_of<'a>(stem: &str, values: impl IntoIterator<Item = &'a Value>) -> (String, Vec<u8>) {
    let mut contents = Vec::new();
    for value in values {
        serde_json::to_writer(&mut contents, value).expect("a value is JSON, and a vector has room");
        contents.push(b'\n');
    }
    (format!("{stem}.{}.jsonl", &files::checksum(&contents)[..12]), contents)
}

/// A copy that refers to these lines of a file for their texts.
fn thinned(value: &Value, file: &str, lines: &BTreeMap<&str, usize>) -> Value {
    match value {
        Value::String(text) => lines
            .get(text.as_str())
            .map_or_else(|| value.clone(), |line| json!({ BESIDE: file, "line": line })),
        Value::Array(items) => items.iter().map(|item| thinned(item, file, lines)).collect(),
        Value::Object(map) => {
            map.iter().map(|(key, inner)| (key.clone(), thinned(inner, file, lines))).collect()
        }
        other => other.clone(),
    }
}

/// A step on one line, but for a script's turns, which get a line for each act.
fn printed(step: &Value) -> String {
    let line = |value: &Value| match value
        .as_object()
        .filter(|map| map.len() == 1)
        .and_then(|map| map.iter().next())
    {
        Some((key, value)) => format!("{key}: {}", flow(value)),
        None => flow(value),
    };
    let Some(scripts) = step["scripts"].as_object() else { return format!("  - {}\n", line(step)) };
    let mut lines = vec!["  - scripts:".to_owned()];
    for (name, script) in scripts {
        lines.push(format!("      {name}:"));
        for (key, value) in script.as_object().into_iter().flatten() {
            lines.push(if key == "turns" {
                "        turns:".into()
            } else {
                format!("        {key}: {}", flow(value))
            });
            for turn in items(value) {
                lines.push(format!("          - session: {}", flow(&turn["session"])));
                lines
                    .extend(turn.get("prompt").map(|prompt| format!("            prompt: {}", flow(prompt))));
                lines.push(format!(
                    "            do:{}",
                    if items(&turn["do"]).is_empty() { " []" } else { "" }
                ));
                lines.extend(items(&turn["do"]).iter().map(|act| format!("              - {}", line(act))));
            }
        }
    }
    lines.join("\n") + "\n"
}
