//! A JSON Schema of scenario files, from the tables that the loader checks against.
//!
//! It is for editors, so it accepts all that the loader does. What depends on other steps, such as
//! whether a name is defined, is left to the loader.

use crate::scenario::event_pattern;
use crate::scenario::fields::{Field, GIVEN_KEYS, HEADER, Shape};
use crate::scenario::run::rules::{ACTIONS, operations};
use crate::scenario::steps::{self, OUTCOME, StepKind, files};
use crate::{Form, Subject};
use serde_json::{Map, Value, json};
use sessim_wire::pattern::MATCHERS;
use sessim_wire::template::GENERATORS;
use sessim_world::observe::Verdict;
use sessim_world::trace::EventKind;

type Properties = Map<String, Value>;

/// The keys that may stand beside an event's kind.
pub(super) const EVENT_KEYS: &[Field] = &[
    Field::optional("by", Shape::Pattern, "The process that did it."),
    Field::optional("pid", Shape::Pattern, "That process's pid."),
    Field::optional("actor", Shape::Pattern, "The request on whose behalf it was done."),
    Field::optional("at", Shape::Pattern, "When, in milliseconds since the run began."),
];

pub fn text(subject: &Subject) -> String {
    let mut root = object(HEADER, false);
    root["properties"]["format"] = described(HEADER[0].summary, json!({ "const": 1 }));
    for (key, stricter) in [
        ("given", json!([given(subject), { "type": "null" }])),
        ("steps", json!([{ "type": "array", "minItems": 1, "items": named("step") }])),
        ("vars", json!([{ "type": ["object", "null"] }])),
        (
            "sweep",
            json!([{ "type": ["object", "null"], "additionalProperties": { "type": "array", "minItems": 1 } }]),
        ),
    ] {
        root["properties"][key]["anyOf"] = stricter;
    }
    let mut schema =
        json!({ "$schema": "http://json-schema.org/draft-07/schema#", "title": "A sessim scenario" });
    crate::subject::merge(&mut schema, root);
    schema["definitions"] = definitions(subject);
    format!("{schema:#}\n")
}

fn named(definition: &str) -> Value {
    json!({ "$ref": format!("#/definitions/{definition}") })
}

/// Any value may be a variable or a generator instead.
fn described(description: &str, schema: Value) -> Value {
    json!({ "description": description, "anyOf": [schema, named("deferred")] })
}

fn closed(properties: Properties) -> Value {
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

fn map_of(values: Value) -> Value {
    json!({ "type": "object", "additionalProperties": values })
}

fn properties(fields: &[Field]) -> Properties {
    fields.iter().map(|field| (field.name.to_owned(), described(field.summary, shape(field.shape)))).collect()
}

fn object(fields: &[Field], open: bool) -> Value {
    let required = Vec::from_iter(fields.iter().filter(|field| field.required).map(|field| field.name));
    json!({ "type": "object", "properties": properties(fields), "required": required, "additionalProperties": open })
}

fn shape(shape: Shape) -> Value {
    match shape {
        Shape::Text | Shape::Path | Shape::NewName | Shape::Name | Shape::Process => {
            json!({ "type": ["string", "number", "boolean"] })
        }
        Shape::Texts | Shape::Names => json!({ "type": "array" }),
        Shape::Flag => json!({ "type": "boolean" }),
        Shape::Count => json!({ "type": "integer", "minimum": 0 }),
        Shape::CountOr(word) => json!({ "anyOf": [{ "type": "integer", "minimum": 1 }, { "const": word }] }),
        Shape::Duration => named("duration"),
        Shape::Size => json!({ "type": ["integer", "string"], "examples": ["64KiB", "4MiB+1"] }),
        Shape::Mode => json!({ "type": ["integer", "string"], "examples": ["0600"] }),
        Shape::OneOf(words) => json!({ "enum": words }),
        Shape::Any => json!({}),
        Shape::Map | Shape::Scripts => json!({ "type": "object" }),
        Shape::Pattern => named("pattern"),
        Shape::Event => named("event"),
        Shape::Events => {
            let item = json!({ "anyOf": [named("event"), named("deferred")] });
            json!({ "anyOf": [named("event"), { "type": "array", "minItems": 1, "items": item }] })
        }
        Shape::Ops => named("operations"),
        Shape::Action => named("action"),
        Shape::Steps => json!({ "type": "array", "items": named("step") }),
        Shape::Programs => named("programs"),
        Shape::Settings => named("settings"),
        Shape::Files => map_of(
            json!({ "anyOf": [{ "not": { "type": "object" } }, object(files::CONTENTS, false), named("deferred")] }),
        ),
    }
}

/// Offers a form's keys for completion. It refuses none, since a request may be wrong on purpose.
fn offered(form: &Form) -> Value {
    let keys = form.keys().map(|(key, inner)| {
        let mut schema = offered(inner);
        schema["description"] = inner.to_string().into();
        (key.to_owned(), schema)
    });
    let keys: Properties = keys.collect();
    if keys.is_empty() { json!({}) } else { json!({ "properties": keys }) }
}

fn takes_nothing(kind: &StepKind) -> bool {
    kind.fields.iter().all(|field| !field.required) && (kind.check)(&Map::new()).is_ok()
}

fn arguments(kind: &StepKind, summary: &str) -> Value {
    let mut forms = vec![object(kind.fields, kind.open)];
    forms.extend(kind.short_field().map(|field| shape(field.shape)));
    forms.extend(takes_nothing(kind).then(|| json!({ "type": "null" })));
    described(summary, json!({ "anyOf": forms }))
}

fn fixtures(subject: &Subject) -> impl Iterator<Item = (String, Value)> {
    subject.fixture_keys().map(|key| (key.to_owned(), arguments(&steps::FIXTURE, steps::FIXTURE.summary)))
}

fn given(subject: &Subject) -> Value {
    let kinds = steps::all().filter(|kind| GIVEN_KEYS.contains(&kind.name));
    let own = kinds.map(|kind| (kind.name.to_owned(), arguments(kind, kind.summary)));
    let or_empty = |(key, mut schema): (String, Value)| {
        schema["anyOf"].as_array_mut().into_iter().for_each(|forms| forms.push(json!({ "type": "null" })));
        (key, schema)
    };
    closed(own.chain(fixtures(subject)).map(or_empty).collect())
}

fn step(subject: &Subject) -> Value {
    let own = steps::all().map(|kind| (kind.name, kind, kind.summary));
    let requests = subject.requests.iter().map(|request| (&*request.id, &steps::REQUEST, &*request.summary));
    let kinds = Vec::from_iter(own.chain(requests));
    let bare = Vec::from_iter(kinds.iter().filter(|(_, kind, _)| takes_nothing(kind)).map(|(name, ..)| name));
    let keyed = kinds.iter().map(|(name, kind, summary)| {
        let mut schema = arguments(kind, summary);
        if let Some(params) = subject.declared.params.get(*name) {
            crate::subject::merge(&mut schema, offered(params));
        }
        ((*name).to_owned(), schema)
    });
    let mut keyed = closed(keyed.chain(fixtures(subject)).chain(properties(OUTCOME)).collect());
    keyed["minProperties"] = 1.into();
    json!({ "anyOf": [keyed, { "enum": bare }, shape(Shape::Steps), named("deferred")] })
}

fn event(subject: &Subject) -> Value {
    let built_in = EventKind::CATALOGUE.iter().filter_map(|(name, summary, _)| {
        let fields =
            event_pattern::fields_of(name)?.into_iter().map(|field| (field.to_owned(), named("pattern")));
        let mut fields = closed(fields.collect());
        (fields["type"], fields["patternProperties"]) = (json!(["object", "null"]), json!({ "^\\$": {} }));
        Some(((*name).to_owned(), described(summary, fields)))
    });
    let notes =
        subject.notes.iter().map(|note| (note.id.clone(), described(&note.summary, named("pattern"))));
    let mut kinds: Properties = built_in.chain(notes).collect();
    let names = Vec::from_iter(kinds.keys().cloned());
    kinds.extend(properties(EVENT_KEYS));
    json!({ "anyOf": [closed(kinds), { "enum": names }] })
}

fn pattern() -> Value {
    let word = |(name, summary): &(&str, &str)| ((*name).to_owned(), json!({ "description": summary }));
    let words: Properties = MATCHERS.iter().chain(GENERATORS).map(word).collect();
    let names = Vec::from_iter(words.keys());
    json!({
        "examples": ["$any", "$absent"],
        "properties": words,
        "propertyNames": { "anyOf": [{ "enum": names }, { "not": { "pattern": "^\\$[^{]" } }] },
        "additionalProperties": named("pattern"),
        "items": named("pattern"),
    })
}

/// A name alone, or as the key of a map.
fn word_or_map(words: Properties) -> [Value; 2] {
    [json!({ "enum": Vec::from_iter(words.keys()) }), closed(words)]
}

fn definitions(subject: &Subject) -> Value {
    let [operation, targeted] = word_or_map(
        operations().map(|(name, summary)| (name.to_owned(), json!({ "description": summary }))).collect(),
    );
    let action = |(name, _, summary): &(&str, &str, &str)| {
        let argument = match *name {
            "error" => json!({ "enum": Vec::from_iter(Verdict::error_names()) }),
            "delay" => named("duration"),
            _ => json!({}),
        };
        ((*name).to_owned(), described(summary, argument))
    };
    let generated = Vec::from_iter(GENERATORS.iter().map(|(name, _)| json!({ "required": [name] })));
    let programs = Vec::from_iter(subject.programs.iter().map(|program| &program.name));
    let sections: Properties =
        subject.declared.settings.iter().map(|(key, form)| (key.clone(), offered(form))).collect();
    json!({
        "deferred": { "anyOf": [{ "type": "string", "pattern": "\\$" }, { "type": "object", "anyOf": generated }] },
        "duration": {
            "anyOf": [{ "type": "string", "pattern": "^\\s*[0-9.]+\\s*[a-z]+\\s*$" }, { "const": 0 }],
            "examples": ["20ms", "3s", "2m"],
        },
        "step": step(subject),
        "event": event(subject),
        "pattern": pattern(),
        "operations": {
            "anyOf": [operation, targeted, { "type": "array", "minItems": 1, "items": named("operations") }, named("deferred")],
        },
        "action": { "anyOf": word_or_map(ACTIONS.iter().map(action).collect()) },
        "programs": map_of(json!({ "anyOf": [{ "enum": programs }, { "type": ["array", "null"] }, named("deferred")] })),
        "settings": if sections.is_empty() { json!({ "type": "object" }) } else { closed(sections) },
    })
}
