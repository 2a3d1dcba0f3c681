//! The parts of a JSON Schema that come from declarations: requests, notices, scripts and orders.

use super::scripts::{self, RULES, TURN};
use crate::subject::merge;
use crate::{Form, Subject};
use serde_json::{Value, json};
use sessim_fakes::documented::act_summary;
use sessim_wire::form::only_keys;
use sessim_wire::rules::vocabulary::{self as message, Word};
use std::collections::BTreeMap;

pub(super) fn named(definition: &str) -> Value {
    json!({ "$ref": format!("#/definitions/{definition}") })
}

/// A form's schema, in which `TURN` and `RULES` lead to the definitions that [`shared`] gives.
pub(super) fn of_form(form: &Form, is_strict: bool) -> Value {
    fn link(schema: &mut Value) {
        let Some(keys) = schema.as_object_mut() else { return };
        match [TURN, RULES].into_iter().find(|word| keys.get("examples") == Some(&json!([word]))) {
            Some(word) => *schema = named(word),
            None => keys.values_mut().for_each(link),
        }
    }
    let mut schema = form.json_schema(is_strict);
    link(&mut schema);
    schema
}

/// Gives the keys at `path` their summaries, whether a list or a single map stands at each level.
fn annotate(schema: &mut Value, path: &[&str], summary_of: &dyn Fn(&str) -> Option<String>) {
    if let Some(items) = schema.get_mut("items") {
        annotate(items, path, summary_of);
    }
    for (key, inner) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        match path {
            [] => summary_of(key).into_iter().for_each(|summary| inner["description"] = summary.into()),
            [first, rest @ ..] if *first == key.as_str() => annotate(inner, rest, summary_of),
            _ => {}
        }
    }
}

/// The definitions of a turn and of message rules.
pub(super) fn shared(is_strict: bool) -> Value {
    let (mut turn, mut rules) =
        (scripts::turn().json_schema(is_strict), message::form().json_schema(is_strict));
    annotate(&mut turn, &[], &act_summary);
    annotate(&mut turn, &["do"], &act_summary);
    let tables: [(&[&str], &[Word]); 4] = [
        (&[], message::KEYS),
        (&["on"], message::SELECTORS),
        (&["after"], message::SELECTORS),
        (&["do"], message::ACTIONS),
    ];
    for (path, table) in tables {
        annotate(&mut rules, path, &|key| {
            table.iter().find(|word| word.0 == key).map(|word| word.2.to_owned())
        });
    }
    json!({ TURN: turn, RULES: rules })
}

fn when_key_is(key: &str, value: &str, then: Value) -> Value {
    json!({ "if": { "type": "object", "required": [key], "properties": { key: { "const": value } } }, "then": then })
}

/// `scripts`, and a definition for each program's script. A scenario may put one program in another's
/// place, so a script may have the keys of any.
pub(super) fn scripts(subject: &Subject) -> Value {
    let forms = Vec::from_iter(subject.programs.iter().map(scripts::script));
    let keys = only_keys(forms.iter().flat_map(Form::keys).map(|(key, _)| key));
    let is_any_undeclared =
        subject.programs.iter().any(|program| program.scripted && program.script.is_none());
    let mut definitions = json!({ "scripts": { "type": "object", "properties": {} } });
    for (position, (program, form)) in subject.programs.iter().zip(&forms).enumerate() {
        let (name, mut script) = (format!("script-{position}"), of_form(form, true));
        script["allOf"] = json!([if is_any_undeclared { &Value::Bool(true) } else { &keys }]);
        script["properties"]["launches"]["items"] = named(&name);
        definitions["scripts"]["properties"][&program.name] = named(&name);
        definitions[&name] = script;
    }
    definitions
}

/// For the step `tell`: the orders of the fake that `to` names.
pub(super) fn orders(subject: &Subject) -> Vec<Value> {
    let orders =
        subject.programs.iter().filter_map(|program| Some((&program.name, scripts::orders(program)?)));
    orders.map(|(name, form)| when_key_is("to", name, of_form(&form, false))).collect()
}

/// For a step that is this request: its result and errors, and its parameters. Those may be wrong on
/// purpose if the step expects an error, or leaves its outcome to a later one.
pub(super) fn request(subject: &Subject, method: &str) -> Value {
    let (declared, mut then) = (&subject.declared, json!({ "properties": {} }));
    if let Some(result) = declared.results.get(method) {
        then["properties"]["ok"] = result.json_schema(false);
    }
    if declared.error_codes.contains_key(method) {
        then["properties"]["error"] = error(declared.error_of(&[method]));
    }
    if let Some(params) = declared.params.get(method) {
        let lacks = |key: &str| json!({ "not": { "required": [key] } });
        then["if"] = lacks("error");
        then["if"]["properties"] = json!({ method: lacks("as") });
        then["then"] = json!({ "properties": { method: params.json_schema(true) } });
    }
    json!({ "if": { "required": [method] }, "then": then })
}

/// A pattern for a request's error, in which a bare word is the code.
pub(super) fn error(form: Option<Form>) -> Value {
    let Some(form) = form else { return json!({}) };
    let mut schema = form.json_schema(false);
    merge(&mut schema, form.key("code").map_or_else(|| json!({}), |codes| codes.json_schema(false)));
    schema
}

/// For an event that is a message: what stands under `key`, by its method.
pub(super) fn payloads(forms: &BTreeMap<String, Form>, key: &str) -> Vec<Value> {
    let payload = |(method, form): (&String, &Form)| {
        when_key_is("method", method, json!({ "properties": { key: form.json_schema(false) } }))
    };
    forms.iter().map(payload).collect()
}
