//! The rules for cells.

mod at_most_once;
mod callbacks;
mod caller;
mod closed;
mod course;
mod lifetime;
mod model;
mod numbering;
mod output;
mod promptness;
mod script;
mod wire;

pub(crate) use caller::execute_frame;
pub(crate) use script::{EXERCISES, EXITS, GLUTTON, TIMED_EXERCISES, TORRENT};

use super::judging::{Follower, follow};
use super::view::View;
use sessim_harness::Invariant;
use sessim_world::trace::Label;

/// With the server whose frame the event is, and what that says.
type Seen<'a> = Option<(&'a Label, wire::Message<'a>)>;
type Judging<'a> = super::judging::Judging<'a, Seen<'a>>;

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
    follow(
        view,
        None,
        |seen, at, event| *seen = wire.read(at, event),
        &mut [
            &mut output::CellOutput::default(),
            &mut closed::CellsClosed::default(),
            &mut at_most_once::AtMostOnce::default(),
            &mut model::CellModel::default(),
        ],
    );
    promptness::judge(view, &wire.operations);
    caller::judge(view, &wire.operations);
}
