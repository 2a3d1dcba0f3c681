//! The runtime's way of speaking to whoever started it.

use super::{Error, Result};
use serde_json::{Value, json};
use sessim_world::World;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use tokio::io::AsyncWriteExt;
use tokio::sync::{mpsc, oneshot};

enum Outgoing {
    Line(Vec<u8>),
    Flush(oneshot::Sender<()>),
}

struct Shared {
    outgoing: mpsc::UnboundedSender<Outgoing>,
    callbacks_sent: Cell<u64>,
    /// `None` once the caller has gone.
    waiting: RefCell<Option<BTreeMap<u64, oneshot::Sender<Result<Value>>>>>,
}

/// Messages go out in the order of the calls here.
#[derive(Clone)]
pub(crate) struct Caller(Rc<Shared>);

/// Forgets a callback whose future is dropped, and tells the caller so.
struct Waiting<'a>(&'a Caller, u64);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if self.0.take_waiting(self.1).is_some() {
            self.0.notice("callback/cancelled", json!({ "id": self.1 }));
        }
    }
}

impl Caller {
    pub(super) fn start(world: &World) -> Self {
        let (outgoing, mut queue) = mpsc::unbounded_channel();
        let mut stdout = world.stdout();
        world.spawn(async move {
            while let Some(next) = queue.recv().await {
                match next {
                    // A caller that has stopped reading also closes stdin, which ends the runtime.
                    Outgoing::Line(line) => drop(stdout.write_all(&line).await),
                    Outgoing::Flush(done) => drop(done),
                }
            }
        });
        Self(Rc::new(Shared {
            outgoing,
            callbacks_sent: Cell::new(0),
            waiting: RefCell::new(Some(BTreeMap::new())),
        }))
    }

    /// Tells the caller something that needs no answer.
    pub fn notice(&self, method: &str, params: Value) {
        self.send(&Value::from_iter([("method", method.into()), ("params", params)]));
    }

    /// Asks the caller for something. There is no deadline; dropping the future cancels it.
    pub async fn call(&self, method: &str, params: Value) -> Result<Value> {
        let gone = || Error::new("caller-gone", format!("{method} got no answer: stdin has closed"));
        let id = self.0.callbacks_sent.get() + 1;
        self.0.callbacks_sent.set(id);
        let (sender, answer) = oneshot::channel();
        self.0.waiting.borrow_mut().as_mut().ok_or_else(gone)?.insert(id, sender);
        let _waiting = Waiting(self, id);
        self.send(&Value::from_iter([("id", id.into()), ("method", method.into()), ("params", params)]));
        answer.await.map_err(|_| gone())?
    }

    /// Waits until all that was sent so far has been written.
    pub async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        let _ = self.0.outgoing.send(Outgoing::Flush(done));
        let _ = flushed.await;
    }

    pub(super) fn reply(&self, id: Value, outcome: Result<Value>) {
        let outcome = outcome.map_or_else(|error| ("error", json!(error)), |result| ("result", result));
        self.send(&Value::from_iter([("id", id), outcome]));
    }

    /// An answer to a cancelled or unknown callback is ignored.
    pub(super) fn answered(&self, id: &Value, answer: Result<Value>) {
        if let Some(waiting) = id.as_u64().and_then(|id| self.take_waiting(id)) {
            let _ = waiting.send(answer);
        }
    }

    pub(super) fn gone(&self) {
        self.0.waiting.take();
    }

    fn take_waiting(&self, id: u64) -> Option<oneshot::Sender<Result<Value>>> {
        self.0.waiting.borrow_mut().as_mut()?.remove(&id)
    }

    fn send(&self, message: &Value) {
        let mut line = serde_json::to_vec(message).unwrap_or_default();
        line.push(b'\n');
        let _ = self.0.outgoing.send(Outgoing::Line(line));
    }
}
