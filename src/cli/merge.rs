use super::output::Output;
use sessim_harness::command::{Error, Report, Status};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  sessim merge shard-*.json")]
pub(super) struct Merge {
    /// What `--json` printed, one file for each shard
    #[arg(required = true, value_name = "RESULT.json")]
    results: Vec<PathBuf>,
    /// Let a failed `should` check affect the exit status
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    output: Output,
}

impl Merge {
    pub fn execute(self) -> Status {
        let mut merged: Option<Report> = None;
        for path in &self.results {
            let report = Report::read(path).map_err(Error::BadInput)?;
            match &mut merged {
                Some(merged) => merged
                    .merge(report)
                    .map_err(|cause| Error::BadInput(format!("{}: {cause}", path.display())))?,
                None => merged = Some(report),
            }
        }
        self.output.finish(merged.unwrap_or_default(), self.strict)
    }
}
