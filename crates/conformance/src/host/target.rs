//! The host that is being checked, and how to run it.

use super::catalog::Protocol;
use crate::options::Options;
use crate::profile::Profile;

/// The user's commands.
#[derive(clap::Args)]
pub struct Commands {
    /// A shell command that runs the host as a daemon, in the foreground. COMMAND is then its client
    #[arg(long, value_name = "COMMAND", requires = "ready")]
    pub(super) serve: Option<String>,
    /// A shell command that succeeds once the daemon is ready
    #[arg(long, value_name = "COMMAND", requires = "serve")]
    pub(super) ready: Option<String>,
    /// A shell command that cancels the running turn. {pid} is the process of COMMAND
    #[arg(long, value_name = "COMMAND")]
    pub(super) cancel: Option<String>,
    /// Runs one prompt, prints the reply and exits 0, or exits non-zero if the turn failed.
    /// {prompt}, {provider} and {check}, the check's id, are replaced in its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    pub(super) client: Vec<String>,
}

pub(super) struct HostUnderTest {
    pub protocol: Protocol,
    pub commands: Commands,
    pub profile: Profile,
    pub options: Options,
}
