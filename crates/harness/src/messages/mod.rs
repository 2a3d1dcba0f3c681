//! Message rules in a scenario: a task in front of a program, in that program's own process.

pub mod gateway;
mod relay;

pub use relay::StandIn;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sessim_fakes::script::count_launch;
use sessim_wire::framing::Framing;
use sessim_wire::rules::{Engine, Faults};
use sessim_world::{Main, World};
use std::sync::Arc;
use std::time::Duration;

/// Comes first among a program's arguments, followed by a [`Briefing`] as JSON.
pub(crate) const FLAG: &str = "--sessim-message-rules";
/// The program that `leave-child` starts.
pub const SLEEPER: &str = "sessim-sleeper";

/// What an executable's launches are to do.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Briefing {
    /// One for each launch; the last repeats.
    pub launches: Vec<LaunchBriefing>,
    /// Where launches are counted, if they must be.
    pub counter: Option<String>,
    /// The path of the sleeper's executable.
    pub sleeper: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct LaunchBriefing {
    pub faults: Value,
    pub seed: u64,
    /// How many of the run's rules come before these.
    pub rules_before: usize,
    /// The file for `--script`, if the program takes one.
    pub script: Option<String>,
}

/// The cue that ends a process's message faults.
pub(crate) fn healing_cue() -> Value {
    json!({ FLAG: "heal" })
}

pub fn sleeper() -> Main {
    Arc::new(|world| Box::pin(async move { (world.sleep(Duration::from_secs(120)).await, 0).1 }))
}

/// The same program, but behind message rules whenever its arguments begin with [`FLAG`].
pub(crate) fn with_rules(main: Main, framing: Framing) -> Main {
    Arc::new(move |world| match world.args() {
        [flag, briefing, args @ ..] if flag == FLAG => {
            let (briefing, args, main) = (briefing.clone(), args.to_vec(), main.clone());
            Box::pin(async move {
                launch(&world, &briefing, args, main, framing).await.unwrap_or_else(|cause| {
                    world.warn(cause, Value::Null);
                    2
                })
            })
        }
        _ => main(world),
    })
}

async fn launch(
    world: &World,
    briefing: &str,
    args: Vec<String>,
    main: Main,
    framing: Framing,
) -> Result<i32, String> {
    let Briefing { launches, counter, sleeper } =
        serde_json::from_str(briefing).map_err(|error| error.to_string())?;
    // As with a stand-in, a version query is answered plainly and is no launch.
    let asks_version = matches!(&args[..], [only] if ["--version", "-v", "-V"].contains(&only.as_str()));
    let number = match counter {
        Some(stem) if !asks_version => count_launch(world, &stem).await?,
        _ => 1,
    };
    let launch = launches.into_iter().take(number as usize).next_back().ok_or("there is no launch")?;
    let faults = Faults::from_rules(framing, if asks_version { &Value::Null } else { &launch.faults })?;
    let script = launch.script.into_iter().flat_map(|file| ["--script".to_owned(), file]);
    let engine = Engine::new(faults, launch.seed, number);
    let setting = relay::Setting {
        rules_before: launch.rules_before,
        sleeper,
        healing_cue: healing_cue(),
        stand_in: None,
    };
    Ok(relay::run(world, main, script.chain(args).collect(), engine, setting).await)
}

/// Runs `main` as a stand-in. The run's `bin` must have the sleeper, at this path.
pub async fn as_stand_in(
    world: &World,
    main: Main,
    args: Vec<String>,
    engine: Engine<gateway::Link>,
    sleeper: String,
    stand_in: StandIn,
) -> i32 {
    let setting =
        relay::Setting { rules_before: 0, sleeper, healing_cue: healing_cue(), stand_in: Some(stand_in) };
    relay::run(world, main, args, engine, setting).await
}
