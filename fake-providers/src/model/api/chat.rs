//! The OpenAI chat completions API.

use serde_json::{Value, json};

use super::codec::{self, ApiRequest, Decoder, Encoder, OUTPUT_TOKENS, arguments, input_tokens};
use super::vendor::{Vendor, read_error};
use crate::json::{items, string, text, texts};
use crate::model::{Ask, Attachment, Message, Output, Stop, ToolCall};

const FINISH_REASONS: [(Stop, &str); 4] = [
    (Stop::End, "stop"),
    (Stop::ToolUse, "tool_calls"),
    (Stop::MaxTokens, "length"),
    (Stop::Refusal, "content_filter"),
];

pub(super) fn request(ask: &Ask) -> Value {
    let messages = ask.messages.iter().map(|message| match message {
        Message::User(text) => json!({ "role": "user", "content": text }),
        Message::Attachment(attachment) => {
            json!({ "role": "user", "content": [attachment_part(attachment)] })
        }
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
            "user" => {
                messages.extend(said.map(Message::User));
                messages.extend(
                    items(&message["content"]).iter().filter_map(read_attachment).map(Message::Attachment),
                );
            }
            "assistant" => {
                messages.extend(said.filter(|text| !text.is_empty()).map(Message::Assistant));
                messages.extend(items(&message["tool_calls"]).iter().map(read_call).map(Message::Call));
            }
            "tool" => {
                messages.push(Message::Result { id: string(&message["tool_call_id"]), text: said.collect() })
            }
            _ => instructions.extend(said.map(|text| text + "\n")),
        }
    }
    let tools =
        items(&body["tools"]).iter().map(|tool| (&tool["function"]["name"], &tool["function"]["parameters"]));
    ApiRequest {
        api: "chat",
        ask: codec::ask(messages, tools),
        instructions,
        reply_schema: body["response_format"]["json_schema"]["schema"].clone(),
        streamed: body["stream"] == true,
        encoder: Box::new(Writer { number, model: body["model"].clone(), ..Writer::default() }),
    }
}

fn attachment_part(attachment: &Attachment) -> Value {
    match attachment.media_type.starts_with("image/") || !attachment.url.is_empty() {
        true => json!({ "type": "image_url", "image_url": { "url": attachment.to_url() } }),
        false => {
            json!({ "type": "file", "file": { "filename": attachment.name, "file_data": attachment.to_url() } })
        }
    }
}

fn read_attachment(part: &Value) -> Option<Attachment> {
    let kind = text(&part["type"]);
    let body = &part[kind];
    Some(match kind {
        "image_url" => Attachment::at(text(body.get("url").unwrap_or(body))),
        "input_audio" => Attachment::inline(&format!("audio/{}", text(&body["format"])), text(&body["data"])),
        "file" => Attachment::at(text(body.get("file_data").unwrap_or(&body["file_id"])))
            .named(text(&body["filename"])),
        _ => return None,
    })
}

fn call_item(call: &ToolCall) -> Value {
    let function = json!({ "name": call.name, "arguments": call.input.to_string() });
    json!({ "id": call.id, "type": "function", "function": function })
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
    has_begun: bool,
    is_full: bool,
}

impl Writer {
    fn completion(&self, object: &str, key: &str, message: Value) -> Value {
        let choice =
            json!({ "index": 0, key: message, "logprobs": null, "finish_reason": self.finish_reason });
        let input = input_tokens(self.is_full);
        let usage = self.finish_reason.map(|_| {
            json!({ "prompt_tokens": input, "completion_tokens": OUTPUT_TOKENS, "total_tokens": input + OUTPUT_TOKENS })
        });
        let id = format!("chatcmpl-{}", self.number);
        json!({ "id": id, "object": object, "created": 0, "model": self.model, "choices": [choice], "usage": usage })
    }
}

impl Encoder for Writer {
    fn events(&mut self, output: &Output) -> String {
        let mut delta = match output {
            Output::Text(text) => {
                self.text.push_str(text);
                json!({ "content": text })
            }
            Output::Thought(text) => json!({ "reasoning_content": text }),
            Output::Call(call) => {
                let mut item = call_item(call);
                self.calls.push(item.clone());
                item["index"] = json!(self.calls.len() - 1);
                json!({ "tool_calls": [item] })
            }
            Output::ContextFull => {
                self.is_full = true;
                return String::new();
            }
            Output::Done(stop) => {
                self.finish_reason =
                    FINISH_REASONS.iter().find(|(known, _)| known == stop).map(|(_, name)| *name);
                json!({})
            }
            Output::Recorded(_) => return String::new(),
            Output::Failed(failure) => return format!("data: {}\n\n", Vendor::OpenAi.error_body(failure)),
        };
        if !std::mem::replace(&mut self.has_begun, true) {
            delta["role"] = json!("assistant");
        }
        let ending = if self.finish_reason.is_some() { "data: [DONE]\n\n" } else { "" };
        format!("data: {}\n\n{ending}", self.completion("chat.completion.chunk", "delta", delta))
    }

    fn whole(&self) -> Value {
        let mut message = json!({ "role": "assistant", "content": self.text, "refusal": null });
        if !self.calls.is_empty() {
            message["content"] = json!(Some(&self.text).filter(|text| !text.is_empty()));
            message["tool_calls"] = json!(self.calls);
        }
        self.completion("chat.completion", "message", message)
    }
}

pub(super) fn decoder() -> Decoder {
    Box::new(move |event| {
        if let Some(error) = event.get("error") {
            return vec![Output::Failed(read_error(error))];
        }
        let choice = &event["choices"][0];
        let delta = &choice["delta"];
        let mut outputs = Vec::new();
        outputs.extend(texts(&delta["reasoning_content"]).into_iter().map(Output::Thought));
        outputs.extend(texts(&delta["content"]).into_iter().map(Output::Text));
        outputs.extend(items(&delta["tool_calls"]).iter().map(read_call).map(Output::Call));
        outputs.extend(codec::fullness(&event["usage"]["prompt_tokens"]));
        let finish = FINISH_REASONS.iter().find(|(_, name)| choice["finish_reason"] == *name);
        outputs.extend(finish.map(|(stop, _)| Output::Done(*stop)));
        outputs
    })
}
