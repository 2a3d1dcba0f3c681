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
    let manifest = "[package]\nname = 'a'\n[dev-dependencies.tokio] # why\n[dev-dependencies]\n'sessim'.default-features\t= false\n";
    write(folder, "Cargo.toml", manifest);
    write(folder, "src/lib.rs", "");
    write(folder, "src/main.rs", "");
    write(folder, "tests/host/main.rs", "");
    let said = sessim(folder, "init").assert().success().get_output().stdout.clone();
    assert!(String::from_utf8_lossy(&said).contains("feature `checks`"));
    assert_eq!(read(folder, "Cargo.toml"), manifest);
    assert!(!folder.join("tests/host.rs").exists());
}

#[test]
fn it_reads_the_manifest_as_toml_and_not_as_lines() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let manifest = r#"
package = { name = "a", autotests = false, description = """
sessim = not sessim-world
[[bin]]
name = "decoy"
""" }
lib.name = "core_of_a"
[features]
tokio = []
"#;
    write(folder, "Cargo.toml", manifest);
    sessim(folder, "init").assert().success();
    assert!(read(folder, "tests/stand_ins.rs").contains("call `core_of_a` here"));
    assert!(!folder.join("tests/host.rs").exists());
    let after: toml::Table = read(folder, "Cargo.toml").parse().unwrap();
    let added = after["dev-dependencies"].as_table().unwrap();
    assert!(added.contains_key("sessim") && added.contains_key("tokio"), "{after}");
    assert_eq!(after["test"][0]["name"].as_str(), Some("stand_ins"));
}

#[test]
fn a_manifest_that_it_cannot_add_to_is_left_alone() {
    for (manifest, status, said) in [
        ("dev-dependencies = { rand = '1' }\n[package]\nname = 'a'\n", 0, "add this to Cargo.toml"),
        ("[workspace]\nmembers = ['a']\n", 0, "this is a Cargo workspace"),
        ("[package]\nname = a\n", 2, "Cargo.toml: TOML parse error at line 2"),
    ] {
        let folder = tempdir().unwrap();
        write(folder.path(), "Cargo.toml", manifest);
        let output = sessim(folder.path(), "init").assert().code(status).get_output().clone();
        assert!(
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap().contains(said),
            "{manifest}"
        );
        assert_eq!(read(folder.path(), "Cargo.toml"), manifest);
    }
}
