//! What may account for each error of a run.

use super::files::Files;
use super::journey::{Journey, is_changed_by_user, sandbox_calls};
use super::lock::may_be_locked_out;
use super::outcomes::{CAUSE, PATIENCE, STOPPING, timeout_of};
use crate::invariants::view::{Call, Harm, NEVER, RUNS, View, show, text};
use std::time::Duration;

pub(super) fn judge(
    view: &View,
    files: &Files,
    call: &Call,
    journey: Option<&Journey>,
    others: &[&Call],
    journeys: &[Journey],
) {
    let runtime = &view.lives[call.runtime];
    let limit = runtime.size("runs", "folder_limit", 64 << 20);
    let size = |folder: &std::collections::BTreeMap<&str, super::files::Node>| {
        folder.values().filter(|it| !it.is_link).map(|it| it.bytes.len()).sum::<usize>()
    };
    let largest = |journey: &Journey| {
        journey.folders.iter().map(|it| size(&it.sent).max(size(&it.left))).max().unwrap_or(0)
    };
    let has_passed_limit = |folder: &str| {
        let changes =
            files.paths(folder).into_iter().flat_map(|path| files.changes(path, call.asked, call.ended));
        changes.map(|(at, _)| *at).chain([call.asked]).any(|at| size(&files.folder(folder, at)) > limit)
    };
    let may_be_too_large =
        |it: &Journey| largest(it) > limit || has_passed_limit(&format!("{}/workspace", it.sandbox));
    let is_odd = |journey: &Journey| {
        let is_tangled = |folder: &super::journey::Folder| {
            folder.edits().iter().any(|name| {
                name.contains('/')
                    && is_changed_by_user(
                        view,
                        files,
                        &format!("{}/{}", folder.local, name.split('/').next().unwrap_or_default()),
                        0,
                        NEVER,
                    )
            })
        };
        journey.folders.len() < 2 || journey.folders.iter().any(is_tangled)
    };
    let mut earlier = journeys.iter().filter(|it| {
        it.call.asked < call.asked
            && it.call.params["sandbox"] == call.params["sandbox"]
            && it.due > call.ended
    });
    let has_lain_over = |role: &str| {
        let local = text(&call.params[role]);
        runtime.settings["runs"].get("folder_limit").is_some()
            && if local.is_empty() { role == "workspace" } else { has_passed_limit(local) }
    };
    let is_second = others.iter().any(|it| {
        it.method == "run"
            && !matches!(it.code(), "busy" | "bad-request")
            && it.asked < view.instant(call.asked)
            && it.ended > view.settled(call.asked)
    });
    if call.code() == "sandbox-unreachable" {
        // The pauses double, and the last one is not begun unless it fits.
        let (timeout, took) =
            (runtime.duration("runs", "link_timeout", 30_000), view.elapsed(call.asked, call.ended));
        view.require(PATIENCE, call.ended, took * 2 + Duration::from_millis(100) >= timeout, || {
            format!("{call} gave the sandbox up after {took:?} of its {timeout:?}")
        });
    }
    let name = text(&call.params["sandbox"]);
    let is_misnamed = !(1..=64).contains(&name.len())
        || !name.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it));
    let holds = match call.code() {
        "bad-request" => is_misnamed || text(&call.error["message"]).starts_with("run"),
        _ if is_misnamed => false,
        code if is_second && !matches!(code, "busy" | "bad-request") => false,
        "" if journey.is_none() => {
            call.result["status"] == "failed"
                && (others.iter().any(|it| it.method == "cancel-run")
                    || view.failed_spawns.iter().any(|at| call.spans(*at))
                    || timeout_of(view, call).is_zero())
        }
        "" => journey.is_none_or(|it| {
            call.result["status"] != "succeeded"
                || largest(it) <= limit
                || it.is_tampered(view, files, "", call.ended)
        }),
        "busy" => others.iter().any(|it| it.method == "run"),
        "no-sandbox" => sandbox_calls(view).any(|it| call.spans(it.at) && it.data["error"] == "no-sandbox"),
        "sandbox-unreachable" => {
            let mut services = view.lives.iter().filter(|life| life.label.runs("sandbox"));
            // The sandbox is silent while it stops a provider.
            let is_impatient = runtime.duration("runs", "link_silence", 10_000) < STOPPING;
            !services.any(|life| life.began < call.asked && call.ended < life.ended)
                || runtime.settings["runs"].get("service").is_some()
                || is_impatient
        }
        "too-large" => {
            journey.is_some_and(may_be_too_large)
                || has_lain_over("workspace")
                || has_lain_over("instructions")
        }
        "lock-timeout" => {
            may_be_locked_out(view, files, call)
                && view.elapsed(call.asked, call.ended) >= runtime.duration("runs", "lock_timeout", 30_000)
        }
        "unfinished-run" => {
            may_be_locked_out(view, files, call) || earlier.any(|it| may_be_too_large(it) || is_odd(it))
        }
        "restore-failed" | "collect-failed" => journey.is_some_and(is_odd),
        _ => false,
    };
    // The sandbox may still be serving a call that the runtime has given up.
    let is_excused = || {
        view.is_hindered(RUNS, "", call.asked, call.ended)
            || view.has_harm(&[Harm::Wait], RUNS, "", view.instant(call.asked), call.ended)
    };
    view.judge(CAUSE, call.ended, holds, is_excused, || {
        format!(
            "{call} gave {}, and nothing that happened gives a cause for that",
            show(if call.is_ok() { call.result } else { call.error })
        )
    });
}
