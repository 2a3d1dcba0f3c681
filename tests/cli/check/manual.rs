//! The examples in docs/check.md.

use tempfile::TempDir;

use crate::support::{shell, write};

#[test]
fn the_examples_in_the_manual_work() {
    let (folder, manual) = (TempDir::new().unwrap(), include_str!("../../../docs/check.md"));
    for (language, block) in manual.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
    {
        match (language, block.strip_prefix("# ").and_then(|named| named.lines().next())) {
            ("sh", _) => drop(shell(folder.path(), &format!("set -e\n{block}")).assert().success()),
            ("console", _) => {
                for (command, shown) in block.split("$ ").filter_map(|part| part.split_once('\n')) {
                    let printed =
                        String::from_utf8(shell(folder.path(), command).output().unwrap().stdout).unwrap();
                    assert!(shown.split('…').all(|part| printed.contains(part.trim())), "{printed}");
                }
            }
            (_, Some(name)) => write(folder.path(), name, block),
            _ => {}
        }
    }
}
