//! Reads server-sent events.

use sessim_wire::framing::{Carrier, Decoder};
pub use sessim_wire::sse::Event;

/// Finds events in a stream that arrives in any pieces.
pub struct EventParser(Decoder);

impl Default for EventParser {
    fn default() -> Self {
        Self(Decoder::with_limit(Carrier::Event, usize::MAX))
    }
}

impl EventParser {
    /// Takes more bytes and returns the events that they complete.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<Event> {
        self.0.push(bytes);
        std::iter::from_fn(|| Some(Event::parse(self.0.cut()?.1))).flatten().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_do_not_depend_on_where_reads_end() {
        let stream =
            ": comment\n\nevent: a\r\ndata: é\r\ndata:2\r\n\r\ndata: {}\n\ndata: 3\rdata\r\rdata: 4\n\r\ndata: unfinished\n".as_bytes();
        let expected = [("a", "é\n2"), ("", "{}"), ("", "3\n"), ("", "4")]
            .map(|(name, data)| Event { name: name.into(), data: data.into() });
        for size in 1..=stream.len() {
            let mut parser = EventParser::default();
            assert_eq!(Vec::from_iter(stream.chunks(size).flat_map(|piece| parser.push(piece))), expected);
        }
    }
}
