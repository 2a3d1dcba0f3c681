//! The fake `codex` executable. As with the real one, its command line picks the mode.

mod app_server;
mod exec;
#[doc(hidden)]
pub mod tui;

use sessim_world::World;
use tokio::io::AsyncWriteExt;

/// The release whose names and shapes this fake follows.
pub(crate) const VERSION: &str = "0.177.3";

/// Options that take a value, which could otherwise be mistaken for the mode.
const OPTIONS_WITH_VALUES: &[&str] = &[
    "--script",
    "--script-json",
    "-c",
    "--config",
    "-m",
    "--model",
    "-C",
    "--cd",
    "-p",
    "--profile",
    "--enable",
    "--disable",
];

/// Runs `codex`.
pub async fn main(world: World) -> i32 {
    let mut args = world.args().iter().map(String::as_str);
    let mode = loop {
        match args.next() {
            Some(option) if OPTIONS_WITH_VALUES.contains(&option) => _ = args.next(),
            Some(option) if option.starts_with('-') && !matches!(option, "--version" | "-V") => {}
            word => break word,
        }
    };
    match mode {
        Some("--version" | "-V") => {
            let version = format!("codex-cli {VERSION}\n");
            i32::from(world.stdout().write_all(version.as_bytes()).await.is_err())
        }
        Some("exec" | "e") => exec::main(world).await,
        Some("app-server") => app_server::main(world).await,
        None | Some("resume") => tui::main(world).await,
        _ => crate::exit::complain(&world, "error: unrecognized subcommand", 2).await,
    }
}

/// The folder that holds Codex's settings, login and rollouts.
pub(crate) fn home(world: &World) -> String {
    let default = || format!("{}/.codex", world.var("HOME").unwrap_or("."));
    let home = world.var("CODEX_HOME").map_or_else(default, str::to_owned);
    world.current_dir().join(home).to_string_lossy().into_owned()
}
