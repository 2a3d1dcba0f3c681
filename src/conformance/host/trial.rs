//! Runs the host once, against stand-ins that play one check, and gathers the evidence.

use std::io::{self, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::{Duration, Instant};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::HostSuite;
use super::catalog::{Check, Ending, Intervention};
use super::process::{Finished, Process};
use crate::conformance::install::{Folder, write_whole};
use crate::conformance::interposer::journal::Entry;
use crate::conformance::launch::descendants;
use crate::conformance::sandbox::Sandbox;
use crate::scenario::pattern::matches;

pub(super) const PROMPT: &str = "Where is the kettle?";
pub(super) const LATER_PROMPT: &str = "And where are the cups?";
pub(super) const LATER_REPLY: &str = "The cups hang by the window.";

const POLL: Duration = Duration::from_millis(5);
/// How long a process may take to go, once it should. Hosts wait seconds before they insist.
const GRACE: Duration = Duration::from_secs(6);
/// A cancel command may not return until the provider, which is waiting for us, has gone on.
const CANCEL_TIME: Duration = Duration::from_secs(2);
/// How long a host gets to act on an intervention before the provider goes on.
const HEAD_START: Duration = Duration::from_millis(300);
const JOURNAL_SIZE_MAX: u64 = 64 << 20;

pub(super) struct Evidence {
    pub client: Finished,
    /// The client of a prompt that was sent during the first.
    pub queued: Option<Finished>,
    /// The client of a prompt that was sent after the faults.
    pub later: Option<Finished>,
    pub daemon: Option<Finished>,
    /// Whether a cancel reached the provider, or it was ended.
    pub stopped: bool,
    /// The journal up to the later prompt.
    pub journal: Vec<Entry>,
    /// The commands of the processes that outlived the host.
    pub leftovers: Vec<String>,
}

pub(super) struct Trial<'a> {
    suite: &'a HostSuite,
    check: &'a Check,
    sandbox: Sandbox,
    folder: Folder,
    listener: UnixListener,
    launches: Vec<UnixStream>,
    /// The first order that each launch gets.
    greeting: Value,
    daemon: Option<Process>,
}

impl<'a> Trial<'a> {
    pub fn prepare(suite: &'a HostSuite, check: &'a Check) -> io::Result<Self> {
        let mut sandbox = Sandbox::new(&suite.profile, &suite.options.env, None)?;
        let folder = Folder::install(&sandbox.home.with_file_name("bin"))?;
        let stand_in = |name: &str| folder.0.join(name).display().to_string();
        let provider = stand_in(&suite.protocol.stand_in);
        sandbox.env.values_mut().for_each(|value| *value = value.replace("{provider}", &provider));
        sandbox.env.entry("CODEX_PATH".into()).or_insert(stand_in("codex"));
        sandbox.env.insert("SESSIM_PROVIDER".into(), provider);
        let path = sandbox.env.entry("PATH".into()).or_insert_with(|| "/usr/bin:/bin".into());
        *path = format!("{}:{path}", folder.0.display());
        let listener = UnixListener::bind(folder.steering_socket())?;
        listener.set_nonblocking(true)?;
        let trial = Self {
            suite,
            check,
            sandbox,
            folder,
            listener,
            launches: Vec::new(),
            greeting: json!({ "start": true }),
            daemon: None,
        };
        trial.write_script(true)?;
        Ok(trial)
    }

    /// An error means that the host could not be started.
    pub fn run(mut self) -> io::Result<Evidence> {
        let (timeout, grace) = (self.suite.options.timeout, GRACE.min(self.suite.options.timeout));
        self.start_daemon()?;
        let mut client = self.start_client(PROMPT)?;
        let mut queued = None;
        if let Some(intervention) = self.check.then {
            let is_cued = |trial: &Self| trial.journal().iter().any(|entry| entry.is("paused"));
            if self.wait(timeout, |trial| is_cued(trial) || client.has_ended()) && is_cued(&self) {
                queued = self.intervene(intervention, &mut client)?;
            }
        }
        let in_time =
            self.wait(timeout, |_| client.has_ended() && queued.as_mut().is_none_or(Process::has_ended));
        let (client, queued) = (client.result(), queued.as_mut().map(Process::result));
        let stopped =
            self.check.outcome == Ending::Stopped && in_time && self.wait(grace, |trial| trial.is_stopped());

        let (mut later, mut journal) = (None, None);
        if self.daemon.is_some() && in_time && self.check.then != Some(Intervention::Terminate) {
            journal = Some(self.journal());
            self.write_script(false)?;
            self.order(&json!({ "heal": true }));
            let mut client = self.start_client(LATER_PROMPT)?;
            self.wait(timeout, |_| client.has_ended());
            later = Some(client.result());
        }
        if let Some(daemon) = &mut self.daemon {
            daemon.signal(Signal::TERM);
        }
        let is_allowed = self.check.leftovers == Some(super::catalog::Strictness::Allowed);
        let patience = if in_time && !is_allowed { grace } else { Duration::ZERO };
        self.wait(patience, |_| descendants().is_empty());
        let leftovers = descendants().into_iter().map(|process| process.command).collect();
        let daemon = self.daemon.as_mut().map(Process::result);
        let journal = journal.unwrap_or_else(|| self.journal());
        Ok(Evidence { client, queued, later, daemon, stopped, journal, leftovers })
    }

    /// Gives the client of a second prompt, if it sent one.
    fn intervene(&mut self, intervention: Intervention, client: &mut Process) -> io::Result<Option<Process>> {
        let mut queued = None;
        match intervention {
            Intervention::Terminate => self.daemon.as_mut().unwrap_or(client).signal(Signal::TERM),
            Intervention::Prompt => {
                self.write_script(false)?;
                queued = Some(self.start_client(LATER_PROMPT)?);
            }
            Intervention::Restart => {
                if let Some(mut daemon) = self.daemon.take() {
                    daemon.signal(Signal::KILL);
                    self.wait(GRACE, |_| daemon.has_ended());
                }
                self.write_script(false)?;
                self.start_daemon()?;
            }
            Intervention::Cancel => {
                let line = self.suite.commands.cancel.as_deref().unwrap_or_default();
                let mut cancel = self.start_shell(&line.replace("{pid}", &client.pid().to_string()))?;
                self.wait(CANCEL_TIME, |_| cancel.has_ended());
            }
        }
        self.wait(HEAD_START, |_| false);
        // A launch that starts from now on must not wait for the cue either.
        self.greeting["do"] = json!({ "release": "cue" });
        self.order(&self.greeting.clone());
        Ok(queued)
    }

    fn is_stopped(&self) -> bool {
        let (journal, cancel) = (self.journal(), self.suite.protocol.words.get("cancel"));
        let cued_launch = journal.iter().find(|entry| entry.is("paused")).map(|entry| entry.launch);
        let launch = journal.iter().find(|entry| entry.is("launch") && Some(entry.launch) == cued_launch);
        let is_alive =
            |launch: &Entry| descendants().iter().any(|process| *launch.detail("pid") == process.pid);
        !launch.is_some_and(is_alive)
            || cancel.is_some_and(|cancel| journal.iter().any(|entry| matches(cancel, &entry.json)))
    }

    fn write_script(&self, with_faults: bool) -> io::Result<()> {
        let script = self.check.script(LATER_PROMPT, LATER_REPLY, with_faults);
        write_whole(
            &self.folder.0.join(format!("{}.json", self.suite.protocol.stand_in)),
            script.to_string().as_bytes(),
        )
    }

    fn start(&self, argv: impl Iterator<Item = String>) -> io::Result<Process> {
        let argv: Vec<_> =
            argv.map(|arg| arg.replace("{provider}", &self.sandbox.env["SESSIM_PROVIDER"])).collect();
        Process::start(self.sandbox.command(&argv))
    }

    fn start_client(&self, prompt: &str) -> io::Result<Process> {
        self.start(self.suite.commands.client.iter().map(|arg| arg.replace("{prompt}", prompt)))
    }

    fn start_shell(&self, line: &str) -> io::Result<Process> {
        self.start(["/bin/sh", "-c", line].map(str::to_owned).into_iter())
    }

    fn start_daemon(&mut self) -> io::Result<()> {
        let (Some(serve), Some(ready)) = (&self.suite.commands.serve, &self.suite.commands.ready) else {
            return Ok(());
        };
        self.daemon = Some(self.start_shell(serve)?);
        let deadline = Instant::now() + self.suite.options.timeout;
        loop {
            let mut probe = self.start_shell(ready)?;
            self.wait(deadline.saturating_duration_since(Instant::now()), |_| probe.has_ended());
            if probe.result().status.is_some_and(|status| status.success()) {
                return Ok(());
            }
            let daemon = self.daemon.as_mut().expect("it was just started").result();
            let trouble = match daemon.status {
                Some(status) if !status.success() => format!("the --serve command ended with {status}"),
                _ if Instant::now() >= deadline => "the --ready command never succeeded".to_owned(),
                _ => {
                    self.wait(POLL * 10, |_| false);
                    continue;
                }
            };
            return Err(io::Error::other(format!("{trouble}{}", super::verdict::quote_stderr(&daemon))));
        }
    }

    /// Serves the steering socket until `done`, for at most `limit`. Says whether it was done.
    fn wait(&mut self, limit: Duration, mut done: impl FnMut(&Self) -> bool) -> bool {
        let deadline = Instant::now() + limit;
        loop {
            while let Ok((mut launch, _)) = self.listener.accept() {
                if writeln!(launch, "{}", self.greeting).and_then(|()| launch.set_nonblocking(true)).is_ok() {
                    self.launches.push(launch);
                }
            }
            // The journal is read from its file, so the reports are only drained.
            self.launches.retain(|launch| io::copy(&mut launch.take(u64::MAX), &mut io::sink()).is_err());
            self.daemon.as_mut().map(Process::has_ended);
            if done(self) {
                return true;
            }
            if Instant::now() >= deadline {
                return false;
            }
            std::thread::sleep(POLL);
        }
    }

    fn order(&mut self, order: &Value) {
        for launch in &mut self.launches {
            let _ = launch.write_all(format!("{order}\n").as_bytes());
        }
    }

    fn journal(&self) -> Vec<Entry> {
        let mut bytes = Vec::new();
        if let Ok(file) = std::fs::File::open(self.folder.journal(&self.suite.protocol.stand_in)) {
            let _ = file.take(JOURNAL_SIZE_MAX).read_to_end(&mut bytes);
        }
        bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect()
    }
}
