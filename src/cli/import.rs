//! `sessim import`.

use super::output::print;
use sessim_conformance::import::{Imported, Log};
use sessim_conformance::interposer::Redactor;
use sessim_harness::command::{Error, Status};
use sessim_harness::files::{self, Readers};
use sessim_wire::text::plain;
use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sessim import session.jsonl -o bug.yaml && sessim run bug.yaml
  sessim check-host claude --more-checks bug.yaml --only bug -- node host.js {prompt}
  sessim explore --host claude --from bug.yaml -- node host.js {prompt}
  sessim fake install ./bin --script bug.yaml")]
pub(super) struct Args {
    /// A Codex rollout or `exec --json` output, a Claude Code transcript or stream-json, OpenCode's events or
    /// session export, an ACP log, or a recording from `sessim wrap --record`
    file: PathBuf,
    /// The scenario's id
    #[arg(long, default_value = "IMPORTED-1")]
    id: String,
    /// Write the scenario to this file, whole or not at all, and its large values to one beside it
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace that file even if it is not an imported scenario, or has been edited
    #[arg(long, requires = "output")]
    force: bool,
}

/// Starts a comment with the checksum of all the other lines.
const STAMP: &str = "# `import -o` replaces this file only while it is unedited. Checksum: ";

fn stamped(scenario: &str) -> String {
    let (first, rest) = scenario.split_once('\n').unwrap_or((scenario, ""));
    format!("{first}\n{STAMP}{}\n{rest}", files::checksum(scenario))
}

fn is_unedited(text: &str) -> bool {
    let unstamped: String = text.split_inclusive('\n').filter(|line| !line.starts_with(STAMP)).collect();
    stamped(&unstamped) == text
}

pub(super) fn run(args: Args) -> Status {
    let output = args.output.as_deref();
    if output.is_some_and(|output| files::is_same_destination(output, &args.file)) {
        return Err(Error::BadInput("--output names the input; give the scenario a name of its own".into()));
    }
    let log = Log::read(&args.file, &Redactor::for_this_process()).map_err(Error::BadInput)?;
    let stem = output
        .filter(|output| !files::is_stream(output))
        .and_then(Path::file_stem)
        .map(OsStr::to_string_lossy);
    let imported = log.to_scenario(&args.id, stem.as_deref());
    let Imported { scenario, beside } =
        imported.map_err(|cause| Error::BadInput(format!("{}: {cause}", args.file.display())))?;
    let mut said = log.account();
    said.extend(log.warnings(&args.file).iter().map(|warning| format!("warning: {warning}")));
    match output {
        None => print(&stamped(&scenario))?,
        Some(output) => {
            if !args.force {
                let is_ours = |text: &str| text == scenario || is_unedited(text);
                files::check_replaceable(output, "an unedited import", is_ours).map_err(Error::BadInput)?;
            }
            if let Some((name, contents)) = beside {
                let path = output.with_file_name(name);
                files::save(&path, contents, Readers::Owner).map_err(Error::CannotRun)?;
                said.push(format!(
                    "Its large values are in {}. Keep the two files together.",
                    path.display()
                ));
            }
            files::save(output, stamped(&scenario), Readers::Owner).map_err(Error::CannotRun)?;
        }
    }
    // A closed stderr is no reason to fail.
    let _ = writeln!(std::io::stderr(), "{}", plain(&said.join("\n")));
    Ok(0)
}
