//! A login that an agent has refreshed reaches the user and the other agents.

use super::files::Files;
use super::journey::{Journey, is_changed_by_user};
use super::lock::may_be_outrun;
use super::login::Login;
use crate::invariants::view::{Harm, NEVER, RUNS, View};
use sessim_world::process::ProcessId;
use sessim_world::trace::{DRIVER, EventKind};
use std::time::Duration;

rules! {
    Model "MODEL-logins" "A refreshed login reaches all who need it, and another program's lock on it is respected.";
    HOME "home" "Once a run is torn down, however late, the user has its login if the merge rule prefers that. A shared one is taken out of the sandbox.",
    IN_STEP "in-step" "While runs of one user overlap, a login that one has refreshed reaches the user and the others within `login_sync`, and a new run at once.",
    LENT "lent" "With `share_login`, a provider that refreshes gets its own user's newest tokens. If those are spent, the caller is first asked to renew them.",
    LOCK "lock" "Copy-back and refresh hold the lock. A living program's lock is never broken, and one with no holder's name only at the age of `lock_timeout`.",
}

fn login_at(files: &Files, path: &str, at: usize) -> Login {
    Login::of(files.at(path, at).map(|node| &*node.bytes))
}

pub(super) fn judge(view: &View, files: &Files, journeys: &[Journey]) {
    for journey in journeys {
        let (call, due, agent) = (journey.call, journey.due, journey.agent);
        let (theirs, ours) = (journey.sandbox_login(), journey.users_login(files));
        let is_rewritten = |from: usize, to: usize| {
            is_changed_by_user(view, files, &ours, from, to)
                || is_changed_by_user(view, files, &theirs, from, to)
        };
        judge_start(view, files, journey, journeys);
        if journey.shares_login() {
            super::lending::judge_start(view, files, journey);
            super::lending::judge(view, files, journey);
            if call.ended == due {
                view.judge(
                    HOME,
                    due,
                    files.at(&theirs, due).is_none(),
                    || is_rewritten(agent.ended, due),
                    || format!("{call} left the user's login in its sandbox"),
                );
            }
            continue;
        }
        // What the agent wrote last, whatever the runtime has put there since.
        let written = files
            .changes(&theirs, agent.began, agent.ended)
            .filter(|(at, _)| view.events[*at].process.id == agent.label.id);
        let writes = Vec::from_iter(written.map(|(at, _)| *at));
        if due != NEVER {
            let (left, held) = (login_at(files, &theirs, agent.ended), login_at(files, &ours, due));
            let is_reset = || {
                files.removed_folders.iter().any(|(at, path)| *path == journey.sandbox && *at < due)
                    || view.has_harm(&[Harm::Forgery], RUNS, "", call.asked, due)
            };
            view.judge(HOME, due, left.objection(&held).is_some(), || is_rewritten(agent.ended, due) || is_reset(), || {
                format!("{call} ended with {left} in its sandbox, and has been torn down, but the user has {held}")
            });
        }
        judge_overlap(view, files, journey, &writes, journeys);
        judge_supply(view, files, journey);
    }
    for loss in files.losses.iter().filter(|loss| loss.path.ends_with("auth.json.lock")) {
        let made = files
            .changes(loss.path, 0, loss.at - 1)
            .map(|(at, _)| *at)
            .filter(|at| matches!(view.events[*at].kind, EventKind::FileOpen { .. }))
            .last();
        let made = made.unwrap_or(loss.at);
        let Some(runtime) = view.runtime_at(loss.at).filter(|_| view.events[made].process.name == DRIVER)
        else {
            continue;
        };
        let holder = serde_json::from_slice::<ProcessId>(&loss.node.bytes).ok();
        if holder.is_some_and(|holder| holder != view.events[made].process.id) {
            continue;
        }
        let (age, limit) = (view.elapsed(made, loss.at), runtime.duration("runs", "lock_timeout", 30_000));
        let is_unsure = || {
            let has_jumped = view
                .between(if holder.is_some() { 0 } else { made }, loss.at)
                .iter()
                .any(|event| matches!(&event.kind, EventKind::Note { name, .. } if name == "sessim.clock"));
            // The scenario may have written over a lock of the runtime's own, or into one that it had judged stale.
            has_jumped
                || files.changes(loss.path, 0, made - 1).last().is_some_and(|(_, node)| node.is_some())
                || view.has_harm(&[Harm::Wait, Harm::Error], RUNS, "", view.instant(made), loss.at)
                || view.instant(made) == view.instant(loss.at)
                    && view.calls.iter().any(|call| call.method == "run" && call.spans(made))
                || view
                    .between(made, loss.at)
                    .iter()
                    .any(|event| matches!(event.kind, EventKind::SetTime { .. }))
        };
        view.judge(LOCK, loss.at, holder.is_none() && age >= limit, is_unsure, || match holder {
            Some(holder) => format!("the lock of pid {} was broken while that ran", holder.pid),
            None => format!("another program's lock was broken after {age:?} of its {limit:?}"),
        });
    }
}

/// A running provider's login is replaced only by a later one of the same user.
fn judge_supply(view: &View, files: &Files, journey: &Journey) {
    let (call, agent, theirs) = (journey.call, journey.agent, journey.sandbox_login());
    let changes = files.changes(&theirs, agent.began, agent.ended.min(call.ended));
    for &(at, _) in changes.filter(|(at, _)| view.events[*at].process.runs("sandbox")) {
        let new = login_at(files, &theirs, at);
        let mut times = files.changes(&theirs, agent.began, at - 1).map(|(at, _)| *at).chain([agent.began]);
        let holds = times.any(|earlier| new.objection(&login_at(files, &theirs, earlier)).is_none());
        view.judge(
            IN_STEP,
            at,
            holds,
            || view.is_hindered(RUNS, "", call.asked, at),
            || {
                format!(
                    "the provider of {call} was given {new} in place of {}",
                    login_at(files, &theirs, at - 1)
                )
            },
        );
    }
}

/// A new run does not start with a login that another has replaced, which still runs or was cut off by a crash.
fn judge_start(view: &View, files: &Files, journey: &Journey, journeys: &[Journey]) {
    let (call, began, ours) = (journey.call, journey.agent.began, journey.users_login(files));
    let is_open = |other: &&Journey| {
        let is_cut_off = other.call.runtime != call.runtime
            && !other.call.is_answered()
            && other.due > view.lives[call.runtime].began;
        let is_running =
            other.call.runtime == call.runtime && other.agent.ended > began && other.agent.signals.is_empty();
        other.agent.began < view.instant(call.asked)
            && !other.shares_login()
            && other.users_login(files) == ours
            && (is_cut_off || is_running)
    };
    for other in journeys.iter().filter(is_open) {
        let (theirs, since) = (other.sandbox_login(), view.instant(call.asked));
        let (newer, given) = (
            login_at(files, &theirs, since.saturating_sub(1)),
            login_at(files, &journey.sandbox_login(), began),
        );
        let holds =
            newer.objection(&given).is_some() || newer.objection(&login_at(files, &ours, began)).is_some();
        let is_excused = || {
            let from = if other.call.runtime == call.runtime {
                other.call.asked
            } else {
                view.lives[call.runtime].began
            };
            let is_rewritten = |path: &&str| {
                path.contains("auth.")
                    && is_changed_by_user(
                        view,
                        files,
                        path,
                        if path.ends_with(".lock") { 0 } else { other.call.asked },
                        began,
                    )
            };
            let is_rewritten_by_agent = files.changes(&theirs, since, began).next().is_some();
            view.is_troubled(RUNS, "", from, began)
                || files.paths("").iter().any(is_rewritten)
                || is_rewritten_by_agent
                || may_be_outrun(view, call)
        };
        view.judge(IN_STEP, began, holds, is_excused, || {
            format!(
                "the provider of {call} started with {given}, which that of {} had replaced with {newer}",
                other.call
            )
        });
    }
}

fn judge_overlap(view: &View, files: &Files, journey: &Journey, writes: &[usize], journeys: &[Journey]) {
    let (theirs, ours) = (journey.sandbox_login(), journey.users_login(files));
    let runtime = &view.lives[journey.call.runtime];
    let period = runtime.duration("runs", "login_sync", 500) + Duration::from_millis(20);
    // The runs compare their logins at the same time, and so may find the lock taken.
    let waiting = runtime.duration("runs", "lock_retry", 50) * 2;
    for (place, &written) in writes.iter().enumerate() {
        let (home, there) =
            (view.after(written, period + waiting), view.after(written, period * 2 + waiting * 2));
        let new = login_at(files, &theirs, written);
        let is_running = |it: &Journey| {
            it.agent.began < written
                && it.agent.ended.min(it.call.ended) > there
                && it.agent.signals.iter().all(|signal| signal.at > there)
        };
        if there == NEVER || writes.get(place + 1).is_some_and(|next| *next < there) || !is_running(journey) {
            continue;
        }
        let owner_of = |it: &Journey| login_at(files, &it.sandbox_login(), it.agent.began);
        let is_company = |other: &&Journey| {
            other.sandbox != journey.sandbox
                && !other.shares_login()
                && is_running(other)
                && other.users_login(files) == ours
                && owner_of(other).has_owner_of(&owner_of(journey))
        };
        for other in journeys.iter().filter(is_company) {
            let others = other.sandbox_login();
            let is_behind = |path: &str, at: usize| new.objection(&login_at(files, path, at)).is_none();
            let has_come_home =
                files.at(&ours, home).map(|it| &it.bytes) == files.at(&theirs, written).map(|it| &it.bytes);
            let holds = !(is_behind(&ours, home) || has_come_home && is_behind(&others, there));
            let is_excused = || {
                let since = journey.call.asked.min(other.call.asked);
                let is_written = |path: &str| {
                    files
                        .changes(path, view.instant(written), there)
                        .any(|(at, _)| view.events[*at].process.id == other.agent.label.id)
                };
                view.is_troubled(RUNS, "", since, there)
                    || is_written(&others)
                    || may_be_outrun(view, journey.call)
                    || files.paths("").iter().any(|path| {
                        path.contains("auth.")
                            && is_changed_by_user(
                                view,
                                files,
                                path,
                                if path.ends_with(".lock") { 0 } else { since },
                                there,
                            )
                    })
            };
            view.judge(IN_STEP, there, holds, is_excused, || format!("the agent of {} has had {new} for {:?}, and the user or the agent of {} still has a spent one", journey.call, period * 2, other.call));
        }
    }
}
