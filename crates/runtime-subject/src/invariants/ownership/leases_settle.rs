//! INV-20: leases keep up with the world.

use super::observed::Status;
use super::scene::{Scene, Version};
use crate::invariants::view::{Harm, NEVER, PANES, REST};
use std::time::Duration;

rules! {
    Liveness "INV-20" "Every lease ends live with a living owner, or released, unless the world is in the way. Then a warning names its session.";
    SETTLED "settled" "A lease is stuck only if a write failed, the UI is wrong or silent, or its owner cannot be proved.",
    WARNED "warned" "A warning names the session of a lease that is stuck.",
    RELEASED "released" "A lease is released as soon as its owner has exited, and the caller hears of a terminal's exit.",
    RENEWED "renewed" "A living owner's lease is renewed in every period.",
}

pub(super) fn judge(scene: &Scene) {
    let view = scene.view;
    for (session, versions) in &scene.leases {
        for &rest in &view.rests {
            let Some(place) = versions.iter().position(|it| it.from <= rest && rest < it.to) else {
                continue;
            };
            let since = view.before(rest, REST);
            if let Some(runtime) = view
                .runtime_at(rest)
                .filter(|runtime| runtime.began <= since || view.elapsed(runtime.began, rest) >= REST)
            {
                judge_rest(
                    scene,
                    session,
                    &versions[..=place],
                    rest,
                    runtime.duration("ownership", "renew_every", 10_000),
                );
            }
        }
        let mut seen = "";
        for version in versions.iter().filter(|it| it.lease.status == Status::Live) {
            if std::mem::replace(&mut seen, &version.lease.token) != version.lease.token {
                judge_exit(scene, session, version);
            }
        }
    }
}

fn judge_rest(scene: &Scene, session: &str, versions: &[Version], rest: usize, period: Duration) {
    let (view, Some(version)) = (scene.view, versions.last()) else { return };
    let (lease, since) = (&version.lease, view.before(rest, REST));
    let is_alive = scene.owner(lease, rest).is_some_and(|owner| owner.is_alive_at(rest));
    let is_sound = lease.status == Status::Live && lease.stage.is_none() && is_alive;
    let is_busy = || {
        view.calls.iter().any(|call| {
            call.session == session && call.overlaps(since, rest) && call.ended > view.settled(since)
        })
    };
    let is_forged = || view.has_harm(&[Harm::Forgery], PANES, "", 0, rest);
    if is_sound {
        let is_excused = || {
            scene.is_hindered(since, rest) || scene.may_be_lost(lease, rest) || is_forged() || period >= REST
        };
        view.judge(
            RENEWED,
            rest,
            view.elapsed(version.from, rest) <= period + Duration::from_secs(1),
            is_excused,
            || format!("{lease} has not been renewed for {:?}", view.elapsed(version.from, rest)),
        );
    }
    let began = versions
        .iter()
        .rev()
        .take_while(|it| it.lease.token == lease.token)
        .last()
        .map_or(version.from, |it| it.from);
    let has_cause = || {
        let is_odd = |it: &Version| {
            scene.owner(&it.lease, rest).is_some_and(|owner| {
                owner.is_alive_at(rest) && owner.pty.is_some() && !scene.is_plain(owner, owner.began, rest)
            })
        };
        let has_carrier = view.lives.iter().any(|life| {
            life.is_alive_at(rest) && life.env.get(super::observed::SPAWN_TOKEN) == Some(&lease.token)
        });
        (has_carrier && lease.process().is_none())
            || scene.is_hindered(since, rest)
            || is_busy()
            || is_forged()
            || scene.is_ui_odd(rest)
            || is_odd(version)
            || (lease.status == Status::Reserved
                && scene.has_failed_operation(began.saturating_sub(64), rest))
            || (is_alive && lease.status == Status::Live && scene.may_be_lost(lease, rest))
    };
    let owner = if is_alive { "" } else { " with no living owner" };
    view.judge(SETTLED, rest, is_sound || lease.is_free(), has_cause, || {
        format!("{lease} is stuck{owner}, and nothing is in its way")
    });
    if !is_sound && !lease.is_free() {
        let changed = versions
            .iter()
            .rev()
            .take_while(|it| {
                it.lease.token == lease.token
                    && (it.lease.status == lease.status || lease.status == Status::Released)
            })
            .last()
            .map_or(0, |it| it.from);
        let is_told = scene.warnings.iter().any(|(at, of)| *of == session && (changed..rest).contains(at));
        view.judge(
            WARNED,
            rest,
            is_told,
            || rest < view.shutdown && (scene.is_hindered(since, rest) || is_busy()) || is_forged(),
            || format!("{lease} is stuck{owner}, and no warning names the session and the reason"),
        );
    }
}

fn judge_exit(scene: &Scene, session: &str, version: &Version) {
    let (view, lease) = (scene.view, &version.lease);
    let Some(owner) = scene.owner(lease, version.from).filter(|owner| owner.ended != NEVER) else { return };
    let exit = owner.ended.max(version.from);
    let is_still_live = |at: usize| {
        scene.lease_at(session, at).is_some_and(|it| it.token == lease.token && it.status == Status::Live)
    };
    let Some(runtime) = view.runtime_at(exit).filter(|_| is_still_live(exit)) else { return };
    let due = view.after(exit, Duration::from_secs(1));
    // These hold the session, or take the lease over themselves.
    let is_held = || {
        let holders = [
            "handoff",
            "close-terminal",
            "recover-owner",
            "reload-panes",
            "adopt",
            "toggle-view",
            "launch-tab",
            "open-session",
            "restore",
            "prompt",
        ];
        view.calls.iter().any(|call| {
            call.is(&holders)
                && (call.session == session || call.session.is_empty())
                && call.overlaps(exit, due)
        })
    };
    let is_recovering = || {
        version.actor.is_none() || runtime.began > version.from && view.elapsed(runtime.began, exit) < REST
    };
    let is_told = lease.place().is_none()
        || view.notices.iter().any(|it| {
            it.name == "owner/exited" && it.data["session"] == session && (exit..due).contains(&it.at)
        });
    let is_stuck = || scene.during(session, exit, exit).any(|it| it.lease.stage.is_some());
    view.judge(
        RELEASED,
        due,
        !is_still_live(due) && is_told,
        || scene.is_hindered(exit, due) || is_held() || is_recovering() || is_stuck(),
        || {
            format!(
                "the owner of {lease} has exited, and {}",
                if is_still_live(due) { "the lease is still live" } else { "the caller was not told" }
            )
        },
    );
}
