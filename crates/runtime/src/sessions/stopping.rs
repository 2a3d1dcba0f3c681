//! Ends a provider and all that it started, and sees them gone.

use super::record::SPAWN_TOKEN;
use super::settings::Settings;
use crate::{Error, Result};
use sessim_world::World;
use sessim_world::process::{Process, Signal};
use std::io;
use std::time::Duration;

/// How long a KILL gets to take effect before it is sent again.
const PATIENCE: Duration = Duration::from_millis(250);

/// Start times are coarse, so a child may seem a little older than its parent.
const START_SLACK_MS: u64 = 2000;

/// TERM to the group, then KILL once its leader has exited or the grace has passed. Processes that
/// left the group, or whose leader is not known, are found by the token in their environment.
/// Every signal goes through a handle on one process, never to a bare pid.
pub(super) async fn stop(
    world: &World,
    settings: &Settings,
    leader: Option<&Process>,
    token: &str,
) -> Result<()> {
    let leader_only = world.planted("kill-leader-only");
    let signal = async |signal| match leader {
        Some(leader) if leader_only => leader.signal(signal).await,
        Some(leader) => leader.signal_group(signal).await,
        None => Ok(()),
    };
    // A signal that fails shows below, as a process that is still there.
    let _ = signal(Signal::Term).await;
    if let Some(leader) = leader
        && world.timeout(settings.stop_grace, leader.exited()).await.is_err()
    {
        world.mark("term-ignored");
    }
    let deadline = world.now() + settings.kill_timeout;
    loop {
        let pause = world.now() + PATIENCE;
        let _ = signal(Signal::Kill).await;
        let leader_left = match leader {
            Some(leader) => world.timeout_at(pause, leader.exited()).await.is_err().then(|| leader.clone()),
            None => None,
        };
        let since = leader.map_or(0, |leader| leader.id().started.saturating_sub(START_SLACK_MS));
        let found = if leader_only { Ok(Vec::new()) } else { carriers(world, token, since).await };
        let doubt = match found {
            Ok(mut left) => {
                left.extend(leader_left);
                let Some(first) = left.first() else { return Ok(()) };
                world.mark("process-outlived-group");
                kill_each(world, &left).await;
                format!("process {} is still running", first.id().pid)
            }
            Err(error) => {
                world.sleep_until(pause).await;
                format!("the processes cannot be scanned: {error}")
            }
        };
        if world.now() >= deadline {
            return Err(Error::new("stop-failed", doubt));
        }
    }
}

/// Whether reading a process's environment failed because it is a kernel thread, or is ending.
pub(crate) fn has_no_environment(error: &io::Error) -> bool {
    const ESRCH: i32 = 3;
    error.raw_os_error() == Some(ESRCH)
}

async fn kill_each(world: &World, processes: &[Process]) {
    for process in processes {
        let _ = process.signal(Signal::Kill).await;
    }
    let deadline = world.now() + PATIENCE;
    for process in processes {
        let _ = world.timeout_at(deadline, process.exited()).await;
    }
}

/// The processes started at or after `since` with this token in their environment.
async fn carriers(world: &World, token: &str, since: u64) -> io::Result<Vec<Process>> {
    let all = match world.processes().await {
        Err(error) if error.kind() == io::ErrorKind::Unsupported => Vec::new(),
        listed => listed?,
    };
    let mut found = Vec::new();
    for info in all.iter().filter(|info| info.id.started >= since && info.id != world.id()) {
        match world.process_env(info.id.pid, SPAWN_TOKEN).await {
            Ok(value) if value.as_deref() == Some(token) => found.extend(world.open_process(info.id)?),
            Ok(_) => {}
            // Other users' processes cannot be read, and are not ours.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied || has_no_environment(&error) => {}
            Err(_) if world.open_process(info.id)?.is_none() => {}
            Err(error) => return Err(error),
        }
    }
    Ok(found)
}
