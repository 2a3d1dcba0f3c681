//! Text that comes from files and pipes: its byte order mark, its bounded lines, its last words.

use crate::files::read_whole;
use crate::secrets::redact;
use sessim_world::World;
use std::cell::RefCell;
use std::io;
use std::rc::Rc;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt};

/// The text of a file that a person wrote: UTF-8, or UTF-16 if a BOM says so.
pub(super) async fn read_text(world: &World, path: &str) -> io::Result<String> {
    match encoding_rs::UTF_8.decode(&read_whole(world, path.as_ref()).await?) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(io::Error::other("this is not UTF-8")),
    }
}

/// For the JSON that other programs send or store.
pub(super) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

#[derive(Debug, PartialEq)]
pub(super) enum Line {
    /// With its newline, unless the input ended first.
    Whole(Vec<u8>),
    /// It had more bytes than the limit before its newline, and was passed over.
    TooLong,
}

/// `None` at the end of input. Unlike a provider's frames, a caller's lines go on after a long one.
pub(super) async fn next_line(
    input: &mut (impl AsyncBufRead + Unpin),
    limit: usize,
) -> io::Result<Option<Line>> {
    let (mut line, mut is_too_long) = (Vec::new(), false);
    while (&mut *input).take(limit as u64 + 1).read_until(b'\n', &mut line).await? > limit
        && !line.ends_with(b"\n")
    {
        is_too_long = true;
        line.clear();
    }
    Ok(if is_too_long { Some(Line::TooLong) } else { (!line.is_empty()).then_some(Line::Whole(line)) })
}

/// The end of what a child has written to its stderr.
#[derive(Clone, Default)]
pub(super) struct Tail(Rc<RefCell<Vec<u8>>>);

impl Tail {
    const SHOWN: usize = 1024;
    /// More, so that a secret that reaches into what is shown is whole.
    const KEPT: usize = 16 * 1024;
    const READ_SIZE: usize = 64 * 1024;

    /// Reads to the end whatever the lines are like, so that the child never blocks.
    pub async fn follow(self, mut stderr: impl AsyncRead + Unpin) {
        let mut buffer = Vec::with_capacity(Self::READ_SIZE);
        while let Ok(1..) = stderr.read_buf(&mut buffer).await {
            let mut tail = self.0.borrow_mut();
            tail.append(&mut buffer);
            let excess = tail.len().saturating_sub(Self::KEPT);
            tail.drain(..excess);
        }
    }

    pub fn text(&self, secrets: &[String]) -> String {
        let text = redact(&String::from_utf8_lossy(&self.0.borrow()), secrets);
        text[text.ceil_char_boundary(text.len().saturating_sub(Self::SHOWN))..].trim_ascii().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use futures_util::FutureExt;

    #[test]
    fn a_long_line_is_passed_over_whole_and_the_next_is_read() {
        let mut input = &b"1234\n12345\n123456789012\n\n1234"[..];
        let lines = std::iter::from_fn(|| next_line(&mut input, 4).now_or_never().unwrap().unwrap());
        let whole = |text: &str| Line::Whole(text.into());
        let expected = [whole("1234\n"), Line::TooLong, Line::TooLong, whole("\n"), whole("1234")];
        assert_eq!(Vec::from_iter(lines), expected);
    }
}
