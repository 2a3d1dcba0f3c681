//! Reads a child's stdout and stderr, and watches for its exit apart from both.

use super::lines::{Lines, TooLong};
use super::message::{Message, excerpt, is_broken_frame};
use super::{Connection, Junk};
use crate::Result;
use crate::text::Tail;
use sessim_world::process::{Child, Process};
use sessim_world::{Either, Reader, Task, World};
use std::pin::pin;
use std::rc::Rc;
use tokio::io::AsyncReadExt;

const READ_SIZE: usize = 64 * 1024;

pub(super) fn start(connection: &Rc<Connection>, child: &mut Child) {
    let (Some(stdout), Some(stderr)) = (child.stdout.take(), child.stderr.take()) else {
        connection.blame("spawn-failed", "was started without pipes");
        return;
    };
    let (world, process) = (&connection.world, child.process.clone());
    let tail = Tail::default();
    let draining = world.spawn(world.on_behalf_of(None, tail.clone().follow(stderr)));
    let watching = watch(connection.clone(), process, stdout, draining.abort_on_drop(), tail);
    world.spawn(world.on_behalf_of(None, watching));
}

async fn watch(
    connection: Rc<Connection>,
    process: Process,
    mut stdout: Reader,
    mut stderr: Task<()>,
    tail: Tail,
) {
    let world = &connection.world;
    let ending = async {
        let mut frames = pin!(read_frames(&connection, &mut stdout));
        // A descendant may keep the pipes open after the exit, and a child may close them and live on.
        let first = world.select(&mut frames, process.exited()).await;
        connection.is_ending.set(true);
        let deadline = world.now() + connection.limits.exit_drain;
        let cut_short = match first {
            Either::Left(read) => read?,
            Either::Right(_) => world.timeout_at(deadline, frames).await.unwrap_or_else(|_| {
                world.mark("stdout-outlived-provider");
                Ok(false)
            })?,
        };
        let status = world.timeout_at(deadline, process.exited()).await;
        let _ = world.timeout_at(deadline, &mut stderr).await;
        let mut what = status.map_or("closed its stdout".to_owned(), |status| format!("ended with {status}"));
        if cut_short {
            world.mark("frame-cut-short");
            what.push_str(" in the middle of a frame");
        }
        let said = tail.text(&connection.secrets);
        if !said.is_empty() {
            what.push_str(&format!("; its stderr ends with {said:?}"));
        }
        Result::<()>::Err(connection.blame("provider-exited", &what))
    };
    world.select(ending, connection.closed()).await;
    // A child that is being stopped must not block on a full pipe, or die of a closed one.
    let discarding = async {
        let _ = tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await;
        std::future::pending::<()>().await;
    };
    world.select(discarding, process.exited()).await;
}

/// Returns, at the end of the stream, whether that came in the middle of a frame.
async fn read_frames(connection: &Connection, stdout: &mut Reader) -> Result<bool> {
    let limit = connection.limits.frame_size;
    let mut lines = Lines::new(|line: &[u8]| too_long(&connection.world, line, limit));
    let mut buffer = Vec::with_capacity(READ_SIZE);
    loop {
        buffer.clear();
        match stdout.read_buf(&mut buffer).await {
            Ok(0) => return Ok(!lines.unfinished().trim_ascii().is_empty()),
            Ok(_) => lines.push(&buffer),
            Err(error) => return Err(connection.blame("io", &format!("could not be read: {error}"))),
        }
        let overlong = |TooLong| {
            connection.world.mark("frame-over-limit");
            connection.blame(
                "frame-too-large",
                &format!("wrote a line longer than the frame limit of {limit} bytes"),
            )
        };
        while let Some(line) = lines.next_line().map_err(overlong)? {
            take_line(connection, line)?;
        }
    }
}

fn too_long(world: &World, line: &[u8], limit: usize) -> bool {
    if line.len() < limit {
        return false;
    }
    if world.planted("frame-limit-counts-chars") {
        return String::from_utf8_lossy(line).chars().count() > limit;
    }
    line.len() > limit || world.planted("frame-limit-off-by-one")
}

fn take_line(connection: &Connection, line: &[u8]) -> Result<()> {
    if line.trim_ascii().is_empty() {
        return Ok(());
    }
    if line.len() == connection.limits.frame_size {
        connection.world.mark("frame-at-limit");
    }
    let message = match (Message::parse(line), connection.limits.junk) {
        (Some(message), _) => Some(message),
        (None, junk) if junk == Junk::Skip || junk == Junk::SkipText && !is_broken_frame(line) => {
            connection.skipped(excerpt(line, &connection.secrets));
            Message::salvage(line)
        }
        (None, _) => {
            let what = format!(
                "wrote a line that is not a JSON-RPC message: {}",
                excerpt(line, &connection.secrets)
            );
            return Err(connection.blame("malformed-frame", &what));
        }
    };
    message.map_or(Ok(()), |message| connection.receive(message, line.len()))
}
