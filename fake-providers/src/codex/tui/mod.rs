//! `codex` and `codex resume THREAD`: the terminal interface, in both of its generations.
//!
//! # Fault contract
//! Left alone it is correct, with the real one's awkward habits: a thread has no rollout until its
//! first turn, a doubled `/status` is a prompt, Escape interrupts a turn, a dialog swallows a paste, and an Enter
//! that arrives in one burst with typed text is a line break. It never shows the id of a thread it is not on,
//! except through the `print` order. docs/fakes/codex.md lists the script's keys and the orders.

mod conversation;
mod dialog;
mod draw;
mod state;

use std::io;

use serde::Deserialize;
use serde_json::{Value, json};
use sessim_world::{Cue, Either, World};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use self::conversation::Conversation;
use self::draw::Painter;
use self::state::{Effect, Entry, STATUS_TABS};
use super::config::Config;
use super::engine::Input;
use super::script::{Quirks, Script};
use crate::exit::complain;
use crate::flags::Flags;
use crate::inputs::when;
use crate::keys::{Decoder, ESCAPE_DELAY};
use crate::terminal::{RawMode, is_terminal};
use crate::unimplemented;

/// The notes that the TUI puts in the trace: name, meaning and the form of the fields.
pub const NOTES: &[(&str, &str, &str)] = &[
    ("tui.started", "The Codex TUI opened a thread.", "{ thread: text, model: text, effort: text }"),
    ("tui.status", "The Codex TUI showed its thread id.", "{ thread: text }"),
    ("tui.turn", "The Codex TUI took a prompt.", "{ thread: text, text: text }"),
    ("tui.interrupted", "Escape ended the Codex TUI's turn.", "{ thread: text }"),
];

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

pub(super) async fn run(world: &World, flags: &Flags, script: Script, config: Config) -> io::Result<i32> {
    if is_terminal(world) == Some(false) {
        return Err(io::Error::other("stdin is not a terminal"));
    }
    let mut operands = flags.operands.iter().map(String::as_str);
    let is_by_id = !flags.command.is_empty() && !flags.has("--last");
    let (named, prompt) = (if is_by_id { operands.next() } else { None }, operands.next());
    if is_by_id && named.is_none() {
        return Ok(unimplemented::refuse(world, "Codex's picker of sessions").await);
    }
    let mut conversation = Conversation::new(world, flags, script, config).await;
    if !conversation.open_first(flags, named).await? {
        // The terminal may be raw, so the line needs its own carriage return.
        return Ok(complain(
            world,
            &format!("ERROR: No saved session found with ID {}\r", named.unwrap_or_default()),
            1,
        )
        .await);
    }
    let tui = &conversation.tui;
    world.note("tui.started", json!({ "thread": tui.thread, "model": tui.model, "effort": tui.effort }));
    let (generation, mut terminal) = (tui.quirks.generation, world.stdout());
    let _raw = RawMode::enter(world);
    terminal.write_all(Painter::start(generation).as_bytes()).await?;
    serve(world, conversation, prompt).await
}

async fn serve(
    world: &World,
    mut conversation: Conversation,
    mut first_prompt: Option<&str>,
) -> io::Result<i32> {
    let (mut keyboard, mut terminal) = (world.stdin(), world.stdout());
    let (mut decoder, mut painter, started) = (Decoder::default(), Painter::default(), world.now());
    let mut buffer = vec![0; 4096];
    let mut escape_at = None;
    loop {
        let tui = &mut conversation.tui;
        if let Some(text) = first_prompt.take_if(|_| tui.dialogs.is_empty() && !tui.loading) {
            tui.entries.push(Entry::User(text.to_owned()));
            conversation.perform(Effect::Submit(text.to_owned())).await?;
        }
        conversation.catch_up().await?;
        let Conversation { tui, engine, .. } = &mut conversation;
        terminal.write_all(painter.paint(tui).as_bytes()).await?;
        let loaded_at = started + tui.quirks.loads_for.0;
        let timer = escape_at.into_iter().chain(tui.loading.then_some(loaded_at)).min();
        let from_user = world.select(keyboard.read(&mut buffer), world.next_cue());
        let timer = when(timer.map(|at| world.sleep_until(at)));
        let next = world.select(from_user, world.select(engine.inputs.recv(), timer)).await;
        engine.look_at_clock();
        let mut keys = Vec::new();
        match next {
            Either::Left(Either::Left(Ok(0) | Err(_))) => return Ok(0),
            Either::Left(Either::Left(Ok(size))) => {
                keys = decoder.push(&buffer[..size]);
                escape_at =
                    decoder.undecided().then(|| world.now() + ESCAPE_DELAY + tui.quirks.slow_escape.0);
            }
            Either::Right(Either::Right(())) => {
                tui.loading &= world.now() < loaded_at;
                keys.extend(escape_at.take_if(|at| *at <= world.now()).map(|_| decoder.give_up()));
            }
            Either::Right(Either::Left(Some(Input::News(news)))) => engine.hear(news),
            Either::Right(Either::Left(_)) => {}
            Either::Left(Either::Right(cue)) => {
                if let Some(code) = obey(world, &mut conversation, cue).await? {
                    return Ok(code);
                }
            }
        }
        for effect in conversation.tui.keys(keys) {
            if matches!(effect, Effect::Rewind(_) | Effect::NewThread) {
                painter = Painter::default();
                terminal.write_all(b"\x1b[2J\x1b[H").await?;
            }
            if let Some(farewell) = conversation.perform(effect).await? {
                let last = format!("{}{farewell}", Painter::finish(conversation.tui.quirks.generation));
                return terminal.write_all(last.as_bytes()).await.map(|()| 0);
            }
        }
    }
}

/// Gives the exit code, if the order is to exit.
async fn obey(world: &World, conversation: &mut Conversation, cue: Cue) -> io::Result<Option<i32>> {
    if let Some(answer) = conversation.engine.model.cue(&cue.data) {
        cue.answer(answer);
        return Ok(None);
    }
    let tui = &mut conversation.tui;
    match TuiOrder::deserialize(&cue.data) {
        Ok(TuiOrder::Set(quirks)) => tui.quirks = Quirks { generation: tui.quirks.generation, ..quirks },
        Ok(TuiOrder::Switch(thread)) => conversation.switch(&thread).await?,
        Ok(TuiOrder::Backtrack(false)) => {}
        Ok(TuiOrder::Backtrack(true)) => conversation.change_rollout(),
        Ok(TuiOrder::Print(text)) => tui.entries.push(Entry::Plain(text)),
        Ok(TuiOrder::Tab(tab)) => tui.tab = tab.map(|tab| tab % STATUS_TABS),
        Ok(TuiOrder::Exit(code)) => return Ok(Some(code)),
        Err(error) => cue.answer(Err::<Value, _>(format!("codex: {error}"))),
    }
    if conversation.tui.tab_shows_thread() {
        world.note("tui.status", json!({ "thread": conversation.tui.thread }));
    }
    Ok(None)
}
