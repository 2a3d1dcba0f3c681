//! What a third-party program needs in order to run offline. Ours are the files in `profiles/`.

use std::path::{Component, Path};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use sessim_fakes::turn::Act;
use sessim_world::units;

use sessim_harness::extend::{files, merge};
use sessim_wire::redact::Redactor;
use sessim_wire::template;
use sessim_wire::text::{Origin, Problem, Source, is_slip, nearest, typed};

macro_rules! built_in {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../profiles/", $name, ".yaml")))),*] };
}

const BUILT_IN: [(&str, &str); 9] =
    built_in!("claude" "claude-agent-acp" "codex" "codex-acp" "gemini" "kilo" "opencode" "opencode2" "vibe");

/// The calls that a profile can set, beside `permission`.
const CALLS: [&str; 4] = ["shell", "write", "plan", "delegate"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Written {
    #[serde(rename = "format")]
    _format: u8,
    like: Option<String>,
    env: Option<Map<String, Value>>,
    files: Option<Map<String, Value>>,
    sign_in: Option<String>,
    start_timeout: Option<Value>,
    permission: Option<Act>,
    shell: Option<Act>,
    write: Option<Act>,
    plan: Option<Act>,
    delegate: Option<Act>,
}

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
    /// The model's acts for the other things that checks have it do, by their names in [`CALLS`].
    pub calls: Map<String, Value>,
}

impl Default for Profile {
    fn default() -> Self {
        let permission = json!({ "shell": "touch '{workspace}/touched'" });
        let (env, files, calls) = Default::default();
        Profile { env, files, sign_in: None, start_timeout: None, permission, calls }
    }
}

impl Profile {
    /// The built-in profile with this name, or else the file. `none` is the empty profile.
    pub fn load(name: &str) -> Result<Self, String> {
        let source = match built_in(name) {
            Some(source) => Ok(source),
            None if name == "none" => return Ok(Profile::default()),
            None if Path::new(name).exists() => files::read(Path::new(name)),
            None => {
                return Err(format!(
                    "`{name}` is neither a file nor a built-in profile{}",
                    nearest(name, names())
                ));
            }
        };
        let profile =
            source.and_then(|source| Self::parse(&source)).map_err(|problem| problem.to_string())?;
        Redactor::shared().learn("", &json!([profile.env, profile.files]));
        Ok(profile)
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
            let program = match program {
                "vibe-acp" | "mistral-vibe" => "vibe",
                _ if program == "kilocode" || argument.starts_with("@kilocode/") => "kilo",
                _ => program,
            };
            names().into_iter().find(|name| *name == program)
        })
    }

    fn parse(source: &Arc<Source>) -> Result<Self, Problem> {
        let (document, root) = (source.parse()?, Origin::root(source));
        if document["format"] != 1 {
            return Err(root.problem("a profile is a map with `format: 1`"));
        }
        let written: Written = typed(&document).map_err(|misfit| misfit.problem(&root, "a profile"))?;
        for key in ["like", "sign-in", "start-timeout", "permission"].into_iter().chain(CALLS) {
            let is_empty =
                document.get(key).filter(|value| value.is_null()).map(|_| format!("`{key}` has no value"));
            if let Some(cause) = is_empty.or_else(|| misspelt_placeholder(&document[key])) {
                return Err(root.child(key).key_problem(cause));
            }
        }
        let mut profile = Profile::default();
        if let Some(like) = &written.like {
            let unknown = || format!("there is no built-in profile `{like}`{}", nearest(like, names()));
            profile = Self::parse(&built_in(like).ok_or_else(|| root.child("like").problem(unknown()))?)?;
        }
        let is_variable: fn(&str) -> bool = |name| !name.contains(['=', '\0']);
        let is_inside =
            |path: &str| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        for (key, entries, into, is_valid, rule) in [
            ("env", written.env, &mut profile.env, is_variable, "the name of a variable"),
            ("files", written.files, &mut profile.files, is_inside, "a path inside HOME"),
        ] {
            for (name, value) in entries.into_iter().flatten() {
                if name.is_empty() || !is_valid(&name) {
                    return Err(root.child(key).child(&name).key_problem(format!("`{name}` is not {rule}")));
                }
                let is_empty =
                    value.is_null().then(|| format!("`{name}` has no value; for empty text write \"\""));
                if let Some(cause) = is_empty.or_else(|| misspelt_placeholder(&value)) {
                    return Err(root.child(key).child(&name).key_problem(cause));
                }
                merge(into.entry(name).or_insert(Value::Null), value);
            }
        }
        if let Some(timeout) = &written.start_timeout {
            let timeout =
                units::duration_of(timeout).map_err(|cause| root.child("start-timeout").problem(cause));
            profile.start_timeout = Some(timeout?);
        }
        if written.permission.is_some() {
            profile.permission = document["permission"].clone();
        }
        for (key, act) in
            CALLS.into_iter().zip([written.shell, written.write, written.plan, written.delegate])
        {
            profile.calls.extend(act.map(|_| (key.to_owned(), document[key].clone())));
        }
        if document.get("shell").is_some_and(|call| !call.to_string().contains("{command}")) {
            return Err(root
                .child("shell")
                .key_problem("`shell` needs `{command}` where the command line goes"));
        }
        Ok(Profile { sign_in: written.sign_in.or(profile.sign_in), ..profile })
    }
}

/// Other text in braces is left as it is, so a slip would reach the program unexpanded.
fn misspelt_placeholder(value: &Value) -> Option<String> {
    template::parts(value).filter_map(Value::as_str).find_map(|text| {
        let mut braces = text.match_indices('{').filter(|(at, _)| !text[..*at].ends_with('$'));
        braces.find_map(|(at, _)| {
            let name = text[at + 1..].split_inclusive(['{', '}']).next()?.strip_suffix('}')?;
            let meant = ["model_url", "home", "workspace"].into_iter().find(|known| is_slip(name, known))?;
            Some(format!("there is no placeholder `{{{name}}}`; did you mean `{{{meant}}}`?"))
        })
    })
}

fn names() -> [&'static str; BUILT_IN.len()] {
    BUILT_IN.map(|(name, _)| name)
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
        assert_eq!(guess("uvx --from mistral-vibe vibe-acp"), Some("vibe"));
        assert_eq!(guess("npx @kilocode/cli serve"), Some("kilo"));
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
