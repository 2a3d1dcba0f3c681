//! A file's text, and places in it.

use super::problem::Problem;
use super::yaml;
use serde_json::Value;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub const NOT_UTF_8: &str = "this is not UTF-8; save the file as UTF-8";

/// A file's bytes as text: UTF-8, or UTF-16 if a BOM says so. The flag says whether any were
/// neither, and have become U+FFFD.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(bytes);
    (text, is_garbled)
}

/// The text of a file, with plain newlines.
#[derive(Debug)]
pub struct Source {
    pub path: String,
    pub text: Arc<str>,
    places: OnceLock<yaml::Places>,
}

impl Source {
    pub fn new(path: impl Into<String>, text: &str) -> Arc<Self> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n").into();
        Arc::new(Self { path: path.into(), text, places: OnceLock::new() })
    }

    pub fn from_bytes(path: impl Into<String>, bytes: &[u8]) -> Result<Arc<Self>, Problem> {
        let (text, is_garbled) = decode(bytes);
        let source = Self::new(path, &text);
        match is_garbled {
            true => Err(source.problem(source.text.find('\u{fffd}').map(|at| at..at + 3), NOT_UTF_8.into())),
            false => Ok(source),
        }
    }

    /// The YAML or JSON document in it.
    pub fn parse(&self) -> Result<Value, Problem> {
        yaml::parse(&self.text).map_err(|(span, cause)| self.problem(Some(span), cause))
    }

    fn problem(&self, span: Option<Range<usize>>, cause: String) -> Problem {
        Problem::new(&self.path, &self.text, span, cause)
    }
}

/// A value's place in a file. The line is worked out only when there is something to report.
#[derive(Clone, Debug)]
pub struct Origin {
    pub source: Arc<Source>,
    path: Vec<String>,
}

impl Origin {
    pub fn root(source: &Arc<Source>) -> Self {
        Self { source: source.clone(), path: Vec::new() }
    }

    /// The place of a key or item within this value.
    pub fn child(&self, key: impl ToString) -> Self {
        let mut child = self.clone();
        child.path.push(key.to_string());
        child
    }

    /// The place of the map or list that holds this value.
    pub fn parent(&self) -> Self {
        let mut parent = self.clone();
        parent.path.pop();
        parent
    }

    fn span(&self, of_key: bool) -> Option<Range<usize>> {
        self.source.places.get_or_init(|| yaml::Places::of(&self.source.text)).find(&self.path, of_key)
    }

    pub fn problem(&self, cause: impl Into<String>) -> Problem {
        self.source.problem(self.span(false), cause.into())
    }

    pub fn key_problem(&self, cause: impl Into<String>) -> Problem {
        self.source.problem(self.span(true), cause.into())
    }
}
