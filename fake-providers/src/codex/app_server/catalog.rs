//! The requests that depend on no thread: Codex's settings, and what it has to offer.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::listing::page;
use super::request::{Handled, Refusal, Request};
use super::server::Server;
use crate::codex::engine::settings::{DEFAULT_MODEL, PROFILES};
use crate::json::{items, text};
use crate::turn::overlaid;

impl Server {
    /// Any request that no other handler takes.
    pub async fn look_up(&mut self, request: Request<'_>) -> Handled {
        let params = request.params;
        let own_folder = [json!(self.world.current_dir())];
        let folders = Some(items(&params["cwds"])).filter(|named| !named.is_empty()).unwrap_or(&own_folder);
        let by_folder = |entry: Value| json!({ "data": Vec::from_iter(folders.iter().map(|cwd| overlaid(json!({ "cwd": cwd }), &entry))) });
        let result = match request.method {
            "config/read" => self.read_config(params).await,
            "configRequirements/read" => {
                json!({ "supportsIndependentSpeedModes": true, "requirements": null })
            }
            "config/mcpServer/reload" => json!({}),
            "model/list" => page(vec![model()], params, "models")?,
            "permissionProfile/list" => {
                let profiles =
                    PROFILES.map(|(id, _)| json!({ "id": id, "description": null, "allowed": true }));
                page(profiles.into(), params, "permission profiles")?
            }
            "collaborationMode/list" => json!({ "data": [
                { "name": "Plan", "mode": "plan", "model": null, "reasoning_effort": "medium" },
                { "name": "Default", "mode": "default", "model": null, "reasoning_effort": null },
            ] }),
            "experimentalFeature/list" => page(Vec::new(), params, "feature flags")?,
            "mcpServerStatus/list" => page(Vec::new(), params, "MCP servers")?,
            "mcpServer/oauth/login" if self.config.values["mcp_servers"][request.text("name")].is_null() => {
                return Err(format!("No MCP server named '{}' found.", request.text("name")).into());
            }
            "skills/list" => by_folder(json!({ "skills": [], "errors": [] })),
            "skills/extraRoots/set" => {
                self.engine.out.mention("skills/changed", || json!({}));
                json!({})
            }
            "hooks/list" => by_folder(json!({ "hooks": [], "warnings": [], "errors": [] })),
            method => return Err(Refusal::Lacking(format!("Codex's `{method}`"))),
        };
        self.reply(request, result)
    }

    async fn read_config(&mut self, params: &Value) -> Value {
        self.config.read(&self.world).await;
        let defaults = json!({ "model": DEFAULT_MODEL, "model_provider": "openai", "mcp_servers": {} });
        let mut result = json!({ "config": overlaid(defaults, &self.config.values), "origins": {} });
        if params["includeLayers"] == true {
            let name = json!({ "type": "user", "file": self.config_path(), "profile": null });
            result["layers"] =
                json!([{ "name": name, "version": version(&self.config.file), "config": self.config.file }]);
        }
        result
    }

    fn config_path(&self) -> String {
        format!("{}/config.toml", self.engine.disk.home)
    }

    pub async fn write_config(&mut self, request: Request<'_>) -> Handled {
        let (params, path) = (request.params, self.config_path());
        let refuse =
            |code: &str, why: &str| Refusal::from(why).with_data(json!({ "config_write_error_code": code }));
        self.config.read(&self.world).await;
        if params["filePath"].as_str().is_some_and(|named| named != path) {
            return Err(refuse("configLayerReadonly", "Only writes to the user config are allowed"));
        }
        if params["expectedVersion"].as_str().is_some_and(|expected| expected != version(&self.config.file)) {
            let why = "Configuration was modified since last read. Fetch latest version and retry.";
            return Err(refuse("configVersionConflict", why));
        }
        let (mut config, mut verdict) = (self.config.clone(), Ok(()));
        let edits = if request.method == "config/batchWrite" {
            items(&params["edits"])
        } else {
            std::slice::from_ref(params)
        };
        for edit in edits {
            verdict =
                config.edit(text(&edit["keyPath"]), edit["value"].clone(), edit["mergeStrategy"] == "upsert");
        }
        verdict
            .map_err(|cause| refuse("configValidationError", &format!("Invalid configuration: {cause}")))?;
        config.save(&self.world).await.map_err(|error| Refusal::coded(-32603, &error.to_string()))?;
        self.config.read(&self.world).await;
        let result = json!({ "status": "ok", "version": version(&self.config.file), "filePath": path, "overriddenMetadata": null });
        self.reply(request, result)
    }
}

/// Hosts only compare it.
fn version(file: &Value) -> String {
    let mut hasher = DefaultHasher::new();
    file.to_string().hash(&mut hasher);
    format!("sha256:{:064x}", hasher.finish())
}

fn model() -> Value {
    let efforts =
        ["low", "medium", "high"].map(|effort| json!({ "reasoningEffort": effort, "description": effort }));
    json!({
        "id": DEFAULT_MODEL,
        "model": DEFAULT_MODEL,
        "displayName": DEFAULT_MODEL,
        "description": "A scripted model.",
        "hidden": false,
        "supportedReasoningEfforts": efforts,
        "defaultReasoningEffort": "medium",
        "inputModalities": ["text", "image"],
        "additionalSpeedTiers": [],
        "serviceTiers": [],
        "isDefault": true,
    })
}
