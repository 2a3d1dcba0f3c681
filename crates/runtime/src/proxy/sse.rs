//! A parser for server-sent events, in bounded memory.

/// What the stream held.
#[derive(Debug, PartialEq)]
pub(super) enum Item {
    /// The `data` lines of one event, joined.
    Data(Vec<u8>),
    /// An event that passed the limit and was dropped.
    Oversized,
}

pub(super) struct Parser {
    limit: usize,
    line: Vec<u8>,
    data: Vec<u8>,
    /// Whether the current line has any bytes, kept or not.
    line_begun: bool,
    oversized: bool,
    /// A line feed that follows belongs to the same line ending.
    after_return: bool,
    /// Only the first line may begin with a byte order mark.
    at_start: bool,
}

impl Parser {
    /// `limit` bounds the bytes held for one event.
    pub fn new(limit: usize) -> Self {
        let (line, data) = (Vec::new(), Vec::new());
        Self { limit, line, data, line_begun: false, oversized: false, after_return: false, at_start: true }
    }

    pub fn push(&mut self, mut bytes: &[u8], items: &mut impl Extend<Item>) {
        while let Some(&first) = bytes.first() {
            if std::mem::take(&mut self.after_return) && first == b'\n' {
                bytes = &bytes[1..];
                continue;
            }
            let Some(end) = memchr::memchr2(b'\n', b'\r', bytes) else { return self.keep(bytes) };
            self.keep(&bytes[..end]);
            self.after_return = bytes[end] == b'\r';
            items.extend(self.end_line());
            bytes = &bytes[end + 1..];
        }
    }

    fn keep(&mut self, bytes: &[u8]) {
        self.line_begun |= !bytes.is_empty();
        self.oversized |= self.data.len() + self.line.len() + bytes.len() > self.limit;
        if self.oversized {
            (self.line, self.data) = (Vec::new(), Vec::new());
        } else {
            self.line.extend_from_slice(bytes);
        }
    }

    fn end_line(&mut self) -> Option<Item> {
        let line = std::mem::take(&mut self.line);
        let at_start = std::mem::take(&mut self.at_start);
        if std::mem::take(&mut self.line_begun) {
            let line = line.strip_prefix(b"\xef\xbb\xbf").filter(|_| at_start).unwrap_or(&line);
            let value = if line == b"data" { &[] } else { line.strip_prefix(b"data:")? };
            self.data.extend_from_slice(value.strip_prefix(b" ").unwrap_or(value));
            self.data.push(b'\n');
            return None;
        }
        let mut data = std::mem::take(&mut self.data);
        if std::mem::take(&mut self.oversized) {
            return Some(Item::Oversized);
        }
        data.pop().map(|_| Item::Data(data))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(limit: usize, chunks: &[&[u8]]) -> Vec<Item> {
        let (mut parser, mut items) = (Parser::new(limit), Vec::new());
        for chunk in chunks {
            parser.push(chunk, &mut items);
            assert!(parser.line.len() + parser.data.len() <= limit);
        }
        items
    }

    #[test]
    fn every_split_gives_the_same_events() {
        let long = "x".repeat(40);
        let stream = format!(
            "\u{feff}data: é\r\n\r\n: ping\n\nevent: e\ndata:a\rdata: b\r\rdata: {long}\ndata: c\n\ndata: d\n\ndata: cut"
        );
        let data = |text: &str| Item::Data(text.into());
        let expected = [data("é"), data("a\nb"), Item::Oversized, data("d")];
        for at in 0..=stream.len() {
            let (head, tail) = stream.as_bytes().split_at(at);
            assert_eq!(parse(32, &[head, tail]), expected, "split at {at}");
        }
    }

    #[test]
    fn a_field_needs_no_colon_and_a_later_mark_is_part_of_its_name() {
        let stream = "data: a\ndata\n\u{feff}data: b\n\n";
        assert_eq!(parse(32, &[stream.as_bytes()]), [Item::Data(b"a\n".into())]);
    }

    #[test]
    fn an_endless_event_takes_no_more_memory() {
        assert_eq!(parse(32, &[b"data: 0123456789".as_slice(); 100]), []);
        assert_eq!(parse(32, &[b"data: 0123456789\n".as_slice(); 100]), []);
    }
}
