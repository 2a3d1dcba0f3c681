//! Matching JSON against patterns.
//!
//! A map matches when the keys it names match, a list item by item, and anything else by equality.
//! Words that start with `$` are matchers.

use super::text::{brief, nearest};
use serde_json::Value;
use sessim_world::units;
use std::fmt;

/// Each matcher, with what it accepts.
pub const MATCHERS: &[(&str, &str)] = &[
    ("$any", "Any value that is present and not null. Written alone, not as a key."),
    ("$absent", "A key that is missing or null. Written alone, not as a key."),
    ("$exact", "Exactly this value, with no other keys."),
    ("$contains", "Text that holds this text, or a list with an item that matches."),
    ("$starts", "Text that starts with this."),
    ("$ends", "Text that ends with this."),
    ("$glob", "Text that fits this, in which `*` is any text."),
    ("$len", "A list, map or text whose length (for text, in bytes) matches."),
    ("$lt", "A number below this number or size."),
    ("$le", "A number at most this."),
    ("$gt", "A number above this."),
    ("$ge", "A number at least this."),
    ("$not", "Anything that does not match."),
    ("$or", "Anything that matches one in this list."),
    ("$and", "Anything that matches all in this list."),
    ("$each", "A list whose items all match."),
    ("$first", "A list whose first item matches."),
    ("$last", "A list whose last item matches."),
    ("$trim", "Text that matches once the white space around it is taken off."),
    ("$type", "A value of this type: string, number, integer, boolean, array, object or null."),
    ("$parse", "Text that holds JSON that matches."),
    ("$save", "Any value that is present, which later steps can use under this name."),
];

const TYPES: &[&str] = &["string", "number", "integer", "boolean", "array", "object", "null"];

/// Values that `$save` caught, by name.
pub type Saved = Vec<(String, Value)>;

/// Where and how a value differs from a pattern.
#[derive(Debug)]
pub struct Mismatch<'a> {
    /// Innermost first.
    path: Vec<String>,
    expected: &'a Value,
    actual: Option<std::borrow::Cow<'a, Value>>,
}

impl Mismatch<'_> {
    /// How far into the value the pattern held.
    pub fn depth(&self) -> usize {
        self.path.len()
    }

    fn under(mut self, step: String) -> Self {
        self.path.push(step);
        self
    }
}

impl fmt::Display for Mismatch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path: String = self.path.iter().rev().map(String::as_str).collect();
        let actual = self.actual.as_ref().map_or_else(|| "nothing".to_owned(), |actual| brief(actual, 300));
        write!(f, "at ${path}: expected {}, found {actual}", brief(self.expected, 300))
    }
}

pub fn matches(pattern: &Value, actual: &Value) -> bool {
    check(pattern, Some(actual), &mut Saved::new()).is_ok()
}

/// Matches, adding to `saved` only on success. `None` is a missing key.
pub fn check<'a>(
    pattern: &'a Value,
    actual: Option<&'a Value>,
    saved: &mut Saved,
) -> Result<(), Mismatch<'a>> {
    let saved_before = saved.len();
    let result = compare(pattern, actual, saved);
    if result.is_err() {
        saved.truncate(saved_before);
    }
    result
}

fn compare<'a>(pattern: &'a Value, actual: Option<&'a Value>, saved: &mut Saved) -> Result<(), Mismatch<'a>> {
    let differs =
        || Mismatch { path: Vec::new(), expected: pattern, actual: actual.map(std::borrow::Cow::Borrowed) };
    let require = |holds: bool| if holds { Ok(()) } else { Err(differs()) };
    match (pattern, actual) {
        (Value::String(word), _) if word == "$any" => require(actual.is_some_and(|actual| !actual.is_null())),
        (Value::String(word), _) if word == "$absent" => require(actual.is_none_or(Value::is_null)),
        (Value::Null, None) => Ok(()),
        (Value::Object(keys), _) if keys.is_empty() => require(actual.is_some_and(Value::is_object)),
        (Value::Object(keys), _) => keys.iter().try_for_each(|(key, wanted)| match (key.as_str(), actual) {
            ("$and", _) => list(wanted).iter().try_for_each(|wanted| compare(wanted, actual, saved)),
            ("$each", Some(Value::Array(items))) => {
                (items.iter().enumerate()).try_for_each(|(index, item)| {
                    compare(wanted, Some(item), saved).map_err(|inner| inner.under(format!("[{index}]")))
                })
            }
            _ if is_matcher(key) => require(apply(key, wanted, actual, saved)),
            (_, Some(Value::Object(map))) => {
                compare(wanted, map.get(key), saved).map_err(|inner| inner.under(format!(".{key}")))
            }
            _ => Err(differs()),
        }),
        (Value::Array(wanted), Some(Value::Array(items))) if wanted.len() == items.len() => {
            (wanted.iter().zip(items).enumerate()).try_for_each(|(index, (wanted, item))| {
                compare(wanted, Some(item), saved).map_err(|inner| inner.under(format!("[{index}]")))
            })
        }
        (Value::Number(wanted), Some(Value::Number(number))) if wanted.is_f64() || number.is_f64() => {
            require(wanted.as_f64() == number.as_f64())
        }
        _ => require(Some(pattern) == actual),
    }
}

/// Whether `text` fits `pattern`, in which `*` is any text.
pub fn glob(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    between
        .and_then(|between| {
            middle.split('*').try_fold(between, |left, part| Some(&left[left.find(part)? + part.len()..]))
        })
        .is_some()
}

/// Whether a key that is missing would match.
pub fn accepts_absence(pattern: &Value) -> bool {
    check(pattern, None, &mut Saved::new()).is_ok()
}

fn is_matcher(key: &str) -> bool {
    key.starts_with('$') && MATCHERS.iter().any(|(name, _)| *name == key)
}

/// The items of a list, or else the value alone.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| units::size_of(value).ok().map(|size| size as f64))
}

fn apply(matcher: &str, wanted: &Value, actual: Option<&Value>, saved: &mut Saved) -> bool {
    let value = match (matcher, actual) {
        ("$not", _) => return check(wanted, actual, &mut Saved::new()).is_err(),
        ("$or", _) => return list(wanted).iter().any(|wanted| check(wanted, actual, saved).is_ok()),
        (_, None) => return false,
        (_, Some(value)) => value,
    };
    let text = |test: fn(&str, &str) -> bool| {
        let part = wanted.as_str().map_or_else(|| wanted.to_string().into(), std::borrow::Cow::Borrowed);
        value.as_str().is_some_and(|text| test(text, &part))
    };
    let order =
        |test: fn(&f64, &f64) -> bool| value.as_f64().zip(number(wanted)).is_some_and(|(a, b)| test(&a, &b));
    match (matcher, value) {
        ("$exact", _) => value == wanted,
        ("$contains", Value::Array(items)) => {
            items.iter().any(|item| check(wanted, Some(item), saved).is_ok())
        }
        ("$contains", _) => text(|text, part| text.contains(part)),
        ("$first", Value::Array(items)) => check(wanted, items.first(), saved).is_ok(),
        ("$last", Value::Array(items)) => check(wanted, items.last(), saved).is_ok(),
        ("$trim", Value::String(text)) => check(wanted, Some(&text.trim().into()), saved).is_ok(),
        ("$starts", _) => text(|text, part| text.starts_with(part)),
        ("$ends", _) => text(|text, part| text.ends_with(part)),
        ("$glob", _) => text(|text, pattern| glob(pattern, text)),
        ("$len", _) => {
            let length = value
                .as_str()
                .map(str::len)
                .or(value.as_array().map(Vec::len))
                .or(value.as_object().map(|map| map.len()));
            let wanted = units::size_of(wanted).map_or_else(|_| wanted.clone(), Value::from);
            length.is_some_and(|length| check(&wanted, Some(&length.into()), saved).is_ok())
        }
        ("$lt", _) => order(f64::lt),
        ("$le", _) => order(f64::le),
        ("$gt", _) => order(f64::gt),
        ("$ge", _) => order(f64::ge),
        ("$type", _) => list(wanted).iter().any(|name| is_of_type(value, name.as_str().unwrap_or("null"))),
        ("$parse", Value::String(text)) => {
            serde_json::from_str(text).is_ok_and(|parsed: Value| check(wanted, Some(&parsed), saved).is_ok())
        }
        ("$save", _) => wanted.as_str().map(|name| saved.push((name.to_owned(), value.clone()))).is_some(),
        _ => false,
    }
}

fn is_of_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || (name == "integer" && !number.is_f64()),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

/// What is wrong with `$key: argument` in a pattern. A misspelt matcher would never match, which
/// would make a `never` or `$not` pass whatever happened.
pub fn matcher_problem(key: &str, argument: &Value) -> Option<String> {
    let is_variable = argument.as_str().is_some_and(|text| text.contains('$'));
    let needs = match key {
        "$any" | "$absent" => return Some(format!("write {key} as a value, not as a key")),
        _ if !is_matcher(key) => {
            return Some(format!(
                "there is no matcher {key}{}",
                nearest(key, MATCHERS.iter().map(|(name, _)| *name))
            ));
        }
        _ if is_variable => return None,
        "$or" | "$and" if !argument.is_array() => "a list of patterns",
        "$lt" | "$le" | "$gt" | "$ge" if number(argument).is_none() => "a number or a size",
        "$save" if !argument.is_string() => "a name",
        "$type"
            if list(argument)
                .iter()
                .any(|name| !name.is_null() && !TYPES.iter().any(|known| name == known)) =>
        {
            "string, number, integer, boolean, array, object or null"
        }
        _ => return None,
    };
    Some(format!("{key} takes {needs}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn each_matcher_accepts_one_value_and_refuses_another() {
        let cases = [
            (json!({"a": "$any"}), json!({"a": 0}), json!({"a": null})),
            (json!({"a": "$absent"}), json!({}), json!({"a": 0})),
            (json!({"a": 1}), json!({"a": 1.0, "b": 2}), json!({"a": "1"})),
            (json!([1]), json!([1]), json!([1, 2])),
            (json!({"$exact": {"a": 1}}), json!({"a": 1}), json!({"a": 1, "b": 2})),
            (json!({"$contains": "b"}), json!("abc"), json!("ac")),
            (json!({"$contains": {"a": 1}}), json!([0, {"a": 1}]), json!([])),
            (json!({"$starts": "a", "$ends": "c"}), json!("abc"), json!("abd")),
            (json!({"$glob": "a*c"}), json!("abc"), json!("abd")),
            (json!({"$len": "1KiB"}), json!("é".repeat(512)), json!("é".repeat(1024))),
            (json!({"$gt": 1, "$le": 2}), json!(2), json!(1)),
            (json!({"$ge": 1, "$lt": "1KiB"}), json!(1), json!(1024)),
            (json!({"$not": {"$or": [1, 2]}}), json!(3), json!(2)),
            (json!({"$and": [{"a": 1}, {"b": 2}]}), json!({"a": 1, "b": 2}), json!({"a": 1})),
            (json!({"$each": {"$type": "integer"}}), json!([1, 2]), json!([1, 2.5])),
            (json!({"$first": 1, "$last": 3}), json!([1, 2, 3]), json!([1, 3, 2])),
            (json!({"$trim": "a"}), json!(" a\n"), json!(" a b")),
            (json!({"$parse": {"a": 1}}), json!("{\"a\":1}"), json!("{")),
        ];
        for (pattern, good, bad) in cases {
            assert!(matches(&pattern, &good), "{pattern} should match {good}");
            assert!(!matches(&pattern, &bad), "{pattern} should not match {bad}");
        }
    }

    #[test]
    fn a_star_is_any_text() {
        assert!(glob("*.json", "a/b.json") && glob("a*b*c", "abbc") && glob("*", "") && glob("a", "a"));
        assert!(!glob("a*a", "a") && !glob("a*b*c", "acb") && !glob("a", "ab"));
    }

    #[test]
    fn a_mismatch_gives_its_path_and_saves_nothing() {
        let (pattern, actual) =
            (json!({"id": {"$save": "id"}, "a": [{"b": 1}]}), json!({"id": 7, "a": [{"b": 2}]}));
        let mut saved = Saved::new();
        let mismatch = check(&pattern, Some(&actual), &mut saved).unwrap_err();
        assert_eq!(mismatch.to_string(), "at $.a[0].b: expected 1, found 2");
        assert!(saved.is_empty());
    }
}
