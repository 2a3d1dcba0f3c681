//! A stand-in for OpenCode 1.19: `serve` (HTTP and server-sent events), `run` and `--version`.
//!
//! Like the real server, it queues a prompt that comes during a run, answers only the newest at the
//! next step, forgets the queue on an abort, reports idle twice after an abort or an error, and
//! replays no event. It runs no tool. Its history is a journal beside the path of the real database.
//!
//! `server` and `agent` are one state machine.
//!
//! # Fault contract
//!
//! Without a script or an order it does nothing that the real server does not. On top of that:
//!
//! - the model may be slow, stall or fail, as its script says;
//! - a run may begin after a `lag`, `pause` between steps, and on failure report another `ending`
//!   than the real `[error, idle, update, idle]`;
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
//! `{ type, properties }` or one of `busy`, `idle`, `deleted`, `{ retry: TEXT }`, `{ error: NAME }`,
//! `{ assistant: { id, parent, error, finish } }`, `{ user: ID }`, `{ step-finish: ID }`,
//! `{ text: { message, text } }`, `{ tool: ID }`, `{ permission: ID }` and
//! `{ child: ID }`. `session: ID` beside it picks the session; the default is the newest with no parent.

mod agent;
mod driver;
mod journal;
mod orders;
mod routes;
mod run;
mod script;
mod serve;
mod server;
mod session;
mod store;

use crate::declared::Declared;
use sessim_wire::form::Form;
use sessim_world::World;

use crate::exit::print;
use crate::flags::{Flags, Grammar};
use script::Script;
use server::VERSION;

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

const GRAMMAR: Grammar = Grammar {
    valued: "--format -m --model --agent -s --session --title --dir -f --file --variant --hostname --port --log-level",
    listed: "",
};

pub(crate) fn declared() -> Declared {
    let orders = Form::of::<orders::OpenCodeOrder>().with("emit", Form::list(orders::EVENT));
    let orders =
        orders.with("call", Form::words(routes::CALL_NAMES.iter().copied())).with("times", "number|always");
    let declared = Declared::playing::<Script>(orders);
    let events = Form::list(Form::of::<script::TimedEvent>().with("event", orders::EVENT));
    Declared { script: declared.script.map(|script| script.with("events", events)), ..declared }
}

/// The `opencode` program.
pub async fn main(world: World) -> i32 {
    let outcome = match crate::script::load::<Script>(&world, "opencode", |script| &mut script.model).await {
        Ok((script, args)) => dispatch(&world, script, &args).await,
        Err(error) => Err(error),
    };
    crate::exit::status(&world, "Error: ", outcome).await
}

async fn dispatch(world: &World, script: Script, args: &[String]) -> Result<i32, String> {
    let flags = Flags::parse(args, &GRAMMAR)?;
    match args.first().map(String::as_str) {
        Some("--version" | "-v") => print(world, VERSION).await.map(|()| 0),
        Some("run") => run::main(world, script, &flags).await,
        Some(command) if command != "serve" && !command.starts_with('-') => {
            Err(format!("this stand-in has `serve`, `run` and `--version`, not `{command}`"))
        }
        _ => serve::main(world, script, &flags).await,
    }
}
