//! What the server says to its client.

use std::rc::Rc;

use serde_json::json;
use sessim_world::World;

use crate::cells::framing::{Outbox, TooLarge};
use crate::cells::wire::{Callback, FromServer, Outcome, Reply, Response};

pub(super) struct Peer {
    pub world: World,
    outbox: Rc<Outbox>,
    last_callback: i64,
}

impl Peer {
    pub fn new(world: &World, outbox: &Rc<Outbox>) -> Self {
        Self { world: world.clone(), outbox: outbox.clone(), last_callback: 0 }
    }

    pub fn frame_limit(&self) -> usize {
        self.outbox.limit()
    }

    pub fn reply(&self, id: i64, result: Result<Reply, String>) {
        self.answer(result, |result| FromServer::Reply { id, result });
    }

    pub fn first_response(&self, id: i64, result: Result<Response, String>) {
        self.answer(result, |result| FromServer::FirstResponse { id, result });
    }

    /// The error that stands in for a response that does not fit in a frame.
    pub fn too_large(&self) -> String {
        self.world.mark("cell-response-too-large");
        format!("the response {}", TooLarge { limit: self.frame_limit() })
    }

    /// Sends a callback and returns its id.
    pub fn call(&mut self, session: &str, request: Callback) -> Result<i64, TooLarge> {
        let id = self.last_callback + 1;
        self.outbox.send(&FromServer::Callback { id, session_id: session.into(), request })?;
        self.last_callback = id;
        Ok(id)
    }

    /// Sends a message that has no way to report a failure.
    pub fn tell(&self, message: &FromServer) {
        if let Err(error) = self.outbox.send(message) {
            self.world.warn("a message was not sent", json!({ "reason": format!("it {error}") }));
        }
    }

    fn answer<T>(&self, result: Result<T, String>, frame: impl Fn(Outcome<T>) -> FromServer) {
        if self.outbox.send(&frame(result.into())).is_err() {
            self.tell(&frame(Outcome::Error { message: self.too_large() }));
        }
    }
}
