//! Cuts a log into its JSON values, however it was saved or pasted: one on each line, indented, in a list,
//! as server-sent events, or behind a logger's prefix.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use memchr::{memchr_iter, memchr2, memchr3};
use serde_json::Value;
use sessim_wire::json_text::{VALUES_MAX, count_values, parse};

const FILE_SIZE_MAX: u64 = 256 << 20;
const LINE_SIZE_MAX: u64 = 64 << 20;
/// Records are parsed one at a time, and most of what they hold is not kept.
const FILE_VALUES_MAX: usize = 8 * VALUES_MAX;

/// The number of a line, and what is wrong there.
pub(super) type Flaw = (usize, String);

pub(super) enum Record<'a> {
    Json(Value, &'a str),
    /// An export that was cut off, up to its last whole message.
    Mended(Value, &'a str),
    Torn,
    /// Such as a program prints between its JSON.
    Text,
}

/// Reads and parses a file. An error names it, and the line.
pub(super) fn parse_file<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T, Flaw>) -> Result<T, String> {
    let name = path.display();
    let file = std::fs::File::open(path).map_err(|error| format!("{name}: {error}"))?;
    let size = file.metadata().map_or(0, |file| file.len());
    if size > FILE_SIZE_MAX {
        return Err(format!("{name}: {}", too_large()));
    }
    let parsed = read_within_limits(file, size as usize).and_then(|bytes| parse(&bytes));
    parsed.map_err(|(line, cause)| format!("{name}:{line}: {cause}"))
}

fn too_large() -> String {
    format!("the file is over the limit of {} MiB", FILE_SIZE_MAX >> 20)
}

/// Reads line by line, so that an endless one is refused early.
fn read_within_limits(input: impl Read, size: usize) -> Result<Vec<u8>, Flaw> {
    let (mut input, mut bytes, mut number) = (BufReader::new(input), Vec::with_capacity(size), 1);
    let cause = loop {
        match (&mut input).take(LINE_SIZE_MAX + 1).read_until(b'\n', &mut bytes).map(|size| size as u64) {
            Ok(0) => return Ok(bytes),
            Ok(_) if bytes.len() as u64 > FILE_SIZE_MAX => break too_large(),
            Ok(..=LINE_SIZE_MAX) => number += 1,
            Ok(_) => break format!("the line is over the limit of {} MiB", LINE_SIZE_MAX >> 20),
            Err(error) => break error.to_string(),
        }
    };
    Err((number, cause))
}

/// Gives each record with the number of its first line.
pub(super) struct Records<'a> {
    rest: &'a str,
    line: usize,
    is_in_list: bool,
    values: usize,
}

/// How far a JSON object reaches.
enum Extent {
    Whole(usize),
    /// It breaks off at `end`. `last_item` is where the last object in a list directly under it ends.
    Torn {
        end: usize,
        last_item: Option<usize>,
    },
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1, is_in_list: false, values: 0 }
    }

    fn advance(&mut self, size: usize) -> &'a str {
        let (passed, rest) = self.rest.split_at(size);
        self.line += memchr_iter(b'\n', passed.as_bytes()).count();
        self.rest = rest;
        passed
    }

    /// `is_sure` is false behind a prefix, where a brace may be a part of some other text.
    fn object(&mut self, is_sure: bool) -> Result<Record<'a>, Flaw> {
        let line = self.line;
        let (text, last_item) = match extent(self.rest.as_bytes(), is_sure) {
            Extent::Whole(end) => (self.advance(end), None),
            Extent::Torn { end, last_item } => (self.advance(end), Some(last_item)),
        };
        let values = count_values(text.as_bytes());
        self.values += values;
        for (what, count, limit) in [("record", values, VALUES_MAX), ("file", self.values, FILE_VALUES_MAX)] {
            if count > limit {
                return Err((line, format!("the {what} passes the limit of {limit} JSON values here")));
            }
        }
        let error = match parse(text.trim_end().as_bytes()) {
            Ok(value) => return Ok(Record::Json(value, text)),
            Err(error) => error,
        };
        if let Some(last_item) = last_item.filter(|_| error.is_eof()) {
            let mended =
                last_item.and_then(|end| parse::<Value>(format!("{}]}}", &text[..end]).as_bytes()).ok());
            let export = mended.filter(|value| value["info"].is_object() && value["messages"].is_array());
            return Ok(export.map_or(Record::Torn, |value| Record::Mended(value, text)));
        }
        let cause = error.to_string();
        let cause = cause.split(" at line ").next().unwrap_or_default();
        match is_sure && text[1..].trim_start().starts_with('"') {
            true => Err((
                line + error.line().saturating_sub(1),
                format!("not JSON at column {}: {cause}", error.column()),
            )),
            false => {
                // As in `span{id=3}: {…}`, where the colon starts no comment of an event stream.
                self.rest = self.rest.strip_prefix(':').unwrap_or(self.rest);
                Ok(Record::Text)
            }
        }
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Result<(usize, Record<'a>), Flaw>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            // Files that were joined with `cat` have a BOM on later lines too.
            let filled = self
                .rest
                .trim_start_matches(|c: char| c.is_whitespace() || ['\u{feff}', '\0', ','].contains(&c));
            self.advance(self.rest.len() - filled.len());
            let (number, first) = (self.line, *filled.as_bytes().first()?);
            if first == b'{' {
                return Some(self.object(true).map(|record| (number, record)));
            }
            if (first == b'[' && filled[1..].trim_start().starts_with('{'))
                || (first == b']' && self.is_in_list)
            {
                self.is_in_list = first == b'[';
                self.advance(1);
                continue;
            }
            let line = &filled[..memchr2(b'\n', b'\r', filled.as_bytes()).unwrap_or(filled.len())];
            let is_of_an_event = [":", "event:", "id:", "retry:"].iter().any(|field| line.starts_with(field));
            if let Some(start) = line.find('{').filter(|_| !is_of_an_event) {
                let is_data = self.advance(start).trim_end() == "data:";
                return Some(self.object(is_data).map(|record| (number, record)));
            }
            self.advance(line.len());
            if !is_of_an_event {
                return Some(Ok((number, Record::Text)));
            }
        }
    }
}

/// Follows the brackets of an object. It is torn if a line ends within a string, or the next record begins.
fn extent(text: &[u8], is_sure: bool) -> Extent {
    let (mut at, mut depth, mut last_item) = (0, 0usize, None);
    while let Some(byte) = text.get(at) {
        at += 1;
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth <= 1 => return Extent::Whole(at),
            b'}' | b']' => {
                depth -= 1;
                last_item = if depth == 2 && *byte == b'}' { Some(at) } else { last_item };
            }
            b'\n'
                if [&b"{"[..], b"data:", b"event:", "\u{feff}".as_bytes()]
                    .iter()
                    .any(|start| text[at..].starts_with(start)) =>
            {
                return Extent::Torn { end: at, last_item };
            }
            // Behind a prefix, only an indented line or a closing bracket goes on with a record.
            b'\n' if !is_sure && text.get(at).is_some_and(|next| !b" \t\r\n}]\"".contains(next)) => {
                return Extent::Torn { end: at, last_item };
            }
            b'"' => loop {
                let Some(next) = text.get(at..).and_then(|rest| memchr3(b'"', b'\\', b'\n', rest)) else {
                    return Extent::Torn { end: text.len(), last_item };
                };
                at += next + 1;
                match text[at - 1] {
                    b'"' => break,
                    b'\n' => return Extent::Torn { end: at, last_item },
                    _ => at += usize::from(text.get(at) != Some(&b'\n')),
                }
            },
            _ => {}
        }
    }
    Extent::Torn { end: text.len(), last_item }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> String {
        let word = |record| match record {
            Ok((line, Record::Json(value, _) | Record::Mended(value, _))) => format!("{line}:{value}"),
            Ok((line, Record::Torn)) => format!("{line}:torn"),
            Ok((line, Record::Text)) => format!("{line}:text"),
            Err((line, _)) => format!("{line}:refused"),
        };
        Vec::from_iter(Records::new(text).map(word)).join(" ")
    }

    #[test]
    fn records_are_found_in_any_layout() {
        for (text, found) in [
            ("{\"a\":\"}\\\"\"}\r\n\r\n\u{feff}{}", r#"1:{"a":"}\""} 3:{}"#),
            ("[\n  {\n    \"a\": 1\n  },\n  {\n    \"a\":", r#"2:{"a":1} 5:torn"#),
            (": hello {\nevent: e\ndata: {\"a\":1}\n\ndata: {\"a\n\ndata: {}", r#"3:{"a":1} 5:torn 7:{}"#),
            ("[12:00] --> {\"a\":1}\nwarning: { a: 1 }\nbye", r#"1:{"a":1} 2:text 3:text"#),
            ("{\"a\":[1,\n{\"b\":\"\\\n{}", "1:torn 2:torn 3:{}"),
            ("{}\n{\"a\" 1}", "1:{} 2:refused"),
            (r#"{"info":{},"messages":[{"a":{}},{"a":{}"#, r#"1:{"info":{},"messages":[{"a":{}}]}"#),
        ] {
            assert_eq!(read(text), found, "{text}");
        }
    }
}
