//! Reads a body or a query as OpenCode does, and refuses it in the same words.

use serde_json::{Map, Value, json};

type Fields = &'static [(&'static str, Shape)];

pub(super) enum Shape {
    Any,
    Text,
    /// A text with this start.
    Id(&'static str),
    Flag,
    Number,
    /// A whole number of at least this much, written as a text.
    Count(u64),
    Words(&'static [&'static str]),
    List(&'static Shape),
    Map(&'static Shape),
    /// A name that ends in `?` is optional. Other keys are dropped.
    Fields(Fields),
    /// The fields that go with each `type`.
    Tagged(&'static [(&'static str, Fields)]),
    /// A shape that refusals call by this name.
    Named(&'static str, &'static Shape),
}

pub(super) struct Misfit {
    /// With none, a key is missing.
    expected: Option<String>,
    got: String,
    /// Such as `["parts"][0]`.
    path: String,
}

impl Misfit {
    /// Version 1 quotes the value, and version 2 does not.
    pub fn describe(&self, quotes_value: bool) -> String {
        let cause = match &self.expected {
            None => "Missing key".to_owned(),
            Some(expected) if quotes_value => format!("Expected {expected}, got {}", self.got),
            Some(expected) => format!("Expected {expected}"),
        };
        if self.path.is_empty() { cause } else { format!("{cause}\n  at {}", self.path) }
    }

    fn new(expected: String, got: impl ToString) -> Self {
        Self { expected: Some(expected), got: got.to_string(), path: String::new() }
    }

    pub fn under(mut self, key: impl Into<Value>) -> Self {
        self.path.insert_str(0, &format!("[{}]", key.into()));
        self
    }
}

impl Shape {
    pub fn decode(&self, value: &Value) -> Result<Value, Misfit> {
        match (self, value) {
            (Self::Id(start), Value::String(id)) if !id.starts_with(start) => {
                Err(Misfit::new(format!("a string starting with \"{start}\""), value))
            }
            (Self::Count(least), Value::String(digits)) => match digits.parse::<f64>() {
                Ok(count) if count.fract() != 0.0 => Err(Misfit::new("an integer".into(), count)),
                Ok(count) if count >= *least as f64 => Ok(json!(count as u64)),
                Ok(count) => Err(Misfit::new(format!("a value greater than or equal to {least}"), count)),
                Err(_) => Err(Misfit::new("an integer".into(), "NaN")),
            },
            (Self::Words(words), Value::String(word)) if words.contains(&word.as_str()) => Ok(value.clone()),
            (Self::Any, _)
            | (Self::Text | Self::Id(_), Value::String(_))
            | (Self::Flag, Value::Bool(_))
            | (Self::Number, Value::Number(_)) => Ok(value.clone()),
            (Self::List(shape), Value::Array(items)) => items
                .iter()
                .enumerate()
                .map(|(at, item)| shape.decode(item).map_err(|it| it.under(at)))
                .collect(),
            (Self::Map(shape), Value::Object(entries)) => entries
                .iter()
                .map(|(key, item)| {
                    Ok((key.clone(), shape.decode(item).map_err(|it| it.under(key.as_str()))?))
                })
                .collect(),
            (Self::Fields(fields), Value::Object(_)) => decode_fields(fields, value, Map::new()),
            (Self::Tagged(kinds), _) => match kinds.iter().find(|(tag, _)| value["type"] == *tag) {
                Some((tag, fields)) => {
                    decode_fields(fields, value, Map::from_iter([("type".into(), json!(tag))]))
                }
                None => Err(Misfit::new(self.name(), value)),
            },
            (Self::Named(name, shape), _) => {
                shape.decode(value).map_err(|misfit| match misfit.path.is_empty() {
                    true => Misfit::new((*name).to_owned(), value),
                    false => misfit,
                })
            }
            (_, Value::Null) if matches!(self, Self::Fields(_)) => Err(Misfit::new(self.name(), "undefined")),
            _ => Err(Misfit::new(self.name(), value)),
        }
    }

    fn name(&self) -> String {
        match self {
            Self::Any => "unknown".into(),
            Self::Text | Self::Id(_) | Self::Count(_) => "string".into(),
            Self::Flag => "boolean".into(),
            Self::Number => "number".into(),
            Self::List(_) => "array".into(),
            Self::Map(_) | Self::Fields(_) => "object".into(),
            Self::Words(words) => Vec::from_iter(words.iter().map(|word| format!("\"{word}\""))).join(" | "),
            Self::Tagged(kinds) => {
                let names = kinds.iter().map(|(tag, _)| format!("{{ readonly \"type\": \"{tag}\", ... }}"));
                Vec::from_iter(names).join(" | ")
            }
            Self::Named(name, _) => (*name).to_owned(),
        }
    }
}

fn decode_fields(fields: Fields, value: &Value, mut decoded: Map<String, Value>) -> Result<Value, Misfit> {
    for (name, shape) in fields {
        let (key, is_optional) = name.strip_suffix('?').map_or((*name, false), |key| (key, true));
        let field = match value.get(key) {
            None | Some(Value::Null) if is_optional => continue,
            None => Err(Misfit { expected: None, got: String::new(), path: String::new() }),
            Some(field) => shape.decode(field),
        };
        let field = field.map_err(|mut misfit| {
            let is_of_type = misfit.path.is_empty() && misfit.expected == Some(shape.name());
            if is_optional && is_of_type && !matches!(shape, Shape::Words(_) | Shape::Named(..)) {
                misfit.expected = Some(format!("{} | null", shape.name()));
            }
            misfit.under(key)
        });
        decoded.insert(key.to_owned(), field?);
    }
    Ok(decoded.into())
}
