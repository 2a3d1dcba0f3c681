//! Decides by the mode and the rules whether a call may run, may not, or is for the host to decide. It does no I/O.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sessim_wire::pattern::glob;

use super::settings::Settings;
use crate::flags::Flags;
use crate::json::{items, text};
use crate::pretend::{self, Part};
use crate::project::absolute;
use crate::turn::overlaid;

const MODES: [&str; 6] = ["acceptEdits", "auto", "bypassPermissions", "default", "dontAsk", "plan"];
/// They need no permission.
const HARMLESS: &str = "Agent CronCreate CronDelete CronList EnterPlanMode Glob Grep ListAgents ReportFindings \
    ScheduleWakeup SendMessage StructuredOutput Task TaskStop TodoWrite ToolSearch";

pub(super) fn mode_named(name: &str) -> Option<&'static str> {
    MODES.into_iter().find(|mode| *mode == name || (name, *mode) == ("manual", "default"))
}

/// Takes `Bash(git *) Edit,Read` apart.
pub(super) fn listed(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_gap = move |letter: char| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0 && matches!(letter, ',' | ' ')
    };
    list.split(is_gap).filter(|rule| !rule.is_empty())
}

pub(super) struct Rule {
    /// `allow`, `deny` or `ask`.
    pub behavior: String,
    pub source: String,
    /// Such as `Bash` or `Bash(git *)`.
    pub text: String,
}

impl Rule {
    /// `subject` is a command or a path. A rule with no content covers any.
    fn covers(&self, tool: &str, subject: Option<&str>) -> bool {
        let with_content = self.text.strip_suffix(')').and_then(|text| text.split_once('('));
        let (name, content) = with_content.unwrap_or((&self.text, "*"));
        let is_for_tool = glob(name, tool)
            || (name.starts_with("mcp__") && tool.starts_with(&format!("{name}__")))
            || matches!((name, tool), ("Agent", "Task") | ("Task", "Agent"))
            || (with_content.is_some() && (name, tool) == ("Edit", "Write"));
        let fits = |subject: &str| match content.strip_suffix(":*").or(content.strip_suffix(" *")) {
            Some(start) => glob(start, subject) || glob(&format!("{start} *"), subject),
            None => glob(&content.trim_start_matches("./").replace("//", "/").replace("**/", "*"), subject),
        };
        is_for_tool && (content == "*" || subject.is_some_and(fits))
    }
}

pub(super) enum Verdict {
    Allow,
    /// With the fields of `system/permission_denied`.
    Deny(Value),
    /// With the fields of `can_use_tool`, and the denial if there is nobody to ask.
    Ask(Value, Value),
}

fn ask(fields: Value, message: String) -> Verdict {
    let mut denial = json!({ "message": message });
    for key in ["decision_reason_type", "decision_reason"] {
        if let Some(value) = fields.get(key) {
            denial[key] = value.clone();
        }
    }
    Verdict::Ask(fields, denial)
}

pub(super) fn ask_plainly(tool: &str, fields: Value) -> Verdict {
    ask(fields, format!("Claude requested permissions to use {tool}, but you haven't granted it yet."))
}

fn allow_rules(rules: Value, destination: &str) -> Value {
    json!({ "type": "addRules", "rules": rules, "behavior": "allow", "destination": destination })
}

fn accept_edits() -> Value {
    json!({ "type": "setMode", "mode": "acceptEdits", "destination": "session" })
}

fn add_folder(file: &Path) -> Value {
    json!({ "type": "addDirectories", "directories": [folder_of(file)], "destination": "session" })
}

fn folder_of(file: &Path) -> String {
    file.parent().unwrap_or(file).display().to_string()
}

pub(super) struct Permissions {
    pub mode: &'static str,
    /// The mode that leaving plan mode goes back to.
    pub mode_before_plan: &'static str,
    pub may_bypass: bool,
    pub rules: Vec<Rule>,
    /// The working directory, and then the added ones.
    pub folders: Vec<PathBuf>,
    asks_always: bool,
}

impl Permissions {
    pub fn new(cwd: &Path, flags: &Flags, settings: &Settings, asks_always: bool) -> Self {
        let named = flags.value("--permission-mode").or(settings.text("/permissions/defaultMode"));
        let mode = match flags.has("--dangerously-skip-permissions") {
            true => "bypassPermissions",
            false => named.and_then(mode_named).unwrap_or("default"),
        };
        let may_bypass = mode == "bypassPermissions" || flags.has("--allow-dangerously-skip-permissions");
        let mut permissions = Self {
            mode,
            mode_before_plan: "default",
            may_bypass,
            rules: Vec::new(),
            folders: vec![cwd.to_owned()],
            asks_always,
        };
        permissions.add_folders(flags.values("--add-dir"));
        for (flag, behavior) in [("--allowedTools", "allow"), ("--disallowedTools", "deny")] {
            permissions.add_rules(behavior, "cliArg", flags.values(flag).flat_map(listed));
        }
        settings.sources.iter().for_each(|(source, settings)| permissions.add_settings(source, settings));
        permissions
    }

    pub fn add_settings(&mut self, source: &str, settings: &Value) {
        let list = |key: &str| items(&settings["permissions"][key]).iter().map(text);
        for behavior in ["allow", "deny", "ask"] {
            self.add_rules(behavior, source, list(behavior));
        }
        self.add_folders(list("additionalDirectories"));
    }

    pub fn add_rules(
        &mut self,
        behavior: &str,
        source: &str,
        rules: impl Iterator<Item = impl Into<String>>,
    ) {
        self.rules.extend(rules.map(|text| Rule {
            behavior: behavior.into(),
            source: source.into(),
            text: text.into(),
        }));
    }

    pub fn add_folders<'a>(&mut self, folders: impl Iterator<Item = &'a str>) {
        let added = Vec::from_iter(folders.map(|folder| absolute(&self.folders[0], folder)));
        self.folders.extend(added);
    }

    /// Applies one of a host's `updatedPermissions`, for this launch. A change of mode is not for here.
    pub fn update(&mut self, update: &Value) {
        let (behavior, source) = (text(&update["behavior"]), text(&update["destination"]));
        let written = |rule: &Value| match rule["ruleContent"].as_str() {
            Some(content) => format!("{}({content})", text(&rule["toolName"])),
            None => text(&rule["toolName"]).to_owned(),
        };
        let (rules, kind) =
            (Vec::from_iter(items(&update["rules"]).iter().map(written)), text(&update["type"]));
        let is_dropped = |rule: &Rule| kind == "replaceRules" || rules.contains(&rule.text);
        self.rules.retain(|rule| !(rule.behavior == behavior && rule.source == source && is_dropped(rule)));
        match kind {
            "addRules" | "replaceRules" => self.add_rules(behavior, source, rules.into_iter()),
            "addDirectories" => self.add_folders(items(&update["directories"]).iter().map(text)),
            _ => {}
        }
    }

    pub fn has_rule(&self, behavior: &str, tool: &str, subject: Option<&str>) -> bool {
        self.rules.iter().any(|rule| rule.behavior == behavior && rule.covers(tool, subject))
    }

    fn names_exactly(&self, command: &str) -> bool {
        self.rules.iter().any(|rule| rule.text.replace(":*", "") == format!("Bash({command})"))
    }

    pub fn is_inside(&self, path: &Path) -> bool {
        self.folders.iter().any(|folder| path.starts_with(folder))
    }

    /// Whether the mode or a rule spares every call of this tool a question.
    pub fn trusts(&self, tool: &str) -> bool {
        // The real program has a classifier in auto mode. This one approves of everything.
        matches!(self.mode, "bypassPermissions" | "auto") || self.has_rule("allow", tool, None)
    }

    /// How a file is shown to the user.
    pub fn shown(&self, path: &Path) -> String {
        path.strip_prefix(&self.folders[0]).unwrap_or(path).display().to_string()
    }

    pub fn judge(&self, tool: &str, input: &Value) -> Verdict {
        let parts = pretend::parts(if tool == "Bash" { text(&input["command"]) } else { "" });
        let path = input["file_path"].as_str().map(|path| absolute(&self.folders[0], path));
        let paths =
            Vec::from_iter(path.iter().flat_map(|path| [self.shown(path), path.display().to_string()]));
        let subjects =
            || parts.iter().map(|part| part.text).chain(paths.iter().map(String::as_str)).map(Some);
        let has_rule =
            |behavior| subjects().chain([None]).any(|subject| self.has_rule(behavior, tool, subject));
        let verdict = match (tool, &path) {
            ("Bash", _) if has_rule("deny") => Verdict::Deny(json!({
                "decision_reason_type": if self.names_exactly(text(&input["command"])) { "rule" } else { "subcommandResults" },
                "message": format!("Permission to use Bash with command {} has been denied.", text(&input["command"])),
            })),
            _ if has_rule("deny") => Verdict::Deny(json!({
                "decision_reason_type": "rule", "message": format!("Permission to use {tool} has been denied."),
            })),
            ("AskUserQuestion" | "ExitPlanMode", _) => {
                ask_plainly(tool, json!({ "requires_user_interaction": true }))
            }
            _ if has_rule("ask") => ask_plainly(tool, json!({ "decision_reason_type": "rule" })),
            ("Write" | "Edit", Some(path)) if self.mode == "plan" => ask(
                json!({ "decision_reason_type": "mode" }),
                format!("Cannot write to {} while in plan mode.", path.display()),
            ),
            _ if self.trusts(tool) || HARMLESS.split(' ').any(|name| name == tool) => Verdict::Allow,
            ("Bash", _) => self.judge_commands(&parts),
            _ if has_rule("allow") => Verdict::Allow,
            (_, Some(path)) => self.judge_file(tool, path),
            _ => {
                let suggestion = allow_rules(json!([{ "toolName": tool }]), "localSettings");
                ask_plainly(tool, json!({ "permission_suggestions": [suggestion] }))
            }
        };
        match verdict {
            Verdict::Ask(..) if self.mode == "dontAsk" => Verdict::Deny(json!({
                "decision_reason_type": "mode",
                "message": format!("Permission to use {tool} has been denied because Claude Code is running in don't ask mode."),
            })),
            verdict => verdict,
        }
    }

    fn judge_commands(&self, parts: &[Part]) -> Verdict {
        let changed = |part: &Part| part.changed_file().map(|file| absolute(&self.folders[0], file));
        let is_allowed = |part: &&Part| {
            (part.only_reads() && !self.asks_always)
                || self.has_rule("allow", "Bash", Some(part.text))
                || (self.mode == "acceptEdits" && changed(part).is_some_and(|file| self.is_inside(&file)))
        };
        let doubtful = Vec::from_iter(parts.iter().filter(|part| !is_allowed(part)));
        let rules = doubtful.iter().map(|part| json!({ "toolName": "Bash", "ruleContent": part.rule() }));
        let rules = allow_rules(rules.collect(), "localSettings");
        match (doubtful.first(), doubtful.first().and_then(|part| changed(part))) {
            (None, _) => Verdict::Allow,
            (Some(_), _) if parts.len() > 1 => ask(
                json!({ "permission_suggestions": [rules], "decision_reason_type": "subcommandResults" }),
                format!(
                    "This Bash command contains multiple operations. The following {} approval: {}",
                    if doubtful.len() == 1 { "part requires" } else { "parts require" },
                    Vec::from_iter(doubtful.iter().map(|part| part.text)).join(", ")
                ),
            ),
            (Some(part), Some(file)) => ask(
                json!({
                    "permission_suggestions": self.suggesting_edits(part, vec![rules, add_folder(&file)]),
                    "blocked_path": file.to_string_lossy(),
                }),
                format!("{} in '{}' needs approval.", part.word(0), file.display()),
            ),
            (Some(_), None) => {
                const REASON: &str = "This command requires approval";
                let fields = json!({ "permission_suggestions": [rules], "decision_reason": REASON, "decision_reason_type": "other" });
                ask(fields, REASON.into())
            }
        }
    }

    fn suggesting_edits(&self, part: &Part, mut suggestions: Vec<Value>) -> Vec<Value> {
        let mode = if self.mode == "plan" { self.mode_before_plan } else { self.mode };
        suggestions.extend((mode == "default" && !part.text.contains('>')).then(accept_edits));
        suggestions
    }

    fn judge_file(&self, tool: &str, path: &Path) -> Verdict {
        let (is_inside, is_read) = (self.is_inside(path), tool == "Read");
        let suggestions = match (is_inside, is_read) {
            (true, _) if is_read || self.mode == "acceptEdits" => return Verdict::Allow,
            (true, _) => json!([accept_edits()]),
            (false, false) if self.mode == "acceptEdits" => json!([add_folder(path)]),
            (false, false) => json!([accept_edits(), add_folder(path)]),
            (false, true) => {
                let rule = json!({ "toolName": "Read", "ruleContent": format!("/{}/**", folder_of(path)) });
                json!([allow_rules(json!([rule]), "session")])
            }
        };
        let outside = json!({ "decision_reason": "Path is outside allowed working directories", "decision_reason_type": "workingDir" });
        let fields = json!({ "permission_suggestions": suggestions });
        let deed = if is_read { "read from" } else { "write to" };
        ask(
            if is_inside { fields } else { overlaid(fields, &outside) },
            format!(
                "Claude requested permissions to {deed} {}, but you haven't granted it yet.",
                path.display()
            ),
        )
    }
}
