//! One JavaScript program on QuickJS, run a slice at a time.
//!
//! QuickJS can abort a running script but not pause it. So the engine lives in a coroutine, and its
//! interrupt handler switches back to the caller. Slices are measured in work done, never in time,
//! which makes them the same on every run. Nothing here does I/O: a slice returns its [`Effect`]s.

mod date;
mod engine;
mod exchange;
mod globals;
mod slices;
#[cfg(test)]
mod tests;
mod values;

use std::cell::RefCell;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};
use engine::STACK_SIZE;
use exchange::Resume;

pub(super) use exchange::{Effect, Event, Program, Slice, Status, Tool};
pub(super) use values::Values;

const SPARE_STACKS_MAX: usize = 8;

thread_local! {
    /// Mapping a stack and faulting it in costs more than running a short script.
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// A script that can be paused. Dropping it ends it and frees all that it holds.
pub(super) struct Script(Option<Coroutine<Resume, Slice, Slice>>);

impl Script {
    pub fn new(program: Program) -> std::io::Result<Self> {
        let spare = SPARE_STACKS.with_borrow_mut(Vec::pop);
        let stack = spare.map_or_else(|| DefaultStack::new(STACK_SIZE), Ok)?;
        Ok(Self(Some(Coroutine::with_stack(stack, |yielder, first| {
            slices::Slices::scope(yielder, first, |slices| engine::run(program, slices))
        }))))
    }

    /// Runs one slice, during which `Date.now()` is `unix_ms`.
    /// Only an idle script takes an event, and a finished one must not be run again.
    pub fn run(&mut self, unix_ms: u64, event: Option<Event>) -> Slice {
        let coroutine = self.0.as_mut().expect("taken only by drop");
        match coroutine.resume(Resume::Run { unix_ms, event }) {
            CoroutineResult::Yield(slice) | CoroutineResult::Return(slice) => slice,
        }
    }
}

impl Drop for Script {
    /// A dropped coroutine unwinds, which must not cross C frames. So the engine is asked to return.
    fn drop(&mut self) {
        let Some(mut coroutine) = self.0.take() else {
            return;
        };
        if !coroutine.started() {
            coroutine.force_unwind();
        } else if !coroutine.done() {
            coroutine.resume(Resume::Stop);
        }
        let stack = coroutine.into_stack();
        // The pool is gone if the thread is ending; the stack is then unmapped.
        let _ = SPARE_STACKS.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            if spare.len() < SPARE_STACKS_MAX {
                spare.push(stack);
            }
        });
    }
}
