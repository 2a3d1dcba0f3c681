//! The life of one cell server process.

use std::rc::Rc;
use std::time::Duration;

use serde_json::json;
use sessim_world::process::{Child, Command, ExitStatus, Process, Signal};
use sessim_world::{Either, Reader, World};

use super::connection::Connection;
use crate::cells::framing::{FrameReader, ReadError};
use crate::cells::{FRAME_LIMIT_VAR, LIVE_CELLS_VAR, Settings};
use crate::text::Tail;
use crate::{Caller, Error, Result};

/// How long a server's exit and the end of its output may lie apart. A child of the server's can hold
/// the pipe open, and a server can close it and stay.
const LAST_WORDS_TIMEOUT: Duration = Duration::from_secs(1);
/// Scripts come from a model, so their server gets none of the runtime's keys.
const INHERITED_VARS: [&str; 5] = ["PATH", "HOME", "TMPDIR", "LANG", "TZ"];

/// Starts a server, and a task that follows it until it is gone.
pub(super) async fn spawn(world: &World, caller: &Caller, settings: &Rc<Settings>) -> Result<Rc<Connection>> {
    let failed =
        |why: String| Error::new("cell-host-failed", format!("the cell host could not be started: {why}"));
    let (program, args) =
        settings.command.split_first().ok_or_else(|| failed("`cells.command` is empty".into()))?;
    let command = Command::new(program)
        .args(args)
        .env_clear()
        .envs(INHERITED_VARS.iter().filter_map(|key| Some((*key, world.var(key)?))))
        .env(FRAME_LIMIT_VAR, settings.frame_limit.to_string())
        .env(LIVE_CELLS_VAR, settings.live_cells.to_string())
        .piped()
        .new_group();
    let child = command.spawn(world).await.map_err(|error| failed(format!("{program}: {error}")))?;
    let connection = Rc::new(Connection::new(world, caller, settings));
    // The server outlives the request that needed it.
    world.spawn(world.on_behalf_of(None, follow(world.clone(), child, connection.clone(), settings.clone())));
    Ok(connection)
}

async fn follow(world: World, child: Child, connection: Rc<Connection>, settings: Rc<Settings>) {
    let Child { process, stdin: Some(stdin), stdout: Some(stdout), stderr: Some(stderr), .. } = child else {
        unreachable!("all three streams are piped");
    };
    let _writer = world
        .spawn({
            let connection = connection.clone();
            // A failed write needs no handling: the server has ended, or its reply will be overdue.
            async move { connection.outbox.pump(stdin).await }
        })
        .abort_on_drop();
    let tail = Tail::default();
    let stderr = world.spawn(tail.clone().follow(stderr)).abort_on_drop();

    let exited = async {
        process.exited().await;
        world.sleep(LAST_WORDS_TIMEOUT).await;
    };
    let read = read_frames(&connection, FrameReader::new(stdout, settings.frame_limit));
    let fault = match world.select(world.select(read, exited), connection.condemned()).await {
        Either::Left(Either::Left(fault)) => fault,
        Either::Left(Either::Right(())) => None,
        Either::Right(why) => Some(why),
    };
    let expected = connection.begin_ending();
    if fault.is_none() {
        let _ = world.timeout(LAST_WORDS_TIMEOUT, process.exited()).await;
    }
    let status = kill(&world, &process, settings.exit_timeout).await;
    let _ = world.timeout(LAST_WORDS_TIMEOUT, stderr).await;

    let mut message = match (fault.as_deref(), &status) {
        (Some(fault), _) => format!("the cell host {fault}"),
        (None, Some(status)) => format!("the cell host ended with {status}"),
        (None, None) => "the cell host closed its output".into(),
    };
    let tail = tail.text(&[]);
    if !tail.is_empty() {
        message = format!("{message}; its stderr ends: {tail}");
    }
    if !expected || fault.is_some() {
        world.warn("cell host lost", json!({ "pid": process.id().pid, "reason": message }));
    }
    connection.end(message);
}

/// Reads until the output ends, or until the server breaks the protocol, and then says how.
async fn read_frames(connection: &Rc<Connection>, mut frames: FrameReader<Reader>) -> Option<String> {
    loop {
        let message = match frames.next().await {
            Ok(message) => message?,
            Err(error @ ReadError::CutOff) => {
                connection.world.mark("cell-host-ended-mid-frame");
                return Some(error.to_string());
            }
            Err(error) => return Some(error.to_string()),
        };
        if let Err(fault) = connection.receive(message).await {
            return Some(fault);
        }
    }
}

/// Kills the server and whatever it started. `None` if it was not seen to exit.
async fn kill(world: &World, process: &Process, patience: Duration) -> Option<ExitStatus> {
    // This fails when nothing is left of the group, which is what we want.
    let _ = process.signal_group(Signal::Kill).await;
    world.timeout(patience, process.exited()).await.ok()
}
