//! Starting a child.

use super::confine::Link;
use super::fd::Descriptor;
use super::process::{Handle, shortly};
use super::state::Os;
use super::watch::{self, Briefing};
use super::{sys, table};
use crate::backend::{Endpoint, RawReader, Spawned};
use crate::file::RawFile;
use crate::launcher;
use crate::process::{Command, Grouping, Stdio};
use crate::trace::{EventKind, Label, Stream};
use rustix::fs::Access;
use rustix::io::Errno;
use std::any::Any;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use tokio::io::Interest;

/// The folder in which a process's descriptors appear as files.
pub(super) const DESCRIPTORS: &str = if cfg!(target_os = "linux") { "/proc/self/fd/" } else { "/dev/fd/" };
/// Enough of an executable to tell what it is.
const HEAD: usize = 256;

/// The programs' side of a new pty.
pub(super) struct Terminal {
    pub id: Arc<str>,
    pub device: OwnedFd,
}

fn locate(os: &Os, program: &str) -> io::Result<PathBuf> {
    if program.contains('/') {
        return Ok(os.directory.join(program));
    }
    let folders = os.env.get("PATH").map_or("/usr/bin:/bin", String::as_str).split(':');
    let mut error = Errno::NOENT;
    let paths = folders.map(|folder| os.directory.join(folder).join(program));
    for path in paths.filter(|path| path.is_file() && os.finds(path)) {
        match rustix::fs::access(&path, Access::EXEC_OK) {
            Ok(()) => return Ok(path),
            Err(refusal) => error = refusal,
        }
    }
    Err(error.into())
}

/// The whole of a script, or the start of anything else.
fn peek(file: &File) -> io::Result<Vec<u8>> {
    let head = RawFile::read_at(file, 0, HEAD)?;
    if head.starts_with(b"#!") { RawFile::read_at(file, 0, usize::MAX) } else { Ok(head) }
}

pub(super) fn spawn(os: &Os, command: &Command, terminal: Option<Terminal>) -> io::Result<Spawned> {
    let given = command.executable.as_deref().and_then(|file| (file as &dyn Any).downcast_ref::<File>());
    let path = match given {
        Some(file) => format!("{DESCRIPTORS}{}", file.as_raw_fd()).into(),
        None => os.reach("run", &locate(os, &command.program)?, Link::Followed)?.to_owned(),
    };
    let text = match given {
        Some(file) => peek(file).ok(),
        None if path.is_file() => File::open(&path).and_then(|file| peek(&file)).ok(),
        None => None,
    };
    let is_script = text.as_ref().is_some_and(|text| text.starts_with(b"#!"));
    if !is_script && text.as_ref().is_some_and(|text| !text.contains(&0)) {
        // The C library would hand such a file to a shell.
        return Err(rustix::fs::access(&path, Access::EXEC_OK).err().unwrap_or(Errno::NOEXEC).into());
    }
    let (text, env) = (text.unwrap_or_default(), command.environment(&os.env));
    os.admit(&path, &text, &env)?;
    let program = launcher::parse(&text).map(|(program, _)| program);

    let mut plan = std::process::Command::new(&path);
    plan.arg0(&command.program).args(&command.args).env_clear().envs(&env);
    let directory = command.directory.as_ref().map_or(os.directory.clone(), |dir| os.directory.join(dir));
    plan.current_dir(os.reach("start a process in", &directory, Link::Followed)?);
    let (streams, [stdin, stdout, stderr]) = {
        let [a, b, c] = [Stream::Stdin, Stream::Stdout, Stream::Stderr]
            .map(|stream| join(os, stream, command.stdio[stream as usize], terminal.as_ref()));
        let (a, b, c) = (a?, b?, c?);
        ([a.0, b.0, c.0], [a.1, b.1, c.1])
    };
    plan.stdin(stdin).stdout(stdout).stderr(stderr);
    let new_session = terminal.is_some() || command.grouping == Grouping::NewSession;
    if command.grouping == Grouping::NewGroup && !new_session {
        plan.process_group(0);
    }
    let pty = match &terminal {
        Some(terminal) => Some(terminal.id.clone()),
        None => os.terminal.clone().filter(|_| !new_session),
    };
    let run = os.watch.as_ref().map(|watch| watch.run());
    if let (Some(run), Some(_)) = (run, &program) {
        let briefing =
            Briefing { run: run.clone(), name: command.name().into(), streams, terminal: pty.clone() };
        plan.env(watch::VARIABLE, serde_json::to_string(&briefing)?);
    }
    let preparation = sys::Preparation {
        new_session,
        takes_terminal: terminal.is_some(),
        // A script's interpreter opens it again by that path.
        keeps_descriptor: given.filter(|_| is_script).map(File::as_raw_fd),
        tag: run.map(|run| run.tag),
    };
    sys::prepare(&mut plan, preparation);

    let mut child = start(&mut plan)?;
    let label = Label::new(table::identify(child.id()), command.name(), program.as_deref());
    shortly(|| table::find(label.id).is_none_or(|row| row.loaded || !row.is_alive()));
    if let Some(watch) = &os.watch {
        let leads = new_session || command.grouping == Grouping::NewGroup;
        let group = if leads { child.id() } else { rustix::process::getpgrp().as_raw_pid() as u32 };
        let spawn = EventKind::Spawn { child: label.clone(), args: command.args.clone(), env, group, pty };
        watch.record(&os.label, spawn);
    }
    let reader = |fd: OwnedFd| Box::new(Descriptor::private(fd, Interest::READABLE)) as Box<dyn RawReader>;
    Ok(Spawned {
        stdin: child.stdin.take().map(|fd| Box::new(Descriptor::private(fd, Interest::WRITABLE)) as _),
        stdout: child.stdout.take().map(|fd| reader(fd.into())),
        stderr: child.stderr.take().map(|fd| reader(fd.into())),
        process: Rc::new(Handle::of_child(os.holder(), child, label.clone())),
        label,
    })
}

fn join(
    os: &Os,
    stream: Stream,
    wish: Stdio,
    terminal: Option<&Terminal>,
) -> io::Result<(Option<Endpoint>, std::process::Stdio)> {
    use std::process::Stdio as OsStdio;
    Ok(match (terminal, wish) {
        (Some(terminal), _) => {
            (Some(Endpoint::Terminal(terminal.id.clone())), terminal.device.try_clone()?.into())
        }
        (None, Stdio::Piped) => (None, OsStdio::piped()),
        (None, Stdio::Inherit) if os.owns_streams => {
            (Some(os.streams[stream as usize].clone()), OsStdio::inherit())
        }
        (None, Stdio::Inherit | Stdio::Null) => (Some(Endpoint::Other), OsStdio::null()),
    })
}

/// A file that was just written counts as busy while a fork on another thread has yet to `exec`.
fn start(plan: &mut std::process::Command) -> io::Result<std::process::Child> {
    let is_busy = |result: &io::Result<_>| {
        result.as_ref().is_err_and(|e| e.kind() == io::ErrorKind::ExecutableFileBusy)
    };
    let mut result = plan.spawn();
    shortly(|| {
        if is_busy(&result) {
            result = plan.spawn();
        }
        !is_busy(&result)
    });
    result
}
