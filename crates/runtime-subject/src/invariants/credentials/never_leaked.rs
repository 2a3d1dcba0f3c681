//! INV-9: secrets stay out of messages and command lines, and out of files that others can read.

use super::disk::{is_credential, is_tracked};
use super::{Files, Follower, Judging};
use super::{is_runtimes, login};
use serde_json::Value;
use sessim_world::trace::{Event, EventKind, Stream};
use std::collections::{BTreeMap, BTreeSet};

/// Anything shorter could turn up in a message by chance.
pub(super) const SECRET_SIZE_MIN: usize = 8;
pub(super) const TELLTALE_STARTS: [&str; 3] = ["sk-", "eyJ", "rt_"];

rules! {
    Safety "INV-9" "No token or API key appears in the runtime's logs or errors, or on a command line. A file that the runtime \
         creates to hold one has mode 0600 from the start.";
    TOLD "told" "No secret is in a log, an error, a run's output or a command line.",
    STORED "stored" "A file that holds one is made private.",
}

#[derive(Default)]
pub(super) struct NeverLeaked {
    secrets: BTreeSet<String>,
    /// The mode with which the runtime last opened each path for writing.
    modes: BTreeMap<String, u32>,
    /// The secrets of the login that each request read last.
    read: BTreeMap<std::sync::Arc<str>, Vec<String>>,
}

impl NeverLeaked {
    fn learn(&mut self, secrets: impl IntoIterator<Item = String>) {
        self.secrets.extend(secrets.into_iter().filter(|secret| secret.len() >= SECRET_SIZE_MIN));
    }

    fn search(
        &self,
        cx: &Judging,
        is_stored: bool,
        text: &str,
        place: impl FnOnce() -> String,
    ) -> Result<(), String> {
        if !self.secrets.is_empty() {
            cx.case(if is_stored { STORED } else { TOLD });
        }
        match self.secrets.iter().find(|secret| text.contains(secret.as_str())) {
            Some(secret) => {
                Err(format!("the secret {}… is in {}", &secret[..secret.floor_char_boundary(4)], place()))
            }
            None => Ok(()),
        }
    }
}

impl Follower<Files<'_>> for NeverLeaked {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        match &event.kind {
            EventKind::Spawn { child, args, env, .. } => {
                self.learn(
                    env.iter().filter(|(key, _)| key.ends_with("_API_KEY")).map(|(_, key)| key.clone()),
                );
                args.iter().try_for_each(|arg| {
                    self.search(cx, false, arg, || format!("the command line of {}", child.name))
                })
            }
            EventKind::FileWrite { path, text, .. } if is_tracked(path) && !is_runtimes(event) => {
                self.learn(login::secrets(text));
                Ok(())
            }
            EventKind::FileRead { path, text, .. } if is_credential(path) => {
                self.learn(login::secrets(text));
                self.read.extend(event.actor.clone().map(|actor| (actor, login::secrets(text))));
                Ok(())
            }
            _ if self.secrets.is_empty() => Ok(()),
            EventKind::Reply { id, method, result, error } => {
                let error = error.as_deref().or_else(|| {
                    if method == "run" { result.as_deref() } else { result.as_ref()?.get("error") }
                });
                let mut said = error.map(Value::to_string).unwrap_or_default();
                // A run cannot know a secret that has no telltale start and was not in the login that it read.
                let is_unknown = |secret: &&String| {
                    !TELLTALE_STARTS.iter().any(|start| secret.starts_with(start))
                        && self.read.get(id).is_none_or(|read| !read.contains(secret))
                };
                for secret in self.secrets.iter().filter(|secret| method == "run" && is_unknown(secret)) {
                    said = said.replace(secret, "");
                }
                self.search(cx, false, &said, || format!("the answer to `{method}`"))
            }
            EventKind::Notice { method, params } => {
                let causes = format!("{} {}", params["error"], params["reason"]);
                self.search(cx, false, &causes, || format!("the error in the notice `{method}`"))
            }
            _ if !is_runtimes(event) => Ok(()),
            EventKind::Log { message, fields, .. } => {
                self.search(cx, false, &format!("{message} {fields}"), || format!("the log line `{message}`"))
            }
            EventKind::PipeWrite { pipe, text, .. } if pipe.stream == Stream::Stderr => {
                self.search(cx, false, &text.text(), || "the runtime's stderr".to_owned())
            }
            EventKind::FileOpen { path, mode: Some(mode), .. } => {
                if is_tracked(path) {
                    cx.case(STORED);
                }
                self.modes.insert(path.clone(), *mode);
                Ok(())
            }
            EventKind::FileWrite { path, text, .. } => {
                match self.modes.get(path).filter(|mode| *mode & 0o077 != 0) {
                    Some(mode) => self.search(cx, true, &text.text(), || {
                        format!("{path}, which was created with mode {mode:04o}")
                    }),
                    None => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }
}
