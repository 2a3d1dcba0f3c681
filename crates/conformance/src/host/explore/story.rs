//! A *story* is a generated check: scenes of one or two turns, each made of parts. Without any of those, it is still
//! fair.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::host::check::StopSignal;
use crate::host::imported::Recorded;

/// The checks about what follows from the order of prompts alone.
const SAME_SESSION_AGAIN: &str = "HOST-200";
const TWO_SESSIONS: &str = "HOST-201";
const AFTER_A_FAILURE: [&str; 2] = ["HOST-206", "HOST-211"];

#[derive(Clone, Default)]
pub(super) struct Story {
    /// For the faults that have a chance.
    pub seed: u64,
    pub scenes: Vec<Scene>,
}

#[derive(Clone)]
pub(super) struct Scene {
    pub shape: Shape,
    /// Two if they overlap, and otherwise one.
    pub turns: Vec<Turn>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Plain,
    SideBySide,
    DuringATurn,
    Cancelled,
    /// The host is stopped during the turn, or after it.
    Interrupted(StopSignal),
    ThenRestarted(StopSignal),
    ThenProviderKilled,
}

impl Shape {
    /// The id of the written check that tests the same thing.
    pub fn like(self) -> Option<&'static str> {
        Some(match self {
            Self::Plain => return None,
            Self::SideBySide => "HOST-202",
            Self::DuringATurn => "HOST-203",
            Self::Cancelled => "HOST-204",
            Self::ThenProviderKilled => "HOST-205",
            Self::ThenRestarted(StopSignal::Term) => "HOST-207",
            Self::ThenRestarted(StopSignal::Kill) => "HOST-208",
            Self::Interrupted(StopSignal::Kill) => "HOST-209",
            Self::Interrupted(StopSignal::Term) => "HOST-210",
        })
    }

    /// Whether its turns wait halfway for something else to happen.
    pub fn stalls(self) -> bool {
        matches!(self, Self::SideBySide | Self::DuringATurn | Self::Cancelled | Self::Interrupted(_))
    }
}

#[derive(Clone, Default)]
pub(super) struct Turn {
    pub session: Option<&'static str>,
    pub parts: Vec<Part>,
    /// A turn from a log, which the parts vary.
    pub recorded: Option<Recorded>,
}

#[derive(Clone)]
pub(super) struct Part {
    /// The id of the written check that tests the same thing.
    pub like: String,
    pub kind: Kind,
}

#[derive(Clone)]
pub(super) enum Kind {
    Prompt(Value),
    /// A piece of the reply.
    Text(Value),
    /// The reply comes this many characters at a time.
    Chunk(usize),
    /// What the model does before it replies, with any twist that needs that.
    Acts(Vec<Value>, Option<Value>),
    Twist(Value),
    /// A twist that ends the turn, and the acts that take the reply's place.
    Ending(Value, Option<Value>),
}

impl Story {
    pub fn turns(&self) -> impl Iterator<Item = &Turn> {
        self.scenes.iter().flat_map(|scene| &scene.turns)
    }

    pub fn is_imported(&self) -> bool {
        self.turns().any(|turn| turn.recorded.is_some())
    }

    /// The checks that it was mixed from.
    pub fn likes(&self) -> BTreeSet<&str> {
        let turns = Vec::from_iter(self.turns());
        let mut likes = BTreeSet::from_iter(self.scenes.iter().filter_map(|scene| scene.shape.like()));
        likes.extend(turns.iter().flat_map(|turn| &turn.parts).map(|part| part.like.as_str()));
        for (at, turn) in turns.iter().enumerate().filter(|(_, turn)| turn.session.is_some()) {
            for earlier in &turns[..at] {
                likes.insert(if earlier.session == turn.session { SAME_SESSION_AGAIN } else { TWO_SESSIONS });
                if earlier.parts.iter().any(|part| matches!(part.kind, Kind::Ending(..))) {
                    likes.extend(AFTER_A_FAILURE);
                }
            }
        }
        likes
    }

    /// The keys of a check.
    pub fn written(&self) -> Value {
        let steps = Vec::from_iter(self.scenes.iter().flat_map(Scene::steps));
        let mut check = json!({ "mixed-from": self.likes() });
        if self.is_imported() {
            check["imported"] = true.into();
        }
        if Value::from(steps.clone()).to_string().contains("\"chance\"") {
            check["seed"] = self.seed.into();
        }
        let is_stopped =
            |scene: &Scene| matches!(scene.shape, Shape::Interrupted(_) | Shape::ThenRestarted(_));
        if self.scenes.iter().any(is_stopped) {
            check["leftovers"] = "allowed".into();
        }
        check["steps"] = steps.into();
        check
    }
}

impl Scene {
    fn steps(&self) -> Vec<Value> {
        let ask = json!({ "ask": self.turns[0].written(false) });
        let start = |turn: &Turn, outcome: &str| {
            let mut written = turn.written(true);
            written["outcome"] = outcome.into();
            json!({ "start": written })
        };
        // What a host that was killed leaves running has a check of its own.
        let stop = |signal: StopSignal| [json!({ "stop-host": signal }), "kill-provider".into()];
        let first = |outcome| start(&self.turns[0], outcome);
        let both = || vec![first("reply"), start(&self.turns[1], "reply-or-refusal"), "finish".into()];
        match self.shape {
            Shape::Plain => vec![ask],
            Shape::SideBySide => both(),
            Shape::DuringATurn => {
                [vec![json!({ "ask": { "session": self.turns[0].session } })], both()].concat()
            }
            Shape::Cancelled => vec![first("stopped"), "cancel".into(), "finish".into()],
            Shape::Interrupted(signal) => [&[first("any")][..], &stop(signal), &["finish".into()]].concat(),
            Shape::ThenRestarted(signal) => [&[ask][..], &stop(signal)].concat(),
            Shape::ThenProviderKilled => vec![ask, "kill-provider".into()],
        }
    }
}

impl Turn {
    fn written(&self, stalls: bool) -> Value {
        let mut ask = json!({});
        if let Some(session) = self.session {
            ask["session"] = session.into();
        }
        let (mut texts, mut acts, mut with) = (Vec::new(), Vec::new(), Vec::new());
        let (mut chunk, mut last_acts) = (None, None);
        for part in &self.parts {
            match part.kind.clone() {
                Kind::Prompt(prompt) => ask["prompt"] = prompt,
                Kind::Text(text) => texts.extend([" ".into(), text]),
                Kind::Chunk(size) => chunk = Some(size),
                Kind::Acts(more, twist) => {
                    acts.extend(more);
                    with.extend(twist);
                }
                Kind::Twist(twist) => with.push(twist),
                Kind::Ending(twist, own) => {
                    with.push(twist);
                    last_acts = own;
                }
            }
        }
        if let Some(recorded) = &self.recorded {
            return varied(recorded, chunk, with, last_acts);
        }
        // Generated text is long, and would come in too many pieces.
        let is_long = texts.iter().any(|text| text.to_string().contains("\"size\""));
        let say = |text: &str| match chunk {
            Some(size) => {
                json!({ "stream": { "text": text, "chunk": if is_long { size << 12 } else { size } } })
            }
            None => json!({ "say": text }),
        };
        if stalls {
            texts.push(" That is all.".into());
            acts.extend([say("${answer}"), "stall".into()]);
        } else if !texts.is_empty() {
            texts.insert(0, "${answer}".into());
        }
        if !texts.is_empty() {
            ask["reply"] = json!({ "$join": texts });
        }
        if !acts.is_empty() || chunk.is_some() || last_acts.is_some() {
            let last_acts = last_acts.and_then(|acts| acts.as_array().cloned());
            ask["turn"] = [acts, last_acts.unwrap_or_else(|| vec![say("${reply}")])].concat().into();
        }
        if !with.is_empty() {
            ask["with"] = with.into();
        }
        ask
    }
}

fn varied(recorded: &Recorded, chunk: Option<usize>, twists: Vec<Value>, last_acts: Option<Value>) -> Value {
    let mut recorded = recorded.clone();
    for act in &mut recorded.acts {
        // A long text would come in too many pieces.
        if let Some((text, chunk)) = act["say"].as_str().filter(|text| text.len() < 4096).zip(chunk) {
            *act = json!({ "stream": { "text": text, "chunk": chunk } });
        }
    }
    if let Some(Value::Array(last_acts)) = last_acts {
        recorded.acts.push("break".into());
        recorded.acts.extend(last_acts);
    }
    let mut ask = recorded.written();
    if !twists.is_empty() {
        // The twists say how it must end.
        ask.as_object_mut().map(|keys| keys.shift_remove("outcome"));
        ask["with"] = twists.into();
    }
    ask
}
