//! Checks a script in a scenario as it would be checked in a file.

use super::scope::Scope;
use serde_json::Value;
use sessim_fakes::script::{Check, Script};
use sessim_wire::rules::items;
use sessim_wire::template;
use sessim_wire::text::{Origin, nearest};

impl Scope<'_> {
    pub(super) fn script(
        &mut self,
        name: &str,
        script: &Value,
        place: &dyn Fn() -> Origin,
    ) -> Result<(), String> {
        // A step may have the executable run any program, and the run then checks the rest.
        let is_open = !self.knows_all_names || self.executables.contains(name);
        let (program, has_faults) = (self.subject.find_program(name), Script::has_faults(script));
        if !is_open && !program.is_some_and(|program| program.scripted || has_faults) {
            let takers = self.subject.programs.iter().filter(|program| program.scripted || has_faults);
            let hint = nearest(name, takers.map(|program| program.name.as_str()));
            return Err(format!("no fake called `{name}` takes a script{hint}"));
        }
        if !is_open && program.is_some_and(|program| !program.scripted) {
            let parts = items(&script["launches"]).iter().chain([script]).filter_map(Value::as_object);
            let shared = ["format", "faults", "seed", "launches"];
            if let Some(key) = parts.flat_map(|keys| keys.keys()).find(|key| !shared.contains(&key.as_str()))
            {
                return Err(format!(
                    "{name} takes no script but for `faults`, so `{key}` would have no effect"
                ));
            }
        }
        let has_turns = !is_open && program.is_some_and(|program| program.has_turns);
        let is_variable = |part: &Value| {
            let name = part.as_str().and_then(|text| text.strip_prefix('$')?.split('.').next());
            part.as_str().is_some_and(|text| template::references(text).next().is_some())
                || name.is_some_and(|name| !self.knows_all_names || self.variables.contains(name))
        };
        let is_unmade = |part: &Value| is_variable(part) || (part.is_object() && template::is_deferred(part));
        let check = Check {
            has_turns,
            generates: false,
            is_pending_rule: &|rule| template::parts(rule).any(is_variable),
            is_pending: &|part| template::parts(part).any(is_unmade),
        };
        if (has_faults || has_turns)
            && let Err(problem) = check.script(&mut script.clone(), &place())
        {
            self.refuse(|| problem);
        }
        Ok(())
    }
}
