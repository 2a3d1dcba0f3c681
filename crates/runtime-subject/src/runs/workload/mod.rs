//! Generates runs that overlap, with logins changing on both sides.

mod episodes;
mod logins;
mod mishaps;

use logins::{ACCESS_TOKEN, Logins};
use serde_json::{Value, json};
use sessim_harness::Plan;
use sessim_world::Rng;

const LOCAL_FILE: &str = "home/.codex/auth.json";
const LINKED_HOME: &str = "linked";
const SANDBOXES: [&str; 3] = ["box-a", "box-b", "box-c"];
/// `b` and `d` may each be a file on one side and a folder on the other.
const FILES: [&str; 9] =
    ["a.txt", "a.txt", "a.txt", "b/c.txt", "private.txt", "tool.sh", "b", "d", "d/e.txt"];
/// The process that takes a simulated scenario's steps, which is alive throughout.
const SCENARIO_PROCESS: &str = r#"{"pid": 2, "started": 1767225600000}"#;
const PAUSES: [&str; 5] = ["0ms", "10ms", "50ms", "1s", "12s"];

/// With a secret of each kind that a setting can hold.
const SETTINGS: &str = r#"model = "large"
cli_auth_credentials_store = "keyring"
[mcp_servers.search]
API_KEY = "hunter22"
Authorization = "Bearer bearer-of-it"
url = "https://ann:url-pass-9@search.invalid/mcp"
"#;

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
    LockOut,
    Stumble,
    CutOff,
    Halt,
    Share,
    Blab,
    Link,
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

pub(super) fn generate(plan: &mut Plan) {
    let mut logins = Logins::new(plan.rng());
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
            "project/logo.bin": { "text": { "$hex": "ff00" } },
            "project/d/e.txt": "deep",
            "project-guide/AGENTS.md": "guide",
            "project/private.txt": { "text": "private", "mode": "0600" },
            "project/tool.sh": { "text": "tool", "mode": "0755" },
            "home/.codex/config.toml": SETTINGS,
            "home/.codex/AGENTS.md": "Be brief.",
        },
    });
    plan.given(given);
    if plan.rng().one_in(4) {
        plan.given(json!({ "settings": { "runs": { "command": ["codex", "exec", "--json", "--"] } } }));
    }
    if plan.rng().one_in(10) {
        // The folder begins with 27 bytes.
        let limit = *plan.rng().pick(&[26, 27, 27, 28, 33]);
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
        Move::Meanwhile,
        Move::LogInLate,
        Move::LockOut,
        Move::Stumble,
        Move::CutOff,
        Move::Halt,
        Move::Share,
        Move::Blab,
        Move::Link,
    ]);
    moves.extend([Move::Run].repeat(moves.len().div_ceil(2)));
    moves.extend(
        [Move::UserLogsOut, Move::LeaveLock, Move::Misname, Move::Reset]
            .into_iter()
            .filter(|_| plan.rng().one_in(2)),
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

    for _ in 0..plan.rng().between(2, 7) {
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
            Move::Overlap => episodes::overlap(rng, &name, sandboxes, &mut logins),
            Move::Collide => episodes::collide(rng, &name, sandbox, &mut logins),
            Move::Crowd => episodes::crowd(rng, &name, sandboxes),
            Move::Lend if renews => episodes::renew(&name, sandbox, &mut logins),
            Move::Lend => episodes::lend(rng, &name, sandbox, &mut logins),
            Move::Misname => {
                let names = ["box_None", "../box-a", "box.a", "", &"x".repeat(64), &"x".repeat(65)];
                Vec::from_iter((0..3).map(|_| json!({ "run": { "sandbox": rng.pick(&names) } })))
            }
            Move::Meanwhile => episodes::meanwhile(rng, &name, sandbox),
            Move::Reset if rng.one_in(2) => mishaps::delete(rng, &name),
            Move::Reset => episodes::reset(rng, &name, sandbox),
            Move::LogInLate => episodes::log_in_late(rng, &name, sandbox, &mut logins),
            Move::LeaveInSandbox => {
                let file = format!("sandboxes/{sandbox}/home/auth.json");
                vec![
                    json!({ "write": { "file": file, "text": logins.next(rng), "mode": rng.pick(&["0600", "0644"]) } }),
                ]
            }
            Move::LeaveLock => mishaps::leave_lock(rng),
            Move::LockOut => mishaps::lock_out(rng, &name, sandbox, &mut logins),
            Move::Stumble => mishaps::stumble(rng, &name, sandbox, &mut logins),
            Move::CutOff => mishaps::cut_off(rng, &name, sandbox, &mut logins),
            Move::Halt => mishaps::halt(rng, &name, sandbox),
            Move::Share => episodes::share(rng, &name, sandboxes, &mut logins),
            Move::Blab => episodes::blab(rng, &name, sandbox),
            Move::Link => episodes::link(rng, &name, sandbox),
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
