//! Several sessions at once, on providers that work, and on one whose every frame the seed writes.

use super::mishaps::{get_stuck, leave_survivor, malformed, midway, shut_down};
use super::puppet_episode::{KEY, PASSED_KEY, near};
use crate::steps::{answer_questions, tell};
use serde_json::{Value, json};
use sessim_harness::Plan;

const SPANS: &[&str] = &["1ms", "5ms", "20ms", "500ms", "2s"];
const TASKS: &[&str] = &["say-quick", "say-slow", "say-streamed", "say-endless", "say-failing", "say-asking"];

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub frame: usize,
    pub prompt: usize,
    pub held_frames: usize,
    pub held_size: Option<usize>,
    /// Whether a silent turn is looked at after 17 s, and interrupted after 40 s.
    pub is_impatient: bool,
    /// Whether `pass_env` names a key.
    pub passes_key: bool,
    /// In seconds.
    pub reply_timeout: usize,
}

#[derive(Clone, Copy)]
enum Move {
    Prompt,
    LongPrompt,
    RepeatedPrompt,
    Interrupt,
    Burst,
    Status,
    Open,
    Reconfigure,
    Restore,
    Stop,
    Wait,
    Misbehave,
    Puppet,
    ColdStart,
    RetryInDoubt,
    BadOptions,
    Malformed,
    Midway,
    Unstoppable,
    Shutdown,
    Survivor,
    Stuck,
}

pub(super) fn generate(plan: &mut Plan) {
    use Move::*;
    let limits = set_scene(plan);
    let mut moves = plan.swarm(&[
        LongPrompt,
        RepeatedPrompt,
        Interrupt,
        Burst,
        Status,
        Open,
        Reconfigure,
        Restore,
        Stop,
        Wait,
        Misbehave,
        Puppet,
        ColdStart,
        RetryInDoubt,
        BadOptions,
        Malformed,
        Midway,
        Midway,
        Unstoppable,
        Shutdown,
        Survivor,
        Stuck,
        Puppet,
        Puppet,
        Puppet,
        Puppet,
    ]);
    moves.extend(vec![Prompt; 1 + moves.len() / 3]);
    let providers = plan.swarm(&["codex", "opencode"]);
    let names = &["chat-a", "chat/é.b", "chat-c"][..*plan.rng().pick(&[1, 1, 2, 3])];
    let sessions: Vec<_> = names.iter().map(|name| (*name, *plan.rng().pick(&providers))).collect();
    for (session, provider) in &sessions {
        let open = opening(plan, session, provider);
        plan.step(json!({ "open-session": open }));
    }
    let (tasks, mut named) = (plan.swarm(TASKS), Vec::<Value>::new());
    for _ in 0..plan.rng().between(3, 14) {
        let (session, provider) = *plan.rng().pick(&sessions);
        let span = *plan.rng().pick(SPANS);
        let mut prompt = any_prompt(plan, session, &tasks, &mut named);
        match *plan.rng().pick(&moves) {
            Prompt => request(plan, "prompt", prompt),
            LongPrompt => long_prompt(plan, prompt, limits),
            RepeatedPrompt if !named.is_empty() => {
                let again = plan.rng().pick(&named).clone();
                request(plan, "prompt", again);
            }
            // The ids that the runtime makes up have this form.
            RepeatedPrompt => {
                prompt["message"] = json!(format!("m{}", plan.rng().between(1, 3)));
                request(plan, "prompt", prompt);
            }
            Interrupt => request(plan, "interrupt", json!({ "session": session })),
            // Fills the queue behind a turn that does not end by itself.
            Burst => {
                plan.step(json!({ "prompt": { "session": session, "text": "say-endless task-endless" } }));
                for _ in 0..plan.rng().between(1, 4) {
                    let mut prompt = any_prompt(plan, session, &tasks, &mut named);
                    prompt["during_turn"] = json!(plan.rng().pick(&["wait", "wait", "wait", "steer"]));
                    plan.steps([json!({ "prompt": prompt }), json!({ "wait": "1ms" })]);
                }
            }
            Status => plan.step(json!({ "session-status": { "session": session } })),
            Open => request(plan, "open-session", json!({ "session": session, "provider": provider })),
            Reconfigure => {
                let provider = *plan.rng().pick(&[provider, provider, provider, "codex", "opencode"]);
                let open = opening(plan, session, provider);
                request(plan, "open-session", open);
            }
            Restore => request(plan, "restore", json!({ "session": session })),
            Stop => request(plan, "stop-session", json!({ "session": session })),
            Wait => plan.step(json!({ "wait": span })),
            // A second request comes while a prompt is launching the provider.
            ColdStart => {
                prompt["as"] = plan.name().into();
                let rival = *plan.rng().pick(&[
                    "interrupt",
                    "interrupt",
                    "stop-session",
                    "restore",
                    "session-status",
                ]);
                plan.steps([
                    json!({ "stop-session": { "session": session } }),
                    json!({ "prompt": prompt }),
                    json!({ rival: { "session": session } }),
                    json!({ "wait": "1ms" }),
                ]);
            }
            // The provider dies with the prompt in its pipe, and the caller tries again.
            RetryInDoubt => {
                let (name, program) = (plan.name(), if provider == "codex" { provider } else { "proxy" });
                let fault = json!({ "by": "runtime", "after": { "frame": format!("{program}.stdin") }, "do": { "kill": program } });
                prompt["message"] = name.into();
                plan.steps([
                    json!({ "fault": fault }),
                    json!({ "prompt": prompt }),
                    json!({ "prompt": prompt }),
                ]);
            }
            // The proxy refuses a model that names no provider, and Codex cannot start in no folder.
            BadOptions => {
                let (key, value) =
                    if provider == "codex" { ("workspace", "work/none") } else { ("model", "bare") };
                plan.step(json!({ "open-session": { "session": session, key: value } }));
            }
            Malformed => malformed(plan, session, prompt),
            Shutdown => shut_down(plan, session, prompt),
            Survivor => leave_survivor(plan, session, provider),
            Stuck => get_stuck(plan, prompt, limits),
            Midway => midway(plan, session, prompt),
            Unstoppable => {
                let times = *plan.rng().pick(&[40, 40, 40, 2]);
                plan.steps([
                    json!({ "freeze": if provider == "codex" { provider } else { "proxy" } }),
                    json!({ "fault": { "by": "runtime", "before": "signal", "times": times, "do": { "error": "EPERM" } } }),
                    json!({ "restore": { "session": session } }),
                    json!({ "prompt": prompt }),
                    json!({ "wait": "5s" }),
                    json!("heal"),
                ]);
            }
            Misbehave => misbehave(plan, provider),
            Puppet => super::puppet_episode::episode(plan, limits),
        }
        // Most rules can judge only what was over before time passed.
        if plan.rng().one_in(2) {
            plan.step(json!({ "wait": "1ms" }));
        }
    }
    for (session, _) in sessions {
        let ask = |method: &str| json!({ method: { "session": session } });
        let again = named
            .iter()
            .filter(|prompt| prompt["session"] == session)
            .take(4)
            .map(|prompt| json!({ "prompt": prompt }));
        plan.probe(
            [ask("session-status"), ask("open-session"), json!({ "wait": "1ms" })].into_iter().chain(again),
        );
        plan.probe([
            json!({ "prompt": { "session": session, "text": "say-quick" } }),
            json!({ "wait": "1ms" }),
        ]);
        let last = *plan.rng().pick(&["interrupt", "interrupt", "stop-session"]);
        plan.probe([ask(last), json!({ "wait": "1ms" }), ask("session-status")]);
    }
    name_fault_sites(plan);
}

fn long_prompt(plan: &mut Plan, mut prompt: Value, limits: Limits) {
    // A quote takes twice the room in a frame, and an accent two bytes.
    let text = match *plan.rng().pick(&["x", "x", "\"", "é"]) {
        "é" => json!({ "$repeat": "é", "times": near(plan, limits.prompt / 2) }),
        unit => json!({ "$repeat": unit, "size": near(plan, limits.prompt) }),
    };
    match prompt.get_mut("input") {
        Some(input) => input[0]["text"] = text,
        None => prompt["text"] = text,
    }
    request(plan, "prompt", prompt);
}

/// The parameters of `open-session`, with some options or none.
fn opening(plan: &mut Plan, session: &str, provider: &str) -> Value {
    let (mut open, rng) = (json!({ "session": session, "provider": provider }), plan.rng());
    let options = [
        ("model", json!(rng.pick(&["fake/small", "fake/large"]))),
        ("effort", json!(rng.pick(&["low", "high"]))),
        ("env", json!({ "PROJECT": rng.pick(&["one", "two"]) })),
        ("workspace", json!(rng.pick(&["work/one", "work/two"]))),
    ];
    options.into_iter().filter(|_| rng.one_in(3)).for_each(|(key, value)| open[key] = value);
    open
}

/// A prompt with a text of its own. Those that get an id are added to `named`.
fn any_prompt(plan: &mut Plan, session: &str, tasks: &[&str], named: &mut Vec<Value>) -> Value {
    let (name, rng) = (plan.name(), plan.rng());
    let text = format!("{} {name}", rng.pick(tasks));
    let mut prompt = match rng.one_in(5) {
        true => json!({ "session": session, "input": [{ "type": "text", "text": text }] }),
        false => json!({ "session": session, "text": text }),
    };
    if !rng.one_in(6) {
        prompt["during_turn"] = json!(rng.pick(&["steer", "wait", "wait", "steer", "wait"]));
    }
    let options = [("agent", "build"), ("model", "fake/large")];
    options.into_iter().filter(|_| rng.one_in(6)).for_each(|(key, value)| prompt[key] = value.into());
    if rng.one_in(2) {
        prompt["message"] = format!("{name}{}", rng.pick(&["", "", "_é/"])).into();
        named.push(prompt.clone());
    }
    prompt
}

fn set_scene(plan: &mut Plan) -> Limits {
    let rng = plan.rng();
    let frame = *rng.pick(&[16 << 10, 16 << 10, 70_000]);
    let prompt = *rng.pick(&[1000, frame / 2, frame * 3 / 4, frame]);
    let limits = Limits {
        frame,
        prompt,
        held_frames: *rng.pick(&[16, 64]),
        held_size: rng.one_in(3).then_some(frame * 3 / 2),
        is_impatient: rng.one_in(3),
        passes_key: rng.one_in(4),
        reply_timeout: *rng.pick(&[30, 30, 12]),
    };
    let mut settings = json!({
        "frame_limit": limits.frame,
        "prompt_limit": limits.prompt,
        "held_frames": limits.held_frames,
        "queued_prompts": rng.pick(&[1, 3, 32]),
        "kept_prompts": rng.pick(&[1, 3, 256, 256]),
        "stop_grace": rng.pick(&["20ms", "2s"]),
    });
    if limits.reply_timeout != 30 {
        settings["reply_timeout"] = format!("{}s", limits.reply_timeout).into();
    }
    if let Some(size) = limits.held_size {
        settings["held_size"] = size.into();
    }
    if rng.one_in(4) {
        (settings["kill_timeout"], settings["exit_drain"]) = ("4s".into(), "100ms".into());
    }
    if limits.is_impatient {
        (settings["turn_check"], settings["turn_silence"]) = ("17s".into(), "40s".into());
    }
    if limits.passes_key {
        settings["pass_env"] = json!(["PATH", "HOME", "EDITOR", "PASSED_TOKEN"]);
    }
    let own = |project: &str| json!({ "env": { "PROJECT": project, "SERVICE_API_KEY": KEY } });
    settings["providers"] = json!({ "codex": own("of-codex"), "opencode": own("of-opencode") });
    if rng.one_in(30) {
        settings["providers"][rng.pick(&["codex", "opencode"])]["sha256"] = "0".repeat(64).into();
    }
    if rng.one_in(2) {
        settings["junk"] = json!(rng.pick(&["fail", "skip", "skip-text"]));
    }
    let turns = [
        json!([{ "say": "done" }]),
        json!([{ "wait": rng.pick(SPANS) }, { "say": "done" }]),
        json!([{ "stream": { "text": "né à Zürich", "chunk": 3, "every": rng.pick(SPANS) } }]),
        json!([{ "say": "working" }, "stall"]),
        json!([{ "wait": rng.pick(SPANS) }, { "fail": 400 }]),
        json!([{ "say": "asking" }, { "shell": "make" }, { "say": "made" }]),
    ];
    let script = json!({
        "turns": TASKS.iter().zip(turns).map(|(when, acts)| json!({ "when": when, "do": acts })).collect::<Vec<_>>(),
        "ignores": rng.pick(&[&[][..], &[], &["end-of-input"], &["term", "end-of-input"]]),
        "launcher": rng.one_in(4),
    });
    let behind_proxy = json!({ "turns": [{ "when": "say-endless", "do": ["stall"] }], "otherwise": [{ "stream": { "text": "né à Zürich", "chunk": 4, "every": rng.pick(SPANS) } }] });
    let (scripts, env) = (
        json!({ "codex": script, "opencode": behind_proxy }),
        json!({ "OPENAI_API_KEY": "sk-of-the-runtime", "EDITOR": "ed", "PASSED_TOKEN": PASSED_KEY }),
    );
    plan.given(json!({ "files": { "work/one/notes.txt": "", "work/two/notes.txt": "" } }));
    plan.given(json!({ "settings": { "sessions": settings }, "scripts": scripts, "env": env }));
    answer_questions(plan);
    limits
}

/// Half of all requests are left to race with the steps after them.
fn request(plan: &mut Plan, method: &str, mut params: Value) {
    if plan.rng().one_in(2) {
        params["as"] = json!(plan.name());
    }
    plan.step(json!({ method: params }));
}

fn misbehave(plan: &mut Plan, provider: &str) {
    if plan.rng().one_in(3) {
        let victim = if provider == "codex" { provider } else { *plan.rng().pick(&["proxy", "opencode"]) };
        return plan.step(json!({ "kill": victim }));
    }
    let cues = [
        json!({ "leave-child": "group" }),
        json!({ "leave-child": "session" }),
        json!({ "close": "stdin" }),
        json!({ "exit": 1 }),
        json!({ "raw": "starting up\n" }),
        json!({ "raw": "\u{1b}]0;title\u{7}" }),
        json!({ "stderr": { "$repeat": "!", "size": "64KiB+1" } }),
        json!({ "emit": { "method": "something/new", "params": {} } }),
    ];
    let cue = plan.rng().pick(&cues).clone();
    tell(plan, "codex", cue);
}

fn name_fault_sites(plan: &mut Plan) {
    let error = |name: &str| json!({ "error": name });
    for side in ["before", "after"] {
        for op in ["file-write", "rename", "file-sync"] {
            plan.fault_site(json!({ "by": "runtime", side: { op: "*store/sessions*" } }), [error("ENOSPC")]);
        }
    }
    plan.fault_site(
        json!({ "by": "runtime", "before": { "file-read": "*store/sessions/*" } }),
        [error("EIO")],
    );
    for op in ["file-open", "rename"] {
        plan.fault_site(json!({ "by": "runtime", "before": { op: "*store/prompts/*" } }), [error("EIO")]);
    }
    for provider in ["codex", "proxy"] {
        let (stdin, stdout) = (format!("{provider}.stdin"), format!("{provider}.stdout"));
        let chunk = json!({ "chunk": plan.rng().between(20, 200) });
        plan.fault_site(json!({ "by": "runtime", "before": { "spawn": provider } }), [error("EAGAIN")]);
        plan.fault_site(json!({ "by": "runtime", "after": { "spawn": provider } }), []);
        plan.fault_site(
            json!({ "by": "runtime", "before": { "pipe-write": stdin } }),
            [error("EPIPE"), chunk.clone()],
        );
        plan.fault_site(
            json!({ "by": "runtime", "after": { "frame": stdin } }),
            [json!({ "kill": provider })],
        );
        plan.fault_site(json!({ "by": "runtime", "before": { "pipe-read": stdout } }), [chunk]);
        plan.fault_site(json!({ "by": provider, "before": { "pipe-write": stdout } }), []);
        plan.fault_site(json!({ "by": provider, "after": { "frame": stdout } }), [json!("kill")]);
        plan.victim(provider);
    }
    plan.fault_site(json!({ "by": "runtime", "before": ["process-list", "process-env"] }), [error("EIO")]);
    plan.fault_site(json!({ "by": "runtime", "before": "signal" }), [error("EPERM")]);
}
