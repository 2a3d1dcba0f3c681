//! What a subject says of the messages that it takes and sends, so that scenarios can be checked.

use super::{Form, Subject};
use std::collections::BTreeMap;

type Forms = BTreeMap<String, Form>;

#[derive(Clone, Default)]
pub(crate) struct Declarations {
    pub settings: Forms,
    /// By method, as are the next four.
    pub params: Forms,
    pub results: Forms,
    pub error_codes: Forms,
    pub notices: Forms,
    pub callbacks: Forms,
    pub note_fields: Forms,
    pub error: Option<Form>,
    pub messages: Option<Form>,
    pub runs_only_its_programs: bool,
    /// A line about each notice, callback or program that has one.
    pub summaries: BTreeMap<String, String>,
}

impl Declarations {
    /// The error of a request that has one of these methods.
    pub fn error_of(&self, methods: &[&str]) -> Option<Form> {
        let codes: Option<Vec<Form>> = methods.iter().map(|it| self.error_codes.get(*it).cloned()).collect();
        let Some(codes) = codes else { return self.error.clone() };
        let error = self.error.clone().unwrap_or_else(|| "{ code, message: text, ... }".into());
        Some(error.with("code", Form::union(codes).or("bad-request|unknown-method")))
    }
}

/// Declarations. Each is optional, and lets a scenario's mistakes be refused before it runs: a
/// misspelt name, or a `never` that nothing could match. What is not declared may be anything.
impl Subject {
    /// Declares a top-level key of the settings. Once one key is declared, undeclared ones are refused.
    pub fn settings<T: serde::de::DeserializeOwned>(mut self, key: &str) -> Self {
        self.declared.settings.insert(key.to_owned(), Form::of::<T>());
        self
    }

    /// Declares the parameters of a request.
    pub fn params(mut self, method: &str, params: impl Into<Form>) -> Self {
        self.declared.params.insert(method.to_owned(), params.into());
        self
    }

    /// Declares the result of a request.
    pub fn result(mut self, method: &str, result: impl Into<Form>) -> Self {
        self.declared.results.insert(method.to_owned(), result.into());
        self
    }

    /// Declares the error of any request, as in `{ code: busy|timeout, message: text }`.
    pub fn error(mut self, error: impl Into<Form>) -> Self {
        self.declared.error = Some(error.into());
        self
    }

    /// Declares the codes that one request can fail with, as in `busy|timeout`.
    pub fn errors(mut self, method: &str, codes: impl Into<Form>) -> Self {
        self.declared.error_codes.insert(method.to_owned(), codes.into());
        self
    }

    /// Gives `explain` and editors a line about a notice, a callback or a program.
    pub fn describe(mut self, name: &str, summary: &str) -> Self {
        self.declared.summaries.insert(name.to_owned(), summary.to_owned());
        self
    }

    /// Declares a notice with its parameters. Once one is declared, undeclared ones are refused.
    pub fn notice(mut self, method: &str, params: impl Into<Form>) -> Self {
        self.declared.notices.insert(method.to_owned(), params.into());
        self
    }

    /// Declares a callback with its parameters. Once one is declared, undeclared ones are refused.
    pub fn callback(mut self, method: &str, params: impl Into<Form>) -> Self {
        self.declared.callbacks.insert(method.to_owned(), params.into());
        self
    }

    /// Declares the fields of a [note](Self::note).
    pub fn note_fields(mut self, name: &str, fields: impl Into<Form>) -> Self {
        self.declared.note_fields.insert(name.to_owned(), fields.into());
        self
    }

    /// Declares what crosses the pipes of its helpers and fakes. Leave a third party's protocol
    /// open, as in `{ method: turn/start|..., ... }`.
    pub fn messages(mut self, messages: impl Into<Form>) -> Self {
        self.declared.messages = Some(messages.into());
        self
    }

    /// Declares that it starts no executable but its programs and those that a scenario names to it.
    pub fn runs_only_its_programs(mut self) -> Self {
        self.declared.runs_only_its_programs = true;
        self
    }
}
