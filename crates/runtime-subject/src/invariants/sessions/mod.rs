//! Checkers of frames, requests, sessions and processes.

mod answers;
mod frames_fit;
mod no_strangers;
mod nothing_left;
mod one_thread;
mod prompts;
mod requests_answered;
#[cfg(test)]
mod tests;
mod transport;

use sessim_harness::Invariant;

pub(crate) fn all() -> [Invariant; 8] {
    [
        frames_fit::invariant(),
        requests_answered::invariant(),
        one_thread::invariant(),
        nothing_left::invariant(),
        no_strangers::invariant(),
        transport::invariant(),
        prompts::invariant(),
        answers::invariant(),
    ]
}

/// The longest frame to or from a provider with this name, under the settings of `sessions`.
fn frame_limit(sessions: &serde_json::Value, provider: &str) -> usize {
    let usual = if provider == "codex" { 64 << 20 } else { 4 << 20 };
    sessim_world::units::size_of(&sessions["frame_limit"]).unwrap_or(usual)
}
