//! A host and its stand-in as real processes, in a sandbox.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::ExitStatus;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, getpgid, kill_process, test_kill_process};
use serde_json::Value;
use sessim_fakes::model::log::go_file;
use sessim_harness::extend::files;
use sessim_world::os::shortage;

use super::check::{Check, StopSignal};
use super::clock::Clock;
use super::evidence::{Leftover, Simulation};
use super::ground::{Flood, Ground, JOURNAL_SIZE_MAX, Line};
use super::process::{Finished, Processes, Role};
use super::protocol::Protocol;
use super::target::HostUnderTest;
use crate::install::Folder;
use crate::interposer::ORPHAN_COMMAND;
use crate::interposer::journal::Entry;
use crate::interposer::json_text::{VALUES_MAX, count_values};
use crate::launch::descendants;
use crate::sandbox::Sandbox;

const REST_MAX: Duration = Duration::from_millis(50);

/// Whoever creates this must end the processes that it leaves running.
pub(super) struct OsGround {
    sandbox: Sandbox,
    processes: Processes,
    clock: Clock,
    folder: Folder,
    listener: UnixListener,
    launches: Vec<UnixStream>,
    greeting: String,
    journal: Tail,
    model_log: Tail,
    /// How the command line of a stand-in starts.
    own_program: String,
    root: tempfile::TempDir,
}

impl OsGround {
    pub fn new(host: &HostUnderTest, protocol: &Protocol, check: &Check, script: &Value) -> io::Result<Self> {
        let (root, name) = (tempfile::tempdir()?, &protocol.stand_in);
        let mut sandbox =
            Sandbox::within(&root.path().canonicalize()?, &host.profile, &host.conditions.env, None)?;
        let folder = Folder::install(&sandbox.home.with_file_name("bin"))?;
        for alias in &protocol.aliases {
            files::replace(&folder.0.join(alias), &std::fs::read(folder.0.join(name))?, 0o755)?;
        }
        host.point_at_stand_in(&mut sandbox, &folder.0, name, &check.id)?;
        files::replace(&folder.0.join(name).with_extension("json"), script.to_string().as_bytes(), 0o600)?;
        let listener =
            crate::socket_path::shortened(&folder.steering_socket(), |path| UnixListener::bind(path))?;
        listener.set_nonblocking(true)?;
        let (journal, model_log) = (Tail::of(&folder.journal(name))?, Tail::of(&folder.model_log())?);
        let own_program = format!("{} ", std::env::current_exe()?.display());
        let ((launches, greeting), clock) = (Default::default(), Clock::start());
        let mut processes = Processes::default();
        processes.has_piped_clients = check.piped;
        Ok(Self {
            sandbox,
            processes,
            clock,
            folder,
            listener,
            launches,
            greeting,
            journal,
            model_log,
            own_program,
            root,
        })
    }

    fn classify(&self, command: &str) -> Leftover {
        match command {
            _ if command.starts_with(&self.own_program) => Leftover::Provider,
            _ if command == ORPHAN_COMMAND.join(" ") => Leftover::ProvidersChild,
            _ => Leftover::Other(command.to_owned()),
        }
    }
}

fn real(signal: StopSignal) -> Signal {
    if signal == StopSignal::Term { Signal::TERM } else { Signal::KILL }
}

impl Ground for OsGround {
    fn clock(&self) -> &Clock {
        &self.clock
    }

    fn look(&mut self) -> Result<(), String> {
        self.clock.advance();
        // In this order, the journal holds all that a process wrote before it ended.
        self.processes.reap();
        while let Ok((launch, _)) = self.listener.accept() {
            self.launches.retain(|launch| send(launch, ""));
            // A launch would also send its journal over this socket. The file is read instead, so the socket is closed
            // for reading.
            let deaf = launch.shutdown(Shutdown::Read).and_then(|()| launch.set_nonblocking(true));
            if deaf.is_ok() && send(&launch, &self.greeting) {
                self.launches.push(launch);
            }
        }
        self.journal.catch_up();
        self.model_log.catch_up();
        Ok(())
    }

    /// Sleeps, but wakes early if a launch connects and waits to be started.
    fn rest(&mut self, time: Duration) {
        let time = Timespec::try_from(time.min(REST_MAX)).ok();
        let _ = poll(&mut [PollFd::new(&self.listener, PollFlags::IN)], time.as_ref());
    }

    fn flood(&self) -> Option<Flood> {
        let exchange = (self.journal.is_flooded() || self.model_log.is_flooded()).then_some(Flood::Exchange);
        self.processes.is_flooded().then_some(Flood::Output).or(exchange)
    }

    fn finish(&mut self) -> Result<Option<Simulation>, String> {
        // This must be measured now, before the run's files are removed and free the disk again.
        shortage::of_room(self.root.path()).map_or(Ok(None), Err)
    }

    fn start(&mut self, role: Role, line: Line, placeholders: &[(&str, String)]) -> io::Result<()> {
        let command = match line {
            Line::Words(argv) => self.sandbox.command(argv, placeholders),
            Line::Shell(line) => self.sandbox.shell_command(line, placeholders),
        };
        self.processes.start(role, command)
    }

    fn pid(&self, role: Role) -> Option<u32> {
        self.processes.pid(role).map(|pid| pid.as_raw_pid() as u32)
    }

    fn status(&self, role: Role) -> Option<ExitStatus> {
        self.processes.status(role)
    }

    fn result(&self, role: Role) -> Option<Finished> {
        self.processes.result(role)
    }

    fn signal(&self, role: Role, signal: StopSignal) {
        self.processes.signal(role, real(signal));
    }

    fn left_by(&self, role: Role) -> Vec<u32> {
        let Some(group) = self.processes.group_if_killed(role) else { return Vec::new() };
        let hosts =
            descendants().into_iter().filter(|it| matches!(self.classify(&it.command), Leftover::Other(_)));
        let is_member =
            |pid: &u32| Pid::from_raw(*pid as i32).is_some_and(|pid| getpgid(Some(pid)) == Ok(group));
        hosts.map(|process| process.pid).filter(is_member).collect()
    }

    fn signal_pid(&self, pid: u32, signal: StopSignal) -> bool {
        descendants().iter().any(|process| process.pid == pid)
            && Pid::from_raw(pid as i32).is_some_and(|pid| kill_process(pid, real(signal)).is_ok())
    }

    fn is_alive(&self, pid: u32) -> bool {
        Pid::from_raw(pid as i32).is_some_and(|pid| test_kill_process(pid).is_ok())
    }

    fn have_all_ended(&self) -> bool {
        self.processes.have_all_ended()
    }

    fn leftovers(&self) -> Vec<Leftover> {
        descendants().iter().map(|process| self.classify(&process.command)).collect()
    }

    fn journal(&self) -> &[Entry] {
        &self.journal.entries
    }

    fn model_log(&self) -> &[Entry] {
        &self.model_log.entries
    }

    fn instruct(&mut self, instruction: &Value, greeting: &Value) {
        self.greeting = greeting.to_string();
        let instruction = instruction.to_string();
        self.launches.retain(|launch| send(launch, &instruction));
    }

    fn steered_launches(&self) -> usize {
        self.launches.iter().filter(|launch| send(launch, "")).count()
    }

    fn abandon_launches(&mut self) {
        self.launches.clear();
    }

    fn let_stalls_hold(&self, do_hold: bool) {
        let go = go_file(&self.folder.model_log());
        let _ = if do_hold { std::fs::remove_file(go) } else { File::create(go).map(drop) };
    }

    fn remove_from_homes(&self, folder: &str) {
        for home in [&self.sandbox.home, &self.folder.0.join("home")] {
            let _ = std::fs::remove_dir_all(home.join(folder));
        }
    }
}

/// A blank instruction only finds out whether the launch is still there.
fn send(mut launch: &UnixStream, instruction: &str) -> bool {
    launch.write_all(format!("{instruction}\n").as_bytes()).is_ok()
}

/// A log that is read as it grows.
struct Tail {
    entries: Vec<Entry>,
    file: BufReader<io::Take<File>>,
    /// The line that is being written.
    line: Vec<u8>,
    values: usize,
    has_oversized: bool,
}

impl Tail {
    fn of(path: &std::path::Path) -> io::Result<Self> {
        let file = BufReader::new(File::create_new(path)?.take(JOURNAL_SIZE_MAX));
        Ok(Self { entries: Vec::new(), file, line: Vec::new(), values: 0, has_oversized: false })
    }

    fn catch_up(&mut self) {
        while self.file.read_until(b'\n', &mut self.line).is_ok() && self.line.ends_with(b"\n") {
            self.values += count_values(&self.line);
            if self.values > VALUES_MAX {
                return;
            }
            if let Ok(entry) = serde_json::from_slice::<Entry>(&self.line) {
                self.has_oversized |= entry.is("oversized");
                self.entries.push(entry);
            }
            self.line.clear();
        }
    }

    fn is_flooded(&self) -> bool {
        self.file.get_ref().limit() == 0 || self.values > VALUES_MAX || self.has_oversized
    }
}
