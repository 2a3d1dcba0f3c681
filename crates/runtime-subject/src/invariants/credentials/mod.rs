//! Checkers of runs and credentials, and what they share.

mod disk;
mod login;
pub(crate) mod never_leaked;
pub(crate) mod newest_wins;
pub(crate) mod only_forward;
pub(crate) mod provisioning;
mod runs;
pub(crate) mod teardown;

use sessim_world::trace::Event;

fn is_runtimes(event: &Event) -> bool {
    event.process.runs("runtime")
}
