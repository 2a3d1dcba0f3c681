//! Decodes the bytes of each pipe into frames, sharing no code with the programs that it watches.

use crate::Framing;
use sessim_world::trace::{Frame, FrameFlaw, Label, Pipe};
use std::sync::Arc;

/// How much of a frame that is no message is kept.
const TEXT_KEPT: usize = 2000;

pub(super) struct Decoder {
    pipe: Arc<Pipe>,
    framing: Framing,
    limit: usize,
    /// The frame so far, with its length prefix if it has one.
    partial: Vec<u8>,
    /// How much of an oversized frame is still to be passed over; for a line, until its end.
    skipping: usize,
    pub last_writer: Arc<Label>,
}

impl Decoder {
    pub fn new(pipe: &Arc<Pipe>, framing: Framing, limit: usize) -> Self {
        Self {
            pipe: pipe.clone(),
            framing,
            limit,
            partial: Vec::new(),
            skipping: 0,
            last_writer: pipe.owner.clone(),
        }
    }

    pub fn push(&mut self, mut bytes: &[u8]) -> Vec<Frame> {
        let mut frames = Vec::new();
        while !bytes.is_empty() {
            let used = match self.framing {
                Framing::LengthPrefixed => self.push_prefixed(bytes, &mut frames),
                _ => self.push_line(bytes, &mut frames),
            };
            bytes = &bytes[used..];
        }
        frames
    }

    /// What was left in the middle.
    pub fn finish(self) -> Option<Frame> {
        let flaw = (self.framing != Framing::Text).then_some(FrameFlaw::Unfinished);
        // Blank space between lines is nothing, but the same bytes can be the start of a length.
        let rest =
            if self.framing == Framing::LengthPrefixed { &self.partial } else { self.partial.trim_ascii() };
        (!rest.is_empty()).then(|| self.other(&self.partial, self.partial.len(), flaw))
    }

    fn push_line(&mut self, bytes: &[u8], frames: &mut Vec<Frame>) -> usize {
        let end = memchr::memchr(b'\n', bytes);
        if self.skipping == 0 {
            self.partial.extend(&bytes[..end.unwrap_or(bytes.len())]);
            let line = self.partial.strip_suffix(b"\r").unwrap_or(&self.partial);
            let is_oversized = line.len() > self.limit;
            match self.framing {
                _ if !is_oversized && (end.is_none() || line.trim_ascii().is_empty()) => {}
                Framing::Text => frames.push(self.other(line, line.len(), None)),
                _ if is_oversized => frames.push(self.other(line, line.len(), Some(FrameFlaw::Oversized))),
                _ => frames.push(self.message(line)),
            }
            if is_oversized || end.is_some() {
                self.partial.clear();
                self.skipping = usize::from(is_oversized);
            }
        }
        if end.is_some() {
            self.skipping = 0;
        }
        end.map_or(bytes.len(), |end| end + 1)
    }

    fn push_prefixed(&mut self, bytes: &[u8], frames: &mut Vec<Frame>) -> usize {
        if self.skipping > 0 {
            let used = self.skipping.min(bytes.len());
            self.skipping -= used;
            return used;
        }
        let announced =
            |partial: &[u8]| partial.first_chunk().map(|prefix| u32::from_le_bytes(*prefix) as usize);
        let used = (4 + announced(&self.partial).unwrap_or(0) - self.partial.len()).min(bytes.len());
        self.partial.extend(&bytes[..used]);
        match announced(&self.partial) {
            Some(size) if size > self.limit => {
                frames.push(self.other(&[], size, Some(FrameFlaw::Oversized)));
                self.skipping = size;
            }
            Some(size) if self.partial.len() == 4 + size => frames.push(self.message(&self.partial[4..])),
            _ => return used,
        }
        self.partial.clear();
        used
    }

    fn message(&self, body: &[u8]) -> Frame {
        match serde_json::from_slice(body) {
            Ok(json) => Frame::message(self.pipe.clone(), body.len(), json),
            Err(_) => self.other(body, body.len(), Some(FrameFlaw::Malformed)),
        }
    }

    fn other(&self, body: &[u8], size: usize, flaw: Option<FrameFlaw>) -> Frame {
        Frame::other(
            self.pipe.clone(),
            size,
            flaw,
            String::from_utf8_lossy(&body[..body.len().min(TEXT_KEPT)]).into_owned(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use sessim_world::process::ProcessId;
    use sessim_world::trace::Stream;

    #[test]
    fn frames_do_not_depend_on_where_writes_end() {
        let pipe = Pipe::of(&Label::new(ProcessId { pid: 5, started: 0 }, "p", None), Stream::Stdout);
        let lines = &b"\"123456\"\r\n\n\"1234567\"\nnope\n1\n{"[..];
        let prefixed =
            &b"\x08\0\0\0\"123456\"\x09\0\0\0\"1234567\"\x04\0\0\0nope\x01\0\0\x001\x02\0\0\0{"[..];
        let expected =
            [None, Some(FrameFlaw::Oversized), Some(FrameFlaw::Malformed), None, Some(FrameFlaw::Unfinished)];
        for (framing, stream) in [(Framing::Lines, lines), (Framing::LengthPrefixed, prefixed)] {
            for size in 1..=stream.len() {
                let mut decoder = Decoder::new(&pipe, framing, 8);
                let frames: Vec<Frame> = stream.chunks(size).flat_map(|chunk| decoder.push(chunk)).collect();
                let flaws: Vec<_> =
                    frames.into_iter().chain(decoder.finish()).map(|frame| frame.flaw).collect();
                assert_eq!(flaws, expected, "{framing:?} in writes of {size}");
            }
        }
    }

    #[test]
    fn a_length_that_is_cut_off_counts_even_if_it_looks_blank() {
        let pipe = Pipe::of(&Label::new(ProcessId { pid: 5, started: 0 }, "p", None), Stream::Stdout);
        let mut decoder = Decoder::new(&pipe, Framing::LengthPrefixed, 64);
        assert!(decoder.push(b" ").is_empty());
        assert_eq!(decoder.finish().unwrap().flaw, Some(FrameFlaw::Unfinished));
    }
}
