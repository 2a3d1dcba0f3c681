//! What a third-party program needs in order to run offline. Ours are the files in `profiles/`.

use std::path::{Component, Path};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};
use sessim_fakes::turn::Act;
use sessim_world::units;

use sessim_harness::extend::merge;
use sessim_wire::text::{Origin, Problem, Source, nearest};

macro_rules! built_in {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../profiles/", $name, ".yaml")))),*] };
}

const BUILT_IN: [(&str, &str); 6] =
    built_in!("claude" "claude-agent-acp" "codex" "codex-acp" "gemini" "opencode");
const KEYS: [&str; 7] = ["format", "like", "env", "files", "sign-in", "start-timeout", "permission"];

#[derive(Clone, Debug)]
pub(crate) struct Profile {
    /// A value that is not text is written as JSON, here and in `files`.
    pub env: Map<String, Value>,
    /// By path under HOME.
    pub files: Map<String, Value>,
    /// The id of the ACP sign-in method to use.
    pub sign_in: Option<String>,
    /// How long a launch may take, if not as long as a check.
    pub start_timeout: Option<Duration>,
    /// An act of the model that needs the user's permission, and creates `{workspace}/touched`.
    pub permission: Value,
}

impl Default for Profile {
    fn default() -> Self {
        let permission = json!({ "shell": "touch '{workspace}/touched'" });
        Profile { env: Map::new(), files: Map::new(), sign_in: None, start_timeout: None, permission }
    }
}

impl Profile {
    /// The built-in profile with this name, or else the file. `none` is the empty profile.
    pub fn load(name: &str) -> Result<Self, String> {
        let names = || BUILT_IN.iter().map(|(name, _)| *name);
        let source = match built_in(name) {
            Some(source) => Ok(source),
            None if name == "none" => return Ok(Profile::default()),
            None if Path::new(name).exists() => Source::read(Path::new(name)),
            None => {
                return Err(format!(
                    "`{name}` is neither a file nor a built-in profile{}",
                    nearest(name, names())
                ));
            }
        };
        source.and_then(|source| Self::parse(&source)).map_err(|problem| problem.to_string())
    }

    /// The name of the built-in profile for a command that runs a known program, perhaps through a
    /// wrapper or `npx`.
    pub fn guess(command: &[String]) -> Option<&'static str> {
        command.iter().find_map(|argument| {
            let file = argument.rsplit('/').next()?.split('@').next()?;
            let program = file
                .trim_end_matches(".js")
                .trim_end_matches("-cli")
                .trim_end_matches("-ai")
                .trim_end_matches("-code");
            BUILT_IN.iter().map(|(name, _)| *name).find(|name| *name == program)
        })
    }

    fn parse(source: &Arc<Source>) -> Result<Self, Problem> {
        let (document, root) = (source.parse()?, Origin::root(source));
        if document["format"] != 1 {
            return Err(root.problem("a profile is a map with `format: 1`"));
        }
        let mut profile = Profile::default();
        if let Some(like) = document.get("like") {
            let like = like.as_str().unwrap_or_default();
            let unknown = || {
                format!(
                    "there is no built-in profile `{like}`{}",
                    nearest(like, BUILT_IN.map(|(name, _)| name))
                )
            };
            profile = Self::parse(&built_in(like).ok_or_else(|| root.child("like").problem(unknown()))?)?;
        }
        for (key, value) in document.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            if !KEYS.contains(&key.as_str()) {
                return Err(root
                    .child(key)
                    .key_problem(format!("a profile has no key `{key}`{}", nearest(key, KEYS))));
            }
            profile.set(key, value).map_err(|cause| root.child(key).problem(cause))?;
        }
        Ok(profile)
    }

    fn set(&mut self, key: &str, value: &Value) -> Result<(), String> {
        match key {
            "env" | "files" => {
                for (name, value) in value.as_object().ok_or(format!("`{key}` takes a map"))? {
                    let (into, is_valid, rule) = match key {
                        "env" => (&mut self.env, !name.contains(['=', '\0']), "the name of a variable"),
                        _ => (
                            &mut self.files,
                            Path::new(name).components().all(|part| matches!(part, Component::Normal(_))),
                            "a path inside HOME",
                        ),
                    };
                    if name.is_empty() || !is_valid {
                        return Err(format!("`{name}` is not {rule}"));
                    }
                    merge(into.entry(name).or_insert(Value::Null), value.clone());
                }
            }
            "sign-in" => {
                self.sign_in = Some(value.as_str().ok_or("`sign-in` takes the id of a method")?.to_owned())
            }
            "start-timeout" => self.start_timeout = Some(units::duration_of(value)?),
            "permission" => {
                serde_json::from_value::<Act>(value.clone()).map_err(|error| error.to_string())?;
                self.permission = value.clone();
            }
            _ => {}
        }
        Ok(())
    }
}

fn built_in(name: &str) -> Option<Arc<Source>> {
    BUILT_IN
        .iter()
        .find(|(known, _)| *known == name)
        .map(|(_, text)| Source::new(format!("profiles/{name}.yaml"), text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_programs_find_their_profiles() {
        let guess = |line: &str| Profile::guess(&Vec::from_iter(line.split(' ').map(str::to_owned)));
        assert_eq!(guess("npx -y @google/gemini-cli@0.72.0 --acp"), Some("gemini"));
        assert_eq!(guess("./node_modules/.bin/codex-acp"), Some("codex-acp"));
        assert_eq!(guess("node codex/agent.js"), None);
        for (name, _) in BUILT_IN {
            assert!(Profile::load(name).unwrap().start_timeout.is_some(), "{name}");
        }
    }

    #[test]
    fn a_profile_cannot_write_outside_home() {
        for path in ["../x", "/etc/x", "a/../../x"] {
            let source = Source::new("p.yaml", &format!("format: 1\nfiles: {{ {path}: x }}"));
            assert_eq!(
                Profile::parse(&source).unwrap_err().to_string(),
                format!("p.yaml:2: `{path}` is not a path inside HOME")
            );
        }
    }
}
