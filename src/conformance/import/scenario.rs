//! Writes a recording as a scenario that replays it with its timing.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Recording, opencode};
use crate::conformance::interposer::{Framing, Redactor, Side};
use crate::scenario::template::is_generator;
use crate::scenario::text::document;

/// A longer string keeps its start and its size, so that the file stays readable.
const TEXT_SIZE_MAX: usize = 16 << 10;
const TEXT_SIZE_KEPT: usize = 256;
/// The most that a scenario file may hold.
const FILE_SIZE_MAX: usize = 4 << 20;

impl Recording {
    /// The scenario file's text. Secrets are removed again, since a journal or an export keeps them.
    pub(crate) fn into_scenario(mut self, id: &str, redactor: &Redactor) -> Result<String, String> {
        self.messages_mut().for_each(|message| redactor.value(message));
        let (comment, given, steps) = match self.framing {
            Framing::Http => self.through_the_runtime()?,
            _ => self.on_the_wire()?,
        };
        let scenario = json!({ "format": 1, "id": id, "summary": "Replays a recorded session.", "given": given, "steps": steps });
        let text = format!(
            "# {comment}\n# Add `expect` steps for what should have happened.\n{}",
            document(&scenario)
        );
        match text.len() {
            ..=FILE_SIZE_MAX => Ok(text),
            _ => {
                Err("the scenario would be over the limit of 4 MiB; import only the lines that matter".into())
            }
        }
    }

    fn on_the_wire(&self) -> Result<(&'static str, Value, Vec<Value>), String> {
        let mut steps = Vec::new();
        for launch in 1..=self.launches() as u64 {
            let name = if launch == 1 { "provider".to_owned() } else { format!("provider-{launch}") };
            steps.push(json!({ "start": { "program": "puppet", "as": name } }));
            let (mut clock, mut has_ended) = (0, false);
            for entry in self.entries(launch) {
                let form = if entry.json.is_string() { "text" } else { "json" };
                let step = match (entry.from, entry.event.as_deref()) {
                    _ if has_ended => continue,
                    (Some(Side::Host), _) => json!({ "send": { "to": name, form: literal(&entry.json)? } }),
                    (Some(Side::Provider), _) => {
                        json!({ "send": { "from": name, form: literal(&entry.json)? } })
                    }
                    (_, Some("end-of-input")) => json!({ "close": name }),
                    (_, Some("exit")) if entry.detail("code").is_null() => json!({ "kill": name }),
                    (_, Some("exit")) => json!({ "tell": { "to": name, "exit": entry.detail("code") } }),
                    _ => continue,
                };
                has_ended = entry.is("exit");
                let gap = entry.at.saturating_sub(clock);
                steps.extend(wait(gap).or_else(|| has_ended.then(|| "settle".into())));
                steps.push(step);
                clock += gap;
            }
            steps.extend(
                (!has_ended).then(|| ["settle".into(), json!({ "kill": name })]).into_iter().flatten(),
            );
        }
        let given = json!({ "scripts": { "puppet": { "ignore-eof": true } } });
        Ok(("A recorded session. The scenario plays the host, and a puppet the provider.", given, steps))
    }

    /// The user's messages become prompts, which the fake announces itself. It emits the rest.
    fn through_the_runtime(&self) -> Result<(&'static str, Value, Vec<Value>), String> {
        let entries = self.entries(1);
        let (prompts, mut sent) = (opencode::prompts(entries), BTreeSet::new());
        let mut steps = vec![json!({ "open-session": { "session": "s" } })];
        for (gap, event) in opencode::timed_events(entries) {
            steps.extend(wait(gap));
            let about = &event["properties"];
            let message =
                about["info"]["id"].as_str().or(about["part"]["messageID"].as_str()).unwrap_or_default();
            match prompts.get(message) {
                Some(text) if sent.insert(message) => steps.extend([
                    json!({ "prompt": { "session": "s", "message": message["msg_".len()..], "text": literal(&text[..].into())? } }),
                    json!({ "expect": { "event": { "opencode.prompt": { "body": { "messageID": message } } } } }),
                ]),
                Some(_) => {}
                None => {
                    let event = literal(&json!({ "type": event["type"], "properties": about }))?;
                    steps.push(json!({ "tell": { "to": "opencode", "emit": [event] } }));
                }
            }
        }
        let given =
            json!({ "scripts": { "opencode": { "manual": true, "session": opencode::session(entries) } } });
        Ok(("OpenCode's recorded events, played to the runtime by the fake server.", given, steps))
    }
}

fn wait(milliseconds: u64) -> Option<Value> {
    (milliseconds > 0).then(|| json!({ "wait": format!("{milliseconds}ms") }))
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
