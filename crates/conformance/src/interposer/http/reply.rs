//! The ways back to the host: a response, and the event streams among them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::thread;

use bytes::Bytes;
use hyper::StatusCode;
use hyper::header::{self, HeaderMap, HeaderValue};
use serde_json::Value;
use tokio::sync::mpsc;

use crate::interposer::lock;
use crate::interposer::message::{self, Outlet};

pub(super) enum Part {
    Head(StatusCode, HeaderMap),
    Bytes(Bytes),
    End,
    Cut,
}

/// The response to one request of the host's.
pub(super) struct Reply {
    parts: mpsc::Sender<Part>,
    /// The provider's own, once it has answered.
    pub headers: Mutex<Option<HeaderMap>>,
    begun: AtomicBool,
}

impl Reply {
    /// Also gives the parts as they come.
    pub fn new() -> (Arc<Self>, mpsc::Receiver<Part>) {
        let (parts, receiver) = mpsc::channel(4);
        (Arc::new(Self { parts, headers: Mutex::default(), begun: AtomicBool::new(false) }), receiver)
    }

    /// Whether the host has hung up.
    pub fn is_abandoned(&self) -> bool {
        self.parts.is_closed()
    }

    pub fn put(&self, part: Part) {
        let _ = self.parts.blocking_send(part);
    }

    /// Sends the head, unless that was done. Says whether it did.
    pub fn begin(&self, response: &Value) -> bool {
        if self.begun.swap(true, Ordering::SeqCst) {
            return false;
        }
        let status = response["status"].as_u64().and_then(|status| StatusCode::from_u16(status as u16).ok());
        self.put(Part::Head(status.unwrap_or_default(), unframed(lock(&self.headers).take())));
        true
    }
}

impl Outlet for Reply {
    fn send(&self, value: &Value, pieces: &[&[u8]]) {
        let is_whole_response = self.begin(value);
        for (index, piece) in pieces.iter().enumerate() {
            if index > 0 {
                thread::sleep(message::gap(pieces.len()));
            }
            self.put(Part::Bytes(Bytes::copy_from_slice(piece)));
        }
        if is_whole_response {
            self.put(Part::End);
        }
    }

    fn close(&self) {
        self.put(Part::Cut);
    }
}

/// Headers for a body whose length faults may have changed, and that we must be able to read.
pub(super) fn unframed(headers: Option<HeaderMap>) -> HeaderMap {
    let json =
        || [(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))].into_iter().collect();
    let mut headers: HeaderMap = headers.unwrap_or_else(json);
    for name in [header::CONTENT_LENGTH, header::TRANSFER_ENCODING, header::ACCEPT_ENCODING] {
        headers.remove(name);
    }
    headers
}

/// Every event stream that the host has open.
#[derive(Default)]
pub(super) struct EventStreams(Mutex<Vec<Weak<Reply>>>);

impl EventStreams {
    pub fn add(&self, stream: &Arc<Reply>) {
        lock(&self.0).push(Arc::downgrade(stream));
    }

    fn open(&self) -> Vec<Arc<Reply>> {
        let mut streams = lock(&self.0);
        streams.retain(|stream| stream.strong_count() > 0);
        streams.iter().filter_map(Weak::upgrade).collect()
    }
}

impl Outlet for EventStreams {
    fn send(&self, value: &Value, pieces: &[&[u8]]) {
        self.open().iter().for_each(|stream| stream.send(value, pieces));
    }

    fn close(&self) {
        self.open().iter().for_each(|stream| stream.close());
    }
}
