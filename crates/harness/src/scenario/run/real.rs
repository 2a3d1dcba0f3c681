//! A run on real processes, confined to a temporary folder of its own.

use super::setup::OsLimits;
use super::{Failure, Recorder};
use crate::report::Verdict;
use sessim_world::observe::Machine;
use sessim_world::os::{self, Confinement};
use std::io::Write;
use std::path::Path;
use std::rc::Rc;
use std::sync::atomic::Ordering;
use std::time::Duration;

const INTERRUPT_POLL: Duration = Duration::from_millis(50);
const PROBE_SIZE: usize = 16 << 10;
pub const INTERRUPTED: &str = "the run was interrupted";

/// Gives the reason if the run could not be held.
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
        let world = machine.world();
        let interruption = async {
            while !limits.interrupted.load(Ordering::Relaxed) {
                world.sleep(INTERRUPT_POLL).await;
            }
            recorder.halt.call(Failure::from(INTERRUPTED).judged(Verdict::Inconclusive));
        };
        tokio::select! { biased; () = drive(machine) => {}, () = interruption => {} }
        // A full disk fails the run's processes in any number of ways, none of them the subject's fault.
        if let Err(error) = tempfile::tempfile().and_then(|mut probe| probe.write_all(&[0; PROBE_SIZE])) {
            let cause = format!("cannot write in {}: {error}", std::env::temp_dir().display());
            recorder.halt.call(Failure::from(cause).judged(Verdict::Inconclusive));
        }
    };
    let supervised = tempfile::Builder::new()
        .prefix("sessim-")
        .tempdir()
        .and_then(|root| os::supervise(Some(confinement), root.path(), interpreter, recorder.clone(), drive));
    let error = supervised.err()?;
    Some(Failure::from(format!("cannot run on the OS: {error}")).judged(Verdict::Inconclusive))
}
