//! Starts the provider, passes signals on, and ends this process as the provider ended.

use std::convert::Infallible;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};
use serde_json::json;

use super::action::Orphan;
use super::engine::Engine;
use super::framing::Carrier;
use super::message::Outlet;
use super::pump::pump;
use super::relay::{Relay, Route};
use super::selector::Moment;
use super::signals::{self, Tie};
use super::stdio::{self, Dry, Pipe, Tap};
use super::{Framing, Interposer, Side, http, steering};

/// How long the last output may take once the host has signalled and the provider is gone.
const LAST_WORDS: Duration = Duration::from_millis(200);
/// A provider's stdout closes a moment before its exit can be seen.
const EXIT_LAG: Duration = Duration::from_millis(100);
/// A child that is left behind. It ends by itself in time.
pub const ORPHAN_COMMAND: [&str; 2] = ["sleep", "120"];

#[derive(Clone, Copy)]
pub(super) enum Ending {
    Code(i32),
    Signal(i32),
}

/// What the other threads tell the main one.
pub(super) enum Life {
    /// The provider has exited and waits to be reaped.
    Exited,
    /// Its output has been passed on, and no rule keeps us alive.
    Drained,
    Signal(i32),
    Die(Ending),
}

pub(super) fn run(interposer: Interposer, mut provider: Command) -> io::Result<Infallible> {
    let Interposer { faults, seed, launch, journal, steering } = interposer;
    signals::block();
    let steering = steering.as_deref().and_then(steering::connect);
    let faulty = !faults.rules.is_empty() || steering.is_some();
    let mut journal = journal.unwrap_or_default();
    journal.steering = steering.as_ref().map(|steering| steering.reports());
    journal.begin(faults.framing);

    let server =
        (faults.framing == Framing::Http).then(|| http::Server::take_port(&mut provider)).transpose()?;
    signals::prepare(&mut provider, Tie::Bound);
    let mut child = provider.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (stdin, stdout) = stdio::take_streams()?;
    let stdout = Pipe::new(stdout);
    let child_stdin = Pipe::new(child.stdin.take().expect("stdin is piped"));
    let output = Arc::new(Tap::new(child.stdout.take().expect("stdout is piped"))?);
    let routes = match &server {
        Some(server) => server.routes(),
        None => {
            let carrier = Carrier::of(faults.framing);
            [&stdout, &child_stdin].map(|pipe| Route { outlet: pipe.clone(), carrier })
        }
    };
    let (life, events) = mpsc::channel();
    let engine = Engine::new(faults.rules, seed, launch);
    let relay = Relay::new(engine, journal, routes, Tap::new(stdin)?, stdout, life.clone());

    let (exit, exited) = mpsc::channel();
    watch_exit(&child, output.clone(), life.clone(), exit);
    watch_signals(relay.clone(), life.clone());
    let pumping = relay.clone();
    thread::spawn(move || {
        let relay = pumping;
        if let Some(steering) = steering {
            steering.obey(&relay);
        }
        relay.reach(Moment::Start);
        relay.park_if_stopped();
        let (input_relay, is_server) = (relay.clone(), server.is_some());
        thread::spawn(move || carry_input(&input_relay, &child_stdin, faulty, is_server));
        let dry = match server {
            Some(server) => server.serve(&relay, &output),
            None => pump(&relay, Side::Provider, &output, &relay.stdout, faulty),
        };
        relay.flush(Side::Provider);
        if exited.recv_timeout(EXIT_LAG) == Err(RecvTimeoutError::Timeout) {
            if dry == Dry::EndOfStream {
                relay.stdout.close();
            }
            let _ = exited.recv();
        }
        if relay.reach(Moment::Exit) && !relay.is_stopped() {
            let _ = life.send(Life::Drained);
        }
    });

    match await_ending(&mut child, &events)? {
        Ending::Code(code) => {
            relay.journal.end(json!({ "code": code }));
            std::process::exit(code)
        }
        Ending::Signal(signal) => {
            relay.journal.end(json!({ "signal": signals::name(signal) }));
            signals::die_by(signal)
        }
    }
}

fn carry_input(relay: &Arc<Relay>, provider: &Arc<Pipe>, faulty: bool, is_server: bool) {
    let dry = if is_server {
        relay.input.drain(|bytes| {
            provider.send(&serde_json::Value::Null, &[bytes]);
            true
        })
    } else {
        pump(relay, Side::Host, &relay.input, provider, faulty)
    };
    if dry == Dry::EndOfStream {
        relay.journal.event("end-of-input", json!({}));
        if relay.reach(Moment::EndOfInput) {
            relay.flush(Side::Host);
            provider.close();
        }
    }
}

/// Only this function reaps the provider, so it never signals a pid that was reused.
fn await_ending(child: &mut Child, events: &Receiver<Life>) -> io::Result<Ending> {
    let (mut ending, mut drained, mut signalled) = (None, false, false);
    loop {
        let event = match ending {
            Some(ending) if drained => return Ok(ending),
            Some(ending) if signalled => events.recv_timeout(LAST_WORDS).unwrap_or(Life::Die(ending)),
            _ => events.recv().map_err(io::Error::other)?,
        };
        match event {
            Life::Exited => {
                let status = child.wait()?;
                ending = status.signal().map(Ending::Signal).or(status.code().map(Ending::Code));
            }
            Life::Drained => drained = true,
            Life::Signal(signal) if ending.is_some() => return Ok(Ending::Signal(signal)),
            Life::Signal(signal) => {
                signalled = true;
                if let Some(signal) = Signal::from_named_raw(signal) {
                    let _ = rustix::process::kill_process(Pid::from_child(child), signal);
                }
            }
            Life::Die(ending) => {
                child.kill()?;
                child.wait()?;
                return Ok(ending);
            }
        }
    }
}

fn watch_exit(child: &Child, output: Arc<Tap>, life: Sender<Life>, exit: Sender<()>) {
    let pid = Pid::from_child(child);
    thread::spawn(move || {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = rustix::io::retry_on_intr(|| rustix::process::waitid(WaitId::Pid(pid), options));
        let _ = life.send(Life::Exited);
        drop(exit);
        // A child of the provider may hold the pipe open for good.
        output.wind_up();
    });
}

fn watch_signals(relay: Arc<Relay>, life: Sender<Life>) {
    thread::spawn(move || {
        loop {
            let signal = signals::next();
            relay.journal.event("signal", json!({ "signal": signals::name(signal) }));
            if signal != libc::SIGTERM || relay.reach(Moment::Term) {
                let _ = life.send(Life::Signal(signal));
            }
        }
    });
}

/// Starts a sleeper, as a provider's tool might. Unless quiet, it shares our stdout and stderr.
pub(super) fn leave_child(place: Orphan, stdout: &Pipe) -> io::Result<u32> {
    let mut sleeper = Command::new(ORPHAN_COMMAND[0]);
    sleeper.args(&ORPHAN_COMMAND[1..]).env_clear().env("PATH", "/usr/bin:/bin");
    match place {
        Orphan::Quiet => sleeper.stdout(Stdio::null()).stderr(Stdio::null()),
        _ => sleeper.stdout(stdout.duplicate().map_or_else(Stdio::null, Stdio::from)),
    };
    let tie = if matches!(place, Orphan::Session) { Tie::OwnSession } else { Tie::Loose };
    signals::prepare(&mut sleeper, tie);
    Ok(sleeper.spawn()?.id())
}
