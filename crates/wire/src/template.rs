//! Variables and generated payloads in a scenario's values.
//!
//! `${name}` or `${name.key}` stands for a variable; alone in a string it keeps the variable's
//! type, and may be written `$name`, which needs no quotes inside YAML's braces. `$${` is a literal `${`.

use serde_json::{Map, Value};
use sessim_world::trace::Payload;
use sessim_world::units;
use std::collections::BTreeMap;

pub type Variables = BTreeMap<String, Value>;

/// Each generator, with what it makes.
pub const GENERATORS: &[(&str, &str)] = &[
    ("$repeat", "Text repeated up to `size` bytes, or text or a list's items repeated `times` times."),
    ("$join", "The texts, or the lists, in a list joined into one."),
    ("$json", "A value written as JSON text."),
    ("$hex", "Bytes from hexadecimal digits, for `raw` and `text`."),
];

/// The most that one value may grow to, and all the steps of one scenario as it is read.
const SIZE_MAX: usize = 256 << 20;
/// What each part of a value counts as, besides its text.
const PART_SIZE: usize = 80;
const NESTING_MAX: usize = 128;

enum Piece<'a> {
    Text(&'a str),
    Reference(&'a str),
}

/// `$name` as a whole string. It is a variable only if one has that name, so `$any` and `$5` are left alone.
fn bare_reference(text: &str) -> Option<&str> {
    text.strip_prefix('$')
        .filter(|name| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)))
}

fn pieces(mut text: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let reference = text.strip_prefix("${").and_then(|rest| rest.split_once('}'));
        let (piece, rest) = match reference {
            _ if text.is_empty() => return None,
            Some((name, rest)) => (Piece::Reference(name), rest),
            None if text.starts_with("$${") => (Piece::Text(&text[..3]), &text[3..]),
            None => {
                let end =
                    text.char_indices().skip(1).find(|(_, c)| *c == '$').map_or(text.len(), |(at, _)| at);
                (Piece::Text(&text[..end]), &text[end..])
            }
        };
        text = rest;
        Some(piece)
    })
}

/// The variables that `text` names in braces.
pub fn references(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).filter_map(|piece| match piece {
        Piece::Reference(name) => name.split('.').next(),
        Piece::Text(_) => None,
    })
}

/// Whether a value is only known once the run is under way.
pub fn is_deferred(value: &Value) -> bool {
    match value {
        Value::String(text) => references(text).next().is_some() || bare_reference(text).is_some(),
        Value::Object(map) => map.keys().any(|key| is_generator(key)),
        _ => false,
    }
}

pub fn is_generator(key: &str) -> bool {
    GENERATORS.iter().any(|(name, _)| *name == key)
}

pub fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// How much has been made so far.
#[derive(Default)]
pub struct Growth(usize);

impl Growth {
    fn add(&mut self, size: usize) -> Result<(), String> {
        self.0 = self.0.saturating_add(size);
        match self.is_over() {
            true => Err("values grow past the limit of 256 MiB".to_owned()),
            false => Ok(()),
        }
    }

    pub fn is_over(&self) -> bool {
        self.0 > SIZE_MAX
    }

    pub fn copy(&mut self, value: &Value) -> Result<Value, String> {
        self.add(weight(value)).map(|()| value.clone())
    }
}

fn weight(value: &Value) -> usize {
    let inner = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(map) => map.iter().map(|(key, value)| key.len() + weight(value)).sum(),
        _ => 0,
    };
    PART_SIZE + inner
}

/// Fills in the variables that are known when a file is read, and leaves the rest for [`expand`].
pub fn substitute(value: &Value, variables: &Variables, growth: &mut Growth) -> Result<Value, String> {
    Filler { variables, is_final: false, growth }.fill(value, 0)
}

/// Fills in all variables and generates payloads.
pub fn expand(value: &Value, variables: &Variables) -> Result<Value, String> {
    Filler { variables, is_final: true, growth: &mut Growth::default() }.fill(value, 0)
}

struct Filler<'a> {
    variables: &'a Variables,
    is_final: bool,
    growth: &'a mut Growth,
}

impl Filler<'_> {
    fn fill(&mut self, value: &Value, depth: usize) -> Result<Value, String> {
        if depth > NESTING_MAX {
            return Err("variables refer to each other without end".to_owned());
        }
        self.growth.add(PART_SIZE + value.as_str().map_or(0, str::len))?;
        match value {
            Value::String(text) if text.contains('$') => self.fill_text(text, depth),
            Value::Array(items) => items.iter().map(|item| self.fill(item, depth + 1)).collect(),
            Value::Object(map) => {
                let mut filled = Map::with_capacity(map.len());
                for (key, value) in map {
                    self.growth.add(key.len())?;
                    let key =
                        if key.contains("${") { as_text(&self.fill_text(key, depth)?) } else { key.clone() };
                    filled.insert(key, self.fill(value, depth + 1)?);
                }
                if self.is_final { self.generate(filled) } else { Ok(filled.into()) }
            }
            other => Ok(other.clone()),
        }
    }

    fn look_up(&mut self, reference: &str, depth: usize) -> Result<Option<Value>, String> {
        let mut path = reference.split('.');
        let Some(mut value) = path.next().and_then(|name| self.variables.get(name)) else { return Ok(None) };
        for key in path {
            let inner = value.get(key).or_else(|| value.get(key.parse::<usize>().ok()?));
            value =
                inner.ok_or_else(|| format!("${{{reference}}} names a key, `{key}`, that is not there"))?;
        }
        // What a run has saved is data from outside, and must not be read as a template.
        if self.is_final { self.growth.copy(value) } else { self.fill(value, depth + 1) }.map(Some)
    }

    fn fill_text(&mut self, text: &str, depth: usize) -> Result<Value, String> {
        if let Some(value) = bare_reference(text).map(|name| self.look_up(name, depth)).transpose()?.flatten()
        {
            return Ok(value);
        }
        let mut parts = Vec::new();
        for piece in pieces(text) {
            parts.push(match piece {
                Piece::Text("$${") if self.is_final => "${".into(),
                Piece::Text(text) => text.into(),
                Piece::Reference(name) => match self.look_up(name, depth)? {
                    Some(value) => value,
                    None if self.is_final => return Err(format!("${{{name}}} has no value yet")),
                    None => format!("${{{name}}}").into(),
                },
            });
        }
        Ok(match parts.len() {
            1 => parts.remove(0),
            _ if !self.is_final && parts.iter().any(|part| part.is_object() && is_deferred(part)) => {
                Value::from_iter([("$join", parts)])
            }
            _ => parts.iter().map(as_text).collect::<String>().into(),
        })
    }

    fn generate(&mut self, map: Map<String, Value>) -> Result<Value, String> {
        let Some((name, argument)) = map.iter().find(|(key, _)| key.starts_with('$') && is_generator(key))
        else {
            return Ok(map.into());
        };
        match (name.as_str(), argument) {
            ("$repeat", _) => self.repeat(argument, &map),
            ("$join", Value::Array(parts)) if !parts.is_empty() && parts.iter().all(Value::is_array) => {
                Ok(parts.iter().filter_map(Value::as_array).flatten().cloned().collect())
            }
            ("$join", Value::Array(parts)) => Ok(parts.iter().map(as_text).collect::<String>().into()),
            ("$json", _) => {
                // Each level of `$json` can double the text, by escaping the one within.
                let text = argument.to_string();
                self.growth.add(text.len().saturating_sub(weight(argument))).map(|()| text.into())
            }
            ("$hex", _) => {
                let digits = as_text(argument).replace(' ', "");
                let byte = |at| digits.get(at..at + 2).and_then(|pair| u8::from_str_radix(pair, 16).ok());
                let bytes: Option<Vec<u8>> = (0..digits.len()).step_by(2).map(byte).collect();
                Ok(serde_json::json!(Payload::copy(&bytes.ok_or("$hex takes pairs of hexadecimal digits")?)))
            }
            _ => Err(format!("{name} takes a list")),
        }
    }

    fn repeat(&mut self, unit: &Value, map: &Map<String, Value>) -> Result<Value, String> {
        let amount = |key| map.get(key).map(units::size_of).transpose();
        let text = as_text(unit);
        match (unit, amount("times")?, amount("size")?) {
            (Value::Array(items), Some(times), None) => {
                self.growth.add(times.saturating_mul(items.iter().map(weight).sum()))?;
                Ok(items.iter().cycle().take(items.len() * times).cloned().collect())
            }
            (_, Some(times), None) => {
                self.growth.add(times.saturating_mul(text.len())).map(|()| text.repeat(times).into())
            }
            (_, None, Some(size)) if !text.is_empty() && !unit.is_array() => {
                self.growth.add(size)?;
                // The size is exact, so what a cut character would have taken is filled with dots.
                let mut made = text.repeat(size / text.len());
                made.push_str(&text[..text.floor_char_boundary(size - made.len())]);
                made.push_str(&".".repeat(size - made.len()));
                Ok(made.into())
            }
            _ => Err("$repeat takes text with `size` or `times`, or a list with `times`".to_owned()),
        }
    }
}

/// Why a generator with constant arguments cannot work, found without generating anything large.
pub fn generator_problem(generator: &Map<String, Value>) -> Option<String> {
    if generator.values().any(|argument| is_deferred(argument) || argument.is_array() || argument.is_object())
    {
        return None;
    }
    let mut trial = generator.clone();
    let unit_size = generator.get("$repeat").map_or(1, |unit| as_text(unit).len());
    for (key, scale) in [("size", 1), ("times", unit_size)] {
        if let Some(amount) = trial.get_mut(key)
            && units::size_of(amount).is_ok_and(|amount| amount.saturating_mul(scale) <= SIZE_MAX)
        {
            *amount = 1.into();
        }
    }
    expand(&trial.into(), &Variables::new()).err()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn variables_keep_their_type_alone_and_join_text_otherwise() {
        let known = Variables::from([("n".into(), json!(3)), ("case".into(), json!({"text": "n=${n}"}))]);
        let read = substitute(
            &json!(["$n", "${case.text}, ${later}", "$${n}", "$any"]),
            &known,
            &mut Growth::default(),
        )
        .unwrap();
        let saved = Variables::from([("later".into(), json!("${n}"))]);
        assert_eq!(expand(&read, &saved), Ok(json!([3, "n=3, ${n}", "${n}", "$any"])));
    }

    #[test]
    fn a_generated_size_is_exact_and_limited() {
        let made = |size| expand(&json!({"$repeat": "aé", "size": size}), &Variables::new());
        assert_eq!(made("5"), Ok(json!("aéa.")));
        assert!(made("1GiB").unwrap_err().contains("limit"));
    }

    #[test]
    fn a_cycle_is_refused() {
        let cycle = Variables::from([("a".into(), json!(["${a}", "${a}"]))]);
        assert!(
            substitute(&json!("${a}"), &cycle, &mut Growth::default()).unwrap_err().contains("without end")
        );
    }
}
