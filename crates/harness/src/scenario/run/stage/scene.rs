//! The run's executables, scripts, settings and environment.

use super::Stage;
use crate::messages::{self, Briefing};
use crate::scenario::run::Failure;
use crate::subject::merge;
use serde_json::{Value, json};
use sessim_fakes::model::Server;
use sessim_wire::template::as_text;
use sessim_wire::text::Origin;
use sessim_world::process::Command;
use sessim_world::trace::EventKind;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The scripts given so far.
#[derive(Default)]
pub(super) struct Scripts {
    /// The script file of each executable that has never had message rules.
    pub plain: BTreeMap<String, String>,
    /// The others, each with how many of the run's processes started before it first had any.
    pub with_rules: BTreeMap<String, (Briefing, usize)>,
    /// Where each of the run's message rules is written.
    pub rules: Vec<Origin>,
}

impl Scripts {
    fn leading_args(&self, name: &str) -> Vec<String> {
        match (self.with_rules.get(name), self.plain.get(name)) {
            (Some((briefing, _)), _) => vec![messages::FLAG.to_owned(), json!(briefing).to_string()],
            (None, Some(file)) => vec!["--script".to_owned(), file.clone()],
            (None, None) => Vec::new(),
        }
    }
}

#[derive(Default)]
pub(super) struct Scene {
    /// Executables that do not run the program of their own name, with what they do run.
    pub replaced: BTreeMap<String, Vec<String>>,
    pub scripts: Scripts,
    removed: BTreeSet<String>,
    /// For each third party's program, its model server and the executable that starts it.
    pub substituted: BTreeMap<String, (Server, String)>,
    settings: Value,
    env: BTreeMap<String, String>,
}

impl Stage {
    pub async fn set_scene(&self) -> Result<(), Failure> {
        for folder in ["bin", "home"] {
            self.world.fs().make_dirs(folder).await?;
        }
        for program in &self.subject.programs {
            if let Some(substitute) = &program.substitute {
                let model = Server::start(&self.world, Default::default(), 0).await?;
                let executable = substitute(self.machine.root(), &model.url())?;
                self.scene.borrow_mut().substituted.insert(program.name.clone(), (model, executable));
            }
        }
        self.subject.programs.iter().try_for_each(|program| self.install(&program.name))
    }

    /// If a third party's program stands in for the fake `name`, gives `cue` to its model.
    pub fn cue_substitute(&self, name: &str, cue: &Value) -> Option<Result<Value, Failure>> {
        let scene = self.scene.borrow();
        let (model, _) = scene.substituted.get(name).filter(|_| !scene.replaced.contains_key(name))?;
        Some(model.cue(cue).map_err(Failure::from))
    }

    pub(super) fn reinstall(&self, name: &str) -> Result<(), Failure> {
        if self.scene.borrow().removed.contains(name) { Ok(()) } else { self.install(name) }
    }

    pub(super) fn install(&self, name: &str) -> Result<(), Failure> {
        let (scene, root) = (self.scene.borrow(), self.machine.root());
        if let Some((_, executable)) =
            scene.substituted.get(name).filter(|_| !scene.replaced.contains_key(name))
        {
            return Ok(self.machine.install(&root.join("bin").join(name), executable)?);
        }
        let mut argv = scene.replaced.get(name).cloned().unwrap_or_else(|| vec![name.to_owned()]);
        argv.splice(1..1, scene.scripts.leading_args(name));
        Ok(self.machine.install(&root.join("bin").join(name), &self.machine.launcher(&argv))?)
    }

    pub async fn set_program(&self, name: &str, program: &Value) -> Result<(), Failure> {
        let argv = match program {
            _ if name.contains('/') || name.starts_with('.') => {
                return Err("an executable's name is a plain file name".into());
            }
            Value::Null => {
                self.scene.borrow_mut().removed.insert(name.to_owned());
                return Ok(self.world.fs().remove_file(format!("bin/{name}")).await?);
            }
            Value::Array(argv) if !argv.is_empty() => argv.iter().map(as_text).collect(),
            program => vec![as_text(program)],
        };
        self.scene.borrow_mut().removed.remove(name);
        self.scene.borrow_mut().replaced.insert(name.to_owned(), argv);
        self.install(name)
    }

    pub fn set_env(&self, key: &str, value: &str) -> Result<(), Failure> {
        if key.is_empty() || key.contains(['=', '\0']) || value.contains('\0') {
            return Err(format!("`{key}` cannot be set as a variable").into());
        }
        self.scene.borrow_mut().env.insert(key.to_owned(), value.to_owned());
        Ok(())
    }

    pub async fn set_settings(&self, more: Value) -> Result<(), Failure> {
        merge(&mut self.scene.borrow_mut().settings, more);
        let (settings, path) =
            (Arc::new(self.scene.borrow().settings.clone()), self.machine.root().join("settings.json"));
        self.world.fs().write(&path, settings.to_string()).await?;
        self.machine.emit(EventKind::Settings { settings });
        self.set_env("SESSIM_SETTINGS", &path.display().to_string())
    }

    pub fn environment(&self) -> BTreeMap<String, String> {
        self.scene.borrow().env.clone()
    }

    /// How the scenario starts one of the run's executables.
    pub fn command(&self, name: &str) -> Command {
        let path = self.machine.root().join("bin").join(name);
        let command = Command::new(path.display().to_string()).envs(self.environment()).new_group().piped();
        if self.subject.find_program(name).is_some_and(|program| program.remote) {
            command.remote()
        } else {
            command
        }
    }
}
