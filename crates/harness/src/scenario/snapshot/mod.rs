//! Transcripts on disk, as insta snapshots and under insta's variables.

mod place;

pub use place::{EXPRESSION, has_twin, orphans};

use crate::files::{self, Readers};
use crate::report::{Outcome, Verdict};
use place::{Stored, is_there, path_for};
use sessim_wire::text::Source;
use std::io::Write;
use std::path::Path;

/// What to do about a scenario's transcript, once its expectations and invariants have held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Snapshots {
    Ignore,
    /// Compare with the snapshot if there is one.
    Compare(Update),
    /// A missing snapshot is a failure too.
    Require(Update),
    /// Write it, even over the snapshot of a Rust test.
    Overwrite,
    /// Leave it in the outcome, for the caller to give to insta.
    Keep,
}

/// What becomes of a transcript that is not the stored one. These are the modes of `INSTA_UPDATE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    No,
    /// It is left beside the snapshot, for `cargo insta review`.
    New,
    /// It is written if there is no snapshot, and is otherwise as `New`.
    Unseen,
    Always,
    /// Even an equal one is written again.
    Force,
}

impl Update {
    pub fn from_environment() -> Result<Self, String> {
        let variable = |name| std::env::var_os(name).map(|value| value.to_string_lossy().into_owned());
        let is_ci = variable("CI")
            .map_or(variable("TF_BUILD").is_some(), |value| !["", "0", "false"].contains(&value.as_str()));
        Ok(match variable("INSTA_UPDATE").unwrap_or_default().as_str() {
            "" | "auto" if is_ci => Self::No,
            "" | "auto" | "new" => Self::New,
            "no" => Self::No,
            "unseen" => Self::Unseen,
            "always" | "1" => Self::Always,
            "force" => Self::Force,
            other => {
                return Err(format!("INSTA_UPDATE is auto, always, new, unseen, no or force, not `{other}`"));
            }
        })
    }
}

/// Tells `cargo insta test --unreferenced` that this scenario's snapshot is in use, whatever comes of its run.
pub fn mark_as_referenced(scenario: &Path) -> Result<(), String> {
    let Some(list) = std::env::var_os("INSTA_SNAPSHOT_REFERENCES_FILE") else { return Ok(()) };
    let Some(path) = path_for(scenario) else { return Ok(()) };
    let append = || {
        let line = format!("{}\n", std::path::absolute(path)?.display());
        std::fs::File::options().append(true).create(true).open(&list)?.write_all(line.as_bytes())
    };
    append().map_err(|error| format!("cannot add to INSTA_SNAPSHOT_REFERENCES_FILE: {error}"))
}

/// The path of a scenario's snapshot, unless insta would do harm there: it would replace a Rust test's
/// snapshot, and would let anyone read the transcript of a private scenario.
pub fn path_for_insta(scenario: &Path) -> Option<std::path::PathBuf> {
    let is_public = matches!(Readers::of(scenario), Readers::Anyone);
    path_for(scenario).filter(|path| is_public && (!is_there(path) || Stored::read(path).is_ok()))
}

fn check_replaceable(path: &Path) -> Result<(), String> {
    let is_ours = |text: &str| !Stored::parse(text).is_some_and(|stored| stored.is_of_a_rust_test());
    files::check_replaceable(path, "a scenario's snapshot, but a Rust test's", is_ours)
}

impl Snapshots {
    fn update(self) -> Update {
        match self {
            Self::Ignore | Self::Keep => Update::No,
            Self::Compare(update) | Self::Require(update) => update,
            Self::Overwrite => Update::Always,
        }
    }

    pub fn wants(self, scenario: &Source) -> bool {
        match self {
            Self::Ignore => false,
            Self::Compare(Update::No | Update::New) => {
                path_for(Path::new(&scenario.path)).is_some_and(|path| is_there(&path))
            }
            _ => true,
        }
    }

    /// Refuses, before anything runs, an update that has no place or would replace a Rust test's snapshot.
    pub fn check_writable(self, scenario: &Source) -> Result<(), String> {
        if !matches!(self.update(), Update::Always | Update::Force) {
            return Ok(());
        }
        let path = path_for(Path::new(&scenario.path))
            .ok_or_else(|| format!("{} is not a file, so it can have no snapshot", scenario.path))?;
        if self == Self::Overwrite { Ok(()) } else { check_replaceable(&path) }
    }

    /// Fails `outcome` if the transcript is not the stored one, unless it is to take its place.
    pub fn check(self, scenario: &Source, transcript: &str, outcome: &mut Outcome) {
        if self == Self::Keep {
            return outcome.transcript = Some(transcript.trim().to_owned());
        }
        let Some(path) = path_for(Path::new(&scenario.path)) else { return };
        let (pending, new, update) = (path.with_added_extension("new"), transcript.trim(), self.update());
        let old = match is_there(&path) {
            true => Stored::read(&path).map(|stored| stored.transcript),
            false => Err(format!("there is no snapshot at {}", path.display())),
        };
        if old.as_deref() == Ok(new) && update != Update::Force {
            let _ = std::fs::remove_file(pending);
            return;
        }
        let source =
            scenario.path.rfind("scenarios/").map_or(&*scenario.path, |start| &scenario.path[start..]);
        let file = format!("---\nsource: {}\n---\n{new}\n", sessim_wire::text::flow(&source.into()));
        // A transcript repeats what its scenario holds, which may be a conversation.
        let save = |path: &Path| files::save(path, &file, Readers::of(Path::new(&scenario.path)));
        if matches!(update, Update::Always | Update::Force) || (update == Update::Unseen && !is_there(&path))
        {
            match self.check_writable(scenario).and_then(|()| save(&path)) {
                Ok(()) => {
                    let _ = std::fs::remove_file(pending);
                    outcome.message = format!("wrote {}", path.display());
                }
                Err(cause) => (outcome.verdict, outcome.message) = (Verdict::Inconclusive, cause),
            }
            return;
        }
        if update != Update::No && check_replaceable(&path).is_ok() {
            outcome.notes.extend(check_replaceable(&pending).and_then(|()| save(&pending)).err());
        }
        outcome.verdict = Verdict::Fail;
        outcome.message = old
            .as_ref()
            .map_or_else(Clone::clone, |_| format!("the transcript differs from {}", path.display()));
        let (old, new) = (old.map_or_else(|_| String::new(), |old| old + "\n"), format!("{new}\n"));
        let diff = similar::TextDiff::from_lines(&old, &new).unified_diff().context_radius(2).to_string();
        outcome.events = diff.lines().take(80).map(str::to_owned).collect();
        let how = if matches!(self, Self::Require(_)) { "INSTA_UPDATE=always" } else { "--update-snapshots" };
        let advice = format!("read it, then run again with {how}, or use `cargo insta review`");
        outcome.details.push(("accept".to_owned(), advice));
    }
}
