//! What all the guests of one command share: a real Node, and the folder of their code.

use crate::executable::{Kind, kind_of_real};
use std::path::{Path, PathBuf};

/// The real Node that runs guests, and where they come from.
pub struct Installation {
    pub(crate) node: PathBuf,
    /// Node finds the scripts of a command line from here.
    pub(crate) project: PathBuf,
    pub(crate) real_path: String,
    /// The command that runs the same test on real processes.
    pub(crate) os_command: String,
}

impl Installation {
    /// For guests that start with `program`, from the current folder. An error says why it cannot be a guest.
    pub fn for_program(program: &str, os_command: String) -> Result<Self, String> {
        let project =
            std::env::current_dir().map_err(|error| format!("cannot read the current folder: {error}"))?;
        let real_path = std::env::var("PATH").unwrap_or_default();
        let locate = |name: &str| {
            let folders = if name.contains('/') { "" } else { &real_path };
            folders.split(':').map(|folder| project.join(folder).join(name)).find(|file| file.is_file())
        };
        let file = locate(program).ok_or_else(|| format!("cannot find `{program}`"))?;
        let node = match kind_of_real(&file) {
            Some(Kind::Node(script)) if script.is_empty() => file,
            Some(Kind::Node(_) | Kind::Shell(..)) => {
                locate("node").ok_or("there is no `node` on PATH, and guests run on Node")?
            }
            _ => {
                return Err(format!(
                    "`{program}` is not a Node program, and only those run in the simulator. \
                     To use real processes: {os_command}"
                ));
            }
        };
        Ok(Self { node: behind_version_manager(&node), project, real_path, os_command })
    }
}

/// Volta, asdf and their like put a program of their own on PATH, which needs the user's HOME to find Node.
fn behind_version_manager(node: &Path) -> PathBuf {
    let is_itself = |file: &PathBuf| file.ends_with("bin/node") && !file.iter().any(|name| name == "shims");
    node.canonicalize().ok().filter(is_itself).unwrap_or_else(|| {
        let asked = std::process::Command::new(node).args(["-p", "process.execPath"]).output().ok();
        let printed = asked.filter(|it| it.status.success()).and_then(|it| String::from_utf8(it.stdout).ok());
        printed.map_or_else(|| node.to_owned(), |path| path.trim_end().into())
    })
}
