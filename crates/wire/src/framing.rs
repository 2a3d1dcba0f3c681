//! Cuts a byte stream into messages without losing a byte. No I/O.

use memchr::memmem;

/// A frame that grows past this is passed on unread, so a flood cannot exhaust memory.
pub const FRAME_SIZE_MAX: usize = 64 << 20;

/// How a protocol's messages are delimited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Framing {
    /// JSON lines on stdin and stdout.
    #[default]
    Lines,
    /// JSON after a four-byte little-endian length, on stdin and stdout.
    LengthPrefixed,
    /// A server: JSON bodies and server-sent events.
    Http,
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
        let length = (payload.len() as u32).to_le_bytes();
        let head: &[u8] = match self {
            Self::LengthPrefixed => &length,
            Self::Event => b"data: ",
            Self::Line | Self::Body => b"",
        };
        [head, payload, ending.as_bytes()].concat()
    }

    /// The part of a frame that holds JSON.
    pub fn payload(self, frame: &[u8]) -> &[u8] {
        match self {
            Self::Line => {
                let line = frame.strip_suffix(b"\n").unwrap_or(frame);
                line.strip_suffix(b"\r").unwrap_or(line)
            }
            Self::LengthPrefixed => frame.get(4..).unwrap_or_default(),
            Self::Event => frame
                .split(|&byte| byte == b'\n')
                .find_map(|line| line.strip_prefix(b"data:"))
                .unwrap_or(frame)
                .trim_ascii(),
            Self::Body => frame,
        }
    }
}

pub struct Decoder {
    carrier: Carrier,
    buffer: Vec<u8>,
    /// Where the next frame starts.
    start: usize,
    /// How much of the next frame is known to hold no ending.
    searched: usize,
    /// How much of an oversized length-prefixed frame is still to come.
    surplus: usize,
}

impl Decoder {
    pub fn new(carrier: Carrier) -> Self {
        Self { carrier, buffer: Vec::new(), start: 0, searched: 0, surplus: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.drain(..std::mem::take(&mut self.start));
        self.buffer.extend_from_slice(bytes);
    }

    #[expect(clippy::should_implement_trait, reason = "it lends from its buffer")]
    pub fn next(&mut self) -> Option<&[u8]> {
        let rest = &self.buffer[self.start..];
        // An ending may straddle two reads.
        let from = self.searched.saturating_sub(3);
        let find = |ending: &[u8]| memmem::find(&rest[from..], ending).map(|at| from + at + ending.len());
        let length = match self.carrier {
            Carrier::Line => memchr::memchr(b'\n', &rest[from..]).map(|at| from + at + 1),
            Carrier::Event => [find(b"\n\n"), find(b"\r\n\r\n")].into_iter().flatten().min(),
            Carrier::LengthPrefixed if self.surplus > 0 => Some(self.surplus),
            Carrier::LengthPrefixed => rest.first_chunk().map(|head| 4 + u32::from_le_bytes(*head) as usize),
            Carrier::Body => None,
        };
        let taken = match length {
            Some(length) if length <= rest.len() => length,
            _ if rest.len() > FRAME_SIZE_MAX => rest.len(),
            _ => {
                self.searched = rest.len();
                return None;
            }
        };
        self.surplus = length.map_or(0, |length| length - taken);
        self.searched = 0;
        self.start += taken;
        Some(&rest[..taken])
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
        let mut frames = Vec::new();
        for read in stream.chunks(read_size) {
            decoder.push(read);
            while let Some(frame) = decoder.next() {
                frames.push(frame.to_vec());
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
