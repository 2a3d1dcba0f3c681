//! A caller that speaks to a proxy itself, and sends what the runtime never would.

use super::{SPANS, scene};
use serde_json::{Value, json};
use sessim_harness::Plan;

/// A thread of its own, which a second proxy may try to take over.
pub(super) fn converse(plan: &mut Plan) {
    let (name, first, second) = (plan.name(), plan.name(), plan.name());
    // A generated scenario cannot read a thread's id from a reply, so this server is told which to use.
    let (thread, server) = (format!("ses_{name}"), format!("opencode-{name}"));
    let mut script = scene::script(plan);
    script["session"] = json!(thread);
    let mut steps = vec![
        json!({ "programs": { &server: "opencode" } }),
        json!({ "scripts": { &server: script } }),
        json!({ "write": { "file": format!("scripts/{name}/opencode"), "link": format!("bin/{server}") } }),
    ];
    let mut caller = Caller { plan, name, thread, steps: &mut steps };
    caller.open(&first, "thread/start");
    if caller.plan.rng().one_in(3) {
        caller.check_on_a_run(&first);
    }
    caller.chat(&first, 6);
    let is_early = caller.plan.rng().one_in(3);
    if is_early {
        caller.open(&second, "thread/resume");
    }
    caller.close(&first);
    if !is_early {
        caller.open(&second, "thread/resume");
    }
    caller.chat(&second, 3);
    caller.close(&second);
    plan.steps(steps);
}

struct Caller<'a> {
    plan: &'a mut Plan,
    name: String,
    thread: String,
    steps: &'a mut Vec<Value>,
}

impl Caller<'_> {
    fn ask(&mut self, proxy: &str, method: &str, params: &Value) {
        let number = self.steps.len();
        let id = if self.plan.rng().one_in(4) { json!(format!("r{number}")) } else { json!(number) };
        self.steps.push(
            json!({ "send": { "to": proxy, "json": { "id": id, "method": method, "params": params } } }),
        );
    }

    fn open(&mut self, proxy: &str, method: &str) {
        let mut env = json!({ "PATH": format!("${{root}}/scripts/{}", self.name) });
        if self.plan.rng().one_in(2) {
            env["OPENCODE_SERVER_USERNAME"] = "somebody".into();
            env["OPENCODE_CONFIG_CONTENT"] = r#"{"model":"fake/small","share":"disabled"}"#.into();
        }
        let args = ["--dir", &format!("runtime/opencode-{}", self.name)];
        self.steps.push(json!({ "start": { "program": "proxy", "as": proxy, "args": args, "env": env } }));
        let mut params = json!({ "threadId": self.thread, "cwd": self.plan.rng().pick(&["home", "bin"]) });
        match self.plan.rng().below(12) {
            0 => params["model"] = "bare".into(),
            1 => params["threadId"] = "ses_unknown".into(),
            2..7 => params["model"] = (*self.plan.rng().pick(&["fake/large", "fake/tiny"])).into(),
            _ => {}
        }
        let hello = if self.plan.rng().one_in(12) { json!([]) } else { json!({}) };
        for (method, params) in [("initialize", hello), (method, params)] {
            if self.plan.rng().one_in(4) {
                self.stray(proxy);
            }
            self.ask(proxy, method, &params);
        }
    }

    /// A request that may well be out of place, or a line that is none.
    fn stray(&mut self, proxy: &str) {
        let methods =
            ["initialize", "thread/resume", "thread/read", "turn/steer", "turn/interrupt", "thread/dance"];
        let params =
            json!({ "threadId": self.thread, "turnId": "old", "expectedTurnId": "old", "input": [] });
        if self.plan.rng().one_in(4) {
            let line = *self.plan.rng().pick(&["", "not JSON", r#"{"method":"initialize"}"#]);
            self.steps.push(json!({ "send": { "to": proxy, "text": line } }));
        } else {
            let method = *self.plan.rng().pick(&methods);
            self.ask(proxy, method, &params);
        }
    }

    fn chat(&mut self, proxy: &str, most: usize) {
        for _ in 0..self.plan.rng().between(2, most) {
            let task =
                *self.plan.rng().pick(&["task-endless", "task-endless", "task-quick", "task-streamed"]);
            let mut params = json!({ "threadId": self.thread, "input": [{ "type": "text", "text": task }] });
            match self.plan.rng().below(12) {
                0..3 => self.stray(proxy),
                3 => self.steps.push(json!({ "wait": self.plan.rng().pick(SPANS) })),
                4 | 5 => self.ask(proxy, "thread/read", &json!({ "threadId": self.thread, "refresh": true })),
                6 => {
                    let (key, value) = self
                        .plan
                        .rng()
                        .pick(&[
                            ("threadId", json!("ses_unknown")),
                            ("clientUserMessageId", json!("")),
                            ("input", json!("text")),
                        ])
                        .clone();
                    params[key] = value;
                    self.ask(proxy, "turn/start", &params);
                }
                kind => {
                    params["clientUserMessageId"] = json!(self.plan.name());
                    // The turn never ends by itself, so a second copy surely comes within it.
                    let copies = if kind == 7 && task == "task-endless" { 2 } else { 1 };
                    (0..copies).for_each(|_| self.ask(proxy, "turn/start", &params));
                }
            }
        }
    }

    fn check_on_a_run(&mut self, proxy: &str) {
        let input = json!([{ "type": "text", "text": "task-endless" }]);
        self.ask(proxy, "turn/start", &json!({ "threadId": self.thread, "input": input }));
        self.steps.push(json!({ "wait": "200ms" }));
        self.ask(proxy, "thread/read", &json!({ "threadId": self.thread, "refresh": true }));
        self.steps.push(json!({ "wait": "1100ms" }));
    }

    fn close(&mut self, proxy: &str) {
        self.steps.extend([json!({ "close": proxy }), json!({ "wait": "50ms" })]);
    }
}
