//! The fakes as programs of their own, and stand-ins for them that a host finds on PATH.
//!
//! A stand-in is a two-line shell script that names its folder, so it needs neither its own name
//! nor the environment. The folder holds the rest: scripts, journals and the steering socket.

mod home;
mod launch;
mod script;
mod writable;

use std::io;
use std::path::{Path, PathBuf};

#[cfg(feature = "checks")]
pub(crate) use launch::asks_version;
pub use launch::{Fake, STREAM_JSON};
pub use script::{Script, count_launch};
use sessim_harness::extend::files::{self, Readers};
use sessim_wire::text::shell_word;

use crate::import::Session;

/// The stand-ins' names.
const NAMES: [&str; 5] = ["codex", "claude", "opencode", "opencode2", "acp-agent"];

const HEADER: &str = "#!/bin/sh\n# A stand-in, written by `sessim fake install`.\n";
/// While a folder holds a file of this name, its journals are written as the messages were.
const KEEP_SECRETS: &str = "keep-secrets";
pub(crate) const SCRIPT_ENDINGS: [&str; 4] = ["yaml", "yml", "json", "jsonl"];

/// A folder of stand-ins.
pub struct Folder(pub PathBuf);

impl Folder {
    /// Refuses a folder in which a real program has a stand-in's name.
    pub fn check_names(path: &Path) -> io::Result<()> {
        let is_foreign = |name: &&str| {
            let mut head = [0; HEADER.len()];
            let read = std::fs::File::open(path.join(name))
                .and_then(|mut file| io::Read::read_exact(&mut file, &mut head));
            path.join(name).symlink_metadata().is_ok() && (read.is_err() || head != HEADER.as_bytes())
        };
        if let Some(name) = NAMES.into_iter().find(is_foreign) {
            return Err(io::Error::other(format!("it already holds a `{name}` that is not a stand-in")));
        }
        Ok(())
    }

    /// Writes the stand-ins, and forgets earlier launches. Their journals keep secrets, as a judge of hosts
    /// needs, so call [`Self::redact_journals`] unless the folder is to be thrown away.
    pub fn install(path: &Path) -> io::Result<Self> {
        Self::check_names(path)?;
        std::fs::create_dir_all(path)?;
        let folder = Self(path.canonicalize()?);
        let (sessim, place) = (crate::own_command::for_a_shell()?, shell_word(&folder.0.to_string_lossy()));
        for name in NAMES {
            let text = format!("{HEADER}exec {sessim} fake launch {place} {name} -- \"$@\"\n");
            files::replace(&folder.0.join(name), text.as_bytes(), 0o755)?;
            remove_if_present(&folder.journal(name))?;
            remove_if_present(&folder.0.join(format!("{name}.launches")))?;
        }
        std::fs::File::options().create(true).append(true).open(folder.0.join(KEEP_SECRETS))?;
        Ok(folder)
    }

    pub fn redact_journals(&self) -> io::Result<()> {
        remove_if_present(&self.0.join(KEEP_SECRETS))
    }

    fn keeps_secrets(&self) -> bool {
        self.0.join(KEEP_SECRETS).exists()
    }

    /// Where the copy of a script goes.
    fn place_of_copy(&self, file: &Path) -> PathBuf {
        let ending =
            SCRIPT_ENDINGS.into_iter().find(|ending| file.extension().is_some_and(|its| its == *ending));
        self.0
            .join("script")
            .with_extension(ending.unwrap_or_else(|| if Session::is_log(file) { "jsonl" } else { "yaml" }))
    }

    /// Makes a copy of `file` the script of every stand-in that has none of its own. Without `force`, it
    /// replaces only an earlier copy that nobody has edited.
    pub fn adopt_script(&self, file: &Path, force: bool) -> Result<(), String> {
        let copy = self.place_of_copy(file);
        let mut others = SCRIPT_ENDINGS.into_iter().map(|ending| copy.with_extension(ending));
        if let Some(other) = others.find(|other| *other != copy && other.exists()) {
            return Err(format!("it already holds {}; remove that first", other.display()));
        }
        let script = std::fs::read(file).map_err(|error| format!("{}: {error}", file.display()))?;
        let (held, record) = (std::fs::read(&copy).ok(), self.0.join(".script.checksum"));
        if held.as_ref() == Some(&script) {
            return self.adopt_files_beside(file, force);
        }
        if !force {
            let is_unedited = |_: &str| {
                held.as_ref().is_some_and(|held| {
                    std::fs::read_to_string(&record).is_ok_and(|sum| sum == files::checksum(held))
                })
            };
            files::check_replaceable(&copy, "an unedited copy from an earlier install", is_unedited)?;
        }
        self.adopt_files_beside(file, force)?;
        files::save(&copy, &script, Readers::Owner)?;
        files::save(&record, files::checksum(&script), Readers::Owner)
    }

    /// Copies the files that hold an imported scenario's large values.
    fn adopt_files_beside(&self, file: &Path, force: bool) -> Result<(), String> {
        let session = (!Session::is_log(file)).then(|| Session::at(file)).transpose()?.flatten();
        session.iter().flat_map(|session| &session.beside).try_for_each(|name| {
            let (contents, copy) = (std::fs::read(file.with_file_name(name)), self.0.join(name));
            let contents = contents.map_err(|error| format!("{name}: {error}"))?;
            match std::fs::read(&copy) {
                Ok(held) if held == contents => Ok(()),
                Ok(_) if !force => {
                    Err(format!("it holds another {name}, which is kept; --force replaces it"))
                }
                _ => files::save(&copy, contents, Readers::Owner),
            }
        })
    }

    pub fn journal(&self, name: &str) -> PathBuf {
        self.0.join(format!("{name}.journal.jsonl"))
    }

    /// If this file exists, the model writes there what it is asked.
    pub(crate) fn model_log(&self) -> PathBuf {
        self.0.join("model.jsonl")
    }

    /// Has a line for each time that a host asked for what a fake lacks.
    pub(crate) fn unimplemented(&self) -> PathBuf {
        self.0.join("unimplemented.txt")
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
