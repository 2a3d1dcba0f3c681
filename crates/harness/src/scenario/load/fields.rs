//! How the keys of a step are described. Checking, the JSON Schema and the reference all read this.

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
