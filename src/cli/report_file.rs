//! The files that `--junit` and `--report` name.

#[cfg(feature = "junit")]
use sessim_harness::command::junit;
use sessim_harness::command::{Report, html};
use sessim_harness::files::{self, Readers};
use std::path::{Path, PathBuf};

pub(super) struct Form {
    pub flag: &'static str,
    what: &'static str,
    is_ours: fn(&str) -> bool,
    render: fn(&Report, &str) -> Result<String, String>,
}

pub(super) const FORMS: &[Form] = &[
    #[cfg(feature = "junit")]
    Form { flag: "--junit", what: "a JUnit report", is_ours: junit::is_ours, render: junit::render },
    Form {
        flag: "--report",
        what: "an HTML report of sessim's",
        is_ours: html::is_ours,
        render: |report, title| Ok(html::render(report, title)),
    },
];

pub(super) struct ReportFile {
    pub form: &'static Form,
    pub path: PathBuf,
}

impl ReportFile {
    pub fn check_replaceable(&self) -> Result<(), String> {
        files::check_replaceable(&self.path, self.form.what, self.form.is_ours)
            .map_err(|cause| format!("{}: {cause}", self.form.flag))
    }

    /// Whether an earlier command left its report there.
    pub fn is_stale(&self) -> bool {
        let holds_something = self.path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0);
        holds_something && !files::is_stream(&self.path) && self.check_replaceable().is_ok()
    }

    pub fn save(&self, report: &Report, title: &str, readers: Readers) -> Result<(), String> {
        let text = (self.form.render)(report, title)
            .map_err(|cause| format!("cannot write {}: {cause}", self.path.display()))?;
        files::save(&self.path, text, readers)
    }
}

/// Refuses a name that ends as inputs do: in `--report a.yaml`, the report's name was probably forgotten.
pub(super) fn report_path(text: &str) -> Result<PathBuf, String> {
    let path = Path::new(text);
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    if text.is_empty() || text.ends_with('/') || path.is_dir() {
        Err("this should be the name of the file to write, not of a folder".to_owned())
    } else if ["yaml", "yml", "json", "jsonl", "snap"].iter().any(|input| ending == *input) {
        Err("that looks like an input; give the report a name of its own".to_owned())
    } else {
        Ok(path.to_owned())
    }
}
