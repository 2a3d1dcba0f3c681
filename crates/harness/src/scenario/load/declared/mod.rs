//! Checks a scenario's steps against what its subject declares. This comes after each step has been
//! read, since what one may say depends on the others.

mod event_forms;
mod events;
mod requests;
mod scene;
mod survey;

pub use event_forms::check_declarations;
pub(crate) use event_forms::event_form;

use super::scope::Scope;
use crate::scenario::steps::{FIXTURE, REQUEST, Step};
use serde_json::Value;
use sessim_wire::form::Judge;
use sessim_wire::text::{Origin, Problem};
use survey::Survey;

type Checked = Result<(), Problem>;

/// One scenario's steps, and the two judges that check their values against declarations.
struct Review<'a> {
    scope: &'a Scope<'a>,
    survey: &'a Survey<'a>,
    strict: Judge<'a>,
    /// For a pattern whose mismatch fails the run anyway.
    lenient: Judge<'a>,
}

impl Scope<'_> {
    pub(super) fn hold_to_declarations(&mut self, steps: &mut [Step]) {
        requests::mark_malformed(steps, &self.subject.main);
        let survey = Survey::of(self.subject, steps);
        let strict = Judge {
            is_pending: &|part| self.is_filled_later(part),
            is_supplied: &|word| survey.feeds_a_program(word),
            is_lenient: false,
        };
        let review =
            Review { scope: self, survey: &survey, strict, lenient: Judge { is_lenient: true, ..strict } };
        let unrefused = survey.steps.iter().filter(|step| !step.is_refused);
        let problems = Vec::from_iter(unrefused.flat_map(|step| review.step(step)));
        problems.into_iter().for_each(|problem| self.refuse(|| problem));
    }
}

impl Review<'_> {
    fn step(&self, step: &Step) -> Vec<Problem> {
        let each = |key: &str, check: &dyn Fn(&str, &Value, &Origin) -> Checked| {
            let entries = scene::known_entries(step, key);
            entries.filter_map(|(name, value, origin)| check(name, value, &origin).err()).collect()
        };
        let checked = match step.kind.name {
            name if name == REQUEST.name => self.request(step),
            name if name == FIXTURE.name => self.fixture(step),
            "tell" => self.order(step),
            "reply" | "answer" => self.reply(step),
            "programs" => return each("programs", &|name, _, origin| self.executable(name, origin)),
            "scripts" => return each("scripts", &|name, script, origin| self.script(name, script, origin)),
            "settings" => return each("settings", &|key, value, origin| self.section(key, value, origin)),
            "env" | "start" => return each("env", &scene::variable),
            "expect" if step.args.contains_key("result") => self.result(step),
            "expect" if step.args.contains_key("process") => self.process_state(step),
            _ => self.queries(step),
        };
        Vec::from_iter(checked.err())
    }
}
