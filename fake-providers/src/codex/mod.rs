//! The fake `codex` executable. As with the real one, its command line picks the mode.

mod app_server;
mod exec;
pub(crate) mod install;
pub mod tui;

pub use app_server::HELPER_ARGS;
pub use app_server::rollout::is_real_rollout;

use crate::declared::Declared;
use crate::exit::{complain, print, status};
use crate::flags::Flags;
use install::{GRAMMAR, VERSION};
use sessim_wire::form::Form;
use sessim_world::World;

pub(crate) fn declared() -> Declared {
    let orders = Form::of::<app_server::AppServerOrder>().or(Form::of::<tui::TuiOrder>());
    Declared::playing::<app_server::Script>(orders)
}

/// Runs `codex`.
pub async fn main(world: World) -> i32 {
    let flags = match Flags::parse(world.args(), &GRAMMAR) {
        Ok(flags) => flags,
        Err(error) => return complain(&world, &error, 2).await,
    };
    match flags.operands.first().map(String::as_str) {
        _ if flags.has("--version -V") => {
            print(&world, &format!("codex-cli {VERSION}")).await.is_err().into()
        }
        Some("exec" | "e") => status(&world, "Error: ", exec::run(&world, flags).await).await,
        Some("app-server") => status(&world, "Error: ", app_server::run(&world, flags).await).await,
        None | Some("resume") => {
            // The terminal is raw, so the line needs its own carriage return.
            let outcome = tui::run(&world, flags).await.map_err(|error| format!("{error}\r"));
            status(&world, "ERROR: ", outcome).await
        }
        _ => complain(&world, "error: unrecognized subcommand", 2).await,
    }
}
