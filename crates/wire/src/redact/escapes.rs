//! Takes one layer of escapes off a text: backslashes, percent-encoding and a terminal's colours.

use std::ops::Range;

const ESCAPE: u8 = 0x1b;

pub(super) struct Unescaped {
    pub text: Vec<u8>,
    /// Where each escape ends, here and in the source, and whether it stands for any text.
    ends: Vec<(usize, usize, bool)>,
    /// How long the source is, if it ends in half an escape.
    cut_source: Option<usize>,
}

impl Unescaped {
    /// Gives `None` if there is no escape. In a text that `goes_on`, half an escape at the end is one.
    pub fn of(source: &[u8], goes_on: bool) -> Option<Self> {
        let (mut layer, mut copied) = (Self { text: Vec::new(), ends: Vec::new(), cut_source: None }, 0);
        for at in memchr::memchr3_iter(b'\\', b'%', ESCAPE, source) {
            if at < copied {
                continue;
            }
            let mut buffer = [0; 4];
            let (length, size) = match decode(&source[at..], &mut buffer) {
                Some(sizes) => sizes,
                None if goes_on && is_cut(&source[at..]) => {
                    layer.cut_source = Some(source.len());
                    (source.len() - at, 0)
                }
                None => continue,
            };
            layer.text.extend_from_slice(&source[copied..at]);
            layer.text.extend_from_slice(&buffer[..size]);
            copied = at + length;
            layer.ends.push((layer.text.len(), copied, size > 0));
        }
        layer.ends.first()?;
        layer.text.extend_from_slice(&source[copied..]);
        Some(layer)
    }

    /// Where a part of this text lies in the source. Colours on either side of it stay outside.
    pub fn source(&self, range: Range<usize>) -> Range<usize> {
        let place = |at: usize, escapes: usize| {
            escapes.checked_sub(1).map_or(at, |last| self.ends[last].1 + at - self.ends[last].0)
        };
        let start = place(range.start, self.ends.partition_point(|end| end.0 <= range.start));
        let before = self.ends.partition_point(|end| end.0 < range.end);
        let end = match self.ends.get(before) {
            Some(&(end, source_end, true)) if end == range.end => source_end,
            _ => place(range.end, before),
        };
        start..self.cut_source.filter(|_| range.end == self.text.len()).unwrap_or(end)
    }
}

/// Whether it holds `%41` or `\x41`.
pub(super) fn has_hex_escape(text: &[u8]) -> bool {
    memchr::memchr2_iter(b'%', b'\\', text).any(|at| match &text[at..] {
        [b'%', rest @ ..] | [b'\\', b'x', rest @ ..] => hex(rest.get(..2)).is_some(),
        _ => false,
    })
}

fn hex(digits: Option<&[u8]>) -> Option<u32> {
    digits?.iter().try_fold(0, |number, digit| Some(number << 4 | char::from(*digit).to_digit(16)?))
}

fn is_cut(rest: &[u8]) -> bool {
    rest.len() < 12 && rest[1..].iter().all(|byte| byte.is_ascii_hexdigit() || b"ux[;\\".contains(byte))
}

/// Puts what the escape at the start of `text` means in `buffer`. Gives the sizes of both.
fn decode(text: &[u8], buffer: &mut [u8; 4]) -> Option<(usize, usize)> {
    let (length, code) = match text {
        [b'%', ..] => {
            buffer[0] = hex(text.get(1..3))? as u8;
            return Some((3, 1));
        }
        [ESCAPE, b'[', rest @ ..] => {
            let parameters = rest.iter().take_while(|byte| matches!(byte, b'0'..=b'?')).count();
            return rest.get(parameters)?.is_ascii_alphabetic().then_some((parameters + 3, 0));
        }
        [b'\\', b'u', b'{', rest @ ..] => {
            let digits = rest.iter().take(7).position(|byte| *byte == b'}')?;
            (digits + 4, hex(rest.get(..digits))?)
        }
        [b'\\', b'u', ..] => match hex(text.get(2..6))? {
            high @ 0xd800..0xdc00 => {
                (12, 0x10000 + ((high - 0xd800) << 10) + hex(text.get(8..12))?.checked_sub(0xdc00)?)
            }
            code => (6, code),
        },
        [b'\\', b'x', ..] => (4, hex(text.get(2..4))?),
        [b'\\', b'0', b'3', b'3', ..] => (4, ESCAPE.into()),
        [b'\\', b'e', b'[', ..] => (2, ESCAPE.into()),
        [b'\\', b'n', ..] => (2, b'\n'.into()),
        [b'\\', b'r', ..] => (2, b'\r'.into()),
        [b'\\', b't', ..] => (2, b'\t'.into()),
        [b'\\', byte @ (b'"' | b'\'' | b'\\' | b'/'), ..] => (2, (*byte).into()),
        _ => return None,
    };
    Some((length, char::from_u32(code)?.encode_utf8(buffer).len()))
}
