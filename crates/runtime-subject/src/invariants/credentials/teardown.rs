//! INV-10: teardown follows the provider's stop, whole and in order, and its failures are told.

use super::Judging;
use super::runs::{News, Run, Runs};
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
    steps: Vec<String>,
    /// By call number: the step, and whether any try of that call succeeded.
    calls: BTreeMap<u64, (&'static str, bool)>,
    logged_failures: Vec<String>,
}

fn step_of(call: &Value) -> Option<&'static str> {
    match (call["op"].as_str()?, call["path"].as_str()) {
        ("download", Some("instructions")) => Some("collect"),
        ("bridge-stop", _) => Some("bridge-stop"),
        ("download", _) => Some("restore"),
        _ => None,
    }
}

impl Teardown {
    pub fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        let Some((run, news)) = self.0.follow(event) else { return Ok(()) };
        let progress = &mut run.state;
        match news {
            News::ProviderStarted => (progress.started, progress.running) = (true, true),
            News::ProviderStopped => {
                progress.running = false;
                progress.provider_failed =
                    matches!(&event.kind, EventKind::Exit { status } if !status.success());
            }
            News::Replied { result, error } => return judge(cx, run, result, error),
            News::Call(call) if call["op"] == "stop" => {
                progress.recovering |= !progress.steps.is_empty();
                progress.stop_refused = !call["error"].is_null();
            }
            _ if progress.recovering => {}
            News::Call(call) => {
                let (Some(step), Some(number)) = (step_of(call), call["call"].as_u64()) else {
                    return Ok(());
                };
                cx.case(ORDER);
                if progress.running {
                    return Err(format!(
                        "run {} began {step} while its provider was still running",
                        run.request
                    ));
                }
                // A try that the runtime has given up on may still arrive.
                if !progress.calls.contains_key(&number)
                    && !progress.logged_failures.iter().any(|it| it == step)
                {
                    progress.steps.push(step.to_owned());
                }
                progress.calls.entry(number).or_insert((step, false)).1 |= call["error"].is_null();
            }
            News::StepFailed(step) => {
                progress.logged_failures.push(step.to_owned());
                if progress.steps.last().is_none_or(|last| last != step) {
                    progress.steps.push(step.to_owned());
                }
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
    let Progress { started, steps, calls, logged_failures, .. } = &run.state;
    let code = error.and_then(|error| error["code"].as_str());
    let lost_touch = code == Some("sandbox-unreachable") && logged_failures.is_empty();
    let never_stopped = run.state.stop_refused && error.is_some() && steps.is_empty();
    if !started || lost_touch || never_stopped || matches!(code, Some("lost" | "shutting-down")) {
        return Ok(());
    }
    let bridged = run.flag("bridge") || run.flag("share_login");
    let due: Vec<_> = ["collect", "bridge-stop", "restore"]
        .into_iter()
        .filter(|step| bridged || *step != "bridge-stop")
        .collect();
    cx.case(ORDER);
    if *steps != due {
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
    match refused.or(logged_failures.first().map(String::as_str)) {
        Some(step) if result.is_some_and(|result| result["status"] == "succeeded") => {
            Err(format!("run {} was reported as a success, though its {step} failed", run.request))
        }
        _ => Ok(()),
    }
}
