//! The inside of the coroutine: collects a slice's effects and decides where the slice ends.
//!
//! A slice ends at the engine's interrupt (every 10,000 calls and jumps), after enough effects, or
//! after enough large allocations, which take long without passing an interrupt.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::ptr::{self, NonNull};
use std::rc::Rc;

use super::exchange::{Effect, Event, Resume, Slice, Status};
use corosensei::Yielder;
use rquickjs::allocator::{Allocator, RustAllocator};
use rquickjs::{Ctx, Runtime, qjs};

const SLICE_EFFECTS_MAX: usize = 32;
const SLICE_BYTES_MAX: usize = 8 << 20;
/// Smaller allocations are left to the interrupt.
const LARGE_ALLOCATION: usize = 32 << 10;

#[derive(Default)]
pub(super) struct Slices {
    /// Set only while [`Slices::scope`] runs.
    yielder: Cell<Option<NonNull<Yielder<Resume, Slice>>>>,
    /// Set only while [`Slices::stoppable`] runs.
    engine: Cell<Option<NonNull<qjs::JSRuntime>>>,
    effects: RefCell<Vec<Effect>>,
    bytes: Cell<usize>,
    unix_ms: Cell<u64>,
    stopped: Cell<bool>,
}

impl Slices {
    /// Runs `body` as the whole of a coroutine, and returns its last slice.
    pub fn scope(
        yielder: &Yielder<Resume, Slice>,
        first: Resume,
        body: impl FnOnce(&Rc<Self>) -> Status,
    ) -> Slice {
        let slices = Rc::new(Self::default());
        slices.yielder.set(Some(yielder.into()));
        slices.accept(first);
        let status = body(&slices);
        slices.yielder.set(None);
        debug_assert_eq!(Rc::strong_count(&slices), 1, "the engine outlived its script");
        Slice { effects: slices.effects.take(), status }
    }

    /// An engine that pauses whenever a slice is used up.
    pub fn new_engine(self: &Rc<Self>) -> rquickjs::Result<Runtime> {
        let runtime = Runtime::new_with_alloc(Metered(self.clone()))?;
        let slices = self.clone();
        // The first interrupt comes before any work.
        let mut first = true;
        runtime.set_interrupt_handler(Some(Box::new(move || {
            if !std::mem::take(&mut first) {
                slices.pause(Status::Busy);
            }
            slices.stopped()
        })));
        Ok(runtime)
    }

    /// Lets [`Slices::stop`] reach the engine behind `ctx` while `body` runs.
    pub fn stoppable<T>(&self, ctx: &Ctx<'_>, body: impl FnOnce() -> T) -> T {
        struct Detach<'a>(&'a Slices);
        impl Drop for Detach<'_> {
            fn drop(&mut self) {
                self.0.engine.set(None);
            }
        }
        // SAFETY: `ctx` is a live context.
        self.engine.set(NonNull::new(unsafe { qjs::JS_GetRuntime(ctx.as_raw().as_ptr()) }));
        let _detach = Detach(self);
        body()
    }

    pub fn unix_ms(&self) -> u64 {
        self.unix_ms.get()
    }

    pub fn stopped(&self) -> bool {
        self.stopped.get()
    }

    /// Ends the script: it has no further effect, and never pauses again.
    pub fn stop(&self) {
        self.stopped.set(true);
        // Some built-ins, such as the Promise constructor, swallow even an interrupt. With no stack
        // left the script cannot enter one again, so an interrupt soon lands where it counts.
        if let Some(engine) = self.engine.get() {
            // SAFETY: `stoppable` borrows a context of this engine, and the call only sets a limit.
            unsafe { qjs::JS_SetMaxStackSize(engine.as_ptr(), 1) };
        }
    }

    /// Records an effect that holds `size` bytes.
    pub fn record(&self, effect: Effect, size: usize) {
        if self.stopped() {
            return;
        }
        self.effects.borrow_mut().push(effect);
        if self.effects.borrow().len() >= SLICE_EFFECTS_MAX {
            self.pause(Status::Busy);
        } else {
            self.count(size);
        }
    }

    /// Ends the slice, and returns the event that the next one starts with.
    pub fn pause(&self, status: Status) -> Option<Event> {
        let yielder = self.yielder.get().filter(|_| !self.stopped())?;
        self.bytes.set(0);
        let slice = Slice { effects: self.effects.take(), status };
        // SAFETY: `scope` borrows the yielder. Only the engine holds `self`, and the engine is
        // made, run and freed inside `scope`, so this is the yielder's own coroutine.
        self.accept(unsafe { yielder.as_ref() }.suspend(slice))
    }

    fn accept(&self, resume: Resume) -> Option<Event> {
        match resume {
            Resume::Run { unix_ms, event } => {
                self.unix_ms.set(unix_ms);
                event
            }
            Resume::Stop => {
                self.stop();
                None
            }
        }
    }

    fn count(&self, size: usize) {
        self.bytes.set(self.bytes.get().saturating_add(size));
        if self.bytes.get() >= SLICE_BYTES_MAX {
            self.pause(Status::Busy);
        }
    }

    /// Counts a large allocation. A stopped script gets none, so that it reaches an interrupt soon.
    fn admit(&self, size: usize) -> bool {
        if size < LARGE_ALLOCATION {
            return true;
        }
        let admitted = !self.stopped();
        self.count(size);
        admitted
    }
}

struct Metered(Rc<Slices>);

// SAFETY: every pointer is null or comes from `RustAllocator`, and goes back to it.
unsafe impl Allocator for Metered {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        if self.0.admit(size) { RustAllocator.alloc(size) } else { ptr::null_mut() }
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        if self.0.admit(count.saturating_mul(size)) {
            RustAllocator.calloc(count, size)
        } else {
            ptr::null_mut()
        }
    }

    unsafe fn dealloc(&mut self, ptr: *mut u8) {
        unsafe { RustAllocator.dealloc(ptr) }
    }

    unsafe fn realloc(&mut self, ptr: *mut u8, size: usize) -> *mut u8 {
        if self.0.admit(size) { unsafe { RustAllocator.realloc(ptr, size) } } else { ptr::null_mut() }
    }

    unsafe fn usable_size(ptr: *mut u8) -> usize {
        unsafe { RustAllocator::usable_size(ptr) }
    }
}
