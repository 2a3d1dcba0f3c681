//! `sessim reference` and `sessim schema`.

use super::output::print;
use sessim_harness::Subject;
use sessim_harness::command::{Error, Status, pages, schema};
use sessim_harness::files::write_atomically;
use std::path::PathBuf;

const NOTICE: &str = "<!-- Generated from the code by `cargo run -- reference docs/reference`. -->";

#[derive(clap::Args)]
#[command(after_help = "Example:\n  sessim reference docs/reference")]
pub(super) struct Reference {
    /// Where to write steps.md, faults.md, invariants.md and checks.md
    dir: PathBuf,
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
        for (name, blocks) in pages {
            let path = self.dir.join(name);
            write_atomically(&path, format!("{NOTICE}\n\n{}\n", blocks.join("\n\n")).as_bytes())
                .map_err(|error| Error::CannotRun(format!("cannot write {}: {error}", path.display())))?;
        }
        Ok(0)
    }
}

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  sessim schema > sessim.schema.json

Editors with the YAML language server use it for a file that starts with:
  # yaml-language-server: $schema=../sessim.schema.json")]
pub(super) struct Schema {}

impl Schema {
    pub fn execute(self, subject: &Subject) -> Status {
        print(&schema::text(subject)).map(|()| 0)
    }
}
