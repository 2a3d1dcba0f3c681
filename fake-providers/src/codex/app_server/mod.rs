//! `codex app-server`: JSON-RPC lines on stdio.
//!
//! # Fault contract
//! Left alone, it is a correct provider with the real one's awkward habits: frames have no size
//! limit, a thread has no rollout until its first turn, and a rollout is written but never synced.
//! The model's turns come from [`crate::turn`]. docs/fakes/codex.md lists the script's keys and the orders.

mod account;
mod catalog;
mod listing;
mod request;
mod server;
mod threads;
mod turns;

use std::io;
use std::net::SocketAddr;

use serde::Deserialize;
use serde_json::{Value, json};
use sessim_world::process::{Command, Signal, Stdio};
use sessim_world::trace::Stream;
use sessim_world::{Either, Task, World};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, DuplexStream};

pub(super) use self::request::check_uuid;
use self::server::Server;
use super::config::Config;
use super::engine::{Engine, Input};
use super::script::{Ending, Script};
use crate::exit::complain;
use crate::flags::Flags;
use crate::{inputs, unimplemented};

/// The arguments of the helper that the order `leave-child` starts.
pub const HELPER_ARGS: [&str; 3] = ["app-server", "--listen", "off"];
/// Set for that helper.
const HELPER: &str = "SESSIM_CODEX_HELPER";

/// Set by the npm package's launcher for the real server.
const LAUNCHED: &str = "CODEX_MANAGED_BY_NPM";

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum AppServerOrder {
    Emit(Value),
    Raw(String),
    Stderr(String),
    LeaveChild(Grouping),
    Close(Closable),
    Exit(i32),
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Grouping {
    Group,
    Session,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Closable {
    Stdin,
}

/// clap's complaint about a value of `--listen`, if it has one.
pub(super) fn check_address(url: &str) -> Result<(), String> {
    let cause = match url.split_once("://") {
        Some(("stdio", "") | ("unix", _)) => return Ok(()),
        Some(("ws", address)) if address.parse::<SocketAddr>().is_ok() => return Ok(()),
        None if url == "off" => return Ok(()),
        Some(("ws", _)) => format!("invalid websocket --listen URL `{url}`; expected `ws://IP:PORT`"),
        _ => format!(
            "unsupported --listen URL `{url}`; expected `stdio://`, `unix://`, `unix://PATH`, `ws://IP:PORT`, or `off`"
        ),
    };
    Err(format!("invalid value '{url}' for '--listen <URL>': {cause}"))
}

/// `args` are those after the script.
pub(super) async fn run(
    world: &World,
    flags: &Flags,
    script: Script,
    config: Config,
    args: Vec<String>,
) -> io::Result<i32> {
    let mut term = world.trap(Signal::Term)?;
    let obeys_term = !script.ignores.contains(&Ending::Term);
    let work = async {
        match flags.value("--listen").unwrap_or("stdio://") {
            "off" if world.var(HELPER).is_some() => std::future::pending().await,
            "off" => Ok(complain(
                world,
                "Error: no transport configured; use --listen or enable remote control",
                1,
            )
            .await),
            "stdio://" if script.launcher && world.var(LAUNCHED).is_none() => {
                let server = Command::new("codex").args(args).env(LAUNCHED, "1").spawn(world).await?;
                Ok(server.process.exited().await.code.unwrap_or(1))
            }
            "stdio://" => Driver::new(world, script, config, world.stdin(), world.stdout()).serve().await,
            url => Ok(unimplemented::refuse(world, &format!("`codex app-server --listen {url}`")).await),
        }
    };
    if !obeys_term {
        return work.await;
    }
    match world.select(work, term.next()).await {
        Either::Left(code) => code,
        Either::Right(()) => Ok(0),
    }
}

/// Starts a server for `codex exec` in this process, and gives the client's end of its stream.
pub(super) fn embed(world: &World, script: Script, config: Config) -> DuplexStream {
    let (client, server) = tokio::io::duplex(64 * 1024);
    let (input, output) = tokio::io::split(server);
    let mut driver = Driver::new(world, script, config, input, output);
    driver.server.engine.out.serves_exec = true;
    world.spawn(driver.serve());
    client
}

struct Driver {
    world: World,
    server: Server,
    stdout: Box<dyn AsyncWrite + Unpin>,
    stays_after_input: bool,
    reader: Option<Task<()>>,
}

impl Driver {
    fn new(
        world: &World,
        mut script: Script,
        config: Config,
        stdin: impl AsyncRead + Unpin + 'static,
        stdout: impl AsyncWrite + Unpin + 'static,
    ) -> Self {
        let engine = Engine::new(world, &mut script);
        Self {
            world: world.clone(),
            stdout: Box::new(stdout),
            stays_after_input: script.ignores.contains(&Ending::EndOfInput),
            reader: Some(world.spawn(inputs::forward(stdin, engine.sender.clone(), Input::Line, Input::End))),
            server: Server::new(world, engine, config),
        }
    }

    async fn serve(mut self) -> io::Result<i32> {
        loop {
            let next = self.world.select(self.server.engine.inputs.recv(), self.world.next_cue()).await;
            self.server.engine.look_at_clock();
            match next {
                Either::Left(Some(Input::Line(line))) => self.server.receive(&line).await?,
                Either::Left(Some(Input::News(news))) => self.server.engine.hear(news),
                Either::Left(_) if self.stays_after_input => {}
                Either::Left(_) => return Ok(0),
                Either::Right(cue) => {
                    let answer = match (
                        self.server.engine.model.cue(&cue.data),
                        AppServerOrder::deserialize(&cue.data),
                    ) {
                        (Some(answer), _) => answer,
                        (None, Ok(AppServerOrder::Exit(code))) => return Ok(code),
                        (None, Ok(order)) => self.obey(order).await.map_err(|error| error.to_string()),
                        (None, Err(error)) => Err(error.to_string()),
                    };
                    cue.answer(answer);
                }
            }
            while let Some(message) = self.server.engine.next_message().await? {
                self.send(&message).await;
            }
        }
    }

    async fn send(&mut self, message: &Value) {
        // Like the real server, it goes on working for a host that no longer listens.
        let _ = self.stdout.write_all(&crate::json::enclosed("", message, "\n")).await;
    }

    async fn obey(&mut self, order: AppServerOrder) -> io::Result<Value> {
        match order {
            AppServerOrder::Emit(message) => self.send(&message).await,
            AppServerOrder::Raw(text) => self.stdout.write_all(text.as_bytes()).await?,
            AppServerOrder::Stderr(text) => self.world.stderr().write_all(text.as_bytes()).await?,
            AppServerOrder::LeaveChild(grouping) => {
                let helper = Command::new("codex").args(HELPER_ARGS).env(HELPER, "1");
                let helper = helper.stdio(Stdio::Null, Stdio::Inherit, Stdio::Inherit);
                let helper = match grouping {
                    Grouping::Group => helper,
                    Grouping::Session => helper.new_session(),
                };
                return Ok(json!({ "pid": helper.spawn(&self.world).await?.process.id().pid }));
            }
            AppServerOrder::Close(Closable::Stdin) => {
                if let Some(reader) = self.reader.take() {
                    reader.abort();
                    reader.await;
                }
                self.world.close_stream(Stream::Stdin);
            }
            AppServerOrder::Exit(_) => {}
        }
        Ok(Value::Null)
    }
}
