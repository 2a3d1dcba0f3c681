//! Where the reports of commands that judge go.

use super::invocation::title;
use sessim_harness::command::{Error, Outcome, Report, Status, html, terminal};
use sessim_harness::files::write_atomically;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Output")]
pub(crate) struct Output {
    /// Print one JSON document on stdout; everything else goes to stderr
    #[arg(long)]
    pub json: bool,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE", value_parser = report_path)]
    #[cfg(feature = "junit")]
    junit: Option<PathBuf>,
    /// Write one HTML file with a timeline of each result
    #[arg(long, value_name = "FILE.html", value_parser = report_path)]
    report: Option<PathBuf>,
}

/// With its file's name forgotten, the flag would take an input for it, and overwrite that.
fn report_path(text: &str) -> Result<PathBuf, String> {
    let path = Path::new(text);
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    if text.is_empty() || path.is_dir() {
        Err("this should be the name of the file to write, not of a folder".to_owned())
    } else if ["yaml", "yml", "json", "jsonl", "snap"].iter().any(|input| ending == *input) {
        Err("that looks like an input; give the report a name of its own".to_owned())
    } else {
        Ok(path.to_owned())
    }
}

/// Writes to stdout. A reader that has gone, as `head` does, is no error.
pub(crate) fn print(text: &str) -> Result<(), Error> {
    write_stdout(text).map_err(Error::CannotRun)
}

fn write_stdout(text: &str) -> Result<(), String> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write to stdout: {error}"))
        }
        _ => Ok(()),
    }
}

impl Output {
    /// Whether outcomes should keep their traces.
    pub fn wants_traces(&self) -> bool {
        self.report.is_some()
    }

    fn colour(&self) -> bool {
        if self.json { terminal::wants_colour(&io::stderr()) } else { terminal::wants_colour(&io::stdout()) }
    }

    /// Text for people. Failing to show it must not lose the results, so that waits for [`Self::finish`].
    pub fn say(&self, text: &str) {
        let _ = if self.json { io::stderr().write_all(text.as_bytes()).is_ok() } else { print(text).is_ok() };
    }

    /// Shows that one result is in.
    pub fn progress(&self, outcome: &Outcome) {
        self.say(&(terminal::line(outcome, self.colour()) + "\n"));
    }

    /// Gives the report in every form that was asked for, and returns the exit status. One form
    /// that cannot be written does not stop the others, and does not hide a failure.
    pub fn finish(&self, mut report: Report, strict: bool) -> Status {
        let summary = terminal::summary(&report, self.colour());
        let printed = if self.json {
            self.say(&summary);
            write_stdout(&(serde_json::to_string_pretty(&report).unwrap_or_default() + "\n"))
        } else {
            write_stdout(&summary)
        };
        let mut written = vec![printed];
        #[cfg(feature = "junit")]
        written.extend(
            self.junit.iter().map(|path| {
                self.save(path, sessim_harness::command::junit::render(&report, &title(), strict))
            }),
        );
        written.extend(self.report.iter().map(|path| self.save(path, Ok(html::render(&report, &title())))));
        report.errors.extend(written.into_iter().filter_map(Result::err));
        report.errors.iter().for_each(|error| _ = Error::CannotRun(error.clone()).complain());
        Ok(report.exit_status(strict))
    }

    fn save(&self, path: &Path, text: Result<String, String>) -> Result<(), String> {
        text.and_then(|text| write_atomically(path, text.as_bytes()).map_err(|error| error.to_string()))
            .map_err(|cause| format!("cannot write {}: {cause}", path.display()))?;
        self.say(&terminal::plain(&format!("wrote {}\n", path.display())));
        Ok(())
    }
}
