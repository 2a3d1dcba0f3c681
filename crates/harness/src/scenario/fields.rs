//! How the keys of a scenario and its steps are described. Checking, the JSON Schema and the reference all read this.

/// What a key's value must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Text,
    Texts,
    Flag,
    Count,
    /// A count, or a word: `each` or `always`.
    CountOr(&'static str),
    Duration,
    Size,
    /// Permission bits in octal.
    Mode,
    /// A path inside the run's root.
    Path,
    OneOf(&'static [&'static str]),
    Any,
    Map,
    Pattern,
    /// An event pattern.
    Event,
    /// An event pattern or a list of them.
    Events,
    /// Operations, each with an optional target.
    Ops,
    /// What a fault does.
    Action,
    Steps,
    /// A name that other steps can use.
    NewName,
    /// A name from an `as`: an actor, a hold or a moment.
    Name,
    Names,
    Process,
    /// Executables, each with the registered program that it runs.
    Programs,
    /// Fakes, each with its script.
    Scripts,
    /// Paths, each with its contents.
    Files,
    Settings,
}

impl Shape {
    pub fn in_words(self) -> String {
        let words = match self {
            Self::CountOr(word) => return format!("number or `{word}`"),
            Self::OneOf(words) => return format!("`{}`", words.join("`, `")),
            Self::Text => "text",
            Self::Texts => "list of texts",
            Self::Flag => "`true` or `false`",
            Self::Count => "number",
            Self::Duration => "duration",
            Self::Size => "size",
            Self::Mode => "octal mode",
            Self::Path => "path",
            Self::Any => "any",
            Self::Map | Self::Programs | Self::Scripts | Self::Files | Self::Settings => "map",
            Self::Pattern => "pattern",
            Self::Event => "event",
            Self::Events => "event or list",
            Self::Ops => "operations",
            Self::Action => "action",
            Self::Steps => "list of steps",
            Self::NewName => "new name",
            Self::Name => "name",
            Self::Names => "list of names",
            Self::Process => "process",
        };
        words.to_owned()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: &'static str,
    pub shape: Shape,
    pub required: bool,
    pub summary: &'static str,
}

impl Field {
    pub const fn required(name: &'static str, shape: Shape, summary: &'static str) -> Self {
        Self { name, shape, required: true, summary }
    }

    pub const fn optional(name: &'static str, shape: Shape, summary: &'static str) -> Self {
        Self { name, shape, required: false, summary }
    }
}

pub const HEADER: &[Field] = &[
    Field::required("format", Shape::Count, "The version of the file format: 1."),
    Field::required("id", Shape::Text, "A name that no other scenario has."),
    Field::optional("summary", Shape::Text, "One line for `sessim list`."),
    Field::optional(
        "like",
        Shape::Text,
        "The id of a scenario whose `given` and `vars` this one starts from.",
    ),
    Field::optional("after", Shape::Text, "The same, and its steps run first, left out of the transcript."),
    Field::optional("vars", Shape::Map, "Values to use as `$name`, or within text as `${name}`."),
    Field::optional("sweep", Shape::Map, "Variables, each with a list of values. Every combination is run."),
    Field::optional("given", Shape::Map, "The scene before the first step."),
    Field::required("steps", Shape::Any, "What happens, and what is expected, in order."),
    Field::optional(
        "seed",
        Shape::Count,
        "The seed to use unless the command line gives one. By default 0, the fixed schedule.",
    ),
    Field::optional(
        "pid-pool",
        Shape::Count,
        "How many pids the simulator cycles through. A few make reuse common.",
    ),
    Field::optional(
        "calm",
        Shape::Duration,
        "How much time passes after the last reply, before liveness is judged.",
    ),
    Field::optional(
        "best-effort",
        Shape::Flag,
        "Passes over steps that cannot be carried out, so that only expectations and invariants judge.",
    ),
];

/// The keys that may stand beside an event's kind.
pub const EVENT_KEYS: &[Field] = &[
    Field::optional("by", Shape::Pattern, "The process that did it."),
    Field::optional("pid", Shape::Pattern, "That process's pid."),
    Field::optional("actor", Shape::Pattern, "The request on whose behalf it was done."),
    Field::optional("at", Shape::Pattern, "When, in milliseconds since the run began."),
];

/// The steps that `given` may hold besides the subject's fixtures, in the order they are taken.
pub const GIVEN_KEYS: &[&str] = &["settings", "env", "programs", "scripts", "files"];
