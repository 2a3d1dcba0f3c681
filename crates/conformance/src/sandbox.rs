//! The folders and environment that a third-party program gets.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use sessim_wire::template::{as_text, fill_placeholders, with_placeholders};
use sessim_wire::text::shell_word;

use super::profile::Profile;

/// A key that works nowhere. Programs refuse to start without one.
const MADE_UP_KEY: &str = "sk-sessim-made-up-key";

/// A throwaway HOME and workspace, and an environment that holds nothing of the caller's but PATH.
pub(crate) struct Sandbox {
    pub home: PathBuf,
    pub workspace: PathBuf,
    pub env: BTreeMap<String, String>,
    /// What `{home}` and the like stand for.
    pub placeholders: Vec<(&'static str, String)>,
}

impl Sandbox {
    /// Makes one in `root`. The variables in `env` win over the profile's, and those over ours.
    pub fn within(
        root: &Path,
        profile: &Profile,
        env: &[(String, String)],
        model_url: Option<&str>,
    ) -> io::Result<Self> {
        let make = |path: &Path, text: Option<String>| match text {
            Some(text) => std::fs::write(path, text),
            None => std::fs::create_dir_all(path),
        };
        Self::made_by(&make, root, profile, env, model_url)
    }

    /// The same on any disk. `make` writes a file, or without a text makes a folder and its parents.
    pub fn made_by(
        make: &dyn Fn(&Path, Option<String>) -> io::Result<()>,
        root: &Path,
        profile: &Profile,
        env: &[(String, String)],
        model_url: Option<&str>,
    ) -> io::Result<Self> {
        let [home, workspace, temporary] = ["home", "workspace", "tmp"].map(|name| root.join(name));
        for folder in [&home, &workspace, &temporary] {
            make(folder, None)?;
        }
        let mut variables = vec![
            ("HOME", home.display().to_string()),
            ("TMPDIR", temporary.display().to_string()),
            ("OPENAI_API_KEY", MADE_UP_KEY.to_owned()),
            ("ANTHROPIC_API_KEY", MADE_UP_KEY.to_owned()),
        ];
        variables.push(("PATH", std::env::var("PATH").unwrap_or_else(|_| "/usr/bin:/bin".to_owned())));
        if let Some(url) = model_url {
            variables
                .extend([("OPENAI_BASE_URL", format!("{url}/v1")), ("ANTHROPIC_BASE_URL", url.to_owned())]);
        }
        let variables = variables.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        let mut placeholders =
            vec![("home", home.display().to_string()), ("workspace", workspace.display().to_string())];
        placeholders.extend(model_url.map(|url| ("model_url", url.to_owned())));
        let mut sandbox = Sandbox { home, workspace, env: variables, placeholders };
        sandbox.set_variables(profile, env)?;
        for (path, content) in &profile.files {
            let path = sandbox.home.join(path);
            make(path.parent().unwrap_or(&sandbox.home), None)?;
            make(&path, Some(as_text(&sandbox.expand_value(content)?)))?;
        }
        Ok(sandbox)
    }

    /// Sets the profile's variables and then those in `env`, with the placeholders that it has now.
    pub fn set_variables(&mut self, profile: &Profile, env: &[(String, String)]) -> io::Result<()> {
        for (key, value) in &profile.env {
            self.env.insert(key.clone(), as_text(&self.expand_value(value)?));
        }
        for (key, value) in env {
            self.env.insert(key.clone(), self.expand(value));
        }
        Ok(())
    }

    pub fn expand(&self, text: &str) -> String {
        fill_placeholders(text, &self.placeholders)
    }

    pub fn expand_value(&self, value: &Value) -> io::Result<Value> {
        with_placeholders(value, &self.placeholders).map_err(io::Error::other)
    }

    /// A command that runs `argv` in this environment and the caller's directory. `own` are
    /// placeholders that only this command has.
    pub fn command(&self, argv: &[String], own: &[(&str, String)]) -> Command {
        let placeholders = [&self.placeholders, own].concat();
        let mut argv = argv.iter().map(|argument| fill_placeholders(argument, &placeholders));
        let mut command = Command::new(argv.next().unwrap_or_default());
        command.args(argv).env_clear().envs(&self.env);
        command
    }

    /// The same for a line of shell, in which each placeholder stays one word.
    pub fn shell_command(&self, line: &str, own: &[(&str, String)]) -> Command {
        let mut command = Command::new("/bin/sh");
        command.arg("-c").arg(fill_for_shell(line, &[&self.placeholders, own].concat()));
        command.env_clear().envs(&self.env);
        command
    }
}

/// Fills in placeholders, each quoted to suit the quotes that it stands in.
fn fill_for_shell(line: &str, placeholders: &[(&str, String)]) -> String {
    let (mut filled, mut open_quote, mut is_escaped) = (String::new(), None, false);
    for piece in line.split_inclusive(['\'', '"', '\\']) {
        let quote = |value: &str| match open_quote {
            Some(mark) if shell_word(value) != value => format!("{mark}{}{mark}", shell_word(value)),
            _ => shell_word(value),
        };
        let quoted = Vec::from_iter(placeholders.iter().map(|(name, value)| (*name, quote(value))));
        filled += &fill_placeholders(piece, &quoted);
        let last =
            piece.chars().next_back().filter(|_| !(std::mem::take(&mut is_escaped) && piece.len() == 1));
        match (open_quote, last) {
            (None, Some('\'' | '"')) => open_quote = last,
            (Some(_), _) if open_quote == last => open_quote = None,
            (None | Some('"'), Some('\\')) => is_escaped = true,
            _ => {}
        }
    }
    filled
}
