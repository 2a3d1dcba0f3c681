//! The command line.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use sessim_world::{Either, World};
use tokio::io::AsyncReadExt;

use super::server::{Server, VERSION};
use super::session::texts;
use crate::exit::print;
use crate::flags::{Command, Flags, Style};
use crate::json::{items, string, text};
use crate::opencode::driver::{Broadcast, Driver, core_in};
use crate::opencode::machine::{Machine, copy};
use crate::opencode::providers::split_model;
use crate::opencode::screen::{self, Screen};
use crate::opencode::script::Script;
use crate::opencode::serve::{listen, serve};
use crate::turn::overlaid;
use crate::unimplemented;

const GLOBAL: &str = "-v --version
    --log-level <level> =all|trace|debug|info|warn|warning|error|fatal|none
    --print-logs
    --standalone
    --server <url>
    --auto
    -c --continue
    -s --session <id>";
const SERVE: &str = "--hostname <hostname>
    --port <port>
    --cors <origin>
    --service
    --stdio";
const RUN: &str = "--fork
    -m --model <model>
    --agent <agent>
    --format <format> =default|json
    -f --file <file>
    --title <title>
    --thinking";

/// The commands that the fake lacks, whatever their arguments.
const OTHERS: &str =
    "upgrade update uninstall acp api debug auth mcp plugin stats mini session service reload pair";

const CANNOT_ASK: &str = "This non-interactive run cannot ask the user questions, so the question was cancelled. \
    Continue without an answer; make reasonable assumptions and state them.";
const CANNOT_PERMIT: &str = "This non-interactive run cannot ask the user for permission, so the request was \
    rejected. Continue without this action.";

pub(in crate::opencode) const COMMAND: Command = Command {
    name: "opencode",
    about: "sessim's stand-in for OpenCode 2",
    flags: &[GLOBAL, "--prompt <prompt>"],
    operands: "[directory]",
    commands: &[
        Command { name: "serve", flags: &[SERVE], ..Command::EMPTY },
        Command { name: "run", flags: &[RUN], operands: "[message...]", ..Command::EMPTY },
        Command { name: "models", ..Command::EMPTY },
    ],
};

pub(in crate::opencode) async fn main(world: &World, script: Script, args: &[String]) -> Result<i32, String> {
    if let Some(other) = args.first().filter(|first| OTHERS.split(' ').any(|other| other == *first)) {
        return Ok(unimplemented::refuse(world, &format!("OpenCode 2's `opencode {other}`")).await);
    }
    let flags = match Flags::read(args, &COMMAND, Style::Commander) {
        Ok(flags) => flags,
        Err(ending) => return Ok(ending.tell(world).await),
    };
    if let Some(flag) = ["--service", "--server", "--fork"].into_iter().find(|flag| flags.has(flag)) {
        return Ok(unimplemented::refuse(world, &format!("OpenCode 2's `{flag}`")).await);
    }
    match flags.command.as_slice() {
        _ if flags.has("--version") => print(world, &format!("opencode v{VERSION}")).await.map(|()| 0),
        ["serve"] => start_server(world, script, &flags).await,
        ["run"] => run(world, script, &flags).await,
        ["models"] => {
            for provider in core_in(world, script, world.current_dir()).await?.providers() {
                for model in provider.models.keys() {
                    print(world, &format!("{}/{model}", provider.id)).await?;
                }
            }
            Ok(0)
        }
        _ => Ok(unimplemented::refuse(
            world,
            "OpenCode's terminal interface; `opencode serve` starts the server",
        )
        .await),
    }
}

async fn start_server(world: &World, script: Script, flags: &Flags) -> Result<i32, String> {
    let mut driver = Driver::<Server>::open(world, script, world.current_dir()).await?;
    let listener = listen(world, flags).await?.map_err(|error| format!("cannot listen: {error}"))?;
    let (core, url) = (&mut driver.server.core, format!("http://{}", listener.address()));
    let given = ["OPENCODE_PASSWORD", "OPENCODE_SERVER_PASSWORD"]
        .iter()
        .find_map(|name| core.settings.variable(name));
    let (is_given, password) = (given.is_some(), given.map(str::to_owned));
    let password = password.unwrap_or_else(|| core.random_text(43));
    core.password = Some(password.clone());
    if flags.has("--stdio") {
        print(world, &json!({ "url": url }).to_string()).await?;
        let until_closed = async { world.stdin().read_to_end(&mut Vec::new()).await };
        return match world.select(serve(driver, listener), until_closed).await {
            Either::Left(outcome) => outcome,
            Either::Right(_) => Ok(0),
        };
    }
    print(world, &format!("server listening on {url}")).await?;
    if !is_given {
        print(world, &format!("server password {password}")).await?;
    }
    serve(driver, listener).await
}

async fn run(world: &World, script: Script, flags: &Flags) -> Result<i32, String> {
    let mut driver =
        Driver::<Server>::open(world, Script { manual: false, ..script }, world.current_dir()).await?;
    let files = json!({ "parts": screen::attachments(world, flags, world.current_dir()).await? });
    let mut payload = json!({ "text": screen::prompt(world, flags).await? });
    if text(&payload["text"]).trim().is_empty() {
        return Err("You must provide a message".to_owned());
    }
    driver.read_attachments(&files).await;
    let server = &mut driver.server;
    if flags.has("--file") {
        let attach =
            |part: &Value| server.attach(&json!({ "uri": part["url"], "name": part["filename"] })).ok();
        payload["files"] = items(&files["parts"]).iter().filter_map(attach).collect();
    }
    let roots = server.sessions.iter().filter(|it| it.info["parentID"].is_null() && flags.has("--continue"));
    let latest = roots.max_by_key(|it| it.info["time"]["updated"].as_u64()).map(|it| string(&it.info["id"]));
    let id = flags.value("--session").map(str::to_owned).or(latest);
    let session = &server.create_session(&json!({ "id": id, "title": flags.value("--title") }));
    server.enter(session);
    if let Some(agent) = flags.value("--agent") {
        server.emit("session.agent.selected", session, json!({ "agent": agent }));
    }
    if let Some((provider, model)) =
        flags.value("--model").and_then(|it| it.split('#').next()).map(split_model)
    {
        server.emit(
            "session.model.selected",
            session,
            json!({ "model": { "id": model, "providerID": provider } }),
        );
    }
    server.enqueue(session, "user", payload, &Value::Null);
    let mut screen = Screen::new(world, flags, session);
    follow(&mut driver, &mut screen, session, flags.has("--auto")).await?;
    Ok(screen.has_failed.into())
}

/// Shows an execution, and answers what it asks.
async fn follow(
    driver: &mut Driver<Server>,
    screen: &mut Screen<'_>,
    session: &str,
    approves: bool,
) -> Result<(), String> {
    // The name and the input of each call, by its id.
    let mut calls = BTreeMap::<String, Value>::new();
    loop {
        for broadcast in driver.next_broadcasts().await? {
            let Broadcast::Event(event, _) = broadcast else { continue };
            let (kind, data, server) = (text(&event["type"]), &event["data"], &mut driver.server);
            match kind {
                "permission.asked" if server.permissions.contains_key(text(&data["id"])) && approves => {
                    server.permit(data, "once", None);
                }
                "permission.asked" if server.permissions.contains_key(text(&data["id"])) => {
                    screen.refusing(&data["action"], &data["resources"]).await;
                    server.permit(data, "reject", Some(CANNOT_PERMIT));
                }
                "form.created" => {
                    server.close_form(
                        text(&data["form"]["sessionID"]),
                        text(&data["form"]["id"]),
                        Err(Some(CANNOT_ASK)),
                    );
                }
                _ if data["sessionID"] != session => {}
                "session.tool.input.started" | "session.tool.called" => {
                    copy(&["name", "input"], data, calls.entry(string(&data["id"])).or_default());
                }
                "session.execution.failed" if screen.has_failed => return Ok(()),
                "session.execution.failed" => {
                    return screen.error(&data["error"], text(&data["error"]["message"])).await;
                }
                "session.step.failed" => {
                    screen.error(&data["error"], text(&data["error"]["message"])).await?
                }
                "session.execution.succeeded" | "session.execution.interrupted" => return Ok(()),
                _ => {
                    if kind == "session.step.started" {
                        screen.heading(&data["agent"], &data["model"]["id"]).await;
                    }
                    screen
                        .part(&as_part(&event, calls.get(text(&data["id"])).unwrap_or(&Value::Null)))
                        .await?;
                }
            }
        }
    }
}

/// An event as a part of version 1, which is what `run` prints. It is null if there is no such part.
fn as_part(event: &Value, call: &Value) -> Value {
    let (data, time) = (&event["data"], json!({ "start": event["created"], "end": event["created"] }));
    let own = match text(&event["type"]).trim_start_matches("session.") {
        "step.started" => json!({ "type": "step-start" }),
        "step.ended" => {
            json!({ "type": "step-finish", "reason": data["finish"], "cost": 0, "tokens": data["tokens"] })
        }
        "text.ended" => json!({ "type": "text", "text": data["text"], "time": time }),
        "reasoning.ended" => json!({ "type": "reasoning", "text": data["text"], "time": time }),
        outcome @ ("tool.success" | "tool.failed") => {
            let state = match outcome {
                "tool.failed" => json!({ "status": "error", "error": data["error"]["message"] }),
                _ => {
                    json!({ "status": "completed", "output": texts(items(&data["content"])).join("\n"), "title": call["name"] })
                }
            };
            let state = overlaid(state, &json!({ "input": call["input"], "metadata": {}, "time": time }));
            json!({ "type": "tool", "id": data["id"], "tool": call["name"], "state": state })
        }
        _ => return Value::Null,
    };
    let id = text(&event["id"]).replacen("evt", "prt", 1);
    overlaid(
        json!({ "id": id, "sessionID": data["sessionID"], "messageID": data["assistantMessageID"] }),
        &own,
    )
}
