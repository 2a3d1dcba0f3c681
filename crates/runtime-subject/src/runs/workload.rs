//! Generates runs that overlap, with logins changing on both sides.

use serde_json::{Value, json};
use sessim_harness::Plan;
use sessim_world::Rng;

const LOCAL_FILE: &str = "home/.codex/auth.json";
const LINKED_HOME: &str = "linked";
const SANDBOXES: [&str; 3] = ["box-a", "box-b", "box-c"];
/// Id tokens of two users of one workspace.
const SEATS: [&str; 2] = ["e30.eyJzdWIiOiJhbm4ifQ.x", "e30.eyJzdWIiOiJib2IifQ.x"];
/// A key that has no shape of its own, so that only reading the login shows it to be one.
const ACCESS_TOKEN: &str = "at-7fce01b2";
/// `b` and `d` may each be a file on one side and a folder on the other.
const FILES: [&str; 9] =
    ["a.txt", "a.txt", "a.txt", "b/c.txt", "private.txt", "tool.sh", "b", "d", "d/e.txt"];
/// The process that takes a simulated scenario's steps, which is alive throughout.
const SCENARIO_PROCESS: &str = r#"{"pid": 2, "started": 1767225600000}"#;
const PAUSES: [&str; 5] = ["0ms", "10ms", "50ms", "1s", "12s"];

/// From this size on, Linux refuses an argument.
const ARGUMENT_SIZE_MAX: usize = 128 << 10;

#[derive(Clone, Copy)]
enum Move {
    Run,
    Cancel,
    Wait,
    UserLogsIn,
    UserLogsOut,
    UserEdits,
    LeaveInSandbox,
    LeaveLock,
    Overlap,
    Collide,
    Crowd,
    Lend,
    Misname,
    Meanwhile,
    Reset,
    LogInLate,
}

#[derive(Clone, Copy)]
enum Act {
    LogIn,
    LogOut,
    Refresh,
    Edit,
    Delete,
    Link,
    Say,
    Sleep,
    Call,
    Babble,
    IgnoreTerm,
    Fail,
}

/// Makes credentials from few accounts and times, so that ties and near misses are common.
struct Logins {
    made: usize,
    /// Whether every login names its user, as those of a shared workspace do.
    has_seats: bool,
}

impl Logins {
    fn last_secret(&self) -> String {
        format!("rt_{:06}", self.made)
    }

    /// The step that gives the user a sound login, refreshed at that minute.
    fn log_in(&mut self, minute: usize) -> Value {
        self.made += 1;
        let tokens = json!({ "account_id": "ann", "refresh_token": self.last_secret() });
        let login = json!({ "tokens": tokens, "last_refresh": format!("2025-12-01T23:{minute:02}:00Z") });
        json!({ "write": { "file": LOCAL_FILE, "json": login, "mode": "0600" } })
    }

    fn next(&mut self, rng: &mut Rng) -> String {
        self.made += 1;
        let secret = self.last_secret();
        // Later ones tend to be newer, as in life.
        let (hour, zone) = (3 + self.made.min(12) / 2 + rng.below(3), *rng.pick(&[0, 0, 2, -3i32]));
        let time = format!("2025-12-01T{:02}:00:00{zone:+03}:00", hour as i32 + zone);
        let account = if rng.one_in(6) { "bob" } else { "ann" };
        let token = *rng.pick(&["refresh_token", "refresh_token", "access_token", "id_token"]);
        let mut login = json!({ "tokens": { "account_id": account, token: secret }, "last_refresh": time });
        if rng.one_in(2) {
            login["personal_access_token"] = ACCESS_TOKEN.into();
        }
        if self.has_seats {
            login["tokens"]["id_token"] = json!(rng.pick(&SEATS));
        }
        match rng.below(30) {
            0 => login["OPENAI_API_KEY"] = json!(format!("sk-{secret}")),
            1 => login["OPENAI_API_KEY"] = json!(" "),
            2 => login["tokens"]["account_id"] = json!(""),
            3 => login["tokens"][token] = Value::Null,
            4 => login["last_refresh"] = rng.pick(&[Value::Null, json!("soon")]).clone(),
            6 | 7 => {
                (login["auth_mode"], login["OPENAI_API_KEY"]) =
                    (json!("chatgpt"), json!(format!("sk-{secret}")))
            }
            5 => return login.to_string()[..30].to_owned(),
            _ => {}
        }
        login.to_string()
    }
}

pub(super) fn generate(plan: &mut Plan) {
    let mut logins = Logins { made: 0, has_seats: plan.rng().one_in(4) };
    let rng = plan.rng();
    let sandboxes = &SANDBOXES[..rng.between(1, SANDBOXES.len())];
    let given = json!({
        "settings": { "runs": {
            "link_silence": rng.pick(&["3s", "10s"]),
            "link_timeout": rng.pick(&["500ms", "5s"]),
            "lock_retry": rng.pick(&["50ms", "200ms"]),
            "lock_timeout": rng.pick(&["200ms", "3s"]),
            "login_sync": rng.pick(&["500ms", "300ms"]),
            "timeout": rng.pick(&["60m", "15s"]),
        } },
        "sandboxes": Value::from_iter(sandboxes.iter().map(|name| (*name, json!({ "agent": [] })))),
        "files": {
            LOCAL_FILE: { "text": logins.next(rng), "mode": "0600" },
            format!("{LINKED_HOME}/auth.json"): { "link": LOCAL_FILE },
            "project/a.txt": "first",
            "project/notes.txt": "notes",
            "project/d/e.txt": "deep",
            "project-guide/AGENTS.md": "guide",
            "project/private.txt": { "text": "private", "mode": "0600" },
            "project/tool.sh": { "text": "tool", "mode": "0755" },
            "home/.codex/config.toml": "model = \"large\"\ncli_auth_credentials_store = \"keyring\"\n",
            "home/.codex/AGENTS.md": "Be brief.",
        },
    });
    plan.given(given);
    if plan.rng().one_in(10) {
        // The folder begins with 21 bytes.
        let limit = plan.rng().between(20, 30);
        plan.given(json!({ "settings": { "runs": { "folder_limit": limit } } }));
    }
    plan.step(json!({ "answer": { "callback": "run/call", "result": { "pong": 1 } } }));
    let renews = plan.rng().one_in(2);
    if !renews {
        plan.step(json!({ "answer": { "callback": "login/refresh", "result": {} } }));
    }
    let mut moves = plan.swarm(&[
        Move::Cancel,
        Move::Wait,
        Move::UserLogsIn,
        Move::UserEdits,
        Move::LeaveInSandbox,
        Move::Overlap,
        Move::Collide,
        Move::Crowd,
        Move::Lend,
        Move::Meanwhile,
        Move::LogInLate,
    ]);
    moves.extend([Move::Run].repeat(moves.len()));
    moves.extend(
        [Move::UserLogsOut, Move::LeaveLock, Move::Misname, Move::Reset]
            .into_iter()
            .filter(|_| plan.rng().one_in(4)),
    );
    let mut acts = plan.swarm(&[
        Act::LogOut,
        Act::Refresh,
        Act::Edit,
        Act::Delete,
        Act::Link,
        Act::Say,
        Act::Sleep,
        Act::Call,
        Act::Babble,
        Act::IgnoreTerm,
        Act::Fail,
    ]);
    acts.extend([Act::LogIn, Act::Edit].repeat(acts.len() / 3 + 1));

    for _ in 0..plan.rng().between(2, 9) {
        let (name, rng) = (plan.name(), plan.rng());
        let sandbox = *rng.pick(sandboxes);
        let steps = match rng.pick(&moves) {
            Move::Run => run(rng, &name, sandbox, &acts, &mut logins),
            Move::Cancel => vec![json!({ "cancel-run": { "as": name, "sandbox": sandbox } })],
            Move::Wait => vec![json!({ "wait": rng.pick(&PAUSES) })],
            Move::UserLogsIn => {
                vec![json!({ "write": { "file": LOCAL_FILE, "text": logins.next(rng), "mode": "0600" } })]
            }
            Move::UserLogsOut => vec![json!({ "remove": LOCAL_FILE })],
            Move::UserEdits => vec![user_edits(FILES[rng.below(FILES.len())], &name)],
            Move::Overlap => overlap(rng, &name, sandboxes, &mut logins),
            Move::Collide => collide(rng, &name, sandbox, &mut logins),
            Move::Crowd => crowd(rng, &name, sandboxes),
            Move::Lend if renews => renew(&name, sandbox, &mut logins),
            Move::Lend => lend(rng, &name, sandbox, &mut logins),
            Move::Misname => vec![json!({ "run": { "sandbox": rng.pick(&["box-none", "../box-a", ""]) } })],
            Move::Meanwhile => meanwhile(rng, &name, sandbox),
            Move::Reset => reset(rng, &name, sandbox),
            Move::LogInLate => log_in_late(&name, sandbox, &mut logins),
            Move::LeaveInSandbox => {
                let file = format!("sandboxes/{sandbox}/home/auth.json");
                vec![
                    json!({ "write": { "file": file, "text": logins.next(rng), "mode": rng.pick(&["0600", "0644"]) } }),
                ]
            }
            Move::LeaveLock => {
                let text = *rng.pick(&["", r#"{"pid": 100, "started": 1}"#, SCENARIO_PROCESS]);
                let mut steps =
                    vec![json!({ "write": { "file": format!("{LOCAL_FILE}.lock"), "text": text } })];
                steps.extend(
                    rng.one_in(2)
                        .then(|| json!({ "write": { "file": "home/.codex/auth.lock", "text": "" } })),
                );
                steps
            }
        };
        plan.steps(steps);
    }
    for sandbox in sandboxes {
        let run = json!({ "run": { "sandbox": sandbox, "workspace": "project" } });
        plan.probe([json!({ "sandboxes": { *sandbox: { "agent": [] } } }), run]);
    }
    name_sites(plan);
}

fn user_edits(file: &str, name: &str) -> Value {
    json!({ "write": { "file": format!("project/{file}"), "text": format!("the user's {name}") } })
}

/// While an agent waits, a file changes on one side, or on both: in what it holds or only in its mode.
fn meanwhile(rng: &mut Rng, name: &str, sandbox: &str) -> Vec<Value> {
    let mut steps = vec![
        json!({ "sandboxes": { sandbox: { "agent": [{ "sleep": "10ms" }] } } }),
        json!({ "run": { "as": name, "sandbox": sandbox, "workspace": "project" } }),
        json!({ "wait": "5ms" }),
    ];
    let (file, text) = *rng.pick(&[("a.txt", "first"), ("tool.sh", "tool"), ("private.txt", "private")]);
    for side in ["project".to_owned(), format!("sandboxes/{sandbox}/workspace")] {
        let (file, mode) = (format!("{side}/{file}"), rng.pick(&["0644", "0755", "0600"]));
        match rng.below(4) {
            0 => steps.push(json!({ "write": { "file": file, "text": text, "mode": mode } })),
            1 => steps.push(
                json!({ "write": { "file": file, "text": format!("{name} in {side}"), "mode": mode } }),
            ),
            2 => steps.push(json!({ "remove": file })),
            _ => {}
        }
    }
    steps.push(json!({ "wait": "20ms" }));
    steps
}

/// A sandbox or its workspace is wiped under a run, perhaps while no runtime is there to see it.
fn reset(rng: &mut Rng, name: &str, sandbox: &str) -> Vec<Value> {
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

/// The user logs in to another account at the very moment that a refreshed login is put in place.
fn log_in_late(name: &str, sandbox: &str, logins: &mut Logins) -> Vec<Value> {
    let (first, mut other) = (logins.log_in(0), logins.log_in(1));
    other["write"]["json"]["tokens"]["account_id"] = "bob".into();
    vec![
        first,
        json!({ "sandboxes": { sandbox: { "agent": ["refresh"] } } }),
        json!({ "hold": { "actor": name, "before": { "rename": LOCAL_FILE } } }),
        json!({ "run": { "as": name, "sandbox": sandbox } }),
        json!({ "wait": "20ms" }),
        other,
        json!({ "release": name }),
        json!({ "wait": "20ms" }),
    ]
}

/// Long runs on one login in all sandboxes at once, of which one or two refresh it.
fn overlap(rng: &mut Rng, name: &str, sandboxes: &[&str], logins: &mut Logins) -> Vec<Value> {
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
    }
    steps.push(json!({ "wait": "5s" }));
    steps
}

/// A provider that shares the login refreshes it, perhaps after the user has got another.
fn lend(rng: &mut Rng, name: &str, sandbox: &str, logins: &mut Logins) -> Vec<Value> {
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
fn renew(name: &str, sandbox: &str, logins: &mut Logins) -> Vec<Value> {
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
fn crowd(rng: &mut Rng, name: &str, sandboxes: &[&str]) -> Vec<Value> {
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
fn collide(rng: &mut Rng, name: &str, sandbox: &str, logins: &mut Logins) -> Vec<Value> {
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
        steps.extend([hold, run, json!({ "wait": "20ms" }), users, json!({ "release": name })]);
    } else {
        steps.extend([run, json!({ "wait": "5ms" }), users]);
    }
    steps.push(json!({ "wait": "20ms" }));
    steps
}

fn run(rng: &mut Rng, name: &str, sandbox: &str, acts: &[Act], logins: &mut Logins) -> Vec<Value> {
    let mut script = Vec::new();
    for _ in 0..rng.between(1, 4) {
        script.push(match rng.pick(acts) {
            Act::LogIn => json!({ "write": { "home/auth.json": logins.next(rng) } }),
            Act::LogOut => json!({ "remove": "home/auth.json" }),
            Act::Refresh => json!("refresh"),
            Act::Edit if rng.one_in(4) => json!({ "write": { "instructions/AGENTS.md": name } }),
            Act::Edit => json!({ "write": { format!("workspace/{}", rng.pick(&FILES)): name } }),
            Act::Delete => json!({ "remove": format!("workspace/{}", rng.pick(&FILES)) }),
            Act::Link => json!({ "link": { "workspace/notes.txt": rng.pick(&["a.txt", "a.txt", "/etc/passwd", "../outside"]) } }),
            Act::Say => json!({ "stdout": rng.pick(&[name.to_owned(), ACCESS_TOKEN.to_owned(), logins.last_secret()]) }),
            Act::Sleep => json!({ "sleep": rng.pick(&PAUSES) }),
            Act::Call => json!({ "call": { "method": rng.pick(&["ping", "a/b"]), "params": { "from": name } } }),
            Act::Babble => json!({ "stderr": format!("{} was refused", logins.last_secret()) }),
            Act::IgnoreTerm => json!("ignore-term"),
            Act::Fail => json!({ "exit": 1 }),
        });
    }
    let mut params = json!({ "sandbox": sandbox });
    let options = [
        ("as", json!(name), 2),
        ("timeout", json!("20s"), 2),
        ("timeout", json!("1s"), 3),
        ("prompt", json!(format!("--{name} é")), 2),
        ("prompt", json!(rng.pick(&["-", "a\0b"])), 20),
        ("prompt", json!({ "$repeat": "x", "size": ARGUMENT_SIZE_MAX - 1 + rng.below(3) }), 20),
        ("instructions", json!("project-guide"), 4),
        ("bridge", json!(true), 2),
        ("share_login", json!(true), 5),
        ("home", json!(LINKED_HOME), 4),
        ("workspace", json!("project"), 2),
        ("workspace", json!("project"), 2),
    ];
    for (key, value, rarity) in options {
        if rng.one_in(rarity) {
            params[key] = value;
        }
    }
    vec![json!({ "sandboxes": { sandbox: { "agent": script } } }), json!({ "run": params })]
}

fn name_sites(plan: &mut Plan) {
    let errors = |names: &[&str]| names.iter().map(|name| json!({ "error": name })).collect::<Vec<_>>();
    for op in ["file-open", "file-read", "file-write", "file-sync", "rename", "remove"] {
        let side = *plan.rng().pick(&["before", "after"]);
        plan.fault_site(json!({ "by": "runtime", side: { op: "home/.codex*" } }), errors(&["EIO", "ENOSPC"]));
    }
    for op in ["file-write", "file-sync", "rename", "remove"] {
        let side = *plan.rng().pick(&["before", "after"]);
        plan.fault_site(json!({ "by": "runtime", side: { op: "project*" } }), errors(&["EIO"]));
    }
    // As on a filesystem that cannot exchange two names.
    plan.fault_site(json!({ "by": "runtime", "before": { "rename": "project*" } }), errors(&["EINVAL"]));
    for folder in ["*store/runs*", "runtime/runs/*"] {
        plan.fault_site(json!({ "by": "runtime", "before": { "rename": folder } }), errors(&["ENOSPC"]));
    }
    for op in ["file-read", "list-dir", "remove"] {
        plan.fault_site(json!({ "by": "sandbox", "before": { op: "sandboxes/*" } }), errors(&["EIO"]));
    }
    for op in ["tcp-read", "tcp-write"] {
        plan.fault_site(json!({ "by": "sandbox", "before": op }), errors(&["ECONNRESET"]));
    }
    plan.victim("agent");
    plan.victim("sandbox");
}
