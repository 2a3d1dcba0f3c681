//! The command line.

use std::path::Path;

use serde_json::{Value, json};
use sessim_world::World;

use super::agents::{Agent, RULE_KEYS};
use super::server::{Server, VERSION, model_named};
use crate::exit::{complain, print};
use crate::flags::{Command, Flags, Style};
use crate::json::{string, text};
use crate::opencode::driver::{Broadcast, Driver, core_in};
use crate::opencode::machine::{Core, Machine};
use crate::opencode::providers::{name_of, split_model};
use crate::opencode::rules::Rule;
use crate::opencode::screen::{self, ERROR, Screen, WARNING};
use crate::opencode::script::Script;
use crate::opencode::serve::{listen, serve};
use crate::opencode::settings::data_folder;
use crate::unimplemented;

const GLOBAL: &str = "-v --version
    --print-logs
    --log-level <level> =DEBUG|INFO|WARN|ERROR
    --pure";
const NETWORK: &str = "--port <port>
    --hostname <hostname>
    --mdns
    --mdns-domain <domain>
    --cors <origin...>";
const SESSION: &str = "-m --model <model>
    -c --continue
    -s --session <id>
    --fork
    --agent <agent>
    --auto
    --yolo hidden
    --dangerously-skip-permissions hidden
    --mini hidden
    --replay hidden
    --replay-limit <count> hidden";
const RUN: &str = "--command <command>
    --share hidden
    --format <format> =default|json
    -f --file <file...>
    --title [title]
    --attach <url>
    -p --password <password>
    -u --username <username>
    --dir <folder>
    --port <port>
    --variant <variant>
    --thinking
    -i --interactive";

/// The commands that the fake lacks, whatever their arguments.
const OTHERS: &str = "completion acp mcp attach debug agent upgrade uninstall web stats import github pr plugin plug db console generate";

const fn command(name: &'static str, flags: &'static [&'static str], operands: &'static str) -> Command {
    Command { name, flags, operands, ..Command::EMPTY }
}

pub(in crate::opencode) const COMMAND: Command = Command {
    name: "opencode",
    about: "sessim's stand-in for OpenCode 1",
    flags: &[GLOBAL],
    operands: "",
    commands: &[
        command("serve", &[NETWORK], ""),
        command("run", &[SESSION, RUN], "[message...]"),
        command("models", &["--verbose\n--refresh"], "[provider]"),
        command("export", &["--sanitize"], "[sessionID]"),
        Command {
            name: "providers auth",
            commands: &[
                command("list ls", &[], ""),
                command("login", &["-p --provider <id>\n-m --method <label>"], "[url]"),
                command("logout", &[], "[provider]"),
            ],
            ..Command::EMPTY
        },
        Command {
            name: "session",
            commands: &[
                command("list", &["-n --max-count <count>\n--format <format> =table|json"], ""),
                command("delete", &[], "<sessionID>"),
            ],
            ..Command::EMPTY
        },
    ],
};
/// With no command, it is the terminal interface.
const TERMINAL: Command = command("opencode", &[GLOBAL, NETWORK, SESSION, "--prompt <prompt>"], "[project]");

pub(in crate::opencode) async fn main(world: &World, script: Script, args: &[String]) -> Result<i32, String> {
    if let Some(other) = args.first().filter(|first| OTHERS.split(' ').any(|other| other == *first)) {
        return Ok(unimplemented::refuse(world, &format!("`opencode {other}`")).await);
    }
    let is_command =
        |word: &String| COMMAND.commands.iter().any(|it| it.name.split(' ').any(|name| name == word));
    let read =
        Flags::read(args, &COMMAND, Style::Yargs).or_else(|ending| match args.iter().any(is_command) {
            true => Err(ending),
            false => Flags::read(args, &TERMINAL, Style::Yargs).map_err(|_| ending),
        });
    let flags = match read {
        Ok(flags) => flags,
        // Its help goes to stderr too.
        Err(ending) => return Ok(complain(world, ending.text.trim_end(), ending.status).await),
    };
    let here = world.current_dir();
    match flags.command.as_slice() {
        _ if flags.has("--version") => print(world, VERSION).await.map(|()| 0),
        ["serve"] => start_server(world, script, &flags).await,
        ["run"] => run(world, script, &flags).await,
        ["models"] => models(world, &core_in(world, script, here).await?, &flags).await,
        ["providers", "list"] => logins(world, &core_in(world, script, here).await?).await,
        ["export"] if flags.operands.len() == 1 => stored(world, script, &flags).await,
        ["session", _] => stored(world, script, &flags).await,
        ["providers" | "session"] => Ok(1),
        [] => match flags.operands.first().map(|project| here.join(project)) {
            Some(project) if world.fs().metadata(&project).await.is_err() => {
                Ok(complain(world, &format!("{ERROR}Failed to change directory to {}", project.display()), 0)
                    .await)
            }
            _ => Ok(unimplemented::refuse(
                world,
                "OpenCode's terminal interface; `opencode serve` starts the server",
            )
            .await),
        },
        other => Ok(unimplemented::refuse(world, &format!("`opencode {}`", other.join(" "))).await),
    }
}

async fn start_server(world: &World, script: Script, flags: &Flags) -> Result<i32, String> {
    let mut driver = Driver::<Server>::open(world, script, world.current_dir()).await?;
    let core = &mut driver.server.core;
    core.password = core.settings.variable("OPENCODE_SERVER_PASSWORD").map(str::to_owned);
    let listener = listen(world, flags).await?;
    if core.password.is_none() {
        print(world, "Warning: OPENCODE_SERVER_PASSWORD is not set; server is unsecured.").await?;
    }
    let listener = listener.map_err(|_| "Unexpected error\n\nServeError")?;
    print(world, &format!("opencode server listening on http://{}", listener.address())).await?;
    serve(driver, listener).await
}

async fn models(world: &World, core: &Core, flags: &Flags) -> Result<i32, String> {
    let mut providers = match flags.operands.first() {
        Some(id) => vec![core.provider(id).ok_or_else(|| format!("Provider not found: {id}"))?],
        None => core.providers(),
    };
    providers.sort_by_key(|provider| (!provider.id.starts_with("opencode"), provider.id.clone()));
    for provider in &mut providers {
        provider.models.sort_keys();
        for (id, entry) in &provider.models {
            print(world, &format!("{}/{id}", provider.id)).await?;
            if flags.has("--verbose") {
                print(world, &format!("{:#}", super::listings::model(provider, id, entry))).await?;
            }
        }
    }
    Ok(0)
}

async fn logins(world: &World, core: &Core) -> Result<i32, String> {
    let list = |title: &str, entries: &[(&str, &str)], total: &str| {
        let lines = entries.iter().map(|(name, detail)| format!("│\n●  {name} \x1b[90m{detail}\n"));
        format!("┌  {title}\n{}│\n└  {} {total}\n", String::from_iter(lines), entries.len())
    };
    let file = data_folder(world).join("auth.json");
    let within = world.var("HOME").and_then(|home| file.strip_prefix(home).ok());
    let shown = within.map_or(file.clone(), |within| Path::new("~").join(within));
    let saved =
        Vec::from_iter(core.settings.login.iter().map(|(id, login)| (name_of(id), text(&login["type"]))));
    complain(world, "\x1b[0m", 0).await;
    print(world, &list(&format!("Credentials \x1b[90m{}", shown.display()), &saved, "credentials")).await?;
    match core.keys_in_variables().as_slice() {
        [] => {}
        keys @ [_] => print(world, &list("Environment", keys, "environment variable")).await?,
        keys => print(world, &list("Environment", keys, "environment variables")).await?,
    }
    Ok(0)
}

/// The commands on stored sessions.
async fn stored(world: &World, script: Script, flags: &Flags) -> Result<i32, String> {
    let mut driver = Driver::<Server>::open(world, script, world.current_dir()).await?;
    let Some(id) = flags.operands.first() else {
        let count = flags.value("--max-count").and_then(|count| count.parse().ok()).unwrap_or(100);
        let roots =
            driver.server.newest_first().into_iter().filter(|info| info["parentID"].is_null()).take(count);
        let rows = Vec::from_iter(roots.map(|info| {
            json!({
                "id": info["id"], "title": info["title"], "updated": info["time"]["updated"],
                "created": info["time"]["created"], "projectId": info["projectID"], "directory": info["directory"],
            })
        }));
        return match flags.value("--format") {
            _ if rows.is_empty() => Ok(0),
            Some("json") => print(world, &format!("{:#}", json!(rows))).await.map(|()| 0),
            _ => Ok(unimplemented::refuse(
                world,
                "the table of `opencode session list`; it has `--format json`",
            )
            .await),
        };
    };
    if flags.command == ["export"] {
        complain(world, &format!("Exporting session: {id}"), 0).await;
    }
    let session = driver.server.store.session(id).ok_or_else(|| format!("Session not found: {id}"))?;
    if flags.command == ["export"] {
        let messages = Value::from_iter(session.messages().iter().map(|message| message.to_json()));
        return print(world, &format!("{:#}", json!({ "info": session.info, "messages": messages })))
            .await
            .map(|()| 0);
    }
    driver.server.delete_session(id);
    driver.flush().await?;
    Ok(complain(world, &format!("\x1b[92m\x1b[1mSession {id} deleted\x1b[0m"), 0).await)
}

async fn run(world: &World, script: Script, flags: &Flags) -> Result<i32, String> {
    if let Some(flag) = ["--attach", "--interactive", "--mini"].into_iter().find(|flag| flags.has(flag)) {
        return Ok(unimplemented::refuse(world, &format!("`opencode run {flag}`")).await);
    }
    let mut directory = world.current_dir().to_owned();
    if let Some(named) = flags.value("--dir") {
        directory = world
            .fs()
            .canonicalize(named)
            .await
            .map_err(|_| format!("Failed to change directory to {named}"))?;
    }
    let mut driver = Driver::<Server>::open(world, Script { manual: false, ..script }, &directory).await?;
    let mut parts = screen::attachments(world, flags, &directory).await?;
    let said = screen::prompt(world, flags).await?;
    if said.trim().is_empty() && !flags.has("--command") {
        return Err("You must provide a message or a command".to_owned());
    }
    let session = &choose_session(&mut driver.server, flags, &said)?;
    driver.server.enter(session);
    let mut screen = Screen::new(world, flags, session);
    parts.push(json!({ "type": "text", "text": said }));
    let mut body = json!({ "parts": parts, "variant": flags.value("--variant") });
    if let Some(name) = flags.value("--agent") {
        let fall_back =
            |why: &str| format!("{WARNING} agent \"{name}\" {why}. Falling back to default agent");
        match Agent::named(&driver.server.core.here.config, name).map(|agent| agent.mode == "subagent") {
            None => screen.aside(&fall_back("not found")).await,
            Some(true) => screen.aside(&fall_back("is a subagent, not a primary agent")).await,
            Some(false) => body["agent"] = json!(name),
        }
    }
    body["model"] = flags.value("--model").map(|named| model_named(split_model(named))).unwrap_or_default();
    driver.read_attachments(&body).await;
    let server = &mut driver.server;
    let body = match flags.value("--command") {
        None => Ok(body),
        Some(command) => {
            let (agent, model) = (&body["agent"], flags.value("--model"));
            server.expand_command(
                session,
                &json!({ "command": command, "arguments": said, "agent": agent, "model": model }),
            )
        }
    };
    // A run that cannot even begin has left the map at once, and the real one shows none of its events.
    if body.and_then(|body| server.prompt(session, &body, true)).is_err()
        || !server.runs.contains_key(session)
    {
        let error = server.unexpected();
        driver.flush().await?;
        return screen.error(&error, &format!("{error:#}")).await.map(|()| 1);
    }
    follow(&mut driver, &mut screen, session, flags.has("--auto --yolo --dangerously-skip-permissions"))
        .await?;
    Ok(screen.has_failed.into())
}

fn choose_session(server: &mut Server, flags: &Flags, prompt: &str) -> Result<String, String> {
    if flags.has("--fork") && !flags.has("--continue --session") {
        return Err("--fork requires --continue or --session".to_owned());
    }
    let earlier = match flags.value("--session") {
        Some(id) => Some(&server.store.session(id).ok_or("Session not found")?.info),
        None => server
            .newest_first()
            .into_iter()
            .find(|info| info["parentID"].is_null() && flags.has("--continue")),
    };
    let info = match earlier.cloned() {
        Some(earlier) if flags.has("--fork") => server.fork(text(&earlier["id"]), &Value::Null),
        Some(earlier) => earlier,
        None => {
            let cut = String::from_iter(prompt.chars().take(50));
            let cut = if cut.len() < prompt.len() { cut + "..." } else { cut };
            let title = flags
                .has("--title")
                .then(|| flags.value("--title").filter(|it| !it.is_empty()).unwrap_or(&cut));
            let rules = Rule::written("question * deny, plan_enter * deny, plan_exit * deny");
            let rules = Value::from_iter(rules.map(|rule| rule.to_json(RULE_KEYS)));
            server.create_session(None, &json!({ "title": title, "permission": rules }))
        }
    };
    Ok(string(&info["id"]))
}

/// Shows a run up to its first idle, and answers its requests for permission.
async fn follow(
    driver: &mut Driver<Server>,
    screen: &mut Screen<'_>,
    session: &str,
    approves: bool,
) -> Result<(), String> {
    loop {
        for broadcast in driver.next_broadcasts().await? {
            let Broadcast::Event(event, _) = broadcast else { continue };
            let properties = &event["properties"];
            let (info, error) = (&properties["info"], &properties["error"]);
            match text(&event["type"]) {
                "permission.asked"
                    if driver.server.store.permissions.contains_key(text(&properties["id"])) =>
                {
                    if !approves {
                        screen.refusing(&properties["permission"], &properties["patterns"]).await;
                    }
                    driver.server.permit(properties, if approves { "once" } else { "reject" }, None);
                }
                "permission.asked" if !approves => {
                    screen.refusing(&properties["permission"], &properties["patterns"]).await
                }
                _ if properties["sessionID"] != session => {}
                "message.updated" if info["role"] == "assistant" => {
                    screen.heading(&info["agent"], &info["modelID"]).await
                }
                "message.part.updated" => screen.part(&properties["part"]).await?,
                "session.error" => screen.error(error, text(&error["data"]["message"])).await?,
                "session.idle" => return Ok(()),
                _ => {}
            }
        }
        if !driver.server.runs.contains_key(session) && driver.server.core.effects.is_empty() {
            return Ok(());
        }
    }
}
