//! The reference runtime's programs, as commands.

use sessim_harness::Subject;
use sessim_harness::command::{Error, Status, entry_point, main_program};
use sessim_world::os;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Serve the session runtime as JSON lines on stdio
    #[command(after_help = r#"Example:
  echo '{"id":1,"method":"session-status","params":{"session":"s"}}' | sessim runtime --dir state"#)]
    Runtime(Program),
    /// Serve the Codex app-server protocol in front of OpenCode
    #[command(after_help = "Example:\n  sessim proxy --dir threads")]
    Proxy(Program),
    /// Run JavaScript cells for a runtime
    #[command(after_help = "Example:\n  sessim check code-mode -- sessim cell-host")]
    CellHost(Program),
}

#[derive(clap::Args)]
pub(super) struct Program {
    /// The program's own arguments, such as `--dir DIR`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<String>,
}

impl Command {
    pub fn execute(self, subject: &Subject) -> Status {
        match self {
            Self::Runtime(program) => program.execute_runtime(subject),
            Self::Proxy(program) => program.execute(subject, "proxy"),
            Self::CellHost(program) => program.execute(subject, "cell-host"),
        }
    }
}

impl Program {
    /// Tells our runtime where its proxy and cell host are, since this binary may not be on `PATH`.
    fn execute_runtime(mut self, subject: &Subject) -> Status {
        if main_program(subject) == "runtime" && entry_point(subject, "cell-host").is_some() {
            let binary = std::env::current_exe().map_err(|error| Error::CannotRun(error.to_string()))?;
            self.args
                .splice(..0, [sessim_runtime::BINARY_FLAG.to_owned(), binary.to_string_lossy().into_owned()]);
        }
        self.execute(subject, main_program(subject))
    }

    fn execute(self, subject: &Subject, name: &str) -> Status {
        let main = entry_point(subject, name)
            .ok_or_else(|| Error::BadInput(format!("this subject has no program `{name}`")))?;
        Ok(os::run(name, self.args, |world| main(world)) as u8)
    }
}
