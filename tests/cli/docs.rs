//! The manual's links lead somewhere, and its code and flags exist. `doc_commands` runs its commands.

use crate::support::sessim;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// One fenced block of a page.
pub struct Block {
    pub language: String,
    pub text: String,
    /// The line above it.
    pub above: String,
}

/// A page's blocks, and its other lines.
pub fn parse(page: &str) -> (Vec<Block>, Vec<&str>) {
    let (mut blocks, mut prose, mut lines) = (Vec::new(), Vec::<&str>::new(), page.lines());
    while let Some(line) = lines.next() {
        let Some(language) = line.trim_start().strip_prefix("```") else {
            prose.push(line);
            continue;
        };
        let text =
            lines.by_ref().take_while(|line| line.trim() != "```").flat_map(|line| [line, "\n"]).collect();
        let above = prose.last().copied().unwrap_or_default().to_owned();
        blocks.push(Block { language: language.to_owned(), text, above });
    }
    (blocks, prose)
}

pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let (blocks, _) = parse(&fs::read_to_string(page).unwrap());
    blocks.into_iter().filter(|block| block.language == language).map(|block| block.text).collect()
}

/// Each page, with its text.
pub fn manual() -> Vec<(PathBuf, String)> {
    let pages = sessim_harness::files::ending_in(&["md"], Path::new("docs"), 3);
    let others = ["README.md", "CHANGELOG.md", "packages/sessim/README.md"].map(PathBuf::from);
    pages.into_iter().chain(others).map(|page| (page.clone(), fs::read_to_string(page).unwrap())).collect()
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

/// As GitHub makes them of a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let headings = parse(page).1.into_iter().filter_map(|line| line.strip_prefix('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    headings.map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for (page, text) in manual() {
        let prose = parse(&text).1.join("\n");
        for link in prose.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_anchor = || anchors(&fs::read_to_string(&target).unwrap()).iter().any(|it| it == anchor);
            if !(link.contains("://") || target.exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

/// A command within a sentence or a table has placeholders, so it cannot be run as it stands.
#[test]
fn every_command_in_a_sentence_has_only_flags_that_exist() {
    let (mut helps, mut unknown, mut seen) = (BTreeMap::new(), Vec::new(), 0);
    for (page, text) in manual() {
        for line in parse(&text).1 {
            for command in line.split('`').skip(1).step_by(2).filter_map(|code| code.strip_prefix("sessim "))
            {
                let words = Vec::from_iter(command.split_whitespace().take_while(|word| *word != "--"));
                let name = words[..if words.starts_with(&["fake", "install"]) { 2 } else { 1 }].join(" ");
                let help = helps.entry(name.clone()).or_insert_with(|| {
                    let output = sessim(Path::new("."), &name).arg("--help").output().unwrap();
                    String::from_utf8(output.stdout).unwrap()
                });
                let flags =
                    words.iter().filter(|word| word.starts_with("--")).flat_map(|it| it.split('=').next());
                let has = |flag: &str| help.split([' ', '\n', '[', '=', ',']).any(|word| word == flag);
                if help.is_empty() || !Vec::from_iter(flags).into_iter().all(has) {
                    unknown.push(format!("{}: sessim {command}", page.display()));
                }
                seen += 1;
            }
        }
    }
    assert!(unknown.is_empty() && seen > 50, "{unknown:#?}");
}
