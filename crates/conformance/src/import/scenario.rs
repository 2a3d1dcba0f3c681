//! Writes a recording as a scenario that replays it with its timing.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Recording, opencode};
use crate::interposer::{Framing, Redactor, Side};
use sessim_wire::template::is_generator;
use sessim_wire::text::{Source, document, flow};

/// A longer string keeps its start and its size, so that the file stays readable.
const TEXT_SIZE_MAX: usize = 16 << 10;
const TEXT_SIZE_KEPT: usize = 256;
/// The most that a scenario file may hold.
const FILE_SIZE_MAX: usize = 4 << 20;
const GAP_MAX: u64 = 24 * 3_600_000;

const TOO_LARGE: &str = "the scenario would be over the limit of 4 MiB; import only the lines that matter";

impl Recording {
    /// The scenario file's text. Secrets are removed again, since an export keeps them, and a journal its homes.
    pub fn to_scenario(&self, id: &str, redactor: &Redactor) -> Result<String, String> {
        let (clean, mut steps) = (self.without_secrets(redactor), Steps::default());
        let (comment, given) = match self.framing {
            Framing::Http => clean.through_the_runtime(&mut steps)?,
            _ => clean.on_the_wire(&mut steps)?,
        };
        let mut scenario =
            json!({ "format": 1, "id": id, "summary": "Replays a recorded session.", "given": given });
        scenario["steps"] = steps.list.into();
        let text = format!(
            "# {comment}\n# Add `expect` steps for what should have happened.\n{}",
            document(&scenario)
        );
        if text.len() > FILE_SIZE_MAX {
            return Err(TOO_LARGE.into());
        }
        // A message may nest deeper than a scenario can.
        Source::new("", &text).parse().map(|_| text).map_err(|problem| problem.cause)
    }

    fn on_the_wire(&self, steps: &mut Steps) -> Result<(&'static str, Value), String> {
        for launch in 1..=self.launches() as u64 {
            let name = if launch == 1 { "provider".to_owned() } else { format!("provider-{launch}") };
            steps.add(json!({ "start": { "program": "puppet", "as": name } }))?;
            let (mut clock, mut has_ended) = (0, false);
            for entry in self.entries(launch) {
                let form = if entry.json.is_string() { "text" } else { "json" };
                let step = match (entry.from, entry.event.as_deref()) {
                    _ if has_ended => break,
                    (Some(from), _) => {
                        let direction = if from == Side::Host { "to" } else { "from" };
                        json!({ "send": { direction: name, form: literal(&entry.json)? } })
                    }
                    (_, Some("end-of-input")) => json!({ "close": name }),
                    (_, Some("exit")) if entry.detail("code").is_null() => json!({ "kill": name }),
                    (_, Some("exit")) => {
                        json!({ "tell": { "to": name, "exit": literal(entry.detail("code"))? } })
                    }
                    _ => continue,
                };
                has_ended = entry.is("exit");
                let gap = entry.at.saturating_sub(clock);
                if has_ended && gap == 0 {
                    steps.add("settle".into())?;
                }
                steps.wait(gap)?;
                steps.add(step)?;
                clock += gap;
            }
            if !has_ended {
                steps.add("settle".into())?;
                steps.add(json!({ "kill": name }))?;
            }
        }
        let given = json!({ "scripts": { "puppet": { "ignore-eof": true } } });
        Ok(("A recorded session. The scenario plays the host, and a puppet the provider.", given))
    }

    /// The user's messages become prompts, which the fake announces itself. It emits the rest.
    fn through_the_runtime(&self, steps: &mut Steps) -> Result<(&'static str, Value), String> {
        if self.launches() > 1 {
            eprintln!("warning: only the first of the server's {} launches is imported", self.launches());
        }
        let entries = self.entries(1);
        let (prompts, mut sent) = (opencode::prompts(entries), BTreeSet::new());
        steps.add(json!({ "open-session": { "session": "s" } }))?;
        for (gap, event) in opencode::timed_events(entries) {
            steps.wait(gap)?;
            let about = &event["properties"];
            let message =
                about["info"]["id"].as_str().or(about["part"]["messageID"].as_str()).unwrap_or_default();
            match prompts.get(message) {
                Some(text) if sent.insert(message) => {
                    let (name, text) =
                        (literal(&message["msg_".len()..].into())?, literal(&text[..].into())?);
                    steps.add(json!({ "prompt": { "session": "s", "message": name, "text": text } }))?;
                    let sent =
                        json!({ "opencode.prompt": { "body": { "messageID": literal(&message.into())? } } });
                    steps.add(json!({ "expect": { "event": sent } }))?;
                }
                Some(_) => {}
                None => {
                    let event = literal(&json!({ "type": event["type"], "properties": about }))?;
                    steps.add(json!({ "tell": { "to": "opencode", "emit": [event] } }))?;
                }
            }
        }
        let session = literal(&opencode::session(entries).into())?;
        let given = json!({ "scripts": { "opencode": { "manual": true, "session": session } } });
        Ok(("OpenCode's recorded events, played to the runtime by the fake server.", given))
    }
}

/// The scenario's steps so far. They are refused as soon as they cannot fit a file.
#[derive(Default)]
struct Steps {
    list: Vec<Value>,
    size: usize,
}

impl Steps {
    fn add(&mut self, step: Value) -> Result<(), String> {
        self.size += flow(&step).len();
        self.list.push(step);
        if self.size <= FILE_SIZE_MAX { Ok(()) } else { Err(TOO_LARGE.into()) }
    }

    fn wait(&mut self, milliseconds: u64) -> Result<(), String> {
        match milliseconds {
            0 => Ok(()),
            1..GAP_MAX => self.add(json!({ "wait": format!("{milliseconds}ms") })),
            _ => Err("two lines are a day or more apart, and a run ends after a simulated day".into()),
        }
    }
}

/// Writes a value so that a scenario takes none of it for a variable.
fn literal(value: &Value) -> Result<Value, String> {
    Ok(match value {
        Value::String(text) if text.len() > TEXT_SIZE_MAX => {
            let kept = &text[..text.floor_char_boundary(TEXT_SIZE_KEPT)];
            json!({ "$join": [literal(&kept.into())?, { "$repeat": "x", "size": text.len() - kept.len() }] })
        }
        Value::String(text) => match text.replace("${", "$${").strip_prefix('$') {
            Some(name) if name.starts_with(char::is_alphanumeric) => json!({ "$join": ["$", name] }),
            _ => text.replace("${", "$${").into(),
        },
        Value::Array(items) => items.iter().map(literal).collect::<Result<_, _>>()?,
        Value::Object(members) => {
            let member = |(key, value): (&String, _)| match is_generator(key) {
                true => Err(format!("a message has the key `{key}`, which a scenario cannot hold")),
                false => Ok((key.replace("${", "$${"), literal(value)?)),
            };
            members.iter().map(member).collect::<Result<_, _>>()?
        }
        other => other.clone(),
    })
}
