//! Keeping third-party programs in: no network but loopback, and no process left behind.

#[cfg(target_os = "linux")]
mod namespace;

pub use sessim_world::os::descendants::{adopt_orphans, descendants, end_descendants, kill_descendants};

use sessim_harness::extend::Error;
use sessim_world::os::shortage;
use std::io;
use std::path::Path;
use std::process::Stdio;

/// The hidden command that tries to isolate itself, and says why if it cannot.
pub const PROBE_COMMAND: &str = "probe-isolation";

const HOW_TO_ALLOW: &str = "\
To allow namespaces:
  on Ubuntu 24.04 and GitHub's runners: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
  on other Linux systems: sudo sysctl -w user.max_user_namespaces=10000
  in Docker: --security-opt seccomp=unconfined
To go on without them, and let the program reach the network: --require-isolation=false";

/// The default of `--require-isolation`. Only one exact value of one variable turns it off.
pub(crate) fn is_required_by_default() -> bool {
    std::env::var_os("SESSIM_REQUIRE_ISOLATION").is_none_or(|value| value != "false")
}

/// What stands between a third-party program and the network.
#[derive(Clone, Debug, PartialEq)]
pub enum Isolation {
    /// A network namespace with loopback alone.
    Namespace,
    /// Nothing, for this reason.
    None(String),
}

impl Isolation {
    /// Tries it in another process, since an attempt that half succeeds cannot be undone.
    fn probe() -> io::Result<Self> {
        let output = crate::own_command::command()?.arg(PROBE_COMMAND).stdin(Stdio::null()).output()?;
        Ok(match String::from_utf8_lossy(&output.stderr).trim() {
            _ if output.status.success() => Isolation::Namespace,
            "" => Isolation::None(format!("the probe ended with {}", output.status)),
            reason => Isolation::None(reason.to_owned()),
        })
    }

    /// Probes, and refuses or warns if programs would see the network.
    pub fn arrange(required: bool) -> Result<Self, Error> {
        shortage::prepare_process();
        let isolation = Self::probe().map_err(|error| {
            let cause = shortage::describe(&error).unwrap_or_else(|| error.to_string());
            Error::CannotRun(format!("cannot start a process: {cause}"))
        })?;
        let Isolation::None(reason) = &isolation else { return Ok(isolation) };
        let lack = format!("there is no network namespace ({reason})");
        if required {
            return Err(Error::CannotRun(format!("{lack}, so the program was not started\n{HOW_TO_ALLOW}")));
        }
        super::warn(&format!("{lack}, so the program can reach the network"));
        Ok(isolation)
    }

    /// Its name in reports.
    pub fn name(&self) -> &'static str {
        match self {
            Isolation::Namespace => "namespace",
            Isolation::None(_) => "none",
        }
    }
}

/// Moves this process, which must have one thread, to a network namespace with loopback alone.
pub fn isolate() -> Result<(), String> {
    #[cfg(target_os = "linux")]
    return namespace::enter();
    #[cfg(not(target_os = "linux"))]
    Err("only Linux has them".to_owned())
}

/// The absolute path of `program`, as a shell in our directory finds it with this `PATH`.
pub(crate) fn locate(program: &str, path: &str) -> String {
    let on_path =
        || path.split(':').map(|folder| Path::new(folder).join(program)).find(|file| file.is_file());
    let file = if program.contains('/') { Some(program.into()) } else { on_path() };
    file.and_then(|file| std::path::absolute(file).ok())
        .map_or_else(|| program.to_owned(), |file| file.display().to_string())
}
