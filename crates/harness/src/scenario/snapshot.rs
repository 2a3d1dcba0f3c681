//! Transcripts on disk, as insta snapshots in a `snapshots` tree that mirrors `scenarios`.

use crate::files::{self, write_atomically, yaml_under};
use crate::report::{Outcome, Verdict};
use sessim_wire::text::Source;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// What to do about a scenario's transcript, once its expectations and invariants have held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Snapshots {
    Ignore,
    /// Compare with the snapshot if there is one.
    Compare,
    /// A missing snapshot is a failure too.
    Require,
    Update,
}

/// `a/scenarios/b/c.yaml` has the snapshot `a/snapshots/b/c.snap`. A file elsewhere has none.
pub(crate) fn path_for(scenario: &Path) -> Option<PathBuf> {
    let within = |scenario: &Path| {
        let tree = scenario.ancestors().skip(1).find(|folder| folder.ends_with("scenarios"))?;
        Some(tree.with_file_name("snapshots").join(scenario.strip_prefix(tree).ok()?).with_extension("snap"))
    };
    within(scenario).or_else(|| within(&std::path::absolute(scenario).ok()?))
}

/// The transcript in a snapshot file, after its header.
fn stored(path: &Path) -> Result<String, String> {
    let source = files::read(path).map_err(|problem| problem.to_string())?;
    let body = source
        .text
        .trim_start()
        .strip_prefix("---\n")
        .and_then(|rest| rest.split_once("\n---"))
        .map(|(_, body)| body);
    body.map(|body| body.trim().to_owned()).ok_or_else(|| {
        format!("{}:1: a snapshot starts with a header between two lines of ---", path.display())
    })
}

impl Snapshots {
    pub fn wants(self, scenario: &Source) -> bool {
        let path = path_for(Path::new(&scenario.path));
        self != Self::Ignore && path.is_some_and(|path| self != Self::Compare || path.exists())
    }

    /// Fails `outcome` if the transcript is not the stored one, and leaves the new one beside it
    /// for `cargo insta review`, except in CI.
    pub fn check(self, scenario: &Source, transcript: &str, outcome: &mut Outcome) {
        let Some(path) = path_for(Path::new(&scenario.path)) else { return };
        let (pending, new) = (path.with_extension("snap.new"), transcript.trim());
        let old = if path.exists() {
            stored(&path)
        } else {
            Err(format!("there is no snapshot at {}", path.display()))
        };
        if old.as_deref() == Ok(new) {
            let _ = std::fs::remove_file(pending);
            return;
        }
        let source =
            scenario.path.rfind("scenarios/").map_or(&*scenario.path, |start| &scenario.path[start..]);
        let file = format!("---\nsource: {}\n---\n{new}\n", sessim_wire::text::flow(&source.into()));
        if self == Self::Update {
            let _ = std::fs::remove_file(pending);
            match write_atomically(&path, file.as_bytes()) {
                Ok(()) => outcome.message = format!("wrote {}", path.display()),
                Err(error) => {
                    (outcome.verdict, outcome.message) =
                        (Verdict::Inconclusive, format!("cannot write {}: {error}", path.display()))
                }
            }
            return;
        }
        if std::env::var_os("CI").is_none() {
            let _ = write_atomically(&pending, file.as_bytes());
        }
        outcome.verdict = Verdict::Fail;
        outcome.message = old
            .as_ref()
            .map_or_else(Clone::clone, |_| format!("the transcript differs from {}", path.display()));
        let (old, new) = (old.map_or_else(|_| String::new(), |old| old + "\n"), format!("{new}\n"));
        let diff = similar::TextDiff::from_lines(&old, &new).unified_diff().context_radius(2).to_string();
        outcome.events = diff.lines().take(80).map(str::to_owned).collect();
        outcome.details.push((
            "accept".to_owned(),
            "read it, then run again with --update-snapshots, or use `cargo insta review`".to_owned(),
        ));
    }
}

/// The snapshots under `folder`'s mirror that no scenario file there accounts for.
pub fn orphans(folder: &Path) -> Vec<PathBuf> {
    let mirror = path_for(&folder.join("any.yaml"));
    let snapshots = mirror
        .as_deref()
        .and_then(Path::parent)
        .map(|mirror| files::ending_in(&["snap"], mirror, usize::MAX));
    let owned: BTreeSet<PathBuf> = yaml_under(folder).iter().filter_map(|file| path_for(file)).collect();
    snapshots.into_iter().flatten().filter(|snapshot| !owned.contains(snapshot)).collect()
}
