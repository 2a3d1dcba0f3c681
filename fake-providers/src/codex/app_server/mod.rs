//! `codex app-server`: JSON-RPC lines on stdio.
//!
//! # Fault contract
//! Left alone, it is a correct provider with the real one's awkward habits: frames have no size
//! limit, a thread has no rollout until its first turn, and a rollout is written but never synced.
//! The model's turns come from [`crate::turn`]. No command is run: a shell call asks for approval,
//! unless the policy is `never`, and reports success.
//!
//! | Script key | Effect |
//! |---|---|
//! | `ignores: [term, end-of-input]` | It stays alive through these. |
//! | `launcher: true` | The command only starts the server as its child, as the npm package does. |
//!
//! | Order | Effect |
//! |---|---|
//! | `emit: JSON`, `raw: TEXT`, `stderr: TEXT` | Writes a frame, unframed text, or to stderr. |
//! | `leave-child: group` or `session` | Starts a helper that inherits stdout and lives until signalled. |
//! | `close: stdin` | Stops reading and stays alive. |
//! | `exit: CODE` | Exits at once. |

mod catalog;
pub(super) mod disk;
mod outbox;
pub(super) mod recorded;
pub(super) mod rollout;
mod server;
mod thread;
mod turn;

use std::collections::BTreeMap;
use std::io;

use serde::Deserialize;
use serde_json::{Value, json};
use sessim_world::process::{Command, Signal, Stdio};
use sessim_world::trace::Stream;
use sessim_world::{Either, Task, World};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, DuplexStream};
use tokio::sync::mpsc;

use self::disk::Disk;
use self::outbox::Effect;
use self::server::Server;
use crate::flags::Flags;
use crate::inputs;
use crate::model::{Api, Ask, Model, Output};

/// The arguments of the helper that the order `leave-child` starts.
pub const HELPER_ARGS: [&str; 3] = ["app-server", "--listen", "off"];

/// Set by the npm package's launcher for the real server.
const LAUNCHED: &str = "CODEX_MANAGED_BY_NPM";

/// One script serves every mode.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Script {
    ignores: Vec<Ending>,
    launcher: bool,
    pub tui: super::tui::Quirks,
    #[serde(skip)]
    pub model: crate::turn::Script,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Ending {
    Term,
    EndOfInput,
}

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

enum Input {
    Line(Vec<u8>),
    End,
    Model { thread: String, ask: u64, output: Output },
}

pub(super) async fn run(world: &World, flags: Flags) -> io::Result<i32> {
    let (script, args) = crate::script::load::<Script>(world, "codex", |script| &mut script.model)
        .await
        .map_err(io::Error::other)?;
    let mut term = world.trap(Signal::Term)?;
    let obeys_term = !script.ignores.contains(&Ending::Term);
    let work = async {
        if flags.value("--listen") == Some("off") {
            std::future::pending().await
        } else if script.launcher && world.var(LAUNCHED).is_none() {
            let server = Command::new("codex").args(args).env(LAUNCHED, "1").spawn(world).await?;
            Ok(server.process.exited().await.code.unwrap_or(1))
        } else {
            Driver::new(world, script, world.stdin(), world.stdout()).serve().await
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

/// Starts a server in this process, and gives the client's end of its stream.
pub(super) fn embed(world: &World, script: Script) -> DuplexStream {
    let (client, server) = tokio::io::duplex(64 * 1024);
    let (input, output) = tokio::io::split(server);
    let mut driver = Driver::new(world, script, input, output);
    driver.server.out.serves_exec = true;
    world.spawn(driver.serve());
    client
}

struct Driver {
    world: World,
    server: Server,
    disk: Disk,
    model: Model,
    stdout: Box<dyn AsyncWrite + Unpin>,
    stays_after_input: bool,
    inputs: (mpsc::UnboundedSender<Input>, mpsc::UnboundedReceiver<Input>),
    reader: Option<Task<()>>,
    /// Each thread's open question to the model. Its number tells late output of an earlier one apart.
    asks: BTreeMap<String, (u64, Task<()>)>,
    asked: u64,
}

impl Driver {
    fn new(
        world: &World,
        script: Script,
        stdin: impl AsyncRead + Unpin + 'static,
        stdout: impl AsyncWrite + Unpin + 'static,
    ) -> Self {
        let home = super::install::home(world);
        let inputs = mpsc::unbounded_channel();
        let cwd = world.current_dir().to_string_lossy().into_owned();
        Self {
            world: world.clone(),
            server: Server::new(home.clone(), cwd, world.random()),
            disk: Disk::new(world, home),
            model: Model::new(world, Api::Responses, script.model),
            stdout: Box::new(stdout),
            stays_after_input: script.ignores.contains(&Ending::EndOfInput),
            reader: Some(world.spawn(inputs::forward(stdin, inputs.0.clone(), Input::Line, Input::End))),
            inputs,
            asks: BTreeMap::new(),
            asked: 0,
        }
    }

    async fn serve(mut self) -> io::Result<i32> {
        loop {
            let next = self.world.select(self.inputs.1.recv(), self.world.next_cue()).await;
            self.server.out.now_ms = self.world.unix_ms() as i64;
            match next {
                Either::Left(Some(Input::Line(line))) => self.server.receive(&line),
                Either::Left(Some(Input::Model { thread, ask, output })) => {
                    if self.asks.get(&thread).is_some_and(|(current, _)| *current == ask) {
                        self.server.model_output(&thread, output);
                    }
                }
                Either::Left(_) if self.stays_after_input => {}
                Either::Left(_) => return Ok(0),
                Either::Right(cue) => {
                    let answer = match (self.model.cue(&cue.data), AppServerOrder::deserialize(&cue.data)) {
                        (Some(answer), _) => answer,
                        (None, Ok(AppServerOrder::Exit(code))) => return Ok(code),
                        (None, Ok(order)) => self.obey(order).await.map_err(|error| error.to_string()),
                        (None, Err(error)) => Err(error.to_string()),
                    };
                    cue.answer(answer);
                }
            }
            while let Some(effect) = self.server.out.effects.pop_front() {
                self.perform(effect).await?;
            }
        }
    }

    async fn perform(&mut self, effect: Effect) -> io::Result<()> {
        match effect {
            Effect::Send(message) => self.send(&message).await,
            Effect::Stderr(text) => _ = self.world.stderr().write_all(text.as_bytes()).await,
            Effect::Append { path, text } => self.disk.append(&path, &text).await?,
            Effect::Claim { thread } => _ = self.disk.claim(&thread).await?,
            Effect::Release { thread } => self.disk.release(&thread),
            Effect::Load { thread, claim, request } => {
                let stored = self.disk.load(&thread, claim).await?;
                self.server.loaded(&thread, &request, stored);
            }
            Effect::List { request } => self.server.listed(&request, self.disk.load_all().await?),
            Effect::AskModel { thread, ask } => self.ask_model(thread, ask),
            Effect::CancelModel { thread } => _ = self.asks.remove(&thread),
        }
        Ok(())
    }

    async fn send(&mut self, message: &Value) {
        let mut frame = serde_json::to_vec(&message).unwrap_or_default();
        frame.push(b'\n');
        // Like the real server, it goes on working for a host that no longer listens.
        let _ = self.stdout.write_all(&frame).await;
    }

    fn ask_model(&mut self, thread: String, ask: Ask) {
        self.asked += 1;
        let (reply, ask) = (self.model.ask(ask), self.asked);
        let (inputs, asker) = (self.inputs.0.clone(), thread.clone());
        let pass_on = move |output| _ = inputs.send(Input::Model { thread: asker.clone(), ask, output });
        let task = self.world.spawn(reply.for_each(pass_on));
        self.asks.insert(thread, (ask, task.abort_on_drop()));
    }

    async fn obey(&mut self, order: AppServerOrder) -> io::Result<Value> {
        match order {
            AppServerOrder::Emit(message) => self.send(&message).await,
            AppServerOrder::Raw(text) => self.stdout.write_all(text.as_bytes()).await?,
            AppServerOrder::Stderr(text) => self.world.stderr().write_all(text.as_bytes()).await?,
            AppServerOrder::LeaveChild(grouping) => {
                let helper = Command::new("codex").args(HELPER_ARGS);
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
