//! Between files and values: YAML in, YAML out, and problems that point at a line.

mod print;
mod problem;
mod quote;
mod yaml;

pub use print::{brief, document, flow};
pub use problem::{Problem, nearest, plain, render_problems};
pub use quote::{cut, shell_word};

use serde_json::Value;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

const FILE_SIZE_MAX: u64 = 4 << 20;

/// The text of a file, with no BOM and with plain newlines.
#[derive(Debug)]
pub struct Source {
    pub path: String,
    pub text: String,
    places: OnceLock<yaml::Places>,
}

impl Source {
    pub fn new(path: impl Into<String>, text: &str) -> Arc<Self> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n");
        Arc::new(Self { path: path.into(), text, places: OnceLock::new() })
    }

    /// Reads UTF-8, or UTF-16 with a BOM.
    pub fn read(path: &Path) -> Result<Arc<Self>, Problem> {
        Self::read_up_to(path, FILE_SIZE_MAX)
    }

    pub fn read_up_to(path: &Path, limit: u64) -> Result<Arc<Self>, Problem> {
        let name = path.display().to_string();
        let refuse = |cause: String| Problem::in_file(&Self::new(&name, ""), None, cause);
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
        if read.map_err(|error| refuse(format!("cannot read it: {error}")))? as u64 > limit {
            return Err(refuse(format!("the file is over the limit of {} MiB", limit >> 20)));
        }
        let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
            let units: Vec<u16> = rest.as_chunks().0.iter().copied().map(unit).collect();
            String::from_utf16(&units)
                .map(|text| Self::new(&name, &text))
                .map_err(|error| refuse(error.to_string()))
        };
        match &bytes[..] {
            [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
            [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
            bytes => std::str::from_utf8(bytes).map(|text| Self::new(&name, text)).map_err(|_| {
                let source = Self::new(&name, &String::from_utf8_lossy(bytes));
                let span = source.text.find('\u{fffd}').map(|at| at..at + 3);
                Problem::in_file(&source, span, "this is not UTF-8; save the file as UTF-8".into())
            }),
        }
    }

    /// The YAML or JSON document in it.
    pub fn parse(self: &Arc<Self>) -> Result<Value, Problem> {
        yaml::parse(&self.text).map_err(|(span, cause)| Problem::in_file(self, Some(span), cause))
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

    fn span(&self, of_key: bool) -> Option<Range<usize>> {
        self.source.places.get_or_init(|| yaml::Places::of(&self.source.text)).find(&self.path, of_key)
    }

    pub fn problem(&self, cause: impl Into<String>) -> Problem {
        Problem::in_file(&self.source, self.span(false), cause.into())
    }

    pub fn key_problem(&self, cause: impl Into<String>) -> Problem {
        Problem::in_file(&self.source, self.span(true), cause.into())
    }
}
