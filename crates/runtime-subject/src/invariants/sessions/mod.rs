//! The rules for frames, requests, sessions and processes.

mod ahead;
mod answers;
mod causes;
mod deadlines;
mod deliveries;
mod failures;
mod frames_fit;
mod looks;
mod misdeeds;
mod no_strangers;
mod nothing_left;
mod one_thread;
mod prompts;
mod providers;
mod questions;
mod records;
mod requests_answered;
mod session;
mod status;
mod stops;
#[cfg(test)]
mod tests;
mod transport;
mod turns;

use super::judging::{Follower, follow};
use super::view::View;
use sessim_harness::Invariant;

type Judging<'a> = super::judging::Judging<'a, ()>;

pub(crate) fn all() -> [Invariant; 14] {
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
        deadlines::invariant(),
        ahead::invariant(),
    ]
}

/// The longest frame to or from a provider with this name, under the settings of `sessions`.
fn frame_limit(sessions: &serde_json::Value, provider: &str) -> usize {
    let usual = if provider == "codex" { 64 << 20 } else { 4 << 20 };
    sessim_world::units::size_of(&sessions["frame_limit"]).unwrap_or(usual)
}

pub(super) fn audit<'a>(view: &'a View<'a>) {
    follow(
        view,
        (),
        |_, _, _| {},
        &mut [
            &mut frames_fit::FramesFit::default(),
            &mut requests_answered::RequestsAnswered::default(),
            &mut one_thread::OneThread::default(),
            &mut nothing_left::NothingLeft::default(),
            &mut no_strangers::NoStrangers::default(),
            &mut transport::Transport::default(),
            &mut prompts::Prompts::default(),
            &mut answers::Answers::default(),
        ],
    );
    let sessions = session::all(view);
    ahead::judge(view, &sessions);
    for session in &sessions {
        let deliveries = deliveries::Deliveries::new(session);
        turns::judge(session);
        deliveries.judge();
        providers::judge(session);
        deadlines::judge(session);
        failures::judge(session);
        stops::judge(session);
        causes::judge(session, &deliveries);
    }
}
