//! Random use of a few panes by a few sessions, which share fewer threads.

use crate::steps::{crash_at_a_write, tell};
use serde_json::{Value, json};
use sessim_harness::Plan;

const SESSIONS: [&str; 2] = ["own-a", "own-b"];
const THREADS: [&str; 2] = ["0199a213-81c0-7800-8aa1-00000000000a", "0199a213-81c0-7800-8aa1-00000000000b"];
/// The fixture's panes, then the first that the runtime opens.
const PANES: [&str; 3] = ["p", "q", "t1"];
/// What runs in the fixture's panes, and the latest Codex of any kind.
const AGENTS: [&str; 3] = ["p", "q", "codex"];
/// Pauses on either side of a proof's steps, and of the leases' periods.
const PAUSES: [&str; 9] = ["1ms", "50ms", "100ms", "150ms", "250ms", "1s", "3s", "11s", "35s"];

type Action = fn(&mut Workload<'_>);

const ACTIONS: &[Action] = &[
    adopt,
    adopt,
    race,
    overtake,
    overtake,
    overtake,
    swap_under_keys,
    hand_off,
    hand_off,
    use_native,
    hand_back_and_forth,
    queue_across_handoff,
    fail_launch,
    fail_native_launch,
    contest_thread,
    repeat_operation,
    change_thread,
    watch_turn,
    leave_draft,
    exit_under_prompt,
    recover_late,
    type_keys,
    prompt_terminal,
    ask,
    ask,
    close,
    open_tab,
    reload,
    replace_agent,
    replace_agent,
    misbehave,
    disturb_ui,
    pause,
    restart,
    crash_midway,
    crash_midway,
    keep_owner,
    blind_probe,
    hand_off_unsaved,
    cut_prompt,
    adopt_wrongly,
];

struct Workload<'a> {
    plan: &'a mut Plan,
    sessions: Vec<&'static str>,
    panes: Vec<&'static str>,
    /// The requests that had an operation id.
    operations: Vec<Value>,
}

pub(super) fn generate(plan: &mut Plan) {
    set_scene(plan);
    name_faults(plan);
    let actions = plan.swarm(ACTIONS);
    // The first session belongs with the first pane, and most requests go to those two.
    let (mut sessions, mut panes) = (vec![SESSIONS[0]; 3], vec![PANES[0]; 4]);
    if plan.rng().one_in(2) {
        sessions.extend(plan.swarm(&SESSIONS));
        panes.extend(plan.swarm(&PANES[..2]));
    }
    let mut work = Workload { sessions, panes, plan, operations: Vec::new() };
    // Most of what can go wrong needs an owner first.
    work.pick(&[own as Action, own, own, own, adopt, race, overtake, swap_under_keys, use_native])(&mut work);
    for _ in 0..work.plan.rng().between(2, 10) {
        work.pick(&actions)(&mut work);
    }
    work.plan.step(json!({ "list-panes": {} }));
    probe(work);
}

/// Uses each session, repeats each operation, kills every owner, and starts a new one.
fn probe(Workload { plan, sessions, operations, .. }: Workload) {
    let used = Vec::from_iter(SESSIONS.into_iter().filter(|session| sessions.contains(session)));
    let ask =
        |method: &'static str| used.iter().map(move |session| json!({ method: { "session": session } }));
    plan.probe(ask("recover-owner").chain(ask("terminal-status")).chain(operations.into_iter().take(2)));
    plan.probe([
        json!({ "terminal-prompt": { "session": used[0], "text": "The last word" } }),
        json!({ "list-panes": {} }),
    ]);
    plan.probe(["p", "q", "codex"].map(|agent| json!({ "kill": agent })));
    plan.probe([json!({ "wait": "2s" })].into_iter().chain(ask("get-owner")));
    plan.probe([json!({ "open-session": { "session": used[0], "provider": "codex" } })]);
}

fn own(work: &mut Workload) {
    work.plan.step(json!({ "adopt": { "session": SESSIONS[0], "pane": PANES[0] } }));
}

/// Gives a session one owner after another, and perhaps kills the last.
fn hand_back_and_forth(work: &mut Workload) {
    let session = work.session();
    for to in
        &["native", "terminal", "native", "terminal"][work.plan.rng().below(2)..work.plan.rng().between(2, 4)]
    {
        work.plan.step(json!({ "handoff": { "session": session, "to": to } }));
    }
    work.panes.push(PANES[2]);
    if work.plan.rng().one_in(2) {
        work.plan.steps([json!({ "wait": "1ms" }), json!({ "kill": "codex" }), json!({ "wait": "2s" })]);
    }
}

/// A handoff to a terminal that does not come up, or does not show its thread.
fn fail_launch(work: &mut Workload) {
    let (session, quirks) =
        (work.session(), work.pick(&[json!({ "hides-thread": true }), json!({ "loads-for": "8s" })]));
    let script = |tui: Value| json!({ "scripts": { "codex": { "tui": tui } } });
    work.plan.steps([json!({ "handoff": { "session": session, "to": "native" } }), script(quirks)]);
    work.request("handoff", json!({ "session": session, "to": "terminal" }));
    work.plan.steps([json!({ "wait": "5s" }), script(json!({}))]);
}

/// A launch fails, and perhaps so does the write that gives its reservation back. The user tries again.
fn fail_native_launch(work: &mut Workload) {
    let open = json!({ "open-session": { "session": work.plan.name(), "provider": "codex" } });
    let fault = |before: Value, nth: usize| json!({ "fault": { "by": "runtime", "before": before, "nth": nth, "do": { "error": "EIO" } } });
    let mut steps = vec![fault(json!({ "spawn": "codex" }), 1)];
    steps.extend(work.plan.rng().one_in(2).then(|| fault(json!({ "rename": "*/leases/*" }), 2)));
    work.plan.steps(steps.into_iter().chain([open.clone(), json!({ "wait": "1s" }), open]));
}

/// A second session adopts a pane on the first one's thread, while that is between owners.
fn contest_thread(work: &mut Workload) {
    let (actor, pane) = (work.plan.name(), work.plan.name());
    let hold =
        json!({ "hold": { "actor": actor, "before": work.pick(&["spawn", "signal", "process-list"]) } });
    let handoff = json!({ "handoff": { "as": actor, "session": SESSIONS[0], "to": work.pick(&["native", "terminal"]) } });
    let (second, adopt) = (
        json!({ "panes": { &pane: { "thread": THREADS[0] } } }),
        json!({ "adopt": { "session": SESSIONS[1], "pane": pane } }),
    );
    work.plan.steps([second, hold, handoff, adopt, json!({ "release": actor }), json!({ "wait": "1s" })]);
}

/// The runtime dies between two stages of a change of owner, and the next one finds what is left.
fn crash_midway(work: &mut Workload) {
    let (session, pane) = (work.session(), work.pane());
    let hand_to = |to: &str| json!({ "handoff": { "session": session, "to": to } });
    let (mut steps, request) = work.pick(&[
        (vec![hand_to("native")], hand_to("terminal")),
        (vec![hand_to("native")], hand_to("terminal")),
        (vec![], hand_to("native")),
        (vec![], json!({ "adopt": { "session": session, "pane": pane } })),
    ]);
    steps.extend([crash_at_a_write(work.plan, "runtime", "leases", 5), request]);
    work.plan.steps(steps);
    work.pick(&[pause as Action, pause, replace_agent, misbehave])(work);
    let method = work.pick(&["recover-owner", "recover-owner", "close-terminal"]);
    work.plan.steps([
        json!({ "get-owner": { "session": session } }),
        json!({ "wait": "1s" }),
        json!({ method: { "session": session } }),
    ]);
}

/// An owner that is to be replaced takes no notice of TERM, or can be sent no signal at all.
fn keep_owner(work: &mut Workload) {
    let session = work.session();
    let unsignalled = json!({ "fault": { "by": "runtime", "before": "signal", "times": work.pick(&[1, 2, 4]), "do": { "error": "EPERM" } } });
    let obstacle = work.pick(&[json!({ "freeze": PANES[0] }), unsignalled]);
    let request = work.pick(&[
        json!({ "handoff": { "session": session, "to": "native" } }),
        json!({ "close-terminal": { "session": session } }),
    ]);
    work.plan.steps([obstacle, request, json!({ "wait": "1s" }), json!({ "thaw": PANES[0] })]);
}

/// The process table cannot be read at a renewal, or at a restart.
fn blind_probe(work: &mut Workload) {
    let operations =
        work.pick(&[json!("process-read"), json!(["process-read", "process-env", "process-list"])]);
    let mut steps = vec![
        json!({ "fault": { "by": "runtime", "before": operations, "times": work.pick(&[1, 3, 9]), "do": { "error": "EACCES" } } }),
    ];
    steps.extend(work.plan.rng().one_in(2).then(|| json!({ "restart": "runtime" })));
    steps.push(json!({ "wait": "11s" }));
    work.plan.steps(steps);
}

/// A conversation that has had no turn is only in its process.
fn hand_off_unsaved(work: &mut Workload) {
    let name = work.plan.name();
    work.plan.steps([
        json!({ "panes": { &name: {} } }),
        json!({ "adopt": { "session": name, "pane": name } }),
        json!({ "handoff": { "session": name, "to": "native" } }),
    ]);
}

/// Codex takes only the end of a long paste.
fn cut_prompt(work: &mut Workload) {
    let prompt = json!({ "session": work.session(), "text": { "$repeat": "xy", "size": 3000 } });
    tell(work.plan, PANES[0], json!({ "set": { "keeps-last": 1000 } }));
    work.request("terminal-prompt", prompt);
}

fn adopt_wrongly(work: &mut Workload) {
    let (session, pane) = (work.plan.name(), work.pane());
    let adopt = |thread: &str| json!({ "adopt": { "session": session, "pane": pane, "thread": thread } });
    let steps = work.pick(&[
        vec![adopt("../other")],
        vec![json!({ "open-session": { "session": session } }), adopt(THREADS[0])],
    ]);
    work.plan.steps(steps);
}

fn queue_across_handoff(work: &mut Workload) {
    let session = work.session();
    let prompt = json!({ "prompt": { "session": session, "text": "Hello", "during_turn": "wait" } });
    work.plan.steps([json!({ "handoff": { "session": session, "to": "native" } }), prompt.clone(), prompt]);
    work.request("handoff", json!({ "session": session, "to": "terminal" }));
}

fn repeat_operation(work: &mut Workload) {
    if work.operations.is_empty() {
        let handoff = json!({ "session": work.session(), "to": work.pick(&["native", "terminal"]), "operation": "once" });
        work.operations.push(json!({ "handoff": handoff }));
        work.plan.step(work.operations[0].clone());
    }
    let mut again = work.pick(&work.operations.clone());
    if let Some(handoff) = again.get_mut("handoff").filter(|_| work.plan.rng().one_in(3)) {
        handoff["to"] = if handoff["to"] == "native" { "terminal" } else { "native" }.into();
    }
    work.plan.step(again);
}

/// The user moves to another conversation in the pane, and then prompts the session.
fn change_thread(work: &mut Workload) {
    let pane = Some(work.pane()).filter(|pane| AGENTS.contains(pane)).unwrap_or("codex");
    tell(work.plan, pane, json!({ "switch": THREADS[1] }));
    if work.plan.rng().one_in(3) {
        work.plan.step(json!({ "report-agent": { "pane": PANES[0], "thread": THREADS[1] } }));
    }
    prompt_terminal(work);
}

/// Starts a turn in a terminal, and asks about it while it runs or after.
fn watch_turn(work: &mut Workload) {
    let (session, text, pause) = (
        work.session(),
        format!("Prompt {}", work.plan.name().replace('-', " ")),
        work.pick(&["1200ms", "1200ms", "4s"]),
    );
    work.plan.steps([
        json!({ "terminal-prompt": { "session": session, "text": text } }),
        json!({ "wait": pause }),
    ]);
    let method = work.pick(&["terminal-status", "wait-idle", "wait-exit", "recover-owner", "close-terminal"]);
    work.plan.step(json!({ method: { "session": session } }));
}

/// Codex dies between two of the keys of a prompt.
fn exit_under_prompt(work: &mut Workload) {
    let (actor, session) = (work.plan.name(), work.session());
    let pause = format!("{}50ms", work.plan.rng().between(1, 7));
    let release = work.plan.name();
    work.plan.steps([
        json!({ "terminal-prompt": { "as": actor, "session": session, "text": "rm -rf project" } }),
        json!({ "wait": pause }),
        // Once the lease is released, the write gate would stop the keys in any case.
        json!({ "hold": { "as": release, "by": "runtime", "before": { "rename": "*/leases/*" } } }),
        json!({ "kill": PANES[0] }),
        json!({ "wait": "1s" }),
        json!({ "release": release }),
    ]);
}

/// The UI is not ready for the first recovery after a restart.
fn recover_late(work: &mut Workload) {
    let refuse = |methods: Value| json!({ "tell": { "to": "ui", "refuse": methods } });
    let session = work.session();
    let recover = json!({ "recover-owner": { "session": session } });
    let handoff =
        json!({ "handoff": { "session": session, "to": "terminal", "operation": work.plan.name() } });
    let restart = json!({ "restart": "runtime" });
    let misplace = |pane: &str| json!({ "tell": { "to": "ui", "save": { "pty": PANES[0], "pane": pane } } });
    let (before, after) = work.pick(&[
        (refuse(json!(["ui/list-panes"])), refuse(json!([]))),
        (misplace(PANES[1]), misplace(PANES[0])),
    ]);
    work.plan.steps([before, restart, recover.clone(), handoff.clone(), after, recover, handoff]);
}

/// The user leaves text on the input line, where the runtime is about to type.
fn leave_draft(work: &mut Workload) {
    let pane = work.pane();
    work.plan.step(json!({ "type": { "pane": pane, "text": "draft" } }));
    work.pick(&[adopt as Action, prompt_terminal])(work);
    work.plan.step(json!({ "type": { "pane": pane, "text": "\u{15}" } }));
}

fn set_scene(plan: &mut Plan) {
    let rng = plan.rng();
    let second = [
        json!({ "thread": THREADS[0] }),
        json!({ "thread": THREADS[1] }),
        json!({}),
        json!({ "runs": "shell" }),
    ];
    let replies =
        [json!([{ "say": "done" }]), json!([{ "wait": "2500ms" }, { "say": "done" }]), json!(["stall"])];
    let given = json!({
        "panes": { "p": { "thread": THREADS[0] }, "q": rng.pick(&second) },
        "scripts": { "codex": { "otherwise": rng.pick(&replies), "tui": {
            "generation": rng.pick(&["inline", "full-screen"]),
            "loads-for": rng.pick(&["0s", "0s", "0s", "0s", "0s", "0s", "300ms", "8s"]),
            "swallows-enters": rng.pick(&[0, 0, 0, 0, 0, 0, 1, 2]),
            "hides-thread": rng.one_in(12),
        } } },
        // Short enough for a failed recovery and its rollback to end within the calm phase.
        "settings": { "ownership": {
            "lease": rng.pick(&["30s", "30s", "100ms"]),
            "proof_timeout": rng.pick(&["4s", "1500ms"]),
            "ready_timeout": rng.pick(&["4s", "1s"]),
            "identity_timeout": rng.pick(&["1s", "200ms"]),
            "idle_wait": rng.pick(&["250ms", "400ms"]),
            "terminal_args": rng.pick(&[json!([]), json!(["-m", "default", "-c", "model_reasoning_effort=high"])]),
        } },
    });
    plan.given(given);
}

fn name_faults(plan: &mut Plan) {
    let error = |name: &str| [json!({ "error": name })];
    for side in ["before", "after"] {
        plan.fault_site(json!({ "by": "runtime", side: { "rename": "*/leases/*" } }), error("ENOSPC"));
        plan.fault_site(json!({ "by": "runtime", side: "pty-write" }), []);
    }
    plan.fault_site(json!({ "by": "runtime", "before": { "file-sync": "*/leases" } }), error("EIO"));
    plan.fault_site(json!({ "by": "runtime", "before": { "file-open": "*/leases/*" } }), error("EMFILE"));
    plan.fault_site(json!({ "by": "runtime", "before": "pty-read" }), error("EIO"));
    plan.fault_site(json!({ "by": "runtime", "before": "process-read" }), error("EACCES"));
    plan.fault_site(json!({ "by": "runtime", "before": "process-list" }), error("EACCES"));
    plan.fault_site(json!({ "by": "runtime", "before": "signal" }), error("EPERM"));
    plan.fault_site(json!({ "by": "runtime", "before": "process-env" }), error("EIO"));
    plan.fault_site(json!({ "by": "runtime", "before": { "list-dir": "*/leases" } }), error("EIO"));
    plan.victim("p");
}

impl Workload<'_> {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        self.plan.rng().pick(choices).clone()
    }

    fn session(&mut self) -> &'static str {
        self.pick(&self.sessions.clone())
    }

    fn pane(&mut self) -> &'static str {
        self.pick(&self.panes.clone())
    }

    fn with_operation(&mut self, method: &str, mut params: Value) -> Value {
        if self.plan.rng().one_in(4) {
            params["operation"] = self.pick(&["once", "twice"]).into();
            self.operations.push(json!({ method: params }));
        }
        params
    }

    /// A request that is waited for, or that the next steps overlap.
    fn request(&mut self, method: &str, mut params: Value) {
        if self.plan.rng().one_in(2) {
            params["as"] = self.plan.name().into();
            let pause = json!({ "wait": self.pick(&PAUSES[..5]) });
            self.plan.steps([json!({ method: params }), pause]);
        } else {
            self.plan.step(json!({ method: params }));
        }
    }

    fn adoption(&mut self, pane: &str) -> Value {
        let thread = self.pick(&[None, None, None, Some(THREADS[0]), Some(THREADS[0]), Some(THREADS[1])]);
        json!({ "session": self.session(), "pane": pane, "thread": thread })
    }
}

fn adopt(work: &mut Workload) {
    let pane = work.pane();
    let adoption = work.adoption(pane);
    let adoption = work.with_operation("adopt", adoption);
    work.request("adopt", adoption);
}

fn race(work: &mut Workload) {
    let pane = work.pane();
    let mut steps = Vec::new();
    for _ in 0..work.plan.rng().between(2, 3) {
        let mut adoption = work.adoption(pane);
        adoption["as"] = work.plan.name().into();
        steps.push(json!({ "adopt": adoption }));
        if work.plan.rng().one_in(2) {
            steps.push(json!({ "wait": work.pick(&PAUSES[..5]) }));
        }
    }
    steps.push(json!({ "wait": work.pick(&PAUSES) }));
    work.plan.steps(steps);
}

/// Stops one request at an operation of its own, or fails all such, while something else happens
/// to the same session and pane.
fn overtake(work: &mut Workload) {
    let (session, pane, actor) = (work.session(), work.pane(), work.plan.name());
    let mut work =
        Workload { plan: work.plan, sessions: vec![session], panes: vec![pane], operations: Vec::new() };
    let adoption = json!({ "session": session, "pane": pane });
    let paste = json!({ "pane": pane, "text": { "$repeat": "\u{15}", "size": 3000 } });
    let handoff = json!({ "session": session, "to": work.pick(&["native", "terminal"]) });
    let (method, mut params, ops) = work.pick(&[
        ("adopt", adoption.clone(), &["pty-write", "list-dir", "process-read"][..]),
        ("adopt", adoption, &["pty-write", "process-list", "rename"][..]),
        ("type", paste, &["pty-write"][..]),
        ("handoff", handoff, &["signal", "signal", "spawn", "pty-write", "process-list"][..]),
    ]);
    let retry = json!({ method: params });
    params["as"] = actor.as_str().into();
    let mut site = json!({ "actor": actor, "before": work.pick(ops), "nth": work.pick(&[1, 1, 2]) });
    if work.plan.rng().one_in(3) {
        (site["do"], site["times"]) = (json!({ "error": "EPERM" }), "always".into());
        work.plan.steps([json!({ "fault": site }), json!({ method: params }), json!({ "wait": "6s" })]);
        return;
    }
    work.plan.steps([json!({ "hold": site }), json!({ method: params }), json!({ "wait": "350ms" })]);
    if work.plan.rng().one_in(3) {
        work.plan.step(retry);
    } else {
        work.pick(&[
            adopt as Action,
            replace_agent,
            replace_agent,
            replace_agent,
            hand_off,
            close,
            type_keys,
        ])(&mut work);
    }
    work.plan.steps([json!({ "release": actor }), json!({ "wait": "1s" }), json!({ "list-panes": {} })]);
}

/// Replaces a pane's agent just as a request is about to type there.
fn swap_under_keys(work: &mut Workload) {
    let (pane, actor) = (work.pick(&PANES[..2]), work.plan.name());
    let (adoption, toggle) = (work.adoption(pane), json!({ "session": work.session(), "pane": pane }));
    let keys = json!({ "pane": pane, "text": "hello\r" });
    let (method, mut params) = work.pick(&[
        ("adopt", adoption.clone()),
        ("adopt", adoption),
        ("toggle-view", toggle),
        ("type", keys),
    ]);
    params["as"] = actor.as_str().into();
    let hold = json!({ "hold": { "actor": actor, "before": "pty-write" } });
    work.plan.steps([hold, json!({ method: params }), json!({ "wait": "350ms" })]);
    replace_agent(&mut Workload {
        plan: work.plan,
        sessions: work.sessions.clone(),
        panes: vec![pane],
        operations: Vec::new(),
    });
    work.plan.steps([json!({ "release": actor }), json!({ "wait": "1s" })]);
}

fn hand_off(work: &mut Workload) {
    let handoff = json!({ "session": work.session(), "to": work.pick(&["native", "terminal"]) });
    let handoff = work.with_operation("handoff", handoff);
    work.request("handoff", handoff);
}

fn use_native(work: &mut Workload) {
    let session = work.session();
    let (model, effort) = work.pick(&[(None, None), (Some("chosen"), None), (Some("chosen"), Some("low"))]);
    match work.plan.rng().below(6) {
        0 => work.request("prompt", json!({ "session": session, "text": "Hello" })),
        1 => work.request("restore", json!({ "session": session })),
        2 => work.request("stop-session", json!({ "session": session })),
        _ => work.request(
            "open-session",
            json!({ "session": session, "provider": "codex", "model": model, "effort": effort }),
        ),
    }
}

fn type_keys(work: &mut Workload) {
    let long = |size: usize| json!({ "$repeat": "\u{15}", "size": size });
    let texts = [
        json!("draft"),
        json!("hello\r"),
        json!("/status"),
        json!("/quit\r"),
        long(1),
        long(1025),
        long(5000),
    ];
    let keys = json!({ "pane": work.pane(), "text": work.pick(&texts) });
    work.request("type", keys);
}

fn prompt_terminal(work: &mut Workload) {
    let text = match work.plan.rng().one_in(4) {
        true => json!(work.pick(&[" /quit", "!ls", "a\u{1b}b", " ", " Two\r\nlines\té\n"])),
        false => json!({ "$repeat": "x", "size": work.pick(&[5, 1013, 3000]) + work.plan.rng().below(9) }),
    };
    let prompt = json!({ "session": work.session(), "text": text });
    work.request("terminal-prompt", prompt);
}

fn ask(work: &mut Workload) {
    let (session, pane) = (work.session(), work.pane());
    match work.pick(&[
        "list-panes",
        "report-agent",
        "commit-owner",
        "recover-owner",
        "terminal-status",
        "wait-idle",
        "wait-exit",
        "get-owner",
    ]) {
        "list-panes" => work.request("list-panes", json!({})),
        "report-agent" => {
            let state = work.pick(&["working", "done"]);
            work.request("report-agent", json!({ "pane": pane, "state": state }));
        }
        "commit-owner" => {
            work.request("commit-owner", json!({ "session": session, "pane": pane, "thread": THREADS[0], "fence": 1, "token": "stale" }));
        }
        method => work.request(method, json!({ "session": session })),
    }
}

fn close(work: &mut Workload) {
    let session = work.session();
    work.request("close-terminal", json!({ "session": session }));
}

fn open_tab(work: &mut Workload) {
    let (session, pane, view) = (work.session(), work.pane(), work.pick(&["chat", "chat", "terminal"]));
    match work.plan.rng().one_in(2) {
        true => {
            work.panes.push(PANES[2]);
            work.request("launch-tab", json!({ "session": session, "view": view }))
        }
        false => (0..work.plan.rng().between(1, 2))
            .for_each(|_| work.request("toggle-view", json!({ "session": session, "pane": pane }))),
    }
}

fn reload(work: &mut Workload) {
    work.request("reload-panes", json!({}));
}

fn restart(work: &mut Workload) {
    work.plan.step(json!({ "kill": "runtime" }));
    work.pick(&[pause as Action, replace_agent, disturb_ui])(work);
    work.plan.step(json!({ "restart": "runtime" }));
    let session = work.session();
    work.request("recover-owner", json!({ "session": session }));
}

fn replace_agent(work: &mut Workload) {
    let pane = Some(work.pane()).filter(|pane| AGENTS.contains(pane)).unwrap_or("p");
    let mut swap = json!({ "process": pane, "after": work.pick(&["1ms", "1ms", "1s", "10s"]) });
    if work.plan.rng().one_in(2) {
        swap["pid"] = "same".into();
    }
    let step = if work.plan.rng().one_in(4) {
        json!({ "kill": work.pick(&AGENTS) })
    } else {
        json!({ "swap": swap })
    };
    work.plan.step(step);
}

fn misbehave(work: &mut Workload) {
    let cues = [
        json!({ "set": { "hides-thread": true } }),
        json!({ "set": { "swallows-enters": 1 } }),
        json!({ "set": { "keeps-last": 3 } }),
        json!({ "set": {} }),
        json!({ "switch": THREADS[1] }),
    ];
    let (agent, cue) = (work.pick(&AGENTS), work.pick(&cues));
    tell(work.plan, agent, cue);
}

fn disturb_ui(work: &mut Workload) {
    let (pane, other) = (work.pane(), work.pane());
    let method = work.pick(&["ui/open-terminal", "ui/close-terminal", "ui/list-panes", "ui/reveal"]);
    let cues = [
        json!({ "retire-handle": pane }),
        json!({ "save": { "pty": pane, "pane": other } }),
        json!({ "save": { "pty": pane, "pane": pane, "incarnation": work.pick(&[None, Some("earlier")]) } }),
        json!({ "copy-mark": { "from": pane, "to": other } }),
        json!({ "close": pane }),
        json!({ "refuse": [method] }),
        json!({ "refuse": [] }),
    ];
    let cue = work.pick(&cues);
    tell(work.plan, "ui", cue);
}

fn pause(work: &mut Workload) {
    let pause = work.pick(&PAUSES);
    work.plan.step(json!({ "wait": pause }));
}
