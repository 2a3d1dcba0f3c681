//! Decodes the bytes of each pipe into frames, sharing no code with the programs that it watches.

use sessim_wire::framing::{self, Carrier, Cut, Framing};
use sessim_world::trace::{Frame, FrameFlaw, Label, Pipe};
use std::sync::Arc;

/// How much of a frame that is no message is kept.
const TEXT_KEPT: usize = 2000;

pub(super) struct Decoder {
    pipe: Arc<Pipe>,
    framing: Framing,
    stream: framing::Decoder,
    pub last_writer: Arc<Label>,
}

impl Decoder {
    pub fn new(pipe: &Arc<Pipe>, framing: Framing, limit: usize) -> Self {
        // A server's pipes carry only its log.
        let framing = if framing == Framing::Http { Framing::Text } else { framing };
        let stream = framing::Decoder::with_limit(Carrier::of(framing), limit);
        Self { pipe: pipe.clone(), framing, stream, last_writer: pipe.owner.clone() }
    }

    /// Leaves out a message that `may_parse` refuses.
    pub fn push(&mut self, bytes: &[u8], may_parse: impl Fn(&[u8]) -> bool) -> Vec<Frame> {
        let (mut frames, carrier) = (Vec::new(), Carrier::of(self.framing));
        self.stream.push(bytes);
        while let Some((cut, frame)) = self.stream.cut() {
            let body = &*carrier.payload(frame);
            frames.push(match (cut, carrier) {
                (Cut::Surplus, _) => continue,
                (Cut::Frame, Carrier::Line) if body.trim_ascii().is_empty() => continue,
                _ if self.framing == Framing::Text => other(&self.pipe, body, body.len(), None),
                (Cut::Oversized(size), Carrier::Line) => {
                    other(&self.pipe, body, size, Some(FrameFlaw::Oversized))
                }
                (Cut::Oversized(size), _) => other(&self.pipe, &[], size, Some(FrameFlaw::Oversized)),
                (Cut::Frame, _) if !may_parse(body) => continue,
                (Cut::Frame, _) => match sessim_wire::json_text::parse(body) {
                    Ok(json) => Frame::message(self.pipe.clone(), body.len(), json),
                    Err(_) => other(&self.pipe, body, body.len(), Some(FrameFlaw::Malformed)),
                },
            });
        }
        frames
    }

    /// The unfinished frame that is left when the pipe ends, if there is one.
    pub fn finish(self) -> Option<Frame> {
        let flaw = (self.framing != Framing::Text).then_some(FrameFlaw::Unfinished);
        // Leftover white space is no frame in a stream of lines, but it may be the start of a length prefix.
        let counts = |rest: &&[u8]| self.framing == Framing::LengthPrefixed || !rest.trim_ascii().is_empty();
        self.stream.finish().filter(counts).map(|rest| other(&self.pipe, rest, rest.len(), flaw))
    }
}

fn other(pipe: &Arc<Pipe>, body: &[u8], size: usize, flaw: Option<FrameFlaw>) -> Frame {
    let text = String::from_utf8_lossy(&body[..body.len().min(TEXT_KEPT)]).into_owned();
    Frame::other(pipe.clone(), size, flaw, text)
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
                let frames: Vec<Frame> =
                    stream.chunks(size).flat_map(|chunk| decoder.push(chunk, |_| true)).collect();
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
        assert!(decoder.push(b" ", |_| true).is_empty());
        assert_eq!(decoder.finish().unwrap().flaw, Some(FrameFlaw::Unfinished));
    }
}
