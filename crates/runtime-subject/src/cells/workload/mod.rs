//! Random use of cells by a few sessions at once.
//!
//! Scripts are written one simple statement a line, which is the form that the reference model reads.

mod episodes;

use crate::invariants::cells::{EXERCISES, EXITS, GLUTTON, TIMED_EXERCISES};
use serde_json::{Value, json};
use sessim_harness::Plan;

const SESSIONS: [&str; 3] = ["cells-a", "cells-b", "cells-c"];
const KEYS: [&str; 2] = ["k", "l"];
const YIELD_TIMES: [&str; 6] = ["0ms", "1ms", "1ms", "20ms", "1s", "10s"];
const DELAYS_MS: [u32; 5] = [0, 1, 20, 1000, 15_000];
/// Room for any message that has no script or text in it.
const FRAME_LIMIT_MIN: usize = 2048;

#[derive(Clone, Copy)]
enum Action {
    Execute,
    Wait,
    Terminate,
    Shutdown,
    Pause,
    AnswerLate,
    KillServer,
    FreezeServer,
    Episode,
}

#[derive(Clone, Copy)]
enum Statement {
    Text,
    Store,
    Load,
    Notify,
    Yield,
    Call,
    DroppedCall,
    Sleep,
    Timer,
    ClearedTimer,
    Exercise,
}

#[derive(Clone, Copy)]
enum Ending {
    Return,
    Exit,
    Throw,
    Hang,
    Loop,
    Flood,
}

struct Generator<'a> {
    plan: &'a mut Plan,
    statements: Vec<Statement>,
    endings: Vec<Ending>,
    /// Texts are padded up to this size now and then, to meet a small frame limit.
    padding_max: usize,
    texts_made: usize,
}

pub(super) fn generate(plan: &mut Plan) {
    use {Action::*, Ending::*, Statement::*};

    let mut actions = plan.swarm(&[Execute, Wait, Wait, Terminate, Shutdown, Pause, AnswerLate, Episode]);
    actions.extend(plan.rng().one_in(3).then_some(KillServer));
    actions.extend(plan.rng().one_in(12).then_some(FreezeServer));
    actions.extend(vec![Execute; actions.len().div_ceil(2)]);
    let statements = plan.swarm(&[
        Text,
        Store,
        Load,
        Notify,
        Yield,
        Call,
        DroppedCall,
        Sleep,
        Timer,
        ClearedTimer,
        Exercise,
        Exercise,
    ]);
    let mut endings = plan.swarm(&[Return, Exit, Throw, Hang, Loop, Flood]);
    endings.extend(vec![Return; endings.len()]);
    let padding_max = set_scene(plan);
    if padding_max > 0 && plan.rng().one_in(2) {
        episodes::fill_frame(plan, padding_max);
    } else if plan.rng().one_in(5) {
        // Only now is no server running for sure, and none in use by another session.
        episodes::any(plan, padding_max);
    }
    let mut generator = Generator { plan, statements, endings, padding_max, texts_made: 0 };

    // For each session, the cells that probably outlived their first response, and how many it has started.
    let mut waiting = vec![Vec::new(); SESSIONS.len()];
    let mut started = vec![0_usize; generator.plan.rng().between(1, SESSIONS.len())];
    let patience = *generator.plan.rng().pick(&[1, 2, 8]);
    for _ in 0..generator.plan.rng().between(4, 20) {
        let rng = generator.plan.rng();
        let index = rng.below(started.len());
        let any = started[index].saturating_sub(rng.below(2)).max(1);
        let cell = if waiting[index].is_empty() || rng.one_in(5) { any } else { *rng.pick(&waiting[index]) };
        let session = SESSIONS[index];
        let yield_time = *rng.pick(&YIELD_TIMES);
        let action = match *rng.pick(&actions) {
            Wait | Terminate if waiting[index].is_empty() && !rng.one_in(4) => Execute,
            action => action,
        };
        let (method, params) = match action {
            Execute => {
                started[index] += 1;
                let source = generator.script();
                let mut params = json!({ "session": session, "source": source, "yield_time": yield_time, "call_id": generator.plan.name() });
                if ["await", "for (;;)", "yield_control"].iter().any(|word| source.contains(word)) {
                    waiting[index].push(started[index]);
                }
                if source.contains("tools") {
                    params["tools"] = tools();
                }
                ("cell-execute", params)
            }
            Wait if rng.one_in(12) => {
                let cell = rng.pick(&["0", "01", "x", "999"]);
                (*rng.pick(&["cell-wait", "cell-terminate"]), json!({ "session": session, "cell": cell }))
            }
            Wait => ("cell-wait", json!({ "session": session, "cell": cell, "yield_time": yield_time })),
            Terminate => ("cell-terminate", json!({ "session": session, "cell": cell.to_string() })),
            Shutdown => {
                (started[index], waiting[index]) = (0, Vec::new());
                ("cell-shutdown", json!({ "session": session }))
            }
            Pause => {
                generator.plan.step(json!({ "wait": yield_time }));
                continue;
            }
            AnswerLate => {
                let answer = episodes::late_answer(generator.plan, generator.padding_max);
                generator.plan.step(answer);
                continue;
            }
            Episode => {
                episodes::any(generator.plan, generator.padding_max);
                continue;
            }
            FreezeServer => {
                let wait = json!({ "cell-wait": { "session": session, "cell": cell, "yield_time": "1ms" } });
                generator.plan.steps([
                    json!({ "freeze": "cell-host" }),
                    wait,
                    json!({ "thaw": "cell-host" }),
                ]);
                continue;
            }
            KillServer => {
                generator.plan.step(json!({ "kill": "cell-host" }));
                continue;
            }
        };
        generator.request(method, params, patience);
        if generator.plan.rng().one_in(4) {
            generator.plan.step(json!({ "wait": "1ms" }));
        }
    }
    let load = KEYS.map(|key| format!("text(load({key:?}))")).join("\n");
    for (session, waiting) in SESSIONS[..started.len()].iter().zip(waiting) {
        let execute =
            |call: String| json!({ "cell-execute": { "session": session, "source": load, "call_id": call } });
        let collect = waiting
            .into_iter()
            .take(3)
            .map(|cell| json!({ "cell-terminate": { "session": session, "cell": cell } }));
        let shutdown = json!({ "cell-shutdown": { "session": session } });
        let (first, second) = (execute(plan.name()), execute(plan.name()));
        plan.probe(collect.chain([first, shutdown.clone(), second, shutdown]));
    }
}

fn tools() -> Value {
    json!([
        { "name": "good", "description": "Works." },
        { "name": "bad", "kind": "freeform" },
        { "name": "slow" },
        { "name": "2-go2$" },
    ])
}

/// A value that has this many levels.
fn nested(depth: usize) -> Value {
    (0..depth)
        .fold(json!(1), |inner, level| if level % 2 == 0 { json!([inner]) } else { json!({ "a": inner }) })
}

/// Chooses limits and how callbacks are answered. Returns the frame limit if it is small, else 0.
fn set_scene(plan: &mut Plan) -> usize {
    let mut settings = json!({});
    let mut small_frames = 0;
    if plan.rng().one_in(4) {
        small_frames = FRAME_LIMIT_MIN << plan.rng().below(2);
        settings["frame_limit"] = small_frames.into();
    }
    for limit in ["live_cells", "open_requests"] {
        if plan.rng().one_in(5) {
            settings[limit] = plan.rng().between(1, 4).into();
        }
    }
    for timeout in ["hello_timeout", "reply_timeout", "exit_timeout"] {
        if plan.rng().one_in(3) {
            settings[timeout] = (*plan.rng().pick(&["50ms", "1s"])).into();
        }
    }
    if plan.rng().one_in(2) {
        settings["yield_time"] = "30ms".into();
    }
    plan.given(json!({ "settings": { "cells": settings } }));

    plan.given(json!({ "env": { "OPENAI_API_KEY": "sk-of-the-runtime", "LANG": "C.UTF-8", "TZ": "UTC" } }));
    // The tool `slow` is answered late or never.
    let tool = |name: &str| json!({ "params": { "tool": name } });
    plan.step(json!({ "answer": { "callback": "tool/call", "request": tool("good"), "result": "done" } }));
    plan.step(json!({ "answer": { "callback": "tool/call", "request": tool("bad"), "error": { "message": "no" } } }));
    match plan.rng().below(5) {
        0 => {}
        1 => plan.step(json!({ "answer": { "callback": "cell/notify", "error": { "message": "no" } } })),
        _ => plan.step(json!({ "answer": { "callback": "cell/notify", "result": {} } })),
    }

    plan.victim("cell-host");
    plan.fault_site(
        json!({ "by": "runtime", "before": { "rename": "*store/cells*" } }),
        [json!({ "error": "ENOSPC" })],
    );
    plan.fault_site(json!({ "before": { "spawn": "cell-host" } }), [json!({ "error": "EAGAIN" })]);
    plan.fault_site(json!({ "after": { "frame": "cell-host.*" } }), []);
    for op in ["pipe-read", "pipe-write"] {
        let size = plan.rng().between(1, 40);
        plan.fault_site(json!({ "before": { op: "cell-host.*" } }), [json!({ "chunk": size })]);
    }
    // Frames are written whole, so only short writes let a crash cut one.
    if plan.rng().one_in(8) {
        let writes = json!({ "pipe-write": "cell-host.stdout" });
        plan.step(json!({ "fault": { "before": writes, "times": 20, "do": { "chunk": 50 } } }));
        plan.fault_site(json!({ "after": writes }), [json!("kill")]);
    }
    small_frames
}

impl Generator<'_> {
    /// Sends a request, and waits for it one time in `patience`.
    fn request(&mut self, method: &str, mut params: Value, patience: usize) {
        if let Some(params) = params.as_object_mut().filter(|_| self.plan.rng().one_in(8)) {
            params.shift_remove("yield_time");
        }
        if !self.plan.rng().one_in(patience) {
            params["as"] = self.plan.name().into();
        }
        self.plan.step(json!({ method: params }));
    }

    fn script(&mut self) -> String {
        let mut lines: Vec<String> = (0..self.plan.rng().below(6)).map(|_| self.statement()).collect();
        match *self.plan.rng().pick(&self.endings) {
            Ending::Return => {}
            Ending::Exit => {
                lines.extend([self.plan.rng().pick(EXITS).0.into(), r#"text("too late")"#.into()])
            }
            Ending::Throw => lines.push(
                (*self.plan.rng().pick(&[r#"throw "thrown""#, r#"throw new Error("thrown")"#, GLUTTON]))
                    .into(),
            ),
            Ending::Hang => lines.push("await new Promise(() => {})".into()),
            Ending::Loop => lines.push("for (;;) {}".into()),
            Ending::Flood => lines.push(r#"for (;;) text("more")"#.into()),
        }
        lines.join("\n")
    }

    fn statement(&mut self) -> String {
        let rng = self.plan.rng();
        let (key, delay) = (rng.pick(&KEYS), rng.pick(&DELAYS_MS));
        match *rng.pick(&self.statements) {
            Statement::Text => format!("text({})", self.value()),
            Statement::Store => format!("store({key:?}, {})", self.value()),
            Statement::Load => format!("text(load({key:?}))"),
            Statement::Notify => format!("notify({})", self.literal()),
            Statement::Yield => "yield_control()".into(),
            Statement::Call => {
                let tool = rng.pick(&["good", "good", "bad", "slow"]);
                let input = match rng.below(8) {
                    0 => nested(64).to_string(),
                    1..4 => r#""input""#.to_owned(),
                    _ => String::new(),
                };
                format!("text(await tools.{tool}({input}))")
            }
            Statement::DroppedCall => format!("tools.{}()", rng.pick(&["good", "slow", "slow"])),
            Statement::Exercise if rng.one_in(5) => rng.pick(TIMED_EXERCISES).0.into(),
            Statement::ClearedTimer => r#"clearTimeout(setTimeout(() => text("never"), 1))"#.into(),
            Statement::Exercise => rng.pick(EXERCISES).0.into(),
            Statement::Sleep => format!("await new Promise(wake => setTimeout(wake, {delay}))"),
            Statement::Timer => format!("setTimeout(() => {{}}, {delay})"),
        }
    }

    fn value(&mut self) -> Value {
        let literal = self.literal();
        if self.plan.rng().one_in(4) { json!([literal]) } else { literal }
    }

    /// A text that no other statement has, so that it shows where it came from.
    fn literal(&mut self) -> Value {
        self.texts_made += 1;
        let rng = self.plan.rng();
        let most = self.padding_max / *rng.pick(&[2, 2, 2, 1]);
        let padding = if rng.one_in(3) { rng.below(most) } else { 0 };
        format!("{}{}{}", rng.pick(&["t", "t", "é", "\"\n"]), self.texts_made, "x".repeat(padding)).into()
    }
}
