//! What a program may rely on, checked on the simulator and on the real OS alike.
//!
//! This binary is also the interpreter of the launchers that its cases start.

mod confined;
mod files;
mod model;
mod network;
mod pipes;
mod points;
mod probe;
mod processes;
mod ptys;
mod rig;
mod unwatched;

use libtest_mimic::{Arguments, Trial};
use rig::{Case, Worlds};
use std::process::ExitCode;

/// The fixed schedule and a few that cut reads short and reorder tasks.
const SEEDS: std::ops::Range<u64> = 0..6;

fn main() -> ExitCode {
    if let Some(code) = sessim_world::os::run_launcher(|name| probe::programs().get(name).cloned()) {
        std::process::exit(code);
    }
    let areas = [
        processes::cases(),
        pipes::cases(),
        ptys::cases(),
        files::cases(),
        network::cases(),
        points::cases(),
    ];
    let mut trials = vec![Trial::test("files::the_simulated_disk_agrees_with_the_real_one", model::check)];
    for Case { name, worlds, body } in areas.into_iter().flatten() {
        if worlds != Worlds::Os {
            trials.push(Trial::test(format!("{name}::sim"), move || {
                SEEDS.for_each(|seed| rig::simulate(seed, body));
                Ok(())
            }));
        }
        if worlds != Worlds::Sim {
            let run = move || {
                rig::supervise(body);
                Ok(())
            };
            trials
                .push(Trial::test(format!("{name}::os"), run).with_ignored_flag(!cfg!(target_os = "linux")));
        }
    }
    trials.extend(unwatched::trials().into_iter().chain(confined::trials()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
