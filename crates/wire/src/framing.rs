//! Cuts a byte stream into messages without losing a byte. No I/O.

use std::borrow::Cow;

use crate::sse;

/// A frame that grows past this is passed on unread, so a flood cannot exhaust memory.
pub const FRAME_SIZE_MAX: usize = 64 << 20;

/// How a program's messages are delimited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Framing {
    /// JSON lines on stdin and stdout.
    #[default]
    Lines,
    /// JSON after a four-byte little-endian length, on stdin and stdout.
    LengthPrefixed,
    /// A server: JSON bodies and server-sent events.
    Http,
    /// Plain text, which is never flawed.
    #[serde(skip_deserializing)]
    Text,
}

/// How a message's JSON sits on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carrier {
    Line,
    LengthPrefixed,
    /// A server-sent event. The message is `{ event: DATA }`.
    Event,
    /// An HTTP body. The message holds it under `body`.
    Body,
}

impl Carrier {
    /// What carries the messages on a provider's pipes.
    pub fn of(framing: Framing) -> Self {
        if framing == Framing::LengthPrefixed { Self::LengthPrefixed } else { Self::Line }
    }

    pub fn ending(self) -> &'static str {
        match self {
            Self::Line => "\n",
            Self::Event => "\n\n",
            Self::LengthPrefixed | Self::Body => "",
        }
    }

    pub fn frame(self, payload: &[u8], ending: &str) -> Vec<u8> {
        let head: &[u8] = match self {
            Self::LengthPrefixed => &(payload.len() as u32).to_le_bytes(),
            Self::Event => return [&sse::data_lines(payload), ending.as_bytes()].concat(),
            Self::Line | Self::Body => b"",
        };
        [head, payload, ending.as_bytes()].concat()
    }

    /// The part of a frame that holds JSON.
    pub fn payload(self, frame: &[u8]) -> Cow<'_, [u8]> {
        Cow::Borrowed(match self {
            Self::Line => {
                let line = frame.strip_suffix(b"\n").unwrap_or(frame);
                line.strip_suffix(b"\r").unwrap_or(line)
            }
            Self::LengthPrefixed => frame.get(4..).unwrap_or_default(),
            Self::Event => match sse::Event::parse(frame) {
                Some(event) => return event.data.into_bytes().into(),
                None => frame.trim_ascii(),
            },
            Self::Body => frame,
        })
    }
}

/// What a stretch of a stream is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    Frame,
    /// The start of a frame that is over the limit, with its payload's size as far as that is known.
    Oversized(usize),
    /// More of that frame.
    Surplus,
}

pub struct Decoder {
    carrier: Carrier,
    limit: usize,
    buffer: Vec<u8>,
    /// Where the next frame starts.
    start: usize,
    /// How much of the next frame is known to hold no ending.
    searched: usize,
    /// How much of an oversized frame is still to come: all there is, until its ending is seen.
    surplus: usize,
}

impl Decoder {
    pub fn new(carrier: Carrier) -> Self {
        Self::with_limit(carrier, FRAME_SIZE_MAX)
    }

    pub fn with_limit(carrier: Carrier, limit: usize) -> Self {
        Self { carrier, limit, buffer: Vec::new(), start: 0, searched: 0, surplus: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.drain(..std::mem::take(&mut self.start));
        self.buffer.extend_from_slice(bytes);
    }

    /// The next frame, or the next part of one that is over the limit.
    pub fn cut(&mut self) -> Option<(Cut, &[u8])> {
        let rest = Some(&self.buffer[self.start..]).filter(|rest| !rest.is_empty())?;
        let length = match self.carrier {
            Carrier::Line => memchr::memchr(b'\n', &rest[self.searched..]).map(|at| self.searched + at + 1),
            Carrier::Event => sse::length(rest, self.searched),
            Carrier::LengthPrefixed if self.surplus > 0 => Some(self.surplus),
            Carrier::LengthPrefixed => Some(4 + u32::from_le_bytes(*rest.first_chunk()?) as usize),
            Carrier::Body => None,
        };
        let length = length.unwrap_or(usize::MAX);
        let taken = &rest[..length.min(rest.len())];
        let size = match self.carrier {
            Carrier::Line => self.carrier.payload(taken).len(),
            Carrier::LengthPrefixed => length.saturating_sub(4),
            Carrier::Event | Carrier::Body => taken.len(),
        };
        let cut = match () {
            () if self.surplus > 0 => Cut::Surplus,
            () if size > self.limit => Cut::Oversized(size),
            () if taken.len() == length => Cut::Frame,
            () => {
                self.searched = rest.len();
                return None;
            }
        };
        (self.surplus, self.searched) = (length - taken.len(), 0);
        self.start += taken.len();
        Some((cut, taken))
    }

    /// What is left when the stream ends.
    pub fn finish(&self) -> Option<&[u8]> {
        Some(&self.buffer[self.start..]).filter(|rest| !rest.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn decode(carrier: Carrier, stream: &[u8], read_size: usize) -> Vec<Vec<u8>> {
        let mut decoder = Decoder::new(carrier);
        let mut frames = Vec::<Vec<u8>>::new();
        for read in stream.chunks(read_size) {
            decoder.push(read);
            while let Some((cut, bytes)) = decoder.cut() {
                if cut != Cut::Surplus {
                    frames.push(Vec::new());
                }
                frames.last_mut().unwrap().extend_from_slice(bytes);
            }
        }
        frames.extend(decoder.finish().map(<[u8]>::to_vec));
        frames
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_byte_is_lost_and_reads_do_not_matter(
            stream in proptest::collection::vec(proptest::sample::select(&b"\n\r\0\x02a"[..]), 0..60),
            read_size in 1..9usize,
        ) {
            for carrier in [Carrier::Line, Carrier::Event, Carrier::LengthPrefixed] {
                let frames = decode(carrier, &stream, read_size);
                prop_assert_eq!(&frames.concat(), &stream);
                prop_assert_eq!(frames, decode(carrier, &stream, 100));
            }
        }
    }
}
