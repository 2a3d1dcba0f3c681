//! The proxy's side of the wire. Every text of unknown length is clipped or cut into pieces here,
//! which is what keeps frames below the limit.

use std::io;

use serde_json::{Value, json};
use tokio::io::{AsyncWrite, AsyncWriteExt};

const CLIP_LIMIT: usize = 4 << 10;

pub(super) const INVALID_REQUEST: i32 = -32600;

/// The frames that wait to be written.
pub(super) struct Outbox {
    pub frames: Vec<Value>,
    /// The most text in one frame.
    pub piece_limit: usize,
}

impl Outbox {
    pub fn new(frame_limit: usize) -> Self {
        // Escaping makes text at most six times longer. A piece must hold any one character.
        Self { frames: Vec::new(), piece_limit: (frame_limit / 8).max(4) }
    }

    /// Cuts text between characters, into pieces that each fit a frame.
    pub fn pieces<'a>(&self, mut text: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        let limit = self.piece_limit;
        std::iter::from_fn(move || {
            let (piece, rest) = text.split_at(text.floor_char_boundary(limit));
            text = rest;
            Some(piece).filter(|piece| !piece.is_empty())
        })
    }

    pub async fn flush(&mut self, to: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
        for frame in std::mem::take(&mut self.frames) {
            let mut line = serde_json::to_vec(&frame)?;
            line.push(b'\n');
            to.write_all(&line).await?;
        }
        Ok(())
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.frames.push(json!({ "method": method, "params": params }));
    }

    pub fn request(&mut self, id: u64, method: &str, params: Value) {
        self.frames.push(json!({ "id": id, "method": method, "params": params }));
    }
}

pub(super) fn reply(id: &Value, outcome: Result<Value, String>) -> Value {
    match outcome {
        Ok(result) => json!({ "id": id, "result": result }),
        Err(message) => json!({ "id": id, "error": { "code": INVALID_REQUEST, "message": clip(&message) } }),
    }
}

/// Whether a reply can carry this id.
pub(super) fn is_id(id: &Value) -> bool {
    id.is_number() || id.as_str().is_some_and(|id| id.len() <= CLIP_LIMIT)
}

pub(super) fn clip(text: &str) -> &str {
    &text[..text.floor_char_boundary(CLIP_LIMIT)]
}

/// A text field, clipped, or nothing.
pub(super) fn field(value: &Value) -> &str {
    clip(value.as_str().unwrap_or_default())
}
