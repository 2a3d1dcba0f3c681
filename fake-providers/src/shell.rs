//! `sh`: an interactive shell with job control, and nothing else of a shell.
//!
//! Its arguments, if any, are its first job. A typed line is split at spaces and run.
//!
//! # Fault contract
//! It has no faults. It outlives its jobs and takes the terminal back, which is all it takes for
//! keys meant for an agent to land on a command line.
//!
//! | Order | Effect |
//! |---|---|
//! | `run: [PROGRAM, ARG…]` | Starts a job once the foreground is free, and answers with its pid. |
//! | `run: […]` with `background: true` | Starts a job at once, without the terminal. |

use std::collections::VecDeque;
use std::io;

use crate::declared::Declared;
use serde::Deserialize;
use serde_json::json;
use sessim_wire::form::Form;
use sessim_world::process::{Child, Command, Stdio};
use sessim_world::{Cue, Either, World};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

/// The notes that the shell puts in the trace: name, meaning and the form of the fields.
pub const NOTES: &[(&str, &str, &str)] =
    &[("shell.line", "A line was entered at the shell's prompt.", "{ text: text }")];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ShellOrder {
    run: Vec<String>,
    #[serde(default)]
    background: bool,
}

pub(crate) fn declared() -> Declared {
    Declared::obeying(Form::of::<ShellOrder>())
}

/// Runs `sh`.
pub async fn main(world: World) -> i32 {
    i32::from(serve(&world).await.is_err())
}

async fn serve(world: &World) -> io::Result<()> {
    let (mut keyboard, mut terminal) = (world.stdin(), world.stdout());
    let mut waiting: VecDeque<(Vec<String>, Option<Cue>)> = VecDeque::from([(world.args().to_vec(), None)]);
    let mut foreground: Option<Child> = None;
    // Kept for their pipes, whose end would end them.
    let mut background = Vec::new();
    let (mut buffer, mut line) = (vec![0; 4096], Vec::new());
    loop {
        while foreground.is_none()
            && let Some((words, cue)) = waiting.pop_front()
        {
            foreground = start(world, &words, Stdio::Inherit, cue).await;
            match &foreground {
                // The job may be gone already, and then its exit is next.
                Some(job) => drop(world.set_foreground(job.process.id().pid)),
                None => terminal.write_all(b"\r\n$ ").await?,
            }
        }
        let typed_or_ended = async {
            match &foreground {
                Some(job) => Either::Right(job.process.exited().await),
                None => Either::Left(keyboard.read(&mut buffer).await),
            }
        };
        match world.select(typed_or_ended, next_order(world)).await {
            Either::Left(Either::Left(read)) => {
                let size @ 1.. = read? else { return Ok(()) };
                terminal.write_all(&buffer[..size]).await?;
                line.extend_from_slice(&buffer[..size]);
                while let Some(end) = memchr::memchr2(b'\r', b'\n', &line) {
                    let text = String::from_utf8_lossy(&line[..end]).into_owned();
                    line.drain(..=end);
                    world.note("shell.line", json!({ "text": text }));
                    waiting.push_back((text.split_whitespace().map(Into::into).collect(), None));
                }
            }
            Either::Left(Either::Right(_)) => {
                foreground = None;
                world.set_foreground(world.id().pid)?;
                terminal.write_all(b"\x1b[?1049l\r\n\r\n\r\n$ ").await?;
            }
            Either::Right((order, cue)) if order.background => {
                background.extend(start(world, &order.run, Stdio::Piped, Some(cue)).await)
            }
            Either::Right((order, cue)) => waiting.push_back((order.run, Some(cue))),
        }
    }
}

async fn next_order(world: &World) -> (ShellOrder, Cue) {
    loop {
        let cue = world.next_cue().await;
        match ShellOrder::deserialize(&cue.data) {
            Ok(order) => return (order, cue),
            Err(error) => cue.answer(Err(format!("sh: {error}"))),
        }
    }
}

async fn start(world: &World, words: &[String], stdio: Stdio, cue: Option<Cue>) -> Option<Child> {
    let (program, args) = words.split_first()?;
    let job = Command::new(program).args(args).stdio(stdio, stdio, stdio).new_group().spawn(world).await;
    if let Some(cue) = cue {
        let answer = job.as_ref().map(|job| json!({ "pid": job.process.id().pid }));
        cue.answer(answer.map_err(|error| format!("sh: {program}: {error}")));
    }
    job.ok()
}
