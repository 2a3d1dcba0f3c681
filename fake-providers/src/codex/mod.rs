//! The fake `codex` executable. As with the real one, its command line picks the mode.

mod app_server;
mod exec;
pub(crate) mod install;
pub mod tui;

use crate::exit::{complain, print};
use crate::flags::Flags;
use install::{GRAMMAR, VERSION};
use sessim_world::World;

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
        Some("exec" | "e") => exec::main(world, flags).await,
        Some("app-server") => app_server::main(world, flags).await,
        None | Some("resume") => tui::main(world, flags).await,
        _ => complain(&world, "error: unrecognized subcommand", 2).await,
    }
}
