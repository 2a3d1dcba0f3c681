//! `sessim run --provider`.

use std::process::Command;

use super::{Checked, SESSIM};

#[test]
fn a_scenario_runs_on_a_substitute_unless_it_needs_the_fake() {
    let run = |provider: &str, only: &str| {
        let mut command = Command::new(SESSIM);
        Checked::of(
            command
                .args(["run", "--world", "os", "--json", "--provider", provider, "--only", only])
                .output()
                .unwrap(),
        )
    };
    // The script reaches this copy of the fake only through the model server.
    run(&format!("codex={SESSIM} fake codex"), "SESSION-1").all_pass();
    run(&format!("opencode={SESSIM} fake opencode"), "QUEUE-2").exits(3).has(
        "QUEUE-2",
        "skip",
        "needs the fake opencode",
    );
    let folder = tempfile::Builder::new().prefix("a b").tempdir().unwrap();
    let wrapper = folder.path().join("wrapper");
    std::fs::write(&wrapper, format!("[ \"$2\" = 'x y' ] && shift 2 && exec {SESSIM} fake codex \"$@\""))
        .unwrap();
    run(&format!("codex=sh '{}' -c 'x y'", wrapper.display()), "SESSION-1").all_pass();
    assert!(run("codex='codex", "SESSION-1").exits(2).stderr.contains("a quote is not closed"));
    run("codex=false", "SESSION-1").exits(1);
    run("codex=./nothing-here", "SESSION-1").exits(3);
    assert!(run("codx=codex", "SESSION-1").exits(2).stderr.contains("did you mean `codex`?"));
}
