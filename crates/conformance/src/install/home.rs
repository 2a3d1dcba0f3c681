//! Keeps fakes out of the user's own home, and out of any folder that a real provider is using.
//!
//! A fake keeps its sessions where its provider would. This changes its variables where that is no place for them.

use std::ffi::{CStr, OsStr, OsString};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use sessim_fakes as fakes;

/// Where a provider keeps its sessions.
pub(super) struct Place {
    /// Names the folder.
    variable: &'static str,
    /// The folder under HOME, if that is not set.
    usual: &'static str,
    /// Whether a real provider has written sessions in such a folder.
    has_real_sessions: fn(&Path) -> bool,
}

pub(super) const CLAUDE: Place = Place {
    variable: "CLAUDE_CONFIG_DIR",
    usual: ".claude",
    has_real_sessions: |folder| any_session(&folder.join("projects"), 1, fakes::claude::is_real_transcript),
};
pub(super) const CODEX: Place = Place {
    variable: "CODEX_HOME",
    usual: ".codex",
    has_real_sessions: |folder| any_session(&folder.join("sessions"), 3, fakes::codex::is_real_rollout),
};
pub(super) const OPENCODE: Place = Place {
    variable: "XDG_DATA_HOME",
    usual: ".local/share",
    has_real_sessions: |folder| {
        ["opencode.db", "storage"].iter().any(|it| folder.join("opencode").join(it).exists())
    },
};
/// It only reads these, but a test must not depend on them, or show the keys in them.
pub(super) const OPENCODE_SETTINGS: Place =
    Place { variable: "XDG_CONFIG_HOME", usual: ".config", has_real_sessions: |_| false };
pub(super) const ACP: Place = Place { variable: "HOME", usual: "", has_real_sessions: |_| false };

/// Whether the first line of any file, `depth` folders down, is such.
fn any_session(folder: &Path, depth: usize, is_such: fn(&[u8]) -> bool) -> bool {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).any(|path| match depth {
        0 if !path.is_file() => false,
        0 => {
            let mut line = Vec::new();
            File::open(path).and_then(|file| BufReader::new(file).read_until(b'\n', &mut line)).is_ok()
                && is_such(&line)
        }
        _ => any_session(&path, depth - 1, is_such),
    })
}

/// The home that the system gives this user, whatever HOME says.
#[allow(unsafe_code)]
fn own_home() -> Option<PathBuf> {
    let (mut entry, mut found) = (std::mem::MaybeUninit::uninit(), std::ptr::null_mut());
    let mut strings = vec![0; 16 << 10];
    // SAFETY: the buffers outlive the call and the reading of its result, which is checked for null.
    unsafe {
        libc::getpwuid_r(
            libc::geteuid(),
            entry.as_mut_ptr(),
            strings.as_mut_ptr(),
            strings.len(),
            &mut found,
        );
        let home = found.as_ref().filter(|entry| !entry.pw_dir.is_null())?.pw_dir;
        Some(OsStr::from_bytes(CStr::from_ptr(home).to_bytes()).into())
    }
}

/// Follows links as far as the path exists.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let real = path
        .ancestors()
        .find_map(|start| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?)));
    real.unwrap_or(path)
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

struct Homes {
    own: Option<PathBuf>,
    /// HOME, unless that is the user's own.
    throwaway: Option<PathBuf>,
}

impl Homes {
    fn new() -> Self {
        let own = own_home().map(|home| resolved(&home));
        Self { throwaway: variable("HOME").filter(|home| Some(resolved(home)) != own), own }
    }

    fn is_in_throwaway(&self, path: &Path) -> bool {
        self.throwaway.as_ref().is_some_and(|home| resolved(path).starts_with(resolved(home)))
    }

    /// Settings lie directly in a home, or under a hidden folder there. Deeper down are projects, whose
    /// tests may make folders of their own.
    fn is_the_users(&self, folder: &Path, usual: &str) -> bool {
        let Some(own) = &self.own else { return false };
        let folder = resolved(folder);
        let is_hidden = |part: Component| part.as_os_str().as_bytes().starts_with(b".");
        let is_among_settings = folder.strip_prefix(own).is_ok_and(|within| {
            within.components().count() <= 1 || within.components().next().is_some_and(is_hidden)
        });
        let is_scratch = || {
            let mut roots =
                self.throwaway.iter().cloned().chain([std::env::temp_dir()]).map(|root| resolved(&root));
            roots.any(|root| folder.starts_with(&root) && !own.starts_with(&root))
        };
        folder == resolved(&own.join(usual)) || (is_among_settings && !is_scratch())
    }
}

impl Place {
    /// The variables that the fake must be given. `spare` makes a home for it, if it needs one.
    pub fn redirect(
        &self,
        spare: impl FnOnce() -> Result<PathBuf, String>,
    ) -> Result<Vec<(&'static str, OsString)>, String> {
        let homes = Homes::new();
        let is_free = |folder: &PathBuf| !homes.is_the_users(folder, self.usual);
        // Only a person at a real provider's terminal leaves a history of prompts.
        let is_unused = |folder: &PathBuf| !folder.join("history.jsonl").exists();
        let usual =
            homes.throwaway.as_ref().map(|home| home.join(self.usual)).filter(is_free).filter(is_unused);
        let named = variable(self.variable);
        let is_inherited =
            |folder: &PathBuf| !homes.is_in_throwaway(folder) && (self.has_real_sessions)(folder);
        let mut changes = Vec::new();
        match (&named, usual) {
            (Some(named), _) if is_free(named) && is_unused(named) && !is_inherited(named) => {}
            (None, Some(_)) if std::env::var_os(self.variable).is_none() => {}
            (_, Some(usual)) => changes.push((self.variable, usual.into())),
            (_, None) => changes.push((self.variable, spare()?.join(self.usual).into())),
        }
        // It may be a whole path, and then OpenCode's folder does not count.
        let database =
            variable("OPENCODE_DB").filter(|path| path.is_absolute() && self.usual == OPENCODE.usual);
        if let Some(database) = database.filter(|path| !is_free(path)) {
            changes.push(("OPENCODE_DB", database.to_string_lossy().replace('/', "-").into()));
        }
        Ok(changes)
    }
}
