//! The user's running commands, with their output in files so that they never block on us, unless a check wants a pipe.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::unix::fs::FileExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, WaitOptions};
use sessim_world::os::descendants::behind_shell;
use sessim_world::os::shortage;

/// The most that a command may print on stdout, and on stderr.
pub(super) const OUTPUT_SIZE_MAX: u64 = 32 << 20;

const PIPE_SIZE: u64 = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Daemon,
    Ready,
    /// Of the prompt with this place in the plan.
    Client(usize),
    Cancel,
}

/// What a command did.
#[derive(Default)]
pub(super) struct Finished {
    /// `None` if it was still running.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }
}

struct Process {
    pid: Pid,
    /// As the process table shows it.
    command_line: String,
    status: Option<ExitStatus>,
    output: [File; 2],
    /// Its stdout, from which the first file is filled.
    pipe: Option<PipeReader>,
}

impl Process {
    /// Takes one pipeful, as a slow reader would, or all that is left once it has ended.
    fn read_pipe(&mut self) {
        let size = if self.status.is_some() { OUTPUT_SIZE_MAX } else { PIPE_SIZE };
        if let Some(pipe) = &self.pipe {
            // It ends with `WouldBlock` when the pipe is empty.
            let _ = io::copy(&mut pipe.take(size), &mut &self.output[0]);
        }
    }
}

/// The latest command in each role.
#[derive(Default)]
pub(super) struct Processes {
    started: BTreeMap<Role, Process>,
    has_children: bool,
    pub has_piped_clients: bool,
}

impl Processes {
    pub fn start(&mut self, role: Role, mut command: Command) -> io::Result<()> {
        let output = [tempfile::tempfile()?, tempfile::tempfile()?];
        command.stdin(Stdio::null()).stdout(output[0].try_clone()?).stderr(output[1].try_clone()?);
        let mut pipe = None;
        if self.has_piped_clients && matches!(role, Role::Client(_)) {
            let (reader, writer) = io::pipe()?;
            rustix::io::ioctl_fionbio(&reader, true)?;
            command.stdout(writer);
            pipe = Some(reader);
        }
        // In a group of its own, a host that signals its whole group does not hit us.
        let child = command.process_group(0).spawn().map_err(|error| {
            let cause = shortage::describe(&error).unwrap_or_else(|| error.to_string());
            io::Error::other(format!("cannot start `{}`: {cause}", command.get_program().display()))
        })?;
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let command_line = Vec::from_iter(words.map(OsStr::to_string_lossy)).join(" ");
        self.started
            .insert(role, Process { pid: Pid::from_child(&child), command_line, status: None, output, pipe });
        Ok(())
    }

    /// Reaps adopted orphans too, as init would: to a host that waits for a pid to go, a zombie is alive.
    pub fn reap(&mut self) {
        self.has_children = loop {
            let (pid, status) = match rustix::process::wait(WaitOptions::NOHANG) {
                Ok(Some(ended)) => ended,
                other => break other.is_ok(),
            };
            let mut running = self.started.values_mut().filter(|process| process.status.is_none());
            if let Some(process) = running.find(|process| process.pid == pid) {
                process.status = Some(ExitStatus::from_raw(status.as_raw()));
            }
        };
        self.started.values_mut().for_each(Process::read_pipe);
    }

    /// Whether the last reaping left neither a command nor anything that one started.
    pub fn have_all_ended(&self) -> bool {
        !self.has_children
    }

    /// Gives `None` unless it is running.
    pub fn pid(&self, role: Role) -> Option<Pid> {
        self.started.get(&role).filter(|process| process.status.is_none()).map(|process| process.pid)
    }

    pub fn status(&self, role: Role) -> Option<ExitStatus> {
        self.started.get(&role)?.status
    }

    /// The process group of a command that was killed by a signal, or whose shell's status says that it was.
    pub fn group_if_killed(&self, role: Role) -> Option<Pid> {
        let status = self.status(role)?;
        status.code().is_none_or(|code| code > 128).then_some(self.started[&role].pid)
    }

    /// A daemon is started by a shell, and the signal is for the daemon.
    pub fn signal(&self, role: Role, signal: Signal) {
        let Some(pid) = self.pid(role).map(|pid| pid.as_raw_pid() as u32) else { return };
        let receivers = match role {
            Role::Daemon => behind_shell(pid, &self.started[&role].command_line, signal),
            _ => vec![pid],
        };
        for pid in receivers.into_iter().filter_map(|pid| Pid::from_raw(pid as i32)) {
            let _ = rustix::process::kill_process(pid, signal);
        }
    }

    pub fn is_flooded(&self) -> bool {
        let mut files = self.started.values().flat_map(|process| &process.output);
        files.any(|file| file.metadata().is_ok_and(|file| file.len() > OUTPUT_SIZE_MAX))
    }

    /// Gives `None` if it was never started.
    pub fn result(&self, role: Role) -> Option<Finished> {
        let process = self.started.get(&role)?;
        let [stdout, stderr] = process.output.each_ref().map(|file| {
            let size = file.metadata().map_or(0, |file| file.len().min(OUTPUT_SIZE_MAX));
            let mut bytes = vec![0; size as usize];
            let _ = file.read_exact_at(&mut bytes, 0);
            String::from_utf8_lossy(&bytes).into_owned()
        });
        Some(Finished { status: process.status, stdout, stderr })
    }
}
