//! The processes that a guest starts and signals, and the signals that it gets.

use crate::call::{Answer, Destination, Event, Handle, Launch, Outcome, ProcessCall, Refusal};
use crate::executable::{self, Kind};
use crate::files;
use crate::network::HIDDEN_ADDRESS;
use crate::redirection::{Redirection, STANDARD};
use crate::state::Guest;
use crate::streams::Stream;
use crate::terminal_modes::Modes;
use rustix::io::Errno;
use serde::Deserialize;
use serde_json::json;
use sessim_world::Reader;
use sessim_world::process::{Command, Process, ProcessInfo, Signal, Stdio};
use std::cell::Cell;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

/// Holds the address at which a child reaches the parent that used `fork`. The child's own code does not see it.
pub(crate) const PARENT_ADDRESS: &str = "SESSIM_GUEST_PARENT";
/// It is always there, though no process of the simulator.
const INIT_PID: i32 = 1;

struct Child {
    process: Process,
    outputs: Vec<Handle>,
}

fn signal_named(name: &str) -> Outcome<Signal> {
    let unknown = |_| Refusal::Escape(format!("sends SIG{name}, which the simulator does not have"));
    Signal::deserialize(json!(name)).map_err(unknown)
}

pub(crate) async fn perform(guest: &Rc<Guest>, call: ProcessCall, bytes: Vec<u8>) -> Outcome {
    let world = &guest.world;
    match call {
        ProcessCall::Spawn { launch } => return spawn(guest, launch).await,
        ProcessCall::Run { launch, timeout, room, signal } => {
            let signal = signal_named(signal.as_deref().unwrap_or("TERM"))?;
            let limits = (timeout.map_or(Duration::MAX, Duration::from_millis), room.unwrap_or(usize::MAX));
            return run(guest, launch, bytes, limits, signal).await;
        }
        ProcessCall::Wait { child } => return wait(guest, child).await,
        ProcessCall::Signal { child, signal } => {
            let process = &guest.get::<Child>(child)?.process;
            // Until its parent hears of its exit, a child is a zombie, and takes any signal.
            match signal.as_deref().map(signal_named).transpose()? {
                Some(signal) if process.status().is_none() => match process.signal(signal).await {
                    Err(error) if process.status().is_none() => return Err(error.into()),
                    _ => {}
                },
                _ => {}
            }
        }
        ProcessCall::Kill { pid, signal } => kill(guest, pid, signal).await?,
        ProcessCall::Trap { signal, on } => trap(guest, signal, on)?,
        ProcessCall::Table { pid } => {
            let rows = match pid {
                Some(pid) => Vec::from_iter(world.process(pid).await?),
                None => world.processes().await?,
            };
            let row = |ProcessInfo { id, parent, group, session, name, args, .. }| {
                json!({
                    "pid": id.pid, "started": id.started, "parent": parent, "group": group, "session": session,
                    "name": name, "args": args,
                })
            };
            return Ok(Answer::of(Vec::from_iter(rows.into_iter().map(row))));
        }
        ProcessCall::Parent => {
            return Ok(Answer::of(world.process(world.id().pid).await?.map_or(1, |own| own.parent)));
        }
    }
    Ok(Answer::default())
}

/// The command for a launch, without its streams. Also says what kind of program it is.
pub(crate) fn prepare(guest: &Guest, launch: &Launch) -> Outcome<(Command, Kind)> {
    guest.overlay.mirror(&launch.cwd)?;
    let kind = executable::find(&guest.overlay, &launch.file, &launch.env, &launch.cwd)?;
    let command = kind.command(&guest.overlay, &launch.file).args(&launch.args).current_dir(&launch.cwd);
    let command = command.env_clear().envs(&launch.env);
    Ok((if launch.detached { command.new_session() } else { command }, kind))
}

async fn start(
    guest: &Guest,
    launch: &Launch,
    ipc: Option<SocketAddr>,
) -> Outcome<sessim_world::process::Child> {
    let (mut command, kind) = prepare(guest, launch)?;
    if let Some(address) = ipc {
        if matches!(kind, Kind::Simulated(_)) {
            return Err(Refusal::Escape(format!(
                "gives a channel to {}, which is not a Node program",
                launch.file
            )));
        }
        command = command.env(PARENT_ADDRESS, address.to_string());
    }
    let (redirection, mut stdio) = (Redirection::new(&guest.backstage), [Stdio::Null; 3]);
    for (fd, destination) in launch.stdio.iter().take(3).enumerate() {
        stdio[fd] = Stdio::Inherit;
        match *destination {
            Destination::Stream(own) => guest.backstage.redirect(STANDARD[fd], redirection.original(own)),
            Destination::File(file) => guest.backstage.redirect(STANDARD[fd], files::channel(guest, file)?),
            Destination::Pipe => stdio[fd] = Stdio::Piped,
            Destination::Ignore | Destination::Ipc => stdio[fd] = Stdio::Null,
        }
    }
    if matches!(kind, Kind::Simulated(_)) && stdio[0] == Stdio::Inherit {
        Modes::leave_to_a_fake(guest);
    }
    Ok(command.stdio(stdio[0], stdio[1], stdio[2]).spawn(&guest.world).await?)
}

async fn spawn(guest: &Rc<Guest>, launch: Launch) -> Outcome {
    let ipc = match launch.stdio.iter().position(|to| *to == Destination::Ipc) {
        Some(fd) => Some((fd, guest.world.listen((HIDDEN_ADDRESS, 0).into()).await?)),
        None => None,
    };
    let child = start(guest, &launch, ipc.as_ref().map(|(_, listener)| listener.address())).await?;
    let mut streams = vec![child.stdin.map(|stdin| guest.keep(Stream::new(None, Some(stdin))))];
    streams.extend(
        [child.stdout, child.stderr].map(|output| Some(guest.keep(Stream::new(Some(output?), None)))),
    );
    let outputs = streams[1..].iter().flatten().copied().collect();
    if let Some((fd, listener)) = ipc {
        let handle = guest.keep(Stream::default());
        let (stream, process) = (guest.get::<Stream>(handle)?, child.process.clone());
        guest.world.spawn(async move {
            let connection = tokio::select! {
                biased;
                accepted = listener.accept() => accepted.ok(),
                _ = process.exited() => None,
            };
            stream.join(connection).await;
        });
        streams.resize(streams.len().max(fd + 1), None);
        streams[fd] = Some(handle);
    }
    let pid = child.process.id().pid;
    let child = guest.keep(Child { process: child.process, outputs });
    Ok(Answer::of(json!({ "pid": pid, "child": child, "streams": streams })))
}

async fn wait(guest: &Guest, child: Handle) -> Outcome {
    let child = guest.get::<Child>(child)?;
    let status = child.process.exited().await;
    // Node promises no order, but nearly always reads a child's last output before it tells of the exit.
    if !guest.backstage.rarely(2) {
        let drained = async {
            for output in &child.outputs {
                let drained = async {
                    guest.get::<Stream>(*output)?.is_drained.wait().await;
                    Ok(())
                };
                let _ = guest.while_open(*output, drained).await;
            }
        };
        let _ = guest.world.timeout(Duration::from_millis(1), drained).await;
    }
    Ok(Answer::of(json!(status)))
}

async fn run(
    guest: &Guest,
    launch: Launch,
    input: Vec<u8>,
    (time, room): (Duration, usize),
    signal: Signal,
) -> Outcome {
    let child = start(guest, &launch, None).await?;
    let (process, mut outputs, printed) = (child.process, [Vec::new(), Vec::new()], Cell::new(0));
    let [stdout, stderr] = &mut outputs;
    let read = async |pipe: Option<Reader>, bytes: &mut Vec<u8>| {
        let Some(mut pipe) = pipe else { return Ok(()) };
        while let Ok(size @ 1..) = pipe.read_buf(bytes).await {
            printed.update(|printed| printed + size);
            if printed.get() > room {
                return Err(Errno::NOBUFS);
            }
            bytes.reserve(1 << 16);
        }
        Ok(())
    };
    if let Some(mut stdin) = child.stdin {
        guest.world.spawn(async move { stdin.write_all(&input).await });
    }
    let work = async {
        tokio::try_join!(read(child.stdout, stdout), read(child.stderr, stderr))?;
        Ok::<_, Errno>(process.exited().await)
    };
    let error = guest.world.timeout(time, work).await.unwrap_or(Err(Errno::TIMEDOUT)).err();
    if error.is_some() {
        let _ = process.signal(signal).await;
    }
    let (status, pid, size) = (process.exited().await, process.id().pid, outputs[0].len());
    let error = error.map(|errno| -errno.raw_os_error());
    let value = json!({ "status": status, "pid": pid, "stdoutSize": size, "error": error });
    Ok(Answer { value, bytes: outputs.concat() })
}

/// As kill(2): a negative number is a group, and 0 is the guest's own.
pub(crate) async fn kill(guest: &Guest, pid: i32, signal: Option<String>) -> Outcome<()> {
    let (world, own) = (&guest.world, guest.world.id().pid);
    if pid == INIT_PID && signal.is_none() {
        return Ok(());
    }
    if let Some(name) = signal.as_ref().filter(|_| pid as u32 == own) {
        if guest.traps.borrow().get(name) == Some(&true) {
            let _ = guest.events.send(Event::Signal(name.clone()));
            return Ok(());
        } else if name != "STOP" {
            return take_default_action(guest, name).await;
        }
    }
    let receivers = match pid {
        1.. => Vec::from_iter(world.process(pid as u32).await?),
        _ => {
            let all = world.processes().await?;
            let own_group = all.iter().find(|process| process.id.pid == own).map(|own| own.group);
            let group = if pid == 0 { own_group } else { Some(pid.unsigned_abs()) };
            let mut members = Vec::from_iter(all.into_iter().filter(|process| Some(process.group) == group));
            // The sender may not outlive its own signal.
            members.sort_by_key(|member| member.id.pid == own);
            members
        }
    };
    if receivers.is_empty() {
        return Err(Errno::SRCH.into());
    }
    let Some(signal) = signal.as_deref().map(signal_named).transpose()? else { return Ok(()) };
    for receiver in receivers {
        let Some(process) = world.open_process(receiver.id)? else { continue };
        match process.signal(signal).await {
            Err(error) if process.status().is_none() => return Err(error.into()),
            _ => {}
        }
    }
    Ok(())
}

/// Node ignores PIPE, and USR1 only starts its debugger.
async fn take_default_action(guest: &Guest, signal: &str) -> Outcome<()> {
    if !["CONT", "CHLD", "WINCH", "URG", "PIPE", "USR1"].contains(&signal) {
        guest.backstage.die_by(signal);
        std::future::pending::<()>().await;
    }
    Ok(())
}

/// A world's trap is for good, so a signal that has lost its listener ends the process from here.
pub(crate) fn trap(guest: &Rc<Guest>, name: String, is_on: bool) -> Outcome<()> {
    let is_new = guest.traps.borrow_mut().insert(name.clone(), is_on).is_none();
    // No other process can send a signal that the simulator does not have.
    let Some(signal) = signal_named(&name).ok().filter(|_| is_new) else { return Ok(()) };
    let (mut trap, owner) = (guest.world.trap(signal)?, guest.clone());
    guest.world.spawn(async move {
        loop {
            trap.next().await;
            let is_heard = owner.traps.borrow().get(&name) == Some(&true);
            if is_heard {
                _ = owner.events.send(Event::Signal(name.clone()))
            } else {
                _ = take_default_action(&owner, &name).await
            }
        }
    });
    Ok(())
}
