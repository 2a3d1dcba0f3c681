//! The same program on the real OS. It needs a command called `worker` on `PATH`.

fn main() {
    std::process::exit(sessim_world::os::run(
        "supervisor",
        std::env::args().skip(1).collect(),
        supervisor::main,
    ));
}
