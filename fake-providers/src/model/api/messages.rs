//! The Anthropic Messages API.

use std::rc::Rc;

use serde_json::{Value, json};

use super::codec::{self, ApiRequest, Decoder, Encoder, OUTPUT_TOKENS, arguments, input_tokens, typed_event};
use super::vendor::{Vendor, read_error};
use crate::json::{items, string, text, texts};
use crate::model::{Ask, Attachment, Message, Output, Stop, ToolCall};

impl Stop {
    /// As the Messages API spells it, and Claude Code and ACP after it.
    pub(crate) fn reason(self) -> &'static str {
        match self {
            Stop::End => "end_turn",
            Stop::ToolUse => "tool_use",
            Stop::MaxTokens => "max_tokens",
            Stop::Refusal => "refusal",
        }
    }
}

pub(super) fn request(ask: &Ask) -> Value {
    let messages = ask.messages.iter().map(|message| match message {
        Message::User(text) => json!({ "role": "user", "content": text }),
        Message::Attachment(attachment) => json!({ "role": "user", "content": [attachment_block(attachment)] }),
        Message::Assistant(text) => json!({ "role": "assistant", "content": text }),
        Message::Call(call) => json!({ "role": "assistant", "content": [call_block(call, call.input.clone())] }),
        Message::Result { id, text } => {
            json!({ "role": "user", "content": [{ "type": "tool_result", "tool_use_id": id, "content": text }] })
        }
    });
    let tools = ask.tools.iter().map(|name| json!({ "name": name, "input_schema": { "type": "object" } }));
    json!({
        "model": "fake-model", "max_tokens": 32000, "stream": true,
        "messages": Vec::from_iter(messages), "tools": Vec::from_iter(tools),
    })
}

/// `thread` is empty unless the server holds the conversation.
pub(super) fn read(body: &Value, thread: &[Rc<Value>], number: u64) -> ApiRequest {
    let (setup, given) = match thread {
        [setup, held @ ..] => (&**setup, Vec::from_iter(held.iter().map(Rc::as_ref))),
        [] => (body, Vec::from_iter(items(&body["messages"]))),
    };
    let mut messages = Vec::new();
    for message in given {
        let said = match message["role"].as_str() {
            Some("user") => Message::User,
            Some("assistant") => Message::Assistant,
            _ => continue,
        };
        messages.extend(message["content"].as_str().map(|text| said(text.to_owned())));
        messages.extend(items(&message["content"]).iter().filter_map(
            |block| match block["type"].as_str()? {
                "text" => Some(said(string(&block["text"]))),
                "image" | "document" => Some(read_attachment(block)),
                "tool_use" => Some(Message::Call(read_call(block, block["input"].clone()))),
                "tool_result" => Some(Message::Result {
                    id: string(&block["tool_use_id"]),
                    text: texts(&block["content"]).concat(),
                }),
                _ => None,
            },
        ));
    }
    let tools = items(&setup["tools"]).iter().map(|tool| (&tool["name"], &tool["input_schema"]));
    let format = body.get("output_format").unwrap_or(&body["output_config"]["format"]);
    ApiRequest {
        api: "messages",
        ask: codec::ask(messages, tools),
        instructions: texts(&setup["system"]).join("\n"),
        reply_schema: format["schema"].clone(),
        streamed: body["stream"] == true,
        encoder: Box::new(Writer { number, model: body["model"].clone(), ..Writer::default() }),
    }
}

fn attachment_block(attachment: &Attachment) -> Value {
    let Attachment { media_type, name, data, url } = attachment;
    let source = match url.is_empty() {
        true => json!({ "type": "base64", "media_type": media_type, "data": data }),
        false => json!({ "type": "url", "url": url }),
    };
    match media_type.starts_with("image/") {
        true => json!({ "type": "image", "source": source }),
        false => json!({ "type": "document", "source": source, "title": name }),
    }
}

fn read_attachment(block: &Value) -> Message {
    let source = &block["source"];
    let attachment = match text(&source["type"]) {
        "text" => return Message::User(format!("<document>{}</document>", text(&source["data"]))),
        "base64" => Attachment::inline(text(&source["media_type"]), text(&source["data"])),
        _ => Attachment::at(text(source.get("url").unwrap_or(&source["file_id"]))),
    };
    Message::Attachment(attachment.named(text(&block["title"])))
}

fn call_block(call: &ToolCall, input: Value) -> Value {
    json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": input })
}

fn read_call(block: &Value, input: Value) -> ToolCall {
    ToolCall { id: string(&block["id"]), name: string(&block["name"]), input, recorded: None }
}

#[derive(Default)]
struct Writer {
    number: u64,
    model: Value,
    started: bool,
    /// The last block is open until the next one starts or the reply ends.
    blocks: Vec<Value>,
    stop_reason: Option<&'static str>,
    is_full: bool,
}

impl Writer {
    fn close(&self, events: &mut Vec<Value>) {
        if let Some(index) = self.blocks.len().checked_sub(1) {
            events.push(json!({ "type": "content_block_stop", "index": index }));
        }
    }

    fn usage(&self) -> Value {
        json!({ "input_tokens": input_tokens(self.is_full), "output_tokens": OUTPUT_TOKENS })
    }

    fn open(&mut self, block: Value, events: &mut Vec<Value>) {
        self.close(events);
        events.push(
            json!({ "type": "content_block_start", "index": self.blocks.len(), "content_block": block }),
        );
        self.blocks.push(block);
    }

    fn delta(&self, delta: Value) -> Value {
        json!({ "type": "content_block_delta", "index": self.blocks.len() - 1, "delta": delta })
    }

    /// `kind` is both the block's type and the key of its text.
    fn append(&mut self, kind: &str, text: &str, events: &mut Vec<Value>) {
        if self.blocks.last().is_none_or(|block| block["type"] != kind) {
            let mut block = json!({ "type": kind, kind: "" });
            if kind == "thinking" {
                block["signature"] = json!("");
            }
            self.open(block, events);
        }
        if let Some(Value::String(so_far)) = self.blocks.last_mut().map(|block| &mut block[kind]) {
            so_far.push_str(text);
        }
        events.push(self.delta(json!({ "type": format!("{kind}_delta"), kind: text })));
    }
}

impl Encoder for Writer {
    fn events(&mut self, output: &Output) -> String {
        let mut events = Vec::new();
        if !std::mem::replace(&mut self.started, true) {
            events.push(json!({ "type": "message_start", "message": self.whole() }));
        }
        match output {
            Output::Text(text) => self.append("text", text, &mut events),
            Output::Thought(text) => self.append("thinking", text, &mut events),
            Output::Call(call) => {
                self.open(call_block(call, json!({})), &mut events);
                events.push(
                    self.delta(json!({ "type": "input_json_delta", "partial_json": call.input.to_string() })),
                );
                self.blocks.pop();
                self.blocks.push(call_block(call, call.input.clone()));
            }
            Output::Done(stop) => {
                self.close(&mut events);
                self.stop_reason = Some(stop.reason());
                let delta = json!({ "stop_reason": self.stop_reason, "stop_sequence": null });
                events.push(json!({ "type": "message_delta", "delta": delta, "usage": self.usage() }));
                events.push(json!({ "type": "message_stop" }));
            }
            Output::ContextFull => self.is_full = true,
            Output::Recorded(_) => {}
            Output::Failed(failure) => events.push(Vendor::Anthropic.error_body(failure)),
        }
        events.into_iter().map(typed_event).collect()
    }

    fn whole(&self) -> Value {
        json!({
            "id": format!("msg_{}", self.number), "type": "message", "role": "assistant", "model": self.model,
            "content": self.blocks, "stop_reason": self.stop_reason, "stop_sequence": null,
            "usage": self.usage(),
        })
    }
}

pub(super) fn decoder() -> Decoder {
    let mut block = Value::Null;
    Box::new(move |event| {
        let delta = &event["delta"];
        if event["type"] == "content_block_start" {
            block = event["content_block"].clone();
        }
        let stops = [Stop::End, Stop::ToolUse, Stop::MaxTokens, Stop::Refusal];
        let output = match delta["type"].as_str() {
            Some("text_delta") => Some(Output::Text(string(&delta["text"]))),
            Some("thinking_delta") => Some(Output::Thought(string(&delta["thinking"]))),
            // The fake model sends a call's input in one piece.
            Some("input_json_delta") => {
                Some(Output::Call(read_call(&block, arguments(&delta["partial_json"]))))
            }
            _ if event["type"] == "error" => Some(Output::Failed(read_error(&event["error"]))),
            _ => stops.into_iter().find(|stop| delta["stop_reason"] == stop.reason()).map(Output::Done),
        };
        codec::fullness(&event["usage"]["input_tokens"]).into_iter().chain(output).collect()
    })
}
