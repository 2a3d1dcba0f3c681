//! The fake Codex's own keys in a script. One script serves every mode. docs/fakes/codex.md says what each does.

use serde::Deserialize;

use crate::turn::Span;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Script {
    pub ask: bool,
    pub strict: bool,
    pub verbose: bool,
    pub ignores: Vec<Ending>,
    pub launcher: bool,
    pub tui: Quirks,
    #[serde(skip)]
    pub model: crate::turn::Script,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Ending {
    Term,
    EndOfInput,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Quirks {
    pub generation: Generation,
    pub loads_for: Span,
    pub hides_thread: bool,
    pub swallows_enters: usize,
    pub slow_escape: Span,
    pub keeps_last: Option<usize>,
    pub dialogs: Vec<Greeting>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Generation {
    #[default]
    Inline,
    FullScreen,
}

/// A dialog that comes before the first prompt.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Greeting {
    Update,
    Login,
    Trust,
}
