//! Responses, whole or streamed.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use hyper::body::{Frame, SizeHint};
use hyper::header::{CACHE_CONTROL, CONTENT_TYPE, HeaderValue};
use serde_json::Value;
use tokio::sync::mpsc;

use crate::json::enclosed;

/// What a handler returns.
pub(crate) type Response = hyper::Response<Body>;

/// A response's body.
pub(crate) struct Body(Content);

enum Content {
    Whole(Bytes),
    /// `None` in the channel cuts the connection.
    Streamed(mpsc::UnboundedReceiver<Option<Bytes>>),
    Cut,
}

fn response(status: u16, content_type: Option<&'static str>, content: Content) -> Response {
    let mut response = Response::new(Body(content));
    *response.status_mut() = status.try_into().unwrap_or(hyper::StatusCode::INTERNAL_SERVER_ERROR);
    response.headers_mut().extend(content_type.map(|name| (CONTENT_TYPE, HeaderValue::from_static(name))));
    response
}

/// A JSON response.
pub(crate) fn json(status: u16, value: &Value) -> Response {
    response(
        status,
        Some("application/json"),
        Content::Whole(serde_json::to_vec(value).unwrap_or_default().into()),
    )
}

/// A plain text response.
pub(crate) fn text(status: u16, text: &str) -> Response {
    response(status, Some("text/plain; charset=utf-8"), Content::Whole(text.to_owned().into()))
}

/// A response with no body.
pub(crate) fn empty(status: u16) -> Response {
    response(status, None, Content::Whole(Bytes::new()))
}

/// No response: the connection closes.
pub(crate) fn hang_up() -> Response {
    response(500, None, Content::Cut)
}

/// An event stream and the handle that writes it. The body ends when the last handle is dropped.
pub(crate) fn events() -> (Events, Response) {
    let (sender, receiver) = mpsc::unbounded_channel();
    let mut response = response(200, Some("text/event-stream"), Content::Streamed(receiver));
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    (Events(sender), response)
}

/// Writes an event stream. Each method that writes returns false once the client has gone.
#[derive(Clone)]
pub(crate) struct Events(mpsc::UnboundedSender<Option<Bytes>>);

impl Events {
    /// Sends an event with no name.
    pub fn data(&self, value: &Value) -> bool {
        self.raw(enclosed("data: ", value, "\n\n"))
    }

    /// Sends bytes as they are.
    pub fn raw(&self, bytes: impl Into<Bytes>) -> bool {
        self.0.send(Some(bytes.into())).is_ok()
    }

    /// Closes the connection in the middle of the body, after what was sent.
    pub fn abort(&self) {
        self.0.send(None).ok();
    }

    /// Waits for the client to go.
    pub async fn closed(&self) {
        self.0.closed().await;
    }
}

impl Body {
    pub(super) fn is_cut(&self) -> bool {
        matches!(self.0, Content::Cut)
    }
}

impl hyper::body::Body for Body {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let bytes = match &mut self.0 {
            Content::Whole(bytes) => Some(std::mem::take(bytes)).filter(|bytes| !bytes.is_empty()),
            Content::Cut => return Poll::Ready(Some(Err(io::ErrorKind::ConnectionAborted.into()))),
            Content::Streamed(receiver) => match ready!(receiver.poll_recv(cx)) {
                None => None,
                Some(Some(bytes)) => Some(bytes),
                Some(None) => {
                    // hyper flushes only when the body has nothing ready, and not after an error.
                    self.0 = Content::Cut;
                    cx.waker().wake_by_ref();
                    return Poll::Pending;
                }
            },
        };
        Poll::Ready(bytes.map(|bytes| Ok(Frame::data(bytes))))
    }

    fn size_hint(&self) -> SizeHint {
        match &self.0 {
            Content::Whole(bytes) => SizeHint::with_exact(bytes.len() as u64),
            _ => SizeHint::default(),
        }
    }
}
