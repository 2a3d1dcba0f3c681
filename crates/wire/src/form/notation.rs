//! A form as text, in both directions.

use super::Form;
use std::fmt;

impl std::str::FromStr for Form {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut reader = Reader(text);
        let form = reader.form().filter(|_| reader.0.trim().is_empty());
        form.ok_or_else(|| format!("the form `{text}` cannot be read from `{}` on", reader.0))
    }
}

/// Panics if the text is no form: it is part of a program, not input.
impl From<&str> for Form {
    fn from(text: &str) -> Self {
        text.parse().unwrap_or_else(|cause| panic!("{cause}"))
    }
}

/// What is left to read.
struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn takes(&mut self, mark: &str) -> bool {
        self.0.trim_start().strip_prefix(mark).map(|rest| self.0 = rest).is_some()
    }

    fn word(&mut self) -> Option<&'a str> {
        let text = self.0.trim_start();
        let end = text.find(|c: char| c.is_whitespace() || "{}[]|,:".contains(c)).unwrap_or(text.len());
        self.0 = &text[end..];
        (end > 0).then(|| &text[..end])
    }

    fn form(&mut self) -> Option<Form> {
        let mut form = self.alternative()?;
        while self.takes("|") {
            form = form.or(self.alternative()?);
        }
        Some(form)
    }

    fn alternative(&mut self) -> Option<Form> {
        if self.takes("[") {
            return self.form().filter(|_| self.takes("]")).map(Form::list);
        }
        if self.takes("{") {
            return self.map();
        }
        let none = Form::default();
        Some(match self.word()? {
            "any" => Form::any(),
            "text" => Form { has_text: true, ..none },
            "number" => Form { has_number: true, ..none },
            "flag" => Form { has_flag: true, ..none },
            "..." => Form { has_more_words: true, ..none },
            word => Form::words([word]),
        })
    }

    fn map(&mut self) -> Option<Form> {
        let mut form = Form { keys: Some(Default::default()), ..Form::default() };
        while !self.takes("}") {
            match self.word()? {
                "..." => form.keys.as_mut()?.has_more = true,
                key if self.takes(":") => form = form.with(key, self.form()?),
                key => form = form.with(key, Form::any()),
            }
            self.takes(",");
        }
        Some(form)
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let types = [
            (self.is_any, "any"),
            (self.has_text, "text"),
            (self.has_number, "number"),
            (self.has_flag, "flag"),
        ];
        let mut parts =
            Vec::from_iter(types.iter().filter(|(has, _)| *has).map(|(_, name)| (*name).to_owned()));
        parts.extend(self.words.iter().cloned().chain(self.has_more_words.then(|| "...".to_owned())));
        parts.extend(self.items.iter().map(|items| format!("[{items}]")));
        parts.extend(self.keys.iter().map(|keys| {
            let all = self.keys().chain(keys.rest.as_deref().map(|rest| ("*", rest)));
            let entries =
                all.map(|(key, form)| if form.is_any { key.to_owned() } else { format!("{key}: {form}") });
            match Vec::from_iter(entries.chain(keys.has_more.then(|| "...".to_owned()))).join(", ") {
                entries if entries.is_empty() => "{}".to_owned(),
                entries => format!("{{ {entries} }}"),
            }
        }));
        f.write_str(&parts.join("|"))
    }
}
