//! A form for those who write its values: laid out on lines, searched by name, or as a JSON Schema.

use super::Form;
use crate::text::shorten;
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// A part that is longer than this on one line is broken up.
const WIDTH: usize = 96;
/// Text in which no variable, matcher or generator stands.
const LITERAL: &str = "^[^$]*$";

impl Form {
    /// The texts that it names as values.
    pub fn known_words(&self) -> &[String] {
        &self.words
    }

    /// The form under a key that it names.
    pub fn key(&self, name: &str) -> Option<&Self> {
        self.keys.as_ref()?.find(name)
    }

    /// The form as text, with a line for each key of a long map.
    pub fn outline(&self) -> String {
        self.outline_at("")
    }

    fn outline_at(&self, indent: &str) -> String {
        let whole = self.to_string();
        if indent.len() + whole.len() <= WIDTH {
            return whole;
        }
        let deeper = format!("{indent}  ");
        let scalars = Self { items: None, keys: None, ..self.clone() }.to_string();
        let mut parts = Vec::from_iter((!scalars.is_empty()).then(|| wrapped(&scalars, &deeper)));
        parts.extend(self.items.iter().map(|items| format!("[{}]", items.outline_at(indent))));
        parts.extend(self.keys.iter().map(|keys| {
            let entry = |(key, form): (&str, &Self)| match form.is_any {
                true => key.to_owned(),
                false => format!("{key}: {}", form.outline_at(&deeper)),
            };
            let entries = self.keys().chain(keys.rest.as_deref().map(|rest| ("*", rest))).map(entry);
            let lines = entries.chain(keys.has_more.then(|| "...".to_owned()));
            format!("{{\n{}{indent}}}", String::from_iter(lines.map(|line| format!("{deeper}{line},\n"))))
        }));
        parts.join("|")
    }

    /// Each place where `name` is a key or a word: the keys that lead there, and for a key its form.
    pub fn places_of(&self, name: &str) -> Vec<(Vec<&str>, Option<&Self>)> {
        let mut places = Vec::from_iter(self.key(name).map(|form| (Vec::new(), Some(form))));
        places.extend(self.words.iter().any(|word| word == name).then(|| (Vec::new(), None)));
        places.extend(self.items.iter().flat_map(|items| items.places_of(name)));
        let rest = self.keys.as_ref().and_then(|keys| keys.rest.as_deref());
        for (key, form) in self.keys().chain(rest.map(|rest| ("*", rest))) {
            for (mut path, found) in form.places_of(name) {
                path.insert(0, key);
                places.push((path, found));
            }
        }
        places
    }

    /// Offers its keys and words to an editor, and if `is_strict` refuses others. Types are left to the
    /// loader, since editors read some plain words as numbers.
    pub fn json_schema(&self, is_strict: bool) -> Value {
        let (mut schema, mut limits) = (json!({}), Vec::new());
        if !self.words.is_empty() {
            schema["examples"] = json!(self.words);
            if !self.has_text && !self.has_more_words {
                let literal = json!({ "type": "string", "pattern": LITERAL });
                limits.push(json!({ "if": literal, "then": { "enum": self.words } }));
            }
        }
        if let Some(items) = &self.items {
            schema["items"] = items.json_schema(is_strict);
        }
        if let Some(keys) = &self.keys {
            let property = |(key, form): (&str, &Self)| {
                let mut inner = form.json_schema(is_strict);
                inner["description"] = shorten(&form.to_string(), 2 * WIDTH, 0).into();
                (key.to_owned(), inner)
            };
            schema["properties"] = self.keys().map(property).collect();
            match &keys.rest {
                Some(rest) => schema["additionalProperties"] = rest.json_schema(is_strict),
                None if keys.has_more => {}
                None => {
                    let words = self.words.iter().map(String::as_str);
                    limits.push(only_keys(self.keys().map(|(key, _)| key).chain(words)));
                }
            }
        }
        if is_strict && !limits.is_empty() {
            schema["allOf"] = limits.into();
        }
        schema
    }
}

/// A JSON Schema that refuses a map with any other key, unless the map holds a variable or is a generator.
pub fn only_keys<'a>(keys: impl IntoIterator<Item = &'a str>) -> Value {
    let keys = BTreeSet::from_iter(keys);
    let limit = match keys.is_empty() {
        true => json!({ "maxProperties": 0 }),
        false => json!({ "propertyNames": { "enum": keys } }),
    };
    json!({ "if": { "propertyNames": { "pattern": LITERAL } }, "then": limit })
}

/// Breaks `a|b|c` into lines.
fn wrapped(alternatives: &str, indent: &str) -> String {
    let (mut text, mut column) = (String::new(), indent.len());
    for word in alternatives.split_inclusive('|') {
        if column + word.len() > WIDTH {
            text += &format!("\n{indent}");
            column = indent.len();
        }
        text += word;
        column += word.len();
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outline_fits_on_a_page_and_reads_back_as_the_same_form() {
        let words = Form::words((0..40).map(|number| format!("word-{number}")));
        let inner = Form::from("{ pid: number, extra, *: text }").with("state", words);
        let form = Form::from("text|{ id: text, ... }").with("all", Form::list(inner));
        let outline = form.outline();
        assert!(outline.lines().count() > 8 && outline.lines().all(|line| line.len() < 110), "{outline}");
        assert_eq!(Form::from(outline.as_str()).to_string(), form.to_string());
        assert_eq!(form.places_of("word-7")[0].0, ["all", "state"]);
    }
}
