//! Reads server-sent events.

/// One server-sent event.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// The `event:` field, or empty.
    pub name: String,
    pub data: String,
}

/// Finds events in a stream that arrives in any pieces. Lines end in LF or CRLF.
#[derive(Default)]
pub struct EventParser {
    line: Vec<u8>,
    name: String,
    data: Option<String>,
}

impl EventParser {
    /// Takes more bytes and returns the events that they complete.
    pub fn push(&mut self, mut bytes: &[u8]) -> Vec<Event> {
        let mut events = Vec::new();
        while let Some(end) = memchr::memchr(b'\n', bytes) {
            self.line.extend_from_slice(&bytes[..end]);
            bytes = &bytes[end + 1..];
            let line = std::mem::take(&mut self.line);
            events
                .extend(self.take_line(&String::from_utf8_lossy(line.strip_suffix(b"\r").unwrap_or(&line))));
        }
        self.line.extend_from_slice(bytes);
        events
    }

    fn take_line(&mut self, line: &str) -> Option<Event> {
        if line.is_empty() {
            let name = std::mem::take(&mut self.name);
            return self.data.take().map(|data| Event { name, data });
        }
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match (field, &mut self.data) {
            ("event", _) => self.name = value.to_owned(),
            ("data", Some(data)) => data.extend(["\n", value]),
            ("data", None) => self.data = Some(value.to_owned()),
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_do_not_depend_on_where_reads_end() {
        let stream =
            ": comment\n\nevent: a\r\ndata: é\r\ndata:2\r\n\r\ndata: {}\n\ndata: unfinished\n".as_bytes();
        let expected =
            [("a", "é\n2"), ("", "{}")].map(|(name, data)| Event { name: name.into(), data: data.into() });
        for size in 1..=stream.len() {
            let mut parser = EventParser::default();
            assert_eq!(Vec::from_iter(stream.chunks(size).flat_map(|piece| parser.push(piece))), expected);
        }
    }
}
