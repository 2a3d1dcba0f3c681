//! Checks steps against their descriptions, and collects every problem.

use super::scope::Scope;
use crate::scenario::fields::Shape;
use crate::scenario::steps::{self, OUTCOME, Step, StepKind};
use serde_json::{Map, Value};
use sessim_wire::template::{self, as_text};
use sessim_wire::text::{Origin, nearest};

/// A step as written, before it is checked.
pub(super) struct Written {
    pub value: Value,
    pub origin: Origin,
    pub muted: bool,
}

impl Scope<'_> {
    pub fn scenario_steps(&mut self, written: Vec<Written>) -> Vec<Step> {
        self.variables.extend(
            steps::PROVIDED_VARIABLES.iter().chain(self.extension.variables).map(|name| (*name).to_owned()),
        );
        self.names.insert("start".to_owned());
        written.iter().for_each(|step| self.declare(&step.value));
        let mut steps = Vec::from_iter(written.into_iter().flat_map(|step| self.steps(step)));
        if self.knows_all_names {
            self.hold_to_declarations(&mut steps);
        }
        steps
    }

    /// Learns the names that a step, or a list of them, defines.
    fn declare(&mut self, step: &Value) {
        step.as_array().into_iter().flatten().for_each(|step| self.declare(step));
        for (name, args) in step.as_object().into_iter().flatten() {
            let keys = || args.as_object().into_iter().flat_map(Map::keys).cloned();
            self.variables.extend(template::parts(args).filter_map(|part| part.get("$save")).map(as_text));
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

    fn is_fixture(&self, name: &str) -> bool {
        self.subject.fixture_keys().any(|key| key == name)
    }

    fn kind(&self, name: &str) -> Option<&'static StepKind> {
        match steps::all()
            .chain(self.extension.steps.iter().copied().flatten())
            .find(|kind| kind.name == name)
        {
            // A subject's own request may be called `request`.
            found
                if (found.is_none() || name == "request")
                    && self.subject.requests.iter().any(|request| request.id == name) =>
            {
                Some(&steps::REQUEST)
            }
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
            let mut hint = nearest(&name, steps::all().map(|kind| kind.name).chain(requests.clone()));
            if name.starts_with('$') {
                hint =
                    format!("; a variable cannot be a key, so put the whole step in it and write `- {name}`");
            } else if hint.is_empty() && (1..=16).contains(&requests.len()) {
                hint = format!("; the subject's requests are {}", Vec::from_iter(requests).join(", "));
            }
            self.refuse(|| origin.key_problem(format!("there is no step `{name}`{hint}")));
            return None;
        };
        let problems_before = self.problems.len();
        let is_short = !args.is_null() && kind.is_short(&args);
        let mut args = match (args, kind.short_field()) {
            (Value::Null, _) => {
                self.fields(&format!("`{name}`"), &Map::new(), &origin, kind.fields, kind.open);
                Map::new()
            }
            (args, Some(field)) if is_short => {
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
        if kind.can_overlap() && args.contains_key("as") && !outcome.is_empty() {
            self.refuse(|| {
                origin.key_problem(
                    "a step with `as` does not wait; check its outcome later with `expect: { result: … }`",
                )
            });
        }
        if self.problems.len() == problems_before {
            self.beside(kind, &name, &args, &outcome, around);
        }
        let is_refused = self.problems.len() > problems_before;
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
        let (body, may_be_malformed) = (body.unwrap_or_default(), false);
        Some(Step { kind, name, args, outcome, body, origin, muted, is_short, is_refused, may_be_malformed })
    }

    /// Refuses an `ok`, `error` or `within` that would check nothing.
    fn beside(
        &mut self,
        kind: &StepKind,
        name: &str,
        args: &Map<String, Value>,
        outcome: &Map<String, Value>,
        around: &Origin,
    ) {
        // In a best-effort scenario any of them makes the step one that has to succeed.
        let is_idle = |key: &&String| !self.best_effort && !(kind.beside)(args).contains(&key.as_str());
        if let Some(key) = outcome.keys().find(is_idle) {
            let hint = match (name, key.as_str()) {
                ("never", "within") => "; to let time pass first, put `for` inside it",
                ("expect", "within") => ", which looks at the present; put a `wait` before it",
                _ => "",
            };
            self.refuse(|| {
                around.child(key).key_problem(format!("`{key}` has no effect beside this `{name}`{hint}"))
            });
        } else if outcome.contains_key("ok") && outcome.contains_key("error") {
            self.refuse(|| around.child("error").key_problem("give `ok` or `error`, not both"));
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
            let is_built = defined.iter().any(|other| template::fixed_start(other).is_some());
            if !defined.is_empty() && !defined.contains(&name) && number.is_none() && !is_built {
                let cause = format!("`{key}` defines no {parameter} `{name}`{}", nearest(name, defined));
                self.refuse(|| origin.child(parameter).problem(cause));
            }
        }
    }
}
