//! Checks a value, a pattern or a JSON pointer against a form.

use super::{ANY, Form};
use crate::pattern::{self, list};
use crate::template;
use crate::text::{Misfit, brief, is_slip, meant, nearest};
use serde::de::Error as _;
use serde_json::Value;

#[derive(Clone, Copy)]
pub struct Judge<'a> {
    /// Whether a part stands for something that is not known yet, as a variable does.
    pub is_pending: &'a dyn Fn(&Value) -> bool,
    /// Whether the author feeds this word to a program, which might then pass it on.
    pub is_supplied: &'a dyn Fn(&str) -> bool,
    /// For a pattern that must match. If it cannot, the run fails and shows what it found instead,
    /// so only what looks like a misspelling is refused.
    pub is_lenient: bool,
}

impl Judge<'_> {
    /// For values whose every part is known.
    pub const FINAL: Self = Self { is_pending: &|_| false, is_supplied: &|_| false, is_lenient: false };

    fn strict(&self) -> Self {
        Self { is_lenient: false, ..*self }
    }

    pub fn value(&self, form: &Form, value: &Value) -> Result<(), Misfit> {
        match value {
            _ if (self.is_pending)(value) => return Ok(()),
            _ if form.is_any => {}
            Value::Array(items) => self.items(form, value, items, Self::value)?,
            Value::Object(map) => {
                // serde also takes `{ word: null }` for `word`.
                let is_word = |key: &String, inner: &Value| inner.is_null() && form.words.contains(key);
                for (key, inner) in map.iter().filter(|(key, inner)| !is_word(key, inner)) {
                    self.value(self.key(form, key, value)?, inner).map_err(|misfit| misfit.under(key))?;
                }
            }
            scalar => self.scalar(form, scalar)?,
        }
        if self.is_lenient { Ok(()) } else { self.parse(form, value) }
    }

    /// Refuses a pattern, or a part of one, that no value of this form matches.
    pub fn pattern(&self, form: &Form, pattern: &Value) -> Result<(), Misfit> {
        match pattern {
            _ if form.is_any || (self.is_pending)(pattern) || pattern == "$any" || pattern == "$absent" => {
                Ok(())
            }
            Value::Array(items) => self.items(form, pattern, items, Self::pattern),
            Value::Object(map) if map.is_empty() => self.require(form.keys.is_some(), form, pattern),
            Value::Object(map) => map.iter().try_for_each(|(key, inner)| {
                if key.starts_with('$') {
                    return self.matcher(form, key, inner).map_err(|misfit| misfit.under(key));
                }
                let judge = if pattern::accepts_absence(inner) { self.strict() } else { *self };
                self.pattern(judge.key(form, key, pattern)?, inner).map_err(|misfit| misfit.under(key))
            }),
            scalar => self.scalar(form, scalar),
        }
    }

    /// The form of what a JSON pointer leads to.
    pub fn pointer<'f>(&self, form: &'f Form, pointer: &str) -> Result<&'f Form, String> {
        template::validate_pointer(pointer)?;
        pointer.split('/').skip(1).try_fold(form, |form, key| match &form.items {
            _ if form.is_any => Ok(form),
            Some(items) if key.parse::<usize>().is_ok() => Ok(&**items),
            _ if form.keys.is_none() => Err(format!("there is no `{key}` in {form}")),
            _ => (self.strict().key(form, &key.replace("~1", "/").replace("~0", "~"), &Value::Null))
                .map_err(|hint| format!("there is no key `{key}`{hint}")),
        })
    }

    fn matcher(&self, form: &Form, name: &str, argument: &Value) -> Result<(), Misfit> {
        let whole = Value::from_iter([(name, argument.clone())]);
        let each = |judge: Self| {
            let mut patterns = list(argument).iter().enumerate();
            patterns
                .try_for_each(|(index, one)| judge.pattern(form, one).map_err(|misfit| misfit.under(index)))
        };
        match (name, &form.items) {
            _ if (self.is_pending)(argument) => Ok(()),
            ("$not", _) => self.strict().pattern(form, argument),
            ("$or", _) => each(self.strict()),
            ("$and", _) => each(*self),
            ("$exact", _) if argument.is_object() || argument.is_array() => Ok(()),
            ("$exact", _) => self.scalar(form, argument),
            ("$lt" | "$le" | "$gt" | "$ge", _) => self.require(form.has_number, form, &whole),
            ("$contains", Some(_)) if form.takes_text() => Ok(()),
            ("$contains" | "$first" | "$last", Some(items)) => self.pattern(items, argument),
            ("$each", Some(items)) => self.strict().pattern(items, argument),
            ("$each" | "$first" | "$last", None) => self.require(false, form, &whole),
            ("$len", _) => {
                self.require(form.takes_text() || form.items.is_some() || form.keys.is_some(), form, &whole)
            }
            ("$contains" | "$starts" | "$ends" | "$glob" | "$trim" | "$parse", _) => {
                let fits = |word: &String| pattern::matches(&whole, &word.as_str().into());
                let holds = form.has_text
                    || form.has_more_words
                    || form.words.iter().any(fits)
                    || (form.takes_text() && argument.as_str().is_some_and(self.is_supplied));
                self.require(holds, form, &whole)
            }
            _ => Ok(()),
        }
    }

    fn items(
        &self,
        form: &Form,
        whole: &Value,
        items: &[Value],
        judge: fn(&Self, &Form, &Value) -> Result<(), Misfit>,
    ) -> Result<(), Misfit> {
        let Some(each) = &form.items else { return self.require(false, form, whole) };
        let mut items = items.iter().enumerate();
        items.try_for_each(|(index, item)| judge(self, each, item).map_err(|misfit| misfit.under(index)))
    }

    fn key<'f>(&self, form: &'f Form, key: &str, whole: &Value) -> Result<&'f Form, Misfit> {
        let Some(keys) = &form.keys else { return self.require(false, form, whole).map(|()| &ANY) };
        let names = || form.keys().map(|(name, _)| name).chain(form.words.iter().map(String::as_str));
        match keys.inner(key) {
            Some(inner) => Ok(inner),
            None if template::references(key).next().is_some() => Ok(&ANY),
            None if keys.has_more && (self.is_supplied)(key) => Ok(&ANY),
            None if self.may_be_other(key, names(), keys.has_more) => Ok(&ANY),
            None => Err(Misfit::unknown_key(key, names())),
        }
    }

    fn scalar(&self, form: &Form, scalar: &Value) -> Result<(), Misfit> {
        let Value::String(text) = scalar else {
            let holds = scalar.is_null() || if scalar.is_number() { form.has_number } else { form.has_flag };
            return self.require(holds, form, scalar);
        };
        let names = || form.words.iter().map(String::as_str).chain(form.keys().map(|(name, _)| name));
        match () {
            () if form.has_text || form.words.contains(text) => Ok(()),
            () if !form.takes_text() || (form.keys().any(|(key, _)| key == text) && !form.has_more_words) => {
                self.require(false, form, scalar)
            }
            () if self.may_be_other(text, names(), form.has_more_words) || (self.is_supplied)(text) => Ok(()),
            () => Err(Misfit::custom(format!("`{text}` is not known here{}", nearest(text, names())))),
        }
    }

    /// Whether a name that is not among `known` passes all the same.
    fn may_be_other<'n>(&self, name: &str, mut known: impl Iterator<Item = &'n str>, has_more: bool) -> bool {
        match has_more {
            true => self.is_lenient || !known.any(|known| is_slip(name, known)),
            false => self.is_lenient && meant(name, known).is_none(),
        }
    }

    fn require(&self, holds: bool, form: &Form, written: &Value) -> Result<(), Misfit> {
        if holds || self.is_lenient {
            return Ok(());
        }
        let form = crate::text::cut(&form.to_string(), 200);
        Err(Misfit::custom(format!("{} does not fit what is here, which is {form}", brief(written, 60))))
    }

    fn parse(&self, form: &Form, value: &Value) -> Result<(), Misfit> {
        let mut misfits = Vec::new();
        for parser in &form.parsers {
            match parser(value) {
                Err(misfit) if self.is_sure(&misfit, value) => misfits.push(misfit),
                _ => return Ok(()),
            }
        }
        // The parser that got furthest is the one that was meant.
        let furthest = misfits.into_iter().max_by_key(|misfit| (!misfit.is_unknown_key, misfit.path.len()));
        furthest.map_or(Ok(()), Err)
    }

    /// Whether a misfit is certain, whatever values the variables in it turn out to have.
    fn is_sure(&self, misfit: &Misfit, value: &Value) -> bool {
        let is_plain = |key: &String| template::references(key).next().is_none();
        let at_fault = misfit.path.iter().try_fold(value, |around, key| {
            template::inner(around, key).filter(|_| !(self.is_pending)(around) && is_plain(key))
        });
        at_fault.is_some_and(|part| match part.as_object() {
            _ if misfit.is_unknown_key => true,
            Some(map) if misfit.is_missing_key => !(self.is_pending)(part) && map.keys().all(is_plain),
            _ => !template::parts(part).any(self.is_pending),
        })
    }
}
