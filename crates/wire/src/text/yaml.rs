//! YAML to JSON values, on granit-parser's events.
//!
//! A plain scalar is a number only if it prints back as written, so `1.10`, `0600`, `02:00` and
//! `no` all stay text and nothing is ever changed on the way in.

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, StrInput};
use serde_json::{Map, Number, Value};
use std::collections::BTreeMap;
use std::ops::Range;

const DEPTH_MAX: usize = 64;
/// How much all anchors and aliases together may copy, counting a value as 16 bytes plus its text.
const ALIASED_SIZE_MAX: usize = 16 << 20;

type Span = Range<usize>;
type Refusal = (Span, String);

pub(super) fn scalar(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        _ if !text.starts_with(|c: char| c.is_ascii_digit() || c == '-') => text.into(),
        _ => text
            .parse::<Number>()
            .ok()
            .filter(|number| number.to_string() == text)
            .map_or_else(|| text.into(), Value::Number),
    }
}

/// The size and depth of a value, as the limits count them.
fn measure(value: &Value) -> (usize, usize) {
    let around = |parts: &mut dyn Iterator<Item = (usize, usize)>| {
        parts.fold((16, 1), |(size, depth), part| (size + part.0, depth.max(part.1 + 1)))
    };
    match value {
        Value::String(text) => (16 + text.len(), 0),
        Value::Array(items) => around(&mut items.iter().map(measure)),
        Value::Object(map) => around(
            &mut map
                .iter()
                .map(|(key, value)| (key.len(), measure(value)))
                .map(|(key, part)| (key + part.0, part.1)),
        ),
        _ => (16, 0),
    }
}

fn too_deep(span: Span) -> Refusal {
    (span, format!("values nest deeper than the limit of {DEPTH_MAX} levels"))
}

fn count_copy(total: &mut usize, size: usize, span: &Span) -> Result<(), Refusal> {
    *total += size;
    match *total {
        ..=ALIASED_SIZE_MAX => Ok(()),
        _ => Err((span.clone(), "anchors and aliases copy more than the limit of 16 MiB".to_owned())),
    }
}

#[derive(Debug)]
struct Place {
    depth: usize,
    /// Its key, or its index.
    name: String,
    key: Span,
    value: Span,
}

/// Where each value of a file is, in the order they are written.
#[derive(Debug)]
pub(super) struct Places(Vec<Place>);

impl Places {
    pub fn of(text: &str) -> Self {
        let mut reader = Reader::new(text, Some(Vec::new()));
        let is_read = reader.document().is_ok();
        Self(reader.places.filter(|_| is_read).unwrap_or_default())
    }

    /// The span of the value at `path` or of its key; failing that, of the nearest value around it.
    pub fn find(&self, path: &[String], of_key: bool) -> Option<Span> {
        let (mut found, later) = self.0.split_first()?;
        for place in later {
            let Some(wanted) = path.get(found.depth).filter(|_| place.depth > found.depth) else { break };
            if place.depth == found.depth + 1 && place.name == *wanted {
                found = place;
            }
        }
        Some(if of_key { &found.key } else { &found.value }.clone())
    }
}

struct Reader<'a> {
    text: &'a str,
    events: Parser<'a, StrInput<'a>>,
    anchors: BTreeMap<usize, Value>,
    aliased_size: usize,
    path: Vec<String>,
    /// Gathered only if there is something to report.
    places: Option<Vec<Place>>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, places: Option<Vec<Place>>) -> Self {
        let events = Parser::new_from_str(text);
        Self { text, events, anchors: BTreeMap::new(), aliased_size: 0, path: Vec::new(), places }
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Refusal> {
        let end = self.text.len()..self.text.len();
        loop {
            let (event, span) = self
                .events
                .next()
                .ok_or((end.clone(), "the file ends early".to_owned()))?
                .map_err(|error| {
                    let at =
                        self.text.char_indices().nth(error.marker().index()).map_or(end.start, |(at, _)| at);
                    match error.kind() {
                        // The scanner reads ahead through brackets, and meets its own limit first.
                        ErrorKind::RecursionLimitExceeded => too_deep(at..at),
                        _ => (at..at, format!("this is not valid YAML: {}", error.info())),
                    }
                })?;
            match event {
                Event::Comment { .. } | Event::Anchor { .. } | Event::StreamStart { .. } => {}
                Event::DocumentStart { .. } | Event::DocumentEnd { .. } => {}
                event => return Ok((event, span.byte_range().unwrap_or(end))),
            }
        }
    }

    fn document(&mut self) -> Result<Value, Refusal> {
        let value = match self.next()? {
            (Event::StreamEnd { .. }, _) => return Ok(Value::Null),
            (event, span) => self.value(event, span.clone(), span)?,
        };
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(value),
                (Event::Scalar { value, .. }, _) if scalar(&value).is_null() => {}
                (_, span) => {
                    return Err((span, "a second document starts here; a file holds one".to_owned()));
                }
            }
        }
    }

    fn value(&mut self, event: Event<'a>, span: Span, key: Span) -> Result<Value, Refusal> {
        if self.path.len() > DEPTH_MAX {
            return Err(too_deep(span));
        }
        if let Some(places) = &mut self.places {
            let is_leaf = matches!(event, Event::Scalar { .. } | Event::Alias { .. }) && !span.is_empty();
            let (depth, name) = (self.path.len(), self.path.last().cloned().unwrap_or_default());
            places.push(Place { depth, name, value: if is_leaf { &span } else { &key }.clone(), key });
        }
        let (value, anchor) = match event {
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, tag: None, anchor_id, .. } => {
                (scalar(&value), anchor_id)
            }
            Event::Scalar { tag: Some(tag), .. } if !tag.is_yaml_core_schema_tag("str") => {
                return Err((
                    span,
                    format!("the tag {} is not supported; quote text that starts with !", tag.original()),
                ));
            }
            Event::Scalar { value, anchor_id, .. } => (value.into(), anchor_id),
            Event::SequenceStart { anchor_id, .. } => (self.sequence()?, anchor_id),
            Event::MappingStart { anchor_id, .. } => (self.mapping()?, anchor_id),
            Event::Alias { anchor_id, .. } => {
                let value = self
                    .anchors
                    .get(&anchor_id)
                    .ok_or((span.clone(), "an alias refers to itself".to_owned()))?;
                let (size, depth) = measure(value);
                count_copy(&mut self.aliased_size, size, &span)?;
                return if self.path.len() + depth > DEPTH_MAX {
                    Err(too_deep(span))
                } else {
                    Ok(value.clone())
                };
            }
            _ => return Err((span, "a value should be here".to_owned())),
        };
        if anchor != 0 {
            // Anchors within anchors would each keep a copy of the innermost value.
            count_copy(&mut self.aliased_size, measure(&value).0, &span)?;
            self.anchors.insert(anchor, value.clone());
        }
        Ok(value)
    }

    fn child(
        &mut self,
        name: String,
        event: Event<'a>,
        span: Span,
        key: Span,
    ) -> Result<(String, Value), Refusal> {
        self.path.push(name);
        let value = self.value(event, span, key)?;
        Ok((self.path.pop().unwrap_or_default(), value))
    }

    fn sequence(&mut self) -> Result<Value, Refusal> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(items.into()),
                (event, span) => {
                    items.push(self.child(items.len().to_string(), event, span.clone(), span)?.1)
                }
            }
        }
    }

    fn mapping(&mut self) -> Result<Value, Refusal> {
        let (mut map, mut merged) = (Map::new(), Vec::new());
        loop {
            let (name, key) = match self.next()? {
                (Event::MappingEnd { .. }, _) => break,
                (Event::Scalar { value, .. }, span) => (value.into_owned(), span),
                (_, span) => {
                    return Err((
                        span,
                        "a key must be plain text; inside { } and [ ], quote text such as \"${name}\""
                            .to_owned(),
                    ));
                }
            };
            let (event, span) = self.next()?;
            let is_merge = self.text.get(key.clone()) == Some("<<");
            match self.child(name, event, span, key.clone())? {
                (_, Value::Object(base)) if is_merge => merged.extend(base),
                (name, _) if map.contains_key(&name) => {
                    return Err((key, format!("`{name}` is given twice")));
                }
                (name, value) => drop(map.insert(name, value)),
            }
        }
        for (name, value) in merged {
            map.entry(name).or_insert(value);
        }
        Ok(map.into())
    }
}

pub(super) fn parse(text: &str) -> Result<Value, Refusal> {
    Reader::new(text, None).document().map_err(|(span, cause)| {
        let line = text[..span.start].rsplit('\n').next().unwrap_or_default();
        match line.ends_with('$') || (line.contains("${") && cause.starts_with("this is not valid")) {
            true => {
                (span, format!("{cause}; inside {{ }} and [ ], write a variable as $name or \"${{name}}\""))
            }
            false => (span, cause),
        }
    })
}
