//! The fakes as programs of their own, and stand-ins for them that a host finds on PATH.
//!
//! A stand-in is a two-line shell script that names its folder, so it needs neither its own name
//! nor the environment. The folder holds the rest: scripts, journals and the steering socket.

mod launch;
mod script;
mod writable;

use std::io;
use std::path::{Path, PathBuf};

pub use launch::{Fake, STREAM_JSON};
pub use script::{Script, count_launch};
use sessim_harness::extend::files;
use sessim_wire::text::shell_word;

/// The stand-ins' names.
const NAMES: [&str; 4] = ["codex", "claude", "opencode", "acp-agent"];

const HEADER: &str = "#!/bin/sh\n# A stand-in, written by `sessim fake install`.\n";
const SCRIPT_ENDINGS: [&str; 4] = ["yaml", "yml", "json", "jsonl"];

/// A folder of stand-ins.
pub struct Folder(pub PathBuf);

impl Folder {
    /// Writes the stand-ins, and forgets earlier launches.
    pub fn install(path: &Path) -> io::Result<Self> {
        std::fs::create_dir_all(path)?;
        let folder = Self(path.canonicalize()?);
        let is_foreign = |name: &&str| {
            let mut head = [0; HEADER.len()];
            let read = std::fs::File::open(folder.0.join(name))
                .map(|mut file| io::Read::read_exact(&mut file, &mut head));
            read.is_ok() && head != HEADER.as_bytes()
        };
        if let Some(name) = NAMES.into_iter().find(is_foreign) {
            return Err(io::Error::other(format!("it already holds a `{name}` that is not a stand-in")));
        }
        let [sessim, place] =
            [&std::env::current_exe()?, &folder.0].map(|path| shell_word(&path.to_string_lossy()));
        for name in NAMES {
            let text = format!("{HEADER}exec {sessim} fake launch {place} {name} -- \"$@\"\n");
            files::replace(&folder.0.join(name), text.as_bytes(), 0o755)?;
            remove_if_present(&folder.journal(name))?;
            remove_if_present(&folder.0.join(format!("{name}.launches")))?;
        }
        Ok(folder)
    }

    /// Makes a copy of `file` the script of every stand-in that has none of its own.
    pub fn adopt_script(&self, file: &Path) -> io::Result<()> {
        let ending =
            SCRIPT_ENDINGS.into_iter().find(|ending| file.extension().is_some_and(|its| its == *ending));
        let path = |ending: &str| self.0.join(format!("script.{ending}"));
        let (ending, text) = (ending.unwrap_or("yaml"), std::fs::read(file)?);
        if let Some(other) = SCRIPT_ENDINGS.into_iter().find(|other| *other != ending && path(other).exists())
        {
            return Err(io::Error::other(format!("it already holds script.{other}; remove that first")));
        }
        files::replace(&path(ending), &text, 0o600)
    }

    pub fn journal(&self, name: &str) -> PathBuf {
        self.0.join(format!("{name}.journal.jsonl"))
    }

    pub(crate) fn steering_socket(&self) -> PathBuf {
        self.0.join("steer.sock")
    }

    fn script(&self, name: &str) -> Option<PathBuf> {
        let paths =
            [name, "script"].map(|stem| SCRIPT_ENDINGS.map(|ending| self.0.join(format!("{stem}.{ending}"))));
        paths.into_iter().flatten().find(|path| path.exists())
    }
}

fn remove_if_present(path: &Path) -> io::Result<()> {
    std::fs::remove_file(path)
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
