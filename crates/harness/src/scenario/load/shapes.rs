//! Checks a map against its fields, and a value against its shape.

use super::scope::{Scope, entries};
use crate::scenario::event_pattern::{self, COMMON_KEYS, EventPattern};
use crate::scenario::fields::{Field, HEADER, Shape};
use crate::scenario::run::rules::{self, Action};
use crate::scenario::run::split_ordinal;
use crate::scenario::steps::files;
use serde_json::{Map, Value};
use sessim_wire::pattern;
use sessim_wire::template::{self, as_text};
use sessim_wire::text::{Origin, flow, is_slip, meant, nearest};
use sessim_world::trace::{DRIVER, EventKind};
use sessim_world::units;
use std::collections::BTreeSet;

/// Where a value is, worked out only if something is wrong with it.
type Place<'a> = &'a dyn Fn() -> Origin;

fn items(value: &Value) -> impl Iterator<Item = (usize, &Value)> {
    value.as_array().into_iter().flatten().enumerate()
}

fn is_text(value: &Value) -> bool {
    value.is_string() || value.is_number() || value.is_boolean()
}

fn bare_variable(value: &Value) -> Option<&str> {
    template::bare_reference(value.as_str()?)?.split('.').next()
}

impl Scope<'_> {
    pub fn header(&mut self, value: &Value, origin: &Origin) {
        let Some(map) = value.as_object() else { return };
        let extra_keys = self.extension.keys;
        self.keys("a scenario", map, origin, HEADER, |key| extra_keys.contains(&key));
        for (field, value) in HEADER.iter().filter_map(|field| Some((field, map.get(field.name)?))) {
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
        let names = || fields.iter().map(|field| field.name);
        // A misspelt key is not also reported as missing.
        let mut given = BTreeSet::from_iter(map.keys().map(String::as_str));
        for key in map.keys().filter(|key| !is_extra(key) && !names().any(|name| name == *key)) {
            given.extend(meant(key, names()));
            self.refuse(|| {
                origin.child(key).key_problem(format!("{owner} has no key `{key}`{}", nearest(key, names())))
            });
        }
        for field in fields.iter().filter(|field| field.required && !given.contains(field.name)) {
            self.refuse(|| origin.problem(format!("{owner} needs `{}`. {}", field.name, field.summary)));
        }
    }

    pub fn fields(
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

    pub fn value(&mut self, shape: Shape, value: &Value, place: Place<'_>) {
        if shape != Shape::Steps {
            self.templates(value, place, matches!(shape, Shape::Pattern | Shape::Event | Shape::Events));
        }
        if !self.is_filled_later(value) {
            self.constant(shape, value, place);
        }
    }

    /// `$name` is plain text unless some variable has that name.
    pub fn is_filled_later(&self, value: &Value) -> bool {
        template::is_deferred(value) && !bare_variable(value).is_some_and(|name| self.lacks_variable(name))
    }

    fn variable_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.variables
            .iter()
            .chain(self.filled.into_iter().flat_map(|filled| filled.keys()))
            .map(String::as_str)
    }

    fn lacks_variable(&self, name: &str) -> bool {
        self.knows_all_names && !self.is_full() && !self.variables.contains(name)
    }

    /// Checks variables, generators and matchers at any depth.
    fn templates(&mut self, value: &Value, place: Place<'_>, is_pattern: bool) {
        let is_misspelt =
            |name: &&str| name.starts_with(char::is_alphabetic) && !["any", "absent"].contains(name);
        let bare = bare_variable(value).filter(|name| is_pattern && is_misspelt(name));
        let named = value.as_str().into_iter().flat_map(template::references);
        if let Some(name) = named.chain(bare).find(|name| self.lacks_variable(name)) {
            let known = self.variable_names().chain(bare.iter().flat_map(|_| ["any", "absent"]));
            let may_be_text = bare.is_none() && meant(name, known.clone()).is_none();
            let literal = if may_be_text { " (a literal `${` is written `$${`)" } else { "" };
            let cause = format!("there is no variable `{name}`{literal}{}", nearest(name, known));
            self.refuse(|| place().problem(cause));
        }
        // Outside a pattern `$name` may be plain text, as `$HOME` is. It is refused only if it looks like a misspelt
        // variable.
        let is_lower = |name: &&str| name.contains(char::is_lowercase);
        let unknown =
            bare_variable(value).filter(is_lower).filter(|name| !is_pattern && self.lacks_variable(name));
        let known = unknown.and_then(|name| self.variable_names().find(|known| is_slip(name, known)));
        if let Some((name, known)) = unknown.zip(known.map(str::to_owned)) {
            self.refuse(|| {
                place().problem(format!("there is no variable `{name}`; did you mean `{known}`?"))
            });
        }
        items(value).for_each(|(index, item)| self.templates(item, &|| place().child(index), is_pattern));
        for (key, inner) in entries(value) {
            let cause = match value.as_object() {
                _ if !key.starts_with('$') || key.starts_with("${") => None,
                Some(generator) if template::is_generator(key) => template::generator_problem(generator),
                _ if is_pattern => pattern::matcher_problem(key, inner),
                _ => (template::GENERATORS.iter().find(|(known, _)| is_slip(key, known)))
                    .map(|(known, _)| format!("there is no generator {key}; did you mean `{known}`?")),
            };
            cause.into_iter().for_each(|cause| self.refuse(|| place().child(key).key_problem(cause)));
            self.templates(inner, &|| place().child(key), is_pattern && key != "$exact");
        }
    }

    fn constant(&mut self, shape: Shape, value: &Value, place: Place<'_>) {
        if let Err(cause) = self.fit(shape, value, place) {
            self.refuse(|| place().problem(cause));
        }
    }

    fn fit(&mut self, shape: Shape, value: &Value, place: Place<'_>) -> Result<(), String> {
        let must_be =
            |holds: bool, what: &str| if holds { Ok(()) } else { Err(format!("this should be {what}")) };
        let text = || must_be(is_text(value), "text").map(|()| as_text(value));
        match shape {
            Shape::Any | Shape::Pattern => Ok(()),
            Shape::Text | Shape::NewName => must_be(is_text(value), "text"),
            Shape::Flag => must_be(value.is_boolean(), "true or false"),
            Shape::Count => must_be(value.is_u64(), "a whole number, 0 or more"),
            Shape::CountOr(word) => must_be(
                value.as_u64() > Some(0) || value == word,
                &format!("a whole number from 1, or `{word}`"),
            ),
            Shape::Duration => units::duration_of(value).map(drop),
            Shape::Size => units::size_of(value).map(drop),
            Shape::Mode => files::mode_of(value).map(drop),
            Shape::Path => files::confine(&text()?).map(drop),
            Shape::Map => must_be(value.is_object(), "a map"),
            Shape::Steps => must_be(value.is_array(), "a list of steps"),
            Shape::OneOf(words) if words.iter().any(|word| value == word) => Ok(()),
            Shape::OneOf(words) => {
                Err(format!("{} is not known here{}", flow(value), nearest(&text()?, words.iter().copied())))
            }
            Shape::Texts | Shape::Names => {
                let each = if shape == Shape::Texts { Shape::Text } else { Shape::Name };
                items(value)
                    .filter(|(_, item)| !template::is_deferred(item))
                    .for_each(|(index, item)| self.constant(each, item, &|| place().child(index)));
                must_be(value.is_array(), "a list")
            }
            Shape::Name => self.name(&text()?),
            Shape::Process => self.process(&text()?),
            Shape::Events if value.is_array() => {
                items(value)
                    .for_each(|(index, item)| self.constant(Shape::Event, item, &|| place().child(index)));
                must_be(value != &Value::Array(Vec::new()), "at least one event")
            }
            Shape::Event | Shape::Events => self.event(value, place),
            Shape::Ops => rules::parse_ops(value).map(drop),
            Shape::Action => match Action::parse(value)? {
                Action::Kill(Some(victim)) | Action::Freeze(Some(victim)) => self.process(&victim),
                _ => Ok(()),
            },
            Shape::Programs | Shape::Scripts | Shape::Files | Shape::Settings => {
                for (key, inner) in entries(value) {
                    if let Err(cause) = self.entry(shape, key, inner, &|| place().child(key)) {
                        self.refuse(|| place().child(key).key_problem(cause));
                    }
                }
                must_be(value.is_object(), "a map")
            }
        }
    }

    fn entry(&mut self, shape: Shape, key: &str, value: &Value, place: Place<'_>) -> Result<(), String> {
        let subject = self.subject;
        let programs = || subject.programs.iter().map(|program| program.name.as_str());
        match shape {
            Shape::Programs => {
                let name = as_text(value.get(0).unwrap_or(value));
                if key.is_empty() || key.contains('/') || key.starts_with('.') {
                    return Err("an executable's name is a plain file name".to_owned());
                }
                let known = value.is_null() || subject.find_program(&name).is_some();
                known
                    .then_some(())
                    .ok_or_else(|| format!("there is no program `{name}`{}", nearest(&name, programs())))
            }
            Shape::Files => {
                if let Some(contents) = value.as_object().filter(|_| !template::is_deferred(value)) {
                    self.fields("a file", contents, &place(), files::CONTENTS, false);
                    files::check_contents(contents).map_err(|cause| format!("a file {cause}"))?;
                }
                files::confine(key).map(drop)
            }
            _ => Ok(()),
        }
    }

    fn is_declared(&self, name: &str) -> bool {
        // A name built from a variable, such as `cell-${i}`, covers all that start the same.
        let covers =
            |declared: &String| template::fixed_start(declared).is_some_and(|start| name.starts_with(start));
        !self.knows_all_names || self.names.contains(name) || self.names.iter().any(covers)
    }

    fn name(&self, name: &str) -> Result<(), String> {
        let hint = || nearest(name, self.names.iter().map(String::as_str).filter(|name| *name != "start"));
        self.is_declared(name).then_some(()).ok_or_else(|| format!("no step has `as: {name}`{}", hint()))
    }

    pub fn process(&self, reference: &str) -> Result<(), String> {
        let (name, ordinal) = split_ordinal(reference);
        if ordinal == Some(0) {
            return Err(format!("processes count from 1, so the first is `{name}#1`"));
        }
        let programs = self.subject.programs.iter().map(|program| &program.name);
        let known = || {
            programs
                .clone()
                .chain(&self.executables)
                .chain(self.fixtures.iter().map(|(name, _)| name))
                .map(String::as_str)
        };
        let is_known = name == DRIVER
            || template::fixed_start(name).is_some()
            || known().any(|other| other == name)
            || self.is_declared(name);
        let hint = || nearest(name, known().chain(self.names.iter().map(String::as_str)));
        is_known.then_some(()).ok_or_else(|| format!("no program, pane or `as` is called `{name}`{}", hint()))
    }

    fn event(&mut self, value: &Value, place: Place<'_>) -> Result<(), String> {
        if template::is_deferred(value) {
            return Ok(());
        }
        let kind = EventPattern::new(value)?.kind;
        for (key, shape) in [("by", Shape::Process), ("actor", Shape::Name)] {
            if let Some(name) = value.get(key).filter(|name| name.is_string() && !template::is_deferred(name))
            {
                self.constant(shape, name, &|| place().child(key));
            }
        }
        let notes = self.subject.notes.iter().map(|note| note.id.as_str());
        let Some(fields) = event_pattern::fields_of(&kind) else {
            if !notes.clone().any(|note| note == kind) {
                let kinds = EventKind::CATALOGUE
                    .iter()
                    .map(|(name, ..)| *name)
                    .filter(|name| *name != "note")
                    .chain(notes)
                    .chain(COMMON_KEYS.iter().copied());
                let hint = match &*kind {
                    "note" => "; a note's own name is its kind, as in `{ NAME: {} }`".to_owned(),
                    _ => nearest(&kind, kinds),
                };
                self.refuse(|| {
                    place().child(&kind).key_problem(format!("there is no kind of event `{kind}`{hint}"))
                });
            }
            return Ok(());
        };
        for (key, _) in
            entries(&value[&kind]).filter(|(key, _)| !key.starts_with('$') && !fields.contains(&key.as_str()))
        {
            let cause =
                format!("a `{kind}` event has no field `{key}`{}", nearest(key, fields.iter().copied()));
            self.refuse(|| place().child(&kind).child(key).key_problem(cause));
        }
        let is_map =
            matches!(&value[&kind], Value::Null | Value::Object(_)) || template::is_deferred(&value[&kind]);
        is_map
            .then_some(())
            .ok_or_else(|| format!("`{kind}` takes a map of its fields: {}", fields.join(", ")))
    }
}
