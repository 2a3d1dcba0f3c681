//! `sessim init` in a Cargo package.

use crate::support::{read, sessim, write};
use tempfile::tempdir;

const MANIFEST: &str =
    "[package]\nname = \"my-host\"\n\n[dependencies]\ntokio = \"1\"\n\n[dev-dependencies]\nrand = \"1\"";

#[test]
fn it_writes_tests_of_the_packages_code_and_adds_to_its_manifest_once() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    write(folder, "Cargo.toml", MANIFEST);
    write(folder, "src/lib.rs", r#"Command::new("claude").arg("stream-json")"#);
    write(folder, "src/main.rs", "");
    sessim(folder, "init").assert().success();
    assert!(
        read(folder, "tests/host.rs")
            .contains(r#"Host::new(Provider::Claude, env!("CARGO_BIN_EXE_my-host"))"#)
    );
    assert!(read(folder, "tests/stand_ins.rs").contains("call `my_host` here"));
    assert!(!folder.join("tests/scenarios.rs").exists());
    let manifest = read(folder, "Cargo.toml");
    assert!(manifest.starts_with(&format!("{MANIFEST}\n\n[dev-dependencies.sessim]\n")), "{manifest}");
    assert!(manifest.ends_with("features = [\"checks\"]\n\n[[test]]\nname = \"host\"\nharness = false\n"));
    sessim(folder, "init").assert().success();
    assert_eq!(read(folder, "Cargo.toml"), manifest);
}

#[test]
fn through_a_subject_it_writes_no_test_of_the_reference_runtime() {
    let folder = tempdir().unwrap();
    let subject = super::hosts::codex(super::hosts::Flaw::None);
    assert_eq!(sessim::command(subject, ["init", folder.path().to_str().unwrap()]), 0.into());
    assert!(folder.path().join("scenarios/first.yaml").exists() && !folder.path().join("tests").exists());
}

#[test]
fn it_repeats_no_table_and_no_target() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let manifest =
        "[package]\nname = \"a\"\n[dev-dependencies.tokio] # why\n[dev-dependencies]\n\"sessim\"\t= \"1\"\n";
    write(folder, "Cargo.toml", manifest);
    write(folder, "src/lib.rs", "");
    write(folder, "src/main.rs", "");
    write(folder, "tests/host/main.rs", "");
    let said = sessim(folder, "init").assert().success().get_output().stdout.clone();
    assert!(String::from_utf8_lossy(&said).contains("feature `checks`"));
    assert_eq!(read(folder, "Cargo.toml"), manifest);
    assert!(!folder.join("tests/host.rs").exists());
}
