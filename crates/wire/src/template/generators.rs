//! Payloads that are too large or too awkward to write out, and the limit on their size.

use super::syntax::{as_text, fixed_start};
use serde_json::{Map, Value};
use sessim_world::trace::Payload;
use sessim_world::units;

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
pub(super) const PART_SIZE: usize = 80;

/// Whether a value is only known once the run is under way.
pub fn is_deferred(value: &Value) -> bool {
    match value {
        Value::String(text) => fixed_start(text).is_some(),
        Value::Object(map) => map.keys().any(|key| is_generator(key)),
        _ => false,
    }
}

pub fn is_generator(key: &str) -> bool {
    key.starts_with('$') && GENERATORS.iter().any(|(name, _)| *name == key)
}

/// How much has been made so far.
#[derive(Default)]
pub struct Growth(usize);

impl Growth {
    pub(super) fn add(&mut self, size: usize) -> Result<(), String> {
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

    /// What the map makes, or the map itself if it is no generator.
    pub(super) fn generate(&mut self, map: Map<String, Value>) -> Result<Value, String> {
        let Some((name, argument)) = map.iter().find(|(key, _)| is_generator(key)) else {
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
                self.add(text.len().saturating_sub(weight(argument))).map(|()| text.into())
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
                self.add(times.saturating_mul(items.iter().map(weight).sum()))?;
                Ok(items.iter().cycle().take(items.len() * times).cloned().collect())
            }
            (_, Some(times), None) => {
                self.add(times.saturating_mul(text.len())).map(|()| text.repeat(times).into())
            }
            (_, None, Some(size)) if !text.is_empty() && !unit.is_array() => {
                self.add(size)?;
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

fn weight(value: &Value) -> usize {
    let inner = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(map) => map.iter().map(|(key, value)| key.len() + weight(value)).sum(),
        _ => 0,
    };
    PART_SIZE + inner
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
    Growth::default().generate(trial).err()
}
