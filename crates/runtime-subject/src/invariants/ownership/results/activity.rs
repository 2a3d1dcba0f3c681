//! What the caller hears of a terminal owner's turns and exit.

use super::{ACTIVITY, EXITED};
use crate::invariants::ownership::causes::{REQUESTS, has_rival};
use crate::invariants::ownership::observed::{Lease, Status};
use crate::invariants::ownership::scene::{SHOWING, Scene, Version};
use crate::invariants::view::{Call, Harm, Life, NEVER, PANES, Said, text};
use sessim_fakes::model::testimony::{ASKED, SAID};

pub(super) fn judge_exit(scene: &Scene, notice: &Said) {
    let (view, session) = (scene.view, text(&notice.data["session"]));
    let owners = scene
        .during(session, 0, notice.at)
        .filter(|it| it.lease.status == Status::Live && it.lease.place().is_some());
    let Some(version) = owners
        .filter(|it| scene.owner(&it.lease, notice.at).is_none_or(|owner| owner.ended < notice.at))
        .last()
    else {
        return view.judge(
            EXITED,
            notice.at,
            false,
            || view.has_harm(&[Harm::Forgery], PANES, "", 0, notice.at),
            || {
                format!(
                    "the caller was told that the owner of {session} has exited, and no terminal owner has"
                )
            },
        );
    };
    let Some(owner) = scene.owner(&version.lease, notice.at) else { return };
    let report = last_report(scene, owner, notice.at);
    if report.is_some_and(|it| reported_work(scene, it, &version.lease, owner.ended, notice.at) == Some(true))
    {
        let is_excused = || {
            scene.is_hindered(owner.ended, notice.at)
                || scene.is_ui_odd(notice.at)
                || view.calls.iter().any(|it| it.is(REQUESTS) && it.spans(notice.at))
        };
        view.judge(EXITED, notice.at, notice.data["turn_lost"] == true, is_excused, || {
            format!("the caller was told {}, and the owner had reported that it was working", notice.data)
        });
    }
    // The screen may also show an earlier Codex, or the tabs of a proof. An agent's own report overrules it.
    let is_on_screen = view.elapsed(owner.ended, notice.at).is_zero()
        && view.runtime_at(notice.at).is_some_and(|runtime| runtime.began < version.from)
        && owner.pty.is_some_and(|pty| scene.terminals(pty, 0, notice.at).count() == 1)
        && !view.calls.iter().any(|it| it.method == "report-agent" && it.asked < notice.at);
    let since = view.before(owner.ended, SHOWING);
    if let Some(is_working) =
        scene.is_working(owner, owner.ended - 1, owner.ended - 1).filter(|_| is_on_screen)
    {
        // The fake can be told to change its rollout in the middle of a turn, and the new one lacks that turn's start.
        let has_moved_mid_turn = |order: &Said| {
            let last = owner.notes.iter().rfind(|it| it.at < order.at && [ASKED, SAID].contains(&it.name));
            order.data["backtrack"] == true && last.is_some_and(|it| it.name == ASKED)
        };
        let is_excused = || {
            scene.is_hindered(owner.began, notice.at)
                || is_working && owner.orders.iter().any(has_moved_mid_turn)
                || scene.clock_set < notice.at
                || scene.is_ui_odd(notice.at)
                || view.calls.iter().any(|it| {
                    it.is(REQUESTS) && it.method != "close-terminal" && it.overlaps(since, notice.at)
                })
        };
        view.judge(EXITED, notice.at, notice.data["turn_lost"] == is_working, is_excused, || {
            format!(
                "the caller was told {}, and the owner was {}",
                notice.data,
                if is_working { "busy" } else { "idle" }
            )
        });
    }
}

fn judge_wait(scene: &Scene, call: &Call) {
    let (view, runtime) = (scene.view, &scene.view.lives[call.runtime]);
    let limit = match call.method {
        "wait-idle" if call.result["status"] != "idle" && call.result["status"] != "exited" => {
            runtime.duration("ownership", "idle_wait", 250)
        }
        "wait-exit" if call.result["exited"] != true => runtime.duration("ownership", "stop_timeout", 5000),
        _ => return,
    };
    let took = view.elapsed(call.asked, call.ended);
    let holds = call.result["status"].is_null() && took >= limit && took <= limit + SHOWING;
    view.judge(
        ACTIVITY,
        call.ended,
        holds,
        || took >= limit && scene.is_hindered(call.asked, call.ended),
        || format!("{call} gave {} after {took:?} of its {limit:?}", call.result),
    );
}

pub(super) fn judge_activity(scene: &Scene, call: &Call) {
    judge_wait(scene, call);
    judge_pane(scene, call);
    let (view, status) = (scene.view, text(&call.result["status"]));
    let has_exited = status == "exited" || call.result["exited"] == true;
    let Some((lease, owner)) = scene.steady_owner(call.session, view.instant(call.asked), call.ended) else {
        let is_dead =
            |it: &Version| scene.owner(&it.lease, call.asked).is_none_or(|owner| owner.ended < call.asked);
        let is_gone = scene.during(call.session, call.asked, call.ended).all(is_dead);
        return view.judge(
            ACTIVITY,
            call.ended,
            has_exited || !is_gone,
            || scene.has_failed_operation(0, call.ended),
            || format!("{call} gave {}, and the owner had exited", call.result),
        );
    };
    let since = view.before(call.asked, SHOWING);
    let is_busy = match last_report(scene, owner, call.ended) {
        Some(report) => reported_work(scene, report, lease, call.asked, call.ended),
        None => scene.is_working(owner, call.asked, call.ended),
    };
    let holds = !has_exited
        && (call.method == "wait-exit" || is_busy.is_none_or(|is_busy| is_busy != (status == "idle")));
    view.judge(
        ACTIVITY,
        call.ended,
        holds,
        || {
            scene.is_hindered(since, call.ended)
                || scene.is_ui_odd(call.ended)
                || has_rival(scene, call)
                || !owner.signals.is_empty()
        },
        || {
            let truth = is_busy.map_or("running", |is_busy| if is_busy { "busy" } else { "idle" });
            format!("{call} gave {}, and the owner is {truth}", call.result)
        },
    );
}

/// The last report of a state in the owner's pane, unless a restart or the removal of an earlier owner has voided it.
fn last_report<'a>(scene: &Scene<'a>, owner: &Life, at: usize) -> Option<&'a Call<'a>> {
    let view = scene.view;
    let (runtime, pty) = (view.runtime_at(at)?, owner.pty?);
    let report = view.calls.iter().rfind(|it| {
        it.method == "report-agent"
            && it.params["pane"] == pty
            && it.params["state"].is_string()
            && (runtime.began..at).contains(&it.asked)
    })?;
    let is_removal = |it: &Version| {
        let is_earlier = |old: &Lease| {
            old.takes_keys()
                && old.is_on(pty)
                && old.process() != Some(owner.label.id)
                && scene.reservation(old).is_some_and(|first| first.from > runtime.began)
        };
        it.from > report.ended
            && it.lease.status == Status::Released
            && it.before.as_ref().is_some_and(is_earlier)
    };
    let is_void = scene.all_during(report.ended, at).any(is_removal)
        && !scene.is_hindered(runtime.began, at)
        && !view
            .calls
            .iter()
            .any(|it| it.asked < at && (it.is(&["reload-panes", "recover-owner"]) || it.races(report)));
    (!is_void).then_some(report)
}

/// What a report says, if it surely counts for that owner in that time.
fn reported_work(scene: &Scene, report: &Call, lease: &Lease, from: usize, to: usize) -> Option<bool> {
    let settled = scene
        .during(&lease.session, 0, from)
        .find(|it| it.lease.token == lease.token && it.lease.status == Status::Live)
        .map_or(NEVER, |it| it.from);
    let is_forgotten = scene
        .view
        .calls
        .iter()
        .any(|it| it.is(&["reload-panes", "recover-owner"]) && it.overlaps(report.asked, to));
    // A check proves a thread with no rollout anew, which starts from a blank pane.
    let is_proved_again = lease.record["link"]["rollout"].is_null() && scene.is_checking(report);
    (report.is_ok() && settled < report.asked && report.ended < from && !is_forgotten && !is_proved_again)
        .then(|| report.params["state"] == "working")
}

/// Only a session that has a terminal owner, or last had one, gets an answer.
fn judge_pane(scene: &Scene, call: &Call) {
    let view = scene.view;
    let is_its = |it: &Version| {
        let record = &it.lease.record;
        let place = if it.lease.place().is_some() { &record["owner"]["place"] } else { &record["last_pane"] };
        call.method != "wait-exit" || call.result["pty"] == place["pty"]
    };
    let versions = || scene.during(call.session, view.instant(call.asked).saturating_sub(1), call.ended);
    view.judge(
        ACTIVITY,
        call.ended,
        versions().any(|it| it.lease.has_had_terminal()) && versions().any(is_its),
        || scene.is_hindered(call.asked, call.ended) || scene.has_failed_write(call.ended),
        || format!("{call} gave {}, and the session has no such terminal", call.result),
    );
}
