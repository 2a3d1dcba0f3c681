//! Turns the bytes a terminal sends into keys, wherever the reads happen to end.

use std::time::Duration;

/// How long a lone escape byte waits for the rest of a sequence.
pub(crate) const ESCAPE_DELAY: Duration = Duration::from_millis(25);

const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

#[derive(Debug, PartialEq)]
pub(crate) enum Key {
    Char(char),
    Paste(String),
    Enter,
    Tab,
    Escape,
    Up,
    Down,
    Left,
    Right,
    Backspace,
    /// Ctrl-U.
    ClearLine,
    /// Ctrl-C or Ctrl-D.
    Quit,
}

#[derive(Default)]
pub(crate) struct Decoder {
    pending: Vec<u8>,
}

impl Decoder {
    pub(crate) fn push(&mut self, bytes: &[u8]) -> Vec<Key> {
        self.pending.extend_from_slice(bytes);
        let mut keys = Vec::new();
        let mut at = 0;
        while let Some((key, used)) = next_key(&self.pending[at..]) {
            keys.extend(key);
            at += used;
        }
        self.pending.drain(..at);
        keys
    }

    /// Whether the last byte is either the Escape key or the start of a sequence. Only time tells.
    pub(crate) fn undecided(&self) -> bool {
        self.pending == b"\x1b"
    }

    /// Nothing followed the undecided byte.
    pub(crate) fn give_up(&mut self) -> Key {
        self.pending.clear();
        Key::Escape
    }
}

/// The first key and its length, or `None` if more bytes are needed. Unknown input gives no key.
fn next_key(bytes: &[u8]) -> Option<(Option<Key>, usize)> {
    if let Some(body) = bytes.strip_prefix(PASTE_START) {
        let end = memchr::memmem::find(body, PASTE_END)?;
        let text = String::from_utf8_lossy(&body[..end]).into_owned();
        return Some((Some(Key::Paste(text)), PASTE_START.len() + end + PASTE_END.len()));
    }
    let key = match bytes {
        [] | [0x1b] => return None,
        [0x1b, b'[', rest @ ..] => {
            let end = rest.iter().position(|byte| (0x40..=0x7e).contains(byte))?;
            let key = match rest[end] {
                b'A' => Some(Key::Up),
                b'B' => Some(Key::Down),
                b'C' => Some(Key::Right),
                b'D' => Some(Key::Left),
                _ => None,
            };
            return Some((key, end + 3));
        }
        [0x1b, ..] => Key::Escape,
        [b'\r' | b'\n', ..] => Key::Enter,
        [b'\t', ..] => Key::Tab,
        [0x7f, ..] => Key::Backspace,
        [0x15, ..] => Key::ClearLine,
        [0x03 | 0x04, ..] => Key::Quit,
        [..0x20, ..] => return Some((None, 1)),
        [first, ..] => {
            let len = (first.leading_ones() as usize).clamp(1, 4);
            return Some(match std::str::from_utf8(bytes.get(..len)?) {
                Ok(text) => (text.chars().next().map(Key::Char), len),
                Err(_) => (None, 1),
            });
        }
    };
    Some((Some(key), 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_do_not_depend_on_where_reads_end() {
        let input = "\x1b[200~a\ré\x1b[201~é\x1b\x1b[C\x1b[3;1R\r".as_bytes();
        for size in 1..=input.len() {
            let mut decoder = Decoder::default();
            let keys: Vec<Key> = input.chunks(size).flat_map(|chunk| decoder.push(chunk)).collect();
            assert_eq!(
                keys,
                [Key::Paste("a\ré".into()), Key::Char('é'), Key::Escape, Key::Right, Key::Enter]
            );
        }
    }
}
