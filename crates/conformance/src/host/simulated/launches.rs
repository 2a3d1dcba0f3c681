//! The stand-ins as programs of the simulator, and their journal.

use std::io;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Deserialize;
use serde_json::{Value, json};
use sessim_fakes as fakes;
use sessim_harness::extend::{SLEEPER, StandIn, as_stand_in};
use sessim_wire::form::Form;
use sessim_wire::rules::{Engine, Faults};
use sessim_wire::text::{Origin, Source};
use sessim_world::process::ProcessId;
use sessim_world::{Main, World};

use crate::install::{Fake, asks_version};
use crate::interposer::journal::Entry;

pub(super) const STAND_INS: [(&str, Fake); 4] = [
    ("acp-agent", Fake::Acp),
    ("claude", Fake::Claude),
    ("codex", Fake::Codex),
    ("opencode", Fake::Opencode),
];
/// In the run's `bin`, as are the stand-ins.
pub(super) const MODEL_LOG: &str = "model.jsonl";

pub(super) struct Launch {
    pub process: ProcessId,
    pub is_steered: bool,
    began_ms: u64,
}

#[derive(Default)]
pub(super) struct State {
    /// Those of the stand-in under test, in order.
    pub launches: Vec<Launch>,
    pub greeting: Value,
    /// The journal's lines that have not been fetched.
    pub news: Vec<Entry>,
}

impl State {
    /// Adds a line to the journal, if `process` is a launch.
    pub fn write(&mut self, process: ProcessId, unix_ms: u64, mut line: Value) {
        let Some(place) = self.launches.iter().position(|launch| launch.process == process) else { return };
        line["at"] = unix_ms.saturating_sub(self.launches[place].began_ms).into();
        line["launch"] = (place + 1).into();
        self.news.extend(Entry::deserialize(line));
    }
}

pub(super) struct Launches {
    /// That of the stand-in under test. The others have no script, rules or journal.
    name: String,
    script: fakes::script::Script,
    state: Mutex<State>,
}

impl Launches {
    pub fn new(name: &str, mut script: Value) -> io::Result<Arc<Self>> {
        let keys = Form::union(STAND_INS.map(|(_, fake)| fake.script_keys()));
        let check =
            fakes::script::Check { keys: Some(&keys), generates: true, ..fakes::script::Check::FINAL };
        check
            .script(&mut script, &Origin::root(&Source::new(name, "")))
            .map_err(|it| io::Error::other(it.cause))?;
        let script = fakes::script::Script::new(script).map_err(io::Error::other)?;
        Ok(Arc::new(Self { name: name.to_owned(), script, state: Mutex::default() }))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn programs(self: &Arc<Self>) -> [(&'static str, Main); 4] {
        STAND_INS.map(|(name, fake)| {
            let launches = self.clone();
            let main: Main = Arc::new(move |world| Box::pin(launches.clone().launch(world, name, fake)));
            (name, main)
        })
    }

    async fn launch(self: Arc<Self>, world: World, name: &str, fake: Fake) -> i32 {
        let (args, process) = (world.args(), world.id());
        let main: Main = match fake.serving(args) {
            Fake::Acp => Arc::new(|world| Box::pin(fakes::acp::main(world))),
            Fake::Claude => Arc::new(|world| Box::pin(fakes::claude::main(world))),
            // `--version` gets no script.
            Fake::Opencode if self.script.launch(1).keys.get("opencode-version") == Some(&2.into()) => {
                Arc::new(|world| Box::pin(fakes::opencode::main2(world)))
            }
            Fake::Opencode => Arc::new(|world| Box::pin(fakes::opencode::main(world))),
            _ => Arc::new(|world| Box::pin(fakes::codex::main(world))),
        };
        if name != self.name || asks_version(args) {
            return main(world).await;
        }
        let (number, greeting) = {
            let mut state = self.state();
            state.launches.push(Launch { process, is_steered: true, began_ms: world.unix_ms() });
            let command = [&[name.to_owned()], args].concat();
            state.write(
                process,
                world.unix_ms(),
                json!({ "event": "launch", "command": command, "pid": process.pid }),
            );
            (state.launches.len() as u64, state.greeting.clone())
        };
        let (mut launch, own_keys) = (self.script.launch(number), fake.serving(args).script_keys());
        launch.keys.retain(|key, _| own_keys.keys().any(|(own, _)| own == key));
        fake.add_defaults(&mut launch.keys);
        let faults = Faults::from_rules(fake.framing(args), &launch.faults).expect("the script was checked");
        let args = [&["--script-json".to_owned(), Value::from(launch.keys).to_string()], args].concat();

        let bin = world.backstage().expect("this is the simulator").root().join("bin");
        let shown = |name: &str| bin.join(name).display().to_string();
        let mut env = world.vars().clone();
        // A stand-in never asks a model server, whatever the host's environment names.
        env.retain(|key, _| key != "OPENAI_BASE_URL" && key != "ANTHROPIC_BASE_URL");
        env.insert(fakes::model::log::VARIABLE.into(), shown(MODEL_LOG));
        env.entry("HOME".into()).or_insert_with(|| shown("home"));
        let clock = world.clone();
        let journal = Box::new(move |line| self.state().write(process, clock.unix_ms(), line));
        let (engine, stand_in) =
            (Engine::new(faults, launch.seed, number), StandIn { greeting, env, journal });
        as_stand_in(&world, main, args, engine, shown(SLEEPER), stand_in).await
    }
}
