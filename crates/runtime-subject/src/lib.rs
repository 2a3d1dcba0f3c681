//! Our runtime as a subject, registered through the same API as anyone's.

mod cells;
mod declarations;
mod invariants;
mod ownership;
mod queue;
mod runs;
mod sessions;
mod steps;
mod summaries;
mod tables;
mod timeouts;

use sessim_harness::{Program, Subject};

/// The session runtime that ships with sessim, with its fakes, invariants and workloads.
pub fn subject() -> Subject {
    let areas = [sessions::register, queue::register, runs::register, cells::register, ownership::register];
    let subject = Subject::new(Program::new("runtime", sessim_runtime::main));
    let subject = subject
        .without_stock()
        .auditor(invariants::audit)
        .invariant(invariants::durability::invariant())
        .request_timeouts(timeouts::of_request)
        .program(Program::new("acp", sessim_fakes::acp::main).scripted())
        .program(Program::new("claude", sessim_fakes::claude::main).scripted());
    let subject = summaries::register(subject);
    declarations::register(areas.into_iter().fold(subject, |subject, area| area(subject)))
}
