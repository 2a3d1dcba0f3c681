//! The OpenAI Responses API.

use serde_json::{Value, json};

use super::codec::{ApiRequest, Decoder, Encoder, arguments, typed_event};
use crate::json::{items, string, texts};
use crate::model::{Ask, Failure, Message, Output, Stop, ToolCall};

pub(super) fn request(ask: &Ask) -> Value {
    let input = ask.messages.iter().map(|message| match message {
        Message::User(text) => json!({ "type": "message", "role": "user", "content": text }),
        Message::Assistant(text) => json!({ "type": "message", "role": "assistant", "content": text }),
        Message::Call(call) => call_item(call),
        Message::Result { id, text } => {
            json!({ "type": "function_call_output", "call_id": id, "output": text })
        }
    });
    let tools = ask.tools.iter().map(|name| json!({ "type": "function", "name": name }));
    json!({ "model": "fake-model", "stream": true, "input": Vec::from_iter(input), "tools": Vec::from_iter(tools) })
}

pub(super) fn read(body: &Value, number: u64) -> ApiRequest {
    let mut messages = Vec::from_iter(body["input"].as_str().map(|text| Message::User(text.to_owned())));
    for item in items(&body["input"]) {
        let said = texts(&item["content"]).into_iter();
        match (item["type"].as_str(), item["role"].as_str()) {
            (Some("function_call" | "custom_tool_call"), _) => messages.push(Message::Call(read_call(item))),
            (Some("function_call_output" | "custom_tool_call_output"), _) => {
                messages.push(Message::Result {
                    id: string(&item["call_id"]),
                    text: texts(&item["output"]).concat(),
                });
            }
            (_, Some("user")) => messages.extend(said.map(Message::User)),
            (_, Some("assistant")) => messages.extend(said.map(Message::Assistant)),
            _ => {}
        }
    }
    let tools = items(&body["tools"]).iter().map(|tool| string(&tool["name"])).collect();
    ApiRequest {
        api: "responses",
        ask: Ask { messages: messages.into(), tools },
        instructions: string(&body["instructions"]),
        streamed: body["stream"] == true,
        encoder: Box::new(Writer { number, model: body["model"].clone(), ..Writer::default() }),
    }
}

fn call_item(call: &ToolCall) -> Value {
    json!({
        "type": "function_call", "id": format!("fc_{}", call.id), "call_id": call.id,
        "name": call.name, "arguments": call.input.to_string(), "status": "completed",
    })
}

fn read_call(item: &Value) -> ToolCall {
    ToolCall {
        id: string(&item["call_id"]),
        name: string(&item["name"]),
        input: arguments(&item["arguments"]),
        recorded: None,
    }
}

#[derive(Default)]
struct Writer {
    number: u64,
    model: Value,
    sequence: u64,
    finished: Vec<Value>,
    /// The item being streamed: whether it is reasoning, and its text so far.
    open: Option<(bool, String)>,
    stop: Option<Stop>,
}

impl Writer {
    fn item_id(&self) -> String {
        format!("item_{}_{}", self.number, self.finished.len())
    }

    fn item(&self, reasoning: bool, text: Option<&str>) -> Value {
        let id = self.item_id();
        if reasoning {
            let summary = text.map(|text| json!({ "type": "summary_text", "text": text }));
            return json!({ "type": "reasoning", "id": id, "summary": Vec::from_iter(summary) });
        }
        let content = text.map(|text| json!({ "type": "output_text", "text": text, "annotations": [] }));
        let status = if text.is_some() { "completed" } else { "in_progress" };
        json!({ "type": "message", "id": id, "role": "assistant", "status": status, "content": Vec::from_iter(content) })
    }

    fn item_event(&self, kind: &str, item: &Value) -> Value {
        json!({ "type": format!("response.output_item.{kind}"), "output_index": self.finished.len(), "item": item })
    }

    fn close(&mut self, events: &mut Vec<Value>) {
        if let Some((reasoning, text)) = self.open.take() {
            let item = self.item(reasoning, Some(&text));
            events.push(self.item_event("done", &item));
            self.finished.push(item);
        }
    }

    fn delta(&mut self, reasoning: bool, text: &str, events: &mut Vec<Value>) {
        if self.open.as_ref().is_none_or(|(open, _)| *open != reasoning) {
            self.close(events);
            events.push(self.item_event("added", &self.item(reasoning, None)));
        }
        self.open.get_or_insert((reasoning, String::new())).1.push_str(text);
        let (kind, index) = match reasoning {
            true => ("response.reasoning_summary_text.delta", "summary_index"),
            false => ("response.output_text.delta", "content_index"),
        };
        let at = self.finished.len();
        events.push(
            json!({ "type": kind, "item_id": self.item_id(), "output_index": at, index: 0, "delta": text }),
        );
    }
}

impl Encoder for Writer {
    fn events(&mut self, output: &Output) -> String {
        let mut events = Vec::new();
        if self.sequence == 0 {
            events.push(json!({ "type": "response.created", "response": self.whole() }));
        }
        match output {
            Output::Text(text) => self.delta(false, text, &mut events),
            Output::Thought(text) => self.delta(true, text, &mut events),
            Output::Call(call) => {
                self.close(&mut events);
                let item = call_item(call);
                events.extend(["added", "done"].map(|kind| self.item_event(kind, &item)));
                self.finished.push(item);
            }
            Output::Done(stop) => {
                self.close(&mut events);
                self.stop = Some(*stop);
                let response = self.whole();
                events.push(json!({ "type": format!("response.{}", string(&response["status"])), "response": response }));
            }
            Output::Recorded(_) => return String::new(),
            Output::Failed(failure) => {
                let mut response = self.whole();
                response["status"] = json!("failed");
                response["error"] = json!({ "code": "server_error", "message": failure.message });
                events.push(json!({ "type": "response.failed", "response": response }));
            }
        }
        let numbered = events.into_iter().map(|mut event| {
            event["sequence_number"] = json!(self.sequence);
            self.sequence += 1;
            typed_event(event)
        });
        numbered.collect()
    }

    fn whole(&self) -> Value {
        let (status, details) = match self.stop {
            None => ("in_progress", Value::Null),
            Some(Stop::End | Stop::ToolUse) => ("completed", Value::Null),
            Some(Stop::MaxTokens) => ("incomplete", json!({ "reason": "max_output_tokens" })),
            Some(Stop::Refusal) => ("incomplete", json!({ "reason": "content_filter" })),
        };
        json!({
            "id": format!("resp_{}", self.number), "object": "response", "created_at": 0, "model": self.model,
            "status": status, "incomplete_details": details, "output": self.finished,
            "usage": { "input_tokens": 10, "output_tokens": 5, "total_tokens": 15 },
        })
    }
}

pub(super) fn decoder() -> Decoder {
    let mut called = false;
    Box::new(move |event| {
        let response = &event["response"];
        vec![match event["type"].as_str().unwrap_or_default() {
            "response.output_text.delta" => Output::Text(string(&event["delta"])),
            "response.reasoning_summary_text.delta" => Output::Thought(string(&event["delta"])),
            "response.output_item.done" if event["item"]["type"] == "function_call" => {
                called = true;
                Output::Call(read_call(&event["item"]))
            }
            "response.completed" => Output::Done(if called { Stop::ToolUse } else { Stop::End }),
            "response.incomplete" if response["incomplete_details"]["reason"] == "content_filter" => {
                Output::Done(Stop::Refusal)
            }
            "response.incomplete" => Output::Done(Stop::MaxTokens),
            "response.failed" => {
                Output::Failed(Failure { status: Some(500), message: string(&response["error"]["message"]) })
            }
            _ => return Vec::new(),
        }]
    })
}
