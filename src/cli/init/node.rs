//! `sessim init` in a Node project: a subject, a scenario with a race to find, and a vitest file.

use super::{Folder, print_next};
use crate::cli::guests::{self, PROJECT_FILE};
use crate::cli::invocation::own_name;
use sessim_harness::command::Status;
use sessim_wire::text::shell_word;
use std::path::Path;

const SUBJECT: &str = include_str!("starter/node/subject.mjs");
const IMPORT: &str = r#"import { serve } from "sessim/subject";"#;

pub(super) fn is_project(dir: &Path) -> bool {
    dir.join("package.json").is_file() && !dir.join(super::rust::MANIFEST).exists()
}

fn is_installed(package: &str, dir: &Path) -> bool {
    let dir = std::path::absolute(dir.join(".")).unwrap_or_default();
    dir.ancestors().any(|above| above.join("node_modules").join(package).is_dir())
}

pub(super) fn init(dir: &Path) -> Status {
    let (folder, has_sessim) = (Folder(dir), is_installed("sessim", dir));
    // If the project already names a subject, the example subject and its scenario would only be in the way.
    if !dir.join(PROJECT_FILE).exists() {
        let on_its_own = SUBJECT.replace(IMPORT, r#"import { createInterface } from "node:readline";"#)
            + include_str!("starter/node/serve.mjs");
        folder.write("subject.mjs", if has_sessim { SUBJECT } else { &on_its_own })?;
        folder.write("scenarios/first.yaml", include_str!("starter/node/first.yaml"))?;
    }
    folder.write(PROJECT_FILE, include_str!("starter/node/sessim.yaml"))?;
    if let Some(subject) = guests::described(dir)? {
        folder.set_up_editor(&subject)?;
    }
    let mut next = Vec::new();
    if dir != Path::new("") {
        next.push((format!("cd {}", shell_word(&dir.to_string_lossy())), "sessim.yaml is read from there"));
    }
    next.push((format!("{} run scenarios", own_name()), "run the first scenario, which passes"));
    next.push((format!("{} explore --from scenarios", own_name()), "find the race in it"));
    if has_sessim && is_installed("vitest", dir) {
        folder.write("scenarios.test.mjs", include_str!("starter/node/scenarios.test.mjs"))?;
        next.push(("npx vitest run".to_owned(), "run each scenario as a test"));
    } else {
        let install = "npm install --save-dev vitest ./sessim-*.tgz";
        next.push((install.to_owned(), "with those, `init` also writes a test file"));
    }
    print_next(&next)
}
