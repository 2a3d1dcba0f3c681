//! The command line of a terminal's Codex.

use serde_json::{Value, json};

use super::Ownership;
use crate::sessions::Options;

const MODEL_FLAGS: [&str; 2] = ["-m", "--model"];
const CONFIG_FLAGS: [&str; 2] = ["-c", "--config"];
const EFFORT_KEY: &str = "model_reasoning_effort";
/// Codex 0.177 would start a server that keeps the thread after its TUI has gone. Unlike
/// `--no-daemon`, this is accepted by releases that have no such server.
const NO_DAEMON: [&str; 2] = ["-c", "features.daemon_auto_start=false"];

impl Ownership {
    /// The parameters of `ui/open-terminal`, for a tab that starts in the background.
    pub(super) fn terminal_request(&self, options: &Options, thread: Option<&str>) -> Value {
        let mut command = self.settings.terminal_command.clone();
        command.extend(thread.into_iter().flat_map(|thread| ["resume".to_owned(), thread.to_owned()]));
        command.extend(NO_DAEMON.map(str::to_owned));
        let defaults = &self.settings.terminal_args;
        if self.world.planted("defaults-beat-session-options") {
            command.extend_from_slice(defaults);
        } else {
            command.extend(arguments(defaults, options.model.as_deref(), options.effort.as_deref()));
        }
        json!({ "command": command, "env": options.env, "workspace": options.workspace })
    }
}

/// The default arguments, with the session's model and effort in place of any that they set.
fn arguments(defaults: &[String], model: Option<&str>, effort: Option<&str>) -> Vec<String> {
    let overridden = |flag: &str, value: &str| {
        let key = CONFIG_FLAGS.contains(&flag).then(|| value.split('=').next().unwrap_or(value).trim());
        (model.is_some() && (MODEL_FLAGS.contains(&flag) || key == Some("model")))
            || (effort.is_some() && key == Some(EFFORT_KEY))
    };
    let mut kept = Vec::new();
    let mut rest = defaults.iter().peekable();
    while let Some(argument) = rest.next() {
        if rest.next_if(|value| overridden(argument, value)).is_none()
            && !argument.split_once('=').is_some_and(|(flag, value)| overridden(flag, value))
        {
            kept.push(argument.clone());
        }
    }
    kept.extend(model.into_iter().flat_map(|model| ["-m".to_owned(), model.to_owned()]));
    kept.extend(effort.into_iter().flat_map(|effort| ["-c".to_owned(), format!("{EFFORT_KEY}={effort}")]));
    kept
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_options_that_the_session_sets_are_replaced() {
        let defaults = "--model=d -c model=e --config=model_reasoning_effort=high -c a=b --search";
        let defaults: Vec<String> = defaults.split(' ').map(String::from).collect();
        let with = |model, effort| super::arguments(&defaults, model, effort).join(" ");
        assert_eq!(with(Some("m"), Some("low")), "-c a=b --search -m m -c model_reasoning_effort=low");
        assert_eq!(with(Some("m"), None), "--config=model_reasoning_effort=high -c a=b --search -m m");
        assert_eq!(with(None, None), defaults.join(" "));
    }
}
