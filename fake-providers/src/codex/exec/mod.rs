//! `codex exec`: one prompt, with the reply as text or as JSON lines.
//!
//! Like the real one, it is a client of an app-server in the same process, so the two share their
//! threads and rollouts. The app-server's fault contract holds here too.

mod client;
mod events;

use std::io;

use serde_json::{Value, json};
use sessim_world::fs::OpenOptions;
use sessim_world::process::Signal;
use sessim_world::{Either, World};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use self::client::Client;
use self::events::{Events, for_a_person};
use super::app_server::{self, check_uuid};
use super::config::Config;
use super::install::{VERSION, absolute, repository};
use super::script::Script;
use crate::exit::complain;
use crate::flags::Flags;
use crate::json::{items, text};

/// Why it exits with status 1.
enum Stop {
    /// A line for stderr, as it is.
    Said(String),
    Failed(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

struct Exec<'a> {
    world: &'a World,
    flags: &'a Flags,
    is_verbose: bool,
    /// The real folder, which `-C` may name.
    cwd: String,
    /// The operands.
    session: Option<&'a str>,
    prompt: Option<&'a str>,
}

pub(super) async fn run(world: &World, flags: &Flags, script: Script, config: Config) -> io::Result<i32> {
    let (session, prompt) = match (flags.command.len(), &flags.operands[..]) {
        (1, [prompt]) => (None, Some(prompt)),
        (_, [prompt]) if flags.has("--last") => (None, Some(prompt)),
        (_, operands) => (operands.first(), operands.get(1)),
    };
    let (session, prompt) = (session.map(String::as_str), prompt.map(String::as_str));
    let cwd = absolute(world.current_dir(), flags.value("--cd").unwrap_or_default());
    match (Exec { world, flags, is_verbose: script.verbose, cwd, session, prompt }).run(script, config).await
    {
        Ok(status) => Ok(status),
        Err(Stop::Said(line)) => Ok(complain(world, &line, 1).await),
        Err(Stop::Failed(error)) => Err(error),
    }
}

impl Exec<'_> {
    async fn run(&self, script: Script, mut config: Config) -> Result<i32, Stop> {
        let (world, flags) = (self.world, self.flags);
        if flags.has("--cd") {
            world.fs().metadata(&self.cwd).await?;
        }
        let prompt = self.read_prompt().await?;
        let schema = self.read_schema().await?;
        if flags.has("--trust") {
            config.trust(world, &self.cwd).await?;
        }
        let is_checked = config.is_strict() && !flags.has("--skip-git-repo-check --yolo");
        if is_checked && repository(world, &self.cwd).await.is_none() {
            return Err(Stop::Said(
                "Not inside a trusted directory and --skip-git-repo-check was not specified.".into(),
            ));
        }
        if let Some(file) = flags.value("--output-last-message") {
            world.fs().open(file, OpenOptions::Append(0o644)).await?;
        }
        let mut settings = json!({
            "cwd": self.cwd, "model": config.text("model"), "threadSource": flags.value("--thread-source"),
            "ephemeral": flags.has("--ephemeral"), "excludeTurns": true,
            "approvalPolicy": config.text("approval_policy").filter(|it| *it != "on-failure"), "sandbox": config.text("sandbox_mode"),
        });
        if !config.is_strict() && config.text("approval_policy").is_none() {
            settings["approvalPolicy"] = json!("never");
        }

        let mut server = Client::new(app_server::embed(world, script, config));
        server
            .call("initialize", json!({ "clientInfo": { "name": "codex_exec", "version": VERSION } }))
            .await?;
        settings["threadId"] = self.earlier_thread(&mut server).await?;
        let method = match flags.command[..] {
            _ if settings["threadId"].is_null() => "thread/start",
            [_, "fork"] => "thread/fork",
            _ => "thread/resume",
        };
        let opened = server.call(method, settings).await?;
        if !self.is_json() {
            let [model, provider] = ["model", "modelProvider"].map(|key| text(&opened[key]));
            let (cwd, thread) = (&self.cwd, text(&opened["thread"]["id"]));
            let summary =
                format!("workdir: {cwd}\nmodel: {model}\nprovider: {provider}\nsession id: {thread}");
            self.remark(&format!("OpenAI Codex v{VERSION}\n--------\n{summary}\n--------\nuser\n{prompt}"))
                .await;
        }
        let images = flags.values("--image").flat_map(|paths| paths.split(','));
        let input = images.map(|path| json!({ "type": "localImage", "path": path }));
        let input = Vec::from_iter(input.chain([json!({ "type": "text", "text": prompt })]));
        let thread = &opened["thread"]["id"];
        self.show(&json!({ "type": "thread.started", "thread_id": thread })).await?;
        server
            .call("turn/start", json!({ "threadId": thread, "input": input, "outputSchema": schema }))
            .await?;
        Ok(self.follow(&mut server, thread).await?)
    }

    fn is_json(&self) -> bool {
        self.flags.has("--json")
    }

    /// Writes a line to stderr, unless it is to be brief.
    async fn remark(&self, line: &str) {
        if self.is_verbose {
            complain(self.world, line, 0).await;
        }
    }

    async fn read_prompt(&self) -> Result<String, Stop> {
        let (mut stdin, mut piped) = (self.world.stdin(), String::new());
        let is_terminal = crate::terminal::is_terminal(self.world) == Some(true);
        let Some(prompt) = self.prompt.filter(|prompt| *prompt != "-") else {
            if self.prompt.is_none() && is_terminal {
                let advice = "Either specify one as an argument or pipe the prompt into stdin.";
                return Err(Stop::Said(format!("No prompt provided. {advice}")));
            } else if self.prompt.is_none() {
                self.remark("Reading prompt from stdin...").await;
            }
            stdin.read_to_string(&mut piped).await?;
            return if piped.trim().is_empty() {
                Err(Stop::Said("No prompt provided via stdin.".into()))
            } else {
                Ok(piped)
            };
        };
        if self.flags.command.len() == 1 && !is_terminal {
            self.remark("Reading additional input from stdin...").await;
            stdin.read_to_string(&mut piped).await?;
        }
        Ok(match piped.strip_suffix('\n').unwrap_or(&piped) {
            more if more.trim().is_empty() => prompt.to_owned(),
            more => format!("{prompt}\n\n<stdin>\n{more}\n</stdin>"),
        })
    }

    async fn read_schema(&self) -> Result<Value, Stop> {
        let Some(path) = self.flags.value("--output-schema") else { return Ok(Value::Null) };
        let read = self.world.fs().read(path).await;
        let bytes =
            read.map_err(|error| Stop::Said(format!("Failed to read output schema file {path}: {error}")))?;
        serde_json::from_slice(&bytes)
            .map_err(|error| Stop::Said(format!("Output schema file {path} is not valid JSON: {error}")))
    }

    /// A name that no thread has starts a new one.
    async fn earlier_thread(&self, server: &mut Client) -> io::Result<Value> {
        let name = match self.session {
            _ if self.flags.has("--last") => None,
            Some(id) if check_uuid(id).is_err() => Some(id),
            id => return Ok(json!(id)),
        };
        let filter = json!({
            "sortKey": "updated_at", "sourceKinds": ["cli", "vscode", "exec"], "searchTerm": name,
            "cwd": (!self.flags.has("--all")).then_some(&self.cwd),
        });
        let listed = server.call("thread/list", filter).await?;
        let found =
            items(&listed["data"]).iter().find(|thread| name.is_none_or(|name| thread["name"] == name));
        Ok(json!(found.map(|thread| &thread["id"])))
    }

    async fn show(&self, event: &Value) -> io::Result<()> {
        if self.is_json() {
            return self.world.stdout().write_all(&crate::json::enclosed("", event, "\n")).await;
        }
        if let Some(line) = for_a_person(event).filter(|_| self.is_verbose || event["type"] == "turn.failed")
        {
            complain(self.world, &line, 0).await;
        }
        Ok(())
    }

    /// Shows the turn, and gives the exit status. INT and TERM interrupt it.
    async fn follow(&self, server: &mut Client, thread: &Value) -> io::Result<i32> {
        let world = self.world;
        let (mut int, mut term, mut events) =
            (world.trap(Signal::Int)?, world.trap(Signal::Term)?, Events::default());
        let has_succeeded = loop {
            let Either::Left(message) =
                world.select(server.next(), world.select(int.next(), term.next())).await
            else {
                server.call("turn/interrupt", json!({ "threadId": thread, "turnId": "" })).await?;
                continue;
            };
            let message = message?;
            let is_ours = message["params"].get("threadId").is_none_or(|it| it == thread);
            if message["id"].is_u64() {
                let error = json!({ "code": -32000, "message": "not supported in exec mode" });
                server.send(json!({ "id": message["id"], "error": error })).await?;
            } else if is_ours {
                let event = events.translate(&message).unwrap_or_default();
                if !event.is_null() {
                    self.show(&event).await?;
                }
                if message["method"] == "turn/completed"
                    || ["turn.completed", "turn.failed"].contains(&text(&event["type"]))
                {
                    break event["type"] == "turn.completed";
                }
            }
        };
        if !has_succeeded {
            return Ok(1);
        }
        let last_message = events.last_message;
        if let Some(file) = self.flags.value("--output-last-message") {
            world.fs().write(file, last_message.as_deref().unwrap_or_default()).await?;
            if last_message.is_none() {
                self.remark(&format!("Warning: no last agent message; wrote empty content to {file}")).await;
            }
        }
        if let Some(message) = last_message.filter(|_| !self.is_json()) {
            world.stdout().write_all(format!("{message}\n").as_bytes()).await?;
        }
        Ok(0)
    }
}
