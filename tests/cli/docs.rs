//! The manual's examples run, and its links lead somewhere.

use crate::support::sessim;
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::tempdir;

/// The pages whose scenarios and console sessions are complete in themselves.
const GUIDES: &[&str] = &["README.md", "docs/scenarios.md", "docs/exploring.md"];

pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    text.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_owned()))
        .collect()
}

#[test]
fn every_scenario_in_a_guide_passes() {
    let folder = tempdir().unwrap();
    let scenarios: Vec<String> = GUIDES.iter().flat_map(|page| blocks(page, "yaml")).collect();
    assert!(scenarios.len() >= 5);
    for (number, scenario) in scenarios.iter().enumerate() {
        fs::write(folder.path().join(format!("{number}.yaml")), scenario).unwrap();
    }
    sessim(folder.path(), "run .").assert().success();
}

#[test]
fn every_console_session_in_a_guide_prints_what_it_shows() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("swap.yaml"), &blocks("README.md", "yaml")[0]).unwrap();
    for session in GUIDES.iter().chain(&["docs/hosts.md"]).flat_map(|page| blocks(page, "console")) {
        let (command, shown) = session.split_once('\n').unwrap();
        let words = shlex::split(command.strip_prefix("$ sessim ").unwrap()).unwrap();
        let output = sessim(folder.path(), "").args(words).output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        shown.split('…').map(str::trim).fold(printed.as_str(), |rest, part| {
            rest.split_once(part)
                .unwrap_or_else(|| panic!("{command} does not print\n{part}\nbut\n{printed}"))
                .1
        });
    }
}

#[test]
fn the_rust_guide_quotes_the_examples_that_run() {
    let files = sessim_harness::files::ending_in(&["rs"], Path::new("examples/rust"), 3);
    let squeezed = |text: &str| String::from_iter(text.split_whitespace());
    let code = Vec::from_iter(files.iter().map(|file| squeezed(&fs::read_to_string(file).unwrap())));
    let quotes = blocks("docs/rust.md", "rust");
    assert!(quotes.len() >= 5);
    for quote in quotes {
        assert!(code.iter().any(|file| file.contains(&squeezed(&quote))), "no example has\n{quote}");
    }
}

fn pages(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let expand = |path: PathBuf| if path.is_dir() { pages(&path) } else { vec![path] };
    entries.flat_map(expand).filter(|path| path.extension().is_some_and(|ending| ending == "md")).collect()
}

#[test]
fn every_link_leads_to_a_file() {
    let mut broken = Vec::new();
    for page in pages(Path::new("docs")).into_iter().chain(["README.md".into(), "CHANGELOG.md".into()]) {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|target| !target.contains("://"));
        broken.extend(
            targets
                .filter(|target| !page.with_file_name(target).exists() && !target.is_empty())
                .map(|target| format!("{}: {target}", page.display())),
        );
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
