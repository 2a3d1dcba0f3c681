//! `sessim init` in a Cargo package: tests of that package's code, and the lines that its manifest needs.

use super::{Folder, cannot_write, print_next};
use crate::cli::output::print;
use serde_json::Value;
use sessim_harness::command::{Error, Status};
use sessim_harness::files::ending_in;
use sessim_wire::text::plain;
use std::io::Write;
use std::path::Path;

pub(super) const MANIFEST: &str = "Cargo.toml";

/// Each variant of `Provider`, and the words that show that code speaks to it.
const PROVIDERS: [(&str, &[&str]); 5] = [
    ("Codex", &["app-server", "turn/start", "\"codex\""]),
    ("CodexExec", &["turn.completed", "item.completed", "\"codex\"", "\"exec\""]),
    ("Acp", &["agent_client_protocol", "session/prompt", "session/new"]),
    ("Claude", &["stream-json", "\"claude\""]),
    ("OpenCode", &["\"opencode\"", "session.idle"]),
];

/// A test target that `init` can write.
#[derive(PartialEq)]
struct Starter {
    target: &'static str,
    template: &'static str,
    /// What the user must do before it can pass.
    to_do: &'static str,
}

const HOST: Starter =
    Starter { target: "host", template: include_str!("starter/host.rs.in"), to_do: "first check its `args`" };
const STAND_INS: Starter = Starter {
    target: "stand_ins",
    template: include_str!("starter/stand_ins.rs.in"),
    to_do: "first fill in its `ask`",
};
const EXPLORE: Starter =
    Starter { target: "explore", template: include_str!("starter/explore.rs.in"), ..STAND_INS };

pub(super) struct Package<'a> {
    dir: &'a Path,
    name: String,
    manifest: Value,
    manifest_text: String,
}

fn parse(manifest: &str) -> Result<Value, toml::de::Error> {
    toml::from_str(manifest.trim_start_matches('\u{feff}'))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map(Vec::as_slice).unwrap_or_default()
}

impl<'a> Package<'a> {
    /// `None` if the folder has no manifest, or only that of a workspace.
    pub fn at(dir: &'a Path) -> Result<Option<Self>, Error> {
        let path = dir.join(MANIFEST);
        if !path.is_file() {
            return Ok(None);
        }
        let unreadable = |cause: String| Error::BadInput(format!("{}: {}", path.display(), cause.trim_end()));
        let manifest_text = std::fs::read_to_string(&path).map_err(|error| unreadable(error.to_string()))?;
        let manifest = parse(&manifest_text).map_err(|error| unreadable(error.to_string()))?;
        let name = manifest["package"]["name"].as_str().map(str::to_owned);
        Ok(name.map(|name| Self { dir, name, manifest, manifest_text }))
    }

    pub fn init(&self) -> Status {
        let (provider, mut next, mut tables) = (self.provider(), Vec::new(), self.sessim_table());
        for (starter, tested) in self.starters() {
            let Starter { target, template, to_do } = starter;
            let as_folder = format!("tests/{target}/main.rs");
            let file =
                if self.dir.join(&as_folder).exists() { as_folder } else { format!("tests/{target}.rs") };
            let text = template.replace("PROVIDER", provider).replace("NAME", &tested);
            if Folder(self.dir).write_with_remark(&file, &text, &format!(", for Provider::{provider}"))? {
                next.push((format!("cargo test --test {target}"), to_do));
                tables += &self.tables_for(&starter);
            }
        }
        let mut said = self.add_to_manifest(&tables)?;
        if self.binary().is_some() && self.lacks_checks() {
            said += "tests/host.rs needs sessim's feature `checks`: add it to that dependency\n";
        }
        print(&plain(&said))?;
        print_next(&next)
    }

    /// The tests that suit this package, each with the name of the binary or library that it tests.
    fn starters(&self) -> Vec<(Starter, String)> {
        let (binary, library) = (self.binary(), &self.manifest["lib"]);
        let wants_library_test =
            binary.is_none() || library.is_object() || self.dir.join("src/lib.rs").exists();
        let of_library = if self.dependency("sessim-world").is_some() { EXPLORE } else { STAND_INS };
        let library = library["name"].as_str().unwrap_or(&self.name).replace('-', "_");
        let starters = [binary.map(|name| (HOST, name)), wants_library_test.then_some((of_library, library))];
        starters.into_iter().flatten().collect()
    }

    /// The manifest's entry for a crate that tests can use.
    fn dependency(&self, name: &str) -> Option<&Value> {
        let regular = self.manifest["dependencies"].get(name).filter(|entry| entry["optional"] != true);
        self.manifest["dev-dependencies"].get(name).or(regular)
    }

    fn lacks_checks(&self) -> bool {
        self.dependency("sessim").is_some_and(|sessim| {
            sessim["default-features"] == false && !items(&sessim["features"]).contains(&"checks".into())
        })
    }

    fn binary(&self) -> Option<String> {
        let declared = self.manifest["bin"][0]["name"].as_str().map(str::to_owned);
        let main = self.dir.join("src/main.rs").exists().then(|| self.name.clone());
        let first = ending_in(&["rs"], &self.dir.join("src/bin"), 1).into_iter().next();
        declared.or(main).or(first.and_then(|file| Some(file.file_stem()?.to_str()?.to_owned())))
    }

    /// A guess: the provider whose words the sources have most of.
    fn provider(&self) -> &'static str {
        let files = ending_in(&["rs"], &self.dir.join("src"), usize::MAX);
        let code = String::from_iter(files.iter().filter_map(|file| std::fs::read_to_string(file).ok()));
        let score = |words: &[&str]| words.iter().filter(|word| code.contains(**word)).count();
        PROVIDERS.into_iter().rev().max_by_key(|(_, words)| score(words)).map_or("Codex", |(name, _)| name)
    }

    /// crates.io has no sessim, so this names the checkout that the executable was built from, while that is there.
    fn sessim_table(&self) -> String {
        if self.dependency("sessim").is_some() {
            return String::new();
        }
        let checkout = env!("CARGO_MANIFEST_DIR");
        let source = match Path::new(checkout).join("crates").is_dir() {
            true => format!("path = {}", toml::Value::from(checkout)),
            false => "path = \"../sessim\" # Your clone of sessim.".to_owned(),
        };
        let features = if self.binary().is_some() { "features = [\"checks\"]\n" } else { "" };
        format!("\n[dev-dependencies.sessim]\n{source}\ndefault-features = false\n{features}")
    }

    /// What the manifest still needs for Cargo to find and build this test.
    fn tables_for(&self, starter: &Starter) -> String {
        let (target, mut tables) = (starter.target, String::new());
        let is_declared = items(&self.manifest["test"]).iter().any(|test| test["name"] == target);
        if !is_declared && (*starter == HOST || self.manifest["package"]["autotests"] == false) {
            let harness = if *starter == HOST { "harness = false\n" } else { "" };
            tables += &format!("\n[[test]]\nname = \"{target}\"\n{harness}");
        }
        if *starter == STAND_INS && self.dependency("tokio").is_none() {
            tables += "\n[dev-dependencies.tokio]\nversion = \"1\"\nfeatures = [\"macros\", \"rt\"]\n";
        }
        tables
    }

    /// Appends, so that the user's comments and layout stay. Gives the text that tells the user so.
    fn add_to_manifest(&self, tables: &str) -> Result<String, Error> {
        if tables.is_empty() {
            return Ok(String::new());
        }
        let (path, before) = (self.dir.join(MANIFEST), &self.manifest_text);
        let added = format!("{}{tables}", if before.ends_with('\n') { "" } else { "\n" });
        let added = if before.contains("\r\n") { added.replace('\n', "\r\n") } else { added };
        // TOML allows no addition to an inline table, such as `dev-dependencies = { … }`.
        if parse(&format!("{before}{added}")).is_err() {
            return Ok(format!("add this to {}:\n{tables}", path.display()));
        }
        let file = std::fs::File::options().append(true).open(&path);
        file.and_then(|mut file| file.write_all(added.as_bytes()))
            .map_err(|error| cannot_write(&path, error))?;
        Ok(format!("added to {}:\n{tables}", path.display()))
    }
}
