//! How to run the host in tests/hosts.

use std::process::Command;
use std::sync::LazyLock;

/// What the host can speak. After a slash comes another way to use the same protocol.
pub const PROTOCOLS: [&str; 7] =
    ["acp", "claude", "codex", "codex-exec", "opencode", "opencode/global", "opencode2"];

/// What sessim calls one of those.
pub fn name_of(protocol: &str) -> &str {
    protocol.split('/').next().unwrap()
}

/// The interpreter itself, since a version manager's shim needs the real HOME and is slow.
pub static HOST: LazyLock<[String; 3]> = LazyLock::new(|| {
    let python = Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).output();
    let python = String::from_utf8(python.expect("these tests need python3").stdout).unwrap();
    [python.trim().to_owned(), "-S".to_owned(), format!("{}/tests/hosts/host.py", env!("CARGO_MANIFEST_DIR"))]
});

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Once,
    OnceWithSessions,
    Daemon,
}

/// The end of a command line of `check-host` or `explore --host`.
pub fn arguments(protocol: &str, mode: Mode) -> Vec<String> {
    let host = HOST.iter().map(|word| format!("'{word}'")).collect::<Vec<_>>().join(" ");
    let (flags, client): (Vec<String>, &[&str]) = match mode {
        Mode::Once => (Vec::new(), &["once", protocol, "{provider}", "{prompt}"]),
        Mode::OnceWithSessions => (Vec::new(), &["once", protocol, "{provider}", "{prompt}", "{session}"]),
        Mode::Daemon => (
            vec![
                format!("--serve=cd . && MODE=daemon {host} serve {protocol} {{provider}}"),
                format!("--ready={host} ready"),
                format!("--cancel={host} cancel {{session}}"),
            ],
            &["ask", "{prompt}", "{session}"],
        ),
    };
    let words = ["--"].into_iter().chain(HOST.iter().map(String::as_str)).chain(client.iter().copied());
    flags.into_iter().chain(words.map(str::to_owned)).collect()
}
