//! One program as a server inside someone else's simulation.

use super::config::ROOT;
use super::kernel::Kernel;
use super::machine::SimMachine;
use super::net::Inbound;
use super::pipe::{End, PIPE_CAPACITY};
use super::{Config, FIXED_SEED};
use crate::backend::Endpoint;
use crate::observe::{Decision, Machine, Observer, Point, Verdict};
use crate::process::{Command, Stdio};
use crate::trace::Event;
use crate::{Either, Main, Reader, World, Writer, task};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::io;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::sync::mpsc;

const NAME: &str = "mounted";

struct Unobserved;

impl Observer for Unobserved {
    fn event(&self, _: Event) {}

    fn decide(&self, _: &Point<'_>) -> Decision {
        Decision::Now(Verdict::Proceed)
    }
}

struct ShutDownOnDrop(Rc<Kernel>);

impl Drop for ShutDownOnDrop {
    fn drop(&mut self) {
        self.0.shut_down();
    }
}

/// Runs a server, such as a fake, on the caller's tokio runtime and clock, and gives it the
/// connections that `accept` yields. That suits `turmoil::Sim::host`.
///
/// The program gets a simulated disk and the fixed schedule, so it adds no randomness of its own.
/// It cannot connect outwards. Dropping the future kills it. If it exits with a failure, the error
/// quotes its stderr.
pub async fn mount<F, S>(
    main: fn(World) -> F,
    args: &[&str],
    mut accept: impl AsyncFnMut() -> io::Result<S>,
) -> io::Result<()>
where
    F: Future<Output = i32> + 'static,
    S: AsyncRead + AsyncWrite + Unpin + 'static,
{
    let main: Main = Arc::new(move |world| Box::pin(main(world)));
    let config = Config::new(FIXED_SEED, Arc::new(BTreeMap::from([(NAME.to_owned(), main)])));
    let guard = ShutDownOnDrop(Kernel::new(config, Rc::new(Unobserved)));
    let (kernel, (arrivals, inbound)) = (&guard.0, mpsc::unbounded_channel());
    kernel.inbound.replace(Some(Inbound(Rc::new(RefCell::new(inbound)))));
    let machine = SimMachine::new(kernel);
    let (world, path) = (machine.world(), format!("{ROOT}/{NAME}"));
    machine.install(Path::new(&path), &machine.launcher(&[NAME.to_owned()]))?;
    let command =
        Command::new(path).args(args.iter().copied()).stdio(Stdio::Piped, Stdio::Null, Stdio::Piped);
    let ended = world.spawn(run_to_end(world.clone(), command));
    let serve = async {
        loop {
            let mut outside = accept().await?;
            let ((server_reads, we_write), (we_read, server_writes)) =
                (End::pair(kernel, PIPE_CAPACITY), End::pair(kernel, PIPE_CAPACITY));
            let _ = arrivals.send((Box::new(server_reads) as _, Box::new(server_writes) as _));
            let reader = Reader::new(&world, Box::new(we_read), Endpoint::Other);
            let mut inside =
                tokio::io::join(reader, Writer::new(&world, Box::new(we_write), Endpoint::Other));
            world.spawn(async move { tokio::io::copy_bidirectional(&mut outside, &mut inside).await });
        }
    };
    let tasks = tokio::task::unconstrained(poll_fn(|cx| kernel.poll_tasks(cx)));
    match task::first_of(task::first_of(serve, ended, || true), tasks, || true).await {
        Either::Left(Either::Left(failure)) => failure,
        Either::Left(Either::Right(ended)) => ended.unwrap_or(Ok(())),
        Either::Right(result) => result.map_err(|abort| io::Error::other(abort.to_string())),
    }
}

async fn run_to_end(world: World, command: Command) -> io::Result<()> {
    let mut child = command.spawn(&world).await?;
    let mut complaint = Vec::new();
    if let Some(stderr) = &mut child.stderr {
        stderr.read_to_end(&mut complaint).await?;
    }
    match child.process.exited().await {
        status if status.success() => Ok(()),
        status => Err(io::Error::other(format!(
            "the server ended with {status}: {}",
            String::from_utf8_lossy(&complaint).trim()
        ))),
    }
}
