//! A host on Node and its stand-in as processes of the simulator.

mod launches;
mod watcher;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::Hasher;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use sessim_fakes::model::log::go_file;
use sessim_guest::Installation;
use sessim_harness::extend::{SLEEPER, sleeper};
use sessim_world::backstage::Backstage;
use sessim_world::os::signal_name;
use sessim_world::process::{Command, Process, ProcessId, Signal, Stdio};
use sessim_world::sim::{Config, FIXED_SEED, Stepped};
use sessim_world::{Reader, Rng};
use tokio::io::AsyncReadExt;

use super::check::StopSignal;
use super::clock::Clock;
use super::evidence::{Leftover, Simulation};
use super::ground::{Flood, Ground, JOURNAL_SIZE_MAX, Line};
use super::process::{Finished, OUTPUT_SIZE_MAX, Role};
use super::protocol::Protocol;
use super::target::HostUnderTest;
use crate::interposer::journal::Entry;
use crate::sandbox::Sandbox;
use launches::{Launches, MODEL_LOG};
use watcher::{PlannedCrash, Watcher, sync_all};

/// The program that runs any of the user's commands.
const HOST: &str = "sessim-host";
/// A seed picks among this many of a turn's first file operations.
const EARLY_CRASH_RANGES: [usize; 3] = [3, 8, 30];
/// Where the stand-ins keep their sessions, under a home.
const PROVIDERS_FOLDERS: [&str; 4] = [".codex", ".claude", ".local/share/opencode", ".acp-agent"];

struct Started {
    process: Process,
    output: [Rc<RefCell<Vec<u8>>>; 2],
}

pub(super) struct SimGround {
    started: BTreeMap<Role, Started>,
    sandbox: Sandbox,
    disk: Backstage,
    /// The caller's folder, in which the commands start.
    cwd: PathBuf,
    watcher: Rc<Watcher>,
    clock: Clock,
    seed: u64,
    crashes: Rng,
    may_lose_power: bool,
    has_planned_crash: bool,
    journal: Vec<Entry>,
    model_log: Vec<Entry>,
    model_log_size: u64,
    simulator: Stepped,
}

impl SimGround {
    /// `id` is the check's.
    pub fn new(
        host: &HostUnderTest,
        protocol: &Protocol,
        id: &str,
        script: Value,
        guests: &Arc<Installation>,
        seed: u64,
    ) -> io::Result<Self> {
        let name = &protocol.stand_in;
        let watcher = Watcher::new(Launches::new(name, script)?);
        let own = [
            (HOST, sessim_guest::command(guests, Vec::new(), sessim_guest::Role::Other)),
            (SLEEPER, sleeper()),
        ];
        let programs =
            own.into_iter().chain(sessim_guest::helpers(guests)).chain(watcher.launches.programs());
        let mut programs = BTreeMap::from_iter(programs.map(|(name, main)| (name.to_owned(), main)));
        let stand_in = programs[name].clone();
        programs.extend(protocol.aliases.iter().map(|alias| (alias.clone(), stand_in.clone())));
        let programs = Arc::new(programs);
        let simulator = Stepped::new(Config::new(seed, programs.clone()), watcher.clone());
        let machine = simulator.act(async |machine| machine);
        watcher.machine.replace(Some(Rc::downgrade(&machine)));

        let disk = machine.world().backstage().expect("this is the simulator");
        let (cwd, bin) = (std::env::current_dir()?, disk.root().join("bin"));
        [&cwd, &bin.join("home")].into_iter().try_for_each(|folder| disk.make_dirs(folder))?;
        for name in programs.keys() {
            machine.install(&bin.join(name), &machine.launcher(std::slice::from_ref(name)))?;
        }
        let make = |path: &Path, text: Option<String>| match text {
            Some(text) => disk.append(path, 0o644, text.as_bytes()),
            None => disk.make_dirs(path),
        };
        let mut sandbox = Sandbox::made_by(&make, disk.root(), &host.profile, &host.conditions.env, None)?;
        host.point_at_stand_in(&mut sandbox, &bin, name, id)?;
        let (started, has_planned_crash, journal, model_log, model_log_size) = Default::default();
        Ok(Self {
            started,
            sandbox,
            disk,
            cwd,
            watcher,
            clock: Clock::simulated(Duration::ZERO),
            seed,
            crashes: Rng::new(seed, "crashes"),
            may_lose_power: host.conditions.strict,
            has_planned_crash,
            journal,
            model_log,
            model_log_size,
            simulator,
        })
    }

    fn in_bin(&self, name: &str) -> PathBuf {
        self.disk.root().join("bin").join(name)
    }

    fn homes(&self) -> [PathBuf; 2] {
        [self.sandbox.home.clone(), self.in_bin("home")]
    }

    fn find(&self, pid: u32) -> Option<ProcessId> {
        self.watcher.living.borrow().keys().find(|process| process.pid == pid).copied()
    }
}

async fn collect(mut pipe: Reader, kept: Rc<RefCell<Vec<u8>>>) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(size @ 1..) = pipe.read(&mut buffer).await {
        kept.borrow_mut().extend(&buffer[..size]);
        if kept.borrow().len() as u64 > OUTPUT_SIZE_MAX {
            std::future::pending::<()>().await;
        }
    }
}

impl Ground for SimGround {
    fn clock(&self) -> &Clock {
        &self.clock
    }

    fn look(&mut self) -> Result<(), String> {
        self.journal.append(&mut self.watcher.launches.state().news);
        let logged = self.disk.read_from(&self.in_bin(MODEL_LOG), self.model_log_size).unwrap_or_default();
        self.model_log_size += logged.len() as u64;
        self.model_log.extend(logged.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice::<Entry>));
        self.watcher.void.borrow().clone().map_or(Ok(()), Err)
    }

    fn rest(&mut self, time: Duration) {
        let time = Duration::from_millis(time.as_millis() as u64);
        if let Err(abort) = self.simulator.run_for(time) {
            self.watcher.void.borrow_mut().get_or_insert(format!("the simulation was cut short: {abort}"));
        }
        self.clock = Clock::simulated(self.clock.spent + time);
    }

    fn flood(&self) -> Option<Flood> {
        let mut outputs = self.started.values().flat_map(|started| &started.output);
        let output =
            outputs.any(|output| output.borrow().len() as u64 > OUTPUT_SIZE_MAX).then_some(Flood::Output);
        output.or((self.watcher.exchanged.get() > JOURNAL_SIZE_MAX).then_some(Flood::Exchange))
    }

    fn finish(&mut self) -> Result<Option<Simulation>, String> {
        let (digest, early_crash) = (self.watcher.digest.borrow().finish(), self.watcher.early_crash.take());
        Ok(Some(Simulation { seed: self.seed, digest, elapsed: self.clock.spent, early_crash }))
    }

    fn start(&mut self, role: Role, line: Line, placeholders: &[(&str, String)]) -> io::Result<()> {
        let real = match line {
            Line::Words(argv) => self.sandbox.command(argv, placeholders),
            Line::Shell(line) => self.sandbox.shell_command(line, placeholders),
        };
        let argv =
            std::iter::once(real.get_program()).chain(real.get_args()).map(|word| word.to_string_lossy());
        let command =
            Command::new(self.in_bin(HOST).display().to_string()).named("host").args(argv).new_group();
        let command = command.env_clear().envs(&self.sandbox.env).current_dir(&self.cwd);
        let started = self.simulator.act(async |machine| {
            let world = machine.world();
            let child = command.stdio(Stdio::Null, Stdio::Piped, Stdio::Piped).spawn(&world).await?;
            let output = [child.stdout, child.stderr].map(|pipe| {
                let kept = Rc::<RefCell<_>>::default();
                pipe.map(|pipe| world.spawn(collect(pipe, kept.clone())));
                kept
            });
            io::Result::Ok(Started { process: child.process, output })
        });
        self.started.insert(role, started?);
        Ok(())
    }

    fn pid(&self, role: Role) -> Option<u32> {
        let process = &self.started.get(&role)?.process;
        process.status().is_none().then(|| process.id().pid)
    }

    fn status(&self, role: Role) -> Option<ExitStatus> {
        let status = self.started.get(&role)?.process.status()?;
        let signal =
            || (1..=64).find(|number| Some(signal_name(*number)) == status.signal).unwrap_or(libc::SIGKILL);
        Some(ExitStatus::from_raw(status.code.map_or_else(signal, |code| code << 8)))
    }

    fn result(&self, role: Role) -> Option<Finished> {
        let output = self.started.get(&role)?.output.each_ref();
        let [stdout, stderr] = output.map(|bytes| String::from_utf8_lossy(&bytes.borrow()).into_owned());
        Some(Finished { status: self.status(role), stdout, stderr })
    }

    fn signal(&self, role: Role, signal: StopSignal) {
        self.pid(role).map(|pid| self.signal_pid(pid, signal));
    }

    fn left_by(&self, role: Role) -> Vec<u32> {
        let was_killed = self.status(role).is_some_and(|status| status.code().is_none_or(|code| code > 128));
        let group = self.started.get(&role).filter(|_| was_killed).map(|started| started.process.id().pid);
        let living = self.watcher.living.borrow();
        let members =
            living.iter().filter(|(_, it)| Some(it.group) == group && matches!(it.kind, Leftover::Other(_)));
        members.map(|(process, _)| process.pid).collect()
    }

    fn signal_pid(&self, pid: u32, signal: StopSignal) -> bool {
        let signal = if signal == StopSignal::Term { Signal::Term } else { Signal::Kill };
        self.find(pid).is_some_and(|process| {
            self.simulator.act(async |machine| machine.signal(process, signal).is_ok())
        })
    }

    fn is_alive(&self, pid: u32) -> bool {
        self.find(pid).is_some()
    }

    fn have_all_ended(&self) -> bool {
        self.watcher.living.borrow().is_empty()
    }

    fn leftovers(&self) -> Vec<Leftover> {
        self.watcher.living.borrow().values().map(|process| process.kind.clone()).collect()
    }

    fn plan_crash(&mut self, role: Role) {
        let Some(victim) = self.pid(role).and_then(|pid| self.find(pid)).filter(|_| self.seed != FIXED_SEED)
        else {
            return;
        };
        let range = *self.crashes.pick(&EARLY_CRASH_RANGES);
        let operations_left = self.crashes.between(1, range);
        let power_loss = (self.crashes.one_in(2) && self.may_lose_power).then(|| {
            // What earlier turns wrote has had the time to reach the disk.
            self.simulator.act(async |machine| sync_all(&machine.world(), "/".as_ref()));
            self.homes().iter().flat_map(|home| PROVIDERS_FOLDERS.map(|folder| home.join(folder))).collect()
        });
        self.watcher.planned_crash.replace(Some(PlannedCrash { victim, operations_left, power_loss }));
        self.has_planned_crash = true;
    }

    fn take_early_crash(&mut self) -> bool {
        std::mem::take(&mut self.has_planned_crash) && self.watcher.planned_crash.take().is_none()
    }

    fn journal(&self) -> &[Entry] {
        &self.journal
    }

    fn model_log(&self) -> &[Entry] {
        &self.model_log
    }

    fn instruct(&mut self, instruction: &Value, greeting: &Value) {
        let mut state = self.watcher.launches.state();
        state.greeting = greeting.clone();
        for launch in state.launches.iter().filter(|launch| launch.is_steered) {
            self.simulator.act(async |machine| drop(machine.cue(launch.process, instruction.clone())));
        }
    }

    fn steered_launches(&self) -> usize {
        let (state, living) = (self.watcher.launches.state(), self.watcher.living.borrow());
        state
            .launches
            .iter()
            .filter(|launch| launch.is_steered && living.contains_key(&launch.process))
            .count()
    }

    fn abandon_launches(&mut self) {
        self.watcher.launches.state().launches.iter_mut().for_each(|launch| launch.is_steered = false);
    }

    fn let_stalls_hold(&self, do_hold: bool) {
        let go = go_file(&self.in_bin(MODEL_LOG));
        let _ = self.simulator.act(async |machine| match do_hold {
            true => machine.world().fs().remove_file(go).await,
            false => machine.world().fs().write(go, "").await,
        });
    }

    fn remove_from_homes(&self, folder: &str) {
        for home in self.homes() {
            let _ =
                self.simulator.act(async |machine| machine.world().fs().remove_all(home.join(folder)).await);
        }
    }
}
