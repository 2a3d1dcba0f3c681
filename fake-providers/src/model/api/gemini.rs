//! The Gemini API, which only the server speaks: no fake calls it.

use serde_json::{Value, json};

use super::codec::{ApiRequest, Encoder, error_body};
use crate::json::{items, string, texts};
use crate::model::{Ask, Message, Output, Stop, ToolCall};

pub(super) fn read(body: &Value, streamed: bool) -> ApiRequest {
    let mut messages = Vec::new();
    for content in items(&body["contents"]) {
        let said = if content["role"] == "model" { Message::Assistant } else { Message::User };
        for part in items(&content["parts"]) {
            messages.extend(part["text"].as_str().map(|text| said(text.to_owned())));
            if let Some(call) = part.get("functionCall") {
                let input = call["args"].clone();
                messages.push(Message::Call(ToolCall {
                    id: string(&call["id"]),
                    name: string(&call["name"]),
                    input,
                    recorded: None,
                }));
            }
            if let Some(result) = part.get("functionResponse") {
                messages.push(Message::Result {
                    id: string(&result["id"]),
                    text: result["response"].to_string(),
                });
            }
        }
    }
    let declarations = items(&body["tools"]).iter().flat_map(|tool| items(&tool["functionDeclarations"]));
    ApiRequest {
        api: "gemini",
        ask: Ask {
            messages: messages.into(),
            tools: declarations.map(|tool| string(&tool["name"])).collect(),
        },
        instructions: texts(&body["systemInstruction"]["parts"]).concat(),
        streamed,
        encoder: Box::<Writer>::default(),
    }
}

#[derive(Default)]
struct Writer {
    parts: Vec<Value>,
    finish_reason: Option<&'static str>,
}

impl Writer {
    fn response(&self, parts: &[Value]) -> Value {
        let mut candidate = json!({ "index": 0, "content": { "role": "model", "parts": parts } });
        if let Some(reason) = self.finish_reason {
            candidate["finishReason"] = json!(reason);
        }
        let usage = json!({ "promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15 });
        json!({ "candidates": [candidate], "usageMetadata": usage })
    }
}

impl Encoder for Writer {
    fn events(&mut self, output: &Output) -> String {
        let before = self.parts.len();
        match output {
            Output::Text(text) => self.parts.push(json!({ "text": text })),
            Output::Thought(text) => self.parts.push(json!({ "text": text, "thought": true })),
            Output::Call(call) => {
                self.parts.push(
                    json!({ "functionCall": { "id": call.id, "name": call.name, "args": call.input } }),
                );
            }
            Output::Done(Stop::End | Stop::ToolUse) => self.finish_reason = Some("STOP"),
            Output::Done(Stop::MaxTokens) => self.finish_reason = Some("MAX_TOKENS"),
            Output::Done(Stop::Refusal) => self.finish_reason = Some("SAFETY"),
            Output::Recorded(_) => return String::new(),
            Output::Failed(failure) => return format!("data: {}\n\n", error_body(failure)),
        }
        format!("data: {}\n\n", self.response(&self.parts[before..]))
    }

    fn whole(&self) -> Value {
        self.response(&self.parts)
    }
}
