mod workload;

use sessim_fakes::sandbox;
use sessim_harness::{Framing, Program, Subject};

const DEFECTS: &[(&str, &str, &[&str])] = &[
    (
        "copyback-not-wired",
        "The home goes to the sandbox, and nothing brings its credential back.",
        &["CRED-4", "CRED-5", "INV-11"],
    ),
    (
        "copyback-on-tie",
        "The merge rule lets an equal refresh time win.",
        &["CRED-6", "CRED-22", "INV-2", "MODEL-merge"],
    ),
    ("copyback-ignores-account", "The merge rule does not compare accounts.", &["CRED-10", "INV-2"]),
    ("refresh-compared-as-text", "The merge rule compares refresh times as text.", &["CRED-13", "INV-2"]),
    (
        "copyback-default-mode",
        "The credential's temporary file is created with mode 0644.",
        &["CRED-5", "INV-9"],
    ),
    ("copyback-in-place", "Copy-back empties and rewrites the user's file.", &["CRED-18", "INV-2"]),
    ("decide-before-lock", "Copy-back applies the merge rule before it has the lock.", &["CRED-16", "INV-2"]),
    ("restore-before-collect", "Teardown begins with restore.", &["CRED-1", "INV-10"]),
    (
        "collect-only-on-success",
        "Teardown skips collect unless the provider exited with 0.",
        &["CRED-2", "INV-10"],
    ),
    ("collect-error-skips-teardown", "Teardown ends as soon as collect fails.", &["CRED-3", "INV-10"]),
    ("restore-error-swallowed", "A failed restore is logged, and the run succeeds.", &["CRED-8", "INV-10"]),
    (
        "restore-error-masks-provider",
        "A failed restore is reported in place of the provider's failure.",
        &["CRED-9", "INV-10"],
    ),
    ("credential-logged", "Copy-back logs the credential's contents.", &["CRED-5", "INV-9"]),
];

const MARKS: &[(&str, &str)] = &[
    ("home-lock-contended", "A copy-back had to wait for the lock."),
    ("home-lock-broken", "A stale lock on the Codex home was broken."),
    ("credential-draft-left-by-crash", "A copy-back found an earlier one's temporary file."),
    ("sandbox-credential-kept", "Provisioning found a newer credential in the sandbox."),
    ("sandbox-call-repeated", "A call to the sandbox was tried again."),
    ("open-run-recovered", "A run that was left open was torn down later."),
    ("renewed-login-adopted", "A provider was lent tokens that had been renewed for another."),
    ("file-changed-on-both-sides", "The user and the agent both changed a file."),
];

pub(super) fn register(subject: Subject) -> Subject {
    let subject = subject
        .program(
            Program::new("sandbox", sandbox::main).on_second_machine().fixture("sandboxes", Some("sandbox")),
        )
        .program(Program::new("agent", sandbox::agent::main).frames(Framing::Text, usize::MAX))
        .settings::<sessim_runtime::runs::Settings>("runs")
        .request("run", "Runs Codex in a sandbox, then brings its edits and its refreshed login home.")
        .request("cancel-run", "Stops the provider in a sandbox. Its run is torn down as usual.")
        .note("sandbox.call", "The sandbox service served a call: `op`, `path`, `sandbox`, `run`, `error`.")
        .note("agent.paused", "The agent in `sandbox` waits to be told anything.")
        .note("agent.answered", "The agent's call over the bridge got `status` and `body`.")
        .workload("runs", workload::generate);
    let subject = crate::invariants::credentials::all().into_iter().fold(subject, Subject::invariant);
    crate::tables::declare(subject, &[], MARKS, DEFECTS)
}
