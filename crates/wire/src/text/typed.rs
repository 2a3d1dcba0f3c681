//! Reads a value as a type, and says where it does not fit.

use super::problem::{Problem, nearest};
use super::source::Origin;
use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
use serde_json::Value;
use std::fmt;

/// Why a value is not of some type.
#[derive(Debug)]
pub struct Misfit {
    /// The keys and indexes that lead to the part at fault.
    pub path: Vec<String>,
    cause: String,
    /// Whether that part is a key that the type lacks. `cause` is then a hint.
    pub is_unknown_key: bool,
    /// Whether that part is a map that lacks a key.
    pub is_missing_key: bool,
}

pub fn typed<T: DeserializeOwned>(value: &Value) -> Result<T, Misfit> {
    // serde_json decides, as it does for the program that gets the value. Its errors are only text.
    T::deserialize(value)
        .map_err(|error| T::deserialize(Part(value)).err().unwrap_or(de::Error::custom(error)))
}

impl Misfit {
    /// `origin` is where the whole value is, and `what` names it, as in "a profile".
    pub fn problem(&self, origin: &Origin, what: &str) -> Problem {
        let origin = self.path.iter().fold(origin.clone(), |origin, key| origin.child(key));
        match self.path.last().filter(|_| self.is_unknown_key) {
            Some(key) => origin.key_problem(format!("there is no key `{key}` in {what}{self}")),
            None => origin.problem(format!("in {what}: {self}")),
        }
    }

    pub(crate) fn unknown_key<'a>(key: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        Self { is_unknown_key: true, ..de::Error::custom(nearest(key, known)) }.under(key)
    }

    pub(crate) fn under(mut self, key: impl ToString) -> Self {
        self.path.insert(0, key.to_string());
        self
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Misfit {}

impl de::Error for Misfit {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self { path: Vec::new(), cause: cause.to_string(), is_unknown_key: false, is_missing_key: false }
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Self::unknown_key(key, known.iter().copied())
    }

    fn missing_field(key: &'static str) -> Self {
        Self { is_missing_key: true, ..Self::custom(format!("missing field `{key}`")) }
    }
}

struct Part<'a>(&'a Value);

impl<'de> Deserializer<'de> for Part<'de> {
    type Error = Misfit;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.0 {
            Value::Array(items) => visitor.visit_seq(Items(items.iter().enumerate())),
            Value::Object(map) => visitor.visit_map(Entries(map.iter().peekable())),
            scalar => scalar.deserialize_any(visitor).map_err(de::Error::custom),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Misfit> {
        match self.0 {
            Value::String(name) => visitor.visit_enum(StrDeserializer::new(name)),
            Value::Object(map) => {
                visitor.visit_enum(MapAccessDeserializer::new(Entries(map.iter().peekable())))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf
        unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

struct Items<'a>(std::iter::Enumerate<std::slice::Iter<'a, Value>>);

impl<'de> de::SeqAccess<'de> for Items<'de> {
    type Error = Misfit;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Misfit> {
        let read = |(index, item)| seed.deserialize(Part(item)).map_err(|misfit| misfit.under(index));
        self.0.next().map(read).transpose()
    }
}

struct Entries<'a>(std::iter::Peekable<serde_json::map::Iter<'a>>);

impl<'de> de::MapAccess<'de> for Entries<'de> {
    type Error = Misfit;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Misfit> {
        self.0.peek().map(|(key, _)| seed.deserialize(StrDeserializer::new(key))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Misfit> {
        let (key, value) = self.0.next().expect("serde asks for the key first");
        seed.deserialize(Part(value)).map_err(|misfit| misfit.under(key))
    }
}
