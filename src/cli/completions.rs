use super::{Cli, Status, own_name, print};
use clap::CommandFactory;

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
    pub fn execute(self) -> Status {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), own_name(), &mut script);
        print(&String::from_utf8_lossy(&script)).map(|()| 0)
    }
}
