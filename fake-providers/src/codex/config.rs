//! Codex's settings: `config.toml`, with what the command line or a request lays over it.

use std::io;

use serde_json::{Map, Value, json};
use sessim_world::World;

use super::install::{home, save};
use super::shape::{invalid_type, unknown_variant};
use crate::flags::Flags;

const FEATURES: &str = include_str!("features.txt");
const BUILT_IN_PROVIDERS: [&str; 4] = ["openai", "amazon-bedrock", "ollama", "lmstudio"];
const TEXTS: [&str; 4] = ["model", "model_provider", "model_reasoning_effort", "service_tier"];
const CHOICES: [(&str, &str); 5] = [
    ("approval_policy", "untrusted on-failure on-request granular never"),
    ("approvals_reviewer", "user auto_review guardian_subagent"),
    ("sandbox_mode", "read-only workspace-write danger-full-access"),
    ("model_reasoning_summary", "auto concise detailed none"),
    ("web_search", "disabled cached indexed live"),
];

#[derive(Clone, Default)]
pub(super) struct Config {
    /// With all overrides.
    pub values: Value,
    /// What the file alone holds.
    pub file: Value,
    /// Where and why the file is not TOML. The app-server starts all the same.
    pub damage: Option<String>,
    /// Each is a dotted key and its value.
    overrides: Vec<(String, Value)>,
    /// The files' names. A profile's follows `config.toml`.
    sources: Vec<String>,
    is_strict_by_script: bool,
}

/// Each command has words of its own before each kind.
pub(super) enum Flaw {
    Override(String),
    Type(String),
    Other(String),
}

impl Flaw {
    pub fn cause(self) -> String {
        let (Self::Override(cause) | Self::Type(cause) | Self::Other(cause)) = self;
        cause
    }
}

impl Config {
    pub async fn load(world: &World, flags: &Flags, is_strict_by_script: bool) -> Result<Self, Flaw> {
        let mut overrides = flags.values("--config").map(parse_override).collect::<Result<Vec<_>, _>>()?;
        for (flag, is_on) in [("--enable", true), ("--disable", false)] {
            for feature in flags.values(flag) {
                if !FEATURES.lines().any(|known| known == feature) {
                    return Err(Flaw::Other(format!("Unknown feature flag: {feature}")));
                }
                overrides.push((format!("features.{feature}"), is_on.into()));
            }
        }
        // The app-server takes the flags of the terminal interface, and pays them no heed.
        if flags.command != ["app-server"] {
            overrides.extend(session_flags(flags).map(|(key, value)| (key.to_owned(), value.into())));
        }
        let own = (!flags.has("--ignore-user-config")).then(|| "config.toml".to_owned());
        let sources =
            own.into_iter().chain(flags.value("--profile").map(|name| format!("{name}.config.toml")));
        let mut config =
            Self { overrides, sources: sources.collect(), is_strict_by_script, ..Self::default() };
        config.read(world).await;
        config.check().map(|()| config)
    }

    /// Reads the files, again if need be.
    pub async fn read(&mut self, world: &World) {
        (self.file, self.damage) = (json!({}), None);
        for name in &self.sources {
            let path = format!("{}/{name}", home(world));
            let Ok(bytes) = world.fs().read(&path).await else { continue };
            let text = String::from_utf8_lossy(&bytes);
            match toml::from_str(&text) {
                Ok(table) => merge(&mut self.file, table),
                Err(error) => {
                    let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
                    let (line, column) =
                        (before.split('\n').count(), before.chars().rev().take_while(|c| *c != '\n').count());
                    self.damage = Some(format!("{path}:{line}:{}: {}", column + 1, error.message()));
                }
            }
        }
        self.values = self.file.clone();
        self.overrides.iter().for_each(|(key, value)| merge(place(&mut self.values, key), value.clone()));
    }

    /// With the `config` of a request laid over it.
    pub fn with(&self, overrides: &Value) -> Result<Self, String> {
        let mut config = self.clone();
        for (key, value) in overrides.as_object().into_iter().flatten() {
            merge(place(&mut config.values, key), value.clone());
        }
        config.damage.clone().map_or_else(|| config.check().map_err(Flaw::cause), Err).map(|()| config)
    }

    /// Sets a key of the file, or removes it for null. [`Self::save`] writes that.
    pub fn edit(&mut self, key: &str, value: Value, is_merged: bool) -> Result<(), String> {
        for root in [&mut self.file, &mut self.values] {
            match is_merged {
                true => merge(place(root, key), value.clone()),
                false => *place(root, key) = value.clone(),
            }
            drop_nulls(root);
        }
        self.check().map_err(Flaw::cause)
    }

    pub async fn save(&self, world: &World) -> io::Result<()> {
        if let Some(damage) = &self.damage {
            return Err(io::Error::other(damage.clone()));
        }
        save(world, "config.toml", &toml::to_string(&self.file).map_err(io::Error::other)?).await
    }

    /// Records that the user trusts a folder.
    pub async fn trust(&mut self, world: &World, folder: &str) -> io::Result<()> {
        let trusted = json!({ "projects": { folder: { "trust_level": "trusted" } } });
        let mut own = Self { sources: vec!["config.toml".to_owned()], ..Self::default() };
        own.read(world).await;
        merge(&mut own.file, trusted.clone());
        merge(&mut self.values, trusted);
        own.save(world).await
    }

    fn check(&self) -> Result<(), Flaw> {
        let wrong = |key: &str, cause: String| Err(Flaw::Type(format!("{cause}\nin `{key}`\n")));
        if let Some(key) =
            TEXTS.into_iter().find(|key| !self.values[key].is_null() && !self.values[key].is_string())
        {
            return wrong(key, invalid_type(&self.values[key], "a string"));
        }
        for (key, words) in CHOICES {
            if let Some(word) = self.text(key).filter(|word| !words.split(' ').any(|known| known == *word)) {
                return wrong(key, unknown_variant(word, words.split(' ')));
            }
        }
        if self.values["approval_policy"] == "untrusted" {
            let cause = "approval_policy = \"untrusted\" is no longer supported; remove this setting";
            return Err(Flaw::Other(cause.to_owned()));
        }
        match self.provider_id() {
            id if BUILT_IN_PROVIDERS.contains(&id) || self.provider().is_object() => Ok(()),
            id => Err(Flaw::Other(format!("Model provider `{id}` not found"))),
        }
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.values[key].as_str()
    }

    /// Whether the user has switched it on or off.
    pub fn feature(&self, name: &str) -> Option<bool> {
        self.values["features"][name].as_bool()
    }

    /// Whether to demand all the setting up that the real Codex does. Whoever names a model provider has begun that.
    pub fn is_strict(&self) -> bool {
        self.is_strict_by_script || self.text("model_provider").is_some()
    }

    pub fn provider_id(&self) -> &str {
        self.text("model_provider").unwrap_or("openai")
    }

    /// Its table, unless it is built in.
    pub fn provider(&self) -> &Value {
        &self.values["model_providers"][self.provider_id()]
    }

    /// Whether the model provider takes the login in `auth.json`.
    pub fn uses_login(&self) -> bool {
        self.provider_id() == "openai" || self.provider()["requires_openai_auth"] == true
    }

    /// `trusted` or `untrusted`, if the user has said.
    pub fn trust_level(&self, folder: &str) -> Option<&str> {
        let mut folders = std::path::Path::new(folder).ancestors().filter_map(|it| it.to_str());
        folders.find_map(|folder| self.values["projects"][folder]["trust_level"].as_str())
    }
}

/// A value that is not TOML is taken for text.
fn parse_override(setting: &str) -> Result<(String, Value), Flaw> {
    let wrong = || Flaw::Override(format!("Invalid override (missing '='): {setting}"));
    let (key, text) = setting.split_once('=').ok_or_else(wrong)?;
    let parsed = toml::from_str::<Value>(&format!("it = {text}")).map(|mut table| table["it"].take());
    Ok((key.trim().to_owned(), parsed.unwrap_or_else(|_| text.trim().trim_matches(['"', '\'']).into())))
}

fn session_flags(flags: &Flags) -> impl Iterator<Item = (&'static str, &str)> {
    let (bypasses, reviews) = (flags.has("--yolo"), flags.has("--approve-for-me"));
    let sandbox = bypasses.then_some("danger-full-access").or(reviews.then_some("workspace-write"));
    let settings = [
        ("model", flags.value("--model")),
        ("sandbox_mode", sandbox.or(flags.value("--sandbox"))),
        ("approval_policy", bypasses.then_some("never").or(flags.value("--ask-for-approval"))),
        ("approvals_reviewer", reviews.then_some("auto_review")),
    ];
    settings.into_iter().filter_map(|(key, value)| Some((key, value?)))
}

/// What a dotted key names. A part in double quotes may hold dots.
fn place<'a>(root: &'a mut Value, key: &str) -> &'a mut Value {
    let mut is_quoted = false;
    let parts = key.split(|char| {
        is_quoted ^= char == '"';
        char == '.' && !is_quoted
    });
    parts.fold(root, |table, part| {
        if !table.is_object() {
            *table = Map::new().into();
        }
        &mut table[part.trim_matches('"')]
    })
}

fn merge(under: &mut Value, over: Value) {
    match over {
        Value::Object(table) if under.is_object() => {
            table.into_iter().for_each(|(key, it)| merge(&mut under[key], it))
        }
        over => *under = over,
    }
}

fn drop_nulls(value: &mut Value) {
    if let Value::Object(table) = value {
        table.retain(|_, it| !it.is_null());
        table.values_mut().for_each(drop_nulls);
    }
}
