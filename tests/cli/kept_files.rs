//! A command replaces only a file of the kind that it writes there, unless it is given `--force`.

use crate::support::{read, scenario, sessim, shell, write};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use tempfile::{TempDir, tempdir};

const RECORDING: &str = r#"{"at":0,"event":"launch","format":1,"framing":"lines"}
{"at":1,"from":"provider","json":{"text":"first"}}
{"at":2,"event":"exit","code":0}
"#;

fn with_inputs() -> TempDir {
    let folder = tempdir().unwrap();
    write(folder.path(), "a.yaml", &scenario("A", true));
    write(folder.path(), "session.jsonl", RECORDING);
    write(folder.path(), "given.yaml", "otherwise: [say: first]\n");
    folder
}

fn mode(folder: &Path, name: &str) -> u32 {
    fs::metadata(folder.join(name)).unwrap().permissions().mode() & 0o777
}

#[test]
fn a_file_of_another_kind_is_kept_unless_forced() {
    for (args, name, mine) in [
        ("run a.yaml @ --report README.md", "README.md", "# Mine\n".to_owned()),
        ("run a.yaml @ --report index.html", "index.html", "<!doctype html>\n<title>Mine</title>".to_owned()),
        ("run a.yaml @ --junit host.js", "host.js", "main();\n".to_owned()),
        ("run a.yaml @ --junit pom.xml", "pom.xml", "<?xml version=\"1.0\"?>\n<project/>".to_owned()),
        ("run a.yaml @ --update-snapshots", "snapshots/a.snap", "---\nsource: a.rs\n---\n1\n".to_owned()),
        ("import session.jsonl @ -o bug.yaml", "bug.yaml", scenario("MINE", true)),
        ("fake install bin @ --script given.yaml", "bin/script.yaml", "deploy: true\n".to_owned()),
        ("reference docs @", "docs/steps.md", "# My steps\n".to_owned()),
        (
            "check acp --only ACP-TURN-1 @ --write-baseline b.yaml -- sessim fake acp",
            "b.yaml",
            scenario("MINE", true),
        ),
    ] {
        let folder = with_inputs();
        let folder = folder.path();
        write(folder, name, &mine);
        let said = sessim(folder, &args.replace('@', "")).assert().code(2).get_output().stderr.clone();
        let said = String::from_utf8(said).unwrap();
        assert!(said.contains(name) && said.contains("--force"), "{said}");
        assert_eq!(read(folder, name), mine, "{args}");
        sessim(folder, &args.replace('@', "--force")).assert().success();
        assert_ne!(read(folder, name), mine, "{args}");
        sessim(folder, &args.replace('@', "")).assert().success();
    }
}

#[test]
fn an_import_or_a_script_is_replaced_until_someone_edits_it() {
    for (args, input, output) in [
        ("import session.jsonl -o bug.yaml", "session.jsonl", "bug.yaml"),
        ("fake install bin --script given.yaml", "given.yaml", "bin/script.yaml"),
    ] {
        let folder = with_inputs();
        let folder = folder.path();
        sessim(folder, args).assert().success();
        write(folder, input, &read(folder, input).replace("first", "second"));
        sessim(folder, args).assert().success();
        let edited = read(folder, output) + "# mine\n";
        assert!(edited.contains("second"), "{edited}");
        write(folder, output, &edited);
        sessim(folder, args).assert().code(2);
        assert_eq!(read(folder, output), edited);
    }
}

#[test]
fn a_report_on_a_descriptor_is_added_to_what_is_there() {
    let folder = with_inputs();
    let earlier = "an earlier line\n".repeat(1000);
    for redirection in ["/dev/stdout >> ci.log", "/dev/stderr 2>> ci.log", "/dev/fd/3 3>> ci.log"] {
        write(folder.path(), "ci.log", &earlier);
        shell(folder.path(), &format!("sessim run a.yaml --junit {redirection}")).assert().success();
        let log = read(folder.path(), "ci.log");
        assert!(
            log.strip_prefix(&earlier).is_some_and(|added| added.contains("</testsuites>")),
            "{redirection}"
        );
    }
}

#[test]
fn two_outputs_cannot_share_a_file() {
    let folder = with_inputs();
    std::os::unix::fs::symlink("out", folder.path().join("link")).unwrap();
    for outputs in [
        "--junit out --report ./out",
        "--junit link --report out",
        "--junit /dev/stdout --json",
        "--junit out > out",
    ] {
        let refused = shell(folder.path(), &format!("sessim run a.yaml {outputs}")).assert().code(2);
        assert!(String::from_utf8_lossy(&refused.get_output().stderr).contains("both go to"), "{outputs}");
    }
}

#[test]
fn a_private_file_stays_private_and_a_conversation_starts_so() {
    let folder = with_inputs();
    let folder = folder.path();
    let all = "umask 022 && sessim run a.yaml --junit j.xml --report r.html && sessim import session.jsonl -o bug.yaml \
        && sessim check acp --only ACP-TURN-1 --report check.html --write-baseline known.yaml -- sessim fake acp";
    shell(folder, all).assert().success();
    let names = ["j.xml", "r.html", "known.yaml", "bug.yaml", "check.html"];
    assert_eq!(names.map(|name| mode(folder, name)), [0o644, 0o644, 0o644, 0o600, 0o600]);
    for name in names {
        fs::set_permissions(folder.join(name), fs::Permissions::from_mode(0o600)).unwrap();
    }
    shell(folder, all).assert().success();
    assert_eq!(names.map(|name| mode(folder, name)), [0o600; 5]);
}

#[test]
fn a_baseline_keeps_what_did_not_run_and_what_the_user_wrote() {
    let folder = tempdir().unwrap();
    let kept = "# Ours.\nformat: 1\nfail:\n  # Reported upstream.\n  ACP-EXIT-3: slow # for now\n";
    write(
        folder.path(),
        "known.yaml",
        &format!("{kept}  ACP-INIT-1: fixed since\nflaky:\n  ACP-CANCEL-6: racy\n"),
    );
    let args = "check acp --only ACP-INIT-1 --write-baseline known.yaml -- sessim fake acp";
    sessim(folder.path(), args).assert().success();
    assert_eq!(read(folder.path(), "known.yaml"), format!("{kept}flaky:\n  ACP-CANCEL-6: racy\n"));
}

#[test]
fn a_refused_install_changes_nothing() {
    let folder = with_inputs();
    fs::create_dir(folder.path().join("bin")).unwrap();
    std::os::unix::fs::symlink("not-built-yet", folder.path().join("bin/codex")).unwrap();
    sessim(folder.path(), "fake install bin --script given.yaml").assert().code(2);
    assert_eq!(fs::read_dir(folder.path().join("bin")).unwrap().count(), 1);
}

#[test]
fn a_session_is_appended_to_nothing_but_a_recording() {
    let folder = with_inputs();
    let folder = folder.path();
    let before = (read(folder, "a.yaml"), mode(folder, "a.yaml"));
    sessim(folder, "wrap --record a.yaml -- true").assert().code(2);
    assert_eq!((read(folder, "a.yaml"), mode(folder, "a.yaml")), before);
    sessim(folder, "wrap --record session.jsonl -- true").assert().success();
    assert!(read(folder, "session.jsonl").strip_prefix(RECORDING).unwrap().contains("launch"));
}
