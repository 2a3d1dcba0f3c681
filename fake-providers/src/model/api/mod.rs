//! How each model API spells a request and a reply.

mod chat;
mod codec;
mod gemini;
mod messages;
mod responses;
mod vendor;

pub(super) use codec::{ApiRequest, Encoder};
pub(super) use vendor::{Vendor, read_error};

use std::rc::Rc;

use serde_json::Value;

use super::talk::{Ask, Failure};
use codec::Decoder;

/// A model API that a fake can call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Api {
    /// OpenAI Responses, at `OPENAI_BASE_URL`.
    Responses,
    /// OpenAI chat completions, at `OPENAI_BASE_URL`.
    Chat,
    /// Anthropic Messages, at `ANTHROPIC_BASE_URL`.
    Messages,
}

impl Api {
    pub(super) fn base_url_variable(self) -> &'static str {
        match self {
            Api::Responses | Api::Chat => "OPENAI_BASE_URL",
            Api::Messages => "ANTHROPIC_BASE_URL",
        }
    }

    /// What the server sends with the status of this failure.
    pub fn error_body(self, failure: &Failure) -> Value {
        if self == Api::Messages { Vendor::Anthropic } else { Vendor::OpenAi }.error_body(failure)
    }

    /// The path under the base URL, the body, and the reader of the reply.
    pub(super) fn request(self, ask: &Ask) -> (&'static str, Value, Decoder) {
        match self {
            Api::Responses => ("/responses", responses::request(ask), responses::decoder()),
            Api::Chat => ("/chat/completions", chat::request(ask), chat::decoder()),
            Api::Messages => ("/v1/messages", messages::request(ask), messages::decoder()),
        }
    }
}

/// The last word of a path, which names the operation.
pub(super) fn operation(path: &str) -> &str {
    path.rsplit(['/', ':']).next().unwrap_or_default()
}

/// Reads a request for a reply or for a count of its tokens, if it is one. `conversation` stands for the
/// `input` of the Responses API or a thread of the Messages API, and `number` makes the reply's ids unique.
pub(super) fn read(path: &str, body: &Value, conversation: &[Rc<Value>], number: u64) -> Option<ApiRequest> {
    Some(match operation(path) {
        "responses" | "input_tokens" => responses::read(body, conversation, number),
        "completions" => chat::read(body, number),
        "messages" | "count_tokens" => messages::read(body, conversation, number),
        "generateContent" => gemini::read(body, false, number),
        "streamGenerateContent" => gemini::read(body, true, number),
        "countTokens" => gemini::read(body.get("generateContentRequest").unwrap_or(body), false, number),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::http::EventParser;
    use crate::model::{Attachment, Message, Output, Stop, ToolCall};
    use serde_json::json;

    #[test]
    fn each_api_carries_a_conversation_there_and_a_reply_back() {
        let call = ToolCall {
            id: "call_1".into(),
            name: "look".into(),
            input: json!({ "q": "é\n" }),
            recorded: None,
        };
        let messages = vec![
            Message::User("hi".into()),
            Message::Attachment(Attachment::inline("image/png", "AAAA")),
            Message::Attachment(Attachment::inline("application/pdf", "AAAA").named("a.pdf")),
            Message::Assistant("looking".into()),
            Message::Call(call.clone()),
            Message::Result { id: "call_1".into(), text: "found".into() },
        ];
        let ask = Ask::new(messages.into(), vec!["look".into()]);
        let text = |text: &str| Output::Text(text.into());
        let replies = [
            vec![
                Output::Thought("hm".into()),
                text("a"),
                text("b"),
                Output::Call(call.clone()),
                Output::Call(ToolCall { id: "call_2".into(), ..call }),
                Output::ContextFull,
                Output::Done(Stop::ToolUse),
            ],
            vec![text("a"), Output::Done(Stop::End)],
            vec![text("a"), Output::Done(Stop::MaxTokens)],
            vec![Output::Done(Stop::Refusal)],
            vec![text("a"), Output::Failed(Failure::refused(429, "Slow down"))],
        ];
        for api in [Api::Responses, Api::Chat, Api::Messages] {
            for reply in &replies {
                let (path, body, mut decoder) = api.request(&ask);
                let input = Vec::from_iter(crate::json::items(&body["input"]).iter().cloned().map(Rc::new));
                let mut asked = read(path, &body, &input, 1).unwrap();
                assert_eq!((&asked.ask.messages, &asked.ask.tools), (&ask.messages, &ask.tools), "{api:?}");
                let stream: String = reply.iter().map(|output| asked.encoder.events(output)).collect();
                let events = EventParser::default().push(stream.as_bytes());
                let events = events.iter().filter_map(|event| serde_json::from_str(&event.data).ok());
                let heard: Vec<Output> = events.flat_map(|event: Value| decoder(&event)).collect();
                assert_eq!(&heard, reply, "{api:?}");
            }
        }
    }
}
