//! Executables, scripts, settings and variables.

use super::{Checked, Review};
use crate::scenario::load::scope::entries;
use crate::scenario::steps::Step;
use serde_json::Value;
use sessim_fakes::script::{Check, Script};
use sessim_wire::form::Judge;
use sessim_wire::template;
use sessim_wire::text::{Origin, is_slip, nearest};

/// The entries of a step's map, each with its place, but for those whose names are not known yet.
pub(super) fn known_entries<'a>(
    step: &'a Step,
    key: &'a str,
) -> impl Iterator<Item = (&'a String, &'a Value, Origin)> {
    let all = step.args.get(key).filter(|map| !template::is_deferred(map)).into_iter().flat_map(entries);
    all.filter(|(name, _)| template::references(name).next().is_none())
        .map(move |(name, value)| (name, value, step.origin_of(key).child(name)))
}

pub(super) fn variable(name: &str, value: &Value, origin: &Origin) -> Checked {
    match value.is_null() {
        true => Err(origin.key_problem(format!("`{name}` has no value; for empty text write \"\""))),
        false => Ok(()),
    }
}

impl Review<'_> {
    /// Refuses an executable that nothing could run.
    pub(super) fn executable(&self, name: &str, origin: &Origin) -> Checked {
        let subject = self.scope.subject;
        let known = || subject.programs.iter().map(|program| program.name.as_str());
        let is_idle = subject.find_program(name).is_none()
            && (subject.declared.runs_only_its_programs || known().any(|known| is_slip(name, known)))
            && !self.survey.mentions(name)
            && !self.starts_a_variable();
        match is_idle {
            true => Err(origin.key_problem(format!("nothing would run `{name}`{}", nearest(name, known())))),
            false => Ok(()),
        }
    }

    fn starts_a_variable(&self) -> bool {
        let starts = self.survey.steps.iter().filter(|step| step.kind.name == "start");
        starts.filter_map(|step| step.args.get("program")).any(template::is_deferred)
    }

    /// Checks a script as it would be checked in a file.
    pub(super) fn script(&self, name: &str, script: &Value, origin: &Origin) -> Checked {
        let is_variable = |part: &Value| {
            let name = part.as_str().and_then(|text| text.strip_prefix('$')?.split('.').next());
            part.as_str().is_some_and(|text| template::references(text).next().is_some())
                || name.is_some_and(|name| self.scope.variables.contains(name))
        };
        let check = Check {
            is_pending_rule: &|rule| template::parts(rule).any(is_variable),
            is_pending: &|part| is_variable(part) || (part.is_object() && template::is_deferred(part)),
            ..Check::FINAL
        };
        // The run checks it again, against the program that the executable has by then.
        let Some(programs) = self.survey.programs_of(name) else { return Ok(()) };
        if programs.is_empty() {
            let all = self.scope.subject.programs.iter();
            let takers = all.filter(|program| program.scripted || Script::has_faults(script));
            let hint = nearest(name, takers.map(|program| program.name.as_str()));
            return Err(origin.key_problem(format!("no fake called `{name}` takes a script{hint}")));
        }
        let problems: Option<Vec<_>> = (programs.iter())
            .map(|program| program.check_script(name, &mut script.clone(), origin, check).err())
            .collect();
        problems.and_then(|mut problems| problems.pop()).map_or(Ok(()), Err)
    }

    pub(super) fn section(&self, key: &str, value: &Value, origin: &Origin) -> Checked {
        let sections = &self.scope.subject.declared.settings;
        match sections.get(key) {
            Some(form) => (Judge { is_supplied: &|_| false, ..self.strict }.value(form, value))
                .map_err(|misfit| misfit.problem(origin, &format!("the settings `{key}`"))),
            None if sections.is_empty() => Ok(()),
            None => {
                let hint = nearest(key, sections.keys().map(String::as_str));
                Err(origin.key_problem(format!("there are no settings `{key}`{hint}")))
            }
        }
    }
}
