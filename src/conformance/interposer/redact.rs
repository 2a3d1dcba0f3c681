//! Removes keys, tokens and home paths from recordings.
//!
//! It knows a secret by its shape, by the name of the field, flag or variable that holds it, or by
//! its being the value of such a variable in our own environment.

use regex::{Captures, Regex};
use serde_json::Value;

const REMOVED: &str = "[redacted]";
/// Shorter values are too likely to occur by chance.
const SECRET_LENGTH_MIN: usize = 8;

/// How names of secrets end. `token` is singular on purpose: `input_tokens` is a count.
const NAME: &str = r"(?i-u:api[-_]?key|access[-_]?key|private[-_]?key|secret[-_]?key|[-_]key|token|secret|passw(?:or)?d|passphrase|authorization|cookie|credentials?)";

const SHAPES: &[&str] = &[
    r"(?-u:\b)(?:sk|pk|rk)[-_][A-Za-z0-9_-]{12,}",
    r"(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|ya29\.|AIza)[A-Za-z0-9_.-]{20,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*",
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*PRIVATE KEY-----)?",
];

const HOMES: &str = r"/(?:home|Users)/[A-Za-z0-9_.@-]+";

pub(crate) struct Redactor {
    /// Secrets from the environment.
    known: Vec<String>,
    secret: Regex,
    /// A label to keep, then a secret.
    labelled: Regex,
    name: Regex,
    home: Regex,
    /// Matches any JSON text in which the others could find something.
    suspect: Regex,
}

impl Redactor {
    pub(crate) fn for_this_process() -> Self {
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        Self::new(std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect())
    }

    fn new(environment: Vec<(String, String)>) -> Self {
        let compile = |pattern: &str| {
            let built = regex::RegexBuilder::new(pattern).size_limit(usize::MAX).build();
            built.expect("the patterns are fixed or escaped")
        };
        let name = compile(&format!("{NAME}$"));
        let mut homes = vec![HOMES.to_owned()];
        let mut known = Vec::new();
        for (variable, value) in environment {
            if variable == "HOME" && value.len() > 1 {
                let home = value.trim_end_matches('/');
                // Claude names a project's folder after its path, with dashes.
                let dashed = home.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
                homes.insert(0, format!(r"{}(?-u:\b)", regex::escape(home)));
                if home.matches('/').count() > 1 {
                    // OpenCode also gives a path without its first slash.
                    homes.push(format!(r"(?-u:\b){}(?-u:\b)", regex::escape(home.trim_start_matches('/'))));
                }
                homes.push(format!("/{}(?-u:\\b)", regex::escape(&dashed)));
            } else if name.is_match(&variable) && value.len() >= SECRET_LENGTH_MIN {
                known.push(value);
            }
        }
        let shapes = SHAPES.iter().map(|shape| (*shape).to_owned());
        let secret =
            known.iter().map(|value| regex::escape(value)).chain(shapes).collect::<Vec<_>>().join("|");
        let label =
            format!(r#"{NAME}\\*["']? ?[=:] ?\\*["']?(?:Bearer |Basic )?|Bearer |://[A-Za-z0-9_.%-]+:"#);
        let labelled =
            format!(r#"({label})[^ \t\r\n"'\\,;&@/\[][^ \t\r\n"'\\,;&@]{{{},}}"#, SECRET_LENGTH_MIN - 1);
        let ends = known.iter().flat_map(|value| {
            [value.get(..SECRET_LENGTH_MIN), value.get(value.len() - SECRET_LENGTH_MIN..)]
                .into_iter()
                .flatten()
        });
        let as_json = |text: &str| regex::escape(Value::from(text).to_string().trim_matches('"'));
        let fixed = [secret.clone(), homes.join("|"), label, format!("{NAME}\""), r"\\[u/]".into()];
        let suspect = ends.map(as_json).chain(fixed).collect::<Vec<_>>().join("|");
        Self {
            secret: compile(&secret),
            labelled: compile(&labelled),
            home: compile(&homes.join("|")),
            suspect: compile(&suspect),
            name,
            known,
        }
    }

    /// Whether JSON text may hold anything to remove. If not, it need not be parsed.
    pub(super) fn suspects(&self, json: &str) -> bool {
        self.suspect.is_match(json)
    }

    pub(crate) fn value(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => {
                let mut follows_flag = false;
                for item in items {
                    let is_flag =
                        item.as_str().is_some_and(|arg| arg.starts_with('-') && self.name.is_match(arg));
                    self.member(std::mem::replace(&mut follows_flag, is_flag), item);
                }
            }
            Value::Object(members) => {
                // ACP and MCP give variables and headers as `{ name, value }`.
                let is_pair =
                    members.get("name").and_then(Value::as_str).is_some_and(|name| self.name.is_match(name));
                for (key, mut member) in std::mem::take(members) {
                    self.member(self.name.is_match(&key) || (is_pair && key == "value"), &mut member);
                    members.insert(self.text(&key), member);
                }
            }
            _ => {}
        }
    }

    fn member(&self, is_secret: bool, value: &mut Value) {
        match value {
            Value::String(text) if is_secret && !text.is_empty() => *value = REMOVED.into(),
            _ => self.value(value),
        }
    }

    fn text(&self, text: &str) -> String {
        let text = self.without_fragments(text);
        let text = self.secret.replace_all(&text, REMOVED);
        let text = self.labelled.replace_all(&text, |found: &Captures| {
            // In a URL, what follows a colon is a password only if an @ comes next; else it is a port.
            let is_port = found[1].starts_with("://") && !text[found.get_match().end()..].starts_with('@');
            if is_port { found[0].to_owned() } else { format!("{}{REMOVED}", &found[1]) }
        });
        self.home.replace_all(&text, "~").into_owned()
    }

    /// A streamed reply may cut a known secret in two.
    fn without_fragments(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for secret in &self.known {
            let cuts = || secret.char_indices().map(|(at, _)| secret.split_at(at));
            let long = |part: &&str| (SECRET_LENGTH_MIN..secret.len()).contains(&part.len());
            if let Some(tail) = cuts().map(|(_, tail)| tail).filter(long).find(|tail| text.starts_with(tail))
            {
                text.replace_range(..tail.len(), REMOVED);
            }
            if let Some(head) =
                cuts().rev().map(|(head, _)| head).filter(long).find(|head| text.ends_with(head))
            {
                text.replace_range(text.len() - head.len().., REMOVED);
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn redactor() -> Redactor {
        let environment = [("HOME", "/srv/ada"), ("ACME_KEY", "0000planted-1111-planted2222")];
        Redactor::new(environment.map(|(name, value)| (name.into(), value.into())).into())
    }

    #[test]
    fn a_secret_is_found_wherever_it_sits() {
        let redactor = redactor();
        for mut message in [
            json!("my key is sk-ant-planted-0123456789."),
            json!("from the environment: 0000planted-1111-planted2222!"),
            json!({ "delta": "cut: 0000planted-1" }),
            json!({ "delta": "111-planted2222 in two" }),
            json!({ "accessToken": "planted" }),
            json!({ "env": [{ "name": "DB_PASSWORD", "value": "planted" }] }),
            json!(["--api-key", "planted"]),
            json!("curl -H 'Authorization: Bearer planted00' https://me:planted00@example.com"),
            json!("export GITHUB_TOKEN=planted00"),
            json!(r#"{"refresh_token": "planted00"}"#),
            json!({ "/home/planted/notes.txt": "/Users/planted/x" }),
        ] {
            assert!(redactor.suspects(&message.to_string()), "{message}");
            redactor.value(&mut message);
            assert!(!message.to_string().contains("planted"), "{message}");
        }
    }

    #[test]
    fn the_rest_is_kept() {
        let mut message = json!({
            "cwd": "/srv/ada/work",
            "path": "srv/ada/work",
            "other": "/srv/adam",
            "usage": { "input_tokens": 12345678 },
            "text": "the task-0123456789abcdef at http://127.0.0.1:4096/session",
        });
        let mut expected = message.clone();
        expected["cwd"] = "~/work".into();
        expected["path"] = "~/work".into();
        redactor().value(&mut message);
        assert_eq!(message, expected);
    }
}
