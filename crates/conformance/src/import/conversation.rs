//! What a log says happened, in terms that every provider shares.

use std::collections::BTreeMap;

use serde_json::Value;
use sessim_wire::text::cut;

/// The most kinds of left-out record that are counted. In a log of something else, every record may be of a new kind.
const NAMES_MAX: usize = 100;

#[derive(Default)]
pub(super) struct Conversation {
    /// Of all sessions, in the order in which they began.
    pub turns: Vec<Turn>,
    /// How often each kind of thing was left out.
    pub left_out: BTreeMap<String, usize>,
    /// The place of each session's latest turn.
    latest: BTreeMap<String, usize>,
}

#[derive(Default)]
pub(super) struct Turn {
    pub session: String,
    pub prompt: Option<String>,
    /// The provider wrote the prompt itself, so it is no turn unless something answers it.
    pub is_optional: bool,
    pub items: Vec<Item>,
    /// How the turn ended. While it is open, how it will have ended if the log says no more.
    pub ending: Option<Ending>,
    pub is_over: bool,
    /// The provider said that it began, so it is a turn even if nothing follows.
    pub has_started: bool,
    /// By id: the places of a message's pieces, and of a tool call.
    texts: BTreeMap<String, Vec<usize>>,
    tools: BTreeMap<String, usize>,
    /// The places of the calls that may have no result yet.
    running: Vec<usize>,
    /// The voice, label and message of the latest chunk, as long as the next chunk may continue that message.
    run: Option<(Voice, String, usize)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Voice {
    Reply,
    Thought,
}

pub(super) enum Item {
    /// A piece of the message that starts at the place `message`.
    Text {
        voice: Voice,
        message: usize,
        text: String,
    },
    Tool(Box<Tool>),
    /// A message to send as it is, under the name of its protocol.
    Emit(Value),
}

#[derive(Default)]
pub(super) struct Tool {
    pub id: String,
    pub name: String,
    pub input: Value,
    pub output: Option<String>,
    pub failed: bool,
    pub asks: bool,
    /// Fields in the protocol's own words.
    pub shown: serde_json::Map<String, Value>,
    pub during: Vec<Value>,
}

/// A `Value` holds fields in the protocol's own words.
#[derive(Clone, PartialEq)]
pub(super) enum Ending {
    Completed,
    MaxTokens,
    Refusal,
    Interrupted(Value),
    Failed(String, Value),
    Died,
}

impl Conversation {
    pub fn leave_out(&mut self, what: &str) {
        let what = cut(what, 60);
        let is_listed = self.left_out.len() < NAMES_MAX || self.left_out.contains_key(&what);
        *self.left_out.entry(if is_listed { what } else { "others".into() }).or_default() += 1;
    }

    /// The place of the session's turn that is not over.
    pub fn open(&self, session: &str) -> Option<usize> {
        self.latest.get(session).copied().filter(|at| !self.turns[*at].is_over)
    }

    pub fn begin(&mut self, session: &str, prompt: Option<String>) -> usize {
        self.latest.insert(session.to_owned(), self.turns.len());
        self.turns.push(Turn { session: session.to_owned(), prompt, ..Turn::default() });
        self.turns.len() - 1
    }

    /// Begins a turn for a prompt that the provider may have taken into the one that is under way.
    pub fn steer(&mut self, session: &str, prompt: String) -> usize {
        if let Some(at) = self.open(session) {
            self.hand_over(at);
        }
        self.begin(session, Some(prompt))
    }

    /// Ends a turn from which the provider went on to a later prompt.
    pub fn hand_over(&mut self, at: usize) {
        if self.turns[at].ending.is_none() && !self.turns[at].is_optional {
            self.leave_out("the overlap of a prompt with the turn before");
        }
        self.turns[at].close();
    }

    /// The session's open turn. If the log does not show how it began, it has no prompt.
    pub fn turn(&mut self, session: &str) -> &mut Turn {
        let at = self.open(session).unwrap_or_else(|| self.begin(session, None));
        &mut self.turns[at]
    }

    /// Keeps a message of the protocol as it is, if the session is in a turn.
    pub fn emit(&mut self, session: &str, protocol: &str, message: Value, name: &str) {
        match self.open(session) {
            Some(at) => self.turns[at].emit(Value::from_iter([(protocol, message)])),
            None => self.leave_out(&format!("{name} outside a turn")),
        }
    }
}

impl Turn {
    pub fn is_answered(&self) -> bool {
        self.items.iter().any(|item| !matches!(item, Item::Emit(_)))
    }

    pub fn has_replied(&self) -> bool {
        self.items.iter().any(|item| matches!(item, Item::Text { voice: Voice::Reply, .. }))
    }

    fn add(&mut self, item: Item) -> usize {
        self.ending = self.ending.take().filter(|_| self.is_over);
        self.run = None;
        self.items.push(item);
        self.items.len() - 1
    }

    /// A whole message. Gives its place.
    pub fn say(&mut self, voice: Voice, text: &str) -> usize {
        self.add(Item::Text { voice, message: self.items.len(), text: text.to_owned() })
    }

    /// The next piece of the message with this id.
    pub fn piece(&mut self, id: &str, voice: Voice, text: &str) {
        let Some(places) = self.texts.get_mut(id) else {
            let place = self.say(voice, text);
            self.texts.insert(id.to_owned(), vec![place]);
            return;
        };
        let (message, voice) = match self.items[places[0]] {
            Item::Text { voice, .. } => (places[0], voice),
            _ => (places[0], voice),
        };
        places.push(self.items.len());
        self.items.push(Item::Text { voice, message, text: text.to_owned() });
    }

    /// Sets the whole text of the message with this id. If its earlier pieces do not add up to that, they are replaced.
    pub fn whole(&mut self, id: &str, voice: Voice, whole: &str) {
        let Some(places) = self.texts.get_mut(id) else { return self.piece(id, voice, whole) };
        let rest = places.iter().try_fold(whole, |rest, place| match &self.items[*place] {
            Item::Text { text, .. } => rest.strip_prefix(text.as_str()),
            _ => None,
        });
        match rest {
            Some("") => {}
            Some(rest) => self.piece(id, voice, rest),
            None => {
                for place in places.iter() {
                    if let Item::Text { text, message, .. } = &mut self.items[*place] {
                        *text = if place == message { whole.to_owned() } else { String::new() };
                    }
                }
                places.truncate(1);
            }
        }
    }

    /// Adds a piece from a stream that does not mark where messages end. It continues the last one if the labels are
    /// equal.
    pub fn chunk(&mut self, label: &str, voice: Voice, text: &str) {
        match &self.run {
            Some((last, its, message)) if *last == voice && its == label => {
                self.items.push(Item::Text { voice, message: *message, text: text.to_owned() });
            }
            _ => self.run = Some((voice, label.to_owned(), self.say(voice, text))),
        }
    }

    pub fn call(&mut self, id: &str, name: &str, input: Value) -> &mut Tool {
        let place = self.add(Item::Tool(Box::new(Tool {
            id: id.into(),
            name: name.into(),
            input,
            ..Tool::default()
        })));
        self.tools.insert(id.to_owned(), place);
        self.running.push(place);
        self.tool_at(place).expect("it was just added")
    }

    pub fn known_tool(&mut self, id: &str) -> Option<&mut Tool> {
        self.tool_at(*self.tools.get(id)?)
    }

    /// The call with this id, which is added if it is new.
    pub fn tool(&mut self, id: &str) -> &mut Tool {
        match self.tools.get(id).copied() {
            Some(place) => self.tool_at(place).expect("the place is a tool's"),
            None => self.call(id, "", Value::Null),
        }
    }

    /// The latest call that has no result.
    pub fn running_tool(&mut self) -> Option<&mut Tool> {
        while self.tool_at(*self.running.last()?)?.output.is_some() {
            self.running.pop();
        }
        self.tool_at(*self.running.last()?)
    }

    fn tool_at(&mut self, place: usize) -> Option<&mut Tool> {
        match &mut self.items[place] {
            Item::Tool(tool) => Some(tool),
            _ => None,
        }
    }

    pub fn emit(&mut self, message: Value) {
        match self.running_tool() {
            Some(tool) => tool.during.push(message),
            None => self.items.push(Item::Emit(message)),
        }
    }

    /// Sets how the turn will end if the model says no more. A later success does not replace a failure.
    pub fn may_end(&mut self, ending: Ending) {
        if self.ending.is_none() || ending != Ending::Completed {
            self.ending = Some(ending);
        }
    }

    pub fn end(&mut self, ending: Ending) {
        (self.ending, self.is_over) = (Some(ending), true);
    }

    /// Ends the turn in the way that `may_end` recorded, or else as a success.
    pub fn close(&mut self) {
        self.may_end(Ending::Completed);
        self.is_over = true;
    }
}
