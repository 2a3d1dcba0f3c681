//! Lists the scenario files that the binary carries, so that adding a file needs no Rust.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn files_under(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        match path.extension() {
            _ if path.is_dir() => files_under(&path, found),
            Some(ending) if ending == "yaml" || ending == "yml" => found.push(path),
            _ => {}
        }
    }
}

/// Writes `OUT_DIR/FOLDER.rs`: a slice of each file's path and text.
fn embed(folder: &str) {
    println!("cargo::rerun-if-changed={folder}");
    let mut files = Vec::new();
    files_under(Path::new(folder), &mut files);
    files.sort();
    let mut list = String::from("&[\n");
    for file in files {
        let _ = writeln!(
            list,
            "({file:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {file:?}))),"
        );
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join(format!("{folder}.rs"));
    fs::write(out, list + "]\n").expect("OUT_DIR is writable");
}

fn main() {
    println!("cargo::rustc-check-cfg=cfg(fuzzing)");
    embed("scenarios");
    embed("checks");
}
