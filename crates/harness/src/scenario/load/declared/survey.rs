//! What all of a scenario's steps define and replace, gathered before any one of them is checked.

use crate::scenario::fields::{GIVEN_KEYS, Shape};
use crate::scenario::load::scope::entries;
use crate::scenario::run::split_ordinal;
use crate::scenario::steps::Step;
use crate::{Program, Subject};
use serde_json::Value;
use sessim_fakes::script::Script;
use sessim_wire::template::{self, as_text};
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

pub(super) struct Survey<'a> {
    subject: &'a Subject,
    /// Every step, including those inside a `repeat`.
    pub steps: Vec<&'a Step>,
    /// The steps that have each name as their `as`.
    pub named: BTreeMap<&'a str, Vec<&'a Step>>,
    /// The `programs` steps, each with whether it comes before anything can have started.
    replacements: Vec<(&'a Value, bool)>,
    /// Whether the main program is replaced or has message rules, and so may say anything.
    pub is_main_altered: bool,
    fed: OnceCell<BTreeSet<&'a str>>,
    mentioned: OnceCell<BTreeSet<&'a str>>,
}

pub(super) fn flatten(steps: &[Step]) -> Vec<&Step> {
    let mut all = Vec::new();
    for step in steps {
        all.push(step);
        all.extend(flatten(&step.body));
    }
    all
}

pub(super) fn alters(step: &Step, program: &str) -> bool {
    match (step.kind.name, step.args.get(step.kind.name)) {
        ("programs", Some(programs)) => programs.get(program).is_some() || !programs.is_object(),
        ("scripts", Some(scripts)) => Script::has_faults(&scripts[program]) || !scripts.is_object(),
        _ => false,
    }
}

impl<'a> Survey<'a> {
    pub fn of(subject: &'a Subject, steps: &'a [Step]) -> Self {
        let steps = flatten(steps);
        let (mut named, mut replacements) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        let opening = steps.iter().take_while(|step| GIVEN_KEYS.contains(&step.kind.name)).count();
        for (index, step) in steps.iter().enumerate() {
            if let Some(name) = step.args.get("as").and_then(Value::as_str) {
                named.entry(name).or_default().push(*step);
            }
            let programs = step.args.get("programs").filter(|_| step.kind.name == "programs");
            replacements.extend(programs.map(|programs| (programs, index < opening)));
        }
        let is_main_altered = steps.iter().any(|step| alters(step, &subject.main));
        let (fed, mentioned) = Default::default();
        Self { subject, steps, named, replacements, is_main_altered, fed, mentioned }
    }

    /// The programs that an executable may run. `None` if that is not known before the run.
    pub fn programs_of(&self, executable: &str) -> Option<Vec<&'a Program>> {
        let mut programs = Vec::from_iter(self.subject.find_program(executable));
        for (replaced, is_opening) in &self.replacements {
            if replaced.as_object()?.keys().any(|key| template::fixed_start(key).is_some()) {
                return None;
            }
            if let Some(argv) = replaced.get(executable).filter(|argv| !argv.is_null()) {
                programs.retain(|_| !is_opening);
                programs.push(self.subject.find_program(&as_text(argv.get(0).unwrap_or(argv)))?);
            }
        }
        Some(programs)
    }

    /// The same for any name of a process.
    pub fn programs_behind(&self, process: &str) -> Option<Vec<&'a Program>> {
        let starts = self.named.get(process).into_iter().flatten().filter(|step| step.kind.name == "start");
        let started = starts.map(|step| step.args.get("program").and_then(Value::as_str));
        let executables = started.chain([Some(split_ordinal(process).0)]);
        let lists: Option<Vec<_>> = executables
            .map(|name| self.programs_of(name.filter(|name| template::fixed_start(name).is_none())?))
            .collect();
        Some(lists?.concat()).filter(|programs| !programs.is_empty())
    }

    /// Whether a word is in a message, order or script, from where a program might pass it on.
    pub fn feeds_a_program(&self, word: &str) -> bool {
        let is_feeding =
            |step: &Step| ["send", "reply", "answer", "tell", "scripts"].contains(&step.kind.name);
        self.fed.get_or_init(|| self.words(is_feeding)).contains(word)
    }

    /// Whether any step gives a word to a program, as a command in a setting does.
    pub fn mentions(&self, word: &str) -> bool {
        self.mentioned.get_or_init(|| self.words(|_| true)).contains(word)
    }

    /// The words of some steps' keys, but for those that only pick out or name something.
    fn words(&self, is_chosen: impl Fn(&Step) -> bool) -> BTreeSet<&'a str> {
        let mut values = Vec::new();
        for step in self.steps.iter().filter(|step| is_chosen(step)) {
            for (key, value) in &step.args {
                let shape = step.kind.fields.iter().find(|field| field.name == key).map(|field| field.shape);
                match shape.unwrap_or(Shape::Any) {
                    Shape::Scripts | Shape::Programs => values.extend(entries(value).map(|(_, inner)| inner)),
                    Shape::Any | Shape::Map | Shape::Texts | Shape::Files | Shape::Path => values.push(value),
                    Shape::Settings => values.push(value),
                    Shape::Process if step.kind.name == "start" => values.push(value),
                    _ => {}
                }
            }
        }
        let texts = values
            .into_iter()
            .flat_map(template::parts)
            .flat_map(|part| entries(part).map(|(key, _)| key.as_str()).chain(part.as_str()));
        let words = texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && !"_-./".contains(c)));
        words.flat_map(|word| word.rsplit('/').next().into_iter().chain([word])).collect()
    }
}
