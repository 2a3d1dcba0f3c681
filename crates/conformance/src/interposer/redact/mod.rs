//! Removes keys, tokens and home paths from recordings.
//!
//! It knows a secret by its shape, by the name of the field, flag or variable that holds it, or by
//! its being the value of such a variable in our own environment.

mod streams;

use std::ops::Range;

use regex::{Captures, Regex};
use serde_json::Value;

use super::json_text::may_hide_words;
pub use streams::Streams;

const REMOVED: &str = "[redacted]";
/// Shorter values are too likely to occur by chance.
const SECRET_LENGTH_MIN: usize = 8;

/// How names of secrets end. `token` is singular on purpose: `input_tokens` is a count.
const NAME: &str = r"(?i-u:api[-_]?key|access[-_]?key|private[-_]?key|secret[-_]?key|[-_]key|token|secret|passw(?:or)?d|passphrase|authorization|cookie|credentials?)";
/// Every such name holds one of these.
const NAME_CLUES: [&str; 8] =
    ["key", "token", "secret", "passw", "passphrase", "authorization", "cookie", "credential"];

/// The ways that each kind of secret may start, and a pattern in which START stands for them.
const SHAPES: &[(&[&str], &str)] = &[
    (&["sk-", "sk_", "pk-", "pk_", "rk-", "rk_"], r"(?-u:\b)START[A-Za-z0-9_-]{12,}"),
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], r"START[A-Za-z0-9_.-]{20,}"),
    (&["glpat-", "npm_", "hf_", "ya29.", "AIza"], r"START[A-Za-z0-9_.-]{20,}"),
    (&["xox"], r"START[a-z]-[A-Za-z0-9_.-]{20,}"),
    (&["AKIA", "ASIA"], r"START[A-Z0-9]{16}"),
    (&["eyJ"], r"START[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}(?:\.[A-Za-z0-9_-]*)?"),
    (&["-----BEGIN "], r"START[A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*PRIVATE KEY-----)?"),
];

const HOME_FOLDERS: [&str; 2] = ["/home/", "/Users/"];

pub struct Redactor {
    /// Secrets from the environment.
    known: Vec<String>,
    secret: Regex,
    /// A label to keep, then a secret.
    labelled: Regex,
    name: Regex,
    home: Regex,
    /// Matches any JSON text in which the others could find something.
    suspect: Regex,
    /// Words in lower case, of which such text holds one. Looking for them is several times quicker.
    clues: regex::bytes::Regex,
}

impl Redactor {
    pub fn for_this_process() -> Self {
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        Self::new(std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect())
    }

    fn new(environment: Vec<(String, String)>) -> Self {
        let compile = |pattern: &str| {
            let built = regex::RegexBuilder::new(pattern).size_limit(usize::MAX).build();
            built.expect("the patterns are fixed or escaped")
        };
        let name = compile(&format!("{NAME}$"));
        let mut homes = vec![format!("{}[A-Za-z0-9_.@-]+", any_of(HOME_FOLDERS))];
        let starts = SHAPES.iter().flat_map(|(starts, _)| *starts);
        let fixed_clues = starts.chain(&NAME_CLUES).chain(&HOME_FOLDERS).chain(&["Bearer ", "://"]);
        let mut clues: Vec<String> = fixed_clues.map(|clue| (*clue).to_owned()).collect();
        let mut known = Vec::new();
        for (variable, value) in environment {
            let home = value.trim_end_matches('/');
            if variable == "HOME" && !home.is_empty() {
                // Claude names a project's folder after its path, with dashes.
                let dashed = format!("/{}", home.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
                homes.insert(0, format!(r"{}(?-u:\b)", any_of([home, &dashed])));
                clues.extend([home.to_owned(), dashed]);
                if home.matches('/').count() > 1 {
                    // OpenCode also gives a path without its first slash.
                    let relative = home.trim_start_matches('/');
                    homes.push(format!(r"(?-u:\b){}(?-u:\b)", any_of([relative])));
                    clues.push(relative.to_owned());
                }
            } else if name.is_match(&variable) && value.len() >= SECRET_LENGTH_MIN {
                known.push(value);
            }
        }
        let shapes = SHAPES.iter().map(|(starts, shape)| shape.replace("START", &any_of(*starts)));
        let secret =
            known.iter().map(|value| regex::escape(value)).chain(shapes).collect::<Vec<_>>().join("|");
        let label =
            format!(r#"{NAME}\\*["']? ?[=:] ?\\*["']?(?:Bearer |Basic )?|Bearer |://[A-Za-z0-9_.%-]+:"#);
        let labelled =
            format!(r#"({label})[^ \t\r\n"'\\,;&@/\[][^ \t\r\n"'\\,;&@]{{{},}}"#, SECRET_LENGTH_MIN - 1);
        let ends = known.iter().flat_map(|value| {
            let head = value.floor_char_boundary(SECRET_LENGTH_MIN);
            [&value[..head], &value[value.ceil_char_boundary(value.len() - SECRET_LENGTH_MIN)..]]
        });
        let fixed = [secret.clone(), homes.join("|"), label, format!("{NAME}\"")];
        let suspect = ends.clone().map(|end| regex::escape(&in_json(end))).chain(fixed);
        // In JSON text a word may start right after the `n` of `\n`.
        let suspect = suspect.collect::<Vec<_>>().join("|").replace(r"(?-u:\b)", "");
        let clues =
            clues.iter().map(String::as_str).chain(ends).map(|clue| in_json(clue).to_ascii_lowercase());
        let clues = regex::bytes::RegexBuilder::new(&any_of(clues)).size_limit(usize::MAX).build();
        Self {
            secret: compile(&secret),
            labelled: compile(&labelled),
            home: compile(&homes.join("|")),
            suspect: compile(&suspect),
            clues: clues.expect("the clues are escaped"),
            name,
            known,
        }
    }

    /// Whether JSON text may hold anything to remove. If not, it need not be parsed.
    pub(super) fn suspects(&self, json: &str) -> bool {
        may_hide_words(json.as_bytes()) || (self.has_clue(json) && self.suspect.is_match(json))
    }

    fn has_clue(&self, text: &str) -> bool {
        self.clues.is_match(&text.as_bytes().to_ascii_lowercase())
    }

    /// Where `text` holds a secret or a home, or ends with the start of a known secret.
    fn secrets_in(&self, text: &str) -> Vec<Range<usize>> {
        let whole = self.secret.find_iter(text).chain(self.home.find_iter(text)).map(|found| found.range());
        let labelled = self.labelled.captures_iter(text).filter(|found| !is_port(found, text));
        let labelled =
            labelled.map(|found| found.get_match().start() + found[1].len()..found.get_match().end());
        let begun = self.known.iter().filter_map(|secret| cut_head(secret, text));
        whole.chain(labelled).chain(begun.map(|head| text.len() - head.len()..text.len())).collect()
    }

    pub fn value(&self, value: &mut Value) {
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
            if is_port(found, &text) { found[0].to_owned() } else { format!("{}{REMOVED}", &found[1]) }
        });
        self.home.replace_all(&text, "~").into_owned()
    }

    /// A message may cut a known secret in two.
    fn without_fragments(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for secret in &self.known {
            if let Some(tail) =
                cuts(secret).map(|(_, tail)| tail).find(|tail| is_long(tail) && text.starts_with(tail))
            {
                text.replace_range(..tail.len(), REMOVED);
            }
            if let Some(head) = cut_head(secret, &text) {
                text.replace_range(text.len() - head.len().., REMOVED);
            }
        }
        text
    }
}

/// In a URL, what follows a colon is a password only if an @ comes next.
fn is_port(labelled: &Captures, text: &str) -> bool {
    labelled[1].starts_with("://") && !text[labelled.get_match().end()..].starts_with('@')
}

fn is_long(part: &str) -> bool {
    part.len() >= SECRET_LENGTH_MIN
}

/// Each way to cut `secret` in two.
fn cuts(secret: &str) -> impl DoubleEndedIterator<Item = (&str, &str)> {
    secret.char_indices().filter(|(at, _)| *at > 0).map(|(at, _)| secret.split_at(at))
}

/// The start of `secret`, if `text` breaks off in it.
fn cut_head<'a>(secret: &'a str, text: &str) -> Option<&'a str> {
    cuts(secret).rev().map(|(head, _)| head).find(|head| is_long(head) && text.ends_with(head))
}

/// A pattern that matches any of these words.
fn any_of(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let words: Vec<_> = words.into_iter().map(|word| regex::escape(word.as_ref())).collect();
    format!("(?:{})", words.join("|"))
}

/// Text as a JSON string spells it.
fn in_json(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    pub(super) fn redactor() -> Redactor {
        let environment = [("HOME", "/srv/ada"), ("ACME_KEY", "0000planted-1111-planted2222")];
        Redactor::new(environment.map(|(name, value)| (name.into(), value.into())).into())
    }

    #[test]
    fn a_secret_is_found_wherever_it_sits() {
        let redactor = redactor();
        for mut message in [
            json!("my key is sk-ant-planted-0123456789."),
            json!("on a new line:\nsk-ant-planted-0123456789"),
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
    fn no_name_and_no_form_of_home_slips_past_the_quick_search() {
        let names = "apiKey X-Key TOKEN secret passwd Password passphrase Authorization Cookie credentials";
        let named = names.split(' ').map(|name| json!({ name: "planted" }));
        let homes = ["/srv/ada", "srv/ada", "projects/-srv-ada-work", "/Users/ada", "Bearer planted00"];
        let redactor = redactor();
        for message in named.chain(homes.map(Value::from)) {
            let mut redacted = message.clone();
            redactor.value(&mut redacted);
            assert!(redacted != message && redactor.suspects(&message.to_string()), "{message}");
        }
        assert!(redactor.suspects(r#"{"t\u006fken":"planted"}"#));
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
