//! Finds the form of a type by watching what its `Deserialize` asks for.

use super::Form;
use serde::de::value::{Error, MapDeserializer, SeqDeserializer, StrDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};
use std::cell::Cell;

/// A type may hold itself.
const DEPTH_MAX: usize = 6;

type Names = &'static [&'static str];

#[derive(Clone, Copy)]
enum Asked {
    Plain(&'static str),
    Nothing,
    List,
    Map,
    Struct(Names),
    Enum(Names),
}

impl Form {
    /// The values that `T` parses. A key that `T` would pass over is not among them. Parts that
    /// `T` reads by hand, or with `flatten` or `untagged`, are left for `T` itself to judge.
    pub fn of<T: DeserializeOwned>() -> Self {
        form_at(&[], |probe| drop(T::deserialize(probe))).unwrap_or_default().parsed_as::<T>()
    }
}

/// `None` for a part that holds nothing, as a unit variant does.
fn form_at(path: &[&'static str], parse: fn(Probe<'_>)) -> Option<Form> {
    let asked = Cell::new(Asked::Plain("any"));
    if path.len() < DEPTH_MAX {
        parse(Probe { path, asked: &asked });
    }
    let under = |key| form_at(&[path, &[key]].concat(), parse);
    Some(match asked.get() {
        Asked::Nothing => return None,
        Asked::Plain(name) => name.into(),
        Asked::List => Form::list(under("0").unwrap_or_default()),
        Asked::Map => Form::default().with("*", under("0").unwrap_or_default()),
        Asked::Struct(keys) => {
            keys.iter().fold("{}".into(), |form: Form, key| form.with(key, under(key).unwrap_or_default()))
        }
        Asked::Enum(names) => names.iter().fold(Form::default(), |form, name| match under(name) {
            Some(inner) => form.with(name, inner),
            None => form.or(Form::words([*name])),
        }),
    })
}

/// Leads a parser down `path`, notes what it asks for there, and then fails it.
#[derive(Clone, Copy)]
struct Probe<'a> {
    path: &'a [&'static str],
    asked: &'a Cell<Asked>,
}

impl Probe<'_> {
    fn stop<T>(self, asked: Asked) -> Result<T, Error> {
        self.asked.set(asked);
        Err(de::Error::custom(""))
    }

    fn enter(self, asked: Asked) -> Result<(&'static str, Self), Error> {
        match self.path {
            [] => self.stop(asked),
            [key, path @ ..] => Ok((key, Self { path, ..self })),
        }
    }
}

macro_rules! plain {
    ($name:literal: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
            self.stop(Asked::Plain($name))
        }
    )*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Error;

    plain!("any": deserialize_any);
    plain!("flag": deserialize_bool);
    plain!("text": deserialize_str deserialize_string deserialize_char);
    plain!("number": deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_f32 deserialize_f64);
    plain!("number": deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    serde::forward_to_deserialize_any! { i128 u128 bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(SeqDeserializer::new([self.enter(Asked::List)?.1].into_iter()))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(MapDeserializer::new([self.enter(Asked::Map)?].into_iter()))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        keys: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_map(MapDeserializer::new([self.enter(Asked::Struct(keys))?].into_iter()))
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, names: Names, visitor: V) -> Result<V::Value, Error> {
        self.enter(Asked::Enum(names)).and_then(|_| visitor.visit_enum(self))
    }
}

impl IntoDeserializer<'_> for Probe<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> de::EnumAccess<'de> for Probe<'_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        let (name, inner) = self.enter(Asked::Nothing)?;
        Ok((seed.deserialize(StrDeserializer::<Error>::new(name))?, inner))
    }
}

impl<'de> de::VariantAccess<'de> for Probe<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        self.stop(Asked::Nothing)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_any(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, keys: Names, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_struct("", keys, visitor)
    }
}
