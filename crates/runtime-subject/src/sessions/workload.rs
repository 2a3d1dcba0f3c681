//! Several sessions at once, on providers that work, and on one whose every frame the seed writes.

use super::puppet_episode::near;
use crate::steps::tell;
use serde_json::{Value, json};
use sessim_harness::Plan;

const SPANS: &[&str] = &["1ms", "5ms", "20ms", "500ms", "2s"];
const TASKS: &[&str] = &["say-quick", "say-slow", "say-streamed", "say-endless", "say-failing"];

#[derive(Clone, Copy)]
struct Limits {
    frame: usize,
    prompt: usize,
    held_frames: usize,
}

#[derive(Clone, Copy)]
enum Move {
    Prompt,
    LongPrompt,
    RepeatedPrompt,
    Interrupt,
    Open,
    Restore,
    Stop,
    Wait,
    Misbehave,
    Puppet,
}

pub(super) fn generate(plan: &mut Plan) {
    use Move::*;
    let limits = set_scene(plan);
    let mut moves =
        plan.swarm(&[LongPrompt, RepeatedPrompt, Interrupt, Open, Restore, Stop, Wait, Misbehave, Puppet]);
    moves.extend(vec![Prompt; 1 + moves.len() / 3]);
    let providers = plan.swarm(&["codex", "opencode"]);
    let names = &["chat-a", "chat-b", "chat-c"][..plan.rng().between(1, 3)];
    let sessions: Vec<_> = names.iter().map(|name| (*name, *plan.rng().pick(&providers))).collect();
    for (session, provider) in &sessions {
        plan.step(json!({ "open-session": { "session": session, "provider": provider } }));
    }
    for _ in 0..plan.rng().between(2, 12) {
        let (session, provider) = *plan.rng().pick(&sessions);
        let (task, span) = (*plan.rng().pick(TASKS), *plan.rng().pick(SPANS));
        let during_turn = *plan.rng().pick(&["steer", "wait"]);
        let mut prompt = json!({ "session": session, "text": task, "during_turn": during_turn });
        match *plan.rng().pick(&moves) {
            Prompt => request(plan, "prompt", prompt),
            LongPrompt => {
                prompt["text"] = json!({ "$repeat": "x", "size": near(plan, limits.prompt) });
                request(plan, "prompt", prompt);
            }
            RepeatedPrompt => {
                prompt["message"] = json!(format!("m{}", plan.rng().between(1, 2)));
                request(plan, "prompt", prompt);
            }
            Interrupt => request(plan, "interrupt", json!({ "session": session })),
            Open => request(plan, "open-session", json!({ "session": session, "provider": provider })),
            Restore => request(plan, "restore", json!({ "session": session })),
            Stop => request(plan, "stop-session", json!({ "session": session })),
            Wait => plan.step(json!({ "wait": span })),
            Misbehave => misbehave(plan),
            Puppet => super::puppet_episode::episode(plan, limits.frame, limits.held_frames),
        }
    }
    name_fault_sites(plan);
}

fn set_scene(plan: &mut Plan) -> Limits {
    let rng = plan.rng();
    let frame = *rng.pick(&[16 << 10, 16 << 10, 70_000]);
    let prompt = *rng.pick(&[1000, frame / 2, frame * 3 / 4, frame]);
    let limits = Limits { frame, prompt, held_frames: *rng.pick(&[16, 64]) };
    let settings = json!({
        "frame_limit": limits.frame,
        "prompt_limit": limits.prompt,
        "held_frames": limits.held_frames,
        "queued_prompts": rng.pick(&[1, 3, 32]),
        "junk": rng.pick(&["fail", "skip", "skip-text"]),
        "stop_grace": rng.pick(&["20ms", "2s"]),
    });
    let turns = [
        json!([{ "say": "done" }]),
        json!([{ "wait": rng.pick(SPANS) }, { "say": "done" }]),
        json!([{ "stream": { "text": "né à Zürich", "chunk": 3, "every": rng.pick(SPANS) } }]),
        json!([{ "say": "working" }, "stall"]),
        json!([{ "wait": rng.pick(SPANS) }, { "fail": 400 }]),
    ];
    let script = json!({
        "turns": TASKS.iter().zip(turns).map(|(when, acts)| json!({ "when": when, "do": acts })).collect::<Vec<_>>(),
        "ignores": rng.pick(&[&[][..], &[], &["end-of-input"], &["term", "end-of-input"]]),
        "launcher": rng.one_in(4),
    });
    plan.given(json!({ "settings": { "sessions": settings }, "scripts": { "codex": script } }));
    limits
}

/// Half of all requests are left to race with the steps after them.
fn request(plan: &mut Plan, method: &str, mut params: Value) {
    if plan.rng().one_in(2) {
        params["as"] = json!(plan.name());
    }
    plan.step(json!({ method: params }));
}

fn misbehave(plan: &mut Plan) {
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
        plan.victim(provider);
    }
    plan.fault_site(json!({ "by": "runtime", "before": "signal" }), [error("EPERM")]);
}
