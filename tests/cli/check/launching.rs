//! The environment and the network that a provider gets.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use super::{Checked, FAKE, SESSIM, check, command};
use crate::support::{json, list, text};

#[test]
fn a_provider_gets_the_callers_directory_and_path_and_little_else() {
    let folder = TempDir::new().unwrap();
    let profile = "format: 1\nenv: { A: '{model_url}', B: lost }\nfiles: { .agent/settings.json: { root: '{workspace}' } }";
    std::fs::write(folder.path().join("profile.yaml"), profile).unwrap();
    let agent = format!("env > seen; cat $HOME/.agent/settings.json >> seen; {FAKE}");
    let mut command =
        command(folder.path(), "acp --only ACP-TURN-1 --profile profile.yaml --env B={home}", &agent);
    Checked::of(command.env("SECRET", "real").env("OPENAI_API_KEY", "real").output().unwrap()).all_pass();

    let seen = std::fs::read_to_string(folder.path().join("seen")).unwrap();
    let value = |key: &str| seen.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('=')).unwrap();
    assert!(!seen.contains("=real") && !seen.contains("SESSIM"), "{seen}");
    assert_eq!((value("A"), value("B")), (value("ANTHROPIC_BASE_URL"), value("HOME")));
    assert_eq!(value("PATH"), std::env::var("PATH").unwrap());
    assert!(seen.ends_with("/workspace\"}") && !Path::new(value("HOME")).exists(), "{seen}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_provider_sees_only_loopback_unless_the_user_allows_more() {
    let folder = TempDir::new().unwrap();
    let agent = format!("readlink /proc/self/ns/net > namespace; {FAKE}");
    let checked = check(folder.path(), "acp --only ACP-TURN-1 --require-isolation=false", &agent);
    let theirs = std::fs::read_to_string(folder.path().join("namespace")).unwrap();
    let is_apart = Path::new(theirs.trim()) != std::fs::read_link("/proc/self/ns/net").unwrap();
    assert_eq!(checked.exits(0).report["isolation"], if is_apart { "namespace" } else { "none" });

    // A user that its own namespace does not map has no privilege, and cannot make another namespace.
    let unprivileged = |args: &str| {
        let plain = command(folder.path(), args, "exec \"$0\" fake opencode");
        let mut command = Command::new(if is_apart { "unshare" } else { "env" });
        command.args(is_apart.then_some("--user")).arg(SESSIM).args(plain.get_args()).current_dir(&folder);
        Checked::of(command.env_remove("SESSIM_REQUIRE_ISOLATION").output().unwrap())
    };
    let listed = json(folder.path(), "list checks", 0);
    let ids =
        list(&listed["items"]).iter().filter(|check| text(&check["file"]).starts_with("checks/opencode/"));
    let only: String = ids.take(3).map(|check| format!(" --only {}", text(&check["id"]))).collect();
    let warned = unprivileged(&format!("opencode --require-isolation=false{only}"));
    warned.all_pass();
    assert!(
        warned.report["isolation"] == "none"
            && warned.stderr.starts_with("warning: there is no network namespace")
    );
    for args in ["opencode", "--require-isolation opencode"] {
        let refused = unprivileged(args);
        let advice = ["sysctl", "--require-isolation=false"];
        assert!(advice.iter().all(|advice| refused.exits(3).stderr.contains(advice)), "{}", refused.stderr);
    }
    for args in ["check-host claude -- touch started {prompt}", "run --world os --provider codex=true"] {
        let mut command = Command::new(if is_apart { "unshare" } else { "env" });
        command.args(is_apart.then_some("--user")).arg(SESSIM).args(args.split(' ')).current_dir(&folder);
        let refused = Checked::of(command.env_remove("SESSIM_REQUIRE_ISOLATION").output().unwrap());
        assert!(refused.exits(3).stderr.contains("sysctl") && !folder.path().join("started").exists());
    }
}
