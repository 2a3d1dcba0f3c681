//! Gives programs their scripts, and follows the message rules in them.

use super::Stage;
use crate::messages::{self, Briefing, LaunchBriefing};
use crate::report::Verdict;
use crate::scenario::run::Failure;
use crate::scenario::steps::files::confine;
use serde_json::Value;
use sessim_fakes::script::{Check, Script};
use sessim_wire::template::as_text;
use sessim_wire::text::Origin;
use sessim_world::trace::EventKind;
use std::collections::BTreeMap;

impl Stage {
    /// Fills in a script. A rule gets only its variables: its generators work when it fires.
    fn expand_script(&self, script: &Value) -> Result<Value, Failure> {
        let Some(keys) = script.as_object().filter(|_| Script::has_faults(script)) else {
            return self.expand(script);
        };
        let expand = |key: &str, value: &Value| match (key, value) {
            ("faults", rules) => self.expand_texts(rules),
            ("launches", Value::Array(launches)) => {
                launches.iter().map(|keys| self.expand_script(keys)).collect()
            }
            _ => self.expand(value),
        };
        keys.iter().map(|(key, value)| Ok((key.clone(), expand(key, value)?))).collect()
    }

    fn expand_texts(&self, value: &Value) -> Result<Value, Failure> {
        match value {
            Value::Array(items) => items.iter().map(|item| self.expand_texts(item)).collect(),
            Value::Object(map) => map
                .iter()
                .map(|(key, value)| Ok((self.expand_key(key)?, self.expand_texts(value)?)))
                .collect(),
            leaf => self.expand(leaf),
        }
    }

    fn expand_key(&self, key: &str) -> Result<String, Failure> {
        Ok(if key.contains("${") { as_text(&self.expand(&key.into())?) } else { key.to_owned() })
    }

    /// Takes the scripts as written, by executable.
    pub async fn set_scripts(&self, written: &Value, origin: &Origin) -> Result<(), Failure> {
        let Some(scripts) = written.as_object() else {
            for (name, script) in self.expand(written)?.as_object().into_iter().flatten() {
                self.set_script(name, script.clone(), origin).await?;
            }
            return Ok(());
        };
        for (name, script) in scripts {
            self.set_script(&self.expand_key(name)?, self.expand_script(script)?, &origin.child(name))
                .await?;
        }
        Ok(())
    }

    async fn set_script(&self, name: &str, mut script: Value, origin: &Origin) -> Result<(), Failure> {
        let (program, is_substituted, had_rules) = {
            let scene = self.scene.borrow();
            let replacement = scene.replaced.get(name).map(|argv| argv[0].as_str());
            let is_substituted = replacement.is_none() && scene.substituted.contains_key(name);
            let program = self.subject.find_program(replacement.unwrap_or(name));
            (program, is_substituted, scene.scripts.with_rules.contains_key(name))
        };
        let has_faults = Script::has_faults(&script);
        if has_faults && is_substituted {
            let reason =
                format!("`faults` cannot reach the program that `--provider` puts in the place of {name}");
            self.recorder.halt.call(Failure::from(reason).judged(Verdict::Skip));
            return Ok(());
        }
        if let Some(answer) = self.cue_substitute(name, &script) {
            return answer.map(drop);
        }
        if let Some(program) = program {
            program
                .check_script(name, &mut script, origin, Check::FINAL)
                .map_err(|problem| problem.to_string())?;
        }
        self.world.fs().make_dirs("scripts").await?;
        if has_faults || had_rules {
            let takes_script = program.is_some_and(|program| program.scripted);
            self.brief(name, &Script::new(script)?, takes_script, origin).await?;
        } else {
            let file = self.write_script(format!("scripts/{name}.json"), &script).await?;
            if self.scene.borrow_mut().scripts.plain.insert(name.to_owned(), file).is_some() {
                return Ok(());
            }
        }
        self.install(name)
    }

    /// Gives the file's whole path.
    async fn write_script(&self, path: String, script: &Value) -> Result<String, Failure> {
        self.world.fs().write(confine(&path)?, script.to_string()).await?;
        Ok(self.machine.root().join(path).display().to_string())
    }

    async fn brief(
        &self,
        name: &str,
        script: &Script,
        takes_script: bool,
        origin: &Origin,
    ) -> Result<(), Failure> {
        let mut rules_before = BTreeMap::new();
        for (entry, list) in script.rule_lists() {
            let rules = &mut self.scene.borrow_mut().scripts.rules;
            let place = entry.map_or_else(|| origin.clone(), |entry| origin.child("launches").child(entry));
            rules_before.insert(entry, rules.len());
            rules.extend((0..list.len()).map(|index| place.child("faults").child(index)));
        }
        let folder = self.machine.root().join("scripts");
        let sleeper = folder.join("sleep");
        self.machine.install(&sleeper, &self.machine.launcher(&[messages::SLEEPER.to_owned()]))?;
        let mut briefing = Briefing {
            launches: Vec::new(),
            counter: script.differs_by_launch().then(|| format!("{}/{name}.json", folder.display())),
            sleeper: sleeper.display().to_string(),
        };
        for number in 1..=script.last_launch() {
            let launch = script.launch(number);
            let file =
                self.write_script(format!("scripts/{name}.{number}.json"), &launch.keys.into()).await?;
            briefing.launches.push(LaunchBriefing {
                faults: launch.faults,
                // Under seed 0 this leaves the script's own seed, so the rules then act as they would in a stand-in.
                seed: launch.seed ^ self.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15),
                rules_before: rules_before.get(&launch.faults_entry).copied().unwrap_or_default(),
                script: takes_script.then_some(file),
            });
        }
        let started = self.recorder.processes.borrow().started.len();
        let with_rules = &mut self.scene.borrow_mut().scripts.with_rules;
        with_rules.entry(name.to_owned()).or_insert((Briefing::default(), started)).0 = briefing;
        Ok(())
    }

    /// Ends message faults, in the processes that run and for those to come.
    pub(super) fn heal_messages(&self) {
        let names = Vec::from_iter(self.scene.borrow().scripts.with_rules.keys().cloned());
        for name in names {
            let mut scene = self.scene.borrow_mut();
            let Some((briefing, started_before)) = scene.scripts.with_rules.get_mut(&name) else { continue };
            briefing.launches.iter_mut().for_each(|launch| launch.faults = Value::Null);
            let processes = self.recorder.processes.borrow();
            let living = processes.started[*started_before..].iter().filter(|known| known.status.is_none());
            let ids =
                Vec::from_iter(living.filter(|known| known.label.name == name).map(|known| known.label.id));
            drop((scene, processes));
            let _ = self.reinstall(&name);
            for id in ids {
                self.world.spawn(self.machine.cue(id, messages::healing_cue()));
            }
        }
    }

    /// The first message rule that never came due, or that could not act.
    pub fn unused_message_rule(&self) -> Option<Failure> {
        let (scene, events) = (self.scene.borrow(), self.recorder.events.borrow());
        scene.scripts.rules.iter().zip(1..).find_map(|(origin, number)| {
            let reports = events.iter().filter_map(|event| match &event.kind {
                EventKind::RuleDue { rule, error } if *rule == number => Some(error),
                _ => None,
            });
            let message = match reports.max() {
                Some(None) => return None,
                Some(Some(cause)) => format!("the message rule could not act: {cause}"),
                None => "the message rule never fired".to_owned(),
            };
            Some(Failure::from(message).at(origin, events.len()))
        })
    }
}
