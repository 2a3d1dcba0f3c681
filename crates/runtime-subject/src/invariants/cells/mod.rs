//! The rules for cells.

mod at_most_once;
mod caller;
mod closed;
mod model;
mod output;
mod promptness;
mod script;
mod wire;

use super::view::View;
use sessim_harness::Invariant;
use sessim_world::trace::Label;

/// With the server whose frame the event is, and what that says.
type Judging<'a> = super::judging::Judging<'a, Option<(&'a Label, wire::Message<'a>)>>;

pub(crate) fn all() -> [Invariant; 6] {
    [
        output::invariant(),
        closed::invariant(),
        at_most_once::invariant(),
        model::invariant(),
        promptness::invariant(),
        caller::invariant(),
    ]
}

pub(super) fn audit<'a>(view: &'a View<'a>) {
    if !view.has("cell-host") && !view.calls.iter().any(|call| call.method.starts_with("cell-")) {
        return;
    }
    let mut wire = wire::Wire::default();
    let (mut output, mut closed, mut at_most_once, mut model): (
        output::CellOutput,
        closed::CellsClosed,
        at_most_once::AtMostOnce,
        model::CellModel,
    ) = Default::default();
    for (at, event) in view.story() {
        let seen = wire.read(at, event);
        let cx = &Judging::new(view, &seen, at);
        cx.conclude(output.check(cx, event));
        cx.conclude(closed.check(cx, event));
        cx.conclude(at_most_once.check(cx, event));
        cx.conclude(model.check(cx, event));
    }
    promptness::judge(view, &wire.operations);
    caller::judge(view, &wire.operations);
}
