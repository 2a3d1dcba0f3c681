//! Stand-ins for an ordinary Rust test, which steers them while its code runs.

mod launches;
mod on_path;
mod wait;
mod words;

pub use wait::Wait;
pub use words::{On, Script, Turn, Yaml};

use std::ffi::OsString;
use std::os::unix::net::{UnixListener, UnixStream};
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use serde_json::{Value, json};
use sessim_harness::Provider;
use sessim_harness::extend::{files, scratch_folder};
use sessim_wire::pattern::matches;
use sessim_wire::text::flow;
use sessim_world::units::show_duration;
use tempfile::TempDir;

use crate::install::{self, Folder};
use crate::interposer::journal::Entry;
use crate::interposer::{Faults, Framing, Side};
use crate::{own_command, socket_path};
use launches::{Launches, Trap};
use on_path::BorrowedPath;
use wait::or_panic;

const PATIENCE: Duration = Duration::from_secs(10);

/// A temporary folder with executables named `codex`, `claude`, `opencode` and `acp-agent`, which the code
/// under test starts as it would the real ones.
///
/// It is made for tests, so a mistake or a wait that is too long is a panic. Dropping it kills the stand-ins
/// that still run and removes the folder. It then panics if a hold or a fault never fired.
pub struct StandIns {
    folder: Folder,
    launches: Arc<Launches>,
    patience: Duration,
    borrowed_path: Option<BorrowedPath>,
    root: TempDir,
}

/// A message that is kept from its receiver, with all that follows it in the same direction.
pub struct Hold {
    name: String,
    launches: Arc<Launches>,
    patience: Duration,
}

impl StandIns {
    /// Installs them. Until there is a script, the model answers each prompt with `OK`.
    #[track_caller]
    pub fn install() -> Self {
        or_panic(Self::try_install().map_err(|cause| format!("cannot install the stand-ins: {cause}")))
    }

    fn try_install() -> std::io::Result<Self> {
        let root = scratch_folder()?;
        let folder = Folder(root.path().join("bin"));
        std::fs::create_dir(root.path().join("home"))?;
        // Another process writes them. In this one, a thread that forks meanwhile would keep one open, and
        // it could not be run.
        let installed =
            own_command::command()?.args(["fake", "install", "--keep-secrets"]).arg(&folder.0).output()?;
        if !installed.status.success() {
            return Err(std::io::Error::other(String::from_utf8_lossy(&installed.stderr)));
        }
        let listener = socket_path::shortened(&folder.steering_socket(), |path| UnixListener::bind(path))?;
        let launches = Arc::new(Launches::default());
        let served = launches.clone();
        std::thread::Builder::new().spawn(move || served.serve(listener))?;
        Ok(Self { folder, launches, patience: PATIENCE, borrowed_path: None, root })
    }

    /// Puts them first on this process's own `PATH` until they are dropped, for code that starts a provider by
    /// its name. Tests in one process that call this take turns.
    #[must_use]
    #[track_caller]
    pub fn on_path(mut self) -> Self {
        self.borrowed_path = Some(or_panic(BorrowedPath::take(|| self.path_variable())));
        self
    }

    /// Sets how long a wait may take. The default is 10 s.
    #[must_use]
    pub fn patience(mut self, patience: Duration) -> Self {
        self.patience = patience;
        self
    }

    /// The executable of one stand-in.
    pub fn path(&self, provider: Provider) -> PathBuf {
        self.folder.0.join(provider.executable())
    }

    /// `PATH` with the stand-ins first, and an empty `HOME`, for `Command::envs`.
    pub fn env(&self) -> [(&'static str, OsString); 2] {
        [("PATH", self.path_variable()), ("HOME", self.root.path().join("home").into())]
    }

    fn path_variable(&self) -> OsString {
        let rest = std::env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
        OsString::from_iter([self.folder.0.as_os_str(), ":".as_ref(), &rest])
    }

    /// Gives them a [`Script`], or one [`Turn`] for every prompt, from their next launch on.
    #[track_caller]
    pub fn script(&self, script: impl Into<Script>) {
        or_panic(self.set_script(script.into().0.to_string().as_bytes(), "json"));
    }

    /// The same with a script file or a recording.
    #[track_caller]
    pub fn script_file(&self, path: impl AsRef<Path>) {
        let path = path.as_ref();
        let ending = path.extension().and_then(|ending| ending.to_str()).filter(|it| it.starts_with("json"));
        or_panic(install::Script::read_if_any(Some(path)).and_then(|_| {
            self.set_script(
                &std::fs::read(path).map_err(|error| error.to_string())?,
                ending.unwrap_or("yaml"),
            )
        }));
    }

    fn set_script(&self, text: &[u8], ending: &str) -> Result<(), String> {
        let place = |ending| self.folder.0.join("script").with_extension(ending);
        files::save(&place(ending), text, files::Readers::Owner)?;
        let others = install::SCRIPT_ENDINGS.into_iter().filter(|other| *other != ending);
        others.for_each(|other| drop(std::fs::remove_file(place(other))));
        install::Script::read_if_any(Some(&place(ending))).map(drop)
    }

    /// Holds the next message that `on` selects, in whichever launch it comes.
    #[track_caller]
    pub fn hold(&self, on: On) -> Hold {
        Hold { name: self.trap(on, false), launches: self.launches.clone(), patience: self.patience }
    }

    /// Kills the provider at the next message that `on` selects, which is lost. Later launches are spared.
    #[track_caller]
    pub fn crash_at(&self, on: On) {
        self.trap(on, true);
    }

    #[track_caller]
    fn trap(&self, on: On, is_fatal: bool) -> String {
        let mut state = self.launches.state();
        let name = format!("{}-{}", if is_fatal { "crash" } else { "hold" }, state.traps.len() + 1);
        state.traps.insert(name.clone(), Trap { is_fatal, caught: None });
        drop(state);
        self.fault(json!({ "name": name, "on": on.0, "times": 1, "do": { "pause": name } }));
        name
    }

    /// Adds a message rule to every launch, as in `"{ on: { provider: $any }, do: { split: random } }"`.
    #[track_caller]
    pub fn fault(&self, rule: impl Yaml) {
        let mut rule = rule.value();
        assert!(rule.is_object(), "a rule is a map with `on` and `do`, not {rule}");
        or_panic(Faults::from_rules(Framing::Lines, &rule));
        or_panic(self.launches.order(|state| {
            if rule["name"].is_null() {
                rule["name"] = format!("fault-{}", state.rules.len() + 1).into();
            }
            state.rules.push(rule.clone());
            (json!({ "faults": [rule] }), state.numbers())
        }));
    }

    /// Kills every provider that runs, and returns once they are gone.
    #[track_caller]
    pub fn crash(&self) {
        self.newest();
        or_panic(self.launches.kill_all());
    }

    /// Has the newest provider send the host a message. For OpenCode it is an event.
    #[track_caller]
    pub fn emit(&self, message: impl Yaml) {
        self.act(json!({ "to-host": message.value() }));
    }

    /// Has the newest provider take the action of a message rule now, such as `"close: stdout"`.
    #[track_caller]
    pub fn act(&self, action: impl Yaml) {
        let (order, newest) = (json!({ "do": action.value() }), self.newest());
        let chosen = |numbers: Vec<usize>| numbers.into_iter().filter(|number| *number == newest).collect();
        or_panic(self.launches.order(|state| (order, chosen(state.numbers()))));
    }

    #[track_caller]
    fn newest(&self) -> usize {
        let newest = self.launches.state().numbers().pop();
        newest.expect("no stand-in is running; wait for one of the host's messages first")
    }

    /// Waits for a message from the host that matches, sent so far or later, and that no earlier call took.
    #[track_caller]
    pub fn received(&self, pattern: impl Yaml) -> Wait<Value> {
        let (launches, patience, pattern) = (self.launches.clone(), self.patience, pattern.value());
        Wait::new(move || {
            let mut searched = 0;
            launches.until(patience, &format!("the host had not sent {}", flow(&pattern)), |state| {
                let fits = |entry: &Entry| entry.from == Some(Side::Host) && matches(&pattern, &entry.json);
                let mut unseen = std::mem::replace(&mut searched, state.entries.len())..searched;
                let at = unseen.find(|at| fits(&state.entries[*at]) && state.taken.insert(*at))?;
                Some(state.entries[at].json.clone())
            })
        })
    }

    /// Waits until no stand-in runs, as should soon be so once the host has stopped its providers.
    pub fn all_ended(&self) -> Wait<()> {
        let (launches, patience) = (self.launches.clone(), self.patience);
        let are_over = |state: &mut launches::State| state.numbers().is_empty().then_some(());
        Wait::new(move || launches.until(patience, "a provider was still running", are_over))
    }

    /// All that the host has sent to one stand-in so far, over all its launches.
    pub fn sent(&self, provider: Provider) -> Vec<Value> {
        let journal = std::fs::read_to_string(self.folder.journal(provider.executable())).unwrap_or_default();
        let entries = journal.lines().filter_map(|line| serde_json::from_str::<Entry>(line).ok());
        entries.filter(|entry| entry.from == Some(Side::Host)).map(|entry| entry.json).collect()
    }

    /// Runs `work`, and panics with the latest messages if it hangs.
    #[track_caller]
    pub fn in_time<T>(&self, work: impl Future<Output = T>) -> impl Future<Output = T> {
        let (caller, patience) = (Location::caller(), self.patience);
        async move {
            let (_is_at_work, is_over) = mpsc::channel::<()>();
            let deadline = Wait::new(move || Ok(is_over.recv_timeout(patience))).into_future();
            tokio::select! { biased; value = work => value, _ = deadline => or_panic(Err(self.hang(caller))) }
        }
    }

    /// The same for work that blocks. It runs on another thread, which is abandoned if it hangs.
    #[track_caller]
    pub fn in_time_blocking<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        let (is_at_work, is_over) = mpsc::channel::<()>();
        let thread = std::thread::spawn(move || (work(), is_at_work).0);
        if is_over.recv_timeout(self.patience) == Err(mpsc::RecvTimeoutError::Timeout) {
            return or_panic(Err(self.hang(Location::caller())));
        }
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn hang(&self, caller: &Location) -> String {
        self.launches.state().explain(&format!(
            "the host hangs: it is still waiting after {}, at {caller}",
            show_duration(self.patience)
        ))
    }
}

impl Drop for StandIns {
    fn drop(&mut self) {
        self.launches.close();
        // This wakes the thread that listens, which then ends.
        let _ = socket_path::shortened(&self.folder.steering_socket(), |path| UnixStream::connect(path));
        let lacks = std::fs::read_to_string(self.folder.unimplemented()).unwrap_or_default();
        std::collections::BTreeSet::from_iter(lacks.lines())
            .iter()
            .for_each(|lack| eprintln!("warning: {lack}"));
        let state = self.launches.state();
        if let Some(rule) = state.unfired().filter(|_| !std::thread::panicking()) {
            let what = format!("{} never fired: nothing matched {}", flow(&rule["name"]), flow(&rule["on"]));
            or_panic(Err(state.explain(&what)))
        }
    }
}

impl Hold {
    /// Waits until the message is being held, and gives it.
    pub fn reached(&self) -> Wait<Value> {
        let (launches, patience, name) = (self.launches.clone(), self.patience, self.name.clone());
        let what = format!("{name} had not been reached");
        Wait::new(move || launches.until(patience, &what, |state| state.traps[&name].caught.clone()))
    }

    /// Lets the message go on.
    #[track_caller]
    pub fn release(self) {
        or_panic(self.launches.order(|state| (state.release(&self.name), state.numbers())));
    }
}
