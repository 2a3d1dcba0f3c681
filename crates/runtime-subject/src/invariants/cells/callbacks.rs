//! A cell's tool calls and notifications, as the caller gets and answers them.

use super::caller::{CALLBACK, CANCELLED, Cell, is_forged};
use super::script::{self, Statement};
use super::wire::{ENVELOPE_SIZE_MAX, Ending, Operation};
use crate::invariants::view::{CELLS, Callback, NEVER, View, items, show, text};
use serde_json::Value;

const DEPTH_MAX: usize = 64;

pub(super) fn of<'a>(view: &'a View<'a>, cell: &Cell) -> Vec<&'a Callback<'a>> {
    let during = &view.callbacks[view.callbacks.partition_point(|it| it.at < cell.started)..];
    let is_own =
        |it: &&Callback| it.params["session"] == cell.execute.session && it.params["cell"] == cell.id;
    during.iter().take_while(|it| it.at < cell.closed).filter(is_own).collect()
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Whether the answer to a tool call makes it fail. `None` if its result may or may not fit in a frame.
pub(super) fn fails(view: &View, cell: &Cell, callback: &Callback) -> Option<bool> {
    let limit = view.lives[cell.execute.runtime].size("cells", "frame_limit", 64 << 20);
    let size = callback.result.to_string().len();
    let fails = !callback.error.is_null() || depth(callback.result) > DEPTH_MAX || size > limit;
    (fails || size + ENVELOPE_SIZE_MAX <= limit).then_some(fails)
}

pub(super) fn judge(view: &View, cell: &Cell, callbacks: &[&Callback], own: &[&Operation]) {
    let statements = script::parse(text(&cell.execute.params["source"]));
    judge_cancels(view, cell, callbacks, statements.as_deref());
    if let Some(statements) =
        statements.filter(|_| own.iter().all(|it| it.refusal.is_none_or(|why| !why.contains("frame"))))
    {
        judge_script(view, cell, callbacks, own, &statements);
    }
}

fn judge_cancels(view: &View, cell: &Cell, callbacks: &[&Callback], statements: Option<&[Statement]>) {
    let (call, runtime) = (cell.execute, &view.lives[cell.execute.runtime]);
    let has_crashed = cell.closed >= runtime.ended.min(runtime.stdin_closed);
    let is_maker =
        |it: &&Statement| matches!(it, Statement::Notify(_) | Statement::TextOfTool | Statement::Call);
    let mut makers = statements.into_iter().flatten().filter(is_maker);
    for callback in callbacks {
        let is_awaited = makers.next().is_some_and(|it| *it != Statement::Call);
        let complaint = match callback.cancelled {
            NEVER if callback.answered > cell.closed && !has_crashed => {
                Some("was left open when the cell closed")
            }
            NEVER => None,
            at if is_awaited && cell.closed > view.settled(at) => {
                Some("was cancelled while the script waited for it")
            }
            _ => None,
        };
        let at = callback.cancelled.min(cell.closed);
        view.judge(
            CANCELLED,
            at,
            complaint.is_none(),
            || view.is_hindered(CELLS, "", at, view.settled(at)),
            || format!("{} of the cell of {call} {}", callback.method, complaint.unwrap_or_default()),
        );
    }
}

fn judge_script(
    view: &View,
    cell: &Cell,
    callbacks: &[&Callback],
    own: &[&Operation],
    statements: &[Statement],
) {
    let call = cell.execute;
    let last = own.iter().find_map(|it| match it.response? {
        (Ending::Result { error }, _) => Some((it.answered, error)),
        _ => None,
    });
    let mut output = own.iter().filter_map(|it| Some((it.answered, it.response?.1))).collect::<Vec<_>>();
    output.sort_by_key(|(at, _)| *at);
    let mut output = output.into_iter().flat_map(|(_, items)| items).map(|item| text(&item["text"]));
    let (mut callbacks, mut tool_calls) =
        (callbacks.iter(), text(&call.params["source"]).lines().filter_map(script::tool_call));
    let at = last.map_or(cell.closed, |(at, _)| at);
    let require = |holds: bool, what: &dyn Fn() -> String| {
        view.judge(
            CALLBACK,
            at,
            holds,
            || is_forged(view, call) || view.is_troubled(CELLS, "", cell.started, at),
            || format!("the script of {call} {}", what()),
        )
    };
    for statement in statements {
        match statement {
            Statement::Notify(said) => {
                let Some(callback) = callbacks.next() else {
                    return require(last.is_none(), &|| {
                        format!("ended, and the caller never got its notification {said:?}")
                    });
                };
                let is_it = callback.method == "cell/notify"
                    && callback.params["text"] == **said
                    && text(&callback.params["call_id"]) == text(&call.params["call_id"]);
                require(is_it && last.is_none_or(|(at, _)| callback.answered < at), &|| {
                    format!(
                        "notified {said:?}, which the caller had not answered when it got {}",
                        show(callback.params)
                    )
                });
            }
            Statement::TextOfTool | Statement::Call => {
                let (Some((name, input)), Some(callback)) = (tool_calls.next(), callbacks.next()) else {
                    return;
                };
                let tool = items(&call.params["tools"]).iter().find(|it| it["name"] == name);
                let (kind, asked) =
                    (tool.and_then(|it| it["kind"].as_str()).unwrap_or("function"), callback.params);
                require(asked["tool"] == name && asked["input"] == input && asked["kind"] == kind, &|| {
                    format!("called {name} with {}, and the caller got {}", show(&input), show(asked))
                });
                if *statement == Statement::Call {
                    continue;
                }
                let (got, fails) = (output.next(), fails(view, cell, callback));
                if fails.unwrap_or(got.is_none()) {
                    let message = callback.error["message"].as_str();
                    let is_thrown =
                        |error: Option<&str>| error.is_some() && (message.is_none() || error == message);
                    return require(got.is_none() && last.is_none_or(|(_, error)| is_thrown(error)), &|| {
                        format!("did not end with the failure of {name}")
                    });
                }
                let shown =
                    callback.result.as_str().map_or_else(|| callback.result.to_string(), str::to_owned);
                require(
                    got.map_or(last.is_none(), |got| callback.answered != NEVER && got == shown),
                    &|| format!("got {got:?} from a tool whose answer was {}", show(callback.result)),
                );
            }
            Statement::Text(_) | Statement::TextOfKey(_) => drop(output.next()),
            _ => {}
        }
    }
}
