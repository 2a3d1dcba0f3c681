//! A stage for a caller that takes the steps itself, on a third party's program.

use super::Stage;
use crate::Subject;
use crate::scenario::run::{Dialect, Recorder, Setup, SweepBranch, Target};
use sessim_world::process::ProcessId;
use sessim_world::sim::FIXED_SEED;
use sessim_world::trace::Event;
use std::any::Any;
use std::cell::Ref;
use std::io;
use std::rc::Rc;
use std::sync::Arc;

impl Stage {
    /// Gives `drive` a stage of real processes in a temporary folder. It is not confined, and no invariant is checked.
    /// If the machine runs out of something, `drive` is dropped and the error says what.
    pub fn on_os(
        subject: Arc<Subject>,
        drive: impl AsyncFnOnce(Rc<Self>) -> io::Result<()>,
    ) -> io::Result<()> {
        let (interpreter, root) = (std::env::current_exe()?, tempfile::tempdir()?);
        let target = Target::Os { interpreter: interpreter.clone(), limits: Default::default() };
        let setup = Setup { subject: subject.clone(), target, defects: Vec::new() };
        let recorder = Rc::new(Recorder::new(&setup, SweepBranch::default()));
        let drive = async |machine| {
            let stage = Self::new(subject, machine, recorder.clone(), FIXED_SEED, false);
            tokio::select! { biased; () = recorder.halt.called() => Ok(()), result = drive(stage) => result }
        };
        let result = sessim_world::os::supervise(None, root.path(), &interpreter, recorder.clone(), drive);
        recorder.detach();
        recorder.halt.cause().map_or_else(|| result?, |cause| Err(io::Error::other(cause.message.clone())))
    }

    pub fn set_dialect(&self, dialect: Rc<dyn Dialect>) {
        self.recorder.dialect.replace(Some(dialect));
    }

    pub fn dialect<D: Dialect>(&self) -> Option<Rc<D>> {
        (self.recorder.dialect.borrow().clone()? as Rc<dyn Any>).downcast().ok()
    }

    /// The trace so far. Let go of it before anything more can happen.
    pub fn events(&self) -> Ref<'_, Vec<Event>> {
        self.recorder.events.borrow()
    }

    pub fn find_process(&self, name: &str, living: bool) -> Option<ProcessId> {
        self.recorder.resolve(name, living)
    }

    pub fn is_alive(&self, process: ProcessId) -> bool {
        self.recorder.processes.borrow().is_alive(process)
    }
}
