//! One of the user's commands, with its output in files so that it can never block on us.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal};

/// A command that prints more than this is killed.
pub(super) const OUTPUT_SIZE_MAX: u64 = 32 << 20;

pub(super) struct Process {
    child: Child,
    output: [File; 2],
}

/// What a command did.
pub(super) struct Finished {
    /// `None` if it was still running at its deadline.
    pub status: Option<ExitStatus>,
    pub flooded: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Process {
    pub fn start(mut command: Command) -> io::Result<Self> {
        let output = [tempfile::tempfile()?, tempfile::tempfile()?];
        command.stdin(Stdio::null()).stdout(output[0].try_clone()?).stderr(output[1].try_clone()?);
        // In a group of its own, a host that signals its whole group does not hit us.
        let child = command.process_group(0).spawn().map_err(|error| {
            io::Error::new(
                error.kind(),
                format!("cannot start `{}`: {error}", command.get_program().display()),
            )
        })?;
        Ok(Self { child, output })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Also enforces the limit on output, so call it often.
    pub fn has_ended(&mut self) -> bool {
        if self.is_flooding() {
            let _ = self.child.kill();
        }
        !matches!(self.child.try_wait(), Ok(None))
    }

    pub fn signal(&mut self, signal: Signal) {
        if !self.has_ended() {
            let _ = rustix::process::kill_process(Pid::from_child(&self.child), signal);
        }
    }

    fn is_flooding(&self) -> bool {
        self.output.iter().any(|file| file.metadata().is_ok_and(|file| file.len() > OUTPUT_SIZE_MAX))
    }

    pub fn result(&mut self) -> Finished {
        let [stdout, stderr] = self.output.each_ref().map(|file| {
            let mut bytes =
                vec![0; file.metadata().map_or(0, |file| file.len().min(OUTPUT_SIZE_MAX)) as usize];
            let _ = file.read_exact_at(&mut bytes, 0);
            String::from_utf8_lossy(&bytes).into_owned()
        });
        Finished { status: self.child.try_wait().ok().flatten(), flooded: self.is_flooding(), stdout, stderr }
    }
}
