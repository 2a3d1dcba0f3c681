//! What a launch is set up with: the files of settings, and the files and JSON that its flags name.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use sessim_world::World;

use super::catalog::AGENTS;
use crate::flags::Flags;
use crate::project::absolute;
use crate::turn::overlaid;

pub(super) fn config_folder(world: &World) -> PathBuf {
    let home = || Path::new(world.var("HOME").unwrap_or(".")).join(".claude");
    world.var("CLAUDE_CONFIG_DIR").map_or_else(home, PathBuf::from)
}

/// `None` if there is no such file, and null if it holds no JSON.
pub(super) async fn read_json(world: &World, path: &Path) -> Option<Value> {
    let bytes = world.fs().read(path).await.ok()?;
    Some(serde_json::from_str(&sessim_wire::text::decode(&bytes).0).unwrap_or_default())
}

#[derive(Default)]
pub(super) struct Settings {
    /// Each with the name of its source. A later one wins.
    pub sources: Vec<(&'static str, Value)>,
    pub schema: Option<Value>,
    pub mcp_servers: Map<String, Value>,
    /// The names of the kinds of subagent.
    pub agents: Vec<String>,
}

impl Settings {
    /// The error is the real program's refusal.
    pub async fn read(world: &World, flags: &Flags) -> Result<Self, String> {
        let mut settings = Self { agents: AGENTS.map(Into::into).into(), ..Self::default() };
        settings.read_sources(world, flags).await?;
        for (flag, what) in
            [("--system-prompt-file", "System"), ("--append-system-prompt-file", "Append system")]
        {
            if let Some(path) = flags.value(flag).map(|path| absolute(world.current_dir(), path))
                && world.fs().metadata(&path).await.is_err()
            {
                return Err(format!("Error: {what} prompt file not found: {}", path.display()));
            }
        }
        for given in flags.values("--mcp-config") {
            let invalid = |cause: String| format!("Error: Invalid MCP configuration:\n{cause}");
            let config = json_or_file(world, given).await;
            let config = config.map_err(|path| invalid(format!("MCP config file not found: {path}")))?;
            let servers = config["mcpServers"].as_object().cloned();
            let missing = || invalid("mcpServers: Invalid input: expected record, received undefined".into());
            settings.mcp_servers.extend(servers.ok_or_else(missing)?);
        }
        if let Some(given) = flags.value("--agents") {
            let Ok(Value::Object(agents)) = json_or_file(world, given).await else {
                return Err("Error: Invalid --agents configuration:\ninvalid JSON: JSON Parse error".into());
            };
            settings.agents.extend(agents.into_iter().map(|(name, _)| name));
        }
        settings.schema = match flags.value("--json-schema").map(serde_json::from_str::<Value>) {
            Some(Err(_)) => return Err("Error: --json-schema is not valid JSON: JSON Parse error".into()),
            Some(Ok(schema)) if !schema.is_object() => {
                return Err("Error: --json-schema must be a JSON object".into());
            }
            schema => schema.and_then(Result::ok),
        };
        Ok(settings)
    }

    async fn read_sources(&mut self, world: &World, flags: &Flags) -> Result<(), String> {
        let cwd = world.current_dir();
        let files = [
            ("user", "userSettings", config_folder(world).join("settings.json")),
            ("project", "projectSettings", cwd.join(".claude/settings.json")),
            ("local", "localSettings", cwd.join(".claude/settings.local.json")),
        ];
        let wanted = flags.value("--setting-sources").unwrap_or("user,project,local");
        let wanted = Vec::from_iter(wanted.split(',').map(str::trim).filter(|name| !name.is_empty()));
        if let Some(wrong) = wanted.iter().find(|name| files.iter().all(|file| file.0 != **name)) {
            return Err(format!(
                "Error processing --setting-sources: Invalid setting source: {wrong}. \
                 Valid options are: user, project, local"
            ));
        }
        for (_, source, path) in files.iter().filter(|file| wanted.contains(&file.0)) {
            let read = read_json(world, path).await.filter(Value::is_object);
            self.sources.extend(read.map(|settings| (*source, settings)));
        }
        if let Some(given) = flags.value("--settings") {
            match json_or_file(world, given).await {
                Ok(settings) if settings.is_object() => self.sources.push(("flagSettings", settings)),
                Ok(_) => return Err("Error: Invalid JSON provided to --settings".into()),
                Err(path) => return Err(format!("Error: Settings file not found: {path}")),
            }
        }
        Ok(())
    }

    pub fn source(&self, name: &str) -> Option<&Value> {
        self.sources.iter().find(|(source, _)| *source == name).map(|(_, settings)| settings)
    }

    /// The text at a JSON pointer, in the last source that has one there.
    pub fn text(&self, pointer: &str) -> Option<&str> {
        self.sources.iter().rev().find_map(|(_, settings)| settings.pointer(pointer)?.as_str())
    }

    pub fn effective(&self) -> Value {
        self.sources.iter().fold(json!({}), |all, (_, settings)| overlaid(all, settings))
    }

    /// Lays keys over those of one source. A null removes its key.
    pub fn change(&mut self, name: &'static str, keys: &Value) {
        let mut settings = overlaid(self.source(name).cloned().unwrap_or_else(|| json!({})), keys);
        settings.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| !value.is_null()));
        self.sources.retain(|(source, _)| *source != name);
        self.sources.push((name, settings));
        self.sources.sort_by_key(|(source, _)| *source == "flagSettings");
    }
}

/// The error is the path of a file that is not there.
async fn json_or_file(world: &World, given: &str) -> Result<Value, String> {
    if given.trim_start().starts_with('{') {
        return Ok(serde_json::from_str(given).unwrap_or_default());
    }
    let path = absolute(world.current_dir(), given);
    read_json(world, &path).await.ok_or_else(|| path.display().to_string())
}
