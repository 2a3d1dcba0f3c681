//! The Gemini API, which only the server speaks: no fake calls it.

use serde_json::{Value, json};

use super::codec::{self, ApiRequest, Encoder, OUTPUT_TOKENS, input_tokens};
use super::vendor::Vendor;
use crate::json::{items, string, text, texts};
use crate::model::{Attachment, Message, Output, Stop, ToolCall};

pub(super) fn read(body: &Value, streamed: bool, number: u64) -> ApiRequest {
    let mut messages = Vec::new();
    for content in items(&body["contents"]) {
        let said = if content["role"] == "model" { Message::Assistant } else { Message::User };
        for part in items(&content["parts"]).iter().filter(|part| part["thought"] != true) {
            let inline = part
                .get("inlineData")
                .map(|blob| Attachment::inline(text(&blob["mimeType"]), text(&blob["data"])));
            let linked = part.get("fileData").map(|file| Attachment::at(text(&file["fileUri"])));
            messages.extend(inline.or(linked).map(Message::Attachment));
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
                let response = &result["response"];
                let text = response["output"].as_str().map_or_else(|| response.to_string(), str::to_owned);
                messages.push(Message::Result { id: string(&result["id"]), text });
            }
        }
    }
    let declarations = items(&body["tools"]).iter().flat_map(|tool| items(&tool["functionDeclarations"]));
    let tools = declarations
        .map(|tool| (&tool["name"], tool.get("parametersJsonSchema").unwrap_or(&tool["parameters"])));
    let config = &body["generationConfig"];
    ApiRequest {
        api: "gemini",
        ask: codec::ask(messages, tools),
        instructions: texts(&body["systemInstruction"]["parts"]).join("\n"),
        reply_schema: config.get("responseJsonSchema").unwrap_or(&config["responseSchema"]).clone(),
        streamed,
        encoder: Box::new(Writer { number, ..Writer::default() }),
    }
}

#[derive(Default)]
struct Writer {
    number: u64,
    parts: Vec<Value>,
    finish_reason: Option<&'static str>,
    is_full: bool,
}

impl Writer {
    fn response(&self, parts: &[Value]) -> Value {
        let mut candidate = json!({ "index": 0, "content": { "role": "model", "parts": parts } });
        if let Some(reason) = self.finish_reason {
            candidate["finishReason"] = json!(reason);
        }
        let input = input_tokens(self.is_full);
        let usage = json!({
            "promptTokenCount": input, "candidatesTokenCount": OUTPUT_TOKENS, "totalTokenCount": input + OUTPUT_TOKENS,
        });
        json!({ "candidates": [candidate], "usageMetadata": usage, "responseId": format!("reply-{}", self.number) })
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
            Output::ContextFull | Output::Recorded(_) => {
                self.is_full |= *output == Output::ContextFull;
                return String::new();
            }
            // It is no event: a client would take that for an empty piece of the reply.
            Output::Failed(failure) => return format!("{}\n", Vendor::Google.error_body(failure)),
        }
        format!("data: {}\n\n", self.response(&self.parts[before..]))
    }

    fn whole(&self) -> Value {
        self.response(&self.parts)
    }
}
