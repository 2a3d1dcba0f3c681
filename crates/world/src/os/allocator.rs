//! An allocator that ends the process with a cause when memory runs out. Rust's own way is to abort.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};

/// The exit status that says that nothing could be judged.
const CANNOT_TELL: i32 = 3;

pub struct ExitWhenFull<A>(pub A);

#[inline]
fn checked(memory: *mut u8) -> *mut u8 {
    if memory.is_null() { out_of_memory() } else { memory }
}

#[cold]
fn out_of_memory() -> ! {
    let _ = rustix::io::write(rustix::stdio::stderr(), b"error: the machine ran out of memory (ulimit -v)\n");
    // SAFETY: this only ends the process. Unlike `exit`, it runs nothing that might allocate.
    unsafe { libc::_exit(CANNOT_TELL) }
}

// SAFETY: each call goes to `A` unchanged, and its result comes back unchanged or not at all.
unsafe impl<A: GlobalAlloc> GlobalAlloc for ExitWhenFull<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { self.0.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { self.0.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(unsafe { self.0.realloc(memory, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { self.0.dealloc(memory, layout) }
    }
}
