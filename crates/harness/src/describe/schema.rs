//! JSON Schemas for editors, from the tables and declarations that the loader checks against.
//!
//! What depends on other steps, such as whether a name is defined, is left to the loader.

pub use super::scripts::{RULES, TURN};

use super::declared_schema::{self as declared, named};
use super::scripts;
use crate::scenario::event_pattern;
use crate::scenario::fields::{EVENT_KEYS, Field, GIVEN_KEYS, HEADER, Shape};
use crate::scenario::load::{Extension, event_form};
use crate::scenario::run::rules::{ACTIONS, operations};
use crate::scenario::steps::{self, OUTCOME, StepKind, files};
use crate::subject::merge;
use crate::{Form, Provider, Subject};
use serde_json::{Map, Value, json};
use sessim_wire::pattern::MATCHERS;
use sessim_wire::template::GENERATORS;
use sessim_world::observe::Verdict;
use sessim_world::trace::EventKind;

type Properties = Map<String, Value>;

/// The schema of this subject's scenarios.
pub fn text(subject: &Subject) -> String {
    extended(subject, Extension::default())
}

/// The schema of a stand-in's script, which may hold the keys of any fake provider.
pub fn of_scripts() -> String {
    let fakes = [Provider::Acp, Provider::Claude, Provider::Codex, Provider::OpenCode].map(Provider::fake);
    let script = Form::union(fakes.iter().map(scripts::script));
    let mut schema = declared::of_form(&script, true);
    schema["properties"]["launches"]["items"] = json!({ "$ref": "#" });
    document("A script for sessim's fakes", schema, declared::shared(true))
}

/// A schema that offers the keys and words of a form, and refuses none.
pub fn offering(title: &str, form: &Form) -> String {
    document(title, declared::of_form(form, false), declared::shared(false))
}

fn document(title: &str, root: Value, definitions: Value) -> String {
    let mut schema = json!({ "$schema": "http://json-schema.org/draft-07/schema#", "title": title });
    merge(&mut schema, root);
    // Projects commit this file, and indented it would have tens of thousands of lines.
    let lines = |map: &Value| {
        let entries = map.as_object().into_iter().flatten();
        Vec::from_iter(entries.map(|(key, value)| format!("{}: {value}", json!(key)))).join(",\n")
    };
    format!("{{\n{},\n\"definitions\": {{\n{}\n}}\n}}\n", lines(&schema), lines(&definitions))
}

/// The schema of scenarios that have more keys and steps, as the checks of providers do.
pub fn extended(subject: &Subject, extension: Extension) -> String {
    let mut root = object(HEADER, false);
    extension.keys.iter().for_each(|key| root["properties"][*key] = json!({}));
    if !extension.keys.is_empty() {
        // A check that watches all the others has no steps.
        root["required"] = json!(["format", "id"]);
    }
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
    let mut definitions = definitions(subject, extension);
    merge(&mut definitions, declared::shared(true));
    merge(&mut definitions, declared::scripts(subject));
    document("A sessim scenario", root, definitions)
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
        Shape::Map => json!({ "type": "object" }),
        Shape::Scripts => named("scripts"),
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
    subject.programs.iter().flat_map(|program| {
        program.fixtures.iter().map(move |(key, _)| {
            let mut schema = arguments(&steps::FIXTURE, steps::FIXTURE.summary);
            if let Some(entries) = program.orders.as_ref().and_then(|orders| orders.key(key)) {
                merge(&mut schema, entries.json_schema(true));
            }
            (key.clone(), schema)
        })
    })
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

fn step(subject: &Subject, extension: Extension) -> Value {
    let own = steps::all().chain(extension.steps.iter().copied().flatten());
    let own = own.map(|kind| (kind.name, kind, kind.summary));
    let requests = subject.requests.iter().map(|request| (&*request.id, &steps::REQUEST, &*request.summary));
    let kinds = Vec::from_iter(own.chain(requests));
    let bare = Vec::from_iter(kinds.iter().filter(|(_, kind, _)| takes_nothing(kind)).map(|(name, ..)| name));
    let keyed = kinds.iter().map(|(name, kind, summary)| {
        let mut schema = arguments(kind, summary);
        if let Some(params) = subject.declared.params.get(*name) {
            merge(&mut schema, params.json_schema(false));
        }
        ((*name).to_owned(), schema)
    });
    let mut keyed = closed(keyed.chain(fixtures(subject)).chain(properties(OUTCOME)).collect());
    keyed["minProperties"] = 1.into();
    all_of(
        &mut keyed,
        subject.requests.iter().map(|request| declared::request(subject, &request.id)).collect(),
    );
    let steps = &mut keyed["properties"];
    all_of(&mut steps["tell"], declared::orders(subject));
    all_of(&mut steps["error"], vec![named("error")]);
    steps["expect"]["properties"] = json!({ "error": named("error") });
    if !subject.declared.callbacks.is_empty() {
        let callback =
            json!({ "callback": { "examples": Vec::from_iter(subject.declared.callbacks.keys()) } });
        (steps["reply"]["properties"], steps["answer"]["properties"]) = (callback.clone(), callback);
    }
    // The files of such a caller may also define steps of their own, as the routines of checks are.
    let is_open = !extension.steps.is_empty();
    keyed["additionalProperties"] = is_open.into();
    let bare = if is_open { json!({ "type": "string", "examples": bare }) } else { json!({ "enum": bare }) };
    json!({ "anyOf": [keyed, bare, shape(Shape::Steps), named("deferred")] })
}

/// The keyword takes no empty list.
fn all_of(schema: &mut Value, more: Vec<Value>) {
    if !more.is_empty() {
        schema["allOf"] = more.into();
    }
}

fn event(subject: &Subject) -> Value {
    let declarations = &subject.declared;
    let built_in = EventKind::CATALOGUE.iter().filter_map(|(name, summary, _)| {
        let form = event_form(subject, name);
        let field = |field: &str| {
            // The step `request` may send a method that is not declared, but no step can cause a notice that is not.
            let mut schema =
                form.key(field)?.json_schema(field == "method" && matches!(*name, "notice" | "callback"));
            schema["anyOf"] = json!([named("pattern")]);
            Some((field.to_owned(), schema))
        };
        let mut fields = closed(event_pattern::fields_of(name)?.into_iter().filter_map(field).collect());
        (fields["type"], fields["patternProperties"]) = (json!(["object", "null"]), json!({ "^\\$": {} }));
        let payloads = match *name {
            "notice" => declared::payloads(&declarations.notices, "params"),
            "callback" => declared::payloads(&declarations.callbacks, "params"),
            "request" => declared::payloads(&declarations.params, "params"),
            "reply" => declared::payloads(&declarations.results, "result"),
            _ => Vec::new(),
        };
        all_of(&mut fields, payloads);
        Some(((*name).to_owned(), described(summary, fields)))
    });
    let notes = subject.notes.iter().map(|note| {
        let mut schema = described(&note.summary, named("pattern"));
        merge(&mut schema, event_form(subject, &note.id).json_schema(false));
        (note.id.clone(), schema)
    });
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

fn definitions(subject: &Subject, extension: Extension) -> Value {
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
    let generators = GENERATORS.iter().map(|(name, _)| *name).chain([crate::files::BESIDE]);
    let generated = Vec::from_iter(generators.map(|name| json!({ "required": [name] })));
    let programs = Vec::from_iter(subject.programs.iter().map(|program| &program.name));
    let sections: Properties =
        subject.declared.settings.iter().map(|(key, form)| (key.clone(), form.json_schema(true))).collect();
    json!({
        "deferred": { "anyOf": [{ "type": "string", "pattern": "\\$" }, { "type": "object", "anyOf": generated }] },
        "duration": {
            "anyOf": [{ "type": "string", "pattern": "^\\s*[0-9.]+\\s*[a-z]+\\s*$" }, { "const": 0 }],
            "examples": ["20ms", "3s", "2m"],
        },
        "step": step(subject, extension),
        "error": declared::error(subject.declared.error.clone()),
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
