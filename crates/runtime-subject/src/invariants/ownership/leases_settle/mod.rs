//! INV-20: leases keep up with the world.

mod restarts;

use super::lease_model::records::term_of;
use super::observed::Status;
use super::scene::{SHOWING, Scene, Version};
use crate::invariants::view::{NEVER, REST};
use sessim_world::trace::EventKind;
use std::time::Duration;

rules! {
    Liveness "INV-20" "Every lease ends live with a living owner, or released, unless the world is in the way. Then a warning names its session.";
    SETTLED "settled" "A lease is stuck only if a write failed, the UI is wrong or silent, or its owner cannot be proved. A check finds again just the owners that match, proves a living reservation, and replaces a native owner.",
    WARNED "warned" "A warning names the session of a lease that is stuck.",
    RELEASED "released" "A lease is released as soon as its owner has exited, and the caller hears of a terminal's exit, once.",
    RENEWED "renewed" "A living owner's lease is renewed in every period, for the term that is set.",
}

pub(super) fn judge(scene: &Scene) {
    let view = scene.view;
    restarts::judge(scene);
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
        judge_notices(scene, session, versions);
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
    // A native owner's pipes end with the runtime that started it.
    let is_orphan = lease.place().is_none()
        && scene
            .owner(lease, rest)
            .zip(view.runtime_at(rest))
            .is_some_and(|(owner, runtime)| owner.began < runtime.began);
    let is_sound = lease.status == Status::Live && lease.stage.is_none() && is_alive && !is_orphan;
    let is_busy = || {
        view.calls.iter().any(|call| {
            call.session == session && call.overlaps(since, rest) && call.ended > view.settled(since)
        })
    };
    let is_forged = || scene.is_forged(rest);
    if is_sound {
        judge_renewal(scene, version, rest, period);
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
        ((has_carrier || has_foreign_codex(scene, began, rest)) && lease.process().is_none())
            || scene.is_hindered(since, rest)
            || is_busy()
            || is_forged()
            || scene.is_ui_odd(rest)
            || is_odd(version)
            || (lease.status == Status::Reserved
                && scene.has_failed_operation(began.saturating_sub(64), rest))
            || (is_alive && lease.status == Status::Live && !is_orphan && scene.may_be_lost(lease, rest))
    };
    let owner = if is_alive { "" } else { " with no living owner" };
    view.judge(SETTLED, rest, is_sound || lease.is_free(), has_cause, || {
        format!("{lease} is stuck{owner}, and nothing is in its way")
    });
    // A lease that a request is working on is not stuck.
    if !is_sound && !lease.is_free() && (rest >= view.shutdown || !is_busy()) {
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
            || rest < view.shutdown && scene.is_hindered(since, rest) || is_forged(),
            || format!("{lease} is stuck{owner}, and no warning names the session and the reason"),
        );
    }
}

/// Whether another user runs a Codex that is young enough to carry the token of a reservation. Nobody can tell if it does.
fn has_foreign_codex(scene: &Scene, reserved: usize, at: usize) -> bool {
    let view = scene.view;
    let tolerance = view.runtime_at(at).map(|it| it.duration("ownership", "start_tolerance", 2000));
    let earliest = view.before(reserved, tolerance.unwrap_or_default() + SHOWING);
    let is_time_sound = scene.clock_set > at && !scene.is_hindered(earliest, reserved);
    view.between(if is_time_sound { earliest } else { 0 }, at).iter().any(|event| {
        matches!(&event.kind, EventKind::Note { name, data } if name == "sessim.stranger" && data["name"] == "codex")
    })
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

fn judge_renewal(scene: &Scene, version: &Version, rest: usize, period: Duration) {
    let (view, lease, second) = (scene.view, &version.lease, Duration::from_secs(1));
    let is_excused = || {
        scene.is_hindered(view.before(rest, REST), rest)
            || scene.may_be_lost(lease, rest)
            || scene.is_forged(rest)
            || period >= REST
    };
    let age = view.elapsed(version.from, rest);
    view.judge(RENEWED, rest, age <= period + second, is_excused, || {
        format!("{lease} has not been renewed for {age:?}")
    });
    let Some((reserved, runtime)) =
        scene.reservation(lease).zip(view.runtime_at(rest)).filter(|_| scene.clock_set > rest)
    else {
        return;
    };
    let term = view.elapsed(reserved.from, version.from) + runtime.duration("ownership", "lease", 30_000);
    view.judge(
        RENEWED,
        rest,
        term_of(lease).abs_diff(term) <= second,
        || is_excused() || scene.is_hindered(view.instant(reserved.from).saturating_sub(1), reserved.from),
        || format!("{lease} expires {:?} after its reservation, not {term:?}", term_of(lease)),
    );
}

/// However a terminal owner comes to be removed, only a handoff or a newcomer may do so in silence.
fn judge_notices(scene: &Scene, session: &str, versions: &[Version]) {
    let view = scene.view;
    let notices = Vec::from_iter(
        view.notices.iter().filter(|it| it.name == "owner/exited" && it.data["session"] == session),
    );
    let endings = Vec::from_iter(versions.iter().filter_map(|it| {
        let before = it.before.as_ref().filter(|old| old.status == Status::Live && old.place().is_some())?;
        (it.lease.status != Status::Live).then_some((it, before))
    }));
    for (earlier, notice) in notices.iter().enumerate() {
        let is_due = endings.get(earlier).is_some_and(|(ending, _)| ending.from < notice.at);
        view.judge(
            RELEASED,
            notice.at,
            is_due,
            || scene.is_forged(notice.at),
            || format!("the caller was told of more exits than {session} has had terminal owners removed"),
        );
    }
    let releases = endings.into_iter().filter(|(it, _)| it.lease.status == Status::Released);
    for (at, lease) in releases.map(|(it, before)| (it.from, before)).filter(|(_, it)| it.handoff.is_none()) {
        let due = view.after(at, Duration::from_secs(1));
        // A write that made it live and reported an error is taken back.
        let is_undone = || {
            let live =
                versions.iter().find(|it| it.lease.token == lease.token && it.lease.status == Status::Live);
            live.is_some_and(|it| scene.has_failed_operation(it.from, at))
        };
        view.judge(
            RELEASED,
            at,
            notices.iter().any(|it| (at..due).contains(&it.at)),
            || scene.is_hindered(at, due) || is_undone(),
            || format!("{lease} was released, and the caller was not told"),
        );
    }
}
