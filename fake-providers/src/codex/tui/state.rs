//! What the TUI does with each key. No I/O.

use super::keys::Key;
use crate::turn::Span;
use serde::Deserialize;

/// More plain characters than this in one read look like a paste, and so does an Enter among them.
const PASTE_BURST: usize = 16;
pub(super) const STATUS_TABS: usize = 3;

/// One item of the conversation on screen.
pub(super) enum Entry {
    User(String),
    Agent(String),
    /// The box that the inline TUI prints for `/status`, and the thread it names.
    Status(Option<String>),
    /// A line that an order asked for.
    Plain(String),
}

/// What the driver must do after a key.
#[derive(Debug, PartialEq)]
pub(super) enum Effect {
    ShowedThread,
    Submit(String),
    Interrupt,
    Quit,
}

#[derive(Default)]
pub(super) struct Tui {
    pub(super) quirks: Quirks,
    pub(super) thread: String,
    pub(super) model: String,
    pub(super) effort: Option<String>,
    pub(super) directory: String,
    pub(super) loading: bool,
    pub(super) working: bool,
    pub(super) input: String,
    pub(super) entries: Vec<Entry>,
    /// The open tab of the full-screen `/status`.
    pub(super) tab: Option<usize>,
}

impl Tui {
    /// Handles the keys of one read.
    pub(super) fn keys(&mut self, keys: Vec<Key>) -> Vec<Effect> {
        let burst = keys.iter().filter(|key| matches!(key, Key::Char(_))).count() > PASTE_BURST;
        let as_typed = |key| if burst && key == Key::Enter { Key::Char('\n') } else { key };
        keys.into_iter().filter_map(|key| self.key(as_typed(key))).collect()
    }

    /// The thread id that `/status` would show.
    pub(super) fn shown_thread(&self) -> Option<String> {
        (!self.quirks.hides_thread).then(|| self.thread.clone())
    }

    pub(super) fn tab_shows_thread(&self) -> bool {
        self.tab == Some(STATUS_TABS - 1) && !self.quirks.hides_thread
    }

    fn key(&mut self, key: Key) -> Option<Effect> {
        if let Some(tab) = self.tab {
            self.tab = match key {
                Key::Right => Some((tab + 1) % STATUS_TABS),
                Key::Left => Some((tab + STATUS_TABS - 1) % STATUS_TABS),
                Key::Escape | Key::Quit => None,
                _ => return None,
            };
            return self.tab_shows_thread().then_some(Effect::ShowedThread);
        }
        match key {
            Key::Char(char) => self.input.push(char),
            Key::Paste(text) => {
                let lost = self.quirks.keeps_last.map_or(0, |kept| text.chars().count().saturating_sub(kept));
                self.input.extend(text.chars().skip(lost).map(|char| if char == '\r' { '\n' } else { char }));
            }
            Key::Backspace => drop(self.input.pop()),
            Key::ClearLine => self.input.clear(),
            Key::Tab if self.input.starts_with('/') && "/status".starts_with(&self.input) => {
                self.input = "/status ".into()
            }
            Key::Enter => return self.enter(),
            Key::Escape if self.working => return Some(Effect::Interrupt),
            Key::Quit if self.input.is_empty() => return Some(Effect::Quit),
            Key::Quit => self.input.clear(),
            Key::Tab | Key::Escape | Key::Left | Key::Right => {}
        }
        None
    }

    fn enter(&mut self) -> Option<Effect> {
        if self.loading || self.input.trim().is_empty() {
            return None;
        }
        if self.quirks.swallows_enters > 0 {
            self.quirks.swallows_enters -= 1;
            return None;
        }
        let text = std::mem::take(&mut self.input).trim().to_owned();
        match (text.as_str(), self.quirks.generation) {
            ("/quit", _) => Some(Effect::Quit),
            ("/status", Generation::FullScreen) => {
                self.tab = Some(0);
                None
            }
            ("/status", Generation::Inline) => {
                self.entries.push(Entry::Status(self.shown_thread()));
                (!self.quirks.hides_thread).then_some(Effect::ShowedThread)
            }
            _ => {
                self.entries.push(Entry::User(text.clone()));
                Some(Effect::Submit(text))
            }
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Quirks {
    pub generation: Generation,
    pub loads_for: Span,
    pub hides_thread: bool,
    pub swallows_enters: usize,
    pub slow_escape: Span,
    pub keeps_last: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Generation {
    #[default]
    Inline,
    FullScreen,
}
