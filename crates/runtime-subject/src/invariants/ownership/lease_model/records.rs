//! Every field of every lease that the runtime stores.

use super::RECORD;
use crate::invariants::ownership::observed::{Lease, Status};
use crate::invariants::ownership::scene::{SHOWING, Scene, Version};
use crate::invariants::view::{NULL, items, show, text};
use serde_json::Value;
use std::time::Duration;

const OUTCOMES_KEPT: usize = 64;

type Flaw = Option<&'static str>;

pub(in crate::invariants::ownership) fn judge(scene: &Scene) {
    for version in scene.leases.values().flatten().filter(|it| !it.is_reverted) {
        let (lease, before) = (&version.lease, version.before.as_ref());
        let is_new = before.is_none_or(|it| it.token != lease.token);
        let flaw = of_state(lease)
            .or_else(|| of_history(before?, lease))
            .or_else(|| of_outcomes(before?, lease))
            .or_else(|| of_place(scene, version))
            .or_else(|| of_handoff(scene, version, before?))
            .or_else(|| match lease.status {
                _ if is_new => of_reservation(scene, version),
                Status::Live if before?.status == Status::Reserved => of_new_owner(scene, version, before?),
                _ => None,
            });
        scene.view.judge(
            RECORD,
            version.from,
            flaw.is_none(),
            || scene.is_forged(version.from),
            || format!("{lease} {}: {}", flaw.unwrap_or_default(), show(&lease.record)),
        );
    }
}

fn first_of<const N: usize>(flaws: [(bool, &'static str); N]) -> Flaw {
    flaws.into_iter().find_map(|(is_there, flaw)| is_there.then_some(flaw))
}

fn of_state(lease: &Lease) -> Flaw {
    let stage = match lease.status {
        Status::Reserved => Some("proving"),
        Status::Live => lease.handoff.as_ref().map(|_| "preparing"),
        Status::Released => lease.handoff.as_ref().map(|_| "old-owner-stopped"),
    };
    let is_stuck = matches!(lease.stage.as_deref(), Some("recovering" | "manual-recovery"));
    let is_under_way = lease.status == Status::Reserved || lease.handoff.is_some();
    let identity = &lease.record["owner"]["identity"];
    first_of([
        (lease.stage.as_deref() != stage && !is_stuck, "is at the wrong stage"),
        (
            lease.owner.is_none() != (lease.status == Status::Released),
            "has an owner that does not go with its status",
        ),
        (
            !is_under_way && !lease.record["pending"].is_null(),
            "has an operation pending, and nothing under way",
        ),
        (!identity.is_null() && identity["token"] != lease.token, "gives its owner another token"),
        (
            !identity.is_null() && lease.place().is_some() != (lease.kind() == Some("terminal")),
            "has a pane that does not go with its kind of owner",
        ),
    ])
}

/// What a change must leave alone.
fn of_history(before: &Lease, after: &Lease) -> Flaw {
    let (old, new, is_same) = (&before.record, &after.record, before.token == after.token);
    let was_live = before.status == Status::Live;
    let is_removed = was_live && (!is_same || after.status == Status::Released);
    let last_pane = if is_removed { &old["owner"]["place"] } else { &old["last_pane"] };
    let is_held = is_same && after.owner.is_some();
    // A successor that a handoff launches runs where its predecessor did.
    let keeps_home =
        if is_same { was_live || after.kind() != Some("native") } else { before.handoff.is_some() };
    // An adoption or an opening that is given up returns to the account of the rollout.
    let may_have_moved = before.is_adopted() || before.kind() == Some("native");
    let is_given_up = !was_live && may_have_moved && after.status == Status::Released;
    let rollout = text(&new["link"]["rollout"]);
    let is_astray = rollout.contains("/sessions/") && !rollout.starts_with(&after.home.account);
    first_of([
        (new["last_pane"] != *last_pane, "does not name the pane of the last owner"),
        (
            is_held && (before.kind(), before.is_adopted()) != (after.kind(), after.is_adopted()),
            "changed its kind of owner",
        ),
        (
            is_held && was_live && before.process().map(|it| it.pid) != after.process().map(|it| it.pid),
            "changed its owner's process",
        ),
        (is_same && old["reserved_at"] != new["reserved_at"], "changed the time of its reservation"),
        (keeps_home && !is_given_up && old["home"] != new["home"], "changed its home"),
        (is_given_up && is_astray, "keeps the account of a reservation that failed"),
    ])
}

fn of_outcomes(before: &Lease, after: &Lease) -> Flaw {
    let (old, new) = (items(&before.record["outcomes"]), items(&after.record["outcomes"]));
    let added = new.last().filter(|last| old.last() != Some(last));
    let kept = &old[(old.len() + added.iter().len()).saturating_sub(OUTCOMES_KEPT)..];
    let pending = &before.record["pending"];
    let goes_live = before.status == Status::Reserved && after.status == Status::Live;
    let is_completed =
        !pending.is_null() && before.handoff.as_deref().is_none_or(|to| Some(to) == after.kind());
    let is_its = |it: &Value| {
        it["operation"] == *pending
            && it["answer"]["result"]["token"] == after.token
            && it["answer"]["result"]["status"] == "live"
            && it["answer"]["result"]["stage"].is_null()
    };
    first_of([
        (!kept.iter().chain(added).eq(new), "does not have the last 64 outcomes"),
        (
            goes_live && is_completed && !added.is_some_and(is_its),
            "went live without the outcome of its operation",
        ),
        (
            goes_live && !is_completed && added.is_some(),
            "has the outcome of an operation that it did not complete",
        ),
    ])
}

fn of_place(scene: &Scene, version: &Version) -> Flaw {
    let place = &version.lease.record["owner"]["place"];
    let old = version.before.as_ref().map_or(&NULL, |it| &it.record["owner"]["place"]);
    if place.is_null() || place == old {
        return None;
    }
    let answers = scene.view.callbacks.iter().filter(|it| it.answered < version.from);
    let mut panes = answers.flat_map(|it| items(&it.result["panes"]).iter().chain([it.result]));
    let is_it = |pane: &Value| {
        ["tab", "leaf", "pty", "incarnation", "handle"].iter().all(|key| pane[key] == place[key])
    };
    (!panes.any(is_it)).then_some("names a pane that the UI never had")
}

fn of_handoff(scene: &Scene, version: &Version, before: &Lease) -> Flaw {
    let (lease, at) = (&version.lease, version.from);
    match (&before.handoff, &lease.handoff) {
        (None, Some(to)) => {
            let params = scene.author(version)?.params;
            let is_needless = before.kind() == Some(to)
                && before.stage.is_none()
                && scene.owner(before, at).is_some_and(|it| it.is_alive_at(at));
            first_of([
                (
                    params["to"] != *to || params["operation"] != lease.record["pending"]["id"],
                    "has another handoff than was asked for",
                ),
                (lease.status == Status::Reserved, "is handed off in the middle of a proof"),
                (is_needless, "is handed off to the kind of owner that it has"),
            ])
        }
        (Some(_), None) if before.status != Status::Reserved || lease.status != Status::Live => {
            let earlier = Vec::from_iter(scene.during(&lease.session, 0, at - 1));
            let first = earlier.iter().rev().take_while(|it| it.lease.handoff.is_some()).last()?;
            let is_untried = first.lease.token == lease.token && !scene.is_hindered(first.from, at);
            let is_contested = scene
                .all_during(first.from, at)
                .any(|it| it.lease.session != lease.session && it.lease.thread() == lease.thread());
            (is_untried && !is_contested).then_some("gave up its handoff without a try")
        }
        (Some(_), Some(_)) => {
            let pending = &before.record["pending"];
            let is_kept = items(&lease.record["outcomes"]).iter().any(|it| it["operation"] == *pending);
            let is_lost = before.handoff == lease.handoff && *pending != lease.record["pending"] && !is_kept;
            is_lost.then_some("lost the operation of its handoff")
        }
        _ => None,
    }
}

fn of_reservation(scene: &Scene, version: &Version) -> Flaw {
    let (lease, record) = (&version.lease, &version.lease.record);
    let term = scene.view.runtime_at(version.from)?.duration("ownership", "lease", 30_000);
    let author = scene.author(version).filter(|_| lease.is_adopted());
    let params = author.map_or(&NULL, |it| it.params);
    let is_ignored = |key: &str| {
        let path = text(&record["home"][key]);
        !path.starts_with('/')
            || params[key]
                .as_str()
                .is_some_and(|asked| !asked.contains('.') && !path.ends_with(asked.trim_end_matches('/')))
    };
    let is_account_asked = scene.view.calls.iter().any(|it| {
        it.session == lease.session
            && it.asked < version.from
            && (it.params["env"].is_object()
                || it.params["account"].is_string() && (!it.is_ok() || it.spans(version.from)))
    });
    let has_moved =
        version.before.as_ref().is_some_and(|it| it.link.is_some() && it.home.account != lease.home.account);
    first_of([
        (
            lease.status != Status::Reserved || lease.process().is_some(),
            "has a new token, and is no new reservation",
        ),
        (term_of(lease).abs_diff(term) > SHOWING, "does not expire when its setting says"),
        (
            author.is_some() && params["operation"] != record["pending"]["id"],
            "does not have its request's operation",
        ),
        (
            params["pane"].is_string() && params["pane"] != record["owner"]["place"]["pane"],
            "is not for the pane that was asked for",
        ),
        (is_ignored("account") || is_ignored("workspace"), "is not in the home that was asked for"),
        (has_moved && !is_account_asked, "left its session's account"),
    ])
}

/// From the reservation to the expiry.
pub(in crate::invariants::ownership) fn term_of(lease: &Lease) -> Duration {
    let time = |key: &str| lease.record[key].as_u64().unwrap_or_default();
    Duration::from_millis(time("expires_at").saturating_sub(time("reserved_at")))
}

fn of_new_owner(scene: &Scene, version: &Version, before: &Lease) -> Flaw {
    let (lease, at, link) = (&version.lease, version.from, &version.lease.record["link"]);
    let (reservation, params) =
        scene.reservation(lease).map(|it| (it, scene.author(it).map_or(&NULL, |call| call.params)))?;
    let origin = match () {
        () if lease.is_adopted() => "adopted",
        () if before.link.is_some() => "resumed",
        () => "created",
    };
    let is_rollout_wrong = lease.place().is_some()
        && !scene.is_newest_rollout(lease, &link["rollout"], reservation.from, at)
        && !scene.has_failed_operation(reservation.from, at);
    let is_named = lease.is_adopted() && params["thread"].is_string();
    let is_committed = scene.author(version).is_some_and(|it| it.method == "commit-owner");
    first_of([
        (lease.stage.is_some() || lease.handoff.is_some(), "went live, and is still on its way"),
        (
            link["origin"] != origin || link["provider"] != "codex" || link["history"] != "provider-resume",
            "has the wrong link",
        ),
        (is_rollout_wrong, "does not name its thread's newest rollout"),
        (is_named && params["thread"] != link["thread"], "is not on the thread that was asked for"),
        (is_named && !is_committed && link["rollout"].is_null(), "was proved with no rollout in its account"),
        (
            lease.place().is_some()
                && lease.record["expires_at"] == before.record["expires_at"]
                && scene.clock_set > at
                && !is_committed
                && !scene.is_hindered(reservation.from, at),
            "went live with the expiry of its reservation",
        ),
    ])
}
