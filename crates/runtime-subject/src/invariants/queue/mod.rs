//! The rules for the proxy and its interrupt queue.

mod aborts;
mod answers;
mod delivery;
mod reader;
mod replays;
mod timing;

use super::judging::{Follower, follow};
use super::view::View;
use sessim_harness::Invariant;

/// With the thread that the event concerns, and what it means there.
type Seen<'a> = Option<(String, reader::QueueEvent<'a>)>;
type Judging<'a> = super::judging::Judging<'a, Seen<'a>>;

pub(crate) fn all() -> [Invariant; 5] {
    [
        delivery::invariant(),
        aborts::invariant(),
        replays::invariant(),
        timing::invariant(),
        answers::invariant(),
    ]
}

pub(super) fn audit<'a>(view: &'a View<'a>) {
    if !view.has("opencode") {
        return;
    }
    let mut reader = reader::TraceReader::default();
    follow(
        view,
        None,
        |seen, at, event| *seen = reader.read(view, at, event),
        &mut [
            &mut delivery::Delivery::default(),
            &mut aborts::Aborts::default(),
            &mut replays::Replays::default(),
            &mut timing::Timing::default(),
        ],
    );
    answers::judge(view);
}
