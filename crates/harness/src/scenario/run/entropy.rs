//! Seeds the randomness that a subject's dependencies draw from the OS.
//!
//! The standard library, for its hash maps, and the crate `getrandom` from 0.3 on both call the C function
//! `getrandom`, and an executable's own definition comes before the C library's. They keep what they draw
//! for the life of a thread, so each run gets a new one.
#![allow(unsafe_code)]

use crate::scenario::thread_pool::STACK_SIZE;
use std::cell::Cell;

/// Draws of different sizes come from different streams. What a dependency draws once in a process, in
/// whichever run comes first, then does not shift that run's other draws.
const STREAMS: usize = 61;

thread_local! {
    static SEED: Cell<Option<u64>> = const { Cell::new(None) };
    static DRAWS: [Cell<u64>; STREAMS] = const { [const { Cell::new(0) }; STREAMS] };
}

pub(super) fn seeded<T: Send>(seed: u64, run: impl Fn() -> T + Sync) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, || {
            SEED.set(Some(seed));
            run()
        });
        let thread = thread.unwrap_or_else(|error| panic!("cannot start a thread: {error}"));
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// # Safety
///
/// As for the C function: `buffer` has room for `size` bytes.
#[cfg(target_os = "linux")]
#[unsafe(no_mangle)]
unsafe extern "C" fn getrandom(buffer: *mut u8, size: usize, flags: std::ffi::c_uint) -> isize {
    let Some(seed) = SEED.get().filter(|_| size > 0) else {
        // SAFETY: the caller's arguments go to the kernel as they would from the C library.
        return unsafe { libc::syscall(libc::SYS_getrandom, buffer, size, flags) as isize };
    };
    let stream = (size + flags as usize) % STREAMS;
    let draw = DRAWS.with(|draws| draws[stream].replace(draws[stream].get() + 1));
    let place = sessim_world::Rng::new(draw * STREAMS as u64 + stream as u64, "draw").next_u64();
    let mut rng = sessim_world::Rng::new(seed ^ place, "entropy");
    for at in 0..size {
        // SAFETY: it is within the buffer.
        unsafe { buffer.add(at).write(rng.next_u64() as u8) };
    }
    size as isize
}
