//! What `sessim explain` says of the fakes. It is read from the comments on their declarations, so the
//! two cannot drift apart.

use crate::declared::id;
use crate::{acp, claude, codex, opencode, puppet, sandbox, shell, ui};
use sessim_world::World;
use std::any::TypeId;

/// The source files whose opening comments describe one fake.
#[derive(Clone, Copy, Default)]
pub struct Introduction(&'static [&'static str]);

impl Introduction {
    /// Empty unless `main` is one of our fakes.
    pub fn of<F: 'static>(main: fn(World) -> F) -> Self {
        const CODEX: &[&str] = &[
            include_str!("codex/mod.rs"),
            include_str!("codex/app_server/mod.rs"),
            include_str!("codex/tui/mod.rs"),
        ];
        let fakes: [(TypeId, &'static [&'static str]); 8] = [
            (id(acp::main), &[include_str!("acp/mod.rs")]),
            (id(claude::main), &[include_str!("claude/mod.rs")]),
            (id(codex::main), CODEX),
            (id(opencode::main), &[include_str!("opencode/mod.rs")]),
            (id(puppet::main), &[include_str!("puppet.rs")]),
            (id(sandbox::main), &[include_str!("sandbox/mod.rs")]),
            (id(shell::main), &[include_str!("shell.rs")]),
            (id(ui::main), &[include_str!("ui/mod.rs")]),
        ];
        Self(fakes.iter().find(|(fake, _)| *fake == id(main)).map_or(&[], |(_, sources)| sources))
    }

    pub fn summary(self) -> Option<String> {
        Some(paragraphs(self.0.first()?).first()?.replace('\n', " "))
    }

    /// The tables of script keys and orders, each with the paragraph that follows it.
    pub fn tables(self) -> String {
        let from_first_table =
            |source: &&str| paragraphs(source).into_iter().skip_while(|it| !it.starts_with('|'));
        Vec::from_iter(self.0.iter().flat_map(from_first_table)).join("\n\n")
    }
}

fn paragraphs(source: &str) -> Vec<String> {
    let lines = Vec::from_iter(source.lines().map_while(|line| Some(line.strip_prefix("//!")?.trim())));
    lines.split(|line| line.is_empty()).map(|lines| lines.join("\n")).collect()
}

/// What the model does for an act, given its name in a script.
pub fn act_summary(name: &str) -> Option<String> {
    let (_, variants) = include_str!("turn/mod.rs").split_once("pub enum Act {")?;
    let mut comment = Vec::new();
    for line in variants.lines().take_while(|line| *line != "}").map(str::trim) {
        let variant = line.split(|c: char| !c.is_alphanumeric()).next()?;
        match line.strip_prefix("/// ") {
            Some(text) => comment.push(text),
            None if line.starts_with("#[") => {}
            None if variant.starts_with(char::is_uppercase)
                && variant.to_lowercase() == name.replace('-', "") =>
            {
                return (!comment.is_empty()).then(|| comment.join(" "));
            }
            None => comment.clear(),
        }
    }
    None
}
