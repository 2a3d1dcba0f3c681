//! `sessim proxy`: the Codex app-server protocol on stdio, in front of an OpenCode server.
//!
//! One loop owns all state and takes its inputs in order. Other tasks only read and call.

mod approvals;
mod client;
mod directory;
mod frames;
mod input;
mod message;
mod queue;
mod server;
mod settings;
mod sse;
mod thread;
mod turn;
mod watcher;

use std::io;
use std::path::PathBuf;

use serde_json::{Value, json};
use sessim_world::{World, Writer};
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;

use frames::{Outbox, field};
use input::Input;
pub use settings::{ProxySettings, QueueSettings};
use thread::{Opener, Thread};

use super::{Error, Settings, sessions};

/// Past this many waiting inputs, the readers of stdin and of the event stream wait too.
const INBOX_SIZE: usize = 64;

enum State {
    Started,
    Initialized,
    Open(Box<Thread>),
    /// An opening request failed, like this.
    Failed(String),
}

struct Proxy {
    world: World,
    /// Holds a session directory for each thread.
    root: PathBuf,
    settings: ProxySettings,
    queue_settings: QueueSettings,
    state: State,
    inbox: mpsc::Sender<Input>,
    outbox: Outbox,
    stdout: Writer,
}

/// The `proxy` program.
pub async fn main(world: World) -> i32 {
    let (inbox, inputs) = mpsc::channel(INBOX_SIZE);
    let mut proxy = match Proxy::new(&world, inbox.clone()).await {
        Ok(proxy) => proxy,
        Err(error) => {
            let _ = world.stderr().write_all(format!("sessim proxy: {}\n", error.message).as_bytes()).await;
            return 2;
        }
    };
    world.spawn(input::read(world.clone(), inbox));
    // An error means that the caller has stopped reading, so there is nobody to tell.
    let code = proxy.serve(inputs).await.unwrap_or(1);
    if let State::Open(thread) = &proxy.state {
        thread.server.stop().await;
    }
    code
}

impl Proxy {
    async fn new(world: &World, inbox: mpsc::Sender<Input>) -> Result<Self, Error> {
        let root = match world.args() {
            [] => world.current_dir().join("runtime/opencode"),
            [flag, root] if flag == "--dir" => world.current_dir().join(root),
            _ => return Err(Error::new("usage", "usage: sessim proxy [--dir DIR]")),
        };
        let settings = Settings::load(world).await?;
        let sessions: sessions::Settings = settings.section("sessions")?;
        Ok(Self {
            world: world.clone(),
            root,
            settings: settings.section("proxy")?,
            queue_settings: settings.section("queue")?,
            state: State::Started,
            inbox,
            outbox: Outbox::new(sessions.frame_limit(sessions::Provider::Opencode)),
            stdout: world.stdout(),
        })
    }

    async fn serve(&mut self, mut inputs: mpsc::Receiver<Input>) -> io::Result<i32> {
        loop {
            let wake = if let State::Open(thread) = &self.state { thread.wake_at() } else { None };
            let input = match wake {
                Some(wake) => self.world.timeout_at(wake, inputs.recv()).await.ok().flatten(),
                None => inputs.recv().await,
            };
            match (input, &mut self.state) {
                (Some(Input::Frame(frame)), _) => {
                    self.frame(&frame).await;
                    // Neither answer would be sure to hold, and a caller takes none to mean "perhaps delivered".
                    if matches!(&self.state, State::Open(thread) if thread.is_refusal_in_doubt) {
                        return Ok(1);
                    }
                }
                (Some(Input::StdinClosed), _) => return Ok(0),
                (Some(Input::Report(report)), State::Open(thread)) => thread.report(report, &mut self.outbox),
                (Some(Input::Answered(answer)), State::Open(thread)) => thread.answered(answer),
                (Some(Input::ServerLost(why)), State::Open(thread)) => {
                    self.world.warn("lost the OpenCode server", json!({ "why": why }));
                    thread.server_lost(&why, &mut self.outbox);
                    return self.outbox.flush(&mut self.stdout).await.map(|()| 1);
                }
                _ => {}
            }
            self.advance().await?;
        }
    }

    /// A message leaves the record only once the caller has heard what became of it.
    async fn advance(&mut self) -> io::Result<()> {
        let Self { state, outbox, stdout, .. } = self;
        let State::Open(thread) = state else { return outbox.flush(stdout).await };
        let call = thread.advance(outbox);
        if thread.has_given_up() {
            outbox.flush(stdout).await?;
        }
        thread.conclude(outbox).await;
        outbox.flush(stdout).await?;
        thread.tidy_queue().await;
        call.into_iter().for_each(|call| thread.make(call));
        Ok(())
    }

    async fn frame(&mut self, frame: &Value) {
        if !frames::is_id(&frame["id"]) {
            return;
        }
        if frame["method"].is_string() {
            let outcome = self.request(field(&frame["method"]), &frame["params"]).await;
            // The reply goes ahead of the notifications that the request caused.
            self.outbox.frames.insert(0, frames::reply(&frame["id"], outcome));
        } else if let State::Open(thread) = &mut self.state {
            thread.decided(frame, &mut self.outbox);
        }
    }

    async fn request(&mut self, method: &str, params: &Value) -> Result<Value, String> {
        let opens = matches!(method, "thread/start" | "thread/resume");
        let needs_thread = matches!(method, "thread/read" | "turn/start" | "turn/steer" | "turn/interrupt");
        let opened = match &mut self.state {
            State::Failed(failure) => return Err(format!("the proxy has failed: {failure}")),
            State::Started if method == "initialize" => self.initialize(params),
            State::Started => return Err("Not initialized".to_owned()),
            _ if method == "initialize" => return Err("Already initialized".to_owned()),
            State::Initialized if opens => self.open(method, params).await,
            State::Open(thread) if needs_thread => {
                return thread.request(method, params, &mut self.outbox).await;
            }
            State::Open(_) if opens => return Err("this proxy already has a thread".to_owned()),
            State::Initialized if needs_thread => return Err("no thread is open".to_owned()),
            _ => return Err(format!("unknown method `{method}`")),
        };
        opened.inspect_err(|error| self.state = State::Failed(format!("{method}: {error}")))
    }

    fn initialize(&mut self, params: &Value) -> Result<Value, String> {
        if !(params.is_object() || params.is_null()) {
            return Err("`params` must be an object".to_owned());
        }
        self.state = State::Initialized;
        Ok(json!({
            "userAgent": concat!("sessim-proxy/", env!("CARGO_PKG_VERSION")),
            "codexHome": self.root.display().to_string(),
            "platformFamily": std::env::consts::FAMILY,
            "platformOs": std::env::consts::OS,
        }))
    }

    async fn open(&mut self, method: &str, params: &Value) -> Result<Value, String> {
        let (settings, queue) = (&self.settings, &self.queue_settings);
        let opener = Opener { world: &self.world, root: &self.root, settings, queue, inbox: &self.inbox };
        let thread = match method {
            "thread/start" => opener.start(params, &mut self.outbox).await?,
            _ => opener.resume(params, &mut self.outbox).await?,
        };
        let reply = thread.opening_reply();
        self.state = State::Open(Box::new(thread));
        Ok(reply)
    }
}

/// Refuses a mistake in the proxy's settings when the runtime starts, not when a session first needs one.
pub(crate) fn check_settings(settings: &crate::Settings) -> crate::Result<()> {
    settings.section::<ProxySettings>("proxy").and(settings.section::<QueueSettings>("queue")).map(drop)
}
