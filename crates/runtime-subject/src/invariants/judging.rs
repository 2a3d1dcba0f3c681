//! What a rule that follows the events one by one is given with each.

use super::view::View;
use sessim_world::trace::Event;
use std::cell::Cell;

pub(super) struct Judging<'a, S> {
    pub view: &'a View<'a>,
    /// What the rules of one area have worked out together, this event included.
    pub seen: &'a S,
    /// The index of the event.
    pub at: usize,
    rule: Cell<&'static str>,
}

/// Rules that follow the events one by one. An error is a complaint under the rule of the latest [`Judging::case`].
pub(super) trait Follower<S> {
    fn check(&mut self, cx: &Judging<'_, S>, event: &Event) -> Result<(), String>;
}

/// Shows the story to each of `followers`. With each event, `read` first brings what they share up to date,
/// which is returned.
pub(super) fn follow<'a, S>(
    view: &'a View<'a>,
    mut seen: S,
    mut read: impl FnMut(&mut S, usize, &'a Event),
    followers: &mut [&mut dyn Follower<S>],
) -> S {
    for (at, event) in view.story() {
        read(&mut seen, at, event);
        let cx = Judging { view, seen: &seen, at, rule: Cell::new("") };
        followers.iter_mut().for_each(|follower| cx.conclude(follower.check(&cx, event)));
    }
    seen
}

impl<S> Judging<'_, S> {
    /// Counts a case of `rule`. An error that follows is a complaint under that rule.
    pub fn case(&self, rule: &'static str) {
        self.rule.set(rule);
        self.view.require(rule, self.at, true, String::new);
    }

    fn conclude(&self, verdict: Result<(), String>) {
        let rule = self.rule.take();
        if let Err(complaint) = verdict {
            assert!(!rule.is_empty(), "a complaint belongs to no rule: {complaint}");
            self.view.require(rule, self.at, false, || complaint);
        }
    }
}
