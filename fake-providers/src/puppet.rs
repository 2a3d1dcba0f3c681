//! A program with no mind of its own, for scenarios that play a peer's part on the wire.
//!
//! It reads and discards its input, exits when that ends, and otherwise does what its orders say.
//! Fault contract: anything a scenario tells it to. It keeps to no protocol.
//!
//! | Script key | Effect |
//! |---|---|
//! | `ignore-eof: true`, `ignore-term: true` | It stays alive through the end of its input, or through TERM. |
//! | `deaf: true` | It never reads its input. |
//! | `exit: CODE` | It exits at once. |
//!
//! | Order | Effect |
//! |---|---|
//! | `exit: CODE` | Exits once all that it was given to write is written. |
//! | `close: STREAM` | Closes `stdin`, `stdout` or `stderr`. |
//! | `run: [PROGRAM, ARG…]` | Starts a child that inherits stdout and stderr. |
//! | `detach: [PROGRAM, ARG…]` | The same, in a session of its own. |
//!
//! The steps `send`, `reply` and `answer` have it write.

use crate::declared::Declared;
use serde::Deserialize;
use serde_json::{Value, json};
use sessim_wire::form::Form;
use sessim_world::process::{Command, Signal, Stdio};
use sessim_world::trace::{Payload, Stream};
use sessim_world::{Either, World, Writer};
use std::io;
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Script {
    /// Outlives the end of its input.
    ignore_eof: bool,
    ignore_term: bool,
    /// Never reads its input.
    deaf: bool,
    /// Exits with this code at once.
    exit: Option<i32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
enum PuppetOrder {
    /// Queued, so that a reader that has stopped cannot block the scenario.
    Write {
        stream: Stream,
        bytes: Payload,
    },
    /// After all that is queued.
    Exit(i32),
    Close(Stream),
    /// Starts a child that inherits stdout and stderr.
    Run(Vec<String>),
    /// The same, in a session of its own.
    Detach(Vec<String>),
}

pub(crate) fn declared() -> Declared {
    Declared { script: Some(Form::of::<Script>()), orders: Some(Form::of::<PuppetOrder>()) }
}

/// The puppet's entry point. It takes `--script FILE` or `--script-json TEXT`, and ignores other arguments.
pub async fn main(world: World) -> i32 {
    match run(&world).await {
        Ok(code) => code,
        Err(error) => crate::exit::complain(&world, &format!("puppet: {error}"), 2).await,
    }
}

async fn run(world: &World) -> io::Result<i32> {
    let at = world.args().iter().rposition(|arg| arg == "--script" || arg == "--script-json");
    let (script, _): (Script, _) =
        crate::script::load_from(world, &world.args()[at.unwrap_or(0)..]).await.map_err(io::Error::other)?;
    if let Some(code) = script.exit {
        return Ok(code);
    }
    if script.ignore_term {
        world.trap(Signal::Term)?;
    }
    let (orders, queue) = mpsc::unbounded_channel();
    let mut stdin = world.stdin();
    let mut input = world.spawn({
        let orders = orders.clone();
        async move {
            if !script.deaf
                && tokio::io::copy(&mut stdin, &mut tokio::io::sink()).await.is_ok()
                && !script.ignore_eof
            {
                let _ = orders.send(PuppetOrder::Exit(0));
            }
        }
    });
    let mut output = world.spawn(obey(world.clone(), queue));
    loop {
        let cue = match world.select(world.next_cue(), &mut output).await {
            Either::Left(cue) => cue,
            Either::Right(code) => return Ok(code.unwrap_or(1)),
        };
        let answer = match PuppetOrder::deserialize(&cue.data) {
            Ok(PuppetOrder::Run(argv)) => start(world, &argv, |command| command).await,
            Ok(PuppetOrder::Detach(argv)) => start(world, &argv, Command::new_session).await,
            Ok(PuppetOrder::Close(Stream::Stdin)) => {
                input.abort();
                (&mut input).await;
                world.close_stream(Stream::Stdin);
                Ok(Value::Null)
            }
            Ok(order) => {
                orders.send(order).map(|()| Value::Null).map_err(|_| "the puppet is exiting".to_owned())
            }
            Err(error) => Err(format!("the puppet does not understand this: {error}")),
        };
        cue.answer(answer);
    }
}

async fn start(world: &World, argv: &[String], adjust: fn(Command) -> Command) -> Result<Value, String> {
    let (program, args) = argv.split_first().ok_or("there is no program to run")?;
    let command = adjust(Command::new(program).args(args).stdio(Stdio::Null, Stdio::Inherit, Stdio::Inherit));
    let child = command.spawn(world).await.map_err(|error| format!("cannot run {program}: {error}"))?;
    Ok(json!(child.process.id()))
}

/// Carries out the orders that wait their turn. Returns the exit code.
async fn obey(world: World, mut queue: mpsc::UnboundedReceiver<PuppetOrder>) -> i32 {
    let mut writers: [Option<Writer>; 3] = [None, Some(world.stdout()), Some(world.stderr())];
    while let Some(order) = queue.recv().await {
        match order {
            PuppetOrder::Write { stream, bytes } => {
                if let Some(writer) = &mut writers[stream as usize] {
                    // The reader may well have given up; the trace shows that.
                    let _ = writer.write_all(&bytes).await;
                }
            }
            PuppetOrder::Close(stream) => {
                writers[stream as usize] = None;
                world.close_stream(stream);
            }
            PuppetOrder::Exit(code) => return code,
            PuppetOrder::Run(_) | PuppetOrder::Detach(_) => {}
        }
    }
    0
}
