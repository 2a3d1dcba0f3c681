//! Starts the provider, passes signals on, and ends this process as the provider ended.

use std::convert::Infallible;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};
use serde_json::json;
use sessim_world::os;

use sessim_wire::rules::{Ending, Engine, Moment, Passage};

use super::pump::pump;
use super::relay::{Life, Relay};
use super::signals::{self, Tie};
use super::stdio::{self, Dry, Pipe, Tap};
use super::{Faults, Framing, Journal, Side, http, steering};

/// How long the last output may take once the host has signalled and the provider is gone.
const LAST_WORDS: Duration = Duration::from_millis(200);
/// A provider's stdout closes a moment before its exit can be seen.
const EXIT_LAG: Duration = Duration::from_millis(100);

/// What to do around one launch of a provider.
#[derive(Default)]
pub struct Interposer {
    pub faults: Faults,
    pub seed: u64,
    /// Which launch this is, from 1, for rules that name one.
    pub launch: u64,
    pub journal: Option<Journal>,
    /// A Unix socket on which a test waits to steer this launch.
    pub steering: Option<PathBuf>,
}

impl Interposer {
    /// Runs `provider` and ends this process the way the provider ended.
    /// Returns only if it could not be started.
    pub fn run(self, mut provider: Command) -> io::Error {
        if self.faults.rules.is_empty() && self.journal.is_none() && self.steering.is_none() {
            // With nothing to do, the surest way to change nothing is to become the provider.
            return provider.exec();
        }
        match supervise(self, provider) {
            Err(error) => error,
        }
    }
}

fn supervise(interposer: Interposer, mut provider: Command) -> io::Result<Infallible> {
    let Interposer { faults, seed, launch, journal, steering } = interposer;
    signals::block();
    let steering = steering.as_deref().and_then(steering::connect);
    let faulty = !faults.rules.is_empty() || steering.is_some();
    let mut journal = journal.unwrap_or_default();
    journal.steering = steering.as_ref().map(|steering| steering.reports.clone());
    journal.begin(faults.framing);

    let server =
        (faults.framing == Framing::Http).then(|| http::Server::take_port(&mut provider)).transpose()?;
    signals::prepare(&mut provider, Tie::Bound);
    let mut child = provider.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (stdin, stdout) = stdio::take_streams()?;
    let output = Arc::new(Tap::new(child.stdout.take().expect("stdout is piped"))?);
    let (life, events) = mpsc::channel();
    let relay = Arc::new(Relay {
        engine: Engine::new(faults, seed, launch).into(),
        wake: Default::default(),
        journal,
        input: Tap::new(stdin)?,
        stdout: Pipe::new(stdout),
        provider_stdin: Pipe::new(child.stdin.take().expect("stdin is piped")),
        server,
        life: life.clone(),
    });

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
        let input_relay = relay.clone();
        thread::spawn(move || carry_input(&input_relay, faulty));
        let dry = match &relay.server {
            Some(server) => server.serve(&relay, &output),
            None => pump(&relay, Side::Provider, &output, faulty),
        };
        relay.carry_out(Passage::flush(Side::Provider));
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
            relay.journal.end(json!({ "signal": signal }));
            os::die_by(&signal)
        }
    }
}

fn carry_input(relay: &Arc<Relay>, faulty: bool) {
    let dry = if relay.server.is_some() {
        relay.input.drain(|bytes| {
            relay.provider_stdin.send(&[bytes]);
            true
        })
    } else {
        pump(relay, Side::Host, &relay.input, faulty)
    };
    if dry == Dry::EndOfStream {
        relay.journal.event("end-of-input", json!({}));
        if relay.reach(Moment::EndOfInput) {
            relay.carry_out(Passage::flush(Side::Host));
            relay.provider_stdin.close();
        }
    }
}

/// Only this function reaps the provider, so it never signals a pid that was reused.
fn await_ending(child: &mut Child, events: &Receiver<Life>) -> io::Result<Ending> {
    let (mut ending, mut drained, mut signalled) = (None, false, false);
    loop {
        let event = match ending.clone() {
            Some(ending) if drained => return Ok(ending),
            Some(ending) if signalled => events.recv_timeout(LAST_WORDS).unwrap_or(Life::Die(ending)),
            _ => events.recv().map_err(io::Error::other)?,
        };
        match event {
            Life::Exited => {
                let status = child.wait()?;
                ending = status
                    .signal()
                    .map(os::signal_name)
                    .map(Ending::Signal)
                    .or(status.code().map(Ending::Code));
            }
            Life::Drained => drained = true,
            Life::Signal(signal) if ending.is_some() => return Ok(Ending::Signal(os::signal_name(signal))),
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
            relay.journal.event("signal", json!({ "signal": os::signal_name(signal) }));
            if signal != libc::SIGTERM || relay.reach(Moment::Term) {
                let _ = life.send(Life::Signal(signal));
            }
        }
    });
}
