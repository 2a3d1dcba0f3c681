//! The built-in agents, and those in the settings.

use serde_json::{Value, json};

use crate::json::text;
use crate::opencode::rules::Rule;

pub(super) const RULE_KEYS: [&str; 3] = ["permission", "pattern", "action"];

const USUAL_RULES: &str = "* allow, doom_loop ask, external_directory * ask, question deny, \
    plan_enter deny, plan_exit deny, read * allow, read *.env ask, read *.env.* ask, read *.env.example allow";

/// Name, mode and rules. The hidden ones, which the server uses itself, may do nothing.
const BUILT_IN: [(&str, &str, &str); 7] = [
    ("build", "primary", "question allow, plan_enter allow"),
    ("compaction", "primary", HIDDEN),
    (
        "explore",
        "subagent",
        "* deny, grep allow, glob allow, list allow, bash allow, webfetch allow, websearch allow, \
         read * allow, external_directory * ask",
    ),
    ("general", "subagent", "todowrite deny"),
    (
        "plan",
        "primary",
        "question allow, plan_exit allow, task general deny, edit * deny, edit .opencode/plans/*.md allow",
    ),
    ("summary", "primary", HIDDEN),
    ("title", "primary", HIDDEN),
];
const HIDDEN: &str = "* deny";

pub(super) struct Agent<'a> {
    pub name: &'a str,
    pub mode: &'a str,
    pub model: Option<&'a str>,
    /// `None` unless it is built in.
    own_rules: Option<&'static str>,
    config: &'a Value,
}

impl<'a> Agent<'a> {
    pub fn named(config: &'a Value, name: &'a str) -> Option<Self> {
        let (built_in, entry) = (BUILT_IN.iter().find(|agent| agent.0 == name), &config["agent"][name]);
        let mode = entry["mode"].as_str().or(built_in.map(|agent| agent.1)).unwrap_or("all");
        let exists = (built_in.is_some() || entry.is_object()) && entry["disable"] != true;
        let own_rules = built_in.map(|agent| agent.2);
        exists.then(|| Self { name, mode, model: entry["model"].as_str(), own_rules, config })
    }

    /// The default comes first, and then the others by name.
    pub fn all(config: &'a Value) -> Vec<Self> {
        let configured = config["agent"].as_object().into_iter().flatten().map(|(name, _)| name.as_str());
        let mut names = Vec::from_iter(BUILT_IN.map(|agent| agent.0).into_iter().chain(configured));
        names.sort_by_key(|name| (*name != default_name(config), *name));
        names.dedup();
        names.into_iter().filter_map(|name| Self::named(config, name)).collect()
    }

    pub fn is_hidden(&self) -> bool {
        self.config["agent"][self.name]["hidden"].as_bool().unwrap_or(self.own_rules == Some(HIDDEN))
    }

    pub fn rules(&self) -> Vec<Rule> {
        let mut rules =
            Vec::from_iter(Rule::written(USUAL_RULES).chain(Rule::written(self.own_rules.unwrap_or(""))));
        for settings in [self.config, &self.config["agent"][self.name]] {
            rules.extend(switches(&settings["tools"]).chain(Rule::configured(&settings["permission"])));
        }
        rules
    }

    pub fn to_json(&self) -> Value {
        let rules = Vec::from_iter(self.rules().iter().map(|rule| rule.to_json(RULE_KEYS)));
        let mut agent = json!({
            "name": self.name, "mode": self.mode, "native": self.own_rules.is_some(), "permission": rules, "options": {},
        });
        if self.own_rules.is_none() {
            for key in ["description", "hidden", "topP", "temperature", "color", "variant", "prompt", "steps"]
            {
                agent[key] = Value::Null;
            }
        }
        if self.name == "title" {
            agent["temperature"] = json!(0.5);
        }
        if self.is_hidden() {
            agent["hidden"] = json!(true);
        } else if self.own_rules.is_some() {
            agent["description"] = json!(format!("The {} agent.", self.name));
        }
        if let Some((provider, model)) = self.model.and_then(|model| model.split_once('/')) {
            agent["model"] = json!({ "providerID": provider, "modelID": model });
        }
        let entry = &self.config["agent"][self.name];
        crate::opencode::machine::copy(
            &["description", "prompt", "temperature", "color", "steps"],
            entry,
            &mut agent,
        );
        agent
    }
}

pub(super) fn default_name(config: &Value) -> &str {
    Some(text(&config["default_agent"])).filter(|name| !name.is_empty()).unwrap_or("build")
}

/// The rules that a map of tools to booleans stands for.
pub(super) fn switches(tools: &Value) -> impl Iterator<Item = Rule> {
    let entries = tools.as_object().into_iter().flatten();
    entries.map(|(tool, is_on)| Rule::terse(tool, if *is_on == true { "allow" } else { "deny" }))
}
