//! The rules for the proxy and its interrupt queue.

mod aborts;
mod answers;
mod delivery;
mod reader;
mod replays;
mod timing;

use super::view::View;
use sessim_harness::Invariant;

/// With the thread that the event concerns, and what it means there.
type Judging<'a> = super::judging::Judging<'a, Option<(String, reader::QueueEvent<'a>)>>;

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
    let (mut delivery, mut aborts, mut replays, mut timing): (
        delivery::Delivery,
        aborts::Aborts,
        replays::Replays,
        timing::Timing,
    ) = Default::default();
    for (at, event) in view.story() {
        let seen = reader.read(view, at, event);
        let cx = &Judging::new(view, &seen, at);
        cx.conclude(delivery.check(cx, event));
        cx.conclude(aborts.check(cx, event));
        cx.conclude(replays.check(cx, event));
        cx.conclude(timing.check(cx, event));
    }
    answers::judge(view);
}
