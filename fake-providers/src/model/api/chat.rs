//! The OpenAI chat completions API.

use serde_json::{Value, json};

use super::codec::{ApiRequest, Decoder, Encoder, arguments, error_body};
use crate::json::{items, string, texts};
use crate::model::{Ask, Failure, Message, Output, Stop, ToolCall};

const FINISH_REASONS: [(Stop, &str); 4] = [
    (Stop::End, "stop"),
    (Stop::ToolUse, "tool_calls"),
    (Stop::MaxTokens, "length"),
    (Stop::Refusal, "content_filter"),
];

pub(super) fn request(ask: &Ask) -> Value {
    let messages = ask.messages.iter().map(|message| match message {
        Message::User(text) => json!({ "role": "user", "content": text }),
        Message::Assistant(text) => json!({ "role": "assistant", "content": text }),
        Message::Call(call) => json!({ "role": "assistant", "tool_calls": [call_item(call)] }),
        Message::Result { id, text } => json!({ "role": "tool", "tool_call_id": id, "content": text }),
    });
    let tools = ask.tools.iter().map(|name| json!({ "type": "function", "function": { "name": name } }));
    json!({ "model": "fake-model", "stream": true, "messages": Vec::from_iter(messages), "tools": Vec::from_iter(tools) })
}

pub(super) fn read(body: &Value, number: u64) -> ApiRequest {
    let mut messages = Vec::new();
    let mut instructions = String::new();
    for message in items(&body["messages"]) {
        let said = texts(&message["content"]).into_iter();
        match message["role"].as_str().unwrap_or_default() {
            "user" => messages.extend(said.map(Message::User)),
            "assistant" => {
                messages.extend(said.filter(|text| !text.is_empty()).map(Message::Assistant));
                messages.extend(items(&message["tool_calls"]).iter().map(read_call).map(Message::Call));
            }
            "tool" => {
                messages.push(Message::Result { id: string(&message["tool_call_id"]), text: said.collect() })
            }
            _ => instructions.extend(said),
        }
    }
    let tools = items(&body["tools"]).iter().map(|tool| string(&tool["function"]["name"])).collect();
    ApiRequest {
        api: "chat",
        ask: Ask { messages: messages.into(), tools },
        instructions,
        streamed: body["stream"] == true,
        encoder: Box::new(Writer { number, model: body["model"].clone(), ..Writer::default() }),
    }
}

fn call_item(call: &ToolCall) -> Value {
    let function = json!({ "name": call.name, "arguments": call.input.to_string() });
    json!({ "index": 0, "id": call.id, "type": "function", "function": function })
}

fn read_call(item: &Value) -> ToolCall {
    let function = &item["function"];
    ToolCall {
        id: string(&item["id"]),
        name: string(&function["name"]),
        input: arguments(&function["arguments"]),
        recorded: None,
    }
}

#[derive(Default)]
struct Writer {
    number: u64,
    model: Value,
    text: String,
    calls: Vec<Value>,
    finish_reason: Option<&'static str>,
}

impl Writer {
    fn completion(&self, object: &str, key: &str, message: Value) -> Value {
        let choice = json!({ "index": 0, key: message, "finish_reason": self.finish_reason });
        let usage = self
            .finish_reason
            .map(|_| json!({ "prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15 }));
        let id = format!("chatcmpl-{}", self.number);
        json!({ "id": id, "object": object, "created": 0, "model": self.model, "choices": [choice], "usage": usage })
    }
}

impl Encoder for Writer {
    fn events(&mut self, output: &Output) -> String {
        let delta = match output {
            Output::Text(text) => {
                self.text.push_str(text);
                json!({ "role": "assistant", "content": text })
            }
            Output::Thought(text) => json!({ "role": "assistant", "reasoning_content": text }),
            Output::Call(call) => {
                self.calls.push(call_item(call));
                json!({ "role": "assistant", "tool_calls": [call_item(call)] })
            }
            Output::Done(stop) => {
                self.finish_reason =
                    FINISH_REASONS.iter().find(|(known, _)| known == stop).map(|(_, name)| *name);
                json!({})
            }
            Output::Recorded(_) => return String::new(),
            Output::Failed(failure) => return format!("data: {}\n\n", error_body(failure)),
        };
        let ending = if self.finish_reason.is_some() { "data: [DONE]\n\n" } else { "" };
        format!("data: {}\n\n{ending}", self.completion("chat.completion.chunk", "delta", delta))
    }

    fn whole(&self) -> Value {
        let mut message = json!({ "role": "assistant", "content": self.text });
        if !self.calls.is_empty() {
            message["tool_calls"] = json!(self.calls);
        }
        self.completion("chat.completion", "message", message)
    }
}

pub(super) fn decoder() -> Decoder {
    Box::new(move |event| {
        if let Some(message) = event["error"]["message"].as_str() {
            return vec![Output::Failed(Failure { status: Some(500), message: message.to_owned() })];
        }
        let choice = &event["choices"][0];
        let delta = &choice["delta"];
        let mut outputs = Vec::new();
        outputs.extend(texts(&delta["reasoning_content"]).into_iter().map(Output::Thought));
        outputs.extend(texts(&delta["content"]).into_iter().map(Output::Text));
        outputs.extend(items(&delta["tool_calls"]).iter().map(read_call).map(Output::Call));
        let finish = FINISH_REASONS.iter().find(|(_, name)| choice["finish_reason"] == *name);
        outputs.extend(finish.map(|(stop, _)| Output::Done(*stop)));
        outputs
    })
}
