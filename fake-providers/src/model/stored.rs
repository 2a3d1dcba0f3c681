//! The replies that the Responses API and the threads of the Messages API keep, so that a request can name them and need not repeat them.

use std::collections::VecDeque;
use std::rc::Rc;

use serde_json::{Value, json};

use crate::json::{items, text};

const REPLIES_MAX: usize = 1024;
/// Of their requests together. A client may send its whole conversation each time.
const SIZE_MAX: usize = 256 << 20;

/// The latest is last.
#[derive(Default)]
pub(super) struct Stored(VecDeque<Exchange>);

struct Exchange {
    /// The conversation before the reply. Its items are shared with the exchanges that went before.
    input: Vec<Rc<Value>>,
    reply: Value,
    request_size: usize,
}

impl Stored {
    pub fn keep(&mut self, input: Vec<Rc<Value>>, reply: Value, request_size: usize) {
        self.0.push_back(Exchange { input, reply, request_size });
        while self.0.len() > REPLIES_MAX
            || self.0.iter().map(|kept| kept.request_size).sum::<usize>() > SIZE_MAX
        {
            self.0.pop_front();
        }
    }

    pub fn reply(&self, id: &str) -> Option<&Value> {
        self.exchange(id).map(|exchange| &exchange.reply)
    }

    fn exchange(&self, id: &str) -> Option<&Exchange> {
        self.0.iter().rfind(|exchange| exchange.reply["id"] == id)
    }

    /// The whole conversation of a request. The error is the id of a reply that is not kept.
    pub fn conversation<'a>(&self, body: &'a Value) -> Result<Vec<Rc<Value>>, &'a str> {
        if body["thread"].is_object() {
            return self.thread(body);
        }
        let mut whole = Vec::new();
        if let Some(id) = body["previous_response_id"].as_str() {
            let Exchange { input, reply, .. } = self.exchange(id).ok_or(id)?;
            whole.extend(input.iter().cloned().chain(items(&reply["output"]).iter().cloned().map(Rc::new)));
        }
        let said = body["input"].as_str().map(|text| json!({ "role": "user", "content": text }));
        let given = items(&body["input"]).iter().map(|item| self.named_by(item).unwrap_or(item).clone());
        whole.extend(said.into_iter().chain(given).map(Rc::new));
        Ok(whole)
    }

    /// Its first item has the `system` and `tools` that only the first request of a thread gives.
    fn thread<'a>(&self, body: &'a Value) -> Result<Vec<Rc<Value>>, &'a str> {
        let earlier = match body["thread"]["previous_message_id"].as_str() {
            None => vec![Rc::new(json!({ "system": body["system"], "tools": body["tools"] }))],
            Some(id) => {
                let Exchange { input, reply, .. } = self.exchange(id).ok_or(id)?;
                input.iter().cloned().chain([Rc::new(reply.clone())]).collect()
            }
        };
        Ok(earlier.into_iter().chain(items(&body["messages"]).iter().cloned().map(Rc::new)).collect())
    }

    fn named_by(&self, item: &Value) -> Option<&Value> {
        let id = (item["type"] == "item_reference").then(|| text(&item["id"]))?;
        self.0
            .iter()
            .rev()
            .flat_map(|exchange| items(&exchange.reply["output"]))
            .find(|kept| kept["id"] == id)
    }
}
