mod workload;

use sessim_harness::{Framing, Program, Subject};
use sessim_runtime::cells::{Settings, server};

#[rustfmt::skip]
const REQUESTS: &[(&str, &str)] = &[
    ("cell-execute", "Runs `source` as a new cell of `session`, and gives its first response."),
    ("cell-wait", "Gives the next response of `cell`."),
    ("cell-terminate", "Ends `cell`, and gives its last response."),
    ("cell-shutdown", "Closes the cells of `session` and forgets its stored values."),
];

#[rustfmt::skip]
const DEFECTS: &[(&str, &str, &[&str])] = &[
    ("dead-host-reused", "The connection to a dead cell server is kept, so no new one is started.", &["CELL-11"]),
    ("host-death-leaves-waiters", "Open requests go on waiting when the cell server dies.", &["CELL-10", "MODEL-cell-times"]),
    ("notify-overtakes-yield", "A notification is sent before the response to an earlier yield.", &["CELL-7"]),
    ("timers-keep-cell-alive", "A script that has ended gives no result until its timers are due.", &["CELL-8"]),
    ("output-starves-control", "The server ignores a cell's yield time for as long as it emits output.", &["CELL-5"]),
    ("yield-keeps-output", "A response leaves its output in the cell, so the next repeats it.", &["CELL-8", "INV-12"]),
    ("store-per-cell", "What a cell stored is lost when it finishes.", &["CELL-2", "CELL-21", "MODEL-cells"]),
    ("closed-notice-skipped", "The server sends no closed notice for a cell that it terminates.", &["CELL-4", "INV-13"]),
    ("execute-retried-after-crash", "A script that was running when its server died is sent to the next.", &["CELL-10", "INV-14"]),
    ("respawn-not-serialised", "Sessions that find the server dead each start their own.", &["CELL-23", "INV-14"]),
];

#[rustfmt::skip]
const MARKS: &[(&str, &str)] = &[
    ("cell-yielded-while-busy", "A yield time passed in the middle of a computation."),
    ("cell-second-wait", "A cell that had a waiter got another."),
    ("cell-terminated-after-finishing", "A terminate or shutdown found a result being held."),
    ("cell-shutdown-with-live-cell", "A session was shut down with a cell still live."),
    ("cell-callback-cancelled", "A tool call or notification was cancelled before its answer."),
    ("cell-answer-crossed-cancel", "An answer reached the server after it had cancelled the callback."),
    ("cell-response-too-large", "A response did not fit in a frame."),
    ("cell-too-many-cells", "An execute was refused at the limit of live cells."),
    ("cell-too-many-requests", "A request was refused at the limit of open requests."),
    ("cell-reply-overdue", "A server was killed for not answering."),
    ("cell-host-died-with-live-cell", "A server died with a cell still live."),
    ("cell-host-ended-mid-frame", "A server's output ended inside a frame."),
    ("cell-host-replaced", "A new server was started after the last had gone."),
];

pub(super) fn register(subject: Subject) -> Subject {
    let server = Program::new("cell-host", server::main)
        .frames(Framing::LengthPrefixed, Settings::default().frame_limit)
        .frame_limit_setting("/cells/frame_limit")
        .stands_in_for("code-mode");
    let subject = subject
        .program(server)
        .settings::<Settings>("cells")
        .note("cell.emitted", "A script emitted `texts`. Only our own cell server reports it.")
        .workload("cells", workload::generate);
    let invariants = crate::invariants::cells::all().map(|invariant| invariant.trusts("cell-host"));
    let subject = invariants.into_iter().fold(subject, Subject::invariant);
    crate::tables::declare(subject, REQUESTS, MARKS, DEFECTS)
}
