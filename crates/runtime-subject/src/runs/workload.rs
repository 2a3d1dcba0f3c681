//! Generates runs that overlap, with logins changing on both sides.

use serde_json::{Value, json};
use sessim_harness::Plan;
use sessim_world::Rng;

const LOCAL_FILE: &str = "home/.codex/auth.json";
const LINKED_HOME: &str = "linked";
const SANDBOXES: [&str; 3] = ["box-a", "box-b", "box-c"];
/// Id tokens of two users of one workspace.
const SEATS: [&str; 2] = ["e30.eyJzdWIiOiJhbm4ifQ.x", "e30.eyJzdWIiOiJib2IifQ.x"];
const PAUSES: [&str; 5] = ["0ms", "10ms", "50ms", "1s", "12s"];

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
}

#[derive(Clone, Copy)]
enum Act {
    LogIn,
    LogOut,
    Refresh,
    Edit,
    Sleep,
    Call,
    Babble,
    IgnoreTerm,
    Fail,
}

/// Makes credentials from few accounts and times, so that ties and near misses are common.
struct Logins {
    made: usize,
}

impl Logins {
    fn last_secret(&self) -> String {
        format!("rt_{:06}", self.made)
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
            8..=11 => login["tokens"]["id_token"] = json!(rng.pick(&SEATS)),
            5 => return login.to_string()[..30].to_owned(),
            _ => {}
        }
        login.to_string()
    }
}

pub(super) fn generate(plan: &mut Plan) {
    let mut logins = Logins { made: 0 };
    let rng = plan.rng();
    let sandboxes = &SANDBOXES[..rng.between(1, SANDBOXES.len())];
    let given = json!({
        "settings": { "runs": {
            "link_silence": rng.pick(&["2s", "10s"]),
            "link_timeout": rng.pick(&["500ms", "5s"]),
            "lock_retry": rng.pick(&["50ms", "200ms"]),
            "lock_timeout": rng.pick(&["200ms", "3s"]),
        } },
        "sandboxes": Value::from_iter(sandboxes.iter().map(|name| (*name, json!({ "agent": [] })))),
        "files": {
            LOCAL_FILE: { "text": logins.next(rng), "mode": "0600" },
            format!("{LINKED_HOME}/auth.json"): { "link": LOCAL_FILE },
            "project/a.txt": "first",
        },
    });
    plan.given(given);
    plan.steps([
        json!({ "answer": { "callback": "run/call", "result": {} } }),
        json!({ "answer": { "callback": "login/refresh", "result": {} } }),
    ]);
    let mut moves =
        plan.swarm(&[Move::Cancel, Move::Wait, Move::UserLogsIn, Move::UserEdits, Move::LeaveInSandbox]);
    moves.extend([Move::Run].repeat(moves.len()));
    moves.extend([Move::UserLogsOut, Move::LeaveLock].into_iter().filter(|_| plan.rng().one_in(4)));
    let mut acts = plan.swarm(&[
        Act::LogOut,
        Act::Refresh,
        Act::Edit,
        Act::Sleep,
        Act::Call,
        Act::Babble,
        Act::IgnoreTerm,
        Act::Fail,
    ]);
    acts.extend([Act::LogIn].repeat(acts.len() / 2 + 1));

    for _ in 0..plan.rng().between(2, 12) {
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
            Move::UserEdits => vec![json!({ "write": { "file": "project/a.txt", "text": name } })],
            Move::LeaveInSandbox => {
                let file = format!("sandboxes/{sandbox}/home/auth.json");
                vec![
                    json!({ "write": { "file": file, "text": logins.next(rng), "mode": rng.pick(&["0600", "0644"]) } }),
                ]
            }
            Move::LeaveLock => {
                let text = *rng.pick(&["", r#"{"pid": 100, "started": 1}"#]);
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
    name_sites(plan);
}

fn run(rng: &mut Rng, name: &str, sandbox: &str, acts: &[Act], logins: &mut Logins) -> Vec<Value> {
    let mut script = Vec::new();
    for _ in 0..rng.between(1, 4) {
        script.push(match rng.pick(acts) {
            Act::LogIn => json!({ "write": { "home/auth.json": logins.next(rng) } }),
            Act::LogOut => json!({ "remove": "home/auth.json" }),
            Act::Refresh => json!("refresh"),
            Act::Edit => json!({ "write": { *rng.pick(&["workspace/a.txt", "workspace/b/c.txt", "instructions/AGENTS.md"]): name } }),
            Act::Sleep => json!({ "sleep": rng.pick(&PAUSES) }),
            Act::Call => json!({ "call": { "method": "ping" } }),
            Act::Babble => json!({ "stderr": format!("{} was refused", logins.last_secret()) }),
            Act::IgnoreTerm => json!("ignore-term"),
            Act::Fail => json!({ "exit": 1 }),
        });
    }
    let mut params = json!({ "sandbox": sandbox, "timeout": rng.pick(&["1s", "20s", "20s"]) });
    let options = [
        ("as", json!(name), 2),
        ("bridge", json!(true), 2),
        ("share_login", json!(true), 5),
        ("home", json!(LINKED_HOME), 4),
        ("workspace", json!("project"), 3),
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
    for op in ["file-read", "list-dir", "remove"] {
        plan.fault_site(json!({ "by": "sandbox", "before": { op: "sandboxes/*" } }), errors(&["EIO"]));
    }
    for op in ["tcp-read", "tcp-write"] {
        plan.fault_site(json!({ "by": "sandbox", "before": op }), errors(&["ECONNRESET"]));
    }
    plan.victim("agent");
    plan.victim("sandbox");
}
