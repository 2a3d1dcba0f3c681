//! The command line. Flags that change nothing here are accepted, so newer SDKs keep working.

use crate::flags::{Flags, Grammar};

const GRAMMAR: Grammar = Grammar {
    valued: "--agent --agents --append-system-prompt --append-system-prompt-file --autocompact --debug-file \
        --effort --environment --fallback-model --input-format --json-schema --managed-settings \
        --max-budget-usd --max-thinking-tokens --max-turns --model -n --name --output-format \
        --permission-mode --permission-prompt-tool --permission-prompts --plugin-dir --plugin-url -r --resume \
        --resume-drops-turn --resume-session-at --session-id --setting-sources --settings --system-prompt \
        --system-prompt-file --system-prompt-snapshot --task-budget --thinking --thinking-display",
    listed: "--add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools --file \
        --mcp-config --tools",
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Text,
    Json,
    StreamJson,
}

#[derive(Clone)]
pub(super) struct Options {
    pub wants_version: bool,
    pub prompt: Option<String>,
    pub input: Format,
    pub output: Format,
    pub model: String,
    pub permission_mode: String,
    pub asks_host: bool,
    pub allowed_tools: Vec<String>,
    pub partial_messages: bool,
    pub replays_input: bool,
    pub resume: Option<String>,
    pub continues: bool,
    pub forks: bool,
    pub session_id: Option<String>,
    pub persists: bool,
}

impl Options {
    pub fn parse(args: &[String]) -> Result<Self, String> {
        let flags = Flags::parse(args, &GRAMMAR)?;
        let owned = |names| flags.value(names).map(str::to_owned);
        let format = |flag| match flags.value(flag) {
            None | Some("text") => Ok(Format::Text),
            Some("json") => Ok(Format::Json),
            Some("stream-json") => Ok(Format::StreamJson),
            Some(other) => Err(format!("error: option '{flag} <format>' argument '{other}' is invalid.")),
        };
        let (input, output) = (format("--input-format")?, format("--output-format")?);
        if output == Format::StreamJson && !flags.has("--verbose") {
            return Err("Error: When using --print, --output-format=stream-json requires --verbose".into());
        }
        if input == Format::StreamJson && output != Format::StreamJson {
            return Err("Error: --input-format=stream-json requires output-format=stream-json.".into());
        }
        let mode = match flags.has("--dangerously-skip-permissions") {
            true => Some("bypassPermissions"),
            false => flags.value("--permission-mode"),
        };
        let allowed = flags.values("--allowedTools --allowed-tools").flat_map(|list| list.split([',', ' ']));
        Ok(Self {
            wants_version: flags.has("-v --version"),
            prompt: flags.operands.first().cloned(),
            input,
            output,
            model: owned("--model").unwrap_or_else(|| "claude-opus-5-6".into()),
            permission_mode: mode.unwrap_or("default").into(),
            asks_host: flags.value("--permission-prompt-tool") == Some("stdio"),
            allowed_tools: allowed.map(str::to_owned).collect(),
            partial_messages: flags.has("--include-partial-messages"),
            replays_input: flags.has("--replay-user-messages"),
            resume: owned("-r --resume"),
            continues: flags.has("-c --continue"),
            forks: flags.has("--fork-session"),
            session_id: owned("--session-id"),
            persists: !flags.has("--no-session-persistence"),
        })
    }
}
