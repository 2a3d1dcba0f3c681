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

/// What the runtime writes, on stdout and stderr, until it has answered this line.
fn answer_to(request: &str, settings: Value) -> String {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("settings.json"), settings.to_string()).unwrap();
    let mut runtime = Command::new(env!("CARGO_BIN_EXE_sessim"));
    runtime
        .arg("runtime")
        .current_dir(&folder)
        .env("HOME", folder.path())
        .env("SESSIM_SETTINGS", "settings.json");
    let mut runtime =
        runtime.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    writeln!(runtime.stdin.as_mut().unwrap(), "{request}").unwrap();
    let mut lines = BufReader::new(runtime.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
    let answer = lines.find(|line| line.starts_with("{\"id\"")).unwrap();
    answer + &String::from_utf8(runtime.wait_with_output().unwrap().stderr).unwrap()
}

#[test]
fn half_an_emoji_in_a_request_is_read_as_a_replacement_character() {
    let answer = answer_to(r#"{"id":1,"method":"cut \ud83d"}"#, json!({}));
    assert!(answer.starts_with("{\"id\":1,") && answer.contains("cut \u{fffd}"), "{answer}");
}

#[test]
fn no_error_or_log_quotes_a_key_that_the_provider_was_given() {
    let env = json!({ "ACME_KEY": "planted\"planted-planted", "DB": "pg://me:planted-too@db/x" });
    let request = json!({ "id": 1, "method": "open-session", "params": { "session": "s", "provider": "codex", "env": env } });
    for (junk, provider) in [
        ("fail", "echo bad $ACME_KEY $DB $OWN_TOKEN >&2"),
        ("fail", "printf '%s%1000s' $ACME_KEY x >&2; printf %12s x >&2"),
        ("fail", "printf '%190s%s\\n' x $ACME_KEY; read line"),
        ("skip", "echo $ACME_KEY"),
        ("fail", r#"read line; printf '{"id":1,"error":{"message":"%s"}}\n' $OWN_TOKEN; read line"#),
    ] {
        let codex = json!({ "command": ["sh", "-c", provider], "env": { "OWN_TOKEN": "planted-0123" } });
        let settings = json!({ "sessions": { "junk": junk, "providers": { "codex": codex } } });
        let said = answer_to(&request.to_string(), settings);
        assert!(said.contains("[redacted]") && !said.contains("plan") && !said.contains("nted"), "{said}");
    }
}

#[test]
fn copy_back_waits_for_each_lock_that_codex_takes() {
    let login = |hour: u8| {
        let tokens = json!({ "account_id": "ann", "refresh_token": format!("refresh-{hour}") });
        json!({ "tokens": tokens, "last_refresh": format!("2025-12-01T0{hour}:00:00Z") }).to_string()
    };
    for held in ["auth.lock", "auth.json.lock"] {
        let (folder, home) = (TempDir::new().unwrap(), TempDir::new().unwrap());
        std::fs::write(home.path().join("auth.json"), login(1)).unwrap();
        for name in ["auth.lock", "auth.json.lock"] {
            std::fs::write(home.path().join(name), "").unwrap();
        }
        let codex = std::fs::File::open(home.path().join(held)).unwrap();
        codex.lock().unwrap();
        let scenario = json!({
            "format": 1,
            "id": "locked",
            "given": {
                "settings": { "runs": { "lock_timeout": "100ms" } },
                "sandboxes": { "box": { "agent": [{ "write": { "home/auth.json": login(2) } }] } },
            },
            "steps": [{
                "run": { "sandbox": "box", "home": home.path() },
                "error": { "code": "lock-timeout", "message": { "$contains": "held by Codex" } },
            }],
        });
        std::fs::write(folder.path().join("locked.yaml"), scenario.to_string()).unwrap();
        crate::support::sessim(folder.path(), "run locked.yaml --world os --allow")
            .arg(home.path())
            .assert()
            .success();
        assert_eq!(std::fs::read_to_string(home.path().join("auth.json")).unwrap(), login(1));
    }
}

#[test]
fn behind_its_example_daemon_it_is_a_sound_host() {
    let (folder, [python, ..]) = (TempDir::new().unwrap(), &*crate::reference_host::HOST);
    let script = format!("{}/examples/runtime/daemon.py", env!("CARGO_MANIFEST_DIR"));
    let (chat, sessim) = (format!("'{python}' -S '{script}'"), env!("CARGO_BIN_EXE_sessim"));
    for protocol in ["codex", "opencode"] {
        crate::support::sessim(folder.path(), &format!("check-host {protocol} --level must --only FIELD-*"))
            .arg(format!("--serve={chat} serve '{sessim}' {protocol}"))
            .args([format!("--ready={chat} ready"), format!("--cancel={chat} cancel {{session}}")])
            .args(["--", python, "-S", &script, "ask", "{session}", "{prompt}"])
            .assert()
            .success();
    }
}
