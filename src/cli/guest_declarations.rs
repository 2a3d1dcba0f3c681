//! What `sessim.yaml` says of a subject's requests and notices.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use sessim_harness::{Form, Subject};
use std::collections::BTreeMap;

pub(super) type Declarations = BTreeMap<String, Declaration>;

/// A line that explains it, or a map of these.
#[derive(Default, Deserialize)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub(super) struct Declaration {
    summary: String,
    params: Option<WrittenForm>,
    result: Option<WrittenForm>,
    errors: Option<Vec<String>>,
}

impl<'de> Deserialize<'de> for Declaration {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        match Value::deserialize(input)? {
            Value::String(summary) => Ok(Self { summary, ..Self::default() }),
            other => Self::deserialize(other).map_err(D::Error::custom),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Value")]
struct WrittenForm(Form);

impl TryFrom<Value> for WrittenForm {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        form(&value).map(Self)
    }
}

/// YAML has already read the maps and lists of a form's text. TypeScript's names for types work too.
fn form(value: &Value) -> Result<Form, String> {
    let own_name = |name| match name {
        "string" => "text",
        "boolean" => "flag",
        other => other,
    };
    match value {
        Value::Null => Ok(Form::any()),
        Value::String(text) => Vec::from_iter(text.split('|').map(str::trim).map(own_name)).join("|").parse(),
        Value::Array(items) if items.len() == 1 => form(&items[0]).map(Form::list),
        Value::Object(map) => {
            let start = Form::from(if map.contains_key("...") { "{ ... }" } else { "{}" });
            let mut entries = map.iter().filter(|(key, _)| *key != "...");
            entries.try_fold(start, |all, (key, inner)| Ok(all.with(key, form(inner)?)))
        }
        other => {
            Err(format!("{other} is not a form, such as `text`, `idle|busy`, `[number]` or `{{ id: text }}`"))
        }
    }
}

pub(super) fn declare(mut subject: Subject, requests: &Declarations, notices: &Declarations) -> Subject {
    for (method, Declaration { summary, params, result, errors }) in requests {
        subject = subject.request(method, summary);
        subject = params.iter().fold(subject, |subject, params| subject.params(method, params.0.clone()));
        subject = result.iter().fold(subject, |subject, result| subject.result(method, result.0.clone()));
        subject = errors.iter().fold(subject, |subject, codes| subject.errors(method, Form::words(codes)));
    }
    for (method, Declaration { summary, params, .. }) in notices {
        subject = subject.notice(method, params.as_ref().map_or_else(Form::any, |params| params.0.clone()));
        if !summary.is_empty() {
            subject = subject.describe(method, summary);
        }
    }
    // Once one notice is declared, all others are refused.
    if notices.is_empty() { subject } else { subject.notice("assertion/failed", "{ message, ... }") }
}
