//! The models, tools, agents and commands that the real program has.

use serde_json::{Value, json};

pub(super) const AGENTS: [&str; 5] = ["claude", "Explore", "general-purpose", "Plan", "statusline-setup"];
pub(super) const EFFORTS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];
pub(super) const OUTPUT_STYLES: [&str; 5] = ["default", "Proactive", "Concise", "Explanatory", "Learning"];
pub(super) const CONTEXT_TOKENS: u64 = 1_000_000;

/// In the order of `system/init`, which has `Task` for the tool that the model calls `Agent`.
pub(super) const TOOLS: &str = "Task AskUserQuestion Bash CronCreate CronDelete CronList Edit EnterPlanMode \
    EnterWorktree ExitPlanMode ExitWorktree Glob Grep ListAgents Monitor NotebookEdit Read ReportFindings \
    ScheduleWakeup SendMessage Skill StructuredOutput TaskStop TodoWrite ToolSearch WebFetch WebSearch Workflow Write";

/// The slash commands that the fake carries out.
pub(super) const COMMANDS: [(&str, &str); 4] = [
    ("compact", "Summarize the conversation so far"),
    ("clear", "Start a new session"),
    ("usage", "Show what the session has cost"),
    ("context", "Show how full the context is"),
];
/// The real program's other commands.
pub(super) const OTHER_COMMANDS: &str = "agents auto-mode-setup autocompact color config effort fast focus goal \
    heapdump init list-agents mcp model output-style recap reload-plugins reload-skills rename";

struct Family {
    alias: &'static str,
    /// The newest, and then those that stand in for it.
    models: &'static [&'static str],
    /// Dollars for a million tokens of input. Output costs five times that.
    price: f64,
}

static FAMILIES: [Family; 4] = [
    Family { alias: "opus", models: &["claude-opus-5-6", "claude-opus-5-5", "claude-opus-5"], price: 4.0 },
    Family { alias: "fable", models: &["claude-fable-5-2", "claude-fable-5-1"], price: 8.0 },
    Family {
        alias: "sonnet",
        models: &["claude-sonnet-5-6", "claude-sonnet-5-5", "claude-sonnet-5"],
        price: 2.0,
    },
    Family { alias: "haiku", models: &["claude-haiku-5-5"], price: 0.1 },
];

fn family(choice: &str) -> Option<&'static Family> {
    FAMILIES.iter().find(|family| family.alias == choice || choice == "default")
}

/// The model that an alias or a full name means.
pub(super) fn model_id(choice: &str) -> String {
    family(choice).map_or(choice, |family| family.models[0]).to_owned()
}

/// The model to try once `failed` has refused for good. There is none if the user named a model in full.
pub(super) fn older_model(choice: &str, failed: &str) -> Option<&'static str> {
    family(choice)?.models.iter().skip_while(|model| **model != failed).nth(1).copied()
}

pub(super) fn price(model: &str) -> f64 {
    FAMILIES.iter().find(|family| model.contains(family.alias)).unwrap_or(&FAMILIES[0]).price
}

pub(super) fn capitalized(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// `Opus 5.6` for `claude-opus-5-6`.
pub(super) fn model_title(model: &str) -> String {
    match model.strip_prefix("claude-").and_then(|rest| rest.split_once('-')) {
        Some((family, version)) => format!("{} {}", capitalized(family), version.replace('-', ".")),
        None => model.to_owned(),
    }
}

/// A model that was named in full is listed too.
pub(super) fn models(chosen: &str) -> Value {
    let mut choices = vec!["default"];
    choices.extend(FAMILIES.iter().map(|family| family.alias));
    choices.extend(family(chosen).is_none().then_some(chosen));
    let describe = |choice: &str| {
        let name = if choice == "default" {
            "Default (recommended)".into()
        } else {
            capitalized(&model_title(choice))
        };
        let mut model = json!({
            "value": choice, "resolvedModel": model_id(choice), "displayName": name,
            "description": model_title(&model_id(choice)), "supportsEffort": true, "supportedEffortLevels": EFFORTS,
            "supportsAdaptiveThinking": true, "supportsAutoMode": true, "supportsThinkingOff": false,
        });
        if matches!(choice, "fable" | "claude-opus-5-5") {
            model["supportsFastMode"] = true.into();
        }
        model
    };
    choices.into_iter().map(describe).collect()
}

pub(super) fn commands() -> Value {
    let describe =
        |(name, about)| json!({ "name": name, "description": about, "argumentHint": "", "builtin": true });
    COMMANDS.into_iter().map(describe).collect()
}
