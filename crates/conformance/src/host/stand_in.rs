//! The provider's side of one run of a host: the stand-in's script, its launches and its journal.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::install::Folder;
use crate::interposer::journal::Entry;
use crate::interposer::json_text::{VALUES_MAX, count_values};
use sessim_harness::extend::files;

/// The most that the host and the stand-in may say to each other.
pub(super) const JOURNAL_SIZE_MAX: u64 = 64 << 20;

pub(super) struct StandIn {
    pub folder: Folder,
    name: String,
    listener: UnixListener,
    launches: Vec<UnixStream>,
    /// The first command that each launch gets.
    greeting: Value,
    pub journal: Tail,
}

impl StandIn {
    pub fn install(path: &Path, name: &str) -> io::Result<Self> {
        let folder = Folder::install(path)?;
        let listener =
            crate::socket_path::shortened(&folder.steering_socket(), |path| UnixListener::bind(path))?;
        listener.set_nonblocking(true)?;
        let (journal, greeting) = (Tail::of(&folder.journal(name))?, json!({ "start": true }));
        Ok(Self { folder, name: name.to_owned(), listener, launches: Vec::new(), greeting, journal })
    }

    pub fn executable(&self) -> PathBuf {
        self.folder.0.join(&self.name)
    }

    /// Launches that are running keep the script that they have read.
    pub fn set_script(&self, script: &Value) -> io::Result<()> {
        files::replace(&self.executable().with_extension("json"), script.to_string().as_bytes(), 0o600)
    }

    /// Lets new launches begin, and reads what the journal has gained. Call it often.
    pub fn attend(&mut self) {
        while let Ok((launch, _)) = self.listener.accept() {
            // A blank command finds out which launches have gone.
            self.command("");
            // The reports repeat the journal, so they are refused.
            let deaf = launch.shutdown(Shutdown::Read).and_then(|()| launch.set_nonblocking(true));
            if deaf.is_ok() && send(&launch, &self.greeting.to_string()) {
                self.launches.push(launch);
            }
        }
        self.journal.catch_up();
    }

    /// Ends the pause called `cue`, for launches to come as well.
    pub fn release_cue(&mut self) {
        self.greeting["do"] = json!({ "release": "cue" });
        self.command(&self.greeting.to_string());
    }

    pub fn heal(&mut self) {
        self.command(&json!({ "heal": true }).to_string());
    }

    fn command(&mut self, command: &str) {
        self.launches.retain(|launch| send(launch, command));
    }
}

fn send(mut launch: &UnixStream, command: &str) -> bool {
    launch.write_all(format!("{command}\n").as_bytes()).is_ok()
}

/// A journal that is read as it grows.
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

    pub fn is_flooded(&self) -> bool {
        self.file.get_ref().limit() == 0 || self.values > VALUES_MAX || self.has_oversized
    }
}
