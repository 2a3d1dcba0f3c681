//! A run on real processes, confined to a temporary folder of its own.

use super::setup::OsLimits;
use super::{Failure, Recorder, Run};
use crate::pauses::Stopwatch;
use crate::report::Verdict;
use crate::scratch;
use sessim_world::observe::Machine;
use sessim_world::os::{self, Confinement, shortage};
use std::path::Path;
use std::rc::Rc;
use std::sync::atomic::Ordering;
use std::time::Duration;

const INTERRUPT_POLL: Duration = Duration::from_millis(50);
pub const INTERRUPTED: &str = "the run was interrupted";

/// Runs `driver` on real processes. An error says why the run could not be set up or finished.
pub(super) fn run<F: Future<Output = ()>>(
    interpreter: &Path,
    limits: &OsLimits,
    recorder: &Rc<Recorder>,
    drive: impl FnOnce(Rc<dyn Machine>) -> F,
) -> Option<Failure> {
    let told = recorder.clone();
    let confinement = Confinement::new(limits.allowed.clone(), move |cause| {
        let rule =
            "a scenario keeps to its own folder, programs and ports; `--allow PATH` adds a file or folder";
        told.halt.call(Failure::from(cause).with("rule", rule.to_owned()));
    });
    let drive = async |machine: Rc<dyn Machine>| {
        let (world, root) = (machine.world(), machine.root().to_owned());
        let interruption = async {
            while !limits.interrupted.load(Ordering::Relaxed) {
                world.sleep(INTERRUPT_POLL).await;
            }
            recorder.halt.call(Failure::blameless(INTERRUPTED));
        };
        tokio::select! { biased; () = drive(machine) => {}, () = interruption => {} }
        // A full disk fails the run's processes in any number of ways, none of them the subject's fault.
        shortage::of_room(&root).into_iter().for_each(|cause| recorder.halt.blame_machine(cause));
    };
    let supervised = scratch::folder()
        .and_then(|root| os::supervise(Some(confinement), root.path(), interpreter, recorder.clone(), drive));
    let error = supervised.err()?;
    let cause = shortage::describe(&error).unwrap_or_else(|| error.to_string());
    Some(Failure::blameless(format!("cannot run on the OS: {cause}")))
}

/// Makes a failure inconclusive if a shortage or a suspension may have caused it. Returns whether it was a suspension.
pub(super) fn excuse(run: &mut Run, stopwatch: Stopwatch) -> bool {
    let has_failed = run.failure.as_ref().is_some_and(|failure| failure.verdict == Verdict::Fail);
    if !has_failed && run.violations.is_empty() {
        return false;
    }
    let suspension = stopwatch.suspension();
    let Some(cause) = suspension.clone().or_else(shortage::probe) else { return false };
    let findings =
        run.failure.iter().map(|failure| &failure.message).chain(run.violations.iter().map(|it| &it.message));
    run.failure =
        Some(findings.fold(Failure::blameless(cause), |excused, text| excused.with("seen", text.clone())));
    run.unchecked.extend(run.violations.drain(..).map(|violation| violation.id));
    suspension.is_some()
}
