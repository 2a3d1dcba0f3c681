//! The `sessim` command.

use sessim_world::os::ExitWhenFull;

/// A run makes and drops tens of thousands of small values, which the system's allocator is slow at.
#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: ExitWhenFull<mimalloc::MiMalloc> = ExitWhenFull(mimalloc::MiMalloc);
#[cfg(not(feature = "mimalloc"))]
#[global_allocator]
static ALLOCATOR: ExitWhenFull<std::alloc::System> = ExitWhenFull(std::alloc::System);

fn main() -> std::process::ExitCode {
    sessim::main(sessim::runtime_subject())
}
