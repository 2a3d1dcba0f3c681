//! The type of a JSON value, and the words in which serde, and so Codex, refuses a value of another.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Shape {
    Any,
    Unit,
    Text,
    Boolean,
    Number,
    U32,
    U64,
    Usize,
    I64,
    Named(String),
    Optional(Box<Shape>),
    List(Box<Shape>),
    Map(Box<Shape>),
    Record {
        fields: BTreeMap<String, Shape>,
        required: Vec<String>,
        #[serde(default)]
        experimental: Vec<String>,
    },
    /// A word, or a map from one word to its content.
    Choice(InOrder<Option<Shape>>),
    /// A map whose `type` picks the shape.
    Tagged(InOrder<Shape>),
    Either(Vec<Shape>),
    /// Only for a client that has asked for the experimental API. The text names it in the error.
    Experimental(String, Box<Shape>),
}

/// A map that keeps its order, since errors list its keys.
pub(super) struct InOrder<T>(Vec<(String, T)>);

impl<T> InOrder<T> {
    /// What `word` stands for, or else the error.
    pub fn pick(&self, word: &str) -> Result<&T, String> {
        let found = self.0.iter().find(|(known, _)| known == word).map(|(_, content)| content);
        found.ok_or_else(|| unknown_variant(word, self.0.iter().map(|(known, _)| known.as_str())))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for InOrder<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for InOrder<T> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

/// Judges the parameters of one request.
pub(super) struct Check<'a> {
    pub types: &'a BTreeMap<String, Shape>,
    pub method: &'a str,
    /// The first experimental thing that they use.
    pub experiment: Option<String>,
}

impl Check<'_> {
    /// `name` is that of the type which has this shape.
    pub fn value(&mut self, shape: &Shape, name: &str, value: &Value) -> Result<(), String> {
        let expected = |what: &str| Err(invalid_type(value, what));
        let whole = |what: &str, fits: bool| match value.is_i64() || value.is_u64() {
            true if fits => Ok(()),
            true => Err(format!("invalid value: integer `{value}`, expected {what}")),
            false => expected(what),
        };
        match (shape, value) {
            (Shape::Any, _)
            | (Shape::Unit | Shape::Optional(_), Value::Null)
            | (Shape::Text, Value::String(_))
            | (Shape::Boolean, Value::Bool(_))
            | (Shape::Number, Value::Number(_)) => Ok(()),
            (Shape::Unit, Value::Object(map)) if map.is_empty() => Ok(()),
            (Shape::Unit, _) => expected("unit"),
            (Shape::Text, _) => expected("a string"),
            (Shape::Boolean, _) => expected("a boolean"),
            (Shape::Number, _) => expected("f64"),
            (Shape::U32, _) => whole("u32", value.as_u64().is_some_and(|it| u32::try_from(it).is_ok())),
            (Shape::U64, _) => whole("u64", value.is_u64()),
            (Shape::Usize, _) => whole("usize", value.is_u64()),
            (Shape::I64, _) => whole("i64", value.is_i64()),
            (Shape::Named(name), _) => self.value(&self.types[name], name, value),
            (Shape::Optional(shape), _) => self.value(shape, name, value),
            (Shape::Experimental(what, shape), _) => {
                self.experiment.get_or_insert_with(|| what.clone());
                self.value(shape, name, value)
            }
            (Shape::List(shape), Value::Array(items)) => {
                items.iter().try_for_each(|it| self.value(shape, name, it))
            }
            (Shape::List(_), _) => expected("a sequence"),
            (Shape::Map(shape), Value::Object(map)) => {
                map.values().try_for_each(|it| self.value(shape, name, it))
            }
            (Shape::Map(_), _) => expected("a map"),
            (Shape::Record { fields, required, experimental }, Value::Object(map)) => {
                let mut known = map.iter().filter_map(|(key, field)| Some((fields.get(key)?, field)));
                known.try_for_each(|(shape, field)| self.value(shape, name, field))?;
                if let Some(key) =
                    experimental.iter().find(|key| !value[key].is_null() && value[key] != false)
                {
                    self.experiment.get_or_insert(format!("{}.{key}", self.method));
                }
                required.iter().find(|key| !map.contains_key(*key)).map_or(Ok(()), |key| Err(missing(key)))
            }
            // serde takes a list for the fields in their order.
            (Shape::Record { fields, required, .. }, Value::Array(items)) => {
                required.iter().zip(items).try_for_each(|(key, it)| self.value(&fields[key], name, it))?;
                Err(format!(
                    "invalid length {}, expected struct {name} with {} elements",
                    items.len(),
                    fields.len()
                ))
            }
            (Shape::Record { .. }, _) => expected(&format!("struct {name}")),
            (Shape::Choice(options), Value::String(word)) => match options.pick(word)? {
                Some(_) => Err("invalid type: unit variant, expected struct variant".to_owned()),
                None => Ok(()),
            },
            (Shape::Choice(options), Value::Object(map)) => {
                match map.iter().next().filter(|_| map.len() == 1) {
                    Some((word, content)) => {
                        self.value(options.pick(word)?.as_ref().unwrap_or(&Shape::Unit), name, content)
                    }
                    None => Err("invalid value: map, expected map with a single key".to_owned()),
                }
            }
            (Shape::Choice(_), _) => expected("string or map"),
            (Shape::Tagged(options), Value::Object(map)) => {
                match map.get("type").ok_or_else(|| missing("type"))? {
                    Value::String(word) => self.value(options.pick(word)?, name, value),
                    other => Err(invalid_type(other, "variant identifier")),
                }
            }
            (Shape::Tagged(_), _) => expected(&format!("internally tagged enum {name}")),
            (Shape::Either(shapes), _) if shapes.iter().any(|it| self.value(it, name, value).is_ok()) => {
                Ok(())
            }
            (Shape::Either(_), _) => Err(format!("data did not match any variant of untagged enum {name}")),
        }
    }
}

pub(super) fn missing(field: &str) -> String {
    format!("missing field `{field}`")
}

pub(super) fn invalid_type(value: &Value, expected: &str) -> String {
    let found = match value {
        Value::Null => "null".to_owned(),
        Value::Bool(_) => format!("boolean `{value}`"),
        Value::Number(number) if number.is_f64() => format!("floating point `{value}`"),
        Value::Number(_) => format!("integer `{value}`"),
        Value::String(text) => format!("string {text:?}"),
        Value::Array(_) => "sequence".to_owned(),
        Value::Object(_) => "map".to_owned(),
    };
    format!("invalid type: {found}, expected {expected}")
}

pub(super) fn unknown_variant<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> String {
    let known = Vec::from_iter(known.map(|it| format!("`{it}`")));
    let expected = if known.len() > 2 { format!("one of {}", known.join(", ")) } else { known.join(" or ") };
    format!("unknown variant `{word}`, expected {expected}")
}
