//! `sessim reference` and `sessim schema`.

use super::output::print;
use sessim_harness::Subject;
use sessim_harness::command::{Error, Status, pages, schema};
use sessim_harness::files::{self, Readers};
use std::path::PathBuf;

const NOTICE: &str = "<!-- Generated from the code by `cargo run -- reference docs/reference`. -->";

#[derive(clap::Args)]
#[command(after_help = "Example:\n  sessim reference docs/reference")]
pub(super) struct Reference {
    /// Where to write steps.md, faults.md, invariants.md and checks.md
    dir: PathBuf,
    /// Replace pages of those names that this command did not write
    #[arg(long)]
    force: bool,
}

impl Reference {
    pub fn execute(self, subject: &Subject) -> Status {
        let pages = [
            ("steps.md", pages::steps_page(subject)),
            ("faults.md", pages::faults_page()),
            ("invariants.md", pages::invariants_page(subject)),
            #[cfg(feature = "checks")]
            ("checks.md", super::check_catalogue::page()),
        ];
        for (name, _) in pages.iter().filter(|_| !self.force) {
            files::check_replaceable(&self.dir.join(name), "a generated page", |text| {
                text.starts_with(NOTICE)
            })
            .map_err(Error::BadInput)?;
        }
        for (name, blocks) in pages {
            let page = format!("{NOTICE}\n\n{}\n", blocks.join("\n\n"));
            files::save(&self.dir.join(name), page, Readers::Anyone).map_err(Error::CannotRun)?;
        }
        Ok(0)
    }
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sessim schema > sessim.schema.json
  sessim schema script > script.schema.json

Editors with the YAML language server use it for a file that starts with:
  # yaml-language-server: $schema=../sessim.schema.json")]
pub(super) struct Schema {
    /// The kind of file
    #[arg(value_enum, default_value = "scenario")]
    of: FileKind,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FileKind {
    /// A scenario of this project's subject
    Scenario,
    /// The script of a stand-in
    Script,
    /// A check of providers
    #[cfg(feature = "checks")]
    Check,
    /// A check of hosts
    #[cfg(feature = "checks")]
    HostCheck,
}

impl Schema {
    pub fn execute(self, subject: &Subject) -> Status {
        let text = match self.of {
            FileKind::Scenario => schema::text(subject),
            FileKind::Script => schema::of_scripts(),
            #[cfg(feature = "checks")]
            FileKind::Check => super::check_catalogue::schema(),
            #[cfg(feature = "checks")]
            FileKind::HostCheck => {
                schema::offering("A sessim check of hosts", &sessim_conformance::host::file_form())
            }
        };
        print(&text).map(|()| 0)
    }
}
