//! Changes from one kind of owner to the other, and their operation ids.

use super::{PANES, Workload};
use serde_json::{Value, json};

pub(super) fn hand_off(work: &mut Workload) {
    let handoff = json!({ "session": work.session(), "to": work.pick(&["native", "terminal"]) });
    let handoff = work.with_operation("handoff", handoff);
    work.request("handoff", handoff);
}

pub(super) fn use_native(work: &mut Workload) {
    let session = work.session();
    let (model, effort) = work.pick(&[
        (None, None),
        (Some("chosen"), None),
        (None, Some("low")),
        (Some("chosen"), Some("low")),
    ]);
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

/// Gives a session one owner after another, and perhaps kills the last.
pub(super) fn hand_back_and_forth(work: &mut Workload) {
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
pub(super) fn fail_launch(work: &mut Workload) {
    let (session, quirks) =
        (work.session(), work.pick(&[json!({ "hides-thread": true }), json!({ "loads-for": "8s" })]));
    let script = |tui: Value| json!({ "scripts": { "codex": { "tui": tui } } });
    work.plan.steps([json!({ "handoff": { "session": session, "to": "native" } }), script(quirks)]);
    work.request("handoff", json!({ "session": session, "to": "terminal" }));
    work.plan.steps([json!({ "wait": "5s" }), script(json!({}))]);
}

/// A launch fails, and perhaps so does the write that gives its reservation back. The user tries again.
pub(super) fn fail_native_launch(work: &mut Workload) {
    let open = json!({ "open-session": { "session": work.plan.name(), "provider": "codex" } });
    let fault = |before: Value, nth: usize| json!({ "fault": { "by": "runtime", "before": before, "nth": nth, "do": { "error": "EIO" } } });
    let mut steps = vec![fault(json!({ "spawn": "codex" }), 1)];
    steps.extend(work.plan.rng().one_in(2).then(|| fault(json!({ "rename": "*/leases/*" }), 2)));
    work.plan.steps(steps.into_iter().chain([open.clone(), json!({ "wait": "1s" }), open]));
}

/// An owner that is to be replaced takes no notice of TERM, or can be sent no signal at all.
pub(super) fn keep_owner(work: &mut Workload) {
    let (session, pane, mut steps) = work.owner();
    let unsignalled = json!({ "fault": { "by": "runtime", "before": "signal", "times": work.pick(&[1, 2, 3, 4]), "do": { "error": "EPERM" } } });
    let obstacle = work.pick(&[json!({ "freeze": pane }), unsignalled.clone(), unsignalled]);
    let handoff = json!({ "handoff": { "session": session, "to": "native" } });
    let request = work.pick(&[handoff.clone(), handoff, json!({ "close-terminal": { "session": session } })]);
    steps.extend([obstacle, request, json!({ "wait": "1s" }), json!({ "thaw": pane })]);
    work.plan.steps(steps);
}

/// A conversation that has had no turn is only in its process.
pub(super) fn hand_off_unsaved(work: &mut Workload) {
    let name = work.plan.name();
    work.plan.steps([
        json!({ "panes": { &name: {} } }),
        json!({ "adopt": { "session": name, "pane": name } }),
        json!({ "handoff": { "session": name, "to": "native" } }),
    ]);
}

pub(super) fn queue_across_handoff(work: &mut Workload) {
    let session = work.session();
    let prompt = json!({ "prompt": { "session": session, "text": "Hello", "during_turn": "wait" } });
    work.plan.steps([json!({ "handoff": { "session": session, "to": "native" } }), prompt.clone(), prompt]);
    work.request("handoff", json!({ "session": session, "to": "terminal" }));
}

pub(super) fn repeat_operation(work: &mut Workload) {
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

pub(super) fn close(work: &mut Workload) {
    let session = work.session();
    work.request("close-terminal", json!({ "session": session }));
}

/// The session's own model or effort goes with it to a terminal.
pub(super) fn resume_with_options(work: &mut Workload) {
    let session = work.plan.name();
    let (model, effort) =
        work.pick(&[(Some("chosen"), None), (None, Some("low")), (Some("chosen"), Some("low"))]);
    let look = work.pick(&["terminal-status", "wait-exit", "close-terminal"]);
    work.plan.steps([
        json!({ "open-session": { "session": session, "provider": "codex", "model": model, "effort": effort } }),
        json!({ look: { "session": session } }),
        json!({ "handoff": { "session": session, "to": "terminal" } }),
        json!({ "list-panes": {} }),
        json!({ "close-terminal": { "session": session } }),
    ]);
}

/// An operation is sent again while it runs, or another handoff is.
pub(super) fn overlap_operation(work: &mut Workload) {
    let (session, operation) = (work.session(), work.plan.name());
    let again = json!({ "handoff": { "session": session, "to": "terminal", "operation": operation } });
    let mut first = again.clone();
    first["handoff"]["as"] = work.plan.name().into();
    let other = json!({ "handoff": { "session": session, "to": "native", "operation": work.pick(&[None, Some(&operation)]) } });
    let second = work.pick(&[again.clone(), again.clone(), other]);
    work.plan.steps([
        json!({ "handoff": { "session": session, "to": "native" } }),
        first,
        json!({ "wait": "50ms" }),
        second,
        json!({ "wait": "1s" }),
    ]);
    work.operations.push(again);
}

/// More operations than a lease has room for, and then the id of one that has just left it.
pub(super) fn outgrow_outcomes(work: &mut Workload) {
    let name = work.plan.name();
    let handoff = |to: &str, number: &str| json!({ "handoff": { "session": name, "to": to, "operation": format!("op-{number}") } });
    // A thread with no turn cannot be handed off, and a refusal is the smallest outcome.
    work.plan.steps([
        json!({ "panes": { &name: {} } }),
        json!({ "adopt": { "session": name, "pane": name } }),
        json!({ "repeat": { "times": 65, "var": "round", "steps": [handoff("native", "${round}")] } }),
        json!({ "restart": "runtime" }),
        json!({ "recover-owner": { "session": name } }),
        handoff("terminal", "1"),
        handoff("terminal", "2"),
    ]);
}

/// The UI answers too late: a terminal that was asked for may still come.
pub(super) fn silence_ui(work: &mut Workload) {
    let (session, actor, lister) = (work.session(), work.plan.name(), work.plan.name());
    let pause = work.pick(&["11s", "35s"]);
    work.plan.steps([
        json!({ "handoff": { "session": session, "to": "native" } }),
        json!({ "freeze": "ui" }),
        json!({ "handoff": { "as": actor, "session": session, "to": "terminal" } }),
        json!({ "list-panes": { "as": lister } }),
        json!({ "wait": pause }),
        json!({ "thaw": "ui" }),
        json!({ "wait": "1s" }),
    ]);
}

/// A terminal that failed its proof can be neither stopped nor closed, until the user sees to it.
pub(super) fn abandon_launch(work: &mut Workload) {
    let (session, actor) = (work.session(), work.plan.name());
    let script = |hides: bool| json!({ "scripts": { "codex": { "tui": { "hides-thread": hides } } } });
    let refuse = |methods: Value| json!({ "tell": { "to": "ui", "refuse": methods } });
    work.plan.steps([
        json!({ "handoff": { "session": session, "to": "native" } }),
        script(true),
        refuse(json!(["ui/close-terminal"])),
        json!({ "handoff": { "as": actor, "session": session, "to": "terminal" } }),
        json!({ "wait": "1s" }),
        json!({ "fault": { "actor": actor, "before": "signal", "times": 2, "do": { "error": "EPERM" } } }),
        json!({ "wait": "11s" }),
        script(false),
        refuse(json!([])),
        json!({ "close-terminal": { "session": session } }),
    ]);
}
