//! INV-9: secrets stay out of messages and command lines, and out of files that others can read.

use super::disk::{is_credential, is_tracked};
use super::{is_runtimes, login};
use serde_json::Value;
use sessim_harness::{Checker, Invariant};
use sessim_world::trace::{Event, EventKind, Stream};
use std::collections::{BTreeMap, BTreeSet};

/// Anything shorter could turn up in a message by chance.
const SECRET_SIZE_MIN: usize = 8;

pub(crate) fn invariant() -> Invariant {
    Invariant::safety::<NeverLeaked>(
        "INV-9",
        "No token or API key appears in the runtime's logs or errors, or on a command line. A file that the runtime \
         creates to hold one has mode 0600 from the start.",
    )
}

#[derive(Default)]
struct NeverLeaked {
    secrets: BTreeSet<String>,
    /// The mode with which the runtime last opened each path for writing.
    modes: BTreeMap<String, u32>,
}

impl NeverLeaked {
    fn learn(&mut self, secrets: impl IntoIterator<Item = String>) {
        self.secrets.extend(secrets.into_iter().filter(|secret| secret.len() >= SECRET_SIZE_MIN));
    }

    fn search(&self, text: &str, place: impl FnOnce() -> String) -> Result<(), String> {
        match self.secrets.iter().find(|secret| text.contains(secret.as_str())) {
            Some(secret) => {
                Err(format!("the secret {}… is in {}", &secret[..secret.floor_char_boundary(4)], place()))
            }
            None => Ok(()),
        }
    }
}

impl Checker for NeverLeaked {
    fn check(&mut self, event: &Event) -> Result<(), String> {
        match &event.kind {
            EventKind::Spawn { child, args, env, .. } => {
                self.learn(
                    env.iter().filter(|(key, _)| key.ends_with("_API_KEY")).map(|(_, key)| key.clone()),
                );
                args.iter()
                    .try_for_each(|arg| self.search(arg, || format!("the command line of {}", child.name)))
            }
            EventKind::FileWrite { path, text, .. } if is_tracked(path) && !is_runtimes(event) => {
                self.learn(login::secrets(text));
                Ok(())
            }
            EventKind::FileRead { path, text, .. } if is_credential(path) => {
                self.learn(login::secrets(text));
                Ok(())
            }
            _ if self.secrets.is_empty() => Ok(()),
            EventKind::Reply { method, result, error, .. } => {
                let error = error.as_deref().or_else(|| result.as_ref()?.get("error"));
                self.search(&error.map(Value::to_string).unwrap_or_default(), || {
                    format!("the error of `{method}`")
                })
            }
            EventKind::Notice { method, params } => {
                let causes = format!("{} {}", params["error"], params["reason"]);
                self.search(&causes, || format!("the error in the notice `{method}`"))
            }
            _ if !is_runtimes(event) => Ok(()),
            EventKind::Log { message, fields, .. } => {
                self.search(&format!("{message} {fields}"), || format!("the log line `{message}`"))
            }
            EventKind::PipeWrite { pipe, text, .. } if pipe.stream == Stream::Stderr => {
                self.search(&text.text(), || "the runtime's stderr".to_owned())
            }
            EventKind::FileOpen { path, mode: Some(mode), .. } => {
                self.modes.insert(path.clone(), *mode);
                Ok(())
            }
            EventKind::FileWrite { path, text, .. } => {
                match self.modes.get(path).filter(|mode| *mode & 0o077 != 0) {
                    Some(mode) => self
                        .search(&text.text(), || format!("{path}, which was created with mode {mode:04o}")),
                    None => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }
}
