//! A run's answer says what became of its provider, and each error and stop has a cause.

use super::files::Files;
use super::journey::{Journey, is_changed_by_user};
use crate::invariants::view::{Call, Harm, NEVER, RUNS, View, quote, show, text};
use sessim_world::trace::{DRIVER, EventKind, Stream};
use sessim_world::units::duration_of;
use std::time::Duration;

rules! {
    Model "MODEL-runs" "A run's answer says what became of its provider, and each error and stop has a cause.";
    RESULT "result" "A run gives its provider's exit status and output, and succeeds if, and only if, the provider did.",
    STOP "stop" "A provider is stopped at its timeout or when it is cancelled, and not otherwise.",
    CAUSE "cause" "An error has its cause in the request, another run, a lock, a limit or a fault. A folder past `folder_limit` is refused.",
    BRIDGE "bridge" "A call over the bridge reaches the caller once, and its answer reaches the provider.",
}

/// The sandbox's own time from TERM to KILL, and a little more.
const STOPPING: Duration = Duration::from_millis(2600);

pub(super) fn judge(view: &View, files: &Files, journeys: &[Journey]) {
    let calls = Vec::from_iter(view.calls.iter().filter(|call| call.is(&["run", "cancel-run"])));
    for &call in calls.iter().filter(|call| call.is_answered()) {
        let others = Vec::from_iter(
            calls
                .iter()
                .copied()
                .filter(|other| other.params["sandbox"] == call.params["sandbox"] && other.races(call)),
        );
        let journey = journeys.iter().find(|it| it.call.asked == call.asked);
        if call.method == "run" {
            judge_cause(view, files, call, journey, &others, journeys);
            journey.into_iter().for_each(|journey| judge_provider(view, journey, &others));
        } else if let Some(is_cancelled) = call.result["cancelled"].as_bool() {
            let mut runs =
                others.iter().filter(|it| it.method == "run" && !matches!(it.code(), "busy" | "bad-request"));
            let holds = if is_cancelled {
                runs.next().is_some()
            } else {
                !runs.any(|run| run.asked < view.instant(call.asked) && run.ended > call.ended)
            };
            view.judge(
                STOP,
                call.ended,
                holds,
                || view.is_troubled(RUNS, "", call.asked, call.ended),
                || format!("{call} gave {}, which is not so", call.result),
            );
        }
    }
}

fn timeout_of(view: &View, call: &Call) -> Duration {
    duration_of(&call.params["timeout"])
        .unwrap_or(view.lives[call.runtime].duration("runs", "timeout", 3_600_000))
}

fn judge_provider(view: &View, journey: &Journey, others: &[&Call]) {
    let (call, agent, timeout) = (journey.call, journey.agent, timeout_of(view, journey.call));
    let is_hindered = |to: usize| view.is_hindered(RUNS, "", call.asked, to);
    let cancelled = others
        .iter()
        .find(|it| it.result["cancelled"] == true && it.asked > call.asked && it.ended < call.ended)
        .map_or(NEVER, |it| it.ended);
    let may_be_cancelled = others.iter().any(|it| it.method == "cancel-run");
    let stopped = agent.signals.iter().find(|it| it.by.name != DRIVER).map_or(NEVER, |it| it.at);
    if stopped < agent.ended.min(call.ended) {
        let ran = view.elapsed(agent.began, stopped);
        view.judge(
            STOP,
            stopped,
            may_be_cancelled || ran >= timeout,
            || is_hindered(stopped),
            || format!("the provider of {call} was stopped after {ran:?} of its {timeout:?}"),
        );
    }
    let due = view.after(agent.began, timeout.saturating_add(STOPPING)).min(if cancelled == NEVER {
        NEVER
    } else {
        view.after(cancelled.max(agent.began), STOPPING)
    });
    view.judge(
        STOP,
        due.min(agent.ended),
        agent.ended <= due,
        || is_hindered(due),
        || format!("the provider of {call} runs on, past its timeout or a cancel"),
    );
    let during = view.between(agent.began, agent.ended);
    judge_bridge(view, journey);
    let Some(status) = agent.status.filter(|_| call.is_ok() && agent.ended < call.ended) else { return };
    let written = during.iter().filter_map(|event| match &event.kind {
        EventKind::PipeWrite { pipe, text, .. }
            if pipe.owner.id == agent.label.id && pipe.stream == Stream::Stdout =>
        {
            Some(text.text())
        }
        _ => None,
    });
    let (said, output, code) =
        (String::from_iter(written), text(&call.result["output"]), text(&call.result["error"]["code"]));
    let is_right = match code {
        "" => status.success() && stopped > agent.ended,
        "provider-failed" => !status.success(),
        "timeout" => {
            view.elapsed(call.asked, call.ended) >= timeout
                && view.elapsed(agent.began, agent.ended) >= timeout
        }
        "cancelled" => may_be_cancelled,
        _ => false,
    };
    let holds = is_right
        && call.result["exit"] == serde_json::json!(status)
        && (call.result["status"] == "succeeded") == code.is_empty()
        && (said.ends_with(output) && output.len() >= said.len().min(60_000)
            || output.contains("[redacted]"));
    view.judge(
        RESULT,
        call.ended,
        holds,
        || (!code.is_empty() || status.success()) && is_hindered(call.ended),
        || {
            format!(
                "the provider wrote {} and ended with {status}, and {call} gave {}",
                quote(&said),
                show(call.result)
            )
        },
    );
}

fn judge_bridge(view: &View, journey: &Journey) {
    let (call, agent) = (journey.call, journey.agent);
    let is_own =
        |params: &serde_json::Value| agent.env.get("SANDBOX_RUN").is_some_and(|run| params["run"] == **run);
    let mut answers = agent.notes("agent.answered");
    let connections = view
        .between(agent.began, agent.ended)
        .iter()
        .filter(|it| it.process.id == agent.label.id && matches!(it.kind, EventKind::TcpConnect { .. }))
        .count();
    for (place, callback) in
        view.callbacks.iter().filter(|it| it.method == "run/call" && is_own(it.params)).enumerate()
    {
        let (got, due) = (answers.next(), view.settled(callback.answered));
        let is_passed_on = match got {
            Some(got) if callback.error.is_null() => {
                got.data["status"] == 200 && got.data["body"] == *callback.result
            }
            Some(got) => got.data["status"] != 200,
            None => callback.answered == NEVER || agent.ended < due || callback.cancelled != NEVER,
        };
        let is_unseen = agent.label.name != "agent";
        view.judge(BRIDGE, due.min(call.ended), is_unseen || (place < connections && is_passed_on), || view.is_troubled(RUNS, "", call.asked, due), || {
            format!("the provider of {call} made {connections} calls. The caller answered number {} with {}, and the provider got {}", place + 1, show(callback.result), got.map_or("nothing".to_owned(), |it| show(it.data)))
        });
    }
}

fn judge_cause(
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
    let has_lock = || {
        files
            .paths("")
            .iter()
            .any(|path| path.ends_with(".lock") && is_changed_by_user(view, files, path, 0, call.ended))
    };
    // A refresh for another run holds the lock while the caller thinks.
    let is_lending = || {
        view.callbacks.iter().any(|it| {
            it.method == "login/refresh" && it.at < call.ended && it.answered.min(it.cancelled) > call.asked
        })
    };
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
    let has_lain_over = || {
        let local = text(&call.params["workspace"]);
        let times = || {
            files
                .paths(local)
                .into_iter()
                .flat_map(|path| files.changes(path, call.asked, call.ended))
                .map(|(at, _)| *at)
        };
        runtime.settings["runs"].get("folder_limit").is_some()
            && (local.is_empty()
                || times().chain([call.asked]).any(|at| size(&files.folder(local, at)) > limit))
    };
    // With time for only one more try, another run may hold the lock at both.
    let is_outrun = || {
        runtime.duration("runs", "lock_timeout", 30_000) <= runtime.duration("runs", "lock_retry", 50)
            && journeys.iter().any(|it| it.call.id != call.id && it.call.overlaps(call.asked, call.ended))
    };
    let holds = match call.code() {
        "" if journey.is_none() => {
            call.result["status"] == "failed"
                && (others.iter().any(|it| it.method == "cancel-run")
                    || view.failed_spawns.iter().any(|at| call.spans(*at))
                    || timeout_of(view, call).is_zero())
        }
        "" => journey.is_none_or(|it| call.result["status"] != "succeeded" || largest(it) <= limit),
        "bad-request" => {
            text(&call.error["message"]).starts_with("run")
                || !text(&call.params["sandbox"])
                    .bytes()
                    .all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it))
                || !(1..=64).contains(&text(&call.params["sandbox"]).len())
        }
        "busy" => others.iter().any(|it| it.method == "run"),
        "no-sandbox" => view
            .lives
            .iter()
            .flat_map(|life| life.notes("sandbox.call"))
            .any(|it| call.spans(it.at) && it.data["error"] == "no-sandbox"),
        "sandbox-unreachable" => {
            !view
                .lives
                .iter()
                .any(|life| life.label.runs("sandbox") && life.began < call.asked && call.ended < life.ended)
                || runtime.settings["runs"].get("service").is_some()
        }
        "too-large" => journey.is_some_and(|it| largest(it) > limit) || has_lain_over(),
        "lock-timeout" => has_lock() || is_lending() || is_outrun(),
        "unfinished-run" => has_lock() || is_lending() || earlier.any(|it| largest(it) > limit || is_odd(it)),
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
