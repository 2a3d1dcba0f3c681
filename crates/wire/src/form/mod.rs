//! Declarations: which keys, words and types a value may have.

mod derive;
mod describe;
mod judge;
mod notation;

pub use describe::only_keys;
pub use judge::Judge;

use crate::text::Misfit;
use serde_json::Value;

type Parser = fn(&Value) -> Result<(), Misfit>;

/// The values that a parameter, result, notice, note, script or order may have. Any part may also
/// be null or missing.
///
/// Take it from the type that parses those values, with [`Form::of`], or write it as text:
///
/// | Text | Means |
/// |---|---|
/// | `text`, `number`, `flag`, `any` | Any value of that type |
/// | `idle\|busy` | One of these. A word that is no type stands for itself |
/// | `[text]` | A list |
/// | `{ pid: number, extra }` | A map with no other keys. A key alone may hold anything |
/// | `{ *: text }` | A map with any keys |
/// | `idle\|busy\|...`, `{ pid, ... }` | There may be others, so only a slip for one of these is refused |
#[derive(Clone, Debug, Default)]
pub struct Form {
    is_any: bool,
    has_text: bool,
    has_number: bool,
    has_flag: bool,
    words: Vec<String>,
    has_more_words: bool,
    items: Option<Box<Form>>,
    keys: Option<Keys>,
    /// If there are any, one of them must accept a value. Unlike the rest of a form, they check required keys and
    /// units.
    parsers: Vec<Parser>,
}

#[derive(Clone, Debug, Default)]
struct Keys {
    named: Vec<(String, Form)>,
    /// What is under any other key.
    rest: Option<Box<Form>>,
    has_more: bool,
}

static ANY: Form = Form::any();

impl Form {
    /// Any value at all.
    pub const fn any() -> Self {
        Self {
            is_any: true,
            has_text: false,
            has_number: false,
            has_flag: false,
            words: Vec::new(),
            has_more_words: false,
            items: None,
            keys: None,
            parsers: Vec::new(),
        }
    }

    /// One of these texts.
    pub fn words(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { words: words.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// A list of these.
    pub fn list(items: impl Into<Self>) -> Self {
        Self { items: Some(Box::new(items.into())), ..Self::default() }
    }

    /// Adds a key, or replaces its form.
    #[must_use]
    pub fn with(mut self, key: &str, form: impl Into<Self>) -> Self {
        let keys = self.keys.get_or_insert_default();
        match keys.named.iter_mut().find(|(name, _)| name == key) {
            _ if key == "*" => keys.rest = Some(Box::new(form.into())),
            Some((_, old)) => *old = form.into(),
            None => keys.named.push((key.to_owned(), form.into())),
        }
        self
    }

    /// The values of both forms.
    #[must_use]
    pub fn or(mut self, other: impl Into<Self>) -> Self {
        let other = other.into();
        if self.is_any || other.is_any {
            return Self::any();
        }
        if self.is_empty() || other.is_empty() {
            return if self.is_empty() { other } else { self };
        }
        let either = |one: Option<Box<Self>>, other: Option<Box<Self>>| match (one, other) {
            (Some(one), Some(other)) => Some(Box::new(one.or(*other))),
            (one, other) => one.or(other),
        };
        self.has_text |= other.has_text;
        self.has_number |= other.has_number;
        self.has_flag |= other.has_flag;
        self.has_more_words |= other.has_more_words;
        for word in other.words {
            if !self.words.contains(&word) {
                self.words.push(word);
            }
        }
        self.items = either(self.items, other.items);
        self.keys = match (self.keys, other.keys) {
            (Some(one), Some(other)) => {
                let more = other.named.iter().filter(|(key, _)| one.find(key).is_none());
                let joined = |(key, _): &(String, Self)| {
                    let forms = [&one, &other].into_iter().filter_map(|keys| keys.inner(key));
                    (key.clone(), Self::union(forms.cloned()))
                };
                Some(Keys {
                    named: one.named.iter().chain(more).map(joined).collect(),
                    has_more: one.has_more || other.has_more,
                    rest: either(one.rest, other.rest),
                })
            }
            (one, other) => one.or(other),
        };
        match self.parsers.is_empty() || other.parsers.is_empty() {
            true => self.parsers.clear(),
            false => self.parsers.extend(other.parsers),
        }
        self
    }

    /// The values of all these forms.
    pub fn union(forms: impl IntoIterator<Item = Self>) -> Self {
        forms.into_iter().reduce(Self::or).unwrap_or_default()
    }

    /// Lets the type `T` have the last word on each value, as [`Form::of`] does.
    #[must_use]
    pub fn parsed_as<T: serde::de::DeserializeOwned>(self) -> Self {
        Self { parsers: vec![|value| crate::text::typed::<T>(value).map(drop)], ..self }
    }

    /// The keys that it names, each with its form.
    pub fn keys(&self) -> impl Iterator<Item = (&str, &Self)> {
        self.keys.iter().flat_map(|keys| &keys.named).map(|(key, form)| (key.as_str(), form))
    }

    fn is_empty(&self) -> bool {
        !(self.is_any || self.takes_text() || self.has_number || self.has_flag)
            && self.items.is_none()
            && self.keys.is_none()
    }

    fn takes_text(&self) -> bool {
        self.has_text || self.has_more_words || !self.words.is_empty()
    }
}

impl Keys {
    fn find(&self, key: &str) -> Option<&Form> {
        self.named.iter().find(|(name, _)| name == key).map(|(_, form)| form)
    }

    fn inner(&self, key: &str) -> Option<&Form> {
        self.find(key).or(self.rest.as_deref())
    }
}
