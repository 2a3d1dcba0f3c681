//! What is taken out of a provider's words before the caller gets them, and what is not.

use super::files::Files;
use super::journey::{Journey, is_changed_by_user};
use super::login;
use super::never_leaked::{SECRET_SIZE_MIN, TELLTALE_STARTS, TOLD};
use crate::invariants::view::{View, quote, text};
use serde_json::Value;

const REDACTED: &str = "[redacted]";

/// Whether `told` is the end of `said`, but for what has been redacted.
pub(super) fn is_end_of(told: &str, said: &str) -> bool {
    let mut pieces = told.rsplit(REDACTED);
    let rest = said.strip_suffix(pieces.next().unwrap_or_default());
    rest.and_then(|rest| pieces.try_fold(rest, |rest, piece| Some(&rest[..rest.rfind(piece)?]))).is_some()
        && (!told.contains(REDACTED) || told.lines().count() == said.lines().count() || said.len() > 60_000)
}

/// The secret in a line of `config.toml`: a value whose name says so, or the password in a URL.
fn secret_of_setting(line: &str) -> Option<String> {
    let (name, value) = line.split_once('=')?;
    let (name, value) = (name.trim().to_ascii_lowercase(), value.split('"').nth(1)?);
    let secret =
        if ["key", "token", "secret", "password", "authorization"].iter().any(|end| name.ends_with(end)) {
            Some(value.trim_start_matches("Bearer ")).filter(|it| !it.starts_with('/'))
        } else {
            Some(value.split_once("://")?.1.split_once('@')?.0.split_once(':')?.1)
        };
    secret.map(str::to_owned)
}

/// The secrets that the runtime gave the provider, or fetched from its sandbox afterwards.
fn known(view: &View, files: &Files, journey: &Journey) -> Vec<String> {
    let (call, agent, theirs) = (journey.call, journey.agent, journey.sandbox_login());
    let mut secrets = Vec::new();
    if !is_changed_by_user(view, files, &theirs, call.asked, call.ended) {
        let is_fetched = call.result["status"] == "succeeded" && !journey.shares_login();
        let times = [agent.began].into_iter().chain(is_fetched.then_some(call.ended));
        secrets.extend(times.filter_map(|at| files.at(&theirs, at)).flat_map(|it| login::secrets(&it.bytes)));
    }
    let path = format!("{}/config.toml", journey.home);
    let settings = files
        .at(&path, call.asked)
        .filter(|_| files.changes(&path, call.asked, agent.began).next().is_none());
    secrets.extend(settings.iter().flat_map(|it| {
        Vec::from_iter(String::from_utf8_lossy(&it.bytes).lines().filter_map(secret_of_setting))
    }));
    secrets.retain(|secret| secret.len() >= SECRET_SIZE_MIN);
    secrets
}

pub(super) fn judge(view: &View, files: &Files, journey: &Journey) {
    let call = journey.call;
    let told = format!("{}\n{}", text(&call.result["output"]), text(&call.result["error"]["message"]));
    if told.trim().is_empty() {
        return;
    }
    let mut words = told.split(|it: char| !it.is_ascii_alphanumeric() && !"-_.".contains(it));
    let is_telltale = |word: &&str| {
        word.len() >= SECRET_SIZE_MIN && TELLTALE_STARTS.iter().any(|start| word.starts_with(start))
    };
    let is_told = |secret: &String| {
        let in_url = secret.replace('/', "%2F").replace('"', "%22");
        [secret.as_str(), &in_url, Value::from(&**secret).to_string().trim_matches('"')]
            .iter()
            .any(|it| told.contains(it))
    };
    let leaked = words
        .find(is_telltale)
        .map(str::to_owned)
        .or_else(|| known(view, files, journey).into_iter().find(is_told));
    view.require(TOLD, call.ended, leaked.is_none(), || {
        let start = String::from_iter(leaked.unwrap_or_default().chars().take(4));
        format!("the answer to {call} has a secret that starts with {}", quote(&start))
    });
}
