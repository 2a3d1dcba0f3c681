//! Takes the steps of one plan with the host, against a stand-in, and gathers the evidence.

use std::io;
use std::time::Duration;

use super::check::{Ending, StopSignal};
use super::evidence::{Call, DaemonTrouble, Disturbance, Evidence};
use super::ground::{Flood, Ground, JOURNAL_SIZE_MAX, Line};
use super::plan::{Plan, Step, cue};
use super::process::{OUTPUT_SIZE_MAX, Role};
use super::protocol::Protocol;
use super::stand_in::Steering;
use super::target::HostUnderTest;
use crate::interposer::json_text::VALUES_MAX;

/// A wait looks less often the longer it has lasted.
const POLL_MIN: Duration = Duration::from_millis(2);
/// A cancel command may not return until the provider, which is waiting for us, has gone on.
const CANCEL_TIME: Duration = Duration::from_secs(2);
/// Once a host has been idle this long, it is taken to have finished reacting to the last thing that happened.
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
    /// This is the first, plain turn. The host may be one that always waits out its grace period.
    pub is_plain: bool,
    /// How long the processes that the host has left get to end.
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

pub(super) struct HostRun<'a> {
    host: &'a HostUnderTest,
    protocol: &'a Protocol,
    plan: &'a Plan,
    patience: Patience,
    ground: Box<dyn Ground>,
    steering: Steering,
    evidence: Evidence,
    /// The prompts that have not been waited for.
    open: Vec<usize>,
    /// Whether the daemon ought to be running.
    is_serving: bool,
}

impl<'a> HostRun<'a> {
    /// An error says why the host cannot be judged.
    pub fn run(
        ground: Box<dyn Ground>,
        host: &'a HostUnderTest,
        protocol: &'a Protocol,
        plan: &'a Plan,
        patience: Patience,
    ) -> Result<Evidence, String> {
        let (steering, evidence, open, is_serving) = Default::default();
        let mut run = Self { host, protocol, plan, patience, ground, steering, evidence, open, is_serving };
        let played = plan.steps.iter().try_for_each(|step| run.take(*step)).and_then(|()| run.wind_up());
        let simulation = run.ground.finish()?;
        match played {
            Ok(()) | Err(EarlyEnd::HostFailed) => {}
            Err(EarlyEnd::CannotTell(why)) => return Err(why),
            Err(EarlyEnd::Flood(limit)) => run.evidence.flood = Some(limit),
        }
        run.close_calls();
        let (daemon, lost) = (run.ground.result(Role::Daemon), run.ground.clock().lost);
        let (conversations, journal) = (run.ground.conversations(), run.ground.journal().to_vec());
        Ok(Evidence { daemon, conversations, journal, lost, simulation, ..run.evidence })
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
                self.ground.remove_from_homes(&self.protocol.sessions_in);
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
            self.ground.let_stalls_hold(true);
            // A prompt that races with the provider's death is a check of its own.
            if self.is_serving && previous.is_some_and(|previous| previous.may_cut_off_the_provider()) {
                self.arm(Vec::new())?;
                self.settle(READING_TIME)?;
            }
        }
        self.arm(ask.faults().map(|fault| fault.rule.clone()).collect())?;
        let start = self.ground.journal().len();
        if self.host.is_daemon() && !self.is_serving {
            self.start_daemon()?;
        }
        let placeholders = [("prompt", ask.prompt.clone()), ("session", self.session_of(at))];
        self.ground.start(Role::Client(at), Line::Words(&self.host.commands.client), &placeholders)?;
        let is_killed = [Step::AwaitCue(at), Step::StopHost(StopSignal::Kill)];
        // An earlier death would keep the turn from faults that it needs, or from being stored.
        let needs_its_turn =
            ask.remembered || ask.faults().any(|fault| !fault.optional) || !self.open.is_empty();
        if !needs_its_turn && self.plan.steps.windows(2).any(|steps| steps == is_killed) {
            self.ground.plan_crash(if self.host.is_daemon() { Role::Daemon } else { Role::Client(at) });
        }
        self.evidence.calls.push(Call { entries: start..start, ..Call::default() });
        self.open.push(at);
        Ok(())
    }

    fn session_of(&self, at: usize) -> String {
        self.plan.asks[at].session.as_deref().unwrap_or(USUAL_SESSION).to_owned()
    }

    fn arm(&mut self, rules: Vec<serde_json::Value>) -> Result<(), EarlyEnd> {
        self.steering.arm(&mut *self.ground, rules);
        self.wait(ARMING_TIME, |run| run.steering.is_armed(&*run.ground)).map(drop)
    }

    fn await_cue(&mut self, at: usize) -> Result<(), EarlyEnd> {
        // The host may keep this prompt waiting behind another.
        let settled = (self.open.len() > 1).then(|| self.ground.clock().idle + SETTLING_TIME);
        self.wait(self.patience.timeout, |run| {
            run.is_paused(at)
                || run.ground.has_stalled(&run.plan.asks[at].question)
                || run.have_ended(&[Role::Client(at)])
                || settled.is_some_and(|settled| run.ground.clock().idle >= settled)
        })?;
        self.settle(READING_TIME)
    }

    fn is_paused(&self, at: usize) -> bool {
        let name = cue(at);
        self.ground.journal().iter().any(|entry| entry.is("paused") && *entry.detail("name") == name)
    }

    /// Cancels the oldest open prompt, or else the session of the latest.
    fn cancel(&mut self) -> Result<(), EarlyEnd> {
        let at = self.open.first().copied().unwrap_or(self.evidence.calls.len() - 1);
        let Some(line) = &self.host.commands.cancel else { return Ok(()) };
        let pid = self.ground.pid(Role::Client(at));
        if pid.is_none() && line.contains("{pid}") {
            return Ok(());
        }
        let mut placeholders = vec![("session", self.session_of(at))];
        placeholders.extend(pid.map(|pid| ("pid", pid.to_string())));
        self.evidence.calls[at].disturbance = pid.map(|_| Disturbance::Cancelled);
        self.ground.start(Role::Cancel, Line::Shell(line), &placeholders)?;
        self.await_end(CANCEL_TIME, &[Role::Cancel])?;
        let ask = &self.plan.asks[at];
        let must_stop = ask.twists.iter().any(|twist| twist.outcome == Ending::Stopped);
        if self.is_paused(at) || !must_stop {
            self.settle(SETTLING_TIME)?;
            self.steering.release(&mut *self.ground, cue(at));
        }
        if must_stop {
            let limit = self.patience.timeout + self.patience.grace;
            self.evidence.calls[at].stopped =
                self.wait(limit, |run| run.ground.has_given_up(&ask.question))?;
        }
        Ok(())
    }

    fn stop_host(&mut self, signal: StopSignal) -> Result<(), EarlyEnd> {
        if !self.ground.take_early_crash() {
            self.notice_daemons_end()?;
        }
        let roles = if self.host.is_daemon() { vec![Role::Daemon] } else { self.open_roles() };

        roles.iter().for_each(|role| self.ground.signal(*role, signal));
        self.open.iter().for_each(|at| self.evidence.calls[*at].disturbance = Some(Disturbance::HostStopped));
        self.is_serving = false;
        // Providers that the host leaves behind keep their faults. Healed, they would exit, and hide the leak.
        self.ground.abandon_launches();
        let settled = self.ground.clock().idle + SETTLING_TIME;
        self.wait(self.patience.timeout, |run| run.ground.clock().idle >= settled || run.have_ended(&roles))?;
        // If the command was a launcher, what it started must get the signal before the turn is allowed to end.
        let signalled = self.signal_what_was_launched(&roles, signal, &[]);
        // A host may let its turns end before it does.
        self.let_turns_go_on();
        let limit = self.patience.timeout + self.patience.grace;
        if !(self.await_end(limit, &roles)?
            && self.stop_what_was_launched(&roles, signal, &signalled, limit)?)
            && self.host.is_daemon()
        {
            let why = "the daemon was still running long after TERM".to_owned();
            self.evidence.daemon_trouble = Some(DaemonTrouble::DidNotRestart(why));
            return Err(EarlyEnd::HostFailed);
        }
        Ok(())
    }

    /// A command that died of the signal may have been only a launcher, such as `npm start` or a script. The
    /// rest of its process group then gets the signal too, apart from the provider. Gives their pids.
    fn signal_what_was_launched(&self, roles: &[Role], signal: StopSignal, but: &[u32]) -> Vec<u32> {
        let rest = roles.iter().flat_map(|role| self.ground.left_by(*role));
        rest.filter(|pid| !but.contains(pid) && self.ground.signal_pid(*pid, signal)).collect()
    }

    /// The same, and says whether they have ended.
    fn stop_what_was_launched(
        &mut self,
        roles: &[Role],
        signal: StopSignal,
        but: &[u32],
        limit: Duration,
    ) -> Result<bool, EarlyEnd> {
        self.signal_what_was_launched(roles, signal, but);
        self.wait(limit, |run| roles.iter().all(|role| run.ground.left_by(*role).is_empty()))
    }

    fn kill_provider(&mut self) -> Result<(), EarlyEnd> {
        if self.ground.kill_launches() {
            self.settle(READING_TIME)?;
        }
        Ok(())
    }

    fn let_turns_go_on(&mut self) {
        self.open.iter().for_each(|at| self.steering.release(&mut *self.ground, cue(*at)));
        self.ground.let_stalls_hold(false);
    }

    fn finish(&mut self) -> Result<(), EarlyEnd> {
        self.let_turns_go_on();
        let is_stopping = self.open.iter().any(|at| self.evidence.calls[*at].disturbance.is_some());
        let (began, mut allowed) = (self.ground.clock().spent, self.patience.timeout);
        let mut in_time = self.await_end(allowed, &self.open_roles())?;
        if !in_time && (is_stopping || (self.patience.is_plain && self.ground.is_being_stopped())) {
            allowed += self.patience.grace;
            in_time = self.await_end(self.patience.grace, &self.open_roles())?;
        }
        for at in &self.open {
            let call = &mut self.evidence.calls[*at];
            (call.allowed, call.took) = (allowed, self.ground.clock().spent - began);
        }
        self.close_calls();
        self.notice_daemons_end()?;
        if in_time { Ok(()) } else { Err(EarlyEnd::HostFailed) }
    }

    fn close_calls(&mut self) {
        for at in std::mem::take(&mut self.open) {
            let call = &mut self.evidence.calls[at];
            call.run = self.ground.result(Role::Client(at)).unwrap_or_default();
            call.entries.end = self.ground.journal().len();
        }
    }

    /// A daemon that exits 0 may have left another to serve.
    fn notice_daemons_end(&mut self) -> Result<(), EarlyEnd> {
        if self.is_serving && self.ground.status(Role::Daemon).is_some_and(|status| !status.success()) {
            self.evidence.daemon_trouble = Some(DaemonTrouble::Ended);
            return Err(EarlyEnd::HostFailed);
        }
        Ok(())
    }

    fn wind_up(&mut self) -> Result<(), EarlyEnd> {
        self.evidence.providers_kept = if self.is_serving { self.ground.launches_in_use() } else { 0 };
        self.ground.signal(Role::Daemon, StopSignal::Term);
        // Even if leftover processes are allowed, a short wait lets the host's last output arrive.
        let patience = self.patience.leftovers.unwrap_or(READING_TIME);
        if self.patience.leftovers.is_some() {
            let limit = self.patience.timeout + self.patience.grace;
            self.await_end(limit, &[Role::Daemon])?;
            self.stop_what_was_launched(&[Role::Daemon], StopSignal::Term, &[], limit)?;
        }
        if !self.wait(patience, |run| run.ground.have_all_ended())? {
            self.evidence.leftovers = self.ground.leftovers();
        }
        Ok(())
    }

    fn start_daemon(&mut self) -> Result<(), EarlyEnd> {
        let (Some(serve), Some(ready)) = (&self.host.commands.serve, &self.host.commands.ready) else {
            return Ok(());
        };
        self.ground.start(Role::Daemon, Line::Shell(serve), &[])?;
        let (began, deadline) =
            (self.ground.clock().spent, self.ground.clock().spent + self.host.conditions.timeout);
        loop {
            // An early probe would only take processor time from the daemon.
            self.pause(((self.ground.clock().spent - began) / 4).clamp(READING_TIME / 5, READING_TIME))?;
            self.ground.start(Role::Ready, Line::Shell(ready), &[])?;
            self.await_end(deadline.saturating_sub(self.ground.clock().spent), &[Role::Ready])?;
            let why = match self.ground.status(Role::Daemon) {
                _ if self.ground.status(Role::Ready).is_some_and(|status| status.success()) => {
                    self.is_serving = true;
                    return Ok(());
                }
                Some(status) if !status.success() => format!("the --serve command ended with {status}"),
                _ if self.ground.clock().spent >= deadline => {
                    "the --ready command never succeeded".to_owned()
                }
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
        !roles.iter().any(|role| self.ground.pid(*role).is_some())
    }

    fn await_end(&mut self, limit: Duration, roles: &[Role]) -> Result<bool, EarlyEnd> {
        self.wait(limit, |run| run.have_ended(roles))
    }

    /// Waits until the host has slept for this long.
    fn settle(&mut self, time: Duration) -> Result<(), EarlyEnd> {
        let settled = self.ground.clock().idle + time;
        self.wait(self.patience.timeout, |run| run.ground.clock().idle >= settled).map(drop)
    }

    fn pause(&mut self, time: Duration) -> Result<(), EarlyEnd> {
        let end = self.ground.clock().elapsed() + time;
        self.wait(self.patience.timeout, |run| run.ground.clock().elapsed() >= end).map(drop)
    }

    /// Waits until `done`, for at most `limit` of the host's time. Says whether it was done.
    fn wait(&mut self, limit: Duration, done: impl Fn(&Self) -> bool) -> Result<bool, EarlyEnd> {
        let (began, deadline) = (self.ground.clock().elapsed(), self.ground.clock().spent + limit);
        loop {
            self.ground.look().map_err(EarlyEnd::CannotTell)?;
            self.ground.unimplemented().map_or(Ok(()), |words| Err(EarlyEnd::CannotTell(words)))?;
            self.enforce_limits()?;
            let (is_done, clock) = (done(self), self.ground.clock());
            if is_done || clock.spent >= deadline {
                return Ok(is_done);
            }
            let time = ((clock.elapsed() - began) / 10).min(deadline - clock.spent).max(POLL_MIN);
            self.ground.rest(time);
        }
    }

    fn enforce_limits(&self) -> Result<(), EarlyEnd> {
        let (flood, lost) = (self.ground.flood(), self.ground.clock().lost);
        Err(if let Some(Flood::Output) = flood {
            EarlyEnd::Flood(format!("the host printed more than {} MiB", OUTPUT_SIZE_MAX >> 20))
        } else if flood.is_some() {
            let size = JOURNAL_SIZE_MAX >> 20;
            EarlyEnd::Flood(format!("the host's exchange passed {size} MiB or {VALUES_MAX} JSON values"))
        } else if lost > 5 * self.patience.timeout + LOST_TIME_MAX {
            let seconds = lost.as_secs();
            EarlyEnd::CannotTell(format!("the machine is too busy: it kept the host waiting for {seconds}s"))
        } else {
            return Ok(());
        })
    }
}
