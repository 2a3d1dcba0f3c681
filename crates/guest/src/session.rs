//! One guest's life: its real process asks, and this program does each thing in the simulated world.

use crate::call::{Answer, Call, Control, Event, Outcome, Refusal, Request};
use crate::children::{self, PARENT_ADDRESS};
use crate::installation::Installation;
use crate::real_process::RealProcess;
use crate::redirection::STANDARD;
use crate::state::Guest;
use crate::streams::{self, Stream};
use crate::{command_line, files, network, terminals};
use serde_json::{Value, json};
use sessim_world::backstage::Backstage;
use sessim_world::sim::Channel;
use sessim_world::{Either, Instant, World};
use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;

/// What a process starts with. A shell changes it before it becomes a guest.
#[derive(Clone)]
pub(crate) struct Context {
    pub env: BTreeMap<String, String>,
    pub cwd: PathBuf,
    /// Whether each line of stdin is a scenario's request.
    pub serves_requests: bool,
}

/// Why the run proves nothing: what the guest does, and the place in its code.
pub(crate) struct Escape(pub String, pub Option<String>);

impl From<String> for Escape {
    fn from(what: String) -> Self {
        Self(what, None)
    }
}

impl From<Refusal> for Escape {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Escape(what) => what.into(),
            Refusal::Error(error) => error.into(),
        }
    }
}

impl From<io::Error> for Escape {
    fn from(error: io::Error) -> Self {
        format!("cannot be run: {error}").into()
    }
}

struct Session {
    guest: Rc<Guest>,
    process: RealProcess,
    events: mpsc::UnboundedReceiver<Event>,
    began: Instant,
    /// That of the overlay when the shim was last told of it.
    overlay_version: u64,
}

/// Runs Node with `args` as this process, and gives its exit code.
pub(crate) async fn run(
    installation: &Installation,
    world: &World,
    backstage: &Backstage,
    mut args: Vec<String>,
    Context { mut env, cwd, serves_requests }: Context,
) -> Result<i32, Escape> {
    let (sender, events) = mpsc::unbounded_channel();
    let guest = Guest::new(world, backstage.clone(), sender);
    let ipc = open_streams(&guest, env.remove(PARENT_ADDRESS).and_then(|text| text.parse().ok())).await;
    // Node starts its debugger at this signal, and does not die of it.
    let _ = children::trap(&guest, "USR1".into(), false);
    let env_files = command_line::anchor(&guest.overlay, &mut args, &cwd);
    let hello = json!({
        "pid": world.id().pid,
        "cwd": cwd.to_string_lossy(),
        "root": backstage.root().to_string_lossy(),
        "env": env,
        "seed": ([(); 3].map(|()| world.random() as u32)),
        "wall": world.unix_ms(),
        "booted": world.boot().map(|boot| boot.at),
        "shadowed": guest.overlay.shadowed(),
        "servesRequests": serves_requests,
        "ipc": ipc,
        "streams": STANDARD.map(|stream| kind_of(&backstage.channel_of(stream))),
        "envFiles": env_files,
    });
    let process = RealProcess::start(installation, &args, &env, hello)?;
    let overlay_version = guest.overlay.version();
    Session { guest, process, events, began: world.now(), overlay_version }.serve().await
}

/// Opens the standard streams as handles 0 to 2. Gives the handle of the channel to the parent, if there is one.
async fn open_streams(guest: &Guest, parent: Option<SocketAddr>) -> Option<u32> {
    let world = &guest.world;
    guest.keep(Stream::new(Some(world.stdin()), None));
    for writer in [world.stdout(), world.stderr()] {
        guest.keep(Stream::new(None, Some(writer)));
    }
    // A parent that has gone leaves a channel that is at its end.
    Some(guest.keep(world.connect(parent?).await.map_or_else(|_| Stream::new(None, None), Stream::over)))
}

/// What Node is to take a standard stream for. The test itself reads all output at once, as a file would.
fn kind_of(channel: &Channel) -> &'static str {
    match channel.terminal() {
        Some(_) => "terminal",
        None if channel.is_pipe_between_programs() => "pipe",
        None => "file",
    }
}

impl Session {
    async fn serve(mut self) -> Result<i32, Escape> {
        while let Some((Request { id, actor, call }, bytes)) = self.process.receive()? {
            let (guest, world) = (self.guest.clone(), self.guest.world.clone());
            match (call, id) {
                (Call::Control(Control::Escape { what, place }), _) => return Err(Escape(what, place)),
                (Call::Control(Control::Next { until }), _) => match self.next(until).await {
                    Some(Event::Done(id, outcome)) => self.reply(json!({ "id": id }), outcome),
                    Some(Event::Signal(name)) => self.reply(json!({ "signal": name }), Ok(Answer::default())),
                    None => self.reply(json!({}), Ok(Answer::default())),
                },
                (call, Some(id)) => {
                    let work = world.on_behalf_of(actor.as_deref(), in_background(guest, call, bytes));
                    self.guest.complete_later(id, work);
                }
                (call, None) => {
                    let outcome = world.on_behalf_of(actor.as_deref(), perform(guest, call, bytes)).await;
                    self.reply(json!({}), outcome);
                }
            }
        }
        let (status, printed) = self.process.finish()?;
        let Some(code) = status.code() else {
            let printed = String::from_utf8_lossy(&printed);
            let first = printed.lines().find(|line| line.contains(char::is_alphabetic)).unwrap_or_default();
            return Err(format!("lost its real process to {status}: {first}").into());
        };
        // What it had left to write is lost with it.
        for handle in [1, 2] {
            self.guest.close(handle).await;
        }
        // Of these, Node itself prints only what `--version` and `--help` ask for.
        let Guest { world, backstage, .. } = &*self.guest;
        let (fd, mut output) = if code == 0 { (1, world.stdout()) } else { (2, world.stderr()) };
        let channel = backstage.channel_of(STANDARD[fd]);
        if !(channel.is_pipe_between_programs() && channel.is_full()) {
            let _ = output.write_all(&printed).await;
        }
        Ok(code)
    }

    /// `None` if the time came first.
    async fn next(&mut self, until: Option<u64>) -> Option<Event> {
        let Some(until) = until else { return self.events.recv().await };
        let world = &self.guest.world;
        match world
            .select(self.events.recv(), world.sleep_until(self.began + Duration::from_millis(until)))
            .await
        {
            Either::Left(event) => event,
            Either::Right(()) => None,
        }
    }

    fn reply(&mut self, mut reply: Value, outcome: Outcome) {
        let (world, overlay) = (&self.guest.world, &self.guest.overlay);
        let (errno, Answer { value, bytes }) = match outcome {
            Ok(answer) => (0, answer),
            Err(Refusal::Error(error)) => (-error.raw_os_error().unwrap_or(libc::EIO), Answer::default()),
            Err(Refusal::Escape(what)) => {
                reply["escape"] = what.into();
                (0, Answer::default())
            }
        };
        (reply["errno"], reply["value"]) = (errno.into(), value);
        (reply["now"], reply["wall"]) =
            (((world.now() - self.began).as_millis() as u64).into(), world.unix_ms().into());
        if std::mem::replace(&mut self.overlay_version, overlay.version()) != self.overlay_version {
            reply["shadowed"] = json!(overlay.shadowed());
        }
        self.process.send(&reply, &bytes);
    }
}

/// Now and then a file operation takes a moment, as on a real disk, so that a short timer can overtake it.
async fn in_background(guest: Rc<Guest>, call: Call, bytes: Vec<u8>) -> Outcome {
    if matches!(call, Call::File(_)) && guest.backstage.rarely(4) {
        guest.world.sleep(Duration::from_millis(if guest.backstage.rarely(2) { 5 } else { 1 })).await;
    }
    perform(guest, call, bytes).await
}

async fn perform(guest: Rc<Guest>, call: Call, bytes: Vec<u8>) -> Outcome {
    match call {
        Call::File(call) => return files::perform(&guest, call, bytes).await,
        Call::Stream(call) => return streams::perform(&guest, call, bytes).await,
        Call::Network(call) => return network::perform(&guest, call).await,
        Call::Process(call) => return children::perform(&guest, call, bytes).await,
        Call::Terminal(call) => return terminals::perform(&guest, call, bytes).await,
        Call::Control(Control::Hostname) => return Ok(Answer::of(guest.world.host_name())),
        Call::Control(Control::BootId) => return Ok(Answer::of(guest.world.boot().map(|boot| boot.id))),
        Call::Control(Control::Sleep { ms }) => guest.world.sleep(Duration::from_millis(ms)).await,
        Call::Control(Control::Close { handle }) => guest.close(handle).await,
        Call::Control(Control::Next { .. } | Control::Escape { .. }) => {
            unreachable!("the session takes these")
        }
    }
    Ok(Answer::default())
}
