//! The `sessim` command.

fn main() -> std::process::ExitCode {
    sessim::main(sessim::runtime_subject())
}
