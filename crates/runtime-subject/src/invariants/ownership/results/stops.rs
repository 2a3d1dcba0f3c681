//! How an owner is stopped, and what takes its place.

use super::{HANDOFF, SIGNAL};
use crate::invariants::ownership::causes::has_rival;
use crate::invariants::ownership::observed::{Lease, SPAWN_TOKEN, Status};
use crate::invariants::ownership::scene::{SHOWING, Scene, Version};
use crate::invariants::view::{Call, Harm, Life, PANES, items};
use serde_json::Value;
use sessim_world::process::Signal;
use std::time::Duration;

pub(super) fn judge_handoff(scene: &Scene, call: &Call) {
    let (view, session) = (scene.view, call.session);
    let Some(before) = scene.lease_at(session, call.asked).filter(|it| it.status == Status::Live) else {
        return;
    };
    let Some(after) = scene.lease_at(session, call.ended) else { return };
    let mut launches = scene
        .during(session, call.asked, call.ended)
        .filter(|it| it.actor == Some(call.id) && it.lease.status == Status::Reserved);
    let kind = |it: &Version| it.lease.owner.as_ref().map(|owner| owner.kind.clone());
    if let Some((first, last)) =
        launches.next().zip(launches.last()).filter(|(first, last)| first.lease.token != last.lease.token)
    {
        view.require(HANDOFF, last.from, kind(first) != kind(last), || {
            format!("{call} failed, and tried the new kind of owner again in place of the old")
        });
    }
    let asked_ui = |method: &'static str| {
        view.callbacks.iter().filter(move |it| it.method == method && call.spans(it.at))
    };
    let is_replaced = after.token != before.token || after.status != Status::Live;
    let is_alive = scene.owner(before, call.asked).is_some_and(|owner| owner.ended > call.ended);
    let has_tab = before.place().is_some_and(|place| {
        let listing = asked_ui("ui/list-panes").next_back();
        let is_listed =
            listing.is_none_or(|it| items(&it.result["panes"]).iter().any(|pane| pane["pty"] == *place.pty));
        is_listed && asked_ui("ui/close-terminal").next().is_none()
    });
    let tries = || {
        scene
            .during(session, call.asked, call.ended)
            .filter(|it| it.from > call.asked && it.lease.status == Status::Reserved)
            .map(|it| &it.lease.token)
            .collect::<std::collections::BTreeSet<_>>()
            .len()
    };
    let is_only_copy = scene.owner(before, call.asked).is_some_and(|owner| {
        owner.label.runs("codex") && owner.signals.iter().any(|it| it.by.runs("runtime") && call.spans(it.at))
    }) && before
        .thread()
        .is_some_and(|thread| !scene.may_have_rollout(thread, call.ended));
    let is_revealed =
        after.place().is_none_or(|place| asked_ui("ui/reveal").any(|it| it.params["tab"] == *place.tab));
    let complaint = match call.method {
        "close-terminal" if call.is_ok() && (is_alive || !is_replaced) => {
            Some("succeeded, and the owner still holds the lease")
        }
        _ if !is_replaced => None,
        // It had nothing to do, and the owner has ended by itself since.
        "handoff" if call.result["token"] == *before.token => None,
        "handoff" if is_only_copy => Some("stopped an owner whose thread has no rollout to resume"),
        _ if has_tab && (call.is_ok() || call.method == "handoff") => Some("left the old owner's tab open"),
        "close-terminal" => None,
        _ if call.is_ok() && !is_revealed => Some("never revealed the new owner's tab"),
        _ if call.is_ok()
            && after.place().is_none()
            && asked_ui("ui/focus-chat").all(|it| it.params["session"] != session) =>
        {
            Some("never focused the chat")
        }
        _ if !call.is_ok() && tries() == 1 && after.status == Status::Released => {
            Some("failed, and no owner of the old kind was started")
        }
        _ if call.is_ok() => misled_ui(scene, call, after),
        _ => None,
    };
    view.judge(
        HANDOFF,
        call.ended,
        complaint.is_none(),
        || {
            scene.is_hindered(call.asked, call.ended)
                || scene.is_ui_odd(call.ended)
                || has_rival(scene, call)
                || scene.is_checking(call)
        },
        || format!("{call} {}", complaint.unwrap_or_default()),
    );
}

pub(super) fn judge_signals(scene: &Scene, terminal: &Life) {
    let view = scene.view;
    let mut signals = terminal.signals.iter().filter(|it| it.by.runs("runtime"));
    let Some(first) = signals.next() else { return };
    let is_wanted = scene.all_during(first.at, first.at).any(|it| {
        let is_its = it.lease.process() == Some(terminal.label.id)
            || terminal.env.get(SPAWN_TOKEN) == Some(&it.lease.token);
        let is_closed = view.calls.iter().any(|call| {
            call.method == "close-terminal" && call.session == it.lease.session && call.spans(first.at)
        });
        is_its
            && (it.lease.handoff.is_some()
                || is_closed
                || (it.lease.status == Status::Reserved && !it.lease.is_adopted()))
    });
    let grace = view
        .runtime_at(first.at)
        .map_or(Duration::ZERO, |runtime| runtime.duration("ownership", "kill_after", 2000));
    let due = view.after(first.at, grace + SHOWING / 2);
    let is_kill_missing = terminal.ended > due
        && !terminal.signals.iter().any(|it| it.signal == Signal::Kill && it.at < due)
        && view.runtime_at(first.at).is_some_and(|it| it.duration("ownership", "stop_timeout", 5000) > grace);
    view.judge(
        SIGNAL,
        first.at,
        !is_kill_missing,
        || {
            view.troubles(PANES, "", view.instant(first.at).saturating_sub(1), due)
                .any(|it| !it.is_freeze_in(PANES))
        },
        || {
            format!(
                "the Codex on pty {} outlived TERM, and got no KILL after {grace:?}",
                terminal.pty.unwrap_or_default()
            )
        },
    );
    let is_gentle = first.signal == Signal::Term
        && signals
            .find(|it| it.signal == Signal::Kill)
            .is_none_or(|kill| view.elapsed(first.at, kill.at) >= grace);
    view.judge(
        SIGNAL,
        first.at,
        is_wanted && is_gentle,
        || {
            // A TERM that failed left no signal, and the KILL after it may have been held up.
            let since = view.held_since(PANES, "", first.at, first.at);
            view.has_harm(&[Harm::Error, Harm::Forgery], PANES, "", view.before(since, grace * 2), first.at)
        },
        || {
            format!(
                "the runtime sent {} to the Codex on pty {}, {}",
                first.signal.name(),
                terminal.pty.unwrap_or_default(),
                if is_wanted { "with no time to end by itself" } else { "and nobody had asked for that" }
            )
        },
    );
}

/// What a handoff that succeeded should not have asked of the UI.
fn misled_ui(scene: &Scene, call: &Call, after: &Lease) -> Option<&'static str> {
    let live = scene
        .during(call.session, call.asked, call.ended)
        .find(|it| it.lease.token == after.token && it.lease.status == Status::Live)?;
    let is_old = |handle: &Value| {
        let mut panes = scene.view.callbacks.iter().flat_map(|it| items(&it.result["panes"]));
        panes.any(|it| {
            it["handle"] == *handle && it["incarnation"] == after.record["last_pane"]["incarnation"]
        })
    };
    scene.view.callbacks.iter().filter(|it| call.spans(it.at)).find_map(|it| match it.method {
        "ui/close-terminal" if it.at < live.from && is_old(&it.params["handle"]) => {
            Some("closed the old tab before the new owner was proved")
        }
        "ui/focus-chat" if it.params["session"] != call.session => None,
        "ui/focus-chat" if after.place().is_some() => Some("focused the chat of a terminal owner"),
        "ui/focus-chat" if it.params["workspace"] != after.record["home"]["workspace"] => {
            Some("focused the chat in another workspace")
        }
        _ => None,
    })
}

pub(super) fn judge_close(scene: &Scene, call: &Call) {
    let (view, from, to) = (scene.view, call.asked, call.ended);
    let Some(lease) = scene.lease_at(call.session, from).filter(|_| call.is_ok()) else { return };
    let is_closable =
        |it: &Version| it.lease.has_had_terminal() || it.lease.stage.as_deref() == Some("manual-recovery");
    let asked = |method: &'static str| {
        view.callbacks.iter().filter(move |it| it.method == method && call.spans(it.at))
    };
    let last = &lease.record["last_pane"];
    let is_last_listed = asked("ui/list-panes")
        .flat_map(|it| items(&it.result["panes"]))
        .any(|pane| pane["incarnation"] == last["incarnation"]);
    let is_taken = || {
        let mut others = scene.all_during(from, to).filter(|it| it.lease.session != call.session);
        others.any(|it| it.lease.place().is_some_and(|place| last["pty"] == place.pty))
    };
    let is_left = |it: &Lease| it.token == lease.token && it.status != Status::Released;
    let flaw = match () {
        () if !scene.during(call.session, from, to).any(is_closable) => Some("the session had no terminal"),
        () if scene.lease_at(call.session, to).is_some_and(is_left) => Some("the lease is still held"),
        () if lease.is_free()
            && is_last_listed
            && !is_taken()
            && asked("ui/close-terminal").next().is_none() =>
        {
            Some("the last owner's tab is still open")
        }
        () if !scene.is_newest_rollout(lease, &call.result["rollout"], from, to) => {
            Some("that is not the thread's newest rollout")
        }
        () => None,
    };
    view.judge(
        HANDOFF,
        to,
        flaw.is_none(),
        || {
            scene.is_hindered(from, to)
                || scene.has_failed_write(to)
                || has_rival(scene, call)
                || (lease.stage.is_some() && lease.stage.as_deref() != Some("manual-recovery"))
        },
        || format!("{call} gave {}, and {}", call.result, flaw.unwrap_or_default()),
    );
}
