//! What a guest means by the name of a program.

use crate::call::{Outcome, Refusal};
use crate::overlay::Overlay;
use rustix::io::Errno;
use sessim_world::launcher;
use sessim_world::process::Command;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The name of the program that runs Node with its arguments. A run has an executable of this name in `bin`.
pub const NODE: &str = "node";
/// The same, for the little of a shell that is simulated.
pub const SHELL: &str = "sh";

/// Tells the program [`SHELL`] which of the machine's programs it stands for. That program does not see it.
pub(crate) const STANDS_FOR: &str = "SESSIM_GUEST_AS";
/// The small programs of the machine's that are simulated.
const UTILITIES: [&str; 17] = [
    "[", "cat", "echo", "env", "false", "kill", "nohup", "pgrep", "pkill", "printenv", "printf", "ps", "pwd",
    "sleep", "test", "true", "which",
];

const HEAD_SIZE: u64 = 256;

pub(crate) enum Kind {
    /// With the arguments that go first: nothing for Node itself, or a script's options and path.
    Node(Vec<String>),
    /// `sh` or `bash`, and the arguments that go first.
    Shell(&'static str, Vec<String>),
    Utility(&'static str),
    /// One of the simulator's own programs, such as a fake.
    Simulated(PathBuf),
}

/// `None` if it cannot run in the simulator.
pub(crate) fn kind_of_real(file: &Path) -> Option<Kind> {
    let (name, mut head) = (file.file_name()?.to_str()?, Vec::new());
    let is_systems =
        file.parent().is_some_and(|folder| ["/bin", "/usr/bin"].map(Path::new).contains(&folder));
    let utility = UTILITIES.into_iter().find(|utility| is_systems && *utility == name);
    interpreter(name, Vec::new()).or(utility.map(Kind::Utility)).or_else(|| {
        std::fs::File::open(file).ok()?.take(HEAD_SIZE).read_to_end(&mut head).ok()?;
        script(&head, file)
    })
}

fn interpreter(name: &str, leading: Vec<String>) -> Option<Kind> {
    match name {
        "node" | "nodejs" => Some(Kind::Node(leading)),
        "sh" | "dash" => Some(Kind::Shell(SHELL, leading)),
        "bash" => Some(Kind::Shell("bash", leading)),
        _ => None,
    }
}

fn script(text: &[u8], file: &Path) -> Option<Kind> {
    let line = str::from_utf8(text.strip_prefix(b"#!")?.split(|byte| *byte == b'\n').next()?).ok()?;
    let mut words = line.split_whitespace().skip_while(|word| word.ends_with("/env") || *word == "-S");
    let name = words.next()?.rsplit('/').next()?;
    interpreter(name, words.map(str::to_owned).chain([file.display().to_string()]).collect())
}

/// Finds `program` as `execvp` would, on the simulated disk and the real one.
pub(crate) fn locate(
    overlay: &Overlay,
    program: &str,
    env: &BTreeMap<String, String>,
    cwd: &Path,
) -> Result<PathBuf, Errno> {
    let folders =
        if program.contains('/') { "" } else { env.get("PATH").map_or("/usr/bin:/bin", String::as_str) };
    let mut refusal = Errno::NOENT;
    for file in
        folders.split(':').map(|folder| PathBuf::from_iter(cwd.join(folder).join(program).components()))
    {
        match overlay.look(&file) {
            Some(found) if found.kind.is_file() && found.mode & 0o111 != 0 => return Ok(file),
            Some(_) => refusal = Errno::ACCESS,
            None => {}
        }
    }
    Err(refusal)
}

pub(crate) fn find(
    overlay: &Overlay,
    program: &str,
    env: &BTreeMap<String, String>,
    cwd: &Path,
) -> Outcome<Kind> {
    let file = locate(overlay, program, env, cwd)?;
    let kind =
        if overlay.is_simulated(&file) { kind_of_simulated(overlay, &file) } else { kind_of_real(&file) };
    kind.ok_or_else(|| Refusal::Escape(format!("starts {}, which is not a Node program", file.display())))
}

fn kind_of_simulated(overlay: &Overlay, file: &Path) -> Option<Kind> {
    let text = overlay.disk.read_from(file, 0).ok()?;
    match launcher::parse(&text) {
        Some((program, _)) if program == NODE => Some(Kind::Node(Vec::new())),
        Some((program, _)) if program == SHELL => interpreter(SHELL, Vec::new()),
        Some(_) => Some(Kind::Simulated(file.to_owned())),
        None => script(&text, file),
    }
}

impl Kind {
    /// The command that starts it as a process of the simulator, under the name of `program`.
    pub fn command(&self, overlay: &Overlay, program: &str) -> Command {
        let own = |name| Command::new(overlay.disk.root().join("bin").join(name).display().to_string());
        let command = match self {
            Self::Node(leading) => own(NODE).args(leading),
            Self::Shell(name, leading) => own(SHELL).env(STANDS_FOR, *name).args(leading),
            Self::Utility(name) => own(SHELL).env(STANDS_FOR, *name),
            Self::Simulated(file) => Command::new(file.display().to_string()),
        };
        command.named(program.rsplit('/').next().unwrap_or(program))
    }
}
