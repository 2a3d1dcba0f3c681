//! OpenCode's rules for permissions. The last rule that matches decides.

use serde_json::{Value, json};

use crate::json::{items, string};

#[derive(Clone)]
pub(super) struct Rule {
    pub permission: String,
    pub pattern: String,
    pub action: String,
    /// It was written with no pattern. OpenCode then lists its pattern last.
    pub is_terse: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    Allow,
    Ask,
    Deny,
}

/// What a tool call must be allowed to do.
pub(super) struct Need {
    pub permission: String,
    pub patterns: Vec<String>,
    /// What the reply `always` allows.
    pub always: Vec<String>,
    pub metadata: Value,
}

impl Need {
    pub fn new(permission: &str, pattern: impl Into<String>, metadata: Value) -> Self {
        let (patterns, always) = (vec![pattern.into()], vec!["*".to_owned()]);
        Self { permission: permission.to_owned(), patterns, always, metadata }
    }

    /// `always_asks` is the script's `ask`. It overrides every rule but one that denies or that a reply made.
    pub fn verdict(&self, rules: &[Rule], approved: &[Rule], always_asks: Option<bool>) -> Verdict {
        let verdict = |pattern: &String| match (decide(rules, &self.permission, pattern), always_asks) {
            _ if decide(approved, &self.permission, pattern) == Verdict::Allow => Verdict::Allow,
            (Verdict::Deny, _) => Verdict::Deny,
            (_, Some(true)) => Verdict::Ask,
            (_, Some(false)) => Verdict::Allow,
            (verdict, None) => verdict,
        };
        self.patterns.iter().map(verdict).max().unwrap_or(Verdict::Allow)
    }
}

impl Rule {
    pub fn new(permission: &str, pattern: &str, action: &str) -> Self {
        Self {
            permission: permission.to_owned(),
            pattern: pattern.to_owned(),
            action: action.to_owned(),
            is_terse: false,
        }
    }

    pub fn terse(permission: &str, action: &str) -> Self {
        Self { is_terse: true, ..Self::new(permission, "*", action) }
    }

    /// Rules as the code writes them: a permission, perhaps a pattern, and an action, with a comma after each.
    pub fn written(rules: &str) -> impl Iterator<Item = Self> {
        rules.split(',').filter_map(|rule| match *Vec::from_iter(rule.split_whitespace()) {
            [permission, action] => Some(Self::terse(permission, action)),
            [permission, pattern, action] => Some(Self::new(permission, pattern, action)),
            _ => None,
        })
    }

    /// From `permission` in the settings: an action, or for each permission an action or a map of patterns.
    pub fn configured(setting: &Value) -> Vec<Self> {
        let mut rules = Vec::from_iter(setting.as_str().map(|action| Self::terse("*", action)));
        for (permission, value) in setting.as_object().into_iter().flatten() {
            rules.extend(value.as_str().map(|action| Self::terse(permission, action)));
            let patterns = value.as_object().into_iter().flatten();
            rules.extend(
                patterns.filter_map(|(pattern, it)| Some(Self::new(permission, pattern, it.as_str()?))),
            );
        }
        rules
    }

    /// From a list of maps that have these keys.
    pub fn listed<'a>(list: &'a Value, keys: [&'a str; 3]) -> impl Iterator<Item = Self> {
        items(list).iter().map(move |rule| {
            let [permission, pattern, action] = keys.map(|key| string(&rule[key]));
            let is_terse =
                rule.as_object().and_then(|rule| rule.keys().next_back()).is_some_and(|it| it == keys[1]);
            Self { permission, pattern, action, is_terse }
        })
    }

    pub fn to_json(&self, [permission, pattern, action]: [&str; 3]) -> Value {
        match self.is_terse {
            true => json!({ permission: self.permission, action: self.action, pattern: self.pattern }),
            false => json!({ permission: self.permission, pattern: self.pattern, action: self.action }),
        }
    }
}

pub(super) fn decide(rules: &[Rule], permission: &str, subject: &str) -> Verdict {
    let rule =
        rules.iter().rfind(|rule| matches(&rule.permission, permission) && matches(&rule.pattern, subject));
    match rule.map(|rule| rule.action.as_str()) {
        Some("allow") => Verdict::Allow,
        Some("deny") => Verdict::Deny,
        _ => Verdict::Ask,
    }
}

/// Whether the model is not even offered a tool.
pub(super) fn hides(rules: &[Rule], tool: &str) -> bool {
    let permission = if tool == "write" { "edit" } else { tool };
    let rule = rules.iter().rfind(|rule| matches(&rule.permission, permission));
    rule.is_some_and(|rule| rule.pattern == "*" && rule.action == "deny")
}

/// `*` is any text and `?` any byte. `git *` also matches `git`.
pub(super) fn matches(pattern: &str, subject: &str) -> bool {
    let fits = |pattern: &str| {
        let (pattern, subject) = (pattern.as_bytes(), subject.as_bytes());
        let (mut wanted, mut given, mut after_star) = (0, 0, None);
        while given < subject.len() {
            match (pattern.get(wanted), after_star) {
                (Some(b'*'), _) => (wanted, after_star) = (wanted + 1, Some((wanted + 1, given))),
                (Some(byte), _) if *byte == b'?' || *byte == subject[given] => {
                    (wanted, given) = (wanted + 1, given + 1);
                }
                (_, Some((again, from))) => {
                    (wanted, given, after_star) = (again, from + 1, Some((again, from + 1)))
                }
                (_, None) => return false,
            }
        }
        pattern[wanted..].iter().all(|byte| *byte == b'*')
    };
    pattern == "*" || fits(pattern) || pattern.strip_suffix(" *").is_some_and(fits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_matching_rule_decides() {
        let rules =
            Rule::configured(&json!({ "*": "allow", "bash": { "git *": "ask", "git push*": "deny" } }));
        let verdicts =
            ["ls", "git", "git log", "gitk", "git push -f"].map(|line| decide(&rules, "bash", line));
        assert!(verdicts == [Verdict::Allow, Verdict::Ask, Verdict::Ask, Verdict::Allow, Verdict::Deny]);
    }
}
