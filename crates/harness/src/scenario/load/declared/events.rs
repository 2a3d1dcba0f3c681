//! Patterns for events, and for what steps take from them.

use super::event_forms::exit_form;
use super::{Checked, Review};
use crate::Form;
use crate::scenario::event_pattern::{self, COMMON_KEYS, EventPattern};
use crate::scenario::fields::Shape;
use crate::scenario::load::scope::entries;
use crate::scenario::run::split_ordinal;
use crate::scenario::steps::{REQUEST, Step};
use serde_json::Value;
use sessim_wire::form::Judge;
use sessim_wire::pattern::list;
use sessim_wire::template::{self, as_text};
use sessim_wire::text::{Origin, Problem, nearest};
use sessim_world::observe::Verdict;
use sessim_world::os::signal_name;

/// The steps whose `as` names neither a process nor an actor.
const ONLY_MOMENTS: &[&str] = &["moment", "expect", "hold", "fault"];

/// Whether the step fails unless the pattern under `key` matches some event.
fn needs_a_match(step: &Step, key: &str) -> bool {
    let is_alone = list(&step.args[key]).len() == 1;
    match (step.kind.name, key) {
        ("expect", "order") => true,
        ("expect", "event") | ("repeat", "until") => is_alone,
        ("expect", "events") => {
            let is_counted = step.args.get("count").and_then(Value::as_u64) > Some(0)
                || step.args.get("are").and_then(Value::as_array).is_some_and(|are| !are.is_empty());
            is_alone && (is_counted || step.args.contains_key("each"))
        }
        _ => false,
    }
}

impl Review<'_> {
    /// Checks any step's event patterns, and then what it says of the events that they pick.
    pub(super) fn queries(&self, step: &Step) -> Checked {
        let keys =
            step.kind.fields.iter().filter(|field| matches!(field.shape, Shape::Event | Shape::Events));
        for (key, patterns) in keys.filter_map(|field| step.args.get_key_value(field.name)) {
            let judge = if needs_a_match(step, key) { self.lenient } else { self.strict };
            let mut picked = Vec::new();
            for (index, pattern) in list(patterns).iter().enumerate() {
                let origin =
                    if patterns.is_array() { step.origin_of(key).child(index) } else { step.origin_of(key) };
                picked.push(self.event(pattern, &origin, judge)?);
            }
            if let Some(picked) = picked.into_iter().collect::<Option<Vec<_>>>().filter(|_| key != "order") {
                self.picked(step, key == "events", picked)?;
            }
        }
        Ok(())
    }

    /// Gives the kind and the form of the events that it picks, unless a variable hides them.
    fn event(
        &self,
        pattern: &Value,
        origin: &Origin,
        judge: Judge<'_>,
    ) -> Result<Option<(EventPattern, Form)>, Problem> {
        let Some(picker) = EventPattern::new(pattern).ok().filter(|_| !template::is_deferred(pattern)) else {
            return Ok(None);
        };
        let (kind, fields) = (&picker.kind, picker.for_fields());
        let form = self.event_form(kind, &fields["method"]);
        // A word that some step mentions may be an executable's name. One that is sent to a program may only be a
        // payload.
        let is_mentioned = |name: &str| self.survey.mentions(name);
        let is_pipe = |name: &str| {
            [".stdin", ".stdout", ".stderr"]
                .iter()
                .any(|end| name.strip_suffix(end).is_some_and(is_mentioned))
        };
        let is_built_in = event_pattern::fields_of(kind).is_some();
        let judge_of = |field: &str| match (kind.as_str(), field) {
            ("spawn" | "spawn-failed", _) => Judge { is_supplied: &is_mentioned, ..judge },
            (_, "pipe") => Judge { is_supplied: &is_pipe, ..judge },
            (_, "method" | "signal" | "stream" | "flaw" | "level" | "phase") if is_built_in => {
                Judge { is_supplied: &|_| false, ..judge }
            }
            _ => judge,
        };
        self.names_in(pattern, kind, origin, Judge { is_supplied: &is_mentioned, ..judge })?;
        let what = format!("`{kind}` events");
        for (field, inner) in entries(fields) {
            (judge_of(field).pattern(&form, &Value::from_iter([(field.clone(), inner.clone())])))
                .map_err(|misfit| misfit.problem(&origin.child(kind), &what))?;
        }
        Ok(Some((picker, form)))
    }

    /// Checks the processes, actors, holds and paths that an event pattern names.
    fn names_in(&self, pattern: &Value, kind: &str, origin: &Origin, judge: Judge<'_>) -> Checked {
        let outer = entries(pattern)
            .filter(|(key, _)| *key != kind)
            .map(|(key, value)| (key, value, origin.child(key)));
        let is_built_in = event_pattern::fields_of(kind).is_some();
        let fields = entries(&pattern[kind]).filter(|_| is_built_in);
        let inner = fields.map(|(key, value)| (key, value, origin.child(kind).child(key)));
        for (key, value, origin) in outer.chain(inner) {
            let is_process = matches!((kind, key.as_str()), (_, "by" | "process") | ("signal", "to"));
            let form = match (key.as_str(), value.as_str().filter(|text| !text.starts_with('$'))) {
                ("by", Some(name)) if self.is_never_by(kind, name) => {
                    Err(format!("every `{kind}` event is by {}", self.scope.subject.main))
                }
                (_, Some(name)) if is_process => self.process(name).map(|()| Form::any()),
                (_, None) if is_process => Ok(self.executable_form()),
                ("actor", Some(name)) => {
                    self.is_given_by_no(name, ONLY_MOMENTS, "request").map(|()| Form::any())
                }
                ("name", Some(name)) if ["hold", "release"].contains(&kind) => {
                    self.hold(name).map(|()| Form::any())
                }
                ("id", _) if ["request", "reply"].contains(&kind) => Ok(self.request_ids(value)),
                ("signal", _) => signal_by_name(value).map(|()| Form::any()),
                ("mode", Some(mode)) if mode.len() != 4 && template::fixed_start(mode).is_none() => {
                    Err("an event's mode has four digits, like 0600".to_owned())
                }
                ("error", Some(name)) if is_errno(name) && !["reply", "answer"].contains(&kind) => {
                    Ok(Form::words(Verdict::error_names()))
                }
                ("pid" | "at", _) => Ok("number".into()),
                _ if event_pattern::is_target(kind, key) => relative(value).map(|()| Form::any()),
                _ => continue,
            };
            (judge.pattern(&form.map_err(|cause| origin.problem(cause))?, value))
                .map_err(|misfit| misfit.problem(&origin, &format!("`{key}`")))?;
        }
        Ok(())
    }

    /// Whether only the main program has events of this kind, and `name` is another program.
    fn is_never_by(&self, kind: &str, name: &str) -> bool {
        let (subject, name) = (self.scope.subject, split_ordinal(name).0);
        ["reply", "notice", "callback"].contains(&kind)
            && !subject.declared.notices.is_empty()
            && !self.survey.is_main_altered
            && !self.survey.named.contains_key(name)
            && name != subject.main
            && subject.find_program(name).is_some()
    }

    /// A request's id is its `as`, or else like `#1`. One that a `send` wrote may have any.
    fn request_ids(&self, pattern: &Value) -> Form {
        let is_open = self.scope.subject.requests.is_empty()
            || self.survey.is_main_altered
            || pattern.as_str().is_none_or(|id| id.starts_with('#'))
            || self.survey.named.keys().any(|name| template::fixed_start(name).is_some())
            || self.survey.steps.iter().any(|step| step.kind.name == "send");
        if is_open { Form::any() } else { Form::words(self.survey.named.keys().copied().chain(["null"])) }
    }

    fn process(&self, name: &str) -> Result<(), String> {
        self.scope.process(name)?;
        let is_plain = self.scope.subject.find_program(name).is_some()
            || self.scope.executables.contains(name)
            || self.scope.fixtures.iter().any(|(fixture, _)| fixture == name);
        let others = [ONLY_MOMENTS, &[REQUEST.name, "request", "tell"]].concat();
        if is_plain { Ok(()) } else { self.is_given_by_no(name, &others, "process") }
    }

    /// Refuses a name if every step that defines it with `as` is of one of these kinds.
    fn is_given_by_no(&self, name: &str, kinds: &[&str], wanted: &str) -> Result<(), String> {
        let is_built = || self.survey.named.keys().any(|other| template::fixed_start(other).is_some());
        match self.survey.named.get(name) {
            Some(steps) if steps.iter().all(|step| kinds.contains(&step.kind.name)) && !is_built() => {
                Err(format!("`{name}` names a `{}` step, not a {wanted}", steps[0].name))
            }
            _ => Ok(()),
        }
    }

    fn hold(&self, name: &str) -> Result<(), String> {
        let rules = self.survey.steps.iter().filter(|step| ["hold", "fault"].contains(&step.kind.name));
        let names = Vec::from_iter(
            rules.filter_map(|step| step.args.get("as").or(step.args.get("actor"))).map(as_text),
        );
        let is_open = template::fixed_start(name).is_some()
            || self.survey.steps.iter().any(|step| step.kind.name == "interleave")
            || names.iter().any(|known| known == name || template::fixed_start(known).is_some());
        let hint = || nearest(name, names.iter().map(String::as_str));
        is_open.then_some(()).ok_or_else(|| format!("no hold is called `{name}`{}", hint()))
    }

    /// Checks `take`, `joined`, `is`, `are` and `each`.
    fn picked(&self, step: &Step, is_list: bool, picked: Vec<(EventPattern, Form)>) -> Checked {
        let known = |key: &str| step.args.get(key).filter(|value| !self.scope.is_filled_later(value));
        if !["take", "joined", "is", "are", "each"].iter().any(|key| step.args.contains_key(*key)) {
            return Ok(());
        }
        let fields = Form::union(picked.iter().map(|(_, form)| form.clone()));
        let taken = match known("take").map(as_text) {
            Some(pointer) => (self.strict.pointer(&fields, &pointer))
                .map_err(|cause| step.origin_of("take").problem(format!("in these events: {cause}")))?,
            None if step.args.contains_key("take") => return Ok(()),
            None => &fields,
        };
        for (pointer, _) in
            known("joined").into_iter().flat_map(entries).filter(|(key, _)| !key.contains("${"))
        {
            let origin = step.origin_of("joined").child(pointer);
            let form = self.strict.pointer(taken, pointer);
            let form = form.map_err(|cause| origin.key_problem(format!("in these events: {cause}")))?;
            if self.strict.pattern(form, &serde_json::json!({ "$starts": "" })).is_err() {
                return Err(origin.key_problem(format!("`joined` joins texts, and this is {form}")));
            }
        }
        if step.kind.name != "expect" {
            return Ok(());
        }
        if !is_list
            && step.args.contains_key("take")
            && !step.args.contains_key("is")
            && !step.outcome.contains_key("ok")
        {
            return Err(step.origin_of("take").key_problem("`take` has no effect without `is`"));
        }
        // `are` and `each` may be for a whole event, or for its fields.
        let whole =
            picked.iter().fold(Form::default(), |form, (picker, own)| form.with(&picker.kind, own.clone()));
        let whole = COMMON_KEYS.iter().fold(whole, |form, key| form.with(key, Form::any()));
        let either = if step.args.contains_key("take") { taken.clone() } else { taken.clone().or(whole) };
        let seen = match is_list {
            true if step.args.contains_key("join") => Form::any(),
            true => Form::list(taken.clone()),
            false => taken.clone(),
        };
        for (key, form) in [("is", seen), ("are", Form::list(either.clone())), ("each", either)] {
            let Some(mut pattern) = known(key).cloned() else { continue };
            let pointer = known("take").map(as_text).unwrap_or_default();
            picked.iter().for_each(|(picker, _)| picker.read_wildcards(&mut pattern, &pointer));
            (Judge { is_supplied: &|word| self.survey.mentions(word), ..self.lenient }
                .pattern(&form, &pattern))
            .map_err(|misfit| misfit.problem(&step.origin_of(key), "these events"))?;
        }
        Ok(())
    }

    pub(super) fn process_state(&self, step: &Step) -> Checked {
        let form =
            Form::from("{ alive: flag, pid: number, started: number, timers }").with("exit", exit_form());
        let Some(pattern) = step.args.get("is") else { return Ok(()) };
        self.lenient
            .pattern(&form, pattern)
            .map_err(|misfit| misfit.problem(&step.origin_of("is"), "a process"))
    }
}

/// Whether it looks like `ENOENT`. Errors without such a name are traced as sentences.
fn is_errno(name: &str) -> bool {
    name.starts_with('E') && name.bytes().all(|byte| byte.is_ascii_uppercase())
}

/// Refuses a path that no event could have, since paths in events are relative to the run's folder.
fn relative(pattern: &Value) -> Result<(), String> {
    let mut paths = template::parts(pattern).filter_map(Value::as_str);
    match paths.find_map(|path| path.strip_prefix("${root}/").or(path.strip_prefix("$root/"))) {
        Some(rest) => Err(format!("an event's path is relative to the run's folder; write `{rest}`")),
        None => Ok(()),
    }
}

/// Refuses a signal that is written as `SIGKILL` or 9.
fn signal_by_name(signal: &Value) -> Result<(), String> {
    let by_number = signal.as_u64().filter(|number| *number <= 64).map(|number| signal_name(number as i32));
    match by_number.or_else(|| Some(signal.as_str()?.strip_prefix("SIG")?.to_owned())) {
        Some(name) => Err(format!("no event writes a signal as {signal}; write \"{name}\"")),
        None => Ok(()),
    }
}
