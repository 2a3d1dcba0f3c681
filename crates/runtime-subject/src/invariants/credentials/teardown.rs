//! INV-10: teardown follows the provider's stop, whole and in order, and its failures are told.

use super::runs::{News, Run, Runs};
use super::{Files, Follower, Judging};
use crate::invariants::view::{Harm, RUNS, Trouble, text};
use serde_json::Value;
use sessim_world::trace::{Event, EventKind};
use std::collections::BTreeMap;

rules! {
    Liveness "INV-10" "Unless the runtime crashes, cannot reach the sandbox or is refused the stop, the provider's stop is followed by collect, bridge \
         stop if there is a bridge, and restore: once each, in that order. If one fails, the run is no success, and a \
         failure of the provider is still the one reported.";
    ORDER "order" "Teardown follows the provider's stop, whole and in order.",
    TOLD "told" "A failed step is no success, and hides no failure of the provider.",
}

#[derive(Default)]
pub(super) struct Teardown(Runs<Progress>);

#[derive(Default)]
struct Progress {
    started: bool,
    running: bool,
    provider_failed: bool,
    /// Whether the sandbox answered the latest `stop` with an error, so that the provider may be running.
    stop_refused: bool,
    /// Whether the runtime has begun a second teardown, of a run that the first left open.
    recovering: bool,
    /// When its provider ended.
    began: usize,
    stopped: usize,
    /// By call number: the step, and whether any try of that call succeeded.
    calls: BTreeMap<u64, (&'static str, bool)>,
}

fn step_of(call: &Value) -> Option<&'static str> {
    match (call["op"].as_str()?, call["path"].as_str()) {
        ("download", Some("instructions")) => Some("collect"),
        ("bridge-stop", _) => Some("bridge-stop"),
        ("download", _) => Some("restore"),
        _ => None,
    }
}

impl Follower<Files<'_>> for Teardown {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        let Some((run, news)) = self.0.follow(cx.at, event) else { return Ok(()) };
        let progress = &mut run.state;
        match news {
            News::ProviderStarted => {
                (progress.started, progress.running, progress.began) = (true, true, cx.at)
            }
            News::ProviderStopped => {
                (progress.running, progress.stopped) = (false, cx.at);
                progress.provider_failed =
                    matches!(&event.kind, EventKind::Exit { status } if !status.success());
            }
            News::Replied { result, error } => return judge(cx, run, result, error),
            News::Call(call) if call["op"] == "stop" => {
                progress.recovering |= !progress.calls.is_empty();
                progress.stop_refused = !call["error"].is_null();
            }
            _ if progress.recovering => {}
            News::Call(call) => {
                let (Some(step), Some(number)) = (step_of(call), call["call"].as_u64()) else {
                    return Ok(());
                };
                cx.case(ORDER);
                // A service that starts again finds the provider by a file in its sandbox.
                let is_lost = || {
                    let folder = format!("sandboxes/{}", text(&call["sandbox"]));
                    cx.seen
                        .removed_folders
                        .iter()
                        .any(|(at, path)| *path == folder && (progress.began..cx.at).contains(at))
                        && cx.view.has_harm(&[Harm::Error], RUNS, "", progress.began, cx.at)
                };
                if progress.running && !is_lost() {
                    return Err(format!(
                        "run {} began {step} while its provider was still running",
                        run.request
                    ));
                }
                progress.calls.entry(number).or_insert((step, false)).1 |= call["error"].is_null();
            }
        }
        Ok(())
    }
}

fn judge(
    cx: &Judging,
    run: &Run<Progress>,
    result: Option<&Value>,
    error: Option<&Value>,
) -> Result<(), String> {
    let Progress { started, stopped, calls, .. } = &run.state;
    let steps = Vec::from_iter(calls.values().map(|(step, _)| *step));
    let code = error.and_then(|error| error["code"].as_str());
    let lost_touch = code == Some("sandbox-unreachable") && steps.is_empty();
    let never_stopped = run.state.stop_refused && error.is_some() && steps.is_empty();
    if !started || lost_touch || never_stopped || matches!(code, Some("lost" | "shutting-down")) {
        return Ok(());
    }
    let bridged = run.flag("bridge") || run.flag("share_login");
    let due: Vec<_> = ["collect", "bridge-stop", "restore"]
        .into_iter()
        .filter(|step| bridged || *step != "bridge-stop")
        .collect();
    // A call that the link has lost leaves no note.
    let is_on_link = |it: &Trouble| match it.harm {
        Harm::Death => false,
        Harm::Error => it.operation.is_empty() || it.operation.starts_with("tcp-"),
        _ => true,
    };
    let is_success = result.is_some_and(|result| result["status"] == "succeeded");
    let mut left = due.iter();
    let is_incomplete = steps.len() < due.len() && steps.iter().all(|step| left.any(|due| due == step));
    let is_excused =
        is_incomplete && !is_success && cx.view.troubles(RUNS, "", *stopped, cx.at).any(is_on_link);
    if is_excused {
        cx.view.excuse(ORDER)
    } else {
        cx.case(ORDER)
    }
    if steps != due && !is_excused {
        let (done, due) = (steps.join(", "), due.join(", "));
        return Err(format!(
            "after the provider of run {} stopped, teardown did [{done}] and not [{due}]",
            run.request
        ));
    }
    cx.case(TOLD);
    if let Some(error) = error.filter(|_| run.state.provider_failed) {
        return Err(format!(
            "the provider of run {} failed, but a later error hides that: {error}",
            run.request
        ));
    }
    let refused = calls.values().find(|(_, succeeded)| !succeeded).map(|(step, _)| *step);
    match refused {
        Some(step) if is_success => {
            Err(format!("run {} was reported as a success, though its {step} failed", run.request))
        }
        Some(step) if code.is_some_and(|code| is_of_later_step(code, step)) => {
            Err(format!("the {step} of run {} failed first, and a later failure was reported", run.request))
        }
        _ => Ok(()),
    }
}

fn is_of_later_step(code: &str, step: &str) -> bool {
    match code {
        "bridge-stop-failed" => step == "collect",
        "restore-failed" | "lock-timeout" => step != "restore",
        _ => false,
    }
}
