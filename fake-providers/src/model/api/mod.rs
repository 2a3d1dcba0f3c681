//! How each model API spells a request and a reply.

mod chat;
mod codec;
mod gemini;
mod messages;
mod responses;

pub(super) use codec::{ApiRequest, Encoder, error_body};
use serde_json::Value;

use super::talk::Ask;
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

    /// The path under the base URL, the body, and the reader of the reply.
    pub(super) fn request(self, ask: &Ask) -> (&'static str, Value, Decoder) {
        match self {
            Api::Responses => ("/responses", responses::request(ask), responses::decoder()),
            Api::Chat => ("/chat/completions", chat::request(ask), chat::decoder()),
            Api::Messages => ("/v1/messages", messages::request(ask), messages::decoder()),
        }
    }
}

/// Reads a request to `path`, if that is one of the APIs. `number` makes the reply's ids unique.
pub(super) fn read(path: &str, body: &Value, number: u64) -> Option<ApiRequest> {
    match path.rsplit(['/', ':']).next()? {
        "responses" => Some(responses::read(body, number)),
        "completions" => Some(chat::read(body, number)),
        "messages" => Some(messages::read(body, number)),
        "generateContent" => Some(gemini::read(body, false)),
        "streamGenerateContent" => Some(gemini::read(body, true)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::http::EventParser;
    use crate::model::{Message, Output, Stop, ToolCall};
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
            Message::Assistant("looking".into()),
            Message::Call(call.clone()),
            Message::Result { id: "call_1".into(), text: "found".into() },
        ];
        let ask = Ask { messages: messages.into(), tools: vec!["look".into()] };
        let text = |text: &str| Output::Text(text.into());
        let replies = [
            vec![
                Output::Thought("hm".into()),
                text("a"),
                text("b"),
                Output::Call(call),
                Output::Done(Stop::ToolUse),
            ],
            vec![text("a"), Output::Done(Stop::End)],
            vec![text("a"), Output::Done(Stop::MaxTokens)],
            vec![Output::Done(Stop::Refusal)],
        ];
        for api in [Api::Responses, Api::Chat, Api::Messages] {
            for reply in &replies {
                let (path, body, mut decoder) = api.request(&ask);
                let mut asked = read(path, &body, 1).unwrap();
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
