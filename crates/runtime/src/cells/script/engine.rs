//! A script's event loop.

use std::rc::Rc;

use rquickjs::context::intrinsic as js;
use rquickjs::{Context, Ctx, Error, Module, Value};

use super::exchange::{Program, Status};
use super::globals::{Globals, coerce};
use super::slices::Slices;

const HEAP_MAX: usize = 64 << 20;
/// The name that stack traces show, as in Codex.
const MODULE_NAME: &str = "exec_main.mjs";

/// `performance` and `WeakRef` are left out: they would show real time and garbage collection.
type BuiltIns =
    (js::Date, js::Eval, js::RegExp, js::Json, js::Proxy, js::MapSet, js::TypedArrays, js::Promise);

/// Runs `program` to its end, pausing through `slices`.
pub(super) fn run(program: Program, slices: &Rc<Slices>) -> Status {
    let context = slices.new_engine().and_then(|engine| {
        engine.set_memory_limit(HEAP_MAX);
        engine.set_max_stack_size(STACK_SIZE / 2);
        Context::custom::<BuiltIns>(&engine)
    });
    let context = match context {
        Ok(context) => context,
        Err(error) => {
            return Status::Finished { error: Some(error.to_string()), writes: Default::default() };
        }
    };
    context.with(|ctx| {
        let globals = Globals::new(slices.clone(), program.values, program.seed);
        let error = slices.stoppable(&ctx, || {
            let outcome = globals
                .install(&ctx, &program.tools)
                .and_then(|()| event_loop(&ctx, program.source, &globals, slices));
            // `exit()` also ends in an exception, which is no error of the script's.
            outcome.err().filter(|_| !slices.stopped()).map(|error| describe(&ctx, error))
        });
        Status::Finished { error, writes: globals.writes() }
    })
}

fn event_loop<'js>(
    ctx: &Ctx<'js>,
    source: String,
    globals: &Globals<'js>,
    slices: &Slices,
) -> rquickjs::Result<()> {
    let completion = Module::evaluate(ctx.clone(), MODULE_NAME, source)?;
    while !slices.stopped() {
        if let Err(failed) = ctx.drain_jobs() {
            return Err(ctx.throw(failed.into_value(ctx)?));
        }
        if let Some(outcome) = completion.result::<()>() {
            return outcome;
        }
        if let Some(event) = slices.pause(Status::Idle) {
            globals.deliver(ctx, event)?;
        }
    }
    Ok(())
}

/// The thrown value as text, with its stack trace if it has one.
fn describe(ctx: &Ctx<'_>, error: Error) -> String {
    if !error.is_exception() {
        return error.to_string();
    }
    let thrown: Value = ctx.catch();
    // QuickJS throws null when it has no memory left for an error object.
    let text = match coerce(&thrown) {
        Ok(_) if thrown.is_null() => return "null (thrown by the script, or out of memory)".into(),
        Ok(text) => text,
        Err(_) => "the script threw a value that cannot be shown".into(),
    };
    match thrown.as_exception().and_then(|exception| exception.stack()) {
        Some(stack) if !stack.is_empty() => format!("{text}\n{}", stack.trim_end()),
        _ => text,
    }
}

/// The engine stops recursion at half of this, which leaves the rest to our own functions.
pub(super) const STACK_SIZE: usize = 1 << 20;
