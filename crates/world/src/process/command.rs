use crate::file::RawFile;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Where a child's standard stream leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stdio {
    /// Where the parent's does.
    Inherit,
    /// Nowhere.
    Null,
    /// To a pipe whose other end is in the [`Child`](super::Child).
    Piped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grouping {
    Inherit,
    NewGroup,
    NewSession,
}

/// A process to start. By default it inherits the environment, directory, streams and group.
#[derive(Clone)]
#[must_use]
pub struct Command {
    pub(crate) program: String,
    name: Option<String>,
    pub(crate) executable: Option<Rc<dyn RawFile>>,
    pub(crate) args: Vec<String>,
    inherits_env: bool,
    env: BTreeMap<String, Option<String>>,
    pub(crate) directory: Option<PathBuf>,
    pub(crate) stdio: [Stdio; 3],
    pub(crate) grouping: Grouping,
    pub(super) kills_on_drop: bool,
    #[cfg_attr(not(feature = "sim"), allow(dead_code))]
    pub(crate) remote: bool,
}

impl Command {
    /// Runs `program`: a path, or a name to look up on the parent's `PATH`.
    pub fn new(program: impl Into<String>) -> Self {
        Self {
            program: program.into(),
            name: None,
            executable: None,
            args: Vec::new(),
            inherits_env: true,
            env: BTreeMap::new(),
            directory: None,
            stdio: [Stdio::Inherit; 3],
            grouping: Grouping::Inherit,
            kills_on_drop: false,
            remote: false,
        }
    }

    /// Gives it a name in traces other than its executable's.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Adds an argument.
    pub fn arg(self, arg: impl Into<String>) -> Self {
        self.args([arg])
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Sets a variable.
    pub fn env(self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.envs([(key, value)])
    }

    /// Sets variables.
    pub fn envs(mut self, vars: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        self.env.extend(vars.into_iter().map(|(key, value)| (key.into(), Some(value.into()))));
        self
    }

    /// Leaves a variable out.
    pub fn env_remove(mut self, key: impl Into<String>) -> Self {
        self.env.insert(key.into(), None);
        self
    }

    /// Passes on none of the parent's variables.
    pub fn env_clear(mut self) -> Self {
        self.inherits_env = false;
        self
    }

    /// Sets the working directory.
    pub fn current_dir(mut self, directory: impl Into<PathBuf>) -> Self {
        self.directory = Some(directory.into());
        self
    }

    /// Sets standard input, output and error.
    pub fn stdio(mut self, stdin: Stdio, stdout: Stdio, stderr: Stdio) -> Self {
        self.stdio = [stdin, stdout, stderr];
        self
    }

    /// Pipes all three streams.
    pub fn piped(self) -> Self {
        self.stdio(Stdio::Piped, Stdio::Piped, Stdio::Piped)
    }

    /// Kills the child once its [`Process`](super::Process) and every clone of that have been dropped.
    pub fn kill_on_drop(mut self, kills: bool) -> Self {
        self.kills_on_drop = kills;
        self
    }

    /// Makes the child lead a new process group.
    pub fn new_group(mut self) -> Self {
        self.grouping = Grouping::NewGroup;
        self
    }

    /// Makes the child lead a new session and group, with no terminal.
    pub fn new_session(mut self) -> Self {
        self.grouping = Grouping::NewSession;
        self
    }

    /// In the simulator, runs it and its descendants on the second machine, which has its own address
    /// and keeps its power. On the OS there is one machine.
    pub fn remote(mut self) -> Self {
        self.remote = true;
        self
    }

    /// The executable's name, without its folder.
    pub(crate) fn name(&self) -> &str {
        let file = || Path::new(&self.program).file_name()?.to_str();
        self.name.as_deref().or_else(file).unwrap_or(&self.program)
    }

    pub(crate) fn environment(&self, parent: &BTreeMap<String, String>) -> BTreeMap<String, String> {
        let mut env = if self.inherits_env { parent.clone() } else { BTreeMap::new() };
        for (key, value) in &self.env {
            match value {
                Some(value) => env.insert(key.clone(), value.clone()),
                None => env.remove(key),
            };
        }
        env
    }
}
