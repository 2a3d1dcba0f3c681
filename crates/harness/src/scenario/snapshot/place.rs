//! Which snapshot belongs to which scenario file.

use crate::files::{self, yaml_under};
use sessim_wire::text::Source;
use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

/// What a scenario file may end in. Of files that differ only in this, the first has the plain name.
const ENDINGS: [&str; 5] = ["yaml", "yml", "YAML", "YML", "json"];

/// Marks a snapshot that insta wrote for a scenario. Its `source` is then the test target, and its
/// `input_file` the scenario.
pub const EXPRESSION: &str = "sessim transcript";

/// A snapshot file.
pub(super) struct Stored {
    /// The file that its header names.
    pub source: Option<PathBuf>,
    pub transcript: String,
}

impl Stored {
    pub fn parse(text: &str) -> Option<Self> {
        let text = Source::new("", text.trim_start_matches('\u{feff}')).text.clone();
        let (header, body) = text.trim_start().strip_prefix("---\n")?.split_once("\n---")?;
        let field = |key: &str| header.lines().find_map(|line| line.strip_prefix(key));
        let is_by_insta = field("expression:").is_some_and(|text| text.trim() == EXPRESSION);
        let source = field(if is_by_insta { "input_file:" } else { "source:" });
        let source = source.map(|source| PathBuf::from(source.trim().trim_matches(['"', '\''])));
        Some(Self { source, transcript: body.trim().to_owned() })
    }

    pub fn is_of_a_rust_test(&self) -> bool {
        self.source.as_ref().and_then(|source| source.extension()).is_some_and(|ending| ending == "rs")
    }

    pub fn read(path: &Path) -> Result<Self, String> {
        let stored = Self::parse(&files::read(path).map_err(|problem| problem.to_string())?.text);
        stored.filter(|stored| !stored.is_of_a_rust_test()).ok_or_else(|| {
            let form = "a header between two lines of ---, whose `source` is the scenario";
            format!("{}:1: a scenario's snapshot starts with {form}", path.display())
        })
    }
}

pub(super) fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// `a/scenarios/b` has the mirror `a/snapshots/b`.
fn mirror(folder: &Path) -> Option<PathBuf> {
    let tree = folder.ancestors().find(|folder| folder.ends_with("scenarios"))?;
    let within = folder.strip_prefix(tree).ok()?;
    let stays_within = within.components().all(|part| part != Component::ParentDir);
    stays_within.then(|| tree.with_file_name("snapshots").join(within))
}

/// Where the snapshots of the files in `folder` may be: by the name it was given, and then by its real one.
fn homes(folder: &Path) -> Vec<PathBuf> {
    let given = Path::new(".").join(folder);
    let real = given.canonicalize().ok();
    let mut homes = Vec::from_iter(mirror(folder).into_iter().chain(real.as_deref().and_then(mirror)));
    homes.extend(std::path::absolute(&given).ok().as_deref().and_then(mirror));
    homes.push(folder.join("snapshots"));
    homes
}

/// Whether another scenario file has the same name but for its ending.
pub fn has_twin(scenario: &Path) -> bool {
    ENDINGS
        .iter()
        .map(|ending| scenario.with_extension(ending))
        .any(|other| other != scenario && other.is_file() && !files::is_same_destination(&other, scenario))
}

/// The snapshot's path in one folder: `a.snap`, or `a.yml.snap` if a scenario `a.yaml` has taken that name.
fn in_home(home: &Path, scenario: &Path) -> PathBuf {
    let own = home.join(scenario.file_name().unwrap_or_default());
    let (plain, full) = (own.with_extension("snap"), own.with_added_extension("snap"));
    let has_plain = || {
        let named = Stored::read(&plain).ok().and_then(|stored| stored.source);
        let named = named.iter().filter_map(|source| source.extension());
        let mut owners = named.chain(ENDINGS.map(AsRef::as_ref)).map(|it| scenario.with_extension(it));
        owners.find(|owner| owner.is_file()).is_some_and(|owner| owner == scenario)
    };
    if is_there(&full) || (has_twin(scenario) && !has_plain()) { full } else { plain }
}

/// `a/scenarios/b/c.yaml` has the snapshot `a/snapshots/b/c.snap`, and any other `b/c.yaml` has
/// `b/snapshots/c.snap`. Through links a scenario has several names, and the one that has a snapshot
/// counts. What is not a file, such as a pipe, has none.
pub fn path_for(scenario: &Path) -> Option<PathBuf> {
    let real = scenario.canonicalize().ok().filter(|real| real.is_file() && !files::is_stream(scenario))?;
    let places = |name: &Path| -> Vec<PathBuf> {
        name.parent().into_iter().flat_map(homes).map(|home| in_home(&home, name)).collect()
    };
    let mut all = places(scenario);
    if scenario.is_symlink() {
        all.extend(places(&real));
    }
    all.iter().find(|path| is_there(path)).or(all.first()).cloned()
}

/// The snapshots of scenarios, kept for `folder`, that no scenario file there accounts for.
pub fn orphans(folder: &Path) -> Vec<PathBuf> {
    let scenarios = yaml_under(folder);
    let real = |path: &Path| path.canonicalize().ok();
    let mut seen: BTreeSet<PathBuf> = scenarios.iter().filter_map(|file| real(&path_for(file)?)).collect();
    let folders: BTreeSet<&Path> = scenarios.iter().filter_map(|file| file.parent()).collect();
    let mut trees = homes(folder);
    // Such a folder may be the mirror of a `scenarios` beside it.
    trees.pop();
    let beside = folders.into_iter().filter(|folder| !folder.join("scenarios").exists());
    let beside = beside.flat_map(|folder| files::ending_in(&["snap"], &folder.join("snapshots"), 1));
    let snapshots = trees.iter().flat_map(|tree| files::ending_in(&["snap"], tree, usize::MAX)).chain(beside);
    let unowned = snapshots.filter(|path| real(path).is_some_and(|real| seen.insert(real)));
    unowned.filter(|path| Stored::read(path).is_ok()).collect()
}
