//! The rules for runs and credentials, and what they share.

mod disk;
mod edits;
mod files;
mod journey;
mod login;
mod logins;
mod never_leaked;
mod newest_wins;
mod only_forward;
mod outcomes;
mod provisioning;
mod runs;
mod teardown;

use super::view::View;
use sessim_harness::Invariant;
use sessim_world::trace::Event;

type Judging<'a> = super::judging::Judging<'a, ()>;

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

#[derive(Default)]
struct Followers {
    only_forward: only_forward::OnlyForward,
    teardown: teardown::Teardown,
    newest_wins: newest_wins::NewestWins,
    provisioning: provisioning::Provisioning,
}

pub(super) fn audit<'a>(view: &'a View<'a>) {
    let (mut never_leaked, mut all) = (never_leaked::NeverLeaked::default(), Followers::default());
    let has_runs = view.calls.iter().any(|call| call.method == "run") || view.has("sandbox");
    for (at, event) in view.story() {
        let cx = &Judging::new(view, &(), at);
        cx.conclude(never_leaked.check(cx, event));
        if has_runs {
            cx.conclude(all.only_forward.check(cx, event));
            cx.conclude(all.teardown.check(cx, event));
            cx.conclude(all.newest_wins.check(cx, event));
            cx.conclude(all.provisioning.check(cx, event));
        }
    }
    if has_runs {
        let files = files::Files::read(view);
        let journeys = journey::all(view, &files);
        edits::judge(view, &files, &journeys);
        logins::judge(view, &files, &journeys);
        outcomes::judge(view, &files, &journeys);
    }
}
