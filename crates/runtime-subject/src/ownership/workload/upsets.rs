//! Restarts, reloads, and terminals or a UI that misbehave.

use super::{AGENTS, Action, PANES, PAUSES, SESSIONS, THREADS, Workload};
use crate::steps::{crash_at_a_write, tell};
use serde_json::{Value, json};

/// The runtime dies between two stages of a change of owner, and the next one finds what is left.
pub(super) fn crash_midway(work: &mut Workload) {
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

/// The process table cannot be read at a renewal, or at a restart.
pub(super) fn blind_probe(work: &mut Workload) {
    let operations =
        work.pick(&[json!("process-read"), json!(["process-read", "process-env", "process-list"])]);
    let mut steps = vec![
        json!({ "fault": { "by": "runtime", "before": operations, "times": work.pick(&[1, 3, 9]), "do": { "error": "EACCES" } } }),
    ];
    steps.extend(work.plan.rng().one_in(2).then(|| json!({ "restart": "runtime" })));
    steps.push(json!({ "wait": "11s" }));
    work.plan.steps(steps);
}

/// The UI is not ready for the first recovery after a restart.
pub(super) fn recover_late(work: &mut Workload) {
    let refuse = |methods: Value| json!({ "tell": { "to": "ui", "refuse": methods } });
    let (session, pane, mut steps) = work.owner();
    let recover = json!({ "recover-owner": { "session": session } });
    let handoff =
        json!({ "handoff": { "session": session, "to": "terminal", "operation": work.plan.name() } });
    let restart = json!({ "restart": "runtime" });
    let save = |saved: &str, incarnation: Option<&str>| json!({ "tell": { "to": "ui", "save": { "pty": pane, "pane": saved, "incarnation": incarnation } } });
    let (before, after) = work.pick(&[
        (refuse(json!(["ui/list-panes"])), refuse(json!([]))),
        (save(PANES[1], None), save(&pane, None)),
        (save(&pane, Some("earlier")), save(&pane, None)),
    ]);
    steps.extend([before, restart, recover.clone(), handoff.clone(), after, recover, handoff]);
    work.plan.steps(steps);
}

pub(super) fn reload(work: &mut Workload) {
    work.request("reload-panes", json!({}));
}

pub(super) fn restart(work: &mut Workload) {
    work.plan.step(json!({ "kill": "runtime" }));
    work.pick(&[pause as Action, replace_agent, disturb_ui])(work);
    work.plan.step(json!({ "restart": "runtime" }));
    let session = work.session();
    work.request("recover-owner", json!({ "session": session }));
}

pub(super) fn replace_agent(work: &mut Workload) {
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

pub(super) fn misbehave(work: &mut Workload) {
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

pub(super) fn disturb_ui(work: &mut Workload) {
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

pub(super) fn pause(work: &mut Workload) {
    let pause = work.pick(&PAUSES);
    work.plan.step(json!({ "wait": pause }));
}

/// The runtime dies and leaves a native owner, or a terminal that it had yet to prove.
pub(super) fn outlive_runtime(work: &mut Workload) {
    let (session, actor) = (work.session(), work.plan.name());
    let hand_to = |to: &str| json!({ "handoff": { "session": session, "to": to } });
    let mut steps = work.pick(&[
        vec![json!({ "scripts": { "codex": { "ignores": ["end-of-input"] } } }), hand_to("native")],
        vec![
            hand_to("native"),
            json!({ "handoff": { "as": actor, "session": session, "to": "terminal" } }),
            json!({ "wait": "150ms" }),
        ],
    ]);
    steps.extend([
        json!({ "restart": "runtime" }),
        json!({ "wait": "3s" }),
        json!({ "recover-owner": { "session": session } }),
        json!({ "list-panes": {} }),
    ]);
    work.plan.steps(steps);
}

/// A reload shuts the pane, and a recovery opens it again.
pub(super) fn reload_then_use(work: &mut Workload) {
    let keys = json!({ "type": { "pane": work.pane(), "text": "\u{15}" } });
    let recover = json!({ "recover-owner": { "session": work.session() } });
    let forget = work.pick(&[json!({ "reload-panes": {} }), json!({ "restart": "runtime" })]);
    work.plan.steps([forget, keys.clone(), recover, keys, json!({ "list-panes": {} })]);
}

/// The next runtime cannot read the lease.
pub(super) fn spoil_lease(work: &mut Workload) {
    let (session, pane) = (SESSIONS[0], PANES[0]);
    work.plan.steps([
        json!({ "kill": "runtime" }),
        json!({ "write": { "file": format!("runtime/store/leases/{session}.json"), "text": "{ torn" } }),
        json!({ "restart": "runtime" }),
        json!({ "type": { "pane": pane, "text": "\u{15}" } }),
        json!({ "get-owner": { "session": session } }),
        json!({ "adopt": { "session": session, "pane": pane, "operation": "unreadable" } }),
        json!({ "open-session": { "session": session, "provider": "codex" } }),
    ]);
}

/// Another Codex gets the owner's pid while no runtime watches.
pub(super) fn reuse_pid(work: &mut Workload) {
    let (session, pane, mut steps) = work.owner();
    let swap = json!({ "process": pane, "pid": "same", "after": work.pick(&["1ms", "1s", "10s"]) });
    steps.extend([
        json!({ "kill": "runtime" }),
        json!({ "swap": swap }),
        json!({ "restart": "runtime" }),
        json!({ "recover-owner": { "session": session } }),
    ]);
    work.plan.steps(steps);
}

/// An owner with no rollout is proved again, and may have moved to another thread.
pub(super) fn recover_unsaved(work: &mut Workload) {
    let name = work.plan.name();
    let mut steps =
        vec![json!({ "panes": { &name: {} } }), json!({ "adopt": { "session": name, "pane": name } })];
    steps.extend(work.plan.rng().one_in(2).then(|| json!({ "tell": { "to": name, "switch": THREADS[0] } })));
    steps.extend([
        json!({ "recover-owner": { "session": name } }),
        json!({ "list-panes": {} }),
        json!({ "kill": name }),
    ]);
    work.plan.steps(steps);
}
