//! Who else may have had the lock on the user's login.

use super::files::Files;
use super::journey::is_changed_by_user;
use crate::invariants::view::{Call, View};
use serde::Deserialize;
use serde_json::Value;
use sessim_world::process::ProcessId;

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
                || holder.is_none_or(|holder| {
                    holder == view.events[*at].process.id || view.life_of(holder, to).is_some()
                })
        })
    })
}

/// Whether a run may have waited for the lock in vain, with no fault in its way.
pub(super) fn may_be_locked_out(view: &View, files: &Files, call: &Call) -> bool {
    // A refresh holds the lock while the caller thinks.
    let is_lending = view.callbacks.iter().any(|it| {
        it.method == "login/refresh" && it.at < call.ended && it.answered.min(it.cancelled) > call.asked
    });
    is_lending || may_be_outrun(view, call) || has_foreign_lock(view, files, call.asked, call.ended)
}

/// With time for only one more try, other runs or their recoveries may hold the lock at both.
pub(super) fn may_be_outrun(view: &View, call: &Call) -> bool {
    let runtime = &view.lives[call.runtime];
    let is_rival = |it: &Call| it.method == "run" && (it.races(call) || it.asked < call.asked && !it.is_ok());
    runtime.duration("runs", "lock_timeout", 30_000) <= runtime.duration("runs", "lock_retry", 50)
        && view.calls.iter().any(is_rival)
}
