//! Joins the terminal interface to a real terminal.

use std::cell::RefCell;
use std::io::IsTerminal;
use std::rc::Rc;

use sessim_world::World;
use tokio::io::AsyncReadExt;

use super::catalog::model_title;
use super::output::Effect;
use super::screen::{Deed, Screen};
use super::session::Session;
use crate::flags::Flags;
use crate::keys::{Decoder, ESCAPE_DELAY};

pub(super) fn is_typed_in(world: &World) -> bool {
    crate::terminal::is_terminal(world) == Some(true)
}

pub(super) fn is_wanted(world: &World, flags: &Flags) -> bool {
    is_typed_in(world)
        && std::io::stdout().is_terminal()
        && !flags.has("--print --input-format --output-format")
}

/// Starts to read keys. A prompt among the arguments is sent at once.
pub(super) fn open(session: &Rc<Session>) -> Rc<RefCell<Screen>> {
    let header = format!(
        "Claude Code v{}\n{}\n{}",
        session.launch.version,
        model_title(&session.model_id()),
        session.world.current_dir().display()
    );
    let screen = Rc::new(RefCell::new(Screen::new(header, &session.history.borrow())));
    let first = session.launch.flags.operands.first().and_then(|prompt| screen.borrow_mut().submit(prompt));
    carry_out(session, Vec::from_iter(first));
    session.world.spawn(read_keys(session.clone(), screen.clone()));
    screen
}

async fn read_keys(session: Rc<Session>, screen: Rc<RefCell<Screen>>) {
    let (mut keyboard, mut decoder, mut buffer) = (session.world.stdin(), Decoder::default(), vec![0; 4096]);
    loop {
        let read = match decoder.undecided() {
            true => session.world.timeout(ESCAPE_DELAY, keyboard.read(&mut buffer)).await.ok(),
            false => Some(keyboard.read(&mut buffer).await),
        };
        let keys = match read {
            None => vec![decoder.give_up()],
            Some(Ok(size @ 1..)) => decoder.push(&buffer[..size]),
            Some(_) => return session.shut_down(),
        };
        carry_out(&session, keys.into_iter().filter_map(|key| screen.borrow_mut().press(key)).collect());
    }
}

fn carry_out(session: &Rc<Session>, deeds: Vec<Deed>) {
    session.effect(Effect::Paint);
    for deed in deeds {
        match deed {
            Deed::Send(message) => session.receive(message).expect("the screen's messages are well formed"),
            Deed::Quit => session.shut_down(),
        }
    }
}
