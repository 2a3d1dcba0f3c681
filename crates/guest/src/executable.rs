//! What a guest means by the name of a program.

use crate::call::{Outcome, Refusal};
use crate::overlay::Overlay;
use rustix::io::Errno;
use sessim_world::fs::FileKind;
use sessim_world::launcher;
use std::collections::BTreeMap;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// The name of the program that runs Node with its arguments. A run has an executable of this name in `bin`.
pub const NODE: &str = "node";
/// The same, for the little of a shell that is simulated.
pub const SHELL: &str = "sh";

const HEAD_SIZE: u64 = 256;

pub(crate) enum Kind {
    /// With the arguments that go first: nothing for Node itself, or a script's options and path.
    Node(Vec<String>),
    Shell,
    /// One of the simulator's own programs, such as a fake.
    Simulated(PathBuf),
}

/// `None` if it cannot run in the simulator.
pub(crate) fn kind_of_real(file: &Path) -> Option<Kind> {
    match file.file_name()?.to_str()? {
        "node" | "nodejs" => Some(Kind::Node(Vec::new())),
        "sh" | "bash" | "dash" => Some(Kind::Shell),
        _ => {
            let mut head = Vec::new();
            std::fs::File::open(file).ok()?.take(HEAD_SIZE).read_to_end(&mut head).ok()?;
            script_for_node(&head, file)
        }
    }
}

fn script_for_node(text: &[u8], file: &Path) -> Option<Kind> {
    let line = str::from_utf8(text.strip_prefix(b"#!")?.split(|byte| *byte == b'\n').next()?).ok()?;
    let mut words = line.split_whitespace().skip_while(|word| !Path::new(word).ends_with("node"));
    words.next()?;
    Some(Kind::Node(words.map(str::to_owned).chain([file.display().to_string()]).collect()))
}

/// Finds `program` as `execvp` would, on the simulated disk and the real one.
pub(crate) fn find(
    overlay: &Overlay,
    program: &str,
    env: &BTreeMap<String, String>,
    cwd: &Path,
) -> Outcome<Kind> {
    let folders =
        if program.contains('/') { "" } else { env.get("PATH").map_or("/usr/bin:/bin", String::as_str) };
    let mut refusal = Errno::NOENT;
    for file in
        folders.split(':').map(|folder| PathBuf::from_iter(cwd.join(folder).join(program).components()))
    {
        let is_simulated = overlay.is_simulated(&file);
        let found = match is_simulated {
            true => {
                overlay.disk.metadata(&file, true).map(|found| (found.kind == FileKind::File, found.mode))
            }
            false => file.metadata().map(|found| (found.is_file(), found.permissions().mode())),
        };
        match found {
            Ok((true, mode)) if mode & 0o111 != 0 => {
                let kind = if is_simulated { kind_of_simulated(overlay, &file) } else { kind_of_real(&file) };
                let what = || format!("starts {}, which is not a Node program", file.display());
                return kind.ok_or_else(|| Refusal::Escape(what()));
            }
            Ok(_) => refusal = Errno::ACCESS,
            Err(_) => {}
        }
    }
    Err(refusal.into())
}

fn kind_of_simulated(overlay: &Overlay, file: &Path) -> Option<Kind> {
    let text = overlay.disk.read_from(file, 0).ok()?;
    match launcher::parse(&text) {
        Some((program, _)) if program == NODE => Some(Kind::Node(Vec::new())),
        Some((program, _)) if program == SHELL => Some(Kind::Shell),
        Some(_) => Some(Kind::Simulated(file.to_owned())),
        None => script_for_node(&text, file),
    }
}

impl Kind {
    /// The command that starts it as a process of the simulator, under the name of `program`.
    pub fn command(&self, overlay: &Overlay, program: &str) -> sessim_world::process::Command {
        let own = |name| overlay.disk.root().join("bin").join(name);
        let (file, leading) = match self {
            Self::Node(leading) => (own(NODE), &leading[..]),
            Self::Shell => (own(SHELL), &[][..]),
            Self::Simulated(file) => (file.clone(), &[][..]),
        };
        let name = program.rsplit('/').next().unwrap_or(program);
        sessim_world::process::Command::new(file.display().to_string()).named(name).args(leading)
    }
}
