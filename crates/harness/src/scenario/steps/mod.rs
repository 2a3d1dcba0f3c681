//! The vocabulary. Each step is described once, and checking, running, the JSON Schema and the
//! reference all work from that description.

mod expect;
mod faults;
pub mod files;
mod flow;
mod machine;
mod needs_fake;
mod processes;
mod query;
mod replies;
mod requests;
mod scene;
mod step;
pub mod wire;

pub use query::Query;
pub use requests::{FIXTURE, REQUEST, collect};
pub(crate) use requests::{MALFORMED, is_request};
pub(crate) use step::PROVIDED_VARIABLES;
pub use step::{Args, OUTCOME, Step, StepKind, StepResult, one_of};

/// The steps that every subject has.
pub fn all() -> impl Iterator<Item = &'static StepKind> + Clone {
    [
        expect::STEPS,
        flow::STEPS,
        faults::STEPS,
        processes::STEPS,
        machine::STEPS,
        files::STEPS,
        scene::STEPS,
        requests::STEPS,
        wire::STEPS,
        replies::STEPS,
    ]
    .into_iter()
    .flatten()
}
