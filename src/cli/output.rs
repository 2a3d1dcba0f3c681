//! Where the reports of commands that judge go.

use super::{Error, Status};
use crate::report::{Report, terminal};
use crate::scenario::outcome::Outcome;
use std::io::{self, Write};

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Output")]
pub(crate) struct Output {
    /// Print one JSON document on stdout; everything else goes to stderr
    #[arg(long)]
    pub json: bool,
}

/// Writes to stdout. A reader that has gone, as `head` does, is no error.
pub(crate) fn print(text: &str) -> Result<(), Error> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::CannotRun(format!("cannot write to stdout: {error}")))
        }
        _ => Ok(()),
    }
}

impl Output {
    /// Whether outcomes should keep their traces.
    pub fn wants_traces(&self) -> bool {
        false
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

    /// Gives the report in every form that was asked for, and returns the exit status.
    pub fn finish(&self, report: &Report, strict: bool) -> Status {
        let summary = terminal::summary(report, self.colour());
        if self.json {
            self.say(&summary);
            print(&(serde_json::to_string_pretty(report).unwrap_or_default() + "\n"))?;
        } else {
            print(&summary)?;
        }
        Ok(report.exit_status(strict))
    }
}
