//! `sessim init` in a Node project: a subject, a scenario with a race to find, and a vitest file.

use super::guests::{self, PROJECT_FILE};
use super::invocation::own_name;
use super::output::print;
use sessim_harness::command::{Error, Status, schema};
use sessim_harness::files::create_atomically;
use sessim_wire::text::{plain, shell_word};
use std::path::Path;

const SUBJECT: &str = include_str!("starter/node/subject.mjs");
const IMPORT: &str = r#"import { serve } from "sessim/subject";"#;

pub(super) fn is_node_project(dir: &Path) -> bool {
    dir.join("package.json").is_file() && !dir.join("Cargo.toml").exists()
}

pub(super) fn init(dir: &Path, editor_settings: &str) -> Status {
    let write = |name: &str, text: &str| {
        let path = dir.join(name);
        let is_new = create_atomically(&path, text.as_bytes())
            .map_err(|error| Error::CannotRun(format!("cannot write {}: {error}", path.display())))?;
        let (verb, remark) = if is_new { ("wrote", "") } else { (" kept", " (it was there already)") };
        print(&plain(&format!("{verb} {}{remark}\n", path.display())))
    };
    let folder = std::path::absolute(dir.join(".")).unwrap_or_default();
    let has =
        |package: &str| folder.ancestors().any(|above| above.join("node_modules").join(package).is_dir());
    // If the project already names a subject, the example subject and its scenario would only be in the way.
    if !dir.join(PROJECT_FILE).exists() {
        let on_its_own = SUBJECT.replace(IMPORT, r#"import { createInterface } from "node:readline";"#)
            + include_str!("starter/node/serve.mjs");
        write("subject.mjs", if has("sessim") { SUBJECT } else { &on_its_own })?;
        write("scenarios/first.yaml", include_str!("starter/node/first.yaml"))?;
    }
    write(PROJECT_FILE, include_str!("starter/node/sessim.yaml"))?;
    if let Some(subject) = guests::described(dir)? {
        write("sessim.schema.json", &schema::text(&subject))?;
        write(".vscode/settings.json", editor_settings)?;
    }
    let mut next = vec![
        (format!("{} run scenarios", own_name()), "run the first scenario, which passes"),
        (format!("{} explore --from scenarios", own_name()), "find the race in it"),
    ];
    if has("sessim") && has("vitest") {
        write("scenarios.test.mjs", include_str!("starter/node/scenarios.test.mjs"))?;
        next.push(("npx vitest run".to_owned(), "run each scenario as a test"));
    } else {
        next.push((
            "npm install --save-dev vitest ./sessim-*.tgz".to_owned(),
            "with those, `init` also writes a test file",
        ));
    }
    if dir != Path::new("") {
        next.insert(
            0,
            (format!("cd {}", shell_word(&dir.to_string_lossy())), "sessim.yaml is read from there"),
        );
    }
    let width = next.iter().map(|(command, _)| command.len()).max().unwrap_or_default();
    let lines = String::from_iter(next.iter().map(|(command, why)| format!("  {command:width$}  # {why}\n")));
    print(&plain(&format!("\nNext:\n{lines}"))).map(|()| 0)
}
