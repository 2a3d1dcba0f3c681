//! A fake's script file: what the fake itself reads, plus `faults` and `seed` for the interposer.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use sessim_fakes::script::{self, Check, Launch};
use sessim_harness::extend::files;
use sessim_wire::form::Form;
use sessim_wire::text::{Origin, Problem, Source};

use super::Fake;
use crate::import::{Recording, Session};
use crate::interposer::{Faults, Framing};

/// The most that a script which a person wrote may hold, and one that a host check made from a log.
pub(super) const WRITTEN_SIZE_MAX: u64 = 4 << 20;
pub(super) const MADE_SIZE_MAX: u64 = 32 << 20;

pub enum Script {
    Written(script::Script),
    Recorded(Recording),
    /// A log of another kind, or an imported scenario. The script has all but its turns.
    Imported(script::Script, Session),
}

impl Script {
    /// Reads YAML or JSON, or a log. An error names the file.
    /// It may have the keys of any fake, as the script that a folder's stand-ins share does.
    pub fn read_if_any(path: Option<&Path>) -> Result<Self, String> {
        Self::read_for(&Fake::ALL, path, WRITTEN_SIZE_MAX)
    }

    /// The same, for a fake whose parent has read the script already.
    pub fn read_again(path: Option<&Path>) -> Result<Self, String> {
        Self::read_for(&Fake::ALL, path, MADE_SIZE_MAX)
    }

    pub(super) fn read_for(fakes: &[Fake], path: Option<&Path>, size_max: u64) -> Result<Self, String> {
        let Some(path) = path else { return Ok(Self::Written(Default::default())) };
        if let Some(recording) = Session::is_log(path).then(|| Recording::at(path)).transpose()?.flatten() {
            return Ok(Self::Recorded(recording));
        }
        let form = Form::union(fakes.iter().map(|fake| fake.script_keys()));
        let read = match Session::at(path)? {
            Some(session) => {
                let root = Origin::root(&Source::new(path.display().to_string(), ""));
                Self::checked(session.keys.clone().into(), &root, &form)
                    .map(|script| Self::Imported(script, session))
            }
            None => Self::read_written(path, &form, size_max).map(Self::Written),
        };
        read.map_err(|problem| problem.render(false).replacen("error: ", "", 1))
    }

    /// Prints what a log lacks.
    pub fn warn(&self) {
        if let Self::Imported(_, session) = self {
            session.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
        }
    }

    /// Checks keys that are to be a part of a stand-in's script.
    #[cfg(feature = "checks")]
    pub(crate) fn check_keys(keys: &mut serde_json::Value, origin: &Origin) -> Result<(), Problem> {
        let form = Form::union(Fake::ALL.iter().map(|fake| fake.script_keys()));
        Check { keys: Some(&form), ..Check::FINAL }.script(keys, origin)
    }

    fn read_written(path: &Path, keys: &Form, size_max: u64) -> Result<script::Script, Problem> {
        let source = files::read_up_to(path, size_max)?;
        Self::checked(source.parse()?, &Origin::root(&source), keys)
    }

    fn checked(mut script: serde_json::Value, root: &Origin, keys: &Form) -> Result<script::Script, Problem> {
        if script.is_null() {
            return Ok(Default::default());
        }
        Check { keys: Some(keys), generates: true, ..Check::FINAL }.script(&mut script, root)?;
        script::Script::new(script).map_err(|cause| root.problem(cause))
    }

    /// Whether launches must be counted to follow it.
    pub(super) fn differs_by_launch(&self) -> bool {
        match self {
            Self::Written(script) => script.differs_by_launch(),
            Self::Recorded(recording) => recording.launches() > 1,
            Self::Imported(script, session) => script.differs_by_launch() || session.turns.len() > 1,
        }
    }

    pub(super) fn launch(&self, number: u64) -> Launch {
        match self {
            Self::Written(script) => script.launch(number),
            Self::Imported(script, session) => {
                let mut launch = script.launch(number);
                launch.keys.insert("turns".into(), session.turns.clone().into());
                launch.keys.insert("played".into(), number.saturating_sub(1).into());
                launch
            }
            Self::Recorded(recording) => {
                Launch { keys: recording.as_opencode_script(number), ..script::Script::default().launch(1) }
            }
        }
    }

    /// The faults of this launch, and their seed.
    pub(super) fn faults(&self, launch: u64, framing: Framing) -> (Faults, u64) {
        let Launch { faults, seed, .. } = self.launch(launch);
        (Faults::from_rules(framing, &faults).expect("reading checked them"), seed)
    }
}

/// Gives this launch's number, from 1. Each adds a byte to `STEM.launches`.
pub fn count_launch(stem: &Path) -> Result<u64, String> {
    let mut path = stem.as_os_str().to_owned();
    path.push(".launches");
    let path = super::writable::writable(path.as_ref())?;
    let count = || -> io::Result<u64> {
        let mut file = File::options().create(true).append(true).open(&path)?;
        file.write_all(b".")?;
        file.stream_position()
    };
    count().map_err(|error| format!("cannot count launches in {}: {error}", path.display()))
}
