//! Finds files in folders, in the order in which people count.

use include_dir::Dir;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

pub const YAML: &[&str] = &["yaml", "yml"];

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|ending| endings.iter().any(|wanted| ending.eq_ignore_ascii_case(wanted)))
}

/// Such files, down to `depth`, but for hidden ones such as editors leave. Links to folders are not
/// followed, so a loop of them is harmless.
pub fn ending_in(endings: &[&str], folder: &Path, depth: usize) -> Vec<PathBuf> {
    let is_wanted = |name: &OsStr| !name.as_encoded_bytes().starts_with(b".") && name != "node_modules";
    let walk = WalkDir::new(folder).min_depth(1).max_depth(depth);
    let walk = walk.sort_by_key(|entry| natural_order(&entry.file_name().to_string_lossy())).into_iter();
    let paths = walk.filter_entry(|entry| is_wanted(entry.file_name())).flatten().map(DirEntry::into_path);
    paths.filter(|path| has_ending(path, endings) && !path.is_dir()).collect()
}

/// The YAML files at any depth.
pub fn yaml_under(folder: &Path) -> Vec<PathBuf> {
    ending_in(YAML, folder, usize::MAX)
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
