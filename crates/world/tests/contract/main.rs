//! What a program may rely on, checked on the simulator and on the real OS alike.
//!
//! This binary is also the interpreter of the launchers that its cases start.

mod compare;
mod confined;
mod files;
mod model;
mod network;
mod pipe_model;
mod pipes;
mod points;
mod probe;
mod process_model;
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
    let mut trials = vec![
        Trial::test("files::the_simulated_disk_agrees_with_the_real_one", model::check),
        Trial::test("pipes::a_simulated_pipe_agrees_with_a_real_one", pipe_model::check)
            .with_ignored_flag(!cfg!(target_os = "linux")),
        Trial::test("processes::simulated_families_agree_with_real_ones", process_model::check)
            .with_ignored_flag(!cfg!(target_os = "linux")),
    ];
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
    trials.push(rig::os_trial(
        "files::folders_may_reach_the_disk_apart",
        files::folders_may_reach_the_disk_apart,
    ));
    trials.extend(unwatched::trials().into_iter().chain(confined::trials()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
