//! The supervisor's side of the [protocol](crate::os::watch).

use super::coordinator::Coordinator;
use crate::observe::{Decision, Point};
use crate::os::shortage;
use crate::os::watch::{Directive, Hello, Question, line};
use crate::trace::Label;
use crate::{Either, World};
use std::io;
use std::rc::Rc;
use std::sync::Arc;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};

pub(super) async fn accept(world: World, coordinator: Rc<Coordinator>, listener: UnixListener) {
    loop {
        let socket = match listener.accept().await {
            Ok((socket, _)) => socket,
            Err(error) => {
                let cause = shortage::describe(&error);
                return coordinator
                    .report_shortage(cause.unwrap_or_else(|| format!("cannot watch a process: {error}")));
            }
        };
        let (world, coordinator) = (world.clone(), coordinator.clone());
        world.clone().spawn(async move {
            // A connection breaks when its process is killed, and the exit is reported elsewhere.
            let _ = serve(&world, &coordinator, BufReader::new(socket)).await;
            coordinator.catch_up();
        });
    }
}

async fn serve(
    world: &World,
    coordinator: &Coordinator,
    mut socket: BufReader<UnixStream>,
) -> io::Result<()> {
    let mut text = String::new();
    socket.read_line(&mut text).await?;
    match serde_json::from_str(&text)? {
        Hello::Listening(id) => {
            let Some(mut directives) = coordinator.take_orders(id) else { return Ok(()) };
            // Nothing more is ever read, so that finishes when the process does.
            while let Either::Left(Some(directive)) = world.select(directives.recv(), socket.fill_buf()).await
            {
                socket.write_all(&line(&directive)).await?;
            }
        }
        Hello::Asking(process) => loop {
            text.clear();
            match socket.read_line(&mut text).await? {
                0 => break,
                1 => coordinator.catch_up(),
                _ if text.starts_with('"') => coordinator.report_shortage(serde_json::from_str(&text)?),
                _ => {
                    socket
                        .write_all(&reply(world, coordinator, &process, serde_json::from_str(&text)?))
                        .await?
                }
            }
        },
    }
    Ok(())
}

fn reply(world: &World, coordinator: &Coordinator, process: &Arc<Label>, question: Question) -> Vec<u8> {
    let Question { ticket, side, op, target, size, actor } = question;
    match coordinator.consult(&Point { side, op, target: &target, size, process, actor: actor.as_deref() }) {
        Decision::Now(verdict) => line(&Some(verdict)),
        Decision::Later(parked) => {
            if let Some(directives) = coordinator.orders_to(process.id) {
                let racer = world.clone();
                world.spawn(async move {
                    if let Either::Left(verdict) = racer.select(parked, directives.closed()).await {
                        let _ = directives.send(Directive::Release { ticket, verdict });
                    }
                });
            }
            line(&())
        }
    }
}
