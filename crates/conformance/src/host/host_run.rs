//! Takes the steps of one plan with the host, against a stand-in, and gathers the evidence.

use std::io;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, getpgid, kill_process};
use sessim_world::os::shortage;

use super::check::{Ending, StopSignal};
use super::clock::Clock;
use super::evidence::{Call, DaemonTrouble, Disturbance, Evidence, Leftover};
use super::plan::{Plan, Step, cue};
use super::process::{OUTPUT_SIZE_MAX, Processes, Role};
use super::protocol::Protocol;
use super::stand_in::{JOURNAL_SIZE_MAX, StandIn};
use super::target::HostUnderTest;
use crate::interposer::ORPHAN_COMMAND;
use crate::interposer::json_text::VALUES_MAX;
use crate::launch::descendants;
use crate::sandbox::Sandbox;

/// A wait looks less often the longer it has lasted.
const POLL_MIN: Duration = Duration::from_millis(2);
const POLL_MAX: Duration = Duration::from_millis(50);
/// A cancel command may not return until the provider, which is waiting for us, has gone on.
const CANCEL_TIME: Duration = Duration::from_secs(2);
/// A host that has slept this long has done what it will about the last thing that happened.
const SETTLING_TIME: Duration = Duration::from_millis(300);
/// The same, for news that only has to be read: a message, or the death of a provider.
const READING_TIME: Duration = Duration::from_millis(100);
/// A launch that has been stopped by a signal takes no instruction.
const ARMING_TIME: Duration = Duration::from_secs(1);
/// A run is given up once the machine has kept the host waiting this long, beyond five timeouts.
const LOST_TIME_MAX: Duration = Duration::from_secs(30);
/// What `{session}` is in a check that names none.
const USUAL_SESSION: &str = "chat-1";

/// How long to wait for the host.
#[derive(Clone, Copy)]
pub(super) struct Patience {
    /// For a command to end.
    pub timeout: Duration,
    /// On top of that, once the host has been told to stop something.
    pub grace: Duration,
    /// Nothing is known of the host yet, so it may be one that always waits out its grace.
    pub is_plain: bool,
    /// For what it has left to end.
    pub leftovers: Option<Duration>,
}

/// Why a run ended early.
enum EarlyEnd {
    Flood(String),
    /// The evidence has the cause.
    HostFailed,
    CannotTell(String),
}

impl From<io::Error> for EarlyEnd {
    fn from(error: io::Error) -> Self {
        Self::CannotTell(error.to_string())
    }
}

/// How the command line of a stand-in starts.
fn own_program() -> io::Result<String> {
    Ok(format!("{} ", std::env::current_exe()?.display()))
}

fn classify(command: &str, own_program: &str) -> Leftover {
    match command {
        _ if command.starts_with(own_program) => Leftover::Provider,
        _ if command == ORPHAN_COMMAND.join(" ") => Leftover::ProvidersChild,
        _ => Leftover::Other(command.to_owned()),
    }
}

pub(super) struct HostRun<'a> {
    host: &'a HostUnderTest,
    protocol: &'a Protocol,
    plan: &'a Plan,
    patience: Patience,
    sandbox: Sandbox,
    stand_in: StandIn,
    processes: Processes,
    clock: Clock,
    evidence: Evidence,
    /// The prompts that have not been waited for.
    open: Vec<usize>,
    /// Whether the daemon ought to be running.
    is_serving: bool,
    root: tempfile::TempDir,
}

impl<'a> HostRun<'a> {
    /// An error says why the host cannot be judged. What is left running is the caller's to end.
    pub fn run(
        host: &'a HostUnderTest,
        protocol: &'a Protocol,
        id: &str,
        plan: &'a Plan,
        patience: Patience,
    ) -> Result<Evidence, String> {
        let mut run = Self::prepare(host, protocol, id, plan, patience).map_err(|error| error.to_string())?;
        let played = plan.steps.iter().try_for_each(|step| run.take(*step)).and_then(|()| run.wind_up());
        // Now, while the run's files still take up their room.
        if let Some(cause) = shortage::of_room(run.root.path()) {
            return Err(cause);
        }
        match played {
            Ok(()) | Err(EarlyEnd::HostFailed) => {}
            Err(EarlyEnd::CannotTell(why)) => return Err(why),
            Err(EarlyEnd::Flood(limit)) => run.evidence.flood = Some(limit),
        }
        run.close_calls();
        let daemon = run.processes.result(Role::Daemon);
        let (conversations, journal) = (run.stand_in.conversations(), run.stand_in.journal.entries);
        Ok(Evidence { daemon, conversations, journal, lost: run.clock.lost, ..run.evidence })
    }

    fn prepare(
        host: &'a HostUnderTest,
        protocol: &'a Protocol,
        id: &str,
        plan: &'a Plan,
        patience: Patience,
    ) -> io::Result<Self> {
        let root = tempfile::tempdir()?;
        let mut sandbox =
            Sandbox::within(&root.path().canonicalize()?, &host.profile, &host.conditions.env, None)?;
        let stand_in =
            StandIn::install(&sandbox.home.with_file_name("bin"), &protocol.stand_in, &plan.script())?;
        let provider = stand_in.executable().display().to_string();
        sandbox.placeholders.extend([("check", id.to_owned()), ("provider", provider.clone())]);
        sandbox.set_variables(&host.profile, &host.conditions.env)?;
        let (folder, env) = (&stand_in.folder.0, &mut sandbox.env);
        env.entry("CODEX_PATH".into()).or_insert(folder.join("codex").display().to_string());
        env.insert("SESSIM_PROVIDER".into(), provider);
        env.entry("PATH".into()).or_default().insert_str(0, &format!("{}:", folder.display()));
        let (processes, evidence, open) = Default::default();
        let (clock, is_serving) = (Clock::start(), false);
        Ok(Self {
            host,
            protocol,
            plan,
            patience,
            sandbox,
            stand_in,
            processes,
            clock,
            evidence,
            open,
            is_serving,
            root,
        })
    }

    fn take(&mut self, step: Step) -> Result<(), EarlyEnd> {
        match step {
            Step::Send(at) => self.send(at),
            Step::AwaitCue(at) => self.await_cue(at),
            Step::Cancel => self.cancel(),
            Step::StopHost(signal) => self.stop_host(signal),
            Step::KillProvider => self.kill_provider(),
            Step::ForgetSessions => {
                self.kill_provider()?;
                self.stand_in.forget_sessions(&self.sandbox.home, &self.protocol.sessions_in);
                Ok(())
            }
            Step::Finish => self.finish(),
        }
    }

    fn send(&mut self, at: usize) -> Result<(), EarlyEnd> {
        let (ask, previous) = (&self.plan.asks[at], at.checked_sub(1).map(|before| &self.plan.asks[before]));
        // A second follow-up is for a host that refused the first.
        let has_succeeded = self.evidence.calls.last().is_some_and(|call| call.run.succeeded());
        if previous.is_some_and(|previous| previous.is_follow_up) && has_succeeded {
            return Ok(());
        }
        if self.open.is_empty() {
            self.stand_in.let_stalls_hold();
            // A prompt that races with the provider's death is a check of its own.
            if self.is_serving && previous.is_some_and(|previous| previous.may_cut_off_the_provider()) {
                self.arm(Vec::new())?;
                self.settle(READING_TIME)?;
            }
        }
        self.arm(ask.faults().map(|fault| fault.rule.clone()).collect())?;
        let start = self.stand_in.journal.entries.len();
        if self.host.is_daemon() && !self.is_serving {
            self.start_daemon()?;
        }
        let placeholders = [("prompt", ask.prompt.clone()), ("session", self.session_of(at))];
        self.processes
            .start(Role::Client(at), self.sandbox.command(&self.host.commands.client, &placeholders))?;
        self.evidence.calls.push(Call { entries: start..start, ..Call::default() });
        self.open.push(at);
        Ok(())
    }

    fn session_of(&self, at: usize) -> String {
        self.plan.asks[at].session.as_deref().unwrap_or(USUAL_SESSION).to_owned()
    }

    fn arm(&mut self, rules: Vec<serde_json::Value>) -> Result<(), EarlyEnd> {
        self.stand_in.arm(rules);
        self.wait(ARMING_TIME, |run| run.stand_in.is_armed()).map(drop)
    }

    fn await_cue(&mut self, at: usize) -> Result<(), EarlyEnd> {
        // The host may keep this prompt waiting behind another.
        let settled = (self.open.len() > 1).then(|| self.clock.idle + SETTLING_TIME);
        self.wait(self.patience.timeout, |run| {
            run.is_paused(at)
                || run.stand_in.has_stalled(&run.plan.asks[at].question)
                || !run.processes.is_running(Role::Client(at))
                || settled.is_some_and(|settled| run.clock.idle >= settled)
        })?;
        self.settle(READING_TIME)
    }

    fn is_paused(&self, at: usize) -> bool {
        let name = cue(at);
        self.stand_in.journal.entries.iter().any(|entry| entry.is("paused") && *entry.detail("name") == name)
    }

    /// Cancels the oldest open prompt, or else the session of the latest.
    fn cancel(&mut self) -> Result<(), EarlyEnd> {
        let at = self.open.first().copied().unwrap_or(self.evidence.calls.len() - 1);
        let Some(line) = &self.host.commands.cancel else { return Ok(()) };
        let pid = self.processes.pid(Role::Client(at));
        if pid.is_none() && line.contains("{pid}") {
            return Ok(());
        }
        let mut placeholders = vec![("session", self.session_of(at))];
        placeholders.extend(pid.map(|pid| ("pid", pid.as_raw_pid().to_string())));
        self.evidence.calls[at].disturbance = pid.map(|_| Disturbance::Cancelled);
        self.processes.start(Role::Cancel, self.sandbox.shell_command(line, &placeholders))?;
        self.await_end(CANCEL_TIME, &[Role::Cancel])?;
        let ask = &self.plan.asks[at];
        let must_stop = ask.twists.iter().any(|twist| twist.outcome == Ending::Stopped);
        if self.is_paused(at) || !must_stop {
            self.settle(SETTLING_TIME)?;
            self.stand_in.release(cue(at));
        }
        if must_stop {
            let limit = self.patience.timeout + self.patience.grace;
            self.evidence.calls[at].stopped =
                self.wait(limit, |run| run.stand_in.has_given_up(&ask.question))?;
        }
        Ok(())
    }

    fn stop_host(&mut self, signal: StopSignal) -> Result<(), EarlyEnd> {
        self.notice_daemons_end()?;
        let roles = if self.host.is_daemon() { vec![Role::Daemon] } else { self.open_roles() };
        let signal = if signal == StopSignal::Term { Signal::TERM } else { Signal::KILL };
        roles.iter().for_each(|role| self.processes.signal(*role, signal));
        self.open.iter().for_each(|at| self.evidence.calls[*at].disturbance = Some(Disturbance::HostStopped));
        self.is_serving = false;
        // What the host leaves keeps its faults, or it would end by itself.
        self.stand_in.abandon_launches();
        let settled = self.clock.idle + SETTLING_TIME;
        self.wait(self.patience.timeout, |run| run.clock.idle >= settled || run.have_ended(&roles))?;
        // A host may let its turns end before it does.
        self.let_turns_go_on();
        let limit = self.patience.timeout + self.patience.grace;
        if !(self.await_end(limit, &roles)? && self.stop_what_was_launched(&roles, signal, limit)?)
            && self.host.is_daemon()
        {
            let why = "the daemon was still running long after TERM".to_owned();
            self.evidence.daemon_trouble = Some(DaemonTrouble::DidNotRestart(why));
            return Err(EarlyEnd::HostFailed);
        }
        Ok(())
    }

    /// A command that died of the signal may have been only a launcher, such as `npm start` or a script. The
    /// rest of its process group then gets the signal too, apart from the provider. Says whether that has ended.
    fn stop_what_was_launched(
        &mut self,
        roles: &[Role],
        signal: Signal,
        limit: Duration,
    ) -> Result<bool, EarlyEnd> {
        let groups = Vec::from_iter(roles.iter().filter_map(|role| self.processes.group_if_killed(*role)));
        if groups.is_empty() {
            return Ok(true);
        }
        let own_program = own_program()?;
        let rest = || {
            let hosts = descendants()
                .into_iter()
                .filter(|it| matches!(classify(&it.command, &own_program), Leftover::Other(_)));
            let pids = hosts.filter_map(|process| Pid::from_raw(process.pid as i32));
            Vec::from_iter(pids.filter(|pid| getpgid(Some(*pid)).is_ok_and(|group| groups.contains(&group))))
        };
        rest().into_iter().for_each(|pid| _ = kill_process(pid, signal));
        self.wait(limit, |_| rest().is_empty())
    }

    fn kill_provider(&mut self) -> Result<(), EarlyEnd> {
        if self.stand_in.kill_launches() {
            self.settle(READING_TIME)?;
        }
        Ok(())
    }

    fn let_turns_go_on(&mut self) {
        self.open.iter().for_each(|at| self.stand_in.release(cue(*at)));
        self.stand_in.end_stalls();
    }

    fn finish(&mut self) -> Result<(), EarlyEnd> {
        self.let_turns_go_on();
        let is_stopping = self.open.iter().any(|at| self.evidence.calls[*at].disturbance.is_some());
        let (began, mut allowed) = (self.clock.spent, self.patience.timeout);
        let mut in_time = self.await_end(allowed, &self.open_roles())?;
        if !in_time && (is_stopping || (self.patience.is_plain && self.stand_in.is_being_stopped())) {
            allowed += self.patience.grace;
            in_time = self.await_end(self.patience.grace, &self.open_roles())?;
        }
        for at in &self.open {
            let call = &mut self.evidence.calls[*at];
            (call.allowed, call.took) = (allowed, self.clock.spent - began);
        }
        self.close_calls();
        self.notice_daemons_end()?;
        if in_time { Ok(()) } else { Err(EarlyEnd::HostFailed) }
    }

    fn close_calls(&mut self) {
        for at in std::mem::take(&mut self.open) {
            let call = &mut self.evidence.calls[at];
            call.run = self.processes.result(Role::Client(at)).unwrap_or_default();
            call.entries.end = self.stand_in.journal.entries.len();
        }
    }

    /// A daemon that exits 0 may have left another to serve.
    fn notice_daemons_end(&mut self) -> Result<(), EarlyEnd> {
        if self.is_serving && self.processes.status(Role::Daemon).is_some_and(|status| !status.success()) {
            self.evidence.daemon_trouble = Some(DaemonTrouble::Ended);
            return Err(EarlyEnd::HostFailed);
        }
        Ok(())
    }

    fn wind_up(&mut self) -> Result<(), EarlyEnd> {
        self.evidence.providers_kept = if self.is_serving { self.stand_in.launches_in_use() } else { 0 };
        self.processes.signal(Role::Daemon, Signal::TERM);
        // Even where leftovers do not count, the host's last words may still be on their way.
        let patience = self.patience.leftovers.unwrap_or(READING_TIME);
        if self.patience.leftovers.is_some() {
            let limit = self.patience.timeout + self.patience.grace;
            self.await_end(limit, &[Role::Daemon])?;
            self.stop_what_was_launched(&[Role::Daemon], Signal::TERM, limit)?;
        }
        if !self.wait(patience, |run| run.processes.have_all_ended())? {
            let own_program = own_program()?;
            self.evidence.leftovers =
                descendants().iter().map(|it| classify(&it.command, &own_program)).collect();
        }
        Ok(())
    }

    fn start_daemon(&mut self) -> Result<(), EarlyEnd> {
        let (Some(serve), Some(ready)) = (&self.host.commands.serve, &self.host.commands.ready) else {
            return Ok(());
        };
        self.processes.start(Role::Daemon, self.sandbox.shell_command(serve, &[]))?;
        let (began, deadline) = (self.clock.spent, self.clock.spent + self.host.conditions.timeout);
        loop {
            // An early probe would only take processor time from the daemon.
            self.pause(((self.clock.spent - began) / 4).clamp(READING_TIME / 5, READING_TIME))?;
            self.processes.start(Role::Ready, self.sandbox.shell_command(ready, &[]))?;
            self.await_end(deadline.saturating_sub(self.clock.spent), &[Role::Ready])?;
            let why = match self.processes.status(Role::Daemon) {
                _ if self.processes.status(Role::Ready).is_some_and(|status| status.success()) => {
                    self.is_serving = true;
                    return Ok(());
                }
                Some(status) if !status.success() => format!("the --serve command ended with {status}"),
                _ if self.clock.spent >= deadline => "the --ready command never succeeded".to_owned(),
                _ => continue,
            };
            let is_first = self.evidence.calls.is_empty();
            let trouble =
                if is_first { DaemonTrouble::DidNotStart(why) } else { DaemonTrouble::DidNotRestart(why) };
            self.evidence.daemon_trouble = Some(trouble);
            return Err(EarlyEnd::HostFailed);
        }
    }

    fn open_roles(&self) -> Vec<Role> {
        self.open.iter().copied().map(Role::Client).collect()
    }

    fn have_ended(&self, roles: &[Role]) -> bool {
        !roles.iter().any(|role| self.processes.is_running(*role))
    }

    fn await_end(&mut self, limit: Duration, roles: &[Role]) -> Result<bool, EarlyEnd> {
        self.wait(limit, |run| run.have_ended(roles))
    }

    /// Waits until the host has slept for this long.
    fn settle(&mut self, time: Duration) -> Result<(), EarlyEnd> {
        let settled = self.clock.idle + time;
        self.wait(self.patience.timeout, |run| run.clock.idle >= settled).map(drop)
    }

    fn pause(&mut self, time: Duration) -> Result<(), EarlyEnd> {
        let end = Instant::now() + time;
        self.wait(self.patience.timeout, |_| Instant::now() >= end).map(drop)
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
            self.stand_in.sleep((began.elapsed() / 10).clamp(POLL_MIN, POLL_MAX));
        }
    }

    fn enforce_limits(&self) -> Result<(), EarlyEnd> {
        Err(if self.processes.is_flooded() {
            EarlyEnd::Flood(format!("the host printed more than {} MiB", OUTPUT_SIZE_MAX >> 20))
        } else if self.stand_in.is_flooded() {
            let size = JOURNAL_SIZE_MAX >> 20;
            EarlyEnd::Flood(format!("the host's exchange passed {size} MiB or {VALUES_MAX} JSON values"))
        } else if self.clock.lost > 5 * self.patience.timeout + LOST_TIME_MAX {
            let seconds = self.clock.lost.as_secs();
            EarlyEnd::CannotTell(format!("the machine is too busy: it kept the host waiting for {seconds}s"))
        } else {
            return Ok(());
        })
    }
}
