use super::invocation::own_name;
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
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, own_name(), &mut script);
        print(&String::from_utf8_lossy(&script)).map(|()| 0)
    }
}
