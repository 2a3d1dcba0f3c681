//! Runs the host once, against a stand-in that plays one check, and gathers the evidence.

use super::evidence::{Evidence, Leftover};
use super::target::HostUnderTest;
use crate::interposer::ORPHAN_COMMAND;
use std::io;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::catalog::{Check, Ending, Intervention, LATER_PROMPT, PROMPT};
use super::clock::Clock;
use super::process::{OUTPUT_SIZE_MAX, Processes, Role};
use super::quoting::quote_stderr;
use super::stand_in::{JOURNAL_SIZE_MAX, StandIn};
use crate::interposer::journal::Entry;
use crate::interposer::json_text::VALUES_MAX;
use crate::launch::descendants;
use crate::sandbox::Sandbox;
use sessim_wire::pattern::matches;
use sessim_world::os::shortage;

/// A wait looks less often the longer it has lasted.
const POLL_MIN: Duration = Duration::from_millis(4);
const POLL_MAX: Duration = Duration::from_millis(50);
/// A cancel command may not return until the provider, which is waiting for us, has gone on.
const CANCEL_TIME: Duration = Duration::from_secs(2);
/// A host that has slept this long has done what it will about the last thing that happened.
const SETTLING_TIME: Duration = Duration::from_millis(300);
/// A run is given up once the machine has kept the host waiting this long, beyond five timeouts.
const LOST_TIME_MAX: Duration = Duration::from_secs(30);

/// Why a run ended early.
enum EarlyEnd {
    Flood(String),
    CannotTell(String),
}

impl From<io::Error> for EarlyEnd {
    fn from(error: io::Error) -> Self {
        Self::CannotTell(error.to_string())
    }
}

pub(super) struct HostRun<'a> {
    host: &'a HostUnderTest,
    check: &'a Check,
    sandbox: Sandbox,
    stand_in: StandIn,
    processes: Processes,
    clock: Clock,
    timeout: Duration,
    root: tempfile::TempDir,
}

impl<'a> HostRun<'a> {
    /// An error says why the host cannot be judged. What is left running is the caller's to end.
    pub fn run(
        host: &'a HostUnderTest,
        check: &'a Check,
        judges_leftovers: bool,
    ) -> Result<Evidence, String> {
        let mut run = Self::prepare(host, check).map_err(|error| error.to_string())?;
        let mut evidence = Evidence::default();
        let played = run.play(&mut evidence, judges_leftovers);
        // Now, while the run's files still take up their room.
        if let Some(cause) = shortage::of_room(run.root.path()) {
            return Err(cause);
        }
        match played {
            Ok(()) => {}
            Err(EarlyEnd::CannotTell(why)) => return Err(why),
            Err(EarlyEnd::Flood(limit)) => {
                evidence.flood = Some(limit);
                evidence.journal.append(&mut run.stand_in.journal.entries);
            }
        }
        Ok(Evidence { lost: run.clock.lost, ..evidence })
    }

    fn prepare(host: &'a HostUnderTest, check: &'a Check) -> io::Result<Self> {
        let root = tempfile::tempdir()?;
        let mut sandbox =
            Sandbox::within(&root.path().canonicalize()?, &host.profile, &host.options.env, None)?;
        let stand_in = StandIn::install(&sandbox.home.with_file_name("bin"), &host.protocol.stand_in)?;
        stand_in.set_script(&check.script(true))?;
        let provider = stand_in.executable().display().to_string();
        sandbox.placeholders.extend([("check", check.id.clone()), ("provider", provider.clone())]);
        sandbox.set_variables(&host.profile, &host.options.env)?;
        let (folder, env) = (&stand_in.folder.0, &mut sandbox.env);
        env.entry("CODEX_PATH".into()).or_insert(folder.join("codex").display().to_string());
        env.insert("SESSIM_PROVIDER".into(), provider);
        env.entry("PATH".into()).or_default().insert_str(0, &format!("{}:", folder.display()));
        let (processes, clock, timeout) = (Processes::default(), Clock::start(), host.options.timeout);
        Ok(Self { host, check, sandbox, stand_in, processes, clock, timeout, root })
    }

    fn play(&mut self, evidence: &mut Evidence, judges_leftovers: bool) -> Result<(), EarlyEnd> {
        self.start_daemon()?;
        self.start_client(Role::Client, PROMPT)?;
        if let Some(intervention) = self.check.then {
            self.wait(self.timeout, |run| run.cue().is_some() || !run.processes.is_running(Role::Client))?;
            if self.cue().is_some() {
                self.intervene(intervention)?;
            }
        }
        let in_time = self.await_end(self.timeout, &[Role::Client, Role::Queued])?;
        evidence.client = self.processes.result(Role::Client).unwrap_or_default();
        evidence.queued = self.processes.result(Role::Queued);
        evidence.stopped =
            self.check.outcome == Ending::Stopped && in_time && self.wait(self.timeout, Self::is_stopped)?;

        let is_serving =
            self.host.commands.serve.is_some() && self.check.then != Some(Intervention::Terminate);
        let asks_again = is_serving && in_time;
        if asks_again {
            evidence.journal.append(&mut self.stand_in.journal.entries);
            self.stand_in.set_script(&self.check.script(false))?;
            // A killed daemon's provider keeps its faults, or it would leave by itself.
            if self.check.then != Some(Intervention::Restart) {
                self.stand_in.heal();
            }
            self.start_client(Role::Later, LATER_PROMPT)?;
            self.await_end(self.timeout, &[Role::Later])?;
            evidence.later = self.processes.result(Role::Later);
        }
        self.processes.signal(Role::Daemon, Signal::TERM);
        // Even where leftovers do not count, the host's last words may still be on their way.
        let patience = if in_time && judges_leftovers { self.timeout } else { SETTLING_TIME };
        if !self.wait(patience, |run| run.processes.have_all_ended())? {
            let own_program = format!("{} ", std::env::current_exe()?.display());
            let classify = |command: String| match command {
                _ if command.starts_with(&own_program) => Leftover::Provider,
                _ if command == ORPHAN_COMMAND.join(" ") => Leftover::ProvidersChild,
                _ => Leftover::Other(command),
            };
            evidence.leftovers = descendants().into_iter().map(|process| classify(process.command)).collect();
        }
        evidence.daemon = self.processes.result(Role::Daemon);
        if !asks_again {
            evidence.journal.append(&mut self.stand_in.journal.entries);
        }
        Ok(())
    }

    fn intervene(&mut self, intervention: Intervention) -> Result<(), EarlyEnd> {
        let commands = &self.host.commands;
        match intervention {
            Intervention::Terminate => {
                let host = if commands.serve.is_some() { Role::Daemon } else { Role::Client };
                self.processes.signal(host, Signal::TERM);
            }
            Intervention::Prompt => {
                self.stand_in.set_script(&self.check.script(false))?;
                self.start_client(Role::Queued, LATER_PROMPT)?;
            }
            Intervention::Restart => {
                self.processes.signal(Role::Daemon, Signal::KILL);
                self.await_end(self.timeout, &[Role::Daemon])?;
                self.stand_in.set_script(&self.check.script(false))?;
                self.start_daemon()?;
            }
            Intervention::Cancel => {
                if let (Some(cancel), Some(pid)) = (&commands.cancel, self.processes.pid(Role::Client)) {
                    self.start_shell(Role::Cancel, cancel, &[("pid", pid.as_raw_pid().to_string())])?;
                    self.await_end(CANCEL_TIME, &[Role::Cancel])?;
                }
            }
        }
        let settled = self.clock.idle + SETTLING_TIME;
        self.wait(self.timeout, |run| run.clock.idle >= settled)?;
        self.stand_in.release_cue();
        Ok(())
    }

    /// Where the provider paused for the intervention.
    fn cue(&self) -> Option<&Entry> {
        self.stand_in.journal.entries.iter().find(|entry| entry.is("paused"))
    }

    fn is_stopped(&self) -> bool {
        let (journal, cancel) = (&self.stand_in.journal.entries, self.host.protocol.words.get("cancel"));
        let cued_launch = self.cue().map(|entry| entry.launch);
        let launch = journal.iter().find(|entry| entry.is("launch") && Some(entry.launch) == cued_launch);
        let is_alive =
            |launch: &Entry| descendants().iter().any(|process| *launch.detail("pid") == process.pid);
        cancel.is_some_and(|cancel| journal.iter().any(|entry| matches(cancel, &entry.json)))
            || !launch.is_some_and(is_alive)
    }

    fn start_client(&mut self, role: Role, prompt: &str) -> io::Result<()> {
        self.processes
            .start(role, self.sandbox.command(&self.host.commands.client, &[("prompt", prompt.into())]))
    }

    fn start_shell(&mut self, role: Role, line: &str, placeholders: &[(&str, String)]) -> io::Result<()> {
        self.processes.start(role, self.sandbox.shell_command(line, placeholders))
    }

    fn start_daemon(&mut self) -> Result<(), EarlyEnd> {
        let (Some(serve), Some(ready)) = (&self.host.commands.serve, &self.host.commands.ready) else {
            return Ok(());
        };
        self.start_shell(Role::Daemon, serve, &[])?;
        let deadline = self.clock.spent + self.timeout;
        loop {
            self.start_shell(Role::Ready, ready, &[])?;
            self.await_end(deadline.saturating_sub(self.clock.spent), &[Role::Ready])?;
            let [probe, daemon] =
                [Role::Ready, Role::Daemon].map(|role| self.processes.result(role).unwrap_or_default());
            let trouble = match daemon.status {
                _ if probe.status.is_some_and(|status| status.success()) => return Ok(()),
                Some(status) if !status.success() => format!("the --serve command ended with {status}"),
                _ if self.clock.spent >= deadline => "the --ready command never succeeded".to_owned(),
                _ => {
                    self.wait(POLL_MAX, |_| false)?;
                    continue;
                }
            };
            return Err(EarlyEnd::CannotTell(format!("{trouble}{}", quote_stderr(&daemon))));
        }
    }

    fn await_end(&mut self, limit: Duration, roles: &[Role]) -> Result<bool, EarlyEnd> {
        self.wait(limit, |run| !roles.iter().any(|role| run.processes.is_running(*role)))
    }

    /// Waits until `done`, for at most `limit` of the host's time. Says whether it was done.
    fn wait(&mut self, limit: Duration, done: impl Fn(&Self) -> bool) -> Result<bool, EarlyEnd> {
        let (began, deadline) = (Instant::now(), self.clock.spent + limit);
        loop {
            self.clock.advance();
            // In this order, the journal holds all that a process wrote before it ended.
            self.processes.reap();
            self.stand_in.attend();
            self.enforce_limits()?;
            let is_done = done(self);
            if is_done || self.clock.spent >= deadline {
                return Ok(is_done);
            }
            std::thread::sleep((began.elapsed() / 10).clamp(POLL_MIN, POLL_MAX));
        }
    }

    fn enforce_limits(&self) -> Result<(), EarlyEnd> {
        Err(if self.processes.is_flooded() {
            EarlyEnd::Flood(format!("the host printed more than {} MiB", OUTPUT_SIZE_MAX >> 20))
        } else if self.stand_in.journal.is_flooded() {
            let size = JOURNAL_SIZE_MAX >> 20;
            EarlyEnd::Flood(format!("the host's exchange passed {size} MiB or {VALUES_MAX} JSON values"))
        } else if self.clock.lost > 5 * self.timeout + LOST_TIME_MAX {
            let seconds = self.clock.lost.as_secs();
            EarlyEnd::CannotTell(format!("the machine is too busy: it kept the host waiting for {seconds}s"))
        } else {
            return Ok(());
        })
    }
}
