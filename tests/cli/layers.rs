//! Only the code under test asks what is planted, and it takes no cue. Cargo keeps imports pointing one way.

use std::fs;
use std::path::{Path, PathBuf};

fn sources(path: &Path) -> Vec<(PathBuf, String)> {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| sources(&entry.unwrap().path())).collect();
    }
    let is_rust = path.extension().is_some_and(|ending| ending == "rs");
    Vec::from_iter(is_rust.then(|| (path.to_owned(), fs::read_to_string(path).unwrap())))
}

#[test]
fn only_the_runtime_reads_planted_defects_and_it_takes_no_cue() {
    let all = ["src", "crates", "fake-providers"].map(|folder| sources(Path::new(folder))).concat();
    // The world offers both calls.
    for (path, text) in all.iter().filter(|(path, _)| !path.starts_with("crates/world")) {
        let forbidden = if path.starts_with("crates/runtime") { ".next_cue(" } else { ".planted(" };
        assert!(!text.contains(forbidden), "{} calls {forbidden})", path.display());
    }
}
