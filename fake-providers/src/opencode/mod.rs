//! Stand-ins for OpenCode 1.19 and OpenCode 2.2: `serve` (HTTP and server-sent events) and `run`.
//!
//! Each version is a state machine without I/O, in `v1` and `v2`. They share the driver, the HTTP service, the
//! settings and the rules for permissions. Both read and write the files that the model names, and run no command.
//! The history is a journal beside the path of the real database.
//!
//! # Fault contract
//!
//! Without a script or an order it does nothing that the real server does not. On top of that:
//!
//! - the model may be slow, stall or fail, as its script says;
//! - a run may begin after a `lag`, `pause` between steps, and on failure report another `ending`
//!   than the real `[error, idle, update, idle]` (version 1);
//! - an abort may take time to `unwind`, so that its events come before its answer;
//! - with `manual: true` it stores prompts but never runs, and emits only what it is told to;
//! - a call may fail, come late, be cut off before or after it takes effect, or have its answer held;
//! - an event stream may end, break or fall silent;
//! - it may be killed. A message that it has announced survives that, and a power loss.
//!
//! # Orders
//!
//! | Order | Effect |
//! |---|---|
//! | `emit: [EVENT…]` | emits these, in order, and applies them to the history |
//! | `stream: close`, `cut` or `silence` | does that to the open event streams, before any `emit` |
//! | `call: NAME`, `do: FAULT`, `times: N` | spoils the next N such calls (1; or `always`) |
//! | `release: true` | sends the held answers |
//! | `heal: true` | also ends the faults on calls |
//!
//! NAME is `prompt`, `abort`, `history`, `status`, `events`, `permissions`, `permit` or `create`.
//! FAULT is `{ status: 500 }`, `{ delay: 1s }`, `hang-up`, `lose-answer` or `hold-answer`. EVENT is
//! `{ type, properties }` or, for version 1, one of `busy`, `idle`, `deleted`, `{ retry: TEXT }`, `{ error: NAME }`,
//! `{ assistant: { id, parent, error, finish } }`, `{ user: ID }`, `{ step-finish: ID }`,
//! `{ text: { message, text } }`, `{ tool: ID }`, `{ permission: ID }` and
//! `{ child: ID }`. `session: ID` beside it picks the session; the default is the newest with no parent.

mod call;
mod driver;
mod journal;
mod machine;
mod orders;
mod providers;
mod rules;
mod screen;
mod script;
mod serve;
mod settings;
mod shape;
mod tools;
mod v1;
mod v2;

use sessim_wire::form::Form;
use sessim_world::World;

use crate::declared::Declared;
use crate::exit::complain;
use crate::flags::{Flags, Style};
use script::Script;

/// The notes that the fake puts in the trace: name, meaning and the form of the fields.
pub const NOTES: &[(&str, &str, &str)] = &[
    (
        "opencode.prompt",
        "A prompt call arrived: session, status, body.",
        "{ session: text, status: number|hung-up|answer-lost, body: { messageID, parts, agent, model, variant, system, tools, noReply, ... } }",
    ),
    (
        "opencode.abort",
        "An abort call arrived: session, status.",
        "{ session: text, status: number|hung-up|answer-lost }",
    ),
    (
        "opencode.answer",
        "The answer to a call was delayed, held or sent: session, call, state.",
        "{ session: text, call: text, state: delayed|held|sent }",
    ),
    (
        "opencode.permit",
        "A permission request got its reply: request, reply.",
        "{ request: text, reply: text }",
    ),
    (
        "opencode.stream",
        "An event stream was opened, or ended by a cue: state.",
        "{ state: open|close|cut|silence }",
    ),
    (
        "opencode.started",
        "A run took up a user message: session, message, and how many parts it holds.",
        "{ session: text, message: text, parts: number }",
    ),
    (
        "opencode.assistant",
        "An assistant message was announced: session, id, parent, error, done.",
        "{ session: text, id: text, parent: text, error, done: flag }",
    ),
    (
        "opencode.step-finish",
        "An assistant message finished a step: session, id.",
        "{ session: text, id: text }",
    ),
    (
        "opencode.status",
        "A session was reported busy, retry or idle: session, status.",
        "{ session: text, status: busy|retry|idle }",
    ),
    ("opencode.deleted", "A session was deleted: session.", "{ session: text }"),
];

pub(crate) fn declared() -> Declared {
    let orders = Form::of::<orders::OpenCodeOrder>().with("emit", Form::list(orders::EVENT));
    let orders =
        orders.with("call", Form::words(orders::CALL_NAMES.iter().copied())).with("times", "number|always");
    let declared = Declared::playing::<Script>(orders);
    let events = Form::list(Form::of::<script::TimedEvent>().with("event", orders::EVENT));
    Declared { script: declared.script.map(|script| script.with("events", events)), ..declared }
}

/// The `opencode` program: OpenCode 1, unless the script says `opencode-version: 2`.
pub async fn main(world: World) -> i32 {
    start(&world, 1).await
}

/// OpenCode 2, unless the script names a version.
pub async fn main2(world: World) -> i32 {
    start(&world, 2).await
}

/// Whether this command line starts the HTTP server, in either version.
#[doc(hidden)]
pub fn is_server(args: &[String]) -> bool {
    [(&v1::COMMAND, Style::Yargs), (&v2::COMMAND, Style::Commander)].into_iter().any(|(command, style)| {
        Flags::read(args, command, style)
            .is_ok_and(|flags| flags.command == ["serve"] && !flags.has("--version"))
    })
}

async fn start(world: &World, usual_version: u8) -> i32 {
    let (script, args) =
        match crate::script::load::<Script>(world, "opencode", |script| &mut script.model).await {
            Ok(loaded) => loaded,
            Err(error) => return complain(world, &format!("Error: {error}"), 1).await,
        };
    let outcome = match script.opencode_version.unwrap_or(usual_version) {
        1 => v1::main(world, script, &args).await,
        2 => v2::main(world, script, &args).await,
        other => Err(format!("`opencode-version` is 1 or 2, not {other}")),
    };
    crate::exit::status(world, screen::ERROR, outcome).await
}
