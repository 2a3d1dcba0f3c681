//! The OpenAI Responses API.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::{Value, json};

use super::codec::{self, ApiRequest, Decoder, Encoder, OUTPUT_TOKENS, arguments, input_tokens, typed_event};
use super::vendor::{Vendor, read_error};
use crate::json::{items, string, text, texts};
use crate::model::{Ask, Attachment, Failure, Message, Output, Stop, ToolCall};

pub(super) fn request(ask: &Ask) -> Value {
    let said = |role: &str, content: Value| json!({ "type": "message", "role": role, "content": content });
    let input = ask.messages.iter().map(|message| match message {
        Message::User(text) => said("user", json!(text)),
        Message::Attachment(attachment) => said("user", json!([attachment_part(attachment)])),
        Message::Assistant(text) => said("assistant", json!(text)),
        Message::Call(call) => call_item(call),
        Message::Result { id, text } => {
            json!({ "type": "function_call_output", "call_id": id, "output": text })
        }
    });
    let tools = ask.tools.iter().map(|name| json!({ "type": "function", "name": name }));
    json!({
        "model": "fake-model", "stream": true, "store": false,
        "input": Vec::from_iter(input), "tools": Vec::from_iter(tools),
    })
}

pub(super) fn read(body: &Value, conversation: &[Rc<Value>], number: u64) -> ApiRequest {
    let (mut messages, mut instructions) = (Vec::new(), string(&body["instructions"]));
    for item in conversation {
        let said = texts(&item["content"]).into_iter();
        match (text(&item["type"]), text(&item["role"])) {
            ("function_call" | "custom_tool_call", _) => messages.push(Message::Call(read_call(item))),
            ("function_call_output" | "custom_tool_call_output", _) => {
                messages.push(Message::Result {
                    id: string(&item["call_id"]),
                    text: texts(&item["output"]).concat(),
                });
            }
            (_, "user") => {
                // The parts of one message are one prompt, apart from those in tags, which a provider adds.
                let (tagged, plain): (Vec<_>, Vec<_>) = said.partition(|text| text.starts_with('<'));
                let plain = (!plain.is_empty()).then(|| plain.join("\n"));
                messages.extend(plain.into_iter().chain(tagged).map(Message::User));
                messages.extend(
                    items(&item["content"]).iter().filter_map(read_attachment).map(Message::Attachment),
                );
            }
            (_, "assistant") => messages.extend(said.map(Message::Assistant)),
            (_, "system" | "developer") => instructions.extend(said.map(|text| format!("\n{text}"))),
            _ => {}
        }
    }
    let tools =
        Vec::from_iter(items(&body["tools"]).iter().flat_map(|tool| match tool["tools"].as_array() {
            Some(members) => members.iter().map(|member| (member, tool["name"].clone())).collect(),
            None => vec![(tool, Value::Null)],
        }));
    let kinds = tools.iter().map(|(tool, namespace)| {
        (
            string(&tool["name"]),
            ToolKind { is_custom: tool["type"] == "custom", namespace: namespace.clone() },
        )
    });
    let (model, previous) = (body["model"].clone(), body["previous_response_id"].clone());
    ApiRequest {
        api: "responses",
        ask: codec::ask(messages, tools.iter().map(|(tool, _)| (&tool["name"], &tool["parameters"]))),
        instructions,
        reply_schema: body["text"]["format"]["schema"].clone(),
        streamed: body["stream"] == true,
        encoder: Box::new(Writer { number, model, previous, tools: kinds.collect(), ..Writer::default() }),
    }
}

fn attachment_part(attachment: &Attachment) -> Value {
    match attachment.media_type.starts_with("image/") || !attachment.url.is_empty() {
        true => json!({ "type": "input_image", "image_url": attachment.to_url() }),
        false => {
            json!({ "type": "input_file", "filename": attachment.name, "file_data": attachment.to_url() })
        }
    }
}

fn read_attachment(part: &Value) -> Option<Attachment> {
    let url = ["image_url", "audio_url", "file_data", "file_url", "file_id"]
        .iter()
        .find_map(|key| part[key].as_str())?;
    Some(Attachment::at(url).named(text(&part["filename"])))
}

fn call_item(call: &ToolCall) -> Value {
    json!({
        "type": "function_call", "id": format!("fc_{}", call.id), "call_id": call.id,
        "name": call.name, "arguments": call.input.to_string(), "status": "completed",
    })
}

fn read_call(item: &Value) -> ToolCall {
    let input =
        item.get("input").map_or_else(|| arguments(&item["arguments"]), |input| json!({ "input": input }));
    ToolCall { id: string(&item["call_id"]), name: string(&item["name"]), input, recorded: None }
}

#[derive(Default)]
struct ToolKind {
    /// It takes a text, not JSON.
    is_custom: bool,
    namespace: Value,
}

/// What is streamed as text.
#[derive(Clone, Copy, PartialEq)]
enum Prose {
    Answer,
    Reasoning,
}

#[derive(Default)]
struct Writer {
    number: u64,
    model: Value,
    previous: Value,
    tools: BTreeMap<String, ToolKind>,
    sequence: u64,
    events: String,
    finished: Vec<Value>,
    /// The item being streamed, and its text so far.
    open: Option<(Prose, String)>,
    stop: Option<Stop>,
    is_full: bool,
}

impl Writer {
    fn send(&mut self, kind: &str, fields: Value) {
        let mut event = crate::turn::overlaid(json!({ "type": kind }), &fields);
        event["sequence_number"] = json!(self.sequence);
        self.sequence += 1;
        self.events += &typed_event(event);
    }

    fn send_item(&mut self, stage: &str, item: &Value) {
        let fields = json!({ "output_index": self.finished.len(), "item": item });
        self.send(&format!("response.output_item.{stage}"), fields);
    }

    fn finish_item(&mut self, item: Value) {
        self.send_item("done", &item);
        self.finished.push(item);
    }

    fn item_id(&self, prose: Prose) -> String {
        let prefix = if prose == Prose::Answer { "msg" } else { "rs" };
        format!("{prefix}_{}_{}", self.number, self.finished.len())
    }

    fn part(prose: Prose, text: &str) -> Value {
        match prose {
            Prose::Answer => {
                json!({ "type": "output_text", "text": text, "annotations": [], "logprobs": [] })
            }
            Prose::Reasoning => json!({ "type": "summary_text", "text": text }),
        }
    }

    fn item(&self, prose: Prose, text: Option<&str>) -> Value {
        let (id, parts) = (self.item_id(prose), Vec::from_iter(text.map(|text| Self::part(prose, text))));
        let status = if text.is_some() { "completed" } else { "in_progress" };
        match prose {
            Prose::Answer => {
                json!({ "type": "message", "id": id, "role": "assistant", "status": status, "content": parts })
            }
            Prose::Reasoning => json!({ "type": "reasoning", "id": id, "summary": parts }),
        }
    }

    /// An event about the open item's part, or about the text of that. `key` says which.
    fn send_within(&mut self, prose: Prose, stage: &str, key: &str, value: Value) {
        let (subject, index) = match (prose, key) {
            (Prose::Answer, "part") => ("content_part", "content_index"),
            (Prose::Answer, _) => ("output_text", "content_index"),
            (Prose::Reasoning, "part") => ("reasoning_summary_part", "summary_index"),
            (Prose::Reasoning, _) => ("reasoning_summary_text", "summary_index"),
        };
        let mut fields = json!({ "item_id": self.item_id(prose), "output_index": self.finished.len(), index: 0, key: value });
        if subject == "output_text" {
            fields["logprobs"] = json!([]);
        }
        self.send(&format!("response.{subject}.{stage}"), fields);
    }

    fn close(&mut self) {
        if let Some((prose, text)) = self.open.take() {
            self.send_within(prose, "done", "text", json!(text));
            self.send_within(prose, "done", "part", Self::part(prose, &text));
            self.finish_item(self.item(prose, Some(&text)));
        }
    }

    fn delta(&mut self, prose: Prose, text: &str) {
        if self.open.as_ref().is_none_or(|(open, _)| *open != prose) {
            self.close();
            self.send_item("added", &self.item(prose, None));
            self.send_within(prose, "added", "part", Self::part(prose, ""));
        }
        self.open.get_or_insert((prose, String::new())).1.push_str(text);
        self.send_within(prose, "delta", "delta", json!(text));
    }

    fn call(&mut self, call: &ToolCall) {
        self.close();
        let (mut item, kind) = (call_item(call), self.tools.get(&call.name));
        let (mut subject, mut key) = ("function_call_arguments", "arguments");
        if kind.is_some_and(|kind| kind.is_custom) {
            let input = text(call.input.get("input").unwrap_or(&call.input));
            item = json!({
                "type": "custom_tool_call", "id": format!("ctc_{}", call.id), "call_id": call.id,
                "name": call.name, "input": input, "status": "completed",
            });
            (subject, key) = ("custom_tool_call_input", "input");
        }
        if let Some(kind) = kind.filter(|kind| !kind.namespace.is_null()) {
            item["namespace"] = kind.namespace.clone();
        }
        self.send_item(
            "added",
            &crate::turn::overlaid(item.clone(), &json!({ key: "", "status": "in_progress" })),
        );
        let (id, at) = (&item["id"], self.finished.len());
        self.send(
            &format!("response.{subject}.delta"),
            json!({ "item_id": id, "output_index": at, "delta": item[key] }),
        );
        let whole = json!({ "item_id": id, "output_index": at, "name": call.name, key: item[key] });
        self.send(&format!("response.{subject}.done"), whole);
        self.finish_item(item);
    }

    /// Some clients heed only the first event, and some only the second.
    fn fail(&mut self, failure: &Failure) {
        let mut error = Vendor::OpenAi.error_body(failure)["error"].take();
        if error["code"].is_null() {
            error["code"] =
                json!(if error["type"] == "server_error" { "server_error" } else { "invalid_prompt" });
        }
        let brief = json!({ "code": error["code"], "message": error["message"] });
        self.send("error", crate::turn::overlaid(json!({ "error": error, "param": null }), &brief));
        let mut response = self.whole();
        (response["status"], response["error"]) = (json!("failed"), brief);
        self.send("response.failed", json!({ "response": response }));
    }
}

impl Encoder for Writer {
    fn events(&mut self, output: &Output) -> String {
        if self.sequence == 0 {
            self.send("response.created", json!({ "response": self.whole() }));
            self.send("response.in_progress", json!({ "response": self.whole() }));
        }
        match output {
            Output::Text(text) => self.delta(Prose::Answer, text),
            Output::Thought(text) => self.delta(Prose::Reasoning, text),
            Output::Call(call) => self.call(call),
            Output::ContextFull => self.is_full = true,
            Output::Done(stop) => {
                self.close();
                self.stop = Some(*stop);
                let response = self.whole();
                self.send(
                    &format!("response.{}", text(&response["status"])),
                    json!({ "response": response }),
                );
            }
            Output::Recorded(_) => {}
            Output::Failed(failure) => self.fail(failure),
        }
        std::mem::take(&mut self.events)
    }

    fn whole(&self) -> Value {
        let (status, details) = match self.stop {
            None => ("in_progress", Value::Null),
            Some(Stop::End | Stop::ToolUse) => ("completed", Value::Null),
            Some(Stop::MaxTokens) => ("incomplete", json!({ "reason": "max_output_tokens" })),
            Some(Stop::Refusal) => ("incomplete", json!({ "reason": "content_filter" })),
        };
        let input = input_tokens(self.is_full);
        let usage = self.stop.map(|_| {
            json!({
                "input_tokens": input, "input_tokens_details": { "cached_tokens": 0 },
                "output_tokens": OUTPUT_TOKENS, "output_tokens_details": { "reasoning_tokens": 0 },
                "total_tokens": input + OUTPUT_TOKENS,
            })
        });
        json!({
            "id": format!("resp_{}", self.number), "object": "response", "created_at": 0, "model": self.model,
            "status": status, "error": null, "incomplete_details": details, "output": self.finished,
            "previous_response_id": self.previous, "parallel_tool_calls": true, "tool_choice": "auto", "tools": [],
            "usage": usage,
        })
    }
}

pub(super) fn decoder() -> Decoder {
    let mut called = false;
    Box::new(move |event| {
        let response = &event["response"];
        let output = match text(&event["type"]) {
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
            "response.failed" => Output::Failed(read_error(&response["error"])),
            _ => return Vec::new(),
        };
        codec::fullness(&response["usage"]["input_tokens"]).into_iter().chain([output]).collect()
    })
}
