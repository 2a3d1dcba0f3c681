//! A fake of Claude Code 2.1 without its terminal interface: `claude -p`, and the stream-json
//! protocol that the Agent SDKs speak.
//!
//! Fault contract. Like the real one it is silent until its first input, runs one turn at a time
//! and queues later prompts, exits 1 on a line that is not JSON, and finishes its queue before it
//! exits on end of input. A kill loses the turn in progress, but not its prompt. Resuming a session
//! with no transcript gives an error result with zero turns. It runs no tool, hook or MCP server:
//! an allowed call just succeeds.

mod messages;
mod options;
mod session;
mod transcript;

pub use transcript::is_real_transcript;

use std::io;

use crate::declared::Declared;
use serde::Deserialize;
use serde_json::{Value, json};
use sessim_wire::form::Form;
use sessim_world::{Either, World};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use crate::inputs::when;
use crate::model::{Api, Ask, Model};
use crate::turn;
use options::{Format, Options};
use session::{Effect, Session};
use transcript::Transcript;

const VERSION: &str = "2.1.358";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Script {
    #[serde(skip)]
    model: turn::Script,
    /// What `--version` and `system/init` claim.
    version: Option<String>,
    /// Earlier transcripts are gone, as they are after 30 days, so no session can be resumed.
    #[serde(default)]
    pruned: bool,
}

pub(crate) fn declared() -> Declared {
    Declared::playing::<Script>(Form::default())
}

/// Runs the fake with the real program's command line.
pub async fn main(world: World) -> i32 {
    crate::exit::status(&world, "", run(&world).await).await
}

async fn run(world: &World) -> io::Result<i32> {
    let (script, args) = crate::script::load::<Script>(world, "claude", |script| &mut script.model)
        .await
        .map_err(io::Error::other)?;
    let version = script.version.unwrap_or_else(|| VERSION.into());
    let options = Options::parse(&args).map_err(io::Error::other)?;
    if options.wants_version {
        world.stdout().write_all(format!("{version} (Claude Code)\n").as_bytes()).await?;
        return Ok(0);
    }
    let mut output = Output { world, options: &options, stdout: world.stdout() };
    let (mut transcript, history) = match Transcript::open(world, &options, &version, script.pruned).await? {
        Ok(opened) => opened,
        Err(missing) => {
            let complaint = format!("No conversation found with session ID: {missing}");
            output.emit(messages::not_resumed(&missing, &complaint)).await?;
            return Err(io::Error::other(complaint));
        }
    };
    let model = Model::new(world, Api::Messages, script.model);
    let cwd = world.current_dir().display().to_string();
    let mut session = Session::new(&options, &transcript.session_id, cwd, version, history, world.random());

    let mut stdin = BufReader::new(world.stdin());
    let mut input_is_open = options.input == Format::StreamJson;
    if !input_is_open {
        session.receive(&messages::user(prompt(&options, &mut stdin).await?.into()));
        session.end_input();
    }
    let (mut line, mut reply) = (Vec::new(), None);
    loop {
        for effect in session.take_effects() {
            match effect {
                Effect::Emit(message) => output.emit(message).await?,
                Effect::Store(message) => transcript.append(message).await?,
                Effect::Ask(messages) => reply = Some(model.ask(Ask::new(messages, vec!["Bash".into()]))),
                Effect::Abandon => reply = None,
                Effect::Exit(status) => return Ok(status),
            }
        }
        let from_host = when(input_is_open.then(|| stdin.read_until(b'\n', &mut line)));
        let from_model = when(reply.as_mut().map(|reply| reply.next()));
        match world.select(world.select(from_host, from_model), world.next_cue()).await {
            Either::Left(Either::Left(read)) => {
                input_is_open = read? > 0 && line.ends_with(b"\n");
                if !line.trim_ascii().is_empty() {
                    session.receive(&sessim_wire::json_text::parse(&line).map_err(|_| not_json(&line))?);
                }
                line.clear();
                if !input_is_open {
                    session.end_input();
                }
            }
            Either::Left(Either::Right(heard)) => session.hear(heard),
            Either::Right(cue) => model.obey(cue, "the fake Claude takes `go` and `turns`"),
        }
    }
}

fn not_json(line: &[u8]) -> io::Error {
    let length = line.trim_ascii().len();
    io::Error::other(format!(
        "Error parsing streaming input line (type=unknown, {length} chars): SyntaxError"
    ))
}

async fn prompt(options: &Options, stdin: &mut (impl AsyncReadExt + Unpin)) -> io::Result<String> {
    let mut prompt = options.prompt.clone().unwrap_or_default();
    if prompt.is_empty() {
        stdin.read_to_string(&mut prompt).await?;
    }
    if prompt.trim().is_empty() {
        return Err(io::Error::other(
            "Error: Input must be provided either through stdin or as a prompt argument when using --print",
        ));
    }
    Ok(prompt)
}

/// Stdout, in the format that was asked for.
struct Output<'a> {
    world: &'a World,
    options: &'a Options,
    stdout: sessim_world::Writer,
}

impl Output<'_> {
    async fn emit(&mut self, mut message: Value) -> io::Result<()> {
        if message.get("session_id").is_some() && message.get("uuid").is_none() {
            message["uuid"] = json!(self.world.uuid());
        }
        let line = match (self.options.output, message["result"].as_str()) {
            (Format::StreamJson, _) => format!("{message}\n"),
            (Format::Json, _) if message["type"] == "result" => format!("{message}\n"),
            (Format::Text, Some(text)) => format!("{text}\n"),
            _ => return Ok(()),
        };
        self.stdout.write_all(line.as_bytes()).await
    }
}
