//! Starts the provider, passes signals on, and ends this process as the provider ended.

use std::convert::Infallible;
use std::io::{self, IsTerminal};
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
use super::relay::{ProcessEvent, Relay};
use super::signals::{self, Tie, Witness};
use super::stdio::{self, Pipe, PipeSource, ReadEnd};
use super::{Faults, Framing, Journal, Side, http, steering};

/// How long the last output may take once the host has signalled and the provider is gone.
const LAST_WORDS: Duration = Duration::from_millis(200);
/// The same, if the provider then exited by itself and no rule is in play: the host is only slow to read.
const LAST_OUTPUT: Duration = Duration::from_secs(5);
/// How long after the provider's exit its children's output is still recorded.
const LINGER: Duration = Duration::from_millis(100);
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
    // A host that counts a stand-in's processes must find no extra one, and a fake heeds only its first signal.
    let witness = steering.is_none().then(Witness::start).transpose()?.map(Arc::new);
    let steering = steering.as_deref().and_then(steering::connect);
    let faulty = !faults.rules.is_empty() || steering.is_some();
    let journal = journal.unwrap_or_default();
    journal.begin(faults.framing, steering.as_ref().map(|steering| steering.reports.clone()));

    let server =
        (faults.framing == Framing::Http).then(|| http::Server::take_port(&mut provider)).transpose()?;
    signals::prepare(&mut provider, Tie::Bound);
    let mut child = provider.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    witness.iter().for_each(|witness| witness.forget());
    let (stdin, stdout) = stdio::take_streams()?;
    let output = Arc::new(PipeSource::new(child.stdout.take().expect("stdout is piped"))?);
    let (life, events) = mpsc::channel();
    let relay = Arc::new(Relay {
        engine: Engine::new(faults, seed, launch).into(),
        wake: Default::default(),
        journal,
        input: PipeSource::new(stdin)?,
        stdout: Pipe::new(stdout),
        provider_stdin: Pipe::new(child.stdin.take().expect("stdin is piped")),
        server,
        life: life.clone(),
    });

    let (exit, exited) = mpsc::channel();
    watch_exit(&child, output.clone(), life.clone(), exit);
    watch_signals(relay.clone(), witness.clone(), life.clone());
    let pumping = relay.clone();
    thread::spawn(move || {
        let relay = pumping;
        if let Some(steering) = steering {
            steering.obey(&relay);
        }
        relay.reach(Moment::Start);
        relay.park_if_stopped();
        let input_relay = relay.clone();
        let (input_end, input_ended) = mpsc::channel();
        thread::spawn(move || input_end.send(carry_input(&input_relay, faulty)));
        let end = match &relay.server {
            Some(server) => server.serve(&relay, &output),
            None => pump(&relay, Side::Provider, &output, faulty),
        };
        relay.carry_out(Passage::flush(Side::Provider));
        if exited.recv_timeout(EXIT_LAG) == Err(RecvTimeoutError::Timeout) {
            if end == ReadEnd::EndOfStream {
                relay.stdout.close();
            }
            let _ = exited.recv();
        }
        if relay.reach(Moment::Exit) && !relay.is_stopped() {
            if end == ReadEnd::Interrupted {
                hand_over(&relay, &output, &input_ended);
            }
            let _ = life.send(ProcessEvent::Drained);
        }
    });

    let ending = await_ending(&mut child, &events, faulty)?;
    witness.iter().for_each(|witness| witness.dismiss());
    match ending {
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

/// Keeps the pipes working for a child of the provider that still uses them, although this process is about to end.
fn hand_over(relay: &Relay, output: &PipeSource, input_ended: &Receiver<ReadEnd>) {
    let mut pipes = Vec::from_iter(output.release().zip(relay.stdout.duplicate()));
    relay.input.interrupt();
    if input_ended.recv_timeout(LINGER) == Ok(ReadEnd::Interrupted) && relay.provider_stdin.has_reader() {
        // What is typed next is for the shell.
        let input = relay.input.release().filter(|input| !input.is_terminal());
        pipes.extend(input.zip(relay.provider_stdin.duplicate()));
    }
    for (from, to) in pipes {
        if let Err(error) = signals::leave_copier(from, to) {
            eprintln!("sessim: cannot pass on what the provider's children say: {error}");
        }
    }
}

fn carry_input(relay: &Arc<Relay>, faulty: bool) -> ReadEnd {
    let end = if relay.server.is_some() {
        relay.input.drain(|bytes| {
            relay.provider_stdin.send(&[bytes]);
            true
        })
    } else {
        pump(relay, Side::Host, &relay.input, faulty)
    };
    if end == ReadEnd::EndOfStream {
        relay.journal.event("end-of-input", json!({}));
        if relay.reach(Moment::EndOfInput) {
            relay.carry_out(Passage::flush(Side::Host));
            relay.provider_stdin.close();
        }
    }
    end
}

/// Only this function reaps the provider, so it never signals a pid that was reused.
fn await_ending(child: &mut Child, events: &Receiver<ProcessEvent>, faulty: bool) -> io::Result<Ending> {
    let (mut ending, mut drained, mut signalled) = (None, false, false);
    loop {
        let event = match ending.clone() {
            Some(ending) if drained => return Ok(ending),
            Some(ending) if signalled => {
                let is_orderly = !faulty && matches!(ending, Ending::Code(_));
                events
                    .recv_timeout(if is_orderly { LAST_OUTPUT } else { LAST_WORDS })
                    .unwrap_or(ProcessEvent::Die(ending))
            }
            _ => events.recv().map_err(io::Error::other)?,
        };
        match event {
            ProcessEvent::Exited => {
                let status = child.wait()?;
                ending = status
                    .signal()
                    .map(os::signal_name)
                    .map(Ending::Signal)
                    .or(status.code().map(Ending::Code));
            }
            ProcessEvent::Drained => drained = true,
            ProcessEvent::Signal { signal, to_group } => {
                let is_harmless = signals::HARMLESS.contains(&signal);
                signalled |= !is_harmless;
                match ending {
                    // A rule is pretending that the provider is still alive, and this signal ends the pretence.
                    Some(_) if faulty && !is_harmless && !to_group => {
                        return Ok(Ending::Signal(os::signal_name(signal)));
                    }
                    None if !to_group || has_left_our_group(child) => {
                        if let Some(signal) = Signal::from_named_raw(signal) {
                            let _ = rustix::process::kill_process(Pid::from_child(child), signal);
                        }
                    }
                    _ => {}
                }
            }
            ProcessEvent::Die(ending) => {
                child.kill()?;
                child.wait()?;
                return Ok(ending);
            }
        }
    }
}

/// Without `wrap`, the provider would have led the process group and could not have left it, so it still gets the
/// signal.
fn has_left_our_group(child: &Child) -> bool {
    let group = rustix::process::getpgrp();
    group == rustix::process::getpid()
        && rustix::process::getpgid(Some(Pid::from_child(child))).is_ok_and(|its| its != group)
}

fn watch_exit(child: &Child, output: Arc<PipeSource>, life: Sender<ProcessEvent>, exit: Sender<()>) {
    let pid = Pid::from_child(child);
    thread::spawn(move || {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = rustix::io::retry_on_intr(|| rustix::process::waitid(WaitId::Pid(pid), options));
        let _ = life.send(ProcessEvent::Exited);
        drop(exit);
        // A child of the provider may hold the pipe open for good.
        thread::sleep(LINGER);
        output.interrupt();
    });
}

fn watch_signals(relay: Arc<Relay>, witness: Option<Arc<Witness>>, life: Sender<ProcessEvent>) {
    thread::spawn(move || {
        loop {
            let signal = signals::next();
            let to_group = witness.as_ref().is_some_and(|witness| witness.saw(signal));
            if !signals::HARMLESS.contains(&signal) {
                relay.journal.event("signal", json!({ "signal": os::signal_name(signal) }));
            }
            if signal != libc::SIGTERM || relay.reach(Moment::Term) {
                let _ = life.send(ProcessEvent::Signal { signal, to_group });
            }
        }
    });
}
