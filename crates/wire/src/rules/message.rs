//! A message in flight, and the bytes it leaves as.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::values;
use crate::framing::Carrier;
use crate::json_text::{self, decode};
use crate::template::as_text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Host,
    Provider,
}

impl Side {
    pub fn other(self) -> Self {
        match self {
            Self::Host => Self::Provider,
            Self::Provider => Self::Host,
        }
    }
}

/// The gap between the pieces of one message. Together they take about 200 ms at most.
pub fn gap(pieces: usize) -> Duration {
    (Duration::from_millis(200) / pieces.max(1) as u32).min(Duration::from_millis(10))
}

/// How faults want a message written.
#[derive(Clone, Default)]
pub struct Shape {
    pub split: Option<(Split, u64)>,
    pub pad: Option<usize>,
    pub truncate: Option<usize>,
    pub ending: Option<String>,
    pub escape_unicode: bool,
    pub respell: bool,
    pub join: bool,
}

/// `L` is the driver's link to the HTTP exchange that a message belongs to.
#[derive(Clone)]
pub struct Message<L> {
    pub from: Side,
    pub carrier: Carrier,
    /// What patterns see. A frame that is not JSON is a string.
    pub value: Arc<Value>,
    /// The request that this answers.
    pub request: Option<Arc<Value>>,
    /// The frame as it came, until something edits the message.
    pub original: Option<Vec<u8>>,
    pub link: Option<L>,
    pub shape: Shape,
}

/// Bytes for a driver to write.
pub struct Delivery<L> {
    pub to: Side,
    /// With none they go to the pipe, to every event stream, or in a new request.
    pub link: Option<L>,
    /// The message that they encode, or null for noise.
    pub value: Arc<Value>,
    /// Whether the receiver gets all of that message.
    pub is_whole: bool,
    pub bytes: Vec<u8>,
    pub(super) split: Option<(Split, u64)>,
}

impl<L> Delivery<L> {
    pub fn noise(to: Side, bytes: Vec<u8>) -> Self {
        Self { to, link: None, value: Arc::default(), is_whole: false, bytes, split: None }
    }

    /// The bytes, as pieces that should each arrive in a read of its own.
    pub fn pieces(&self) -> Vec<&[u8]> {
        pieces(&self.bytes, self.split)
    }
}

impl<L> Message<L> {
    pub fn new(from: Side, carrier: Carrier, value: Value, link: Option<L>) -> Self {
        Self {
            from,
            carrier,
            value: value.into(),
            request: None,
            original: None,
            link,
            shape: Shape::default(),
        }
    }

    pub fn from_frame(from: Side, carrier: Carrier, frame: &[u8], link: Option<L>) -> Self {
        let payload = decode(&carrier.payload(frame));
        let value = if carrier == Carrier::Event { json!({ "event": payload }) } else { payload };
        Self { original: Some(frame.to_vec()), ..Self::new(from, carrier, value, link) }
    }

    pub(super) fn edit(&mut self) -> &mut Value {
        self.original = None;
        Arc::make_mut(&mut self.value)
    }

    /// The whole frame, with every shaping but the split applied.
    pub fn encode(&self) -> Vec<u8> {
        let Shape { pad, truncate, ending, escape_unicode, respell, .. } = &self.shape;
        let mut frame = match &self.original {
            Some(original) if pad.is_none() && ending.is_none() && !escape_unicode && !respell => {
                original.clone()
            }
            _ => {
                let mut payload = self.payload();
                if *respell && let Ok(value) = serde_json::from_str(&payload) {
                    payload = json_text::respell(&value);
                }
                if *escape_unicode {
                    payload = json_text::escape_unicode(&payload);
                }
                if let Some(size) = pad {
                    // Inside the closing bracket, where no reader can trim it away.
                    let at = payload.rfind(['}', ']']).unwrap_or(payload.len());
                    payload.insert_str(at, &" ".repeat(size.saturating_sub(payload.len())));
                }
                self.carrier.frame(payload.as_bytes(), ending.as_deref().unwrap_or(self.carrier.ending()))
            }
        };
        frame.truncate(truncate.unwrap_or(usize::MAX));
        frame
    }

    fn payload(&self) -> String {
        match (self.carrier, &*self.value) {
            (Carrier::Body, message) if message["body"].is_null() => String::new(),
            (Carrier::Body, message) => as_text(&message["body"]),
            (Carrier::Event, message) => as_text(message.get("event").unwrap_or(message)),
            (_, message) => as_text(message),
        }
    }
}

fn pieces(frame: &[u8], split: Option<(Split, u64)>) -> Vec<&[u8]> {
    match split {
        _ if frame.is_empty() => Vec::new(),
        None => vec![frame],
        Some((Split::Every(size), _)) => frame.chunks(size).collect(),
        Some((Split::InsideCharacters, _)) => frame.chunk_by(|_, next| next & 0xC0 != 0x80).collect(),
        Some((Split::Random, draw)) => {
            let cut = |nth: u8| xxh3_64_with_seed(&[nth], draw) as usize % frame.len();
            let mut cuts = [0, cut(0), cut(1), cut(2), frame.len()];
            cuts.sort_unstable();
            cuts.windows(2).map(|ends| &frame[ends[0]..ends[1]]).filter(|piece| !piece.is_empty()).collect()
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub enum Split {
    Every(usize),
    InsideCharacters,
    Random,
}

impl TryFrom<Value> for Split {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value.as_str() {
            Some("characters") => Ok(Self::InsideCharacters),
            Some("random") => Ok(Self::Random),
            _ => match values::size(&value) {
                Ok(bytes @ 1..) => Ok(Self::Every(bytes)),
                _ => Err(format!("`split` is a size from 1, `characters` or `random`, not {value}")),
            },
        }
    }
}
