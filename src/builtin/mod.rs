//! Our runtime as a subject, registered through the same public API as anyone's.

mod cells;
mod ownership;
mod queue;
mod runs;
mod sessions;

use crate::{Program, Subject};

/// The session runtime that ships with sessim, with its fakes, invariants and scenarios.
pub fn subject() -> Subject {
    let areas = [sessions::register, queue::register, runs::register, cells::register, ownership::register];
    let subject = Subject::new(Program::new("runtime", crate::runtime::main));
    let subject = subject
        .program(Program::new("acp", sessim_fakes::acp::main).scripted())
        .program(Program::new("claude", sessim_fakes::claude::main).scripted());
    let subject = subject.scenarios(include!(concat!(env!("OUT_DIR"), "/scenarios.rs")));
    areas.into_iter().fold(subject, |subject, area| area(subject))
}
