//! Runs that are cut off, or whose teardown is in trouble, and the time that they take to recover.

use super::logins::Logins;
use super::{LOCAL_FILE, SCENARIO_PROCESS, user_edits};
use serde_json::{Value, json};
use sessim_world::Rng;

/// Starts a run that refreshes its login, edits both folders and then sleeps.
fn begin(name: &str, sandbox: &str, sleep: &str, logins: &mut Logins) -> Vec<Value> {
    let edits = json!({ "workspace/a.txt": name, "instructions/AGENTS.md": name });
    vec![
        logins.log_in(0),
        json!({ "sandboxes": { sandbox: { "agent": ["refresh", { "write": edits }, { "sleep": sleep }] } } }),
        json!({ "run": { "as": name, "sandbox": sandbox, "workspace": "project", "bridge": true } }),
        json!({ "wait": "8ms" }),
    ]
}

/// One or two steps of teardown fail, perhaps at the first recovery too.
pub(super) fn stumble(rng: &mut Rng, name: &str, sandbox: &str, logins: &mut Logins) -> Vec<Value> {
    let mut steps = begin(name, sandbox, "10ms", logins);
    steps.extend(rng.one_in(2).then(|| user_edits("a.txt", name)));
    // As on NFS.
    let refusal = json!({ "by": "runtime", "before": { "rename": "project/a.txt" }, "times": 2, "do": { "error": "EINVAL" } });
    steps.extend(rng.one_in(3).then(|| json!({ "fault": refusal })));
    let sites = [
        ("sandbox", "list-dir", format!("sandboxes/{sandbox}/instructions")),
        ("sandbox", "remove", format!("sandboxes/{sandbox}/bridge.url")),
        ("sandbox", "file-read", format!("sandboxes/{sandbox}/home/auth.json")),
        ("sandbox", "list-dir", format!("sandboxes/{sandbox}/workspace")),
        ("runtime", "rename", LOCAL_FILE.to_owned()),
        ("runtime", "rename", "project/a.txt".to_owned()),
    ];
    for _ in 0..rng.between(1, 2) {
        let (process, op, target) = rng.pick(&sites);
        let is_fatal = *process == "runtime" && rng.one_in(2);
        let (side, action) =
            if is_fatal { ("after", json!("kill")) } else { ("before", json!({ "error": "EIO" })) };
        steps.push(json!({ "fault": { "by": process, side: { *op: target }, "do": action } }));
    }
    steps.push(json!({ "wait": rng.pick(&["20ms", "6s", "6s", "16s"]) }));
    steps
}

/// The runtime ends, in order or not, or the service falls silent, while the provider runs.
pub(super) fn cut_off(rng: &mut Rng, name: &str, sandbox: &str, logins: &mut Logins) -> Vec<Value> {
    let mut steps = begin(name, sandbox, "14s", logins);
    steps.extend(match rng.below(4) {
        0 => vec![json!({ "close": "runtime" }), json!({ "wait": "20ms" }), json!({ "restart": "runtime" })],
        1 => vec![
            json!({ "freeze": "sandbox" }),
            json!({ "wait": rng.pick(&["7s", "14s"]) }),
            json!({ "thaw": "sandbox" }),
        ],
        _ => vec![json!({ "restart": "runtime" }), json!({ "wait": "20ms" })],
    });
    steps.push(json!({ "cancel-run": { "sandbox": sandbox } }));
    steps
}

/// The steps that leave a lock as Codex, a dead program, a living one or a nameless one would.
pub(super) fn leave_lock(rng: &mut Rng) -> Vec<Value> {
    let text = *rng.pick(&[
        "",
        "",
        "busy",
        r#"{"pid": 100, "started": 1}"#,
        r#"{"pid": 2, "started": 1}"#,
        SCENARIO_PROCESS,
    ]);
    let mut steps = vec![json!({ "write": { "file": format!("{LOCAL_FILE}.lock"), "text": text } })];
    steps.extend(rng.one_in(2).then(|| json!({ "write": { "file": "home/.codex/auth.lock", "text": "" } })));
    steps
}

/// A refreshed login comes home to a lock, which its holder removes later.
pub(super) fn lock_out(rng: &mut Rng, name: &str, sandbox: &str, logins: &mut Logins) -> Vec<Value> {
    let mut steps = leave_lock(rng);
    steps.push(json!({ "wait": "1ms" }));
    steps.extend(begin(name, sandbox, "1ms", logins));
    steps.push(json!({ "wait": rng.pick(&["100ms", "3100ms", "8s"]) }));
    steps.push(json!({ "remove": format!("{LOCAL_FILE}.lock") }));
    steps
}

/// A sandbox is deleted under a run, and perhaps made anew. The service misses it only once it has started again.
pub(super) fn delete(rng: &mut Rng, name: &str) -> Vec<Value> {
    let sandbox = format!("gone-{name}");
    let made = if rng.one_in(2) { &sandbox } else { "box-new" };
    vec![
        json!({ "sandboxes": { &sandbox: { "agent": [{ "sleep": "10ms" }] } } }),
        json!({ "run": { "as": name, "sandbox": sandbox, "workspace": "project" } }),
        json!({ "wait": "5ms" }),
        json!({ "kill": "sandbox" }),
        json!({ "remove": format!("sandboxes/{sandbox}") }),
        json!({ "sandboxes": { made: { "agent": [] } } }),
        json!({ "wait": "400ms" }),
        json!({ "run": { "sandbox": sandbox } }),
    ]
}

/// A provider that may not heed TERM is cancelled or runs out of time, and the sandbox is asked for another run.
pub(super) fn halt(rng: &mut Rng, name: &str, sandbox: &str) -> Vec<Value> {
    let mut acts = vec![json!({ "stdout": name }), json!({ "write": { "workspace/a.txt": name } })];
    acts.extend(rng.one_in(2).then(|| json!("ignore-term")).into_iter().chain([json!({ "sleep": "19s" })]));
    let mut run = json!({ "run": { "as": name, "sandbox": sandbox, "workspace": "project" } });
    let (again, cancel) =
        (json!({ "run": { "sandbox": sandbox } }), json!({ "cancel-run": { "sandbox": sandbox } }));
    let mut then = vec![json!({ "wait": "5ms" }), again];
    match rng.below(3) {
        0 => then.extend([cancel, json!({ "wait": "3s" })]),
        1 => {
            run["run"]["timeout"] = "100ms".into();
            then.push(json!({ "wait": "3s" }));
        }
        _ => then.push(json!({ "wait": "20s" })),
    }
    [json!({ "sandboxes": { sandbox: { "agent": acts } } }), run].into_iter().chain(then).collect()
}
