//! One protocol's checks, from its folder: `protocol.yaml`, `setup/*.yaml` and a file for each check.

use sessim_harness::extend::{Extension, Level, Loader, Scenario, files};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::context::PROVIDER;
use super::intake::FRAME_SIZE_MAX;
use super::{protocol::Protocol, routines, steps};
use crate::profile::Profile;
use crate::suite::Case;
use sessim_harness::{Program, Subject};
use sessim_wire::text::{Origin, Problem, Source, typed};

static BUILT_IN: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/checks");

/// How many checks share one launch. Some providers keep a process for each session.
const BATCH_SIZE_MAX: usize = 12;
/// What a check can hold that a scenario cannot.
pub static EXTENSION: Extension = Extension {
    steps: steps::STEPS,
    keys: &["level", "rests-on", "harm", "broken-by", "covers", "alone", "everywhere"],
    variables: &["workspace", "home", "sessim", "permission", "calls", "sign_in", "asks_model", "url"],
};

/// What a check says about itself.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Check {
    pub id: String,
    #[serde(default)]
    pub summary: String,
    #[serde(default = "must")]
    pub level: Level,
    #[serde(default)]
    pub rests_on: String,
    #[serde(default)]
    pub harm: String,
    /// The interposer's rules for a fault that must make it fail.
    #[serde(default)]
    pub broken_by: Value,
    /// The ids of another kit's requirements that it tests.
    #[serde(default)]
    pub covers: Vec<String>,
    /// An event that fails this check in whichever check's trace it turns up.
    pub everywhere: Option<Value>,
    after: Option<String>,
    /// It changes the provider's process, so no other check may use that launch.
    #[serde(default)]
    alone: bool,
    #[serde(skip)]
    source: Option<Arc<Source>>,
}

fn must() -> Level {
    Level::Must
}

impl Check {
    /// Its file.
    pub fn text(&self) -> &str {
        self.source.as_ref().map_or("", |source| &source.text)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Shared {
    #[serde(rename = "format")]
    _format: u32,
    /// The id of the plain exchange.
    #[serde(default)]
    first: String,
    /// The documents that a must may rest on, each by the words that `rests-on` starts with, and with its address.
    #[serde(default)]
    sources: BTreeMap<String, String>,
    #[serde(default)]
    vars: Map<String, Value>,
    #[serde(default)]
    routines: Map<String, Value>,
}

#[derive(Deserialize)]
struct Setup {
    id: String,
    after: Option<String>,
    like: Option<String>,
}

pub struct Catalog {
    /// The plain exchange comes first.
    pub checks: Vec<Check>,
    pub subject: Arc<Subject>,
    shared: Shared,
    setups: Vec<(Setup, Arc<Source>)>,
}

fn read_as<T: for<'de> Deserialize<'de>>(source: &Arc<Source>) -> Result<T, Problem> {
    typed(&source.parse()?).map_err(|misfit| misfit.problem(&Origin::root(source), "this file"))
}

impl Catalog {
    /// The checks in `folder`, or else the built-in ones, and those in `more`, which are files and folders.
    pub fn read(protocol: Protocol, folder: Option<&Path>, more: &[PathBuf]) -> Result<Self, Problem> {
        let prefix = folder
            .map_or_else(|| format!("checks/{}/", protocol.name()), |folder| folder.display().to_string());
        let mut sources: Vec<Arc<Source>> = match folder {
            Some(folder) => {
                files::yaml_under(folder).iter().map(|file| files::read(file)).collect::<Result<_, _>>()?
            }
            None => files::embedded("checks", &BUILT_IN)
                .iter()
                .filter(|(path, _)| path.starts_with(&prefix))
                .map(|(path, text)| Source::new(path, text))
                .collect(),
        };
        for file in files::yaml_in(more)? {
            sources.push(files::read(&file)?);
        }
        let (mut shared, mut setups, mut checks) =
            (None::<(Shared, Origin)>, Vec::new(), Vec::<Check>::new());
        for source in sources {
            let path = Path::new(&source.path);
            if path.ends_with("protocol.yaml") {
                let own: Shared = read_as(&source)?;
                match &mut shared {
                    None => shared = Some((own, Origin::root(&source))),
                    // It came with more checks, and adds to what the built-in ones share.
                    Some((shared, _)) => {
                        shared.vars.extend(own.vars);
                        shared.routines.extend(own.routines);
                    }
                }
            } else if path.parent().is_some_and(|parent| parent.ends_with("setup")) {
                setups.push((read_as(&source)?, source));
            } else {
                let check = Check { source: Some(source.clone()), ..read_as(&source)? };
                if checks.iter().any(|other| other.id == check.id) {
                    return Err(Origin::root(&source).child("id").problem("another check has this id"));
                }
                checks.push(check);
            }
        }
        let (mut shared, origin) =
            shared.ok_or_else(|| Problem::at_path(prefix, "there is no protocol.yaml here"))?;
        if !checks.iter().any(|check| check.id == shared.first) {
            return Err(origin.child("first").problem("no check has this id"));
        }
        checks.sort_by_cached_key(|check| (check.id != shared.first, files::natural_order(&check.id)));
        let uses_model = json!({ "value": "$asks_model", "is": true, "else": "this needs the model, which the provider never asked; --env or --profile can point it there" });
        shared.routines.insert("uses-model".to_owned(), json!({ "steps": [{ "assume": uses_model }] }));
        Ok(Catalog { checks, subject: Arc::new(subject(protocol)), shared, setups })
    }

    /// The address of the specification, or of the provider's own document, that `check` rests on.
    pub fn source_of(&self, check: &Check) -> Option<&str> {
        let mut sources = self.shared.sources.iter();
        sources.find(|(name, _)| check.rests_on.starts_with(*name)).map(|(_, address)| address.as_str())
    }

    /// The named lists of steps that its checks share.
    pub fn routines(&self) -> &Map<String, Value> {
        &self.shared.routines
    }

    /// Puts the profile's calls in the place of the shared variables with their names.
    pub(super) fn use_calls_of(&mut self, profile: &Profile) {
        self.shared
            .vars
            .extend(profile.calls.keys().map(|name| (name.clone(), format!("$calls.{name}").into())));
    }

    pub fn cases(&self) -> Vec<Case> {
        let shares = |check: &Check| check.after.clone().filter(|_| !check.alone);
        let case = |(at, check): (usize, &Check)| {
            let earlier = self.checks[..at].iter().filter(|other| shares(other) == shares(check)).count();
            Case {
                id: check.id.clone(),
                summary: check.summary.clone(),
                level: check.level,
                rests_on: check.rests_on.clone(),
                harm: check.harm.clone(),
                file: check.source.as_ref().map(|source| source.path.clone()).unwrap_or_default(),
                batch: shares(check).map(|setup| format!("{setup} {}", earlier / BATCH_SIZE_MAX)),
            }
        };
        self.checks.iter().enumerate().map(case).collect()
    }

    /// The scenarios of the checks with these ids.
    pub fn load(&self, ids: &[String]) -> Result<Vec<Scenario>, Vec<Problem>> {
        let wanted: Vec<&Check> = self.checks.iter().filter(|check| ids.contains(&check.id)).collect();
        let setups = wanted.iter().filter_map(|check| check.after.as_ref()).collect::<BTreeSet<_>>();
        let mut sources: Vec<_> = wanted.iter().filter_map(|check| check.source.clone()).map(Ok).collect();
        sources.extend(self.setups_for(setups).map(Ok));
        let rewrite = |document: &mut Value| self.fill_in(document);
        let mut scenarios = Loader::extended(&self.subject, EXTENSION, &rewrite).sources(sources)?;
        scenarios.retain(|scenario| ids.contains(&scenario.id));
        Ok(scenarios)
    }

    /// The setups with these ids and those that they build on. Loading all would slow every launch.
    fn setups_for<'a>(&'a self, mut ids: BTreeSet<&'a String>) -> impl Iterator<Item = Arc<Source>> {
        for _ in &self.setups {
            let chosen = self.setups.iter().filter(|(setup, _)| ids.contains(&setup.id));
            let parents: Vec<&String> =
                chosen.filter_map(|(setup, _)| setup.after.as_ref().or(setup.like.as_ref())).collect();
            ids.extend(parents);
        }
        self.setups.iter().filter(move |(setup, _)| ids.contains(&setup.id)).map(|(_, source)| source.clone())
    }

    /// Gives a file what `protocol.yaml` shares.
    fn fill_in(&self, document: &mut Value) -> Result<(), String> {
        let Some(document) = document.as_object_mut() else { return Ok(()) };
        let mut steps = document.get("steps").and_then(Value::as_array).cloned().unwrap_or_default();
        steps.extend(document.get("everywhere").map(|event| json!({ "never": { "event": event } })));
        document.insert("steps".to_owned(), routines::expand(&steps.into(), &self.shared.routines, 0)?);
        let mut variables = self.shared.vars.clone();
        variables.extend(document.get("vars").and_then(Value::as_object).cloned().unwrap_or_default());
        document.insert("vars".to_owned(), variables.into());
        Ok(())
    }
}

fn subject(protocol: Protocol) -> Subject {
    // Only the name and the framing are used: `launch` starts the user's command.
    let provider =
        Program::new(PROVIDER, sessim_fakes::puppet::main).frames(protocol.framing(), FRAME_SIZE_MAX);
    Subject::new(provider)
        .note(
            "model.request",
            "The model was asked: `prompt`, `results`, `tools`, `messages`, `attachments` and `instructions`.",
        )
        .note("model.reply", "The model answered `prompt`: `text`, `calls`, and `stop` or `error`.")
        .note("model.summary", "The model was asked to sum up a conversation, for its compaction.")
        .note(
            "model.refused",
            "The model server turned a request away: `method`, `path`, `status` and `message`.",
        )
        .note("model.abandoned", "The provider hung up on the model's reply to `prompt`.")
        .note("violation", "A `message` broke a `rule`: json, utf-8, envelope, response or schema.")
        .note("stream.ended", "An event stream ended, perhaps with an `error`.")
        .note_fields("model.request", "{ api, prompt: text, results, tools, messages, attachments, instructions: text }")
        .note_fields("model.reply", "{ prompt: text, text: text, calls, stop, error }")
        .note_fields("model.summary", "{ api }")
        .note_fields("model.refused", "{ method: text, path: text, status: number, message: text }")
        .note_fields("model.abandoned", "{ prompt: text }")
        .note_fields(
            "violation",
            "{ message, name: text, problem: text, rule: json|utf-8|envelope|response|schema }",
        )
        .note_fields("stream.ended", "{ error }")
}
