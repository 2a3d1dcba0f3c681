//! A fake of Claude Code 2.1: `claude -p`, the stream-json protocol that the Agent SDKs speak, and the terminal.
//!
//! Fault contract. It refuses, retries, fails and stops as the real one does, which
//! `tools/scripts/compare_fakes.py` holds it to. It is silent until its first input. A prompt that comes
//! during a turn joins that turn at its next tool result, or else shares the next turn with all that have
//! waited. At the end of its input it finishes its queue and its background tasks. A kill loses the reply in
//! progress, but not its prompt. It starts no process.
//!
//! The files that extend `session::Session` and `turn::Agent` are parts of one state machine.

mod calls;
mod catalog;
mod command_line;
mod compaction;
mod control;
mod directory;
mod failures;
mod files;
mod hooks;
mod login;
mod mcp;
mod messages;
mod output;
mod permissions;
mod prompts;
mod queries;
mod reply;
mod requests;
mod schema;
mod screen;
mod session;
mod settings;
mod shell;
mod tasks;
mod terminal;
mod tools;
mod transcript;
mod turn;

pub use transcript::is_real_transcript;

use std::io;
use std::rc::Rc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use sessim_wire::form::Form;
use sessim_world::process::Signal;
use sessim_world::{Either, World};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::sync::mpsc;

use crate::declared::Declared;
use crate::flags::{Ending, Flags};
use crate::unimplemented;
use command_line::{Wish, refusal};
use login::Login;
use output::{Effect, Output};
use session::{Launch, Session};
use settings::Settings;
use transcript::{Transcript, Unopened};

const VERSION: &str = "2.1.358";

/// How long a prompt among the arguments waits for more on stdin. The real program waits 3 s.
const STDIN_PATIENCE: Duration = Duration::from_millis(250);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Script {
    #[serde(skip)]
    model: crate::turn::Script,
    /// What `--version` and `system/init` claim.
    version: Option<String>,
    /// Earlier transcripts are gone, as they are after 30 days, so no session can be resumed.
    #[serde(default)]
    pruned: bool,
    /// No command counts as one that only reads, so even `true` needs permission.
    #[serde(default)]
    ask: bool,
    /// A turn fails without a key, a token or a stored login.
    #[serde(default)]
    strict: bool,
}

pub(crate) fn declared() -> Declared {
    Declared::playing::<Script>(Form::default())
}

/// Runs the fake with the real program's command line.
pub async fn main(world: World) -> i32 {
    let loaded = crate::script::load::<Script>(&world, "claude", |script| &mut script.model).await;
    let outcome = match loaded {
        Ok((script, args)) => run(&world, script, &args).await,
        Err(cause) => Err(refusal(cause)),
    };
    match outcome {
        Ok(status) => status,
        Err(ending) => ending.tell(&world).await,
    }
}

async fn run(world: &World, mut script: Script, args: &[String]) -> Result<i32, Ending> {
    let version = script.version.take().unwrap_or_else(|| VERSION.into());
    let (line, status) = match command_line::read(args)? {
        Wish::Version => (format!("{version} (Claude Code)"), 0),
        Wish::Logout => (login::log_out(world).await, 0),
        Wish::AuthStatus { as_text } => {
            let login = Login::read(world).await;
            (login.status(world, as_text), (login == Login::None).into())
        }
        Wish::Unimplemented(what) => return Ok(unimplemented::refuse(world, &what).await),
        Wish::Session(flags) => {
            let mut term = world.trap(Signal::Term).map_err(|error| refusal(error.to_string()))?;
            return match world.select(Box::pin(converse(world, script, version, flags)), term.next()).await {
                Either::Left(outcome) => outcome,
                Either::Right(()) => Ok(143),
            };
        }
    };
    crate::exit::print(world, &line).await.map(|()| status).map_err(refusal)
}

async fn converse(world: &World, script: Script, version: String, flags: Flags) -> Result<i32, Ending> {
    let settings = Settings::read(world, &flags).await.map_err(refusal)?;
    if settings
        .source("flagSettings")
        .is_some_and(|given| given["hooks"].as_object().is_some_and(|it| !it.is_empty()))
    {
        unimplemented::report(world, "the hooks in Claude Code's `--settings`");
    }
    let is_streamed = flags.value("--input-format") == Some("stream-json");
    // With stream-json the host may yet declare that agent.
    if let Some(agent) =
        flags.value("--agent").filter(|it| !is_streamed && !settings.agents.iter().any(|known| known == it))
    {
        return Err(refusal(format!(
            "--agent '{agent}' not found. Available agents: {}",
            settings.agents.join(", ")
        )));
    }
    let is_interactive = terminal::is_wanted(world, &flags);
    if is_interactive && flags.has("--resume") && flags.value("--resume").is_none() {
        return Ok(unimplemented::refuse(world, "Claude Code's list of sessions to resume").await);
    }
    let (transcript, history) = match Transcript::open(world, &flags, &version, script.pruned).await {
        Ok(opened) => opened,
        Err(unopened) => return Err(refuse_session(world, &flags, unopened).await),
    };
    let prompt = if is_streamed || is_interactive {
        None
    } else {
        Some(prompt(world, &flags).await.map_err(refusal)?)
    };

    let (effects, mut to_do) = mpsc::unbounded_channel();
    let (id, title) = (transcript.session_id.clone(), transcript.title.clone());
    let mut output = Output::new(world, &flags, transcript);
    let launch = Launch {
        login: Login::read(world).await,
        needs_login: script.strict,
        asks_always: script.ask,
        is_interactive,
        flags,
        version,
    };
    let session = Session::start(world, launch, settings, script.model, (id, history), effects);
    match (session.launch.flags.value("--name"), title) {
        (Some(title), _) => session.rename(title),
        (None, title) => title.iter().for_each(|title| session.tell_of_title(title)),
    }
    match prompt {
        Some(prompt) => {
            session.enqueue(messages::user(prompt.into()));
            session.end_input();
        }
        None if is_interactive => output.draw_on(terminal::open(&session)),
        None => drop(world.spawn(read_input(session.clone()))),
    }
    let failed = |error: io::Error| refusal(error.to_string());
    let mut interrupt = world.trap(Signal::Int).map_err(failed)?;
    loop {
        let effect = match to_do.try_recv() {
            Ok(effect) => Some(effect),
            Err(_) => {
                match world.select(to_do.recv(), world.select(world.next_cue(), interrupt.next())).await {
                    Either::Left(effect) => effect,
                    Either::Right(Either::Left(cue)) => {
                        session.model.obey(cue, "the fake Claude takes `go` and `turns`");
                        None
                    }
                    Either::Right(Either::Right(())) => {
                        session.shut_down();
                        None
                    }
                }
            }
        };
        if let Some(effect) = effect
            && let Some(status) = output.carry_out(effect).await.map_err(failed)?
        {
            return Ok(status);
        }
    }
}

/// Only stream-json gets a result for that.
async fn refuse_session(world: &World, flags: &Flags, unopened: Unopened) -> Ending {
    let (complaint, more) = match unopened {
        Unopened::InUse(id) => return refusal(format!("Error: Session ID {id} is already in use.")),
        Unopened::Unresumable(complaint) => (complaint, json!({ "session_id": world.uuid() })),
        Unopened::Missing(id) => (
            format!("No conversation found with session ID: {id}"),
            json!({ "session_id": id, "startup_failure_reason": "resume_target_not_found" }),
        ),
    };
    if flags.value("--output-format") == Some("stream-json") {
        let outcome = json!({
            "subtype": "error_during_execution", "is_error": true, "errors": [complaint], "uuid": world.uuid(),
        });
        crate::exit::print(world, &crate::turn::overlaid(messages::result(&outcome), &more).to_string())
            .await
            .ok();
    }
    refusal(complaint)
}

/// The first operand, and then what stdin holds.
async fn prompt(world: &World, flags: &Flags) -> Result<String, String> {
    let given = flags.operands.first().map_or("", String::as_str);
    let (mut stdin, mut piped) = (BufReader::new(world.stdin()), Vec::new());
    if !terminal::is_typed_in(world)
        && (matches!(given, "" | "-") || world.timeout(STDIN_PATIENCE, stdin.fill_buf()).await.is_ok())
    {
        stdin.read_to_end(&mut piped).await.ok();
    }
    let piped = String::from_utf8_lossy(&piped);
    let prompt = Vec::from_iter([given, &piped].into_iter().filter(|part| !part.is_empty())).join("\n");
    let fault = match prompt.trim() {
        _ if prompt.is_empty() => "Input must be provided either",
        "" => "Input contained only whitespace. Provide a prompt with text",
        _ => return Ok(prompt),
    };
    Err(format!("Error: {fault} through stdin or as a prompt argument when using --print"))
}

/// It has a task of its own, so that a host may write a long prompt while the fake waits to write.
async fn read_input(session: Rc<Session>) {
    let (mut stdin, mut line) = (BufReader::new(session.world.stdin()), Vec::new());
    let mut awaits_initialize = session.launch.flags.has("--await-initialize");
    while let Ok(1..) = stdin.read_until(b'\n', &mut line).await {
        let line = std::mem::take(&mut line);
        if line.trim_ascii().is_empty() {
            continue;
        }
        let taken = parse(line.trim_ascii()).and_then(|message| {
            if std::mem::take(&mut awaits_initialize) && message["request"]["subtype"] != "initialize" {
                return Err(
                    "Error: --await-initialize requires the initialize control request as the first \
                    stdin line, and the first line is a different message."
                        .into(),
                );
            }
            session.receive(message)
        });
        if let Err(complaint) = taken {
            session.effect(Effect::Warn(complaint));
            return session.effect(Effect::Exit(1));
        }
    }
    session.end_input();
}

fn parse(line: &[u8]) -> Result<Value, String> {
    let error = match sessim_wire::json_text::parse(line) {
        Ok(Value::Null) => "TypeError",
        Ok(message) => return Ok(message),
        Err(_) => "SyntaxError",
    };
    let line = String::from_utf8_lossy(line);
    let kind = line.split_once("\"type\"").and_then(|(_, rest)| rest.split('"').nth(1)).unwrap_or("unknown");
    Err(format!(
        "Error parsing streaming input line (type={kind}, {} chars): {error}",
        line.encode_utf16().count()
    ))
}
