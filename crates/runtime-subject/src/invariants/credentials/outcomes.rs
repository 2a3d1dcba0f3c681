//! A run's answer says what became of its provider, and each error and stop has a cause.

use super::files::Files;
use super::journey::{Journey, is_changed_by_user};
use super::lock::may_be_locked_out;
use crate::invariants::view::{Call, Harm, NEVER, RUNS, View, quote, show, text};
use sessim_world::trace::{DRIVER, Stream};
use sessim_world::units::duration_of;
use std::time::Duration;

rules! {
    Model "MODEL-runs" "A run's answer says what became of its provider, and each error and stop has a cause.";
    RESULT "result" "A run gives its provider's exit status, output and complaint, and succeeds if, and only if, the provider did.",
    STOP "stop" "A provider is stopped at its timeout or when it is cancelled, and not otherwise.",
    CAUSE "cause" "An error has its cause in the request, another run, a lock, a limit or a fault. A folder past `folder_limit` is refused.",
    BRIDGE "bridge" "A call over the bridge reaches the caller once and unchanged, and its answer reaches the provider.",
    LAUNCH "launch" "A provider gets the run's prompt, and a bridge only if the run asks for one.",
    RECOVERED "recovered" "The caller hears when a run that was left open has been torn down, and of no other.",
    PATIENCE "patience" "A call to the sandbox is repeated for `link_timeout`.",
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
            if let Some(journey) = journey {
                judge_provider(view, journey, &others);
                super::bridge::judge(view, files, journey);
            }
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
    for journey in journeys {
        judge_launch(view, journey);
        judge_recovery(view, files, journey);
    }
}

fn judge_launch(view: &View, journey: &Journey) {
    let (call, agent) = (journey.call, journey.agent);
    let (prompt, last) = (text(&call.params["prompt"]), agent.args.last().map_or("", String::as_str));
    let is_piped = prompt.len() >= 128 << 10 || prompt.contains('\0');
    let has_bridge = call.params["bridge"] == true || journey.shares_login();
    let holds = last == if is_piped { "-" } else { prompt }
        && agent.env.contains_key("SESSIM_BRIDGE_URL") == has_bridge
        && agent.env.contains_key("CODEX_REFRESH_TOKEN_URL_OVERRIDE") == journey.shares_login();
    view.require(LAUNCH, agent.began, holds, || {
        let variables = Vec::from_iter(agent.env.keys().filter(|key| key.contains("_URL")));
        format!(
            "{call} asked for {}, and its provider got {} and {variables:?}",
            show(call.params),
            quote(last)
        )
    });
}

fn judge_recovery(view: &View, files: &Files, journey: &Journey) {
    let call = journey.call;
    let told = view.notices.iter().find(|it| it.name == "run/recovered" && it.data["run"] == journey.id());
    if let Some(told) = told {
        let holds = call.result["status"] != "succeeded" && told.data["sandbox"] == call.params["sandbox"];
        return view.judge(
            RECOVERED,
            told.at,
            holds,
            || view.has_harm(&[Harm::Error, Harm::Forgery], RUNS, "", call.asked, call.ended),
            || format!("{call} gave {}, and later the caller was told {}", show(call.result), told.data),
        );
    }
    let mut notes = view.lives.iter().flat_map(|life| life.notes("sandbox.call"));
    let fetched = notes
        .find(|it| it.data["run"] == journey.id() && it.data["op"] == "download")
        .map_or(NEVER, |it| it.at);
    let has_failed_teardown =
        matches!(call.code(), "collect-failed" | "restore-failed" | "lock-timeout" | "too-large");
    if !call.is_ok() && (fetched > call.ended || has_failed_teardown) && journey.overwritten != NEVER {
        let is_excused = || {
            view.is_hindered(RUNS, "", fetched.max(call.ended), journey.overwritten)
                || files.removed_folders.iter().any(|(_, path)| *path == journey.sandbox)
        };
        view.judge(RECOVERED, journey.overwritten, false, is_excused, || {
            format!("{call} was left open, and its sandbox has a new run with no word of that one")
        });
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
    let Some(status) = agent.status.filter(|_| call.is_ok() && agent.ended < call.ended) else { return };
    let (said, output, code) = (
        journey.written(view, Stream::Stdout),
        text(&call.result["output"]),
        text(&call.result["error"]["code"]),
    );
    let is_right = match code {
        "" => status.success() && stopped > agent.ended,
        "provider-failed" => {
            let (complaint, told) =
                (journey.written(view, Stream::Stderr), text(&call.result["error"]["message"]));
            !status.success()
                && (complaint.trim().ends_with(told) && !told.is_empty()
                    || complaint.trim().is_empty()
                    || told.contains("[redacted]"))
        }
        "timeout" => {
            view.elapsed(call.asked, call.ended) >= timeout
                && view.elapsed(agent.began, agent.ended) >= timeout
        }
        "cancelled" => may_be_cancelled,
        _ => false,
    };
    let holds = is_right
        && call.result["run"] == journey.id()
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
        let times = || {
            files
                .paths(local)
                .into_iter()
                .flat_map(|path| files.changes(path, call.asked, call.ended))
                .map(|(at, _)| *at)
        };
        runtime.settings["runs"].get("folder_limit").is_some()
            && (local.is_empty() && role == "workspace"
                || !local.is_empty()
                    && times().chain([call.asked]).any(|at| size(&files.folder(local, at)) > limit))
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
    let holds = match call.code() {
        code if is_second && !matches!(code, "busy" | "bad-request") => false,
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
            !view.lives.iter().any(|life| {
                    life.label.runs("sandbox") && life.began < call.asked && call.ended < life.ended
                }) || runtime.settings["runs"].get("service").is_some()
 // The sandbox is silent while it stops a provider.
 || runtime.duration("runs", "link_silence", 10_000) < STOPPING
        }
        "too-large" => {
            journey.is_some_and(|it| largest(it) > limit)
                || has_lain_over("workspace")
                || has_lain_over("instructions")
        }
        "lock-timeout" => may_be_locked_out(view, files, call),
        "unfinished-run" => {
            may_be_locked_out(view, files, call) || earlier.any(|it| largest(it) > limit || is_odd(it))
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
