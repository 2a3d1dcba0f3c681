//! `opencode run`: one prompt, with the answer as text or as JSON lines.

use serde_json::{Value, json};
use sessim_world::World;
use tokio::io::AsyncReadExt;

use super::driver::{Broadcast, Driver, Input};
use super::script::Script;
use crate::exit::print;
use crate::flags::Flags;
use crate::json::text;

pub(super) async fn main(world: &World, script: Script, flags: &Flags) -> Result<i32, String> {
    let mut prompt = flags.operands[1..].join(" ");
    if prompt.is_empty() {
        world.stdin().read_to_string(&mut prompt).await.map_err(|error| error.to_string())?;
    }
    if prompt.trim().is_empty() {
        return Err("You must provide a message or a command".to_owned());
    }
    let mut driver = Driver::open(world, Script { manual: false, ask: Some(false), ..script }).await?;
    let server = &mut driver.server;
    let goes_on = flags.has("-c --continue");
    let session = match (flags.value("-s --session"), server.store.sessions.last()) {
        (Some(id), _) => server.store.session(id).ok_or("Session not found")?.info.clone(),
        (None, Some(last)) if goes_on => last.info.clone(),
        (None, _) => server.create_session(None, &Value::Null),
    };
    let session = text(&session["id"]);
    server.prompt(session, &json!({ "parts": [{ "type": "text", "text": prompt }] }));
    let (as_json, mut code) = (flags.value("--format") == Some("json"), 0);
    loop {
        for news in driver.flush().await? {
            let Broadcast::Event(event) = news else { return Ok(code) };
            let Some((kind, key)) = reported(&event) else { continue };
            let subject = &event["properties"][key];
            code |= i32::from(kind == "error");
            if as_json {
                let line =
                    json!({ "type": kind, "timestamp": world.unix_ms(), "sessionID": session, key: subject });
                print(world, &line.to_string()).await?;
            } else if kind == "text" {
                print(world, text(&subject["text"])).await?;
            } else if kind == "error" {
                return Err(text(&subject["data"]["message"]).to_owned());
            }
        }
        match driver.next().await {
            Input::Cue(cue) => driver.model.obey(cue, "`opencode run` takes only the model's cues"),
            Input::Model(session, ticket, output) => driver.server.model_said(&session, ticket, output),
            Input::Wake(session, ticket) => driver.server.wake(&session, ticket),
            _ => {}
        }
    }
}

/// The output line's type, and the property that it carries.
fn reported(event: &Value) -> Option<(&'static str, &'static str)> {
    let part = &event["properties"]["part"];
    match text(&part["type"]) {
        _ if event["type"] == "session.error" => Some(("error", "error")),
        "step-start" => Some(("step_start", "part")),
        "step-finish" => Some(("step_finish", "part")),
        "text" if !part["time"]["end"].is_null() => Some(("text", "part")),
        "tool" if !part["state"]["time"]["end"].is_null() => Some(("tool_use", "part")),
        _ => None,
    }
}
