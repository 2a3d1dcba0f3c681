//! The provider's side of one run of a host: the stand-in's launches, its journal and its model's log.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde::Deserialize;
use serde_json::{Value, json};
use sessim_fakes::model::log::go_file;
use sessim_harness::extend::files;

use crate::install::Folder;
use crate::interposer::journal::Entry;
use crate::interposer::json_text::{VALUES_MAX, count_values};
use crate::launch::descendants;

/// The most that the host and the stand-in may say to each other.
pub(super) const JOURNAL_SIZE_MAX: u64 = 64 << 20;

pub(super) struct StandIn {
    pub folder: Folder,
    name: String,
    listener: UnixListener,
    launches: Vec<UnixStream>,
    /// The first instruction that each launch gets.
    greeting: Value,
    /// How often rules have been given. Each launch notes that number in the journal once it has them.
    armings: u64,
    pub journal: Tail,
    model_log: Tail,
}

impl StandIn {
    pub fn install(path: &Path, name: &str, script: &Value) -> io::Result<Self> {
        let folder = Folder::install(path)?;
        files::replace(&folder.0.join(name).with_extension("json"), script.to_string().as_bytes(), 0o600)?;
        let listener =
            crate::socket_path::shortened(&folder.steering_socket(), |path| UnixListener::bind(path))?;
        listener.set_nonblocking(true)?;
        let (journal, model_log) = (Tail::of(&folder.journal(name))?, Tail::of(&folder.model_log())?);
        let (name, launches, greeting) = (name.to_owned(), Vec::new(), Value::Null);
        Ok(Self { folder, name, listener, launches, greeting, armings: 0, journal, model_log })
    }

    pub fn executable(&self) -> PathBuf {
        self.folder.0.join(&self.name)
    }

    /// Lets new launches begin, and reads what the logs have gained. Call it often.
    pub fn attend(&mut self) {
        while let Ok((launch, _)) = self.listener.accept() {
            self.forget_ended_launches();
            // The reports repeat the journal, so they are refused.
            let deaf = launch.shutdown(Shutdown::Read).and_then(|()| launch.set_nonblocking(true));
            if deaf.is_ok() && send(&launch, &self.greeting.to_string()) {
                self.launches.push(launch);
            }
        }
        self.journal.catch_up();
        self.model_log.catch_up();
    }

    /// Sleeps until a launch wants to begin, or for this long.
    pub fn sleep(&self, time: Duration) {
        let _ =
            poll(&mut [PollFd::new(&self.listener, PollFlags::IN)], Timespec::try_from(time).ok().as_ref());
    }

    /// Replaces the rules of every launch, also of those to come.
    pub fn arm(&mut self, rules: Vec<Value>) {
        self.armings += 1;
        self.greeting =
            json!({ "heal": true, "faults": rules, "do": [], "note": self.armings, "start": true });
        self.instruct(&self.greeting.to_string());
    }

    pub fn is_armed(&self) -> bool {
        let is_noted = |entry: &&Entry| entry.is("note") && *entry.detail("note") == self.armings;
        let living = self.launches.iter().filter(|launch| send(launch, "")).count();
        living == 0 || self.journal.entries.iter().filter(is_noted).count() >= living
    }

    /// Ends a pause, for launches to come as well.
    pub fn release(&mut self, pause: String) {
        let action = json!({ "release": pause });
        self.instruct(&json!({ "do": action }).to_string());
        self.greeting["do"].as_array_mut().into_iter().for_each(|actions| actions.push(action.clone()));
    }

    /// The launches so far keep their rules, and get no more instructions.
    pub fn abandon_launches(&mut self) {
        self.launches.clear();
    }

    /// Whether the host has closed the input of a launch, or signalled one, that is still there.
    pub fn is_being_stopped(&self) -> bool {
        self.journal.entries.iter().any(|entry| entry.is("end-of-input") || entry.is("signal"))
            && self.launches.iter().any(|launch| send(launch, ""))
    }

    /// How many launches are running that the host has not begun to stop.
    pub fn launches_in_use(&self) -> usize {
        let entries = &self.journal.entries;
        let is_stopping =
            |entry: &Entry| ["end-of-input", "signal", "exit"].iter().any(|event| entry.is(event));
        let is_in_use = |launch: &&Entry| {
            !entries.iter().any(|entry| entry.launch == launch.launch && is_stopping(entry))
        };
        let launches = entries.iter().filter(|entry| entry.is("launch")).filter(is_in_use);
        launches.filter_map(pid_of).filter(|pid| test_kill_process(*pid).is_ok()).count()
    }

    /// Says whether any was running.
    pub fn kill_launches(&self) -> bool {
        let is_launch =
            |pid: &u32| self.journal.entries.iter().any(|it| it.is("launch") && *it.detail("pid") == *pid);
        let running = descendants().into_iter().map(|process| process.pid).filter(is_launch);
        let pids = running.filter_map(|pid| Pid::from_raw(pid as i32));
        pids.filter(|pid| kill_process(*pid, Signal::KILL).is_ok()).count() > 0
    }

    /// Removes them from the host's home, and from the one that a stand-in uses when it is given none.
    pub fn forget_sessions(&self, home: &Path, folder: &str) {
        for home in [home, &self.folder.0.join("home")] {
            let _ = std::fs::remove_dir_all(home.join(folder));
        }
    }

    pub fn end_stalls(&self) {
        let _ = File::create(go_file(&self.folder.model_log()));
    }

    pub fn let_stalls_hold(&self) {
        let _ = std::fs::remove_file(go_file(&self.folder.model_log()));
    }

    pub fn has_stalled(&self, question: &str) -> bool {
        self.about(question).any(|entry| entry.is("stalled"))
    }

    /// Whether the model's reply to this question was dropped, or went with its process.
    pub fn has_given_up(&self, question: &str) -> bool {
        let mut working = self.about(question).filter(|entry| entry.is("asked")).filter_map(pid_of);
        self.about(question).any(|entry| entry.is("dropped"))
            || working.all(|pid| test_kill_process(pid).is_err())
    }

    fn about(&self, question: &str) -> impl Iterator<Item = &Entry> {
        let is_about =
            move |entry: &&Entry| entry.detail("prompt").as_str().is_some_and(|it| it.contains(question));
        self.model_log.entries.iter().filter(is_about)
    }

    pub fn conversations(&self) -> Vec<Vec<String>> {
        let asked = self.model_log.entries.iter().filter(|entry| entry.is("asked"));
        asked.filter_map(|entry| Vec::deserialize(entry.detail("conversation")).ok()).collect()
    }

    pub fn is_flooded(&self) -> bool {
        self.journal.is_flooded() || self.model_log.is_flooded()
    }

    fn forget_ended_launches(&mut self) {
        self.instruct("");
    }

    fn instruct(&mut self, instruction: &str) {
        self.launches.retain(|launch| send(launch, instruction));
    }
}

fn pid_of(entry: &Entry) -> Option<Pid> {
    Pid::from_raw(entry.detail("pid").as_i64()? as i32)
}

/// A blank instruction only finds out whether the launch is still there.
fn send(mut launch: &UnixStream, instruction: &str) -> bool {
    launch.write_all(format!("{instruction}\n").as_bytes()).is_ok()
}

/// A log that is read as it grows.
pub(super) struct Tail {
    pub entries: Vec<Entry>,
    file: BufReader<io::Take<File>>,
    /// The line that is being written.
    line: Vec<u8>,
    values: usize,
    has_oversized: bool,
}

impl Tail {
    fn of(path: &Path) -> io::Result<Self> {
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
