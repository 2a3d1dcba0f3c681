//! What the TUI does with each key. No I/O.

use std::collections::VecDeque;

use super::dialog::{Choice, Dialog};
use crate::codex::script::{Generation, Quirks};
use crate::keys::Key;

/// More plain characters than this in one read look like a paste, and so does an Enter among them.
const PASTE_BURST: usize = 16;
pub(super) const STATUS_TABS: usize = 3;
/// The real Codex's other commands.
const COMMANDS_LACKING: &str = "/agent /apps /clear /copy /diff /experimental /fast /feedback /fork /goal /hooks /init \
    /logout /mcp /mention /model /permissions /personality /plan /plugins /ps /rename /resume /review /skills /stop";

/// One item of the conversation on screen.
pub(super) enum Entry {
    User(String),
    Agent(String),
    /// The box that the inline TUI prints for `/status`, and the thread it names.
    Status(Option<String>),
    /// A notice, or a line that an order asked for.
    Plain(String),
}

/// What the driver must do after a key.
pub(super) enum Effect {
    ShowedThread,
    Submit(String),
    Interrupt,
    Chose(Choice),
    /// Goes back to before the prompt at this place among the thread's.
    Rewind(usize),
    Compact,
    NewThread,
    Lacking(String),
    Quit,
}

/// How far Escape, Escape, Enter has come.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Backtrack {
    #[default]
    Off,
    Primed,
    At(usize),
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
    /// The answer being streamed.
    pub(super) partial: String,
    /// The first is shown, and takes all keys.
    pub(super) dialogs: VecDeque<Dialog>,
    pub(super) backtrack: Backtrack,
    /// How many of the thread's turns began with a prompt.
    pub(super) prompt_count: usize,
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
        if let Some(dialog) = self.dialogs.front_mut() {
            let choice = dialog.key(key)?;
            self.dialogs.pop_front();
            return Some(Effect::Chose(choice));
        }
        if let Some(tab) = self.tab {
            self.tab = match key {
                Key::Right => Some((tab + 1) % STATUS_TABS),
                Key::Left => Some((tab + STATUS_TABS - 1) % STATUS_TABS),
                Key::Escape | Key::Quit => None,
                _ => return None,
            };
            return self.tab_shows_thread().then_some(Effect::ShowedThread);
        }
        let can_go_back = self.prompt_count > 0 && self.input.is_empty() && !self.working;
        self.backtrack = match (std::mem::take(&mut self.backtrack), &key) {
            (Backtrack::Off, Key::Escape) if can_go_back => Backtrack::Primed,
            (Backtrack::Primed, Key::Escape) if can_go_back => Backtrack::At(self.prompt_count - 1),
            (Backtrack::At(at), Key::Left) => Backtrack::At(at.saturating_sub(1)),
            (Backtrack::At(at), Key::Right) if at + 1 < self.prompt_count => Backtrack::At(at + 1),
            (Backtrack::At(at), Key::Right | Key::Up | Key::Down) => Backtrack::At(at),
            (Backtrack::At(at), Key::Enter) => return Some(Effect::Rewind(at)),
            _ => Backtrack::Off,
        };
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
            Key::Quit if self.input.is_empty() && self.working => return Some(Effect::Interrupt),
            Key::Quit if self.input.is_empty() => return Some(Effect::Quit),
            Key::Quit => self.input.clear(),
            Key::Tab | Key::Escape | Key::Up | Key::Down | Key::Left | Key::Right => {}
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
            ("/quit" | "/exit", _) => Some(Effect::Quit),
            ("/compact", _) => Some(Effect::Compact),
            ("/new", _) => Some(Effect::NewThread),
            (name, _) if COMMANDS_LACKING.split(' ').any(|known| known == name) => {
                Some(Effect::Lacking(text))
            }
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
