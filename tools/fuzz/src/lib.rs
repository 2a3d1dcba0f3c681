//! What the targets that read a stream share.
//!
//! Their parsers do no I/O and stand alone, so each target compiles the parser's own file. That keeps
//! it private in its crate, and the target quick to build and to run.

#[cfg(feature = "whole")]
pub mod properties;

/// A fuzzer's input: two bytes that choose a limit and where reads end, then the stream.
pub struct Input<'a> {
    pub limit: usize,
    pub stream: &'a [u8],
    pub reads: Vec<&'a [u8]>,
}

impl<'a> Input<'a> {
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let (&[limit, cuts], stream) = bytes.split_first_chunk()?;
        let mut sizes = [cuts & 3, cuts >> 2].into_iter().map(|size| usize::from(size) + 1).cycle();
        let (mut reads, mut rest) = (Vec::new(), stream);
        while !rest.is_empty() {
            reads.push(rest.split_off(..sizes.next()?.min(rest.len()))?);
        }
        Some(Self { limit: limit.into(), stream, reads })
    }
}
