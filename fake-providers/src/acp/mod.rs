//! An agent that speaks version 1 of the Agent Client Protocol, with its unstable parts.
//!
//! Fault contract: it keeps to the protocol whatever its model does. It retries a passing failure of the
//! model twice, and any other ends the turn with error -32603. Sessions are files in `$HOME/.acp-agent`. Each
//! finished message is appended, so a kill loses only the reply being streamed. To make it break the protocol,
//! run it under the interposer.
//!
//! `agent`, `commands`, `compaction`, `questions`, `sessions`, `subagents`, `tools` and `turns` are one state
//! machine, `Agent`.

mod agent;
mod commands;
mod compaction;
mod content;
mod error;
mod mcp;
mod params;
mod questions;
mod record;
mod script;
mod sessions;
mod store;
mod subagents;
mod tools;
mod turns;

#[doc(hidden)]
pub use mcp::main as mcp_main;

use std::collections::BTreeMap;
use std::io;

use crate::declared::Declared;
use sessim_wire::form::Form;
use sessim_world::process::{Command, Stdio};
use sessim_world::{Task, World};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::mpsc;

use crate::exit;
use crate::model::{Api, Model};
use agent::{Agent, Effect, Input, Work};
use script::Script;
use store::Store;

/// `None` is the end of input.
type Inputs = mpsc::UnboundedSender<Option<Input>>;

pub(crate) fn declared() -> Declared {
    Declared::playing::<Script>(Form::default())
}

/// Serves one client on the standard streams, until its input ends.
pub async fn main(world: World) -> i32 {
    match crate::script::load::<Script>(&world, "acp", |script| &mut script.model).await {
        Ok((_, arguments)) if arguments.iter().any(|argument| argument == "--version") => {
            exit::print(&world, env!("CARGO_PKG_VERSION")).await.is_err().into()
        }
        Ok((script, _)) => exit::status(&world, "acp: ", serve(&world, script).await.map(|()| 0)).await,
        Err(message) => exit::complain(&world, &message, 2).await,
    }
}

async fn serve(world: &World, mut script: Script) -> io::Result<()> {
    let mut store = Store::of(world);
    let model = Model::new(world, Api::Messages, std::mem::take(&mut script.model));
    let mut agent = Agent::new(script, store.load().await?, world.random() as u32);
    let (inputs, mut next) = mpsc::unbounded_channel();
    world.spawn(crate::inputs::forward(world.stdin(), inputs.clone(), |line| Some(Input::Line(line)), None));
    world.spawn(obey_cues(world.clone(), model.clone()));

    let mut stdout = world.stdout();
    let mut running = BTreeMap::<u64, Task<()>>::new();
    while let Some(Some(input)) = next.recv().await {
        running.retain(|_, task| !task.is_finished());
        for effect in agent.handle(input) {
            match effect {
                Effect::Send(message) => stdout.write_all(format!("{message}\n").as_bytes()).await?,
                Effect::Start(number, work) => {
                    let task =
                        world.spawn(perform(world.clone(), model.clone(), number, work, inputs.clone()));
                    running.insert(number, task.abort_on_drop());
                }
                Effect::Abandon(number) => drop(running.remove(&number)),
                Effect::Save(record) => store.save(&record).await?,
                Effect::SaveMessages(id) => {
                    if let Some(record) = agent.sessions.get(&id) {
                        store.catch_up(record).await?;
                    }
                }
                Effect::Delete(id) => drop(store.delete(&id).await),
                Effect::Unimplemented(what) => drop(crate::unimplemented::report(world, &what)),
                Effect::Connect(server) => drop(world.spawn(mcp::greet(world.clone(), server))),
            }
        }
    }
    Ok(())
}

async fn obey_cues(world: World, model: Model) {
    loop {
        model.obey(world.next_cue().await, "the ACP agent's cues are `go`, `turns` and `otherwise`");
    }
}

async fn perform(world: World, model: Model, work: u64, what: Work, inputs: Inputs) {
    let result = match what {
        Work::Run { command, cwd } => run(&world, command, cwd).await,
        Work::Wait(time) => {
            world.sleep(time).await;
            Ok(String::new())
        }
        Work::Read { path } => {
            world.fs().read(path).await.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        }
        Work::Write { path, text } => world.fs().write(path, text).await.map(|()| "Written".to_owned()),
        Work::Ask(ask) => {
            return model
                .ask(ask)
                .for_each(|output| _ = inputs.send(Some(Input::Model { work, output })))
                .await;
        }
    };
    inputs.send(Some(Input::Done { work, result: result.map_err(|error| error.to_string()) })).ok();
}

async fn run(world: &World, command: String, cwd: String) -> io::Result<String> {
    let shell = Command::new("sh").arg("-c").arg(command).current_dir(cwd).kill_on_drop(true);
    let mut child = shell.stdio(Stdio::Null, Stdio::Piped, Stdio::Null).spawn(world).await?;
    let mut output = Vec::new();
    if let Some(stdout) = &mut child.stdout {
        stdout.read_to_end(&mut output).await?;
    }
    match child.process.exited().await {
        status if status.success() => Ok(String::from_utf8_lossy(&output).into_owned()),
        status => Err(io::Error::other(format!("The command ended with {status}"))),
    }
}
