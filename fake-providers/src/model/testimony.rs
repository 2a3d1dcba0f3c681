//! What the model was asked and what it said, as notes in the trace. The stock rules for prompts take
//! these as the truth, whatever the protocol.

use serde::{Deserialize, Serialize};
use serde_json::json;
use sessim_wire::text::shorten;
use sessim_world::World;

use super::talk::{Ask, Message, Output};
use crate::turn::Stop;

/// The names of the two notes.
pub const ASKED: &str = "sessim.asked";
pub const SAID: &str = "sessim.said";
/// Says that a fake's model never runs, and that the scenario speaks for it.
pub const MANUAL: &str = "sessim.manual";

/// How much is kept of each end of a prompt, and of the start of a reply.
pub const TEXT_SIZE_MAX: usize = 32 << 10;
/// A long session would otherwise repeat all of itself in every note.
const EARLIER_COUNT_MAX: usize = 12;
const EARLIER_SIZE_MAX: usize = 2 << 10;

/// How a reply ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Done,
    /// With a call of a tool, after which the model is asked again.
    Call,
    /// At a limit, with a refusal, or as a recording says.
    Stopped,
    Failed,
}

pub(super) struct Testimony {
    world: World,
    /// `None` once the reply has ended.
    prompt: Option<String>,
    said: String,
}

impl Testimony {
    pub fn begin(world: &World, ask: &Ask, prompt: &str) -> Self {
        let latest = ask.prompt().text;
        let mut texts = ask.messages.iter().rev().filter_map(|message| match message {
            Message::User(text) if !std::ptr::eq(text.as_str(), latest) => Some(text.as_str()),
            _ => None,
        });
        let earlier = Vec::from_iter(texts.by_ref().take(EARLIER_COUNT_MAX));
        let is_whole = texts.next().is_none() && earlier.iter().all(|text| text.len() <= EARLIER_SIZE_MAX);
        let earlier = Vec::from_iter(earlier.iter().map(|text| shorten(text, EARLIER_SIZE_MAX, 0)));
        let prompt = shorten(prompt, TEXT_SIZE_MAX, TEXT_SIZE_MAX).into_owned();
        world.note(ASKED, json!({ "prompt": prompt, "earlier": earlier, "whole": is_whole }));
        Self { world: world.clone(), prompt: Some(prompt), said: String::new() }
    }

    pub fn hear(&mut self, output: &Output) {
        let ending = match output {
            Output::Text(text) if self.said.len() < TEXT_SIZE_MAX => {
                return self.said.push_str(&text[..text.ceil_char_boundary(TEXT_SIZE_MAX)]);
            }
            Output::Text(_) | Output::Thought(_) | Output::Call(_) | Output::ContextFull => return,
            Output::Done(Stop::End) => Ending::Done,
            Output::Done(Stop::ToolUse) => Ending::Call,
            Output::Done(_) | Output::Recorded(_) => Ending::Stopped,
            Output::Failed(_) => Ending::Failed,
        };
        if let Some(prompt) = self.prompt.take() {
            self.world.note(SAID, json!({ "prompt": prompt, "text": self.said, "ending": ending }));
        }
    }
}
