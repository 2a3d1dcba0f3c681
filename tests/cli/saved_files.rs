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
    let result = |name: &str, bytes: &[u8]| {
        fs::write(folder.path().join(name), bytes).unwrap();
        read(folder.path(), name)
    };
    let clean = result("clean.yaml", text.as_bytes());
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for (name, bytes) in [
        ("powershell.yaml", Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes))),
        ("big-endian.yaml", Vec::from_iter(windows.encode_utf16().flat_map(u16::to_be_bytes))),
        ("windows.YML", windows.into_bytes()),
        ("résumé.yml", format!("\n \n{}\n\n", text.replace('\n', "\n\n")).into_bytes()),
    ] {
        assert_eq!(result(name, &bytes), clean, "{name}");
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

const RECORDING: &str = r#"{"at":0,"event":"launch","format":1,"framing":"lines"}
{"at":1,"from":"provider","json":{"text":"é 𝄞 ਊ"}}
{"at":2,"event":"exit","code":0}
"#;

fn printed(mut command: assert_cmd::Command) -> String {
    String::from_utf8(command.assert().success().get_output().stdout.clone()).unwrap()
}

#[test]
fn a_recording_imports_and_replays_the_same() {
    let [scenario, replayed] = same_however_saved(RECORDING, |folder, name| {
        fs::copy(folder.join(name), folder.join("input")).unwrap();
        ["import input", "fake acp --script input"].map(|args| printed(sessim(folder, args)))
    });
    assert!(scenario.contains("é 𝄞 ਊ"), "{scenario}");
    assert_eq!(replayed, "{\"text\":\"é 𝄞 ਊ\"}\n");
}

#[test]
fn a_recording_may_be_cut_inside_a_character_but_not_hold_latin_1() {
    let (folder, sound) = (tempdir().unwrap(), RECORDING.replace('é', "\u{fffd}"));
    let import = |middle: &[u8]| {
        let joined = [sound.as_bytes(), middle, "\n\u{feff}".as_bytes(), RECORDING.as_bytes()].concat();
        fs::write(folder.path().join("r"), joined).unwrap();
        let output = sessim(folder.path(), "import r").output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    };
    let (status, said) = import(b"{\"at\":3,\"from\":\"host\",\"json\":\"caf\xc3");
    assert!(status == Some(0) && said.contains("r:4: skipped a line"), "{said}");
    let (status, said) = import(b"{\"at\":3,\"from\":\"host\",\"json\":\"caf\xe9\"}");
    assert!(status == Some(2) && said.contains("r:4: this is not UTF-8"), "{said}");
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
