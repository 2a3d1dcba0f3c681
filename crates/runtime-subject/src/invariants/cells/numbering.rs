//! The ids that the caller's cells get.

use super::at_most_once::ID;
use super::caller::Cell;
use super::wire::{Operation, is_our_server};
use crate::invariants::view::{CELLS, Call, Harm, View, text};

pub(super) fn judge(view: &View, cell: &Cell, cells: &[Cell], operations: &[Operation]) {
    let call = cell.execute;
    let is_ours = view.life_of(cell.start.server, cell.start.at).is_some_and(|it| is_our_server(it.label));
    let Some(id) = cell.id.parse::<u64>().ok().filter(|_| is_ours) else { return };
    let is_forged = || view.has_harm(&[Harm::Forgery], CELLS, "", 0, cell.started);
    let mut executes = view.calls.iter().filter(|it| it.method == call.method && it.session == call.session);

    let runtimes = view.lives.iter().filter(|life| life.label.runs("runtime") && life.began < call.asked);
    let stored = Vec::from_iter(runtimes.flat_map(|life| view.stored(life, "store/cells/")));
    let is_sessions = |at: usize| executes.clone().any(|it| view.events[at].actor.as_deref() == Some(it.id));
    let reserved = stored.iter().rfind(|it| it.at < cell.start.at && is_sessions(it.at));
    let reserved = reserved.and_then(|it| it.record().as_u64()).unwrap_or(0);
    view.judge(ID, cell.started, id <= reserved, is_forged, || {
        format!("{call} got the id {id}, and a new runtime would go on from {reserved}")
    });

    let earlier = cells.iter().filter(|it| it.execute.session == call.session && it.started < cell.started);
    let previous = earlier.max_by_key(|it| it.started).filter(|it| it.execute.runtime == call.runtime);
    let (least, most) = match previous {
        None if executes.any(|it| it.asked < call.asked && it.runtime != call.runtime) => return,
        None => (1, 1),
        Some(previous) => {
            let next = previous.id.parse::<u64>().map_or(id, |it| it + 1);
            let is_there =
                |it: &Operation| it.server == previous.start.server && it.session == previous.start.session;
            let is_done = |it: &Operation| {
                let is_told = |call: &Call| {
                    call.method == "cell-shutdown"
                        && call.session == cell.execute.session
                        && call.is_ok()
                        && call.spans(it.at)
                };
                it.method == "session/shutdown"
                    && is_there(it)
                    && it.answered < cell.start.at
                    && view.calls.iter().any(is_told)
                    && !view.is_troubled(CELLS, "", it.at, view.settled(it.answered))
            };
            if is_there(cell.start) {
                (next, next)
            } else if operations.iter().any(is_done) {
                (1, 1)
            } else {
                // The id of a cell that never gave a response may be used again.
                (1, next)
            }
        }
    };
    let is_counted =
        (least..=most).contains(&id) && text(cell.start.cell).parse().is_ok_and(|it: u64| it <= id);
    // While the runtime's output is held, an earlier cell's notice may be taken for this one's.
    let is_delayed = || {
        view.troubles(CELLS, "", cell.start.at, cell.started)
            .any(|it| it.harm == Harm::Wait && it.operation == "pipe-write")
    };
    view.judge(
        ID,
        cell.started,
        is_counted,
        || is_forged() || is_delayed(),
        || format!("{call} got the id {id}, where its session's count gives {most}"),
    );
}
