//! `sessim runtime` on its own, with no harness around it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

#[test]
fn it_finds_its_proxy_and_cell_host_without_being_on_path() {
    let (sessim, folder) = (env!("CARGO_BIN_EXE_sessim"), TempDir::new().unwrap());
    let settings = json!({ "proxy": { "command": [sessim, "fake", "opencode"] } });
    std::fs::write(folder.path().join("settings.json"), settings.to_string()).unwrap();
    let mut runtime = Command::new(sessim)
        .arg("runtime")
        .current_dir(folder.path())
        .env_clear()
        .env("HOME", folder.path())
        .env("SESSIM_SETTINGS", "settings.json")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = runtime.stdin.take().unwrap();
    let mut lines = BufReader::new(runtime.stdout.take().unwrap()).lines();
    let mut ask = |method: &str, params: Value| {
        writeln!(stdin, "{}", json!({ "id": method, "method": method, "params": params })).unwrap();
        let mut messages = lines.by_ref().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        messages.find(|message| message["id"] == method).unwrap()
    };

    let opened = ask("open-session", json!({ "session": "s" }));
    assert!(opened["result"]["thread"].is_string(), "{opened}");
    let ran = ask("cell-execute", json!({ "session": "s", "source": "text(6 * 7)" }));
    assert!(ran["result"].to_string().contains("42"), "{ran}");

    drop(stdin);
    assert!(runtime.wait().unwrap().success());
}
