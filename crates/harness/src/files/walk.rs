//! Finds files in folders, in the order in which people count.

use include_dir::Dir;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

pub const YAML: &[&str] = &["yaml", "yml"];

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|ending| endings.iter().any(|wanted| ending.eq_ignore_ascii_case(wanted)))
}

/// The files with these endings, down to `depth`, leaving out hidden ones. A link to a folder is followed
/// if it leads somewhere new. What cannot be looked into is listed too, so that reading it says why.
pub fn ending_in(endings: &[&str], folder: &Path, depth: usize) -> Vec<PathBuf> {
    let is_shown = |name: &OsStr| !name.as_encoded_bytes().starts_with(b".") && name != "node_modules";
    let Ok(root) = folder.canonicalize() else { return Vec::new() };
    let mut trees = vec![root];
    let mut is_new = |link: &Path| {
        let Ok(target) = link.canonicalize() else { return false };
        let is_new = !trees[0].starts_with(&target) && !trees.iter().any(|tree| target.starts_with(tree));
        trees.extend(is_new.then_some(target));
        is_new
    };
    let is_wanted = |entry: &DirEntry| {
        let is_linked_folder = entry.path_is_symlink() && entry.file_type().is_dir();
        is_shown(entry.file_name()) && (!is_linked_folder || is_new(entry.path()))
    };
    let walk = WalkDir::new(folder).min_depth(1).max_depth(depth).follow_links(true);
    let walk = walk.sort_by_key(|entry| natural_order(&entry.file_name().to_string_lossy())).into_iter();
    let listed = |entry: Result<DirEntry, walkdir::Error>| match entry {
        Ok(entry) => {
            (!entry.file_type().is_dir() && has_ending(entry.path(), endings)).then(|| entry.into_path())
        }
        Err(error) => {
            let path = error.path().filter(|path| path.file_name().is_some_and(is_shown))?;
            let matters = path.is_dir() || has_ending(path, endings);
            (matters && error.loop_ancestor().is_none()).then(|| path.to_owned())
        }
    };
    walk.filter_entry(is_wanted).filter_map(listed).collect()
}

/// The YAML files at any depth.
pub fn yaml_under(folder: &Path) -> Vec<PathBuf> {
    ending_in(YAML, folder, usize::MAX)
}

/// These files, and the YAML files in these folders, each once.
pub fn yaml_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>, sessim_wire::text::Problem> {
    let mut listed = Vec::new();
    for path in paths {
        let within = if path.is_dir() { yaml_under(path) } else { vec![path.clone()] };
        if within.is_empty() {
            return Err(sessim_wire::text::Problem::at_path(path.display(), "there is no YAML file here"));
        }
        listed.extend(within);
    }
    let mut seen = std::collections::BTreeSet::new();
    listed.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    Ok(listed)
}

/// The YAML files that `include_dir!` embedded from `folder`, as paths and texts.
pub fn embedded(folder: &str, embedded: &Dir<'static>) -> Vec<(String, &'static str)> {
    let files = embedded.files().filter(|file| has_ending(file.path(), YAML)).map(|file| {
        (format!("{folder}/{}", file.path().display()), file.contents_utf8().expect("our files are UTF-8"))
    });
    files.chain(embedded.dirs().flat_map(|inner| self::embedded(folder, inner))).collect()
}

/// A sort key that puts OWN-2 before OWN-10.
pub fn natural_order(name: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run.to_vec())).collect()
}
