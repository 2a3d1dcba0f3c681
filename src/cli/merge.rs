//! `sessim merge`.

use super::invocation::Invocation;
use super::output::Output;
use sessim_harness::command::{Error, Report, Status};
use sessim_harness::files::Readers;
use sessim_wire::redact::Redactor;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  sessim merge shard-*.json")]
pub(super) struct Merge {
    /// What `--json` printed, one file for each shard or command
    #[arg(required = true, value_name = "RESULT.json")]
    results: Vec<PathBuf>,
    /// Let a failed `should` check affect the exit status, even if it was run without --strict
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    output: Output,
}

impl Merge {
    pub fn execute(self, invocation: &Invocation) -> Status {
        self.output.report_on(invocation, Readers::Anyone, None, || {
            let mut report = Report::merged(&self.results).map_err(Error::BadInput)?;
            // An earlier release kept secrets in its results.
            for outcome in &mut report.results {
                outcome.redact(Redactor::shared());
            }
            if self.strict {
                report.make_strict();
            }
            Ok(report)
        })
    }
}
