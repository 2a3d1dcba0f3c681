//! What a host has chosen for a thread. For the rest, Codex's settings hold.

use serde_json::{Value, json};

use crate::codex::config::Config;

pub(in crate::codex) const DEFAULT_MODEL: &str = "gpt-fake";

/// The ids of the built-in permission profiles, each with its sandbox mode.
pub(in crate::codex) const PROFILES: [(&str, &str); 3] = [
    (":read-only", "read-only"),
    (":workspace", "workspace-write"),
    (":danger-full-access", "danger-full-access"),
];

/// Each parameter that lasts, with its key in `config.toml`.
const KEYS: [(&str, &str); 7] = [
    ("model", "model"),
    ("effort", "model_reasoning_effort"),
    ("approvalPolicy", "approval_policy"),
    ("approvalsReviewer", "approvals_reviewer"),
    ("serviceTier", "service_tier"),
    ("summary", "model_reasoning_summary"),
    ("personality", "personality"),
];

#[derive(Clone, Default)]
pub(in crate::codex) struct Settings {
    pub config: Config,
    /// By the names of the parameters.
    pub chosen: Value,
}

impl Settings {
    /// Takes the parameters of any request that opens a thread or starts a turn.
    pub fn update(&mut self, params: &Value) {
        let had_tier = !self.chosen["serviceTier"].is_null();
        let mut choose = |key: &str, value: &Value| {
            if !value.is_null() {
                self.chosen[key] = value.clone();
            }
        };
        for (key, in_config) in KEYS {
            choose(key, &params["config"][in_config]);
            choose(key, &params[key]);
        }
        match params.get("serviceTier") {
            Some(Value::Null) if had_tier => choose("serviceTier", &json!("default")),
            Some(tier) if tier == "fast" => choose("serviceTier", &json!("priority")),
            _ => {}
        }
        let mode = &params["collaborationMode"];
        choose("mode", &mode["mode"]);
        choose("model", &mode["settings"]["model"]);
        choose("effort", &mode["settings"]["reasoning_effort"]);
        choose("dynamicTools", &params["dynamicTools"]);
        if let Some(key) =
            ["sandboxPolicy", "sandbox", "permissions"].iter().find(|key| !params[key].is_null())
        {
            choose("sandbox", &params[key]);
        }
    }

    /// What a rollout keeps for the next process. Codex forgets the sandbox `workspace-write`.
    pub fn lasting(&self) -> Value {
        json!({
            "model": self.model(), "effort": self.get("effort"), "approvalPolicy": self.approval_policy(),
            "sandbox": self.named_sandbox().filter(|_| self.sandbox("")["type"] != "workspaceWrite"),
            "dynamicTools": self.chosen["dynamicTools"], "serviceTier": self.chosen["serviceTier"],
        })
    }

    pub fn get(&self, key: &str) -> &Value {
        match KEYS.iter().find(|(known, _)| *known == key) {
            Some((_, in_config)) if self.chosen[key].is_null() => &self.config.values[in_config],
            _ => &self.chosen[key],
        }
    }

    pub fn model(&self) -> &str {
        self.get("model").as_str().unwrap_or(DEFAULT_MODEL)
    }

    pub fn approval_policy(&self) -> Value {
        let policy = self.get("approvalPolicy");
        if policy["granular"].is_object() {
            let defaults = json!({ "skill_approval": false, "request_permissions": false });
            return json!({ "granular": crate::turn::overlaid(defaults, &policy["granular"]) });
        }
        if policy.is_null() || policy == "on-failure" { json!("on-request") } else { policy.clone() }
    }

    pub fn reviewer(&self) -> &str {
        if self.get("approvalsReviewer").as_str().is_none_or(|it| it == "user") {
            "user"
        } else {
            "auto_review"
        }
    }

    pub fn host_tools(&self) -> impl Iterator<Item = &str> {
        crate::json::items(&self.chosen["dynamicTools"]).iter().filter_map(|tool| tool["name"].as_str())
    }

    /// Whether nobody has set up a sandbox. Codex must then ask before any command.
    pub fn lacks_sandbox(&self) -> bool {
        !self.config.is_strict() && self.named_sandbox().is_none()
    }

    /// A mode, a profile's id, or a whole policy.
    fn named_sandbox(&self) -> Option<&Value> {
        let named = [&self.chosen["sandbox"], &self.config.values["sandbox_mode"]];
        named.into_iter().find(|it| !it.is_null())
    }

    fn profile_id(&self, cwd: &str) -> Option<&str> {
        match self.named_sandbox() {
            Some(named) => named.as_str().filter(|name| name.starts_with(':')),
            None => Some(PROFILES[usize::from(self.config.trust_level(cwd).is_some())].0),
        }
    }

    pub fn profile(&self, cwd: &str) -> Value {
        json!(self.profile_id(cwd).map(|id| json!({ "id": id, "extends": null })))
    }

    pub fn sandbox(&self, cwd: &str) -> Value {
        let named = self.named_sandbox().unwrap_or(&Value::Null);
        let of_profile =
            PROFILES.iter().find(|(id, _)| Some(*id) == self.profile_id(cwd)).map(|(_, mode)| *mode);
        let table = &self.config.values["sandbox_workspace_write"];
        let policy = match of_profile.or(named.as_str()).or(named["type"].as_str()) {
            Some("danger-full-access" | "dangerFullAccess") => json!({ "type": "dangerFullAccess" }),
            Some("workspace-write" | "workspaceWrite") => json!({
                "type": "workspaceWrite",
                "writableRoots": crate::json::items(&table["writable_roots"]),
                "networkAccess": table["network_access"] == true,
                "excludeTmpdirEnvVar": table["exclude_tmpdir_env_var"] == true,
                "excludeSlashTmp": table["exclude_slash_tmp"] == true,
            }),
            Some("externalSandbox") => json!({ "type": "externalSandbox", "networkAccess": "restricted" }),
            _ => json!({ "type": "readOnly", "networkAccess": false }),
        };
        crate::turn::overlaid(policy, named)
    }

    pub fn mode(&self) -> Value {
        json!({
            "mode": self.chosen["mode"].as_str().unwrap_or("default"),
            "settings": { "model": self.model(), "reasoning_effort": self.get("effort"), "developer_instructions": (self.chosen["mode"] == "plan").then_some("Make a plan.") },
        })
    }
}
