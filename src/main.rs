//! The `sessim` command.

/// A run makes and drops tens of thousands of small values, which the system's allocator is slow at.
#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    sessim::main(sessim::runtime_subject())
}
