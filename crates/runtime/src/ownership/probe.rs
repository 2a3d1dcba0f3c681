//! What the process table can show about an owner.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use sessim_world::process::{ProcessId, ProcessInfo, Signal};
use sessim_world::pty::PtyInfo;

use super::Ownership;
use super::lease::{Identity, Lease};
use super::panes::Terminal;
use crate::birth::{Birth, Origin};
use crate::sessions::{SPAWN_TOKEN, has_no_environment};
use crate::{Error, Result, fail};

const AGENT: &str = "codex";
pub(super) const PROCESS_POLL: Duration = Duration::from_millis(50);

/// Whether a lease's process runs.
#[derive(Debug, PartialEq)]
pub(super) enum Probe {
    Alive,
    Dead,
    /// With the reason.
    Unknown(String),
}

impl Ownership {
    /// Probes the recorded process or, if there is none, scans for one that has the lease's token.
    pub(super) async fn probe(&self, lease: &Lease) -> Probe {
        match lease.identity() {
            Some(identity) => {
                let probe = self.probe_identity(identity, lease.is_adopted()).await;
                // If its release failed, the pid may since have gone to a process that passes for it.
                let (mut found_dead, owner) =
                    (self.found_dead.borrow_mut(), (lease.fence, identity.process()));
                if probe == Probe::Dead {
                    found_dead.insert(lease.session.clone(), owner);
                }
                if found_dead.get(&lease.session) == Some(&owner) { Probe::Dead } else { probe }
            }
            None => match self.token_scan(lease).await {
                Ok(None) => Probe::Dead,
                Ok(Some(pid)) => Probe::Unknown(format!(
                    "process {pid} carries the reservation's token but was never recorded"
                )),
                Err(error) => Probe::Unknown(format!(
                    "the processes cannot be scanned for the reservation's token: {error}"
                )),
            },
        }
    }

    async fn probe_identity(&self, identity: &Identity, adopted: bool) -> Probe {
        let pid = identity.pid;
        let tolerance =
            match identity.birth.as_ref().zip(self.boot.as_ref()).map(|(birth, now)| birth.origin(now)) {
                Some(Origin::ThisBoot) => 0,
                Some(Origin::EarlierBoot) => return Probe::Dead,
                Some(Origin::OtherMachine) => {
                    return Probe::Unknown(format!(
                        "process {pid} is on another machine, {}",
                        identity.hostname
                    ));
                }
                None => self.settings.start_tolerance.as_millis() as u64,
            };
        let same_start = match self.world.process(pid).await {
            Ok(None) => return Probe::Dead,
            Ok(Some(_)) if self.world.planted("probe-trusts-pid") => return Probe::Alive,
            Ok(Some(found)) => Some(found.id.started.abs_diff(identity.started) <= tolerance),
            Err(_) => None,
        };
        // An adopted process never had this token, though it may have inherited an older one.
        let token =
            if adopted { None } else { self.world.process_env(pid, SPAWN_TOKEN).await.ok().flatten() };
        match (token.map(|token| token == identity.token), same_start) {
            (Some(true), Some(false)) => {
                Probe::Unknown(format!("process {pid} has the owner's token but not its start time"))
            }
            (Some(false), _) | (_, Some(false)) => {
                self.world.mark("probe-found-pid-reused");
                Probe::Dead
            }
            (Some(true), _) | (_, Some(true)) => Probe::Alive,
            (None, None) => match self.world.processes().await {
                Ok(all) if all.iter().all(|process| process.id.pid != pid) => Probe::Dead,
                _ => Probe::Unknown(format!(
                    "neither the start time nor the token of process {pid} can be read"
                )),
            },
        }
    }

    /// The pid of a process that carries the lease's token.
    async fn token_scan(&self, lease: &Lease) -> io::Result<Option<u32>> {
        // Start times do not follow a clock that was set forward while this runtime ran.
        let (began, began_ms) = self.began;
        let gained =
            self.world.unix_ms().saturating_sub(began_ms + (self.world.now() - began).as_millis() as u64);
        let earliest =
            lease.reserved_at.saturating_sub(gained + self.settings.start_tolerance.as_millis() as u64);
        for process in self.world.processes().await? {
            match self.world.process_env(process.id.pid, SPAWN_TOKEN).await {
                Ok(token) if token.as_ref() == Some(&lease.token) => return Ok(Some(process.id.pid)),
                Ok(_) => {}
                // Another user's process is not one that this runtime launched.
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied && process.name != AGENT => {}
                // Age excuses only a process that cannot be read, since the clock may have been set.
                Err(error) if has_no_environment(&error) || process.id.started < earliest => {}
                Err(_) if self.world.open_process(process.id)?.is_none() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    /// Whether exactly this process is known to be gone.
    pub(super) fn has_exited(&self, identity: &Identity) -> bool {
        matches!(self.world.open_process(identity.process()), Ok(None))
    }

    pub(super) fn identity(&self, process: ProcessId, token: &str) -> Identity {
        Identity {
            hostname: self.world.host_name(),
            pid: process.pid,
            started: process.started,
            token: token.to_owned(),
            birth: self.boot.as_ref().map(|boot| Birth::of(process, boot)),
        }
    }

    /// Gives a living owner that is known only by its start time an identity that names it exactly.
    pub(super) async fn pin_down(&self, lease: Lease) -> Result<Lease> {
        let vague = lease.identity().filter(|identity| identity.birth.is_none() && self.boot.is_some());
        let Some(vague) = vague else { return Ok(lease) };
        let tolerance = self.settings.start_tolerance.as_millis() as u64;
        match self.world.process(vague.pid).await {
            Ok(Some(found)) if found.id.started.abs_diff(vague.started) <= tolerance => {
                let (exact, place) = (self.identity(found.id, &vague.token), lease.place().cloned());
                self.update(&lease.grant(), |lease| lease.identify(exact, place)).await
            }
            _ => Ok(lease),
        }
    }

    /// Waits for the pane to hold exactly one best candidate for its Codex process.
    pub(super) async fn read_identity(&self, terminal: &Terminal) -> Result<ProcessId> {
        let deadline = self.world.now() + self.settings.identity_timeout;
        loop {
            let why = match self.agent_in(terminal).await {
                Ok(Some(process)) => {
                    // What was pasted for another process has gone with it.
                    if terminal.agent.replace(Some(process)).is_some_and(|last| last != process) {
                        terminal.status_unsent.set(false);
                    }
                    return Ok(process);
                }
                Ok(None) => "there is none, or two rank equally".to_owned(),
                Err(error) => error.to_string(),
            };
            if self.world.now() >= deadline || !terminal.connected() {
                return fail!("no-agent-process", "found no Codex process on pty {}: {why}", terminal.id);
            }
            self.world.sleep_until(deadline.min(self.world.now() + PROCESS_POLL)).await;
        }
    }

    pub(super) async fn agent_in(&self, terminal: &Terminal) -> io::Result<Option<ProcessId>> {
        let processes = self.world.processes().await?;
        Ok(best_agent(&processes, &terminal.pty.info()?))
    }

    /// Stops exactly this process, and returns only once it is seen to be gone.
    pub(super) async fn stop_process(&self, identity: &Identity) -> Result<()> {
        let failed = |why: String| {
            Error::new("stop-failed", format!("process {} was not seen to exit: {why}", identity.pid))
        };
        let Some(process) =
            self.world.open_process(identity.process()).map_err(|error| failed(error.to_string()))?
        else {
            return Ok(());
        };
        let stop = async {
            // Whether a signal arrived does not matter. Only the exit does.
            let _ = process.signal(Signal::Term).await;
            if self.world.timeout(self.settings.kill_after, process.exited()).await.is_err() {
                let _ = process.signal(Signal::Kill).await;
            }
            process.exited().await
        };
        let limit = self.settings.stop_timeout;
        self.world
            .timeout(limit, stop)
            .await
            .map(drop)
            .map_err(|_| failed(format!("it still runs after {limit:?}")))
    }
}

/// The Codex process under a pty's root: foreground first, then shallowest. A tie is none.
fn best_agent(processes: &[ProcessInfo], pty: &PtyInfo) -> Option<ProcessId> {
    let by_pid: BTreeMap<u32, &ProcessInfo> =
        processes.iter().map(|process| (process.id.pid, process)).collect();
    let depth = |process| {
        let ancestors =
            std::iter::successors(Some(process), |child: &&ProcessInfo| by_pid.get(&child.parent).copied());
        ancestors.take(processes.len()).position(|ancestor| ancestor.id == pty.root)
    };
    // The full-screen TUI starts `codex app-server` helpers, which outlive it.
    let agents = processes
        .iter()
        .filter(|process| process.name == AGENT && !process.args.iter().any(|arg| arg == "app-server"));
    let mut ranked: Vec<_> = agents
        .filter_map(|process| Some(((pty.foreground != Some(process.group), depth(process)?), process.id)))
        .collect();
    ranked.sort();
    match ranked[..] {
        [(first, _), (second, _), ..] if first == second => None,
        [(_, best), ..] => Some(best),
        [] => None,
    }
}
