//! Checks steps against their descriptions, and collects every problem.

mod shapes;

use super::document::Written;
use super::{Extension, Field, Shape};
use crate::Subject;
use crate::scenario::steps::{self, OUTCOME, Step, StepKind};
use serde_json::{Map, Value};
use sessim_wire::template::{self, Variables, as_text};
use sessim_wire::text::{Origin, Problem, nearest};
use std::collections::BTreeSet;

/// Nobody reads more than this many problems of one file.
pub(super) const PROBLEMS_MAX: usize = 100;

/// The names that a scenario has, and what has been found wrong so far.
pub(super) struct Scope<'a> {
    subject: &'a Subject,
    extension: Extension,
    /// From `as` and `moment`. A hold may name an actor before its request does.
    names: BTreeSet<String>,
    executables: BTreeSet<String>,
    /// Each name that a fixture defines, with that fixture's key.
    fixtures: BTreeSet<(String, String)>,
    variables: BTreeSet<String>,
    pub problems: Vec<Problem>,
    /// The variables that have been filled in already, to suggest.
    pub filled: Option<&'a Variables>,
    /// False if its sweep or what it builds on is at fault, and might have defined any name.
    pub knows_all_names: bool,
    /// Requests may be wrong on purpose.
    pub best_effort: bool,
}

impl<'a> Scope<'a> {
    pub fn new(subject: &'a Subject, extension: Extension) -> Self {
        let (names, executables, fixtures) = Default::default();
        Self {
            subject,
            extension,
            names,
            executables,
            fixtures,
            variables: BTreeSet::new(),
            problems: Vec::new(),
            filled: None,
            knows_all_names: true,
            best_effort: false,
        }
    }

    fn is_full(&self) -> bool {
        self.problems.len() >= PROBLEMS_MAX
    }

    pub fn refuse(&mut self, problem: impl FnOnce() -> Problem) {
        if !self.is_full() {
            self.problems.push(problem());
        }
    }

    pub fn header(&mut self, value: &Value, origin: &Origin, fields: &[Field], extra_keys: &[&str]) {
        let Some(map) = value.as_object() else { return };
        self.keys("a scenario", map, origin, fields, |key| extra_keys.contains(&key));
        for (field, value) in fields.iter().filter_map(|field| Some((field, map.get(field.name)?))) {
            if !(value.is_null() && field.shape == Shape::Map) {
                self.constant(field.shape, value, &|| origin.child(field.name));
            }
        }
    }

    fn keys(
        &mut self,
        owner: &str,
        map: &Map<String, Value>,
        origin: &Origin,
        fields: &[Field],
        is_extra: impl Fn(&str) -> bool,
    ) {
        // A misspelt key is not also reported as missing.
        let mut suggested = String::new();
        for key in map.keys().filter(|key| !is_extra(key) && !fields.iter().any(|field| field.name == *key)) {
            let hint = nearest(key, fields.iter().map(|field| field.name));
            suggested += &hint;
            self.refuse(|| origin.child(key).key_problem(format!("{owner} has no key `{key}`{hint}")));
        }
        for field in fields.iter().filter(|field| {
            field.required
                && !map.contains_key(field.name)
                && !suggested.contains(&format!("`{}`", field.name))
        }) {
            self.refuse(|| origin.problem(format!("{owner} needs `{}`. {}", field.name, field.summary)));
        }
    }

    pub fn scenario_steps(&mut self, written: Vec<Written>) -> Vec<Step> {
        self.variables.extend(
            steps::PROVIDED_VARIABLES.iter().chain(self.extension.variables).map(|name| (*name).to_owned()),
        );
        self.names.insert("start".to_owned());
        written.iter().for_each(|step| self.declare(&step.value));
        written.into_iter().flat_map(|step| self.steps(step)).collect()
    }

    /// Learns the names that a step, or a list of them, defines.
    fn declare(&mut self, step: &Value) {
        step.as_array().into_iter().flatten().for_each(|step| self.declare(step));
        for (name, args) in step.as_object().into_iter().flatten() {
            let keys = || args.as_object().into_iter().flat_map(Map::keys).cloned();
            self.declare_saved(args);
            self.names.extend(args.get("as").map(as_text));
            match name.as_str() {
                "moment" if !args.is_object() => self.names.extend([as_text(args)]),
                "programs" => self.executables.extend(keys()),
                "repeat" | "when" | "for-each" => {
                    self.variables.extend(args.get("var").map(as_text));
                    self.names.extend(args.get("var").filter(|_| name == "for-each").map(as_text));
                    self.declare(&args["steps"]);
                }
                "call" => self.variables.extend(args.get("as").map(as_text)),
                _ if self.is_fixture(name) => self.fixtures.extend(keys().map(|key| (key, name.clone()))),
                _ => {}
            }
        }
    }

    fn declare_saved(&mut self, value: &Value) {
        self.variables.extend(value.get("$save").map(as_text));
        value.as_array().into_iter().flatten().for_each(|item| self.declare_saved(item));
        value.as_object().into_iter().flatten().for_each(|(_, item)| self.declare_saved(item));
    }

    fn is_fixture(&self, name: &str) -> bool {
        self.subject.programs.iter().flat_map(|program| &program.fixtures).any(|(key, _)| key == name)
    }

    fn kind(&self, name: &str) -> Option<&'static StepKind> {
        match steps::all()
            .chain(self.extension.steps.iter().copied().flatten())
            .find(|kind| kind.name == name)
        {
            None if self.subject.requests.iter().any(|request| request.id == name) => Some(&steps::REQUEST),
            None if self.is_fixture(name) => Some(&steps::FIXTURE),
            found => found,
        }
    }

    /// Usually one step; a list, as a variable may give, is spliced in.
    fn steps(&mut self, written: Written) -> Vec<Step> {
        let Written { value, origin, muted } = written;
        let mut map = match value {
            _ if self.is_full() => return Vec::new(),
            Value::Array(items) => {
                let nested = |(index, value)| Written { value, origin: origin.child(index), muted };
                return items.into_iter().enumerate().map(nested).flat_map(|item| self.steps(item)).collect();
            }
            _ if !self.knows_all_names && template::is_deferred(&value) => return Vec::new(),
            Value::String(name) => Map::from_iter([(name, Value::Null)]),
            Value::Object(map) => map,
            _ => Map::new(),
        };
        let mut outcome = Map::new();
        for field in OUTCOME {
            outcome.extend(map.shift_remove_entry(field.name));
        }
        let mut entries = map.into_iter();
        let Some((name, args)) = entries.next() else {
            self.refuse(|| origin.problem("a step should be here, like `- wait: 1s`"));
            return Vec::new();
        };
        for (other, _) in entries {
            let cause = format!(
                "only `ok`, `error` and `within` can stand beside `{name}`; indent `{other}` under it, or start a new step with `- `"
            );
            self.refuse(|| origin.child(&other).key_problem(cause));
        }
        self.fields("a step", &outcome, &origin, OUTCOME, false);
        Vec::from_iter(self.step(name, args, outcome, &origin, muted))
    }

    fn step(
        &mut self,
        name: String,
        args: Value,
        outcome: Map<String, Value>,
        around: &Origin,
        muted: bool,
    ) -> Option<Step> {
        let origin = around.child(&name);
        let Some(kind) = self.kind(&name) else {
            let requests = self.subject.requests.iter().map(|request| request.id.as_str());
            let hint = nearest(&name, steps::all().map(|kind| kind.name).chain(requests));
            self.refuse(|| origin.key_problem(format!("there is no step `{name}`{hint}")));
            return None;
        };
        let problems_before = self.problems.len();
        let mut args = match (args, kind.short_field()) {
            (Value::Null, _) => {
                self.fields(&format!("`{name}`"), &Map::new(), &origin, kind.fields, kind.open);
                Map::new()
            }
            (args, Some(field)) if kind.is_short(&args) => {
                self.value(field.shape, &args, &|| origin.clone());
                Map::from_iter([(field.name.to_owned(), args)])
            }
            (Value::Object(args), _) => {
                self.fields(&format!("`{name}`"), &args, &origin, kind.fields, kind.open);
                args
            }
            _ => {
                self.refuse(|| {
                    origin.problem(format!("`{name}` takes a map of keys, like {}", kind.example))
                });
                return None;
            }
        };
        if self.problems.len() == problems_before
            && let Err(cause) = (kind.check)(&args)
        {
            self.refuse(|| origin.key_problem(format!("`{name}` {cause}")));
        }
        if kind.open && args.contains_key("as") && !outcome.is_empty() {
            self.refuse(|| {
                origin.key_problem(
                    "a step with `as` does not wait; check its outcome later with `expect: { result: … }`",
                )
            });
        }
        if std::ptr::eq(kind, &steps::REQUEST)
            && self.knows_all_names
            && !self.best_effort
            && !outcome.contains_key("error")
        {
            self.fixture_references(&args, &origin);
        }
        let nested = kind
            .fields
            .iter()
            .find(|field| field.shape == Shape::Steps)
            .and_then(|field| args.shift_remove_entry(field.name));
        let body = nested.map(|(key, value)| self.steps(Written { value, origin: origin.child(key), muted }));
        Some(Step { kind, name, args, outcome, body: body.unwrap_or_default(), origin, muted })
    }

    fn fields(
        &mut self,
        owner: &str,
        map: &Map<String, Value>,
        origin: &Origin,
        fields: &[Field],
        open: bool,
    ) {
        self.keys(owner, map, origin, fields, |_| open);
        for (key, value) in map {
            let shape = fields.iter().find(|field| field.name == key).map_or(Shape::Any, |field| field.shape);
            self.value(shape, value, &|| origin.child(key));
        }
    }

    /// Catches a misspelt pane or the like, in a scenario that defines some.
    fn fixture_references(&mut self, params: &Map<String, Value>, origin: &Origin) {
        let fixtures = self.subject.programs.iter().flat_map(|program| {
            program
                .fixtures
                .iter()
                .filter_map(|(key, parameter)| Some((key, parameter.as_ref()?, &program.numbered)))
        });
        for (key, parameter, numbered) in fixtures {
            let Some(name) =
                params.get(parameter).filter(|name| !template::is_deferred(name)).and_then(Value::as_str)
            else {
                continue;
            };
            let defined: Vec<&str> =
                self.fixtures.iter().filter(|(_, of)| of == key).map(|(name, _)| name.as_str()).collect();
            let number = numbered.as_ref().and_then(|prefix| name.strip_prefix(prefix)?.parse::<u64>().ok());
            let is_built = defined.iter().any(|other| other.contains('$'));
            if !defined.is_empty() && !defined.contains(&name) && number.is_none() && !is_built {
                let cause = format!("`{key}` defines no {parameter} `{name}`{}", nearest(name, defined));
                self.refuse(|| origin.child(parameter).problem(cause));
            }
        }
    }
}
