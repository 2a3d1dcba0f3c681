//! OpenCode's settings and login, from the files and variables that the real one reads.

use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use serde_json::{Map, Value, json};
use sessim_wire::rules::merge_patch;
use sessim_wire::text::{Source, decode};
use sessim_world::World;
use sessim_world::fs::OpenOptions;

const FILE_NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];
/// Folders of Markdown files, each with the key of the settings that its files are entries of.
const ENTRY_FOLDERS: [(&str, &str); 4] =
    [("agent", "agent"), ("agents", "agent"), ("command", "command"), ("commands", "command")];

/// A folder that OpenCode works in. Each has its own settings, permissions and events.
pub(super) struct Instance {
    pub directory: String,
    /// The root of its Git repository, or else `/`.
    pub worktree: PathBuf,
    pub config: Value,
}

pub(super) struct Settings {
    pub instances: BTreeMap<String, Rc<Instance>>,
    /// What `auth.json` holds for each model provider.
    pub login: Map<String, Value>,
    pub variables: BTreeMap<String, String>,
    pub config_folder: PathBuf,
    pub pid: u32,
}

/// A file of settings that cannot be read.
pub(super) struct Unreadable {
    pub path: String,
    pub cause: String,
}

impl Instance {
    /// A path that the model or the user gave, made absolute without a look at the disk.
    pub fn resolve(&self, path: &str) -> PathBuf {
        let mut resolved = PathBuf::new();
        for part in Path::new(&self.directory).join(path).components() {
            match part {
                Component::ParentDir => drop(resolved.pop()),
                part => resolved.push(part),
            }
        }
        resolved
    }

    pub fn contains(&self, path: &Path) -> bool {
        path.starts_with(&self.directory)
            || (self.worktree != Path::new("/") && path.starts_with(&self.worktree))
    }
}

pub(super) fn data_folder(world: &World) -> PathBuf {
    own_folder(world, "XDG_DATA_HOME", ".local/share")
}

fn own_folder(world: &World, variable: &str, usual: &str) -> PathBuf {
    let usual = || Path::new(world.var("HOME").unwrap_or_default()).join(usual);
    world.current_dir().join(world.var(variable).map_or_else(usual, PathBuf::from)).join("opencode")
}

impl Settings {
    /// As for the real one, a login that cannot be read is no login.
    pub async fn read(world: &World) -> Self {
        let login = match world.var("OPENCODE_AUTH_CONTENT") {
            Some(content) => content.as_bytes().to_vec(),
            None => world.fs().read(data_folder(world).join("auth.json")).await.unwrap_or_default(),
        };
        let mut login: Map<String, Value> = serde_json::from_str(&decode(&login).0).unwrap_or_default();
        login.retain(|_, entry| entry["type"].is_string());
        let config_folder = own_folder(world, "XDG_CONFIG_HOME", ".config");
        let (variables, pid) = (world.vars().clone(), world.id().pid);
        Self { instances: BTreeMap::new(), login, variables, config_folder, pid }
    }

    pub async fn save_login(&self, world: &World) -> io::Result<()> {
        let file = world.fs().open(data_folder(world).join("auth.json"), OpenOptions::Replace(0o600)).await?;
        file.write_all(format!("{:#}", json!(self.login)).as_bytes()).await
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The instance for a folder, whose settings are read the first time.
    pub async fn instance(&mut self, world: &World, named: &str) -> Result<Rc<Instance>, Unreadable> {
        if let Some(known) = self.instances.get(named) {
            return Ok(known.clone());
        }
        let path = world.current_dir().join(named);
        let path = world.fs().canonicalize(&path).await.unwrap_or(path);
        let directory = path.display().to_string();
        let instance = match self.instances.get(&directory) {
            Some(known) => known.clone(),
            None => Rc::new(self.load(world, &path).await?),
        };
        self.instances.extend([(named.to_owned(), instance.clone()), (directory, instance.clone())]);
        Ok(instance)
    }

    async fn load(&self, world: &World, directory: &Path) -> Result<Instance, Unreadable> {
        let (mut projects, is_repository) = crate::project::folders_up_to_root(world, directory).await;
        projects.reverse();
        let worktree = if is_repository { projects[0].to_owned() } else { PathBuf::from("/") };
        projects.retain(|_| self.variable("OPENCODE_DISABLE_PROJECT_CONFIG").is_none());
        let mut config = json!({});
        self.add_folder(world, &self.config_folder, &mut config).await?;
        let files = projects.iter().flat_map(|folder| FILE_NAMES.map(|name| folder.join(name)));
        for file in self.variable("OPENCODE_CONFIG").map(PathBuf::from).into_iter().chain(files) {
            self.add_file(world, &file, &mut config).await?;
        }
        let folders = projects.iter().map(|folder| folder.join(".opencode"));
        for folder in folders.chain(self.variable("OPENCODE_CONFIG_DIR").map(PathBuf::from)) {
            self.add_folder(world, &folder, &mut config).await?;
        }
        if let Some(content) = self.variable("OPENCODE_CONFIG_CONTENT") {
            merge_patch(&mut config, self.parse("OPENCODE_CONFIG_CONTENT", content)?);
        }
        if let Some(Ok(permission)) = self.variable("OPENCODE_PERMISSION").map(serde_json::from_str::<Value>)
        {
            merge_patch(&mut config, json!({ "permission": permission }));
        }
        let agents = config.get_mut("agent").and_then(Value::as_object_mut).into_iter().flatten();
        for agent in agents.filter_map(|(_, agent)| agent.as_object_mut()) {
            agent.entry("options").or_insert_with(|| json!({}));
        }
        Ok(Instance { directory: directory.display().to_string(), worktree, config })
    }

    async fn add_file(&self, world: &World, file: &Path, config: &mut Value) -> Result<(), Unreadable> {
        if let Ok(bytes) = world.fs().read(file).await {
            merge_patch(config, self.parse(&file.display().to_string(), &decode(&bytes).0)?);
        }
        Ok(())
    }

    async fn add_folder(&self, world: &World, folder: &Path, config: &mut Value) -> Result<(), Unreadable> {
        let names = world.fs().list_dir(folder).await.unwrap_or_default();
        let has = |name: &str| names.iter().any(|listed| listed == name);
        for name in FILE_NAMES.into_iter().filter(|name| has(name)) {
            self.add_file(world, &folder.join(name), config).await?;
        }
        for (name, key) in ENTRY_FOLDERS.into_iter().filter(|(name, _)| has(name)) {
            for file in world.fs().list_dir(folder.join(name)).await.unwrap_or_default() {
                let Some(entry) = file.strip_suffix(".md") else { continue };
                let bytes = world.fs().read(folder.join(name).join(&file)).await.unwrap_or_default();
                let body = if key == "agent" { "prompt" } else { "template" };
                merge_patch(config, json!({ key: { entry: markdown_entry(&decode(&bytes).0, body) } }));
            }
        }
        Ok(())
    }

    fn parse(&self, path: &str, text: &str) -> Result<Value, Unreadable> {
        let mut pieces = text.split("{env:");
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for (name, rest) in pieces.map(|piece| piece.split_once('}').unwrap_or(("", piece))) {
            filled.extend([self.variable(name).unwrap_or_default(), rest]);
        }
        let plain = without_comments(&filled);
        let parsed =
            serde_json::from_str::<Map<String, Value>>(if plain.trim().is_empty() { "{}" } else { &plain });
        parsed
            .map(Value::Object)
            .map_err(|error| Unreadable { path: path.to_owned(), cause: error.to_string() })
    }
}

/// The front matter, with the rest under the key `body`.
fn markdown_entry(text: &str, body: &str) -> Value {
    let (head, rest) =
        text.strip_prefix("---").and_then(|text| text.split_once("\n---")).unwrap_or(("", text));
    let mut entry = Source::new("", head).parse().ok().filter(Value::is_object).unwrap_or_else(|| json!({}));
    entry[body] = json!(rest.trim());
    entry
}

/// JSON with comments and trailing commas, as plain JSON with the same lines.
fn without_comments(mut rest: &str) -> String {
    let (mut plain, mut is_quoted, mut is_escaped) = (String::new(), false, false);
    while let Some(next) = rest.chars().next() {
        let end = match rest.get(..2).filter(|_| !is_quoted) {
            Some("//") => rest.find('\n').unwrap_or(rest.len()),
            Some("/*") => rest[2..].find("*/").map_or(rest.len(), |at| at + 4),
            _ => 0,
        };
        if end > 0 {
            plain.extend(rest[..end].matches('\n'));
            rest = &rest[end..];
            continue;
        }
        if !is_quoted && matches!(next, '}' | ']') && plain.trim_end().ends_with(',') {
            plain.remove(plain.trim_end().len() - 1);
        }
        is_quoted ^= next == '"' && !is_escaped;
        is_escaped = is_quoted && next == '\\' && !is_escaped;
        plain.push(next);
        rest = &rest[next.len_utf8()..];
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_trailing_commas_go_and_texts_stay() {
        let written = "{ // é\r\n \"a\": \"//\\\",]\", /* b\n */ \"c\": [1, ], }";
        let read: Value = serde_json::from_str(&without_comments(written)).unwrap();
        assert_eq!(read, json!({ "a": "//\",]", "c": [1] }));
    }
}
