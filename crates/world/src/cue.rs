//! How an order reaches a fake, and its answer the test.

use serde_json::Value;
use tokio::sync::oneshot;

/// An order from `tell` as it reaches a fake, with the way to answer. Dropping it answers `null`.
#[non_exhaustive]
pub struct Cue {
    /// What to do, in the fake's own words.
    pub data: Value,
    reply: Option<oneshot::Sender<Result<Value, String>>>,
}

impl Cue {
    /// A cue and the place its answer arrives.
    pub(crate) fn new(data: Value) -> (Self, oneshot::Receiver<Result<Value, String>>) {
        let (reply, answer) = oneshot::channel();
        (Self { data, reply: Some(reply) }, answer)
    }

    /// Answers. An error fails the step that gave the order.
    pub fn answer(mut self, answer: Result<Value, String>) {
        self.send(answer);
    }

    fn send(&mut self, answer: Result<Value, String>) {
        if let Some(reply) = self.reply.take() {
            // The driver may have stopped waiting.
            let _ = reply.send(answer);
        }
    }
}

impl Drop for Cue {
    fn drop(&mut self) {
        self.send(Ok(Value::Null));
    }
}
