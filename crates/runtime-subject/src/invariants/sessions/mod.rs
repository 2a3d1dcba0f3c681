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
