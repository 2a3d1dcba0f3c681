//! Cuts a byte stream into lines of bounded length. It does no I/O.

/// A line passed the limit. Nothing after it can be trusted to start a line.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct TooLong;

/// Only the byte 0x0A ends a line, and bytes are not decoded until it has come. So neither a
/// character split between reads nor a Unicode line separator changes what is read.
pub(super) struct Lines<F> {
    buffer: Vec<u8>,
    /// Where the next line starts, and how far it is known to have no newline.
    start: usize,
    scanned: usize,
    too_long: F,
}

impl<F: Fn(&[u8]) -> bool> Lines<F> {
    /// `too_long` judges a line, or the start of one, without its ending.
    pub fn new(too_long: F) -> Self {
        Self { buffer: Vec::new(), start: 0, scanned: 0, too_long }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.drain(..self.start);
        (self.start, self.scanned) = (0, self.scanned - self.start);
        self.buffer.extend_from_slice(bytes);
    }

    /// The next whole line, without LF or CRLF. An overlong one fails before its end arrives.
    pub fn next_line(&mut self) -> Result<Option<&[u8]>, TooLong> {
        let newline = memchr::memchr(b'\n', &self.buffer[self.scanned..]).map(|at| self.scanned + at);
        let line = &self.buffer[self.start..newline.unwrap_or(self.buffer.len())];
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        if (self.too_long)(line) {
            return Err(TooLong);
        }
        let Some(newline) = newline else {
            self.scanned = self.buffer.len();
            return Ok(None);
        };
        (self.start, self.scanned) = (newline + 1, newline + 1);
        Ok(Some(line))
    }

    /// The start of a line whose end has not come.
    pub fn unfinished(&self) -> &[u8] {
        &self.buffer[self.start..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const LIMIT: usize = 12;

    /// The lines read from `stream` in pieces of `sizes`, and whether one was too long.
    fn read(stream: &[u8], sizes: &[usize]) -> (Vec<Vec<u8>>, bool) {
        let mut lines = Lines::new(|line: &[u8]| line.len() > LIMIT);
        let (mut found, mut rest) = (Vec::new(), stream);
        for size in sizes.iter().cycle() {
            let (piece, after) = rest.split_at(rest.len().min(*size));
            lines.push(piece);
            loop {
                match lines.next_line() {
                    Ok(Some(line)) => found.push(line.to_vec()),
                    Ok(None) => break,
                    Err(TooLong) => return (found, true),
                }
            }
            assert!(lines.unfinished().len() <= LIMIT + 1, "the buffer must stay bounded");
            rest = after;
            if rest.is_empty() {
                break;
            }
        }
        (found, false)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn lines_come_back_up_to_the_first_long_one(
            lines in vec(("[aé€\u{2028}\u{85}]{0,6}", any::<bool>()), 0..8),
            sizes in vec(1..20_usize, 1..6),
        ) {
            let ended = |(line, crlf): &(String, bool)| format!("{line}{}", if *crlf { "\r\n" } else { "\n" });
            let stream: String = lines.iter().map(ended).collect();
            let fitting = lines.iter().map(|(line, _)| line.as_bytes().to_vec());
            let fitting: Vec<_> = fitting.take_while(|line| line.len() <= LIMIT).collect();
            let refused = fitting.len() < lines.len();
            prop_assert_eq!(read(stream.as_bytes(), &sizes), (fitting, refused));
        }

        #[test]
        fn where_reads_end_changes_nothing(
            stream in vec(prop_oneof![1 => Just(b'\n'), 2 => Just(b'\r'), 6 => any::<u8>()], 0..60),
            sizes in vec(1..8_usize, 1..6),
        ) {
            prop_assert_eq!(read(&stream, &sizes), read(&stream, &[usize::MAX]));
        }
    }

    #[test]
    fn the_limit_leaves_out_the_ending() {
        assert_eq!(read(b"123456789012\r\n", &[1]), (vec![b"123456789012".to_vec()], false));
        assert_eq!(read(b"1234567890123", &[1]), (vec![], true));
    }
}
