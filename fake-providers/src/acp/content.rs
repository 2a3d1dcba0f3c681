//! A prompt's content blocks as messages to the model, and back.

use serde_json::{Value, json};

use crate::json::{items, part_texts, text};
use crate::model::{Attachment, Message};

/// How the message begins that holds an embedded resource's text.
const CONTEXT: &str = "<context ref=";

pub(super) fn text_block(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

/// The user's words come first.
pub(super) fn messages(blocks: &Value) -> Vec<Message> {
    let mut messages = vec![Message::User(part_texts(blocks).join("\n"))];
    for block in items(blocks) {
        let (resource, uri) = (&block["resource"], text(&block["resource"]["uri"]));
        let attachment = match (text(&block["type"]), resource["blob"].as_str()) {
            ("image" | "audio", _) => Attachment::inline(text(&block["mimeType"]), text(&block["data"])),
            ("resource_link", _) => Attachment::at(text(&block["uri"])).named(text(&block["name"])),
            ("resource", Some(blob)) => {
                Attachment::inline(resource["mimeType"].as_str().unwrap_or("application/octet-stream"), blob)
                    .named(uri)
            }
            ("resource", None) => Attachment::at(uri).named(uri),
            _ => continue,
        };
        messages.push(Message::Attachment(attachment));
        let context = resource["text"].as_str().map(|text| format!("{CONTEXT}{uri:?}>\n{text}\n</context>"));
        messages.extend(context.map(Message::User));
    }
    messages
}

/// Whether this message, which follows an attachment, only holds that one's text.
pub(super) fn is_context(text: &str) -> bool {
    text.starts_with(CONTEXT)
}

pub(super) fn block(attachment: &Attachment) -> Value {
    let Attachment { media_type, name, data, url, .. } = attachment;
    match media_type.split('/').next() {
        _ if !url.is_empty() => json!({ "type": "resource_link", "name": name, "uri": url }),
        Some(kind @ ("image" | "audio")) => json!({ "type": kind, "mimeType": media_type, "data": data }),
        _ => json!({ "type": "resource", "resource": { "uri": name, "mimeType": media_type, "blob": data } }),
    }
}
