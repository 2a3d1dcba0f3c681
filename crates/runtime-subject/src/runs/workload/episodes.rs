//! Runs that meet the user's doings, or each other.

use super::logins::Logins;
use super::{FILES, LOCAL_FILE, user_edits};
use serde_json::{Value, json};
use sessim_world::Rng;

/// While an agent waits, a file changes on one side, or on both: in what it holds or only in its mode.
pub(super) fn meanwhile(rng: &mut Rng, name: &str, sandbox: &str) -> Vec<Value> {
    let mut steps = vec![
        json!({ "sandboxes": { sandbox: { "agent": [{ "sleep": "10ms" }] } } }),
        json!({ "run": { "as": name, "sandbox": sandbox, "workspace": "project" } }),
        json!({ "wait": "5ms" }),
    ];
    let (file, text) =
        *rng.pick(&[("a.txt", "first"), ("tool.sh", "tool"), ("private.txt", "private"), ("new.sh", "new")]);
    for side in ["project".to_owned(), format!("sandboxes/{sandbox}/workspace")] {
        let (file, mode) = (format!("{side}/{file}"), rng.pick(&["0644", "0755", "0600", "0640", "0700"]));
        match rng.below(4) {
            0 => steps.push(json!({ "write": { "file": file, "text": text, "mode": mode } })),
            1 => steps.push(
                json!({ "write": { "file": file, "text": format!("{name} in {side}"), "mode": mode } }),
            ),
            2 => steps.push(json!({ "remove": file })),
            _ => {}
        }
    }
    if rng.one_in(2) {
        // The agent takes the rights of others away from a file that it otherwise leaves alone.
        let file = format!("sandboxes/{sandbox}/workspace/d/e.txt");
        steps.push(json!({ "write": { "file": file, "text": "deep", "mode": rng.pick(&["0600", "0640"]) } }));
    }
    steps.push(json!({ "wait": "20ms" }));
    steps
}

/// A sandbox or its workspace is wiped under a run, perhaps while no runtime is there to see it.
pub(super) fn reset(rng: &mut Rng, name: &str, sandbox: &str) -> Vec<Value> {
    let mut steps = vec![
        json!({ "sandboxes": { sandbox: { "agent": [{ "sleep": "10ms" }] } } }),
        json!({ "run": { "as": name, "sandbox": sandbox, "workspace": "project" } }),
        json!({ "wait": "5ms" }),
    ];
    steps.extend(rng.one_in(2).then(|| json!({ "kill": "runtime" })));
    let wiped = format!("sandboxes/{sandbox}{}", rng.pick(&["", "/workspace"]));
    steps.extend([
        json!({ "remove": wiped }),
        json!({ "wait": "20ms" }),
        json!({ "cancel-run": { "sandbox": sandbox } }),
    ]);
    steps
}

/// The user logs out, or in to another account, just as a refreshed login is put in place. A crash may follow.
pub(super) fn log_in_late(rng: &mut Rng, name: &str, sandbox: &str, logins: &mut Logins) -> Vec<Value> {
    let (first, mut other) = (logins.log_in(0), logins.log_in(1));
    other["write"]["json"]["tokens"]["account_id"] = "bob".into();
    let mut steps = vec![
        first,
        json!({ "sandboxes": { sandbox: { "agent": ["refresh"] } } }),
        json!({ "hold": { "actor": name, "before": { "rename": LOCAL_FILE } } }),
        json!({ "run": { "as": name, "sandbox": sandbox } }),
        json!({ "wait": "20ms" }),
        if rng.one_in(4) { json!({ "remove": LOCAL_FILE }) } else { other },
    ];
    steps.extend(rng.one_in(3).then(|| crash_after(name, LOCAL_FILE)));
    steps.extend([json!({ "release": name }), json!({ "wait": "20ms" })]);
    steps
}

fn crash_after(name: &str, renamed: &str) -> Value {
    json!({ "fault": { "actor": name, "by": "runtime", "after": { "rename": renamed }, "do": "kill" } })
}

/// Long runs on one login in all sandboxes at once, of which one or two refresh it.
pub(super) fn overlap(rng: &mut Rng, name: &str, sandboxes: &[&str], logins: &mut Logins) -> Vec<Value> {
    let mut steps = vec![logins.log_in(0), json!({ "wait": "1ms" })];
    for (place, sandbox) in sandboxes.iter().enumerate() {
        let (before, after) = (rng.pick(&["100ms", "500ms", "1500ms"]), rng.pick(&["0ms", "1500ms", "3s"]));
        let refresh = if place == 0 || rng.one_in(2) { json!("refresh") } else { json!({ "sleep": "2s" }) };
        steps.push(json!({ "sandboxes": { *sandbox: { "agent": [{ "sleep": before }, refresh, { "sleep": after }] } } }));
        steps.push(json!({ "run": { "as": format!("{name}-{place}"), "sandbox": sandbox } }));
    }
    if rng.one_in(3) {
        // The runtime starts again for a run that comes before the others have been torn down.
        let probe = json!({ "run": { "sandbox": "box-new" } });
        steps.extend([json!({ "wait": "1600ms" }), json!({ "sandboxes": { "box-new": { "agent": [] } } })]);
        steps.extend(rng.one_in(2).then(|| json!({ "kill": "runtime" })).into_iter().chain([probe]));
    } else if rng.one_in(3) {
        let login = json!({ "write": { "file": LOCAL_FILE, "text": logins.next(rng), "mode": "0600" } });
        steps.extend([json!({ "wait": "50ms" }), login]);
    }
    steps.push(json!({ "wait": "5s" }));
    steps
}

/// A provider that shares the login refreshes it, perhaps after the user has got another.
pub(super) fn lend(rng: &mut Rng, name: &str, sandbox: &str, logins: &mut Logins) -> Vec<Value> {
    let mut steps = vec![
        json!({ "sandboxes": { sandbox: { "agent": [{ "sleep": "10ms" }, "refresh"] } } }),
        json!({ "run": { "as": name, "sandbox": sandbox, "share_login": true } }),
        json!({ "wait": "5ms" }),
    ];
    if rng.one_in(2) {
        steps.push(json!({ "write": { "file": LOCAL_FILE, "text": logins.next(rng), "mode": "0600" } }));
    }
    steps.push(json!({ "wait": "20ms" }));
    steps
}

/// The same, with a caller that renews the login when it is asked to.
pub(super) fn renew(name: &str, sandbox: &str, logins: &mut Logins) -> Vec<Value> {
    vec![
        logins.log_in(0),
        json!({ "sandboxes": { sandbox: { "agent": ["refresh"] } } }),
        json!({ "run": { "as": name, "sandbox": sandbox, "share_login": true } }),
        json!({ "wait": "5ms" }),
        logins.log_in(1),
        json!({ "reply": { "callback": "login/refresh", "result": {} } }),
        json!({ "wait": "20ms" }),
    ]
}

/// The user and an agent in each sandbox all change one file at once, and perhaps do so again.
pub(super) fn crowd(rng: &mut Rng, name: &str, sandboxes: &[&str]) -> Vec<Value> {
    let (file, mut steps) = (*rng.pick(&FILES), Vec::new());
    for round in 0..rng.between(1, 2) {
        for sandbox in sandboxes {
            let name = format!("{name}-{round}-{sandbox}");
            let agent = json!([{ "write": { format!("workspace/{file}"): name } }, { "sleep": "10ms" }]);
            steps.push(json!({ "sandboxes": { *sandbox: { "agent": agent } } }));
            steps.push(json!({ "run": { "as": name, "sandbox": sandbox, "workspace": "project" } }));
        }
        steps.extend([
            json!({ "wait": "5ms" }),
            user_edits(file, &format!("{name}-{round}")),
            json!({ "wait": "50ms" }),
        ]);
    }
    steps
}

/// The user changes what the agent has changed: while it runs, or just as that comes home.
pub(super) fn collide(rng: &mut Rng, name: &str, sandbox: &str, logins: &mut Logins) -> Vec<Value> {
    let file = *rng.pick(&FILES);
    let (act, users, target) = match rng.below(5) {
        0 => {
            let act = json!({ "write": { "home/auth.json": logins.next(rng) } });
            (
                act,
                json!({ "write": { "file": LOCAL_FILE, "text": logins.next(rng), "mode": "0600" } }),
                "home/.codex/*",
            )
        }
        1 => (json!({ "remove": format!("workspace/{file}") }), user_edits(file, name), "project/*"),
        2 => (
            json!({ "write": { format!("workspace/{file}"): name } }),
            json!({ "remove": format!("project/{file}") }),
            "project/*",
        ),
        _ => (json!({ "write": { format!("workspace/{file}"): name } }), user_edits(file, name), "project/*"),
    };
    let mut steps = vec![json!({ "sandboxes": { sandbox: { "agent": [act, { "sleep": "10ms" }] } } })];
    let run = json!({ "run": { "as": name, "sandbox": sandbox, "workspace": "project" } });
    if rng.one_in(2) {
        let hold =
            json!({ "hold": { "actor": name, "before": { "rename": target }, "nth": rng.pick(&[1, 1, 2]) } });
        steps.extend([hold, run, json!({ "wait": "20ms" }), users]);
        steps.extend(
            rng.one_in(3).then(|| crash_after(name, target)).into_iter().chain([json!({ "release": name })]),
        );
    } else {
        steps.extend([run, json!({ "wait": "5ms" }), users]);
    }
    steps.push(json!({ "wait": "20ms" }));
    steps
}

/// Providers in all sandboxes share the login, and refresh it at once. One may find a later login in its sandbox.
pub(super) fn share(rng: &mut Rng, name: &str, sandboxes: &[&str], logins: &mut Logins) -> Vec<Value> {
    let mut steps = vec![logins.log_in(0)];
    if rng.one_in(2) {
        let mut left = logins.log_in(1);
        left["write"]["file"] = format!("sandboxes/{}/home/auth.json", sandboxes[0]).into();
        steps.push(left);
    }
    for sandbox in sandboxes {
        steps.push(json!({ "sandboxes": { *sandbox: { "agent": [{ "sleep": "2ms" }, "refresh"] } } }));
        steps.push(
            json!({ "run": { "as": format!("{name}-{sandbox}"), "sandbox": sandbox, "share_login": true } }),
        );
    }
    steps.extend([
        json!({ "wait": "5ms" }),
        logins.log_in(2),
        json!({ "reply": { "callback": "login/refresh", "result": {} } }),
        json!({ "wait": "450ms" }),
    ]);
    steps
}

/// An agent says secrets of each kind that the runtime can know, between words that are none.
pub(super) fn blab(rng: &mut Rng, name: &str, sandbox: &str) -> Vec<Value> {
    let (stream, own) = (*rng.pick(&["stdout", "stderr"]), format!("own/\"{name}"));
    let login = json!({ "tokens": { "account_id": "eve", "access_token": own, "id_token": format!("{own}-longer") } });
    let lines = [
        "hunter22, bearer-of-it and url-pass-9 are in /etc/tls.key".to_owned(),
        "(sk-unseen) eyJunseen.x rt_unseen task-list".to_owned(),
        format!("{login} own%2F%22{name} {own}"),
        name.to_owned(),
    ];
    let mut acts = vec![json!({ "write": { "home/auth.json": login } })];
    // A run that fails may not get to read that login.
    acts.extend(
        lines
            .iter()
            .filter(|line| stream == "stdout" || !line.contains("own"))
            .map(|line| json!({ stream: line })),
    );
    acts.push(json!({ "call": { "method": "oauth/token", "params": { "from": name } } }));
    acts.push(json!({ "exit": i32::from(stream == "stderr") }));
    vec![
        json!({ "sandboxes": { sandbox: { "agent": acts } } }),
        json!({ "run": { "sandbox": sandbox, "bridge": true } }),
    ]
}

/// An agent makes links that stay in the folder or leave it, or writes where the user has a link to a folder.
pub(super) fn link(rng: &mut Rng, name: &str, sandbox: &str) -> Vec<Value> {
    let run = json!({ "run": { "sandbox": sandbox, "workspace": "project" } });
    if rng.one_in(4) {
        let acts = json!([{ "write": { "workspace/door/in.txt": name } }]);
        return vec![
            json!({ "write": { "file": "project/door", "link": "project-guide" } }),
            json!({ "sandboxes": { sandbox: { "agent": acts } } }),
            json!({ "wait": "1ms" }),
            run,
            json!({ "remove": "project/door" }),
        ];
    }
    let mut act = || {
        let target =
            rng.pick(&["../notes.txt", "./e.txt", "../../outside", "x/../../outside", "/outside", "d/e.txt"]);
        json!({ "link": { format!("workspace/{}", rng.pick(&["link", "d/link"])): target } })
    };
    vec![json!({ "sandboxes": { sandbox: { "agent": [act(), act()] } } }), run]
}
