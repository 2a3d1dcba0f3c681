//! Where the reports of commands that judge go.

use super::invocation::Invocation;
use super::report_file::{FORMS, ReportFile, report_path};
use sessim_harness::command::{Error, Outcome, Report, Status, terminal};
use sessim_harness::files::{self, Readers};
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const JUDGING_COMMANDS: [&str; 5] = ["run", "explore", "merge", "check", "check-host"];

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
    /// Print every event that matters, or the whole exchange of a check, also for a pass
    #[arg(long)]
    trace: bool,
    /// Replace a file even if it is not of the kind that this command writes there
    #[arg(long)]
    pub force: bool,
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
        self.trace || self.wants_page()
    }

    pub fn wants_page(&self) -> bool {
        self.report.is_some()
    }

    /// With `--trace`, shows the result's run or exchange.
    pub fn show_trace(&self, outcome: &Outcome) {
        if self.trace {
            self.say(&terminal::trace(outcome));
        }
    }

    fn colour(&self) -> bool {
        if self.json { terminal::wants_colour(&io::stderr()) } else { terminal::wants_colour(&io::stdout()) }
    }

    /// Prints text for people. A failure to print is ignored here, so that the results are not lost; `finish` reports
    /// it.
    pub fn say(&self, text: &str) {
        let _ = if self.json { io::stderr().write_all(text.as_bytes()).is_ok() } else { print(text).is_ok() };
    }

    /// Shows that one result is in.
    pub fn progress(&self, outcome: &Outcome) {
        self.say(&(terminal::line(outcome, self.colour()) + "\n"));
    }

    /// Does `work`, unless an output is refused, and gives what came of it in every form that was asked
    /// for. That holds for an error too, so that no earlier report is taken for this command's.
    pub fn report_on(
        &self,
        invocation: &Invocation,
        readers: Readers,
        baseline: Option<&Path>,
        work: impl FnOnce() -> Result<Report, Error>,
    ) -> Status {
        let (title, mut files) = (format!("sessim {}", invocation.subcommand()), self.files());
        let changed_at = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let baseline_changed_at = baseline.and_then(changed_at);
        let result = match self.check_outputs(&files, baseline) {
            Ok(()) => work(),
            Err(cause) => {
                files.retain(|file| file.is_stale());
                Err(Error::BadInput(cause))
            }
        };
        match result {
            Ok(report) => {
                let status = self.finish(report, files, &title, readers, true);
                if let Some(path) = baseline.filter(|path| changed_at(path) != baseline_changed_at) {
                    self.say_written(path);
                }
                Ok(status)
            }
            Err(error) => {
                self.finish(Report::of_error(&error), files, &title, readers, false);
                Err(error)
            }
        }
    }

    fn say_written(&self, path: &Path) {
        self.say(&terminal::plain(&format!("wrote {}\n", path.display())));
    }

    fn files(&self) -> Vec<ReportFile> {
        let paths = [
            #[cfg(feature = "junit")]
            &self.junit,
            &self.report,
        ];
        FORMS
            .iter()
            .zip(paths)
            .filter_map(|(form, path)| Some(ReportFile { form, path: path.clone()? }))
            .collect()
    }

    fn check_outputs(&self, files: &[ReportFile], baseline: Option<&Path>) -> Result<(), String> {
        let mut outputs = Vec::from_iter(files.iter().map(|file| (file.form.flag, file.path.as_path())));
        outputs.extend(baseline.map(|path| ("--write-baseline", path)));
        let (stdout, stderr) = (Path::new("/dev/stdout"), Path::new("/dev/stderr"));
        for (at, (flag, path)) in outputs.iter().enumerate() {
            // Text for people can share a stream with a report, but is lost if its file is replaced.
            let shared = match files::is_stream(path) {
                true => Vec::from_iter(self.json.then_some(("--json", stdout))),
                false => vec![("stdout", stdout), ("stderr", stderr)],
            };
            let mut others = outputs[at + 1..].iter().chain(&shared);
            if let Some((other, _)) = others.find(|(_, other)| files::is_same_destination(path, other)) {
                return Err(format!("{flag} and {other} both go to {}; give each its own", path.display()));
            }
        }
        files.iter().filter(|_| !self.force).try_for_each(ReportFile::check_replaceable)
    }

    /// Gives the report in every form, and returns the exit status. A form that cannot be written does not
    /// stop the others or hide a failure, and the others tell of it.
    fn finish(
        &self,
        mut report: Report,
        files: Vec<ReportFile>,
        title: &str,
        readers: Readers,
        has_results: bool,
    ) -> u8 {
        // This shows the checks' exchanges. The traces of scenarios were shown as each came in.
        report.results.iter().for_each(|outcome| self.show_trace(outcome));
        // A report with `isolation` is about a real program, and may quote a conversation, so only its owner may read
        // it.
        let readers = if report.extra.contains_key("isolation") { Readers::Owner } else { readers };
        let (streams, mut files): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|it| files::is_stream(&it.path));
        let earlier_errors = if has_results { 0 } else { report.errors.len() };
        save_all(&mut report, &mut files, title, readers);
        let errors_saved = report.errors.len();
        for stream in &streams {
            report.errors.extend(stream.save(&report, title, readers).err());
            report.conclude();
        }
        let mut printed = if has_results { terminal::summary(&report, self.colour()) } else { String::new() };
        if self.json {
            self.say(&printed);
            printed = serde_json::to_string_pretty(&report).unwrap_or_default() + "\n";
        }
        report.errors.extend(write_stdout(&printed).err());
        if report.errors.len() > errors_saved {
            save_all(&mut report, &mut files, title, readers);
        }
        files.iter().for_each(|file| self.say_written(&file.path));
        report.errors[earlier_errors..]
            .iter()
            .for_each(|error| _ = Error::CannotRun(error.clone()).complain());
        report.status
    }
}

/// Concludes the report and writes it. A file that fails is dropped, and the rest are written again to say so.
fn save_all(report: &mut Report, files: &mut Vec<ReportFile>, title: &str, readers: Readers) {
    loop {
        report.conclude();
        let failure = |(at, file): (usize, &ReportFile)| Some((at, file.save(report, title, readers).err()?));
        let Some((at, cause)) = files.iter().enumerate().find_map(failure) else { return };
        files.remove(at);
        report.errors.push(cause);
    }
}

/// After a usage error, overwrites any earlier report that the arguments name, so that it is not taken for this run's.
pub(super) fn replace_stale_reports(words: &[OsString], usage: &str) {
    let words =
        Vec::from_iter(words.iter().take_while(|word| *word != "--").map(|word| word.to_string_lossy()));
    let Some(command) = words.get(1).filter(|word| JUDGING_COMMANDS.contains(&word.as_ref())) else { return };
    let mut files = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let (flag, path) =
            word.split_once('=').unwrap_or((word, words.get(at + 1).map_or("", AsRef::as_ref)));
        let form = FORMS.iter().find(|form| form.flag == flag);
        files.extend(form.map(|form| ReportFile { form, path: path.into() }).filter(ReportFile::is_stale));
    }
    let mut report = Report::of_error(&Error::BadInput(usage.replacen("error: ", "", 1)));
    save_all(&mut report, &mut files, &format!("sessim {command}"), Readers::Owner);
}
