//! A run's answer says what became of its provider, and each error and stop has a cause.

use super::files::Files;
use super::journey::{Journey, sandbox_calls};
use super::redaction;
use crate::invariants::view::{Call, Harm, NEVER, RUNS, View, quote, show, text};
use sessim_world::trace::{DRIVER, Stream};
use sessim_world::units::duration_of;
use std::time::Duration;

rules! {
    Model "MODEL-runs" "A run's answer says what became of its provider, and each error and stop has a cause.";
    RESULT "result" "A run gives its provider's exit status, output and complaint, and succeeds if, and only if, the provider did.",
    STOP "stop" "A provider is stopped at its timeout, when it is cancelled or at a shutdown, and not otherwise.",
    CAUSE "cause" "An error has its cause in the request, another run, a lock, a limit or a fault. A folder past `folder_limit` is refused.",
    BRIDGE "bridge" "A call over the bridge reaches the caller once and unchanged, and its answer reaches the provider.",
    LAUNCH "launch" "A provider gets the run's prompt, and a bridge only if the run asks for one.",
    RECOVERED "recovered" "A run is recorded as open until it is torn down, and is tried again in time. The caller hears when that succeeds, and of no other.",
    PATIENCE "patience" "A call to the sandbox is repeated for `link_timeout`, under a number of its own. No try outlasts `link_silence`.",
}

/// The sandbox's own time from TERM to KILL, and a little more.
pub(super) const STOPPING: Duration = Duration::from_millis(2600);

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
            super::causes::judge(view, files, call, journey, &others, journeys);
            if let Some(journey) = journey {
                judge_provider(view, journey, &others);
                judge_duration(view, journey);
                super::bridge::judge(view, files, journey);
                redaction::judge(view, files, journey);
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
        judge_shutdown(view, journey);
        judge_recovery(view, files, journey);
    }
}

fn judge_launch(view: &View, journey: &Journey) {
    let (call, agent) = (journey.call, journey.agent);
    let (prompt, last) = (text(&call.params["prompt"]), agent.args.last().map_or("", String::as_str));
    let is_piped = prompt.len() >= 128 << 10 || prompt.contains('\0');
    let refresh_url = agent.env.get("SESSIM_BRIDGE_URL").filter(|_| journey.shares_login());
    let has_bridge = call.params["bridge"] == true || journey.shares_login();
    let holds = last == if is_piped { "-" } else { prompt }
        && agent.env.contains_key("SESSIM_BRIDGE_URL") == has_bridge
        && agent.env.get("CODEX_REFRESH_TOKEN_URL_OVERRIDE")
            == refresh_url.map(|url| format!("{url}/oauth/token")).as_ref();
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
    let mut notes = sandbox_calls(view);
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

/// A runtime that ends in order first stops its providers.
fn judge_shutdown(view: &View, journey: &Journey) {
    let (call, agent, runtime) = (journey.call, journey.agent, &view.lives[journey.call.runtime]);
    let told = runtime.stdin_closed;
    if call.spans(told) && agent.is_alive_at(told) && runtime.status.is_some_and(|status| status.success()) {
        view.judge(
            STOP,
            runtime.ended,
            agent.ended < runtime.ended,
            || view.has_harm(&[Harm::Wait, Harm::Error, Harm::Forgery], RUNS, "", call.asked, runtime.ended),
            || format!("the provider of {call} outlived a runtime that ended in order"),
        );
    }
}

/// Teardown waits only for the lock: once for a comparison of logins that is under way, and once for itself.
fn judge_duration(view: &View, journey: &Journey) {
    let call = journey.call;
    let limit = view.lives[call.runtime].duration("runs", "lock_timeout", 30_000);
    let due = view.after(journey.agent.ended, limit * 2 + Duration::from_secs(1));
    view.judge(
        RESULT,
        due.min(call.ended),
        call.ended <= due,
        || view.is_hindered(RUNS, "", call.asked, due),
        || format!("the provider of {call} ended, and the answer is more than twice `lock_timeout` late"),
    );
}

pub(super) fn timeout_of(view: &View, call: &Call) -> Duration {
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
            may_be_cancelled || ran >= timeout || view.lives[call.runtime].stdin_closed < stopped,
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
                && !told.is_empty()
                && (redaction::is_end_of(told, complaint.trim()) || complaint.trim().is_empty())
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
        && redaction::is_end_of(output, &said)
        && (output.len() >= said.len().min(60_000) || output.contains("[redacted]"));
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
