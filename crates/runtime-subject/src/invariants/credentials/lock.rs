//! The lock on the user's login: who else may have had it, and what the runtime does with it.

use super::files::Files;
use super::journey::is_changed_by_user;
use super::logins::LOCK;
use super::newest_wins::TIDY;
use crate::invariants::view::{Call, Harm, RUNS, View, text};
use serde::Deserialize;
use serde_json::Value;
use sessim_world::process::ProcessId;
use sessim_world::trace::{DRIVER, EventKind};
use std::time::Duration;

/// Whether the scenario has left a lock file that may keep the runtime waiting at some time from `from` to `to`.
/// One in the name of a process that never was is broken at once.
pub(super) fn has_foreign_lock(view: &View, files: &Files, from: usize, to: usize) -> bool {
    files.paths("").iter().filter(|path| path.ends_with(".lock")).any(|path| {
        let last = files
            .changes(path, 0, to)
            .filter(|(at, _)| is_changed_by_user(view, files, path, *at, *at))
            .last();
        last.is_some_and(|(at, node)| {
            let note = node.as_ref().and_then(|it| serde_json::from_slice::<Value>(&it.bytes).ok());
            let holder = note.and_then(|note| ProcessId::deserialize(&note).ok());
            *at >= view.instant(from)
                || files.changes(path, *at, from).last().is_some_and(|(_, node)| node.is_some())
                    && holder.is_none_or(|holder| {
                        holder == view.events[*at].process.id || view.life_of(holder, to).is_some()
                    })
                || view.between(*at, to).iter().any(|it| matches!(it.kind, EventKind::PowerLoss {}))
        })
    })
}

/// Whether a run may have waited for the lock in vain, with no fault in its way.
pub(super) fn may_be_locked_out(view: &View, files: &Files, call: &Call) -> bool {
    // A refresh holds the lock while the caller thinks.
    let is_lending = view.callbacks.iter().any(|it| {
        it.method == "login/refresh" && it.at < call.ended && it.answered.min(it.cancelled) > call.asked
    });
    is_lending
        || may_be_outrun(view, call)
        || has_unsigned_lock(view, files, call)
        || has_foreign_lock(view, files, call.asked, call.ended)
}

/// A crash between making the lock and signing it leaves one that is broken only at the age of `lock_timeout`.
fn has_unsigned_lock(view: &View, files: &Files, call: &Call) -> bool {
    let began = view.lives[call.runtime].began;
    files.paths("").iter().filter(|path| path.ends_with("auth.json.lock")).any(|path| {
        let has_outer = files.at(&path.replace("auth.json.lock", "auth.lock"), began).is_some();
        let is_unsigned = |note: &[u8]| match note {
            // Codex's empty pair keeps nobody waiting.
            [] => !has_outer,
            _ => serde_json::from_slice::<ProcessId>(note).is_err(),
        };
        files.at(path, began).is_some_and(|it| is_unsigned(&it.bytes))
            && files.changes(path, began, call.asked).next().is_none()
    })
}

/// With time for only one more try, other runs or their recoveries may hold the lock at both.
pub(super) fn may_be_outrun(view: &View, call: &Call) -> bool {
    let runtime = &view.lives[call.runtime];
    let is_rival = |it: &Call| it.method == "run" && (it.races(call) || it.asked < call.asked && !it.is_ok());
    runtime.duration("runs", "lock_timeout", 30_000) <= runtime.duration("runs", "lock_retry", 50)
        && view.calls.iter().any(is_rival)
}

pub(super) fn judge(view: &View, files: &Files) {
    for (at, event) in view.story().filter(|(_, event)| super::is_runtimes(event)) {
        if let EventKind::FileOpen { path, mode: Some(_), error: None, .. } = &event.kind
            && let Some(login) = path.strip_suffix(".draft").filter(|it| it.ends_with("auth.json"))
        {
            judge_held(view, files, &format!("{login}.lock"), at);
        }
    }
    let renewals = Vec::from_iter(view.callbacks.iter().filter(|it| it.method == "login/refresh"));
    for (place, renewal) in renewals.iter().enumerate() {
        let Some(runtime) = view.runtime_at(renewal.at) else { continue };
        let over = renewal.answered.min(renewal.cancelled).min(runtime.ended);
        let next = renewals[place + 1..].iter().find(|it| it.params["file"] == renewal.params["file"]);
        let due = view.after(renewal.at, runtime.duration("runs", "lock_timeout", 30_000));
        view.judge(
            LOCK,
            over.min(due),
            over <= due && next.is_none_or(|next| next.at > over),
            || view.is_hindered(RUNS, "", renewal.at, over.min(due)),
            || {
                format!(
                    "a refresh of {} outlasted `lock_timeout`, or had no lock",
                    text(&renewal.params["file"])
                )
            },
        );
    }
    for call in view.calls.iter().filter(|call| call.method == "run" && call.is_answered()) {
        let is_alone = || !view.calls.iter().any(|it| it.method == "run" && it.races(call));
        let is_calm = || !view.is_hindered(RUNS, "", view.lives[call.runtime].began, call.ended);
        if call.code() == "lock-timeout" && is_alone() && is_calm() {
            judge_timeout(view, files, call);
        } else if call.result["status"] == "succeeded" && call.params["share_login"] != true {
            judge_outer_removed(view, files, call);
        }
    }
    for loss in files.losses.iter().filter(|loss| loss.path.ends_with("/auth.lock")) {
        let is_codexs = |path: &str| {
            let mut changes = files.changes(path, 0, loss.at - 1);
            changes.all(|(at, _)| view.events[*at].process.name == DRIVER)
        };
        let inner = loss.path.replace("auth.lock", "auth.json.lock");
        let is_claimed = || {
            let mut notes = files.changes(&inner, 0, loss.at).filter_map(|(_, node)| node.as_ref());
            notes.any(|note| String::from_utf8_lossy(&note.bytes).contains("auth.lock"))
        };
        view.require(LOCK, loss.at, !is_codexs(loss.path) || is_claimed(), || {
            format!("the runtime removed {}, which it had not made", loss.path)
        });
    }
}

/// While the runtime writes beside the login, the lock's file names it, or is one of Codex's empty pair.
fn judge_held(view: &View, files: &Files, lock: &str, at: usize) {
    let (held, outer) = (files.at(lock, at), lock.replace("auth.json.lock", "auth.lock"));
    let holds = files.at(&outer, at).is_some()
        && held.is_some_and(|it| {
            it.bytes.is_empty()
                || serde_json::from_slice(&it.bytes)
                    .is_ok_and(|id: ProcessId| id.pid == view.events[at].process.id.pid)
        });
    let is_meddled = || {
        // Only a fault lets time pass between taking the lock and using it.
        let is_slowed = view.has_harm(&[Harm::Wait], RUNS, "", view.before(at, Duration::from_millis(1)), at);
        let since = if is_slowed { 0 } else { view.instant(at) };
        [lock, &outer].iter().any(|path| is_changed_by_user(view, files, path, since, at))
    };
    view.judge(LOCK, at, holds, is_meddled, || {
        format!("the runtime began a copy-back without holding {lock}")
    });
}

/// A lock with no holder's name is broken, or shared, before the wait for it is over.
fn judge_timeout(view: &View, files: &Files, call: &Call) {
    let has_rival = view.calls.iter().any(|it| {
        it.method == "run"
            && it.asked < call.asked
            && (it.result["status"] != "succeeded" || it.params["share_login"] == true)
    });
    let has_holder = files.paths("").iter().filter(|path| path.ends_with(".lock")).any(|path| {
        is_changed_by_user(view, files, path, view.instant(call.asked), call.ended)
            || files
                .at(path, call.asked)
                .is_some_and(|it| serde_json::from_slice::<ProcessId>(&it.bytes).is_ok())
    });
    view.judge(
        LOCK,
        call.ended,
        has_holder,
        || has_rival,
        || format!("{call} waited in vain for a lock that nobody held"),
    );
}

fn judge_outer_removed(view: &View, files: &Files, call: &Call) {
    for path in files.paths("").into_iter().filter(|path| path.ends_with("/auth.lock")) {
        let last = files.changes(path, call.asked, call.ended).last();
        let is_left = last
            .is_some_and(|(at, node)| node.is_some() && view.events[*at].actor.as_deref() == Some(call.id));
        view.judge(
            TIDY,
            call.ended,
            !is_left,
            || view.is_hindered(RUNS, "", call.asked, call.ended),
            || format!("{call} succeeded, and left {path} behind"),
        );
    }
}
