//! `sessim cell-host`: runs cells for one client over stdio, as Codex's code-mode server does.
//!
//! Every message is handled at once and in full, so a cell is never half terminated. Scripts run in
//! slices between messages, which is why one that loops for ever delays nothing.

mod cell;
mod dispatch;
mod driver;
mod output;
mod peer;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use sessim_world::{Either, Reader, World};
use tokio::io::AsyncWriteExt;

use super::framing::{FrameReader, Outbox};
use super::wire::{self, FromServer, Rejection, ToServer};
use super::{FRAME_LIMIT_VAR, LIVE_CELLS_VAR, Settings};
use dispatch::Server;

/// How long a client that has closed our input gets to read what is left.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

/// The program's entry point.
pub async fn main(world: World) -> i32 {
    match run(&world).await {
        Ok(()) => 0,
        Err(why) => {
            // With stderr gone too, the exit code is all that is left to say it.
            let _ = world.stderr().write_all(format!("cell host: {why}\n").as_bytes()).await;
            1
        }
    }
}

async fn run(world: &World) -> Result<(), String> {
    let defaults = Settings::default();
    let frame_limit = limit(world, FRAME_LIMIT_VAR, defaults.frame_limit)?;
    let live_cells_max = limit(world, LIVE_CELLS_VAR, defaults.live_cells)?;
    let outbox = Rc::new(Outbox::new(frame_limit));
    let mut writer = world.spawn({
        let (outbox, stdout) = (outbox.clone(), world.stdout());
        async move { outbox.pump(stdout).await }
    });
    let input = FrameReader::new(world.stdin(), frame_limit);
    match world.select(serve(world, input, &outbox, live_cells_max), &mut writer).await {
        Either::Left(outcome) => {
            outbox.close();
            let _ = world.timeout(FLUSH_TIMEOUT, writer).await;
            outcome
        }
        Either::Right(_) => Err("the client has stopped reading".into()),
    }
}

fn limit(world: &World, key: &str, default: usize) -> Result<usize, String> {
    let parse = |text: &str| text.parse().map_err(|_| format!("{key} must be a number, not {text:?}"));
    world.var(key).map_or(Ok(default), parse)
}

async fn serve(
    world: &World,
    mut input: FrameReader<Reader>,
    outbox: &Rc<Outbox>,
    live_cells_max: usize,
) -> Result<(), String> {
    let mut next = async || input.next::<ToServer>().await.map_err(|error| format!("the client {error}"));
    let Some(first) = next().await? else { return Ok(()) };
    let greeting = greet(first);
    outbox.send(&greeting).map_err(|error| format!("the hello {error}"))?;
    if matches!(greeting, FromServer::Rejected { .. }) {
        return Ok(());
    }
    let server = Rc::new(RefCell::new(Server::new(world, outbox, live_cells_max)));
    while let Some(message) = next().await? {
        let started = server.borrow_mut().handle(message)?;
        if let Some(key) = started {
            driver::start(world, &server, outbox, key);
        }
    }
    server.borrow_mut().abandon();
    Ok(())
}

fn greet(first: ToServer) -> FromServer {
    let reason = match first {
        ToServer::Hello { supported_versions, .. } if !supported_versions.contains(&wire::VERSION) => {
            Rejection::NoCompatibleVersion { supported_versions: vec![wire::VERSION] }
        }
        ToServer::Hello { required_capabilities, .. } => match required_capabilities.into_iter().next() {
            Some(capability) => Rejection::MissingRequiredCapability { capability },
            None => return FromServer::Ready { selected_version: wire::VERSION, capabilities: Vec::new() },
        },
        _ => Rejection::InvalidHello { message: "first message must be connection/hello".into() },
    };
    FromServer::Rejected { reason }
}
