//! A generated scenario's run, and what is kept of one that fails.

use crate::report::Outcome;
use crate::scenario::load::Loader;
use crate::scenario::run::{self, Run, Setup, SweepBranch};
use serde_json::Value;

/// The first failure, and the scenario file that shows it.
pub struct Finding {
    pub outcome: Outcome,
    pub scenario: String,
}

/// Runs a generated scenario under its own seed. Fails if it does not pass the checks of a file.
pub(super) fn run_document(setup: &Setup, document: Value) -> Result<Run, String> {
    let scenario = Loader::new(&setup.subject)
        .value("generated", document)
        .map_err(|problems| problems[0].cause.clone())?;
    Ok(run::run(setup, &scenario.variants[0], scenario.seed.unwrap_or_default(), &SweepBranch::default()))
}

pub(super) fn id(seed: u64) -> String {
    format!("EXPLORE-{seed}")
}

/// Text as YAML comment lines of about 100 columns.
pub(super) fn comment(text: &str) -> String {
    let mut out = String::new();
    for paragraph in text.lines() {
        let mut line = String::from("#");
        for word in paragraph
            .split(|c: char| c.is_whitespace() || c.is_control())
            .filter(|word| !word.is_empty())
            .take(120)
        {
            if line.len() + word.len() >= 100 && line.len() > 1 {
                out += &(std::mem::replace(&mut line, "#".into()) + "\n");
            }
            line += &format!(" {word}");
        }
        out += &(line + "\n");
    }
    out
}
