//! Finds files in folders, in the order in which people count.

use include_dir::Dir;
use std::path::{Path, PathBuf};

const YAML: &[&str] = &["yaml", "yml"];

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|ending| endings.iter().any(|wanted| ending.eq_ignore_ascii_case(wanted)))
}

/// A folder's entries in order, without hidden ones such as editors leave.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<PathBuf> = visible.map(|entry| entry.path()).collect();
    paths.sort_by_cached_key(|path| natural_order(&path.to_string_lossy()));
    paths
}

/// Such files at any depth. Links to folders are not followed, so a loop of them is harmless.
pub(super) fn files_ending(folder: &Path, endings: &[&str]) -> Vec<PathBuf> {
    let expand = |path: PathBuf| match path.is_dir() {
        true if path.is_symlink() || path.ends_with("node_modules") => Vec::new(),
        true => files_ending(&path, endings),
        false => Vec::from_iter(has_ending(&path, endings).then_some(path)),
    };
    entries(folder).into_iter().flat_map(expand).collect()
}

/// The YAML files at any depth.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    files_ending(folder, YAML)
}

/// The YAML files in the folder itself.
pub(super) fn files_in(folder: &Path) -> Vec<PathBuf> {
    entries(folder).into_iter().filter(|path| has_ending(path, YAML)).collect()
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
