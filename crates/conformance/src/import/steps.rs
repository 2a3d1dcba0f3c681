//! The steps of a scenario in which a fake plays a session, and each turn must come out as it did.
//!
//! The reference runtime is the host of Codex and OpenCode. For the others, the scenario is.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use sessim_wire::template::parts;

use super::literal;
use super::readers::fields::{items, text};

/// The runtime's usual limit on a prompt. Its limit on a frame is higher.
const USUAL_SIZE_MAX: usize = 1 << 20;

struct Turn<'a> {
    /// Its place in the log, from 1.
    number: usize,
    written: &'a Value,
}

/// One session after another, each with a launch and a script of its own.
pub(super) fn of(fake: &str, turns: &[Value]) -> Result<Vec<Value>, String> {
    let (mut sessions, mut places) = (Vec::<Vec<Turn>>::new(), BTreeMap::new());
    for (number, written) in (1..).zip(turns) {
        let place = *places.entry(text(&written["session"])).or_insert(sessions.len());
        sessions.resize_with(places.len(), Vec::new);
        sessions[place].push(Turn { number, written });
    }
    let mut steps = Vec::new();
    if ["codex", "opencode"].contains(&fake) {
        steps.extend(settings(fake, turns));
    }
    for turns in sessions {
        let name = text(&turns[0].written["session"]);
        let script = turns.iter().map(|turn| literal(turn.written)).collect::<Result<Value, _>>()?;
        steps.push(Value::from_iter([(
            "scripts",
            Value::from_iter([(fake, Value::from_iter([("turns", script)]))]),
        )]));
        steps.extend(match fake {
            "acp" => to_acp(name, &turns)?,
            "claude" => to_claude(name, &turns)?,
            _ => through_the_runtime(fake, name, &turns)?,
        });
    }
    Ok(steps)
}

impl Turn<'_> {
    fn acts(&self) -> &[Value] {
        items(&self.written["do"])
    }

    fn prompt(&self) -> Result<Value, String> {
        literal(self.written.get("prompt").unwrap_or(&"(The log does not hold this prompt.)".into()))
    }

    fn moment(&self) -> String {
        format!("turn-{}", self.number)
    }

    /// The act that ends it, or null if it ends well.
    fn last_act(&self) -> &Value {
        self.acts().last().filter(|act| act.get("end").or(act.get("stop")).is_some()).unwrap_or(&Value::Null)
    }

    /// Checks that the texts at this pointer in these events add up to all that the model said.
    fn expect_text(&self, events: Value, pointer: &str) -> Result<Option<Value>, String> {
        let said = String::from_iter(self.acts().iter().map(|act| text(&act["say"])));
        let expect = |said| json!({ "expect": { "events": events, "since": self.moment(), "joined": { pointer: said } } });
        (!said.is_empty()).then(|| exactly(said).map(expect)).transpose()
    }
}

fn asks(turns: &[Turn]) -> bool {
    turns.iter().flat_map(Turn::acts).any(|act| act["tool"]["asks"] == true)
}

/// A pattern for this text, even if it is spelt like a matcher.
fn exactly(text: String) -> Result<Value, String> {
    let is_odd = text.starts_with('$');
    literal(&text.into()).map(|text| if is_odd { json!({ "$exact": text }) } else { text })
}

/// The proxy cuts OpenCode's texts to fit its frames, which have a limit of their own.
fn settings(provider: &str, turns: &[Value]) -> Option<Value> {
    let size = |turn: &Value| parts(turn).map(|part| text(part).len()).sum::<usize>();
    let limits = match provider {
        "codex" => json!({ "frame_limit": "128MiB", "prompt_limit": "64MiB", "held_size": "256MiB" }),
        _ => json!({ "prompt_limit": "3MiB" }),
    };
    turns
        .iter()
        .any(|turn| size(turn) > USUAL_SIZE_MAX / 2)
        .then(|| json!({ "settings": { "sessions": limits } }))
}

fn through_the_runtime(provider: &str, session: &str, turns: &[Turn]) -> Result<Vec<Value>, String> {
    let mut steps = vec![json!({ "open-session": { "session": session, "provider": provider } })];
    steps.extend(asks(turns).then(
        || json!({ "answer": { "callback": "provider/request", "result": { "decision": "accept" } } }),
    ));
    for turn in turns {
        let notice =
            |method: &str| json!({ "notice": { "method": method, "params": { "session": session } } });
        let status = match text(&turn.last_act()["end"]["as"]) {
            _ if turn.last_act().is_null() => "completed",
            "" => "$any",
            "interrupted" => "interrupted",
            _ => "failed",
        };
        steps.extend([
            json!({ "moment": turn.moment() }),
            json!({ "prompt": { "session": session, "text": turn.prompt()? } }),
            json!({ "expect": { "event": notice("turn/ended"), "is": { "params": { "status": status } } } }),
        ]);
        steps.extend(turn.expect_text(notice("turn/text"), "/params/text")?);
    }
    steps.push(json!({ "stop-session": { "session": session } }));
    Ok(steps)
}

fn to_claude(name: &str, turns: &[Turn]) -> Result<Vec<Value>, String> {
    let args = ["-p", "--input-format=stream-json", "--output-format=stream-json", "--verbose"];
    let mut steps = vec![json!({ "start": { "program": "claude", "as": name, "args": args } })];
    for turn in turns {
        let prompt = json!({ "type": "user", "message": { "role": "user", "content": turn.prompt()? } });
        let end = &turn.last_act()["end"];
        let result =
            json!({ "is_error": end["shown"]["claude"]["is_error"].as_bool().unwrap_or(end.is_object()) });
        let frame = |json: Value| json!({ "frame": { "json": json } });
        steps.extend([
            json!({ "moment": turn.moment() }),
            json!({ "send": { "to": name, "json": prompt } }),
            json!({ "expect": { "event": frame(json!({ "type": "result", "origin": "$absent" })), "is": { "json": result } } }),
        ]);
        let own = json!({ "type": "assistant", "parent_tool_use_id": "$absent", "error": "$absent" });
        steps.extend(turn.expect_text(frame(own), "/json/message/content/0/text")?);
    }
    steps.push(json!({ "close": name }));
    Ok(steps)
}

fn to_acp(name: &str, turns: &[Turn]) -> Result<Vec<Value>, String> {
    let call = |id: String, method: &str, params: Value, response: Value| {
        let request = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        let is_response = json!({ "frame": { "json": { "id": id, "method": "$absent" } } });
        [
            json!({ "send": { "to": name, "json": request } }),
            json!({ "expect": { "event": is_response, "is": { "json": response } } }),
        ]
    };
    let session = format!("${name}");
    let mut steps = vec![json!({ "start": { "program": "acp", "as": name } })];
    steps.extend(call(
        format!("{name}-start"),
        "initialize",
        json!({ "protocolVersion": 1 }),
        json!({ "result": "$any" }),
    ));
    let opened = json!({ "result": { "sessionId": { "$save": name } } });
    steps.extend(call(
        format!("{name}-new"),
        "session/new",
        json!({ "cwd": "$root", "mcpServers": [] }),
        opened,
    ));
    let consent = json!({ "outcome": { "outcome": "selected", "optionId": "allow" } });
    steps.extend(asks(turns).then(|| json!({ "answer": { "to": name, "request": { "method": "session/request_permission" }, "result": consent } })));
    for turn in turns {
        let end = &turn.last_act()["end"];
        let reason = match (text(&turn.last_act()["stop"]), text(&end["as"])) {
            ("", "") => Some("end_turn".into()),
            ("", "interrupted") => {
                Some(end["shown"]["acp"]["stopReason"].as_str().unwrap_or("cancelled").to_owned())
            }
            ("", _) => None,
            (stop, _) => Some(stop.replace('-', "_")),
        };
        let response = reason
            .map(exactly)
            .transpose()?
            .map_or(json!({ "error": "$any" }), |reason| json!({ "result": { "stopReason": reason } }));
        let params = json!({ "sessionId": session, "prompt": [{ "type": "text", "text": turn.prompt()? }] });
        steps.push(json!({ "moment": turn.moment() }));
        steps.extend(call(turn.moment(), "session/prompt", params, response));
        let chunk = json!({ "params": { "sessionId": session, "update": { "sessionUpdate": "agent_message_chunk" } } });
        steps.extend(
            turn.expect_text(json!({ "frame": { "json": chunk } }), "/json/params/update/content/text")?,
        );
    }
    steps.push(json!({ "close": name }));
    Ok(steps)
}
