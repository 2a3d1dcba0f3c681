//! Adoptions, and what gets in their way.

use super::handoffs::{close, hand_off};
use super::terminals::type_keys;
use super::upsets::replace_agent;
use super::{Action, PANES, PAUSES, SESSIONS, THREADS, Workload};
use serde_json::{Value, json};

pub(super) fn own(work: &mut Workload) {
    work.plan.step(json!({ "adopt": { "session": SESSIONS[0], "pane": PANES[0] } }));
}

pub(super) fn adopt(work: &mut Workload) {
    let pane = work.pane();
    let adoption = work.adoption(pane);
    let adoption = work.with_operation("adopt", adoption);
    work.request("adopt", adoption);
}

pub(super) fn race(work: &mut Workload) {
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
pub(super) fn overtake(work: &mut Workload) {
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
            commit_unreserved,
        ])(&mut work);
    }
    work.plan.steps([json!({ "release": actor }), json!({ "wait": "1s" }), json!({ "list-panes": {} })]);
}

/// Replaces a pane's agent just as a request is about to type there.
pub(super) fn swap_under_keys(work: &mut Workload) {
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

/// A second session adopts a pane on the first one's thread, while that is between owners.
pub(super) fn contest_thread(work: &mut Workload) {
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

pub(super) fn adopt_wrongly(work: &mut Workload) {
    let (session, pane) = (work.plan.name(), work.pane());
    let adopt = |thread: &str| json!({ "adopt": { "session": session, "pane": pane, "thread": thread } });
    let steps = work.pick(&[
        vec![adopt("../other")],
        vec![adopt(&THREADS[0].replace('a', "z"))],
        vec![json!({ "open-session": { "session": session } }), adopt(THREADS[0])],
    ]);
    work.plan.steps(steps);
}

pub(super) fn open_tab(work: &mut Workload) {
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

pub(super) fn commit_unreserved(work: &mut Workload) {
    let fence = work.pick(&[1, 1, 2, 3]);
    let commit = json!({ "session": work.session(), "pane": work.pane(), "thread": THREADS[0], "fence": fence, "token": "stale" });
    work.request("commit-owner", commit);
}

/// A session in an account and a workspace of its own keeps both from one owner to the next.
pub(super) fn own_elsewhere(work: &mut Workload) {
    let name = work.plan.name();
    let thread = work.new_thread();
    let (account, workspace) = (format!("accounts/{name}"), format!("desks/{name}"));
    let pane = json!({ "thread": thread, "workspace": workspace, "env": { "CODEX_HOME": format!("${{root}}/{account}") } });
    let adoption = json!({ "session": name, "pane": name, "thread": work.pick(&[None, Some(&thread)]), "account": format!("{account}/"), "workspace": workspace });
    let hand_to = |to: &str| json!({ "handoff": { "session": name, "to": to } });
    let mut steps = vec![
        json!({ "files": { format!("{workspace}/notes"): "" } }),
        json!({ "panes": { &name: pane } }),
        json!({ "adopt": adoption }),
    ];
    steps.extend(work.pick(&[
        vec![hand_to("native"), hand_to("terminal")],
        vec![json!({ "kill": name }), hand_to("terminal")],
        vec![
            json!({ "swap": { "process": name, "after": "1ms" } }),
            json!({ "adopt": { "session": name, "pane": name } }),
        ],
        vec![json!({ "launch-tab": { "session": work.sessions[0], "workspace": workspace } })],
    ]));
    steps.extend([json!({ "list-panes": {} }), json!({ "close-terminal": { "session": name } })]);
    work.plan.steps(steps);
}

/// A second Codex runs in the background of the pane.
pub(super) fn adopt_beside_another(work: &mut Workload) {
    let name = work.plan.name();
    work.plan.steps([
        json!({ "panes": { &name: {} } }),
        json!({ "tell": { "to": "sh", "run": ["codex"], "background": true } }),
        json!({ "adopt": { "session": name, "pane": name } }),
        json!({ "tell": { "to": "ui", "retire-handle": name } }),
        json!({ "close-terminal": { "session": name } }),
    ]);
}

/// The pane has no Codex, or its thread is not in the account that is named. Giving the reservation back may fail too.
pub(super) fn fail_adoption(work: &mut Workload) {
    let name = work.plan.name();
    let (pane, mut adoption) = work.pick(&[
        (json!({ "runs": "shell" }), json!({})),
        (json!({ "thread": THREADS[1] }), json!({ "thread": THREADS[1], "account": "accounts/empty" })),
    ]);
    (adoption["session"], adoption["pane"]) = (json!(name), json!(name));
    let second_write = json!({ "by": "runtime", "before": { "rename": format!("*/leases/{name}.json") }, "nth": 2, "do": { "error": "ENOSPC" } });
    let fault = work.plan.rng().one_in(2).then(|| json!({ "fault": second_write }));
    work.plan.steps(fault.into_iter().chain([
        json!({ "panes": { &name: pane } }),
        json!({ "adopt": adoption }),
        json!({ "type": { "pane": name, "text": "\u{15}" } }),
        json!({ "terminal-status": { "session": name } }),
    ]));
}

/// A pane that nobody owns has its Codex replaced after the adoption has looked at it.
pub(super) fn swap_under_proof(work: &mut Workload) {
    let (name, actor) = (work.plan.name(), work.plan.name());
    let mut swap = json!({ "process": name, "after": "1ms" });
    if work.plan.rng().one_in(2) {
        swap["pid"] = "same".into();
    }
    work.plan.steps([
        json!({ "panes": { &name: {} } }),
        json!({ "adopt": { "as": actor, "session": name, "pane": name } }),
        json!({ "wait": "50ms" }),
        json!({ "swap": swap }),
        json!({ "wait": "2s" }),
    ]);
}

/// An adoption stalls between two of its stages, and a later one finishes before it goes on.
pub(super) fn outrun_adoption(work: &mut Workload) {
    let (name, actor) = (work.plan.name(), work.plan.name());
    let stage = work.pick(&["process-read", "process-read", "process-read", "process-list", "list-dir"]);
    work.plan.steps([
        json!({ "panes": { &name: {} } }),
        json!({ "hold": { "actor": actor, "before": stage } }),
        json!({ "adopt": { "as": actor, "session": name, "pane": name } }),
        json!("settle"),
        json!({ "adopt": { "session": name, "pane": name } }),
        json!({ "release": actor }),
        json!({ "wait": "250ms" }),
        json!({ "list-panes": {} }),
    ]);
}

/// The last step of an adoption comes for a session that has never had a lease.
pub(super) fn commit_unknown(work: &mut Workload) {
    let commit = json!({ "session": work.plan.name(), "pane": PANES[0], "thread": THREADS[0], "fence": 1, "token": "stale" });
    work.plan.step(json!({ "commit-owner": commit }));
}

/// A tab's Codex is ready just before or just after the runtime stops waiting.
pub(super) fn open_slow_tab(work: &mut Workload) {
    let script = |tui: Value| json!({ "scripts": { "codex": { "tui": tui } } });
    let (session, loads_for) = (work.plan.name(), work.pick(&["800ms", "1200ms", "4200ms"]));
    work.plan.steps([
        script(json!({ "loads-for": loads_for })),
        json!({ "launch-tab": { "session": session, "view": "chat" } }),
        script(json!({})),
    ]);
}

/// The clock passes a lease's expiry, and somebody else asks for the session before the next renewal.
pub(super) fn contest_expired(work: &mut Workload) {
    let request = work.pick(&[
        json!({ "open-session": { "session": SESSIONS[0], "provider": "codex" } }),
        json!({ "adopt": { "session": SESSIONS[0], "pane": PANES[1] } }),
    ]);
    work.plan.steps([json!({ "clock": { "step": "1m" } }), request]);
}

/// An adoption begins between two pieces of the user's long paste.
pub(super) fn adopt_during_paste(work: &mut Workload) {
    let (name, paste, adoption) = (work.plan.name(), work.plan.name(), work.plan.name());
    work.plan.steps([
        json!({ "panes": { &name: {} } }),
        json!({ "hold": { "actor": paste, "before": "pty-write", "nth": 2 } }),
        json!({ "type": { "as": paste, "pane": name, "text": { "$repeat": "\u{15}", "size": 3000 } } }),
        json!({ "wait": "1ms" }),
        json!({ "adopt": { "as": adoption, "session": name, "pane": name } }),
        json!({ "wait": "50ms" }),
        json!({ "release": paste }),
        json!({ "wait": "1s" }),
    ]);
}
