//! Our runtime as a subject, registered through the same API as anyone's.

mod cells;
mod invariants;
mod ownership;
mod queue;
mod runs;
mod sessions;

use sessim_harness::{Program, Subject};

/// The session runtime that ships with sessim, with its fakes, invariants and workloads.
pub fn subject() -> Subject {
    let areas = [sessions::register, queue::register, runs::register, cells::register, ownership::register];
    let subject = Subject::new(Program::new("runtime", sessim_runtime::main));
    let subject = subject
        .program(Program::new("acp", sessim_fakes::acp::main).scripted())
        .program(Program::new("claude", sessim_fakes::claude::main).scripted());
    areas.into_iter().fold(subject, |subject, area| area(subject))
}

/// Registers an area's tables.
fn declare(
    mut subject: Subject,
    requests: &[(&str, &str)],
    marks: &[(&str, &str)],
    defects: &[(&str, &str, &[&str])],
) -> Subject {
    subject = requests.iter().fold(subject, |subject, (method, summary)| subject.request(method, summary));
    subject = marks.iter().fold(subject, |subject, (name, summary)| subject.mark(name, summary));
    defects.iter().fold(subject, |subject, (id, summary, caught_by)| subject.defect(id, summary, caught_by))
}
