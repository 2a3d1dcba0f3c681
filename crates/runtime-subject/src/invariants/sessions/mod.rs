//! The rules for frames, requests, sessions and processes.

mod answers;
mod causes;
mod deliveries;
mod frames_fit;
mod no_strangers;
mod nothing_left;
mod one_thread;
mod prompts;
mod providers;
mod requests_answered;
mod session;
#[cfg(test)]
mod tests;
mod transport;
mod turns;

use super::view::View;
use sessim_harness::Invariant;

type Judging<'a> = super::judging::Judging<'a, ()>;

pub(crate) fn all() -> [Invariant; 12] {
    [
        frames_fit::invariant(),
        requests_answered::invariant(),
        one_thread::invariant(),
        nothing_left::invariant(),
        no_strangers::invariant(),
        transport::invariant(),
        prompts::invariant(),
        answers::invariant(),
        turns::invariant(),
        deliveries::invariant(),
        providers::invariant(),
        causes::invariant(),
    ]
}

/// The longest frame to or from a provider with this name, under the settings of `sessions`.
fn frame_limit(sessions: &serde_json::Value, provider: &str) -> usize {
    let usual = if provider == "codex" { 64 << 20 } else { 4 << 20 };
    sessim_world::units::size_of(&sessions["frame_limit"]).unwrap_or(usual)
}

#[derive(Default)]
struct Followers {
    frames_fit: frames_fit::FramesFit,
    requests_answered: requests_answered::RequestsAnswered,
    one_thread: one_thread::OneThread,
    nothing_left: nothing_left::NothingLeft,
    no_strangers: no_strangers::NoStrangers,
    transport: transport::Transport,
    prompts: prompts::Prompts,
    answers: answers::Answers,
}

pub(super) fn audit<'a>(view: &'a View<'a>) {
    let mut all = Followers::default();
    for (at, event) in view.story() {
        let cx = &Judging::new(view, &(), at);
        cx.conclude(all.frames_fit.check(cx, event));
        cx.conclude(all.requests_answered.check(cx, event));
        cx.conclude(all.one_thread.check(cx, event));
        cx.conclude(all.nothing_left.check(cx, event));
        cx.conclude(all.no_strangers.check(cx, event));
        cx.conclude(all.transport.check(cx, event));
        cx.conclude(all.prompts.check(cx, event));
        cx.conclude(all.answers.check(cx, event));
    }
    for session in &session::all(view) {
        let deliveries = deliveries::Deliveries::new(session);
        turns::judge(session);
        deliveries.judge();
        providers::judge(session);
        causes::judge(session, &deliveries);
    }
}
