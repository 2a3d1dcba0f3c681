//! What a check makes of the lease that it finds.

use super::SETTLED;
use crate::invariants::ownership::causes::has_rival;
use crate::invariants::ownership::observed::{Lease, Status};
use crate::invariants::ownership::scene::{SHOWING, Scene, Version};
use crate::invariants::view::{Call, Life, items};
use serde_json::Value;
use std::time::Duration;

/// A proof may first have to close the status tabs that one before a crash left open.
const SLOWEST_PROOF: Duration = Duration::from_millis(2500);

pub(super) fn judge(scene: &Scene) {
    for version in scene.leases.values().flatten() {
        let Some(before) = &version.before else { continue };
        if version.lease.status == Status::Released {
            judge_inherited(scene, version, before);
        } else if before.status == Status::Live
            && before.stage.as_deref() == Some("recovering")
            && version.lease.takes_keys()
        {
            judge_found(scene, &version.lease, version.from);
        }
    }
    for call in scene.view.calls.iter().filter(|it| it.method == "recover-owner" && it.is_answered()) {
        judge_recovery(scene, call);
    }
}

fn is_alone(scene: &Scene, owner: &Life, from: usize, to: usize) -> bool {
    let is_rival = |it: &Life| {
        it.pty == owner.pty && it.label.name == "codex" && it.began != owner.began && it.overlaps(from, to)
    };
    owner.ended > to && !scene.view.lives.iter().any(is_rival)
}

/// Whether another session's lease names the same pane, which stays shut until that is checked too.
fn is_shared(scene: &Scene, lease: &Lease, from: usize, to: usize) -> bool {
    let is_there = |other: &Lease| lease.place().is_some_and(|place| other.is_on(&place.pty));
    scene.all_during(from, to).any(|it| it.lease.session != lease.session && is_there(&it.lease))
}

/// The release of a process that an earlier runtime left alive.
fn judge_inherited(scene: &Scene, version: &Version, before: &Lease) {
    let (view, at) = (scene.view, version.from);
    let Some((runtime, owner)) = view.runtime_at(at).zip(scene.owner(before, at)) else { return };
    let is_inherited = scene.lease_at(&before.session, runtime.began).is_some_and(|it| {
        (&it.token, it.status, it.process()) == (&before.token, before.status, before.process())
            && it.stage.as_deref() != Some("manual-recovery")
    });
    let Some(stopped) = owner
        .signals
        .iter()
        .find(|it| it.by.id == runtime.label.id && it.at > runtime.began)
        .map(|it| it.at)
        .or(owner.is_alive_at(at).then_some(at))
        .filter(|it| is_inherited && *it <= at)
    else {
        return;
    };
    let due = view.after(at, SHOWING);
    let (holds, flaw) = match (before.status, before.place()) {
        (Status::Reserved, Some(_)) => {
            let needs_rollout = !before.is_adopted() || before.record["link"]["rollout"].is_string();
            let is_provable = (!needs_rollout || before.thread().is_some_and(|it| scene.has_rollout(it, at)))
                && is_alone(scene, owner, runtime.began, stopped)
                && scene.is_plain(owner, runtime.began, stopped)
                && !scene.is_ui_odd(at);
            let limit = runtime.duration("ownership", "proof_timeout", 15_000);
            let is_rushed = limit < SLOWEST_PROOF && view.elapsed(runtime.began, stopped) >= limit;
            (!is_provable || is_rushed, "was given up, though its Codex could have been proved again")
        }
        (Status::Live, None) if before.handoff.is_none() => {
            let is_replaced = scene
                .during(&before.session, at, due)
                .any(|it| it.lease.status == Status::Reserved && it.lease.kind() == Some("native"));
            (is_replaced, "had its owner stopped after a restart, and not replaced")
        }
        _ => return,
    };
    let is_meddled = || {
        view.calls.iter().any(|it| {
            it.overlaps(runtime.began, at)
                && (it.session == before.session || it.is(&["type", "adopt", "toggle-view"]))
                && !it.is(&["get-owner", "recover-owner"])
        })
    };
    view.judge(
        SETTLED,
        at,
        holds,
        || {
            scene.is_hindered(runtime.began, due)
                || is_meddled()
                || is_shared(scene, before, runtime.began, at)
        },
        || format!("{before} {flaw}"),
    );
}

/// Whether the listing has the lease's pty, where the saved layout has its pane.
fn is_laid_out(listing: &Value, lease: &Lease) -> bool {
    let place = &lease.record["owner"]["place"];
    let is_saved = |saved: &Value| {
        ["pane", "tab", "pty"].iter().all(|key| saved[key] == place[key])
            && (saved["incarnation"].is_null() || saved["incarnation"] == place["incarnation"])
    };
    items(&listing["layout"]).iter().any(is_saved)
}

/// A terminal owner that has just been found again.
fn judge_found(scene: &Scene, lease: &Lease, at: usize) {
    let view = scene.view;
    let since = scene
        .during(&lease.session, 0, at - 1)
        .filter(|it| it.lease.stage.is_none())
        .last()
        .map_or(0, |it| it.to);
    let mut listings = view.callbacks.iter().filter(|it| (since..at).contains(&it.answered));
    view.judge(
        SETTLED,
        at,
        listings.any(|it| is_laid_out(it.result, lease)),
        || scene.is_hindered(since, at) || scene.is_forged(at),
        || format!("{lease} was recovered, though the saved layout does not have its pane there"),
    );
}

fn judge_recovery(scene: &Scene, call: &Call) {
    let (view, from, to) = (scene.view, call.asked, call.ended);
    let Some(lease) = scene.lease_at(call.session, to) else { return };
    let Some((owner, place)) = scene.owner(lease, from).zip(lease.place()) else { return };
    let is_steady = scene.during(call.session, from, to).all(|it| {
        it.lease.token == lease.token
            && it.lease.status == Status::Live
            && it.lease.handoff.is_none()
            && it.lease.stage.as_deref() != Some("manual-recovery")
    });
    if !is_steady || owner.ended <= to {
        return;
    }
    let asked = |method: &'static str| {
        view.callbacks.iter().filter(move |it| it.method == method && call.spans(it.at))
    };
    let matching = Vec::from_iter(asked("ui/list-panes").map(|it| is_laid_out(it.result, lease)));
    let is_hidden = asked("ui/list-panes").all(|it| {
        items(&it.result["panes"]).iter().any(|pane| pane["pty"] == place.pty && pane["revealed"] == false)
    });
    let shown = Vec::from_iter(
        owner.notes("tui.status").filter(|it| call.spans(it.at)).map(|it| it.data["thread"].as_str()),
    );
    let is_elsewhere = !shown.is_empty()
        && !shown.contains(&lease.thread())
        && owner.orders.iter().all(|it| !call.spans(it.at));
    let is_findable = || {
        let is_mark_copied =
            view.lives.iter().flat_map(|it| &it.orders).any(|it| it.data.get("copy-mark").is_some());
        !is_mark_copied
            && is_alone(scene, owner, from, to)
            && lease.thread().is_some_and(|it| scene.has_rollout(it, from))
            && lease.record["link"]["rollout"].is_string()
    };
    let flaw = match call.is_ok() {
        true if !matching.contains(&true) => Some("succeeded, though no saved layout had the owner's pane"),
        true if is_elsewhere => Some("succeeded, though the owner showed another thread"),
        true if is_hidden && asked("ui/reveal").all(|it| it.params["tab"] != place.tab) => {
            Some("left the owner's tab hidden")
        }
        false if !matching.contains(&false) && is_findable() => {
            Some("failed, though the owner is where its lease says")
        }
        false if matching.contains(&false) && !matching.contains(&true) && lease.stage.is_none() => {
            Some("failed, and did not leave the lease recovering")
        }
        _ => None,
    };
    view.judge(
        SETTLED,
        to,
        flaw.is_none(),
        || {
            scene.is_hindered(from, to)
                || scene.is_forged(to)
                || has_rival(scene, call)
                || is_shared(scene, lease, from, to)
        },
        || format!("{call} {}", flaw.unwrap_or_default()),
    );
}
