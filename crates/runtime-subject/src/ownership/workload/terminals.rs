//! Keys, prompts and questions to a terminal owner.

use super::adoptions::{adopt, commit_unreserved};
use super::{AGENTS, Action, PANES, PAUSES, SESSIONS, THREADS, Workload};
use crate::steps::tell;
use serde_json::json;

pub(super) fn type_keys(work: &mut Workload) {
    if work.plan.rng().one_in(6) {
        return reach_input_limit(work);
    }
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

pub(super) fn prompt_terminal(work: &mut Workload) {
    let text = match work.plan.rng().one_in(4) {
        true => json!(work.pick(&[" /quit", "!ls", "a\u{1b}b", " ", " Two\r\nlines\té\n"])),
        false => json!({ "$repeat": "x", "size": work.pick(&[5, 1013, 3000]) + work.plan.rng().below(9) }),
    };
    let prompt = json!({ "session": work.session(), "text": text });
    work.request("terminal-prompt", prompt);
}

pub(super) fn ask(work: &mut Workload) {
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
        "commit-owner" => commit_unreserved(work),
        method => work.request(method, json!({ "session": session })),
    }
}

/// Codex takes only the end of a long paste.
pub(super) fn cut_prompt(work: &mut Workload) {
    let prompt = json!({ "session": work.session(), "text": { "$repeat": "xy", "size": 3000 } });
    // The same text in the rollout from before confirms nothing.
    if work.plan.rng().one_in(2) {
        work.plan.step(json!({ "terminal-prompt": prompt }));
    }
    tell(work.plan, PANES[0], json!({ "set": { "keeps-last": 1000 } }));
    work.request("terminal-prompt", prompt);
}

/// The user moves to another conversation in the pane, and then prompts the session.
pub(super) fn change_thread(work: &mut Workload) {
    let pane = Some(work.pane()).filter(|pane| AGENTS.contains(pane)).unwrap_or("codex");
    tell(work.plan, pane, json!({ "switch": THREADS[1] }));
    if work.plan.rng().one_in(3) {
        work.plan.step(json!({ "report-agent": { "pane": PANES[0], "thread": THREADS[1] } }));
    }
    prompt_terminal(work);
}

/// Starts a turn in a terminal, and asks about it while it runs or after.
pub(super) fn watch_turn(work: &mut Workload) {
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
pub(super) fn exit_under_prompt(work: &mut Workload) {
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

/// The user leaves text on the input line, where the runtime is about to type.
pub(super) fn leave_draft(work: &mut Workload) {
    let pane = work.pane();
    work.plan.step(json!({ "type": { "pane": pane, "text": "draft" } }));
    work.pick(&[adopt as Action, prompt_terminal])(work);
    work.plan.step(json!({ "type": { "pane": pane, "text": "\u{15}" } }));
}

/// A text of the largest size, or one byte more. No pane takes it, since that would be slow.
fn reach_input_limit(work: &mut Workload) {
    let text = json!({ "$repeat": "x", "size": (1 << 20) + work.plan.rng().below(2) });
    let step = match work.plan.rng().one_in(2) {
        true => json!({ "type": { "pane": "nowhere", "text": text } }),
        false => json!({ "terminal-prompt": { "session": "nobody", "text": text } }),
    };
    work.plan.step(step);
}

/// An agent's report holds until its next one of a state, and not beyond its own life.
pub(super) fn report_state(work: &mut Workload) {
    let (session, pane) = (SESSIONS[0], PANES[0]);
    let report = |state: Option<&str>| json!({ "report-agent": { "pane": pane, "state": state } });
    let method = work.pick(&["terminal-status", "wait-idle"]);
    let look = json!({ method: { "session": session } });
    let mut steps = vec![report(Some("working"))];
    steps.extend(work.pick(&[
        vec![report(None)],
        vec![look.clone(), report(Some("done"))],
        vec![
            json!({ "swap": { "process": pane, "after": "1s" } }),
            json!({ "adopt": { "session": session, "pane": pane } }),
            json!({ "wait": "1500ms" }),
        ],
    ]));
    steps.push(look);
    work.plan.steps(steps);
}

pub(super) fn prompt_twice(work: &mut Workload) {
    let (session, actor, pause) = (work.session(), work.plan.name(), work.pick(&PAUSES[..5]));
    let text = format!("Prompt {}", actor.replace('-', " "));
    work.plan.steps([
        json!({ "terminal-prompt": { "as": actor, "session": session, "text": format!("{text} first") } }),
        json!({ "wait": pause }),
        json!({ "terminal-prompt": { "session": session, "text": format!("{text} second") } }),
    ]);
}

/// Codex goes on in a new rollout.
pub(super) fn backtrack(work: &mut Workload) {
    tell(work.plan, PANES[0], json!({ "backtrack": true }));
    watch_turn(work);
}

/// A session is asked about the terminal that it last had.
pub(super) fn use_exited(work: &mut Workload) {
    let session = work.session();
    let look = work.pick(&["terminal-status", "wait-idle", "wait-exit"]);
    let next = work.pick(&[
        json!({ "close-terminal": { "session": session } }),
        json!({ "handoff": { "session": session, "to": "terminal" } }),
        json!({ "type": { "pane": PANES[0], "text": "\u{15}" } }),
    ]);
    work.plan.steps([
        json!({ "kill": PANES[0] }),
        json!({ look: { "session": session } }),
        next,
        json!({ "list-panes": {} }),
    ]);
}

/// Codex reads nothing for a while, and the pane may change hands before the rest of the keys fit.
pub(super) fn fill_pty(work: &mut Workload) {
    let (session, pane, actor) = (SESSIONS[0], PANES[0], work.plan.name());
    let keys = |size: usize| json!({ "pane": pane, "text": { "$repeat": "\u{15}", "size": size } });
    let mut long = keys(6000);
    long["as"] = actor.into();
    let mut steps = vec![
        json!({ "freeze": pane }),
        json!({ "type": keys(100) }),
        json!({ "type": long }),
        json!({ "wait": "50ms" }),
    ];
    let adopt = json!({ "adopt": { "as": work.plan.name(), "session": session, "pane": pane } });
    let handoff = json!({ "handoff": { "as": work.plan.name(), "session": session, "to": "native" } });
    steps.extend(work.pick(&[None, Some(json!({ "reload-panes": {} })), Some(adopt), Some(handoff)]));
    steps.extend([json!({ "wait": "50ms" }), json!({ "thaw": pane }), json!({ "wait": "1s" })]);
    work.plan.steps(steps);
}
