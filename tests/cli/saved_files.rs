//! Files as editors save them give the same result as clean ones.

use crate::support::{json, sessim};
use std::fmt::Debug;
use std::fs;
use std::path::Path;
use tempfile::tempdir;

/// Saves `text` in each way, and gives the one result that `read` has for them all.
#[track_caller]
fn same_however_saved<T: PartialEq + Debug>(text: &str, read: impl Fn(&Path, &str) -> T) -> T {
    let folder = tempdir().unwrap();
    let result = |name: &str, text: String| {
        fs::write(folder.path().join(name), text).unwrap();
        read(folder.path(), name)
    };
    let clean = result("clean.yaml", text.to_owned());
    for (name, text) in [
        ("windows.YML", format!("\u{feff}{}", text.replace('\n', "\r\n"))),
        ("résumé.yml", format!("\n \n{}\n\n", text.replace('\n', "\n\n"))),
    ] {
        assert_eq!(result(name, text), clean, "{name}");
    }
    clean
}

#[test]
fn a_scenario_reads_the_same_and_its_text_stays_text() {
    let scenario = r#"format: 1
id: 1.10
summary: no
given:
  files: { answer: no, version: 1.10, time: 02:00, café: déjà vu }
steps:
  - expect: { file: answer, text: "no" }
  - expect: { file: version, text: "1.10" }
  - expect: { file: time, text: "02:00" }
  - expect: { file: "caf\u00e9", text: "d\u00e9j\u00e0 vu" }
"#;
    let [id, summary, _] = same_however_saved(scenario, |folder, name| {
        // From a folder, so that the ending counts.
        let alone = folder.join(name.replace('.', "-"));
        fs::create_dir(&alone).unwrap();
        fs::rename(folder.join(name), alone.join(name)).unwrap();
        let result = &json(&alone, "run .", 0)["results"][0];
        ["id", "summary", "digest"].map(|key| result[key].clone())
    });
    assert_eq!([id, summary], ["1.10", "no"]);
}

#[test]
fn a_scenario_in_utf_16_reads_the_same() {
    let (folder, text) =
        (tempdir().unwrap(), "\u{feff}format: 1\r\nid: A\r\nsummary: é 𝄞\r\nsteps: [settle]\r\n");
    for encode in [u16::to_le_bytes, u16::to_be_bytes] {
        fs::write(folder.path().join("a.yaml"), Vec::from_iter(text.encode_utf16().flat_map(encode)))
            .unwrap();
        assert_eq!(json(folder.path(), "run a.yaml", 0)["results"][0]["summary"], "é 𝄞");
    }
}

#[test]
fn a_script_reads_the_same() {
    let script = "format: 1\notherwise:\n  - say: no\n  - say: 1.10\n  - say: 02:00\n  - say: é\n";
    let said = same_however_saved(script, |folder, name| {
        let mut fake = sessim(folder, &format!("fake claude --script {name} -p hello"));
        String::from_utf8(fake.env("HOME", folder).assert().success().get_output().stdout.clone()).unwrap()
    });
    assert_eq!(said.trim(), "no1.1002:00é");
}

#[test]
fn a_baseline_reads_the_same() {
    let baseline = "format: 1\nfail:\n  ACP-INIT-1: déjà vu\n";
    // The check passes, so the command fails only if it has read the baseline.
    let message = same_however_saved(baseline, |folder, name| {
        let mut check = sessim(folder, &format!("check acp --json --only ACP-INIT-1 --baseline {name} --"));
        let run = check.args([env!("CARGO_BIN_EXE_sessim"), "fake", "acp"]).assert().code(1);
        let report: serde_json::Value = serde_json::from_slice(&run.get_output().stdout).unwrap();
        report["results"][0]["message"].to_string().replace(name, "")
    });
    assert!(message.contains("baseline"), "{message}");
}
