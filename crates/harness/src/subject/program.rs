use serde_json::Value;
use sessim_fakes::declared::Declared;
use sessim_fakes::documented::Introduction;
use sessim_fakes::script::{Check, Script};
use sessim_wire::form::Form;
pub use sessim_wire::framing::Framing;
use sessim_wire::text::{Origin, Problem};
use sessim_world::{Main, World};
use std::sync::Arc;

/// Prepares a run's root for a third party's program, given its model's URL, and returns the text
/// of an executable that starts it.
pub type Substitute = Arc<dyn Fn(&std::path::Path, &str) -> std::io::Result<String> + Send + Sync>;

/// A program that runs on a [`World`]. Every run has an executable of its name on `PATH`.
#[derive(Clone)]
#[must_use]
pub struct Program {
    pub(crate) name: String,
    pub(crate) main: Main,
    pub(crate) framing: Framing,
    pub(crate) frame_limit: usize,
    pub(crate) frame_limit_setting: Option<String>,
    pub(crate) scripted: bool,
    /// It is one of our fakes of a coding agent.
    pub(crate) has_model: bool,
    pub(crate) script: Option<Form>,
    pub(crate) orders: Option<Form>,
    pub(crate) introduction: Introduction,
    pub(crate) remote: bool,
    pub(crate) callback_prefix: Option<String>,
    pub(crate) fixtures: Vec<(String, Option<String>)>,
    pub(crate) numbered: Option<String>,
    pub(crate) provider: Option<String>,
    pub(crate) healing_cue: Option<Value>,
    pub(crate) substitute: Option<Substitute>,
    /// It is a real process in the simulator, so a run costs a thousand times more.
    pub(crate) is_guest: bool,
}

impl Program {
    /// A program that speaks JSON lines of up to 128 MiB.
    pub fn new<F: Future<Output = i32> + 'static>(name: &str, main: fn(World) -> F) -> Self {
        let Declared { script, orders } = Declared::of(main);
        Self {
            name: name.to_owned(),
            main: Arc::new(move |world| Box::pin(main(world))),
            framing: Framing::Lines,
            frame_limit: 128 << 20,
            frame_limit_setting: None,
            scripted: Declared::is_provider(main),
            has_model: Declared::is_provider(main),
            script,
            orders,
            introduction: Introduction::of(main),
            remote: false,
            callback_prefix: None,
            fixtures: Vec::new(),
            numbered: None,
            provider: None,
            healing_cue: None,
            substitute: None,
            is_guest: false,
        }
    }

    /// Sets how its pipes are decoded into `frame` events and for message rules, and past what
    /// size a frame is oversized.
    pub fn frames(mut self, framing: Framing, limit: usize) -> Self {
        (self.framing, self.frame_limit) = (framing, limit);
        self
    }

    /// Names the setting, as a JSON pointer, that overrides that limit.
    pub fn frame_limit_setting(mut self, pointer: &str) -> Self {
        self.frame_limit_setting = Some(pointer.to_owned());
        self
    }

    /// Makes it a fake that takes a script: a scenario's script for it is written to a JSON file,
    /// and `--script FILE` goes before its other arguments. sessim keeps `faults` for itself.
    pub fn scripted(mut self) -> Self {
        self.scripted = true;
        self
    }

    /// As [`Self::scripted`], with the keys of its script. Our own fakes know theirs.
    pub fn script(mut self, keys: impl Into<Form>) -> Self {
        self.script = Some(keys.into());
        self.scripted()
    }

    /// Declares what `tell` may order it to do, and what its fixtures hold. Our own fakes know that.
    pub fn orders(mut self, orders: impl Into<Form>) -> Self {
        self.orders = Some(orders.into());
        self
    }

    /// Has the scenario start it on the simulator's second machine.
    pub fn on_second_machine(mut self) -> Self {
        self.remote = true;
        self
    }

    /// Makes it a service, which the scenario starts whenever a cue is meant for it. It gets
    /// the subject's callbacks whose method starts with `prefix`, as
    /// cues `{"callback": method, "params": …}`. The cue's answer is the callback's.
    pub fn answers_callbacks(mut self, prefix: &str) -> Self {
        self.callback_prefix = Some(prefix.to_owned());
        self
    }

    /// Makes it a service that sets part of the scene: `key: {name: …}`, under `given` or as a
    /// step, reaches it as the cue `{key: {name: …}}`. If requests refer to those names in a
    /// parameter, give that as `parameter` and a scenario's misspellings are caught before it runs.
    pub fn fixture(mut self, key: &str, parameter: Option<&str>) -> Self {
        self.fixtures.push((key.to_owned(), parameter.map(str::to_owned)));
        self
    }

    /// Says that it also makes fixtures itself, named `prefix` and a number, so that a request may
    /// refer to such a name although no step defines it.
    pub fn numbers_fixtures(mut self, prefix: &str) -> Self {
        self.numbered = Some(prefix.to_owned());
        self
    }

    /// Names the cue that ends the faults it was told to have. Each of its processes gets it when
    /// the calm phase begins, since liveness is judged on the promise that faults stop.
    pub fn healed_by(mut self, cue: Value) -> Self {
        self.healing_cue = Some(cue);
        self
    }

    /// Lets `--provider NAME=COMMAND` put a third party's program in its place.
    pub fn stands_in_for(mut self, name: &str) -> Self {
        self.provider = Some(name.to_owned());
        self
    }

    /// Checks a script that it would get as the executable `name`.
    pub(crate) fn check_script(
        &self,
        name: &str,
        script: &mut Value,
        origin: &Origin,
        check: Check<'_>,
    ) -> Result<(), Problem> {
        if let Some((key, origin)) = Script::first_own_key(script, origin).filter(|_| !self.scripted) {
            let cause = format!("{name} takes no script but for `faults`, so `{key}` would have no effect");
            return Err(origin.key_problem(cause));
        }
        match self.script.is_some() || Script::has_faults(script) {
            true => Check { keys: self.script.as_ref(), ..check }.script(script, origin),
            false => Ok(()),
        }
    }

    /// Whether the harness starts it when it is first needed, and keeps it to the end.
    pub(crate) fn is_service(&self) -> bool {
        self.callback_prefix.is_some() || !self.fixtures.is_empty()
    }
}

/// A program whose entry point runs a guest.
pub fn guest_program(name: &str, main: Main) -> Program {
    Program { main, is_guest: true, ..Program::new(name, |_| async { 0 }) }
}
