//! Keeping third-party programs in: no network but loopback, and no process left behind.

#[cfg(target_os = "linux")]
mod namespace;

pub use sessim_world::os::descendants::{adopt_orphans, descendants, end_descendants, kill_descendants};

use sessim_harness::extend::Error;
use std::path::Path;
use std::process::{Command, Stdio};

/// The hidden command that tries to isolate itself, and says why if it cannot.
pub const PROBE_COMMAND: &str = "probe-isolation";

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
    pub fn probe() -> Self {
        let probe = std::env::current_exe()
            .and_then(|program| Command::new(program).arg(PROBE_COMMAND).stdin(Stdio::null()).output());
        match probe {
            Ok(output) if output.status.success() => Isolation::Namespace,
            Ok(output) if output.stderr.is_empty() => {
                Isolation::None(format!("the probe ended with {}", output.status))
            }
            Ok(output) => Isolation::None(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
            Err(error) => Isolation::None(error.to_string()),
        }
    }

    /// Probes, and warns or refuses if programs would see the network.
    pub fn arrange(required: bool) -> Result<Self, Error> {
        let isolation = Self::probe();
        let Isolation::None(reason) = &isolation else { return Ok(isolation) };
        let lack = format!("there is no network namespace ({reason})");
        if required {
            return Err(Error::CannotRun(format!("--require-isolation is set, but {lack}")));
        }
        super::warn(&format!(
            "{lack}, so the program can reach the network; --require-isolation makes this an error"
        ));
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
