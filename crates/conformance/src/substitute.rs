//! `sessim run --provider`: a third party's program in the place of one of the subject's fakes.

use sessim_harness::extend::{Error, provider_slot};
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::launch::{self, Isolation};
use super::profile::Profile;
use super::sandbox::Sandbox;
use sessim_harness::Subject;
use sessim_wire::text::shell_word;

#[derive(clap::Args)]
#[command(next_help_heading = "Real providers")]
pub struct Substitutes {
    /// With --world os: run COMMAND in the place of the fake for NAME (codex, opencode or code-mode)
    #[arg(long, value_name = "NAME=COMMAND")]
    pub provider: Vec<String>,
    /// Settings that let it run offline [default: the built-in profile of that name]
    #[arg(long, value_name = "NAME|FILE", requires = "provider")]
    profile: Option<String>,
    /// Stop if it cannot be kept off the network. With =false, go on
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, action = clap::ArgAction::Set)]
    #[arg(default_value_t = launch::is_required_by_default(), default_missing_value = "true", requires = "provider")]
    require_isolation: bool,
}

impl Substitutes {
    /// Changes `subject`, and takes this process off the network. Call it before any thread starts.
    pub fn apply(&self, subject: &mut Subject) -> Result<Isolation, Error> {
        for given in &self.provider {
            self.substitute(subject, given)?;
        }
        let isolation = Isolation::arrange(self.require_isolation)?;
        if isolation == Isolation::Namespace {
            launch::isolate().map_err(Error::CannotRun)?;
        }
        launch::adopt_orphans();
        Ok(isolation)
    }

    fn substitute(&self, subject: &mut Subject, given: &str) -> Result<(), Error> {
        let split = given.split_once('=').filter(|(_, command)| !command.trim().is_empty());
        let (name, command) =
            split.ok_or_else(|| Error::BadInput(format!("--provider takes NAME=COMMAND, not `{given}`")))?;
        let slot = provider_slot(subject, name).map_err(Error::BadInput)?;
        let usual = Profile::guess(&[name.to_owned()]).unwrap_or("none");
        let profile = Profile::load(self.profile.as_deref().unwrap_or(usual)).map_err(Error::BadInput)?;
        let words = words(command)?;
        *slot = Some(Arc::new(move |root, model_url| script(&words, &profile, root, model_url)));
        Ok(())
    }
}

/// The command's words, with its paths made absolute, since a run has a directory of its own.
fn words(command: &str) -> Result<Vec<String>, Error> {
    let unclosed = || Error::BadInput(format!("--provider: a quote is not closed in `{command}`"));
    let mut words = shlex::split(command).ok_or_else(unclosed)?;
    // The subject adds these itself.
    words.pop_if(|last| last == "app-server" || last == "serve");
    let path = std::env::var("PATH").unwrap_or_default();
    words.iter_mut().take(1).for_each(|program| *program = launch::locate(program, &path));
    if !words.first().is_some_and(|program| Path::new(program).is_file()) {
        return Err(Error::CannotRun(format!("cannot start `{command}`: there is no such program")));
    }
    let absolute = |word: String| {
        if word.contains('/') && Path::new(&word).exists() { launch::locate(&word, "") } else { word }
    };
    Ok(words.into_iter().map(absolute).collect())
}

/// An executable that carries the sandbox's variables, since hosts scrub the environment.
fn script(words: &[String], profile: &Profile, root: &Path, model_url: &str) -> io::Result<String> {
    let sandbox = Sandbox::within(root, profile, &[], Some(model_url))?;
    let variables = sandbox.env.iter().map(|(key, value)| shell_word(&format!("{key}={value}")));
    let command = words.iter().map(|word| shell_word(&sandbox.expand(word)));
    Ok(format!(
        "#!/bin/sh\nexport {}\nexec {} \"$@\"\n",
        Vec::from_iter(variables).join(" "),
        Vec::from_iter(command).join(" ")
    ))
}
