//! `codex` and `codex resume THREAD`: the terminal interface, in both of its generations.
//!
//! # Fault contract
//! Left alone it is correct, with the real one's awkward habits: a thread has no rollout until its
//! first turn, a doubled `/status` is a prompt, Escape interrupts a turn, and an Enter that arrives
//! in one burst with typed text is a line break. It never shows the id of a thread it is not on,
//! except through the `print` order. The model's turns come from [`crate::turn`].
//!
//! | Key of the script's `tui`, or of the order `set` | Effect |
//! |---|---|
//! | `generation: inline` or `full-screen` | Draws as 0.146 (the default) or as 0.177. |
//! | `loads-for: 40s` | Is not ready until then. |
//! | `hides-thread: true` | `/status` leaves the thread id out. |
//! | `swallows-enters: 1` | The command popup takes that many presses of Enter. |
//! | `slow-escape: 400ms` | Escape takes that much longer, as it can when 0.177 closes its status tabs. |
//! | `keeps-last: 182` | Loses all but the last characters of a paste. |
//!
//! | Order | Effect |
//! |---|---|
//! | `switch: THREAD` | Moves to another thread, as `/new` and `/resume` do. |
//! | `backtrack: true` | Goes on with the thread in a new rollout, `…-THREAD_ID.jsonl`, as Escape, Escape, Enter does. |
//! | `print: TEXT` | Adds a line to the conversation. |
//! | `tab: 0` or `null` | Shows that status tab, or closes the tabs, as 0.177 can by itself while it starts. |
//! | `exit: CODE` | Exits at once. |

mod draw;
mod keys;
pub(crate) mod record;
mod state;

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use sessim_world::{Cue, Either, World};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use self::draw::Painter;
use self::keys::Decoder;
use self::record::Rollout;
pub(super) use self::state::Quirks;
use self::state::{Effect, Entry, STATUS_TABS, Tui};
use super::app_server::Script;
use crate::flags::Flags;
use crate::inputs::when;
use crate::model::{Api, Ask, Message, Model, Output, Reply};

/// The notes that the TUI puts in the trace: name, meaning and the form of the fields.
pub const NOTES: &[(&str, &str, &str)] = &[
    ("tui.started", "The Codex TUI opened a thread.", "{ thread: text, model: text, effort: text }"),
    ("tui.status", "The Codex TUI showed its thread id.", "{ thread: text }"),
    ("tui.turn", "The Codex TUI took a prompt.", "{ thread: text, text: text }"),
    ("tui.interrupted", "Escape ended the Codex TUI's turn.", "{ thread: text }"),
];

/// How long a lone escape byte waits for the rest of a sequence.
const ESCAPE_DELAY: Duration = Duration::from_millis(25);

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum TuiOrder {
    /// Replaces the quirks, but for the generation.
    Set(Quirks),
    Switch(String),
    Backtrack(bool),
    Print(String),
    Tab(Option<usize>),
    Exit(i32),
}

struct Driver {
    world: World,
    tui: Tui,
    model: Model,
    rollout: Rollout,
    /// The reply under way and its text so far.
    turn: Option<(Reply, String)>,
    prompts: VecDeque<String>,
}

pub(super) async fn run(world: &World, flags: Flags) -> io::Result<i32> {
    let (script, _) = crate::script::load::<Script>(world, "codex", |script| &mut script.model)
        .await
        .map_err(io::Error::other)?;
    let rollout = match flags.operands.get(1) {
        None if flags.has("--last") => return Err(io::Error::other("this stand-in resumes by id only")),
        Some(thread) => Rollout::existing(world, thread).await?,
        None => Rollout::new(world, &super::install::home(world), &world.uuid()),
    };
    let tui = Tui {
        thread: rollout.thread.clone(),
        model: flags.value("-m --model").unwrap_or("gpt-fake").to_owned(),
        effort: flags
            .values("-c --config")
            .filter_map(|setting| setting.strip_prefix("model_reasoning_effort="))
            .last()
            .map(Into::into),
        directory: world.current_dir().to_string_lossy().into_owned(),
        loading: !script.tui.loads_for.0.is_zero(),
        quirks: script.tui,
        ..Tui::default()
    };
    world.note("tui.started", json!({ "thread": tui.thread, "model": tui.model, "effort": tui.effort }));
    let model = Model::new(world, Api::Responses, script.model);
    Driver { world: world.clone(), tui, model, rollout, turn: None, prompts: VecDeque::new() }.serve().await
}

impl Driver {
    async fn serve(mut self) -> io::Result<i32> {
        let world = self.world.clone();
        let (mut keyboard, mut terminal) = (world.stdin(), world.stdout());
        let (mut decoder, mut painter) = (Decoder::default(), Painter::default());
        let (generation, started) = (self.tui.quirks.generation, world.now());
        let mut buffer = vec![0; 4096];
        let mut escape_at = None;
        terminal.write_all(Painter::start(generation).as_bytes()).await?;
        loop {
            terminal.write_all(painter.paint(&self.tui).as_bytes()).await?;
            let loaded_at = started + self.tui.quirks.loads_for.0;
            let timer = escape_at.into_iter().chain(self.tui.loading.then_some(loaded_at)).min();
            let from_user = world.select(keyboard.read(&mut buffer), world.next_cue());
            let from_model = when(self.turn.as_mut().map(|(reply, _)| reply.next()));
            let timer = when(timer.map(|at| world.sleep_until(at)));
            let keys = match world.select(from_user, world.select(from_model, timer)).await {
                Either::Left(Either::Left(Ok(0) | Err(_))) => return Ok(0),
                Either::Left(Either::Left(Ok(size))) => {
                    let keys = decoder.push(&buffer[..size]);
                    escape_at = decoder
                        .undecided()
                        .then(|| world.now() + ESCAPE_DELAY + self.tui.quirks.slow_escape.0);
                    keys
                }
                Either::Right(Either::Right(())) => {
                    self.tui.loading &= world.now() < loaded_at;
                    escape_at
                        .take_if(|at| *at <= world.now())
                        .map(|_| decoder.give_up())
                        .into_iter()
                        .collect()
                }
                Either::Right(Either::Left(output)) => {
                    self.hear(output).await?;
                    Vec::new()
                }
                Either::Left(Either::Right(cue)) => match self.obey(cue) {
                    Some(code) => return Ok(code),
                    None => Vec::new(),
                },
            };
            for effect in self.tui.keys(keys) {
                match effect {
                    Effect::ShowedThread => world.note("tui.status", json!({ "thread": self.tui.thread })),
                    Effect::Submit(text) => {
                        world.note("tui.turn", json!({ "thread": self.tui.thread, "text": text }));
                        self.rollout.message(&Message::User(text.clone())).await?;
                        self.prompts.push_back(text);
                    }
                    Effect::Interrupt => {
                        world.note("tui.interrupted", json!({ "thread": self.tui.thread }));
                        self.end_turn("turn_aborted").await?;
                    }
                    Effect::Quit => {
                        return terminal.write_all(Painter::finish(generation).as_bytes()).await.map(|()| 0);
                    }
                }
            }
            if self.turn.is_none()
                && let Some(text) = self.prompts.pop_front()
            {
                let ask = Ask::new(vec![Message::User(text)].into(), Vec::new());
                (self.turn, self.tui.working) = (Some((self.model.ask(ask), String::new())), true);
            }
        }
    }

    async fn hear(&mut self, output: Output) -> io::Result<()> {
        match (output, &mut self.turn) {
            (Output::Text(delta), Some((_, text))) => text.push_str(&delta),
            (Output::Done(_) | Output::Failed(_), _) => self.end_turn("task_complete").await?,
            _ => {}
        }
        Ok(())
    }

    async fn end_turn(&mut self, ending: &str) -> io::Result<()> {
        self.tui.working = false;
        if let Some((_, text)) = self.turn.take().filter(|(_, text)| !text.is_empty()) {
            self.rollout.message(&Message::Assistant(text.clone())).await?;
            self.tui.entries.push(Entry::Agent(text));
        }
        self.rollout.end_turn(ending).await
    }

    /// Gives the exit code, if the order is to exit.
    fn obey(&mut self, cue: Cue) -> Option<i32> {
        if let Some(answer) = self.model.cue(&cue.data) {
            cue.answer(answer);
            return None;
        }
        match TuiOrder::deserialize(&cue.data) {
            Ok(TuiOrder::Set(quirks)) => {
                self.tui.quirks = Quirks { generation: self.tui.quirks.generation, ..quirks }
            }
            Ok(TuiOrder::Switch(thread)) => {
                self.rollout = Rollout::new(&self.world, &super::install::home(&self.world), &thread);
                self.tui.thread = thread;
            }
            Ok(TuiOrder::Backtrack(false)) => {}
            Ok(TuiOrder::Backtrack(true)) => self.rollout.backtrack(),
            Ok(TuiOrder::Print(text)) => self.tui.entries.push(Entry::Plain(text)),
            Ok(TuiOrder::Tab(tab)) => self.tui.tab = tab.map(|tab| tab % STATUS_TABS),
            Ok(TuiOrder::Exit(code)) => return Some(code),
            Err(error) => cue.answer(Err::<Value, _>(format!("codex: {error}"))),
        }
        if self.tui.tab_shows_thread() {
            self.world.note("tui.status", json!({ "thread": self.tui.thread }));
        }
        None
    }
}
