//! One thing that `list` names and `explain` describes.

use crate::Form;
use crate::files::natural_order;
use crate::scenario::fields::Field;
use serde_json::{Map, Value};
use sessim_wire::pattern::glob;
use sessim_wire::template::as_text;
use sessim_wire::text::shorten;

pub struct Item {
    pub id: String,
    pub summary: String,
    /// More fields for `--json`.
    pub extra: Map<String, Value>,
    /// What `explain` adds to the summary.
    pub more: String,
    /// It is a step of the subject's own, so `explain` quotes the subject's scenarios that take it.
    pub(super) is_subjects_step: bool,
    forms: Vec<(&'static str, Form)>,
    fields: &'static [Field],
}

impl Item {
    pub fn new(id: &str, summary: &str, more: String) -> Self {
        let (extra, is_subjects_step, forms, fields) = Default::default();
        Self { id: id.to_owned(), summary: summary.to_owned(), extra, more, is_subjects_step, forms, fields }
    }

    /// `*` is any text. Case does not count, and a leading `$` may be left out, since a shell would act on it.
    pub fn is_named(&self, wanted: &str) -> bool {
        let (wanted, id) = (wanted.to_lowercase(), self.id.to_lowercase());
        glob(&wanted, &id) || glob(&format!("${wanted}"), &id)
    }

    /// One of the extra fields as text.
    pub fn text_of(&self, key: &str) -> String {
        match self.extra.get(key) {
            Some(Value::Array(words)) => Vec::from_iter(words.iter().map(as_text)).join(", "),
            other => other.map(as_text).unwrap_or_default(),
        }
    }

    pub fn with(mut self, key: &str, value: Value) -> Self {
        self.extra.insert(key.to_owned(), value);
        self
    }

    pub(super) fn with_paragraph(mut self, text: &str) -> Self {
        if !text.is_empty() {
            self.more += &format!("\n\n{text}");
        }
        self
    }

    /// Shows a declaration under a title, if there is one.
    pub fn with_form(mut self, title: &'static str, form: Option<&Form>) -> Self {
        let Some(form) = form else { return self };
        self.forms.push((title, form.clone()));
        self.with_paragraph(&format!("{title}: {}", form.outline()))
            .with(&title.to_lowercase(), form.to_string().into())
    }

    pub(super) fn with_fields(mut self, fields: &'static [Field]) -> Self {
        self.fields = fields;
        let lines = fields.iter().map(|field| format!("  {:<11} {}", field.name, meaning(field)));
        self.with_paragraph(&Vec::from_iter(lines).join("\n"))
    }

    /// A line for each place in it where `name` is a key or, `with_values`, a word.
    pub(super) fn mentions(&self, name: &str, with_values: bool) -> Vec<String> {
        let (id, fields) = (&self.id, self.fields.iter().filter(|field| field.name == name));
        let mut lines = Vec::from_iter(fields.map(|field| format!("a key of `{id}` {}", meaning(field))));
        for (title, form) in &self.forms {
            for (path, inner) in form.places_of(name) {
                let under = if path.is_empty() { String::new() } else { format!("`{}` in ", path.join(".")) };
                let place = match *title {
                    "Keys" => format!("{under}a `{id}`"),
                    _ => format!("{under}the {} of `{id}`", title.to_lowercase()),
                };
                lines.push(match inner {
                    Some(inner) => format!("a key of {place}: {}", shorten(&inner.to_string(), 200, 0)),
                    None if with_values => format!("a value of {place}"),
                    None => continue,
                });
            }
        }
        lines.dedup();
        lines
    }
}

fn meaning(field: &Field) -> String {
    let required = if field.required { ", required" } else { "" };
    format!("({}{required}) {}", field.shape.in_words(), field.summary)
}

pub fn by_id(items: impl IntoIterator<Item = Item>) -> Vec<Item> {
    let mut items = Vec::from_iter(items);
    items.sort_by_cached_key(|item| natural_order(&item.id));
    items
}
