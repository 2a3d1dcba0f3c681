//! The steps of a scenario that sends a recording's messages as they were, with their timing.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::literal;
use super::readers::fields::text;
use super::{Recording, timed_events};
use crate::interposer::Side;

const GAP_MAX: u64 = 24 * 3_600_000;

fn wait(milliseconds: u64) -> Result<Option<Value>, String> {
    match milliseconds {
        0 => Ok(None),
        1..GAP_MAX => Ok(Some(json!({ "wait": format!("{milliseconds}ms") }))),
        _ => Err("two lines are a day or more apart, and a run ends after a simulated day".into()),
    }
}

/// The scenario plays the host, and a puppet the provider. The first step gives the scripts.
pub(super) fn on_pipes(recording: &Recording) -> Result<Vec<Value>, String> {
    let mut steps = vec![json!({ "scripts": { "puppet": { "ignore-eof": true, "ignore-term": true } } })];
    for launch in 1..=recording.launches() as u64 {
        let name = if launch == 1 { "provider".to_owned() } else { format!("provider-{launch}") };
        steps.push(json!({ "start": { "program": "puppet", "as": name } }));
        let (entries, mut clock) = (recording.entries(launch), 0);
        for entry in entries {
            let direction = |is_hosts: bool| if is_hosts { "to" } else { "from" };
            let signal = text(entry.detail("signal"));
            let step = match (entry.from, entry.event.as_deref().unwrap_or_default()) {
                (Some(from), _) => {
                    let form = if entry.json.is_string() { "text" } else { "json" };
                    json!({ "send": { direction(from == Side::Host): name, form: literal(&entry.json)? } })
                }
                (_, "oversized") => {
                    let filler = json!({ "$repeat": "x", "size": entry.detail("size").as_u64().unwrap_or(0).min(255 << 20) });
                    json!({ "send": { direction(entry.detail("side") == "host"): name, "text": filler } })
                }
                (_, "end-of-input") => json!({ "close": name }),
                (_, "signal") if signal == "TERM" => json!({ "signal": { "to": name, "signal": signal } }),
                (_, "exit") if ["HUP", "INT"].contains(&signal) => {
                    json!({ "signal": { "to": name, "signal": signal } })
                }
                (_, "exit") if entry.detail("code").is_null() => json!({ "kill": name }),
                (_, "exit") => json!({ "tell": { "to": name, "exit": entry.detail("code") } }),
                _ => continue,
            };
            let gap = entry.at.saturating_sub(clock);
            steps.extend(wait(gap)?.or(entry.is("exit").then(|| "settle".into())));
            steps.push(step);
            clock += gap;
            if entry.is("exit") {
                break;
            }
        }
    }
    Ok(steps)
}

/// The user's messages become prompts to the runtime, which the fake OpenCode announces itself. It emits the
/// rest. The first step gives the script. Gives `None` if there is no prompt.
pub(super) fn through_the_runtime(recording: &Recording) -> Result<Option<Vec<Value>>, String> {
    let entries = recording.entries(1);
    let (prompts, mut sent) = (timed_events::prompts(entries), BTreeSet::new());
    let session = literal(&timed_events::session(entries).into())?;
    let mut steps = vec![
        json!({ "scripts": { "opencode": { "manual": true, "session": session } } }),
        json!({ "open-session": { "session": "s" } }),
    ];
    for (gap, event) in timed_events::timed_events(entries) {
        steps.extend(wait(gap)?);
        let about = &event["properties"];
        let message =
            about["info"]["id"].as_str().or(about["part"]["messageID"].as_str()).unwrap_or_default();
        match prompts.get(message) {
            Some(text) if sent.insert(message) => {
                let (name, text) = (literal(&message["msg_".len()..].into())?, literal(&text[..].into())?);
                steps.push(json!({ "prompt": { "session": "s", "message": name, "text": text } }));
                let sent =
                    json!({ "opencode.prompt": { "body": { "messageID": literal(&message.into())? } } });
                steps.push(json!({ "expect": { "event": sent } }));
            }
            Some(_) => {}
            None => {
                let event = literal(&json!({ "type": event["type"], "properties": about }))?;
                steps.push(json!({ "tell": { "to": "opencode", "emit": [event] } }));
            }
        }
    }
    Ok((!sent.is_empty()).then_some(steps))
}
