//! Imports point one way, and only the code under test asks what is planted.

use std::fs;
use std::path::{Path, PathBuf};

/// Each top-level module, with the others that it may name.
const ALLOWED: &[(&str, &[&str])] = &[
    ("runtime", &[]),
    ("invariants", &[]),
    ("subject", &["invariants"]),
    ("builtin", &["runtime", "invariants", "subject"]),
    ("scenario", &["invariants", "subject"]),
    ("explore", &["scenario", "subject"]),
    ("report", &["scenario", "explore"]),
    ("conformance", &["scenario", "subject", "report"]),
];

fn sources(path: &Path) -> Vec<(PathBuf, String)> {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| sources(&entry.unwrap().path())).collect();
    }
    let is_product = path.extension().is_some_and(|ending| ending == "rs") && !path.ends_with("tests.rs");
    let product = |text: String| text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned();
    Vec::from_iter(is_product.then(|| (path.to_owned(), product(fs::read_to_string(path).unwrap()))))
}

#[test]
fn imports_point_one_way() {
    let modules = || ALLOWED.iter().map(|(module, _)| *module).chain(["cli", "harness"]);
    let mut strays = Vec::new();
    for (module, allowed) in ALLOWED {
        let files = sources(&Path::new("src").join(module));
        assert!(!files.is_empty(), "{module}");
        for (path, text) in files {
            let forbidden = modules()
                .filter(|other| other != module && !allowed.contains(other))
                .map(|other| format!("crate::{other}"));
            let fakes = allowed.is_empty().then(|| "sessim_fakes".to_owned());
            strays.extend(
                forbidden
                    .chain(fakes)
                    .filter(|name| text.contains(name))
                    .map(|name| format!("{} names {name}", path.display())),
            );
        }
    }
    assert!(strays.is_empty(), "{strays:#?}");
}

#[test]
fn only_the_runtime_reads_planted_defects_and_it_takes_no_cue() {
    for (path, text) in [sources(Path::new("src")), sources(Path::new("fake-providers/src"))].concat() {
        let forbidden = if path.starts_with("src/runtime") { ".next_cue(" } else { ".planted(" };
        assert!(!text.contains(forbidden), "{} calls {forbidden})", path.display());
    }
}
