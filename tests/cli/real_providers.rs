//! Each fake against its real provider. These need `tools/scripts/install-providers DIR`, then
//! `SESSIM_PROVIDERS=DIR cargo test --test cli real_providers -- --ignored --test-threads 1`.
//! `SESSIM_REPORTS=target/matrix` keeps the real providers' runs, and reuses those of `tools/scripts/matrix.py`.

use assert_cmd::Command;

fn compare_with(provider: &str) {
    let providers = std::env::var("SESSIM_PROVIDERS").expect("SESSIM_PROVIDERS names the providers' folder");
    let arguments = [&providers, provider, "--sessim", env!("CARGO_BIN_EXE_sessim")];
    let reports = std::env::var("SESSIM_REPORTS").ok().map(|folder| format!("--cache={folder}"));
    Command::new("tools/scripts/compare_fakes.py").args(arguments).args(reports).assert().success();
}

macro_rules! comparisons {
    ($($test:ident $provider:literal)*) => {$(
        #[test]
        #[ignore = "needs the real provider"]
        fn $test() {
            compare_with($provider);
        }
    )*};
}

comparisons! {
    the_fake_acp_agent_is_like_a_real_one "claude-agent-acp"
    the_fake_claude_is_like_claude_code "claude"
    the_cell_host_is_like_the_code_mode_host "code-mode"
    the_fake_codex_is_like_codex "codex"
    the_fake_opencode_is_like_opencode "opencode"
}

/// The stories in tools/real, which need what only a real provider does.
#[test]
#[ignore = "needs the real providers"]
fn the_runtime_survives_a_backtrack_a_compaction_and_its_own_death() {
    let providers = std::env::var("SESSIM_PROVIDERS").expect("SESSIM_PROVIDERS names the providers' folder");
    for (name, wrapper) in [("codex", ""), ("opencode", "tools/real/opencode_with_undo.py ")] {
        let provider = format!("--provider={name}={wrapper}{providers}/{name}/node_modules/.bin/{name}");
        let arguments = ["run", &format!("tools/real/{name}.yaml"), "--world=os", &provider];
        Command::new(env!("CARGO_BIN_EXE_sessim")).args(arguments).assert().success();
    }
}
