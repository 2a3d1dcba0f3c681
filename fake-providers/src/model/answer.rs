//! Sends one reply of the model over HTTP, whole or streamed, and notes what became of it.

use std::time::Duration;

use serde_json::{Value, json};
use sessim_world::{Either, World};

use super::Reply;
use super::api::{Encoder, Vendor};
use super::talk::{Failure, Output};
use crate::http::{self, Events, Response};

/// Google's clients read an error in mid-stream only if it arrives by itself.
const PAUSE_BEFORE_ERROR: Duration = Duration::from_millis(50);

/// Takes the body of a reply that has finished.
pub(super) type Keeper = Box<dyn FnOnce(Value)>;

pub(super) struct Answer {
    pub reply: Reply,
    pub encoder: Box<dyn Encoder>,
    pub vendor: Vendor,
    pub is_streamed: bool,
    /// Whether an overflow is told in a stream, as the Responses API does.
    pub streams_overflow: bool,
    pub keeper: Option<Keeper>,
    pub account: Account,
}

impl Answer {
    pub async fn send(mut self) -> Response {
        // The status waits for the first piece, so that a script can be slow to refuse.
        loop {
            match self.next().await {
                Output::Failed(failure)
                    if failure.status.is_some()
                        && !(failure.is_overflow && self.is_streamed && self.streams_overflow) =>
                {
                    return refuse(self.vendor, &failure);
                }
                Output::Failed(_) if !self.is_streamed => return http::hang_up(),
                first if self.is_streamed => {
                    let (events, response) = http::events();
                    self.account.world.clone().spawn(self.stream(first, events));
                    return response;
                }
                output => {
                    self.encode(&output);
                    if matches!(output, Output::Done(_)) {
                        return http::json(200, &self.encoder.whole());
                    }
                }
            }
        }
    }

    async fn stream(mut self, mut output: Output, events: Events) {
        let world = self.account.world.clone();
        loop {
            match output {
                Output::Failed(Failure { status: None, .. }) => return events.abort(),
                Output::Failed(_) if self.vendor == Vendor::Google => world.sleep(PAUSE_BEFORE_ERROR).await,
                _ => {}
            }
            let encoded = self.encode(&output);
            if !encoded.is_empty() {
                events.raw(encoded);
            }
            if matches!(output, Output::Done(_) | Output::Failed(_)) {
                return;
            }
            match world.select(self.next(), events.closed()).await {
                Either::Left(next) => output = next,
                Either::Right(()) => return,
            }
        }
    }

    async fn next(&mut self) -> Output {
        let output = self.reply.next().await;
        self.account.hear(&output);
        output
    }

    fn encode(&mut self, output: &Output) -> String {
        let events = self.encoder.events(output);
        if let Some(keep) = self.keeper.take_if(|_| matches!(output, Output::Done(_))) {
            keep(self.encoder.whole());
        }
        events
    }
}

/// Notes `model.reply` at a reply's end, and `model.abandoned` if it is dropped before that.
pub(super) struct Account {
    world: World,
    /// `None` once there is nothing to note.
    prompt: Option<String>,
    text: String,
    calls: Vec<Value>,
}

impl Account {
    pub fn new(world: &World, prompt: Option<String>) -> Self {
        Self { world: world.clone(), prompt, text: String::new(), calls: Vec::new() }
    }

    fn hear(&mut self, output: &Output) {
        let (key, ending) = match output {
            Output::Text(text) => return self.text.push_str(text),
            Output::Call(call) => return self.calls.push(json!(call)),
            Output::Done(stop) => ("stop", json!(stop)),
            Output::Failed(Failure { status, message, .. }) => {
                ("error", json!({ "status": status, "message": message }))
            }
            _ => return,
        };
        if let Some(prompt) = self.prompt.take() {
            self.world.note(
                "model.reply",
                json!({ "prompt": prompt, "text": self.text, "calls": self.calls, key: ending }),
            );
        }
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        if let Some(prompt) = self.prompt.take() {
            self.world.note("model.abandoned", json!({ "prompt": prompt }));
        }
    }
}

pub(super) fn refuse(vendor: Vendor, failure: &Failure) -> Response {
    let mut response = http::json(failure.status.unwrap_or(500), &vendor.error_body(failure));
    let milliseconds = failure.retry_after.map(|delay| delay.as_millis() as u64);
    // With no time in the script, clients that obey this retry at once instead of backing off for seconds.
    response.headers_mut().insert("retry-after-ms", milliseconds.unwrap_or(10).into());
    if let Some(milliseconds) = milliseconds {
        response.headers_mut().insert("retry-after", milliseconds.div_ceil(1000).into());
    }
    response
}
