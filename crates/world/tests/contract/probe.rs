//! The programs that cases start.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sessim_world::fs::OpenOptions;
use sessim_world::observe::Verdict;
use sessim_world::process::{Command, Signal};
use sessim_world::trace::Stream;
use sessim_world::{Cue, LocalFuture, Main, World};
use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

pub fn programs() -> BTreeMap<String, Main> {
    BTreeMap::from([
        ("probe".to_owned(), Arc::new(|world| Box::pin(probe(world)) as LocalFuture<i32>) as Main),
        ("cat".to_owned(), Arc::new(|world| Box::pin(cat(world)) as LocalFuture<i32>)),
    ])
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Grouping {
    Same,
    Group,
    Session,
}

/// What a probe can be told. Each order is served in a task of its own, for the actor `order`.
#[derive(Serialize, Deserialize)]
pub enum ProbeOrder {
    Describe,
    Exit(i32),
    /// Each delivery becomes the mark `trapped`.
    Trap(Signal),
    Spawn(Grouping),
    Print(String),
    /// One read of stdin.
    Read,
    /// Reads exactly so many bytes of stdin.
    Consume(usize),
    Close(Stream),
    Write(String, String),
    /// Writes a file and syncs it, and then its folder if told to.
    Save {
        path: String,
        text: String,
        sync_dir: bool,
    },
    Lock(String),
    Foreground(u32),
    /// Opens a pty with this id for another probe.
    OpenPty(String),
    /// Listens, and echoes what each connection sends.
    Serve,
}

async fn cat(world: World) -> i32 {
    world.info("copying", json!({ "args": world.args() }));
    i32::from(tokio::io::copy(&mut world.stdin(), &mut world.stdout()).await.is_err())
}

async fn probe(world: World) -> i32 {
    loop {
        let cue: Cue = world.next_cue().await;
        match serde_json::from_value(cue.data.clone()).unwrap() {
            ProbeOrder::Exit(code) => {
                cue.answer(Ok("bye".into()));
                return code;
            }
            order => {
                let served = world.on_behalf_of(Some("order"), obey(world.clone(), order));
                world.spawn(async {
                    cue.answer(served.await.map_err(|error| errno::<()>(Err(error)).into()))
                });
            }
        }
    }
}

async fn obey(world: World, order: ProbeOrder) -> io::Result<Value> {
    match order {
        ProbeOrder::Describe => {
            return Ok(
                json!({ "id": world.id(), "boot": world.boot().map(|boot| boot.at), "now": world.unix_ms(), "args": world.args(), "env": world.vars(), "dir": world.current_dir() }),
            );
        }
        ProbeOrder::Exit(_) => unreachable!("served by the main task"),
        ProbeOrder::Trap(signal) => {
            let mut trap = world.trap(signal)?;
            world.clone().spawn(async move {
                loop {
                    trap.next().await;
                    world.mark("trapped");
                }
            });
        }
        ProbeOrder::Spawn(grouping) => {
            let command = match grouping {
                Grouping::Same => Command::new("probe"),
                Grouping::Group => Command::new("probe").new_group(),
                Grouping::Session => Command::new("probe").new_session(),
            };
            return Ok(json!(command.spawn(&world).await?.process.id()));
        }
        ProbeOrder::Print(text) => world.stdout().write_all(text.as_bytes()).await?,
        ProbeOrder::Read => {
            let mut buffer = [0; 1024];
            let size = world.stdin().read(&mut buffer).await?;
            return Ok(String::from_utf8_lossy(&buffer[..size]).into());
        }
        ProbeOrder::Consume(size) => drop(world.stdin().read_exact(&mut vec![0; size]).await?),
        ProbeOrder::Close(stream) => world.close_stream(stream),
        ProbeOrder::Write(path, text) => world.fs().write(path, text).await?,
        ProbeOrder::Save { path, text, sync_dir } => {
            let file = world.fs().open(path, OpenOptions::Replace(0o600)).await?;
            file.write_all(text.as_bytes()).await?;
            file.sync().await?;
            if sync_dir {
                world.fs().sync_dir(".").await?;
            }
        }
        ProbeOrder::Lock(path) => {
            let file = world.fs().open(path, OpenOptions::Append(0o600)).await?;
            let locked = file.try_lock()?;
            world.spawn(async move {
                let _held = file;
                std::future::pending::<()>().await;
            });
            return Ok(locked.into());
        }
        ProbeOrder::Foreground(group) => world.set_foreground(group)?,
        ProbeOrder::OpenPty(id) => {
            return Ok(json!(world.open_pty(&id, &Command::new("probe")).await?.info()?.root));
        }
        ProbeOrder::Serve => {
            let listener = world.listen(([127, 0, 0, 1], 0).into()).await?;
            let address = listener.address();
            world.clone().spawn(async move {
                while let Ok(stream) = listener.accept().await {
                    let (mut from, mut to) = stream.into_inner();
                    world.spawn(async move { tokio::io::copy(&mut from, &mut to).await });
                }
            });
            return Ok(json!(address));
        }
    }
    Ok(Value::Null)
}

/// The name of the error that `result` must be.
#[track_caller]
pub fn errno<T>(result: io::Result<T>) -> &'static str {
    let error = result.err().expect("it should have failed");
    let is_it = |name: &&str| Verdict::error(name) == error.raw_os_error().map(Verdict::Fail);
    Verdict::error_names().find(is_it).unwrap_or_else(|| panic!("{error} has no name"))
}
