//! Carries a server's tool calls and notifications to our caller, and the answers back.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Context, Poll};

use futures_util::FutureExt;
use serde_json::{Value, json};
use sessim_world::{LocalFuture, Task, World};

use crate::Caller;
use crate::cells::framing::Outbox;
use crate::cells::wire::{self, Answer, Callback, ToServer};

struct Open {
    session: String,
    cell: String,
    /// Kept here and not in the task, so that dropping it tells our caller at once.
    answer: LocalFuture<Result<Answer, String>>,
    _relay: Task<()>,
}

pub(super) struct Callbacks {
    world: World,
    caller: Caller,
    outbox: Rc<Outbox>,
    open: Rc<RefCell<BTreeMap<i64, Open>>>,
}

impl Callbacks {
    pub fn new(world: &World, caller: &Caller, outbox: &Rc<Outbox>) -> Self {
        Self { world: world.clone(), caller: caller.clone(), outbox: outbox.clone(), open: Rc::default() }
    }

    /// Asks our caller. An error says how the server broke the protocol.
    pub fn forward(&self, id: i64, session: &str, cell: String, callback: Callback) -> Result<(), String> {
        if self.open.borrow().contains_key(&id) {
            return Err(format!("sent callback {id} twice"));
        }
        let is_tool = matches!(callback, Callback::Tool { .. });
        let (method, params) = match callback {
            Callback::Tool { invocation: call } => {
                let params = json!({
                    "session": session, "cell": cell, "tool_call": call.runtime_tool_call_id,
                    "tool": call.tool_name.name, "kind": call.tool_kind, "input": call.input,
                });
                ("tool/call", params)
            }
            Callback::Notify { call_id, text, .. } => {
                ("cell/notify", json!({ "session": session, "cell": cell, "call_id": call_id, "text": text }))
            }
        };
        let caller = self.caller.clone();
        let mut answer: LocalFuture<_> = Box::pin(async move {
            let value = caller.call(method, params).await.map_err(|error| error.message)?;
            if is_tool { tool_result(value) } else { Ok(Answer::Delivered) }
        });
        // The first poll sends it. That cannot wait for a task, or the server's next message would overtake it.
        if let Some(answer) = answer.as_mut().now_or_never() {
            send(&self.outbox, id, answer);
            return Ok(());
        }
        let (open, outbox) = (self.open.clone(), self.outbox.clone());
        let relay = self.world.spawn(async move {
            let poll = |cx: &mut Context<'_>| {
                open.borrow_mut().get_mut(&id).map_or(Poll::Pending, |open| open.answer.as_mut().poll(cx))
            };
            let answer = poll_fn(poll).await;
            open.borrow_mut().remove(&id);
            send(&outbox, id, answer);
        });
        self.open
            .borrow_mut()
            .insert(id, Open { session: session.into(), cell, answer, _relay: relay.abort_on_drop() });
        Ok(())
    }

    pub fn refuse(&self, id: i64, why: &str) {
        send(&self.outbox, id, Err(why.into()));
    }

    /// Stops waiting for an answer. One that comes later is ignored.
    pub fn cancel(&self, id: i64) {
        if self.open.borrow_mut().remove(&id).is_some() {
            self.world.mark("cell-callback-cancelled");
        }
    }

    pub fn cancel_all(&self, session: &str, cell: &str) {
        let of_cell =
            |(id, open): (&i64, &Open)| (open.session == session && open.cell == cell).then_some(*id);
        let ids: Vec<i64> = self.open.borrow().iter().filter_map(of_cell).collect();
        ids.into_iter().for_each(|id| self.cancel(id));
    }
}

fn tool_result(result: Value) -> Result<Answer, String> {
    wire::check_depth(&result).map_err(|why| format!("the tool's result cannot be sent: {why}"))?;
    Ok(Answer::Tool { result })
}

/// An answer that does not fit fails the tool call, not the connection.
fn send(outbox: &Outbox, id: i64, answer: Result<Answer, String>) {
    if let Err(error) = outbox.send(&ToServer::Answer { id, result: answer.into() }) {
        let result = Err(format!("the tool's result {error}")).into();
        // This is shorter than the callback that it answers, which did fit.
        let _ = outbox.send(&ToServer::Answer { id, result });
    }
}
