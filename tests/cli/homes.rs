//! Where fakes keep their sessions: never in the user's own home, and never in a real provider's file.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

const THREAD: &str = "00000000-0000-7000-8000-000000000001";
/// One turn of each stand-in.
const TURNS: &str = r#"bin/claude -p Hi && bin/codex exec Hi && bin/opencode run Hi && printf '%s\n' \
    '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":1}}' \
    '{"jsonrpc":"2.0","id":2,"method":"session/new","params":{"cwd":"/","mcpServers":[]}}' | bin/acp-agent"#;

fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    paths
        .flat_map(
            |path| {
                if path.is_dir() { files(&path) } else { [(path.clone(), fs::read(path).unwrap())].into() }
            },
        )
        .collect()
}

/// A folder with stand-ins, and a home called `real` in which real providers have each left a session.
fn prepared() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let root = folder.path().canonicalize().unwrap();
    let project = root.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    for (path, line) in [
        (
            format!(".claude/projects/{project}/{THREAD}.jsonl"),
            r#"{"type":"user","gitBranch":"main","message":{"role":"user","content":"Mine"},"uuid":"u"}"#,
        ),
        (
            format!(".codex/sessions/2026/01/01/rollout-2026-01-01T10-00-00-{THREAD}.jsonl"),
            r#"{"ordinal":0,"type":"session_meta","payload":{"cwd":"/","git":{}}}"#,
        ),
    ] {
        let path = root.join("real").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("{line}\n")).unwrap();
    }
    run(Command::new("sh"), &root, "mkdir tmp && \"$0\" fake install bin");
    (folder, root)
}

fn run(mut shell: Command, root: &Path, script: &str) {
    shell.args(["-c", script, env!("CARGO_BIN_EXE_sessim")]).current_dir(root).env_clear();
    let output = shell.env("PATH", "/usr/bin:/bin").env("TMPDIR", root.join("tmp")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn a_real_providers_session_can_be_resumed_and_its_file_stays_as_it_is() {
    let (_folder, root) = prepared();
    let before = files(&root.join("real"));
    let resume = format!("bin/claude -p --continue Hi && bin/codex exec resume {THREAD} Hi");
    run(Command::new("sh"), &root, &format!("export HOME=$PWD/real; {resume}"));
    let after = files(&root.join("real"));
    assert!(before.iter().all(|(path, bytes)| after[path] == *bytes));
}

#[test]
fn a_throwaway_home_gets_private_files_whatever_folders_were_inherited() {
    let (_folder, root) = prepared();
    let before = files(&root.join("real"));
    let variables = "HOME=$PWD/home CODEX_HOME=$PWD/real/.codex CLAUDE_CONFIG_DIR=$PWD/real/.claude";
    run(Command::new("sh"), &root, &format!("umask 022; export {variables}; {TURNS}"));
    assert_eq!(files(&root.join("real")), before);
    for place in [".claude", ".codex", ".local", ".acp-agent"] {
        let written = files(&root.join("home").join(place));
        assert!(!written.is_empty(), "{place}");
        assert!(
            written.keys().all(|path| path.metadata().unwrap().permissions().mode() & 0o777 == 0o600),
            "{place}"
        );
    }
}

#[test]
fn a_folder_that_a_host_made_for_its_provider_is_used_every_time() {
    let (_folder, root) = prepared();
    let variables =
        "HOME=$PWD/home CODEX_HOME=$PWD/codex CLAUDE_CONFIG_DIR=$PWD/claude XDG_DATA_HOME=$PWD/data";
    run(Command::new("sh"), &root, &format!("export {variables}; {TURNS}; {TURNS}"));
    let counts = ["codex/sessions", "claude", "data"].map(|place| files(&root.join(place)).len());
    assert_eq!(counts, [2, 2, 1]);
}

#[test]
#[cfg(target_os = "linux")]
fn nothing_is_left_in_the_users_own_home() {
    let apart = || {
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--mount", "sh"]);
        unshare
    };
    if !apart().args(["-c", "true"]).status().is_ok_and(|status| status.success()) {
        return eprintln!("skipped: this machine allows no mount namespace");
    }
    let (_folder, root) = prepared();
    fs::write(root.join("passwd"), format!("root:x:0:0::{}/own:/bin/sh\n", root.display())).unwrap();
    let script = format!(
        "set -e; mount --bind passwd /etc/passwd; mkdir own; export HOME=$PWD/own
         {TURNS}; bin/claude -p --continue Again; \"$0\" fake codex-exec Hi; \"$0\" fake claude -p Hi
         export HOME=$PWD/home CODEX_HOME=$HOME/.config/codex XDG_DATA_HOME=$HOME/.local/share; {TURNS}"
    );
    run(apart(), &root, &script);
    assert_eq!(root.join("own").read_dir().unwrap().count(), 0);
    let counts =
        ["bin/home/.claude", "home/.codex/sessions", "home/.local"].map(|it| files(&root.join(it)).len());
    assert_eq!(counts, [1, 1, 1]);
}
