//! A Node program as the subject: `--subject`, `--program` and `sessim.yaml`.

use super::guest_declarations::{Declarations, declare};
use super::invocation::Invocation;
use serde::Deserialize;
use sessim_guest::{Installation, NODE, Role, SHELL};
use sessim_harness::command::{Error, guest_program};
use sessim_harness::extend::provider_slot;
use sessim_harness::{Checker, Framing, Invariant, Program, Subject, files};
use sessim_wire::template::as_text;
use sessim_wire::text::{Origin, shell_word, typed};
use sessim_world::trace::{Event, EventKind};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub(super) const PROJECT_FILE: &str = "sessim.yaml";
const SUBJECT: &str = "subject";
/// How long a run goes on after its last step. It is short, since no invariant waits for a guest's timeouts and
/// each tick of a `setInterval` costs real time.
const CALM: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub(super) struct GuestFlags {
    /// Test this Node program, which serves JSON lines, such as 'node subject.ts' [default: from sessim.yaml]
    #[arg(long, value_name = "COMMAND")]
    subject: Option<String>,
    /// With --subject: another Node program, which the subject or a scenario may start as NAME
    #[arg(long, value_name = "NAME=COMMAND")]
    program: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Project {
    format: Option<u64>,
    subject: Option<String>,
    #[serde(default)]
    programs: BTreeMap<String, String>,
    #[serde(default)]
    requests: Declarations,
    #[serde(default)]
    notices: Declarations,
}

impl Project {
    fn read(folder: &Path) -> Result<Self, Error> {
        let file = folder.join(PROJECT_FILE);
        if !file.exists() {
            return Ok(Self::default());
        }
        let source = files::read(&file)?;
        let (written, root) = (source.parse()?, Origin::root(&source));
        let project =
            typed::<Option<Self>>(&written).map_err(|misfit| misfit.problem(&root, PROJECT_FILE))?;
        match project.unwrap_or_default() {
            Self { format: Some(format @ (0 | 2..)), .. } => Err(root
                .child("format")
                .problem(format!("this version of sessim reads format 1, not {format}"))
                .into()),
            project => Ok(project),
        }
    }
}

#[derive(Default)]
struct Assertions;

impl Checker for Assertions {
    fn check(&mut self, event: &Event) -> Result<(), String> {
        match &event.kind {
            EventKind::Notice { method, params } if method == "assertion/failed" => {
                Err(as_text(&params["message"]))
            }
            _ => Ok(()),
        }
    }
}

/// Finds in the project the packages that a command names, as in `npx tsx` and `node --import tsx`.
fn anchor_packages(words: &mut Vec<String>) {
    let named = usize::from(words[0] == "npx");
    let local = words.get(named).map(|name| format!("node_modules/.bin/{name}"));
    if let Some(local) = local.filter(|file| Path::new(file).is_file()) {
        words.splice(..=named, [local]);
    }
    let mut at = 1;
    while words[0].ends_with("node") && at < words.len() {
        let word = words[at].clone();
        let (option, joined) = word.split_once('=').map_or((&*word, None), |(it, name)| (it, Some(name)));
        at += 1;
        let (kind, resolver) = match option {
            "--import" | "--loader" => ("--input-type=module", "import.meta.resolve"),
            "-r" | "--require" => ("--input-type=commonjs", "require.resolve"),
            _ => continue,
        };
        let Some(name) = joined.or(words.get(at).map(String::as_str)) else { continue };
        let code = format!("process.stdout.write({resolver}(process.argv[1]))");
        let asked = std::process::Command::new(&words[0]).args([kind, "-e", &code, name]).output();
        // If it cannot be found, Node says so when the subject starts.
        let Some(found) = asked.ok().filter(|asked| asked.status.success()) else { continue };
        let found = String::from_utf8_lossy(&found.stdout).into_owned();
        if joined.is_some() { words[at - 1] = format!("{option}={found}") } else { words[at] = found }
    }
}

/// Splits a command, and makes the paths in it absolute, since a subject starts in the run's folder.
fn words_of(command: &str) -> Result<Vec<String>, Error> {
    let words = shlex::split(command).filter(|words| !words.is_empty());
    let mut words = words.ok_or_else(|| Error::BadInput(format!("`{command}` is not a command")))?;
    anchor_packages(&mut words);
    let anchored = |(at, word): (usize, String)| {
        let (option, name) =
            word.split_at(word.find('=').filter(|_| word.starts_with('-')).map_or(0, |it| it + 1));
        let is_file = Path::new(name).is_file() && (at > 0 || name.contains('/'));
        let file = std::path::absolute(name).ok().filter(|_| is_file);
        file.map(|file| format!("{option}{}", file.display())).unwrap_or(word)
    };
    let words = Vec::from_iter(words.into_iter().enumerate().map(anchored));
    let is_script =
        |word: &&String| [".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"].iter().any(|it| word.ends_with(it));
    match words
        .get(1)
        .filter(is_script)
        .filter(|script| !script.starts_with('-') && !Path::new(script).exists())
    {
        Some(script) => Err(Error::BadInput(format!("cannot find {script}, which `{command}` runs"))),
        None => Ok(words),
    }
}

impl GuestFlags {
    pub fn is_given(&self) -> bool {
        self.subject.is_some() || !self.program.is_empty()
    }

    /// The subject that the flags or the project's file name, if any. It runs in the simulator if there is an
    /// `os_command`, which is what to suggest when the simulator cannot run it.
    pub fn subject(&self, os_command: Option<String>) -> Result<Option<Subject>, Error> {
        let Project { subject, mut programs, mut requests, mut notices, .. } = Project::read("".as_ref())?;
        if self.subject.is_some() && self.subject != subject {
            requests.clear();
            notices.clear();
        }
        let Some(subject) = self.subject.clone().or(subject) else {
            return if self.is_given() {
                Err(Error::BadInput("--program needs --subject".into()))
            } else {
                Ok(None)
            };
        };
        for given in &self.program {
            let (name, command) = given
                .split_once('=')
                .ok_or_else(|| Error::BadInput(format!("--program takes NAME=COMMAND, not `{given}`")))?;
            programs.insert(name.to_owned(), command.to_owned());
        }
        let is_plain = |name: &str| name.starts_with(char::is_alphanumeric) && !name.contains(['/', '#']);
        if let Some(name) =
            programs.keys().find(|name| !is_plain(name) || [SUBJECT, NODE, SHELL].contains(&name.as_str()))
        {
            return Err(Error::BadInput(format!("a program cannot have the name `{name}`")));
        }
        let commands = [(SUBJECT.to_owned(), subject)].into_iter().chain(programs);
        let commands: Vec<_> =
            commands.map(|(name, command)| Ok((name, words_of(&command)?))).collect::<Result<_, Error>>()?;
        let subject = match os_command {
            Some(os_command) => simulated(commands, os_command)?,
            None => real(commands),
        };
        Ok(Some(declare(completed(subject), &requests, &notices)))
    }
}

/// The subject that the project's file in `folder` names, if any, for a command that runs nothing.
pub(super) fn described(folder: &Path) -> Result<Option<Subject>, Error> {
    let Project { subject, programs, requests, notices, .. } = Project::read(folder)?;
    let names = [SUBJECT.to_owned()].into_iter().chain(programs.into_keys());
    Ok(subject.map(|_| {
        declare(completed(real(names.map(|name| (name, Vec::new())).collect())), &requests, &notices)
    }))
}

fn completed(subject: Subject) -> Subject {
    let statement =
        "The subject never announces `assertion/failed`, as it does when one of its own assertions fails.";
    subject.calm(CALM).invariant(Invariant::safety::<Assertions>("ASSERTIONS", statement))
}

/// The command that runs these scenarios on real processes.
pub(super) fn os_command(invocation: &Invocation, paths: &[std::path::PathBuf]) -> String {
    invocation.replay(|given| {
        let run = paths
            .iter()
            .fold(given.of_command::<GuestFlags>("run"), |run, path| run.path(&path.to_string_lossy()));
        run.flag("world", "os")
    })
}

/// The first program is the subject. Any other replaces the fake that has its name.
fn with_fakes(programs: impl IntoIterator<Item = Program>) -> Subject {
    let mut programs = programs.into_iter();
    let fakes = [
        Program::new("acp", sessim_fakes::acp::main),
        Program::new("claude", sessim_fakes::claude::main),
        Program::new("codex", sessim_fakes::codex::main),
        Program::new("opencode", sessim_fakes::opencode::main).frames(Framing::Http, 128 << 20),
    ];
    let subject = Subject::new(programs.next().expect("there is a subject"));
    fakes.map(Program::scripted).into_iter().chain(programs).fold(subject, Subject::program)
}

fn simulated(commands: Vec<(String, Vec<String>)>, os_command: String) -> Result<Subject, Error> {
    let installation =
        Arc::new(Installation::for_program(&commands[0].1[0], os_command).map_err(Error::BadInput)?);
    let own = commands.into_iter().map(|(name, argv)| {
        let role = if name == SUBJECT { Role::Subject } else { Role::Other };
        guest_program(&name, sessim_guest::command(&installation, argv, role))
    });
    Ok(with_fakes(
        own.chain(sessim_guest::helpers(&installation).map(|(name, main)| guest_program(name, main))),
    ))
}

fn real(commands: Vec<(String, Vec<String>)>) -> Subject {
    let mut subject =
        with_fakes(commands.iter().map(|(name, _)| Program::new(name, |_| async { 1 }).stands_in_for(name)));
    let path = shell_word(&std::env::var("PATH").unwrap_or_default());
    for (name, argv) in commands {
        let line = Vec::from_iter(argv.iter().map(|word| shell_word(word))).join(" ");
        let text = format!("export PATH=\"$PATH\":{path}\nexec {line} \"$@\"\n");
        *provider_slot(&mut subject, &name).expect("it was just added") = Some(Arc::new(move |root, _| {
            std::fs::create_dir_all(root.join("tmp"))?;
            Ok(format!(
                "#!/bin/sh\nexport TMPDIR={}\n{text}",
                shell_word(&root.join("tmp").to_string_lossy())
            ))
        }));
    }
    subject
}
