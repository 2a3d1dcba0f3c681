//! A message in flight, and the bytes it leaves as.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::action::Split;
use crate::framing::Carrier;
use crate::json_text::{self, decode};
use crate::template::as_text;
use crate::template::{Scope, Variables};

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

/// Somewhere to deliver messages: a pipe, an HTTP response, an event stream.
pub trait Outlet: Send + Sync {
    /// Writes the pieces so that each arrives in a read of its own.
    /// `value` is the message they encode, or null for noise.
    fn send(&self, value: &Value, pieces: &[&[u8]]);

    fn close(&self);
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
    pub join: bool,
}

#[derive(Clone)]
pub struct Message {
    pub from: Side,
    pub carrier: Carrier,
    /// What patterns see. A frame that is not JSON is a string.
    pub value: Value,
    /// The request that this answers.
    pub request: Option<Arc<Value>>,
    /// The frame as it came, until something edits the message.
    pub original: Option<Vec<u8>>,
    pub shape: Shape,
    pub onward: Arc<dyn Outlet>,
    /// Leads back to the sender.
    pub back: Arc<dyn Outlet>,
}

impl Message {
    pub fn new(
        from: Side,
        carrier: Carrier,
        value: Value,
        onward: Arc<dyn Outlet>,
        back: Arc<dyn Outlet>,
    ) -> Self {
        Self { from, carrier, value, request: None, original: None, shape: Shape::default(), onward, back }
    }

    pub fn from_frame(
        from: Side,
        carrier: Carrier,
        frame: &[u8],
        onward: Arc<dyn Outlet>,
        back: Arc<dyn Outlet>,
    ) -> Self {
        let payload = decode(carrier.payload(frame));
        let value = if carrier == Carrier::Event { json!({ "event": payload }) } else { payload };
        Self { original: Some(frame.to_vec()), ..Self::new(from, carrier, value, onward, back) }
    }

    pub fn scope<'a>(message: Option<&'a Self>, saved: &'a Variables) -> Scope<'a> {
        Scope::new(message.map(|it| &it.value), message.and_then(|it| it.request.as_deref()), saved)
    }

    pub fn edit(&mut self) -> &mut Value {
        self.original = None;
        &mut self.value
    }

    /// The whole frame, with every shaping but the split applied.
    pub fn encode(&self) -> Vec<u8> {
        let Shape { pad, truncate, ending, escape_unicode, .. } = &self.shape;
        let mut frame = match &self.original {
            Some(original) if pad.is_none() && ending.is_none() && !escape_unicode => original.clone(),
            _ => {
                let mut payload = self.payload();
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
        match (self.carrier, &self.value) {
            (Carrier::Body, message) if message["body"].is_null() => String::new(),
            (Carrier::Body, message) => as_text(&message["body"]),
            (Carrier::Event, message) => as_text(message.get("event").unwrap_or(message)),
            (_, message) => as_text(message),
        }
    }
}

pub fn pieces(frame: &[u8], split: Option<(Split, u64)>) -> Vec<&[u8]> {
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
