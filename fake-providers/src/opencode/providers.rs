//! Which models OpenCode can use: those in its settings, and those of the providers that it has a key for.

use serde_json::{Map, Value, json};

use super::machine::Core;
use crate::json::{items, text};

/// What the fake uses when nothing else is set up. It has a model of any name.
const OWN: &str = "fake";
const USUAL_CONTEXT_TOKENS: u64 = 200_000;

/// The best-known providers in OpenCode's catalogue: id, name, the variable for the key, and how the names of its
/// models begin. The fake has no list of their models, so it takes any that begins right.
const CATALOGUE: [(&str, &str, &str, &[&str]); 20] = [
    ("opencode", "OpenCode Zen", "OPENCODE_API_KEY", &[""]),
    ("anthropic", "Anthropic", "ANTHROPIC_API_KEY", &["claude-"]),
    ("openai", "OpenAI", "OPENAI_API_KEY", &["gpt-", "o1", "o3", "o4", "codex-", "chatgpt-"]),
    ("google", "Google", "GOOGLE_GENERATIVE_AI_API_KEY", &["gemini-", "gemma-"]),
    ("amazon-bedrock", "Amazon Bedrock", "AWS_ACCESS_KEY_ID", &[""]),
    ("azure", "Azure", "AZURE_API_KEY", &[""]),
    ("cerebras", "Cerebras", "CEREBRAS_API_KEY", &[""]),
    ("deepseek", "DeepSeek", "DEEPSEEK_API_KEY", &["deepseek-"]),
    ("fireworks-ai", "Fireworks AI", "FIREWORKS_API_KEY", &[""]),
    ("github-copilot", "GitHub Copilot", "GITHUB_TOKEN", &[""]),
    ("google-vertex", "Vertex", "GOOGLE_VERTEX_PROJECT", &[""]),
    ("groq", "Groq", "GROQ_API_KEY", &[""]),
    ("mistral", "Mistral", "MISTRAL_API_KEY", &[""]),
    ("moonshotai", "Moonshot AI", "MOONSHOT_API_KEY", &[""]),
    ("opencode-go", "OpenCode Go", "OPENCODE_API_KEY", &[""]),
    ("openrouter", "OpenRouter", "OPENROUTER_API_KEY", &[""]),
    ("togetherai", "Together AI", "TOGETHER_API_KEY", &[""]),
    ("vercel", "Vercel AI Gateway", "AI_GATEWAY_API_KEY", &[""]),
    ("xai", "xAI", "XAI_API_KEY", &["grok-"]),
    ("zai", "Z.AI", "ZHIPU_API_KEY", &["glm-"]),
];

/// The models that are listed for a provider of the catalogue, beside any that the settings name.
const LISTED: [(&str, &str); 5] = [
    (OWN, "model"),
    ("opencode", "big-pickle"),
    ("anthropic", "claude-sonnet-4-5"),
    ("openai", "gpt-5"),
    ("google", "gemini-2.5-pro"),
];

pub(super) struct Provider {
    pub id: String,
    pub name: String,
    /// Where its key is from, in OpenCode's words.
    pub source: &'static str,
    pub variable: Option<&'static str>,
    /// Its entry in the settings.
    pub config: Value,
    /// The settings of each model that it lists.
    pub models: Map<String, Value>,
    /// How the names begin of the other models that it takes.
    starts: &'static [&'static str],
}

pub(super) fn name_of(id: &str) -> &str {
    CATALOGUE.iter().find(|known| known.0 == id).map_or(id, |known| known.1)
}

impl Core {
    /// The providers that can be used, with those of the settings first.
    pub fn providers(&self) -> Vec<Provider> {
        let mut ids = Vec::<&str>::new();
        let configured = self.configured().into_iter().flat_map(Map::keys);
        let own = self.configured().is_none().then_some(OWN);
        let others = own.into_iter().chain(CATALOGUE.map(|known| known.0));
        for id in
            configured.map(String::as_str).chain(others).chain(self.settings.login.keys().map(String::as_str))
        {
            if !ids.contains(&id) {
                ids.push(id);
            }
        }
        ids.into_iter().filter_map(|id| self.provider(id)).collect()
    }

    /// The names of the providers whose keys are in variables, with those variables.
    pub fn keys_in_variables(&self) -> Vec<(&'static str, &'static str)> {
        let set = CATALOGUE.iter().filter(|known| self.settings.variable(known.2).is_some());
        set.map(|known| (known.1, known.2)).collect()
    }

    fn configured(&self) -> Option<&Map<String, Value>> {
        let config = &self.here.config;
        config["provider"].as_object().or(config["providers"].as_object()).filter(|all| !all.is_empty())
    }

    pub fn provider(&self, id: &str) -> Option<Provider> {
        let (config, known) = (&self.here.config, CATALOGUE.iter().find(|known| known.0 == id));
        let lists = |key: &str| items(&config[key]).iter().any(|listed| listed == id);
        if lists("disabled_providers")
            || (config["enabled_providers"].is_array() && !lists("enabled_providers"))
        {
            return None;
        }
        let entry = self.configured().and_then(|all| all.get(id));
        let is_own = id == OWN && self.configured().is_none();
        let source = match known {
            _ if entry.is_some() || is_own => "config",
            _ if self.settings.login.contains_key(id) => "api",
            Some(known) if self.settings.variable(known.2).is_some() => "env",
            Some(_) if id == "opencode" || self.script.signed_in => "custom",
            _ => return None,
        };
        let entry = entry.cloned().unwrap_or_default();
        let mut models = entry["models"].as_object().cloned().unwrap_or_default();
        let starts = known.map_or(if models.is_empty() { &[""][..] } else { &[] }, |known| known.3);
        let listed = LISTED.into_iter().chain(text(&config["model"]).split_once('/'));
        for (_, model) in listed.filter(|(provider, model)| *provider == id && begins(model, starts)) {
            models.entry(model).or_insert_with(usual_model);
        }
        let name = entry["name"].as_str().unwrap_or(name_of(id)).to_owned();
        let variable = known.map(|known| known.2);
        Some(Provider { id: id.to_owned(), name, source, variable, config: entry, models, starts })
    }

    /// A model's settings, if it can be used.
    pub fn model(&self, provider: &str, model: &str) -> Option<Value> {
        let mut provider = self.provider(provider)?;
        provider.models.shift_remove(model).or_else(|| begins(model, provider.starts).then(usual_model))
    }

    /// The provider and the model for a prompt that names none.
    pub fn default_model(&self) -> (String, String) {
        if let Some(named) = self.here.config["model"].as_str() {
            return split_model(named);
        }
        let first = |provider: Provider| Some((provider.id, provider.models.keys().next()?.clone()));
        self.providers().into_iter().find_map(first).unwrap_or_else(|| (OWN.to_owned(), "model".to_owned()))
    }
}

pub(super) fn split_model(named: &str) -> (String, String) {
    let (provider, model) = named.split_once('/').unwrap_or((named, ""));
    (provider.to_owned(), model.to_owned())
}

fn begins(model: &str, starts: &[&str]) -> bool {
    !model.is_empty() && starts.iter().any(|start| model.starts_with(start))
}

fn usual_model() -> Value {
    json!({ "limit": { "context": USUAL_CONTEXT_TOKENS, "output": 32_000 } })
}
