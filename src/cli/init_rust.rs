//! `sessim init` in a Cargo package: tests of that package's code, and the lines that its manifest needs.

use super::output::print;
use sessim_harness::command::{Error, Status};
use sessim_harness::files::{create_atomically, ending_in};
use sessim_wire::text::plain;
use std::io::Write;
use std::path::{Path, PathBuf};

/// Each provider's variant, and the words that show that code speaks to it.
const PROVIDERS: [(&str, &[&str]); 5] = [
    ("Codex", &["app-server", "turn/start", "\"codex\""]),
    ("CodexExec", &["turn.completed", "item.completed", "\"codex\"", "\"exec\""]),
    ("Acp", &["agent_client_protocol", "session/prompt", "session/new"]),
    ("Claude", &["stream-json", "\"claude\""]),
    ("OpenCode", &["\"opencode\"", "session.idle"]),
];

pub(super) struct Package {
    dir: PathBuf,
    manifest: String,
    name: String,
}

impl Package {
    pub fn at(dir: &Path) -> Option<Self> {
        let manifest = std::fs::read_to_string(dir.join("Cargo.toml")).ok()?;
        let name = names_under(&manifest, "[package]").next()?;
        Some(Self { dir: dir.to_owned(), manifest, name })
    }

    pub fn init(&self) -> Status {
        let (provider, binary) = (self.provider(), self.binary());
        let has_library = self.dir.join("src/lib.rs").exists() || self.has_line("[lib]");
        let of_library = match self.manifest.contains("sessim-world") {
            true => ("explore", include_str!("starter/explore.rs.in")),
            false => ("stand_ins", include_str!("starter/stand_ins.rs.in")),
        };
        let tests = [
            binary.clone().map(|name| (("host", include_str!("starter/host.rs.in")), name)),
            (has_library || binary.is_none()).then(|| (of_library, self.name.replace('-', "_"))),
        ];
        let (mut said, mut next, mut lines) = (String::new(), String::new(), self.dependency_lines());
        for ((target, template), name) in tests.into_iter().flatten() {
            let path = self.dir.join(format!("tests/{target}.rs"));
            let text = template.replace("PROVIDER", provider).replace("NAME", &name);
            let as_folder = self.dir.join(format!("tests/{target}/main.rs"));
            let path = if as_folder.exists() { as_folder } else { path };
            let is_new =
                create_atomically(&path, text.as_bytes()).map_err(|error| cannot_write(&path, error))?;
            if !is_new {
                said += &format!(" kept {} (it was there already)\n", path.display());
                continue;
            }
            said += &format!("wrote {}, for Provider::{provider}\n", path.display());
            let first = if target == "host" { "check its `args`" } else { "fill in its `ask`" };
            next += &format!("  cargo test --test {target:<10} # first {first}\n");
            if target == "host" && !names_under(&self.manifest, "[[test]]").any(|name| name == target) {
                lines += "\n[[test]]\nname = \"host\"\nharness = false\n";
            }
            if target == "stand_ins" && !self.mentions("tokio") {
                lines += "\n[dev-dependencies.tokio]\nversion = \"1\"\nfeatures = [\"macros\", \"rt\"]\n";
            }
        }
        said += &self.add_to_manifest(&lines)?;
        if binary.is_some() && self.mentions("sessim") && !self.manifest.contains("\"checks\"") {
            said +=
                "tests/host.rs needs sessim's feature `checks`: add it, if you turned the default ones off\n";
        }
        print(&plain(&if next.is_empty() { said } else { format!("{said}\nNext:\n{next}") })).map(|()| 0)
    }

    fn has_line(&self, line: &str) -> bool {
        self.manifest.lines().any(|other| other.trim() == line)
    }

    /// Whether a key or a table has this name.
    fn mentions(&self, key: &str) -> bool {
        self.manifest.lines().any(|line| {
            let line = line.split('#').next().unwrap_or_default().replace(['"', '\'', ' ', '\t'], "");
            line.split(['=', '.']).next() == Some(key) || line.ends_with(&format!("dependencies.{key}]"))
        })
    }

    fn binary(&self) -> Option<String> {
        let main = self.dir.join("src/main.rs").exists().then(|| self.name.clone());
        let first = ending_in(&["rs"], &self.dir.join("src/bin"), 1).into_iter().next();
        let first = first.and_then(|file| Some(file.file_stem()?.to_str()?.to_owned()));
        names_under(&self.manifest, "[[bin]]").next().or(main).or(first)
    }

    /// The one whose words the sources have most of.
    fn provider(&self) -> &'static str {
        let files = ending_in(&["rs"], &self.dir.join("src"), usize::MAX);
        let code = String::from_iter(files.iter().filter_map(|file| std::fs::read_to_string(file).ok()));
        let score = |words: &[&str]| words.iter().filter(|word| code.contains(**word)).count();
        PROVIDERS.into_iter().rev().max_by_key(|(_, words)| score(words)).map_or("Codex", |(name, _)| name)
    }

    /// It names the checkout that this executable was built from, while that is there. crates.io has no sessim.
    fn dependency_lines(&self) -> String {
        let checkout = env!("CARGO_MANIFEST_DIR");
        let source = match Path::new(checkout).join("crates").is_dir() {
            _ if self.mentions("sessim") => return String::new(),
            true => format!("path = {}", serde_json::Value::from(checkout)),
            false => "path = \"../sessim\" # Your clone of sessim.".to_owned(),
        };
        let features = if self.binary().is_some() { "features = [\"checks\"]\n" } else { "" };
        format!("\n[dev-dependencies.sessim]\n{source}\ndefault-features = false\n{features}")
    }

    /// Tables can be appended to any manifest that does not have their parents inline.
    fn add_to_manifest(&self, lines: &str) -> Result<String, Error> {
        let path = self.dir.join("Cargo.toml");
        let mut top = self.manifest.lines().take_while(|line| !line.trim().starts_with('['));
        if lines.is_empty() {
            return Ok(String::new());
        } else if top.any(|line| ["dev-dependencies", "test"].iter().any(|key| line.trim().starts_with(key)))
        {
            return Ok(format!("add this to {}:\n{lines}", path.display()));
        }
        let text = format!("{}{lines}", if self.manifest.ends_with('\n') { "" } else { "\n" });
        let text = if self.manifest.contains("\r\n") { text.replace('\n', "\r\n") } else { text };
        let append = std::fs::File::options().append(true).open(&path);
        append
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(|error| cannot_write(&path, error))?;
        Ok(format!("added to {}:\n{lines}", path.display()))
    }
}

fn cannot_write(path: &Path, error: std::io::Error) -> Error {
    Error::CannotRun(format!("cannot write {}: {error}", path.display()))
}

/// The `name` of each table that has this header.
fn names_under<'a>(manifest: &'a str, header: &'a str) -> impl Iterator<Item = String> + 'a {
    let mut is_within = false;
    manifest.trim_start_matches('\u{feff}').lines().map(str::trim).filter_map(move |line| {
        if line.starts_with('[') {
            is_within = line.starts_with(header);
        }
        let (_, value) = line.split_once('=').filter(|(key, _)| is_within && key.trim() == "name")?;
        value.split(['"', '\'']).nth(1).map(str::to_owned)
    })
}
