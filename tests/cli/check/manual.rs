//! The examples in docs/check.md.

use std::path::Path;

use tempfile::TempDir;

use super::SESSIM;

#[test]
fn the_examples_in_the_manual_work() {
    let (folder, manual) = (TempDir::new().unwrap(), include_str!("../../../docs/check.md"));
    let blocks =
        |language: &'static str| manual.split("```").filter_map(move |block| block.strip_prefix(language));
    let path =
        format!("{}:{}", Path::new(SESSIM).parent().unwrap().display(), std::env::var("PATH").unwrap());
    std::fs::create_dir(folder.path().join("mine")).unwrap();
    for (file, example) in
        ["profile.yaml", "baseline.yaml", "script.yaml", "mine/check.yaml"].iter().zip(blocks("yaml\n"))
    {
        std::fs::write(folder.path().join(file), example).unwrap();
    }
    let with_those_files = "cp -r \"$CHECKS\"/protocol.yaml \"$CHECKS\"/setup \"$CHECKS\"/ACP-TURN-1-* mine
        sessim check acp --checks mine --with-faults -- sessim fake acp
        sessim check acp --only ACP-TURN-1 --profile profile.yaml --baseline baseline.yaml -- sessim fake acp --script script.yaml";
    for script in blocks("sh\n").chain([with_those_files]) {
        let mut shell = assert_cmd::Command::new("sh");
        shell
            .env("PATH", &path)
            .env("CHECKS", concat!(env!("CARGO_MANIFEST_DIR"), "/crates/conformance/checks/acp"));
        shell.args(["-ec", script]).current_dir(&folder).assert().success();
    }
}
