//! `--only`, `--skip`, `--level` and `--more-checks`.

use tempfile::TempDir;

use super::{Checked, FAKE, check};
use crate::support::{list, read, shell, text, write};

fn ids(checked: &Checked) -> Vec<&str> {
    list(&checked.report["results"]).iter().map(|result| text(&result["id"])).collect()
}

#[test]
fn a_narrower_run_keeps_the_rest_of_its_baseline() {
    let folder = TempDir::new().unwrap();
    let known = "format: 1\nfail:\n  ACP-INIT-3: Kept\n  ACP-INIT-4: Kept too\n";
    write(folder.path(), "known.yaml", known);
    let narrower =
        "--only ACP-INIT-* --skip *-4 --level must --baseline known.yaml --write-baseline known.yaml";
    let checked = check(folder.path(), &format!("acp {narrower}"), FAKE);
    assert_eq!(ids(checked.exits(0)), ["ACP-INIT-1", "ACP-INIT-2"]);
    assert_eq!(read(folder.path(), "known.yaml").replace('"', ""), known);
    assert!(check(folder.path(), "acp --skip ACP-NONE-*", FAKE).exits(2).stderr.contains("ACP-NONE-*"));
}

#[test]
fn more_checks_run_beside_the_built_in_ones_and_replay() {
    let folder = TempDir::new().unwrap();
    let routine =
        "format: 1\nroutines: { is-named: { steps: [ assert: { value: $agent.agentInfo.name, is: $it } ] } }";
    write(folder.path(), "mine/protocol.yaml", routine);
    write(
        folder.path(),
        "mine/name.yaml",
        "format: 1\nid: MINE-1\nafter: connected\nsteps: [new-session, is-named: mine]",
    );
    let checked =
        check(folder.path(), "acp --more-checks mine --only MINE-* --only ACP-INIT-1 --skip *-2", FAKE);
    checked.exits(1).has("ACP-INIT-1", "pass", "").has("MINE-1", "fail", "mine");
    let again = shell(folder.path(), text(&checked.result("MINE-1")["replay"])).output().unwrap();
    let printed = String::from_utf8([again.stdout, again.stderr].concat()).unwrap();
    assert!(again.status.code() == Some(1) && printed.contains("MINE-1"), "{printed}");
}
