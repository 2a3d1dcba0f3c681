//! A request that gives up has waited as long as its setting says, and no longer.

use super::{CAUSE, has_rival};
use crate::invariants::ownership::scene::{SHOWING, Scene};
use crate::invariants::view::{Call, Harm, PANES, Trouble, text};
use std::time::Duration;

/// The setting that the request ran into, with its default.
fn limit_of(scene: &Scene, call: &Call) -> Option<(&'static str, u64)> {
    let (view, message) = (scene.view, text(&call.error["message"]));
    let lasts = |pty: &str| {
        let mut roots = view
            .lives
            .iter()
            .filter(|it| it.pty == Some(pty) && view.parent(it).is_some_and(|parent| parent.pty.is_none()));
        roots.any(|it| it.began < call.ended && call.ended < it.ended && it.signals.is_empty())
    };
    let is_terminal =
        || scene.during(call.session, call.asked, call.ended).all(|it| it.lease.place().is_some());
    let is_unanswered = || {
        view.callbacks
            .iter()
            .any(|it| it.method == "ui/list-panes" && call.spans(it.at) && it.answered > call.ended)
    };
    Some(match call.code() {
        "no-agent-process" if lasts(text(&call.params["pane"])) && !scene.is_ui_odd(call.ended) => {
            ("identity_timeout", 5000)
        }
        "proof-failed" if !message.contains("draft") => ("proof_timeout", 15_000),
        "prompt-unconfirmed" if scene.steady_owner(call.session, call.asked, call.ended).is_some() => {
            ("proof_timeout", 15_000)
        }
        "not-ready" if !message.contains("exited") => ("ready_timeout", 30_000),
        "" if call.result["ready"] == false && lasts(text(&call.result["pane"])) => ("ready_timeout", 30_000),
        "stop-failed" if is_terminal() => ("stop_timeout", 5000),
        "ui-failed" if call.method == "list-panes" && is_unanswered() && !message.contains("refused") => {
            ("ui_timeout", 10_000)
        }
        _ => return None,
    })
}

pub(super) fn judge(scene: &Scene, call: &Call) {
    let Some((key, default_ms)) = limit_of(scene, call) else { return };
    let (view, runtime) = (scene.view, &scene.view.lives[call.runtime]);
    let (limit, took) =
        (runtime.duration("ownership", key, default_ms), view.elapsed(call.asked, call.ended));
    let setting = |key, default_ms| runtime.duration("ownership", key, default_ms);
    let other_waits = match (call.method, call.code()) {
        // A rollback has waits of its own.
        ("handoff", "proof-failed" | "not-ready" | "stop-failed") => None,
        (_, "prompt-unconfirmed") => Some(limit),
        (_, "proof-failed") => Some(setting("identity_timeout", 5000)),
        (_, "no-agent-process")
            if scene.terminals(text(&call.params["pane"]), call.asked, call.ended).next().is_some() =>
        {
            None
        }
        _ => Some(Duration::ZERO),
    };
    let is_late = other_waits.is_some_and(|waits| took > limit + waits + SHOWING);
    // These are what the stop and the UI's answer wait for.
    let is_awaited = |it: &Trouble| match key {
        "stop_timeout" => it.harm == Harm::Error && it.operation == "signal",
        "ui_timeout" => it.is_freeze_in(PANES),
        _ => false,
    };
    let is_excused = || {
        let mut troubles = view.troubles(PANES, "", call.asked, call.ended);
        troubles.any(|it| it.harm != Harm::Death && !is_awaited(it))
            || (is_late
                && (has_rival(scene, call)
                    || scene
                        .during(call.session, call.asked, call.ended)
                        .any(|it| it.lease.handoff.is_some())))
    };
    view.judge(CAUSE, call.ended, took >= limit && !is_late, is_excused, || {
        format!("{call} gave up after {took:?}, and `{key}` is {limit:?}")
    });
}
