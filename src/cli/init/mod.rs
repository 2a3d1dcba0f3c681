//! `sessim init`: a first scenario, and what editors and `cargo test` need for it.

#[cfg(feature = "guests")]
mod node;
mod rust;

use super::invocation::own_name;
use super::output::print;
use sessim_harness::Subject;
use sessim_harness::command::{Error, Loader, Status, schema};
use sessim_harness::files::create_atomically;
use sessim_wire::text::{Source, plain, shell_word};
use std::path::{Path, PathBuf};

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
        let dir = self.dir.strip_prefix(".").unwrap_or(&self.dir);
        // Only the reference runtime has the story's requests. Any other subject is the user's own, and this
        // command was started by its test target, so its project is set up already.
        let is_reference = Loader::new(subject).sources(vec![Ok(Source::new("", STORY))]).is_ok();
        #[cfg(feature = "guests")]
        if is_reference && node::is_project(dir) {
            return node::init(dir);
        }
        if is_reference && let Some(package) = rust::Package::at(dir)? {
            return package.init();
        }
        let folder = Folder(dir);
        folder.write("scenarios/first.yaml", if is_reference { STORY } else { PLAIN_STORY })?;
        folder.set_up_editor(subject)?;
        if is_reference {
            folder.write("tests/scenarios.rs", TEST)?;
        }
        if is_reference && dir.join(rust::MANIFEST).is_file() {
            print(
                "note: this is a Cargo workspace. For tests of a member's code, run `init` in its folder\n",
            )?;
        }
        let run = format!("{} run {}", own_name(), shell_word(&dir.join("scenarios").to_string_lossy()));
        print_next(&[
            (run.clone(), "run it"),
            (format!("{run} --report report.html"), "see its timeline"),
            (format!("{run} --seeds 100"), "try it under other schedules"),
            (format!("{run} --update-snapshots"), "keep its transcript, which `cargo test` requires"),
        ])
    }
}

/// The folder that is being set up. Each write says what it did, and keeps a file that is there already.
struct Folder<'a>(&'a Path);

impl Folder<'_> {
    fn write(&self, name: &str, text: &str) -> Result<(), Error> {
        self.write_with_remark(name, text, "").map(drop)
    }

    /// Gives whether the file is new. Only then is the remark printed.
    fn write_with_remark(&self, name: &str, text: &str, remark: &str) -> Result<bool, Error> {
        let path = self.0.join(name);
        let is_new = create_atomically(&path, text.as_bytes()).map_err(|error| cannot_write(&path, error))?;
        let (verb, remark) = if is_new { ("wrote", remark) } else { (" kept", " (it was there already)") };
        print(&plain(&format!("{verb} {}{remark}\n", path.display()))).map(|()| is_new)
    }

    fn set_up_editor(&self, subject: &Subject) -> Result<(), Error> {
        self.write("sessim.schema.json", &schema::text(subject))?;
        self.write(".vscode/settings.json", EDITOR_SETTINGS)
    }
}

fn cannot_write(path: &Path, error: std::io::Error) -> Error {
    Error::CannotRun(format!("cannot write {}: {error}", path.display()))
}

/// Prints the commands to try next, each with what it is for.
fn print_next(commands: &[(String, &str)]) -> Status {
    let Some(width) = commands.iter().map(|(command, _)| command.len()).max() else { return Ok(0) };
    let lines = commands.iter().map(|(command, why)| format!("  {command:width$}  # {why}\n"));
    print(&plain(&format!("\nNext:\n{}", String::from_iter(lines)))).map(|()| 0)
}
