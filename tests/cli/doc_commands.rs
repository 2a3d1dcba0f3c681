//! Every block of commands in the manual is run. docs/contributing.md says how to write one.

use crate::docs::{Block, manual, parse};
use crate::support::{path_with_sessim, sessim, write};
use assert_cmd::Command;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::Duration;
use tempfile::tempdir;

/// These install or build, so a script under .ci has to run them.
const TOO_HEAVY: [&str; 5] = ["cargo ", "npm install", "npm ci", "pip install", "sudo "];

fn holds_commands(block: &Block) -> bool {
    let is_command =
        |line: &str| line.starts_with("$ ") || (line.starts_with("sessim ") && !line.contains(" = "));
    ["console", "sh", "bash", "shell"].contains(&block.language.as_str())
        || block.text.lines().any(is_command)
}

/// Each command, with the output that is shown under it. A script is one command, and shows none.
fn commands(block: &Block) -> Vec<(String, String)> {
    if block.language != "console" {
        return vec![(block.text.clone(), String::new())];
    }
    let text = format!("\n{}", block.text.replace("\\\n", ""));
    let commands = text.split("\n$ ").skip(1).map(|part| part.split_once('\n').unwrap_or((part, "")));
    commands.map(|(command, shown)| (command.to_owned(), shown.to_owned())).collect()
}

/// Whether something else runs this block: the scripts that the comment above it names, which must hold
/// its every line, or a test that reads this page's blocks of this language.
fn is_run_elsewhere(page: &Path, block: &Block, tests: &[String]) -> Result<bool, String> {
    let Some(names) = block.above.strip_prefix("<!-- run by ").and_then(|it| it.strip_suffix(" -->")) else {
        let (page, language) = (format!("{}\"", page.display()), format!("\"{}", block.language));
        return Ok(tests.iter().any(|test| test.contains(&page) && test.contains(&language)));
    };
    let scripts =
        String::from_iter(names.split(' ').map(|name| fs::read_to_string(name).unwrap_or_default() + name));
    for (command, _) in commands(block) {
        let mut lines = command.lines().flat_map(|line| line.split(" # ").next()).map(str::trim);
        if let Some(line) = lines.find(|line| !scripts.contains(line)) {
            return Err(format!("`{line}` is not in {names}"));
        }
    }
    Ok(true)
}

/// The file that a block is, if its first line is a comment with just a name.
fn file_name(block: &Block) -> Option<&str> {
    let first = block.text.lines().next()?;
    first
        .strip_prefix("# ")
        .or(first.strip_prefix("// "))
        .filter(|name| name.contains('.') && !name.contains(' '))
}

fn run(folder: &Path, command: &str, shown: &str) -> Result<(), String> {
    if TOO_HEAVY.iter().any(|heavy| command.contains(heavy)) {
        return Err(format!(
            "nothing runs `{}`: name its script in `<!-- run by .ci/NAME -->`",
            command.trim()
        ));
    }
    let mut shell = Command::new("bash");
    shell
        .args(["-ec", &format!("exec 2>&1\n{command}")])
        .current_dir(folder)
        .timeout(Duration::from_secs(120));
    shell.env("PATH", format!("{}:{}", folder.join(".stand-ins").display(), path_with_sessim()));
    let output = shell.env("HOME", folder.join(".home")).write_stdin("").output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    let parts = Vec::from_iter(shown.split('…').map(str::trim).filter(|part| !part.is_empty()));
    let mut rest = &*printed;
    for part in &parts {
        let missing = || format!("`{command}` does not print\n{part}\nbut\n{printed}");
        rest = rest.split_once(part).ok_or_else(missing)?.1;
    }
    match output.status.success() || !parts.is_empty() {
        true => Ok(()),
        false => Err(format!("`{command}` ends with {}:\n{printed}", output.status)),
    }
}

/// Follows a page from top to bottom in an empty folder, with stand-ins in the place of real providers.
/// A scenario that has no file name must pass. Gives the number of commands.
fn follow(blocks: &[Block]) -> Result<usize, String> {
    let temporary = tempdir().unwrap();
    let (folder, mut count) = (temporary.path(), 0);
    for shared in ["examples", "tests/logs"] {
        fs::create_dir_all(folder.join(shared).parent().unwrap()).unwrap();
        symlink(Path::new(shared).canonicalize().unwrap(), folder.join(shared)).unwrap();
    }
    fs::create_dir(folder.join(".home")).unwrap();
    sessim(folder, "fake install .stand-ins").assert().success();
    for block in blocks {
        let has_key = |key: &str| block.text.lines().any(|line| line.starts_with(key));
        if holds_commands(block) {
            for (command, shown) in commands(block) {
                run(folder, &command, &shown)?;
                count += 1;
            }
        } else if let Some(name) = file_name(block) {
            write(folder, name, &block.text);
        } else if block.language == "yaml" && has_key("id: ") && has_key("steps:") && !has_key("level:") {
            write(folder, "unnamed.yaml", &block.text);
            run(folder, "sessim run unnamed.yaml", "")?;
        }
    }
    Ok(count)
}

/// Follows the page if it has commands that nothing else runs, and needs Node exactly if `with_node`.
fn check_page(page: &Path, text: &str, tests: &[String], with_node: bool) -> Result<usize, String> {
    let mut blocks = Vec::new();
    for block in parse(text).0 {
        if !(holds_commands(&block) && is_run_elsewhere(page, &block, tests)?) {
            blocks.push(block);
        }
    }
    let own = Vec::from_iter(blocks.iter().filter(|block| holds_commands(block)).flat_map(commands));
    let needs_node =
        own.iter().any(|(command, _)| command.split_whitespace().any(|word| ["node", "npx"].contains(&word)));
    if own.is_empty() || needs_node != with_node { Ok(0) } else { follow(&blocks) }
}

fn check_manual(with_node: bool) -> usize {
    let mut tests = sessim_harness::files::ending_in(&["rs", "mjs", "js"], Path::new("tests"), 4);
    tests.retain(|test| !test.ends_with("docs.rs") && !test.ends_with("doc_commands.rs"));
    let tests = Vec::from_iter(tests.iter().map(|test| fs::read_to_string(test).unwrap()));
    let (mut count, mut problems) = (0, String::new());
    for (page, text) in manual() {
        match check_page(&page, &text, &tests, with_node) {
            Ok(commands) => count += commands,
            Err(problem) => problems += &format!("\n{}: {problem}\n", page.display()),
        }
    }
    assert!(problems.is_empty(), "{problems}");
    count
}

#[test]
fn every_command_in_the_manual_works() {
    assert!(check_manual(false) > 15);
}

#[test]
#[ignore = "needs Node and the published clients; .ci/examples runs it"]
fn the_commands_that_need_node_work() {
    assert!(check_manual(true) > 3);
}

#[test]
fn a_block_that_nothing_runs_or_that_shows_the_wrong_thing_is_caught() {
    let check = |text: &str| check_page(Path::new("page.md"), text, &[], false);
    assert_eq!(check("```console\n$ echo one two\none…\n```"), Ok(1));
    assert_eq!(check("<!-- run by .ci/run -->\n```sh\ncargo test  # all\n```"), Ok(0));
    for (text, problem) in [
        ("```console\n$ echo one\ntwo\n```", "does not print"),
        ("```sh\nsessim no-such-command\n```", "ends with exit status: 2"),
        ("```text\nsessim no-such-command\n```", "ends with exit status: 2"),
        ("```sh\ncargo bench\n```", "nothing runs"),
        ("<!-- run by .ci/run -->\n```sh\ncargo bench\n```", "is not in .ci/run"),
    ] {
        assert!(check(text).unwrap_err().contains(problem), "{text}");
    }
}
