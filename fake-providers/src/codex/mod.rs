//! The fake `codex` executable. As with the real one, its command line picks the mode.

mod app_server;
mod command_line;
mod config;
mod engine;
mod exec;
pub(crate) mod install;
mod login;
mod script;
mod shape;
pub mod tui;

pub use app_server::HELPER_ARGS;
pub use engine::rollout::is_real_rollout;
pub(crate) use engine::store_earlier_thread;

use crate::declared::Declared;
use crate::exit::{complain, print, status};
use crate::flags::{Flags, Style};
use crate::unimplemented;
use command_line::{CODEX, CONFLICTS, FLAGS_LACKING};
use config::{Config, Flaw};
use install::VERSION;
use script::Script;
use sessim_wire::form::Form;
use sessim_world::World;

pub(crate) fn declared() -> Declared {
    let orders = Form::of::<app_server::AppServerOrder>().or(Form::of::<tui::TuiOrder>());
    Declared::playing::<Script>(orders)
}

/// Runs `codex`.
pub async fn main(world: World) -> i32 {
    let world = &world;
    let (script, mut args) =
        match crate::script::load::<Script>(world, "codex", |script| &mut script.model).await {
            Ok(loaded) => loaded,
            Err(error) => return complain(world, &format!("Error: {error}"), 1).await,
        };
    if args.first().is_some_and(|word| word == "help") {
        args.remove(0);
        args.push("--help".to_owned());
    }
    if let Some(command) = command_line::lacking_command(&args) {
        return unimplemented::refuse(world, &format!("`codex {command}`")).await;
    }
    let flags = match Flags::read(&args, &CODEX, Style::Clap) {
        Ok(flags) => flags,
        Err(ending) => return ending.tell(world).await,
    };
    let mode = flags.command.first().copied().unwrap_or_default();
    if flags.has("--version") {
        let suffix = if mode.is_empty() { String::new() } else { format!("-{mode}") };
        return print(world, &format!("codex-cli{suffix} {VERSION}")).await.is_err().into();
    }
    if let Err(cause) = check(&flags) {
        return complain(world, &format!("error: {cause}\n\nFor more information, try '--help'."), 2).await;
    }
    if let Some(flag) = FLAGS_LACKING.into_iter().find(|flag| flags.has(flag)) {
        return unimplemented::refuse(world, &format!("Codex's `{flag}`")).await;
    }
    let config = match configure(world, &flags, mode, script.strict).await {
        Ok(config) => config,
        Err(line) => return complain(world, &line, 1).await,
    };
    let outcome = match mode {
        "exec" => exec::run(world, &flags, script, config).await,
        "app-server" => app_server::run(world, &flags, script, config, args).await,
        "login" | "logout" => login::run(world, &flags).await,
        _ => tui::run(world, &flags, script, config).await,
    };
    status(world, "Error: ", outcome).await
}

/// What clap refuses beyond what the declaration of the flags says.
fn check(flags: &Flags) -> Result<(), String> {
    if let Some((one, other)) = CONFLICTS.into_iter().find(|(one, other)| flags.has(one) && flags.has(other))
    {
        return Err(format!("the argument '{one}' cannot be used with '{other}'"));
    }
    // These were commands once, and are not taken for a prompt.
    if let ([], [word]) = (&flags.command[..], &flags.operands[..])
        && ["apply", "cloud"].contains(&word.as_str())
    {
        return Err(format!("unrecognized subcommand '{word}'"));
    }
    flags.value("--listen").map_or(Ok(()), app_server::check_address)
}

/// The error is a line for stderr, in the words that this mode has for it.
async fn configure(world: &World, flags: &Flags, mode: &str, is_strict: bool) -> Result<Config, String> {
    if mode == "app-server" && flags.has("--profile") {
        return Err("Error: --profile only applies to runtime commands".to_owned());
    }
    let is_about_login = mode.starts_with("log");
    Err(match Config::load(world, flags, is_strict).await {
        Ok(config) => match &config.damage {
            Some(damage) if is_about_login => format!("Error loading configuration: {damage}"),
            Some(damage) if mode != "app-server" => format!("Error loading config.toml:\n{damage}"),
            _ => return Ok(config),
        },
        Err(Flaw::Override(cause)) if mode == "app-server" => {
            format!("Error: error parsing -c overrides: {cause}")
        }
        Err(Flaw::Override(cause)) => format!("Error parsing -c overrides: {cause}"),
        Err(flaw) if is_about_login => format!("Error loading configuration: {}", flaw.cause()),
        Err(Flaw::Type(cause)) if mode != "app-server" => format!("Error loading config.toml: {cause}"),
        Err(flaw) => format!("Error: {}", flaw.cause()),
    })
}
