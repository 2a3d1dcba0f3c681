//! `sessim init`: a first scenario, and what editors and `cargo test` need for it.

use super::invocation::own_name;
use super::output::print;
use sessim_harness::Subject;
use sessim_harness::command::{Error, Loader, Status, schema};
use sessim_harness::files::create_atomically;
use sessim_wire::text::Source;
use sessim_wire::text::{plain, shell_word};
use std::path::PathBuf;

const STORY: &str = include_str!("starter/first.yaml");
/// For a subject without the requests that the story makes.
const PLAIN_STORY: &str = include_str!("starter/any-subject.yaml");

const TEST: &str = "\
// Each file under scenarios/ is a test of sessim's reference runtime. This needs, in Cargo.toml:
//
//     [dev-dependencies]
//     sessim = { path = \"PATH/TO/sessim\" }
//
//     [[test]]
//     name = \"scenarios\"
//     harness = false
sessim::scenario_tests!(sessim::runtime_subject());
";

const EDITOR_SETTINGS: &str = r#"{
  "yaml.schemas": { "./sessim.schema.json": ["scenarios/**/*.yaml", "scenarios/**/*.yml"] }
}
"#;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sessim init && sessim run scenarios\n  sessim init tests/sim")]
pub(super) struct Init {
    /// Where to write. A file that is there already is kept
    #[arg(default_value = ".")]
    dir: PathBuf,
}

impl Init {
    pub fn execute(self, subject: &Subject) -> Status {
        let fits = Loader::new(subject).sources(vec![Ok(Source::new("", STORY))]).is_ok();
        #[cfg(feature = "guests")]
        if fits && super::init_node::is_node_project(&self.dir) {
            return super::init_node::init(self.dir.strip_prefix(".").unwrap_or(&self.dir), EDITOR_SETTINGS);
        }
        let dir = self.dir.strip_prefix(".").unwrap_or(&self.dir);
        if let Some(package) = super::init_rust::Package::at(dir).filter(|_| fits) {
            return package.init();
        }
        let files = [
            ("scenarios/first.yaml", if fits { STORY } else { PLAIN_STORY }),
            ("sessim.schema.json", &schema::text(subject)),
            (".vscode/settings.json", EDITOR_SETTINGS),
            ("tests/scenarios.rs", TEST),
        ];
        // With a subject of the user's own, this command was started by their test target, so they have one already.
        for (name, text) in files.into_iter().filter(|(_, text)| fits || *text != TEST) {
            let path = dir.join(name);
            let is_new = create_atomically(&path, text.as_bytes())
                .map_err(|error| Error::CannotRun(format!("cannot write {}: {error}", path.display())))?;
            let (verb, remark) = if is_new { ("wrote", "") } else { (" kept", " (it was there already)") };
            print(&plain(&format!("{verb} {}{remark}\n", path.display())))?;
        }
        let run = format!("{} run {}", own_name(), shell_word(&dir.join("scenarios").to_string_lossy()));
        let next = [
            ("", "run it"),
            (" --report report.html", "see its timeline"),
            (" --seeds 100", "try it under other schedules"),
            (" --update-snapshots", "keep its transcript, which `cargo test` requires"),
        ];
        let lines: String =
            next.iter().map(|(flags, why)| format!("  {run}{flags:<21}  # {why}\n")).collect();
        print(&plain(&format!("\nNext:\n{lines}"))).map(|()| 0)
    }
}
