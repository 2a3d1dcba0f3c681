//! `sessim completions`.

use super::invocation::started_as;
use super::output::print;
use sessim_harness::command::Status;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sessim completions bash > ~/.local/share/bash-completion/completions/sessim
  sessim completions zsh > ~/.zfunc/_sessim
  sessim completions fish > ~/.config/fish/completions/sessim.fish")]
pub(super) struct Completions {
    /// The shell that will load the script
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn execute(self, mut command: clap::Command) -> Status {
        // A shell completes the name, wherever the executable was when this script was made.
        let (path, mut script) = (started_as(), Vec::new());
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        clap_complete::generate(self.shell, &mut command, name, &mut script);
        print(&String::from_utf8_lossy(&script)).map(|()| 0)
    }
}
