//! The folders and environment that a third-party program gets.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::profile::Profile;

/// A key that works nowhere. Programs refuse to start without one.
const MADE_UP_KEY: &str = "sk-sessim-made-up-key";

/// A throwaway HOME and workspace, and an environment that holds nothing of the caller's but PATH.
pub(crate) struct Sandbox {
    pub home: PathBuf,
    pub workspace: PathBuf,
    pub env: BTreeMap<String, String>,
    model_url: Option<String>,
    _folder: Option<TempDir>,
}

impl Sandbox {
    /// Makes one in a temporary folder, which lasts as long as it does.
    pub fn new(profile: &Profile, env: &[(String, String)], model_url: Option<&str>) -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        let sandbox = Self::within(&folder.path().canonicalize()?, profile, env, model_url)?;
        Ok(Sandbox { _folder: Some(folder), ..sandbox })
    }

    /// Makes one in `root`. The variables in `env` win over the profile's, and those over ours.
    pub fn within(
        root: &Path,
        profile: &Profile,
        env: &[(String, String)],
        model_url: Option<&str>,
    ) -> io::Result<Self> {
        let [home, workspace, temporary] = ["home", "workspace", "tmp"].map(|name| root.join(name));
        for folder in [&home, &workspace, &temporary] {
            std::fs::create_dir_all(folder)?;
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
        let model_url = model_url.map(str::to_owned);
        let mut sandbox = Sandbox { home, workspace, env: variables, model_url, _folder: None };
        for (key, value) in &profile.env {
            sandbox.env.insert(key.clone(), sandbox.expand_to_text(value));
        }
        for (key, value) in env {
            sandbox.env.insert(key.clone(), sandbox.expand(value));
        }
        for (path, content) in &profile.files {
            let path = sandbox.home.join(path);
            std::fs::create_dir_all(path.parent().unwrap_or(&sandbox.home))?;
            std::fs::write(path, sandbox.expand_to_text(content))?;
        }
        Ok(sandbox)
    }

    /// Fills in `{home}`, `{workspace}` and `{model_url}`.
    pub fn expand(&self, text: &str) -> String {
        let text = text
            .replace("{home}", &self.home.to_string_lossy())
            .replace("{workspace}", &self.workspace.to_string_lossy());
        self.model_url.as_ref().map_or_else(|| text.clone(), |url| text.replace("{model_url}", url))
    }

    /// Expands every string and key in `value`.
    pub fn expand_value(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => Value::String(self.expand(text)),
            Value::Array(items) => items.iter().map(|item| self.expand_value(item)).collect(),
            Value::Object(map) => {
                map.iter().map(|(key, item)| (self.expand(key), self.expand_value(item))).collect()
            }
            other => other.clone(),
        }
    }

    /// Text stays text, and anything else is written as JSON.
    fn expand_to_text(&self, value: &Value) -> String {
        match self.expand_value(value) {
            Value::String(text) => text,
            other => other.to_string(),
        }
    }

    /// A command that runs `argv`, expanded, in this environment and the caller's directory.
    pub fn command(&self, argv: &[String]) -> Command {
        let mut argv = argv.iter().map(|argument| self.expand(argument));
        let mut command = Command::new(argv.next().unwrap_or_default());
        command.args(argv).env_clear().envs(&self.env);
        command
    }
}
