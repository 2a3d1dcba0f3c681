//! The rules for runs and credentials, and what they share.

mod bridge;
mod causes;
mod disk;
mod edits;
mod files;
mod journey;
mod lending;
mod link;
mod lock;
mod login;
mod logins;
mod modes;
mod never_leaked;
mod newest_wins;
mod only_forward;
mod outcomes;
mod provisioning;
mod records;
mod redaction;
mod runs;
mod teardown;

use super::judging::{Follower, follow};
use super::view::View;
use files::Files;
use sessim_harness::Invariant;
use sessim_world::trace::Event;

type Judging<'a> = super::judging::Judging<'a, Files<'a>>;

pub(crate) fn all() -> [Invariant; 8] {
    [
        only_forward::invariant(),
        never_leaked::invariant(),
        teardown::invariant(),
        newest_wins::invariant(),
        provisioning::invariant(),
        edits::invariant(),
        logins::invariant(),
        outcomes::invariant(),
    ]
}

fn is_runtimes(event: &Event) -> bool {
    event.process.runs("runtime")
}

pub(super) fn audit<'a>(view: &'a View<'a>) {
    let mut never_leaked = never_leaked::NeverLeaked::default();
    if !view.has("sandbox") && view.calls.iter().all(|call| call.method != "run") {
        follow(view, Files::default(), |_, _, _| {}, &mut [&mut never_leaked]);
        return;
    }
    let files = follow(
        view,
        Files::default(),
        Files::follow,
        &mut [
            &mut never_leaked,
            &mut only_forward::OnlyForward::default(),
            &mut teardown::Teardown::default(),
            &mut newest_wins::NewestWins::default(),
            &mut provisioning::Provisioning::default(),
        ],
    );
    let journeys = journey::all(view, &files);
    edits::judge(view, &files, &journeys);
    logins::judge(view, &files, &journeys);
    outcomes::judge(view, &files, &journeys);
    lock::judge(view, &files);
    let tries = link::tries(view);
    link::judge(view, &tries, &journeys);
    records::judge(view, &tries, &journeys);
}
