//! Keeps the processes of a confined run to what is the run's own.
//!
//! Every process of ours acts through [`Os`], so one policy here covers them all. A path is checked
//! and used under the journal's lock, so none of them can swap a link in between. A third party's
//! program, once it is allowed to start, is bound by none of this.
//!
//! A path, program or address outside the bounds is refused, and the supervisor hears of it. Other
//! people's processes and loopback ports only seem absent, since a made-up number may hit one by chance.

use super::state::Os;
use super::watch::{Bounds, Run};
use crate::launcher;
use crate::process::ProcessId;
use rustix::io::Errno;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

/// As many as Linux follows in one path.
const LINKS_MAX: usize = 40;
/// Variables by which the dynamic loader would run a file of the scenario's making.
const LOADER_PREFIXES: [&str; 2] = ["LD_", "DYLD_"];
/// In the list of the run's ports, this says that a third party's program is running, which may listen on any port.
const ANY_PORT: &str = "any";

impl Bounds {
    fn allows(&self, path: &Path) -> bool {
        self.allowed.iter().any(|allowed| path.starts_with(allowed))
    }

    fn is_launcher(&self, text: &[u8]) -> bool {
        let first_line = format!("#!{} {}\n", self.interpreter, launcher::FLAG);
        text.starts_with(first_line.as_bytes()) && launcher::parse(text).is_some()
    }
}

/// What an operation does with a path that ends in a symbolic link.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Link {
    Followed,
    Itself,
}

/// Where the kernel would find or make `path`. Unlike `canonicalize`, it need not exist.
fn resolve(path: &Path, last: Link) -> io::Result<PathBuf> {
    let names = |path: &Path| -> Vec<OsString> {
        let named = path.components().filter(|part| !matches!(part, Component::CurDir));
        named.rev().map(|part| part.as_os_str().to_owned()).collect()
    };
    let text = path.as_os_str().as_encoded_bytes();
    let follows_last = last == Link::Followed || text.ends_with(b"/") || text.ends_with(b"/.");
    let (mut resolved, mut pending, mut links) = (PathBuf::new(), names(path), 0);
    while let Some(name) = pending.pop() {
        if name == ".." {
            resolved.pop();
            continue;
        }
        resolved.push(name);
        // The links under /proc do not lead where their text says, so nothing there is resolved.
        if resolved.starts_with("/proc") || (pending.is_empty() && !follows_last) {
            resolved.extend(pending.iter().rev().filter(|name| *name != ".."));
            break;
        }
        match fs::read_link(&resolved) {
            Ok(_) if links == LINKS_MAX => return Err(Errno::LOOP.into()),
            Ok(target) => {
                links += 1;
                resolved.pop();
                pending.extend(names(&target));
            }
            Err(error) => match Errno::from_io_error(&error) {
                Some(Errno::INVAL | Errno::NOENT | Errno::NOTDIR) => {}
                // Such as a path grown too long to look at, which may well be a link.
                _ => return Err(error),
            },
        }
    }
    Ok(resolved)
}

fn note(folder: &Path, name: &str, contents: &str) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join(name), contents)
}

impl Os {
    fn confinement(&self) -> Option<(&Run, &Bounds)> {
        let run = self.watch.as_ref()?.run();
        Some((run, run.bounds.as_ref()?))
    }

    fn refuse<T>(&self, deed: String) -> io::Result<T> {
        self.watch.iter().for_each(|watch| watch.refuse(format!("{} may not {deed}", self.label.name)));
        Err(Errno::ACCESS.into())
    }

    /// Passes `path` on if this process may `verb` it.
    pub(super) fn reach<'a>(&self, verb: &str, path: &'a Path, last: Link) -> io::Result<&'a Path> {
        let Some((run, bounds)) = self.confinement() else { return Ok(path) };
        let resolved = resolve(path, last)?;
        if resolved.starts_with(&run.root) || bounds.allows(&resolved) {
            return Ok(path);
        }
        self.refuse(format!("{verb} {}, which is outside the run's folder", resolved.display()))
    }

    /// Programs search the folders above their own for a project. That ends at the bounds, and is no offence.
    pub(super) fn hide_folders_above(&self, path: &Path) -> io::Result<()> {
        let Some((run, bounds)) = self.confinement() else { return Ok(()) };
        let is_above = bounds.allowed.iter().chain([&run.root]).any(|within| within.starts_with(path));
        match is_above && !path.starts_with(&run.root) && !bounds.allows(path) {
            true => Err(Errno::ACCESS.into()),
            false => Ok(()),
        }
    }

    /// Whether a search of `PATH` sees this file. As in the simulator, it misses the machine's programs.
    pub(super) fn finds(&self, file: &Path) -> bool {
        self.confinement().is_none_or(|(run, bounds)| {
            file.starts_with(&run.root) || file.canonicalize().is_ok_and(|file| bounds.allows(&file))
        })
    }

    /// Lets the run start any file that holds this text, which the tester itself installs.
    #[cfg(feature = "supervisor")]
    pub(super) fn trust(&self, text: &str) -> io::Result<()> {
        match self.confinement() {
            Some((run, bounds)) if !bounds.is_launcher(text.as_bytes()) => {
                note(&run.trusted(), &super::sys::random().to_string(), text)
            }
            _ => Ok(()),
        }
    }

    /// Fails unless the executable at `path`, which holds `text`, may start with these variables.
    pub(super) fn admit(&self, path: &Path, text: &[u8], env: &BTreeMap<String, String>) -> io::Result<()> {
        let Some((run, bounds)) = self.confinement() else { return Ok(()) };
        if let Some(key) = env.keys().find(|key| LOADER_PREFIXES.iter().any(|start| key.starts_with(start))) {
            return self.refuse(format!("set {key}, which can load any code"));
        }
        if bounds.is_launcher(text) {
            return Ok(());
        }
        // What could not run anyway keeps its own error.
        rustix::fs::access(path, rustix::fs::Access::EXEC_OK)?;
        let path = path.canonicalize()?;
        if !path.is_file() {
            return Err(Errno::ACCESS.into());
        }
        let mut trusted = fs::read_dir(run.trusted()).into_iter().flatten().flatten();
        if bounds.allows(&path) || trusted.any(|copy| fs::read(copy.path()).is_ok_and(|copy| copy == text)) {
            return note(&run.ports(), ANY_PORT, "");
        }
        let shown = path.strip_prefix(&run.root).unwrap_or(&path).display();
        self.refuse(format!("run {shown}, which is none of the subject's programs"))
    }

    /// Whether a process is hidden, as no part of this confined run.
    pub(super) fn is_stranger(&self, id: ProcessId) -> bool {
        self.confinement().is_some_and(|(run, _)| !run.started(id))
    }

    /// Outside a pty of the run's, the controlling terminal is the user's own.
    pub(super) fn may_use_terminal(&self) -> bool {
        self.owns_streams && (self.terminal.is_some() || self.confinement().is_none())
    }

    /// Checks an address to listen on. Returns a function that must be called with the address that was then bound.
    pub(super) fn may_listen(
        &self,
        address: SocketAddr,
    ) -> io::Result<impl FnOnce(SocketAddr) -> io::Result<()> + use<>> {
        let ports = self.confinement().map(|(run, _)| run.ports());
        if ports.is_some() && !address.ip().is_loopback() {
            return self.refuse(format!("listen on {address}, which is not loopback"));
        }
        Ok(move |bound: SocketAddr| ports.map_or(Ok(()), |ports| note(&ports, &bound.to_string(), "")))
    }

    pub(super) fn may_connect(&self, address: SocketAddr) -> io::Result<()> {
        let Some((run, _)) = self.confinement() else { return Ok(()) };
        if !address.ip().is_loopback() {
            return self.refuse(format!("connect to {address}, which is not loopback"));
        }
        let is_ours = [&address.to_string(), ANY_PORT].iter().any(|name| run.ports().join(name).exists());
        if is_ours { Ok(()) } else { Err(Errno::CONNREFUSED.into()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::symlink;

    #[test]
    fn a_path_resolves_to_where_the_kernel_would_act() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        fs::create_dir_all(top.join("a/b")).unwrap();
        for (link, target) in [("deep", "a/b"), ("dangling", "deep/../new"), ("loop", "loop")] {
            symlink(target, top.join(link)).unwrap();
        }
        symlink(top.join("a"), top.join("absolute")).unwrap();
        for (path, last, expected) in [
            ("deep/..", Link::Itself, "a"),
            ("deep", Link::Itself, "deep"),
            ("deep/", Link::Itself, "a/b"),
            ("deep/.", Link::Itself, "a/b"),
            ("dangling", Link::Followed, "a/new"),
            ("absolute/b/./missing/file", Link::Itself, "a/b/missing/file"),
        ] {
            assert_eq!(resolve(&top.join(path), last).unwrap(), top.join(expected), "{path}");
        }
        assert!(resolve(&top.join("loop"), Link::Followed).is_err());
    }
}
